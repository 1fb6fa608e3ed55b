//! Values that we do not have. Each keeps its cause, and reading the same part of one twice gives the same symbol.

use rustc_hash::FxHashMap;

use crate::analysis::Interpreter;
use crate::analysis::value::{Either, Int, Key, Opaque, Origin, Record, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Interval, Table, Term};
use crate::facts::{Cause, Member, Memory, Reason};
use crate::ir::At;
use crate::project::Decl;
use crate::semantics::is_field;

/// What a symbol stands for, which is worked out only if a size needs it.
pub enum Deferred<'a> {
    /// Its value before the loop, and after a round, with what held in that round.
    Loop { first: Option<Term>, next: Option<(Term, Vec<Term>)> },
    /// Any value that the program writes there.
    Writes(&'a Origin<'a>),
    /// A member of what code outside the project hands in. That may have filled it, or have had it from the project.
    Handed(&'a Origin<'a>),
}

/// Whose code changed a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// All that it writes to a member is among the member's writes.
    Project,
    Unseen,
}

#[derive(Default)]
pub struct Unknowns<'a> {
    count: u32,
    parts: Table<Key, Value<'a>>,
    /// For each unknown that a part was read of, how many others had been read before. A kernel's reads of
    /// elements do not count, since nothing that it learns of them outlasts it.
    first_reads: Table<(), usize>,
    reads: usize,
    /// For an unknown, those through which its holder may reach an integer: an object's members, and what a pointer
    /// was cast from.
    linked: FxHashMap<u32, Vec<&'a Opaque<'a>>>,
    deferred: FxHashMap<Term, Deferred<'a>>,
    /// For a symbol that came out of the host's floats, the integers that went into them.
    rounded: FxHashMap<Term, (Term, Cause)>,
    /// For a variable's name, the tests under which it was given a message.
    messages: FxHashMap<Atom, Vec<Term>>,
}

fn is_element(key: Key) -> bool {
    matches!(key, Key::Element(_) | Key::Index(_))
}

impl<'a> Unknowns<'a> {
    pub fn part(&self, whole: &Opaque, key: Key) -> Option<Value<'a>> {
        self.parts.get(whole.id, key).copied()
    }

    /// Those that have been read.
    pub fn members_and_elements(&self, whole: &Opaque) -> impl Iterator<Item = (Key, Value<'a>)> {
        let parts = self.parts.of_owner(whole.id).map(|(key, &part)| (key, part));
        parts.filter(|&(key, _)| is_element(key) || matches!(key, Key::Field(_)))
    }

    pub fn remember(&mut self, whole: &Opaque, key: Key, part: Value<'a>) -> Value<'a> {
        if !is_element(key) {
            self.note_read(whole);
        }
        self.part(whole, key).unwrap_or_else(|| {
            self.parts.insert(whole.id, key, part);
            part
        })
    }

    pub fn link(&mut self, holder: &Opaque, pointer: &'a Opaque<'a>) {
        self.linked.entry(holder.id).or_default().push(pointer);
    }

    pub fn linked_to(&self, holder: &Opaque) -> &[&'a Opaque<'a>] {
        self.linked.get(&holder.id).map_or(&[], Vec::as_slice)
    }

    fn note_read(&mut self, whole: &Opaque) {
        if !self.was_read(whole, self.reads) {
            self.first_reads.insert(whole.id, (), self.reads);
            self.reads += 1;
        }
    }

    pub fn reads(&self) -> usize {
        self.reads
    }

    /// Whether anything can be known of it from the first `reads` reads.
    pub fn was_read(&self, whole: &Opaque, reads: usize) -> bool {
        self.first_reads.get(whole.id, ()).is_some_and(|&first| first < reads)
    }

    pub fn note_rounded(&mut self, symbol: Term, source: Term, cause: Cause) {
        self.rounded.insert(symbol, (source, cause));
    }

    pub fn has_rounded(&self) -> bool {
        !self.rounded.is_empty()
    }

    pub fn rounded_from(&self, symbol: Term) -> Option<(Term, Cause)> {
        self.rounded.get(&symbol).copied()
    }

    pub fn note_message(&mut self, holder: Atom, tested: Term) {
        self.messages.entry(holder).or_default().push(tested);
    }

    pub fn take_messages(&mut self, holder: Atom) -> Vec<Term> {
        self.messages.remove(&holder).unwrap_or_default()
    }

    pub fn defer(&mut self, symbol: Term, meaning: Deferred<'a>) {
        self.deferred.insert(symbol, meaning);
    }

    pub fn deferred(&mut self, symbol: Term) -> Option<&mut Deferred<'a>> {
        self.deferred.get_mut(&symbol)
    }

    pub fn take_deferred(&mut self, symbol: Term) -> Option<Deferred<'a>> {
        self.deferred.remove(&symbol)
    }
}

impl<'a> Interpreter<'a> {
    pub fn symbol(&mut self, range: Interval, depends: Depends, cause: Cause) -> Term {
        let term = self.terms.symbol(range, depends);
        self.facts.causes.insert(term, cause);
        term
    }

    pub fn opaque(&mut self, ty: Ty<'a>, cause: Cause) -> Opaque<'a> {
        let memory = if cause.reason.is_from_outside_caller() { Memory::Given } else { Memory::Unknown };
        self.renewed(Opaque {
            id: 0,
            ty,
            cause,
            depends: Depends::empty(),
            trail: None,
            origin: None,
            is_closed: false,
            memory,
        })
    }

    /// Another unknown of the same kind, with parts of its own.
    pub fn renewed(&mut self, like: Opaque<'a>) -> Opaque<'a> {
        self.unknowns.count += 1;
        Opaque { id: self.unknowns.count, ..like }
    }

    pub fn unknown(&mut self, ty: Ty<'a>, reason: Reason, at: At) -> Value<'a> {
        let opaque = self.opaque(ty, self.cause(reason, at));
        self.realise(opaque)
    }

    /// An unknown number becomes a symbol at once.
    pub fn realise(&mut self, opaque: Opaque<'a>) -> Value<'a> {
        match opaque.ty {
            Ty::Int(ty) => Value::Int(self.number_of(&opaque, ty)),
            Ty::Float(ty) => self.unknown_float(ty, opaque.depends),
            Ty::Void => Value::Void,
            _ => Value::Unknown(self.keep(opaque)),
        }
    }

    pub fn number_of(&mut self, opaque: &Opaque<'a>, ty: IntType) -> Int<'a> {
        let meaning = match opaque.origin {
            Some(origin) if opaque.is_closed => Some(Deferred::Writes(origin)),
            Some(origin) if opaque.cause.reason.is_from_outside_caller() && !self.is_on_device() => {
                Some(Deferred::Handed(origin))
            }
            _ => None,
        };
        let depends = if meaning.is_some() { opaque.depends | Depends::DEFERRED } else { opaque.depends };
        let term = self.symbol(ty.range(), depends, opaque.cause);
        self.unknowns.deferred.extend(meaning.map(|meaning| (term, meaning)));
        Int { term, ty, trail: opaque.trail }
    }

    pub fn depends(&self, value: Value<'a>) -> Depends {
        match value {
            Value::Int(int) => self.terms.depends(int.term),
            Value::Float(float) => float.depends,
            Value::Unknown(opaque) => opaque.depends,
            Value::Type(ty) if let Ty::Open(opaque) = ty.plain() => opaque.depends,
            Value::Either(either) => self.terms.depends(either.condition) | self.depends(either.arms[0]),
            Value::Pointer(place) => {
                let of_key =
                    |key: &Key| if let Key::Index(index) = key { self.terms.depends(*index) } else { Depends::empty() };
                place.path.iter().map(of_key).collect()
            }
            Value::Record(record @ Record { ty: Ty::Dim3 | Ty::Range(_), .. }) => {
                record.fields.iter().map(|&(_, field)| self.depends(field)).collect()
            }
            _ => Depends::empty(),
        }
    }

    /// A new unknown in place of a value that code which we did not run may have changed.
    pub fn forgotten(&mut self, value: Value<'a>, cause: Cause, writer: Writer) -> Value<'a> {
        let base = match value {
            Value::Record(record) => record.rest,
            Value::Type(_) | Value::Pack(_) => return value,
            _ => value,
        };
        let mut fresh = self.opaque(value.ty(), cause);
        fresh.depends =
            self.depends(base) & Depends::PARAMETER | self.depends(value) & (Depends::WORK_ITEM | Depends::GROUP);
        if self.is_on_device() && matches!(value.ty(), Ty::Array(_, Some(_))) {
            fresh.depends |= Depends::PRIVATE;
        }
        fresh.is_closed = writer == Writer::Project;
        if let Value::Unknown(old) = base {
            fresh =
                Opaque { origin: old.origin, is_closed: fresh.is_closed && old.is_closed, memory: old.memory, ..fresh };
        }
        self.realise(fresh)
    }

    fn is_null(&self, pointer: &Opaque<'a>) -> bool {
        matches!(self.unknowns.part(pointer, Key::Number), Some(Value::Int(it)) if self.terms.value(it.term) == Some(0))
    }

    /// A value that code may have changed, or may only have read. What was there remains a witness.
    pub fn doubted(&mut self, value: Value<'a>, cause: Cause) -> Value<'a> {
        match value {
            Value::Int(int) => {
                // Input that may have changed is still input.
                let own = self.facts.causes.get(self.terms.bare(int.term)).filter(|own| own.reason.is_input());
                let is_guarded = || {
                    let mut symbols = self.terms.symbols(&[int.term]);
                    self.state.path.iter().any(|&held| symbols.occur_in(held))
                };
                let cause = own.copied().filter(|_| !is_guarded()).unwrap_or(cause);
                let other = self.symbol(int.ty.range(), Depends::empty(), cause);
                Value::Int(Int { term: self.terms.doubted(int.term, other), ..int })
            }
            Value::Unknown(null @ Opaque { ty: Ty::Pointer(_), .. }) if self.is_null(null) => {
                self.unknown(null.ty, cause.reason, self.decl().at())
            }
            Value::Unknown(Opaque { ty: Ty::Pointer(_) | Ty::Handle(_), .. }) => value,
            Value::Unknown(opaque) if self.unknowns.part(opaque, Key::Number).is_some() => {
                let number = self.int(value, self.decl().at());
                self.doubted(Value::Int(number), cause)
            }
            Value::Unknown(opaque @ Opaque { ty: Ty::Unknown | Ty::Open(_) | Ty::Library(_), .. }) => {
                if self.unknowns.was_read(opaque, usize::MAX) {
                    let fresh = self.renewed(*opaque);
                    Value::Unknown(self.keep(fresh))
                } else {
                    value
                }
            }
            Value::Unknown(opaque) if self.is_of_stub(value) && !self.unknowns.was_read(opaque, usize::MAX) => value,
            Value::Unset(_) | Value::Float(_) => self.forgotten(value, cause, Writer::Unseen),
            Value::Record(_) | Value::Unknown(_) | Value::Either(_) => {
                let (is_intact, kept) = match value {
                    Value::Either(either) if self.terms.is_doubt(either.condition) => {
                        (either.condition, either.arms[0])
                    }
                    _ => (self.terms.doubt(), value),
                };
                let other = self.forgotten(kept, cause, Writer::Unseen);
                self.merge(is_intact, kept, other)
            }
            _ => value,
        }
    }

    /// What a doubted object was, and the cause, while nothing has looked at what it may have become.
    pub(super) fn before_doubt(&self, value: Value<'a>) -> Option<(Value<'a>, Cause)> {
        let Value::Either(&Either { condition, arms: [kept, Value::Unknown(other)], .. }) = value else { return None };
        let is_unread = self.terms.is_doubt(condition) && !self.unknowns.was_read(other, usize::MAX);
        is_unread.then_some((kept, other.cause))
    }

    /// A stub's members have no writes but those that are run.
    pub(super) fn origin_of(&self, member: Decl<'a>) -> Option<&'a Origin<'a>> {
        (!self.semantics.is_stub(member)).then(|| self.keep(Origin::of(member)))
    }

    pub(super) fn unknown_part(&mut self, parent: &'a Opaque<'a>, key: Key) -> Value<'a> {
        if is_element(key) && !self.is_on_device() {
            self.unknowns.note_read(parent);
        }
        if let Some(known) = self.unknowns.part(parent, key) {
            return known;
        }
        if let Some(property) = self.device_property(parent, key) {
            return self.unknowns.remember(parent, key, property);
        }
        let (ty, member) = self.part_type(parent.ty, key);
        let mut child = self.renewed(Opaque { ty, ..*parent });
        let is_inside = !matches!(parent.ty, Ty::Pointer(_) | Ty::Unknown | Ty::Library(_));
        let whole = parent.origin.filter(|origin| is_inside && (member.is_none() || !is_field(origin.decl)));
        child.origin = match whole {
            Some(origin) => Some(self.keep(Origin { path: self.extended(origin.path, key), ..*origin })),
            None => member.and_then(|member| self.origin_of(member)),
        };
        if !matches!(parent.ty, Ty::Dim3 | Ty::Range(_) | Ty::NdRange(_)) {
            child.depends -= Depends::ARGUMENT;
        }
        if let Key::Index(index) = key {
            child.depends |= self.varying_ids(index) | self.terms.depends(index) & Depends::GROUP;
        }
        if parent.memory != Memory::Local && parent.memory != Memory::Given {
            child.memory = Memory::Unknown;
        }
        if is_element(key) && self.is_on_device() {
            child.cause.reason = Reason::Memory;
        }
        let value = self.realise(child);
        let is_read_only = member.is_some_and(|member| member.declared().variable.ty.constant);
        let leads_out =
            matches!(ty, Ty::Pointer(Ty::Int(_) | Ty::Class(_) | Ty::Pointer(_)) | Ty::Class(_)) && !is_read_only;
        match (value, key) {
            (Value::Int(int), Key::Field(name)) => {
                let is_of_stub = member.is_some_and(|it| self.semantics.is_stub(it));
                self.facts.members.insert(int.term, Member { name, is_of_stub })
            }
            (Value::Unknown(inner), Key::Field(_)) if leads_out && !self.is_on_device() => {
                self.unknowns.link(parent, inner)
            }
            _ => {}
        }
        self.unknowns.remember(parent, key, value)
    }
}
