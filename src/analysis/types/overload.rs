//! Which bodies a call may run: every overload that no other certainly beats.

use super::all_hold;
use super::deduction::Deduced;
use super::ranking::Ranked;
use super::templates::Bindings;
use crate::analysis::eval::{Invocation, is_unknown_pack};
use crate::analysis::value::{Class, Function, Operand, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::ir::{Initialiser, Variable};
use crate::limits::Limit;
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

/// Each overload, as its definition and its declaration.
pub(super) type Definitions<'a> = &'a [(Decl<'a>, Decl<'a>)];

pub(super) fn parameters<'a>(decl: Decl<'a>) -> &'a [Variable] {
    &decl.declared().signature.parameters
}

/// False for a template with too few parameters, which is another overload or lies in another arm of an `#if`.
fn takes_template_arguments(function: Decl, given: &[Value]) -> bool {
    let own = &function.declared().templates;
    let counted = given.iter().filter(|argument| !is_unknown_pack(**argument)).count();
    own.is_empty() || counted <= own.len() || own.iter().any(|parameter| parameter.is_pack)
}

/// Whether a default decides if a call is of a specialisation with so many arguments, as `f<int>()` may be of `f<int, 8>`.
fn turns_on_defaults(function: &Function, patterns: usize) -> bool {
    let given = function.template_arguments.len();
    let has_default_between = |template: &Decl| {
        let mut between = template.declared().templates.iter().take(given.max(patterns)).skip(given.min(patterns));
        between.any(|parameter| !matches!(parameter.initialiser, Initialiser::None))
    };
    function.overloads.iter().any(has_default_between)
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
        for prototype in bare.iter().copied().chain(declared().filter(|decl| decl.has_body() && decl.is_weak())) {
            let is_its_own =
                |&body: &Decl<'a>| semantics.likeness(body, prototype) == Likeness::Same && !body.is_weak();
            if !bodies.iter().any(is_its_own) {
                let mut linked = self.linked_bodies(prototype);
                let likeness = |&body: &Decl<'a>| semantics.likeness(body, prototype);
                let best = linked.iter().map(likeness).fold(Likeness::Possible, Likeness::max);
                // The linker takes a specialisation for its template's instance, though the caller never saw it.
                let may_be_instance = |body: &Decl<'a>| is_specialisation(*body) && may_define(*body, prototype);
                linked.retain(|body| likeness(body) == best || may_be_instance(body));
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
        self.unbeaten(&ranked)
    }

    fn unbeaten(&mut self, ranked: &[Ranked<'a>]) -> Vec<Callee<'a>> {
        let is_best = |candidate: &&Ranked<'a>| !ranked.iter().any(|other| self.beats(other, candidate));
        ranked.iter().filter(is_best).map(|best| best.callee).collect()
    }

    /// Those of some declarations that C++ may choose for a call, whether or not they have bodies.
    pub fn best_overloads(&mut self, overloads: &[Decl<'a>], call: &Invocation<'a, '_>) -> Vec<Decl<'a>> {
        if overloads.len() > Limit::Overloads.value() {
            return overloads.to_vec();
        }
        let ranked = self.rank_all(&Vec::from_iter(overloads.iter().map(|&decl| (decl, decl))), call);
        self.unbeaten(&ranked).into_iter().map(|best| best.decl).collect()
    }

    /// Those of the overloads that the arguments may suit.
    pub fn viable_overloads(&mut self, call: &Invocation<'a, '_>) -> Vec<Decl<'a>> {
        let fitting = call.function.overloads.iter().filter(|&&decl| accepts(decl, call.arguments.len()));
        let declared: Vec<_> = fitting.map(|&decl| (decl, decl)).collect();
        self.rank_all(&declared, call).into_iter().map(|viable| viable.callee.decl).collect()
    }

    /// Also says whether its template parameters can all be had, or `None` when we cannot tell.
    pub(super) fn bind_callee(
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
            is_viable = all_hold([is_viable, self.has_defaults_in(class, patterns)].into_iter());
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
        if declared.specialisation.as_ref().is_some_and(|patterns| turns_on_defaults(call.function, patterns.len())) {
            is_viable = is_viable.filter(|&fits| !fits);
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
}
