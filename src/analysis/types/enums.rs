//! The integer type that an enum is kept in, and which enum an operand is of.

use crate::analysis::Interpreter;
use crate::analysis::value::{Class, Identity, Key, Marks, Operand, Place, Ty, Value};
use crate::domain::{IntType, Interval};
use crate::ir::At;
use crate::limits::analysis::ENUM_RESULTS;
use crate::project::Decl;
use crate::syntax::{ItemKind, Kind};

impl<'a> Interpreter<'a> {
    pub(super) fn enum_type(&mut self, decl: Decl<'a>, around: Option<&'a Class<'a>>) -> Ty<'a> {
        let is_scoped = decl.has("class") || decl.has("struct");
        let ty = match self.in_frame(decl, around, |this| this.ty(&decl.declared().variable.ty)) {
            stated if stated.is_scalar() => stated,
            _ if is_scoped => Ty::Int(IntType::I32),
            _ => Ty::Int(self.type_for_enumerators(decl, around)),
        };
        self.marked(ty, Marks { identity: Identity::Enum(decl.name()), ..Marks::default() })
    }

    /// The first that holds them all. C prefers one with no sign.
    fn type_for_enumerators(&mut self, decl: Decl<'a>, around: Option<&'a Class<'a>>) -> IntType {
        let is_small_number =
            |at: usize| decl.chunk().kind(at) == Some(Kind::Number) && decl.chunk().text(at).len() < 8;
        let mut values = Interval::exactly(0);
        for enumerator in decl.enumerators() {
            if let ItemKind::Enumerator { value: Some(tokens), .. } = &enumerator.item().kind
                && !tokens.clone().all(is_small_number)
                && let Value::Int(value) = self.deeper(8, |this| this.global(enumerator, around)).value
                && let Some(value) = self.terms.value(value.term)
            {
                values = values.join(Interval::exactly(value));
            }
        }
        let narrow = if decl.unit.is_c { [IntType::U32, IntType::I32] } else { [IntType::I32, IntType::U32] };
        narrow.into_iter().chain([IntType::I64]).find(|ty| values.is_within(ty.range())).unwrap_or(IntType::U64)
    }

    /// Notes the type of a cast or of a call's result, which its value does not show.
    pub fn note_result_type(&mut self, at: At, marks: Marks) {
        self.types.enum_results.retain(|&(own, _)| own != at);
        if let Identity::Enum(_) = marks.identity {
            self.types.enum_results.push((at, marks.identity));
            self.types.enum_results.drain(..self.types.enum_results.len().saturating_sub(ENUM_RESULTS));
        }
    }

    /// As far as its declaration, its spelling, or the cast or the call that gave it shows.
    pub fn identity_of(&mut self, operand: Operand<'a>) -> Identity {
        let of_result = self.types.enum_results.iter().find(|&&(own, _)| own == operand.at).map(|&(_, it)| it);
        match self.marks_of(operand).identity {
            Identity::Unstated => of_result.or_else(|| self.identity_of_part(operand.place?)).unwrap_or_default(),
            stated => stated,
        }
    }

    /// That of the member or the array that holds a place.
    fn identity_of_part(&mut self, place: Place<'a>) -> Option<Identity> {
        match **place.path {
            [ref outer @ .., Key::Field(name)] => {
                let Ty::Class(class) = self.load(self.with_path(place, outer)).ty() else { return None };
                Some(self.field_named(class, name)?.identity)
            }
            [ref outer @ .., _] => {
                let array = self.with_path(place, outer);
                self.marks_of_place(array).map(|marks| marks.identity).or_else(|| self.identity_of_part(array))
            }
            [] => None,
        }
    }
}
