//! Initialisers and constructors.

use super::{Invocation, unknown_pack_in};
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::types::{Field, Special};
use crate::analysis::value::{Class, Function, Int, Key, Opaque, Operand, Place, Record, Ty, Value};
use crate::domain::{IntType, Op, Overflow};
use crate::facts::Reason;
use crate::ir::{At, Base, ExprKind, Initialiser, Variable};
use crate::limits::analysis::{FIELDS, HELPER_STEPS};
use crate::project::Decl;
use crate::semantics::accepts;
use crate::syntax::ItemKind;

/// The parts of a new object that need no initialiser of their own.
#[derive(Default)]
pub(super) struct Supplied<'a> {
    pub bases: Vec<&'a Class<'a>>,
    pub members: Vec<(Key, Value<'a>)>,
}

/// The braced list that is the only argument.
pub(super) fn braced<'a>(arguments: &[Operand<'a>]) -> Option<&'a Record<'a>> {
    match arguments {
        [Operand { value: Value::Record(list @ Record { ty: Ty::Unknown, rest: Value::Void, .. }), .. }] => Some(list),
        _ => None,
    }
}

fn entries<'a>(list: &'a Record<'a>, at: At) -> Vec<Operand<'a>> {
    let entry = |(position, &(_, value))| Operand { value, place: list.places.get(position).copied().flatten(), at };
    list.fields.iter().enumerate().map(entry).collect()
}

/// `Class(std::initializer_list<T>)`
fn takes_list(constructor: &Decl) -> bool {
    let first = constructor.declared().signature.parameters.first().map(|first| &first.ty.base);
    matches!(first, Some(Base::Named(path)) if path.last.name == "initializer_list") && accepts(*constructor, 1)
}

impl<'a> Interpreter<'a> {
    pub fn initial_value(&mut self, ty: Ty<'a>, variable: &'a Variable) -> Value<'a> {
        match &variable.initialiser {
            Initialiser::Value(value) => {
                let operand = self.operand(value);
                if let (Ty::Unknown | Ty::Open(_), Value::Int(int)) = (ty, operand.value) {
                    self.note_holder(int, None, variable.at);
                }
                match ty {
                    Ty::Float(_) => self.cast(operand, ty, operand.at),
                    _ => self.copy(operand, ty, variable.at),
                }
            }
            Initialiser::Arguments(arguments) => {
                let arguments = self.operands(arguments);
                self.construct(ty, &arguments, variable.at)
            }
            Initialiser::None => self.default_value(ty, variable.at),
        }
    }

    fn default_value(&mut self, ty: Ty<'a>, at: At) -> Value<'a> {
        match ty {
            Ty::Class(class) => self.construct_class(class, &[], Value::Unset(ty), at),
            Ty::Dim3 | Ty::Library(_) | Ty::Handle(_) => self.construct(ty, &[], at),
            Ty::Array(Ty::Class(_), _) => {
                self.note_used_by_library(ty);
                self.forgotten(Value::Unset(ty), self.cause(Reason::Memory, at), Writer::Project)
            }
            Ty::Array(Ty::Dim3, _) | Ty::Open(_) => self.unknown(ty, Reason::Memory, at),
            _ => Value::Unset(ty),
        }
    }

    fn retype(&mut self, object: Place<'a>, class: &'a Class<'a>) {
        let old = self.load(object);
        let new = self.retyped(old, class);
        self.put(object, new);
    }

    pub fn construct(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        let list = braced(arguments);
        let spread = list.map(|list| entries(list, arguments[0].at));
        let given = spread.as_deref().unwrap_or(arguments);
        let has_constructors = |this: &mut Self| matches!(ty, Ty::Class(class) if this.has_constructors(class));
        if let Some(pack) = unknown_pack_in(given).filter(|_| !has_constructors(self)) {
            given.iter().for_each(|argument| self.lose_track(argument.value));
            let object = self.renewed(Opaque { ty, is_closed: false, ..*pack });
            return self.realise(object);
        }
        match (ty, given) {
            (Ty::Dim3 | Ty::Range(_), _) => self.construct_extent(ty, given, at),
            (Ty::NdRange(rank), [global, local, ..]) => self.construct_nd_range(rank, [*global, *local], at),
            (Ty::Class(class), [same]) if matches!(same.value.ty(), Ty::Class(own) if self.is_copy_of(own, class)) => {
                self.copy(*same, ty, at)
            }
            (Ty::Class(class), _) => match list.filter(|_| !self.has_constructors(class)) {
                Some(list) => self.aggregate(class, list, given, at),
                None if list.is_some() && self.takes_whole_list(class, given) => {
                    let takers = Vec::from_iter(self.constructors(class).iter().copied().filter(takes_list));
                    self.construct_by(class, &takers, arguments, at)
                }
                None => self.construct_class(class, given, Value::Void, at),
            },
            (Ty::Array(element, length), _) if list.is_some() => {
                let is_flat = matches!(element, Ty::Array(..) | Ty::Class(_))
                    && given.iter().any(|entry| matches!(entry.value, Value::Int(_)));
                let length = length.unwrap_or_else(|| self.terms.constant(given.len() as i128));
                let has_defaults =
                    matches!(element, Ty::Class(_) | Ty::Dim3) && self.terms.value(length) != Some(given.len() as i128);
                let ty = Ty::Array(element, Some(length));
                if given.is_empty() && has_defaults {
                    self.default_value(ty, at)
                } else if is_flat || has_defaults {
                    self.unknown(ty, Reason::Memory, at)
                } else {
                    self.filled(ty, given)
                }
            }
            (Ty::Library(_), _) => self.construct_library(ty, given, list.is_some(), at),
            // `Tile<Size>(block)` is no block, whichever specialisation it is.
            (_, [only]) if self.is_undecided(ty) && matches!(only.value.ty(), Ty::Class(_)) => {
                self.lose_track(only.value);
                self.unknown(ty, Reason::Memory, at)
            }
            // An object of unknown type with some members set is no braced list, and converting it leads back here.
            (_, [only]) if list.is_some() || !matches!(only.value, Value::Record(Record { ty: Ty::Unknown, .. })) => {
                self.cast(*only, ty, at)
            }
            (Ty::Int(_) | Ty::Float(_), []) => self.zero(ty),
            _ => {
                given.iter().for_each(|argument| self.lose_track(argument.value));
                self.unknown(ty, Reason::Memory, at)
            }
        }
    }

    /// A conversion passes over the constructors that are `explicit`.
    pub(super) fn construct_implicitly(&mut self, ty: Ty<'a>, source: Operand<'a>) -> Value<'a> {
        let Ty::Class(class) = ty else { return self.construct(ty, &[source], source.at) };
        let converts = |decl: &Decl| {
            accepts(*decl, 1) && !Special::CopyConstructor.is(*decl) && !Special::MoveConstructor.is(*decl)
        };
        let (explicit, implicit): (Vec<Decl>, Vec<Decl>) =
            self.constructors(class).iter().copied().filter(converts).partition(|decl| decl.has("explicit"));
        if explicit.is_empty() || implicit.is_empty() || !source.value.ty().is_scalar() {
            return self.construct(ty, &[source], source.at);
        }
        self.construct_by(class, &implicit, &[source], source.at)
    }

    /// A new object, from one of some of its constructors.
    pub(super) fn construct_by(
        &mut self,
        class: &'a Class<'a>,
        constructors: &[Decl<'a>],
        arguments: &[Operand<'a>],
        at: At,
    ) -> Value<'a> {
        let this = self.blank_object(class, Value::Unset(Ty::Class(class)));
        self.call_constructor(class, constructors, this, arguments, at);
        self.finished(this)
    }

    /// Braces choose a constructor from an `initializer_list` over any other, if their entries can be its elements.
    fn takes_whole_list(&mut self, class: &'a Class<'a>, entries: &[Operand<'a>]) -> bool {
        let mut takers = self.constructors(class).iter().copied().filter(takes_list);
        !entries.is_empty()
            && takers.any(|taker| {
                let written = &taker.declared().signature.parameters[0].ty;
                let element = self.in_frame(taker, Some(class), |this| this.ty(written)).element();
                self.are_elements(element, entries)
            })
    }

    fn is_copy_of(&mut self, source: &'a Class<'a>, class: &'a Class<'a>) -> bool {
        self.is_derived(source, class)
            && (!source.decl.is(class.decl) || self.is_same_type(Ty::Class(source), Ty::Class(class)) != Some(false))
    }

    /// An array or a container with these elements.
    pub fn filled(&mut self, ty: Ty<'a>, elements: &[Operand<'a>]) -> Value<'a> {
        let element =
            |(position, each): (i128, &Operand<'a>)| (Key::at(position), self.copy(*each, ty.element(), each.at));
        let fields: Vec<_> = (0..).zip(elements).map(element).collect();
        self.record(ty, &fields, Value::Void)
    }

    pub fn has_constructors(&mut self, class: &'a Class<'a>) -> bool {
        !self.constructors(class).is_empty() || self.constructing_base(class).is_some()
    }

    /// The base of `using Base::Base;`
    fn constructing_base(&mut self, class: &'a Class<'a>) -> Option<&'a Class<'a>> {
        let inherits = |decl: Decl| matches!(&decl.item().kind, ItemKind::UsingDeclaration { qualifiers } if qualifiers.last() == Some(&decl.name()));
        let bases = self.bases(class);
        let named = bases.iter().find(|base| class.decl.member(base.decl.name()).any(inherits));
        // The base goes by an alias.
        named.or(bases.first().filter(|_| class.decl.members().any(inherits))).copied()
    }

    /// An object that has been built in a cell of its own.
    pub(super) fn finished(&mut self, this: Place<'a>) -> Value<'a> {
        let object = self.load(this);
        self.scopes.built = Some((object, this.cell)).filter(|_| !self.is_on_device());
        object
    }

    /// A constructor may have handed out `this`, which has to lead to where its object is put.
    pub fn note_placed(&mut self, object: Value<'a>, place: Place<'a>) {
        if let Some((_, cell)) = self.scopes.built.take_if(|(built, _)| built.is(object)) {
            self.relocate(cell, place);
        }
    }

    pub(super) fn blank_object(&mut self, class: &'a Class<'a>, rest: Value<'a>) -> Place<'a> {
        let object = self.record(Ty::Class(class), &[], rest);
        self.state.allocate(object, Lifetime::Lasting)
    }

    fn construct_class(
        &mut self,
        class: &'a Class<'a>,
        arguments: &[Operand<'a>],
        rest: Value<'a>,
        at: At,
    ) -> Value<'a> {
        if arguments.iter().any(|it| matches!(it.value, Value::Closure(_)))
            && self.may_derive_from_code(Ty::Class(class))
        {
            arguments.iter().for_each(|argument| self.lose_track(argument.value));
        }
        let rest = if self.has_constructors(class) { Value::Unset(Ty::Class(class)) } else { rest };
        let this = self.blank_object(class, rest);
        self.construct_at(class, this, arguments, at);
        // We run a virtual base's constructor from the class that names it, and C++ from the most derived.
        let shares_a_base = |base: &Class| !std::ptr::eq(base, class) && base.decl.declared().has_virtual_base;
        if self.self_or_base(class, &shares_a_base).is_some() {
            self.forget(this, self.cause(Reason::Call(class.decl.name()), at), Writer::Unseen);
        }
        self.finished(this)
    }

    /// Runs the constructor that some arguments choose, of an object or of one of its bases.
    fn construct_at(&mut self, class: &'a Class<'a>, this: Place<'a>, arguments: &[Operand<'a>], at: At) {
        let mut fitting = self.constructors(class).to_vec();
        fitting.retain(|&decl| accepts(decl, arguments.len()) || unknown_pack_in(arguments).is_some());
        let is_object = |argument: &Operand| matches!(argument.value.ty(), Ty::Class(_) | Ty::Unknown | Ty::Open(_));
        fitting.retain(|&decl| !Special::CopyConstructor.is(decl) || arguments.iter().all(is_object));
        if !fitting.is_empty() {
            return self.call_constructor(class, &fitting, this, arguments, at);
        }
        let inherited = self.constructing_base(class).filter(|_| !arguments.is_empty());
        if let Some(base) = inherited {
            self.deeper(8, |inner| inner.construct_at(base, this, arguments, at));
            self.retype(this, class);
        } else if !arguments.is_empty() {
            arguments.iter().for_each(|argument| self.lose_track(argument.value));
            return self.forget(this, self.cause(Reason::Call(class.decl.name()), at), Writer::Unseen);
        }
        self.construct_by_default(class, this, &Supplied { bases: Vec::from_iter(inherited), members: Vec::new() }, at);
    }

    pub(super) fn construct_by_default(
        &mut self,
        class: &'a Class<'a>,
        this: Place<'a>,
        supplied: &Supplied<'a>,
        at: At,
    ) {
        let progress = self.progress();
        self.note_call(at);
        let by_default = |outer: &mut Self| {
            outer.in_frame(class.decl, Some(class), |inner| {
                inner.frame_mut().this = Some(this);
                inner.initialise_parts(class, this, &[], supplied);
            })
        };
        if self.within(HELPER_STEPS, by_default).is_none() {
            self.discard(progress);
            self.forget(this, self.cause(Reason::TooCostly(class.decl.name()), at), Writer::Project);
            self.put_supplied(this, supplied);
        }
    }

    fn put_supplied(&mut self, this: Place<'a>, supplied: &Supplied<'a>) {
        supplied.members.iter().for_each(|&(key, value)| self.put(self.inside(this, key), value));
    }

    fn call_constructor(
        &mut self,
        class: &'a Class<'a>,
        overloads: &[Decl<'a>],
        this: Place<'a>,
        arguments: &[Operand<'a>],
        at: At,
    ) {
        let function = Function {
            name: class.decl.name(),
            overloads: self.keep_all(overloads),
            template_arguments: &[],
            class: Some(class),
        };
        self.call_function(&Invocation { function: &function, this: Some(this), arguments, is_indirect: true, at });
    }

    /// What a constructor does before its body.
    pub(super) fn initialise_object(&mut self, initialisers: &'a [Variable]) {
        let (Some(this), Some(class)) = (self.frame().this, self.frame().class) else { return };
        match initialisers {
            [delegated] if delegated.name == class.decl.name() => {
                let arguments = self.initialiser_arguments(delegated);
                self.construct_at(class, this, &arguments, delegated.at);
            }
            _ => self.initialise_parts(class, this, initialisers, &Supplied::default()),
        }
    }

    /// The bases and then the members, in the order of their declarations.
    fn initialise_parts(
        &mut self,
        class: &'a Class<'a>,
        this: Place<'a>,
        initialisers: &'a [Variable],
        supplied: &Supplied<'a>,
    ) {
        if !self.budget.tick() {
            return;
        }
        self.budget.descend(16);
        let (bases, fields) = (self.bases(class), self.own_fields(class));
        let is_for_base = |initialiser: &&Variable| fields.iter().all(|field| field.decl.name() != initialiser.name);
        for &base in bases.iter().filter(|&&base| supplied.bases.iter().all(|&done| !std::ptr::eq(done, base))) {
            let is_only_base = class.decl.declared().bases.len() == 1;
            let initialiser =
                initialisers.iter().filter(is_for_base).find(|each| is_only_base || each.name == base.decl.name());
            let arguments = initialiser.map(|each| self.initialiser_arguments(each)).unwrap_or_default();
            // A base's constructor calls the base's own virtual methods.
            self.retype(this, base);
            self.construct_at(base, this, &arguments, initialiser.map_or(self.decl().at(), |each| each.at));
            self.retype(this, class);
        }
        if fields.len() > FIELDS {
            self.forget(this, self.cause(Reason::Memory, self.decl().at()), Writer::Project);
        }
        self.put_supplied(this, supplied);
        for field in fields.iter().take(FIELDS).filter(|field| supplied.members.iter().all(|own| own.0 != field.key)) {
            let declared = &field.decl.declared().variable;
            let value = match initialisers.iter().find(|each| each.name == field.decl.name()) {
                Some(initialiser) => self.member_value(field, initialiser),
                None if matches!(declared.initialiser, Initialiser::None)
                    && matches!(
                        field.ty,
                        Ty::Int(_) | Ty::Float(_) | Ty::Pointer(_) | Ty::Array(Ty::Int(_) | Ty::Float(_), _)
                    ) =>
                {
                    continue;
                }
                None => self.in_frame(field.decl, Some(class), |inner| {
                    inner.frame_mut().this = Some(this);
                    inner.member_value(field, declared)
                }),
            };
            self.store(self.inside(this, field.key), value);
            self.note_placed(value, self.inside(this, field.key));
        }
        self.budget.ascend(16);
    }

    fn member_value(&mut self, field: &Field<'a>, initialiser: &'a Variable) -> Value<'a> {
        if field.is_reference {
            let Some(&referent) = self.initialiser_arguments(initialiser).first() else {
                return Value::Unset(field.ty);
            };
            referent.place.into_iter().for_each(|place| self.take_back_read(place));
            return Value::Pointer(
                referent.place.unwrap_or_else(|| self.state.allocate(referent.value, Lifetime::Lasting)),
            );
        }
        let value = self.initial_value(field.ty, initialiser);
        self.noted(value, self.spot(initialiser.at), None)
    }

    pub(super) fn initialiser_arguments(&mut self, initialiser: &'a Variable) -> Vec<Operand<'a>> {
        match &initialiser.initialiser {
            Initialiser::None => Vec::new(),
            Initialiser::Arguments(arguments) => self.operands(arguments),
            Initialiser::Value(value) => match &value.kind {
                ExprKind::List(entries) => self.operands(entries.iter().map(|(_, entry)| entry)),
                _ => vec![self.operand(value)],
            },
        }
    }

    /// What is stored in a bit-field loses its high bits.
    pub fn fitted_to_field(&mut self, whole: Ty<'a>, key: Key, value: Value<'a>) -> Value<'a> {
        let (Ty::Class(class), Key::Field(name), Value::Int(int)) = (whole, key, value) else { return value };
        let Some(bits) = self.field_named(class, name).and_then(|field| field.bits) else { return value };
        let term = match bits {
            1 if !int.ty.signed => self.terms.with_constant(Op::BitAnd, int.term, 1),
            _ => self.terms.fit(int.term, IntType { bits, ..int.ty }, Overflow::Converts),
        };
        Value::Int(Int { term, ..int })
    }
}
