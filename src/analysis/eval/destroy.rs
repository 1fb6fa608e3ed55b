//! What happens when an object ends.

use super::Method;
use crate::analysis::Interpreter;
use crate::analysis::types::is_provided;
use crate::analysis::value::{Place, Ty, Value};
use crate::atom::Atom;
use crate::facts::Reason;

impl<'a> Interpreter<'a> {
    /// The name of an object's destructor, if it has one that the project wrote.
    pub(super) fn destructor(&self, object: Value<'a>) -> Option<Atom> {
        let (Ty::Class(class), false) = (object.ty(), self.is_on_device()) else { return None };
        let destructor = class.decl.members().find(|member| member.is_function() && member.name().starts_with('~'))?;
        is_provided(destructor).then(|| destructor.name())
    }

    /// An object from a missing header may write what it was given when it ends.
    pub(super) fn may_hold_places(&self, object: Value<'a>) -> bool {
        matches!(object.ty(), Ty::Library(library) if !library.is_standard)
            && !self.is_on_device()
            && !self.state.escaped().is_empty()
    }

    pub(super) fn destroy(&mut self, place: Place<'a>) {
        if !self.state.is_alive() {
            return;
        }
        let object = self.lvalue(Place { is_const: false, ..place }, self.decl().at());
        if let Some(name) = self.destructor(object.value) {
            self.call_method(object, Method::named(name), &[], object.at);
        } else {
            self.doubt_escaped(
                self.cause(Reason::Call(Atom::new(&format!("~{}", object.value.ty().library_name()))), object.at),
            );
        }
    }
}
