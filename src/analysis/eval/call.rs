//! Calls: finding the callee, and deciding whether to enter it.

use super::{Found, Method, Role, unknown_pack_in};
use crate::analysis::Interpreter;
use crate::analysis::models::{Call, vector_type};
use crate::analysis::value::{Function, Opaque, Operand, Place, Record, Ty, Value};
use crate::atom::Atom;
use crate::facts::{Gap, GivenCode, Reason, Scope};
use crate::ir::{At, Base, Expr, ExprKind, Path, Type};
use crate::limits::Limit;
use crate::project::Decl;
use crate::semantics::{accepts, is_declared_noreturn, takes_values};
use crate::syntax::EntryPoint;

/// A call of something that is declared.
#[derive(Clone, Copy)]
pub struct Invocation<'a, 'b> {
    pub function: &'b Function<'a>,
    pub this: Option<Place<'a>>,
    pub arguments: &'b [Operand<'a>],
    /// The running code does not name the callee.
    pub is_indirect: bool,
    pub at: At,
}

impl<'a, 'b> Invocation<'a, 'b> {
    pub fn of(function: &'b Function<'a>, arguments: &'b [Operand<'a>], at: At) -> Self {
        Self { function, this: None, arguments, is_indirect: false, at }
    }

    /// The overloads that take this many arguments.
    pub fn candidates(&self) -> Vec<Decl<'a>> {
        let fitting: Vec<Decl> =
            self.function.overloads.iter().copied().filter(|&decl| accepts(decl, self.arguments.len())).collect();
        if fitting.is_empty() { self.function.overloads.to_vec() } else { fitting }
    }
}

/// `log << x` is known by its effects. A logger has a dozen overloads, and on an unknown type each may call the others.
fn is_insertion(function: Decl) -> bool {
    function.name() == "operator<<" && function.declared().signature.returns.reference
}

/// False where the count of arguments is wrong, or a number is given for an `int2`.
fn may_take(function: Decl, arguments: &[Operand]) -> bool {
    let is_vector = |ty: &Type| matches!(&ty.base, Base::Named(path) if vector_type(&path.last.name).is_some());
    let mut pairs = function.declared().signature.parameters.iter().zip(arguments);
    accepts(function, arguments.len())
        && !pairs.any(|(parameter, argument)| is_vector(&parameter.ty) && argument.value.ty().is_scalar())
}

impl<'a> Interpreter<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr], at: At) -> Operand<'a> {
        match &callee.kind {
            ExprKind::Member(owner, method) => self.method_call(owner, method, arguments, at),
            ExprKind::Name(path)
                if let [operand] = arguments
                    && self.decl().chunk().is(at.tokens().start, b'(')
                    && !self.is_callable_name(path) =>
            {
                let (ty, operand) =
                    (self.named_type(path.is_global, &path.qualifiers, &path.last), self.operand(operand));
                self.cast_operand(operand, ty, at)
            }
            ExprKind::Name(path) if !path.is_unqualified() || self.local(path.last.name).is_none() => {
                let arguments = self.operands(arguments);
                self.tracked_call(&path.last.name, [&[], &arguments], at, |this| {
                    this.call_named(path, callee.at, &arguments, at)
                })
            }
            _ => {
                let (callee, arguments) = (self.operand(callee), self.operands(arguments));
                self.tracked_call("", [&[], &arguments], at, |this| this.call_value(callee, &arguments, at))
            }
        }
    }

    fn call_named(&mut self, path: &'a Path, named_at: At, arguments: &[Operand<'a>], at: At) -> Operand<'a> {
        let name = path.last.name;
        self.note_call(at);
        let found = match self.find(path.is_global, &path.qualifiers, &path.last) {
            Found::Decls(..) | Found::Elsewhere(_) if EntryPoint::named("", &name).is_some() => Found::Nothing,
            // The project adds overloads to the toolkit's `make_float3` or `min`, and this call is of none of them.
            Found::Decls(decls, None)
                if takes_values(&name)
                    && decls.iter().all(|&decl| decl.is_function() && !may_take(decl, arguments)) =>
            {
                Found::Nothing
            }
            // An overload of `__shfl_sync` for one more type ends in the compiler's own.
            Found::Decls(decls, None) if name.starts_with("__") && decls.iter().any(|&decl| self.is_running(decl)) => {
                Found::Elsewhere(decls)
            }
            found if path.is_unqualified() => self.with_associated(found, name, arguments),
            found => found,
        };
        if let Found::Decls(decls, class) = found {
            if let (Some(this), Some(class), true) = (self.frame().this, class, path.is_unqualified())
                && self.is_virtual(class, name)
            {
                let object = self.lvalue(this, at);
                return self.call_method(object, Method::inherited(name, class), arguments, at);
            }
            let callee = self.declared_value(decls, class, path, named_at);
            return self.call_declared(callee, arguments, at);
        }
        let call = Call {
            name: name.as_str(),
            qualifier: path.qualifiers.last().map_or("", |segment| segment.name.as_str()),
            templates: self.template_arguments(&path.last),
            object: if let Found::Inside(ty) = found { Some(Value::Type(ty).at(named_at)) } else { None },
            arguments,
            is_standard: path
                .qualifiers
                .first()
                .is_some_and(|first| self.semantics.leads_into_library(self.decl(), first)),
            at,
        };
        match (self.call_library(&call), found) {
            (Some(result), _) => result,
            (None, Found::Elsewhere(decls)) => {
                let callee = self.declared_value(decls, None, path, named_at);
                self.call_declared(callee, arguments, at)
            }
            _ => self.call_undefined(&call).at(at),
        }
    }

    fn call_declared(&mut self, callee: Operand<'a>, arguments: &[Operand<'a>], at: At) -> Operand<'a> {
        match callee.value {
            Value::Function(function) if callee.place.is_none() => {
                let this = self.frame().this.filter(|_| function.class.is_some());
                self.call_function(&Invocation { this, ..Invocation::of(function, arguments, at) })
            }
            _ => self.call_value(callee, arguments, at),
        }
    }

    /// Adds the functions that the arguments' classes bring in.
    pub(super) fn with_associated(&mut self, found: Found<'a>, name: Atom, arguments: &[Operand<'a>]) -> Found<'a> {
        let in_scope = match found {
            _ if !arguments.iter().any(|argument| matches!(argument.value.ty(), Ty::Class(_))) => return found,
            Found::Decls(decls, None) if decls.iter().all(|decl| decl.is_function()) => decls,
            Found::Elsewhere(_) | Found::Nothing => &[],
            _ => return found,
        };
        let mut added: Vec<Decl> = Vec::new();
        for argument in arguments {
            let Ty::Class(class) = argument.value.ty() else { continue };
            self.associated_beyond(in_scope, class.decl, name).iter().for_each(|other| other.add_to(&mut added));
        }
        if added.is_empty() {
            return found;
        }
        self.kept_decls(&[in_scope, &added].concat()).map_or(found, |decls| Found::Decls(decls, None))
    }

    pub fn call_value(&mut self, callee: Operand<'a>, arguments: &[Operand<'a>], at: At) -> Operand<'a> {
        match callee.value {
            Value::Function(function) => {
                // `(object.*method)(…)` is not parsed, so the object of a method comes first, as `std::invoke` has it.
                let is_method = function.overloads.iter().all(|decl| decl.owner().is_some() && !decl.has("static"));
                let (this, arguments) = match arguments {
                    [object, rest @ ..] if is_method => (self.target_of(object.value).or(object.place), rest),
                    _ => (None, arguments),
                };
                self.call_by_address(&Invocation { function, this, arguments, is_indirect: true, at })
            }
            Value::Closure(closure) => self.call_closure(closure, &[], arguments, at),
            // `decltype(&blur) chosen{blur};`
            Value::Record(Record {
                ty: Ty::Unknown,
                fields: [(_, held @ (Value::Function(_) | Value::Closure(_)))],
                ..
            }) => self.call_value(held.at(callee.at), arguments, at),
            Value::Type(ty) => {
                let object = self.construct(ty.plain(), arguments, at);
                self.note_temporary(object);
                self.note_result_type(at, ty.marks());
                object.at(at)
            }
            Value::Either(either) => {
                let on_arm = |this: &mut Self, holds: bool| {
                    this.call_value(either.arms[usize::from(!holds)].at(at), arguments, at).value
                };
                self.fork(either.condition, at, on_arm).at(at)
            }
            value if matches!(value.ty(), Ty::Class(_)) || self.is_on_device() && self.is_undecided(value.ty()) => {
                self.call_method(callee, Method::named("operator()"), arguments, at)
            }
            // A type that only the callers know, as in `T(0)`.
            Value::Unknown(_) if self.is_type_parameter(callee) => match arguments {
                [only] if !matches!(only.value, Value::Record(_)) => {
                    self.convert(only.value, self.as_type(callee.value), at).at(at)
                }
                _ => self.construct(self.as_type(callee.value), arguments, at).at(at),
            },
            _ => {
                self.lose_sight_of_kernel(Gap::IndirectCall, at);
                self.miss_callee(callee.value, GivenCode::Callable);
                self.call_unknown(callee, arguments, at).at(at)
            }
        }
    }

    /// The type of the pointer chose among the overloads, and the arguments do not show it.
    fn call_by_address(&mut self, call: &Invocation<'a, '_>) -> Operand<'a> {
        let mut bodies = if self.is_on_device() { Vec::new() } else { call.candidates() };
        bodies.retain(|decl| decl.has_body() && decl.item().templates.is_empty());
        if bodies.len() < 2 {
            return self.call_function(call);
        }
        let call_one = &mut |this: &mut Self, body| {
            let function = &Function { overloads: this.keep_all(&[body]), ..*call.function };
            this.call_function(&Invocation { function, ..*call }).value
        };
        self.any_of(&bodies, call.at, call_one).at(call.at)
    }

    /// Whether an operand names a type that only the callers know.
    pub(super) fn is_open_type(&self, named: Operand<'a>) -> bool {
        matches!(named.value, Value::Unknown(Opaque { ty: Ty::Unknown, .. })) && self.is_type_parameter(named)
    }

    pub(super) fn is_type_parameter(&self, named: Operand<'a>) -> bool {
        let tokens = named.at.tokens();
        tokens.len() == 1 && self.decl().chunk().word(tokens.start).is_some_and(|name| self.has_type_parameter(name))
    }

    pub(super) fn has_type_parameter(&self, name: Atom) -> bool {
        self.decl().templates_in_scope().any(|it| it.name == name && matches!(it.ty.base, Base::Auto))
    }

    pub fn call_function(&mut self, call: &Invocation<'a, '_>) -> Operand<'a> {
        if self.is_preparing_kernel() {
            return self.on_host(|this| this.call_function(call));
        }
        match unknown_pack_in(call.arguments) {
            Some(pack) => self.call_with_unknown_pack(call, pack),
            None => self.call_counted(call),
        }
    }

    /// Makes a call that has an argument for each parameter but a pack.
    pub(super) fn call_counted(&mut self, call: &Invocation<'a, '_>) -> Operand<'a> {
        self.note_call(call.at);
        let Some(&first) = call.function.overloads.first() else { return Value::Void.at(call.at) };
        // A stub's declaration, or one in a library's header that the project carries.
        let is_declared_only = call.function.overloads.iter().all(|decl| !decl.has_body());
        if first.owner().is_none()
            && first.item().scope.first().is_none_or(|namespace| *namespace == "std")
            && self.semantics.is_built_in(first)
            && let Some(result) = self.call_model(call)
        {
            return result;
        }
        if call.function.overloads.iter().all(|&decl| is_insertion(decl)) && !self.must_follow(call) {
            return self.skip(call, &call.candidates(), Reason::Call(call.function.name));
        }
        if !self.is_on_device()
            && call.function.overloads.iter().copied().all(is_declared_noreturn)
            && !self.must_follow(call)
        {
            self.abort();
            return Value::Void.at(call.at);
        }
        self.note_validator(first, call);
        let entered = if call.function.overloads.len() > Limit::Overloads.value() {
            Err(self.give_up_call(call, Limit::Overloads))
        } else if self.is_on_device() {
            self.enter_callees(call, Role::Helper)
        } else if self.must_follow(call) {
            self.follow_call(call)
        } else {
            self.help(call)
        };
        let reason = match entered {
            _ if self.budget.is_spent() => return Value::Void.at(call.at),
            Ok(result) => return result,
            Err(reason) => reason,
        };
        let modelled = if is_declared_only && call.this.is_none() { self.call_model(call) } else { None };
        modelled.unwrap_or_else(|| self.leave_unread(call, &call.candidates(), reason))
    }

    pub(super) fn leave_unread(
        &mut self,
        call: &Invocation<'a, '_>,
        callees: &[Decl<'a>],
        reason: Reason,
    ) -> Operand<'a> {
        if !self.semantics.is_stub(callees[0]) {
            self.lose_sight_of_kernel(Gap::Call(call.function.name), call.at);
            let may_hold_group =
                |given: &Operand| matches!(given.value.ty(), Ty::Handle(_)) || matches!(given.value, Value::Record(_));
            if call.this.is_some() || call.arguments.iter().any(may_hold_group) {
                self.record_wait(Scope::Group, None);
            }
        }
        self.note_checked_writes();
        self.skip(call, callees, reason)
    }

    fn call_model(&mut self, call: &Invocation<'a, '_>) -> Option<Operand<'a>> {
        let Invocation { function, arguments, at, .. } = *call;
        let (name, templates) = (function.name.as_str(), function.template_arguments);
        self.call_library(&Call { name, qualifier: "", templates, object: None, arguments, is_standard: false, at })
    }
}
