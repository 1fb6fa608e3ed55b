//! A stub's class with a member `identity` is a handle, and its copies are one object: after `y = x; y.resize_(n)`,
//! `x` has another size too. Copies are kept as values, so a change has to seek them out.

use rustc_hash::FxHashSet;

use crate::analysis::eval::Invocation;
use crate::analysis::state::Writer;
use crate::analysis::types::Special;
use crate::analysis::value::{Key, Place, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::domain::Term;
use crate::facts::Cause;
use crate::limits::analysis::PLACE_DEPTH;
use crate::project::Decl;
use crate::semantics::IDENTITY;

/// A handle, and the way to it from the value that holds it.
struct Held<'a> {
    path: Vec<Key>,
    handle: Value<'a>,
}

/// One search through values, many of which share their parts.
#[derive(Default)]
struct Search<'a> {
    found: Vec<Held<'a>>,
    path: Vec<Key>,
    without: FxHashSet<usize>,
}

impl<'a> Interpreter<'a> {
    /// Those of a call's handles that one of some functions may change.
    pub fn handles_changed_by(&self, call: &Invocation<'a, '_>, callees: &[Decl<'a>]) -> Vec<Value<'a>> {
        if !self.semantics.has_handles(self.decl().unit) {
            return Vec::new();
        }
        let handles = self.handles_in(call.arguments.iter().map(|it| it.value).chain(call.this.map(Value::Pointer)));
        let may_change = !handles.is_empty() && callees.iter().any(|&it| self.semantics.may_change_handles(it));
        if may_change { handles } else { Vec::new() }
    }

    /// The handles that some values are, hold or point to.
    pub(super) fn handles_in(&self, values: impl IntoIterator<Item = Value<'a>>) -> Vec<Value<'a>> {
        let mut search = Search::default();
        for value in values.into_iter().filter(|_| !self.is_on_device()) {
            let value = match value {
                Value::Pointer(place) | Value::Reference(place) => self.state.peek(place.cell),
                _ => value,
            };
            self.seek_handles(value, &mut search);
        }
        search.found.into_iter().map(|held| held.handle).collect()
    }

    /// Forgets the `mutable` members of some handles and of all their copies.
    pub fn change_copies(&mut self, handles: &[Value<'a>], cause: Cause) {
        let identities = Vec::from_iter(handles.iter().filter_map(|&handle| match self.field(handle, IDENTITY) {
            Value::Int(identity) => Some(identity.term),
            _ => None,
        }));
        self.copies_with(&identities).into_iter().for_each(|copy| self.change_handle(copy, cause));
    }

    /// Likewise for the handles in one cell alone.
    pub(super) fn change_handles_at(&mut self, cell: Place<'a>, cause: Cause) {
        for (place, _) in self.handles_at(cell.cell, &mut Search::default()) {
            self.change_handle(place, cause);
        }
    }

    fn handles_at(&self, cell: u32, search: &mut Search<'a>) -> Vec<(Place<'a>, Value<'a>)> {
        self.seek_handles(self.state.peek(cell), search);
        let placed = |Held { path, handle }| (self.with_path(Place::of(cell), self.keep_all(&path)), handle);
        search.found.drain(..).map(placed).collect()
    }

    fn change_handle(&mut self, handle: Place<'a>, cause: Cause) {
        let Ty::Class(class) = self.load(handle).ty() else { return };
        for field in self.own_fields(class).into_iter().filter(|field| Special::MutableMember.is(field.decl)) {
            self.forget(self.inside(handle, field.key), cause, Writer::Unseen);
        }
    }

    fn copies_with(&self, identities: &[Term]) -> Vec<Place<'a>> {
        let (mut search, mut copies) = (Search::default(), Vec::new());
        let mut wanted = self.terms.symbols(identities);
        for cell in 0..self.state.cell_count() {
            for (place, handle) in self.handles_at(cell, &mut search) {
                if self.known_identity(handle).is_some_and(|identity| wanted.occur_in(identity)) {
                    copies.push(place);
                }
            }
        }
        copies.dedup();
        copies
    }

    /// An identity that nothing has read is no other handle's.
    fn known_identity(&self, handle: Value<'a>) -> Option<Term> {
        let key = Key::Field(IDENTITY.into());
        let identity = match handle {
            Value::Record(record) => match record.fields.iter().find(|&&(own, _)| own == key) {
                Some(&(_, identity)) => identity,
                None => return self.known_identity(record.rest),
            },
            Value::Unknown(opaque) => self.unknowns.part(opaque, key)?,
            _ => return None,
        };
        if let Value::Int(identity) = identity { Some(identity.term) } else { None }
    }

    fn is_handle(&self, ty: Ty<'a>) -> bool {
        matches!(ty, Ty::Class(class) if self.semantics.is_stub(class.decl) && class.decl.member(IDENTITY.into()).next().is_some())
    }

    fn seek_handles(&self, value: Value<'a>, search: &mut Search<'a>) {
        let own = match value {
            Value::Record(record) => address(record),
            Value::Either(either) => address(either),
            Value::Unknown(opaque) => address(opaque),
            _ => return,
        };
        if search.path.len() > PLACE_DEPTH || search.without.contains(&own) {
            return;
        }
        let before = search.found.len();
        match value {
            Value::Either(either) => either.arms.into_iter().for_each(|arm| self.seek_handles(arm, search)),
            _ if self.is_handle(value.ty()) => search.found.push(Held { path: search.path.clone(), handle: value }),
            Value::Record(record) => {
                self.seek_among(record.fields.iter().copied(), search);
                self.seek_handles(record.rest, search);
            }
            Value::Unknown(opaque) => self.seek_among(self.unknowns.members_and_elements(opaque), search),
            _ => {}
        }
        if search.found.len() == before {
            search.without.insert(own);
        }
    }

    fn seek_among(&self, parts: impl Iterator<Item = (Key, Value<'a>)>, search: &mut Search<'a>) {
        for (key, part) in parts {
            search.path.push(key);
            self.seek_handles(part, search);
            search.path.pop();
        }
    }
}
