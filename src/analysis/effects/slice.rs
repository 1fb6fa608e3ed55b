//! Host code that cannot bear on a launch only applies its effects.

use super::Effects;
use crate::analysis::Interpreter;
use crate::analysis::state::{Mark, Writer};
use crate::analysis::value::{Place, Ty, Value};
use crate::facts::Reason;
use crate::ir::Loop;
use crate::limits::analysis::SHORT_LOOP_TOKENS;

impl<'a> Interpreter<'a> {
    /// Most host loops only fill or check arrays, and forgetting what such a loop writes is as good as running it.
    /// The variables that were declared from `own` on end with the loop.
    pub fn passes_over_loop(&mut self, code: &'a Loop, own: Mark) -> bool {
        if self.is_on_device() || code.runs_once() {
            return false;
        }
        let uses = code.uses();
        // Rules look at the arithmetic of a function that launches.
        let hides_arithmetic = || {
            self.is_in_subject()
                && uses.calls.iter().any(|&callee| !self.semantics.is_only_stub(self.decl().unit, callee))
        };
        let may_be_check = || {
            let is_short =
                code.at.tokens().len() <= SHORT_LOOP_TOKENS || code.counters.is_empty() && code.each.is_none();
            is_short && self.semantics.calls_stop(self.decl(), uses)
        };
        if uses.may_leave
            || may_be_check()
            || self.bears_on_goal(uses)
            || hides_arithmetic()
            || self.has_changed_number(code.at)
        {
            return false;
        }
        let effects = self.effects_of(uses);
        if self.may_change_a_size(&effects, own) {
            return false;
        }
        // The rules find `for (int i = groups * size; i < n; ++i)` by the term of its test.
        if let Some(test) = code.condition.as_ref().filter(|_| self.awaits_a_rest()) {
            self.unevaluated(|this| this.condition(test));
        }
        self.havoc(effects, self.cause(Reason::Loop, code.head), Writer::Project);
        true
    }

    /// Whether a helper's result says more than an unknown of its type would.
    pub fn tells_something(&self, value: Value<'a>) -> bool {
        match value {
            Value::Int(int) => {
                let is_unseen = |term, _| {
                    self.facts.causes.get(term).is_some_and(|cause| {
                        matches!(
                            cause.reason,
                            Reason::Call(_) | Reason::TooCostly(_) | Reason::Memory | Reason::Loop | Reason::Pack
                        )
                    })
                };
                self.terms.range(int.term).high < crate::facts::UNBOUNDED && int.ty.bits >= 32
                    || matches!(self.terms.node(self.terms.bare(int.term)), crate::domain::Node::Select(..))
                    || self.terms.find(int.term, is_unseen).is_none()
            }
            Value::Record(record) => record.fields.iter().any(|&(_, field)| self.tells_something(field)),
            Value::Either(either) => either.arms.into_iter().any(|arm| self.tells_something(arm)),
            Value::Pointer(place) => matches!(
                self.state.get(place.cell),
                Value::Record(crate::analysis::value::Record { rest: Value::Void | Value::Unset(_), .. })
                    | Value::Int(_)
            ),
            Value::Function(_) | Value::Closure(_) | Value::Type(_) => true,
            _ => false,
        }
    }

    /// Whether the run has ended, or has written something telling where its caller can read it.
    pub fn has_learnt_since(&self, mark: Mark) -> bool {
        let is_telling = |cell| match (self.state.value_at(mark, cell), self.state.get(cell)) {
            (Value::Record(old), Value::Record(new)) => {
                let is_new =
                    |(key, value): &&(_, Value<'a>)| !old.fields.iter().any(|(own, old)| own == key && old.is(*value));
                new.fields.iter().filter(is_new).any(|&(_, field)| self.tells_something(field))
            }
            (_, new) => self.tells_something(new),
        };
        !self.state.is_alive() || self.state.written_since(mark).into_iter().any(is_telling)
    }

    fn may_change_a_size(&mut self, effects: &Effects<'a>, own: Mark) -> bool {
        let behind_pointers = effects
            .handed
            .iter()
            .filter_map(|&value| if let Value::Pointer(place) = value { Some(place) } else { None });
        let places: Vec<Place> =
            effects.written.iter().chain(&effects.doubted).copied().chain(behind_pointers).collect();
        let is_known = |this: &mut Self, place: Place<'a>| match this.load(place) {
            Value::Float(_) => false,
            Value::Unknown(opaque) => matches!(opaque.ty, Ty::Dim3 | Ty::Range(_) | Ty::Unknown | Ty::Open(_)),
            Value::Unset(ty) => !matches!(ty, Ty::Float(_) | Ty::Array(Ty::Float(_) | Ty::Array(..), _)),
            // An element of an array whose others are unknown.
            Value::Int(_) => {
                !matches!(this.state.get(place.cell), Value::Unknown(opaque) if matches!(opaque.ty, Ty::Array(..)))
            }
            _ => true,
        };
        effects.handed.iter().any(|value| matches!(value, Value::Closure(_)))
            || places.into_iter().any(|place| !place.is_const && own.has_cell(place.cell) && is_known(self, place))
    }
}
