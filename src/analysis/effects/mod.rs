//! Code that is not run, whether passed over, unseen, unparsed or over budget, is known by its effects. They all go
//! through [`Interpreter::havoc`], which only ever widens what is known.

mod calls;
mod checks;
mod code;
mod handles;
mod implicit;
mod results;
mod shared;
mod slice;

use super::Interpreter;
use super::state::{Lifetime, Writer};
use super::value::{Closure, Key, Opaque, Place, Ty, Value};
use crate::facts::{Cause, Event, Memory, Reason};
use crate::limits::analysis::CALLABLE_DEPTH;
use crate::project::Decl;

/// The globals that some code may write.
#[derive(Default)]
enum Globals<'a> {
    #[default]
    None,
    /// Those that kernels share with the host.
    Managed,
    /// Those that these functions, or their callees, name.
    NamedBy(Vec<Decl<'a>>),
    All,
}

#[derive(Default)]
struct Effects<'a> {
    written: Vec<Place<'a>>,
    /// Places that it writes, or else only reads: no declaration tells.
    doubted: Vec<Place<'a>>,
    /// It may write whatever these lead to, and call the lambdas among them.
    handed: Vec<Value<'a>>,
    /// Handles that it may change, with all their copies.
    handles: Vec<Value<'a>>,
    /// Places whose address it takes.
    aliased: Vec<Place<'a>>,
    /// It may keep what it is given, and write it when it is next called.
    keeps: bool,
    /// It may write what earlier code kept.
    reaches_escaped: bool,
    globals: Globals<'a>,
}

impl<'a> Interpreter<'a> {
    fn havoc(&mut self, effects: Effects<'a>, cause: Cause, writer: Writer) {
        effects.aliased.iter().for_each(|&place| self.let_escape(place));
        if effects.reaches_escaped && !self.is_on_device() {
            self.doubt_escaped(cause);
            // Code that may be any may be a lambda that holds `this`.
            if let (Globals::All, Some(this)) = (&effects.globals, self.frame().this) {
                let stored = self.state.foreign().iter().copied().filter(|place| place.cell == this.cell);
                Vec::from_iter(stored).into_iter().for_each(|place| self.doubt(place, cause));
            }
        }
        self.budget.charge(effects.written.len() + effects.doubted.len());
        let mut handed = effects.handed;
        handed
            .extend(effects.written.iter().chain(&effects.doubted).map(|&place| self.load(place)).collect::<Vec<_>>());
        if effects.keeps {
            effects.written.iter().chain(&effects.doubted).for_each(|&place| self.let_escape(place));
        }
        for value in handed {
            self.lose_code(value);
            if effects.keeps {
                self.lose_addresses(value, CALLABLE_DEPTH);
            }
            self.reach_through(value, cause, writer, CALLABLE_DEPTH);
        }
        if !effects.handles.is_empty() {
            self.change_copies(&effects.handles, cause);
        }
        effects.written.into_iter().for_each(|place| self.forget(place, cause, writer));
        effects.doubted.into_iter().for_each(|place| self.doubt(place, cause));
        if !self.is_on_device() && !matches!(effects.globals, Globals::None) {
            self.reopen_globals(&effects.globals);
        }
    }

    pub fn doubt_escaped(&mut self, cause: Cause) {
        let places = self.state.escaped_and_read();
        self.budget.charge(places.len() + self.state.escaped().len() / 16);
        places.iter().for_each(|&place| self.doubt(place, cause));
        self.state.note_doubted(&places);
    }

    pub fn reopen_all_globals(&mut self) {
        self.reopen_globals(&Globals::All);
    }

    fn reopen_globals(&mut self, written: &Globals<'a>) {
        self.budget.charge(self.globals.mutable().len() / 16);
        for position in 0..self.globals.mutable().len() {
            if self.state.is_unread(self.globals.mutable()[position].place.cell) {
                continue;
            }
            let global = self.globals.mutable()[position];
            let may_be_written = match (written, global.name) {
                (Globals::Managed, _) => global.is_managed,
                (Globals::NamedBy(functions), Some(name)) if !global.is_written_unnamed && !global.is_managed => {
                    functions.iter().any(|&function| self.semantics.may_write(function, name))
                }
                _ => true,
            };
            if may_be_written {
                let fresh = self.renewed(global.unknown);
                let fresh = self.realise(fresh);
                self.state.set(global.place.cell, fresh);
                self.state.note_doubted(&[global.place]);
            }
        }
    }

    /// Forgets what lies behind a pointer that a library's call is given.
    pub fn hand_over(&mut self, value: Value<'a>, cause: Cause) {
        self.reach_through(value, cause, Writer::Unseen, CALLABLE_DEPTH);
    }

    fn reach_through(&mut self, value: Value<'a>, cause: Cause, writer: Writer, depth: usize) {
        self.let_local_escape(value);
        let leads_nowhere = match value {
            Value::Unknown(pointer) => {
                self.unknowns.part(pointer, Key::Pointee).is_none() && self.unknowns.linked_to(pointer).is_empty()
            }
            _ => matches!(value, Value::Int(_) | Value::Float(_)),
        };
        if leads_nowhere {
            return;
        }
        let Some(deeper) = depth.checked_sub(1).filter(|_| self.budget.tick()) else {
            return self.lose_track(value);
        };
        match value {
            Value::Pointer(place) | Value::Reference(place) => {
                let whole = self.whole_array(place);
                if self.is_on_device() && matches!(self.state.get(place.cell), Value::Unknown(_)) {
                    return;
                }
                let old = self.load(whole);
                self.forget(whole, cause, writer);
                if whole != place {
                    self.keep_length(old, whole);
                }
                self.reach_through(old, cause, writer, deeper);
            }
            Value::Unknown(pointer) => {
                if let Some(first @ Value::Pointer(_)) = self.unknowns.part(pointer, Key::Pointee) {
                    self.reach_through(first, cause, writer, depth);
                }
                for linked in self.unknowns.linked_to(pointer).to_vec() {
                    self.reach_through(Value::Unknown(linked), cause, writer, deeper);
                }
            }
            Value::Either(either) => {
                either.arms.into_iter().for_each(|arm| self.reach_through(arm, cause, writer, depth))
            }
            Value::Record(record) => {
                let rest = Some(record.rest).filter(|rest| matches!(rest, Value::Unknown(_)));
                let parts = record.fields.iter().map(|&(_, field)| field).chain(rest);
                parts.for_each(|part| self.reach_through(part, cause, writer, depth))
            }
            Value::Pack(elements) => {
                elements.iter().for_each(|&element| self.reach_through(element, cause, writer, depth))
            }
            Value::Closure(closure) if !self.is_on_device() => {
                if closure.is_kernel() {
                    self.share(value, cause);
                }
                self.deeper(32, |this| this.call_unseen_times(closure, cause))
            }
            _ => {}
        }
    }

    pub fn forget(&mut self, place: Place<'a>, cause: Cause, writer: Writer) {
        self.change_unseen(place, cause, &mut |this, old| this.forgotten(old, cause, writer));
    }

    /// A kernel's unseen callees are the toolkit's, which take numbers by value.
    pub fn doubt(&mut self, place: Place<'a>, cause: Cause) {
        self.change_unseen(place, cause, &mut |this, old| match old {
            _ if !this.is_on_device() => this.doubted(old, cause),
            Value::Unset(_) | Value::Record(_) => this.forgotten(old, cause, Writer::Unseen),
            _ => old,
        });
    }

    fn change_unseen(
        &mut self,
        place: Place<'a>,
        cause: Cause,
        change: &mut dyn FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) {
        if place.is_const {
            return;
        }
        if let Some((_, places)) = self.choices(place).filter(|_| self.budget.tick()) {
            return self
                .deeper(2, |this| places.into_iter().for_each(|place| this.change_unseen(place, cause, change)));
        }
        self.take_back_read(place);
        self.let_local_escape(Value::Pointer(place));
        self.watch_unseen_write(place, cause);
        let old = self.load(place);
        let new = change(self, old);
        match self.is_on_device() {
            _ if new.is(old) => {}
            true if matches!(self.state.get(place.cell), Value::Unknown(Opaque { memory: Memory::Local, .. })) => {
                self.record_event(Event::SharedAccess)
            }
            true => self.store(place, new),
            false => self.put(place, new),
        }
        let may_be_variable =
            matches!(place.path, [] | [Key::Element(0)]) && matches!(new.ty(), Ty::Int(_) | Ty::Unknown);
        if may_be_variable && self.state.lifetime(place.cell) == Lifetime::Foreign && !self.is_on_device() {
            self.doubt_escaped(cause);
        }
    }

    /// Notes that a value goes where we cannot follow it.
    pub fn lose_track(&mut self, value: Value<'a>) {
        self.let_local_escape(value);
        if !matches!(value, Value::Int(_) | Value::Float(_) | Value::Unset(_) | Value::Void) && !self.is_on_device() {
            self.lose_code(value);
            self.lose_addresses(value, CALLABLE_DEPTH);
        }
    }

    fn lose_addresses(&mut self, value: Value<'a>, depth: usize) {
        match value {
            Value::Pointer(place) | Value::Reference(place) => {
                let target = self.state.get(place.cell);
                self.let_escape(self.whole_array(place));
                if depth > 0 && place.path.is_empty() {
                    self.lose_addresses(target, depth - 1);
                }
            }
            Value::Either(either) => either.arms.into_iter().for_each(|arm| self.lose_addresses(arm, depth)),
            Value::Record(record) if self.budget.tick() => {
                record.fields.iter().for_each(|&(_, field)| self.lose_addresses(field, depth))
            }
            Value::Pack(elements) => elements.iter().for_each(|&element| self.lose_addresses(element, depth)),
            Value::Closure(closure) => {
                self.task.note_may_be_called(closure);
                self.let_captures_escape(closure);
            }
            _ => {}
        }
    }

    /// Whoever keeps a lambda can write what it writes.
    fn let_captures_escape(&mut self, closure: &'a Closure<'a>) {
        let uses = closure.lambda.body.uses(&closure.lambda.signature);
        let is_written = |name| {
            uses.touches.iter().any(|touch| touch.name == name && self.semantics.may_change(closure.home, touch))
        };
        let written: Vec<Place> = closure
            .captures
            .iter()
            .filter(|&&(name, place)| !place.is_const && is_written(name))
            .map(|&(_, place)| place)
            .collect();
        if let Some(this) = closure.this.filter(|_| self.budget.tick()) {
            let effects = self.in_closure(closure, |inner| inner.effects_of(uses));
            effects
                .written
                .into_iter()
                .filter(|place| place.cell == this.cell)
                .for_each(|place| self.let_escape(place));
        }
        for place in written {
            self.let_escape(place);
            if let pointer @ (Value::Pointer(_) | Value::Either(_) | Value::Record(_)) = self.load(place) {
                self.lose_addresses(pointer, CALLABLE_DEPTH);
            }
        }
    }

    /// Only what may hold a size is worth remembering.
    fn let_escape(&mut self, place: Place<'a>) {
        if place.is_const || self.is_on_device() {
            return;
        }
        if let Some((_, places)) = self.choices(place).filter(|_| self.budget.tick()) {
            return self.deeper(2, |this| places.into_iter().for_each(|place| this.let_escape(place)));
        }
        // Any element may be meant.
        let fixed = place.path.iter().take_while(|key| !matches!(key, Key::Index(_))).count();
        let (place, whole) = (self.with_path(place, &place.path[..fixed]), self.state.get(place.cell));
        let is_data = matches!(
            whole.ty(),
            Ty::Float(_) | Ty::Pointer(_) | Ty::Array(Ty::Float(_), _) | Ty::Array(_, None) | Ty::Library(_)
        ) && !matches!(whole, Value::Record(_));
        // Other code can reach a foreign object anyway, but now it can write this member without its name.
        if self.state.lifetime(place.cell) == Lifetime::Foreign || !is_data && self.state.escape(place) {
            self.watch_unseen_write(place, self.cause(Reason::Memory, self.decl().at()));
        }
    }
}
