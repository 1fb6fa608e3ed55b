//! The class that code takes an object for: after `Base& base = derived;`, names and overloads are those of `Base`.

use std::num::NonZeroU16;

use crate::analysis::Interpreter;
use crate::analysis::models::is_smart_pointer;
use crate::analysis::value::{Class, Operand, Place, Ty, Value};

/// One of a run's list of bases, counted from 1, so that a place is no wider for it.
#[derive(Clone, Copy)]
pub struct BaseView(NonZeroU16);

impl<'a> Interpreter<'a> {
    /// A place, as a reference of some type has it.
    pub fn taken_for(&mut self, place: Place<'a>, ty: Ty<'a>) -> Place<'a> {
        let Ty::Class(class) = ty else { return place };
        let is_base = match self.load(place).ty() {
            Ty::Class(own) if own.decl.is(class.decl) => self.is_same_type(Ty::Class(own), ty) == Some(false),
            Ty::Class(own) => !own.decl.declared().bases.is_empty() && self.is_derived(own, class),
            _ => false,
        };
        Place { view: if is_base { self.view(class) } else { None }, ..place }
    }

    /// A value, as a pointer or a smart pointer of some type has it.
    pub fn pointer_taken_for(&mut self, value: Value<'a>, ty: Ty<'a>) -> Value<'a> {
        let target = match ty {
            Ty::Pointer(&target) => target,
            Ty::Library(pointer) if is_smart_pointer(ty) => {
                pointer.arguments.first().map_or(Ty::Unknown, |&target| self.as_type(target))
            }
            _ => return value,
        };
        if let Value::Pointer(place) = value { Value::Pointer(self.taken_for(place, target)) } else { value }
    }

    /// The base that a place is seen as.
    pub fn view_of(&self, place: Place<'a>) -> Option<&'a Class<'a>> {
        self.types.views.get(usize::from(place.view?.0.get()) - 1).copied()
    }

    /// An operand's value with the type that the compiler gives it.
    pub fn as_written(&mut self, operand: Operand<'a>) -> Value<'a> {
        match operand.place.and_then(|place| self.view_of(place)) {
            Some(base) => self.retyped(operand.value, base),
            None => operand.value,
        }
    }

    fn view(&mut self, base: &'a Class<'a>) -> Option<BaseView> {
        let views = &mut self.types.views;
        let position = views.iter().position(|&known| std::ptr::eq(known, base)).unwrap_or_else(|| {
            views.push(base);
            views.len() - 1
        });
        NonZeroU16::new(u16::try_from(position + 1).ok()?).map(BaseView)
    }
}
