//! What a run is asked to do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Memory;
use crate::analysis::Effort;
use crate::devices::Targets;
use crate::project::Build;
use crate::report::RuleInfo;

/// Says where the build sets a macro, if it does.
pub type SettingOf<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);

/// Whether smaller groups are tried for the oversized launches. It changes findings' help and fixes, and nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Advice {
    Given,
    LeftOut,
}

pub struct Request<'a> {
    /// Files and folders that exist on disk or as overlays.
    pub paths: &'a [PathBuf],
    pub targets: &'a Targets,
    pub build: &'a Build,
    pub rules: &'a [&'static RuleInfo],
    /// Kernels of an original, with the names that the user gives for their ports.
    pub pairs: &'a BTreeMap<String, String>,
    /// Whether an absolute path is left unchecked. It is still read as a header or as a caller.
    pub is_excluded: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Told how many steps are done, and of how many.
    pub progress: &'a (dyn Fn(usize, usize) + Sync),
    /// Cheap to ask. Once it is true it stays so, the run may leave out anything, and its report is not used.
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    /// What earlier runs left, and where this one leaves its own.
    pub memory: Option<&'a Memory>,
    pub setting_of: SettingOf<'a>,
    pub effort: Effort,
    pub advice: Advice,
}
