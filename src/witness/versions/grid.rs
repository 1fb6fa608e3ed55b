//! Runs one version of a kernel's trace for a whole grid, with all its work-items in step.
//!
//! Data is never given a value. A branch on it is taken both ways, and what is stored there joins what was there.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::footprint::Footprint;
use super::memory::Memory;
use super::print::{Print, Prints, mix};
use super::scale::Shape;
use crate::domain::{Depends, Term};
use crate::facts::dataflow::{Action, Among, Ingredient, Location, Manner, Register, Transfer};
use crate::facts::trace::{Rounds, Step};
use crate::limits::resize::{FOOTPRINT_ELEMENTS, LOOP_ROUNDS, SAMPLED_ROUNDS};
use crate::source::Span;
use crate::witness::Subject;
use crate::witness::column::{Column, Source, UNKNOWN};
use crate::witness::group::{Plan, advance};
use crate::witness::values::Values;

/// What makes a term differ from one work-item, round or version to the next.
pub const VARYING: Depends =
    Depends::WORK_ITEM.union(Depends::GROUP).union(Depends::LOOP).union(Depends::GROUP_COUNT).union(Depends::RESIZED);

/// The kind of member that a count of work-items is. Those below it are numbers, by their axes.
const COUNT: u64 = 8;

pub struct Grid<'a> {
    subject: Subject<'a>,
    plan: &'a Plan,
    shape: &'a Shape,
    items: usize,
    values: Values<'a>,
    registers: FxHashMap<Register, Prints>,
    axes: FxHashMap<Term, u64>,
    memory: Memory,
    /// Which steps some work-item has run.
    reached: &'a mut [bool],
    /// A loop was left early, or an element is known only by what its address came from.
    is_rough: bool,
    overruns: Vec<Overrun>,
}

/// A use of local memory that may go past its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Overrun {
    pub span: Span,
    /// The edit changes the array's length.
    pub is_resized: bool,
}

/// What one version did.
pub struct Run {
    pub footprint: Footprint,
    /// A difference that it shows may be of our own making.
    pub is_rough: bool,
    pub overruns: Vec<Overrun>,
}

impl<'a> Grid<'a> {
    pub fn new(
        subject: Subject<'a>,
        plan: &'a Plan,
        shape: &'a Shape,
        mut values: Values<'a>,
        reached: &'a mut [bool],
    ) -> Self {
        let (ids, items, size) = (subject.kernel.ids, shape.items() as usize, shape.group_items());
        shape.impose(subject, &mut values);
        let (group, item) = Column::positions(items).divided_by(size);
        for axis in 0..3 {
            values.set(ids.local[axis], item.along(shape.sizes, axis), 0);
            values.set(ids.group[axis], group.along(shape.counts, axis), 0);
        }
        if subject.kernel.ids_read.intersects(Depends::LANE | Depends::SUB_GROUP_ID) {
            let (sub_group, lane) = item.divided_by(subject.lanes);
            values.set(ids.lane, lane, 0);
            values.set(ids.sub_group, sub_group, 0);
        }
        let ((registers, axes, overruns), memory) = (Default::default(), Memory::new(shape));
        Self { subject, plan, shape, items, values, registers, axes, memory, reached, is_rough: false, overruns }
    }

    pub fn run(mut self) -> Run {
        self.run_steps(0..self.subject.kernel.trace.steps.len(), &Column::same(1, Source::Code), 0);
        Run { footprint: self.memory.footprint, is_rough: self.is_rough, overruns: self.overruns }
    }

    fn run_steps(&mut self, mut positions: Range<usize>, active: &Column, depth: usize) {
        let steps = &self.subject.kernel.trace.steps;
        let mut last: Option<(&[Term], Column)> = None;
        while let Some(position) = positions.next().filter(|_| !self.subject.work.is_spent()) {
            match &steps[position] {
                Step::Transfer(transfer) => {
                    let kept = last.take().filter(|(conditions, _)| *conditions == transfer.conditions);
                    let mask = kept.map_or_else(|| self.mask(&transfer.conditions, active), |(_, mask)| mask);
                    self.reached[position] |= mask.any(|holds| holds != 0);
                    self.transfer(transfer, &mask);
                    if self.memory.footprint.elements() > FOOTPRINT_ELEMENTS {
                        self.subject.work.charge(usize::MAX);
                    }
                    last = Some((&transfer.conditions, mask));
                }
                Step::Enter
                    if let Some(end) = self.plan.end_of(position)
                        && let Step::Repeat(rounds) = &steps[end] =>
                {
                    self.repeat(rounds, position + 1..end, active, depth + 1);
                    positions.start = end + 1;
                }
                _ => {}
            }
        }
    }

    /// A branch on an argument is taken too where the chosen input would pass it by.
    fn mask(&mut self, conditions: &[Term], active: &Column) -> Column {
        let (terms, mut mask) = (&self.subject.facts.terms, active.clone());
        for condition in terms.conjuncts(conditions) {
            let holds = self.values.of(condition);
            let is_up_to_input = !terms.depends(condition).intersects(VARYING) && terms.value(condition).is_none();
            let may_hold = is_up_to_input && holds.uniform() == Some(0);
            mask = mask.and(&if may_hold { Column::unknown() } else { holds });
            self.subject.work.charge(mask.width());
        }
        mask
    }

    fn repeat(&mut self, rounds: &Rounds, body: Range<usize>, outer: &Column, depth: usize) {
        let mut active = self.mask(&rounds.entry, outer);
        let mut state = vec![(rounds.count, Column::same(0, Source::Code))];
        for carried in &rounds.carried {
            state.push((carried.symbol, carried.first.map_or_else(Column::unknown, |first| self.values.of(first))));
        }
        let counted = self.shape.rounds.get(&rounds.count).copied();
        let mut is_finished = !active.any(|holds| holds != 0);
        let work = self.subject.work;
        for round in (1..=counted.unwrap_or(LOOP_ROUNDS)).take_while(|_| !work.is_spent()) {
            self.values.end_round(depth);
            state.iter().for_each(|(symbol, column)| self.values.set(*symbol, column.clone(), depth));
            self.run_steps(body.clone(), &active, depth);
            let goes_on = match &rounds.goes_on {
                Some(conditions) => self.mask(conditions, &active),
                None => Column::same(0, Source::Code),
            };
            is_finished = !goes_on.any(|holds| holds != 0);
            let is_up_to_data = rounds.ends.is_none_or(|test| self.values.of(test).any(|holds| holds == UNKNOWN));
            if is_finished || is_up_to_data && counted.is_none() && round >= SAMPLED_ROUNDS {
                break;
            }
            // A work-item that may have left the loop is taken to go on.
            advance(&mut self.values, rounds, &mut state, &goes_on.may_hold());
            active = goes_on;
        }
        self.values.end_round(depth);
        self.is_rough |= !is_finished;
        for (symbol, column) in state {
            self.values.set(symbol, if is_finished { column } else { Column::unknown() }, depth - 1);
        }
    }

    fn prints_of(&mut self, ingredients: &[Ingredient]) -> Prints {
        ingredients.iter().fold(Prints::EMPTY, |all, ingredient| {
            let own = self.prints_of_one(ingredient);
            self.subject.work.charge(own.width());
            all.union(own)
        })
    }

    fn prints_of_one(&mut self, ingredient: &Ingredient) -> Prints {
        let (term, parts) = match ingredient {
            Ingredient::Register(register) => return self.registers.get(register).cloned().unwrap_or(Prints::EMPTY),
            Ingredient::Number(term, parts) | Ingredient::Choice(term, parts) => (*term, parts),
        };
        let (column, is_varying) = (self.values.of(term), self.subject.facts.terms.depends(term).intersects(VARYING));
        // What a whole group loads has a value that we made up.
        if column.uniform() == Some(UNKNOWN) || column.source > Source::Host && !is_varying {
            return self.prints_of(parts);
        }
        let counts_by_value = is_varying && matches!(ingredient, Ingredient::Number(..));
        let axes = if counts_by_value { self.axes_of(term) } else { 0 };
        let of_value = |value: i64| if counts_by_value { Print::of(axes, value as u64) } else { Print::EMPTY };
        let has_gaps = column.any(|value| value == UNKNOWN);
        if !has_gaps && (column.width() == 1 || !counts_by_value) {
            return Prints::Same(of_value(column.at(0)));
        }
        if !has_gaps {
            return Prints::members(axes, column);
        }
        let of_parts = self.prints_of(parts);
        of_parts.changed(self.items, |item, of_parts| match column.at(item) {
            UNKNOWN => of_parts,
            value => of_value(value),
        })
    }

    /// A bit for each axis beyond x whose ids a term has, which keeps an `x` of 7 apart from a `y` of 7.
    fn axes_of(&mut self, term: Term) -> u64 {
        let (terms, ids) = (&self.subject.facts.terms, self.subject.kernel.ids);
        let has = |&axis: &usize| terms.mentions(term, ids.local[axis]) || terms.mentions(term, ids.group[axis]);
        *self.axes.entry(term).or_insert_with(|| (1..3).filter(has).map(|axis| 1 << axis).sum())
    }

    /// The parts of an address, or one digest of all that it came from where some part has no value.
    fn address(&mut self, location: &Location, ingredients: &[Ingredient], mask: &Column) -> Option<Vec<Column>> {
        let parts = match location {
            Location::Local { offset, .. } => offset.as_ref().map(std::slice::from_ref),
            Location::Global(element) => element.indices.as_deref(),
            Location::Register(_) => None,
        };
        let is_known = |column: &Column| {
            !column.any(|value| value == UNKNOWN)
                || (0..column.width()).all(|at| column.at(at) != UNKNOWN || mask.at(at) == 0)
        };
        let columns = parts.map(|parts| Vec::from_iter(parts.iter().map(|&part| self.values.of(part))));
        let known = columns.filter(|columns| columns.iter().all(|it| it.uniform() != Some(UNKNOWN) && is_known(it)));
        self.is_rough |= known.is_none();
        if known.is_some() || matches!(location, Location::Local { .. }) {
            return known;
        }
        let (prints, indices_are_lost) = (self.prints_of(ingredients), parts.is_none());
        // An address of which nothing was followed is taken to be the work-item's own.
        let print = prints.reader();
        let name = |item| match print(item) {
            Print::EMPTY if indices_are_lost => {
                self.shape.global_id(item as i64).into_iter().fold(0, |all, id| mix(all, id as u64))
            }
            print => print.digest(),
        };
        Some(vec![Column::each(self.items, Source::Data, |item| name(item) as i64)])
    }

    fn transfer(&mut self, Transfer { action, span, .. }: &Transfer, mask: &Column) {
        if !mask.any(|holds| holds != 0) {
            if let Action::Load { into, .. } | Action::Exchange { into, .. } = action {
                self.registers.remove(into);
            }
            return;
        }
        match action {
            Action::Store { to: Location::Register(register), value, manner, .. } => {
                let prints = self.prints_of(value);
                self.assign(*register, prints, *manner, mask);
            }
            Action::Store { to, address, value, manner } => {
                let (prints, address) = (self.prints_of(value), self.address(to, address, mask));
                self.note_overrun(to, address.as_deref(), mask, *span);
                let is_per_group =
                    matches!(to, Location::Global(element) if self.is_per_group(element.indices.as_deref()));
                self.subject.work.charge(self.memory.cost());
                self.memory.store(to, address.as_deref(), mask, (&prints, *manner), (*span, is_per_group));
            }
            Action::Load { into, from, address: ingredients } => {
                let address = self.address(from, ingredients, mask);
                self.note_overrun(from, address.as_deref(), mask, *span);
                self.subject.work.charge(self.memory.cost());
                let chooser = if address.is_none() { self.prints_of(ingredients) } else { Prints::EMPTY };
                let loaded = self.memory.load(from, address.as_deref(), mask, *span);
                self.registers.insert(*into, loaded.union(chooser));
            }
            Action::Exchange { into, value, among } => {
                let prints = self.prints_of(value);
                let exchanged = self.exchange(&prints, *among, mask);
                self.registers.insert(*into, exchanged);
            }
            Action::Effect(value) => {
                let prints = self.prints_of(value);
                self.is_rough = true;
                self.memory.note_effect(&prints, mask, *span);
            }
        }
    }

    fn note_overrun(&mut self, location: &Location, address: Option<&[Column]>, mask: &Column, span: Span) {
        let &Location::Local { length, width, .. } = location else { return };
        let Some(bytes) = self.subject.bytes_of(length) else { return };
        let overrun = Overrun { span, is_resized: self.subject.facts.terms.depends(bytes).contains(Depends::RESIZED) };
        let last = self.values.number(bytes).unwrap_or(i64::MAX).saturating_sub(width);
        let may_be_past = match address {
            Some([offset]) => (0..offset.width().max(mask.width())).any(|it| mask.at(it) == 1 && offset.at(it) > last),
            // Data may index all that the array had.
            _ => overrun.is_resized,
        };
        if may_be_past && !self.overruns.contains(&overrun) {
            self.overruns.push(overrun);
        }
    }

    fn is_per_group(&self, indices: Option<&[Term]>) -> bool {
        let depends = |&index: &Term| self.subject.facts.terms.depends(index);
        indices.is_some_and(|indices| !indices.iter().map(depends).any(|it| it.intersects(Depends::WORK_ITEM)))
            && indices.into_iter().flatten().map(depends).any(|it| it.intersects(Depends::GROUP))
    }

    fn assign(&mut self, register: Register, new: Prints, manner: Manner, mask: &Column) {
        let old = self.registers.remove(&register).unwrap_or(Prints::EMPTY);
        let prints = match (manner, mask.uniform()) {
            (Manner::Declares, _) | (Manner::Replaces, Some(1)) => new,
            (_, Some(_)) => old.union(new),
            _ => {
                let new = new.reader();
                old.changed(self.items, |item, old| match mask.at(item) {
                    0 => old,
                    1 if manner == Manner::Replaces => new(item),
                    _ => old.union(new(item)),
                })
            }
        };
        self.subject.work.charge(prints.width());
        self.registers.insert(register, prints);
    }

    fn exchange(&self, given: &Prints, among: Among, mask: &Column) -> Prints {
        let size = self.shape.group_items() as usize;
        let width = if among == Among::Group { size } else { self.subject.lanes as usize };
        let mut all = Vec::with_capacity(self.items);
        for group in (0..self.items).step_by(size) {
            for first in (group..group + size).step_by(width) {
                let members = first..(first + width).min(group + size);
                let taking_part = members.clone().filter(|&item| mask.at(item) != 0);
                let print = match taking_part.clone().map(given.reader()).fold(Print::EMPTY, Print::union) {
                    // `__syncthreads_count(true)` tells how many they are.
                    Print::EMPTY if among == Among::Group => Print::of(COUNT, taking_part.count() as u64),
                    print => print,
                };
                all.extend(members.map(|_| print));
            }
        }
        Prints::Each(all.into())
    }
}
