//! The last check of the documents that share their settings, and what it leaves for the next.

use std::path::{Path, PathBuf};

use crate::config::Settings;
use crate::devices::Targets;
use crate::engine::{Advice, Memory};
use crate::pipeline::Pipeline;
use crate::project::{Build, Work};
use crate::report::Outcome;
use crate::source::Sources;

pub struct Check {
    /// It lacks findings if the check was cancelled.
    pub outcome: Outcome,
    memory: Memory,
    premises: Premises,
}

/// The settings on which the memory rests.
#[derive(PartialEq)]
struct Premises(Build, Targets, Vec<&'static str>);

impl Premises {
    fn of(Settings { build, targets, rules, .. }: &Settings) -> Self {
        Self(build.clone(), targets.clone(), rules.iter().map(|rule| rule.name).collect())
    }
}

impl Check {
    pub fn run(
        earlier: Option<Self>,
        pipeline: &Pipeline,
        paths: &[PathBuf],
        unsaved: &[(&Path, &str)],
        advice: Advice,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Self {
        let premises = Premises::of(&pipeline.settings);
        let (mut sources, memory) = match earlier.filter(|earlier| earlier.premises == premises) {
            Some(Self { outcome, memory, .. }) => (outcome.sources, memory),
            None => (Sources::new(), Memory::default()),
        };
        let changes = sources.revise(unsaved);
        memory.note(&changes, &sources);
        // Whatever changed a file behind the editor's back, such as a checkout, may have added others.
        if changes.iter().any(|change| unsaved.iter().all(|&(path, _)| path != sources.path(change.file()))) {
            memory.forget_layouts();
        }
        Self { outcome: pipeline.check_again(paths, sources, &memory, advice, is_cancelled), memory, premises }
    }

    pub fn forget_layouts(&self) {
        self.memory.forget_layouts();
    }

    /// How many of its findings a smaller group could mend.
    pub fn oversized(&self) -> usize {
        let Outcome { report, lesser_causes, .. } = &self.outcome;
        report.findings.iter().chain(lesser_causes).filter(|finding| finding.excess.is_some()).count()
    }

    pub fn work(&self) -> Work {
        self.memory.work()
    }
}
