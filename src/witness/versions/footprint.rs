//! What one version of a launch reads and writes, and how two differ.

use litemap::LiteMap;
use rustc_hash::FxHashMap;

use super::print::Print;
use crate::facts::Memory;
use crate::order::Order;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    NoLongerWritten,
    NewlyWritten,
    NoLongerRead,
    NewlyRead,
    /// It is computed from other elements or other ids.
    OtherSources,
    /// Every work-item that gets there adds the same, and not as many do.
    OtherCount,
}

#[derive(Clone, Copy)]
pub struct Written {
    pub print: Print,
    pub span: Span,
    /// How often it was updated with a value that is the same for all.
    pub updates: i64,
    /// Its buffer, where it is one group's own.
    pub per_group: Option<u32>,
    pub is_read_back: bool,
}

/// Elements go by a hash of their buffer and their indices.
#[derive(Default)]
pub struct Footprint {
    pub read: FxHashMap<u64, Span>,
    pub written: FxHashMap<u64, Written>,
    pub buffers: FxHashMap<u32, Memory>,
    pub groups: i64,
}

/// A buffer with one result for each group, whose results differ and together come from the same elements.
#[derive(Clone, Copy)]
pub struct Partials {
    pub span: Span,
    pub memory: Memory,
    /// The kernel goes on to read them.
    pub is_read_back: bool,
}

#[derive(Default)]
pub struct Contrast {
    /// The worst change at each place.
    pub changes: Vec<(Span, Change)>,
    pub partials: Vec<Partials>,
}

impl Footprint {
    pub fn elements(&self) -> usize {
        self.read.len() + self.written.len()
    }

    /// All that went into each buffer of results for groups.
    fn totals(&self) -> LiteMap<u32, (Print, Partials)> {
        let mut totals = LiteMap::new_vec();
        for written in self.written.values() {
            let Some(buffer) = written.per_group else { continue };
            let memory = self.buffers.get(&buffer).copied().unwrap_or(Memory::Unknown);
            let (print, partials) = totals
                .entry(buffer)
                .or_insert((Print::EMPTY, Partials { span: written.span, memory, is_read_back: false }));
            (*print, partials.is_read_back) =
                (print.union(written.print), partials.is_read_back | written.is_read_back);
            partials.span = std::cmp::min_by_key(partials.span, written.span, |span| span.start);
        }
        totals
    }

    /// `counts_groups` is whether the kernel knows how many groups there are, and so may have each draw a ticket.
    pub fn against(&self, edited: &Self, counts_groups: bool) -> Contrast {
        let mut changes = FxHashMap::<Span, Change>::default();
        let mut note =
            |span, change: Change| _ = changes.entry(span).and_modify(|it| *it = change.min(*it)).or_insert(change);
        for (own, other, change) in [(self, edited, Change::NoLongerRead), (edited, self, Change::NewlyRead)] {
            let missing = own.read.iter().filter(|(element, _)| !other.read.contains_key(element));
            missing.for_each(|(_, &span)| note(span, change));
        }
        let (totals, edited_totals) = (self.totals(), edited.totals());
        let mut partials = LiteMap::new_vec();
        let lost =
            self.written.iter().map(|(element, own)| (own, edited.written.get(element), Change::NoLongerWritten));
        let new = edited.written.iter().filter(|(element, _)| !self.written.contains_key(element));
        for (own, other, absence) in lost.chain(new.map(|(_, own)| (own, None, Change::NewlyWritten))) {
            let is_ticket =
                |other: &Written| counts_groups && own.updates == self.groups && other.updates == edited.groups;
            let change = match other {
                None => absence,
                Some(other) if other.print != own.print => Change::OtherSources,
                Some(other) if other.updates != own.updates && !is_ticket(other) => Change::OtherCount,
                Some(_) => continue,
            };
            let same_total = own.per_group.and_then(|buffer| {
                let (before, after) = (totals.get(&buffer)?, edited_totals.get(&buffer)?);
                (before.0 == after.0 && before.0 != Print::EMPTY).then_some((buffer, after.1))
            });
            match same_total {
                Some((buffer, found)) => _ = partials.insert(buffer, found),
                None => note(own.span, change),
            }
        }
        let mut changes = Vec::from_iter(changes);
        changes.order_by(|&(span, change)| (change, span.start, span.end));
        Contrast { changes, partials: partials.values().copied().collect() }
    }
}
