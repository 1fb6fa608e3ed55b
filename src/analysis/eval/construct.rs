//! Initialisers, constructors and copies.

use super::Invocation;
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::types::Field;
use crate::analysis::value::{Class, Either, Function, Int, Key, Opaque, Operand, Place, Record, Ty, Value};
use crate::domain::{IntType, Op, Overflow};
use crate::facts::Reason;
use crate::ir::{At, Base, ExprKind, Initialiser, Variable};
use crate::limits::analysis::{FIELDS, HELPER_STEPS};
use crate::project::Decl;
use crate::semantics::accepts;
use crate::syntax::ItemKind;

/// The braced list that is the only argument.
fn braced<'a>(arguments: &[Operand<'a>]) -> Option<&'a Record<'a>> {
    match arguments {
        [Operand { value: Value::Record(list @ Record { ty: Ty::Unknown, rest: Value::Void, .. }), .. }] => Some(list),
        _ => None,
    }
}

fn entries<'a>(list: &'a Record<'a>, at: At) -> Vec<Operand<'a>> {
    let entry = |(position, &(_, value))| Operand { value, place: list.places.get(position).copied().flatten(), at };
    list.fields.iter().enumerate().map(entry).collect()
}

/// `Class(const Class&)`
fn is_copy_constructor(decl: Decl) -> bool {
    matches!(&decl.declared().signature.parameters[..], [Variable { ty, .. }]
        if ty.reference && ty.constant && matches!(&ty.base, Base::Named(path) if path.last.name == decl.name()))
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
                self.forgotten(Value::Unset(ty), self.cause(Reason::Memory, at), Writer::Project)
            }
            Ty::Array(Ty::Dim3, _) | Ty::Open(_) => self.unknown(ty, Reason::Memory, at),
            _ => Value::Unset(ty),
        }
    }

    /// A new object of a type, from a value that may be of another.
    pub fn copy(&mut self, source: Operand<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        if let (Value::Closure(closure), Some(_)) = (source.value, source.place) {
            let copy = self.copy_closure(closure);
            return self.convert(copy, ty, at);
        }
        self.note_copy(source);
        let Ty::Class(own) = source.value.ty() else {
            let value = if matches!(ty, Ty::Array(..)) { source.value } else { self.decayed(source) };
            return self.convert(value, ty, at);
        };
        let class = match ty {
            Ty::Class(class) if self.is_derived(own, class) => class,
            Ty::Unknown | Ty::Open(_) => own,
            _ => return self.convert(source.value, ty, at),
        };
        let copiers: Vec<Decl> =
            self.constructors(class).iter().copied().filter(|&decl| is_copy_constructor(decl)).collect();
        if source.place.is_some() && !copiers.is_empty() && !self.is_on_device() {
            let this = self.blank_object(class, Value::Unset(Ty::Class(class)));
            self.call_constructor(class, &copiers, this, &[source], at);
            return self.load(this);
        }
        if own.decl.is(class.decl) { source.value } else { self.retyped(source.value, class) }
    }

    /// The same members, as an object of a base or of the class that is derived from it.
    fn retyped(&mut self, object: Value<'a>, class: &'a Class<'a>) -> Value<'a> {
        match object {
            Value::Record(record) => Value::Record(self.keep(Record { ty: Ty::Class(class), ..*record })),
            Value::Unknown(opaque) => Value::Unknown(self.keep(Opaque { ty: Ty::Class(class), ..*opaque })),
            Value::Either(either) => {
                let arms = either.arms.map(|arm| self.retyped(arm, class));
                Value::Either(self.keep(Either::new(either.condition, arms, either.leaves)))
            }
            _ => object,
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
        match (ty, given) {
            (Ty::Dim3 | Ty::Range(_), _) => self.construct_extent(ty, given, at),
            (Ty::NdRange(rank), [global, local, ..]) => self.construct_nd_range(rank, [*global, *local], at),
            (Ty::Class(class), [same]) if matches!(same.value.ty(), Ty::Class(own) if self.is_copy_of(own, class)) => {
                self.copy(*same, ty, at)
            }
            (Ty::Class(class), _) => match list.filter(|_| !self.has_constructors(class)) {
                Some(list) => self.aggregate(class, list, given, at),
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

    fn blank_object(&mut self, class: &'a Class<'a>, rest: Value<'a>) -> Place<'a> {
        let object = self.record(Ty::Class(class), &[], rest);
        self.state.allocate(object, Lifetime::Lasting)
    }

    /// `Class{a, b}`, where the bases come first and then the members in their order.
    fn aggregate(&mut self, class: &'a Class<'a>, list: &'a Record<'a>, given: &[Operand<'a>], at: At) -> Value<'a> {
        let is_designated = matches!(list.fields.first(), Some((Key::Field(_), _)));
        if !given.is_empty() {
            self.types.note_filled_by_list(class.decl);
        }
        let this = self.blank_object(class, Value::Void);
        self.construct_at(class, this, &[], at);
        let (bases, fields) = (self.bases(class), self.own_fields(class));
        let for_bases = if is_designated { 0 } else { class.decl.declared().bases.len().min(given.len()) };
        let is_braced = |entry: &Operand| matches!(entry.value.ty(), Ty::Class(_)) || braced(&[*entry]).is_some();
        if for_bases > bases.len() || !given[..for_bases].iter().all(is_braced) {
            return self.unknown_object(class, given, at);
        }
        for (&base, entry) in bases.iter().zip(&given[..for_bases]) {
            match self.convert(entry.value, Ty::Class(base), at) {
                Value::Record(Record { fields, rest: Value::Void | Value::Unset(_), .. }) => {
                    fields.iter().for_each(|&(key, value)| self.put(self.inside(this, key), value))
                }
                _ => return self.unknown_object(class, given, at),
            }
        }
        let mut next = 0;
        for (&(key, _), &entry) in list.fields.iter().zip(given).skip(for_bases) {
            let position = if let Key::Field(name) = key {
                fields.iter().position(|field| field.decl.name() == name)
            } else {
                Some(next)
            };
            let field = position.and_then(|position| fields.get(position));
            // Braces may be left out around a member's own entries.
            let mut is_elided = |field: &&Field<'a>| match field.ty {
                Ty::Class(inner) => self.constructors(inner).is_empty(),
                ty => matches!(ty, Ty::Array(..)) || ty.library_name() == "array",
            } && matches!(entry.value, Value::Int(_) | Value::Float(_));
            let Some(field) = field.filter(|field| !is_elided(field)) else {
                return self.unknown_object(class, given, at);
            };
            let value = match entry.place.filter(|_| field.decl.declared().variable.ty.reference) {
                Some(referent) => {
                    self.take_back_read(referent);
                    Value::Pointer(referent)
                }
                None => self.copy(entry, field.ty, at),
            };
            self.put(self.inside(this, field.key), value);
            next = position.map_or(next, |position| position + 1);
        }
        self.load(this)
    }

    fn unknown_object(&mut self, class: &'a Class<'a>, given: &[Operand<'a>], at: At) -> Value<'a> {
        given.iter().for_each(|entry| self.lose_track(entry.value));
        self.unknown(Ty::Class(class), Reason::Memory, at)
    }

    fn construct_class(
        &mut self,
        class: &'a Class<'a>,
        arguments: &[Operand<'a>],
        rest: Value<'a>,
        at: At,
    ) -> Value<'a> {
        let rest = if self.has_constructors(class) { Value::Unset(Ty::Class(class)) } else { rest };
        let this = self.blank_object(class, rest);
        self.construct_at(class, this, arguments, at);
        self.load(this)
    }

    /// Runs the constructor that some arguments choose, of an object or of one of its bases.
    fn construct_at(&mut self, class: &'a Class<'a>, this: Place<'a>, arguments: &[Operand<'a>], at: At) {
        let mut fitting = self.constructors(class).to_vec();
        fitting.retain(|&decl| accepts(decl, arguments.len()));
        let is_object = |argument: &Operand| matches!(argument.value.ty(), Ty::Class(_) | Ty::Unknown | Ty::Open(_));
        fitting.retain(|&decl| !is_copy_constructor(decl) || arguments.iter().all(is_object));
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
        let progress = self.progress();
        self.note_call(at);
        let by_default = |outer: &mut Self| {
            outer.in_frame(class.decl, Some(class), |inner| {
                inner.frame_mut().this = Some(this);
                inner.initialise_parts(class, this, &[], inherited);
            })
        };
        if self.within(HELPER_STEPS, by_default).is_none() {
            self.discard(progress);
            self.forget(this, self.cause(Reason::TooCostly(class.decl.name()), at), Writer::Project);
        }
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
            _ => self.initialise_parts(class, this, initialisers, None),
        }
    }

    /// The bases and then the members, in the order of their declarations.
    fn initialise_parts(
        &mut self,
        class: &'a Class<'a>,
        this: Place<'a>,
        initialisers: &'a [Variable],
        done: Option<&'a Class<'a>>,
    ) {
        if !self.budget.tick() {
            return;
        }
        self.budget.descend(16);
        let (bases, fields) = (self.bases(class), self.own_fields(class));
        let is_for_base = |initialiser: &&Variable| fields.iter().all(|field| field.decl.name() != initialiser.name);
        for &base in bases.iter().filter(|&&base| done.is_none_or(|done| !std::ptr::eq(done, base))) {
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
        for field in fields.iter().take(FIELDS) {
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
        }
        self.budget.ascend(16);
    }

    fn member_value(&mut self, field: &Field<'a>, initialiser: &'a Variable) -> Value<'a> {
        if field.decl.declared().variable.ty.reference {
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
