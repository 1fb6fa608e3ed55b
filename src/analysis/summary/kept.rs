//! The runs of earlier checks. One that asked about nothing which has changed since is not made again.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use rustc_hash::{FxHashMap, FxHasher};

use super::job::{Goal, Job, Report, Stage};
use super::route::hash;
use super::tickets::{Cloakroom, Outcomes, Ticket};
use super::waves::{Conclude, Finish, Provide};
use crate::analysis::Analysis;
use crate::parallel::lock;
use crate::project::{Decl, Program, Revision};
use crate::source::{Movable, Recording, Reliance, Reliances};

/// Stands for some jobs of one family, and is the same in each check that has them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct JobsKey(u64);

impl JobsKey {
    fn new(program: &Program, jobs: &[(&Job, &Stage)]) -> Self {
        let (sources, mut hasher) = (program.project.sources, FxHasher::default());
        let identify = |decl: Decl| {
            let place = [decl.name_span(), decl.chunk().span(decl.at().tokens())].map(|span| sources.anchor(span));
            // One macro use may write several overloads.
            let namesakes = decl.module.named(decl.unit, decl.name()).filter(|other| other.is(decl));
            let ordinal = namesakes.take_while(|other| other.position() != decl.position()).count();
            (decl.unit.root, program.position_of(decl.unit), place, decl.name(), ordinal)
        };
        for &(job, stage) in jobs {
            (identify(job.root), job.unseen_calls).hash(&mut hasher);
            job.tables.iter().for_each(|&table| identify(table).hash(&mut hasher));
            job.callees.iter().for_each(|callee| callee.stamp.hash(&mut hasher));
            let sum = |parts: &mut dyn Iterator<Item = u64>| parts.fold(0, u64::wrapping_add);
            std::mem::discriminant(stage).hash(&mut hasher);
            match stage {
                Stage::First => {}
                Stage::DeadCode { seen, limit_met } => {
                    let mut sites = seen.iter().map(|site| hash([site.0, site.1].map(|span| sources.anchor(span))));
                    (sum(&mut sites), limit_met).hash(&mut hasher)
                }
                Stage::Closing { routes, reason, is_unreached } => {
                    (sum(&mut routes.iter().copied()), reason, is_unreached).hash(&mut hasher)
                }
            }
        }
        Self(hasher.finish())
    }
}

/// A job is given its function, which it then has no need to look up.
fn note_given(job: &Job) {
    for decl in job.chain().into_iter().map(|(decl, _)| decl).chain(job.tables.iter().copied()) {
        [Reliance::Named(decl.name()), decl.code_reliance(), Reliance::Units(decl.unit.root)]
            .into_iter()
            .for_each(Reliance::note);
    }
}

struct Entry<T> {
    runs: Vec<(T, Report)>,
    reliances: Reliances,
    is_in_use: bool,
}

pub struct KeptRuns<T> {
    entries: Mutex<FxHashMap<JobsKey, Entry<T>>>,
    stamps: AtomicU64,
    made: AtomicUsize,
}

impl<T> Default for KeptRuns<T> {
    fn default() -> Self {
        Self { entries: Mutex::default(), stamps: AtomicU64::default(), made: AtomicUsize::default() }
    }
}

impl<T: Clone + Movable> KeptRuns<T> {
    fn entries(&self) -> MutexGuard<'_, FxHashMap<JobsKey, Entry<T>>> {
        lock(&self.entries)
    }

    /// Begins a check.
    pub fn revise(&self, revision: &Revision) {
        self.made.store(0, Ordering::Relaxed);
        let Revision::Partial { changes, upset } = revision else { return self.clear() };
        self.entries().retain(|_, entry| {
            entry.is_in_use = false;
            !entry.reliances.has_any(upset) && changes.iter().all(|&change| entry.runs.follow(change))
        });
    }

    /// Ends a check that was not cancelled.
    pub fn drop_unused(&self) {
        self.entries().retain(|_, entry| entry.is_in_use);
    }

    pub fn clear(&self) {
        self.entries().clear();
    }

    /// How many runs this check has had to make.
    pub fn made(&self) -> usize {
        self.made.load(Ordering::Relaxed)
    }

    fn recall(&self, key: JobsKey) -> Option<Vec<(T, Report)>> {
        let mut entries = self.entries();
        let entry = entries.get_mut(&key)?;
        entry.is_in_use = true;
        Some(entry.runs.clone())
    }

    /// Tells a new run from all others, in the keys of its callers' jobs.
    fn stamp(&self, report: &mut Report) {
        self.made.fetch_add(1, Ordering::Relaxed);
        report.stamp = self.stamps.fetch_add(1, Ordering::Relaxed);
    }

    fn keep(&self, key: JobsKey, runs: Vec<(T, Report)>, reliances: Reliances) {
        self.entries().insert(key, Entry { runs, reliances, is_in_use: true });
    }
}

impl<'a> Analysis<'a> {
    /// As [`Self::launches`], but takes the runs that still hold from earlier checks, and keeps the new ones.
    pub fn launches_again<T>(&self, items: &[Vec<Decl<'a>>], kept: &KeptRuns<T>, conclude: Conclude<T>) -> Outcomes<T>
    where
        T: Clone + Movable + Send,
    {
        let results = Cloakroom::new();
        let finish: Finish<Ticket> = &|run, observations| results.leave(run.conclude(observations, conclude));
        let provide: Provide = &|jobs, make| {
            let key = JobsKey::new(self.semantics.program, jobs);
            if let Some(runs) = kept.recall(key) {
                return runs.into_iter().map(|(result, report)| (Ok(results.leave(result)), report)).collect();
            }
            let recording = Recording::start();
            jobs.iter().for_each(|(job, _)| note_given(job));
            let (mut runs, reliances) = (make(), recording.finish());
            runs.iter_mut().for_each(|(_, report)| kept.stamp(report));
            let copies = runs.iter().map(|(ticket, report)| Some((results.copy(ticket.ok()?)?, report.clone())));
            if let Some(copies) = copies.collect::<Option<_>>().filter(|_| !(self.is_cancelled)()) {
                kept.keep(key, copies, reliances);
            }
            runs
        };
        results.collect(self.schedule(items, Goal::Launches, finish, provide))
    }
}
