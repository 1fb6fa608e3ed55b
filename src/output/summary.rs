//! A run in a few numbers.

use super::words::{self, count};
use crate::order::tally;
use crate::report::{Report, Severity};

/// The commonest rule first.
pub fn counts_by_rule(report: &Report) -> Vec<(&'static str, usize)> {
    tally(report.findings.iter().map(|finding| finding.rule.name))
}

/// `Checked 3 files and 12 launches (11 sizes known, 10 kernels read)`.
pub fn coverage(report: &Report) -> String {
    let known = report.launches.iter().filter(|launch| launch.work_group.max.is_some()).count();
    let read = report.launches.iter().filter(|launch| launch.kernel_unread.is_none()).count();
    let pairing = report.comparison.as_ref().map(|comparison| {
        format!(", {}, {} unpaired", count(comparison.pairs.len(), "pair"), comparison.unpaired.len())
    });
    format!(
        "Checked {} and {} ({} known, {} read{})",
        count(report.files.len(), "file"),
        count(report.launches.len(), "launch"),
        count(known, "size"),
        count(read, "kernel"),
        pairing.unwrap_or_default(),
    )
}

/// The coverage, and the findings by level.
pub fn closing_line(report: &Report) -> String {
    let levels = [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(|level| {
        let found = report.findings.iter().filter(|finding| finding.severity == level).count();
        (found > 0).then(|| count(found, words::severity(level)))
    });
    let found = if report.findings.is_empty() { "no findings".to_owned() } else { Vec::from_iter(levels).join(", ") };
    format!("{}: {found}.", coverage(report))
}
