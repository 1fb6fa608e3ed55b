//! `*pointer` and `array[index]`.

use super::construct::braced;
use super::{Method, Usage};
use crate::analysis::Interpreter;
use crate::analysis::models::gives_proxies;
use crate::analysis::state::Writer;
use crate::analysis::value::{Handle, Operand, Ty, Value};
use crate::domain::Term;
use crate::facts::{Event, Reason};
use crate::ir::{At, Expr};

impl<'a> Interpreter<'a> {
    pub(super) fn dereference(&mut self, pointer: &'a Expr, usage: Usage, at: At) -> Operand<'a> {
        let (mut pointer, zero) = (self.operand(pointer), self.terms.constant(0));
        if matches!(pointer.value, Value::Function(_) | Value::Closure(_)) {
            return pointer;
        }
        if let Some(object) = self.overloaded(&["*"], &[pointer], at) {
            return object;
        }
        if let Some(inner) = self.overloaded(&["->"], &[pointer], at) {
            pointer = inner;
        } else if let Some(address) = self.converted_object(pointer, |name| name.ends_with('*'), at) {
            pointer = address.at(at);
        } else if matches!(pointer.value.ty(), Ty::Class(_)) {
            self.record_event(Event::SharedAccess);
            return self.unknown(Ty::Unknown, Reason::Memory, at).at(at);
        }
        self.follow(pointer, zero, usage, at)
    }

    pub fn element(&mut self, [array, index]: [Operand<'a>; 2], usage: Usage, at: At) -> Operand<'a> {
        // `T[64]` as a template argument.
        if matches!(array.value, Value::Type(_)) || self.is_open_type(array) {
            let length = self.int(index.value, index.at).term;
            return Value::Type(self.array_of(self.as_type(array.value), length)).at(at);
        }
        match array.value.ty() {
            Ty::Range(rank) => {
                let position = self.int(index.value, index.at).term;
                return self.range_element(array, rank, position, at);
            }
            // `position[array]`
            Ty::Int(_) if matches!(self.decayed(index), Value::Pointer(_)) => {
                return self.element([index, array], usage, at);
            }
            Ty::Handle(Handle::Item) => return self.item_element(index).at(at),
            Ty::Class(_) => return self.call_method(array, Method::named("operator[]"), &[index], at),
            ty if gives_proxies(ty) => self.lend_elements(array),
            // It makes the element that it lacks.
            ty if ty.library_name().ends_with("map") => self.note_used_by_library(ty),
            // `tile[{row, column}]`
            Ty::Library(_)
                if let Some(rank @ 2..=3) = braced(&[index]).map(|list| list.fields.len() as u8)
                    && self.local_target(array.value).is_some() =>
            {
                let id = self.construct(Ty::Range(rank), &[index], index.at);
                return self.element([array, id.at(index.at)], usage, at);
            }
            // `tile[id<2>(row, column)]`
            Ty::Library(_)
                if let (Ty::Range(rank @ 2..), Some(_)) = (index.value.ty(), self.local_target(array.value)) =>
            {
                let [last, outer @ ..] = self.axes(index.value, index.at);
                let rows = outer.iter().take(usize::from(rank) - 1).rev();
                let row = rows.fold(array, |whole, row| self.follow(whole, row.term, Usage::Address, at));
                return self.follow(row, last.term, usage, at);
            }
            _ => {}
        }
        let index = self.int(index.value, index.at).term;
        self.follow(array, index, usage, at)
    }

    /// A further `[length]` after a type is its innermost dimension.
    fn array_of(&self, ty: Ty<'a>, length: Term) -> Ty<'a> {
        match ty {
            Ty::Array(&element, outer) => Ty::Array(self.keep(self.array_of(element, length)), outer),
            _ => Ty::Array(self.keep(ty), Some(length)),
        }
    }

    fn follow(&mut self, array: Operand<'a>, index: Term, usage: Usage, at: At) -> Operand<'a> {
        if usage == Usage::Address {
            self.note_offset(index);
        }
        self.note_indexed(array, at);
        let key = self.key(index);
        let holds_elements = |value: Value| matches!(value, Value::Record(_)) || matches!(value.ty(), Ty::Array(..));
        let place = match array.value {
            value
                if holds_elements(value)
                    || matches!(value, Value::Either(either) if either.arms.into_iter().any(holds_elements)) =>
            {
                match array.place {
                    Some(place) => Some(self.inside(place, key)),
                    None => return self.part(value, key).at(at),
                }
            }
            pointer => self.pointee(pointer, index),
        };
        let Some(place) = place else {
            self.record_event(Event::SharedAccess);
            self.let_local_escape(array.value);
            if let (Value::Pointer(place), false) = (array.value, matches!(usage, Usage::Load | Usage::Select)) {
                self.forget(place.of_whole_cell(), self.cause(Reason::Memory, at), Writer::Unseen);
            }
            // A further index of an accessor gives the same type of element.
            let ty = if array.value.ty().is_scalar() { array.value.ty() } else { array.value.ty().element() };
            return self.unknown(ty, Reason::Memory, at).at(at);
        };
        let element = self.lvalue(place, at);
        if usage != Usage::Address {
            self.record_access(place, element.value, usage, at);
        }
        element
    }
}
