//! How well a call suits each overload, and which of two is the better.

use super::Substitution;
use super::deduction::named;
use super::fit::{Fit, of_null_pointer};
use super::overload::{Callee, parameters};
use super::specialisations::has_concept;
use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::value::{Operand, Ty, Value};
use crate::ir::{Base, Constraint, Expr, Spelling, Type, Variable};
use crate::project::Decl;
use crate::semantics::is_specialisation;

/// An argument, with what only its caller's frame tells.
#[derive(Clone, Copy)]
struct Given<'a> {
    operand: Operand<'a>,
    is_const: bool,
    is_null: bool,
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

/// The lower wins where the arguments suit two alike. An earlier field counts first.
#[derive(PartialEq, PartialOrd)]
struct Generality {
    is_in_template: bool,
    generic_parameters: usize,
    has_pack: bool,
    is_template: bool,
    differs_in_constness: bool,
}

pub(super) struct Ranked<'a> {
    pub callee: Callee<'a>,
    matches: Vec<Match<'a>>,
    /// Nothing that we failed to work out could rule it out.
    is_certain: bool,
    generality: Generality,
}

fn is_primary(function: Decl) -> bool {
    function.declared().class_arguments.is_none() && function.declared().specialisation.is_none()
}

fn takes_any_type(parameter: &Type, open: &[Variable]) -> bool {
    match &parameter.base {
        Base::Auto => true,
        Base::Named(path) => {
            parameter.pointers == 0
                && parameter.extents.is_empty()
                && open.iter().any(|own| Some(own.name) == path.plain())
        }
        _ => false,
    }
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
    let Base::Named(path) = &written.base else { return false };
    let mut names = path.last.arguments.iter().flatten().filter_map(|argument| named(argument)?.plain());
    let is_alias = match wanted {
        Ty::Class(class) => class.decl.name() != path.last.name,
        Ty::Range(_) => !matches!(path.last.name.as_str(), "range" | "id"),
        _ => return false,
    };
    !is_alias && names.any(|name| open.iter().any(|parameter| parameter.name == name))
}

impl<'a> Interpreter<'a> {
    pub(super) fn rank_all(
        &mut self,
        definitions: &[(Decl<'a>, Decl<'a>)],
        call: &Invocation<'a, '_>,
    ) -> Vec<Ranked<'a>> {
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

    /// `None` when the call cannot be of it.
    fn rank(&mut self, decl: Decl<'a>, prototype: Decl<'a>, call: &Invocation<'a, '_>) -> Option<Ranked<'a>> {
        let (declared, given) = (decl.declared(), call.function.template_arguments);
        let before_pack = declared.templates.iter().take_while(|own| !own.is_pack);
        if is_primary(decl) && before_pack.zip(given).any(|(own, &value)| is_of_wrong_kind(own, value)) {
            return None;
        }
        let (callee, is_viable) = self.bind_callee(decl, prototype, call);
        if is_viable == Some(false) {
            return None;
        }
        let matches = self.match_arguments(callee, call);
        // A specialisation is chosen by the types that the template deduced, so it converts nothing.
        let is_deduced_specialisation =
            is_specialisation(decl) && declared.class_arguments.is_none() && given.is_empty();
        let least = if is_deduced_specialisation { Fit::Exact } else { Fit::Ellipsis };
        if matches.iter().any(|each| each.fit.is_some_and(|fit| fit < least)) {
            return None;
        }
        let generality = self.generality(callee, call, &matches);
        let is_constrained = matches!(declared.signature.constraint, Some(Constraint::Validity))
            || has_concept(decl, callee.bindings)
            || matches!(declared.signature.returns.base, Base::Of(_));
        let is_doubtful =
            is_constrained || self.is_declared_later(prototype, call) || self.deduces_two_types(decl, call, &matches);
        Some(Ranked { callee, matches, is_certain: is_viable.is_some() && !is_doubtful, generality })
    }

    fn match_arguments(&mut self, callee: Callee<'a>, call: &Invocation<'a, '_>) -> Vec<Match<'a>> {
        let (decl, declared) = (callee.decl, callee.decl.declared());
        let given = Vec::from_iter(call.arguments.iter().map(|&operand| self.given(operand)));
        self.in_frame(decl, callee.class, |this| {
            this.bind_all(callee.bindings);
            // An `enable_if` may stand in the result, or in a parameter that is left out.
            if !declared.templates.is_empty() && !matches!(declared.signature.returns.base, Base::Of(_)) {
                this.ty(&declared.signature.returns);
                parameters(decl).iter().skip(given.len()).for_each(|unused| _ = this.ty(&unused.ty));
            }
            if let Some(Constraint::Condition(condition)) = &declared.signature.constraint {
                this.try_requirement(condition);
            }
            let open = declared.templates.get(call.function.template_arguments.len()..).unwrap_or_default();
            given
                .into_iter()
                .enumerate()
                .map(|(position, given)| this.match_argument(decl, position, given, open))
                .collect()
        })
    }

    /// A `requires` clause counts as an `enable_if` does.
    fn try_requirement(&mut self, condition: &'a Expr) {
        let (value, inner) = self.substituting(|this| this.unevaluated(|this| this.value(condition)));
        // What fails may lie in one arm of an `||`.
        self.types.constrain(inner.min(Substitution::Unknown));
        self.enable_if(value);
    }

    fn given(&mut self, operand: Operand<'a>) -> Given<'a> {
        let is_const = match self.type_of(operand.value) {
            Ty::Pointer(_) => self.marks_of(operand).is_const,
            _ => operand.place.is_some_and(|place| place.is_const),
        };
        let is_null = matches!(operand.value, Value::Int(_))
            && matches!(self.decl().chunk().slice(operand.at.tokens()), [only] if only.text == "nullptr");
        Given { operand, is_const, is_null }
    }

    /// `open` has the template's parameters that the call leaves to deduction.
    fn match_argument(&mut self, decl: Decl<'a>, position: usize, given: Given<'a>, open: &[Variable]) -> Match<'a> {
        let written = parameters(decl).get(position).or(parameters(decl).last()).map(|parameter| &parameter.ty);
        let constness = match written {
            Some(ty) if !ty.reference && ty.pointers == 0 => Constness::Moot,
            Some(ty) if !ty.constant => Constness::Keeps,
            _ if given.is_const => Constness::Moot,
            _ => Constness::MayAdd,
        };
        let typed = parameters(decl).get(position).filter(|own| !own.is_pack && !takes_any_type(&own.ty, open));
        let Some(Variable { ty, .. }) = typed else {
            let is_ellipsis = written.is_some_and(|ty| ty.spelling == Spelling::Ellipsis);
            let fit = if is_ellipsis { Fit::Ellipsis } else { Fit::Exact };
            return Match { fit: Some(fit), wanted: Ty::Unknown, is_generic: true, constness };
        };
        let (wanted, argument) = (self.ty(ty), given.operand);
        let is_of_known_type = matches!(argument.value.ty(), Ty::Class(_) | Ty::Int(_) | Ty::Float(_));
        let value = self.as_written(argument);
        let fit = match self.fit(wanted, value) {
            _ if given.is_null => of_null_pointer(wanted),
            Some(Fit::Exact) if ty.is_writable_reference() && argument.place.is_none() && wanted.is_scalar() => None,
            Some(Fit::Defined) if is_of_known_type && is_primary(decl) && is_deduced_from(ty, wanted, open) => {
                Some(Fit::Impossible)
            }
            fit => fit,
        };
        Match { fit, wanted, is_generic: false, constness }
    }

    fn generality(&mut self, callee: Callee<'a>, call: &Invocation<'a, '_>, matches: &[Match]) -> Generality {
        let (decl, declared) = (callee.decl, callee.decl.declared());
        let is_constant_object = call.this.is_some_and(|this| this.is_const);
        // Not every way to a `const` object shows, so either of two getters may be meant.
        let returns = &declared.signature.returns;
        let is_getter = returns.base.is_number() && !returns.reference && returns.pointers == 0;
        let may_be_either = is_getter && call.this.is_some_and(|this| !this.is_const && !self.is_plainly_mutable(this));
        Generality {
            is_in_template: !declared.templates.is_empty() || decl.owner().is_some() && !callee.bindings.is_empty(),
            generic_parameters: matches.iter().filter(|each| each.is_generic).count(),
            has_pack: parameters(decl).iter().any(|parameter| parameter.is_pack),
            is_template: !declared.templates.is_empty(),
            differs_in_constness: declared.signature.is_const != is_constant_object && !may_be_either,
        }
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

    pub(super) fn beats(&self, a: &Ranked<'a>, b: &Ranked<'a>) -> bool {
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
