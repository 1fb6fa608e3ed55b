//! What happens when an object ends.

use super::Method;
use crate::analysis::Interpreter;
use crate::analysis::models::runs_code_later;
use crate::analysis::state::Lifetime;
use crate::analysis::types::Special;
use crate::analysis::value::{Class, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::facts::{Reason, Scope};
use crate::ir::Variable;
use crate::limits::analysis::CALLABLE_DEPTH;
use crate::semantics::Stopping;

/// What runs when a variable's scope ends.
#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Destructor,
    /// The project's code that a container or a smart pointer of this type leads to.
    OfHeld(Ty<'a>),
    /// The function of GCC's `cleanup` attribute.
    Cleanup,
}

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub variable: Place<'a>,
    pub ending: Ending<'a>,
}

impl<'a> Interpreter<'a> {
    /// Whether the project's code runs when it ends.
    pub fn has_destructor(&mut self, object: Value<'a>) -> bool {
        match (object, object.ty()) {
            (Value::Pointer(_), _) if self.is_on_device() => false,
            (Value::Pointer(target), _) => target.path.is_empty() && self.scopes.owned.contains(&target.cell),
            (_, Ty::Class(class)) => self.has_special(class, Special::Destructor),
            _ => false,
        }
    }

    /// An object from a missing header may write what it was given when it ends, and so may a deleter.
    fn may_hold_places(&self, object: Value<'a>) -> bool {
        matches!(object.ty(), Ty::Library(library) if !library.is_standard || runs_code_later(object.ty()))
            && !self.is_on_device()
            && !self.state.escaped().is_empty()
    }

    /// Has the variable declared last destroyed with its scope, if that can change anything.
    pub(super) fn guard_if_needed(&mut self, place: Place<'a>, object: Value<'a>) {
        if self.has_destructor(object) || self.may_hold_places(object) {
            self.guard(place, Ending::Destructor);
        }
    }

    /// Has the scope's end run the project's code that a container or a deleter leads to, or a `cleanup` attribute.
    pub(super) fn guard_indirectly(&mut self, variable: &Variable, ty: Ty<'a>, holder: Place<'a>) {
        let is_holder = matches!(ty, Ty::Array(..) | Ty::Library(_)) && !self.is_on_device();
        if variable.has_cleanup {
            self.guard(holder, Ending::Cleanup);
        } else if is_holder && self.ends_with_code(ty, CALLABLE_DEPTH) {
            self.guard(holder, Ending::OfHeld(ty));
            // The elements may write what they refer to.
            if !matches!(self.load(holder), Value::Pointer(_)) {
                self.guard(holder, Ending::Destructor);
            }
        }
    }

    fn ends_with_code(&mut self, ty: Ty<'a>, depth: usize) -> bool {
        match ty {
            Ty::Class(class) => {
                self.has_special(class, Special::Destructor) || class.decl.member("operator()".into()).next().is_some()
            }
            _ => depth > 0 && ty.parts().any(|part| self.ends_with_code(part, depth - 1)),
        }
    }

    /// A smart pointer is the pointer that it holds, so any variable that holds this one may be the last to.
    pub fn note_owned(&mut self, pointer: Value<'a>) {
        if let Value::Pointer(target) = pointer
            && let object = self.load(target)
            && self.has_destructor(object)
        {
            self.scopes.owned.push(target.cell);
        }
    }

    /// An assignment to a smart pointer or an `optional` may end the object that it held.
    pub(super) fn end_overwritten(&mut self, holder: Operand<'a>) {
        let is_holder = matches!(holder.value, Value::Pointer(_)) || self.is_of_stub(holder.value);
        if let Some(place) = holder.place.filter(|_| is_holder && self.has_destructor(holder.value)) {
            self.destroy(place);
        }
    }

    /// `Fatal() << "why";` ends the program with its statement, whatever that does to the object.
    pub(super) fn stop_if_fatal(&mut self, temporary: Value<'a>) {
        let Ty::Class(class) = temporary.ty() else { return };
        let stops = |member| Special::Destructor.is(member) && self.semantics.stopping(member) == Stopping::Always;
        if !class.decl.members().any(stops) {
            return;
        }
        let goes_on = self.unevaluated(|this| {
            let object = this.unknown(temporary.ty(), Reason::Memory, this.decl().at());
            let place = this.state.allocate(object, Lifetime::Block);
            this.destroy(place);
            this.state.is_alive()
        });
        if !goes_on {
            self.abort();
        }
    }

    /// `delete pointer`
    pub fn delete(&mut self, pointer: Value<'a>) {
        match pointer {
            Value::Pointer(place) => {
                let object = self.load(place);
                if matches!(object.ty(), Ty::Class(_)) && self.has_destructor(object) {
                    self.destroy(place);
                }
            }
            _ => self.note_used_by_library(pointer.ty()),
        }
    }

    pub(super) fn end(&mut self, Guard { variable, ending }: Guard<'a>) {
        match ending {
            _ if !self.state.is_alive() => {}
            Ending::Destructor => self.destroy(variable),
            Ending::OfHeld(holder) => self.note_used_by_library(holder),
            Ending::Cleanup => {
                self.doubt_escaped(self.cause(Reason::Call("cleanup".into()), self.decl().at()));
                self.reopen_all_globals();
            }
        }
    }

    fn destroy(&mut self, place: Place<'a>) {
        if !self.state.is_alive() || !self.budget.tick() {
            return;
        }
        // A kernel's destructors are not run, and one may be there for its barrier.
        if self.is_on_device() {
            return self.record_wait(Scope::Group, None);
        }
        let place = Place { is_const: false, ..place };
        match self.load(place) {
            Value::Pointer(owned) => self.maybe_destroy(owned),
            object if let Ty::Class(class) = object.ty() => self.destroy_as(place, class),
            object => {
                let name = if let Ty::Array(Ty::Class(element), _) = object.ty() {
                    element.decl.name().as_str()
                } else {
                    object.ty().library_name()
                };
                let destructor = Atom::new(&format!("~{name}"));
                self.lose_track(object);
                self.doubt_escaped(self.cause(Reason::Call(destructor), self.decl().at()));
            }
        }
    }

    pub fn maybe_destroy(&mut self, variable: Place<'a>) {
        self.maybe_end(Guard { variable, ending: Ending::Destructor });
    }

    pub(super) fn maybe_end(&mut self, guard: Guard<'a>) {
        self.any_of(&[true, false], self.decl().at(), &mut |this, ends| {
            if ends {
                this.deeper(8, |this| this.end(guard));
            }
            Value::Void
        });
    }

    fn destroy_as(&mut self, place: Place<'a>, class: &'a Class<'a>) {
        if let Some(destructor) = class.decl.members().find(|&member| Special::Destructor.is(member)) {
            let object = self.lvalue(place, self.decl().at());
            self.call_method(object, Method::named(destructor.name()), &[], object.at);
        }
        for (key, part) in self.parts_with(class, Special::Destructor).into_iter().rev() {
            let inner = key.map_or(place, |key| self.inside(place, key));
            // An `optional` may be empty.
            if key.is_some() && self.semantics.is_stub(class.decl) {
                self.maybe_destroy(inner);
            } else {
                self.deeper(8, |this| this.destroy_as(inner, part));
            }
        }
    }
}
