//! One finding as a baseline stores it. Every later version reads this format, so fields are only added.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::fingerprint;
use crate::report::{Finding, Severity};
use crate::source::{FileId, Sources};

/// The path, rule and function are in the fingerprint too, and stand here for reviewers.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub path: String,
    pub rule: String,
    pub function: String,
    pub fingerprint: String,
    pub statement: String,
    #[serde(default)]
    pub outline: String,
    /// Absent from the first baselines, whose entries excuse any cause.
    pub causes: Option<Vec<Cause>>,
}

/// One way in which a finding comes about, and how bad it is that way.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cause {
    level: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    value: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    devices: Vec<String>,
    /// The name that the value starts from, such as a macro's.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    origin: String,
    /// `src/main.cu: run`
    #[serde(default, skip_serializing_if = "String::is_empty")]
    caller: String,
}

impl Entry {
    /// From the causes of one fault, in their order. Paths start from the baseline's folder, so that neither the
    /// working directory nor the checkout matters.
    pub fn new(causes: &[&Finding], baseline_file: &Path, sources: &Sources) -> Self {
        let relative = |file: FileId| {
            let file = sources.path(file);
            let relative = baseline_file.parent().and_then(|folder| pathdiff::diff_paths(file, folder));
            relative.as_deref().unwrap_or(file).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
        };
        let cause = |finding: &&Finding| Cause {
            level: finding.severity,
            value: finding.value,
            devices: finding.devices.clone(),
            origin: finding.cause.map(|origin| leading_name(sources.snippet(origin))).unwrap_or_default(),
            caller: finding.caller.map(|it| format!("{}: {}", relative(it.call.file), it.function)).unwrap_or_default(),
        };
        let (finding, path) = (causes[0], relative(causes[0].place.span.file));
        Self {
            rule: finding.rule.name.to_owned(),
            function: finding.function.clone(),
            fingerprint: fingerprint::of_finding(finding, &path, sources),
            statement: fingerprint::of_statement(finding, sources),
            outline: fingerprint::of_outline(finding, sources),
            causes: Some(causes.iter().map(cause).collect()),
            path,
        }
    }
}

/// `block` of `block(32, 32)`, and nothing of `1024`.
fn leading_name(code: &str) -> String {
    if code.starts_with(|first: char| first.is_ascii_digit()) {
        return String::new();
    }
    code.chars().take_while(|&c| c.is_ascii_alphanumeric() || c == '_').collect()
}

impl Cause {
    fn is_no_worse_than(&self, known: &Self) -> bool {
        self.caller == known.caller
            && self.level <= known.level
            && self.value <= known.value
            && self.devices.iter().all(|device| known.devices.contains(device))
    }

    pub fn is_excused_by(&self, known: &Self) -> bool {
        self.origin == known.origin && self.is_no_worse_than(known)
    }

    /// Mending a value in part often respells it.
    pub fn improves_on(&self, known: &Self) -> bool {
        let is_better =
            self.level < known.level || self.value < known.value || self.devices.len() < known.devices.len();
        is_better && self.is_no_worse_than(known)
    }
}
