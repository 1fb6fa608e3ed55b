//! Loading and storing the parts of values.

use super::{Lifetime, Writer};
use crate::analysis::value::{Either, Int, Key, Opaque, Operand, Place, Record, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::domain::{IntType, Term};
use crate::facts::{Event, Memory, Reason};
use crate::ir::At;
use crate::limits::analysis::{FIELDS, FOREIGN_PLACES, PLACE_DEPTH};

impl<'a> Interpreter<'a> {
    pub fn constant(&mut self, value: i128, ty: IntType) -> Int<'a> {
        Int { term: self.terms.constant(value), ty, trail: None }
    }

    /// A null pointer is kept as the integer 0.
    pub fn null(&mut self) -> Value<'a> {
        Value::Int(self.constant(0, IntType::I32))
    }

    pub fn zero(&mut self, ty: Ty<'a>) -> Value<'a> {
        match ty {
            Ty::Int(ty) => Value::Int(self.constant(0, ty)),
            Ty::Float(ty) => self.float_constant(0.0, ty),
            Ty::Class(_) | Ty::Array(..) | Ty::Dim3 => self.record(ty, &[], Value::Void),
            _ => Value::Unset(ty),
        }
    }

    pub fn record(&self, ty: Ty<'a>, fields: &[(Key, Value<'a>)], rest: Value<'a>) -> Value<'a> {
        Value::Record(self.keep(Record { ty, fields: self.keep_all(fields), rest, places: &[] }))
    }

    pub fn key(&self, index: Term) -> Key {
        self.terms.value(index).map_or(Key::Index(index), Key::at)
    }

    pub fn index_term(&mut self, key: Key) -> Option<Term> {
        match key {
            Key::Element(position) => Some(self.terms.constant(position.into())),
            Key::Index(index) => Some(index),
            _ => None,
        }
    }

    pub fn extended(&self, path: &[Key], key: Key) -> &'a [Key] {
        let kept = path.len().min(PLACE_DEPTH);
        self.arena.alloc_slice_fill_with(kept + 1, |at| if at < kept { path[at] } else { key })
    }

    pub fn inside(&self, place: Place<'a>, key: Key) -> Place<'a> {
        self.with_path(place, self.extended(place.path, key))
    }

    /// Another place in the same cell.
    pub fn with_path(&self, place: Place<'a>, path: &'a [Key]) -> Place<'a> {
        if path.is_empty() { place.of_whole_cell() } else { Place { path: self.keep(path), view: None, ..place } }
    }

    /// The outermost object that a place is a member of, or else itself.
    pub fn whole_object(&self, place: Place<'a>) -> Place<'a> {
        let outer = place.path.iter().take_while(|key| !matches!(key, Key::Field(_))).count();
        self.with_path(place, &place.path[..outer])
    }

    /// A pointer to an element reaches the others too, in every row.
    pub fn whole_array(&self, place: Place<'a>) -> Place<'a> {
        let members = place.path.iter().rposition(|key| matches!(key, Key::Field(_))).map_or(0, |last| last + 1);
        self.with_path(place, &place.path[..members])
    }

    /// The two places that a place in a choice stands for, and what chooses.
    #[inline]
    pub fn choices(&self, place: Place<'a>) -> Option<(Term, [Place<'a>; 2])> {
        if self.state.lifetime(place.cell) == Lifetime::Choice { self.arms_of(place) } else { None }
    }

    fn arms_of(&self, place: Place<'a>) -> Option<(Term, [Place<'a>; 2])> {
        let Value::Either(Either { condition, arms: [Value::Pointer(a), Value::Pointer(b)], .. }) =
            self.state.relocated.get(&place.cell).copied().unwrap_or_else(|| self.state.get(place.cell))
        else {
            return None;
        };
        Some((*condition, [a, b].map(|&arm| place.path.iter().fold(arm, |arm, &key| self.inside(arm, key)))))
    }

    /// `condition ? a : b`, as a place.
    pub fn one_of(&mut self, condition: Term, places: [Place<'a>; 2]) -> Place<'a> {
        if places[0] == places[1] {
            return places[0];
        }
        let choice = self.keep(Either::new(condition, places.map(Value::Pointer), 2));
        let is_const = places.iter().any(|place| place.is_const);
        Place { is_const, ..self.state.allocate(Value::Either(choice), Lifetime::Choice) }
    }

    /// Makes the pointers into a cell lead into a place.
    pub fn relocate(&mut self, cell: u32, to: Place<'a>) {
        let choice = Either::new(self.terms.constant(1), [Value::Pointer(to); 2], 2);
        self.state.relocated.insert(cell, Value::Either(self.keep(choice)));
        self.state.cells[cell as usize].lifetime = Lifetime::Choice;
        if self.state.is_shared(cell) {
            let escaped = Vec::from_iter(self.state.escaped.extract_if(.., |place| place.cell == cell));
            escaped.into_iter().for_each(|place| self.lose_track(Value::Pointer(place)));
        }
    }

    #[inline]
    pub fn load(&mut self, place: Place<'a>) -> Value<'a> {
        let is_plain = self.state.lifetime(place.cell) != Lifetime::Choice && !self.state.is_abandoned(place.cell);
        if is_plain && place.path.is_empty() { self.state.get(place.cell) } else { self.load_part(place) }
    }

    fn load_part(&mut self, place: Place<'a>) -> Value<'a> {
        if let Some((condition, places)) = self.choices(place) {
            if !self.budget.tick() {
                return Value::Unset(Ty::Unknown);
            }
            let [a, b] = self.deeper(1, |this| places.map(|place| this.load(place)));
            return self.merge(condition, a, b);
        }
        let mut whole = self.state.get(place.cell);
        if self.state.is_abandoned(place.cell) {
            whole = self.doubted(whole, self.cause(Reason::Memory, self.decl().at()));
        }
        self.deep_part(whole, place.path)
    }

    /// Of a choice between objects only the parts that are asked for are merged, and not all that lies around them.
    fn deep_part(&mut self, whole: Value<'a>, path: &[Key]) -> Value<'a> {
        match (whole, path) {
            (_, []) => whole,
            (Value::Either(either), [_, _, ..]) if self.budget.tick() => {
                let [a, b] = either.arms.map(|arm| self.deep_part(arm, path));
                self.merge(either.condition, a, b)
            }
            (_, [key, deeper @ ..]) => {
                let part = self.part(whole, *key);
                self.deep_part(part, deeper)
            }
        }
    }

    pub fn lvalue(&mut self, place: Place<'a>, at: At) -> Operand<'a> {
        Operand { value: self.load(place), place: Some(place), at }
    }

    pub fn field(&mut self, value: Value<'a>, name: &str) -> Value<'a> {
        self.part(value, Key::Field(name.into()))
    }

    pub fn part(&mut self, value: Value<'a>, key: Key) -> Value<'a> {
        match value {
            Value::Record(record) => match (record.fields.iter().find(|(own, _)| *own == key), key, record.rest) {
                (Some(&(_, field)), ..) => self.as_member(field, record.ty, key),
                (None, Key::Index(index), Value::Void | Value::Unset(_) | Value::Either(_))
                    if !record.fields.is_empty() =>
                {
                    self.any_element(record, index)
                }
                // An element that was stored since may be the one that an earlier read of the rest gave.
                (None, Key::Index(_), Value::Unknown(rest)) if !self.is_on_device() => {
                    let fresh = self.renewed(*rest);
                    self.unknown_part(self.keep(fresh), key)
                }
                // A member of a base in a missing header.
                (None, Key::Field(name), Value::Void | Value::Unset(_))
                    if let Ty::Class(class) = record.ty
                        && self.field_named(class, name).is_none() =>
                {
                    self.unknown(Ty::Unknown, Reason::Memory, self.decl().at())
                }
                (None, _, Value::Void) => {
                    let (ty, _) = self.part_type(record.ty, key);
                    self.zero(ty)
                }
                (None, _, rest) => self.part(rest, key),
            },
            Value::Unset(ty) => Value::Unset(self.part_type(ty, key).0),
            Value::Unknown(opaque) => self.unknown_part(opaque, key),
            Value::Either(either) => {
                self.budget.charge(1);
                if self.budget.is_spent() {
                    return Value::Unset(Ty::Unknown);
                }
                let [a, b] = either.arms.map(|arm| self.part(arm, key));
                self.merge(either.condition, a, b)
            }
            // A pointer to one variable is an array of one.
            _ if key == Key::Element(0) => value,
            _ => self.unknown(Ty::Unknown, Reason::Memory, self.decl().at()),
        }
    }

    /// An array that the project's own code has filled holds what the project writes to that member.
    fn as_member(&mut self, field: Value<'a>, whole: Ty<'a>, key: Key) -> Value<'a> {
        match field {
            Value::Unknown(array @ Opaque { ty: Ty::Array(..), is_closed: true, origin: None, .. }) => {
                let origin = self.part_type(whole, key).1.and_then(|member| self.origin_of(member));
                Value::Unknown(self.keep(Opaque { origin, ..*array }))
            }
            _ => field,
        }
    }

    fn any_element(&mut self, record: &'a Record<'a>, index: Term) -> Value<'a> {
        let key = (address(record), index);
        if let Some(&known) = self.state.looked_up.get(&key) {
            return known;
        }
        let element = self.joined_elements(record, index);
        self.state.looked_up.extend((!self.budget.is_spent()).then_some((key, element)));
        element
    }

    fn joined_elements(&mut self, record: &'a Record<'a>, index: Term) -> Value<'a> {
        let has_gaps = self.declared_length(record.ty).is_some_and(|length| length > record.fields.len() as i128);
        let mut joined = match record.rest {
            Value::Either(_) => self.part(record.rest, Key::Index(index)),
            _ if has_gaps => self.part(Value::Record(record), Key::Element(-1)),
            _ => Value::Unset(Ty::Unknown),
        };
        self.budget.charge(record.fields.len());
        for &(key, element) in record.fields.iter().rev() {
            let Key::Element(position) = key else {
                return self.unknown(Ty::Unknown, Reason::Memory, self.decl().at());
            };
            let position = self.terms.constant(position.into());
            let chosen = self.terms.equal(index, position);
            joined = self.merge(chosen, element, joined);
        }
        joined
    }

    pub fn store(&mut self, place: Place<'a>, value: Value<'a>) {
        if let Some((condition, places)) = self.choices(place) {
            if self.budget.tick() {
                self.fork(condition, At::default(), |this, is_first| {
                    this.deeper(2, |this| this.store(places[usize::from(!is_first)], value));
                    Value::Void
                });
            }
            return;
        }
        if self.is_on_device() {
            if self.is_device_memory(place) {
                self.note_write(place, value);
                return self.record_event(Event::SharedAccess);
            }
        } else {
            self.watch_write(place, value);
            self.reach_aliases(place, value);
        }
        self.put(place, value);
    }

    /// Changes what a place holds, and nothing else.
    pub fn put(&mut self, place: Place<'a>, value: Value<'a>) {
        let updated = self.replaced(self.state.get(place.cell), place.path, value);
        self.state.set(place.cell, updated);
    }

    /// Other work-items write it too, so what one stores says nothing of what it loads.
    pub fn is_device_memory(&self, place: Place<'a>) -> bool {
        let Value::Unknown(buffer) = self.state.get(place.cell) else { return false };
        matches!(place.path.first(), Some(Key::Element(_) | Key::Index(_)))
            || buffer.memory == Memory::Local && !matches!(buffer.ty, Ty::Pointer(_))
    }

    fn reach_aliases(&mut self, place: Place<'a>, value: Value<'a>) {
        if !matches!(value, Value::Int(_) | Value::Float(_) | Value::Unknown(_)) && self.state.is_shared(place.cell) {
            self.lose_track(value);
        }
        let may_be_size = matches!(value.ty(), Ty::Int(_) | Ty::Dim3 | Ty::Class(_) | Ty::Unknown);
        if !self.state.is_shared(place.cell) || !may_be_size {
            return;
        }
        let is_foreign = self.state.lifetime(place.cell) == Lifetime::Foreign;
        let may_overlap = |other: &&Place| match (place.path.last(), other.path.last()) {
            _ if other.cell == place.cell => false,
            (Some(Key::Field(own)), Some(Key::Field(its))) => own == its,
            // A pointer that takes an index leads into an array.
            (Some(Key::Index(_) | Key::Element(1..)), None | Some(Key::Field(_))) => {
                !matches!(self.state.get(other.cell), Value::Int(_))
            }
            _ => true,
        };
        let escaped = if is_foreign { self.state.escaped_and_read() } else { Vec::new() };
        let others: Vec<Place> = self.state.foreign.iter().chain(&escaped).filter(may_overlap).copied().collect();
        let cause = self.cause(Reason::Memory, self.decl().at());
        self.budget.charge(others.len());
        others.into_iter().for_each(|other| self.doubt(other, cause));
        if !is_foreign || !matches!(value, Value::Int(_)) {
            return;
        }
        if matches!(place.path, [] | [Key::Element(0)]) {
            self.reopen_all_globals();
        }
        if !self.state.foreign.contains(&place) {
            if self.state.foreign.len() >= FOREIGN_PLACES {
                let oldest = self.state.foreign.remove(0);
                let lost = self.load(oldest);
                let lost = self.forgotten(lost, cause, Writer::Unseen);
                self.put(oldest, lost);
            }
            self.state.foreign.push(place);
        }
    }

    fn replaced(&mut self, whole: Value<'a>, path: &[Key], value: Value<'a>) -> Value<'a> {
        let Some((&key, deeper)) = path.split_first() else { return value };
        let old = if deeper.is_empty() { Value::Void } else { self.part(whole, key) };
        let new = self.replaced(old, deeper, value);
        let (fields, mut rest) = match whole {
            Value::Record(record) => (record.fields, record.rest),
            Value::Int(_) | Value::Float(_) if key == Key::Element(0) => return new,
            _ => (&[][..], whole),
        };
        self.budget.charge(fields.len() / 2);
        let mut kept: Vec<_> =
            fields.iter().copied().filter(|&(own, _)| own != key && !matches!(own, Key::Index(_))).collect();
        let overlaps = self.is_union(whole.ty());
        if matches!(key, Key::Index(_)) || kept.len() >= FIELDS || overlaps {
            kept.drain(..).map(|(_, lost)| lost).chain([new]).for_each(|lost| self.lose_track(lost));
            let writer = if overlaps { Writer::Unseen } else { Writer::Project };
            rest = self.forgotten(whole, self.cause(Reason::Memory, self.decl().at()), writer);
        } else if self.is_in_anonymous_member(whole.ty(), key) {
            kept.retain(|&(other, _)| !self.is_in_anonymous_member(whole.ty(), other));
        }
        kept.push((key, self.fitted_to_field(whole.ty(), key, new)));
        self.record(whole.ty(), &kept, rest)
    }

    /// The members of `union { int a; float b; };` are no fields of the class around it, and overlap.
    fn is_in_anonymous_member(&mut self, whole: Ty<'a>, key: Key) -> bool {
        matches!((whole, key), (Ty::Class(class), Key::Field(name))
            if self.field_named(class, name).is_none() && self.has_anonymous_member(class))
    }
}
