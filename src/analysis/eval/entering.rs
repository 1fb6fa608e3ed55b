//! Entering a callee, on the way to a launch or as a helper, within its share of work.

use super::recursion::{Recursion, Widened};
use super::{Invocation, Role};
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::summary::HelperUse;
use crate::analysis::types::Callee;
use crate::analysis::value::{Operand, Ty, Value};
use crate::facts::Reason;
use crate::ir::{Base, Variable};
use crate::limits::Limit;
use crate::limits::analysis::{HELPER_STEPS, RETRY_STEPS, SHORT_CALL_STEPS, SHORT_FUNCTION_TOKENS};
use crate::project::Decl;
use crate::semantics::{is_assertion, never_returns};

fn may_be_code(value: Value) -> bool {
    value.may_be(|arm| matches!(arm, Value::Function(_) | Value::Closure(_)))
}

fn is_known_object(value: Value) -> bool {
    matches!(value.ty(), Ty::Class(_)) && !matches!(value, Value::Unknown(_))
}

impl<'a> Interpreter<'a> {
    /// Enters a call on the way to what the run observes. Its work is its own, so that it costs no other callee its sight.
    pub(super) fn follow_call(&mut self, call: &Invocation<'a, '_>) -> Result<Operand<'a>, Reason> {
        let progress = self.progress();
        let entered = match self.frame().is_root() && self.task.is_top(call.function.name) {
            true if !self.budget.has_room_for(Limit::CallWork) => Err(Limit::AnalysisWork),
            true if self.task.has_outrun(call.function.name) => {
                self.within(RETRY_STEPS, |this| this.enter_callees(call, Role::Followed)).ok_or(Limit::CallWork)
            }
            true => self.apart(Limit::CallWork, 1, |this| this.enter_callees(call, Role::Followed)),
            false => Ok(self.enter_callees(call, Role::Followed)),
        };
        entered.unwrap_or_else(|limit| {
            self.discard(progress);
            self.lose_call(call.function.name, Reason::Limit(limit));
            Err(Reason::Limit(limit))
        })
    }

    pub(super) fn give_up_call(&mut self, call: &Invocation<'a, '_>, limit: Limit) -> Reason {
        if !self.is_on_device() && self.must_follow(call) {
            self.lose_call(call.function.name, Reason::Limit(limit));
        }
        Reason::Limit(limit)
    }

    /// Enters a call that could give or guard a size, if it ends within its share of work.
    pub(super) fn help(&mut self, call: &Invocation<'a, '_>) -> Result<Operand<'a>, Reason> {
        let (name, candidates) = (call.function.name, call.candidates());
        let is_known_integer = |it: &Operand<'a>| matches!(it.value, Value::Int(_)) && self.tells_something(it.value);
        let helper = HelperUse::of(candidates[0], call.arguments.iter().map(is_known_integer));
        if self.task.is_too_costly(helper) {
            return Err(Reason::TooCostly(name));
        }
        if !candidates.iter().any(|&decl| self.may_help(decl, call)) {
            return Err(Reason::Call(name));
        }
        let (progress, first_step) = (self.progress(), self.budget.steps());
        let entered = self.within(HELPER_STEPS, |this| this.enter_callees(call, Role::Helper));
        let steps = self.budget.steps() - first_step;
        let is_fruitless = match entered {
            Some(Ok(result)) => {
                let has_checked = || self.state.has_assumed_since(progress.mark) && self.is_check(candidates[0]);
                // `checked_cast<size_t>(n)` keeps all that is known of `n`.
                let is_handed_on = |argument: &Operand| match (argument.value, result.value) {
                    (Value::Int(given), Value::Int(own)) => self.terms.bare(given.term) == self.terms.bare(own.term),
                    _ => false,
                };
                steps > SHORT_CALL_STEPS
                    && !self.tells_something(result.value)
                    && !call.arguments.iter().any(is_handed_on)
                    && !self.has_learnt_since(progress.mark)
                    && !has_checked()
            }
            Some(Err(_)) => false,
            None => {
                self.discard(progress);
                steps > self.budget.scaled(HELPER_STEPS)
            }
        };
        if is_fruitless {
            self.task.note_fruitless(helper, steps);
        }
        entered.unwrap_or(Err(Reason::TooCostly(name)))
    }

    pub(super) fn enter_callees(&mut self, call: &Invocation<'a, '_>, role: Role) -> Result<Operand<'a>, Reason> {
        let mut callees = self.resolve(call);
        if callees.len() > 1 {
            callees.retain(|callee| !self.would_never_return(callee.decl));
        }
        let returns_place = |callee: &Callee| callee.decl.declared().signature.returns.may_be_reference();
        match callees[..] {
            _ if callees.iter().all(|callee| !callee.decl.has_body()) => Err(Reason::Call(call.function.name)),
            [only] => Ok(self.enter_or_skip(only, call, role)),
            _ if callees.iter().all(returns_place) => {
                let address = self.any_of(&callees, call.at, &mut |this, callee| {
                    let result = this.guess(callee.decl, call, |this| this.enter_or_skip(callee, call, role));
                    Value::Pointer(result.place.unwrap_or_else(|| this.state.allocate(result.value, Lifetime::Lasting)))
                });
                Ok(self.target_of(address).map_or(address.at(call.at), |place| self.lvalue(place, call.at)))
            }
            _ => {
                let value = self.guess_among(&callees, call, &mut |this, callee| {
                    if role == Role::Followed && this.is_beside_the_way(callee.decl, call) {
                        return this.leave_unread(call, &[callee.decl], Reason::Call(call.function.name)).value;
                    }
                    this.enter_or_skip(callee, call, role).value
                });
                Ok(value.at(call.at))
            }
        }
    }

    fn enter_or_skip(&mut self, callee: Callee<'a>, call: &Invocation<'a, '_>, role: Role) -> Operand<'a> {
        let name = call.function.name;
        let reason = if !callee.decl.has_body() {
            Reason::Call(name)
        } else if self.call_depth() >= Limit::CallDepth.value() {
            Reason::Limit(Limit::CallDepth)
        } else {
            match self.recursion(callee, call) {
                Recursion::Ends => return self.enter_function(callee, call, role, Widened::default()),
                Recursion::Repeats { widened, is_covered } if role == Role::Followed || self.is_on_device() => {
                    return self.repeat_call(callee, call, role, widened, is_covered);
                }
                _ => Reason::Call(name),
            }
        };
        if role == Role::Followed && callee.decl.has_body() {
            self.lose_call(name, if reason == Reason::Call(name) { Reason::HiddenCaller(name) } else { reason });
        }
        self.leave_unread(call, &[callee.decl], reason)
    }

    fn may_help(&mut self, declared: Decl<'a>, call: &Invocation<'a, '_>) -> bool {
        let signature = &declared.declared().signature;
        let gives_value = !matches!(signature.returns.base, Base::Void | Base::Float(_))
            && (signature.returns.pointers == 0 || matches!(signature.returns.base, Base::Named(_) | Base::Auto));
        let mut is_output = |(parameter, argument): (&Variable, &Operand<'a>)| {
            let target = match argument.value {
                Value::Pointer(place) => Some(self.load(place)),
                value => (parameter.ty.reference || matches!(value.ty(), Ty::Array(Ty::Int(_), _))).then_some(value),
            };
            let is_size = |target: Value| {
                matches!(target.ty(), Ty::Int(_) | Ty::Dim3 | Ty::Range(_))
                    || is_known_object(target)
                    || matches!((target, target.ty()), (Value::Record(_), Ty::Array(Ty::Int(_), _)))
            };
            !parameter.ty.constant && target.is_some_and(is_size)
        };
        let has_output = signature.parameters.iter().zip(call.arguments).any(&mut is_output)
            || call.this.is_some_and(|this| is_known_object(self.load(this)));
        let is_given_code = call.arguments.iter().any(|argument| may_be_code(argument.value));
        let acts = |at| {
            let word = declared.chunk().text(at);
            let is_called = declared.chunk().is(at + 1, b'(');
            matches!(word, "throw" | "=") || is_called && (never_returns(word) || is_assertion(word))
        };
        let is_short_action = || declared.code().len() <= SHORT_FUNCTION_TOKENS && declared.code().any(acts);
        let is_resized = || {
            call.arguments.iter().any(|argument| self.is_changed(argument.value)) || self.uses_changed_number(declared)
        };
        !declared.has("__global__")
            && (self.reads_both_versions() && is_resized()
                || self.semantics.is_stub(declared) && declared.has_body()
                || gives_value
                || has_output
                || is_given_code
                || self.semantics.may_return_kernel(declared)
                || is_short_action()
                || self.may_stop(declared, call)
                || !self.handles_changed_by(call, &[declared]).is_empty())
    }
}
