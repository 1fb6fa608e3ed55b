//! Which bodies a call may run: every overload that no other certainly beats.

use super::Substitution;
use super::deduction::{Deduced, named};
use super::fit::{Fit, of_null_pointer};
use super::templates::Bindings;
use crate::analysis::eval::{Invocation, is_unknown_pack};
use crate::analysis::value::{Class, Function, Operand, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::ir::{Base, Initialiser, Spelling, Type, Variable};
use crate::project::Decl;
use crate::semantics::{Likeness, accepts, is_beyond_deduction, is_specialisation};

#[derive(Clone, Copy)]
pub struct Callee<'a> {
    /// It has no body when the project holds none.
    pub decl: Decl<'a>,
    /// The declaration that has the default arguments.
    pub prototype: Decl<'a>,
    pub class: Option<&'a Class<'a>>,
    pub bindings: Bindings<'a>,
}

/// How one argument suits its parameter.
#[derive(Clone, Copy)]
struct Match<'a> {
    fit: Option<Fit>,
    wanted: Ty<'a>,
    /// The parameter takes any type.
    is_generic: bool,
    constness: Constness,
}

/// What a reference or a pointer does to its argument's `const`. One that adds it loses to one that does not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Constness {
    /// It is neither, or its argument is `const` too.
    Moot,
    MayAdd,
    Keeps,
}

/// Each overload, as its definition and its declaration.
pub(super) type Definitions<'a> = &'a [(Decl<'a>, Decl<'a>)];

struct Ranked<'a> {
    callee: Callee<'a>,
    matches: Vec<Match<'a>>,
    /// Nothing that we failed to work out could rule it out.
    is_certain: bool,
    /// The lower wins where the arguments suit two alike.
    generality: (bool, usize, bool, bool, bool),
}

fn parameters<'a>(decl: Decl<'a>) -> &'a [Variable] {
    &decl.declared().signature.parameters
}

/// Whether a number is given where a template takes a type, or a type where it takes a number.
fn is_of_wrong_kind(parameter: &Variable, given: Value) -> bool {
    match given {
        Value::Int(_) => parameter.ty.spelling == Spelling::Typename,
        Value::Type(_) => matches!(parameter.ty.base, Base::Int(_)),
        _ => false,
    }
}

/// Whether an argument has to show some of `open`, as one for `Box<dim>` does. No constructor converts such a one.
fn is_deduced_from(written: &Type, wanted: Ty, open: &[Variable]) -> bool {
    let (Base::Named(path), Ty::Class(class)) = (&written.base, wanted) else { return false };
    let mut names = path.last.arguments.iter().flatten().filter_map(|argument| named(argument)?.plain());
    let is_alias = class.decl.name() != path.last.name;
    !is_alias && names.any(|name| open.iter().any(|parameter| parameter.name == name))
}

/// False for a template with too few parameters, which is another overload or lies in another arm of an `#if`.
fn takes_template_arguments(function: Decl, given: &[Value]) -> bool {
    let own = &function.declared().templates;
    let counted = given.iter().filter(|argument| !is_unknown_pack(**argument)).count();
    own.is_empty() || counted <= own.len() || own.iter().any(|parameter| parameter.is_pack)
}

impl<'a> Interpreter<'a> {
    fn known_definitions(&mut self, call: &Invocation<'a, '_>) -> Definitions<'a> {
        let Function { overloads, class, .. } = *call.function;
        let is_of_template = class.is_some_and(|class| !class.arguments.is_empty());
        let key = (overloads.as_ptr().addr(), [overloads.len(), call.arguments.len()], is_of_template);
        if let Some(known) = self.types.definitions.get(&key) {
            return known;
        }
        let found = self.definitions(call);
        let found = self.keep_all(&found);
        self.types.definitions.insert(key, found);
        found
    }

    /// Each overload that takes so many arguments, as its definition and its declaration.
    fn definitions(&mut self, call: &Invocation<'a, '_>) -> Vec<(Decl<'a>, Decl<'a>)> {
        let (function, count) = (call.function, call.arguments.len());
        let declared = || function.overloads.iter().copied().filter(|&decl| decl.is_provided());
        let mut bodies: Vec<Decl> = declared().filter(|decl| decl.has_body()).collect();
        let bare: Vec<Decl> = declared().filter(|&decl| !decl.has_body() && accepts(decl, count)).collect();
        let semantics = self.semantics;
        let may_define =
            |body: Decl<'a>, prototype: Decl<'a>| semantics.likeness(body, prototype) != Likeness::Different;
        let add = |bodies: &mut Vec<Decl<'a>>, found: Vec<Decl<'a>>| {
            // One function may come as several units see it.
            let known = bodies.len();
            for body in found.into_iter().filter(|body| body.has_body()) {
                let is_new = bodies[..known].iter().all(|own| !own.is(body))
                    && bodies[known..].iter().all(|own| !std::ptr::eq(own.item(), body.item()));
                bodies.extend(is_new.then_some(body));
            }
        };
        // A template's member may also be defined outside it, for some arguments.
        let may_be_outside = |member: &Decl| {
            !member.has_body()
                || !member.item().templates.is_empty()
                || self.semantics.has_user_stubs()
                || function.class.is_some_and(|class| !class.arguments.is_empty())
        };
        if let Some(member) = declared().filter(|decl| decl.owner().is_some()).find(may_be_outside) {
            let mut outside = self.semantics.outer_definitions(member);
            // `template <> int Traits<float>::size();`
            let promised = outside.iter().filter(|&&decl| !decl.has_body() && is_specialisation(decl));
            outside.extend(Vec::from_iter(promised.flat_map(|&prototype| semantics.definitions(prototype))));
            add(&mut bodies, outside);
        }
        // Another file's definition wins over a weak one.
        for prototype in bare.iter().copied().chain(declared().filter(|decl| decl.has_body() && decl.has("weak"))) {
            let is_its_own =
                |&body: &Decl<'a>| semantics.likeness(body, prototype) == Likeness::Same && !body.has("weak");
            if !bodies.iter().any(is_its_own) {
                let mut linked = self.linked_bodies(prototype);
                let likeness = |&body: &Decl<'a>| semantics.likeness(body, prototype);
                let best = linked.iter().map(likeness).fold(Likeness::Possible, Likeness::max);
                linked.retain(|body| likeness(body) == best);
                add(&mut bodies, linked);
            }
        }
        self.semantics.keep_unhidden(&mut bodies);
        let prototype_of = |body: Decl<'a>| {
            let fitting = bare.iter().rev().copied().filter(|&other| body.owner().is_none() && may_define(body, other));
            fitting.max_by_key(|&other| semantics.likeness(body, other)).unwrap_or(body)
        };
        let undefined = bare.iter().filter(|&&prototype| !bodies.iter().any(|&body| may_define(body, prototype)));
        let defined =
            bodies.iter().map(|&body| (body, prototype_of(body))).filter(|&(_, prototype)| accepts(prototype, count));
        defined.chain(undefined.map(|&prototype| (prototype, prototype))).collect()
    }

    /// The functions of a name that a class brings in, other than those in scope. A library may have dozens of each.
    pub fn associated_beyond(&mut self, in_scope: &'a [Decl<'a>], class: Decl<'a>, name: Atom) -> &'a [Decl<'a>] {
        let key = (in_scope.first().map(address), class.into(), name);
        if let Some(known) = self.types.associated.get(&key) {
            return known;
        }
        let mut found = self.semantics.associated(class, name);
        found.retain(|&other| in_scope.iter().all(|own| !own.is(other)));
        let found = self.keep_all(&found);
        self.types.associated.insert(key, found);
        found
    }

    pub fn resolve(&mut self, call: &Invocation<'a, '_>) -> Vec<Callee<'a>> {
        let definitions = self.known_definitions(call);
        let ranked = if definitions.len() > 1 { self.rank_all(definitions, call) } else { Vec::new() };
        // Our own idea of a type may be off, while the program does compile.
        if ranked.is_empty() {
            let given = call.function.template_arguments;
            let possible = definitions.iter().filter(|(decl, _)| takes_template_arguments(*decl, given));
            return possible.map(|&(decl, prototype)| self.bind_callee(decl, prototype, call).0).collect();
        }
        let is_best = |candidate: &&Ranked<'a>| !ranked.iter().any(|other| self.beats(other, candidate));
        ranked.iter().filter(is_best).map(|best| best.callee).collect()
    }

    /// Those of the overloads that the arguments may suit.
    pub fn viable_overloads(&mut self, call: &Invocation<'a, '_>) -> Vec<Decl<'a>> {
        let fitting = call.function.overloads.iter().filter(|&&decl| accepts(decl, call.arguments.len()));
        let declared: Vec<_> = fitting.map(|&decl| (decl, decl)).collect();
        self.rank_all(&declared, call).into_iter().map(|viable| viable.callee.decl).collect()
    }

    fn rank_all(&mut self, definitions: &[(Decl<'a>, Decl<'a>)], call: &Invocation<'a, '_>) -> Vec<Ranked<'a>> {
        // A specialisation counts only if its own template wins, and we do not tell which that is.
        let is_template = |(decl, _): &&(Decl, Decl)| !decl.declared().templates.is_empty() && decl.owner().is_none();
        let has_rival_templates = definitions.iter().filter(is_template).count() > 1 && call.function.class.is_none();
        let rank = |&(decl, prototype): &(Decl<'a>, Decl<'a>)| {
            let (ranked, substitution) =
                self.substituting(|this| this.budget.tick().then(|| this.rank(decl, prototype, call)));
            let ranked = ranked.flatten().filter(|_| substitution != Substitution::Fails)?;
            let is_doubtful = substitution != Substitution::Holds || has_rival_templates && is_specialisation(decl);
            Some(Ranked { is_certain: ranked.is_certain && !is_doubtful, ..ranked })
        };
        definitions.iter().filter_map(rank).collect()
    }

    /// Also says whether its template parameters can all be had, or `None` when we cannot tell.
    fn bind_callee(
        &mut self,
        decl: Decl<'a>,
        prototype: Decl<'a>,
        call: &Invocation<'a, '_>,
    ) -> (Callee<'a>, Option<bool>) {
        let (declared, explicit) = (decl.declared(), call.function.template_arguments);
        let class = call.function.class.map(|class| {
            prototype.owner().and_then(|owner| self.self_or_base(class, &|own| own.decl.is(owner))).unwrap_or(class)
        });
        let class = class.or_else(|| self.befriending(decl, call.arguments));
        if decl.item().templates.is_empty() {
            let bindings = class.map_or(&[][..], |class| class.bindings);
            return (
                Callee { decl, prototype, class, bindings },
                Some(explicit.is_empty() || declared.specialisation.is_some()),
            );
        }
        let (mut deduced, mut is_viable) = (Deduced::nothing(decl), Some(true));
        if let (Some(patterns), Some(class)) = (&declared.class_arguments, class) {
            let is_shown = self.deduce_arguments(patterns, class.arguments, &mut deduced);
            if is_shown.contains(&false) {
                is_viable = self.specialise(decl, patterns, class.arguments, None).0;
            }
        }
        let of_class = deduced.0.iter().take_while(|(_, value)| value.is_some()).count();
        deduced.assign(of_class, explicit);
        let takes_all = explicit.len() <= deduced.0.len() - of_class || deduced.0.iter().any(|(each, _)| each.is_pack);
        match &declared.specialisation {
            Some(patterns) if !explicit.is_empty() => {
                is_viable = self.specialise(decl, &patterns[..patterns.len().min(explicit.len())], explicit, class).0
            }
            None if !takes_all && !is_specialisation(decl) => is_viable = Some(false),
            _ => {}
        }
        self.deduce_from_arguments(parameters(decl), call.arguments, &mut deduced);
        let has_default = |name| {
            prototype
                .declared()
                .templates
                .iter()
                .any(|own| own.name == name && !matches!(own.initialiser, Initialiser::None))
        };
        let is_missing = |(parameter, value): &(&Variable, Option<Value>)| {
            value.is_none() && is_beyond_deduction(decl, parameter) && !has_default(parameter.name)
        };
        if deduced.0.iter().any(is_missing) {
            is_viable = Some(false);
        }
        (Callee { decl, prototype, class, bindings: self.complete(decl, prototype, deduced, class) }, is_viable)
    }

    /// A friend that is defined in a class sees the members and the parameters of the instance that it is given.
    fn befriending(&mut self, friend: Decl<'a>, arguments: &[Operand<'a>]) -> Option<&'a Class<'a>> {
        let owner = friend.owner().filter(|_| friend.has("friend"))?;
        arguments.iter().find_map(|argument| match argument.value.ty() {
            Ty::Class(class) => self.self_or_base(class, &|own| own.decl.is(owner)),
            _ => None,
        })
    }

    /// `None` when the call cannot be of it.
    fn rank(&mut self, decl: Decl<'a>, prototype: Decl<'a>, call: &Invocation<'a, '_>) -> Option<Ranked<'a>> {
        let (declared, given) = (decl.declared(), call.function.template_arguments);
        let is_primary = declared.class_arguments.is_none() && declared.specialisation.is_none();
        let before_pack = declared.templates.iter().take_while(|own| !own.is_pack);
        if is_primary && before_pack.zip(given).any(|(own, &value)| is_of_wrong_kind(own, value)) {
            return None;
        }
        let (callee, is_viable) = self.bind_callee(decl, prototype, call);
        if is_viable == Some(false) {
            return None;
        }
        let explicit = given.len();
        let open = declared.templates.get(explicit..).filter(|_| is_primary).unwrap_or_default();
        let takes_any_type = |ty: &Type| match &ty.base {
            Base::Auto => true,
            Base::Named(path) => {
                ty.pointers == 0
                    && ty.extents.is_empty()
                    && declared.templates.iter().skip(explicit).any(|own| Some(own.name) == path.plain())
            }
            _ => false,
        };
        let is_const = |&argument: &Operand<'a>| match self.type_of(argument.value) {
            Ty::Pointer(_) => self.marks_of(argument).is_const,
            _ => argument.place.is_some_and(|place| place.is_const),
        };
        let are_const = Vec::from_iter(call.arguments.iter().map(is_const));
        let caller = self.decl().chunk();
        let is_null = |argument: &Operand| {
            matches!(argument.value, Value::Int(_))
                && matches!(caller.slice(argument.at.tokens()), [only] if only.text == "nullptr")
        };
        let matches: Vec<Match> = self.in_frame(decl, callee.class, |this| {
            this.bind_all(callee.bindings);
            if !declared.templates.is_empty() && !matches!(declared.signature.returns.base, Base::Of(_)) {
                this.ty(&declared.signature.returns);
                parameters(decl).iter().skip(call.arguments.len()).for_each(|unused| _ = this.ty(&unused.ty));
            }
            let matched = |(position, argument): (usize, &Operand<'a>)| {
                let written = parameters(decl).get(position).or(parameters(decl).last()).map(|parameter| &parameter.ty);
                let constness = match written {
                    Some(ty) if !ty.reference && ty.pointers == 0 => Constness::Moot,
                    Some(ty) if !ty.constant => Constness::Keeps,
                    _ if are_const[position] => Constness::Moot,
                    _ => Constness::MayAdd,
                };
                let parameter = parameters(decl)
                    .get(position)
                    .filter(|parameter| !parameter.is_pack && !takes_any_type(&parameter.ty));
                let Some(parameter) = parameter else {
                    let fit = if written.is_some_and(|ty| ty.spelling == Spelling::Ellipsis) {
                        Fit::Ellipsis
                    } else {
                        Fit::Exact
                    };
                    return Match { fit: Some(fit), wanted: Ty::Unknown, is_generic: true, constness };
                };
                let wanted = this.ty(&parameter.ty);
                let is_of_known_type = matches!(argument.value.ty(), Ty::Class(_) | Ty::Int(_) | Ty::Float(_));
                let needs_lvalue = parameter.ty.is_writable_reference();
                let given = this.as_written(*argument);
                let fit = match this.fit(wanted, given) {
                    _ if is_null(argument) => of_null_pointer(wanted),
                    Some(Fit::Exact) if needs_lvalue && argument.place.is_none() && wanted.is_scalar() => None,
                    Some(Fit::Defined) if is_of_known_type && is_deduced_from(&parameter.ty, wanted, open) => {
                        Some(Fit::Impossible)
                    }
                    fit => fit,
                };
                Match { fit, wanted, is_generic: false, constness }
            };
            call.arguments.iter().enumerate().map(matched).collect()
        });
        // A specialisation is chosen by the types that the template deduced, so it converts nothing.
        let is_deduced_specialisation = is_specialisation(decl) && declared.class_arguments.is_none() && explicit == 0;
        let least = if is_deduced_specialisation { Fit::Exact } else { Fit::Ellipsis };
        if matches.iter().any(|each| each.fit.is_some_and(|fit| fit < least)) {
            return None;
        }
        let is_constant_object = call.this.is_some_and(|this| this.is_const);
        // Not every way to a `const` object shows, so either of two getters may be meant.
        let returns = &declared.signature.returns;
        let is_getter = returns.base.is_number() && !returns.reference && returns.pointers == 0;
        let may_be_either = is_getter && call.this.is_some_and(|this| !this.is_const && !self.is_plainly_mutable(this));
        let generality = (
            !declared.templates.is_empty() || decl.owner().is_some() && !callee.bindings.is_empty(),
            matches.iter().filter(|each| each.is_generic).count(),
            parameters(decl).iter().any(|parameter| parameter.is_pack),
            !declared.templates.is_empty(),
            declared.signature.is_const != is_constant_object && !may_be_either,
        );
        let is_constrained =
            declared.signature.is_constrained || matches!(declared.signature.returns.base, Base::Of(_));
        let is_doubtful =
            is_constrained || self.is_declared_later(prototype, call) || self.deduces_two_types(decl, call, &matches);
        Some(Ranked { callee, matches, is_certain: is_viable.is_some() && !is_doubtful, generality })
    }

    /// A call sees only what stands before it, or before the end of its class. A template's also sees what its
    /// arguments' classes bring in.
    fn is_declared_later(&self, function: Decl<'a>, call: &Invocation<'a, '_>) -> bool {
        let caller = self.decl();
        let outermost = caller.outermost();
        let is_number = |argument: &Operand| argument.value.ty().is_scalar();
        std::ptr::eq(function.module, caller.module)
            && function.item().tokens.start >= outermost.item().tokens.end
            && call.function.class.is_none()
            && !is_specialisation(function)
            && (outermost.item().templates.is_empty() && caller.item().templates.is_empty()
                || call.arguments.iter().all(is_number))
    }

    /// `f(T, T)` is no candidate for `f(1, 2.0)`.
    fn deduces_two_types(&self, decl: Decl<'a>, call: &Invocation<'a, '_>, matches: &[Match]) -> bool {
        let given = parameters(decl).iter().zip(call.arguments).zip(matches).filter(|(_, each)| each.is_generic);
        let deduced = given.filter_map(|((parameter, argument), _)| match &parameter.ty.base {
            Base::Named(path) if argument.value.ty().is_scalar() => Some((path.last.name, argument.value.ty())),
            _ => None,
        });
        deduced.clone().any(|(name, ty)| {
            deduced.clone().any(|(other, its)| other == name && self.is_same_type(ty, its) == Some(false))
        })
    }

    fn beats(&self, a: &Ranked<'a>, b: &Ranked<'a>) -> bool {
        let is_template = |ranked: &Ranked| !ranked.callee.decl.declared().templates.is_empty();
        let (mut is_better, may_be_more_general) = (false, is_template(a) && !is_template(b));
        for (own, other) in a.matches.iter().zip(&b.matches) {
            match (own.fit, other.fit) {
                (Some(own), Some(other)) if own >= other => is_better |= own > other,
                // Were the other exact too, the two would take the same type, unless it is the more special.
                (Some(Fit::Exact), None) if !own.is_generic && !may_be_more_general => is_better = true,
                (None, None) if self.is_same_type(own.wanted, other.wanted) == Some(true) => {}
                (None, None) if matches!((own.wanted, other.wanted), (Ty::Unknown, Ty::Unknown)) => {}
                _ => return false,
            }
        }
        let adds_const =
            |(own, other): (&Match, &Match)| (own.constness, other.constness) == (Constness::MayAdd, Constness::Keeps);
        a.is_certain && (is_better || a.generality < b.generality && !a.matches.iter().zip(&b.matches).any(adds_const))
    }
}
