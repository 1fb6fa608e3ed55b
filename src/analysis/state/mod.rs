//! The store and the path. Every write is journalled, so that a branch can be undone and its outcome merged.

mod flow;
mod memory;
mod merge;
mod pointers;
mod unknowns;
mod widen;

pub use flow::{Exit, Outcome, Progress, Target};
pub use unknowns::{Deferred, Unknowns, Writer};
pub use widen::Widening;

use std::cell::Cell;

use rustc_hash::FxHashMap;

use super::value::{Place, Value};
use crate::domain::Term;
use crate::facts::Control;
use crate::limits::analysis::ESCAPED_OBJECTS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// It ends with the block that declared it.
    Block,
    /// The run made it, and only the run knows it.
    Lasting,
    /// A global or a static local, which other code can name.
    Global,
    /// It lies behind an unknown pointer or reference, so it may be any cell that has escaped or that is such a one.
    Foreign,
    /// It stands for one of two places, and holds the choice between pointers to them.
    Choice,
}

#[derive(Clone, Copy, Default)]
pub struct Mark {
    journal: usize,
    path: usize,
    controls: usize,
    cells: u32,
}

impl Mark {
    pub fn has_cell(self, cell: u32) -> bool {
        cell < self.cells
    }
}

struct Slot<'a> {
    value: Value<'a>,
    lifetime: Lifetime,
    has_escaped: bool,
    /// It escaped long ago, and is doubted whenever it is read, in place of at each unseen call.
    is_abandoned: bool,
    /// Unseen code may have changed it, and nothing has looked at it since, so another doubt would change nothing.
    is_unread: Cell<bool>,
}

/// What lies behind an unknown reference, known by the unknown that it first held.
#[derive(PartialEq, Eq, Hash)]
enum Referent {
    Number(Term),
    Object(u32),
}

pub struct State<'a> {
    cells: Vec<Slot<'a>>,
    /// Each write with the value that it replaced.
    journal: Vec<(u32, Value<'a>)>,
    /// The places whose address code that we do not follow may hold. No rewinding takes one back.
    escaped: Vec<Place<'a>>,
    abandoned: Vec<u32>,
    /// The cells that objects were built in, each as a choice of the place where its object came to lie.
    relocated: FxHashMap<u32, Value<'a>>,
    /// The foreign places that an integer was stored in.
    foreign: Vec<Place<'a>>,
    referents: FxHashMap<Referent, Place<'a>>,
    /// What each table, by its address, gave for an index that is no constant.
    looked_up: FxHashMap<(usize, Term), Value<'a>>,

    /// Some run gets to this point.
    is_alive: bool,
    /// What holds on the way to this point.
    path: Vec<Term>,
    controls: Vec<Control>,
    exits: Vec<Exit<'a>>,
    /// Where each open `break` and `continue` lead, innermost last.
    jump_targets: Vec<(Target, Mark)>,
}

impl Default for State<'_> {
    fn default() -> Self {
        let (cells, journal, escaped, abandoned, foreign, looked_up, path, controls, exits, jump_targets) =
            Default::default();
        Self {
            cells,
            journal,
            escaped,
            abandoned,
            relocated: FxHashMap::default(),
            foreign,
            referents: FxHashMap::default(),
            looked_up,
            is_alive: true,
            path,
            controls,
            exits,
            jump_targets,
        }
    }
}

impl<'a> State<'a> {
    #[inline]
    pub fn get(&self, cell: u32) -> Value<'a> {
        let slot = &self.cells[cell as usize];
        slot.is_unread.set(false);
        slot.value
    }

    /// As `get`, for a search that learns nothing of the value.
    pub fn peek(&self, cell: u32) -> Value<'a> {
        self.cells[cell as usize].value
    }

    pub fn cell_count(&self) -> u32 {
        self.cells.len() as u32
    }

    #[inline]
    pub fn set(&mut self, cell: u32, value: Value<'a>) {
        self.journal.push((cell, self.get(cell)));
        self.cells[cell as usize].value = value;
    }

    #[inline]
    pub fn allocate(&mut self, value: Value<'a>, lifetime: Lifetime) -> Place<'a> {
        self.cells.push(Slot { value, lifetime, has_escaped: false, is_abandoned: false, is_unread: Cell::new(false) });
        Place::of(self.cells.len() as u32 - 1)
    }

    pub fn lifetime(&self, cell: u32) -> Lifetime {
        self.cells[cell as usize].lifetime
    }

    /// Keeps what a variable holds past its block, for a lambda that is run later.
    pub fn prolong(&mut self, cell: u32) {
        let lifetime = &mut self.cells[cell as usize].lifetime;
        if *lifetime == Lifetime::Block {
            *lifetime = Lifetime::Lasting;
        }
    }

    pub fn foreign(&self) -> &[Place<'a>] {
        &self.foreign
    }

    pub fn escaped(&self) -> &[Place<'a>] {
        &self.escaped
    }

    /// The escaped places that a doubt would change.
    pub fn escaped_and_read(&self) -> Vec<Place<'a>> {
        self.escaped.iter().copied().filter(|place| !self.is_unread(place.cell)).collect()
    }

    pub fn is_unread(&self, cell: u32) -> bool {
        self.cells[cell as usize].is_unread.get()
    }

    pub fn is_abandoned(&self, cell: u32) -> bool {
        self.cells[cell as usize].is_abandoned
    }

    /// Of the places that were there at a mark, how many have escaped and how many are abandoned.
    pub fn escaped_before(&self, mark: Mark) -> [usize; 2] {
        let escaped = self.escaped.iter().filter(|place| mark.has_cell(place.cell)).count();
        [escaped, self.abandoned.iter().filter(|&&cell| mark.has_cell(cell)).count()]
    }

    /// Forgets the variables that were declared since a mark, whose blocks have ended.
    pub fn end_blocks(&mut self, mark: Mark) {
        if self.escaped.iter().any(|place| !mark.has_cell(place.cell)) {
            self.escaped.retain(|place| {
                mark.has_cell(place.cell) || self.cells[place.cell as usize].lifetime != Lifetime::Block
            });
        }
    }

    pub fn note_doubted(&self, places: &[Place<'a>]) {
        places.iter().for_each(|place| self.cells[place.cell as usize].is_unread.set(true));
    }

    /// Returns whether it is new among those that have.
    pub fn escape(&mut self, place: Place<'a>) -> bool {
        let slot = &mut self.cells[place.cell as usize];
        if slot.is_abandoned || slot.has_escaped && self.escaped.contains(&place) {
            return false;
        }
        (slot.has_escaped, slot.is_unread) = (true, Cell::new(false));
        self.escaped.push(place);
        if slot.lifetime == Lifetime::Lasting {
            self.abandon_oldest_object();
        }
        true
    }

    /// An object on the heap has no block to end with, so each call of a helper that makes one would slow all the rest.
    fn abandon_oldest_object(&mut self) {
        let mut objects = self.escaped.iter().rev().filter(|place| self.lifetime(place.cell) == Lifetime::Lasting);
        if let Some(&Place { cell, .. }) = objects.nth(ESCAPED_OBJECTS) {
            self.cells[cell as usize].is_abandoned = true;
            self.abandoned.push(cell);
            self.escaped.retain(|place| place.cell != cell);
        }
    }

    /// Whether code outside the run can read a cell.
    pub fn is_shared(&self, cell: u32) -> bool {
        matches!(self.lifetime(cell), Lifetime::Global | Lifetime::Foreign) || self.cells[cell as usize].has_escaped
    }

    pub fn is_alive(&self) -> bool {
        self.is_alive
    }

    pub fn set_alive(&mut self, is_alive: bool) {
        self.is_alive = is_alive;
    }

    pub fn path(&self) -> &[Term] {
        &self.path
    }

    #[inline]
    pub fn mark(&self) -> Mark {
        Mark {
            journal: self.journal.len(),
            path: self.path.len(),
            controls: self.controls.len(),
            cells: self.cells.len() as u32,
        }
    }

    pub fn rewind(&mut self, mark: Mark) {
        for (cell, old) in self.journal.drain(mark.journal.min(self.journal.len())..).rev() {
            let slot = &mut self.cells[cell as usize];
            (slot.value, slot.is_unread) = (old, Cell::new(false));
        }
        self.path.truncate(mark.path);
        self.controls.truncate(mark.controls);
        self.is_alive = true;
    }

    /// The cells of a mark that have been written since.
    pub fn written_since(&self, mark: Mark) -> Vec<u32> {
        let mut cells: Vec<u32> =
            self.journal.iter().skip(mark.journal).map(|&(cell, _)| cell).filter(|&cell| mark.has_cell(cell)).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    pub fn has_assumed_since(&self, mark: Mark) -> bool {
        self.path.len() > mark.path
    }

    /// What a cell held at a mark.
    pub fn value_at(&self, mark: Mark, cell: u32) -> Value<'a> {
        let first_write = self.journal.iter().skip(mark.journal).find(|&&(own, _)| own == cell);
        first_write.map_or(self.get(cell), |&(_, old)| old)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::value::Ty;

    const UNSET: Value = Value::Unset(Ty::Unknown);

    #[test]
    fn rewinding_undoes_every_write_since_the_mark() {
        let mut state = State::default();
        let cell = state.allocate(UNSET, Lifetime::Block).cell;
        let mark = state.mark();
        state.set(cell, Value::Void);
        state.set(cell, Value::Pack(&[]));
        assert!(state.value_at(mark, cell).is(UNSET));
        state.set_alive(false);
        state.rewind(mark);
        assert!(state.get(cell).is(UNSET) && state.is_alive());
    }

    #[test]
    fn an_escape_outlasts_its_branch() {
        let mut state = State::default();
        let place = state.allocate(UNSET, Lifetime::Block);
        let mark = state.mark();
        assert!(!state.is_shared(place.cell) && state.escape(place) && !state.escape(place));
        state.rewind(mark);
        assert!(state.is_shared(place.cell));
    }
}
