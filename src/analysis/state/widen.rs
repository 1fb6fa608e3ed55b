//! A value that stands for a cell in every round of a loop.

use super::{Deferred, Writer};
use crate::analysis::Interpreter;
use crate::analysis::value::{Int, Ty, Value};
use crate::domain::{Depends, Interval, Node, Op, Term};
use crate::facts::trace::Carried;
use crate::facts::{Cause, EXTENTS, Reason};

/// What one loop has made unknown so far.
pub struct Widening {
    symbols: Vec<Term>,
    pub cause: Cause,
    /// `PARAMETER`, where the callers may tell how many rounds there are.
    rounds_depend: Depends,
}

impl Widening {
    pub fn new(cause: Cause, rounds_depend: Depends) -> Self {
        Self { symbols: Vec::new(), cause, rounds_depend }
    }
}

impl<'a> Interpreter<'a> {
    /// A symbol for an integer that the loop changes. Its bounds are worked out only if a size needs them.
    pub fn carried_unknown(&mut self, old: Value<'a>, widening: &mut Widening) -> Value<'a> {
        let Ty::Int(ty) = old.ty() else {
            self.lose_track(old);
            return self.forgotten(old, widening.cause, Writer::Project);
        };
        let (first, trail) = if let Value::Int(int) = old { (Some(int.term), int.trail) } else { (None, None) };
        let depends = (self.depends(old) - Depends::TAGS) | widening.rounds_depend | Depends::LOOP | Depends::DEFERRED;
        let term = self.symbol(if ty.bits == 1 { Interval::BOOLEAN } else { ty.range() }, depends, widening.cause);
        if !matches!(old, Value::Either(_)) {
            self.unknowns.defer(term, Deferred::Loop { first, next: None });
        }
        widening.symbols.push(term);
        Value::Int(Int { term, ty, trail })
    }

    /// The integers that a loop changes, other than its counters.
    pub fn carried_by(&mut self, widening: &Widening) -> Vec<Carried> {
        let carried = |&symbol: &Term| match self.unknowns.deferred(symbol)? {
            Deferred::Loop { first, next } => {
                Some(Carried { symbol, first: *first, next: next.as_ref().map_or(symbol, |(next, _)| *next) })
            }
            Deferred::Writes(_) | Deferred::Handed(_) => None,
        };
        widening.symbols.iter().filter_map(carried).collect()
    }

    /// A value that stands for both, which is `old` itself if that already does. `conditions` held in the round.
    pub fn widen(&mut self, old: Value<'a>, new: Value<'a>, conditions: &[Term], widening: &mut Widening) -> Value<'a> {
        match (old, new) {
            (Value::Int(int), _) if widening.symbols.contains(&int.term) => {
                let value = self.int(new, self.decl().at()).term;
                self.note_product(int.term, value);
                if let Some(Deferred::Loop { next, .. }) = self.unknowns.deferred(int.term) {
                    *next = Some((value, conditions.to_vec()));
                }
                old
            }
            _ if old.is(new) => old,
            (Value::Float(float), _) if float.is_unknown() => old,
            (Value::Unknown(opaque), _)
                if opaque.cause == widening.cause && (!opaque.is_closed || self.is_closed(new)) =>
            {
                self.lose_track(new);
                old
            }
            (_, Value::Record(record)) if self.grows_into(old, new) && self.budget.tick() => {
                let mut is_same = true;
                let earlier = if let Value::Record(old) = old { old.fields } else { &[] };
                let only_earlier = earlier.iter().filter(|(key, _)| record.fields.iter().all(|(own, _)| own != key));
                let widen_field = |&(key, _)| {
                    let [old, new] = [old, new].map(|side| self.part(side, key));
                    let widened = self.widen(old, new, conditions, widening);
                    is_same &= widened.is(old);
                    (key, widened)
                };
                let fields: Vec<_> = record.fields.iter().chain(only_earlier).map(widen_field).collect();
                if is_same { old } else { self.record(record.ty, &fields, record.rest) }
            }
            (Value::Int(_), _) | (Value::Unset(Ty::Int(_)), _) => self.carried_unknown(old, widening),
            _ => self.forgotten_in_loop(old, new, widening.cause),
        }
    }

    /// What `count *= shape[axis]` builds is unknown for the reason that its factors are, so a product of inputs is input.
    fn note_product(&mut self, carried: Term, next: Term) {
        let Node::Binary(Op::Mul, a, b) = self.terms.node(self.terms.bare(next)) else { return };
        let [a, b] = [a, b].map(|side| self.terms.bare(side));
        let Some((_, factor)) = [(a, b), (b, a)].into_iter().find(|&(own, _)| own == carried) else { return };
        let Some(&cause) = self.facts.causes.get(factor) else { return };
        let is_extent = !cause.reason.is_input() && self.terms.range(factor) == EXTENTS;
        let reason = if is_extent { Reason::Input } else { cause.reason };
        if reason.is_input() || !self.is_on_device() {
            self.facts.causes.insert(carried, Cause { reason, ..cause });
            self.facts.products.insert(carried);
        }
    }

    /// An unknown that stands for both.
    pub fn forgotten_in_loop(&mut self, old: Value<'a>, new: Value<'a>, cause: Cause) -> Value<'a> {
        [old, new].into_iter().for_each(|lost| self.lose_track(lost));
        self.forgotten(old, cause, if self.is_closed(new) { Writer::Project } else { Writer::Unseen })
    }

    /// Whether only the project's own code has written the members of an object.
    fn is_closed(&self, value: Value<'a>) -> bool {
        match value {
            Value::Unknown(opaque) => opaque.is_closed,
            Value::Record(record) => self.is_closed(record.rest),
            Value::Either(either) => either.arms.iter().all(|&arm| self.is_closed(arm)),
            _ => true,
        }
    }

    /// Whether a record differs from an earlier value only in the fields that it lists.
    fn grows_into(&self, old: Value<'a>, new: Value<'a>) -> bool {
        match (old, new) {
            (Value::Record(old), Value::Record(new)) => self.have_same_form(old, new),
            (Value::Unset(_) | Value::Unknown(_), Value::Record(new)) => new.rest.is(old),
            _ => false,
        }
    }
}
