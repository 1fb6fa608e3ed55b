//! Findings with their source, for people.

mod excerpt;
mod small_devices;

use std::cmp::Reverse;

use codespan_reporting::diagnostic::{self, Diagnostic, LabelStyle};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use rustc_hash::FxHashMap;

use self::excerpt::Excerpts;
use super::{comparison, inert, words};
use crate::devices::Targets;
use crate::report::{Finding, Report, Safety, Severity};
use crate::source::Sources;

/// A longer trail is left to the JSON.
const MAX_LABELS: usize = 16;
const PLACES_PER_LINE: usize = 12;

pub fn render(report: &Report, sources: &Sources, targets: &Targets) -> String {
    let mut text = report.comparison.as_ref().map(|pairs| comparison::render(pairs, sources)).unwrap_or_default();
    let (on_small_devices, others): (Vec<_>, Vec<_>) =
        report.findings.iter().partition(|finding| small_devices::is_only_about_them(finding, targets));
    let groups = by_cause(&on_small_devices);
    let (in_full, in_brief) = groups.split_at(groups.len().min(small_devices::SHOWN_IN_FULL));
    text.extend(in_full.iter().map(|group| draw(group, sources)));
    if !groups.is_empty() {
        text += &small_devices::render(in_brief, sources);
    }
    text.extend(by_cause(&others).iter().map(|group| draw(group, sources)));
    text
}

/// The findings of a rule that share a cause.
struct Group<'a> {
    worst: &'a Finding,
    others: Vec<&'a Finding>,
}

/// In the order of each group's first.
fn by_cause<'a>(findings: &[&'a Finding]) -> Vec<Group<'a>> {
    let mut groups = Vec::new();
    let mut index_of = FxHashMap::default();
    for &finding in findings {
        let next = groups.len();
        let index = finding.cause.map_or(next, |cause| *index_of.entry((finding.rule.name, cause)).or_insert(next));
        if index == next {
            groups.push(Vec::new());
        }
        groups[index].push(finding);
    }
    let with_worst_apart = |mut others: Vec<&'a Finding>| {
        let worst = (0..others.len()).min_by_key(|&at| Reverse((others[at].severity, others[at].certainty)));
        Group { worst: others.remove(worst.unwrap_or(0)), others }
    };
    groups.into_iter().map(with_worst_apart).collect()
}

fn draw(group: &Group, sources: &Sources) -> String {
    let finding = group.worst;
    let labels: Vec<_> = std::iter::once(&finding.place).chain(finding.labels.iter().take(MAX_LABELS)).collect();
    let (excerpts, places) = Excerpts::around(labels.iter().map(|label| label.span), sources);
    let labels = labels.iter().zip(places).enumerate().map(|(index, (label, (excerpt, range)))| {
        let style = if index == 0 { LabelStyle::Primary } else { LabelStyle::Secondary };
        diagnostic::Label::new(style, excerpt, range).with_message(inert::text(&label.message))
    });
    let severity = match finding.severity {
        Severity::Error => diagnostic::Severity::Error,
        Severity::Warning => diagnostic::Severity::Warning,
        Severity::Note => diagnostic::Severity::Note,
    };
    let diagnostic = Diagnostic::new(severity)
        .with_code(finding.rule.code)
        .with_message(inert::text(&finding.message))
        .with_labels_iter(labels)
        .with_notes(notes(finding, &group.others, sources));
    let mut buffer = Buffer::ansi();
    term::emit_to_write_style(&mut buffer, &Config::default(), &excerpts, &diagnostic)
        .expect("the excerpts hold every line that is drawn");
    String::from_utf8_lossy(buffer.as_slice()).into_owned()
}

fn notes(finding: &Finding, same_cause: &[&Finding], sources: &Sources) -> Vec<String> {
    let mut notes = Vec::new();
    if !same_cause.is_empty() {
        let lead = format!("the same cause in {}:", words::count(same_cause.len(), "more place"));
        notes.push(lead + &places(same_cause, sources));
    }
    if !finding.help.is_empty() {
        notes.push(format!("help: {}", inert::text(&finding.help)));
    }
    if let Some(fix) = &finding.fix {
        let flags = if fix.safety == Safety::Safe { "--fix" } else { "--fix --unsafe-fixes" };
        notes.push(format!("fix: {} (`{flags}`)", inert::text(&fix.title)));
    }
    notes.push(format!("see `launchlint explain {}`", finding.rule.name));
    notes
}

/// A line such as `src/blur.cu:41, 57, 90` for each file.
fn places(findings: &[&Finding], sources: &Sources) -> String {
    let files = findings.chunk_by(|one, next| one.place.span.file == next.place.span.file);
    let lines = files.flat_map(|file| file.chunks(PLACES_PER_LINE)).map(|findings| {
        let file = findings[0].place.span.file;
        let numbers = findings.iter().map(|finding| sources.file(file).line(finding.place.span.start).to_string());
        format!(
            "\n  {}",
            inert::line(&format!("{}:{}", sources.display_path(file), Vec::from_iter(numbers).join(", ")))
        )
    });
    lines.collect()
}

#[cfg(test)]
mod tests;
