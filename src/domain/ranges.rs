//! The ranges that a solver has worked out. Narrowing one term outdates only those that were computed from it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Interval, Numbering, Term};

/// Where a term's range is kept.
#[derive(Clone, Copy)]
pub(super) struct Slot(u32);

#[derive(Clone, Copy)]
struct Entry {
    range: Interval,
    /// What the conditions hold it to.
    narrowed: Interval,
    is_current: bool,
    /// Its parts have not changed since a condition was last pushed down to them.
    is_settled: bool,
    first_use: Option<u32>,
}

/// One of the terms that an operand is used in.
#[derive(Clone, Copy)]
struct Use {
    user: Slot,
    next: Option<u32>,
}

#[derive(Default)]
pub(super) struct Ranges {
    /// The copies that a split makes share it.
    slots: Rc<RefCell<Numbering>>,
    entries: Vec<Entry>,
    uses: Vec<Use>,
}

/// A copy is made in order to go on, so it has room to grow without being copied again.
impl Clone for Ranges {
    fn clone(&self) -> Self {
        fn with_room<T: Copy>(items: &[T], room: usize) -> Vec<T> {
            let mut copy = Vec::with_capacity(items.len() + room);
            copy.extend_from_slice(items);
            copy
        }
        let (slots, room) = (Rc::clone(&self.slots), self.entries.len() / 4 + 16);
        Self { slots, entries: with_room(&self.entries, room), uses: with_room(&self.uses, 8 * room) }
    }
}

impl Ranges {
    fn entry(&mut self, slot: Slot) -> &mut Entry {
        &mut self.entries[slot.0 as usize]
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn slot(&mut self, term: Term) -> Slot {
        let number = self.slots.borrow_mut().number(term);
        if self.entries.len() <= number {
            self.grow(number + 1);
        }
        Slot(number as u32)
    }

    fn grow(&mut self, length: usize) {
        if self.entries.is_empty() {
            self.entries.reserve(128);
            self.uses.reserve(256);
        }
        let (range, narrowed) = (Interval::ALL, Interval::ALL);
        while self.entries.len() < length {
            self.entries.push(Entry { range, narrowed, is_current: false, is_settled: false, first_use: None });
        }
    }

    #[inline]
    pub fn current(&mut self, slot: Slot) -> Option<Interval> {
        let entry = self.entry(slot);
        entry.is_current.then_some(entry.range)
    }

    /// Keeps a computed range, and returns what the conditions leave of it.
    #[inline]
    pub fn update(&mut self, slot: Slot, computed: Interval) -> Option<Interval> {
        let entry = self.entry(slot);
        let range = entry.narrowed.meet(computed);
        (entry.range, entry.is_current) = (range.unwrap_or(computed), true);
        range
    }

    #[inline]
    pub fn note_use(&mut self, operand: Slot, user: Slot) {
        let position = self.uses.len() as u32;
        let next = self.entry(operand).first_use.replace(position);
        self.uses.push(Use { user, next });
    }

    /// Returns how many ranges that outdated.
    pub fn narrow(&mut self, slot: Slot, range: Interval) -> usize {
        let entry = self.entry(slot);
        (entry.range, entry.narrowed) = (range, range);
        self.outdate_users(slot)
    }

    /// Each of them notes its use again when it is next computed.
    fn outdate_users(&mut self, slot: Slot) -> usize {
        let (mut next, mut count) = (self.entry(slot).first_use.take(), 0);
        while let Some(position) = next {
            let own = self.uses[position as usize];
            let user = self.entry(own.user);
            (user.is_current, user.is_settled) = (false, false);
            count += 1 + self.outdate_users(own.user);
            next = own.next;
        }
        count
    }

    /// Returns whether a narrowed term has something new to tell its parts.
    pub fn settle(&mut self, slot: Slot) -> bool {
        let entry = self.entry(slot);
        !std::mem::replace(&mut entry.is_settled, true) && entry.narrowed != Interval::ALL
    }

    pub fn is_narrowed(&self, term: Term) -> bool {
        let entry = self.slots.borrow().get(term).and_then(|number| self.entries.get(number));
        entry.is_some_and(|entry| entry.narrowed != Interval::ALL)
    }

    pub fn narrowed(&self) -> impl Iterator<Item = (Term, Interval)> {
        let narrowed = self.entries.iter().enumerate().filter(|(_, entry)| entry.narrowed != Interval::ALL);
        narrowed.map(|(number, entry)| (self.slots.borrow().term(number), entry.narrowed))
    }
}
