//! Calls that are not entered. Only a declaration narrows what one may write.

use super::{Effects, Globals};
use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::models::{Call, is_smart_pointer, runs_code_later};
use crate::analysis::state::Writer;
use crate::analysis::value::{Class, Closure, Key, Opaque, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::domain::Depends;
use crate::facts::{Cause, Gap, GivenCode, Memory, Reason};
use crate::ir::{At, Base};
use crate::project::Decl;
use crate::semantics::{Passing, has_output_parameters, is_declared_noreturn, is_observer, takes_values};

/// `f<int&>(n)` writes through a parameter that looks like a copy, or like a reference to `const`.
fn may_be_reference(callee: Decl, position: usize, templates: &[Value]) -> bool {
    let parameter = callee.declared().signature.parameters.get(position);
    parameter.is_some_and(|own| matches!(own.ty.base, Base::Named(_)))
        && templates.iter().any(|given| matches!(*given, Value::Type(ty) if ty.marks().is_writable_reference()))
}

/// `std::map<std::string, int*>`, or a container of anything else that can lead to a variable.
fn may_hold_addresses(container: Ty) -> bool {
    container.parts().any(|part| {
        matches!(part, Ty::Pointer(_) | Ty::Class(_))
            || is_smart_pointer(part)
            || matches!(part.library_name(), "function" | "weak_ptr")
            || may_hold_addresses(part)
    })
}

impl<'a> Interpreter<'a> {
    /// A call that resolves to nothing.
    pub fn call_undefined(&mut self, call: &Call<'a, '_>) -> Value<'a> {
        self.call_in_each_specialisation(call).unwrap_or_else(|| self.call_anything(call, Ty::Unknown))
    }

    /// A call of a virtual method on an object whose class we do not know. Every override has the declared result.
    pub fn call_override(&mut self, call: &Call<'a, '_>, declared: Decl<'a>, class: &'a Class<'a>) -> Operand<'a> {
        let returns = self.result_type(&[declared], Some(class), call.at);
        let value = self.call_anything(call, returns);
        self.result_of(&[declared], call.object.and_then(|object| object.place), value, call.at)
    }

    fn call_anything(&mut self, call: &Call<'a, '_>, returns: Ty<'a>) -> Value<'a> {
        self.call_by_name(call);
        self.note_unknown_call(call);
        let name = Atom::new(call.name);
        let cause = self.cause(Reason::Call(name), call.at);
        let is_toolkit = call.object.is_none() && (call.is_standard || takes_values(call.name));
        // With every header found, a function that none declares is the toolkit's.
        let has_missing_header = !self.decl().unit.missing_headers.is_empty();
        let is_project_object =
            call.object.is_some_and(|object| matches!(object.value.ty(), Ty::Class(_) | Ty::Unknown | Ty::Open(_)));
        let takes_references = !is_toolkit
            && !call.is_standard
            && (has_missing_header || is_project_object && !self.is_library_method(name));
        if takes_references && has_missing_header {
            self.lose_sight_of_kernel(Gap::Call(name), call.at);
            call.object.into_iter().for_each(|object| self.miss_callee(object.value, GivenCode::Method));
            self.note_unseen_check(call, cause);
        }
        if call.is_standard {
            let changed = call.object.iter().filter(|_| !is_observer(call.name));
            changed.chain(call.arguments).for_each(|given| self.note_given_to_library(given.value));
        }
        let mut effects =
            self.given_to_unseen(call.arguments, takes_references || has_output_parameters(call.qualifier));
        // `at::add_out(copy, a, b)`
        if takes_references && self.semantics.has_handles(self.decl().unit) {
            let objects = Vec::from_iter(effects.doubted.iter().map(|&place| self.load(place)));
            effects.handles = self.handles_in(objects);
        }
        // Thrust and its like start kernels of the project's.
        if is_toolkit && matches!(effects.globals, Globals::None) {
            effects.globals = Globals::Managed;
        }
        let may_start_kernel = call.is_standard && call.qualifier != "std" && !takes_values(call.name);
        if may_start_kernel && !self.is_on_device() {
            self.doubt_managed_memory(cause);
        }
        // Other algorithms reach a container through its iterators.
        if call.qualifier == "ranges" || matches!(call.name, "swap" | "apply" | "visit") {
            // A `variant` is kept as what it holds.
            let is_held = |it: &&Operand| call.name == "visit" && it.value.ty().is_scalar();
            let containers = call.arguments.iter().filter(|it| is_held(it) || matches!(it.value.ty(), Ty::Library(_)));
            effects.doubted.extend(containers.filter_map(|container| container.place));
        }
        // A stub declares the methods that change what it keeps of its class.
        let stub_object = call.object.filter(|object| self.is_of_stub(object.value) && !self.is_view(object.value));
        effects.reaches_escaped = !is_toolkit && stub_object.is_none()
            || call.arguments.iter().any(|argument| self.may_derive_from_code(argument.value.ty()));
        if let Some(object) = call.object.filter(|_| !is_observer(call.name) && stub_object.is_none()) {
            match object.value {
                Value::Record(_) | Value::Either(_) | Value::Unset(_) => effects.written.extend(object.place),
                Value::Unknown(Opaque { ty: Ty::Class(_), .. }) => effects.written.extend(object.place),
                _ => effects.doubted.extend(object.place),
            }
            effects.handed.extend(object.place.is_none().then_some(object.value));
            // An override that we cannot name.
            if matches!(object.value.ty(), Ty::Class(_)) {
                effects.globals = Globals::All;
            }
        }
        // The callers may show what the object is, but not what a missing header's method does with it.
        let object = match call.object {
            _ if stub_object.is_some() => Depends::empty(),
            Some(object) if matches!(object.value.ty(), Ty::Library(library) if !library.is_standard) => {
                Depends::empty()
            }
            object => object.map_or(Depends::empty(), |object| self.depends(object.value)),
        };
        let result = self.unseen_result(effects, call.arguments, returns, object, cause, Writer::Unseen);
        if takes_references {
            self.keep_arguments(call);
        }
        result
    }

    pub fn is_of_stub(&self, object: Value<'a>) -> bool {
        matches!(object.ty(), Ty::Class(class) if self.semantics.is_stub(class.decl))
    }

    /// Whether no class of the project has a method of this name, so that it is C++'s or a toolkit's.
    fn is_library_method(&self, name: Atom) -> bool {
        self.semantics.named(self.decl().unit, name).iter().all(|decl| decl.owner().is_none())
    }

    /// A pointer may be kept by anything, and a reference by an object, as `parser.add("--size", size)` does.
    fn keep_arguments(&mut self, call: &Call<'a, '_>) {
        for &argument in call.arguments {
            // One that is written in place is taken to be called at once, as a dispatch macro's is.
            if let Value::Closure(closure) = argument.value {
                if argument.place.is_some() || !closure.matters {
                    self.let_captures_escape(closure);
                }
                continue;
            }
            argument.place.filter(|_| call.object.is_some()).into_iter().for_each(|place| self.let_escape(place));
            self.lose_track(self.decayed(argument));
        }
    }

    fn given_to_unseen(&mut self, arguments: &[Operand<'a>], takes_references: bool) -> Effects<'a> {
        let mut effects = Effects::default();
        for &argument in arguments {
            self.empty_if_moved(argument);
            let value = self.decayed(argument);
            match argument.place.filter(|place| {
                !place.is_const && !matches!(value, Value::Pointer(_) | Value::Closure(_) | Value::Function(_))
            }) {
                Some(place) if matches!(value, Value::Unset(_)) => effects.written.push(place),
                Some(place) if takes_references => effects.doubted.push(place),
                _ => effects.handed.push(value),
            }
            if matches!(value, Value::Function(_)) {
                effects.globals = Globals::All;
            }
        }
        effects
    }

    /// A call through a pointer or an object that we do not know.
    pub fn call_unknown(&mut self, callee: Operand<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        let effects = Effects { reaches_escaped: true, globals: Globals::All, ..self.given_to_unseen(arguments, true) };
        self.unseen_result(
            effects,
            arguments,
            Ty::Unknown,
            self.depends(callee.value),
            self.cause(Reason::Memory, at),
            Writer::Unseen,
        )
    }

    /// A library's function that may write behind the pointers that it is given, and nothing else.
    pub fn call_unseen(&mut self, reason: Reason, arguments: &[Operand<'a>], returns: Ty<'a>, at: At) -> Value<'a> {
        let effects = self.given_to_unseen(arguments, false);
        self.unseen_result(effects, arguments, returns, Depends::empty(), self.cause(reason, at), Writer::Unseen)
    }

    /// A constructor of a class that the project does not define.
    pub fn construct_unseen(&mut self, ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        let takes_references = matches!(ty, Ty::Library(library) if !library.is_standard && !takes_values(&library.name))
            && !self.decl().unit.missing_headers.is_empty();
        let keeps = takes_references || runs_code_later(ty) || may_hold_addresses(ty);
        self.note_used_by_library(ty);
        let effects = Effects { keeps, ..self.given_to_unseen(arguments, takes_references) };
        let cause = self.cause(Reason::Call(ty.library_name().into()), at);
        self.unseen_result(effects, arguments, ty, Depends::empty(), cause, Writer::Unseen)
    }

    fn unseen_result(
        &mut self,
        effects: Effects<'a>,
        arguments: &[Operand<'a>],
        returns: Ty<'a>,
        depends: Depends,
        cause: Cause,
        writer: Writer,
    ) -> Value<'a> {
        // A function that was too costly on unknowns may be followed on a caller's constants.
        let kept = if writer == Writer::Project { Depends::all() } else { !Depends::PARAMETER };
        let depends = arguments.iter().fold(depends, |all, argument| all | self.depends(argument.value) & kept);
        self.havoc(effects, cause, writer);
        let opaque = self.opaque(returns, cause);
        self.realise(Opaque {
            depends: depends & (Depends::PARAMETER | Depends::OFFERED_WIDTHS | Depends::FP64_ASPECT),
            is_closed: writer == Writer::Project && matches!(returns, Ty::Class(_) | Ty::Pointer(Ty::Class(_))),
            ..opaque
        })
    }

    /// A call of one of some declared functions.
    pub fn skip(&mut self, call: &Invocation<'a, '_>, callees: &[Decl<'a>], reason: Reason) -> Operand<'a> {
        let (cause, declared) = (self.cause(reason, call.at), callees[0]);
        let (is_stub, signature) = (self.semantics.is_stub(declared), &declared.declared().signature);
        if callees.iter().copied().all(is_declared_noreturn) {
            self.abort();
        }

        let is_constructor = call.function.class.is_some_and(|class| class.decl.name() == declared.name());
        let mut effects = Effects {
            keeps: !is_stub || is_constructor || matches!(signature.returns.base, Base::Auto),
            reaches_escaped: !is_stub || !is_constructor && self.holds_pointer(call.function.class),
            globals: if is_stub { Globals::None } else { Globals::NamedBy(callees.to_vec()) },
            handles: self.handles_changed_by(call, callees),
            ..Effects::default()
        };
        for (position, &argument) in call.arguments.iter().enumerate() {
            let passing = callees.iter().filter_map(|&decl| self.semantics.passing_to(decl, position)).max();
            self.empty_if_moved(argument);
            if is_stub {
                self.note_given_to_library(argument.value);
            } else {
                effects.doubted.extend(argument.place.into_iter().flat_map(|object| self.mutable_members(object)));
                effects
                    .doubted
                    .extend(callees.iter().flat_map(|&callee| self.written_by_conversion(call, callee, position)));
            }
            let of_class = call.function.class.map_or(&[][..], |class| class.arguments);
            let may_write = |&callee: &Decl| {
                [call.function.template_arguments, of_class].iter().any(|it| may_be_reference(callee, position, it))
            };
            match (passing.unwrap_or(Passing::Value), argument.place) {
                (Passing::Reference, Some(place)) => effects.written.push(place),
                (_, Some(place)) if argument.value.ty().is_scalar() && callees.iter().any(may_write) => {
                    effects.doubted.push(place)
                }
                (Passing::ReadOnly, _) => self.lose_code(argument.value),
                _ => effects.handed.push(self.decayed(argument)),
            }
        }
        let is_seen = callees.iter().all(|&decl| decl.has_body() || !is_stub && self.has_definition(decl));
        let writer = if is_seen { Writer::Project } else { Writer::Unseen };
        if let Some(this) = call.this {
            self.skip_method(this, callees, is_constructor, cause, writer);
        }
        let chosen = self.deciding_result(call, callees);
        let returns = self.result_type(&chosen, call.function.class, call.at);
        let value = self.unseen_result(effects, call.arguments, returns, Depends::empty(), cause, writer);
        let value = if is_stub && signature.returns.pointers > 0 { self.buffer_of(call.this, value) } else { value };
        self.result_of(&chosen, call.this, value, call.at)
    }

    /// Whether it is of a stub's class that leads to another object, as a `span` is.
    pub fn is_view(&mut self, object: Value<'a>) -> bool {
        let Ty::Class(class) = object.ty() else { return false };
        self.is_of_stub(object) && !self.is_on_device() && self.holds_pointer(Some(class))
    }

    /// A `span` that was made out of sight leads to what its constructor kept.
    fn holds_pointer(&mut self, class: Option<&'a Class<'a>>) -> bool {
        class.is_some_and(|class| self.own_fields(class).iter().any(|field| matches!(field.ty, Ty::Pointer(_))))
    }

    /// `tensor.data_ptr()` leads outside the project if the tensor came from there, and has not been resized.
    fn buffer_of(&mut self, object: Option<Place<'a>>, result: Value<'a>) -> Value<'a> {
        match (object.map(|object| self.load(object)), result) {
            (Some(Value::Unknown(Opaque { memory: Memory::Given, .. })), Value::Unknown(pointer)) => {
                Value::Unknown(self.keep(Opaque { memory: Memory::Given, ..*pointer }))
            }
            _ => result,
        }
    }

    fn has_definition(&self, prototype: Decl<'a>) -> bool {
        self.semantics.program.project.defines(&prototype.name())
    }

    /// The members that no callee names stay as they are.
    fn skip_method(
        &mut self,
        this: Place<'a>,
        callees: &[Decl<'a>],
        is_constructor: bool,
        cause: Cause,
        writer: Writer,
    ) {
        let object = self.load(this);
        let is_observer = callees.iter().all(|decl| decl.declared().signature.is_const || decl.has("static"));
        let spared: Vec<(Key, Value)> = match object {
            Value::Record(record) if !is_constructor && !is_observer => {
                let may_write = |name: Atom| callees.iter().any(|&callee| self.semantics.may_write(callee, name));
                let is_spared = |&(key, _): &(Key, Value)| matches!(key, Key::Field(name) if !may_write(name) && !may_write("this".into()));
                record.fields.iter().copied().filter(is_spared).collect()
            }
            _ => Vec::new(),
        };
        if self.is_on_device() && !matches!(object, Value::Record(_)) {
            return;
        }
        let written = if is_observer { self.mutable_members(this) } else { vec![Place { is_const: false, ..this }] };
        self.havoc(Effects { written, handed: vec![object], ..Effects::default() }, cause, writer);
        spared.into_iter().for_each(|(key, value)| self.put(self.inside(this, key), value));
    }

    /// A lambda that unseen code may call, once, often or never.
    pub(super) fn call_unseen_times(&mut self, closure: &'a Closure<'a>, cause: Cause) {
        let uses = closure.lambda.body.uses(&closure.lambda.signature);
        let may_lead_out =
            |&(_, place): &(Atom, Place<'a>)| !place.is_const || !self.state.get(place.cell).ty().is_scalar();
        if closure.captures.iter().any(may_lead_out) || closure.this.is_some() || !self.globals.mutable().is_empty() {
            let effects = self.in_closure(closure, |inner| inner.effects_of(uses));
            // Running it shows the rest.
            let effects = if closure.matters {
                Effects { written: effects.written, aliased: effects.aliased, ..Effects::default() }
            } else {
                effects
            };
            self.havoc(Effects { keeps: false, ..effects }, cause, Writer::Project);
        }
        if closure.matters && !closure.is_kernel() {
            let is_called = self.terms.either();
            self.fork(is_called, At::default(), |this, is_called| {
                if is_called {
                    this.call_from_outside(closure, cause.reason);
                }
                Value::Void
            });
        }
    }

    pub fn skip_closure(&mut self, closure: &'a Closure<'a>, arguments: &[Operand<'a>], cause: Cause) -> Value<'a> {
        let of_body =
            self.in_closure(closure, |inner| inner.effects_of(closure.lambda.body.uses(&closure.lambda.signature)));
        self.havoc(Effects { handed: Vec::new(), ..of_body }, cause, Writer::Project);
        self.task.note_may_be_called(closure);
        let effects = self.given_to_unseen(arguments, true);
        self.unseen_result(effects, arguments, Ty::Unknown, Depends::empty(), cause, Writer::Project)
    }
}
