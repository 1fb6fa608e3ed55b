//! Variables that outlive a call. One that nothing writes has its first value, and any other has any that is written.

use rustc_hash::FxHashMap;

use super::{Found, Role};
use crate::analysis::state::{Lifetime, Mark, Writer};
use crate::analysis::trail::{Note, Spot};
use crate::analysis::value::{Class, Int, Marks, Opaque, Operand, Origin, Place, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::domain::{IntType, Op};
use crate::facts::Reason;
use crate::ir::{At, Base, Initialiser, Stmt, Storage, Uses, Variable};
use crate::project::Decl;
use crate::semantics::{DeclKey, Written};
use crate::syntax::{ItemKind, words};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum NameUse {
    /// A unit, a name in its code, and how many qualifiers count.
    Written(usize, usize, usize),
    /// An operator that some item applies.
    Operator(DeclKey, Atom),
    /// A unit, and the symbols of an operator that it may define for enums.
    EnumOperator(usize, &'static str, Option<&'static str>),
}

#[derive(Default)]
pub struct Globals<'a> {
    found: FxHashMap<NameUse, Found<'a>>,
    /// By item. `None` while its initialiser runs.
    places: FxHashMap<usize, Option<Place<'a>>>,
    /// The static locals that keep their first value, by declaration.
    statics: FxHashMap<usize, Place<'a>>,
    mutable: Vec<Mutable<'a>>,
    undefined: FxHashMap<(Option<Atom>, Atom), &'a Opaque<'a>>,
}

/// One that some code writes.
#[derive(Clone, Copy)]
pub struct Mutable<'a> {
    /// `None` for a static local, which other code reaches without its name.
    pub name: Option<Atom>,
    /// It has a name, and code that lacks that name may write it all the same.
    pub is_written_unnamed: bool,
    /// Kernels and the runtime write it too.
    pub is_managed: bool,
    pub place: Place<'a>,
    /// Any value that the program gives it.
    pub unknown: Opaque<'a>,
}

impl<'a> Globals<'a> {
    pub(super) fn found(&self, key: NameUse) -> Option<Found<'a>> {
        self.found.get(&key).copied()
    }

    pub(super) fn note_found(&mut self, key: NameUse, found: Found<'a>) -> Found<'a> {
        *self.found.entry(key).or_insert(found)
    }

    pub fn mutable(&self) -> &[Mutable<'a>] {
        &self.mutable
    }

    /// Whether a name is that of a function's own static that changes, which no lambda copies.
    pub(super) fn is_static_local(&self, function: Decl, name: Atom, place: Place<'a>) -> bool {
        let declares = |origin: &Origin| {
            origin.decl.is(function)
                && origin.local.is_some_and(|at| at.tokens().any(|at| origin.decl.chunk().word(at) == Some(name)))
        };
        self.mutable.iter().any(|global| global.place.cell == place.cell && global.unknown.origin.is_some_and(declares))
    }
}

/// The methods of a class inside a function are not among its statements, and may write its static locals.
fn is_named_in_local_class(variable: &Variable, function: Decl) -> bool {
    let (chunk, later) = (function.chunk(), variable.at.tokens().end..function.code().end);
    let body = |key: usize| {
        let open = chunk.top_level(key..later.end).find(|&at| matches!(chunk.text(at), "{" | ";" | "=" | ")"))?;
        Some(chunk.inside(open)).filter(|_| chunk.is(open, b'{'))
    };
    let mut inside = later.clone().filter(|&at| words::is_class_key(chunk.text(at))).filter_map(body).flatten();
    inside.any(|at| chunk.word(at) == Some(variable.name))
}

fn is_constant(decl: Decl) -> bool {
    decl.item().kind != ItemKind::Variable || decl.declared().variable.ty.is_immutable() || decl.has("constexpr")
}

impl<'a> Interpreter<'a> {
    /// One unknown for each name that nothing defines in a scope, but for the two that differ at each use.
    pub fn undefined(&mut self, scope: Option<Atom>, name: Atom, at: At) -> Value<'a> {
        if matches!(name.as_str(), "__COUNTER__" | "__LINE__") {
            return self.unknown(Ty::Int(IntType::I32), Reason::Call(name), at);
        }
        if let Some(known) = self.globals.undefined.get(&(scope, name)) {
            return Value::Unknown(known);
        }
        let fresh = self.fresh_undefined(name, at);
        self.globals.undefined.insert((scope, name), fresh);
        Value::Unknown(fresh)
    }

    /// What one use of an undefined name gives, where another may give something else, as `size_v<T>` does.
    pub fn fresh_undefined(&mut self, name: Atom, at: At) -> &'a Opaque<'a> {
        let (spot, cause) = (self.spot(at), self.cause(Reason::Undefined(name), at));
        let fresh = Opaque { trail: self.step(spot, Note::Macro, None), ..self.opaque(Ty::Unknown, cause) };
        self.keep(fresh)
    }

    pub(super) fn variable_template(
        &mut self,
        decls: &[Decl<'a>],
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Value<'a> {
        match self.instantiate(decls, arguments, around) {
            Ty::Class(chosen) if is_constant(chosen.decl) || !self.semantics.is_written(chosen.decl) => {
                let context = self.keep(Class { decl: around.map_or(chosen.decl, |class| class.decl), ..*chosen });
                self.first_value(chosen.decl, Some(context))
            }
            Ty::Open(undecided) => Value::Unknown(undecided),
            _ => self.unknown(Ty::Unknown, Reason::Memory, self.decl().at()),
        }
    }

    pub fn global(&mut self, decl: Decl<'a>, class: Option<&'a Class<'a>>) -> Operand<'a> {
        let at = decl.at();
        let is_templated = class.is_some_and(|class| !class.bindings.is_empty() || !class.arguments.is_empty());
        if let Some(class) = class.filter(|_| is_templated && (is_constant(decl) || !self.semantics.is_written(decl))) {
            return self.of_instance(decl, Some(class), |this| this.static_member_value(decl, class)).at(at);
        }
        let key = address(decl.item());
        let place = match self.globals.places.get(&key) {
            Some(&Some(place)) => place,
            Some(None) => return self.unknown(Ty::Unknown, Reason::Memory, self.decl().at()).at(at),
            None => {
                self.globals.places.insert(key, None);
                let place = self.allocate_global(decl, class);
                self.globals.places.insert(key, Some(place));
                if self.budget.is_spent() {
                    self.globals.places.remove(&key);
                }
                place
            }
        };
        // One cell stands for that of every instance or thread, so a store may not be to the one that is read next.
        // A signal handler may change a `volatile` one at any time.
        let is_unsteady = || is_templated || decl.has("thread_local") || decl.has("volatile") && !self.is_on_device();
        let shared = self.globals.mutable.iter().find(|global| global.place == place && is_unsteady());
        let place = shared.copied().map_or(place, |global| {
            let (other, either) = (self.renewed(global.unknown), self.terms.either());
            let other = self.realise(other);
            let other = self.state.allocate(other, Lifetime::Lasting);
            self.one_of(either, [place, other])
        });
        self.lvalue(place, at)
    }

    /// A static member of a template, which may be defined outside it for some arguments.
    fn static_member_value(&mut self, member: Decl<'a>, class: &'a Class<'a>) -> Value<'a> {
        if member.item().kind != ItemKind::Variable
            || !matches!(member.declared().variable.initialiser, Initialiser::None)
        {
            return self.first_value(member, Some(class));
        }
        let definitions = self.definitions_for(class, self.semantics.outer_definitions(member));
        if definitions.is_empty() {
            let ty = self.field_type(member, class);
            return self.unknown(ty, Reason::Memory, self.decl().at());
        }
        self.any_of(&definitions, At::default(), &mut |this, (decl, context)| this.first_value(decl, Some(context)))
    }

    fn allocate_global(&mut self, decl: Decl<'a>, class: Option<&'a Class<'a>>) -> Place<'a> {
        let variable = &decl.declared().variable;
        if variable.ty.reference
            && let Initialiser::Value(referent) = &variable.initialiser
            && let Some(place) = self.in_frame(decl, class, |this| this.operand(referent).place)
        {
            return place;
        }
        let is_declared_only = decl.item().kind == ItemKind::Variable
            && matches!(variable.initialiser, Initialiser::None)
            && (decl.has("extern") || decl.owner().is_some());
        let is_on_device = matches!(variable.storage, Storage::Shared { .. })
            || ["__device__", "__constant__", "__managed__"].iter().any(|space| decl.has(space));
        if !is_declared_only && (is_constant(decl) || !is_on_device && !self.semantics.is_written(decl)) {
            let value = self.lasting(|this| this.first_value(decl, class));
            let place = Place { is_const: true, ..self.state.allocate(value, Lifetime::Lasting) };
            self.let_mutable_members_escape(place);
            return place;
        }
        let place = self.in_frame(decl, class, |this| {
            let ty = this.ty(&variable.ty);
            match variable.storage {
                Storage::Shared { dynamic } => this.declare_shared(ty, variable.at, dynamic),
                _ => this.allocate_mutable(Some(decl.name()), ty, Some(Origin::of(decl)), decl.at()),
            }
        });
        Place { is_const: is_constant(decl), ..place }
    }

    fn allocate_mutable(&mut self, name: Option<Atom>, ty: Ty<'a>, origin: Option<Origin<'a>>, at: At) -> Place<'a> {
        let origin = origin.map(|origin| self.keep(origin));
        let is_managed = name.is_some() && origin.is_some_and(|origin| origin.decl.has("__managed__"));
        let unknown = Opaque {
            origin,
            is_closed: origin.is_some() && !is_managed,
            ..self.opaque(ty, self.cause(Reason::Memory, at))
        };
        let value = self.realise(unknown);
        let place = self.state.allocate(value, Lifetime::Global);
        let is_written_unnamed =
            name.is_some() && origin.is_some_and(|origin| self.semantics.how_written(origin.decl) == Written::Unnamed);
        self.globals.mutable.push(Mutable { name, is_written_unnamed, is_managed, place, unknown });
        place
    }

    /// An `extern` in a block may be all that a unit knows of a global.
    pub(super) fn declare_extern(&mut self, name: Atom, ty: Ty<'a>, at: At) {
        let is_hidden = self.local(name).is_some();
        if is_hidden || self.semantics.named(self.decl().unit, name).is_empty() {
            let place = self.allocate_mutable(Some(name), ty, None, at);
            self.alias(name, place);
        }
    }

    pub(super) fn declare_static(&mut self, variable: &'a Variable, ty: Ty<'a>, marks: Marks, later: &'a [Stmt]) {
        let takes_any_type = |parameter: &Variable| matches!(parameter.ty.base, Base::Auto);
        // A lambda may be generic too.
        let is_template = !self.decl().item().templates.is_empty()
            || self.frame().closure.is_some()
            || self.decl().declared().signature.parameters.iter().any(takes_any_type)
            || self.frame().class.is_some_and(|class| !class.bindings.is_empty());
        let key = address(variable);
        if let Some(&known) = self.globals.statics.get(&key) {
            return self.alias(variable.name, known);
        }
        if !variable.ty.is_immutable() && is_named_in_local_class(variable, self.decl()) {
            let place = self.allocate_mutable(None, ty, None, variable.at);
            return self.alias(variable.name, place);
        }
        if !self.is_fixed_static(variable, later) {
            return self.declare_changing_static(variable, ty);
        }
        if marks.is_reference {
            return self.declare_reference(variable, ty, marks);
        }
        let value = self.lasting(|this| this.static_value(ty, variable));
        let value = self.noted(value, self.spot(variable.at), None);
        let place = self.bind_variable(variable, value, Lifetime::Lasting);
        self.let_mutable_members_escape(place);
        self.note_declared(&variable.ty, ty, marks);
        if !is_template && !self.budget.is_spent() && self.state.is_alive() {
            self.globals.statics.insert(key, place);
        }
    }

    /// A pointer that keeps its value may lead to an object that does not: `static auto* state = new State();`
    fn lasting(&mut self, initialise: impl FnOnce(&mut Self) -> Value<'a>) -> Value<'a> {
        let mark = self.state.mark();
        let value = initialise(self);
        self.forget_new_objects(value, mark);
        self.with_mutable_members_doubted(value)
    }

    fn forget_new_objects(&mut self, value: Value<'a>, mark: Mark) {
        match value {
            Value::Pointer(place)
                if !mark.has_cell(place.cell) && self.state.lifetime(place.cell) == Lifetime::Lasting =>
            {
                let whole = place.of_whole_cell();
                self.forget(whole, self.cause(Reason::Memory, self.decl().at()), Writer::Project);
                self.lose_track(Value::Pointer(whole));
            }
            Value::Record(record) => record.fields.iter().for_each(|&(_, field)| self.forget_new_objects(field, mark)),
            Value::Either(either) => either.arms.into_iter().for_each(|arm| self.forget_new_objects(arm, mark)),
            _ => {}
        }
    }

    /// Whether a static local has the same value in every call.
    fn is_fixed_static(&mut self, variable: &'a Variable, later: &'a [Stmt]) -> bool {
        if variable.storage == (Storage::Static { is_constexpr: true }) {
            return true;
        }
        let decl = self.decl();
        let is_template_parameter = |name: Atom| {
            let of_class = self.frame().class.into_iter().flat_map(|class| class.bindings).any(|&(own, _)| own == name);
            of_class || decl.declared().templates.iter().any(|parameter| parameter.name == name)
        };
        let may_vary = |&name: &Atom| match self.local(name) {
            Some(place) => {
                let is_parameter = decl.declared().signature.parameters.iter().any(|parameter| parameter.name == name);
                let is_fixed = match self.state.get(place.cell) {
                    Value::Type(_) => true,
                    Value::Int(int) => {
                        place.is_const && !is_parameter && int.trail.is_none_or(|step| !step.has_passed())
                    }
                    _ => false,
                };
                !is_fixed && !is_template_parameter(name)
            }
            None => {
                let is_changing = |other: &Decl<'a>| other.item().kind == ItemKind::Variable && !is_constant(*other);
                name == "this" || self.semantics.named(decl.unit, name).iter().any(is_changing)
            }
        };
        let is_array = !variable.ty.extents.is_empty();
        let is_written = !variable.ty.is_immutable()
            && self.semantics.changes(decl, &Uses::of_statements(later), variable.name, is_array);
        !is_written && !Uses::of_variable(variable).mentions.iter().any(may_vary)
    }

    /// A static local that an earlier call may have left with another value.
    fn declare_changing_static(&mut self, variable: &'a Variable, ty: Ty<'a>) {
        let origin = Origin { local: Some(variable.at), ..Origin::of(self.decl()) };
        let first = self.static_value(ty, variable);
        self.lose_track(first);
        let ty = if matches!(ty, Ty::Unknown) { first.ty() } else { ty };
        // Each instance of a template has its own, which matters only where one can be handed out.
        let returns = &self.decl().declared().signature.returns;
        let is_private = !returns.reference && returns.pointers == 0;
        let is_it = |global: &&Mutable<'a>| global.unknown.origin.is_some_and(|own| own.is_same_variable(origin));
        let place = match self.globals.mutable.iter().find(is_it).copied().filter(|_| is_private) {
            Some(Mutable { place, unknown, .. }) => {
                let fresh = self.renewed(Opaque { ty, ..unknown });
                let fresh = self.realise(fresh);
                self.state.set(place.cell, fresh);
                place
            }
            None => self.allocate_mutable(None, ty, Some(origin), variable.at),
        };
        let first = self.noted(first, self.spot(variable.at), None);
        self.watch_write(place, first);
        self.alias(variable.name, Place { is_const: variable.ty.is_immutable(), ..place });
    }

    pub(super) fn static_value(&mut self, ty: Ty<'a>, variable: &'a Variable) -> Value<'a> {
        match (&variable.initialiser, ty) {
            (
                Initialiser::None,
                Ty::Int(_) | Ty::Float(_) | Ty::Array(Ty::Int(_) | Ty::Float(_) | Ty::Array(..), _),
            ) => self.zero(ty),
            _ => self.initial_value(ty, variable),
        }
    }

    /// What an item's initialiser gives it.
    pub fn first_value(&mut self, decl: Decl<'a>, class: Option<&'a Class<'a>>) -> Value<'a> {
        let variable = &decl.declared().variable;
        let evaluate = |this: &mut Self| {
            if this.task.starts_from(decl) {
                this.frame_mut().role = Role::Root;
            }
            let value = match (&decl.item().kind, &variable.initialiser) {
                (&ItemKind::Enumerator { offset, .. }, start) => {
                    let start = match start {
                        Initialiser::Value(start) => this.value(start),
                        _ => this.zero(Ty::Int(IntType::I32)),
                    };
                    let start = this.int(start, decl.at());
                    let term = this.terms.with_constant(Op::Add, start.term, offset as i128);
                    let underlying = decl.enumeration().map(|of| this.ty(&of.declared().variable.ty));
                    let ty = if let Some(Ty::Int(underlying)) = underlying { underlying } else { start.ty };
                    Value::Int(Int { term, ty, ..start })
                }
                _ => {
                    let ty = this.ty(&variable.ty);
                    this.static_value(ty, variable)
                }
            };
            let at =
                if decl.item().kind == ItemKind::Variable { variable.at } else { decl.item().tokens.clone().into() };
            (value, this.spot(at))
        };
        let (value, spot): (Value, Spot) = self.before_main(|this| this.in_frame(decl, class, evaluate));
        self.noted(value, spot, None)
    }
}
