//! Silencing findings by comments, and reporting the comments that silence nothing.

use std::cell::LazyCell;
use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};

use super::directive::{self, MARKER, Scope};
use crate::config::RuleName;
use crate::parallel;
use crate::report::{Certainty, Finding, Label, Report, RuleInfo};
use crate::rules::UNUSED_SUPPRESSION;
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::syntax::{self, TokenisedFile};

/// How far a comment reaches into a statement that does not end, in bytes.
const LONGEST_STATEMENT: usize = 2000;

struct Suppression {
    comment: Range<usize>,
    lines: RangeInclusive<usize>,
    /// What it silences, or the mistake in it.
    target: Result<(Scope, RuleName), String>,
    used: bool,
}

pub struct Suppressions(FxHashMap<FileId, Vec<Suppression>>);

/// Removes the findings that a comment silences.
pub fn apply(report: &mut Report, sources: &Sources) -> Suppressions {
    let mentioned = report.findings.iter().flat_map(Finding::spans).map(|span| span.file);
    let files = Vec::from_iter(FxHashSet::from_iter(mentioned.chain(report.files.iter().copied())));
    let mut all = Suppressions(parallel::map(&files, |&file| (file, read(sources.file(file)))).into_iter().collect());
    report.findings.retain(|finding| !all.silence(finding, sources));
    all
}

impl Suppressions {
    /// Whether any comment covers the finding. All that do count as used.
    fn silence(&mut self, finding: &Finding, sources: &Sources) -> bool {
        let mut silenced = false;
        for span in finding.spans() {
            let file = sources.file(span.file);
            for suppression in self.0.get_mut(&span.file).into_iter().flatten() {
                let covers = match suppression.target {
                    Ok((Scope::File, rule)) if rule == RuleName(finding.rule) => span == finding.place.span,
                    Ok((Scope::Statement, rule)) if rule == RuleName(finding.rule) => {
                        let last = span.end.saturating_sub(1).max(span.start);
                        file.line(span.start) <= *suppression.lines.end()
                            && *suppression.lines.start() <= file.line(last)
                    }
                    _ => false,
                };
                suppression.used |= covers;
                silenced |= covers;
            }
        }
        silenced
    }

    /// A finding for each misspelt comment, and for each that silenced nothing though its rule has run.
    pub fn unused(
        mut self,
        report: &Report,
        sources: &Sources,
        has_run: impl Fn(&'static RuleInfo) -> bool,
    ) -> Vec<Finding> {
        let skipped: FxHashSet<_> = report.skipped.iter().map(|skipped| skipped.path.as_path()).collect();
        let mut findings = Vec::new();
        for &file in report.files.iter().filter(|&&file| !skipped.contains(sources.path(file))) {
            let never_built = LazyCell::new(|| TokenisedFile::new(file, sources.text(file)).never_built());
            for suppression in self.0.get(&file).into_iter().flatten().filter(|suppression| !suppression.used) {
                let place = Span::new(file, suppression.comment.clone());
                if never_built.iter().any(|region| region.contains(place)) {
                    continue;
                }
                match suppression.target {
                    Err(ref mistake) => {
                        findings.push(finding(
                            place,
                            format!("this suppression has no effect: {mistake}"),
                            "correct it",
                        ));
                    }
                    Ok((_, rule)) if has_run(rule.0) && rule != RuleName(UNUSED_SUPPRESSION) => {
                        let message = format!("this suppression of `{}` silences nothing", rule.0.name);
                        findings.push(finding(place, message, "remove it, or move it to a line of the finding"));
                    }
                    Ok(_) => {}
                }
            }
        }
        findings.retain(|finding| !self.silence(finding, sources));
        findings
    }
}

fn finding(comment: Span, message: String, help: &str) -> Finding {
    Finding {
        rule: UNUSED_SUPPRESSION,
        severity: UNUSED_SUPPRESSION.level,
        certainty: Certainty::Proven,
        message,
        help: help.to_owned(),
        devices: Vec::new(),
        place: Label::new(comment, ""),
        labels: Vec::new(),
        function: String::new(),
        cause: None,
        caller: None,
        value: None,
        fix: None,
        is_in_kernel: false,
        excess: None,
        shrink: None,
        former: None,
    }
}

fn read(file: &SourceFile) -> Vec<Suppression> {
    let text = file.text();
    if memchr::memmem::find(text.as_bytes(), MARKER.as_bytes()).is_none() {
        return Vec::new();
    }
    let comments: Vec<_> = syntax::comments(text).collect();
    let mut suppressions = Vec::new();
    // Going backwards finds the code after a run of comments once for the whole run.
    let (mut next_comment, mut next_code) = (text.len(), text.len());
    for comment in comments.into_iter().rev() {
        let code = text[comment.end..next_comment].trim_start();
        if !code.is_empty() {
            next_code = next_comment - code.len();
        }
        next_comment = comment.start;
        for target in directive::parse(&text[comment.clone()]) {
            let lines = covered_lines(file, comment.start, next_code);
            suppressions.push(Suppression { comment: comment.clone(), lines, target, used: false });
        }
    }
    suppressions
}

/// From a comment to the end of the statement on its line, or else of the one below it.
fn covered_lines(file: &SourceFile, comment: usize, next_code: usize) -> RangeInclusive<usize> {
    let first = file.line(comment as u32);
    let line_start = file.line_range(first).start;
    let is_alone = file.text()[line_start..comment].trim_end().is_empty();
    let start = if is_alone { next_code } else { line_start };
    first..=file.line((start + statement_length(&file.text()[start..])) as u32)
}

fn statement_length(code: &str) -> usize {
    let code = &code.as_bytes()[..code.len().min(LONGEST_STATEMENT)];
    let end = if code.trim_ascii_start().starts_with(b"#") {
        memchr::memchr_iter(b'\n', code).find(|&at| !code[..at].ends_with(b"\\") && !code[..at].ends_with(b"\\\r"))
    } else {
        memchr::memchr3(b';', b'{', b'}', code)
    };
    end.unwrap_or(code.len())
}
