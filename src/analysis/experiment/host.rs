//! Where else the host takes a changed number. Each such place must get the same value as before.

use super::Amendment;
use crate::analysis::Interpreter;
use crate::analysis::value::{Key, Operand, Place, Record, Ty, Value};
use crate::domain::{Depends, IntType, Node, Term};
use crate::facts::{LooseKernel, OtherUse, UseKind};
use crate::ir::{At, Expr, ExprKind, Lambda, Loop, Variable};
use crate::syntax::Token;

pub(super) fn indices(place: Place) -> impl Iterator<Item = Term> {
    place.path.iter().filter_map(|&key| if let Key::Index(index) = key { Some(index) } else { None })
}

impl<'a> Interpreter<'a> {
    fn note_term_use(&mut self, value: Term, at: At, kind: UseKind) {
        if self.terms.depends(value).contains(Depends::RESIZED) && self.state.is_alive() {
            let span = self.span(at);
            self.facts.resizing.uses.push(OtherUse { value, span, kind });
        }
    }

    pub(super) fn note_value_use(&mut self, value: Value<'a>, at: At) {
        match value {
            Value::Record(Record { fields, .. }) => fields.iter().for_each(|&(_, part)| self.note_value_use(part, at)),
            Value::Int(int) => self.note_term_use(int.term, at, UseKind::Other),
            Value::Pointer(place) => indices(place).for_each(|index| self.note_term_use(index, at, UseKind::Other)),
            _ => self.note_float_use(value, at),
        }
    }

    /// A float that is computed from a changed number cannot be worked out, so it is taken to change.
    pub fn note_float_use(&mut self, value: Value<'a>, at: At) {
        match value {
            _ if !self.reads_both_versions() || self.is_on_device() => {}
            Value::Float(_) if self.is_changed(value) => self.note_change(at),
            Value::Record(Record { fields, .. }) => fields.iter().for_each(|&(_, part)| self.note_float_use(part, at)),
            _ => {}
        }
    }

    /// Notes a use that differs between the versions, with no value to show for it.
    pub(super) fn note_change(&mut self, at: At) {
        if let Some(versions) = self.facts.resizing.versions {
            self.note_term_use(versions.is_edited, at, UseKind::Other);
        }
    }

    /// Only in local memory is an index held against its array's new length.
    pub fn note_indexed(&mut self, array: Operand<'a>, at: At) {
        if let Ty::Array(_, Some(length)) = array.value.ty()
            && self.terms.depends(length).contains(Depends::RESIZED)
            && (!self.is_on_device() || array.place.is_some_and(|place| self.is_global_memory(place)))
        {
            self.note_change(at);
        }
    }

    pub(super) fn note_use_in(&mut self, expr: &'a Expr, operand: Operand<'a>) {
        match (&expr.kind, operand.place.and_then(|place| place.path.last()), operand.value) {
            (ExprKind::Index(..), Some(&Key::Index(index)), _) if !self.is_on_device() => {
                self.note_term_use(index, expr.at, UseKind::Other)
            }
            // Braces allow a conversion to `size_t` only of a constant.
            (ExprKind::List(_), _, Value::Record(list)) => {
                let narrows = |entry: &Value| matches!(entry, Value::Int(int) if int.ty != IntType::U64);
                for entry in list.fields.iter().map(|&(_, entry)| entry).filter(narrows) {
                    self.note_constant_use(entry, expr.at);
                }
            }
            _ => {}
        }
    }

    /// Notes a store that other code may read.
    pub(super) fn note_host_store(&mut self, place: Place<'a>, value: Value<'a>, at: At) {
        if self.is_tracking() && !self.is_on_device() && self.state.is_shared(place.cell) {
            match (value, place.path.last()) {
                (Value::Int(int), Some(Key::Index(_) | Key::Element(_))) => {
                    self.note_term_use(int.term, at, UseKind::Data)
                }
                _ => self.note_value_use(value, at),
            }
            self.note_value_use(Value::Pointer(place), at);
            if self.tracker.is_in_changed_branch {
                self.note_change(at);
            }
        }
    }

    /// A kernel over a plain `range` has no groups, so its two versions are not compared.
    pub fn note_range_kernel(&mut self, found: &LooseKernel, at: At) {
        for extent in found.range.iter().flat_map(|range| range.axes) {
            self.note_term_use(extent, at, UseKind::Other);
        }
        if found.kernel.ids_read.contains(Depends::RESIZED) {
            self.note_change(at);
        }
    }

    pub fn note_lambda(&mut self, lambda: &Lambda, at: At) {
        if self.is_tracking() && self.has_changed_number(at) {
            let head = self.span(lambda.head);
            self.facts.resizing.lambdas.push(head);
        }
    }

    pub fn note_entered_lambda(&mut self, lambda: &Lambda) {
        if self.is_tracking() {
            let head = self.span(lambda.head);
            self.facts.resizing.entered.insert(head);
        }
    }

    pub fn note_extent(&mut self, length: Value<'a>, at: At) {
        self.note_constant_use(length, at);
        if self.is_tracking() && !self.is_on_device() {
            self.note_value_use(length, at);
        }
    }

    pub fn note_static_assertion(&mut self, condition: &'a Expr) {
        if self.is_tracking() {
            let holds = self.unevaluated(|this| this.value(condition));
            self.note_constant_use(holds, condition.at);
            self.note_value_use(holds, condition.at);
        }
    }

    pub(super) fn note_declaration(&mut self, variable: &Variable, value: Value<'a>) {
        let before = self.decl().chunk().slice(0..variable.at.tokens().start).iter().rev();
        let mut specifiers = before.take_while(|token| token.is_word() || token.text == "::");
        if specifiers.any(|token| matches!(token.text.as_str(), "constexpr" | "static")) {
            self.note_constant_use(value, variable.at);
        }
        self.note_float_use(value, variable.at);
    }

    pub fn note_host_loop(&mut self, code: &'a Loop, condition: Term) {
        if !self.is_tracking() || self.is_on_device() {
            return;
        }
        let mut compared = Vec::new();
        self.terms.walk([condition], |_, node| {
            if let Node::Less(a, b) | Node::Equal(a, b) = node {
                compared.extend([a, b]);
            }
            matches!(node, Node::Not(_) | Node::And(..))
        });
        let is_counter = |name| code.counters.iter().any(|counter| counter.name == name && counter.step.is_simple());
        let gathers = code.uses().reassigned().any(|name| !is_counter(name) && self.local(name).is_some());
        let kind = if gathers { UseKind::Gathering } else { UseKind::Other };
        compared.into_iter().for_each(|side| self.note_term_use(side, code.head, kind));
    }

    /// Whether some code has a changed number in it, and so must be run.
    pub fn has_changed_number(&self, at: At) -> bool {
        let Some(experiment) = self.analysis.experiment.filter(|_| self.reads_both_versions()) else { return false };
        let is_spelled = |token: &Token| {
            let is_it = |it: &Amendment| matches!(it, Amendment::Number(literal, _) if literal.span == token.span);
            experiment.amendments.iter().any(is_it)
        };
        let is_held = |token: &Token| match self.local(token.text) {
            Some(place) => self.is_changed(self.state.get(place.cell)),
            None => experiment.names.contains(&token.text),
        };
        let mut tokens = self.decl().chunk().slice(at.tokens()).iter();
        tokens.any(|token| if token.is_word() { is_held(token) } else { is_spelled(token) })
    }
}
