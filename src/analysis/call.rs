//! Calls: finding the callee, and deciding whether to enter it.

use ustr::Ustr;

use super::Interpreter;
use super::entry::UNKNOWN_PACK;
use super::memory::Lifetime;
use super::models::Call;
use super::names::{Found, is_library_namespace};
use super::overload::accepts;
use super::value::Opaque;
use super::value::{Function, Operand, Place, Ty, Value};
use crate::domain::Depends;
use crate::facts::{Gap, Reason};
use crate::ir::{At, Expr, ExprKind, Variable};
use crate::limits::Limit;
use crate::project::Decl;

/// A function this short is entered if it may exit or assign, even when it gives nothing back.
const SHORT_FUNCTION_TOKENS: usize = 120;
/// The work that one call gets when it only helps to compute a value.
const HELPER_STEPS: usize = 4000;
const CALLER_STEPS: usize = 12_000;
const LATE_HELPER_STEPS: usize = 150;

fn is_known_object(value: Value) -> bool {
    matches!(value.ty(), Ty::Class(_)) && !matches!(value, Value::Unknown(_))
}

impl<'a> Interpreter<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr], at: At) -> Operand<'a> {
        match &callee.kind {
            ExprKind::Member(owner, method) => {
                let (owner, templates) = (self.operand(owner), self.template_arguments(method));
                let arguments = self.operands(arguments);
                self.call_method(owner, method.name, templates, &arguments, at)
            }
            ExprKind::Name(path) if !path.qualifiers.is_empty() || self.local(path.last.name).is_none() => {
                let (name, found) = (path.last.name, self.find(&path.qualifiers, path.last.name));
                let arguments = self.operands(arguments);
                let inside = match found {
                    Found::Decls(ref decls, _)
                        if path.qualifiers.is_empty()
                            && decls.iter().any(|decl| decl.has("virtual"))
                            && let Some(this) = self.frame.this =>
                    {
                        let object = Operand { value: self.load(this), place: Some(this), at };
                        return self.call_method(object, name, &[], &arguments, at);
                    }
                    Found::Decls(..) if crate::syntax::EntryPoint::named("", &name).is_none() => {
                        let function = self.found_value(found, path, callee.at);
                        return self.call_value(function, self.frame.this, &arguments, at);
                    }
                    Found::Inside(ty) => Some(Value::Type(ty).at(callee.at)),
                    _ => None,
                };
                let qualifier = path.qualifiers.last().map_or("", |segment| segment.name.as_str());
                let templates = self.template_arguments(&path.last);
                let is_library = path.qualifiers.first().is_some_and(|first| is_library_namespace(&first.name));
                let call = Call {
                    name: name.as_str(),
                    qualifier,
                    templates,
                    object: inside,
                    arguments: &arguments,
                    is_library,
                    at,
                };
                self.call_library(&call).unwrap_or_else(|| self.call_undefined(&call).at(at))
            }
            _ => {
                let (callee, arguments) = (self.operand(callee), self.operands(arguments));
                self.run.called_through_value |= self.holds_chain(callee.value, 0);
                self.call_value(callee, None, &arguments, at)
            }
        }
    }

    pub(super) fn call_value(
        &mut self,
        callee: Operand<'a>,
        this: Option<Place<'a>>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        match callee.value {
            Value::Function(function) => self.call_function(function, this, arguments, at),
            Value::Closure(closure) => self.call_closure(closure, arguments, at).at(at),
            Value::Type(ty) => self.construct(ty, arguments, at).at(at),
            Value::Either(either) => self
                .fork(either.condition, at, |inner, holds| {
                    inner.call_value(either.arms[usize::from(!holds)].at(at), this, arguments, at).value
                })
                .at(at),
            value if matches!(value.ty(), Ty::Class(_)) => {
                self.call_method(callee, "operator()".into(), &[], arguments, at)
            }
            // A type that only the callers know, as in `T(0)`.
            Value::Unknown(opaque)
                if opaque.depends.contains(Depends::ARGUMENT)
                    && arguments.len() == 1
                    && self.is_type_parameter(callee) =>
            {
                arguments[0].value.at(at)
            }
            _ => {
                self.lose_sight_of_kernel(Gap::IndirectCall, at);
                self.call_unseen(Reason::Memory, arguments, Ty::Unknown, self.depends(callee.value), at).at(at)
            }
        }
    }

    fn is_type_parameter(&self, named: Operand<'a>) -> bool {
        let name = self.frame.decl.chunk().word(named.at.tokens().start);
        self.frame.decl.declared().templates.iter().any(|parameter| Some(parameter.name) == name)
    }

    pub(super) fn call_method(
        &mut self,
        owner: Operand<'a>,
        name: Ustr,
        templates: &'a [Value<'a>],
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        if let (Value::Either(either), None) = (owner.value, owner.place) {
            let on_arm = |this: &mut Self, holds: bool| {
                this.call_method(either.arms[usize::from(!holds)].at(at), name, templates, arguments, at).value
            };
            return self.fork(either.condition, at, on_arm).at(at);
        }
        let this = owner.place.unwrap_or_else(|| self.memory.allocate(owner.value, Lifetime::Lasting));
        if let Ty::Class(class) = owner.value.ty()
            && let Some((decls, class)) = self.members(class, name)
        {
            if !decls.iter().any(|decl| decl.is_function()) {
                let field = self.member(owner, name, at);
                return self.call_value(field, None, arguments, at);
            }
            let is_exact = matches!(owner.value, Value::Record(record) if !matches!(record.rest, Value::Unknown(_)));
            if is_exact || !decls.iter().any(|decl| decl.has("virtual")) {
                let function = Function {
                    name,
                    overloads: self.keep_all(&decls),
                    template_arguments: templates,
                    class: Some(class),
                };
                return self.call_function(&function, Some(this), arguments, at);
            }
        }
        let call = Call {
            name: name.as_str(),
            qualifier: "",
            templates,
            object: Some(owner),
            arguments,
            is_library: true,
            at,
        };
        if !self.is_in_chain(name)
            && let Some(result) = self.call_library(&call)
        {
            return result;
        }
        if owner.place.is_some() && matches!(owner.value, Value::Record(_)) {
            self.forget(this, self.cause(Reason::Call(name), at));
        }
        self.call_undefined(&call).at(at)
    }

    pub(super) fn call_function(
        &mut self,
        function: &Function<'a>,
        this: Option<Place<'a>>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        if let Some(spread) = self.with_unknown_pack_spread(function, arguments) {
            return self.call_function(function, this, &spread, at);
        }
        let declared = function
            .overloads
            .iter()
            .copied()
            .find(|&decl| accepts(decl, arguments.len()))
            .or(function.overloads.first().copied());
        let Some(declared) = declared else { return Value::Void.at(at) };
        let this = this.filter(|_| function.class.is_some());
        let carries_launch = |argument: &Operand<'a>| {
            matches!(argument.value, Value::Closure(_))
                || matches!(argument.value.ty(), Ty::NdRange(_))
                || self.holds_chain(argument.value, 2)
        };
        let is_needed = self.is_in_chain(function.name)
            || self.device.is_some()
            || arguments.iter().any(carries_launch)
            || function.template_arguments.iter().any(|&value| self.holds_chain(value, 0));
        let recursions = self.frames().filter(|frame| frame.decl.is(declared)).count();
        let has_constant = arguments
            .iter()
            .map(|argument| argument.value)
            .chain(function.template_arguments.iter().copied())
            .any(|value| matches!(value, Value::Int(int) if self.terms.value(int.term).is_some()));
        let is_endless = self.callers.len() >= Limit::CallDepth.value()
            || recursions > 0
                && (!has_constant
                    || self.is_in_chain(function.name) && (recursions > 12 || declared.has("__global__")));
        self.run.has_escaped |= is_endless && self.is_in_chain(function.name);

        let mut reason =
            if is_endless && recursions == 0 { Reason::Limit(Limit::CallDepth) } else { Reason::Call(function.name) };
        if !is_endless && (is_needed || self.may_help(declared, this, arguments)) {
            let (progress, first_step) = (self.progress(), self.steps);
            let enter = |inner: &mut Self| {
                let callees = inner.resolve(function, arguments);
                let mut place = None;
                let value = inner.any_of(&callees, at, &mut |inner, callee| {
                    let result = inner.enter_function(callee, this, arguments, at);
                    place = result.place.filter(|_| callees.len() == 1);
                    result.value
                });
                (!callees.is_empty()).then_some(Operand { value, place, at })
            };
            // A long caller has many calls that have nothing to do with the launch.
            let is_late = self.steps > self.run.first_step + CALLER_STEPS
                && !self.run.subject.is_some_and(|subject| self.frames().any(|frame| frame.decl.is(subject)));
            match if is_needed {
                enter(self)
            } else {
                self.within(if is_late { LATE_HELPER_STEPS } else { HELPER_STEPS }, enter).flatten()
            } {
                Some(result) => return result,
                None if self.is_exhausted() => return Value::Void.at(at),
                None => {
                    if self.steps > first_step + HELPER_STEPS {
                        self.run.too_costly.insert(declared.name_span());
                    }
                    self.discard(progress);
                }
            }
            self.run.has_escaped |= self.is_in_chain(function.name);
        }
        // A prototype of a library's function, in a header that the project carries.
        let call = Call {
            name: function.name.as_str(),
            qualifier: "",
            templates: function.template_arguments,
            object: None,
            arguments,
            is_library: false,
            at,
        };
        if !declared.has_body()
            && this.is_none()
            && let Some(result) = self.call_library(&call)
        {
            return result;
        }
        if self.run.too_costly.contains(&declared.name_span()) {
            reason = Reason::TooCostly(function.name);
        }
        self.skip(declared, function, this, arguments, self.cause(reason, at), at).at(at)
    }

    /// A pack that only the callers know has as many arguments as the callee needs.
    fn with_unknown_pack_spread(
        &mut self,
        function: &Function<'a>,
        arguments: &[Operand<'a>],
    ) -> Option<Vec<Operand<'a>>> {
        let (&Operand { value: Value::Unknown(pack), at, .. }, given) = arguments.split_last()? else { return None };
        let count = function
            .overloads
            .iter()
            .map(|decl| decl.declared().signature.parameters.len())
            .max()
            .filter(|_| pack.ty.library_name() == UNKNOWN_PACK)?;
        let mut element = |_| {
            let id = self.opaque(Ty::Unknown, pack.cause).id;
            self.realise(Opaque { id, ty: Ty::Unknown, ..*pack }).at(at)
        };
        Some(given.iter().copied().chain((given.len()..count).map(&mut element)).collect())
    }

    /// Whether a call that holds no launch of ours could give or guard a size.
    fn may_help(&mut self, declared: Decl<'a>, this: Option<Place<'a>>, arguments: &[Operand<'a>]) -> bool {
        use crate::ir::Base;
        let signature = &declared.declared().signature;
        let gives_value = !matches!(signature.returns.base, Base::Void | Base::Float(_))
            && (signature.returns.pointers == 0 || matches!(signature.returns.base, Base::Named(_)));
        let mut is_output = |(parameter, argument): (&Variable, &Operand<'a>)| {
            let target = if let Value::Pointer(place) = argument.value {
                Some(self.load(place))
            } else {
                parameter.ty.reference.then_some(argument.value)
            };
            !parameter.ty.constant
                && target.is_some_and(|target| {
                    matches!(target.ty(), Ty::Int(_) | Ty::Dim3 | Ty::Range(_)) || is_known_object(target)
                })
        };
        let has_output = signature.parameters.iter().zip(arguments).any(&mut is_output)
            || this.is_some_and(|this| is_known_object(self.load(this)));
        let is_given_kernel = arguments.iter().any(|argument| matches!(argument.value, Value::Function(_)));
        let acts = |at| matches!(declared.chunk().text(at), "exit" | "abort" | "throw" | "assert" | "=");
        let is_short_action = declared.code().len() <= SHORT_FUNCTION_TOKENS && declared.code().any(acts);
        !declared.has("__global__")
            && !self.run.too_costly.contains(&declared.name_span())
            && (gives_value || has_output || is_short_action || is_given_kernel)
    }
}
