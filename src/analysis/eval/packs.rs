//! Expanding parameter packs: `pattern...`, and folds.

use super::Invocation;
use crate::analysis::Interpreter;
use crate::analysis::value::{Int, Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Term};
use crate::facts::Reason;
use crate::ir::{BinaryOp, Expr, Uses};
use crate::limits::analysis::SEQUENCE_LENGTH;
use crate::order::distinct;
use crate::project::Decl;

/// The name of the type of a pack of unknown length.
const UNKNOWN_PACK: &str = "...";

pub fn is_unknown_pack(value: Value) -> bool {
    matches!(value, Value::Unknown(pack) if pack.ty.library_name() == UNKNOWN_PACK)
}

/// One that some arguments end in. None follows it.
pub fn unknown_pack_in<'a>(arguments: &[Operand<'a>]) -> Option<&'a Opaque<'a>> {
    match arguments.last()?.value {
        last @ Value::Unknown(pack) if is_unknown_pack(last) => Some(pack),
        _ => None,
    }
}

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
    pub fn unknown_pack_type(&self) -> Ty<'a> {
        self.library(UNKNOWN_PACK.into(), &[])
    }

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

    fn spread_unknown(&mut self, expr: &'a Expr) -> Operand<'a> {
        let element = match self.for_any_count(std::slice::from_ref(expr), expr)[..] {
            [element] if is_unknown_pack(element.value) || matches!(element.value, Value::Pack(_)) => {
                return element.value.at(expr.at);
            }
            ref elements => elements.first().map_or(Value::Void, |element| element.value),
        };
        self.lose_track(element);
        let named = Uses::of_expression(expr).mentions.into_iter().filter_map(|name| self.local(name));
        let values = Vec::from_iter(named.map(|place| self.state.get(place.cell)));
        let Some(pack) = values.into_iter().find(|&value| is_unknown_pack(value)) else {
            let cause = self.cause(Reason::Pack, expr.at);
            let pack = self.opaque(self.unknown_pack_type(), cause);
            return self.realise(Opaque { depends: self.depends(element) - Depends::TAGS, ..pack }).at(expr.at);
        };
        pack.at(expr.at)
    }

    /// Nothing tells which parameters the arguments after a pack of unknown length are for, so it takes them in.
    pub(super) fn end_at_unknown_pack(&mut self, operands: &mut Vec<Operand<'a>>) {
        let Some(pack) = operands.iter().position(|operand| is_unknown_pack(operand.value)) else { return };
        for later in operands.drain(pack + 1..) {
            self.lose_track(later.place.filter(|place| !place.is_const).map_or(later.value, Value::Pointer));
        }
    }

    /// Calls each overload with as many elements of a pack of unknown length as it takes.
    pub(super) fn call_with_unknown_pack(&mut self, call: &Invocation<'a, '_>, pack: &'a Opaque<'a>) -> Operand<'a> {
        let Some((&last, given)) = call.arguments.split_last() else { return self.call_counted(call) };
        let form = |overload: &Decl| {
            let parameters = &overload.declared().signature.parameters;
            let takes_rest = parameters.last().is_some_and(|it| it.is_pack);
            ((parameters.len() - usize::from(takes_rest)).max(given.len()), takes_rest)
        };
        let call_as = |this: &mut Self, (count, takes_rest): (usize, bool)| {
            let mut arguments = given.to_vec();
            arguments.resize_with(count, || {
                let element = this.renewed(Opaque { ty: Ty::Unknown, ..*pack });
                this.realise(element).at(last.at)
            });
            arguments.extend(takes_rest.then_some(last));
            this.call_counted(&Invocation { arguments: &arguments, ..*call })
        };
        match distinct(call.function.overloads.iter().map(form))[..] {
            [only] => call_as(self, only),
            ref forms => self.any_of(forms, call.at, &mut |this, form| call_as(this, form).value).at(call.at),
        }
    }

    /// The numbers below a length, as `std::make_index_sequence` has them.
    pub fn integer_pack(&mut self, length: Operand<'a>) -> Value<'a> {
        let Int { term, ty, .. } = self.int(length.value, length.at);
        let Some(length) = self.terms.value(term).filter(|&length| length <= SEQUENCE_LENGTH) else {
            return self.unknown(self.unknown_pack_type(), Reason::Pack, length.at);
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

    fn fold_of_unknown_pack(&mut self, parts: &'a [Expr], whole: &'a Expr) -> Value<'a> {
        let values = self.for_any_count(parts, whole);
        let depends = values.iter().map(|part| self.depends(part.value) - Depends::TAGS).collect::<Depends>();
        let result = self.opaque(Ty::Unknown, self.cause(Reason::Pack, whole.at));
        self.realise(Opaque { depends: depends | Depends::PARAMETER | Depends::ARGUMENT, ..result })
    }

    /// Only the callers know how often some patterns run, so they are run once, from a state that stands for every time.
    fn for_any_count(&mut self, patterns: &'a [Expr], whole: &'a Expr) -> Vec<Operand<'a>> {
        let (uses, cause) = (Uses::of_expression(whole), self.cause(Reason::Pack, whole.at));
        let (is_run, mut values) = (self.terms.either(), Vec::new());
        self.havoc_code(&uses, cause);
        self.fork(is_run, whole.at, |this, is_run| {
            values.extend(patterns.iter().filter(|_| is_run).map(|pattern| this.operand(pattern)));
            Value::Void
        });
        self.havoc_code(&uses, cause);
        values
    }
}
