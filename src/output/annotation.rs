//! Where a code host shows a finding. It shows only what lies in a pull request's files, which are the named ones.

use rustc_hash::FxHashSet;

use super::words;
use crate::report::{Finding, Label, Report};
use crate::source::{FileId, Sources};

pub struct Annotations<'a> {
    named: FxHashSet<FileId>,
    sources: &'a Sources,
}

impl<'a> Annotations<'a> {
    pub fn new(report: &Report, sources: &'a Sources) -> Self {
        Self { named: report.files.iter().copied().collect(), sources }
    }

    /// The finding's place, or else its best label in a named file.
    pub fn label(&self, finding: &'a Finding) -> &'a Label {
        let span = finding.span_where(|span| self.named.contains(&span.file));
        finding.labels.iter().find(|label| Some(label.span) == span).unwrap_or(&finding.place)
    }

    /// The headline, which names the finding's place when it is shown elsewhere.
    pub fn headline(&self, finding: &'a Finding) -> String {
        if self.label(finding).span == finding.place.span {
            return finding.message.clone();
        }
        format!("{} (at {})", finding.message, words::location(finding.place.span, self.sources))
    }

    pub fn message(&self, finding: &'a Finding) -> String {
        words::with_help(self.headline(finding), finding)
    }
}
