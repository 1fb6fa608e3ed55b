//! Links across units. A tree may hold many programs with the same names, so a name links to its nearest definition.

use std::cell::LazyCell;
use std::path::Path;

use rustc_hash::FxHashSet;

use super::headers::shared_depth;
use super::{Decl, Program, Unit};
use crate::atom::Atom;
use crate::ir::Base;
use crate::limits::semantics::NEAREST_DEFINITIONS;
use crate::source::FileId;
use crate::syntax::{Role, member_key};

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

    /// The files that may have a body for a function that is called by a name. Other classes' methods are left out.
    fn definers(&self, function: Decl, name: Atom) -> Vec<FileId> {
        let is_class = |&name: &Atom| function.unit.named(name).any(|decl| decl.is_class());
        let class = function.item().scope.last().copied().filter(is_class);
        let all = self.project.files_with(&name, Role::Defines);
        let mut own =
            FxHashSet::from_iter(class.iter().flat_map(|it| self.project.files_with_key(member_key(it, &name))));
        if own.is_empty() {
            return all.collect();
        }
        // A macro may write the class's name.
        own.extend(self.project.files_with(&name, Role::InMacro));
        all.filter(|file| own.contains(file)).collect()
    }

    /// The roots of the other units that may define a function which this one only declares.
    pub fn defining_roots(&self, prototype: Decl) -> Vec<FileId> {
        let (unit, name) = (prototype.unit, prototype.name());
        let mut definers = self.definers(prototype, name);
        // An outline has no operator's name.
        if let Some(class) = prototype.owner().filter(|_| name.starts_with("operator")) {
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
    pub(super) fn files_pasting(&self, function: Decl) -> Vec<FileId> {
        let (chunk, name) = (function.chunk(), function.name());
        if chunk.word(function.item().name_at) != Some(name) || self.project.mentions(chunk.file, &name) {
            return Vec::new();
        }
        function.unit.named(name).map(|own| own.chunk().file).collect()
    }

    /// For each of some files, the roots through which it can use a declaration: by reading its file, or by linking.
    pub(super) fn roots_using(&self, decl: Decl, name: Atom, files: &[FileId]) -> Vec<Vec<FileId>> {
        let project = self.project;
        let mut roots = if can_link(decl) { self.linking_roots(decl, name, files) } else { FxHashSet::default() };
        roots.extend(project.roots_of(decl.chunk().file));
        let visible = FxHashSet::from_iter(project.read_by(&Vec::from_iter(roots.iter().copied())));
        let users = files.iter().filter(|file| visible.contains(file));
        users.map(|&file| project.roots_of(file).into_iter().filter(|root| roots.contains(root)).collect()).collect()
    }

    /// The roots that link to a definition: those of `users` beside it, and those that read a declaration of it.
    fn linking_roots(&self, decl: Decl, name: Atom, users: &[FileId]) -> FxHashSet<FileId> {
        let (project, home) = (self.project, decl.chunk().file);
        let is_beside = |file| project.folder_id(file) == project.folder_id(home);
        let definers = self.definers(decl, name).into_iter().filter(|&file| decl.is_function() && file != home);
        let definers = Vec::from_iter(definers.map(|file| (file, self.folder_of(file))));
        let is_nearest = |root: FileId| {
            let (from, own) = (self.folder_of(root), shared_depth(self.folder_of(root), self.folder_of(home)));
            let rivals = definers.iter().filter(|&&(other, _)| project.may_share_program(root, other));
            let depths = rivals.map(|(_, other)| shared_depth(from, other)).filter(|&depth| depth >= own);
            is_beside(root)
                || depths.enumerate().all(|(before, depth)| depth == own && before + 1 < NEAREST_DEFINITIONS)
        };
        let is_other_program = |root| project.defines_main(root) && project.defines_main(decl.unit.root);
        let declaring = self.declarers(decl, name).into_iter().flat_map(|file| project.roots_of(file));
        let mut roots = FxHashSet::from_iter(declaring.chain(users.iter().copied().filter(|&file| is_beside(file))));
        // One that reads the definition's own header may call it, though `cpu::run` is nearer than `gpu::run`.
        let sharing = FxHashSet::from_iter(headers_declaring(decl, name).flat_map(|file| project.roots_of(file)));
        roots.retain(|&root| !is_other_program(root) && (sharing.contains(&root) || is_nearest(root)));
        roots
    }

    /// The files that may declare a definition: its own headers, those in or under its folder, and any in its program
    /// with a prototype or an `extern`.
    fn declarers(&self, decl: Decl, name: Atom) -> Vec<FileId> {
        let (project, home) = (self.project, decl.chunk().file);
        // An outline does not tell the declaration of a constructor or an operator from a use of its class.
        let is_own_name = decl.is_function() && decl.item().scope.last() != Some(&name);
        let named = project.files_with(&name, if is_own_name { Role::Declares } else { Role::Mentions });
        let externs = LazyCell::new(|| FxHashSet::from_iter(project.files_with(&name, Role::Declares)));
        let headers = FxHashSet::from_iter(project.read_by(&[decl.unit.root]));
        let is_related = |&file: &FileId| {
            let is_in_program = project.program_of(home).is_none_or(|own| project.program_of(file) == Some(own));
            (decl.is_function() || externs.contains(&file)) && is_in_program
                || self.folder_of(file).starts_with(self.folder_of(home))
                || headers.contains(&file)
        };
        // Nor does it tell `Step launch;`, with a function's type, from a variable.
        let in_headers = project.files_with(&name, Role::Mentions).filter(|it| is_own_name && headers.contains(it));
        named
            .chain(in_headers)
            .chain(project.files_with(&name, Role::InMacro))
            .chain(self.files_pasting(decl))
            .filter(is_related)
            .collect()
    }

    fn folder_of(&self, file: FileId) -> &Path {
        self.project.sources.path(file).parent().unwrap_or(Path::new(""))
    }

    /// A declaration's own unit, and those of some roots that pass a test.
    pub(super) fn units_of<'s>(
        &'s self,
        decl: Decl<'s>,
        roots: Vec<FileId>,
        is_wanted: impl Fn(&Unit) -> bool,
    ) -> Vec<&'s Unit> {
        let mut seen = FxHashSet::from_iter([decl.unit.root]);
        let others = roots.into_iter().filter(|&root| seen.insert(root)).flat_map(|root| self.units(root));
        std::iter::once(decl.unit).chain(others.filter(|unit| is_wanted(unit))).collect()
    }
}

/// The files of a function's own unit that have a prototype of it, if it is called by its name.
fn headers_declaring<'d>(function: Decl<'d>, name: Atom) -> impl Iterator<Item = FileId> + use<'d> {
    let type_names = |decl: Decl<'d>| {
        let parameters = decl.declared().signature.parameters.iter();
        parameters.map(|it| if let Base::Named(path) = &it.ty.base { Some(path.last.name) } else { None })
    };
    let is_prototype = move |other: &Decl<'d>| {
        let is_as_generic =
            other.owner().is_some() || other.item().templates.is_empty() == function.item().templates.is_empty();
        other.is_function()
            && !other.has_body()
            && other.item().scope.last() == function.item().scope.last()
            && type_names(*other).eq(type_names(function))
            && is_as_generic
    };
    let is_named = function.is_function() && name == function.name();
    function.unit.named(name).filter(move |it| is_named && is_prototype(it)).map(|it| it.chunk().file)
}

/// Whether a unit can use it without reading its file.
pub(super) fn can_link(decl: Decl) -> bool {
    !decl.item().internal && decl.owner().is_none() && !decl.is_class()
}
