//! GitHub Actions annotations, and the step summary that holds what they cannot.

use std::cmp::Reverse;

use super::annotation::Annotations;
use super::repository::Repository;
use super::{inert, summary, words};
use crate::order::Order;
use crate::report::{Finding, Report, Severity};
use crate::source::Sources;

/// GitHub refuses a step summary over 1 MiB. The rest is room for what else the step writes.
const MAX_SUMMARY_BYTES: usize = 512 << 10;

/// GitHub shows only the first few annotations.
fn worst_first(report: &Report) -> Vec<&Finding> {
    let mut findings = Vec::from_iter(&report.findings);
    findings.order_by(|finding| Reverse((finding.severity, finding.certainty)));
    findings
}

pub fn render(report: &Report, sources: &Sources) -> String {
    let (repository, shown) = (Repository::current(), Annotations::new(report, sources));
    let annotations = worst_first(report).into_iter().map(|finding| {
        let span = shown.label(finding).span;
        let (start, end) = (sources.start(span), sources.end(span));
        let level = if finding.severity == Severity::Note { "notice" } else { words::severity(finding.severity) };
        let columns = if start.line == end.line {
            format!(",col={},endColumn={}", start.column, end.column)
        } else {
            String::new()
        };
        format!(
            "::{level} file={},line={},endLine={}{columns},title={}::{}\n",
            property(&repository.path(sources.path(span.file))),
            start.line,
            end.line,
            property(&format!("{} ({})", finding.rule.name, finding.rule.code)),
            message(&shown.message(finding)),
        )
    });
    annotations.collect()
}

fn message(text: &str) -> String {
    inert::text(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    message(text).replace(':', "%3A").replace(',', "%2C")
}

/// Markdown for the file that `GITHUB_STEP_SUMMARY` names.
pub fn step_summary(report: &Report, sources: &Sources) -> String {
    let mut page = format!("## launchlint\n\n{}\n\n", summary::closing_line(report));
    if report.findings.is_empty() {
        return page;
    }
    page += "| Rule | Findings |\n|---|--:|\n";
    page.extend(summary::counts_by_rule(report).iter().map(|(rule, count)| format!("| `{rule}` | {count} |\n")));
    page += "\n| Level | Place | Rule | Finding |\n|---|---|---|---|\n";
    for (shown, finding) in worst_first(report).into_iter().enumerate() {
        let (level, place) = (words::severity(finding.severity), words::location(finding.place.span, sources));
        let row = format!("| {level} | {} | `{}` | {} |\n", cell(&place), finding.rule.name, cell(&finding.message));
        if page.len() + row.len() > MAX_SUMMARY_BYTES {
            page += &format!("\nThe log has {} more.\n", report.findings.len() - shown);
            break;
        }
        page += &row;
    }
    page + "\n"
}

fn cell(text: &str) -> String {
    let escape = |character| r"\`*_[]<>|&~$".contains(character).then_some('\\').into_iter().chain([character]);
    inert::text(text).chars().flat_map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_end_a_property_or_a_cell() {
        assert_eq!(property("a::b,100%\n"), "a%3A%3Ab%2C100%25%0A");
        assert_eq!(message("a::b,100%\r\n"), "a::b,100%25%0D%0A");
        assert_eq!(cell("k<T>|[x]\n"), r"k\<T\>\|\[x\]␊");
    }
}
