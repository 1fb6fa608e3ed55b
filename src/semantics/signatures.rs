//! Whether two declarations of one name are of the same function, as far as their spelling tells.

use super::Semantics;
use super::arity::has_open_parameters;
use crate::ir::{Base, Type};
use crate::project::Decl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Different,
    /// An alias or a template's parameter may make them the same.
    Possible,
    Same,
}

/// `template <> int f<float>(…)`
pub fn is_specialisation(decl: Decl) -> bool {
    !decl.item().templates.is_empty() && decl.declared().templates.is_empty()
}

impl<'a> Semantics<'a> {
    pub fn likeness(&self, body: Decl<'a>, prototype: Decl<'a>) -> Likeness {
        let [own, other] = [body, prototype].map(|decl| &decl.declared().signature);
        let [is_template, declares_template] = [body, prototype].map(|decl| !decl.item().templates.is_empty());
        let is_member = prototype.owner().is_some();
        if has_open_parameters(prototype) {
            return Likeness::Same;
        }
        if own.parameters.len() != other.parameters.len() || own.is_const != other.is_const {
            return Likeness::Different;
        }
        if is_specialisation(body) && (declares_template || is_member) {
            return Likeness::Possible;
        }
        if is_specialisation(prototype) || !is_member && is_template != declares_template {
            return Likeness::Different;
        }
        let pairs = own.parameters.iter().zip(&other.parameters);
        let likenesses = pairs.map(|(own, other)| self.likeness_of_types((body, &own.ty), (prototype, &other.ty)));
        likenesses.min().unwrap_or(Likeness::Same)
    }

    /// One of the same name with other parameters only hides a base's method.
    pub fn may_override(&self, method: Decl<'a>, base: Decl<'a>) -> bool {
        self.likeness(method, base) != Likeness::Different
    }

    fn likeness_of_types(&self, (a, own): (Decl<'a>, &Type), (b, other): (Decl<'a>, &Type)) -> Likeness {
        let have_same_base = match (&own.base, &other.base) {
            (Base::Int(own), Base::Int(other)) => own == other,
            (Base::Float(own), Base::Float(other)) => own == other,
            (Base::Named(own), Base::Named(other)) => own.last.name == other.last.name,
            (own, other) => matches!((own, other), (Base::Void, Base::Void)),
        };
        if have_same_base && own.indirections() == other.indirections() && own.reference == other.reference {
            Likeness::Same
        } else if self.is_plain_type(a, own) && self.is_plain_type(b, other) {
            Likeness::Different
        } else {
            Likeness::Possible
        }
    }

    /// Whether no other spelling can mean it.
    fn is_plain_type(&self, within: Decl<'a>, ty: &Type) -> bool {
        match &ty.base {
            Base::Named(path) => {
                let declared = self.named(within.unit, path.last.name);
                declared.iter().any(|decl| decl.is_class())
                    && declared.iter().all(|decl| decl.is_class() || decl.is_function())
            }
            base => base.is_number() || matches!(base, Base::Void),
        }
    }
}
