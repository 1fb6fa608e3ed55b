//! From settings to the findings that a user sees, for the command line and the server alike.

mod baseline;
mod directive;
mod suppression;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub use baseline::Baseline;
pub use directive::suppression_comment;

use crate::build::{BuildFiles, Setting};
use crate::config::Settings;
use crate::engine::{self, Advice, Effort, Memory, Request};
use crate::order::{Order, distinct};
use crate::project::project_root;
use crate::report::{Finding, Outcome, Report, Severity};
use crate::rules;
use crate::source::Sources;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Check,
    /// The paths are the original and its port.
    Compare,
}

/// The parts of a [`Request`] that come from the caller and not from the settings.
struct Steering<'a> {
    progress: &'a (dyn Fn(usize, usize) + Sync),
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    memory: Option<&'a Memory>,
    setting_of: engine::SettingOf<'a>,
    advice: Advice,
}

pub struct Pipeline {
    pub settings: Settings,
    baseline: Option<Baseline>,
}

impl Pipeline {
    pub fn new(settings: Settings) -> Result<Self, String> {
        Ok(Self { baseline: settings.baseline.as_deref().map(Baseline::read).transpose()?, settings })
    }

    /// Runs the engine on absolute paths, then applies suppressions, per-path ignores, levels and the baseline.
    pub fn run(
        &self,
        task: Task,
        paths: &[PathBuf],
        sources: Sources,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Outcome {
        // The build files are read only if a macro turns out to be missing.
        let root = paths.first().map(|path| project_root(path).unwrap_or(path));
        let (build, shown) = (LazyLock::new(|| root.map(BuildFiles::read).unwrap_or_default()), Sources::new());
        let setting_of = |name: &str| {
            let Setting { what, place, .. } = build.definition_of(name)?;
            let flag = what.flag().map_or_else(|| "it".to_owned(), |flag| format!("`-D{flag}`"));
            Some(format!("the build sets {flag} at {}:{}", shown.display(&place.file), place.line))
        };
        let steering = Steering {
            progress,
            is_cancelled: &|| false,
            memory: None,
            setting_of: &setting_of,
            advice: Advice::Given,
        };
        self.run_steered(task, paths, sources, steering)
    }

    /// As [`Self::run`], for one of many checks of sources that change little. A cancelled one lacks findings.
    pub fn check_again(
        &self,
        paths: &[PathBuf],
        sources: Sources,
        memory: &Memory,
        advice: Advice,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Outcome {
        let steering =
            Steering { progress: &|_, _| {}, is_cancelled, memory: Some(memory), setting_of: &|_| None, advice };
        self.run_steered(Task::Check, paths, sources, steering)
    }

    fn run_steered(&self, task: Task, paths: &[PathBuf], sources: Sources, steering: Steering) -> Outcome {
        let (settings, Steering { progress, is_cancelled, memory, setting_of, advice }) = (&self.settings, steering);
        let request = Request {
            paths,
            targets: &settings.targets,
            build: &settings.build,
            rules: &settings.rules,
            pairs: &settings.pairs,
            is_excluded: &|file| settings.is_excluded(file),
            progress,
            is_cancelled,
            memory,
            setting_of,
            effort: Effort::FULL,
            advice,
        };
        let mut report = match task {
            Task::Check => engine::check(&sources, &request),
            Task::Compare => engine::compare(&sources, &request),
        };

        let suppressions = suppression::apply(&mut report, &sources);
        if task == Task::Check && settings.is_enabled(rules::UNUSED_SUPPRESSION) {
            let has_run = |rule| settings.is_enabled(rule) && !rules::is_comparison(rule);
            let unused = suppressions.unused(&report, &sources, has_run);
            report.findings.extend(unused);
            report.findings.order_by(|finding| sources.order(finding.place.span));
        }
        self.apply_config(&mut report.findings, &sources);
        let own_faults = report.comparison.as_mut().map(|it| std::mem::take(&mut it.port_findings));
        report
            .remarks
            .extend(own_faults.zip(paths.get(1)).and_then(|(found, port)| self.remark_on_port(found, port, &sources)));

        let found = report.findings.chunk_by(|one, next| one.fault() == next.fault()).count();
        if let Some(baseline) = &self.baseline {
            report.findings = baseline.only_new(report.findings, &sources);
            report.remarks.extend(baseline.remark(&sources));
        }
        let lesser_causes = keep_worst_causes(&mut report.findings);
        Outcome { known: found - report.findings.len(), sources, report, lesser_causes }
    }

    fn apply_config(&self, findings: &mut Vec<Finding>, sources: &Sources) {
        findings.retain_mut(|finding| {
            finding.severity = self.settings.level(finding.rule).unwrap_or(finding.severity);
            !self.settings.is_ignored_in(finding.rule, sources.path(finding.place.span.file))
        });
    }

    /// A port may agree with its original and still be faulty, so a comparison tells what a check of it would show.
    fn remark_on_port(&self, findings: Vec<Finding>, port: &Path, sources: &Sources) -> Option<String> {
        let mut check = Report { findings, ..Report::default() };
        suppression::apply(&mut check, sources);
        self.apply_config(&mut check.findings, sources);
        let mut findings = match &self.baseline {
            Some(baseline) => baseline.only_new(check.findings, sources),
            None => check.findings,
        };
        keep_worst_causes(&mut findings);
        findings.retain(|finding| finding.severity > Severity::Note);
        let rules = distinct(findings.iter().map(|finding| finding.rule.name));
        let faults = match findings.len() {
            0 => return None,
            1 => "1 fault".to_owned(),
            count => format!("{count} faults"),
        };
        Some(format!(
            "the port has {faults} of its own ({}): run `launchlint {}`",
            rules.join(", "),
            sources.display(port)
        ))
    }
}

/// A fault is shown once, by the worst of its causes that are left. Returns the others.
fn keep_worst_causes(findings: &mut Vec<Finding>) -> Vec<Finding> {
    let mut previous = None;
    findings.extract_if(.., |finding| previous.replace(finding.fault()) == Some(finding.fault())).collect()
}
