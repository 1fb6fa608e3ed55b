//! The list of launches, for people.

use super::style::{BAD, DOUBTFUL, GOOD, STRONG, paint};
use super::{inert, words};
use crate::report::{Fit, ListedLaunch, Report};
use crate::source::Sources;

pub fn render(report: &Report, sources: &Sources) -> String {
    report.launches.iter().map(|launch| format!("{}\n{}", headline(launch, sources), verdicts(launch))).collect()
}

/// ``src/blur.cu:41:3: CUDA `blur`, 1024 work-items (32 × 32)``.
pub(super) fn headline(launch: &ListedLaunch, sources: &Sources) -> String {
    let location = paint(STRONG, &inert::line(&words::location(launch.span, sources)));
    format!("{location}: {}", inert::text(&format!("{}, {}", words::launch(launch), words::size(&launch.work_group))))
}

fn verdicts(launch: &ListedLaunch) -> String {
    let lines = words::verdicts(launch).map(|(fit, phrase)| {
        let style = match fit {
            Fit::Fits => GOOD,
            Fit::Unknown => DOUBTFUL,
            Fit::TooLarge => BAD,
        };
        format!("    {}\n", paint(style, &inert::text(&phrase)))
    });
    let unread = launch.kernel_unread.iter().map(|why| inert::text(&format!("kernel not read to its end: {why}")));
    let shrink = launch.shrink.iter().map(|shrink| format!("    {}\n", inert::text(&words::shrink(shrink))));
    lines.chain(shrink).chain(unread.map(|line| format!("    {}\n", paint(DOUBTFUL, &line)))).collect()
}
