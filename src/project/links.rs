//! Links across units. A tree may hold many programs with the same names, so a name links to its nearest definition.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::headers::shared_depth;
use super::{Decl, Program, Unit};
use crate::atom::Atom;
use crate::limits::semantics::NEAREST_DEFINITIONS;
use crate::limits::semantics::WRITING_FOLDERS;
use crate::order::Order;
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
    /// Of some files, those nearest to a unit's root that can be in one program with it.
    fn nearest(&self, root: FileId, files: impl Iterator<Item = FileId>) -> Vec<FileId> {
        let (project, from) = (self.project, self.project.sources.path(root));
        let linkable = files.filter(|&file| file == root || project.may_share_program(root, file));
        let ranked: Vec<_> = linkable
            .map(|file| (shared_depth(from.parent().unwrap_or(from), project.sources.path(file)), file))
            .collect();
        let best = ranked.iter().map(|&(depth, _)| depth).max();
        ranked.into_iter().filter(|&(depth, _)| Some(depth) == best).map(|(_, file)| file).collect()
    }

    /// The roots of the other units that may define a function which this one only declares.
    pub fn defining_roots(&self, prototype: Decl) -> Vec<FileId> {
        let (unit, name) = (prototype.unit, prototype.name());
        let mut definers = Vec::from_iter(self.project.files_with(&name, Role::Defines));
        // An outline has no operator's name.
        if let Some(class) = prototype.owner().filter(|_| name == "operator()") {
            let with_operators: FxHashSet<FileId> = self.project.files_with("operator", Role::Mentions).collect();
            definers.extend(
                self.project.files_with(&class.name(), Role::Mentions).filter(|it| with_operators.contains(it)),
            );
        }
        let files = self.nearest(unit.root, definers.into_iter().filter(|file| !unit.files.contains(file)));
        let folders: FxHashSet<_> = files.iter().map(|&file| self.project.sources.path(file).parent()).collect();
        if folders.len() > NEAREST_DEFINITIONS || files.len() > NEAREST_DEFINITIONS * NEAREST_DEFINITIONS {
            return Vec::new();
        }
        let nearest_root = |file| self.nearest(unit.root, self.project.roots_of(file).into_iter()).first().copied();
        files.into_iter().filter_map(nearest_root).collect()
    }

    /// The files that declare a function under a name which a macro pastes together, so that no outline has it.
    fn files_pasting(&self, function: Decl) -> Vec<FileId> {
        let (chunk, name) = (function.chunk(), function.name());
        if chunk.word(function.item().name_at) != Some(name) || self.project.mentions(chunk.file, &name) {
            return Vec::new();
        }
        function.unit.named(name).map(|own| own.chunk().file).collect()
    }

    /// For each of some files, the roots through which it can use a declaration: by reading its file, or by linking.
    fn roots_using(&self, decl: Decl, name: Atom, files: &[FileId]) -> Vec<Vec<FileId>> {
        let (project, home) = (self.project, decl.chunk().file);
        let readers = project.roots_of(home);
        let folder = |file| project.sources.path(file).parent().unwrap_or(Path::new(""));
        let is_beside = |file| project.folder_id(file) == project.folder_id(home);
        let definers = project.files_with(&name, Role::Defines).filter(|&file| decl.is_function() && file != home);
        let definers = Vec::from_iter(definers.map(|file| (file, folder(file))));
        let is_nearest = |root: FileId| {
            let (from, own) = (folder(root), shared_depth(folder(root), folder(home)));
            let rivals = definers.iter().filter(|&&(other, _)| project.may_share_program(root, other));
            let depths = rivals.map(|(_, other)| shared_depth(from, other)).filter(|&depth| depth >= own);
            is_beside(root)
                || depths.enumerate().all(|(before, depth)| depth == own && before + 1 < NEAREST_DEFINITIONS)
        };
        // Another folder's unit needs a declaration: one from beside the definition, or a bare one in the same program.
        // An outline does not tell the declaration of a constructor or an operator from a use of its class.
        let is_own_name = decl.is_function() && decl.item().scope.last() != Some(&name);
        let declarers = project.files_with(&name, if is_own_name { Role::Declares } else { Role::Mentions });
        let declarers = declarers.chain(project.files_with(&name, Role::InMacro)).chain(self.files_pasting(decl));
        let externs = FxHashSet::from_iter(project.files_with(&name, Role::Declares));
        let is_related = |file| {
            let is_in_program = project.program_of(home).is_none_or(|own| project.program_of(file) == Some(own));
            (decl.is_function() || externs.contains(&file)) && is_in_program
                || is_beside(file)
                || folder(file).starts_with(folder(home))
        };
        let headers: FxHashSet<FileId> = project.read_by(&[decl.unit.root]).into_iter().collect();
        let mut linked: FxHashSet<FileId> = FxHashSet::default();
        if can_link(decl) {
            linked.extend(
                declarers
                    .filter(|&file| is_related(file) || headers.contains(&file))
                    .flat_map(|file| project.roots_of(file)),
            );
            linked.extend(files.iter().filter(|&&file| is_beside(file)));
            linked.retain(|&root| {
                !(project.defines_main(root) && project.defines_main(decl.unit.root)) && is_nearest(root)
            });
        }
        linked.extend(&readers);
        let visible: FxHashSet<FileId> =
            project.read_by(&linked.iter().copied().collect::<Vec<_>>()).into_iter().collect();
        let users = files.iter().filter(|file| visible.contains(file));
        users.map(|&file| project.roots_of(file).into_iter().filter(|root| linked.contains(root)).collect()).collect()
    }

    /// One unit for each of some files that can use a declaration, or `None` when they lie all over the project.
    fn one_reader_each<'s>(&'s self, decl: Decl<'s>, files: &[FileId]) -> Option<Vec<&'s Unit>> {
        let files: Vec<FileId> = files.iter().copied().filter(|file| !decl.unit.files.contains(file)).collect();
        let roots: Vec<FileId> = self
            .roots_using(decl, decl.name(), &files)
            .into_iter()
            .filter_map(|roots| roots.first().copied())
            .collect();
        let folders: FxHashSet<_> = roots.iter().map(|&root| self.project.folder_id(root)).collect();
        (folders.len() <= WRITING_FOLDERS).then(|| self.units_of(decl, roots, |_| true))
    }

    /// A declaration's own unit, and those of some roots that pass a test.
    fn units_of<'s>(&'s self, decl: Decl<'s>, roots: Vec<FileId>, is_wanted: impl Fn(&Unit) -> bool) -> Vec<&'s Unit> {
        let mut seen = FxHashSet::from_iter([decl.unit.root]);
        let others = roots.into_iter().filter(|&root| seen.insert(root)).flat_map(|root| self.units(root));
        std::iter::once(decl.unit).chain(others.filter(|unit| is_wanted(unit))).collect()
    }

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
        let mut roots = self.roots_using(decl, name, &files).concat();
        roots.retain(|&root| project.is_in_view(root, decl.chunk().file));
        roots.order_by(|&root| project.sources.path(root));
        roots.dedup();
        let units = roots.iter().flat_map(|&root| self.units(root)).chain([decl.unit]);
        let mut seen = FxHashSet::default();
        let modules = units.flat_map(|unit| &unit.modules).filter(|module| files.contains(&module.chunk.file));
        let tokens = modules.filter(|module| seen.insert(Arc::as_ptr(module))).flat_map(|module| &module.chunk.tokens);
        let read = FxHashSet::from_iter(tokens.filter(|token| token.text == name).map(|token| token.span));
        let is_left_out = |used: Span| !read.contains(&used) && !self.is_never_built(used);
        let mut users = project.read_by(&roots).into_iter().filter(|file| files.contains(file));
        users.any(|file| self.tokens(file).uses_of_name(name).any(is_left_out))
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

    /// One unit for each file that may write a global or a member. `None` when they lie all over the project.
    pub fn writing_units<'s>(&'s self, variable: Decl<'s>) -> Option<Vec<&'s Unit>> {
        let with = |name: Atom, role| self.project.files_with(&name, role).collect::<Vec<_>>();
        let mut files = with(variable.name(), Role::Mentions);
        if let Some(class) = variable.owner() {
            let can_be_bare = class.members().any(Decl::is_function) || variable.has("static");
            let know_heirs = self.project.readers_of(&with(class.name(), Role::Inherits));
            let know_class = FxHashSet::from_iter(with(class.name(), Role::Mentions).into_iter().chain(know_heirs));
            // Any use of an array may give a pointer to it.
            let is_array = !variable.declared().variable.ty.extents.is_empty();
            files.retain(|file| is_array || can_be_bare && know_class.contains(file));
            files.extend(with(variable.name(), Role::WritesMember));
        }
        files.extend(self.macros_spelling(variable).into_iter().flat_map(|name| with(name, Role::Mentions)));
        self.one_reader_each(variable, &files)
    }

    /// The macros through which a file may write a variable that it does not name.
    fn macros_spelling(&self, variable: Decl) -> Vec<Atom> {
        let (project, name) = (self.project, variable.name());
        let declarers = variable.unit.named(name).map(|own| own.chunk().file);
        let pasting = declarers.filter(|&file| project.sources.text(file).contains("##"));
        let files = project
            .files_with(&name, Role::InMacro)
            .filter(|&file| project.may_share_program(file, variable.chunk().file));
        let is_member = variable.owner().is_some() && !variable.has("static");
        FxHashSet::from_iter(files.chain(pasting))
            .into_iter()
            .flat_map(|file| self.tokens(file).macros_with(name, is_member))
            .collect()
    }

    /// As [`Self::writing_units`], for each file that names a declaration.
    pub fn naming_units<'s>(&'s self, decl: Decl<'s>) -> Option<Vec<&'s Unit>> {
        self.one_reader_each(decl, &self.project.files_with(&decl.name(), Role::Mentions).collect::<Vec<_>>())
    }
}

/// Whether a unit can use it without reading its file.
fn can_link(decl: Decl) -> bool {
    !decl.item().internal && decl.owner().is_none() && !decl.is_class()
}

fn mentions_twice(text: &str, name: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), name).nth(1).is_some()
}
