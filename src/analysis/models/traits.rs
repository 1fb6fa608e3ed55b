//! The type traits that choose or reject a type.

use crate::analysis::Interpreter;
use crate::analysis::types::Substitution;
use crate::analysis::value::{Library, Marks, Opaque, Ty, Value};
use crate::atom::Atom;
use crate::domain::IntType;
use crate::facts::Reason;
use crate::ir::At;

impl<'a> Interpreter<'a> {
    /// `trait<…>::value`
    pub fn library_member(&mut self, ty: Ty<'a>, name: Atom, at: At) -> Value<'a> {
        let Ty::Library(&Library { name: owner, arguments, .. }) = ty else {
            return Value::Unknown(self.fresh_undefined(name, at));
        };
        match (owner.as_str(), name.as_str(), arguments) {
            ("is_same", "value", &[a, b]) if let Some(same) = self.is_same_argument(a, b) => {
                Value::Int(self.constant(same.into(), IntType::BOOL))
            }
            ("numeric_limits", "digits", _)
                if let Ty::Int(int) = ty.element()
                    && int != IntType::UNRESOLVED =>
            {
                Value::Int(self.constant(i128::from(int.bits) - i128::from(int.signed), IntType::I32))
            }
            _ => {
                let opaque = self.opaque(Ty::Unknown, self.cause(Reason::Call(owner), at));
                self.realise(Opaque {
                    depends: arguments.iter().map(|&argument| self.depends(argument)).collect(),
                    ..opaque
                })
            }
        }
    }

    fn known_truth(&self, condition: Value<'a>) -> Option<bool> {
        if let Value::Int(int) = condition { self.terms.value(int.term).map(|value| value != 0) } else { None }
    }

    /// Notes that the declaration which is being tried exists only where a condition holds.
    pub fn enable_if(&mut self, condition: Value<'a>) {
        let outcome = match self.known_truth(condition) {
            Some(true) => Substitution::Holds,
            Some(false) => Substitution::Fails,
            None => Substitution::Unknown,
        };
        self.types.constrain(outcome);
    }

    /// One of two types, as `acc_type<scalar_t>` is. It is unknown for the reason that they or their condition are.
    fn either_type(&mut self, types: [Value<'a>; 2], condition: Value<'a>) -> Ty<'a> {
        let open =
            types.into_iter().find_map(|ty| if let Ty::Open(open) = self.as_type(ty) { Some(open) } else { None });
        let Some(&Opaque { cause, depends, .. }) = open else { return Ty::Unknown };
        let either = Opaque { depends: depends | self.depends(condition), ..self.opaque(Ty::Unknown, cause) };
        Ty::Open(self.keep(either))
    }

    fn tuple_element(&self, position: Value<'a>, tuple: Ty<'a>) -> Option<Ty<'a>> {
        let (Value::Int(position), Ty::Library(own)) = (position, tuple.plain()) else { return None };
        let up_to_it = own.arguments.get(..=usize::try_from(self.terms.value(position.term)?).ok()?)?;
        // An unknown may be a pack of any length.
        let is_listed =
            matches!(own.name.as_str(), "tuple" | "pair") && up_to_it.iter().all(|it| matches!(it, Value::Type(_)));
        let element = self.as_marked_type(*up_to_it.last().filter(|_| is_listed)?);
        let is_const = element.marks().is_const || tuple.marks().is_const && !element.marks().is_reference;
        Some(self.marked(element, Marks { is_const, ..element.marks() }))
    }

    /// `trait<…>::type` and `trait_t<…>`
    pub fn trait_type(&mut self, ty: Ty<'a>) -> Ty<'a> {
        let Ty::Library(&Library { name, arguments, .. }) = ty else { return Ty::Unknown };
        let inner = arguments.last().map_or(Ty::Unknown, |&last| self.as_marked_type(last));
        match (name.trim_end_matches("_t"), arguments) {
            ("conditional", &[condition, a, b]) => match self.known_truth(condition) {
                Some(holds) => self.as_marked_type(if holds { a } else { b }),
                None if self.is_same_argument(a, b) == Some(true) => inner,
                None => self.either_type([a, b], condition),
            },
            ("enable_if", [condition, rest @ ..]) => {
                self.enable_if(*condition);
                if rest.is_empty() { Ty::Void } else { inner }
            }
            ("void", _) => {
                self.types.constrain(Substitution::Unknown);
                Ty::Void
            }
            ("decay", [_]) if let Ty::Array(element, _) = inner.plain() => Ty::Pointer(element),
            ("decay" | "remove_cvref", [_]) => self.unqualified(inner),
            ("remove_cv" | "remove_const", [_]) if inner.marks().is_reference => inner,
            ("remove_cv", [_]) => self.unqualified(inner),
            ("remove_const", [_]) => {
                let plain = self.unqualified(inner);
                self.marked(plain, Marks { is_volatile: inner.marks().is_volatile, ..plain.marks() })
            }
            ("remove_reference", [_]) => self.marked(inner, inner.marks().without_reference()),
            ("add_lvalue_reference", [_]) => self.reference_to(inner),
            ("iter_reference" | "range_reference", [_]) => self.reference_to(Ty::Unknown),
            ("tuple_element", &[position, _]) => self.tuple_element(position, inner).unwrap_or(Ty::Unknown),
            ("remove_pointer", [_]) => match inner.plain() {
                _ if inner.marks().is_reference => inner,
                Ty::Pointer(&target) => self.marked(target, inner.marks()),
                Ty::Int(_) | Ty::Float(_) | Ty::Class(_) => inner,
                _ => Ty::Unknown,
            },
            ("type_identity", [_]) => inner,
            ("make_unsigned" | "make_signed", [_]) => match inner.plain() {
                Ty::Int(ty) if ty != IntType::UNRESOLVED => {
                    Ty::Int(IntType { signed: name.starts_with("make_signed"), ..ty })
                }
                _ => Ty::Unknown,
            },
            _ => Ty::Unknown,
        }
    }
}
