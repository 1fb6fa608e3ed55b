//! GitLab's Code Quality report.

use serde_json::json;

use super::annotation::Annotations;
use super::inert;
use super::repository::Repository;
use crate::report::{Report, Severity};
use crate::source::Sources;

pub fn render(report: &Report, sources: &Sources) -> String {
    let (repository, shown) = (Repository::current(), Annotations::new(report, sources));
    let issues = repository.fingerprinted(&report.findings, sources).map(|(finding, fingerprint)| {
        let span = shown.label(finding).span;
        json!({
            "description": shown.headline(finding),
            "check_name": finding.rule.name,
            "fingerprint": fingerprint,
            "severity": match finding.severity {
                Severity::Note => "info",
                Severity::Warning => "minor",
                Severity::Error => "major",
            },
            "location": {
                "path": repository.path(sources.path(span.file)),
                "lines": {"begin": sources.start(span).line, "end": sources.end(span).line},
            },
        })
    });
    inert::json(&Vec::from_iter(issues))
}
