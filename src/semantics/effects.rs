//! What a call may change, as far as declarations and the callees' code tell.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{DeclKey, Semantics, accepts, is_field, is_observer, takes_values, unit_key};
use crate::atom::Atom;
use crate::ir::{Argument, Base, Change, Segment, Signature, Touch, Uses, Variable};
use crate::limits::semantics::CALLEES;
use crate::project::{Decl, Unit};
use crate::syntax::ItemKind;

/// How a parameter takes an lvalue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Passing {
    /// Neither it nor what it points to can change.
    ReadOnly,
    /// It is copied, so only what it points to can change.
    Value,
    Reference,
}

impl Passing {
    fn of(signature: &Signature, position: usize) -> Option<Self> {
        let pack = || signature.parameters.last().filter(|last| last.is_pack);
        let ty = &signature.parameters.get(position).or_else(pack)?.ty;
        let indirections = ty.indirections() + usize::from(ty.reference);
        Some(match (ty.constant, indirections) {
            // A `const T&` may be a pointer, or hold one, to what is not `const`.
            (true, 1) if !ty.reference => Self::ReadOnly,
            (true, _) if ty.pointers == 0 => Self::Value,
            _ if ty.reference => Self::Reference,
            _ if indirections == 0 && matches!(ty.base, Base::Int(_) | Base::Float(_)) => Self::ReadOnly,
            _ => Self::Value,
        })
    }
}

/// The names of the globals and members that a function and all its callees may write.
pub(super) enum Writes {
    Only(FxHashSet<Atom>),
    Anything,
}

/// Whether a function has a name other than in a call, as it has that of a lambda or a pointer that it declares.
fn is_variable_in(function: Decl, name: Atom) -> bool {
    let chunk = function.chunk();
    function
        .item()
        .tokens
        .clone()
        .any(|at| chunk.word(at) == Some(name) && matches!(chunk.text(at + 1), "=" | ")" | "," | ";" | "{"))
}

/// Whether a function has a `const_cast` of a parameter that may refer to a number.
fn casts_const_away(function: Decl, parameter: &Variable) -> bool {
    let (ty, chunk) = (&parameter.ty, function.chunk());
    let may_be_number = match &ty.base {
        Base::Named(path) => {
            path.last.name.ends_with("_t") || function.declared().templates.iter().any(|own| own.name == path.last.name)
        }
        base => base.is_number(),
    };
    if !(ty.reference && ty.constant && may_be_number) {
        return false;
    }
    let casts = function.code().filter(|&at| chunk.text(at) == "const_cast");
    let mut operands =
        casts.filter_map(|at| chunk.after_template_arguments(at + 1)).flat_map(|open| chunk.inside(open));
    operands.any(|at| chunk.word(at) == Some(parameter.name))
}

impl<'a> Semantics<'a> {
    /// The most that any function or constructor of a name can do to an argument. `None` when none is declared.
    pub fn passing(&self, unit: &'a Unit, callee: Atom, position: usize) -> Option<Passing> {
        let declared = self.named(unit, callee).into_iter().chain(self.stubs(unit, callee));
        let passing = |decl: Decl| match decl.is_function() {
            true => self.passing_to(decl, position),
            false if decl.is_class() => Some(Passing::Value),
            // A variable that holds a lambda or a pointer to a function.
            false => (decl.item().kind == ItemKind::Variable).then_some(Passing::Reference),
        };
        declared.filter_map(passing).max()
    }

    pub fn passing_to(&self, function: Decl<'a>, position: usize) -> Option<Passing> {
        let signature = &function.declared().signature;
        let is_reference = signature.parameters.get(position).is_some_and(|parameter| match &parameter.ty.base {
            Base::Named(path) if parameter.ty.pointers == 0 => self.hides_reference(function.unit, &path.last),
            _ => false,
        });
        let is_reference =
            is_reference || signature.parameters.get(position).is_some_and(|it| casts_const_away(function, it));
        if is_reference { Some(Passing::Reference) } else { Passing::of(signature, position) }
    }

    /// Whether a type is an alias of a reference, or binds one to what is converted to it, as a `span` does.
    fn hides_reference(&self, unit: &'a Unit, ty: &Segment) -> bool {
        if matches!(ty.name.as_str(), "span" | "reference_wrapper") {
            return !matches!(ty.arguments.as_deref(), Some([Argument::Type(element), ..]) if element.constant);
        }
        if matches!(ty.name.as_str(), "reference" | "add_lvalue_reference_t" | "iter_reference_t" | "range_reference_t")
        {
            return true;
        }
        let converts = |constructor: Decl| {
            constructor.is_function()
                && accepts(constructor, 1)
                && constructor
                    .declared()
                    .signature
                    .parameters
                    .first()
                    .is_some_and(|only| only.ty.is_writable_reference())
                && !constructor.has("explicit")
        };
        let hides = |decl: Decl| match decl.item().kind {
            ItemKind::Alias => decl.declared().variable.ty.is_writable_reference(),
            ItemKind::Class { .. } => decl.member(ty.name).any(converts),
            _ => false,
        };
        self.known.hidden_references.get((unit_key(unit), ty.name), || self.named(unit, ty.name).into_iter().any(hides))
    }

    /// Whether a touch can change the object itself, and not only what it points to.
    pub fn may_change(&self, within: Decl<'a>, touch: &Touch) -> bool {
        match touch.change {
            Change::Assigned | Change::Aliased | Change::Extracted => true,
            Change::Passed { callee, position } => match self.passing(within.unit, callee, position) {
                Some(passing) => passing == Passing::Reference,
                None => {
                    callee.is_empty()
                        || !takes_values(&callee)
                            && (!within.unit.missing_headers.is_empty() || is_variable_in(within, callee))
                }
            },
            Change::Called(method) => {
                let methods = self.named(within.unit, method);
                let mut methods = methods.iter().filter(|decl| decl.is_function() && decl.owner().is_some()).peekable();
                if methods.peek().is_none() {
                    !is_observer(&method)
                } else {
                    methods.any(|decl| !decl.declared().signature.is_const)
                }
            }
            Change::Initialises(ty) => self.hides_reference(within.unit, &Segment::of(ty)),
            Change::Instantiates(template) => {
                let mut parameters =
                    self.named(within.unit, template).into_iter().flat_map(|it| &it.declared().templates);
                parameters.any(|parameter| parameter.ty.is_writable_reference())
            }
            Change::Listed(class) => self.may_keep_reference(within.unit, class),
            Change::Offered => {
                let returns = &within.declared().signature.returns;
                let is_proxy = || match &returns.base {
                    Base::Named(class) => returns.pointers == 0 && self.hides_reference(within.unit, &class.last),
                    _ => false,
                };
                (returns.may_be_reference() || returns.holds_references() || is_proxy()) && !returns.constant
            }
        }
    }

    /// Whether a class of a name may bind a reference that can be written through to an entry of a braced list.
    fn may_keep_reference(&self, unit: &'a Unit, class: Atom) -> bool {
        let binds = |member: Decl| match member.is_function() {
            true => {
                member.name() == class
                    && member.declared().signature.parameters.iter().any(|it| it.ty.is_writable_reference())
            }
            false => is_field(member) && member.declared().variable.ty.is_writable_reference(),
        };
        self.classes_named(unit, class).any(|decl| decl.members().any(binds))
    }

    /// Whether some code may change a variable of a name that it does not declare.
    pub fn changes(&self, within: Decl<'a>, uses: &Uses, name: Atom, is_array: bool) -> bool {
        let touches = uses.touches.iter().filter(|touch| touch.name == name && !touch.is_own);
        is_array && uses.writes_elsewhere && uses.mentions.contains(&name)
            || self.any_changes(within, touches, is_array)
    }

    pub(super) fn any_changes<'t>(
        &self,
        within: Decl<'a>,
        mut touches: impl Iterator<Item = &'t Touch>,
        is_array: bool,
    ) -> bool {
        // An array is handed over as a pointer.
        let hands_over_elements = |touch: &Touch| match touch.change {
            Change::Passed { callee, position } => {
                self.passing(within.unit, callee, position) != Some(Passing::ReadOnly)
            }
            Change::Initialises(_) | Change::Instantiates(_) => false,
            _ => true,
        };
        touches.any(|touch| {
            self.may_change(within, touch) || is_array && touch.direct_members.is_none() && hands_over_elements(touch)
        })
    }

    /// Whether a call of a function may write the global of a name.
    pub fn may_write(&self, function: Decl<'a>, global: Atom) -> bool {
        match &*self.known.writes.get(function.into(), || Arc::new(self.writes_of(function))) {
            Writes::Only(names) => names.contains(&global),
            Writes::Anything => true,
        }
    }

    /// The union over all that it can reach, which is the same for every function of a cycle.
    fn writes_of(&self, function: Decl<'a>) -> Writes {
        let (mut names, mut waiting) = (FxHashSet::default(), vec![function]);
        let mut seen = FxHashSet::from_iter([DeclKey::from(function)]);
        while let Some(decl) = waiting.pop() {
            if !decl.has_body() || seen.len() > CALLEES {
                return Writes::Anything;
            }
            let uses = decl.uses();
            let calls_a_value = |touch: &Touch| touch.change == Change::Called("operator()".into()) && touch.is_own;
            let takes_callable =
                decl.declared().signature.parameters.iter().any(|each| uses.calls.contains(&each.name));
            if uses.writes_elsewhere || takes_callable || uses.touches.iter().any(calls_a_value) {
                return Writes::Anything;
            }
            let may_write = |touch: &&Touch| {
                let is_read = matches!(touch.change, Change::Passed { callee, position } if self.passing(decl.unit, callee, position) == Some(Passing::ReadOnly));
                !is_read
                    && (self.may_change(decl, touch)
                        || matches!(touch.change, Change::Passed { callee, .. } if !takes_values(&callee)))
            };
            names.extend(uses.touches.iter().filter(may_write).flat_map(|touch| {
                // `this->a = 1` writes `a` alone, and `own.shared = 1` may write a static member.
                let is_whole = !touch.is_own && (touch.name != "this" || touch.members.is_empty());
                is_whole.then_some(touch.name).into_iter().chain(touch.members.iter().copied())
            }));
            for &callee in &uses.calls {
                let declared = self.named(decl.unit, callee);
                let is_defined = declared.iter().any(|other| other.has_body());
                let is_value = declared.iter().any(|other| other.item().kind == ItemKind::Variable);
                if callee.is_empty() || is_value {
                    return Writes::Anything;
                }
                let destructors = self.named(decl.unit, Atom::new(&format!("~{callee}")));
                let runs = |other: &Decl| {
                    other.is_function() && !self.is_built_in(*other) && (other.has_body() || !is_defined)
                };
                let callees = declared.into_iter().chain(destructors).filter(runs);
                waiting.extend(callees.filter(|&other| seen.insert(other.into())));
            }
        }
        Writes::Only(names)
    }
}
