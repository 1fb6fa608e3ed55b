//! Where the values in one array come from and go to: whether one that was never set is used, and whether a
//! reduction takes in every work-item's.
//!
//! A value is followed through the assignments that read the array and write it, and no further than a variable.

use std::ops::Range;

use super::column::Source;
use super::faults::{Deed, Fault, Found};
use super::memory::Use;
use crate::facts::trace::{Sink, Stored, Touch, TouchKind};

/// A value that some write left in the array.
struct Version<'a> {
    touch: &'a Touch,
    item: usize,
    offset: i64,
    /// The versions that it was computed from, or that its writer had there before.
    parents: [Option<u32>; 3],
    /// The read of an unset element that it comes from.
    garbage: Option<u32>,
    /// It takes in another work-item's value.
    is_combined: bool,
    is_used: bool,
}

/// What a work-item's assignment has read so far.
#[derive(Clone, Copy, Default)]
struct Operands {
    versions: [Option<u32>; 2],
    garbage: Option<u32>,
}

pub struct Flow<'a> {
    /// The version in each cell.
    cells: Vec<Option<u32>>,
    versions: Vec<Version<'a>>,
    operands: Vec<Operands>,
    has_operands: bool,
    unset_reads: Vec<(&'a Touch, Deed)>,
    fault: Option<u32>,
    /// Every write so far is among the versions.
    has_all_writes: bool,
    has_all_reads: bool,
}

impl<'a> Flow<'a> {
    pub fn new(items: usize, is_followed: bool) -> Self {
        let (cells, versions, unset_reads) = Default::default();
        let operands = vec![Operands::default(); if is_followed { items } else { 0 }];
        Self {
            cells,
            versions,
            operands,
            has_operands: false,
            unset_reads,
            fault: None,
            has_all_writes: is_followed,
            has_all_reads: true,
        }
    }

    /// Whether it matters which work-items make a read.
    pub fn follows(&self, sink: Sink) -> bool {
        self.has_all_writes && sink == Sink::Local
    }

    /// Some work-items may have run a step that we did not record.
    pub fn miss(&mut self, touch: &Touch) {
        match touch.kind {
            // A work-item that adds to an element neither sets it nor passes it on.
            _ if touch.is_update => {}
            TouchKind::Read(_) => self.has_all_reads = false,
            // It sets nothing that was unset.
            TouchKind::AtomicUpdate if self.versions.is_empty() => self.has_all_reads = false,
            _ => self.has_all_writes = false,
        }
    }

    pub fn record(&mut self, used: &Use<'a>, item: usize, cells: Range<usize>) {
        if !self.has_all_writes || self.fault.is_some() {
            return;
        }
        if self.cells.len() < cells.end {
            self.cells.resize(cells.end, None);
        }
        let (touch, offset, held) = (used.touch, used.offset.at(item), self.cells[cells.start]);
        let sink = match touch.kind {
            TouchKind::Read(sink) => sink,
            TouchKind::AtomicUpdate => Sink::Global,
            TouchKind::Write(_) | TouchKind::AtomicOther => return self.write(touch, item, offset, cells),
        };
        let garbage = match held {
            Some(version) => self.versions[version as usize].garbage,
            None if used.reach.bound > Source::Input => None,
            None => {
                self.unset_reads.push((touch, Deed::of(touch, item, offset)));
                Some(self.unset_reads.len() as u32 - 1)
            }
        };
        if sink == Sink::Local {
            self.has_operands = true;
            let operands = &mut self.operands[item];
            self.has_all_reads &= operands.versions[1].is_none();
            *operands = Operands { versions: [held, operands.versions[0]], garbage: operands.garbage.or(garbage) };
            return;
        }
        for version in self.cells[cells].iter().flatten() {
            self.versions[*version as usize].is_used = true;
        }
        // A variable may be masked later. That of the first work-item holds a reduction's result.
        let is_result = item == 0 && (held.is_some() || sink == Sink::Sum);
        if sink == Sink::Global || is_result {
            self.fault = garbage;
        }
    }

    fn write(&mut self, touch: &'a Touch, item: usize, offset: i64, cells: Range<usize>) {
        let Operands { versions: [a, b], garbage } = std::mem::take(&mut self.operands[item]);
        let writer = |version: &u32| self.versions[*version as usize].item;
        let is_combined = b.is_some() && [a, b].iter().flatten().any(|version| writer(version) != item);
        let own = self.cells[cells.start].filter(|version| writer(version) == item);
        self.cells[cells].fill(Some(self.versions.len() as u32));
        self.versions.push(Version { touch, item, offset, parents: [a, b, own], garbage, is_combined, is_used: false });
    }

    /// The reads of an assignment that writes another array have left this one.
    pub fn settle(&mut self) {
        if !std::mem::take(&mut self.has_operands) {
            return;
        }
        for operands in &mut self.operands {
            for version in std::mem::take(operands).versions.into_iter().flatten() {
                self.versions[version as usize].is_used = true;
            }
        }
    }

    pub fn finish(self) -> Option<Found> {
        let Some(&(touch, deed)) = self.fault.and_then(|read| self.unset_reads.get(read as usize)) else {
            return self.left_out();
        };
        let items = self.operands.len();
        let have_all_written =
            self.cells.iter().flatten().count() >= items && self.versions.iter().any(|it| it.item + 1 == items);
        let is_past_group =
            touch.kind == TouchKind::Read(Sink::Local) && deed.element >= items as i64 && have_all_written;
        Some(Found::at(if is_past_group { Fault::ReducesTooMany(deed) } else { Fault::Unset(deed) }, &[touch]))
    }

    fn left_out(mut self) -> Option<Found> {
        let results = self.versions.iter().filter(|version| version.is_used).count();
        let step = self.versions.iter().rfind(|version| version.is_combined)?.touch;
        // A scan or a stencil has a result for most work-items.
        let is_reduction = (1..=self.operands.len() / 4).contains(&results);
        if !self.has_all_writes || !self.has_all_reads || !is_reduction {
            return None;
        }
        for position in (0..self.versions.len()).rev() {
            let Version { parents, is_used, .. } = self.versions[position];
            for parent in parents.into_iter().flatten().filter(|_| is_used) {
                self.versions[parent as usize].is_used = true;
            }
        }
        let mut contributes = vec![false; self.operands.len()];
        self.versions.iter().filter(|it| it.is_used).for_each(|it| contributes[it.item] = true);
        let has_combined_result = self.versions.iter().any(|it| it.is_used && it.is_combined);
        let is_lost = |it: &&Version| !contributes[it.item] && it.touch.kind != TouchKind::Write(Stored::Constant);
        let lost = self.versions.iter().find(is_lost).filter(|_| has_combined_result)?;
        Some(Found::at(Fault::LeftOut(Deed::of(lost.touch, lost.item, lost.offset), step.span), &[lost.touch, step]))
    }
}
