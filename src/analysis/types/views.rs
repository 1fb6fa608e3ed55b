//! The class that code takes an object for: after `Base& base = derived;`, names and overloads are those of `Base`.

use std::num::NonZeroU16;

use crate::analysis::Interpreter;
use crate::analysis::models::is_smart_pointer;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Class, Either, Operand, Place, Ty, Value};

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
        match value {
            Value::Pointer(place) => Value::Pointer(self.taken_for(place, target)),
            Value::Either(either) if matches!(target, Ty::Class(_)) && self.budget.tick() => {
                let arms = either.arms.map(|arm| self.pointer_taken_for(arm, ty));
                let has_view = |arm| matches!(arm, Value::Pointer(place) if place.view.is_some());
                let viewed = Either::new(either.condition, arms, either.leaves);
                if arms.iter().any(|arm| arm.may_be(has_view)) { Value::Either(self.keep(viewed)) } else { value }
            }
            _ => value,
        }
    }

    /// What a function gives that returns a class, or a `const` reference to it, from an object that may be derived.
    pub fn returned_as(&mut self, object: Operand<'a>, class: &'a Class<'a>, is_reference: bool) -> Operand<'a> {
        let has_base = |arm: Value| matches!(arm.ty(), Ty::Class(own) if !own.decl.declared().bases.is_empty());
        let is_of_class = !matches!(object.value, Value::Either(_))
            && matches!(object.value.ty(), Ty::Class(own) if own.decl.is(class.decl));
        if is_of_class || !object.value.may_be(has_base) {
            return object;
        }
        if !is_reference {
            return Operand { value: self.retyped(object.value, class), ..object };
        }
        let held = Place { is_const: true, ..self.state.allocate(object.value, Lifetime::Lasting) };
        Operand { place: Some(self.taken_for(held, Ty::Class(class))), ..object }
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
