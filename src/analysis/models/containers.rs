//! `vector`, `array`, `pair` and `tuple`, and the wrappers that stand for what they hold.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::eval::Usage;
use crate::analysis::value::{Int, Key, Library, Operand, Place, Ty, Value};
use crate::domain::{Depends, IntType};
use crate::facts::{Memory, Reason};
use crate::ir::{At, BinaryOp};
use crate::limits::analysis::FIELDS;

fn tuple_key(position: i128) -> Key {
    match position {
        0 => Key::Field("first".into()),
        1 => Key::Field("second".into()),
        _ => Key::at(position),
    }
}

fn is_sequence(ty: Ty) -> bool {
    matches!(ty, Ty::Array(..)) || matches!(ty.library_name(), "vector" | "array" | "initializer_list")
}

/// An element of a `vector<bool>` is a proxy, and a copy of that writes through.
pub fn gives_proxies(ty: Ty) -> bool {
    ty.library_name() == "vector" && matches!(ty.element(), Ty::Int(IntType::BOOL))
}

impl<'a> Interpreter<'a> {
    /// The calls that give back a part of a container.
    pub(super) fn container_reference(&mut self, call: &Call<'a, '_>) -> Option<Operand<'a>> {
        match (call.name, call.object, call.arguments) {
            ("at", Some(container), [index]) => {
                // It throws on a key that the map lacks.
                if container.value.ty().library_name().ends_with("map") {
                    self.may_be_listed(*index, call);
                }
                Some(self.element([container, *index], Usage::Load, call.at))
            }
            ("front" | "back", Some(container), []) if is_sequence(container.value.ty()) => {
                let position = if call.name == "back" { self.known_length(container.value)? - 1 } else { 0 };
                let index = Value::Int(self.constant(position, IntType::I64)).at(call.at);
                Some(self.element([container, index], Usage::Load, call.at))
            }
            ("emplace_back", Some(vector), _) if vector.value.ty().library_name() == "vector" => {
                let last = self.known_length(vector.value).filter(|&length| length < FIELDS as i128)?;
                self.reshape(vector, call)?;
                Some(self.lvalue(self.inside(vector.place?, Key::at(last)), call.at))
            }
            // A `variant` is kept as what it holds.
            ("get", None, &[held]) if held.value.ty().is_scalar() => Some(held),
            ("get", None, [tuple]) => {
                let position = match (*call.templates.first()?, tuple.value.ty()) {
                    (Value::Int(position), _) => self.terms.value(position.term)?,
                    (wanted, Ty::Library(own)) => {
                        own.arguments.iter().position(|&it| self.is_same_argument(it, wanted) == Some(true))? as i128
                    }
                    _ => return None,
                };
                self.tuple_part(*tuple, position)
            }
            _ => None,
        }
    }

    /// What `get` and a structured binding give.
    fn tuple_part(&mut self, tuple: Operand<'a>, position: i128) -> Option<Operand<'a>> {
        let index = usize::try_from(position).ok()?;
        let part = match tuple.value.ty() {
            Ty::Class(class) if self.members(class, "get".into()).is_some() => return None,
            Ty::Class(class) => {
                let name = self.own_fields(class).get(index)?.decl.name();
                self.member(tuple, name, tuple.at)
            }
            Ty::Dim3 => self.part_of(tuple, Key::Field(*self.runtime.axis_names.get(index)?), tuple.at),
            ty if matches!(ty.library_name(), "pair" | "tuple" | "tie") => {
                self.part_of(tuple, tuple_key(position), tuple.at)
            }
            _ => self.part_of(tuple, Key::at(position), tuple.at),
        };
        Some(if let Value::Reference(place) = part.value { self.lvalue(place, tuple.at) } else { part })
    }

    fn tuple(&mut self, ty: Ty<'a>, parts: impl Iterator<Item = Value<'a>>) -> Value<'a> {
        let fields: Vec<_> = (0..).map(tuple_key).zip(parts).collect();
        self.record(ty, &fields, Value::Unset(Ty::Unknown))
    }

    fn typed_tuple(&mut self, ty: Ty<'a>, types: &[Value<'a>], parts: &[Operand<'a>]) -> Value<'a> {
        let mut converted = Vec::new();
        for (position, &part) in parts.iter().enumerate() {
            let wanted = types.get(position).map_or(Ty::Unknown, |&wanted| self.as_marked_type(wanted));
            converted.push(match part.place {
                Some(place) if wanted.marks().is_reference => Value::Reference(place),
                _ => self.convert(part.value, wanted.plain(), part.at),
            });
        }
        self.tuple(ty, converted.into_iter())
    }

    /// `pair<int, int> p = make_pair(1.5, 2)`
    pub fn converted_tuple(&mut self, tuple: Operand<'a>, ty: Ty<'a>) -> Option<Value<'a>> {
        let (Value::Record(record), Ty::Library(wanted)) = (tuple.value, ty) else { return None };
        let is_tuple = |ty: Ty| matches!(ty.library_name(), "pair" | "tuple");
        let is_whole = record.fields.len() == wanted.arguments.len() && tuple.value.is_whole_object();
        if !is_tuple(ty) || !is_tuple(record.ty) && record.ty.library_name() != "tie" || !is_whole {
            return None;
        }
        let parts = (0..record.fields.len() as i128).map(|position| self.tuple_part(tuple, position));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        Some(self.typed_tuple(ty, wanted.arguments, &parts))
    }

    /// `std::tie(a, b) = values`
    pub fn assign_tied(&mut self, tied: Value<'a>, values: Value<'a>, at: At) -> Option<Operand<'a>> {
        let (Value::Record(record), "tie" | "tuple" | "pair") = (tied, tied.ty().library_name()) else { return None };
        let has_only_references = record.fields.iter().all(|(_, part)| matches!(part, Value::Reference(_)));
        if record.ty.library_name() != "tie" && (record.fields.is_empty() || !has_only_references) {
            return None;
        }
        for (position, &(_, target)) in (0..).zip(record.fields) {
            let Value::Reference(place) = target else { continue };
            let (old, new) = (self.lvalue(place, at), self.tuple_part(values.at(at), position));
            let new = new.map_or_else(|| self.unknown(Ty::Unknown, Reason::Memory, at), |part| part.value);
            self.overwrite(old, new, at);
        }
        Some(tied.at(at))
    }

    pub(super) fn container_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let (object, arguments) = match (call.object, call.name, call.arguments) {
            (object, "shared_from_this", []) => {
                return object.map_or(self.frame().this, |object| object.place).map(Value::Pointer);
            }
            (Some(object), ..) => (object, call.arguments),
            (None, name @ ("make_pair" | "make_tuple"), parts) => {
                let ty = self.library(name.trim_start_matches("make_").into(), &[]);
                return Some(self.typed_tuple(ty, call.templates, parts));
            }
            (None, "tie", parts) => {
                let targets = parts.iter().map(|part| part.place.map_or(part.value, Value::Reference));
                return Some(self.tuple(self.library("tie".into(), &[]), targets));
            }
            (None, "any_of" | "none_of" | "all_of" | "find_if" | "count_if", [.., test]) if call.is_standard => {
                self.may_be_listed_by(*test, call);
                return None;
            }
            (None, "count" | "find" | "binary_search", [_, _, key]) if call.is_standard => {
                self.may_be_listed(*key, call);
                return None;
            }
            (None, "distance", [first, last]) => return self.distance(first.value, last.value),
            (None, "begin" | "end" | "data" | "size", [object]) if is_sequence(object.value.ty()) => (*object, &[][..]),
            (None, _, operands) if call.qualifier == "views" => return self.adapted_range(operands, call.at),
            _ => return None,
        };
        match (call.name, object.value, arguments) {
            ("size" | "length", _, []) => self.length(object.value),
            ("empty", _, []) => {
                let operands = [self.length(object.value)?, Value::Int(self.constant(0, IntType::U64))];
                Some(self.binary(BinaryOp::Equal, operands.map(|side| side.at(call.at)), call.at))
            }
            ("count" | "contains" | "find", _, [key]) if call.is_standard => {
                self.may_be_listed(*key, call);
                None
            }
            ("data", Value::Unknown(opaque), []) if !matches!(opaque.ty, Ty::Array(..) | Ty::Class(_)) => {
                Some(object.value)
            }
            ("get", Value::Pointer(_), []) => Some(object.value),
            ("data" | "begin" | "cbegin" | "end" | "cend", _, []) => self.iterator(object, call),
            ("push_back" | "emplace_back" | "resize" | "clear" | "assign" | "insert" | "erase" | "pop_back", ..)
                if object.value.ty().library_name() == "vector" =>
            {
                self.reshape(object, call)
            }
            _ => None,
        }
    }

    /// Input that is sought among some values may be held to them, in a way that is not followed.
    fn may_be_listed(&mut self, key: Operand<'a>, call: &Call<'a, '_>) {
        if let Value::Int(key) = key.value {
            self.take_as_checked(key.term, self.cause(Reason::Call(call.name.into()), call.at));
        }
    }

    /// Likewise for what a lambda captures and compares: `[&](int size) { return size == n; }`
    fn may_be_listed_by(&mut self, test: Operand<'a>, call: &Call<'a, '_>) {
        let Value::Closure(closure) = test.value else { return };
        let compares = closure.at.tokens().any(|at| matches!(closure.home.chunk().text(at), "==" | "!="));
        for &(_, captured) in closure.captures.iter().filter(|_| compares) {
            let key = self.load(captured);
            self.may_be_listed(key.at(test.at), call);
        }
    }

    fn length(&mut self, container: Value<'a>) -> Option<Value<'a>> {
        match container {
            _ if let Some(length) = self.declared_length(container.ty()).or(self.known_length(container)) => {
                Some(Value::Int(self.constant(length, IntType::U64)))
            }
            Value::Either(either) => {
                let [a, b] = either.arms.map(|arm| self.length(arm));
                Some(self.merge(either.condition, a?, b?))
            }
            Value::Unknown(_) | Value::Record(_) => Some(self.part(container, Key::Length)),
            _ => None,
        }
    }

    fn start_of(&mut self, container: Operand<'a>) -> Option<Place<'a>> {
        match (container.value, container.place) {
            (Value::Unknown(_), _) if !matches!(container.value.ty(), Ty::Array(..)) => self.target_of(container.value),
            (_, place) => Some(self.inside(place?, Key::Element(0))),
        }
    }

    /// Code that has only a pointer to a vector's elements cannot resize it.
    pub fn keep_length(&mut self, old: Value<'a>, vector: Place<'a>) {
        if old.ty().library_name() == "vector"
            && let Value::Unknown(new) = self.load(vector)
            && let Some(length) = self.length(old)
        {
            self.unknowns.remember(new, Key::Length, length);
        }
    }

    /// Forgets the elements of a container that a library may write back to.
    pub fn lend_elements(&mut self, container: Operand<'a>) {
        let is_writable = is_sequence(container.value.ty()) && container.place.is_some_and(|place| !place.is_const);
        if is_writable && let Some(first) = self.start_of(container) {
            self.hand_over(Value::Pointer(first), self.cause(Reason::Memory, container.at));
        }
    }

    /// What is written through `sizes | views::reverse` or `views::zip(sizes, limits)` lands in the containers.
    pub fn adapted_range(&mut self, operands: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        if !operands.iter().any(|operand| is_sequence(operand.value.ty()) || self.is_view(operand.value)) {
            return None;
        }
        for &operand in operands {
            let container = operand.place.filter(|_| is_sequence(operand.value.ty()));
            self.lose_track(container.map_or(operand.value, Value::Pointer));
            self.lend_elements(operand);
            if self.is_view(operand.value) {
                self.hand_over(operand.value, self.cause(Reason::Memory, at));
            }
        }
        Some(self.unknown(Ty::Unknown, Reason::Memory, at))
    }

    /// An iterator is a pointer to an element.
    fn iterator(&mut self, container: Operand<'a>, call: &Call<'a, '_>) -> Option<Value<'a>> {
        // What is done with the device's list of sub-group sizes is followed by that mark alone.
        if !is_sequence(container.value.ty()) || self.depends(container.value).contains(Depends::OFFERED_WIDTHS) {
            return None;
        }
        let first = self.start_of(container)?;
        let first = Place {
            is_const: call.name.starts_with('c') || container.place.is_some_and(|place| place.is_const),
            ..first
        };
        if !call.name.ends_with("end") {
            return Some(Value::Pointer(first));
        }
        let length = self.length(container.value)?;
        let length = self.int(length, call.at).term;
        self.pointee(Value::Pointer(first), length).map(Value::Pointer)
    }

    /// The methods that change a vector's length.
    fn reshape(&mut self, vector: Operand<'a>, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let (place, ty, at) = (vector.place?, vector.value.ty(), call.at);
        self.note_used_by_library(ty);
        let added = match (call.name, call.arguments) {
            ("push_back", &[element]) => Some(self.copy(element, ty.element(), at)),
            ("emplace_back", arguments) => Some(self.construct(ty.element(), arguments, at)),
            _ => None,
        };
        if let (Some(element), Some(length)) =
            (added, self.known_length(vector.value).filter(|&length| length < FIELDS as i128))
        {
            self.store(self.inside(place, Key::at(length)), element);
            return Some(Value::Void);
        }
        let memory = match (call.name, call.arguments) {
            ("resize", [length, ..]) => Memory::Allocated(self.int(length.value, at).term),
            _ => Memory::Unknown,
        };
        let kept = call
            .arguments
            .iter()
            .map(|argument| argument.value)
            .filter(|value| !matches!(value, Value::Pointer(_)) || added.is_some());
        kept.chain(added).chain([vector.value]).for_each(|lost| self.lose_track(lost));
        let reshaped = self.allocation(ty, memory, at);
        self.store(place, reshaped);
        Some(self.status(call))
    }

    /// The length of a range that starts at a pointer or an iterator.
    pub fn distance(&mut self, first: Value<'a>, last: Value<'a>) -> Option<Value<'a>> {
        if let Some([first, last]) = self.positions(first, last) {
            return Some(Value::Int(Int {
                term: self.terms.binary(crate::domain::Op::Sub, last.term, first.term),
                ..first
            }));
        }
        let (Value::Unknown(range), Value::Unknown(end)) = (first, last) else { return None };
        let term = self.symbol(IntType::I64.range(), range.depends | end.depends, range.cause);
        Some(self.unknowns.remember(
            range,
            Key::DistanceTo(end.id),
            Value::Int(Int { term, ty: IntType::I64, trail: range.trail }),
        ))
    }

    pub(super) fn construct_standard(
        &mut self,
        ty: Ty<'a>,
        arguments: &[Operand<'a>],
        is_list: bool,
        at: At,
    ) -> Option<Value<'a>> {
        let Ty::Library(&Library { name, arguments: templates, .. }) = ty else { return None };
        let element = templates.first().map_or(Ty::Unknown, |&first| self.as_type(first));
        match (name.as_str(), arguments) {
            ("pair" | "tuple", [_, _, ..]) => Some(self.typed_tuple(ty, templates, arguments)),
            ("tuple", [only])
                if templates.len() == 1 && !matches!(only.value, Value::Record(_) | Value::Unknown(_)) =>
            {
                Some(self.typed_tuple(ty, templates, arguments))
            }
            ("array", [Operand { value: inner @ Value::Record(_), .. }])
                if is_list && (matches!(inner.ty(), Ty::Unknown) || inner.ty().library_name() == "array") =>
            {
                Some(self.convert(*inner, ty, at))
            }
            ("vector", &[other]) if self.is_same_type(ty, other.value.ty()) == Some(true) => {
                Some(self.copy(other, ty, at))
            }
            // The elements that a list leaves out are built by default.
            ("array", _)
                if !element.is_scalar()
                    && self.declared_length(ty).is_some_and(|length| length > arguments.len() as i128) =>
            {
                None
            }
            // Fewer entries may be the arguments of a constructor.
            ("vector", [_] | [_, _]) if is_list && !self.are_elements(element, arguments) => None,
            ("vector" | "array" | "initializer_list", [_, ..]) if is_list => Some(self.filled(ty, arguments)),
            ("vector", []) => Some(self.filled(ty, arguments)),
            ("vector", [Operand { value: Value::Int(length), .. }, filling @ ..]) => {
                filling.iter().for_each(|element| self.lose_track(element.value));
                self.note_used_by_library(element);
                Some(self.allocation(ty, Memory::Allocated(length.term), at))
            }
            ("function", [inner]) => Some(self.held_by(ty, inner.value, at)),
            ("unique_ptr" | "shared_ptr", [inner]) => {
                self.note_owned(inner.value);
                Some(self.pointer_taken_for(inner.value, ty))
            }
            _ => None,
        }
    }
}
