//! The units that may write a global or a member.

use rustc_hash::FxHashSet;

use super::callers::places_of;
use super::{Decl, Program, Unit};
use crate::atom::Atom;
use crate::limits::semantics::WRITING_FOLDERS;
use crate::source::FileId;
use crate::syntax::Role;

impl Program<'_> {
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
        let units = self.one_reader_each(variable, &files)?;
        // A class is the same in every unit, so only code outside it may write a member in some of them.
        let mut headers = if variable.owner().is_some() { with(variable.name(), Role::WritesMember) } else { files };
        headers.retain(|&file| !self.project.is_compiled(file) && self.leaves_out_a_use(&units, file, variable));
        if headers.is_empty() {
            return Some(units);
        }
        let further = self.roots_using(variable, variable.name(), &headers).concat();
        self.units_near(variable, units.iter().map(|unit| unit.root).chain(further).collect())
    }

    /// Whether some units read a header, and their macros leave out one of its uses of a variable.
    fn leaves_out_a_use(&self, units: &[&Unit], header: FileId, variable: Decl) -> bool {
        if !units.iter().any(|unit| unit.files.contains(&header)) {
            return false;
        }
        let name = variable.name();
        let views = units.iter().flat_map(|unit| &unit.modules).filter(|module| module.chunk.file == header);
        let own_class = variable.owner().map(|class| class.chunk().outer_span(class.item().tokens.clone()));
        let left_out = self.uses_left_out(header, name, &places_of(name, views));
        left_out.into_iter().any(|used| !own_class.is_some_and(|class| class.contains(used)))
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

    /// One unit for each of some files that can use a declaration, or `None` when they lie all over the project.
    fn one_reader_each<'s>(&'s self, decl: Decl<'s>, files: &[FileId]) -> Option<Vec<&'s Unit>> {
        let files: Vec<FileId> = files.iter().copied().filter(|file| !decl.unit.files.contains(file)).collect();
        let roots: Vec<FileId> = self
            .roots_using(decl, decl.name(), &files)
            .into_iter()
            .filter_map(|roots| roots.first().copied())
            .collect();
        self.units_near(decl, roots)
    }

    fn units_near<'s>(&'s self, decl: Decl<'s>, mut roots: Vec<FileId>) -> Option<Vec<&'s Unit>> {
        roots.retain(|&root| root != decl.unit.root);
        let folders: FxHashSet<_> = roots.iter().map(|&root| self.project.folder_id(root)).collect();
        (folders.len() <= WRITING_FOLDERS).then(|| self.units_of(decl, roots, |_| true))
    }
}
