//! Entering functions and lambdas: their parameters, captures and results.

use super::Interpreter;
use super::climb::Goal;
use super::flow::Target;
use super::memory::Lifetime;
use super::overload::Callee;
use super::trail::Spot;
use super::value::{Closure, Operand, Place, Ty, Value};
use crate::facts::{Gap, Reason};
use crate::ir::{At, Body, Capture, Initialiser, Lambda, Signature};
use crate::limits::Limit;
use crate::syntax::is_device_word;
use ustr::Ustr;

impl<'a> Interpreter<'a> {
    pub(super) fn enter_function(
        &mut self,
        callee: Callee<'a>,
        this: Option<Place<'a>>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        let Some(body) = callee.decl.body() else { return Value::Void.at(at) };
        let signature = &callee.decl.declared().signature;
        let call = self.spot(at);
        self.in_frame(callee.decl, callee.class, |inner| {
            (inner.frame.this, inner.frame.call) = (this, Some(call));
            inner.frame.returns_place = signature.returns.reference && !signature.returns.constant;
            inner.bind_all(callee.bindings);
            let mut arguments = arguments.to_vec();
            for parameter in callee.prototype.declared().signature.parameters.iter().skip(arguments.len()) {
                let Initialiser::Value(default) = &parameter.initialiser else { break };
                let value = inner.in_frame(callee.prototype, callee.class, |inner| {
                    inner.bind_all(callee.bindings);
                    let value = inner.value(default);
                    inner.noted(value, inner.spot(parameter.at), None)
                });
                arguments.push(value.at(at));
            }
            inner.bind_parameters(signature, &arguments, call);
            inner.enter_kernel(signature, None);
            let value = inner.run_body(signature, body);
            match value {
                Value::Pointer(place) if inner.frame.returns_place => {
                    Operand { value: inner.load(place), place: Some(place), at }
                }
                _ => value.at(at),
            }
        })
    }

    pub(super) fn bind_parameters(&mut self, signature: &'a Signature, arguments: &[Operand<'a>], call: Spot<'a>) {
        for (position, parameter) in signature.parameters.iter().enumerate() {
            if parameter.is_pack {
                let rest: Vec<Value> = arguments.iter().skip(position).map(|argument| argument.value).collect();
                self.bind(parameter.name, Value::Pack(self.keep_all(&rest)));
                return;
            }
            let ty = match self.ty(&parameter.ty) {
                Ty::Array(element, _) if !parameter.ty.reference => Ty::Pointer(element),
                ty => ty,
            };
            let argument = arguments
                .get(position)
                .copied()
                .unwrap_or_else(|| self.unknown(ty, Reason::Memory, parameter.at).at(call.at));
            if let Some(place) = argument.place.filter(|_| parameter.ty.reference && !parameter.ty.constant) {
                self.variables.push((parameter.name, place));
                continue;
            }
            let value = if parameter.ty.reference { argument.value } else { self.decayed(argument) };
            let value = self.convert(value, ty, parameter.at);
            let value = self.noted(value, Spot { at: argument.at, ..call }, Some(parameter.name));
            self.bind(parameter.name, value);
        }
    }

    pub(super) fn run_body(&mut self, signature: &'a Signature, body: &'a Body) -> Value<'a> {
        self.initialise_members(&body.initialisers);
        let (targets, first_exit) = (std::mem::take(&mut self.jump_targets), self.frame.first_exit);
        body.statements.iter().for_each(|statement| self.execute(statement));
        self.jump_targets = targets;
        let value = self.land(Target::Return, self.frame.mark, first_exit, Value::Unset(Ty::Unknown));
        self.controls.truncate(self.frame.mark.controls);
        if self.frame.returns_place {
            return value;
        }
        let returns = self.ty(&signature.returns);
        self.convert(value, returns, self.frame.decl.at())
    }

    pub(super) fn closure(&mut self, lambda: &'a Lambda, at: At) -> Value<'a> {
        let mut captures = Vec::new();
        for &(name, capture) in &lambda.captures {
            let Some(mut place) = self.local(name) else { continue };
            if capture == Capture::ByValue {
                let value = self.load(place);
                place = self.memory.allocate(value, Lifetime::Lasting);
            }
            captures.push((name, place));
        }
        for (name, value) in &lambda.initialised_captures {
            let value = self.value(value);
            captures.push((*name, self.memory.allocate(value, Lifetime::Lasting)));
        }
        let home = self.frame.decl;
        let closure = self.keep(Closure {
            lambda,
            at,
            home,
            captures: self.keep_all(&captures),
            this: self.frame.this,
            class: self.frame.class,
        });
        let bears_on_goal = |&(word, _): &(Ustr, Capture)| {
            self.is_in_chain(word)
                || matches!(self.run.goal, Goal::Writes(variable, _) if variable.name() == word)
                || self.is_subject() && is_device_word(&word)
        };
        if self.device.is_none()
            && (lambda.captures.iter().any(bears_on_goal)
                || self.is_subject() && home.sites().any(|site| at.tokens().contains(&site.marker)))
        {
            self.run.uncalled.push(closure);
        }
        Value::Closure(closure)
    }

    pub(super) fn call_closure(&mut self, closure: &'a Closure<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        if self.callers.len() >= Limit::CallDepth.value() {
            self.lose_sight_of_kernel(Gap::Limit(Limit::CallDepth), at);
            return self.unknown(Ty::Unknown, Reason::Limit(Limit::CallDepth), at);
        }
        self.run.uncalled.retain(|other| !std::ptr::eq(other.lambda, closure.lambda));
        let (Lambda { signature, body, head, .. }, call) = (closure.lambda, self.spot(at));
        self.in_frame(closure.home, closure.class, |inner| {
            inner.frame.this = closure.this;
            inner.variables.extend(closure.captures);
            let mut arguments = arguments.to_vec();
            for parameter in signature.parameters.iter().skip(arguments.len()) {
                let Initialiser::Value(default) = &parameter.initialiser else { break };
                arguments.push(inner.value(default).at(at));
            }
            inner.bind_parameters(signature, &arguments, call);
            inner.enter_kernel(signature, Some(*head));
            inner.run_body(signature, body)
        })
    }

    pub(super) fn call_from_outside(&mut self, closure: &'a Closure<'a>) -> Value<'a> {
        self.call_closure(closure, &[], self.frame.decl.at())
    }
}
