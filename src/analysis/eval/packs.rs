//! Expanding parameter packs: `pattern...`, and folds.

use crate::analysis::Interpreter;
use crate::analysis::summary::is_unknown_pack;
use crate::analysis::value::{Int, Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Term};
use crate::facts::Reason;
use crate::ir::{BinaryOp, Expr, Uses};
use crate::limits::analysis::SEQUENCE_LENGTH;

/// An expression, with the packs that it names.
struct Pattern<'a> {
    expr: &'a Expr,
    packs: Vec<(Atom, &'a [Value<'a>])>,
}

impl Pattern<'_> {
    fn length(&self) -> Option<usize> {
        self.packs.iter().map(|(_, elements)| elements.len()).max()
    }
}

impl<'a> Interpreter<'a> {
    fn pattern(&self, expr: &'a Expr) -> Pattern<'a> {
        let pack = |name| match self.state.get(self.local(name)?.cell) {
            Value::Pack(elements) => Some((name, elements)),
            _ => None,
        };
        Pattern { expr, packs: Uses::of_expression(expr).mentions.into_iter().filter_map(pack).collect() }
    }

    /// Evaluates a pattern with one element of each pack under that pack's name.
    fn expanded(&mut self, pattern: &Pattern<'a>, position: usize) -> Operand<'a> {
        let scope = self.scope();
        for &(name, elements) in &pattern.packs {
            match elements.get(position).copied().unwrap_or(Value::Void) {
                Value::Reference(place) => self.alias(name, place),
                value => self.bind_all(&[(name, value)]),
            }
        }
        let operand = self.operand(pattern.expr);
        self.forget_scope(scope);
        operand
    }

    /// `expr...`
    pub(super) fn spread(&mut self, expr: &'a Expr) -> Operand<'a> {
        let pattern = self.pattern(expr);
        let Some(length) = pattern.length() else { return self.spread_unknown(expr) };
        let element = |position| {
            let operand = self.expanded(&pattern, position);
            operand.place.filter(|place| !place.is_const).map_or(operand.value, Value::Reference)
        };
        let values: Vec<Value> = (0..length).map(element).collect();
        Value::Pack(self.keep_all(&values)).at(expr.at)
    }

    /// One element does not stand for a pack of unknown length.
    fn spread_unknown(&mut self, expr: &'a Expr) -> Operand<'a> {
        let element = self.operand(expr);
        let pack = |name| Some(self.state.get(self.local(name)?.cell)).filter(|&pack| is_unknown_pack(pack));
        match element.value {
            Value::Int(_) => {
                Uses::of_expression(expr).mentions.into_iter().find_map(pack).map_or(element, |it| it.at(expr.at))
            }
            _ => element,
        }
    }

    /// The numbers below a length, as `std::make_index_sequence` has them.
    pub fn integer_pack(&mut self, length: Operand<'a>) -> Value<'a> {
        let Int { term, ty, .. } = self.int(length.value, length.at);
        let Some(length) = self.terms.value(term).filter(|&length| length <= SEQUENCE_LENGTH) else {
            return self.unknown_pack(Reason::Loop, length.at);
        };
        let numbers = Vec::from_iter((0..length).map(|number| Value::Int(self.constant(number, ty))));
        Value::Pack(self.keep_all(&numbers))
    }

    pub(super) fn fold(&mut self, op: BinaryOp, parts: &'a [Expr], whole: &'a Expr) -> Value<'a> {
        let patterns = Vec::from_iter(parts.iter().map(|part| self.pattern(part)));
        if patterns.iter().all(|pattern| pattern.packs.is_empty()) {
            return self.fold_of_unknown_pack(parts, whole);
        }
        let positions = |pattern| (0..Pattern::length(pattern).unwrap_or(1)).map(move |position| (pattern, position));
        let elements = Vec::from_iter(patterns.iter().flat_map(positions));
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            let term = self.fold_conditions(op == BinaryOp::And, &elements);
            return Value::Int(Int { term, ty: IntType::BOOL, trail: None });
        }
        let mut result = None;
        for (pattern, position) in elements {
            let next = self.expanded(pattern, position);
            result = Some(result.map_or(next, |so_far| self.infix(op, [so_far, next], whole.at)));
        }
        result.map_or(Value::Void, |result| result.value)
    }

    fn fold_conditions(&mut self, is_and: bool, elements: &[(&Pattern<'a>, usize)]) -> Term {
        let Some((&(pattern, position), rest)) = elements.split_first().filter(|_| self.budget.tick()) else {
            return self.terms.constant(is_and.into());
        };
        let first = self.expanded(pattern, position);
        let holds = self.truth(first.value, first.at);
        self.note_control(holds, first.at);
        self.short_circuit(is_and, holds, first.at, &mut |this| {
            this.deeper(4, |this| this.fold_conditions(is_and, rest))
        })
    }

    /// Only the callers know how often its parts run, so they are run once, from a state that stands for every time.
    fn fold_of_unknown_pack(&mut self, parts: &'a [Expr], whole: &'a Expr) -> Value<'a> {
        let (uses, cause) = (Uses::of_expression(whole), self.cause(Reason::Loop, whole.at));
        let (is_run, mut depends) = (self.terms.either(), Depends::PARAMETER | Depends::ARGUMENT);
        self.havoc_code(&uses, cause);
        self.fork(is_run, whole.at, |this, is_run| {
            for part in parts.iter().filter(|_| is_run) {
                let value = this.value(part);
                depends |= this.depends(value) - Depends::TAGS;
            }
            Value::Void
        });
        self.havoc_code(&uses, cause);
        let result = self.opaque(Ty::Unknown, cause);
        self.realise(Opaque { depends, ..result })
    }
}
