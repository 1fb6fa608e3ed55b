//! Initialisers and constructors.

use super::Interpreter;
use super::memory::Lifetime;
use super::names::is_field;
use super::value::{Class, Function, Key, Operand, Record, Ty, Value};
use crate::facts::Reason;
use crate::ir::{At, Initialiser, Variable};
use crate::project::Decl;

/// The entries of a braced list that is the only argument.
fn braced<'a>(arguments: &[Operand<'a>]) -> Option<&'a [(Key, Value<'a>)]> {
    if let [Operand { value: Value::Record(Record { ty: Ty::Unknown, fields, rest: Value::Void }), .. }] = arguments {
        Some(fields)
    } else {
        None
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn initial_value(&mut self, ty: Ty<'a>, variable: &'a Variable) -> Value<'a> {
        match &variable.initialiser {
            Initialiser::Value(value) => {
                let operand = self.operand(value);
                if let (Ty::Unknown | Ty::Open(_), Value::Int(int)) = (ty, operand.value) {
                    self.note_holder(int, None, variable.at);
                }
                match ty {
                    Ty::Float(_) => self.cast(operand, ty, operand.at),
                    Ty::Pointer(_) | Ty::Unknown => self.convert(self.decayed(operand), ty, variable.at),
                    _ => self.convert(operand.value, ty, variable.at),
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
            Ty::Array(Ty::Dim3 | Ty::Class(_), _) => self.unknown(ty, Reason::Memory, at),
            _ => Value::Unset(ty),
        }
    }

    pub(super) fn construct(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        let list = braced(arguments);
        let spread: Vec<Operand> = list.into_iter().flatten().map(|(_, value)| value.at(arguments[0].at)).collect();
        let entries = if list.is_some() { &spread } else { arguments };
        match (ty, entries) {
            (Ty::Dim3 | Ty::Range(_), _) => self.construct_extent(ty, entries, at),
            (Ty::NdRange(rank), [global, local, ..]) => self.construct_nd_range(rank, [*global, *local], at),
            (Ty::Class(class), [same]) if matches!(same.value.ty(), Ty::Class(other) if other.decl.is(class.decl)) => {
                same.value
            }
            (Ty::Class(class), _) => match list.filter(|_| self.constructors(class).is_empty()) {
                Some(list) => self.aggregate(class, list, at),
                None => self.construct_class(class, entries, Value::Void, at),
            },
            (Ty::Array(element, length), _) if list.is_some() => {
                let length = length.unwrap_or_else(|| self.terms.constant(entries.len() as i128));
                self.filled(Ty::Array(element, Some(length)), entries)
            }
            (Ty::Library(_), _) => self.construct_library(ty, entries, list.is_some(), at),
            (_, [only]) => self.cast(*only, ty, at),
            (Ty::Int(_) | Ty::Float(_), []) => self.zero(ty),
            _ => self.unknown(ty, Reason::Memory, at),
        }
    }

    /// An array or a container with these elements.
    pub(super) fn filled(&mut self, ty: Ty<'a>, elements: &[Operand<'a>]) -> Value<'a> {
        let fields: Vec<_> = (0..)
            .zip(elements)
            .map(|(position, each)| (Key::Element(position), self.convert(each.value, ty.element(), each.at)))
            .collect();
        self.record(ty, &fields, Value::Void)
    }

    fn constructors(&self, class: &'a Class<'a>) -> Vec<Decl<'a>> {
        let is_defaulted = |decl: &Decl| matches!(decl.chunk().text(decl.item().tokens.end - 1), "default" | "delete");
        class.decl.member(class.decl.name()).filter(|decl| decl.is_function() && !is_defaulted(decl)).collect()
    }

    fn aggregate(&mut self, class: &'a Class<'a>, list: &[(Key, Value<'a>)], at: At) -> Value<'a> {
        if !class.decl.declared().bases.is_empty() && !list.is_empty() {
            return self.unknown(Ty::Class(class), Reason::Memory, at);
        }
        let mut fields = self.default_fields(class);
        let declared: Vec<Decl> = class.decl.members().filter(|&member| is_field(member)).collect();
        let mut next = 0;
        for &(key, value) in list {
            let position = if let Key::Field(name) = key {
                declared.iter().position(|field| field.name() == name)
            } else {
                Some(next)
            };
            let Some((position, &field)) = position.and_then(|position| Some((position, declared.get(position)?)))
            else {
                continue;
            };
            let ty = self.field_type(field, class);
            fields.retain(|&(key, _)| key != Key::Field(field.name()));
            fields.push((Key::Field(field.name()), self.convert(value, ty, at)));
            next = position + 1;
        }
        self.record(Ty::Class(class), &fields, Value::Void)
    }

    /// The members that have an initialiser of their own, or a default constructor that matters.
    fn default_fields(&mut self, class: &'a Class<'a>) -> Vec<(Key, Value<'a>)> {
        let mut fields = Vec::new();
        if !self.tick() {
            return fields;
        }
        self.depth += 32;
        for base in self.bases(class) {
            fields.extend(self.default_fields(base));
        }
        for field in class.decl.members().filter(|&member| is_field(member)).take(super::memory::MOST_FIELDS) {
            let variable = &field.declared().variable;
            let is_object = matches!(variable.ty.base, crate::ir::Base::Named(_))
                && variable.ty.pointers == 0
                && variable.ty.extents.is_empty();
            if !matches!(variable.initialiser, Initialiser::None)
                || is_object && matches!(self.field_type(field, class), Ty::Class(_) | Ty::Dim3 | Ty::Library(_))
            {
                fields.push((Key::Field(field.name()), self.first_value(field, Some(class))));
            }
        }
        self.depth -= 32;
        fields
    }

    fn construct_class(
        &mut self,
        class: &'a Class<'a>,
        arguments: &[Operand<'a>],
        rest: Value<'a>,
        at: At,
    ) -> Value<'a> {
        let fields = self.default_fields(class);
        let has_constructors = !self.constructors(class).is_empty();
        let object = self.record(
            Ty::Class(class),
            &fields,
            if has_constructors { Value::Unset(Ty::Class(class)) } else { rest },
        );
        let this = self.memory.allocate(object, Lifetime::Lasting);
        self.run_constructor(class, this, arguments, at);
        self.load(this)
    }

    fn run_constructor(
        &mut self,
        class: &'a Class<'a>,
        this: super::value::Place<'a>,
        arguments: &[Operand<'a>],
        at: At,
    ) {
        let constructors = self.constructors(class);
        if constructors.iter().any(|&decl| super::overload::accepts(decl, arguments.len())) {
            let function = Function {
                name: class.decl.name(),
                overloads: self.keep_all(&constructors),
                template_arguments: &[],
                class: Some(class),
            };
            self.call_function(&function, Some(this), arguments, at);
        } else if !arguments.is_empty() {
            self.forget(this, self.cause(Reason::Call(class.decl.name()), at));
        }
    }

    /// A constructor's list of members and bases.
    pub(super) fn initialise_members(&mut self, initialisers: &'a [Variable]) {
        let (Some(this), Some(class)) = (self.frame.this, self.frame.class) else { return };
        for initialiser in initialisers {
            let key = Key::Field(initialiser.name);
            if let (ty, Some(field)) = self.part_type(Ty::Class(class), key) {
                if let (true, Initialiser::Arguments(arguments)) =
                    (field.declared().variable.ty.reference, &initialiser.initialiser)
                    && let Some(place) = arguments.first().and_then(|referent| self.operand(referent).place)
                {
                    self.store(self.inside(this, key), Value::Pointer(place));
                    continue;
                }
                let value = self.initial_value(ty, initialiser);
                let value = self.noted(value, self.spot(initialiser.at), None);
                self.store(self.inside(this, key), value);
            } else if let Some(base) =
                self.bases(class).into_iter().chain([class]).find(|base| base.decl.name() == initialiser.name)
            {
                let arguments = match &initialiser.initialiser {
                    Initialiser::Arguments(arguments) => self.operands(arguments),
                    Initialiser::Value(crate::ir::Expr { kind: crate::ir::ExprKind::List(entries), .. }) => {
                        self.operands(entries.iter().map(|(_, entry)| entry))
                    }
                    _ => Vec::new(),
                };
                self.run_constructor(base, this, &arguments, initialiser.at);
            }
        }
    }
}
