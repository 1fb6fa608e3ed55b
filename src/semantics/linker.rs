//! Uses that only the linker or the loader joins to their function or variable.

use super::Semantics;
use crate::ir::{Base, Initialiser};
use crate::project::{Decl, Views};
use crate::source::Reliance;
use crate::syntax::{ItemKind, Role, words};

impl<'a> Semantics<'a> {
    pub(super) fn is_linked_unseen(&self, function: Decl<'a>) -> bool {
        self.has_other_name(function) || self.is_looked_up(function) || self.has_prototype_by_typedef(function)
    }

    /// A source defines `template <class T> struct Blur<Gpu, T> {…}`, and other files see only the primary template,
    /// whose method has no body. The linker gives them this one.
    pub(super) fn stands_for_primary_elsewhere(&self, method: Decl<'a>) -> bool {
        let (project, home) = (self.program.project, method.chunk().file);
        let Some(class) = method.owner().filter(|class| class.declared().specialisation.is_some()) else {
            return false;
        };
        let only_declares_it = |primary: &Decl<'a>| {
            primary.chunk().file != home
                && primary.member(method.name()).any(|own| own.is_function() && !own.has_body())
        };
        let Some(header) = self.classes_named(class.unit, class.name()).find(only_declares_it) else { return false };
        let readers = project.roots_of(header.chunk().file);
        project.roots_of(home) == [home]
            && project.files_with(&class.name(), Role::Mentions).any(|file| file != home && readers.contains(&file))
    }

    /// `void go(int) asm("launch");` makes one function of two names.
    pub(super) fn has_other_name(&self, decl: Decl<'a>) -> bool {
        let (project, home) = (self.program.project, decl.chunk().file);
        let is_labelled = |own: Decl| {
            let (chunk, item) = (own.chunk(), own.item());
            let end = if own.has_body() { own.code().start } else { item.tokens.end };
            chunk.top_level(item.name_at..end).any(|at| words::is_label(chunk.text(at)) && chunk.is(at + 1, b'('))
        };
        let can_link = |file| file == home || !decl.item().internal && project.may_share_program(file, home);
        project.files_with(&decl.name(), Role::Links).any(can_link)
            || self.named(decl.unit, decl.name()).into_iter().any(is_labelled)
    }

    /// `dlsym(library, "launch")`
    fn is_looked_up(&self, function: Decl<'a>) -> bool {
        let (project, name) = (self.program.project, function.name());
        let searches = ["dlsym", "GetProcAddress"].into_iter().filter(|_| !function.item().internal);
        let files = Vec::from_iter(searches.flat_map(|word| project.files_with(word, Role::Mentions)));
        if files.is_empty() {
            return false;
        }
        let [plain, mangled] = [format!("\"{name}\""), format!("\"_Z{}{name}", name.len())];
        let is_c = function.unit.is_c || self.named(function.unit, name).iter().any(|own| own.item().has_c_linkage);
        files.into_iter().any(|file| {
            let text = project.sources.text(file);
            Reliance::Text(file).note();
            is_c && text.contains(&plain) || text.contains(&mangled)
        })
    }

    /// `typedef void Step(int); Step launch;` reads as a variable.
    fn has_prototype_by_typedef(&self, function: Decl<'a>) -> bool {
        let may_be_it = |other: Decl<'a>| {
            let is_twin = other.item().kind == ItemKind::Variable && other.item().scope == function.item().scope;
            is_twin && !other.item().internal && self.may_have_function_type(other)
        };
        let has_only_such = |unit| {
            let declared = self.named(unit, function.name());
            declared.iter().copied().any(may_be_it) && !declared.iter().any(|own| own.is(function))
        };
        let can_link = function.owner().is_none() && !function.item().internal && function.item().templates.is_empty();
        let units = || self.program.calling_units(function, function.name(), Views::Own);
        can_link && units().into_iter().any(has_only_such)
    }

    fn may_have_function_type(&self, variable: Decl<'a>) -> bool {
        let declared = &variable.declared().variable;
        let Base::Named(ty) = &declared.ty.base else { return false };
        declared.ty.pointers == 0
            && matches!(declared.initialiser, Initialiser::None)
            && self.classes_named(variable.unit, ty.last.name).next().is_none()
    }
}
