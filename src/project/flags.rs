//! The compiler flags that change what a file means.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::syntax::Dialect;
use crate::syntax::preprocess::Standard;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    /// `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`, as after `-D`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// Absolute, in search order.
    pub include_folders: Vec<PathBuf>,
    /// In the order given; a later one wins.
    pub macros: Vec<MacroFlag>,
    /// Files read before the unit, as by `-include`.
    pub forced_includes: Vec<PathBuf>,
    /// What the compiler or `-x` takes the file for, whatever its name and its text suggest.
    pub dialect: Option<Dialect>,
    pub standard: Option<Standard>,
    pub sycl: SyclFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SyclFlags {
    pub id_range: IdRange,
    /// The size that a kernel requires unless it names its own.
    pub sub_group_size: Option<u32>,
}

/// The type that DPC++ requires the work-items of a range to fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdRange {
    #[default]
    Int,
    Unsigned,
    Size,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Build {
    /// From the config, with the command line's folders. They apply to every file, and win over a file's own.
    pub common: Flags,
    /// From `compile_commands.json`, by absolute path: one entry for each different way that the file is compiled.
    pub per_file: FxHashMap<PathBuf, Vec<Flags>>,
    /// From the config, with the narrower parts last. Their macros win over the config's common ones.
    pub per_part: Vec<(Part, Flags)>,
    /// From the command line. They win over all others.
    pub last_macros: Vec<MacroFlag>,
    /// The user's stub headers, as absolute paths.
    pub stubs: Vec<PathBuf>,
}

/// Some of a project's compiled files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    BackEnd(Dialect),
    Folder(PathBuf),
}

impl Build {
    pub(super) fn flags_of_parts(&self, file: &Path, dialect: Dialect) -> Vec<&Flags> {
        let holds = |part: &Part| match part {
            Part::BackEnd(own) => *own == dialect,
            Part::Folder(folder) => file.starts_with(folder),
        };
        self.per_part.iter().filter(|(part, _)| holds(part)).map(|(_, flags)| flags).collect()
    }

    /// Those that only some files search.
    pub(super) fn own_include_folders(&self) -> impl Iterator<Item = &PathBuf> {
        let parts = self.per_part.iter().map(|(_, flags)| flags);
        parts.chain(self.per_file.values().flatten()).flat_map(|flags| &flags.include_folders)
    }
}
