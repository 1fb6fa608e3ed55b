//! `launchlint check` and `launchlint compare`.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::Status;
use super::args::LintArgs;
use super::input::{Input, invocation, require_sources};
use super::terminal::Terminal;
use crate::config::Settings;
use crate::fix::{self, Fixed, Mode, Reach};
use crate::output::words::count;
use crate::output::{Format, diff, github, inert, summary};
use crate::pipeline::{Baseline, Pipeline, Task};
use crate::report::{Outcome, Safety};
use crate::source::{Sources, absolute, decode};

pub fn run(task: Task, paths: &[PathBuf], args: &LintArgs, terminal: &Terminal) -> Result<Status, String> {
    let Input { paths, mut settings } = Input::new(paths, &args.project, args.options())?;
    if let Some(file) = &args.write_baseline {
        Baseline::check_target(file)?;
    }
    if args.no_baseline || args.write_baseline.is_some() {
        settings.baseline = None;
    }
    let pipeline = Pipeline::new(settings)?;
    let check = |sources| terminal.with_progress(|progress| pipeline.run(task, &paths, sources, progress));
    let reach = Reach::new(&paths, if args.fix && !args.diff { Mode::Write } else { Mode::Show });
    let allowed = if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
    let is_fixing = args.fix || args.diff;
    let (outcome, fixed) =
        if is_fixing { fix::until_stable(&reach, allowed, check)? } else { (check(Sources::new()), Fixed::default()) };
    require_sources(task, &paths, &outcome)?;

    if !args.diff && fixed.fixes > 0 {
        fixed.write()?;
        terminal.say(&format!("Applied {}.", extent(&fixed)));
    }
    if is_fixing {
        for (path, why) in reach.permitted(&outcome, allowed).left_alone {
            terminal.remark(&inert::text(&format!("did not fix {}: {why}", outcome.sources.display(&path))));
        }
    }
    let status = match &args.write_baseline {
        Some(file) => write_baseline(file, &outcome, terminal)?,
        None if args.diff => show_diff(&fixed, &outcome, &reach, terminal)?,
        None => show_findings(args.format, &paths, &outcome, &pipeline.settings, &reach, terminal)?,
    };
    Ok(status.max(Status::of_skipped_files(&outcome.report)))
}

fn extent(fixed: &Fixed) -> String {
    format!("{} in {}", count(fixed.fixes, "fix"), count(fixed.files.len(), "file"))
}

fn write_baseline(file: &Path, outcome: &Outcome, terminal: &Terminal) -> Result<Status, String> {
    let Outcome { report, sources, .. } = outcome;
    terminal.blind_spots(report, sources);
    if Status::of_skipped_files(report) == Status::Failed {
        return Err(format!("the baseline {} is not written, since some files could not be checked", file.display()));
    }
    Baseline::write(&absolute(file), outcome)?;
    let recorded = count(report.findings.len(), "finding");
    terminal.say(&format!("{}: recorded {recorded} in {}.", summary::coverage(report), file.display()));
    Ok(Status::Clean)
}

fn show_diff(fixed: &Fixed, outcome: &Outcome, reach: &Reach, terminal: &Terminal) -> Result<Status, String> {
    let Outcome { report, sources, .. } = outcome;
    for (path, rewrite) in &fixed.files {
        terminal.print(&diff::render(&sources.display(path), &decode(&rewrite.before), &decode(&rewrite.after)))?;
    }
    terminal.blind_spots(report, sources);
    offer_fixes(outcome, reach, terminal);
    terminal.say(&format!("Would apply {}.", extent(fixed)));
    Ok(if fixed.fixes > 0 { Status::Findings } else { Status::Clean })
}

fn show_findings(
    format: Format,
    paths: &[PathBuf],
    outcome: &Outcome,
    settings: &Settings,
    reach: &Reach,
    terminal: &Terminal,
) -> Result<Status, String> {
    let Outcome { report, sources, known, .. } = outcome;
    terminal.print(&format.render(report, sources, &settings.targets, &invocation(paths, outcome)))?;
    if format == Format::Github
        && let Some(file) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|file| !file.is_empty())
    {
        let page = github::step_summary(report, sources);
        let written =
            OpenOptions::new().append(true).create(true).open(file).and_then(|mut it| it.write_all(page.as_bytes()));
        written.unwrap_or_else(|error| terminal.remark(&format!("cannot write the step summary: {error}")));
    }

    terminal.blind_spots(report, sources);
    for (rule, findings) in summary::counts_by_rule(report) {
        terminal.say(&format!("{findings:>6}  {rule}"));
    }
    offer_fixes(outcome, reach, terminal);
    if *known > 0 {
        terminal.say(&format!("The baseline holds back {}.", count(*known, "known finding")));
    }
    terminal.say(&summary::closing_line(report));
    let fails = report.findings.iter().any(|finding| settings.fail_on.is_met_by(finding.severity));
    Ok(if fails { Status::Findings } else { Status::Clean })
}

fn offer_fixes(outcome: &Outcome, reach: &Reach, terminal: &Terminal) {
    let [safe, all] = [Safety::Safe, Safety::Unsafe].map(|allowed| reach.permitted(outcome, allowed).fixes.len());
    if safe > 0 {
        terminal.say(&format!("`--fix` mends {}.", count(safe, "finding")));
    }
    if all > safe {
        terminal.say(&format!("`--fix --unsafe-fixes` mends {}.", count(all, "finding")));
    }
}
