//! Most kernels know their work-items only by their global ids. Such a kernel does the same in groups of any size.
//!
//! Each of its terms is evaluated once for the same global ids in both versions, which is far cheaper than a run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::grid::VARYING;
use super::scale::Shape;
use crate::domain::{Depends, Node, Op, Symbols, Term};
use crate::facts::Scope;
use crate::facts::dataflow::{Action, Among, Ingredient, Location, Register};
use crate::facts::trace::Step;
use crate::witness::Subject;
use crate::witness::column::{Column, Source, UNKNOWN};
use crate::witness::values::Values;

struct Proof<'a> {
    subject: Subject<'a>,
    values: [Values<'a>; 2],
    /// The symbols that stand for data, each of which is given one value.
    data: Symbols<'a>,
    known: FxHashMap<Term, bool>,
    /// The variables that may hold something else in the two versions.
    unequal: FxHashSet<Register>,
}

/// Whether every global id does the same in both versions, and both have the same ones but for their round-up.
pub fn is_flat<'a>(subject: Subject<'a>, shapes: &[Shape; 2], mut values: [Values<'a>; 2], data: &'a [Term]) -> bool {
    let [before, after] = shapes;
    let spans_the_same = |axis: usize| {
        let [old, new] = [before, after].map(|shape| shape.sizes[axis].saturating_mul(shape.counts[axis]));
        old.abs_diff(new) < before.sizes[axis] as u64 && before.sizes[axis] % after.sizes[axis] == 0
    };
    let keeps_lanes = shapes.iter().all(|shape| shape.sizes[0] % subject.lanes == 0);
    let works_alone = |step: &Step| match step {
        Step::Touch(_) => false,
        Step::Wait(wait) if wait.scope == Scope::Group => wait.span.is_none(),
        Step::Transfer(transfer) => match &transfer.action {
            Action::Exchange { among, .. } => *among == Among::SubGroup && keeps_lanes,
            Action::Load { from: place, .. } | Action::Store { to: place, .. } => {
                !matches!(place, Location::Local { .. })
            }
            Action::Effect(_) => true,
        },
        _ => true,
    };
    if !(0..3).all(spans_the_same) || !subject.kernel.trace.steps.iter().all(works_alone) {
        return false;
    }
    values.iter_mut().zip(shapes).for_each(|(values, shape)| set_ids(subject, before, shape, data, values));
    let data = Symbols::of(&subject.setting.facts.terms, data);
    Proof { subject, values, data, known: FxHashMap::default(), unequal: FxHashSet::default() }.holds()
}

/// Gives a version the global ids of two of the original's groups, the first and one further along every axis.
fn set_ids(subject: Subject, original: &Shape, shape: &Shape, data: &[Term], values: &mut Values) {
    let (kernel, size) = (subject.kernel, original.group_items());
    let number = |value| Column::same(value, Source::Code);
    let (group, item) = Column::positions(2 * size as usize).divided_by(size);
    let counts = [0, 1, 2].map(|axis| original.counts[axis].saturating_mul(original.sizes[axis] / shape.sizes[axis]));
    Shape { counts, ..shape.clone() }.impose(subject, values);
    let mut linear = number(0);
    for axis in (0..3).rev() {
        let start = (original.counts[axis] - 1).min(3 + axis as i64) * original.sizes[axis];
        let global = group.apply(Op::Mul, &number(start)).apply(Op::Add, &item.along(original.sizes, axis));
        let (own_group, local) = global.divided_by(shape.sizes[axis]);
        linear = linear.apply(Op::Mul, &number(shape.sizes[axis])).apply(Op::Add, &local);
        values.set(kernel.ids.local[axis], local, 0);
        values.set(kernel.ids.group[axis], own_group, 0);
    }
    let (sub_group, lane) = linear.divided_by(subject.lanes);
    values.set(kernel.ids.lane, lane, 0);
    values.set(kernel.ids.sub_group, sub_group, 0);
    let counters = kernel.trace.loops().map(|rounds| rounds.count);
    counters.chain(data.iter().copied()).for_each(|symbol| values.set(symbol, Column::same(1, Source::Data), 0));
}

impl Proof<'_> {
    fn holds(&mut self) -> bool {
        let trace = &self.subject.kernel.trace;
        let of_loops = trace.loops().flat_map(|rounds| {
            let carried = rounds.carried.iter().flat_map(|it| it.first.into_iter().chain([it.next]));
            rounds.goes_on.iter().flatten().copied().chain(carried)
        });
        let conditions = trace.transfers().flat_map(|transfer| transfer.conditions.iter().copied());
        if !of_loops.chain(conditions).all(|term| self.is_equal(term)) {
            return false;
        }
        // A loop may carry a difference back to an earlier step.
        loop {
            let known = self.unequal.len();
            if !trace.transfers().all(|transfer| self.take(&transfer.action)) {
                return false;
            }
            if self.unequal.len() == known {
                return !self.subject.work.is_spent();
            }
        }
    }

    /// Returns whether the action leaves memory the same in both versions.
    fn take(&mut self, action: &Action) -> bool {
        match action {
            Action::Store { to: Location::Register(into), value, .. } | Action::Exchange { into, value, .. } => {
                if !self.are_equal(value) {
                    self.unequal.insert(*into);
                }
                true
            }
            Action::Store { to, address, value, .. } => self.is_same_place(to, address) && self.are_equal(value),
            Action::Load { from, address, .. } => self.is_same_place(from, address),
            Action::Effect(value) => self.are_equal(value),
        }
    }

    fn is_same_place(&mut self, place: &Location, address: &[Ingredient]) -> bool {
        let Location::Global(element) = place else { return false };
        match &element.indices {
            Some(indices) if !indices.iter().any(|&index| self.data.occur_in(index)) => {
                indices.iter().all(|&index| self.is_equal(index))
            }
            _ => self.are_equal(address),
        }
    }

    fn are_equal(&mut self, ingredients: &[Ingredient]) -> bool {
        ingredients.iter().all(|ingredient| match ingredient {
            Ingredient::Register(register) => !self.unequal.contains(register),
            Ingredient::Number(term, parts) | Ingredient::Choice(term, parts) => {
                self.subject.work.charge(16);
                self.is_equal(*term) && (!self.data.occur_in(*term) || self.are_equal(parts))
            }
        })
    }

    fn is_equal(&mut self, term: Term) -> bool {
        let terms = &self.subject.facts.terms;
        if !terms.depends(term).intersects(VARYING - Depends::LOOP) {
            return true;
        }
        if let Some(&known) = self.known.get(&term) {
            return known;
        }
        let node = terms.node(term);
        let has_equal_operands = node.operands().next().is_some() && node.operands().all(|part| self.is_equal(part));
        // A comparison or a choice may come out alike for these ids alone.
        let is_arithmetic = match node {
            Node::Binary(op, ..) => !matches!(op, Op::Min | Op::Max),
            Node::Symbol(_) | Node::Fit(..) | Node::Tagged(..) => true,
            _ => false,
        };
        let is_equal = has_equal_operands || is_arithmetic && self.has_equal_values(term);
        *self.known.entry(term).or_insert(is_equal)
    }

    fn has_equal_values(&mut self, term: Term) -> bool {
        let [old, new] = self.values.each_mut().map(|values| values.of(term));
        (0..old.width().max(new.width())).all(|item| old.at(item) == new.at(item) && old.at(item) != UNKNOWN)
    }
}
