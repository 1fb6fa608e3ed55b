//! How a file differs from its last version, and where the places in that version lie now.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{FileId, Span};
use crate::atom::Atom;

/// The whole lines from the first that differs to the last.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub before: Span,
    pub after: Span,
    /// The lines below it have new numbers.
    pub renumbers: bool,
}

impl Change {
    pub(super) fn between(file: FileId, old: &str, new: &str) -> Self {
        let (mut old_lines, mut new_lines) = (old.split_inclusive('\n'), new.split_inclusive('\n'));
        let is_same = |(a, b): &(&str, &str)| a == b;
        let start = old_lines.clone().zip(new_lines.clone()).take_while(is_same).map(|(line, _)| line.len()).sum();
        (old_lines, new_lines) = (old[start..].split_inclusive('\n'), new[start..].split_inclusive('\n'));
        let renumbers = old_lines.clone().count() != new_lines.clone().count();
        let tail: usize = old_lines.rev().zip(new_lines.rev()).take_while(is_same).map(|(line, _)| line.len()).sum();
        let [before, after] = [old, new].map(|text| Span::new(file, start..text.len() - tail));
        Self { before, after, renumbers }
    }

    pub fn file(self) -> FileId {
        self.before.file
    }

    fn moved(self, offset: u32) -> u32 {
        offset - self.before.end + self.after.end
    }

    /// `None` for a place that it touches.
    pub fn follow(self, span: Span) -> Option<Span> {
        if span.file == self.file() && span.start >= self.before.end {
            return Some(Span { start: self.moved(span.start), end: self.moved(span.end), ..span });
        }
        Some(span).filter(|span| span.file != self.file() || span.end <= self.before.start)
    }
}

/// A number for each byte of a file, which it keeps while other lines change.
#[derive(Default)]
pub(super) struct Anchors {
    /// Where each stretch of unbroken numbers starts, and its first number. The first text's are its offsets.
    stretches: Vec<(u32, u64)>,
    changes: u64,
}

impl Anchors {
    pub fn of(&self, offset: u32) -> u64 {
        let before = &self.stretches[..self.stretches.partition_point(|&(start, _)| start <= offset)];
        let (start, first) = before.last().copied().unwrap_or_default();
        first + u64::from(offset - start)
    }

    fn starting_in(&self, offsets: Range<u32>) -> impl Iterator<Item = (u32, u64)> {
        self.stretches.iter().copied().filter(move |(start, _)| offsets.contains(start))
    }

    pub fn note(&mut self, change: Change) {
        self.changes += 1;
        let Change { before, after, .. } = change;
        let own = [(after.start, self.changes << u32::BITS), (after.end, self.of(before.end))];
        let below = self.starting_in(before.end + 1..u32::MAX).map(|(start, first)| (change.moved(start), first));
        self.stretches = self.starting_in(0..before.start).chain(own).chain(below).collect();
    }
}

/// A result that holds places, and that can outlast a change elsewhere.
pub trait Movable {
    /// `false` if the change touches one of its places, after which it is of no use.
    fn follow(&mut self, change: Change) -> bool;
}

/// Names the fields that hold places and then all the others, so that a new one cannot be forgotten.
macro_rules! movable {
    ($type:ident { $($placed:ident),+ ; $($other:ident),* }) => {
        impl $crate::source::Movable for $type {
            fn follow(&mut self, change: $crate::source::Change) -> bool {
                let Self { $($placed,)+ $($other: _),* } = self;
                $($placed.follow(change))&&+
            }
        }
    };
}
pub(crate) use movable;

impl Movable for Span {
    fn follow(&mut self, change: Change) -> bool {
        change.follow(*self).map(|moved| *self = moved).is_some()
    }
}

impl Movable for Atom {
    fn follow(&mut self, _: Change) -> bool {
        true
    }
}

impl Movable for u64 {
    fn follow(&mut self, _: Change) -> bool {
        true
    }
}

impl<A: Movable, B: Movable> Movable for (A, B) {
    fn follow(&mut self, change: Change) -> bool {
        self.0.follow(change) && self.1.follow(change)
    }
}

impl<T: Movable> Movable for Option<T> {
    fn follow(&mut self, change: Change) -> bool {
        self.as_mut().is_none_or(|part| part.follow(change))
    }
}

impl<T: Movable> Movable for Vec<T> {
    fn follow(&mut self, change: Change) -> bool {
        self.iter_mut().all(|part| part.follow(change))
    }
}

impl<T: Movable + Eq + Hash> Movable for FxHashSet<T> {
    fn follow(&mut self, change: Change) -> bool {
        let mut parts = Vec::from_iter(self.drain());
        let has_followed = parts.follow(change);
        self.extend(parts);
        has_followed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: FileId = FileId(0);

    fn place(text: &str, word: &str) -> Span {
        let start = text.find(word).unwrap();
        Span::new(FILE, start..start + word.len())
    }

    #[test]
    fn places_on_other_lines_follow_a_change() {
        let (old, new) = ("one\ntwo six\nten", "one\ntwo and six\nmore\nten");
        let change = Change::between(FILE, old, new);
        assert!(change.renumbers);
        assert_eq!(change.follow(place(old, "one")), Some(place(new, "one")));
        assert_eq!(change.follow(place(old, "ten")), Some(place(new, "ten")));
        assert_eq!(change.follow(place(old, "six")), None);
        assert_eq!(change.follow(place(old, old)), None);
    }

    #[test]
    fn a_line_keeps_its_anchor_until_it_changes() {
        let versions = ["a\nb\nc\n", "x\na\nb\nc\n", "x\na\nbb\nc\n", "x\nbb\nc\n", "x\nbb\ny\nc\n"];
        let (mut anchors, mut of_b) = (Anchors::default(), Vec::new());
        for pair in versions.windows(2) {
            anchors.note(Change::between(FILE, pair[0], pair[1]));
            assert_eq!(anchors.of(place(pair[1], "c").start), 4);
            of_b.push(anchors.of(place(pair[1], "b").start));
        }
        assert!(of_b[0] == 2 && of_b[1] != 2 && of_b[1..] == [of_b[1]; 3], "{of_b:?}");
    }
}
