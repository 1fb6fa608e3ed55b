//! One value, or one outcome, for two that a condition chooses between.

use super::Outcome;
use crate::analysis::Interpreter;
use crate::analysis::value::{Either, Int, Key, Record, Ty, Value};
use crate::domain::{Depends, Node, Term};
use crate::facts::Reason;
use crate::limits::analysis::ALTERNATIVES;

impl<'a> Interpreter<'a> {
    pub(super) fn merge_outcomes(&mut self, a: Outcome<'a>, b: Outcome<'a>) -> Outcome<'a> {
        let shared = a.conditions.iter().zip(&b.conditions).take_while(|(a, b)| a == b).count();
        let (only_a, only_b) = (&a.conditions[shared..], &b.conditions[shared..]);
        self.budget.charge((a.changes.len() + b.changes.len() + only_a.len() + only_b.len()) / 4);
        let (all_a, all_b) = (self.all(only_a), self.all(only_b));
        let chooser = match (only_a.first(), only_b.first()) {
            (Some(&first), Some(&other)) if self.terms.not(first) == other => first,
            (Some(_), _) => all_a,
            (None, Some(_)) => self.terms.not(all_b),
            (None, None) => self.terms.either(),
        };
        let (mut conditions, one_of) = (a.conditions, self.terms.or(all_a, all_b));
        conditions.truncate(shared);
        if self.terms.value(one_of).is_none() {
            conditions.push(one_of);
        }

        let mut changes = Vec::with_capacity(a.changes.len().max(b.changes.len()));
        let (mut of_a, mut of_b) = (&a.changes[..], &b.changes[..]);
        while let Some(cell) = of_a.first().into_iter().chain(of_b.first()).map(|&(cell, _)| cell).min() {
            let before = self.state.get(cell);
            let take = |rest: &mut &[(u32, Value<'a>)]| match **rest {
                [(own, value), ref later @ ..] if own == cell => {
                    *rest = later;
                    value
                }
                _ => before,
            };
            changes.push((cell, self.merge(chooser, take(&mut of_a), take(&mut of_b))));
        }
        Outcome { conditions, changes, value: self.merge(chooser, a.value, b.value) }
    }

    /// `condition ? a : b`
    pub fn merge(&mut self, condition: Term, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let is_number = |side: Value| match side {
            Value::Unknown(opaque) => {
                matches!(opaque.ty, Ty::Unknown | Ty::Open(_) | Ty::Library(_) | Ty::Range(0 | 1) | Ty::Handle(_))
            }
            _ => matches!(side, Value::Int(_)),
        };
        if a.is(b) {
            return a;
        }
        let condition = if self.may_be_handed_round(condition, [a, b]) { self.terms.either() } else { condition };
        match (a, b) {
            // Using an unset value is undefined, so a run that uses it took the other way.
            (Value::Unset(_), value) | (value, Value::Unset(_)) => value,
            (Value::Int(_), other) | (other, Value::Int(_)) if is_number(other) => {
                let (a, b) = (self.int(a, self.decl().at()), self.int(b, self.decl().at()));
                let term = self.terms.select(condition, a.term, b.term);
                self.note_cap(term, [a, b], None);
                let ty = if a.ty == b.ty { a.ty } else { a.ty.common(b.ty) };
                Value::Int(Int { term, ty, trail: self.both(a.trail, b.trail) })
            }
            _ if let Some(truth) = self.terms.value(condition) => [b, a][usize::from(truth != 0)],
            _ if let Some(doubted) = self.one_doubt_for_both(a, b) => doubted,
            (Value::Float(float), other) | (other, Value::Float(float)) => {
                let ty = if let Ty::Float(other) = other.ty() { other.max(float.ty) } else { float.ty };
                self.unknown_float(ty, self.depends(a) | self.depends(b) | self.terms.depends(condition))
            }
            (Value::Record(first), Value::Record(second))
                if self.have_same_form(first, second) && self.budget.tick() =>
            {
                self.budget.charge(first.fields.len() / 2);
                self.merge_fields(condition, first, second)
            }
            _ => match leaves(a) + leaves(b) {
                leaves if leaves <= ALTERNATIVES => {
                    // It holds as much memory as a step does.
                    self.budget.charge(1);
                    Value::Either(self.keep(Either::new(condition, [a, b], leaves)))
                }
                _ => {
                    [a, b].into_iter().for_each(|lost| self.lose_track(lost));
                    self.forgotten(a, self.cause(Reason::Memory, self.decl().at()), super::Writer::Project)
                }
            },
        }
    }

    fn merge_fields(&mut self, condition: Term, first: &'a Record<'a>, second: &'a Record<'a>) -> Value<'a> {
        // Most fields are as they were before the branch, and in the same order.
        let is_shared =
            |((key, value), (other, its)): &(&(Key, Value<'a>), &(Key, Value<'a>))| key == other && value.is(*its);
        let shared = first.fields.iter().zip(second.fields).take_while(is_shared).count();
        let (own, others) = (&first.fields[shared..], &second.fields[shared..]);
        let only_second = others.iter().filter(|(key, _)| own.iter().all(|(own, _)| own != key));
        let mut fields = Vec::with_capacity(first.fields.len() + others.len());
        fields.extend(&first.fields[..shared]);
        for &(key, _) in own.iter().chain(only_second) {
            let [a, b] = [first, second].map(|side| self.part(Value::Record(side), key));
            fields.push((key, self.merge(condition, a, b)));
        }
        self.record(first.ty, &fields, first.rest)
    }

    /// An object that either way may have changed unseen needs no choice between the ways, which would grow with each
    /// branch that logs it.
    fn one_doubt_for_both(&mut self, a: Value<'a>, b: Value<'a>) -> Option<Value<'a>> {
        let [first, second] = [a, b].map(|side| self.before_doubt(side));
        let (kept, cause) = first.or(second)?;
        let was_kept = |side: Value<'a>, doubt: Option<(Value<'a>, _)>| doubt.map_or(side, |(own, _)| own).is(kept);
        if !was_kept(a, first) || !was_kept(b, second) {
            return None;
        }
        // Another variable may hold a copy of either.
        let (is_intact, other) = (self.terms.doubt(), self.forgotten(kept, cause, super::Writer::Unseen));
        Some(self.merge(is_intact, kept, other))
    }

    /// `id == 0 ? sums[last] : shared[0]` is the same for all, if the one work-item has stored what it loaded.
    fn may_be_handed_round(&self, condition: Term, arms: [Value<'a>; 2]) -> bool {
        if !self.terms.depends(condition).intersects(Depends::WORK_ITEM) {
            return false;
        }
        let test = self.terms.without_not(condition);
        matches!(self.terms.node(test), Node::Equal(..))
            && arms.into_iter().all(|arm| self.is_loaded(arm) && !self.depends(arm).intersects(Depends::WORK_ITEM))
    }

    fn is_loaded(&self, value: Value<'a>) -> bool {
        let is_load =
            |term| self.facts.causes.get(self.terms.bare(term)).is_some_and(|cause| cause.reason == Reason::Memory);
        match value {
            Value::Int(int) => match self.terms.node(self.terms.bare(int.term)) {
                Node::Select(_, a, b) => is_load(a) && is_load(b),
                _ => is_load(int.term),
            },
            Value::Float(float) => float.constant.is_none(),
            Value::Unknown(opaque) => opaque.cause.reason == Reason::Memory && !matches!(opaque.ty, Ty::Pointer(_)),
            Value::Either(either) => either.arms.into_iter().all(|arm| self.is_loaded(arm)),
            _ => false,
        }
    }

    /// Whether two records can be taken field by field. A container's count of fields is its length.
    pub(super) fn have_same_form(&self, a: &Record<'a>, b: &Record<'a>) -> bool {
        let is_container = matches!((a.ty, a.rest), (Ty::Library(_) | Ty::Unknown, Value::Void))
            && a.fields.iter().chain(b.fields).any(|(key, _)| matches!(key, Key::Element(_)));
        a.rest.is(b.rest)
            && self.is_same_type(a.ty, b.ty) != Some(false)
            && (!is_container || a.fields.len() == b.fields.len())
    }
}

fn leaves(value: Value) -> usize {
    match value {
        Value::Either(either) => either.leaves,
        Value::Record(record) => leaves(record.rest),
        _ => 1,
    }
}
