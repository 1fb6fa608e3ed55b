//! Terms, evaluated for all the work-items of a group under one choice of inputs.

use std::cell::Cell;

use super::Setting;
use super::column::{Column, Source, UNKNOWN, narrow};
use super::inputs::Choice;
use crate::domain::{Depends, DeviceLimits, Node, Numbering, Op, Overflow, Query, Term};

/// The work that is left for one instance.
pub struct Work(pub Cell<usize>);

impl Work {
    pub fn charge(&self, operations: usize) {
        self.0.set(self.0.get().saturating_sub(operations));
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// What looking a term up costs, in operations on one value.
const LOOKUP: usize = 12;

pub struct Values<'a> {
    setting: Setting<'a>,
    choice: &'a Choice,
    numbers: Numbering,
    /// Each term so far by its number, with the depth of the innermost open loop whose round it depends on.
    known: Vec<Option<(Column, usize)>>,
    /// Those numbers, by that depth.
    computed: Vec<Vec<usize>>,
    /// The least certain thing that was looked at.
    pub loosest: Source,
}

impl<'a> Values<'a> {
    pub fn new(setting: Setting<'a>, choice: &'a Choice) -> Self {
        let (numbers, computed) = Default::default();
        Self { setting, choice, numbers, known: Vec::with_capacity(64), computed, loosest: Source::Code }
    }

    /// Gives a term a value until the loop at some depth goes on.
    pub fn set(&mut self, term: Term, column: Column, depth: usize) {
        let number = self.numbers.number(term);
        // What lies in no loop is never forgotten.
        if depth > 0 {
            self.computed.resize_with(self.computed.len().max(depth + 1), Vec::new);
            self.computed[depth].push(number);
        }
        match self.known.get_mut(number) {
            Some(known) => *known = Some((column, depth)),
            None => self.known.push(Some((column, depth))),
        }
    }

    /// Makes a condition hold, likewise.
    pub fn assume(&mut self, condition: Term, depth: usize) {
        if let Node::Not(test) = self.setting.facts.terms.node(condition) {
            self.set(test, Column::same(0, Source::Code), depth);
        }
        self.set(condition, Column::same(1, Source::Code), depth);
    }

    pub fn charge(&self, operations: usize) {
        self.setting.work.charge(operations);
    }

    pub fn end_round(&mut self, depth: usize) {
        for number in self.computed.iter_mut().skip(depth).flat_map(|numbers| numbers.drain(..)) {
            self.known[number] = None;
        }
    }

    pub fn of(&mut self, term: Term) -> Column {
        self.evaluate(term, &mut 0)
    }

    /// The value of a term that has no id in it.
    pub fn number(&mut self, term: Term) -> Option<i64> {
        self.of(term).uniform().filter(|&value| value != UNKNOWN)
    }

    fn evaluate(&mut self, term: Term, outer_depth: &mut usize) -> Column {
        if let Some(value) = self.setting.facts.terms.value(term) {
            return Column::same(narrow(value), Source::Code);
        }
        if let Some((column, depth)) = self.numbers.get(term).and_then(|number| self.known[number].as_ref()) {
            *outer_depth = (*outer_depth).max(*depth);
            return column.clone();
        }
        if self.setting.work.is_spent() {
            return Column::unknown();
        }
        let mut depth = 0;
        let column = self.compute(term, &mut depth);
        self.setting.work.charge(LOOKUP + column.width());
        self.set(term, column.clone(), depth);
        *outer_depth = (*outer_depth).max(depth);
        column
    }

    fn compute(&mut self, term: Term, depth: &mut usize) -> Column {
        let terms = &self.setting.facts.terms;
        let mut of = |operand| self.evaluate(operand, depth);
        match terms.node(term) {
            Node::Constant(value) => Column::same(narrow(value), Source::Code),
            Node::Tagged(_, inner) => of(inner),
            Node::Binary(Op::Min, a, b) => of(a).capped(&of(b)),
            Node::Binary(op, a, b) => of(a).apply(op, &of(b)),
            Node::Less(a, b) => of(a).with(&of(b), |a, b| Some((a < b).into())).compacted(),
            Node::Equal(a, b) => of(a).with(&of(b), |a, b| Some((a == b).into())).compacted(),
            Node::Not(a) => of(a).map(|a| Some((a == 0).into())),
            Node::And(a, b) => of(a).and(&of(b)),
            Node::Fit(ty, overflow, inner) => {
                let (low, high) = (ty.range().low as i64, ty.range().high.min(i64::MAX.into()) as i64);
                let (inner, fits) = (of(inner), |value| (low..=high).contains(&value));
                if !inner.any(|value| !fits(value)) {
                    return inner;
                }
                inner.map(|value| {
                    Some(narrow(ty.wrap(value.into()))).filter(|_| fits(value) || overflow != Overflow::Undefined)
                })
            }
            Node::Select(condition, kept, _) if terms.is_doubt(condition) => of(kept),
            Node::Select(condition, a, b) => {
                let condition = of(condition);
                let Some(holds @ (0 | 1)) = condition.uniform() else { return condition.choose(&of(a), &of(b)) };
                let mut chosen = of(if holds == 1 { a } else { b });
                chosen.source = chosen.source.max(condition.source);
                chosen
            }
            Node::Device(Query::SubGroupSize) => Column::same(self.setting.lanes, Source::Code),
            Node::Device(query) => Column::same(narrow(self.setting.device.limit(query).into()), Source::Code),
            Node::Symbol(_) if let Some(meaning) = terms.definition(term) => of(meaning),
            Node::Symbol(_) if terms.depends(term) == Depends::DOUBT => Column::same(1, Source::Code),
            Node::Symbol(_) => {
                let column = self.choice.value_of(self.setting, term);
                self.loosest = self.loosest.max(column.source);
                column
            }
        }
    }
}
