//! One layer of options: the config file's, or the command line's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use super::{RuleName, RuleSet};
use crate::project::MacroFlag;
use crate::report::Severity;

/// The fields are the keys of `launchlint.toml`, which stay valid in every later version.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Options {
    /// The absolute folder that this layer's paths start from.
    #[serde(skip)]
    pub base: PathBuf,
    /// More folders that this layer's patterns start from.
    #[serde(skip)]
    pub named_paths: Vec<PathBuf>,
    pub devices: Vec<String>,
    pub select: Option<Vec<RuleSet>>,
    pub extend_select: Vec<RuleSet>,
    pub ignore: Vec<RuleSet>,
    pub levels: BTreeMap<RuleName, Severity>,
    pub per_path_ignores: BTreeMap<String, Vec<RuleSet>>,
    pub exclude: Vec<String>,
    pub fail_on: Option<FailOn>,
    pub baseline: Option<PathBuf>,
    pub include_paths: Vec<PathBuf>,
    #[serde(rename = "defines", deserialize_with = "defines")]
    pub macros: Vec<MacroFlag>,
    pub compile_commands: Option<PathBuf>,
    pub wide_sycl_ranges: bool,
    pub large_inputs: bool,
    pub pairs: BTreeMap<String, String>,
    pub stubs: Vec<PathBuf>,
    pub back_ends: BTreeMap<BackEnd, PartOptions>,
    pub folders: BTreeMap<PathBuf, PartOptions>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BackEnd {
    Cuda,
    Hip,
    Sycl,
    OpenMp,
}

/// What only the files of one folder or one back end are compiled with.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct PartOptions {
    pub include_paths: Vec<PathBuf>,
    #[serde(rename = "defines", deserialize_with = "defines")]
    pub macros: Vec<MacroFlag>,
}

fn defines<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<MacroFlag>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(MacroFlag::Define).collect())
}

#[derive(Clone, Copy, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Error,
    #[default]
    Warning,
    Note,
    Never,
}

impl FailOn {
    pub fn is_met_by(self, severity: Severity) -> bool {
        match self {
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
            Self::Note => true,
            Self::Never => false,
        }
    }
}
