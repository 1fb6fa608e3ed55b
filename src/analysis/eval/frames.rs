//! Entering functions and lambdas: their parameters, captures and results.

use std::borrow::Cow;

use super::recursion::{Entry, Widened};
use super::{Invocation, Role, Usage, unknown_pack_in};
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Target};
use crate::analysis::trail::Spot;
use crate::analysis::types::Callee;
use crate::analysis::value::{Closure, Key, Opaque, Operand, Place, Record, Ty, Value};
use crate::atom::Atom;
use crate::facts::{Cause, Gap, Reason};
use crate::ir::{At, Base, Body, Capture, Expr, Initialiser, Lambda, Signature, Spelling, Variable};
use crate::limits::Limit;

impl<'a> Interpreter<'a> {
    pub(super) fn enter_function(
        &mut self,
        callee: Callee<'a>,
        call: &Invocation<'a, '_>,
        role: Role,
        widened: Widened,
    ) -> Operand<'a> {
        let Some(body) = callee.decl.body() else { return Value::Void.at(call.at) };
        let (signature, spot) = (&callee.decl.declared().signature, self.spot(call.at));
        self.note_call(call.at);
        let is_bound = self.is_bound(call.at);
        let horizon = if role == Role::Followed { self.horizon_of_callee(callee.decl, call) } else { None };
        self.in_frame(callee.decl, callee.class, |inner| {
            let entry = Entry { bindings: callee.bindings, arguments: inner.keep_all(call.arguments), widened };
            let this = call.this.map(|this| Place { is_const: this.is_const || signature.is_const, ..this });
            let this = this.map(|this| inner.taken_for(this, callee.class.map_or(Ty::Unknown, Ty::Class)));
            let frame = inner.frame_mut();
            (frame.this, frame.call, frame.role, frame.entry) = (this, Some(spot), role, entry);
            (frame.horizon, frame.is_bound) = (horizon, is_bound);
            inner.note_entered();
            inner.bind_all(callee.bindings);
            let mut arguments = Cow::Borrowed(call.arguments);
            for parameter in callee.prototype.declared().signature.parameters.iter().skip(arguments.len()) {
                let Initialiser::Value(default) = &parameter.initialiser else { break };
                let argument = inner.in_frame(callee.prototype, callee.class, |inner| {
                    inner.bind_all(callee.bindings);
                    let Operand { value, place, .. } = inner.operand(default);
                    let value = inner.noted(value, inner.spot(parameter.at), None);
                    Operand { value, place: place.filter(|_| parameter.ty.reference), at: call.at }
                });
                arguments.to_mut().push(argument);
            }
            inner.bind_parameters(signature, &arguments, spot);
            inner.enter_kernel(signature, None);
            inner.run_function(signature, body, call.at)
        })
    }

    /// A pointer that is given `nullptr` is an unknown of its type, which still tests as null.
    fn keep_null(&mut self, given: Value<'a>, parameter: Value<'a>) {
        if let (Value::Int(zero), Value::Unknown(pointer @ Opaque { ty: Ty::Pointer(_), .. })) = (given, parameter)
            && self.terms.value(zero.term) == Some(0)
        {
            self.unknowns.remember(pointer, Key::Number, given);
        }
    }

    fn bind_parameters(&mut self, signature: &'a Signature, arguments: &[Operand<'a>], call: Spot<'a>) {
        for (position, parameter) in signature.parameters.iter().enumerate() {
            if parameter.is_pack {
                let is_writable = parameter.ty.reference && !parameter.ty.constant;
                let element = |argument: &Operand<'a>| match argument.place.filter(|_| is_writable) {
                    Some(place) => {
                        self.take_back_read(place);
                        Value::Reference(place)
                    }
                    None => self.decayed(*argument),
                };
                let rest: Vec<Value> = arguments.iter().skip(position).map(element).collect();
                // What `va_arg` and `vsscanf` do with C's `...` is not followed.
                if parameter.ty.spelling == Spelling::Ellipsis
                    && self.decl().uses().calls.iter().any(|name| name.ends_with("va_start"))
                {
                    for &argument in &rest {
                        self.hand_over(argument, self.cause(Reason::Call("va_arg".into()), self.decl().at()));
                        self.lose_track(argument);
                    }
                }
                let pack = match unknown_pack_in(arguments) {
                    Some(pack) => {
                        rest.iter().for_each(|&element| self.lose_track(element));
                        Value::Unknown(pack)
                    }
                    None => Value::Pack(self.keep_all(&rest)),
                };
                let pack = self.state.allocate(pack, Lifetime::Block);
                self.note_copies(pack, arguments.get(position..).unwrap_or_default(), parameter.at);
                return self.alias(parameter.name, pack);
            }
            let (ty, mut marks) = self.ty_and_marks(&parameter.ty);
            // A `T&` writes through, whatever we take `T` for.
            marks.is_const &= parameter.ty.constant || !parameter.ty.reference;
            let ty = match ty {
                Ty::Array(element, _) if !marks.is_reference => Ty::Pointer(element),
                ty => ty,
            };
            let argument = arguments.get(position).copied();
            let argument = argument.unwrap_or_else(|| self.unknown(ty, Reason::Memory, parameter.at).at(call.at));
            let argument = self.through_conversion(ty, marks, argument);
            match argument.place.filter(|&place| self.binds_directly(ty, marks, place, arguments)) {
                Some(place) => self.bind_reference(parameter, marks, place),
                None => {
                    let value = match marks.is_reference {
                        true => self.convert_operand(argument, ty, parameter.at),
                        false => self.copy(Operand { at: parameter.at, ..argument }, ty, parameter.at),
                    };
                    self.keep_null(argument.value, value);
                    let value = self.as_declared(value, &parameter.ty, ty, parameter.at);
                    let value = self.noted(value, call.moved_to(argument.at), Some(parameter.name));
                    let place = self.bind_variable(parameter, value, Lifetime::Block);
                    self.note_variable(parameter, place, Some(argument.at));
                    // `take({size})` makes an object whose class only the parameter names.
                    if matches!(argument.value, Value::Record(Record { ty: Ty::Unknown, .. }))
                        && !self.is_temporary(value)
                    {
                        self.note_temporary(value);
                    }
                }
            }
            self.note_declared(&parameter.ty, ty, marks);
        }
    }

    pub fn bind_variable(&mut self, variable: &Variable, value: Value<'a>, lifetime: Lifetime) -> Place<'a> {
        let ty = &variable.ty;
        let value = match value {
            Value::Pointer(target) if ty.constant && ty.pointers == 1 => {
                Value::Pointer(Place { is_const: true, ..target })
            }
            _ => value,
        };
        let is_pointer = ty.pointers > 0 || matches!(value, Value::Pointer(_)) && !ty.extents.is_empty();
        let place = Place { is_const: ty.constant && !is_pointer, ..self.state.allocate(value, lifetime) };
        self.alias(variable.name, place);
        self.note_placed(value, place);
        place
    }

    /// Runs a function whose parameters are bound, and then those of its lambdas that matter and that nothing called.
    pub fn run_function(&mut self, signature: &'a Signature, body: &'a Body, at: At) -> Operand<'a> {
        let waiting = self.task.uncalled_count();
        if self.frame().class.is_some_and(|class| class.decl.name() == self.decl().name()) {
            self.initialise_object(&body.initialisers);
        }
        let result = self.run_body(signature, body, at);
        if self.frame().role == Role::Followed {
            self.call_the_uncalled(waiting, result.value);
        }
        result
    }

    fn run_body(&mut self, signature: &'a Signature, body: &'a Body, at: At) -> Operand<'a> {
        // Any caller of the root may bind what it returns.
        let written = &signature.returns;
        let is_bound = self.frame().is_bound || self.call_depth() == 1 && written.keeps_references();
        let (returns, marks) = self.ty_and_marks(written);
        let is_writable = !marks.is_const || written.reference && !written.constant || written.pointers > 0;
        self.frame_mut().returns_place =
            marks.is_reference && (is_writable || is_bound && !self.is_on_device()) || written.keeps_references();
        self.frame_mut().returned_class = if let Ty::Class(class) = returns { Some(class) } else { None };
        self.note_given_names();
        self.tracked_body(|this| this.without_targets(|this| this.block(&body.statements)));
        self.note_checked_writes();
        let (mark, first_exit) = (self.frame().mark, self.frame().first_exit);
        let value = self.land(Target::Return, mark, first_exit, Value::Unset(Ty::Unknown));
        self.state.reconverge(mark);
        self.note_result_type(at, marks);
        if self.frame().returns_place {
            let place = self.target_of(value).map(|place| self.taken_for(place, returns));
            let mut result = place.map_or(value.at(at), |place| self.lvalue(place, at));
            // `decltype(auto)` gave a value of the function's own making.
            if written.keeps_references()
                && !is_bound
                && place.is_some_and(|place| !mark.has_cell(place.cell) && place.path.is_empty())
            {
                result.place = None;
            }
            // What a library holds has no type but the one that it is returned as.
            let is_untyped =
                matches!((result.value, result.value.ty()), (Value::Unknown(_) | Value::Either(_), Ty::Unknown));
            return if is_untyped && !is_writable { self.convert(result.value, returns, at).at(at) } else { result };
        }
        let result = self.convert(value, returns, self.decl().at()).at(at);
        if let Ty::Class(class) = returns { self.returned_as(result, class, marks.is_reference) } else { result }
    }

    /// What a `return` gives: for a reference that can be written through, a pointer.
    pub(super) fn returned(&mut self, expr: &'a Expr) -> Value<'a> {
        let operand = match self.frame().returns_place {
            true => self.referent(expr, Usage::Select),
            false => self.operand(expr),
        };
        self.note_result(expr.at);
        if !self.frame().returns_place {
            self.note_cap_by_branch(operand.value, expr.at);
            // A constructor may keep a reference to the number that it converts.
            if let (Some(class), Value::Int(_), Some(_)) = (self.frame().returned_class, operand.value, operand.place) {
                return self.convert_operand(operand, Ty::Class(class), expr.at);
            }
            let returns = &self.decl().declared().signature.returns;
            let is_deduced_copy = matches!(returns.base, Base::Auto) && !returns.reference;
            let operand =
                if is_deduced_copy { Operand { value: self.as_written(operand), ..operand } } else { operand };
            return self.noted(self.decayed(operand), self.spot(expr.at), None);
        }
        let signature =
            self.frame().closure.map_or(&self.decl().declared().signature, |closure| &closure.lambda.signature);
        let is_copied = signature.returns.keeps_references() && self.is_bare_name(expr);
        let place = operand.place.filter(|_| !is_copied);
        Value::Pointer(place.unwrap_or_else(|| self.state.allocate(operand.value, Lifetime::Lasting)))
    }

    pub(super) fn closure(&mut self, lambda: &'a Lambda, at: At) -> Value<'a> {
        self.note_lambda(lambda, at);
        let matters = self.lambda_matters(lambda, at);
        let mut captures = Vec::new();
        for &(name, capture) in &lambda.captures {
            let Some(place) = self.local(name) else { continue };
            if capture == Capture::ByValue && !self.globals.is_static_local(self.decl(), name, place) {
                let original = Operand { value: self.load(place), place: Some(place), at };
                let (value, is_const) = (self.as_written(original), place.is_const || lambda.signature.is_const);
                let copy = Place { is_const, ..self.state.allocate(value, Lifetime::Lasting) };
                self.note_copies(copy, &[original], at);
                captures.push((name, copy));
            } else {
                if matters {
                    self.state.prolong(place.cell);
                }
                captures.push((name, place));
            }
        }
        for capture in &lambda.initialised_captures {
            let Initialiser::Value(value) = &capture.initialiser else { continue };
            let bound = self.operand(value);
            let referent = bound.place.filter(|_| capture.ty.reference);
            captures
                .push((capture.name, referent.unwrap_or_else(|| self.state.allocate(bound.value, Lifetime::Lasting))));
        }
        let frame = self.frame();
        let (home, mut this, class, role) = (frame.decl, frame.this, frame.class, frame.role);
        if let Some(object) = this.filter(|_| lambda.copies_object) {
            let copy = self.load(object);
            this = Some(self.state.allocate(copy, Lifetime::Lasting));
        }
        let captures = self.keep_all(&captures);
        let closure = self.keep(Closure { lambda, at, home, captures, this, class, role, matters, held_as: &[] });
        self.note_closure(closure);
        Value::Closure(closure)
    }

    /// A copy of a `mutable` lambda has captures of its own.
    pub(super) fn copy_closure(&mut self, closure: &'a Closure<'a>) -> Value<'a> {
        let lambda = closure.lambda;
        if lambda.signature.is_const {
            return Value::Closure(closure);
        }
        let copy = |&(name, place): &(Atom, Place<'a>)| {
            let is_shared = match lambda.initialised_captures.iter().find(|capture| capture.name == name) {
                Some(capture) => capture.ty.reference,
                None => {
                    lambda.captures.contains(&(name, Capture::ByReference))
                        || self.globals.is_static_local(closure.home, name, place)
                }
            };
            let value = self.load(place);
            (
                name,
                if is_shared {
                    place
                } else {
                    Place { is_const: place.is_const, ..self.state.allocate(value, Lifetime::Lasting) }
                },
            )
        };
        let captures: Vec<_> = closure.captures.iter().map(copy).collect();
        Value::Closure(self.keep(Closure { captures: self.keep_all(&captures), ..*closure }))
    }

    /// Does some work with a lambda's captures in scope.
    pub fn in_closure<T>(&mut self, closure: &'a Closure<'a>, work: impl FnOnce(&mut Self) -> T) -> T {
        self.in_frame(closure.home, closure.class, |inner| {
            inner.frame_mut().this = closure.this;
            closure.captures.iter().for_each(|&(name, place)| inner.alias(name, place));
            work(inner)
        })
    }

    /// A parameter with no argument and no default is unknown.
    pub fn call_closure(
        &mut self,
        closure: &'a Closure<'a>,
        templates: &'a [Value<'a>],
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        if self.is_preparing_kernel() {
            return self.on_host(|this| this.call_closure(closure, templates, arguments, at));
        }
        if self.call_depth() >= Limit::CallDepth.value() {
            let reason = Reason::Limit(Limit::CallDepth);
            self.lose_sight_of_kernel(Gap::Limit(Limit::CallDepth), at);
            return self.skip_closure(closure, arguments, self.cause(reason, at)).at(at);
        }
        if self.repeats_closure(closure, arguments) {
            let cause = self.cause(Reason::Call(closure.home.name()), at);
            self.lose_sight_of_kernel(Gap::IndirectCall, at);
            return self.skip_closure(closure, arguments, cause).at(at);
        }
        self.task.note_called(closure);
        let (Lambda { signature, body, head, .. }, call) = (closure.lambda, self.spot(at));
        let role = if closure.matters && !self.is_on_device() { closure.role } else { Role::Helper };
        let (mut arguments, is_bound) = (self.through_holder(closure, arguments), self.is_bound(at));
        let result = self.in_closure(closure, |inner| {
            let frame = inner.frame_mut();
            (frame.role, frame.closure, frame.is_bound) = (role, Some(closure), is_bound);
            inner.note_entered();
            inner.note_entered_lambda(closure.lambda);
            inner.bind_lambda_templates(closure.lambda, templates, &arguments);
            let left_out = signature.parameters.iter().skip(arguments.len());
            let has_all = unknown_pack_in(&arguments).is_some();
            for parameter in left_out.filter(|_| !has_all) {
                let Initialiser::Value(default) = &parameter.initialiser else { break };
                arguments.push(inner.value(default).at(at));
            }
            inner.bind_parameters(signature, &arguments, call);
            inner.enter_kernel(signature, Some(*head));
            inner.run_body(signature, body, at)
        });
        closure.held_as.first().map_or(result, |&returns| self.as_number_of(returns, result))
    }

    /// Calls a lambda as code that we cannot see might.
    pub fn call_from_outside(&mut self, closure: &'a Closure<'a>, reason: Reason) {
        let unknown = |parameter: &Variable| {
            let cause = Cause { reason, span: closure.home.chunk().span(parameter.at.tokens()) };
            let opaque = self.opaque(Ty::Unknown, cause);
            self.realise(opaque).at(self.decl().at())
        };
        let arguments: Vec<Operand> = closure.lambda.signature.parameters.iter().map(unknown).collect();
        let result = self.call_closure(closure, &[], &arguments, self.decl().at());
        self.lose_track(result.value);
    }
}
