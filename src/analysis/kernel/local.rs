//! Where a place lies in local memory, in bytes, since scratch space is carved up and recast.

use rustc_hash::FxHashMap;

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Class, Key, Opaque, Place, Ty, Value};
use crate::domain::{Depends, IntType, Op, Term};
use crate::facts::dataflow::Location;
use crate::facts::trace::{Length, LocalArray};
use crate::facts::{Allocation, KernelId, Memory, NOMINAL_BYTES, Reason};
use crate::ir::At;
use crate::limits::analysis::CALLABLE_DEPTH;
use crate::semantics::kernel_id;

/// A cell that stands for an array's bytes from some offset on.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub array: LocalArray,
    ty: Ty<'a>,
    start: Option<Term>,
    pub is_volatile: bool,
}

/// What makes two views those of one array.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Dynamic,
    /// A function has one copy of a shared variable, however often it is called.
    Declared(KernelId, Term),
    Accessor(u32),
    /// Part of an array, seen as elements of unknown size.
    Part(u32, Term),
}

#[derive(Default)]
pub struct LocalMemory<'a> {
    views: FxHashMap<u32, View<'a>>,
    ids: FxHashMap<Identity, u32>,
}

impl<'a> LocalMemory<'a> {
    pub(super) fn view(&self, place: Place) -> Option<View<'a>> {
        self.views.get(&place.cell).copied()
    }

    pub fn is_unused(&self) -> bool {
        self.views.is_empty()
    }

    fn id(&mut self, identity: Identity) -> u32 {
        let fresh = self.ids.len() as u32;
        *self.ids.entry(identity).or_insert(fresh)
    }
}

impl<'a> Interpreter<'a> {
    fn stride(&mut self, ty: Ty<'a>) -> Option<Term> {
        match ty {
            Ty::Array(element, length) => {
                let each = self.stride(*element)?;
                Some(self.terms.binary(Op::Mul, each, length?))
            }
            _ => self.bytes_of(ty).or_else(|| Some(self.terms.constant(NOMINAL_BYTES))),
        }
    }

    /// As [`Self::stride`], where a class that only wraps an array counts as that array.
    fn nominal_bytes(&mut self, ty: Ty<'a>) -> Option<Term> {
        match ty {
            Ty::Array(element, length) => {
                let each = self.nominal_bytes(*element)?;
                Some(self.terms.binary(Op::Mul, each, length?))
            }
            _ if self.is_undecided(ty) => {
                let is_primary = |class: &&Class| class.decl.declared().specialisation.is_none();
                let primary = self.possible_classes(ty).into_iter().find(is_primary)?;
                self.nominal_bytes(Ty::Class(primary))
            }
            Ty::Class(class) if self.bytes_of(ty).is_none() => match self.own_fields(class)[..] {
                [only] => self.stride(only.ty),
                ref fields if fields.iter().any(|field| matches!(field.ty, Ty::Array(..))) => None,
                _ => self.stride(ty),
            },
            _ => self.stride(ty),
        }
    }

    pub fn allocation_of(&mut self, ty: Ty<'a>, at: At) -> Allocation {
        let (bytes, nominal_bytes) = (self.bytes_of(ty), self.nominal_bytes(ty));
        Allocation { bytes, nominal_bytes, span: self.span(at), trail: Vec::new() }
    }

    fn has_known_elements(&mut self, ty: Ty<'a>) -> bool {
        if let Ty::Array(element, _) = ty { self.has_known_elements(*element) } else { self.bytes_of(ty).is_some() }
    }

    /// Makes a cell that of a shared variable.
    pub fn place_in_local_memory(&mut self, place: Place<'a>, ty: Ty<'a>, at: At, is_dynamic: bool) {
        let (zero, chunk) = (self.terms.constant(0), self.decl().chunk());
        let bytes = self.stride(ty);
        let (identity, length) = match is_dynamic {
            true => (Identity::Dynamic, Length::Dynamic),
            false => (
                Identity::Declared(kernel_id(chunk, at), bytes.unwrap_or(zero)),
                bytes.map_or(Length::Unknown, Length::Bytes),
            ),
        };
        let array = LocalArray { id: self.local_memory.id(identity), span: self.span(at), length };
        let whole = View { array, ty, start: Some(zero), is_volatile: self.says_volatile() };
        let view = if is_dynamic { self.seen_as(whole, ty) } else { whole };
        self.local_memory.views.insert(place.cell, view);
    }

    /// Gives a local accessor the elements that its indices lead to. `counts` has its first dimension first.
    pub fn place_accessor(&mut self, accessor: Value<'a>, element: Ty<'a>, counts: &[Term], at: At) {
        let Value::Unknown(accessor) = accessor else { return };
        let ty = counts.iter().rev().fold(element, |inner, &count| Ty::Array(self.keep(inner), Some(count)));
        let length = self.stride(ty).map_or(Length::Unknown, Length::Bytes);
        let array =
            LocalArray { id: self.local_memory.id(Identity::Accessor(accessor.id)), span: self.span(at), length };
        let start = Some(self.terms.constant(0));
        let first = self.first_element(View { array, ty, start, is_volatile: false }, at);
        self.unknowns.remember(accessor, Key::Pointee, first);
    }

    fn first_element(&mut self, view: View<'a>, at: At) -> Value<'a> {
        let elements = self.opaque(view.ty, self.cause(Reason::Memory, at));
        let elements = self.keep(Opaque { memory: Memory::Local, ..elements });
        let cell = self.state.allocate(Value::Unknown(elements), Lifetime::Lasting);
        self.local_memory.views.insert(cell.cell, view);
        Value::Pointer(self.inside(cell, Key::Element(0)))
    }

    /// Bytes as another type. Where a size is unknown, they count as an array of their own.
    fn seen_as(&mut self, view: View<'a>, ty: Ty<'a>) -> View<'a> {
        if self.has_known_elements(ty) && self.has_known_elements(view.ty) {
            return View { ty, ..view };
        }
        let is_fixed = |start: &Term| !self.terms.depends(*start).intersects(Depends::WORK_ITEM | Depends::LOOP);
        let (start, zero) = (view.start.filter(is_fixed), self.terms.constant(0));
        let id = start.map_or(view.array.id, |start| self.local_memory.id(Identity::Part(view.array.id, start)));
        self.device.iter_mut().for_each(|run| run.kernel.trace.escaped.extend([view.array.id, id]));
        View { array: LocalArray { id, length: Length::Unknown, ..view.array }, ty, start: start.map(|_| zero), ..view }
    }

    /// A pointer into local memory, as one to another type.
    pub fn recast_local(&mut self, pointer: Value<'a>, element: Ty<'a>, at: At) -> Option<Value<'a>> {
        let place = self.local_target(pointer)?;
        let view = self.local_memory.view(place)?;
        let (start, own) = self.locate(view, place.path);
        let is_element = matches!(place.path, [Key::Element(_) | Key::Index(_)]);
        let is_same = match (own, element) {
            (Ty::Unknown | Ty::Open(_), Ty::Unknown | Ty::Open(_)) => true,
            _ => self.is_same_type(own, element) == Some(true),
        };
        if is_element && is_same {
            return Some(Value::Pointer(place));
        }
        let ty = Ty::Array(self.keep(if let Ty::Void = element { Ty::Int(IntType::I8) } else { element }), None);
        let view = self.seen_as(View { start, ..view }, ty);
        Some(self.first_element(view, at))
    }

    /// What a pointer or an accessor leads to, if that may be local memory.
    pub(super) fn local_target(&self, pointer: Value<'a>) -> Option<Place<'a>> {
        match pointer {
            Value::Pointer(place) | Value::Reference(place) => Some(place),
            Value::Unknown(accessor) if accessor.memory == Memory::Local => {
                self.local_target(self.unknowns.part(accessor, Key::Pointee)?)
            }
            _ => None,
        }
    }

    /// The offset and the type of a part of a view.
    fn locate(&mut self, view: View<'a>, path: &[Key]) -> (Option<Term>, Ty<'a>) {
        let (mut offset, mut ty) = (view.start, view.ty);
        for &key in path {
            let inner = self.part_type(ty, key).0;
            let distance = match (ty, self.index_term(key)) {
                (Ty::Array(..), Some(index)) => self.stride(inner).map(|each| self.terms.binary(Op::Mul, index, each)),
                (_, Some(_)) => None,
                (_, None) => self.offset_of(ty, key).map(|bytes| self.terms.constant(bytes)),
            };
            offset = offset.zip(distance).map(|(offset, distance)| self.terms.binary(Op::Add, offset, distance));
            ty = inner;
        }
        (offset, ty)
    }

    /// The offset and the width of a part that is no array.
    pub(super) fn bytes_at(&mut self, view: View<'a>, path: &[Key]) -> Option<(Option<Term>, i64)> {
        let (offset, ty) = self.locate(view, path);
        let width = self.stride(ty).filter(|_| !matches!(ty, Ty::Array(..)))?;
        Some((offset, self.terms.value(width)?.try_into().ok()?))
    }

    pub fn is_in_local_memory(&self, place: Place<'a>) -> bool {
        self.local_memory.view(place).is_some()
    }

    pub fn local_location(&mut self, place: Place<'a>) -> Option<Location> {
        let Some(view) = self.local_memory.view(place) else {
            // Its layout is unknown. The ids of arrays count up from 0, so one that counts down meets none of them.
            let is_local = matches!(self.state.get(place.cell), Value::Unknown(Opaque { memory: Memory::Local, .. }));
            let is_local = is_local && self.is_device_memory(place);
            return is_local.then_some(Location::Local { array: !place.cell, offset: None, width: 1 });
        };
        let (offset, width) = self.bytes_at(view, place.path).unwrap_or((None, 1));
        Some(Location::Local { array: view.array.id, offset, width })
    }

    /// Notes that code which we do not follow can reach the local memory that a value leads to.
    pub fn let_local_escape(&mut self, value: Value<'a>) {
        if self.is_on_device() && !self.local_memory.is_unused() {
            self.escape_within(value, CALLABLE_DEPTH + 1);
        }
    }

    fn escape_within(&mut self, value: Value<'a>, depth: usize) {
        let Some(deeper) = depth.checked_sub(1) else { return };
        match value {
            Value::Either(either) => either.arms.into_iter().for_each(|arm| self.escape_within(arm, depth)),
            Value::Record(record) => record.fields.iter().for_each(|&(_, field)| self.escape_within(field, deeper)),
            Value::Pack(elements) => elements.iter().for_each(|&element| self.escape_within(element, deeper)),
            Value::Closure(closure) => {
                closure.captures.iter().for_each(|&(_, place)| self.escape_within(Value::Pointer(place), deeper))
            }
            _ => {
                let Some(place) = self.local_target(value) else { return };
                match self.local_memory.view(place) {
                    Some(view) => {
                        self.device.iter_mut().for_each(|run| _ = run.kernel.trace.escaped.insert(view.array.id))
                    }
                    None => self.escape_within(self.state.get(place.cell), deeper),
                }
            }
        }
    }
}
