//! Which classes may derive from which, as far as their names tell.

use super::Semantics;
use crate::ir::{Base, Type};
use crate::limits::semantics::BASE_DEPTH;
use crate::project::Decl;

impl<'a> Semantics<'a> {
    /// Whether a method may be the one that runs on an object which code takes for a class.
    pub fn may_be_method_of(&self, method: Decl<'a>, class: Decl<'a>) -> bool {
        self.class_of(method).is_none_or(|own| {
            self.may_derive_from(own, class, BASE_DEPTH) || self.may_derive_from(class, own, BASE_DEPTH)
        })
    }

    fn may_derive_from(&self, heir: Decl<'a>, ancestor: Decl<'a>, depth: usize) -> bool {
        let may_lead_there = |base: &Type| {
            let Base::Named(path) = &base.base else { return true };
            let is_parameter = heir.declared().templates.iter().any(|own| own.name == path.last.name);
            let mut named = self.named(heir.unit, path.last.name);
            named.retain(|decl| !decl.is_function());
            // An alias may stand for any class, and a base in a missing header may derive from any.
            is_parameter
                || named.is_empty()
                || named
                    .into_iter()
                    .any(|it| !it.is_class() || depth == 0 || self.may_derive_from(it, ancestor, depth - 1))
        };
        // Through a virtual base, a sibling's method may override.
        heir.name() == ancestor.name()
            || heir.declared().has_virtual_base
            || heir.declared().bases.iter().any(may_lead_there)
    }
}
