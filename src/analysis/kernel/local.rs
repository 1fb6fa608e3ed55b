//! Where a place lies in local memory, in bytes, since scratch space is carved up and recast.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Key, Opaque, Operand, Place, Ty, Value};
use crate::domain::{Depends, IntType, Op, Term};
use crate::facts::dataflow::Location;
use crate::facts::trace::{Length, LocalArray};
use crate::facts::{KernelId, Memory, Reason};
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
    /// Its type stands for one whose methods we do not follow.
    is_stand_in: bool,
}

fn innermost(ty: Ty) -> Ty {
    if let Ty::Array(&element, _) = ty { innermost(element) } else { ty }
}

/// `std::array`, which is followed as a plain array.
fn gets_stand_in(declared: Ty) -> bool {
    innermost(declared).library_name() == "array"
}

/// What makes two views those of one array.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Dynamic,
    /// Each instance of a function has one copy of a shared variable, however often it is called.
    Declared(Instantiation, Term),
    Accessor(u32),
    /// Part of an array, seen as elements of unknown size.
    Part(u32, Term),
    /// A library's scratch space, by the way to it. Its layout is opaque, so it meets no other use of those bytes.
    Scratch(u32, Term, Vec<Key>),
}

/// A position in [`LocalMemory::instances`].
type Instantiation = usize;

#[derive(Default)]
pub struct LocalMemory<'a> {
    /// Each shared variable, with the template arguments under which it was declared.
    instances: Vec<(KernelId, Vec<Value<'a>>)>,
    views: FxHashMap<u32, View<'a>>,
    ids: FxHashMap<Identity, u32>,
    proxies: FxHashSet<u32>,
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
    fn has_known_elements(&mut self, ty: Ty<'a>) -> bool {
        self.bytes_of(innermost(ty)).is_some()
    }

    /// A shared variable, or the launch's dynamic bytes as an array.
    pub fn declare_shared(&mut self, ty: Ty<'a>, at: At, is_dynamic: bool) -> Place<'a> {
        let value = self.shared_variable(ty, at, is_dynamic);
        let place = self.state.allocate(value, Lifetime::Lasting);
        self.place_in_local_memory(place, ty, at, is_dynamic);
        place
    }

    /// What a library's call allocates. A type that we do not have may be an array, so its uses are not followed.
    pub fn shared_object(&mut self, ty: Ty<'a>, at: At) -> Place<'a> {
        let place = self.declare_shared(ty, at, false);
        if matches!(self.followed_type(ty), Ty::Unknown | Ty::Open(_)) {
            self.local_memory.views.remove(&place.cell);
        }
        place
    }

    /// Makes a cell that of a shared variable.
    pub fn place_in_local_memory(&mut self, place: Place<'a>, ty: Ty<'a>, at: At, is_dynamic: bool) {
        let (is_stand_in, (ty, own_length)) = (gets_stand_in(ty), self.type_and_length(ty));
        let (zero, chunk) = (self.terms.constant(0), self.decl().chunk());
        let bytes = self.stride(ty);
        let (identity, length) = match is_dynamic {
            true => (Identity::Dynamic, Length::Dynamic),
            false => (Identity::Declared(self.instantiation(kernel_id(chunk, at)), bytes.unwrap_or(zero)), own_length),
        };
        let array = LocalArray { id: self.local_memory.id(identity), span: self.span(at), length };
        let whole = View { array, ty, start: Some(zero), is_volatile: self.says_volatile(), is_stand_in };
        let view = if is_dynamic { self.seen_as(whole, ty) } else { whole };
        self.local_memory.views.insert(place.cell, view);
    }

    /// Two calls are of one instance unless some template argument is known to differ, or is named differently.
    fn instantiation(&mut self, variable: KernelId) -> Instantiation {
        let of_class = self.frame().class.into_iter().flat_map(|class| class.bindings);
        let bound = self.frame().bindings().iter().chain(of_class).map(|&(_, value)| value);
        // Each lambda has a type of its own.
        let lambdas =
            self.frame().entry.arguments.iter().map(|it| it.value).filter(|it| matches!(it, Value::Closure(_)));
        let own = Vec::from_iter(bound.chain(lambdas));
        let may_be_same = |pair: (&Value<'a>, &Value<'a>)| match pair {
            (Value::Closure(a), Value::Closure(b)) => std::ptr::eq(a.lambda, b.lambda),
            (&a, &b) => self
                .is_same_argument(a, b)
                .unwrap_or_else(|| self.as_marked_type(a).library_name() == self.as_marked_type(b).library_name()),
        };
        let is_same = |(declared, other): &(KernelId, Vec<Value<'a>>)| {
            *declared == variable && other.len() == own.len() && own.iter().zip(other).all(may_be_same)
        };
        self.local_memory.instances.iter().position(is_same).unwrap_or_else(|| {
            self.local_memory.instances.push((variable, own));
            self.local_memory.instances.len() - 1
        })
    }

    /// The type that an array is followed as, and the bytes that it is held to. A specialisation may have more than
    /// the primary that stands for it.
    fn type_and_length(&mut self, declared: Ty<'a>) -> (Ty<'a>, Length) {
        let followed = self.followed_type(declared);
        let bytes = self.stride(followed).filter(|_| !self.is_undecided(innermost(declared)));
        (followed, bytes.map_or(Length::Unknown, Length::Bytes))
    }

    /// Whether a view has members that we laid out ourselves, so that a write may set others than it seems to.
    pub(super) fn has_nominal_members(&mut self, view: View<'a>) -> bool {
        view.is_stand_in || matches!(innermost(view.ty), Ty::Class(_)) && !self.has_known_elements(view.ty)
    }

    fn local_unknown(&mut self, ty: Ty<'a>, at: At) -> &'a Opaque<'a> {
        let handle = self.opaque(ty, self.cause(Reason::Memory, at));
        self.keep(Opaque { memory: Memory::Local, ..handle })
    }

    /// A local accessor, with the elements that its indices lead to. `counts` has its first dimension first.
    pub fn accessor_of(&mut self, ty: Ty<'a>, element: Ty<'a>, counts: &[Term], at: At) -> Value<'a> {
        let (accessor, is_stand_in) = (self.local_unknown(ty, at), gets_stand_in(element));
        let all = counts.iter().rev().fold(element, |inner, &count| Ty::Array(self.keep(inner), Some(count)));
        let (ty, length) = self.type_and_length(all);
        let array =
            LocalArray { id: self.local_memory.id(Identity::Accessor(accessor.id)), span: self.span(at), length };
        let start = Some(self.terms.constant(0));
        let first = self.first_element(View { array, ty, start, is_volatile: false, is_stand_in }, at);
        self.unknowns.remember(accessor, Key::Pointee, first);
        Value::Unknown(accessor)
    }

    /// An object that is used as the one that it holds, as an accessor of no dimensions is.
    pub fn local_proxy(&mut self, ty: Ty<'a>, held: Ty<'a>, at: At) -> Value<'a> {
        // Its conversion to a pointer would be taken for its address.
        if let Ty::Pointer(_) = held {
            return self.local_buffer(ty, at);
        }
        let one = self.terms.constant(1);
        let proxy = self.accessor_of(ty, held, &[one], at);
        if let Value::Unknown(proxy) = proxy {
            self.local_memory.proxies.insert(proxy.id);
        }
        proxy
    }

    /// Likewise for an object that has its place already.
    pub fn proxy_for(&mut self, held: Place<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        let proxy = self.local_unknown(ty, at);
        self.unknowns.remember(proxy, Key::Pointee, Value::Pointer(held));
        self.local_memory.proxies.insert(proxy.id);
        Value::Unknown(proxy)
    }

    pub fn is_proxy(&self, value: Value) -> bool {
        matches!(value, Value::Unknown(it) if it.memory == Memory::Local && self.local_memory.proxies.contains(&it.id))
    }

    /// Handing a proxy on reads nothing.
    pub fn hand_on_proxy(&mut self, operand: Operand<'a>) {
        if let Some(place) = operand.place.filter(|_| self.is_proxy(operand.value)) {
            self.take_back_read(place);
        }
    }

    /// A proxy for an array is that array. Any other keeps its value, for its methods, and takes its object's place.
    pub fn through_proxy(&mut self, proxy: Operand<'a>) -> Operand<'a> {
        let Some(place) = self.local_target(proxy.value) else { return proxy };
        // Not every conversion of it is followed.
        self.let_local_escape(proxy.value);
        let held = self.lvalue(place, proxy.at);
        if let Ty::Array(..) = held.value.ty() { held } else { Operand { value: proxy.value, ..held } }
    }

    fn first_element(&mut self, view: View<'a>, at: At) -> Value<'a> {
        let elements = self.local_unknown(view.ty, at);
        let cell = self.state.allocate(Value::Unknown(elements), Lifetime::Lasting);
        self.local_memory.views.insert(cell.cell, view);
        Value::Pointer(self.inside(cell, Key::Element(0)))
    }

    /// The element that stands for the scratch space behind a pointer, if all work-items and rounds have the same one.
    pub(super) fn scratch_element(&mut self, scratch: Value<'a>, at: At) -> Option<Place<'a>> {
        let place = self.local_target(scratch)?;
        let view = self.local_memory.view(place)?;
        let start = view.start.filter(|&start| self.stays_put(start))?;
        if place.path.iter().any(|key| matches!(key, Key::Index(index) if !self.stays_put(*index))) {
            return None;
        }
        let id = self.local_memory.id(Identity::Scratch(view.array.id, start, place.path.to_vec()));
        let (array, ty) =
            (LocalArray { id, length: Length::Scratch, ..view.array }, Ty::Array(&Ty::Int(IntType::I8), None));
        let start = Some(self.terms.constant(0));
        let first = self.first_element(View { array, ty, start, is_volatile: false, is_stand_in: true }, at);
        self.local_target(first)
    }

    fn stays_put(&self, offset: Term) -> bool {
        !self.terms.depends(offset).intersects(Depends::WORK_ITEM | Depends::LOOP)
    }

    /// Bytes as another type. Where a size is unknown, they count as an array of their own.
    fn seen_as(&mut self, view: View<'a>, ty: Ty<'a>) -> View<'a> {
        if self.has_known_elements(ty) && self.has_known_elements(view.ty) {
            return View { ty, ..view };
        }
        let (start, zero) = (view.start.filter(|&start| self.stays_put(start)), self.terms.constant(0));
        let id = start.map_or(view.array.id, |start| self.local_memory.id(Identity::Part(view.array.id, start)));
        self.device.iter_mut().for_each(|run| run.kernel.trace.escaped.extend([view.array.id, id]));
        View { array: LocalArray { id, length: Length::Unknown, ..view.array }, ty, start: start.map(|_| zero), ..view }
    }

    /// A pointer into local memory, as one to another type.
    pub fn recast_local(&mut self, pointer: Value<'a>, element: Ty<'a>, at: At) -> Option<Value<'a>> {
        let place = self.local_target(pointer)?;
        let view = self.local_memory.view(place)?;
        let (start, own) = self.locate(view, place.path);
        let is_element = matches!(
            place.path,
            [Key::Element(_) | Key::Index(_)] | [.., Key::Field(_), Key::Element(_) | Key::Index(_)]
        );
        let element = self.followed_type(element);
        let is_same = match (own, element) {
            (Ty::Unknown | Ty::Open(_), Ty::Unknown | Ty::Open(_)) => true,
            (Ty::Class(own), Ty::Class(other)) if own.decl.is(other.decl) => {
                self.is_same_type(Ty::Class(own), element) != Some(false)
            }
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
    pub fn local_target(&self, pointer: Value<'a>) -> Option<Place<'a>> {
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
            let (distance, inner) = match (ty, self.index_term(key)) {
                (Ty::Array(&element, _), Some(index)) => {
                    (self.stride(element).map(|each| self.terms.binary(Op::Mul, index, each)), element)
                }
                (_, Some(_)) => (None, ty.element()),
                (_, None) => self.member_in(ty, key),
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
            return is_local.then_some(Location::Local {
                array: !place.cell,
                length: Length::Unknown,
                offset: None,
                width: 1,
            });
        };
        let (offset, width) = self.bytes_at(view, place.path).unwrap_or((None, 1));
        Some(Location::Local { array: view.array.id, length: view.array.length, offset, width })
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
