//! What a template learns of an argument beyond its value: `const`, `&`, and which of two alike types it has.

use crate::analysis::Interpreter;
use crate::analysis::value::{Identity, Marks, Operand, Ty, Value};
use crate::ir::{At, Type};
use crate::syntax::Kind;

impl<'a> Interpreter<'a> {
    /// That of `1LL` or of an enumerator.
    pub(super) fn identity_at(&self, at: At) -> Identity {
        let (chunk, tokens) = (self.decl().chunk(), at.tokens());
        let last = tokens.end.saturating_sub(1);
        let is_one_operand = tokens.len() == 1 || chunk.text(last.wrapping_sub(1)) == "::";
        match chunk.word(last) {
            _ if !is_one_operand => Identity::Unstated,
            Some(name) if self.local(name).is_none() => match self.semantics.named(self.decl().unit, name)[..] {
                [only] if let Some(of) = only.enumeration() => Identity::Enum(of.name()),
                _ => Identity::Unstated,
            },
            _ if chunk.kind(last) == Some(Kind::Number) && chunk.text(last).to_lowercase().contains("ll") => {
                Identity::Twin
            }
            _ => Identity::Unstated,
        }
    }

    /// As far as its declaration or its spelling shows. A pointer is `const` when its target is.
    pub fn marks_of(&self, argument: Operand<'a>) -> Marks {
        let declared = argument.place.and_then(|place| self.marks_of_place(place));
        match (argument.value, declared) {
            (Value::Pointer(target), _) => Marks { is_const: target.is_const, ..Marks::default() },
            (_, Some(declared)) => declared,
            (Value::Int(_), None) => Marks { identity: self.identity_at(argument.at), ..Marks::default() },
            _ => Marks::default(),
        }
    }

    /// The type that a parameter deduces from.
    pub(super) fn as_seen_by(&self, parameter: &Type, argument: Operand<'a>, ty: Ty<'a>) -> Ty<'a> {
        let Marks { is_const, identity, .. } = self.marks_of(argument);
        let keeps_const = if matches!(ty, Ty::Pointer(_)) { parameter.pointers == 1 } else { parameter.reference };
        // A constant with no `const` in its declaration is an enumerator or a template's parameter.
        let is_lvalue = argument.place.is_some_and(|place| !place.is_expiring && (!place.is_const || is_const));
        let is_forwarding = parameter.rvalue && !parameter.constant && parameter.pointers == 0;
        let identity = if identity == Identity::Usual { Identity::Unstated } else { identity };
        let (is_const, is_reference) = (is_const && keeps_const, is_forwarding && is_lvalue);
        self.marked_if_known(ty, Marks { is_const, is_reference, identity, ..Marks::default() })
    }
}
