//! What one check leaves for the next, while the flags, the targets and the rules stay the same.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use rustc_hash::FxHashMap;

use super::harvest::Harvest;
use crate::analysis::KeptRuns;
use crate::facts::DPCT_SIZE_WARNING;
use crate::parallel::lock;
use crate::project::{Cache, Work};
use crate::source::{Change, Sources};

pub(super) struct OfProject {
    pub cache: Arc<Cache>,
    pub runs: KeptRuns<Harvest>,
}

/// It holds for one [`Sources`] through all its revisions.
#[derive(Default)]
pub struct Memory(Mutex<FxHashMap<PathBuf, Arc<OfProject>>>);

impl Memory {
    fn by_root(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Arc<OfProject>>> {
        lock(&self.0)
    }

    pub(super) fn of_project(&self, root: &Path) -> Arc<OfProject> {
        let new = || Arc::new(OfProject { cache: Arc::new(Cache::lasting()), runs: KeptRuns::default() });
        Arc::clone(self.by_root().entry(root.to_owned()).or_insert_with(new))
    }

    pub fn note(&self, changes: &[Change], sources: &Sources) {
        // A verdict is worked out further in a file that has such a comment, and no token shows one.
        let adds_comment = changes.iter().any(|change| sources.snippet(change.after).contains(DPCT_SIZE_WARNING));
        for project in self.by_root().values() {
            project.cache.note(changes);
            if adds_comment {
                project.runs.clear();
            }
        }
    }

    /// Has the next check look for files that have come or gone.
    pub fn forget_layouts(&self) {
        self.by_root().values().for_each(|project| project.cache.forget_layout());
    }

    /// What the last check could not take from the one before.
    pub fn work(&self) -> Work {
        self.by_root().values().map(|project| Work { runs: project.runs.made(), ..project.cache.work() }).sum()
    }
}
