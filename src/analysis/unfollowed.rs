//! Calls that are not entered, and what is forgotten for them.

use super::Interpreter;
use super::models::Call;
use super::overload::accepts;
use super::value::{Function, Key, Opaque, Operand, Place, Ty, Value};
use crate::domain::{Depends, Interval};
use crate::facts::{Cause, Gap, Reason};
use crate::ir::{At, Capture};
use crate::project::Decl;
use ustr::Ustr;

impl<'a> Interpreter<'a> {
    /// A call that resolves to nothing. If it has the name of a function of the chain, it is taken to be that one.
    pub(super) fn call_undefined(&mut self, call: &Call<'a, '_>) -> Value<'a> {
        let name = Ustr::from(call.name);
        let fits = |climbed: &Decl| {
            climbed.name() == name
                && climbed.is_function()
                && call.arguments.len() <= climbed.declared().signature.parameters.len()
        };
        if let Some(climbed) =
            self.run.chain.iter().copied().find(fits).filter(|_| !call.is_library || call.object.is_some())
        {
            let (class, this) = self.unknown_owner(climbed, Reason::Memory);
            let function =
                Function { name, overloads: self.keep_all(&[climbed]), template_arguments: call.templates, class };
            self.run.has_escaped |= !accepts(climbed, call.arguments.len());
            return self.call_function(&function, this, call.arguments, call.at).value;
        }
        let cause = self.cause(Reason::Call(name), call.at);
        // A declaration or a macro in a missing header could take a reference, or check a condition.
        if !call.is_library
            && !self.frame.decl.unit.missing_headers.is_empty()
            && !super::models::is_toolkit_function(call.name)
        {
            self.lose_sight_of_kernel(Gap::Call(name), call.at);
            for argument in call.arguments {
                match (argument.value, argument.place) {
                    (Value::Int(int), None) if self.terms.range(int.term) == Interval::BOOLEAN => {
                        self.terms.walk([int.term], |term, _| {
                            self.facts.causes.entry(term).and_modify(|old| *old = cause);
                            true
                        });
                    }
                    (Value::Unset(_) | Value::Record(_), Some(place)) => self.forget(place, cause),
                    _ => {}
                }
            }
        }
        let object = call.object.map_or(Depends::empty(), |object| self.depends(object.value));
        self.call_unseen(cause.reason, call.arguments, Ty::Unknown, object, call.at)
    }

    /// Forgets what a callee that is not run could change through its arguments.
    pub(super) fn call_unseen(
        &mut self,
        reason: Reason,
        arguments: &[Operand<'a>],
        returns: Ty<'a>,
        mut depends: Depends,
        at: At,
    ) -> Value<'a> {
        let cause = self.cause(reason, at);
        for &argument in arguments {
            depends |= self.depends(argument.value);
            self.escape(argument.value);
            self.hand_over(self.decayed(argument), cause);
            if let (Value::Unset(_), Some(place)) = (argument.value, argument.place) {
                self.forget(place, cause);
            }
        }
        let opaque = self.opaque(returns, cause);
        self.realise(Opaque {
            depends: depends & (Depends::PARAMETER | Depends::OFFERED_WIDTHS | Depends::FP64_ASPECT),
            is_closed: matches!(returns, Ty::Class(_) | Ty::Pointer(Ty::Class(_))),
            ..opaque
        })
    }

    pub(super) fn hand_over(&mut self, value: Value<'a>, cause: Cause) {
        match value {
            Value::Pointer(place) => {
                let whole = place
                    .path
                    .split_last()
                    .filter(|(last, _)| !matches!(last, Key::Field(_)))
                    .map_or(place, |(_, path)| Place { path, ..place });
                if self.device.is_none() || !matches!(self.memory.get(place.cell), Value::Unknown(_)) {
                    let old = self.load(whole);
                    self.forget(whole, cause);
                    if matches!(old, Value::Record(_)) {
                        self.hand_over(old, cause);
                    }
                }
            }
            Value::Unknown(opaque) => {
                if let Some(&pointer @ Value::Pointer(place)) = self.children.get(&(opaque.id, Key::Pointee))
                    && matches!(self.memory.get(place.cell), Value::Record(_))
                {
                    self.hand_over(pointer, cause);
                }
            }
            Value::Either(either) => either.arms.into_iter().for_each(|arm| self.hand_over(arm, cause)),
            Value::Record(record) if self.tick() => record
                .fields
                .iter()
                .filter(|(_, field)| !matches!(field, Value::Closure(_)))
                .for_each(|&(_, field)| self.hand_over(field, cause)),
            Value::Closure(closure) => {
                let chunk = closure.home.chunk();
                for &(name, place) in closure
                    .captures
                    .iter()
                    .filter(|(name, _)| closure.lambda.captures.contains(&(*name, Capture::ByReference)))
                {
                    if chunk.may_write(closure.at.tokens(), name, |_| false) {
                        self.forget(place, cause);
                    }
                }
                if self.run.uncalled.iter().any(|other| std::ptr::eq(*other, closure)) {
                    let either = self.terms.either();
                    self.fork(
                        either,
                        At::default(),
                        |this, runs| if runs { this.call_from_outside(closure) } else { Value::Void },
                    );
                }
            }
            _ => {}
        }
    }

    pub(super) fn skip(
        &mut self,
        declared: Decl<'a>,
        function: &Function<'a>,
        this: Option<Place<'a>>,
        arguments: &[Operand<'a>],
        cause: Cause,
        at: At,
    ) -> Value<'a> {
        let signature = &declared.declared().signature;
        if declared.has("_Noreturn")
            || signature.attributes.iter().any(|attribute| attribute.name.trim_matches('_') == "noreturn")
        {
            self.abort();
        }
        self.lose_sight_of_kernel(Gap::Call(function.name), at);
        let mut changeable = Vec::new();
        for (position, &argument) in arguments.iter().enumerate() {
            let parameter = signature.parameters.get(position).map(|parameter| &parameter.ty);
            match (parameter, argument.place) {
                (Some(ty), _) if ty.constant => changeable.extend(
                    (!matches!(argument.value, Value::Pointer(_) | Value::Record(_) | Value::Unknown(_)))
                        .then_some(argument),
                ),
                (Some(ty), Some(place)) if ty.reference => changeable.push(Value::Pointer(place).at(at)),
                _ => changeable.push(argument),
            }
        }
        let written = self.cause(Reason::Memory, at);
        for place in this.into_iter().chain(self.globals.mutable.iter().map(|global| global.place).collect::<Vec<_>>())
        {
            let old = self.load(place);
            if self.device.is_none() && place.path.is_empty() {
                let fresh = self.reopened(place, old, written);
                self.memory.set(place.cell, fresh);
            } else if self.device.is_none() {
                self.forget(place, written);
            }
        }
        let returns = self.in_frame(declared, function.class, |inner| inner.ty(&signature.returns));
        self.call_unseen(
            cause.reason,
            &changeable,
            if matches!(returns, Ty::Library(_)) { Ty::Unknown } else { returns },
            Depends::empty(),
            at,
        )
    }
}
