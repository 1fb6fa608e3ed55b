//! Findings, as data.

use serde::{Deserialize, Serialize};

use crate::atom::Atom;
use crate::source::{Span, movable};

#[derive(Debug)]
pub struct RuleInfo {
    pub name: &'static str,
    pub code: &'static str,
    /// One line, lower case, with no full stop.
    pub summary: &'static str,
    /// The level of the rule's typical finding.
    pub level: Severity,
    pub on_by_default: bool,
    /// Markdown, from `rules/<name>.md`.
    pub page: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// Nothing holds the value within the limit.
    Possible,
    /// We have the value.
    Proven,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

movable!(Label { span; message });

impl Label {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static RuleInfo,
    pub severity: Severity,
    pub certainty: Certainty,
    /// The headline, which stands alone.
    pub message: String,
    pub help: String,
    /// The targets that it breaks on; empty when the device does not matter.
    pub devices: Vec<String>,
    pub place: Label,
    /// The evidence, from the place back to where the value came from.
    pub labels: Vec<Label>,
    /// The function that holds the place, or empty.
    pub function: String,
    /// The one place to mend. Findings of a rule that share it are shown together in the human format.
    pub cause: Option<Span>,
    /// It lies in a kernel or in what that calls. `function` is then that of one launch among all that may lead there.
    pub is_in_kernel: bool,
    /// The outermost call that brings it about. Each call of a shared helper is a cause of its own.
    pub caller: Option<Caller>,
    /// The value that is too large, where there is one.
    pub value: Option<u64>,
    pub fix: Option<Fix>,
    /// What a smaller group would have to achieve, where that could mend it.
    pub excess: Option<Excess>,
    pub shrink: Option<Shrink>,
    /// Where the first release placed it, which baselines may still have.
    pub former: Option<Former>,
}

movable!(Finding {
    place, labels, cause, caller, fix, former;
    rule, severity, certainty, message, help, devices, function, is_in_kernel, value, excess, shrink
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excess {
    /// The most work-items that every target allows.
    Items(u64),
    /// Likewise along one axis.
    Axis(usize, u64),
    /// How many times too much local memory it has, rounded up.
    Bytes(u64),
}

/// Whether a launch would compute the same with a group that fits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Shrink {
    pub answer: Answer,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Can,
    Unknown,
    Cannot,
}

/// A place in the `nd_range` that a helper returns, and that helper.
#[derive(Clone, Copy, Debug)]
pub struct Former {
    pub span: Span,
    pub function: Atom,
}

movable!(Former { span; function });

impl Finding {
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        std::iter::once(&self.place).chain(&self.labels).map(|label| label.span)
    }

    /// Equal for findings that are one fault, whatever their causes.
    pub fn fault(&self) -> (Span, &'static str) {
        (self.place.span, self.rule.name)
    }

    pub fn badness(&self) -> impl Ord + use<> {
        (self.severity, self.certainty, self.devices.len(), self.value)
    }

    /// The best of its spans among those that pass a test: the place, else the cause, else the nearest label.
    pub fn span_where(&self, is_wanted: impl Fn(Span) -> bool) -> Option<Span> {
        let cause = self.cause.filter(|&cause| self.spans().any(|span| span == cause));
        std::iter::once(self.place.span).chain(cause).chain(self.spans()).find(|&span| is_wanted(span))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Caller {
    pub function: Atom,
    pub call: Span,
}

movable!(Caller { call; function });

#[derive(Clone, Debug)]
pub struct Fix {
    /// An imperative, such as "delete the comment".
    pub title: String,
    pub safety: Safety,
    /// Applied together or not at all.
    pub edits: Vec<Edit>,
}

movable!(Fix { edits; title, safety });

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Safety {
    Safe,
    /// It changes behaviour.
    Unsafe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub replacement: String,
}

movable!(Edit { span; replacement });
