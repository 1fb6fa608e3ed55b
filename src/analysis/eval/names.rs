//! What a name stands for: a variable, a member of the running method's class, or what `semantics` finds.

use super::globals::NameUse;
use crate::analysis::types::Substitution;
use crate::analysis::value::{Class, Function, Identity, Operand, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::ir::{At, Base, Path, Segment, Type, Uses};
use crate::lower::Declared;
use crate::project::Decl;
use crate::semantics::{Name, is_field, is_library_namespace};
use crate::syntax::ItemKind;

#[derive(Clone, Copy)]
pub enum Found<'a> {
    Decls(&'a [Decl<'a>], Option<&'a Class<'a>>),
    /// Nothing is in scope. If no library has the name either, a `using` that we missed leads to one of these.
    Elsewhere(&'a [Decl<'a>]),
    /// A member of a type that the project does not define, or that is not known yet.
    Inside(Ty<'a>),
    Nothing,
}

impl<'a> Interpreter<'a> {
    pub fn find(&mut self, is_global: bool, qualifiers: &'a [Segment], last: &'a Segment) -> Found<'a> {
        let Some((inner, outer)) = qualifiers.split_last() else {
            // `using config = config<int>;` names the one outside its class.
            let is_own_alias = self.decl().item().kind == ItemKind::Alias && self.decl().name() == last.name;
            let class = self.frame().class.filter(|_| !is_global && !is_own_alias);
            return match class.and_then(|class| self.member_in_scope(class, last.name)) {
                Some((decls, owner)) => match class.filter(|&class| self.is_in_dependent_base(class, owner, last.name))
                {
                    Some(_) if let outer @ Found::Decls(..) = self.in_namespaces(is_global, &[], last) => outer,
                    _ => Found::Decls(decls, Some(owner)),
                },
                None => match (self.in_namespaces(is_global, &[], last), class) {
                    // `struct Op::Impl {…};`, which `Op` only declares.
                    (Found::Nothing | Found::Elsewhere(_), Some(class))
                        if let Some(inner) =
                            self.kept_decls(&self.semantics.inner_classes(self.decl().unit, class.decl, last.name)) =>
                    {
                        Found::Decls(inner, Some(class))
                    }
                    (found, _) => found,
                },
            };
        };
        let first = qualifiers[0].name;
        let is_namespace =
            is_library_namespace(&first) && inner.arguments.is_none() && (outer.is_empty() || first != "std");
        if is_namespace {
            return self.in_namespaces(is_global, qualifiers, last);
        }
        let scope = self.named_type(is_global, outer, inner);
        match (scope.plain(), scope.marks().identity) {
            (Ty::Class(class), _) => match self.members(class, last.name) {
                Some((decls, class)) => Found::Decls(decls, Some(class)),
                None => match self.kept_decls(&self.semantics.inner_classes(self.decl().unit, class.decl, last.name)) {
                    Some(decls) => Found::Decls(decls, Some(class)),
                    None => {
                        self.types.constrain(Substitution::Unknown);
                        self.unseen_base(class).map_or(Found::Nothing, Found::Inside)
                    }
                },
            },
            (Ty::Int(_), Identity::Enum(name)) => self.enumerator(name, is_global, qualifiers, last),
            (Ty::Library(library), _) if library.arguments.is_empty() && library.name == inner.name => {
                self.in_namespaces(is_global, qualifiers, last)
            }
            // A namespace may have the name of a library's type, as `group` is.
            (Ty::Handle(_) | Ty::Range(0), _) => self.in_namespaces(is_global, qualifiers, last),
            (other, _) => Found::Inside(other),
        }
    }

    /// Each use of a name is looked up once in a run.
    fn in_namespaces(&mut self, is_global: bool, qualifiers: &'a [Segment], last: &'a Segment) -> Found<'a> {
        let from = self.decl();
        let key = NameUse::Written(address(from.unit), address(last), qualifiers.len());
        if let Some(known) = self.globals.found(key) {
            return known;
        }
        let qualifiers: Vec<Atom> = qualifiers.iter().map(|segment| segment.name).collect();
        let name = Name { is_global, qualifiers: &qualifiers, last: last.name, position: last.position as usize };
        let found = match self.semantics.in_scope(from, name) {
            Some(decls) => self.kept_decls(&decls).map(|decls| Found::Decls(decls, None)),
            None => self.kept_decls(&self.semantics.anywhere(from, name)).map(Found::Elsewhere),
        };
        self.globals.note_found(key, found.unwrap_or(Found::Nothing))
    }

    pub fn kept_decls(&mut self, decls: &[Decl<'a>]) -> Option<&'a [Decl<'a>]> {
        self.budget.charge(decls.len() / 8);
        self.task.note_used(decls);
        (!decls.is_empty()).then(|| self.keep_all(decls))
    }

    fn enumerator(&mut self, of: Atom, is_global: bool, qualifiers: &'a [Segment], last: &'a Segment) -> Found<'a> {
        let is_enumerator =
            |decls: &[Decl]| decls.iter().all(|decl| matches!(decl.item().kind, ItemKind::Enumerator { .. }));
        if let Found::Decls(decls, _) | Found::Elsewhere(decls) = self.in_namespaces(is_global, qualifiers, last) {
            return Found::Decls(decls, None);
        }
        // The enum goes by an alias, or its enumerators lie in the scope around it.
        let scoped = self.semantics.anywhere(self.decl(), Name { qualifiers: &[of], ..Name::plain(last.name) });
        match self.kept_decls(&scoped) {
            Some(decls) => Found::Decls(decls, None),
            None => match self.find(is_global, &qualifiers[..qualifiers.len() - 1], last) {
                found @ (Found::Decls(decls, _) | Found::Elsewhere(decls)) if is_enumerator(decls) => found,
                _ => Found::Nothing,
            },
        }
    }

    /// A bare name in a template is not sought in the bases that its parameters choose.
    fn is_in_dependent_base(&mut self, class: &'a Class<'a>, owner: &'a Class<'a>, name: Atom) -> bool {
        let Declared { templates, bases, .. } = class.decl.declared();
        let is_dependent = |base: &Type| {
            let Base::Named(path) = &base.base else { return false };
            let names = Uses::of_path(path).mentions;
            templates.iter().any(|parameter| names.contains(&parameter.name))
        };
        !std::ptr::eq(class, owner)
            && !templates.is_empty()
            && class.decl.member(name).next().is_none()
            && self.is_derived(class, owner)
            && bases.iter().all(is_dependent)
    }

    /// A member of a class, or of one that the class lies in.
    fn member_in_scope(&mut self, class: &'a Class<'a>, name: Atom) -> Option<(&'a [Decl<'a>], &'a Class<'a>)> {
        self.members(class, name).or_else(|| {
            let outer = self.keep(Class { decl: class.decl.owner()?, ..*class });
            self.member_in_scope(outer, name)
        })
    }

    pub fn name(&mut self, path: &'a Path, at: At) -> Operand<'a> {
        let name = path.last.name;
        if let Some(place) = self.local(name).filter(|_| path.is_unqualified()) {
            // `Reducer<float>{}`, where `Reducer` is a template's parameter.
            if path.last.arguments.is_some() && matches!(self.state.get(place.cell), Value::Type(_)) {
                return Value::Type(self.named_type(false, &[], &path.last)).at(at);
            }
            return self.lvalue(place, at);
        }
        if name == "this" {
            return self.frame().this.map_or(Value::Unset(Ty::Unknown), Value::Pointer).at(at);
        }
        self.note_call(at);
        match self.find(path.is_global, &path.qualifiers, &path.last) {
            Found::Decls(decls, class) => self.declared_value(decls, class, path, at),
            Found::Elsewhere(decls) => match self.library_name(path, at) {
                Some(value) => value.at(at),
                None => self.declared_value(decls, None, path, at),
            },
            Found::Inside(Ty::Open(parameter)) => self.open_member(parameter, name).at(at),
            Found::Inside(ty) => self.library_member(ty, name, at).at(at),
            Found::Nothing => self.library_name(path, at).unwrap_or_else(|| self.undeclared(path, at)).at(at),
        }
    }

    pub(super) fn declared_value(
        &mut self,
        decls: &'a [Decl<'a>],
        class: Option<&'a Class<'a>>,
        path: &'a Path,
        at: At,
    ) -> Operand<'a> {
        let name = path.last.name;
        let is_value = |decl: &Decl| matches!(decl.item().kind, ItemKind::Variable | ItemKind::Enumerator { .. });
        if decls.iter().any(|decl| decl.is_function()) {
            let template_arguments = self.template_arguments(&path.last);
            let overloads = self.functions_among(decls);
            return Value::Function(self.keep(Function { name, overloads, template_arguments, class })).at(at);
        }
        let mut values: Vec<Decl> = decls.iter().copied().filter(is_value).collect();
        if values.iter().any(|decl| !decl.has("extern")) {
            values.retain(|decl| !decl.has("extern"));
        }
        // `int size; int size = 512;` is one variable in C.
        let is_tentative = |decl: &Decl| decl.item().kind == ItemKind::Variable && decl.code().is_empty();
        if !values.iter().all(is_tentative) && values.iter().all(|decl| decl.item().scope.is_empty()) {
            values.retain(|decl| !is_tentative(decl));
        }
        let Some(&first) = values.first() else {
            return Value::Type(self.named_type(path.is_global, &path.qualifiers, &path.last)).at(at);
        };
        if let (true, Some(this), Some(class)) = (is_field(first), self.frame().this, class) {
            let object = self.lvalue(this, at);
            return self.field_of(object, class, name, at);
        }
        if !first.item().templates.is_empty() && first.owner().is_none() || !first.declared().templates.is_empty() {
            let arguments = self.template_arguments(&path.last);
            return self.variable_template(&values, arguments, class).at(at);
        }
        // C lets a variable be defined more than once.
        let is_one_variable = first.item().kind == ItemKind::Variable
            && !first.declared().variable.ty.constant
            && values.iter().all(|other| other.item().scope == first.item().scope);
        if values.len() == 1 || is_one_variable {
            return self.global(first, class);
        }
        self.any_of(&values, at, &mut |this, decl| this.global(decl, class).value).at(at)
    }

    pub(super) fn functions_among(&self, decls: &'a [Decl<'a>]) -> &'a [Decl<'a>] {
        if decls.iter().all(|decl| decl.is_function()) {
            return decls;
        }
        self.keep_all(&decls.iter().copied().filter(|decl| decl.is_function()).collect::<Vec<_>>())
    }
}
