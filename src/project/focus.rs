//! When only some files are named, as by a hook, the rest is read only where it bears on them.

use rustc_hash::FxHashSet;

use super::Project;
use crate::limits::front_end::HOOK_DEFINERS;
use crate::source::FileId;
use crate::syntax::{Interest, Outline, Role, name_key};

pub(super) struct Focus {
    /// With the files that launch their kernels through a prototype.
    named: FxHashSet<FileId>,
    /// Those that read a named one, and their headers.
    nearby: FxHashSet<FileId>,
    /// Those that define a function which a named one mentions.
    callees: FxHashSet<FileId>,
    mentions: FxHashSet<u32>,
}

impl Focus {
    /// Which of its sets have a file.
    pub fn holds(&self, file: FileId) -> [bool; 3] {
        [&self.named, &self.nearby, &self.callees].map(|files| files.contains(&file))
    }
}

impl Project<'_> {
    /// Keeps to the files whose launches can have a place or a label in the given ones.
    pub fn focus_on(&mut self, named: &[FileId]) {
        let named = &Vec::from_iter(named.iter().copied().chain(self.distant_launchers(named)));
        let readers = self.readers_of(named);
        let mentions =
            named.iter().flat_map(|&file| Outline::new(self.sources.text(file)).names).collect::<FxHashSet<u32>>();
        let definers = |key| self.files_with_key(Role::Defines.of_key(key)).take(HOOK_DEFINERS + 1).collect::<Vec<_>>();
        let callees =
            mentions.iter().copied().map(definers).filter(|files| files.len() <= HOOK_DEFINERS).flatten().collect();
        let nearby = self.read_by(&readers).into_iter().collect();
        self.focus = Some(Focus { named: named.iter().copied().collect(), nearby, callees, mentions });
    }

    /// The files that may launch a kernel whose text lies in some others, and that do not read those.
    fn distant_launchers(&self, named: &[FileId]) -> FxHashSet<FileId> {
        let readers = self.readers_of(named);
        let holders = readers.iter().filter(|&&file| self.mentions(file, "__global__"));
        let keys = holders.flat_map(|&file| Outline::new(self.sources.text(file)).names);
        let kernels = keys.filter(|&key| key == Role::DefinesKernel.of_key(key));
        let users = |key, role: Role| self.files_with_key(role.of_key(key));
        let declared = Vec::from_iter(kernels.filter(|&key| users(key, Role::Declares).next().is_some()));
        if declared.is_empty() {
            return FxHashSet::default();
        }
        let own: FxHashSet<FileId> = self.read_by(&readers).into_iter().collect();
        let is_launcher = |file: &FileId| self.interest(*file) == Interest::Launches && !own.contains(file);
        declared.into_iter().flat_map(|key| users(key, Role::Mentions)).filter(is_launcher).collect()
    }

    /// The files to start from, sorted by path.
    pub fn starting_points(&self) -> impl Iterator<Item = FileId> {
        let is_affected = |file: &FileId| {
            self.focus.as_ref().is_none_or(|focus| focus.nearby.contains(file) || focus.callees.contains(file))
        };
        self.files.iter().copied().filter(move |file| self.interest(*file) != Interest::None && is_affected(file))
    }

    /// Whether a file, read on its own, holds any of what is reported.
    pub fn reads_focus(&self, file: FileId) -> bool {
        self.focus.as_ref().is_none_or(|focus| self.read_by(&[file]).iter().any(|read| focus.named.contains(read)))
    }

    /// Whether a unit matters to what is reported, when it uses something that `home` declares.
    pub fn is_in_view(&self, root: FileId, home: FileId) -> bool {
        self.focus.as_ref().is_none_or(|focus| {
            focus.named.contains(&home)
                || focus.nearby.contains(&root)
                || !(focus.nearby.contains(&home) || focus.callees.contains(&home))
        })
    }

    /// Whether a function's launches can matter to what is reported.
    pub fn is_in_focus(&self, file: FileId, function: &str) -> bool {
        self.focus.as_ref().is_none_or(|focus| {
            focus.nearby.contains(&file) || focus.mentions.contains(&name_key(function, Role::Mentions))
        })
    }
}
