//! What a run produces. Output formats see this and the sources, and nothing of the analysis.

mod finding;
mod launch;

use std::path::PathBuf;

pub use finding::{
    Answer, Caller, Certainty, Edit, Excess, Finding, Fix, Former, Label, RuleInfo, Safety, Severity, Shrink,
};
pub use launch::{Api, Fit, ListedLaunch, WorkGroup, shape_text};

use crate::source::{FileId, Sources};

pub struct Outcome {
    pub sources: Sources,
    pub report: Report,
    /// The same faults as reported ones, by way of other causes that are no worse.
    pub lesser_causes: Vec<Finding>,
    /// How many findings the baseline holds back.
    pub known: usize,
}

/// Every list is sorted by path and place.
#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub launches: Vec<ListedLaunch>,
    pub skipped: Vec<Skipped>,
    /// Things that hide sizes from us and that the user can mend, such as a missing `-D`.
    pub remarks: Vec<String>,
    /// The files under the named paths that were checked.
    pub files: Vec<FileId>,
    /// Set by `compare`.
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Debug)]
pub struct Skipped {
    pub path: PathBuf,
    pub reason: String,
    /// An unreadable file or a panic fails the run; a file past a limit does not.
    pub fails_run: bool,
}

#[derive(Default)]
pub struct Comparison {
    pub pairs: Vec<Pair>,
    pub unpaired: Vec<Unpaired>,
    /// What a plain check of the port finds. They are only counted.
    pub port_findings: Vec<Finding>,
}

pub struct Pair {
    pub cuda: ListedLaunch,
    pub sycl: ListedLaunch,
    /// Further launches of the original's kernel that this port stands for.
    pub repeats: Vec<ListedLaunch>,
    pub differences: Vec<Difference>,
    /// What is unknown on either side, such as "group count".
    pub not_compared: Vec<&'static str>,
}

/// What one rule of `compare` says of a pair, with the lines that differ on each side.
pub struct Difference {
    pub rule: &'static str,
    pub severity: Severity,
    pub message: String,
    pub original: Vec<Label>,
    pub port: Vec<Label>,
}

pub struct Unpaired {
    pub launch: ListedLaunch,
    /// The launch on the other side that is most like it.
    pub likeliest: Option<ListedLaunch>,
}
