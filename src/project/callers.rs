//! The units that may call a function, and the calls that no unit shows.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::links::can_link;
use super::{Decl, Module, Program, Unit};
use crate::atom::Atom;
use crate::source::{FileId, Span};
use crate::syntax::Role;

/// Units whose macros differ may see one header in several ways.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Views {
    /// Only those that see it as the declaration's own unit does, since each other view is followed apart.
    Own,
    All,
}

impl Program<'_> {
    /// The units that have a name, and that can use a declaration.
    pub fn calling_units<'s>(&'s self, decl: Decl<'s>, name: Atom, views: Views) -> Vec<&'s Unit> {
        let (project, home) = (self.project, decl.chunk().file);
        // Other units are not read with the `#if` arm that has it.
        let is_forced = !decl.unit.forced_arms.is_empty()
            && !self.units(decl.unit.root).iter().any(|unit| unit.named(decl.name()).any(|own| own.is(decl)));
        let needs_its_text = !can_link(decl) || !decl.item().templates.is_empty() && !project.is_compiled(home);
        if !can_link(decl) && project.roots_of(home) == [decl.unit.root] || is_forced && needs_its_text {
            return vec![decl.unit];
        }
        let files: Vec<FileId> = project
            .files_with(&name, Role::Mentions)
            .filter(|&file| file != home || mentions_twice(project.sources.text(home), &name))
            .chain(self.files_pasting(decl))
            .collect();
        let roots =
            self.roots_using(decl, name, &files).into_iter().flatten().filter(|&root| project.is_in_view(root, home));
        let sees_same_text = |unit: &Unit| {
            views == Views::All
                || !unit.files.contains(&home)
                || unit.modules.iter().any(|module| std::ptr::eq(&**module, decl.module))
        };
        self.units_of(decl, roots.collect(), sees_same_text)
    }

    /// Whether some build may have a use of a declaration that the macros in force leave out, by an `#if` or by
    /// dropping an argument.
    pub fn has_left_out_use(&self, decl: Decl, name: Atom) -> bool {
        let (project, files) = (self.project, Vec::from_iter(self.project.files_with(&name, Role::Mentions)));
        let mut roots = Vec::from_iter(FxHashSet::from_iter(self.roots_using(decl, name, &files).concat()));
        roots.retain(|&root| project.is_in_view(root, decl.chunk().file));
        let files = FxHashSet::from_iter(files);
        let units = roots.iter().flat_map(|&root| self.units(root)).chain([decl.unit]);
        let mut seen = FxHashSet::default();
        let modules = units.flat_map(|unit| &unit.modules).filter(|module| files.contains(&module.chunk.file));
        let views = modules.filter(|module| seen.insert(Arc::as_ptr(module)));
        let mut users = project.read_by(&roots).into_iter().filter(|file| files.contains(file));
        let read = places_of(name, views);
        users.any(|file| !self.uses_left_out(file, name, &read).is_empty())
    }

    /// A file's uses of a name that some build may have, and that are not among those read.
    pub(super) fn uses_left_out(&self, file: FileId, name: Atom, read: &FxHashSet<Span>) -> Vec<Span> {
        let is_left_out = |used: &Span| !read.contains(used) && !self.is_never_built(*used);
        self.tokens(file).uses_of_name(name).filter(is_left_out).collect()
    }

    /// Whether a file uses a name, and may have its declaration through an `#include` that several headers answer to.
    pub fn has_unlinked_use(&self, decl: Decl, name: Atom) -> bool {
        let (project, home) = (self.project, decl.chunk().file);
        let declarers = project.files_with(&name, Role::Declares).filter(|file| decl.unit.files.contains(file));
        let readers = project.possible_readers_of(&Vec::from_iter(declarers.chain([home])));
        let is_user = |file: &FileId| readers.contains(file) && project.may_share_program(*file, home);
        let mut users = project.files_with(&name, Role::Mentions).filter(is_user);
        users.any(|file| self.tokens(file).uses_of_name(name).next().is_some())
    }
}

/// Where some modules have a name, once their macros are expanded.
pub(super) fn places_of<'m>(name: Atom, modules: impl Iterator<Item = &'m Arc<Module>>) -> FxHashSet<Span> {
    let tokens = modules.flat_map(|module| &module.chunk.tokens);
    tokens.filter(|token| token.text == name).map(|token| token.span).collect()
}

fn mentions_twice(text: &str, name: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), name).nth(1).is_some()
}
