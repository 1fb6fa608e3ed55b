//! Conversions and casts.

use crate::analysis::Interpreter;
use crate::analysis::models::{is_multi_pointer, is_smart_pointer};
use crate::analysis::value::{Handle, Int, Key, Opaque, Operand, Record, Ty, Value};
use crate::domain::{Depends, FloatType, IntType, Interval, Node, Overflow, Term};
use crate::facts::{Event, Holder, LaneUse, Reason};
use crate::ir::{At, Base, Type};

fn is_not_truth(conversion: &str) -> bool {
    conversion != "operatorbool"
}

/// A template's parameter that only the callers know, or a name from a missing header.
fn is_unresolved(ty: Ty) -> bool {
    match ty {
        Ty::Library(library) => !library.is_standard && library.arguments.is_empty(),
        _ => matches!(ty, Ty::Open(_)),
    }
}

fn may_be_address(value: Value) -> bool {
    value.may_be(|arm| matches!(arm, Value::Pointer(_)))
}

impl<'a> Interpreter<'a> {
    /// Any value, read as an integer.
    #[inline]
    pub fn int(&mut self, value: Value<'a>, at: At) -> Int<'a> {
        if let Value::Int(int) = value { int } else { self.read_as_integer(value, at) }
    }

    fn read_as_integer(&mut self, value: Value<'a>, at: At) -> Int<'a> {
        match (value, value.ty()) {
            (Value::Float(float), _) => self.truncate(float, IntType::UNRESOLVED, at),
            (_, Ty::Range(0 | 1)) => self.axes(value, at)[0],
            (_, Ty::Handle(Handle::Item)) if self.is_on_device() => self.global_id(0),
            (_, Ty::Class(_)) if let Some(number) = self.converted_object(value.at(at), is_not_truth, at) => {
                self.int(number, at)
            }
            (Value::Unknown(opaque), _) => match self.unknowns.part(opaque, Key::Number) {
                Some(Value::Int(known)) => Int { trail: opaque.trail, ..known },
                _ => {
                    let number = self.number_of(opaque, IntType::UNRESOLVED);
                    self.unknowns.remember(opaque, Key::Number, Value::Int(number));
                    number
                }
            },
            (Value::Either(either), _) => {
                let [a, b] = either.arms.map(|arm| Value::Int(self.int(arm, at)));
                let merged = self.merge(either.condition, a, b);
                self.int(merged, at)
            }
            // `int n{4}` and `int n{}`
            (Value::Record(list), Ty::Unknown) if list.fields.len() <= 1 => match list.fields.first() {
                Some(&(_, only)) => self.int(only, at),
                None => self.constant(0, IntType::I32),
            },
            (_, ty) => {
                self.let_local_escape(value);
                let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
                self.number_of(&opaque, if let Ty::Int(ty) = ty { ty } else { IntType::UNRESOLVED })
            }
        }
    }

    pub fn truth(&mut self, value: Value<'a>, at: At) -> Term {
        match value {
            // The linker leaves a weak function null where nothing defines it.
            Value::Function(function) if function.overloads.iter().any(|&decl| decl.is_weak()) => self.terms.either(),
            Value::Pointer(_) | Value::Function(_) | Value::Closure(_) => self.terms.constant(1),
            Value::Float(float) => self.terms.symbol(Interval::BOOLEAN, float.depends),
            Value::Either(either) if may_be_address(value) && self.budget.tick() => {
                let [a, b] = either.arms.map(|arm| self.truth(arm, at));
                self.terms.select(either.condition, a, b)
            }
            _ if let Some(holds) = self.converted_object(value.at(at), |name| name == "operatorbool", at) => {
                self.truth(holds, at)
            }
            _ => {
                let term = self.int(value, at).term;
                self.terms.truth(term)
            }
        }
    }

    pub fn fitted(&mut self, int: Int<'a>, ty: IntType, at: At) -> Int<'a> {
        if self.is_on_device() {
            let depends = self.terms.depends(int.term);
            if ty.bits == 32
                && int.ty.bits == 64
                && depends.contains(Depends::BALLOT)
                && matches!(self.terms.node(int.term), Node::Symbol(_))
            {
                self.record_event(Event::Lanes(LaneUse::NarrowBallot, self.span(at)));
            }
            if ty.bits == 64 && int.ty.bits == 32 && depends.intersects(Depends::GROUP | Depends::GROUP_COUNT) {
                self.record_event(Event::Widening(int.term));
            }
        }
        Int {
            term: if ty == IntType::UNRESOLVED { int.term } else { self.terms.fit(int.term, ty, Overflow::Converts) },
            ty,
            ..int
        }
    }

    pub fn note_holder(&mut self, int: Int<'a>, to: Option<IntType>, at: At) {
        let is_computed = matches!(self.terms.node(int.term), Node::Fit(..) | Node::Binary(..) | Node::Select(..));
        if is_computed && to.unwrap_or(int.ty).bits <= 32 {
            let (span, is_editable) = (self.span(at), self.spot(at).editable_span().is_some());
            self.facts.holders.push(Holder { value: int.term, from: int.ty, to, span, is_editable });
        }
    }

    /// An implicit conversion of an lvalue, whose result may keep a reference to it.
    pub(super) fn convert_operand(&mut self, source: Operand<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        let own = source.value.ty();
        match (ty, own) {
            (Ty::Pointer(_), _) if let Some(pointer) = self.pointer_in_kernel(source) => self.convert(pointer, ty, at),
            // `T own = proxy;` copies the object, and `auto other = proxy;` the proxy.
            (Ty::Library(_) | Ty::Unknown | Ty::Open(_), _) if self.is_proxy(source.value) => {
                self.hand_on_proxy(source);
                if ty.library_name() == own.library_name() {
                    source.value
                } else {
                    self.unknown(ty, Reason::Memory, at)
                }
            }
            _ if source.place.is_none() || self.is_on_device() => self.convert(source.value, ty, at),
            (Ty::Class(class), Ty::Class(own)) if self.is_derived(own, class) => self.convert(source.value, ty, at),
            (_, Ty::Unknown | Ty::Open(_)) => self.convert(source.value, ty, at),
            (Ty::Class(class), _) if self.has_constructors(class) => self.converting(ty, source, at),
            // Another library's, such as GSL's, may keep its argument too.
            (Ty::Library(wanted), _) if wanted.name == "span" && own.library_name() != "span" => {
                self.converting(ty, source, at)
            }
            (Ty::Pointer(_) | Ty::Int(_), _)
                if !matches!(ty, Ty::Int(IntType::BOOL))
                    && let Some(converted) = self.converted_object(source, is_not_truth, at) =>
            {
                self.convert(converted, ty, at)
            }
            _ => self.convert(source.value, ty, at),
        }
    }

    /// An implicit conversion.
    pub fn convert(&mut self, value: Value<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        match (ty, value) {
            (Ty::Class(class), Value::Function(_) | Value::Closure(_)) if self.has_constructors(class) => {
                self.converting(ty, value.at(at), at)
            }
            (Ty::Library(_), Value::Function(_) | Value::Closure(_)) => self.held_by(ty, value, at),
            // `thrust::complex<T> product = a * b;` has methods that we know to be harmless.
            (Ty::Library(library), Value::Float(_)) if library.is_standard && self.is_on_device() => {
                let object = self.opaque(ty, self.cause(Reason::Float, at));
                self.realise(Opaque { depends: self.depends(value), ..object })
            }
            (Ty::Library(_), Value::Float(_)) if self.is_on_device() => self.of_unknown_type(value, at),
            (Ty::Open(_), Value::Float(_)) => self.of_unknown_type(value, at),
            // `scalar_t(0)` is no `int`, for an overload or for `sizeof`.
            (_, Value::Int(int)) if is_unresolved(ty) => Value::Int(Int { ty: IntType::UNRESOLVED, ..int }),
            (Ty::Unknown | Ty::Open(_), _)
            | (_, Value::Unset(_) | Value::Pack(_) | Value::Function(_) | Value::Closure(_)) => value,
            (Ty::Float(_) | Ty::Dim3 | Ty::Range(_) | Ty::NdRange(_) | Ty::Pointer(_), _)
                if let Some(converted) = self.converted_object(value.at(at), is_not_truth, at) =>
            {
                self.convert(converted, ty, at)
            }
            (Ty::Int(IntType::BOOL), _) => {
                Value::Int(Int { term: self.truth(value, at), ty: IntType::BOOL, trail: None })
            }
            (Ty::Int(ty), Value::Float(float)) => Value::Int(self.truncate(float, ty, at)),
            (Ty::Int(ty), _) => {
                let int = self.int(value, at);
                self.note_holder(int, Some(ty), at);
                Value::Int(self.fitted(int, ty, at))
            }
            (Ty::Float(ty), _) => Value::Float(self.float(value.at(at), ty)),
            (Ty::Library(holder), Value::Int(_)) if holder.name == "atomic" => self.convert(value, ty.element(), at),
            (Ty::Void, _) => Value::Void,
            (Ty::Pointer(_), Value::Either(_)) => self.pointer_taken_for(value, ty),
            (_, Value::Either(_)) if is_smart_pointer(ty) && may_be_address(value) => self.pointer_taken_for(value, ty),
            (_, Value::Either(either)) => {
                let [a, b] = either.arms.map(|arm| self.convert(arm, ty, at));
                self.merge(either.condition, a, b)
            }
            (Ty::Pointer(&element), Value::Pointer(_) | Value::Unknown(_))
                if self.is_on_device()
                    && let Some(recast) = self.recast_local(value, element, at) =>
            {
                recast
            }
            (Ty::Library(_), Value::Unknown(_))
                if is_multi_pointer(ty)
                    && self.is_on_device()
                    && let Some(pointer) = self.recast_local(value, ty.element(), at) =>
            {
                pointer
            }
            // An accessor's pointer.
            (Ty::Pointer(_), Value::Unknown(opaque @ Opaque { ty: Ty::Library(_), .. })) if self.is_on_device() => {
                Value::Unknown(self.keep(Opaque { ty, ..*opaque }))
            }
            (Ty::Pointer(&Ty::Class(class)), Value::Pointer(place)) if !self.is_on_device() => {
                let pointer = self.pointer_as(place, class, at);
                self.pointer_taken_for(pointer, ty)
            }
            (Ty::Pointer(_), Value::Pointer(_)) => self.pointer_taken_for(value, ty),
            (_, Value::Pointer(_)) if is_smart_pointer(ty) => self.pointer_taken_for(value, ty),
            (Ty::Pointer(_), Value::Int(_)) => self.unknown(ty, Reason::Memory, at),
            // What has been compared as a number is one, and not a whole shape.
            (Ty::Dim3 | Ty::Range(_), Value::Unknown(opaque)) if self.unknowns.part(opaque, Key::Number).is_some() => {
                self.construct(ty, &[value.at(at)], at)
            }
            (_, Value::Unknown(opaque @ Opaque { ty: Ty::Unknown | Ty::Open(_), .. })) => {
                let typed = Opaque { ty, ..*opaque };
                // What lies behind a pointer is read anew, as its new type.
                let typed = if matches!(ty, Ty::Pointer(_)) && self.unknowns.part(opaque, Key::Pointee).is_none() {
                    self.renewed(typed)
                } else {
                    typed
                };
                Value::Unknown(self.keep(typed))
            }
            (Ty::Pointer(Ty::Class(_)), Value::Unknown(opaque))
                if self.is_on_device() && !matches!(opaque.ty.element(), Ty::Class(_)) =>
            {
                let typed = self.renewed(Opaque { ty, ..*opaque });
                Value::Unknown(self.keep(typed))
            }
            (Ty::Dim3, _) if matches!(value.ty(), Ty::Dim3) => value,
            (Ty::Range(_) | Ty::NdRange(_), _)
                if std::mem::discriminant(&ty) == std::mem::discriminant(&value.ty()) =>
            {
                value
            }
            (Ty::Dim3 | Ty::Range(_), _) | (_, Value::Record(Record { ty: Ty::Unknown, .. })) => {
                self.construct(ty, &[value.at(at)], at)
            }
            (Ty::Class(class), _) => match value.ty() {
                Ty::Class(own)
                    if self.is_derived(own, class) && self.is_same_type(Ty::Class(own), ty) != Some(false) =>
                {
                    value
                }
                Ty::Class(own) if !own.decl.is(class.decl) && self.is_derived(own, class) => value,
                _ if self.has_constructors(class) => self.converting(ty, value.at(at), at),
                Ty::Class(own) if own.decl.name() == class.decl.name() => value,
                _ => {
                    self.lose_track(value);
                    let other = self.opaque(ty, self.cause(Reason::Memory, at));
                    self.realise(Opaque { depends: self.depends(value) - Depends::TAGS, ..other })
                }
            },
            _ => self.converted_tuple(value.at(at), ty).unwrap_or(value),
        }
    }

    /// `static_cast<scalar>(0.5)` is no `double`, unless `scalar` is.
    pub(super) fn of_unknown_type(&mut self, value: Value<'a>, at: At) -> Value<'a> {
        let opaque = self.opaque(Ty::Unknown, self.cause(Reason::Float, at));
        self.realise(Opaque { depends: self.depends(value), ..opaque })
    }

    /// `accumulator_t sum = 0.0` is no `double` where we cannot tell what that type is.
    pub(super) fn as_declared(&mut self, value: Value<'a>, written: &Type, ty: Ty<'a>, at: At) -> Value<'a> {
        let is_undecided = matches!((ty, &written.base), (Ty::Unknown | Ty::Open(_), Base::Named(_)));
        let is_double = matches!(value.ty(), Ty::Float(FloatType::Double));
        match value {
            Value::Int(int) if is_undecided => Value::Int(Int { ty: IntType::UNRESOLVED, ..int }),
            _ if is_undecided && is_double && self.is_on_device() => self.of_unknown_type(value, at),
            _ => value,
        }
    }

    fn converting(&mut self, ty: Ty<'a>, source: Operand<'a>, at: At) -> Value<'a> {
        if !self.budget.tick() {
            return source.value;
        }
        self.deeper(8, |this| this.construct_implicitly(ty, Operand { at, ..source }))
    }
}
