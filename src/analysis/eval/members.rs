//! Members of objects, and calls of their methods.

use super::Invocation;
use crate::analysis::Interpreter;
use crate::analysis::models::Call;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Class, Function, Key, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::domain::{IntType, Term};
use crate::facts::Reason;
use crate::ir::{At, Expr, Path};
use crate::project::Decl;
use crate::semantics::{accepts, is_field, parameter_count};
use crate::syntax::EntryPoint;

/// A method by its name, and where the search for it starts.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    name: Atom,
    templates: &'a [Value<'a>],
    /// The class that the code takes the object for, where that may not be its own.
    view: Option<&'a Class<'a>>,
    /// `Base::name`, which no override replaces.
    is_qualified: bool,
}

impl<'a> Method<'a> {
    pub fn named(name: impl Into<Atom>) -> Self {
        Self { name: name.into(), templates: &[], view: None, is_qualified: false }
    }

    /// As a method of `class` calls it, with no object named.
    pub fn inherited(name: Atom, class: &'a Class<'a>) -> Self {
        Self { view: Some(class), ..Self::named(name) }
    }
}

impl<'a> Interpreter<'a> {
    /// The class that `owner.member` starts from, where that may not be the object's own.
    fn written_class(&mut self, owner: Operand<'a>, member: &'a Path) -> Option<&'a Class<'a>> {
        let Some((last, outer)) = member.qualifiers.split_last() else { return self.view_of(owner.place?) };
        if let Ty::Class(class) = self.named_type(member.is_global, outer, last).plain() { Some(class) } else { None }
    }

    /// The object of `owner.member` or `owner->member`.
    pub(super) fn member_access(
        &mut self,
        owner: &'a Expr,
        member: &'a Path,
        usage: super::Usage,
        at: At,
    ) -> Operand<'a> {
        let object = self.used(owner, usage.of_part());
        match self.written_class(object, member).filter(|_| matches!(object.value.ty(), Ty::Class(_))) {
            Some(class) => self.class_member(object, class, member.last.name, at),
            None => self.member(object, member.last.name, at),
        }
    }

    pub fn member(&mut self, owner: Operand<'a>, name: Atom, at: At) -> Operand<'a> {
        match (owner.value, owner.value.ty()) {
            (_, Ty::Class(class)) => self.class_member(owner, class, name, at),
            (_, Ty::Range(rank @ 1..) | Ty::NdRange(rank @ 1..)) if name == "dimensions" => {
                Value::Int(self.constant(rank.into(), IntType::I32)).at(at)
            }
            _ => match self.part_of(owner, Key::Field(name), at) {
                // `pair<int&, int>`
                Operand { value: Value::Reference(place), .. } => self.lvalue(place, at),
                part => part,
            },
        }
    }

    fn class_member(&mut self, owner: Operand<'a>, class: &'a Class<'a>, name: Atom, at: At) -> Operand<'a> {
        let is_shared = |decl: &&Decl| !decl.is_function() && !is_field(**decl);
        match self.members(class, name).and_then(|(decls, class)| Some((*decls.iter().find(is_shared)?, class))) {
            Some((shared, class)) => self.global(shared, Some(class)),
            None => self.field_of(owner, class, name, at),
        }
    }

    pub(super) fn field_of(&mut self, owner: Operand<'a>, class: &'a Class<'a>, name: Atom, at: At) -> Operand<'a> {
        let Some(field) = self.field_named(class, name) else {
            let part = self.part_of(owner, Key::Field(name), at);
            // In `union { struct { int x, y; }; int axes[2]; };` a write to an element changes the others.
            if matches!(part.value, Value::Unknown(_)) && !self.is_on_device() && self.has_anonymous_member(class) {
                owner.place.into_iter().for_each(|whole| self.lose_track(Value::Pointer(whole)));
            }
            return part;
        };
        let (written, part) = (&field.decl.declared().variable.ty, self.part_of(owner, field.key, at));
        if let Ty::Class(own) = owner.value.ty()
            && self.field_named(own, name).is_some_and(|field| field.is_repeated)
        {
            return self.unknown(field.ty, Reason::Memory, at).at(at);
        }
        if field.is_reference
            && matches!(part.value, Value::Pointer(_) | Value::Either(_))
            && let Some(referent) = self.target_of(part.value)
        {
            let referent =
                self.taken_for(Place { is_const: referent.is_const || written.constant, ..referent }, field.ty);
            return self.lvalue(referent, at);
        }
        if field.is_reference
            && let Some(referent) = self.unknown_referent(part.value)
        {
            return self.lvalue(Place { is_const: written.constant, ..referent }, at);
        }
        let part = Operand { value: self.as_declared(part.value, written, field.ty, at), ..part };
        let is_const = |place: Place| match field.is_reference {
            true => written.constant,
            false => written.is_immutable() || place.is_const && !field.decl.has("mutable"),
        };
        Operand { place: part.place.map(|place| Place { is_const: is_const(place), ..place }), ..part }
    }

    pub fn part_of(&mut self, whole: Operand<'a>, key: Key, at: At) -> Operand<'a> {
        Operand { value: self.part(whole.value, key), place: whole.place.map(|place| self.inside(place, key)), at }
    }

    pub(super) fn method_call(
        &mut self,
        owner: &'a Expr,
        path: &'a Path,
        arguments: &'a [Expr],
        at: At,
    ) -> Operand<'a> {
        let (object, templates) = (self.used(owner, super::Usage::Select), self.template_arguments(&path.last));
        let (view, is_qualified) = (self.written_class(object, path), !path.qualifiers.is_empty());
        let arguments = self.operands(arguments);
        let method = Method { name: path.last.name, templates, view, is_qualified };
        self.tracked_call(&method.name, [&[object], &arguments], at, |this| {
            this.call_method(object, method, &arguments, at)
        })
    }

    pub fn call_method(
        &mut self,
        owner: Operand<'a>,
        method: Method<'a>,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Operand<'a> {
        if let Some((condition, arms)) = self.objects_apart(owner) {
            let on_arm =
                |this: &mut Self, holds: bool| this.call_method(arms[usize::from(!holds)], method, arguments, at).value;
            return self.deeper(2, |this| this.fork(condition, at, on_arm)).at(at);
        }
        let method = Method { view: method.view.or_else(|| self.view_of(owner.place?)), ..method };
        let Method { name, templates, .. } = method;
        if let Value::Closure(closure) = owner.value
            && name == "operator()"
        {
            return self.call_closure(closure, templates, arguments, at);
        }
        if let Ty::Class(own) = owner.value.ty()
            && EntryPoint::named("", &name).is_none_or(EntryPoint::is_sycl)
            && let Some((decls, class)) = self.method_of(owner.value, own, method, arguments.len())
        {
            if !decls.iter().any(|decl| decl.is_function()) {
                let field = self.member(owner, name, at);
                return self.call_value(field, arguments, at);
            }
            let this = owner.place.unwrap_or_else(|| self.state.allocate(owner.value, Lifetime::Lasting));
            let completed = self.with_defaults_of_base(class, method, arguments, at);
            let arguments = completed.as_deref().unwrap_or(arguments);
            let function = Function {
                name,
                overloads: self.functions_among(decls),
                template_arguments: templates,
                class: Some(class),
            };
            return self.call_function(&Invocation { this: Some(this), ..Invocation::of(&function, arguments, at) });
        }
        let is_standard = match owner.value.ty() {
            Ty::Library(library) => library.is_standard,
            Ty::Class(class) => self.semantics.is_stub(class.decl),
            Ty::Unknown | Ty::Open(_) => false,
            _ => true,
        };
        let call =
            Call { name: name.as_str(), qualifier: "", templates, object: Some(owner), arguments, is_standard, at };
        if let Some((declared, class)) = self.declared_virtual(owner.value.ty(), method, arguments.len()) {
            return self.call_override(&call, declared, class);
        }
        let modelled = if self.task.is_top(name) && !is_standard { None } else { self.call_library(&call) };
        modelled.unwrap_or_else(|| self.call_undefined(&call).at(at))
    }

    /// The one method of a virtual name that takes this many arguments.
    fn declared_virtual(&mut self, ty: Ty<'a>, method: Method<'a>, count: usize) -> Option<(Decl<'a>, &'a Class<'a>)> {
        let Ty::Class(own) = ty else { return None };
        let (decls, class) =
            self.named_methods(own, method).filter(|_| EntryPoint::named("", &method.name).is_none())?;
        let fits = |decl: &&Decl| decl.is_function() && decl.item().templates.is_empty() && accepts(**decl, count);
        let [only] = Vec::from_iter(decls.iter().filter(fits))[..] else { return None };
        Some((*only, class))
    }

    fn named_methods(&mut self, own: &'a Class<'a>, method: Method<'a>) -> Option<(&'a [Decl<'a>], &'a Class<'a>)> {
        method.view.and_then(|view| self.members(view, method.name)).or_else(|| self.members(own, method.name))
    }

    /// An override takes the default arguments of the class that it is called as.
    fn with_defaults_of_base(
        &mut self,
        class: &'a Class<'a>,
        Method { name, view, .. }: Method<'a>,
        given: &[Operand<'a>],
        at: At,
    ) -> Option<Vec<Operand<'a>>> {
        if class.decl.declared().bases.is_empty() {
            return None;
        }
        let lacks_some = |decl: &Decl| decl.is_function() && parameter_count(*decl) > given.len();
        let own = class.decl.member(name).find(lacks_some)?;
        let semantics = self.semantics;
        let has_defaults =
            |decl: &Decl<'a>| lacks_some(decl) && accepts(*decl, given.len()) && semantics.may_override(own, *decl);
        let declares_them =
            |base: &Class<'a>| !std::ptr::eq(base, class) && base.decl.member(name).any(|decl| has_defaults(&decl));
        let base = self.self_or_base(class, &declares_them).filter(|&base| self.is_virtual(base, name))?;
        let inherited = base.decl.member(name).find(has_defaults)?;
        let sources = match view {
            _ if !accepts(own, given.len()) => vec![(inherited, base)],
            Some(view) if !self.is_derived(view, class) => vec![(inherited, base)],
            _ => vec![(inherited, base), (own, class)],
        };
        let default = |position: usize| {
            let value = self.any_of(&sources, at, &mut |this, (decl, class)| {
                let parameter = &decl.declared().signature.parameters[position];
                this.in_frame(decl, Some(class), |inner| inner.initial_value(Ty::Unknown, parameter))
            });
            value.at(at)
        };
        Some(given.iter().copied().chain((given.len()..parameter_count(own)).map(default)).collect())
    }

    /// The two objects that one may be, where a call has to be made on each.
    fn objects_apart(&mut self, owner: Operand<'a>) -> Option<(Term, [Operand<'a>; 2])> {
        let Value::Either(either) = owner.value else { return None };
        if !self.budget.tick() {
            return None;
        }
        match owner.place {
            None => Some((either.condition, either.arms.map(|arm| arm.at(owner.at)))),
            Some(place) => {
                let (condition, places) = self.choices(place)?;
                Some((condition, places.map(|place| self.lvalue(place, owner.at))))
            }
        }
    }

    /// The members that a call names, or `None` when an override that we cannot name may run.
    fn method_of(
        &mut self,
        object: Value<'a>,
        own: &'a Class<'a>,
        method: Method<'a>,
        argument_count: usize,
    ) -> Option<(&'a [Decl<'a>], &'a Class<'a>)> {
        let named = self.named_methods(own, method)?;
        // `data<float>()` names a template, and none is virtual.
        if method.is_qualified || !method.templates.is_empty() || !self.is_virtual(named.1, method.name) {
            return Some(named);
        }
        let is_final = own.decl.chunk().text(own.decl.item().name_at + 1) == "final";
        let latest = self.members(own, method.name).filter(|_| object.is_whole_object() || is_final)?;
        let is_overridden = |&base: &Decl<'a>| latest.0.iter().any(|&other| self.semantics.may_override(other, base));
        let are_all_overridden = named.0.iter().filter(|&&base| accepts(base, argument_count)).all(is_overridden);
        Some(latest).filter(|_| are_all_overridden && self.is_derived(latest.1, named.1))
    }
}
