//! What a pointer or a reference leads to.

use super::{Lifetime, Referent};
use crate::analysis::Interpreter;
use crate::analysis::trail::Trail;
use crate::analysis::value::{Int, Key, Opaque, Place, Ty, Value};
use crate::domain::{Depends, IntType, Op, Term};
use crate::facts::{Memory, Reason};

impl<'a> Interpreter<'a> {
    /// The place that a pointer leads to, some elements on.
    pub fn pointee(&mut self, pointer: Value<'a>, offset: Term) -> Option<Place<'a>> {
        let place = match pointer {
            Value::Pointer(place) => place,
            Value::Unknown(opaque) => self.elements_behind(opaque),
            Value::Either(either) => {
                return match either.arms.map(|arm| self.pointee(arm, offset)) {
                    [Some(a), Some(b)] => Some(self.one_of(either.condition, [a, b])),
                    [a, b] => a.or(b),
                };
            }
            _ => return None,
        };
        if self.terms.value(offset) == Some(0) {
            return Some(place);
        }
        if let Some((condition, places)) = self.choices(place).filter(|_| place.path.is_empty() && self.budget.tick()) {
            let [a, b] = self.deeper(1, |this| places.map(|arm| this.pointee(Value::Pointer(arm), offset)));
            return Some(self.one_of(condition, [a?, b?]));
        }
        let (last, outer) = place.path.split_last()?;
        let Some(start) = self.index_term(*last) else { return self.some_member_of(self.with_path(place, outer)) };
        let index = self.terms.binary(Op::Add, start, offset);
        // `&table[0][0]` reaches the later rows too.
        if let [table @ .., Key::Element(_) | Key::Index(_)] = outer
            && !self.is_on_device()
            && let row = self.load(self.with_path(place, outer))
            && self.declared_length(row.ty()).is_some_and(|length| self.terms.range(index).high > length)
        {
            return self.some_member_of(self.with_path(place, table));
        }
        Some(self.inside(self.with_path(place, outer), self.key(index)))
    }

    /// `(&x)[i]`, as a vector class has it.
    fn some_member_of(&mut self, object: Place<'a>) -> Option<Place<'a>> {
        if self.is_on_device() {
            return None;
        }
        self.lose_track(Value::Pointer(object));
        let member = self.unknown(Ty::Unknown, Reason::Memory, self.decl().at());
        Some(self.state.allocate(member, Lifetime::Foreign))
    }

    fn elements_behind(&mut self, pointer: &'a Opaque<'a>) -> Place<'a> {
        if let Some(Value::Pointer(first)) = self.unknowns.part(pointer, Key::Pointee) {
            return first;
        }
        // What is stored through a pointer that was cast lands in the original's elements.
        for original in self.unknowns.linked_to(pointer) {
            if let Some(Value::Pointer(first)) = self.unknowns.part(original, Key::Pointee) {
                self.state.foreign.push(first.of_whole_cell());
            }
        }
        let array = Ty::Array(self.keep(pointer.ty.element()), None);
        let elements = self.renewed(Opaque { ty: array, origin: None, ..*pointer });
        // Nothing else lies in a new allocation or in a container, though a caller may hand in an element beside it.
        let is_container = matches!(pointer.ty.library_name(), "vector" | "array");
        let is_given = pointer.depends.contains(Depends::PARAMETER) && !self.is_on_device();
        let is_own = matches!(pointer.memory, Memory::Allocated(_)) || is_container && !is_given;
        let cell = self
            .state
            .allocate(Value::Unknown(self.keep(elements)), if is_own { Lifetime::Lasting } else { Lifetime::Foreign });
        let first = self.inside(cell, Key::Element(0));
        self.unknowns.remember(pointer, Key::Pointee, Value::Pointer(first));
        first
    }

    /// What a reference member of an unknown object is bound to. Any other reference or pointer may lead there too.
    pub fn unknown_referent(&mut self, first_value: Value<'a>) -> Option<Place<'a>> {
        let key = match first_value {
            _ if self.is_on_device() => return None,
            Value::Int(number) => Referent::Number(number.term),
            Value::Unknown(object) => Referent::Object(object.id),
            _ => return None,
        };
        let known = self.state.referents.get(&key).copied();
        let place = known.unwrap_or_else(|| self.state.allocate(first_value, Lifetime::Foreign));
        self.state.referents.insert(key, place);
        Some(place)
    }

    pub fn target_of(&mut self, pointer: Value<'a>) -> Option<Place<'a>> {
        let zero = self.terms.constant(0);
        self.pointee(pointer, zero)
    }

    /// Stores what a library call gives back through a pointer.
    pub fn store_through(&mut self, pointer: Value<'a>, term: Term, trail: Trail<'a>) {
        if let Some(place) = self.target_of(pointer) {
            let ty = if let Ty::Int(ty) = self.load(place).ty() { ty } else { IntType::I32 };
            self.store(place, Value::Int(Int { term, ty, trail }));
        }
    }
}
