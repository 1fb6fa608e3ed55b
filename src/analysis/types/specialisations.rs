//! Choosing among a template and its specialisations.

use std::hash::{Hash, Hasher};

use super::deduction::{Deduced, spread};
use super::templates::Bindings;
use super::{Substitution, all_hold};
use crate::analysis::value::{Class, Opaque, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::facts::{Cause, Reason};
use crate::ir::{Argument, Base, Initialiser, Variable};
use crate::order::Order;
use crate::project::Decl;
use crate::syntax::CLASS_DEFAULTS;

/// Equal for arguments that are the same types. A number has a trail of its own at each use, so it gives `None`.
fn fingerprint(arguments: &[Value]) -> Option<u64> {
    fn add(ty: Ty, hasher: &mut rustc_hash::FxHasher) -> Option<()> {
        std::mem::discriminant(&ty).hash(hasher);
        match ty {
            Ty::Int(ty) => ty.hash(hasher),
            Ty::Float(ty) => ty.hash(hasher),
            Ty::Class(class) => address(class).hash(hasher),
            Ty::Open(parameter) => parameter.id.hash(hasher),
            Ty::Pointer(inner) => add(*inner, hasher)?,
            Ty::Library(library) => (library.name, fingerprint(library.arguments)?).hash(hasher),
            Ty::Marked((inner, marks)) => {
                marks.hash(hasher);
                add(*inner, hasher)?
            }
            Ty::Void | Ty::Dim3 => {}
            _ => return None,
        }
        Some(())
    }
    let mut hasher = rustc_hash::FxHasher::default();
    for argument in arguments {
        match *argument {
            Value::Type(ty) => add(ty, &mut hasher)?,
            Value::Unknown(parameter) => add(Ty::Open(parameter), &mut hasher)?,
            _ => return None,
        }
    }
    Some(hasher.finish())
}

/// `template <std::integral T>` reads as a value of some type, until it is given a type.
pub(super) fn has_concept(template: Decl, bindings: Bindings) -> bool {
    template.declared().templates.iter().any(|parameter| {
        let is_type = |&(name, value): &(Atom, Value)| name == parameter.name && matches!(value, Value::Type(_));
        matches!(parameter.ty.base, Base::Named(_)) && bindings.iter().any(is_type)
    })
}

/// Whether a specialisation asks more of its arguments than its patterns do.
fn is_constrained(decl: Decl, bindings: Bindings) -> bool {
    let has_clause = decl.item().templates.last().is_some_and(|list| decl.chunk().text(list.end + 1) == "requires");
    has_clause || decl.declared().signature.constraint.is_some() || has_concept(decl, bindings)
}

fn primary_among<'a>(decls: &[Decl<'a>]) -> Option<Decl<'a>> {
    decls.iter().copied().find(|decl| decl.declared().specialisation.is_none())
}

/// Orders specialisations from the most special: fewer parameters, no pack, and a longer pattern.
fn generality(decl: Decl) -> impl Ord {
    let (templates, name) = (&decl.declared().templates, decl.item().name_at);
    let length = decl.chunk().after_angles(name + 1).unwrap_or(name) - name;
    (templates.iter().any(|parameter| parameter.is_pack), templates.len(), std::cmp::Reverse(length))
}

impl<'a> Interpreter<'a> {
    /// Does some work, and says what the `enable_if`s in it gave.
    pub(super) fn substituting<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Substitution) {
        let outer = std::mem::take(&mut self.types.substitution);
        let result = work(self);
        (result, std::mem::replace(&mut self.types.substitution, outer))
    }

    /// Whether some arguments fit a specialisation's patterns, or `None` when we cannot tell. It comes with the values
    /// of the specialisation's own parameters.
    pub(super) fn specialise(
        &mut self,
        decl: Decl<'a>,
        patterns: &'a [Argument],
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> (Option<bool>, Bindings<'a>) {
        let mut deduced = Deduced::nothing(decl);
        let is_shown = self.deduce_arguments(patterns, arguments, &mut deduced);
        let has_pack = patterns.iter().any(|pattern| spread(pattern).is_some());
        let is_whole = !arguments.iter().any(|argument| matches!(argument, Value::Unknown(_)));
        if is_whole && patterns.iter().filter(|pattern| spread(pattern).is_none()).count() > arguments.len() {
            return (Some(false), &[]);
        }
        let is_undeduced = deduced.0.iter().any(|(parameter, value)| value.is_none() && !parameter.is_pack);
        let ((verdict, bindings), substitution) = self.substituting(|this| {
            let bindings = this.complete(decl, decl, deduced, around);
            let compare = |this: &mut Self| {
                this.bind_all(bindings);
                let open = patterns.iter().zip(arguments).zip(&is_shown).filter(|(_, is_shown)| !**is_shown);
                all_hold(open.map(|((pattern, &argument), _)| {
                    let wanted = this.template_argument(pattern);
                    this.is_same_argument(wanted, argument)
                }))
            };
            (this.in_frame(decl, around, compare), bindings)
        });
        let verdict = match substitution {
            Substitution::Fails => Some(false),
            _ if verdict == Some(false) => verdict,
            Substitution::Holds if !is_undeduced && !is_constrained(decl, bindings) => verdict,
            _ => None,
        };
        // `list<T>` is no pattern for `list<int, float>`, though a parameter with a default may be left out.
        let is_short = !has_pack && patterns.len() < arguments.len() && self.has_pack_parameter(decl);
        (if is_short { Some(false) } else { verdict }, bindings)
    }

    fn has_pack_parameter(&self, specialisation: Decl<'a>) -> bool {
        let is_primary = |other: &Decl| {
            other.item().scope == specialisation.item().scope && other.declared().specialisation.is_none()
        };
        let primaries = specialisation.module.named(specialisation.unit, specialisation.name()).filter(is_primary);
        primaries.flat_map(|primary| &primary.declared().templates).any(|parameter| parameter.is_pack)
    }

    /// The class or variable that some arguments choose among a template and its specialisations.
    pub fn instantiate(&mut self, decls: &[Decl<'a>], given: &'a [Value<'a>], around: Option<&'a Class<'a>>) -> Ty<'a> {
        let Some(first) = decls.first() else { return Ty::Unknown };
        let context = around.filter(|class| !class.bindings.is_empty()).map_or(address(first.unit), address);
        let key = fingerprint(given).map(|arguments| (address(first.item()), context, arguments));
        if let Some(&known) = key.and_then(|key| self.types.instances.get(&key)) {
            return known;
        }
        // What fails within a class is no part of the declaration that names it.
        let (ty, _) = self.substituting(|this| this.choose_specialisation(decls, given, around));
        self.types.instances.extend(key.filter(|_| !self.budget.is_spent()).map(|key| (key, ty)));
        ty
    }

    fn choose_specialisation(
        &mut self,
        decls: &[Decl<'a>],
        given: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Ty<'a> {
        let (arguments, bindings) = self.completed(decls, given, around);

        let mut specialisations: Vec<_> =
            decls.iter().filter_map(|&decl| Some((decl, decl.declared().specialisation.as_ref()?))).collect();
        specialisations.order_by(|&(decl, _)| generality(decl));
        for (decl, patterns) in specialisations {
            let (mut verdict, own) = self.specialise(decl, patterns, arguments, around);
            if verdict != Some(false) {
                verdict = all_hold([verdict, self.has_defaults_after(patterns, decls, given, around)].into_iter());
            }
            match (verdict, own) {
                (Some(false), _) => {}
                (Some(true), bindings) => return Ty::Class(self.keep(Class { decl, arguments, bindings })),
                (None, _) => return self.undecided(decl, decls, arguments, around),
            }
        }
        // It is named with no arguments, as an argument itself.
        if let (None, [], Some(&first)) = (bindings, given, decls.first()) {
            return self.undecided(first, decls, arguments, around);
        }
        primary_among(decls)
            .zip(bindings)
            .map_or(Ty::Unknown, |(decl, bindings)| Ty::Class(self.keep(Class { decl, arguments, bindings })))
    }

    /// `template <> struct Tile<int>` is `Tile<int, 4>` by the default, and no pattern for `Tile<int, 8>`.
    fn has_defaults_after(
        &mut self,
        patterns: &[Argument],
        decls: &[Decl<'a>],
        given: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Option<bool> {
        if patterns.len() >= given.len() || patterns.iter().any(|pattern| spread(pattern).is_some()) {
            return Some(true);
        }
        let (usual, _) = self.completed(decls, &given[..patterns.len()], around);
        all_hold(usual.iter().zip(given).skip(patterns.len()).map(|(&usual, &own)| self.is_same_argument(usual, own)))
    }

    /// Whether a member that is defined for the arguments `patterns` leaves out none that its class's instance sets.
    pub(super) fn has_defaults_in(&mut self, class: &'a Class<'a>, patterns: &[Argument]) -> Option<bool> {
        self.has_defaults_after(patterns, &[class.decl], class.arguments, None)
    }

    /// All the arguments of a template, with its defaults, and the parameters of its primary if that has a body.
    fn completed(
        &mut self,
        decls: &[Decl<'a>],
        given: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> (&'a [Value<'a>], Option<Bindings<'a>>) {
        let primary = primary_among(decls);
        let given = match self.declaration_with_defaults(primary.unwrap_or(decls[0]), given.len()) {
            Some(declaration) => {
                let bindings = self.bind_in_order(declaration, given, around);
                self.with_defaults(given, bindings, around)
            }
            None => given,
        };
        let bindings = primary.map(|decl| self.bind_in_order(decl, given, around));
        (self.with_defaults(given, bindings.unwrap_or_default(), around), bindings)
    }

    /// A class template's defaults may stand on a declaration of it that has no body.
    fn declaration_with_defaults(&self, class: Decl<'a>, given: usize) -> Option<Decl<'a>> {
        let declared = class.declared();
        let lacks_value =
            |parameter: &Variable| !parameter.is_pack && matches!(parameter.initialiser, Initialiser::None);
        if declared.specialisation.is_none() && !declared.templates.iter().skip(given).any(lacks_value) {
            return None;
        }
        let declares_it = |other: &Decl| {
            other.chunk().word(other.item().name_at) == Some(class.name()) && other.item().scope == class.item().scope
        };
        self.semantics.named(class.unit, CLASS_DEFAULTS.into()).into_iter().find(declares_it)
    }

    /// The arguments that a template was given, and after them the defaults that it was bound to.
    fn with_defaults(
        &self,
        given: &'a [Value<'a>],
        bindings: Bindings<'a>,
        around: Option<&'a Class<'a>>,
    ) -> &'a [Value<'a>] {
        let own = bindings.iter().skip(around.map_or(0, |class| class.bindings.len()));
        let spread =
            own.flat_map(|(_, value)| if let Value::Pack(pack) = value { pack } else { std::slice::from_ref(value) });
        let all = Vec::from_iter(spread.copied());
        if all.len() >= given.len() { self.keep_all(&all) } else { given }
    }

    /// A type that depends on which specialisation is chosen. Its cause is that of the argument which we lack.
    fn undecided(
        &mut self,
        decl: Decl<'a>,
        decls: &[Decl<'a>],
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Ty<'a> {
        let lacking = arguments.iter().find_map(|&argument| match (argument, self.as_type(argument)) {
            (Value::Unknown(opaque), _) | (_, Ty::Open(opaque)) => Some(opaque.cause),
            _ => None,
        });
        let cause = lacking.unwrap_or(Cause { reason: Reason::Specialisation(decl.name()), span: decl.name_span() });
        let opaque = self.opaque(Ty::Unknown, cause);
        let depends = arguments.iter().map(|&argument| self.depends(argument)).collect();
        let open = self.keep(Opaque { depends, ..opaque });
        self.types.undecided.insert(open.id, (self.keep_all(decls), arguments, around));
        Ty::Open(open)
    }

    pub fn is_undecided(&self, ty: Ty<'a>) -> bool {
        matches!(ty.plain(), Ty::Open(open) if self.types.undecided.contains_key(&open.id))
    }

    /// The classes that an undecided type may be.
    pub fn possible_classes(&mut self, ty: Ty<'a>) -> Vec<&'a Class<'a>> {
        let Ty::Open(open) = ty.plain() else { return Vec::new() };
        let Some(&(decls, arguments, around)) = self.types.undecided.get(&open.id) else { return Vec::new() };
        let possible = |&decl: &Decl<'a>| {
            let (verdict, bindings) = match &decl.declared().specialisation {
                Some(patterns) => self.specialise(decl, patterns, arguments, around),
                None => (None, self.bind_in_order(decl, arguments, around)),
            };
            (verdict != Some(false)).then(|| self.keep(Class { decl, arguments, bindings }))
        };
        decls.iter().filter_map(possible).collect()
    }

    /// Of a member's definitions outside its class, those for an instance of the class, each with its parameters.
    pub fn definitions_for(
        &mut self,
        class: &'a Class<'a>,
        mut definitions: Vec<Decl<'a>>,
    ) -> Vec<(Decl<'a>, &'a Class<'a>)> {
        definitions.order_by(|&decl| decl.declared().templates.len());
        let mut chosen = Vec::new();
        for decl in definitions {
            let Some(patterns) = &decl.declared().class_arguments else {
                chosen.push((decl, class));
                continue;
            };
            let (fits, bindings) = self.specialise(decl, patterns, class.arguments, None);
            let verdict = all_hold([fits, self.has_defaults_in(class, patterns)].into_iter());
            if verdict != Some(false) {
                chosen.push((
                    decl,
                    self.keep(Class { bindings: self.keep_all(&[class.bindings, bindings].concat()), ..*class }),
                ));
            }
            if verdict == Some(true) {
                break;
            }
        }
        chosen
    }
}
