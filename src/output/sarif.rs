//! SARIF 2.1.0, with what GitHub's code scanning asks for beyond the schema.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::annotation::Annotations;
use super::repository::Repository;
use super::{inert, words};
use crate::order::Order;
use crate::report::{Finding, Label, Report, RuleInfo, Severity};
use crate::source::{Sources, real_path, uri};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// GitHub shows no more places of one result.
const MAX_LABELS: usize = 99;

pub fn render(report: &Report, sources: &Sources) -> String {
    let mut rules: Vec<_> = report.findings.iter().map(|finding| finding.rule).collect();
    rules.order_by(|rule| rule.name);
    rules.dedup_by_key(|rule| rule.name);

    let repository = Repository::current();
    let writer = Writer { sources, root: real_path(repository.root()), shown: Annotations::new(report, sources) };
    let results = repository.fingerprinted(&report.findings, sources).map(|(finding, fingerprint)| {
        writer.result(finding, rules.partition_point(|rule| rule.name < finding.rule.name), &fingerprint)
    });
    let notifications = report.skipped.iter().map(|skipped| {
        json!({
            "level": if skipped.fails_run { "error" } else { "note" },
            "message": {"text": format!("skipped: {}", skipped.reason)},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": writer.uri(&skipped.path)}}}],
        })
    });
    inert::json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(|it| rule(it))),
            }},
            "invocations": [{
                "executionSuccessful": !report.skipped.iter().any(|skipped| skipped.fails_run),
                "toolExecutionNotifications": Vec::from_iter(notifications),
            }],
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(results),
        }],
    }))
}

fn rule(rule: &RuleInfo) -> Value {
    let level = words::severity(rule.level);
    json!({
        "id": rule.name,
        "name": rule.code,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": format!("{} ({}): {}.", rule.name, rule.code, rule.summary)},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": level},
        "properties": {
            "tags": ["portability", "gpu"],
            "problem.severity": if rule.level == Severity::Note { "recommendation" } else { level },
        },
    })
}

struct Writer<'a> {
    sources: &'a Sources,
    root: PathBuf,
    shown: Annotations<'a>,
}

impl<'a> Writer<'a> {
    fn result(&self, finding: &'a Finding, rule_index: usize, fingerprint: &str) -> Value {
        let mut result = json!({
            "ruleId": finding.rule.name,
            "ruleIndex": rule_index,
            "level": words::severity(finding.severity),
            "message": {"text": self.shown.message(finding)},
            "locations": [self.location(self.shown.label(finding))],
            // GitHub's upload action fills in its own key, and warns if a tool has done so differently.
            "partialFingerprints": {"launchlint/v1": fingerprint},
            "properties": {"certainty": finding.certainty, "devices": finding.devices},
        });
        if !finding.labels.is_empty() {
            // Labels lead back to the value's origin, and a flow runs from it.
            let steps = finding.labels.iter().take(MAX_LABELS).rev().chain([&finding.place]);
            let steps = steps.map(|label| json!({"location": self.location(label)}));
            result["codeFlows"] = json!([{"threadFlows": [{"locations": Vec::from_iter(steps)}]}]);
        }
        result
    }

    fn location(&self, label: &Label) -> Value {
        let (start, end) = (self.sources.start(label.span), self.sources.end(label.span));
        let mut location = json!({"physicalLocation": {
            "artifactLocation": {"uri": self.uri(self.sources.path(label.span.file))},
            "region": {"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column},
        }});
        if !label.message.is_empty() {
            location["message"] = json!({"text": label.message});
        }
        location
    }

    /// From the repository's root, or a `file:` URI outside it. Code hosts do not follow links.
    fn uri(&self, file: &Path) -> String {
        let file = real_path(file);
        file.strip_prefix(&self.root).map_or_else(|_| uri::of_file(&file), uri::of_relative_path)
    }
}
