//! Whether two types or template arguments are the same. `None` where we cannot tell.

use super::all_hold;
use crate::analysis::Interpreter;
use crate::analysis::models::vector_type;
use crate::analysis::value::{Class, Identity, Ty, Value};
use crate::domain::{IntType, Term};

impl<'a> Interpreter<'a> {
    /// Without regard to marks. `None` when we cannot tell.
    pub fn is_same_type(&self, a: Ty<'a>, b: Ty<'a>) -> Option<bool> {
        match (a.plain(), b.plain()) {
            (Ty::Open(a), Ty::Open(b)) if a.id == b.id => Some(true),
            (Ty::Unknown | Ty::Open(_) | Ty::Int(IntType::UNRESOLVED), _)
            | (_, Ty::Unknown | Ty::Open(_) | Ty::Int(IntType::UNRESOLVED)) => None,
            (Ty::Int(a), Ty::Int(b)) => Some(a == b),
            (Ty::Float(a), Ty::Float(b)) => Some(a == b),
            (Ty::Array(a, Some(own)), Ty::Array(b, Some(other))) => {
                all_hold([self.is_same_type(*a, *b), self.are_equal(own, other)].into_iter())
            }
            (Ty::Pointer(a), Ty::Pointer(b)) | (Ty::Array(a, _), Ty::Array(b, _)) => self.is_same_type(*a, *b),
            (Ty::Range(a), Ty::Range(b)) | (Ty::NdRange(a), Ty::NdRange(b)) => (a > 0 && b > 0).then_some(a == b),
            (Ty::Handle(a), Ty::Handle(b)) => Some(a == b),
            (Ty::Class(a), Ty::Class(b)) if std::ptr::eq(a, b) => Some(true),
            (Ty::Class(a), Ty::Class(b)) => {
                let is_one_template = a.decl.name() == b.decl.name() && a.decl.item().scope == b.decl.item().scope;
                let may_be_pack = |class: &Class| class.arguments.iter().any(|each| matches!(each, Value::Unknown(_)));
                match () {
                    () if !is_one_template => Some(false),
                    () if a.arguments.len() != b.arguments.len() => {
                        (!may_be_pack(a) && !may_be_pack(b)).then_some(false)
                    }
                    () => self.are_same_arguments(a.arguments, b.arguments),
                }
            }
            (Ty::Library(a), Ty::Library(b)) if a.name == b.name => {
                // None are kept where they were deduced. The further ones of a longer list may be defaults.
                let counts = [a, b].map(|library| library.arguments.len());
                let are_all_compared = counts[0] == counts[1] || counts.contains(&0);
                self.are_same_arguments(a.arguments, b.arguments).filter(|&are_same| !are_same || are_all_compared)
            }
            (Ty::Library(_), Ty::Library(_)) => None,
            // A name from a missing header may be an alias of a number.
            (Ty::Library(library), Ty::Int(_) | Ty::Pointer(_))
            | (Ty::Int(_) | Ty::Pointer(_), Ty::Library(library))
                if !library.is_standard && library.arguments.is_empty() && vector_type(&library.name).is_none() =>
            {
                None
            }
            (a, b) => Some(std::mem::discriminant(&a) == std::mem::discriminant(&b)),
        }
    }

    pub fn is_same_argument(&self, a: Value<'a>, b: Value<'a>) -> Option<bool> {
        match (a, b) {
            (Value::Int(a), Value::Int(b)) => self.are_equal(a.term, b.term),
            (Value::Int(_), _) | (_, Value::Int(_)) => None,
            (Value::Function(a), Value::Function(b)) if a.name != b.name => Some(false),
            (Value::Function(a), Value::Function(b)) => {
                self.are_same_arguments(a.template_arguments, b.template_arguments).filter(|&are_same| !are_same)
            }
            _ => {
                let [a, b] = [a, b].map(|argument| self.as_marked_type(argument));
                let (own, other) = (a.marks(), b.marks());
                let has_same_identity = match (own.identity, other.identity) {
                    (own, other) if own == other => Some(true),
                    (Identity::Unstated, Identity::Usual) | (Identity::Usual, Identity::Unstated) => Some(true),
                    (Identity::Unstated, _) | (_, Identity::Unstated) => None,
                    _ => Some(false),
                };
                let has_same_form = (own.is_const, own.is_reference) == (other.is_const, other.is_reference);
                let is_written_alike = (own.is_volatile, own.is_rvalue) == (other.is_volatile, other.is_rvalue);
                let is_same = self.is_same_type(a, b)?;
                all_hold([Some(is_same), Some(has_same_form), has_same_identity].into_iter())
                    .filter(|&is_same| !is_same || is_written_alike)
            }
        }
    }

    fn are_equal(&self, a: Term, b: Term) -> Option<bool> {
        if a == b {
            return Some(true);
        }
        self.terms.range(a).equal_to(self.terms.range(b)).value().map(|same| same == 1)
    }

    fn are_same_arguments(&self, a: &[Value<'a>], b: &[Value<'a>]) -> Option<bool> {
        all_hold(a.iter().zip(b).map(|(&a, &b)| self.is_same_argument(a, b)))
    }
}
