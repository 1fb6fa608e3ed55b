//! Symbols that are given a meaning only when a size needs one: what a loop carries, and globals and members.

use crate::analysis::Interpreter;
use crate::analysis::state::Deferred;
use crate::analysis::trail::Trail;
use crate::analysis::value::Origin;
use crate::domain::{Depends, Interval, Node, Op, Solver, Term};
use crate::facts::{Cause, Reason};
use crate::limits::analysis::SHRINKING_PARTS;

impl<'a> Interpreter<'a> {
    pub(super) fn deferred_symbols(&self, roots: &[Term]) -> Vec<Term> {
        let mut symbols = Vec::new();
        self.terms.walk(roots.iter().copied(), |term, node| {
            symbols.extend(matches!(node, Node::Symbol(_)).then_some(term));
            self.terms.depends(term).contains(Depends::DEFERRED)
        });
        symbols
    }

    /// Defines the deferred symbols under some terms, and returns the trails of their definitions.
    pub fn settle(&mut self, roots: &[Term]) -> Vec<Trail<'a>> {
        let mut trails = Vec::new();
        for symbol in self.deferred_symbols(roots) {
            let definition = match self.unknowns.take_deferred(symbol) {
                _ if !self.budget.tick() => None,
                Some(Deferred::Loop { first, next }) => self.carried(symbol, first, next),
                Some(Deferred::Writes(variable)) => self.written_to(symbol, *variable),
                Some(Deferred::Handed(member)) => self.handed(symbol, *member),
                None => None,
            };
            if let Some(definition) = definition.filter(|&definition| !self.terms.leads_to(definition, symbol)) {
                self.terms.define(symbol, definition);
            }
            trails.extend(self.task.settled_trails.get(&symbol));
        }
        trails
    }

    fn written_to(&mut self, symbol: Term, variable: Origin<'a>) -> Option<Term> {
        let written = self.any_written(variable)?;
        let stores = self.stores_to(variable);
        self.task.settled_trails.insert(symbol, written.trail);
        self.task.settled_stores.insert(symbol, stores);
        Some(written.term)
    }

    /// A struct that the project fills is a handle, whose members are no open input.
    fn handed(&mut self, symbol: Term, member: Origin<'a>) -> Option<Term> {
        let cause = Cause { reason: Reason::Memory, ..*self.facts.causes.get(symbol)? };
        let written = self.semantics.is_written(member.decl).then(|| self.written_to(symbol, member)).flatten()?;
        let (other, is_own) = (self.symbol(self.terms.range(symbol), Depends::empty(), cause), self.terms.either());
        Some(self.terms.select(is_own, written, other))
    }

    /// The first round really has the first value, whatever the later ones have.
    fn carried(&mut self, symbol: Term, first: Option<Term>, next: Option<(Term, Vec<Term>)>) -> Option<Term> {
        let (cause, whole) = (*self.facts.causes.get(symbol)?, self.terms.range(symbol));
        let later = self.invariant(symbol, first, next).unwrap_or_else(|| self.symbol(whole, Depends::LOOP, cause));
        let either = self.terms.either();
        Some(first.map_or(later, |first| self.terms.select(either, first, later)))
    }

    fn invariant(&mut self, symbol: Term, first: Option<Term>, next: Option<(Term, Vec<Term>)>) -> Option<Term> {
        let Some((next, conditions)) = next else { return first };
        self.deeper(16, |this| this.settle(&first.into_iter().chain([next]).collect::<Vec<_>>()));
        let after = |this: &Self, range: Interval| {
            let solver =
                Solver::new(&this.terms, None).assuming(&conditions).and_then(|solver| solver.holding(symbol, range));
            solver.map_or(range, |mut solver| solver.range(next))
        };
        let whole = self.terms.range(symbol);
        let cause = *self.facts.causes.get(symbol)?;
        let Some(first) = first else { return Some(self.symbol(after(self, whole), Depends::LOOP, cause)) };
        let start = Solver::new(&self.terms, None).range(first);
        if self.never_grows(next, symbol) {
            let natural = Interval::new(0, whole.high);
            let low = if start.low >= 0 && after(self, natural).low >= 0 {
                after(self, natural).low.min(start.low)
            } else {
                whole.low
            };
            let below = self.symbol(Interval::new(low, whole.high), Depends::LOOP, cause);
            let zero = self.terms.constant(0);
            let ceiling = if start.low >= 0 { first } else { self.terms.binary(Op::Max, first, zero) };
            return Some(self.terms.binary(Op::Min, ceiling, below));
        }
        let guesses = [
            start.join(after(self, start)),
            start.join(after(self, Interval::new(start.low, whole.high))),
            start.join(after(self, whole)),
        ];
        let kept = guesses.into_iter().find(|&guess| after(self, guess).is_within(guess))?;
        Some(self.symbol(kept, Depends::LOOP, cause))
    }

    /// Whether a round's result is at most its starting value, or zero.
    fn never_grows(&self, next: Term, symbol: Term) -> bool {
        let mut holds = true;
        let mut waiting = vec![next];
        for _ in 0..SHRINKING_PARTS {
            let Some(term) = waiting.pop() else { return holds };
            let low = |term| self.terms.range(term).low;
            match self.terms.node(term) {
                _ if term == symbol => {}
                Node::Binary(Op::Div, a, b) if low(b) >= 1 => waiting.push(a),
                Node::Binary(Op::Shr | Op::Sub, a, b) if low(b) >= 0 => waiting.push(a),
                Node::Binary(Op::Min, a, b) => waiting.push(if self.terms.mentions(a, symbol) { a } else { b }),
                Node::Select(_, a, b) => waiting.extend([a, b]),
                Node::Fit(ty, _, inner) if ty.signed && ty.bits >= 32 => waiting.push(inner),
                _ => holds = false,
            }
        }
        false
    }
}
