//! The last check of the documents that share their settings, and what it leaves for the next.

use std::path::{Path, PathBuf};

use crate::engine::Advice;
use crate::pipeline::Pipeline;
use crate::project::{Build, Caches, Work};
use crate::report::Outcome;
use crate::source::Sources;

pub struct Check {
    /// It lacks findings if the check was cancelled.
    pub outcome: Outcome,
    caches: Caches,
    build: Build,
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
        let (mut sources, caches, build) = match earlier.filter(|earlier| earlier.build == pipeline.settings.build) {
            Some(Self { outcome, caches, build }) => (outcome.sources, caches, build),
            None => (Sources::new(), Caches::default(), pipeline.settings.build.clone()),
        };
        caches.forget(&sources.revise(unsaved));
        Self { outcome: pipeline.check_again(paths, sources, &caches, advice, is_cancelled), caches, build }
    }

    /// How many of its findings a smaller group could mend.
    pub fn oversized(&self) -> usize {
        let Outcome { report, lesser_causes, .. } = &self.outcome;
        report.findings.iter().chain(lesser_causes).filter(|finding| finding.excess.is_some()).count()
    }

    pub fn work(&self) -> Work {
        self.caches.work()
    }
}
