//! Global memory, and each group's local memory, holding prints in place of values.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::footprint::{Footprint, Written};
use super::print::{Print, Prints, mix};
use super::scale::Shape;
use crate::facts::dataflow::{Element, Location, Manner};
use crate::source::Span;
use crate::witness::column::{Column, Source, UNKNOWN};

/// Local memory is recorded in pieces of at most this many bytes, so that a vector covers its elements.
const GRAIN: i64 = 4;
/// The kinds of member for an element of global memory, and for a read of one of local memory that nothing wrote.
const ELEMENT: u64 = u64::MAX - 1;
const GARBAGE: u64 = u64::MAX;

#[derive(Default)]
struct LocalArray {
    /// By offset in grains, as far as any was written. Smaller elements, and those that lie far out, go by bytes.
    grains: Vec<Option<Print>>,
    others: FxHashMap<i64, Option<Print>>,
    /// What was written where we cannot tell.
    anywhere: Option<Print>,
    everything: Option<Print>,
}

pub struct Memory {
    items: usize,
    group_items: usize,
    /// Each array of each group.
    local: FxHashMap<u32, Vec<LocalArray>>,
    pub footprint: Footprint,
}

#[inline]
fn pieces(offset: i64, width: i64) -> impl Iterator<Item = i64> {
    (0..(width.clamp(1, 16 * GRAIN) + GRAIN - 1) / GRAIN).map(move |grain| offset.wrapping_add(grain * GRAIN))
}

#[inline]
fn name_of(element: &Element, address: &[Column], item: usize) -> u64 {
    address.iter().fold(mix(element.buffer.into(), element.members), |name, part| mix(name, part.at(item) as u64))
}

fn garbage() -> Print {
    Print::of(GARBAGE, 0)
}

#[inline]
fn joined(old: Option<Print>, new: Print) -> Option<Print> {
    Some(old.map_or(new, |old| old.union(new)))
}

impl Memory {
    pub fn new(shape: &Shape) -> Self {
        let (items, group_items) = (shape.items() as usize, shape.group_items() as usize);
        let mut footprint = Footprint { groups: shape.groups(), ..Footprint::default() };
        footprint.read.reserve(2 * items);
        footprint.written.reserve(items);
        Self { items, group_items, local: FxHashMap::default(), footprint }
    }

    /// That of one load or store, in operations on one value.
    pub fn cost(&self) -> usize {
        4 * self.items
    }

    fn groups_of(&mut self, array: u32) -> &mut [LocalArray] {
        let groups = self.footprint.groups;
        self.local.entry(array).or_insert_with(|| (0..groups).map(|_| LocalArray::default()).collect())
    }

    pub fn load(&mut self, from: &Location, address: Option<&[Column]>, mask: &Column, span: Span) -> Prints {
        let (items, size) = (self.items, self.group_items);
        match (from, address) {
            (Location::Global(element), Some(address)) if !self.footprint.buffers.contains_key(&element.buffer) => {
                let name = |item| if mask.at(item) == 0 { UNKNOWN } else { name_of(element, address, item) as i64 };
                let count = address.iter().map(Column::width).fold(mask.width(), usize::max);
                let (names, mut last) = (Column::each(count, Source::Data, name).compacted(), UNKNOWN);
                for name in (0..names.width()).map(|item| names.at(item)).filter(|&name| name != UNKNOWN) {
                    if std::mem::replace(&mut last, name) != name {
                        self.footprint.read.entry(name as u64).or_insert(span);
                    }
                }
                Prints::members(ELEMENT, names)
            }
            (Location::Global(element), Some(address)) => Prints::each(items, |item| match mask.at(item) {
                0 => Print::EMPTY,
                _ => self.load_global(name_of(element, address, item), span),
            }),
            (&Location::Local { array, width, .. }, _) => {
                let mut prints = vec![Print::EMPTY; items];
                for (first, own) in (0..items).step_by(size).zip(self.groups_of(array)) {
                    for item in (first..first + size).filter(|&item| mask.at(item) != 0) {
                        prints[item] = own.load(address.map(|offset| offset[0].at(item)), width);
                    }
                }
                Prints::Each(prints.into())
            }
            _ => Prints::EMPTY,
        }
    }

    fn load_global(&mut self, name: u64, span: Span) -> Print {
        match self.footprint.written.get_mut(&name) {
            Some(written) if !self.footprint.read.contains_key(&name) => {
                written.is_read_back = true;
                written.print
            }
            // It is updated in place. Whose updates have been made so far is a matter of timing.
            _ => {
                self.footprint.read.entry(name).or_insert(span);
                Print::of(ELEMENT, name)
            }
        }
    }

    pub fn store(
        &mut self,
        to: &Location,
        address: Option<&[Column]>,
        mask: &Column,
        (value, manner): (&Prints, Manner),
        (span, is_per_group): (Span, bool),
    ) {
        let (items, size) = (self.items, self.group_items);
        let active = |some: Range<usize>| some.filter(|&item| mask.at(item) != 0);
        match (to, address) {
            (Location::Global(element), Some(address)) => {
                self.footprint.buffers.insert(element.buffer, element.memory);
                let is_counted = manner == Manner::Updates && matches!(value, Prints::Same(_));
                let per_group = Some(element.buffer).filter(|_| is_per_group);
                let blank = Written { print: Print::EMPTY, span, updates: 0, per_group, is_read_back: false };
                // Which of several stores comes last is a matter of timing too, so they all count.
                let value = value.reader();
                let mut stores = active(0..items).map(|item| (name_of(element, address, item), item)).peekable();
                while let Some(&(name, _)) = stores.peek() {
                    let written = self.footprint.written.entry(name).or_insert(blank);
                    while let Some((_, item)) = stores.next_if(|&(next, _)| next == name) {
                        written.print = written.print.union(value(item));
                        written.updates += i64::from(is_counted);
                    }
                }
            }
            (&Location::Local { array, width, .. }, _) => {
                let value = value.reader();
                for (first, own) in (0..items).step_by(size).zip(self.groups_of(array)) {
                    for item in active(first..first + size) {
                        let replaces = manner == Manner::Replaces && mask.at(item) == 1;
                        own.store(address.map(|offset| offset[0].at(item)), width, value(item), replaces);
                    }
                }
            }
            _ => {}
        }
    }

    /// A call that is made for its effect writes an element that its arguments name.
    pub fn note_effect(&mut self, arguments: &Prints, mask: &Column, span: Span) {
        let written = Written { print: Print::EMPTY, span, updates: 0, per_group: None, is_read_back: false };
        for item in (0..self.items).filter(|&item| mask.at(item) != 0) {
            self.footprint.written.insert(arguments.reader()(item).digest(), written);
        }
    }
}

fn grain_at(offset: i64) -> Option<usize> {
    (offset % GRAIN == 0 && (0..1 << 16).contains(&offset)).then_some((offset / GRAIN) as usize)
}

impl LocalArray {
    fn held(&self, offset: i64) -> Option<Print> {
        *grain_at(offset).map_or_else(|| self.others.get(&offset), |grain| self.grains.get(grain))?
    }

    fn slot(&mut self, offset: i64) -> &mut Option<Print> {
        let Some(grain) = grain_at(offset) else { return self.others.entry(offset).or_default() };
        if self.grains.len() <= grain {
            self.grains.resize(grain + 1, None);
        }
        &mut self.grains[grain]
    }

    fn load(&self, offset: Option<i64>, width: i64) -> Print {
        let Some(offset) = offset else { return self.everything.unwrap_or_else(garbage) };
        let mut found = self.anywhere;
        for piece in pieces(offset, width) {
            found = self.held(piece).map_or(found, |held| joined(found, held));
        }
        found.unwrap_or_else(garbage)
    }

    fn store(&mut self, offset: Option<i64>, width: i64, value: Print, replaces: bool) {
        self.everything = joined(self.everything, value);
        let Some(offset) = offset else { return self.anywhere = joined(self.anywhere, value) };
        for piece in pieces(offset, width) {
            let held = self.slot(piece);
            *held = if replaces { Some(value) } else { joined(*held, value) };
        }
    }
}
