//! `launchlint launches`.

use super::Status;
use super::args::{LaunchesArgs, ListFormat};
use super::input::{Input, invocation, require_sources};
use super::terminal::Terminal;
use crate::output::{Format, json, launches, summary};
use crate::pipeline::{Pipeline, Task};
use crate::report::Outcome;
use crate::rules;
use crate::source::Sources;

pub fn run(args: &LaunchesArgs, terminal: &Terminal) -> Result<Status, String> {
    let Input { paths, mut settings } = Input::new(&args.paths, &args.project, args.project.options())?;
    // Only the page shows findings beside the launches. The others need them to say whether a group can shrink.
    if !matches!(args.format, ListFormat::Html) {
        settings.rules = rules::on_group_size().into();
        settings.baseline = None;
    }
    let pipeline = Pipeline::new(settings)?;
    let outcome = terminal.with_progress(|progress| pipeline.run(Task::Check, &paths, Sources::new(), progress));
    require_sources(Task::Check, &paths, &outcome)?;

    let Outcome { report, sources, .. } = &outcome;
    terminal.print(&match args.format {
        ListFormat::Human => launches::render(report, sources),
        ListFormat::Json => json::render_launches(report, sources),
        ListFormat::Html => {
            Format::Html.render(report, sources, &pipeline.settings.targets, &invocation(&paths, &outcome))
        }
    })?;
    terminal.blind_spots(report, sources);
    terminal.say(&format!("{}.", summary::coverage(report)));
    Ok(Status::of_skipped_files(report))
}
