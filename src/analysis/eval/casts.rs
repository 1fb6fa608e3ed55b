//! The casts that the code spells, of values, pointers and references.

use crate::analysis::Interpreter;
use crate::analysis::state::Writer;
use crate::analysis::value::{Class, Int, Key, Opaque, Operand, Place, Ty, Value};
use crate::domain::{Depends, IntType};
use crate::facts::{Memory, Reason};
use crate::ir::At;

impl<'a> Interpreter<'a> {
    pub fn cast(&mut self, operand: Operand<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        let converted = match (ty, operand.value) {
            // The target may be a class that we cannot name.
            (Ty::Pointer(_), Value::Pointer(place)) if place.view.is_some() => {
                Some(Value::Pointer(Place { view: None, ..place }))
            }
            (Ty::Pointer(_), _) => self.pointer_in_kernel(operand),
            _ => None,
        };
        let operand = converted.map_or(operand, |pointer| pointer.at(operand.at));
        if let Ty::Pointer(&element) = ty
            && self.is_on_device()
            && let Some(recast) = self.recast_local(self.decayed(operand), element, at)
        {
            return recast;
        }
        match (ty, operand.value) {
            // A handle that is cast back to a pointer later.
            (Ty::Int(handle), pointer @ (Value::Pointer(_) | Value::Unknown(Opaque { ty: Ty::Pointer(_), .. })))
                if handle != IntType::BOOL && !self.is_on_device() =>
            {
                self.target_of(pointer).into_iter().for_each(|target| self.lose_track(Value::Pointer(target)));
                self.convert(pointer, ty, at)
            }
            (Ty::Float(ty), _) => Value::Float(self.cast_to_float(operand, ty, at)),
            (Ty::Unknown, Value::Float(_)) => self.of_unknown_type(operand.value, at),
            (Ty::Unknown, Value::Int(int)) => Value::Int(Int { ty: IntType::UNRESOLVED, ..int }),
            (Ty::Pointer(_), Value::Either(either)) => {
                let [a, b] = either.arms.map(|arm| self.cast(arm.at(operand.at), ty, at));
                self.merge(either.condition, a, b)
            }
            (Ty::Pointer(element), Value::Unknown(opaque))
                if !self.is_same_type(*element, opaque.ty.element()).unwrap_or(false) =>
            {
                let memory = match (opaque.ty.element(), opaque.memory) {
                    (Ty::Void, bytes) => self.length_in(*element, bytes),
                    (Ty::Unknown, Memory::Given) => Memory::Given,
                    _ => Memory::Unknown,
                };
                let recast = self.renewed(Opaque { ty, memory, origin: None, ..*opaque });
                if let (Ty::Void, Some(first)) = (element, self.unknowns.part(opaque, Key::Pointee)) {
                    self.unknowns.remember(&recast, Key::Pointee, first);
                } else if !self.is_on_device() {
                    // What was stored through the old pointer can now change unseen.
                    self.lose_track(operand.value);
                    self.unknowns.link(&recast, opaque);
                }
                Value::Unknown(self.keep(recast))
            }
            (Ty::Pointer(Ty::Int(_) | Ty::Float(_) | Ty::Class(_) | Ty::Library(_)), Value::Pointer(place))
                if self.is_on_device() && !place.path.is_empty() =>
            {
                let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
                self.let_local_escape(operand.value);
                self.realise(Opaque { depends: self.depends(operand.value), ..opaque })
            }
            (Ty::Pointer(&element), _) => match self.decayed(operand) {
                Value::Pointer(place) if !self.is_on_device() && self.may_be_recast(place, element) => {
                    self.recast(place, ty, at)
                }
                _ if self.is_on_device() => self.convert(operand.value, ty, at),
                pointer => self.convert(pointer, ty, at),
            },
            // `(size_t)tile`
            (Ty::Int(_), _)
                if matches!(operand.value.ty(), Ty::Array(..))
                    && let first @ Value::Pointer(_) = self.decayed(operand) =>
            {
                self.cast(first.at(operand.at), ty, at)
            }
            _ => self.convert(operand.value, ty, at),
        }
    }

    /// A cast to a type as it is written, which may be a reference.
    pub fn cast_operand(&mut self, operand: Operand<'a>, written: Ty<'a>, at: At) -> Operand<'a> {
        let (ty, marks) = (written.plain(), written.marks());
        self.note_result_type(at, marks);
        let Some(place) = operand.place.filter(|_| marks.is_reference) else {
            return match self.cast(operand, ty, at) {
                Value::Pointer(target) => Value::Pointer(Place { is_const: marks.is_const, ..target }).at(at),
                value => value.at(at),
            };
        };
        let place = self.taken_for(Place { is_const: marks.is_const, view: None, ..place }, ty);
        // `reinterpret_cast<Storage&>(bytes)`
        let is_carved = self.is_in_local_memory(place)
            && match (operand.value.ty(), ty) {
                (own @ Ty::Array(..), _) => self.is_same_type(own, ty) != Some(true),
                (_, other) => matches!(other, Ty::Array(..) | Ty::Unknown),
            };
        let is_overlaid = !self.is_on_device() && !marks.is_const && self.is_overlaid(operand.value.ty(), ty);
        if !is_carved && !is_overlaid && !self.is_reinterpreted(operand.value.ty(), ty) {
            return Operand { place: Some(place), ..operand };
        }
        if let Some(Value::Pointer(recast)) = self.recast_local(Value::Pointer(place), ty, at) {
            return self.lvalue(recast, at);
        }
        if !self.is_on_device()
            && let pointer = self.recast(place, Ty::Pointer(self.keep(ty)), at)
            && let Some(target) = self.target_of(pointer)
        {
            return self.lvalue(target, at);
        }
        self.forget(place, self.cause(Reason::Memory, at), Writer::Unseen);
        let other = self.opaque(ty, self.cause(Reason::Memory, at));
        self.realise(Opaque { depends: self.depends(operand.value) & (Depends::WORK_ITEM | Depends::GROUP), ..other })
            .at(at)
    }

    /// A pointer to an object, taken for one to another class. C has first members in place of bases.
    pub(super) fn pointer_as(&mut self, place: Place<'a>, wanted: &'a Class<'a>, at: At) -> Value<'a> {
        let is_wanted = |ty: Ty| matches!(ty, Ty::Class(class) if class.decl.name() == wanted.decl.name());
        let own = self.load(place).ty();
        if is_wanted(own) {
            return Value::Pointer(place);
        }
        if let [outer @ .., Key::Field(_)] = place.path
            && let owner = self.with_path(place, outer)
            && is_wanted(self.load(owner).ty())
        {
            return Value::Pointer(owner);
        }
        let Ty::Class(own) = own else { return Value::Pointer(place) };
        if [own, wanted].iter().any(|class| !class.decl.declared().bases.is_empty()) {
            return Value::Pointer(place);
        }
        match self.own_fields(own).first() {
            Some(first) if is_wanted(first.ty) && !first.is_reference => Value::Pointer(self.inside(place, first.key)),
            _ => self.recast(place, Ty::Pointer(self.keep(Ty::Class(wanted))), at),
        }
    }

    /// What is written through a pointer of another type changes its object unseen.
    fn recast(&mut self, place: Place<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        self.hand_over(Value::Pointer(place), self.cause(Reason::Memory, at));
        // `(char *)&config.x + offset` may be any member.
        let is_to_bytes = matches!(ty, Ty::Pointer(Ty::Int(IntType { bits: 8, .. })));
        self.lose_track(Value::Pointer(if is_to_bytes { self.whole_object(place) } else { place }));
        self.unknown(ty, Reason::Memory, at)
    }

    /// `(T *)(bytes + offset)` no longer points to a `char`, though we cannot tell what `T` is.
    fn may_be_recast(&mut self, place: Place<'a>, to: Ty<'a>) -> bool {
        let from = self.load(place).ty();
        let is_open = matches!(to, Ty::Unknown | Ty::Open(_)) && from.is_scalar() && self.is_device_memory(place);
        is_open || self.is_reinterpreted(from, to)
    }

    /// Whether an array or an object is taken for one that has other parts.
    fn is_overlaid(&self, from: Ty<'a>, to: Ty<'a>) -> bool {
        let stands_alone = |ty| match ty {
            Ty::Class(class) => class.decl.declared().bases.is_empty(),
            _ => matches!(ty, Ty::Array(..) | Ty::Dim3),
        };
        matches!((from, to), (Ty::Array(..), Ty::Unknown))
            || stands_alone(from) && stands_alone(to) && self.is_same_type(from, to) == Some(false)
    }

    /// Whether the bytes of one type are read as a number of another.
    fn is_reinterpreted(&self, from: Ty<'a>, to: Ty<'a>) -> bool {
        (from.is_scalar() || to.is_scalar()) && !matches!(to, Ty::Void) && self.is_same_type(from, to) == Some(false)
    }
}
