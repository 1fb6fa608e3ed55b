//! Findings as an editor's diagnostics.

use litemap::LiteMap;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::protocol::Range;
use super::workspace::Workspace;
use crate::output::words;
use crate::report::{Finding, Outcome, Severity};
use crate::source::{Sources, Span};

/// Every open document has an entry, so that the editor also learns that one is clean.
pub fn by_uri(workspace: &Workspace) -> LiteMap<String, Vec<Value>> {
    let mut by_uri = LiteMap::new_vec();
    for uri in workspace.open_uris() {
        by_uri.insert(uri.to_owned(), Vec::new());
    }
    for outcome in workspace.outcomes() {
        for (span, finding) in marks(workspace, outcome) {
            let uri = workspace.uri(outcome.sources.path(span.file));
            by_uri.entry(uri).or_default().push(diagnostic(finding, span, &outcome.sources, workspace));
        }
    }
    by_uri
}

/// Where findings are underlined: at their place and, when that file is not open, also at a label in one that is.
/// So whoever edits a header sees there what it breaks, once for each rule.
pub fn marks<'a>(workspace: &Workspace, outcome: &'a Outcome) -> Vec<(Span, &'a Finding)> {
    let is_open = |span: Span| workspace.is_open(outcome.sources.path(span.file));
    let mut echoed = FxHashSet::default();
    let mut marks = Vec::new();
    for finding in &outcome.report.findings {
        marks.push((finding.place.span, finding));
        if let Some(span) = finding.span_where(is_open).filter(|&span| span != finding.place.span)
            && echoed.insert((span, finding.rule.name))
        {
            marks.push((span, finding));
        }
    }
    marks
}

pub fn diagnostic(finding: &Finding, at: Span, sources: &Sources, workspace: &Workspace) -> Value {
    let related =
        std::iter::once(&finding.place).chain(&finding.labels).filter(|label| label.span != at).map(|label| {
            let uri = workspace.uri(sources.path(label.span.file));
            json!({"location": {"uri": uri, "range": Range::of(label.span, sources)}, "message": label.message})
        });
    json!({
        "range": Range::of(at, sources),
        "severity": match finding.severity {
            Severity::Error => 1,
            Severity::Warning => 2,
            Severity::Note => 3,
        },
        "code": finding.rule.name,
        "source": env!("CARGO_PKG_NAME"),
        "message": words::with_help(finding.message.clone(), finding),
        "relatedInformation": Vec::from_iter(related),
    })
}
