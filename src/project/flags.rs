//! The compiler flags that change what a file means.

use std::path::PathBuf;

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
    /// From the command line and the config. They apply to every file, and win over a file's own.
    pub common: Flags,
    /// From `compile_commands.json`, by absolute path: one entry for each different way that the file is compiled.
    pub per_file: FxHashMap<PathBuf, Vec<Flags>>,
}
