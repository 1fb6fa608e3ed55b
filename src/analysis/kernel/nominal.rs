//! A layout for local memory whose types we do not have. Any will do for finding two uses of one element, as long as
//! its parts do not overlap.

use crate::analysis::Interpreter;
use crate::analysis::value::{Class, Key, Library, Ty, Value};
use crate::domain::{IntType, Op, Term};
use crate::facts::{Allocation, NOMINAL_BYTES};
use crate::ir::At;

impl<'a> Interpreter<'a> {
    /// The type by which local memory is followed. A template's primary stands for its specialisations.
    pub fn followed_type(&mut self, ty: Ty<'a>) -> Ty<'a> {
        match ty {
            Ty::Array(&element, length) => {
                let element = self.followed_type(element);
                Ty::Array(self.keep(element), length)
            }
            Ty::Library(&Library { name, arguments: &[element, Value::Int(length)], .. }) if name == "array" => {
                let element = self.followed_type(self.as_type(element));
                Ty::Array(self.keep(element), Some(length.term))
            }
            _ => self.primary_of(ty).map_or(ty, Ty::Class),
        }
    }

    fn primary_of(&mut self, undecided: Ty<'a>) -> Option<&'a Class<'a>> {
        self.possible_classes(undecided).into_iter().find(|class| class.decl.declared().specialisation.is_none())
    }

    /// The distance from one element of a type to the next.
    pub(super) fn stride(&mut self, ty: Ty<'a>) -> Option<Term> {
        match ty {
            Ty::Array(element, length) => {
                let each = self.stride(*element)?;
                Some(self.terms.binary(Op::Mul, each, length?))
            }
            _ if let Some(bytes) = self.bytes_of(ty) => Some(bytes),
            Ty::Class(class) if !self.own_fields(class).is_empty() => self.members_before(class, None),
            _ => Some(self.terms.constant(NOMINAL_BYTES)),
        }
    }

    /// Where a member starts, and its type. With no true layout, even those of a union lie one after another.
    pub(super) fn member_in(&mut self, whole: Ty<'a>, member: Key) -> (Option<Term>, Ty<'a>) {
        let ty = self.part_type(whole, member).0;
        match (whole, member) {
            _ if let Some(bytes) = self.offset_of(whole, member) => (Some(self.terms.constant(bytes)), ty),
            _ if self.bytes_of(whole).is_some() => (None, ty),
            (Ty::Class(class), _) => (self.members_before(class, Some(member)), ty),
            // A vector of a missing header gets one of its nominal bytes for each component.
            (_, Key::Field(name)) if let Some(position) = ["x", "y", "z", "w"].iter().position(|own| name == *own) => {
                (Some(self.terms.constant(position as i128)), Ty::Int(IntType::I8))
            }
            _ => (None, ty),
        }
    }

    /// The bytes of a class's own members up to one of them, or of all.
    fn members_before(&mut self, class: &'a Class<'a>, member: Option<Key>) -> Option<Term> {
        let mut end = self.terms.constant(0);
        for field in self.own_fields(class) {
            if Some(field.key) == member {
                return Some(end);
            }
            if !self.budget.tick() {
                return None;
            }
            let bytes = self.deeper(32, |this| this.stride(field.ty))?;
            end = self.terms.binary(Op::Add, end, bytes);
        }
        Some(end).filter(|_| member.is_none())
    }

    /// A size that two versions of a kernel can be compared by. A class that only wraps an array counts as that array.
    fn nominal_bytes(&mut self, ty: Ty<'a>) -> Option<Term> {
        match ty {
            Ty::Array(element, length) => {
                let each = self.nominal_bytes(*element)?;
                Some(self.terms.binary(Op::Mul, each, length?))
            }
            _ if self.is_undecided(ty) => {
                let primary = self.primary_of(ty)?;
                self.nominal_bytes(Ty::Class(primary))
            }
            Ty::Class(class) if self.bytes_of(ty).is_none() => match self.own_fields(class)[..] {
                [only] if self.budget.tick() => self.deeper(32, |this| this.nominal_bytes(only.ty)),
                ref fields if fields.iter().any(|field| matches!(field.ty, Ty::Array(..))) => None,
                _ => Some(self.terms.constant(NOMINAL_BYTES)),
            },
            _ => self.stride(ty),
        }
    }

    pub fn allocation_of(&mut self, ty: Ty<'a>, at: At) -> Allocation {
        let (bytes, nominal_bytes) = (self.bytes_of(ty), self.nominal_bytes(ty));
        Allocation { bytes, nominal_bytes, span: self.span(at), trail: Vec::new() }
    }
}
