//! What runs, or changes, although the code that we see does not name it.

use super::Globals;
use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::state::Lifetime;
use crate::analysis::types::Special;
use crate::analysis::value::{Class, Place, Ty, Value};
use crate::facts::Reason;
use crate::project::Decl;

impl<'a> Interpreter<'a> {
    /// A library makes, compares, calls and destroys the objects of a type, and their code may write globals.
    pub fn note_used_by_library(&mut self, ty: Ty<'a>) {
        if self.is_on_device() || self.globals.mutable().is_empty() {
            return;
        }
        let class = match ty {
            Ty::Class(class) => class,
            Ty::Pointer(&target) => return self.note_used_by_library(target),
            _ if self.budget.tick() => {
                return self.deeper(1, |this| ty.parts().for_each(|part| this.note_used_by_library(part)));
            }
            _ => return,
        };
        let is_implicit = |&member: &Decl<'a>| member.is_function() && self.semantics.runs_unnamed(member);
        let members = Vec::from_iter(class.decl.members().filter(is_implicit));
        if !members.is_empty() && !self.semantics.is_stub(class.decl) {
            self.reopen_globals(&Globals::NamedBy(members));
        }
    }

    /// Likewise for what a library's function is given: a comparator, a functor or an iterator.
    pub(super) fn note_given_to_library(&mut self, argument: Value<'a>) {
        match argument {
            _ if self.is_on_device() || self.globals.mutable().is_empty() => {}
            Value::Function(function) if function.overloads.iter().all(|decl| !decl.has("__global__")) => {
                self.reopen_globals(&Globals::NamedBy(function.overloads.to_vec()))
            }
            _ => {
                let ty = self.type_of(argument);
                self.note_used_by_library(ty);
            }
        }
    }

    /// The places that the conversion of an argument may write or bind, in a call that is not entered.
    pub(super) fn written_by_conversion(
        &mut self,
        call: &Invocation<'a, '_>,
        callee: Decl<'a>,
        position: usize,
    ) -> Vec<Place<'a>> {
        let (argument, parameters) = (call.arguments[position], &callee.declared().signature.parameters);
        let Some(parameter) = parameters.get(position).filter(|own| own.ty.pointers == 0) else { return Vec::new() };
        match argument.value {
            _ if self.is_on_device() => {}
            // `take({size})`
            Value::Record(list) if list.places.iter().flatten().any(|place| !place.is_const) => {
                let wanted = self.in_frame(callee, call.function.class, |inner| inner.ty(&parameter.ty));
                if self.holds_references(wanted) {
                    return list.places.iter().flatten().copied().collect();
                }
            }
            // `operator int()` may change its object.
            object
                if let Ty::Class(class) = object.ty()
                    && parameter.ty.base.is_number() =>
            {
                let mut conversions = self.own_conversions(class).iter().flat_map(|&name| class.decl.member(name));
                if conversions.any(|conversion| !conversion.declared().signature.is_const) {
                    return Vec::from_iter(argument.place);
                }
            }
            _ => {}
        }
        Vec::new()
    }

    fn holds_references(&mut self, ty: Ty<'a>) -> bool {
        let is_reference = |argument: &Value| matches!(argument, Value::Type(ty) if ty.marks().is_writable_reference());
        match ty {
            Ty::Class(class) => {
                class.arguments.iter().any(is_reference) || self.has_special(class, Special::ReferenceMember)
            }
            Ty::Library(library) => library.arguments.iter().any(is_reference),
            _ => false,
        }
    }

    /// The members of an object that change even while it is `const`.
    pub(super) fn mutable_members(&mut self, object: Place<'a>) -> Vec<Place<'a>> {
        let mut found = Vec::new();
        if !self.is_on_device()
            && let Ty::Class(class) = self.load(object).ty()
            && self.has_special(class, Special::MutableMember)
        {
            self.add_mutable_members(Place { is_const: false, ..object }, class, &mut found);
        }
        found
    }

    /// Earlier code may have changed such members of an object that outlives the run.
    pub fn with_mutable_members_doubted(&mut self, object: Value<'a>) -> Value<'a> {
        if !matches!(object.ty(), Ty::Class(_)) && self.handles_in([object]).is_empty() {
            return object;
        }
        let (place, cause) =
            (self.state.allocate(object, Lifetime::Block), self.cause(Reason::Memory, self.decl().at()));
        self.mutable_members(place).into_iter().for_each(|member| self.doubt(member, cause));
        self.change_handles_at(place, cause);
        self.load(place)
    }

    /// So may any later code that is not run.
    pub fn let_mutable_members_escape(&mut self, object: Place<'a>) {
        self.mutable_members(object).into_iter().for_each(|member| self.let_escape(member));
    }

    fn add_mutable_members(&mut self, object: Place<'a>, class: &'a Class<'a>, found: &mut Vec<Place<'a>>) {
        // A stub says itself which calls change it.
        if self.semantics.is_stub(class.decl) {
            return;
        }
        let own = self.own_fields(class).into_iter().filter(|field| Special::MutableMember.is(field.decl));
        found.extend(own.map(|field| self.inside(object, field.key)));
        for (key, part) in self.parts_with(class, Special::MutableMember) {
            let inner = key.map_or(object, |key| self.inside(object, key));
            self.deeper(8, |this| this.add_mutable_members(inner, part, found));
        }
    }
}
