//! Sizes that are legal on most GPUs, and too large only for the smallest of the default devices. On a first run they
//! outnumber all other findings, so they are shown in brief.

use super::Group;
use crate::devices::Targets;
use crate::output::style::{STRONG, paint};
use crate::output::{inert, words};
use crate::report::{Finding, Severity};
use crate::source::Sources;

pub const SHOWN_IN_FULL: usize = 3;

pub fn is_only_about_them(finding: &Finding, targets: &Targets) -> bool {
    let largest = targets.devices.iter().map(|device| device.max_work_group_size).max();
    let mut named = targets.devices.iter().filter(|device| finding.devices.contains(&device.name));
    !targets.named
        && finding.rule.name == "oversized-work-group"
        && finding.severity < Severity::Error
        && named.all(|device| Some(device.max_work_group_size) < largest)
}

/// One line for each cause, and how to choose devices.
pub fn render(groups: &[Group], sources: &Sources) -> String {
    let mut text: String = groups.iter().map(|group| line(group, sources)).collect();
    if !text.is_empty() {
        text.push('\n');
    }
    text + &paint(STRONG, "The sizes above are too large only for the smallest of the default devices.")
        + "\nChoose yours with `--device intel-max,nvidia`, or with `devices` in launchlint.toml; \
           `launchlint devices` lists them.\n\n"
}

fn line(Group { worst, others }: &Group, sources: &Sources) -> String {
    let (place, level) = (words::location(worst.place.span, sources), words::severity(worst.severity));
    let mut line = format!("{place}: {level}[{}]: {}", worst.rule.code, worst.message);
    if let Some(cause) = worst.cause {
        line += &format!("; set at {}", sources.mention(cause));
    }
    if !others.is_empty() {
        line += &format!(", as in {}", words::count(others.len(), "more place"));
    }
    inert::line(&line) + "\n"
}
