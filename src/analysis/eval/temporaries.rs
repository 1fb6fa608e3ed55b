//! Temporaries, whose destructors run at the end of their full expression.

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::Value;
use crate::domain::Term;
use crate::ir::Expr;

impl<'a> Interpreter<'a> {
    pub(super) fn note_temporary(&mut self, object: Value<'a>) {
        if self.has_destructor(object) {
            self.scopes.temporaries.push(object);
            self.stop_if_fatal(object);
        }
    }

    /// Whether it is the latest temporary with a destructor.
    pub(super) fn is_temporary(&self, object: Value<'a>) -> bool {
        self.scopes.temporaries.last().is_some_and(|last| last.is(object))
    }

    /// Runs an expression statement. A temporary in it may have been made under a condition, so it may be destroyed.
    pub(super) fn full_expression(&mut self, expr: &'a Expr) {
        let first = self.scopes.temporaries.len();
        let result = self.operand(expr);
        // `return {size};` names no class.
        if result.place.is_none() && self.scopes.temporaries.len() == first && matches!(result.value, Value::Record(_))
        {
            self.note_temporary(result.value);
        }
        self.end_temporaries(first);
    }

    /// Works out an initialiser or a result. One with a destructor may be the temporary itself, which lives on.
    pub(super) fn full_value(&mut self, work: impl FnOnce(&mut Self) -> Value<'a>) -> Value<'a> {
        let first = self.scopes.temporaries.len();
        let value = work(self);
        if self.scopes.temporaries.len() > first && !self.has_destructor(value) {
            self.end_temporaries(first);
        }
        value
    }

    pub(super) fn full_condition(&mut self, work: impl FnOnce(&mut Self) -> Term) -> Term {
        let first = self.scopes.temporaries.len();
        let condition = work(self);
        self.end_temporaries(first);
        condition
    }

    fn end_temporaries(&mut self, first: usize) {
        if self.scopes.temporaries.len() <= first {
            return;
        }
        for object in self.scopes.temporaries.split_off(first) {
            let place = self.state.allocate(object, Lifetime::Block);
            self.maybe_destroy(place);
        }
    }
}
