//! Braced lists that fill a class which has no constructor.

use super::construct::{Supplied, braced};
use crate::analysis::Interpreter;
use crate::analysis::types::Field;
use crate::analysis::value::{Class, Key, Operand, Record, Ty, Value};
use crate::facts::Reason;
use crate::ir::At;

impl<'a> Interpreter<'a> {
    /// `Class{a, b}`, where the bases come first and then the members in their order.
    pub(super) fn aggregate(
        &mut self,
        class: &'a Class<'a>,
        list: &'a Record<'a>,
        given: &[Operand<'a>],
        at: At,
    ) -> Value<'a> {
        if !given.is_empty() {
            self.types.note_filled_by_list(class.decl);
        }
        let Some(supplied) = self.supplied_by(class, list, given, at) else {
            given.iter().for_each(|entry| self.lose_track(entry.value));
            return self.unknown(Ty::Class(class), Reason::Memory, at);
        };
        let this = self.blank_object(class, Value::Void);
        self.construct_by_default(class, this, &supplied, at);
        self.finished(this)
    }

    /// `None` when we cannot tell which entry is for which part.
    fn supplied_by(
        &mut self,
        class: &'a Class<'a>,
        list: &'a Record<'a>,
        given: &[Operand<'a>],
        at: At,
    ) -> Option<Supplied<'a>> {
        let is_designated = matches!(list.fields.first(), Some((Key::Field(_), _)));
        let for_bases = if is_designated { 0 } else { class.decl.declared().bases.len().min(given.len()) };
        let (bases, fields) = (self.bases(class).get(..for_bases)?, self.own_fields(class));
        let mut members = Vec::new();
        for (&base, entry) in bases.iter().zip(given) {
            if !matches!(entry.value.ty(), Ty::Class(_)) && braced(&[*entry]).is_none() {
                return None;
            }
            match self.convert(entry.value, Ty::Class(base), at) {
                Value::Record(Record { fields, rest: Value::Void | Value::Unset(_), .. }) => members.extend(*fields),
                _ => return None,
            }
        }
        let mut next = 0;
        for (&(key, _), &entry) in list.fields.iter().zip(given).skip(for_bases) {
            let position = match key {
                Key::Field(name) => fields.iter().position(|field| field.decl.name() == name)?,
                _ => next,
            };
            let field = fields.get(position).filter(|field| !self.has_braces_left_out(field, entry.value))?;
            let value = match entry.place.filter(|_| field.is_reference) {
                Some(referent) => {
                    self.take_back_read(referent);
                    Value::Pointer(referent)
                }
                None => self.copy(entry, field.ty, at),
            };
            members.push((field.key, value));
            next = position + 1;
        }
        Some(Supplied { bases: bases.to_vec(), members })
    }

    /// Whether an entry is the first of a member's own.
    fn has_braces_left_out(&mut self, field: &Field<'a>, entry: Value<'a>) -> bool {
        let takes_list = match field.ty {
            Ty::Class(inner) => self.constructors(inner).is_empty(),
            ty => matches!(ty, Ty::Array(..)) || ty.library_name() == "array",
        };
        takes_list && matches!(entry, Value::Int(_) | Value::Float(_))
    }
}
