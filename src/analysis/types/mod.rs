//! Types: what a written one stands for.

mod classes;
mod deduction;
mod enums;
mod fit;
mod layout;
mod marks;
mod overload;
mod ranking;
mod sameness;
mod specialisations;
mod templates;
mod views;

pub use classes::{Field, Special};
pub use overload::Callee;
pub use templates::Bindings;
pub use views::BaseView;

use rustc_hash::FxHashMap;

use super::eval::Found;
use super::models::{builtin_type, is_standard_type, library_type};
use super::value::{Class, Identity, Key, Library, Marks, Opaque, Ty, Value};
use super::{Interpreter, address};
use crate::atom::Atom;
use crate::domain::{FloatType, IntType};
use crate::facts::{Cause, Reason};
use crate::ir::{Argument, At, Base, DECLTYPE, Expr, ExprKind, Initialiser, Segment, Spelling, Type, Variable};
use crate::project::Decl;
use crate::semantics::DeclKey;
use crate::syntax::ItemKind;

/// Whether a template's arguments can be put into its declaration, from the best answer to the worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Substitution {
    #[default]
    Holds,
    Unknown,
    Fails,
}

/// A template with its specialisations, its arguments, and the class around it.
type Choice<'a> = (&'a [Decl<'a>], &'a [Value<'a>], Option<&'a Class<'a>>);

/// What has been worked out about classes. Those with the same declaration and arguments are one.
#[derive(Default)]
pub struct Types<'a> {
    instances: FxHashMap<(usize, usize, u64), Ty<'a>>,
    /// For each type whose specialisation is open, by its id.
    undecided: FxHashMap<u32, Choice<'a>>,
    bases: FxHashMap<usize, classes::Bases<'a>>,
    members: FxHashMap<(DeclKey, Atom), classes::Members<'a>>,
    fields: FxHashMap<(usize, Atom), Option<&'a Field<'a>>>,
    constructors: FxHashMap<DeclKey, &'a [Decl<'a>]>,
    conversions: FxHashMap<DeclKey, &'a [Atom]>,
    specials: FxHashMap<(usize, Special), bool>,
    /// By the address of some overloads, their count and that of the arguments, and whether their class is a template.
    definitions: FxHashMap<(usize, [usize; 2], bool), overload::Definitions<'a>>,
    /// By the address of the overloads in scope, the class of an argument, and the name that is called.
    associated: FxHashMap<(Option<usize>, DeclKey, Atom), &'a [Decl<'a>]>,
    /// The constants and the aliases, by the address of their class's instance and by whether a kernel asks.
    settled: FxHashMap<(Option<usize>, DeclKey, bool), (Value<'a>, Substitution)>,
    /// The classes whose members this run has set with a braced list, which names none of them as written.
    filled_by_list: Vec<Atom>,
    /// The bases that objects are seen as.
    views: Vec<&'a Class<'a>>,
    /// The latest casts and calls that gave an enum.
    enum_results: Vec<(At, Identity)>,
    /// The worst that any `enable_if` gave since it was reset.
    substitution: Substitution,
}

impl Types<'_> {
    pub fn note_filled_by_list(&mut self, class: Decl) {
        if !self.is_filled_by_list(class) {
            self.filled_by_list.push(class.name());
        }
    }

    pub fn is_filled_by_list(&self, class: Decl) -> bool {
        self.filled_by_list.contains(&class.name())
    }

    pub fn constrain(&mut self, outcome: Substitution) {
        self.substitution = self.substitution.max(outcome);
    }
}

/// Tells types apart without looking into them.
#[derive(PartialEq, Eq, Hash)]
pub enum TypeKey {
    Unknown,
    Int(IntType),
    Class(usize),
    Open(usize),
    Library(usize),
}

impl TypeKey {
    pub fn of(ty: Ty) -> Option<Self> {
        Some(match ty {
            Ty::Unknown => Self::Unknown,
            Ty::Int(int) => Self::Int(int),
            Ty::Class(class) => Self::Class(address(class)),
            Ty::Open(open) => Self::Open(address(open)),
            Ty::Library(library) => Self::Library(address(library)),
            _ => return None,
        })
    }
}

/// `None` when one of them is, unless another is false.
fn all_hold(verdicts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut is_known = true;
    for verdict in verdicts {
        if verdict == Some(false) {
            return verdict;
        }
        is_known &= verdict.is_some();
    }
    is_known.then_some(true)
}

fn is_alias_template(decl: Decl) -> bool {
    decl.item().kind == ItemKind::Alias && !decl.item().templates.is_empty()
}

impl<'a> Interpreter<'a> {
    pub fn ty(&mut self, written: &'a Type) -> Ty<'a> {
        self.with_declarator(written, Ty::plain)
    }

    /// With what tells it from others for a template.
    pub fn marked_type(&mut self, written: &'a Type) -> Ty<'a> {
        let (ty, marks) = self.ty_and_marks(written);
        self.marked(ty, marks)
    }

    pub fn ty_and_marks(&mut self, written: &'a Type) -> (Ty<'a>, Marks) {
        let mut inner = Marks::default();
        let ty = self.with_declarator(written, |base| {
            inner = base.marks();
            base.plain()
        });
        let identity = match written.base {
            _ if written.spelling == Spelling::Twin => Identity::Twin,
            Base::Int(_) | Base::Float(FloatType::Double) => Identity::Usual,
            _ => inner.identity,
        };
        // `const T&` is an `int&` where `T` is one.
        if inner.is_reference {
            return (ty, Marks { is_rvalue: inner.is_rvalue && written.reference == written.rvalue, ..inner });
        }
        let (is_const, is_volatile) = (written.constant || inner.is_const, written.volatile || inner.is_volatile);
        (ty, Marks { is_const, is_volatile, is_reference: written.reference, is_rvalue: written.rvalue, identity })
    }

    pub fn marked(&self, ty: Ty<'a>, marks: Marks) -> Ty<'a> {
        if marks == Marks::default() { ty.plain() } else { Ty::Marked(self.keep((ty.plain(), marks))) }
    }

    pub fn reference_to(&self, ty: Ty<'a>) -> Ty<'a> {
        self.marked(ty, Marks { is_reference: true, is_rvalue: false, ..ty.marks() })
    }

    fn marked_if_known(&self, ty: Ty<'a>, marks: Marks) -> Ty<'a> {
        if matches!(ty, Ty::Unknown | Ty::Open(_)) { ty } else { self.marked(ty, marks) }
    }

    fn with_declarator(&mut self, written: &'a Type, unmark: impl FnOnce(Ty<'a>) -> Ty<'a>) -> Ty<'a> {
        let mut ty = unmark(match &written.base {
            Base::Auto => return Ty::Unknown,
            Base::Void => Ty::Void,
            Base::Int(ty) => Ty::Int(*ty),
            Base::Float(ty) => Ty::Float(*ty),
            Base::Named(path) => self.named_type(path.is_global, &path.qualifiers, &path.last),
            Base::Of(expr) => self.type_of_expression(expr),
            Base::Row(array) => self.ty(array),
        });
        for _ in 0..written.pointers {
            ty = Ty::Pointer(self.keep(ty));
        }
        for extent in written.extents.iter().rev() {
            ty = self.array_type(ty, extent.as_ref());
        }
        ty
    }

    fn array_type(&mut self, element: Ty<'a>, extent: Option<&'a Expr>) -> Ty<'a> {
        let length = extent.map(|length| {
            let value = self.value(length);
            self.note_extent(value, length.at);
            self.int(value, length.at).term
        });
        Ty::Array(self.keep(element), length)
    }

    /// Without `const` and `&`, as `std::decay` leaves it.
    pub fn unqualified(&self, ty: Ty<'a>) -> Ty<'a> {
        let of_target = if matches!(ty.plain(), Ty::Pointer(_)) { ty.marks() } else { Marks::default() };
        self.marked(ty, Marks { identity: ty.marks().identity, ..of_target.without_reference() })
    }

    fn type_of_expression(&mut self, expr: &'a Expr) -> Ty<'a> {
        let (ty, place) = self.unevaluated(|this| {
            let operand = this.operand(expr);
            let value = this.as_written(operand);
            (this.type_of(value), operand.place)
        });
        let declared = expr.plain_name().and_then(|name| self.marks_of_variable(name));
        let marks = declared.unwrap_or(Marks { identity: self.identity_at(expr.at), ..Marks::default() });
        // `decltype((x))` and `decltype(*p)` are references.
        let is_bare = matches!(expr.kind, ExprKind::Name(_) | ExprKind::Member(..))
            && self.decl().chunk().text(expr.at.tokens().start.wrapping_sub(2)) == DECLTYPE;
        let is_reference = marks.is_reference || !is_bare && place.is_some_and(|place| !place.is_const);
        self.marked_if_known(ty, Marks { is_reference, ..marks })
    }

    pub fn type_of(&mut self, value: Value<'a>) -> Ty<'a> {
        let Value::Pointer(place) = value else { return value.ty() };
        let target = self.view_of(place).map_or_else(|| self.load(place).ty(), Ty::Class);
        Ty::Pointer(self.keep(target))
    }

    /// A template argument, read as a type.
    pub fn as_type(&self, value: Value<'a>) -> Ty<'a> {
        self.as_marked_type(value).plain()
    }

    pub fn as_marked_type(&self, value: Value<'a>) -> Ty<'a> {
        match value {
            Value::Type(ty) => ty,
            Value::Unknown(Opaque { cause: Cause { reason: Reason::Undefined(name), .. }, .. }) => {
                self.library(*name, &[])
            }
            Value::Unknown(parameter) => Ty::Open(parameter),
            _ => Ty::Unknown,
        }
    }

    pub fn library(&self, name: Atom, arguments: &'a [Value<'a>]) -> Ty<'a> {
        Ty::Library(self.keep(Library { name, arguments, is_standard: is_standard_type(&name) }))
    }

    /// The type may be marked.
    pub fn named_type(&mut self, is_global: bool, qualifiers: &'a [Segment], last: &'a Segment) -> Ty<'a> {
        if let Some(ty) = builtin_type(&last.name) {
            return self.marked(ty, Marks { identity: Identity::Usual, ..Marks::default() });
        }
        if let Some([Argument::Value(expr)]) = last.arguments.as_deref().filter(|_| last.name == DECLTYPE) {
            return self.type_of_expression(expr);
        }
        let is_plain = qualifiers.is_empty() && !is_global;
        let is_parameter = |bound: Value, this: &Self| {
            matches!(bound, Value::Type(_))
                || matches!(bound, Value::Unknown(_)) && this.is_template_parameter(last.name)
        };
        if let Some(place) = self.local(last.name).filter(|_| is_plain)
            && let bound = self.state.get(place.cell)
            && is_parameter(bound, self)
        {
            return self.with_arguments(self.as_marked_type(bound), last);
        }
        let is_own_name = |class: &&Class| class.decl.name() == last.name && class.decl.is_class();
        if let Some(class) = self.frame().class.filter(is_own_name).filter(|_| is_plain && last.arguments.is_none()) {
            return Ty::Class(class);
        }
        if !self.budget.tick() {
            return Ty::Unknown;
        }
        self.budget.descend(8);
        let arguments = self.template_arguments(last);
        let modelled =
            self.intrinsic_type(last.name, arguments).or_else(|| library_type(&last.name, arguments, &self.terms));
        let ty = match self.find(is_global, qualifiers, last) {
            Found::Decls(&[alias], around) if last.arguments.is_none() && is_alias_template(alias) => {
                // `run<Twice>()` gives the template itself. It holds what it stands for, so that this is followed.
                let meaning = self.declared_type(&[alias], &[], around).unwrap_or(Ty::Unknown);
                let arguments = self.keep_all(&[Value::Type(meaning)]);
                Some(Ty::Class(self.keep(Class { decl: alias, arguments, bindings: &[] })))
            }
            Found::Decls(decls, around) if last.arguments.is_none() => {
                let deduced = self.deduced_from_initialiser(decls);
                self.declared_type(decls, deduced, around).or(modelled)
            }
            Found::Decls(decls, around) => self.declared_type(decls, arguments, around).or(modelled),
            Found::Elsewhere(decls) => modelled.or_else(|| self.declared_type(decls, arguments, None)),
            Found::Inside(outer @ Ty::Open(choice)) if self.is_undecided(outer) => {
                let member = self.open_member(choice, last.name);
                Some(self.as_type(member))
            }
            Found::Inside(Ty::Open(parameter)) => Some(Ty::Open(parameter)),
            Found::Inside(outer) if last.name == "type" => Some(self.trait_type(outer)),
            Found::Inside(Ty::Library(_)) if last.name == "reference" => Some(self.reference_to(Ty::Unknown)),
            Found::Inside(Ty::Library(owner)) if owner.is_standard && last.name == "size_type" => {
                builtin_type("size_t")
            }
            Found::Inside(owner) if matches!(owner.library_name(), "vector" | "array") && last.name == "value_type" => {
                Some(owner.element())
            }
            Found::Inside(Ty::Int(_) | Ty::Float(_) | Ty::Pointer(_)) => {
                self.types.constrain(Substitution::Fails);
                None
            }
            Found::Inside(_) | Found::Nothing => modelled,
        };
        self.budget.ascend(8);
        ty.unwrap_or_else(|| {
            let is_standard = qualifiers.first().map_or_else(
                || is_standard_type(&last.name),
                |first| self.semantics.leads_into_library(self.decl(), first),
            );
            let library = Ty::Library(self.keep(Library { name: last.name, arguments, is_standard }));
            if last.name.ends_with("_t") && !arguments.is_empty() { self.trait_type(library) } else { library }
        })
    }

    /// The arguments of `Tile tile(sizes);` are deduced, so they need not be the template's defaults.
    fn deduced_from_initialiser(&mut self, decls: &[Decl<'a>]) -> &'a [Value<'a>] {
        let has_default = |parameter: &Variable| !matches!(parameter.initialiser, Initialiser::None);
        let is_with_defaults = |decl: &&Decl<'a>| {
            decl.is_class() && !decl.item().templates.is_empty() && decl.declared().templates.iter().any(has_default)
        };
        let Some(&class) = decls.iter().find(is_with_defaults) else { return &[] };
        let unknown = |_| self.unknown(Ty::Unknown, Reason::Call(class.name()), self.decl().at());
        let arguments = Vec::from_iter(class.declared().templates.iter().filter(|it| !it.is_pack).map(unknown));
        self.keep_all(&arguments)
    }

    /// Whether an unknown of this name stands for a type, and is no variable that hides one.
    fn is_template_parameter(&self, name: Atom) -> bool {
        self.decl().declared().signature.parameters.iter().all(|parameter| parameter.name != name)
    }

    /// `Container<int>`, where `Container` is a template's parameter.
    fn with_arguments(&mut self, template: Ty<'a>, segment: &'a Segment) -> Ty<'a> {
        let named = match template {
            Ty::Class(class) => Some(class.decl),
            // With no arguments yet, any of its specialisations may apply.
            Ty::Open(open) => self.types.undecided.get(&open.id).and_then(|(decls, ..)| decls.first().copied()),
            _ => None,
        };
        let (Some(named), Some(_)) = (named, &segment.arguments) else { return template };
        let replaces_defaults = |parameter: &Variable| {
            parameter.name == segment.name && parameter.ty.spelling == Spelling::TemplateWithDefaults
        };
        if self.decl().templates_in_scope().any(replaces_defaults) {
            let instance = self.unknown(Ty::Unknown, Reason::Call(segment.name), self.decl().at());
            return self.as_type(instance);
        }
        let arguments = self.template_arguments(segment);
        if is_alias_template(named) {
            return self.declared_type(&[named], arguments, None).unwrap_or(Ty::Unknown);
        }
        let mut decls = self.semantics.named(named.unit, named.name());
        decls.retain(|decl| decl.is_class() && decl.item().scope == named.item().scope);
        self.instantiate(&decls, arguments, None)
    }

    fn declared_type(
        &mut self,
        decls: &[Decl<'a>],
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Option<Ty<'a>> {
        let is_type =
            |decl: &Decl| matches!(decl.item().kind, ItemKind::Class { .. } | ItemKind::Alias | ItemKind::Enum);
        let first = decls.iter().copied().find(is_type)?;
        // Types of one name in several namespaces, and nothing says which is meant.
        if decls.iter().any(|other| is_type(other) && other.item().scope != first.item().scope)
            && decls.iter().any(|decl| decl.is_class())
        {
            return Some(Ty::Unknown);
        }
        if decls.iter().any(|decl| decl.is_class()) {
            let classes: Vec<Decl> = decls.iter().copied().filter(|decl| decl.is_class()).collect();
            return Some(self.instantiate(&classes, arguments, around));
        }
        let written = &first.declared().variable.ty;
        if first.item().kind == ItemKind::Enum {
            let ty = self.of_instance(first, around, |this| Value::Type(this.enum_type(first, around)));
            return Some(self.as_marked_type(ty));
        }
        if let Some(known) = arguments.is_empty().then(|| self.settled(first, around)).flatten() {
            return Some(self.as_marked_type(known));
        }
        let is_vector = |at| matches!(first.chunk().text(at).trim_matches('_'), "vector_size" | "ext_vector_type");
        if first.item().tokens.clone().any(is_vector) {
            return None;
        }
        // `typedef struct name name;`, where the struct is never defined.
        if first.declared().templates.is_empty()
            && self
                .frames()
                .any(|frame| frame.decl.is(first) && frame.class.is_none_or(|class| class.bindings.is_empty()))
        {
            return None;
        }
        let meaning = |this: &mut Self| {
            let bindings = this.bind_in_order(first, arguments, around);
            let context = this.keep(Class { decl: around.map_or(first, |class| class.decl), arguments, bindings });
            Value::Type(this.in_frame(first, Some(context), |this| this.marked_type(written)))
        };
        let meaning = if arguments.is_empty() { self.of_instance(first, around, meaning) } else { meaning(self) };
        Some(self.as_marked_type(meaning))
    }

    /// Works an alias or a constant out once for each instance of its class. The members of a class of traits are
    /// defined from one another, so a single use may otherwise take hundreds of steps.
    pub fn of_instance(
        &mut self,
        member: Decl<'a>,
        class: Option<&'a Class<'a>>,
        work_out: impl FnOnce(&mut Self) -> Value<'a>,
    ) -> Value<'a> {
        if let Some(known) = self.settled(member, class) {
            return known;
        }
        let (value, substitution) = self.substituting(work_out);
        let is_shareable = matches!(value, Value::Int(_) | Value::Type(_));
        if is_shareable && !self.budget.is_spent() && class.is_none_or(|class| self.is_fixed(class, 2)) {
            self.types.settled.insert((class.map(address), member.into(), self.is_on_device()), (value, substitution));
        }
        self.types.constrain(substitution);
        value
    }

    fn settled(&mut self, member: Decl<'a>, class: Option<&'a Class<'a>>) -> Option<Value<'a>> {
        let &(value, substitution) =
            self.types.settled.get(&(class.map(address), member.into(), self.is_on_device()))?;
        self.types.constrain(substitution);
        Some(value)
    }

    /// Whether an instance is the same on every path. A branch may tell more of a number that is no constant.
    fn is_fixed(&self, class: &Class<'a>, depth: usize) -> bool {
        class.bindings.iter().all(|&(_, argument)| match argument {
            Value::Int(number) => self.terms.value(number.term).is_some(),
            Value::Type(ty) if let Ty::Class(inner) = ty.plain() => depth > 0 && self.is_fixed(inner, depth - 1),
            Value::Type(_) => true,
            Value::Unknown(parameter) => self.unknowns.part(parameter, Key::Number).is_none(),
            _ => false,
        })
    }
}
