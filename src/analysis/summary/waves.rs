//! Schedules the runs: all the functions that launch, then all their callers, then those callers' callers.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Task;
use super::callers::Callers;
use super::job::{Edge, Goal, Job, Lead, Listing, Open, Report, Stage, item_id, listing};
use super::kin::{KinRuns, families};
use super::task::Observation;
use super::tickets::{Cloakroom, Outcomes, Ticket};
use crate::analysis::{Analysis, Interpreter};
use crate::facts::{Facts, KernelId, Reason};
use crate::limits::Limit;
use crate::limits::analysis::{CALLERS_OF_WRITERS, KEPT_BODY_TOKENS, MANY_CALLERS};
use crate::order::Order;
use crate::parallel;
use crate::project::Decl;
use crate::semantics::{DeclKey, site_key};
use crate::source::FileId;

/// Turns a run's facts into something that outlives them. It is given the functions that the run went through, with
/// one that launches first.
pub type Conclude<'c, T> = &'c (dyn Fn(&[Decl], Facts) -> T + Sync);

pub(super) type Finish<'c, T> = &'c (dyn for<'r> Fn(Interpreter<'r>, Vec<Observation<'r>>) -> T + Sync);

type Runs = Vec<(Result<Ticket, FileId>, Report)>;

/// Gives the runs of a family's jobs, by making them or otherwise.
pub(super) type Provide<'c> = &'c (dyn Fn(&[(&Job, &Stage)], &dyn Fn() -> Runs) -> Runs + Sync);

impl<'a> Analysis<'a> {
    /// Analyses the launches of some items, each given as every unit that reads it sees it.
    pub fn launches<T: Send>(&self, items: &[Vec<Decl<'a>>], conclude: Conclude<T>) -> Outcomes<T> {
        self.follow(items, Goal::Launches, &|interpreter, observations| interpreter.conclude(observations, conclude))
    }

    /// Runs the kernels of some items that are not among those read, each under an unknown launch.
    pub fn unlaunched_kernels<T: Send>(
        &self,
        items: &[Vec<Decl<'a>>],
        read: &FxHashSet<KernelId>,
        conclude: Conclude<T>,
    ) -> Outcomes<T> {
        self.follow(items, Goal::KernelsBut(read), &|interpreter, observations| {
            interpreter.conclude(observations, conclude)
        })
    }

    pub(super) fn follow<'s, T: Send>(
        &'s self,
        items: &[Vec<Decl<'s>>],
        goal: Goal<'s>,
        finish: Finish<T>,
    ) -> Outcomes<T> {
        let results = Cloakroom::new();
        let finish: Finish<Ticket> = &|interpreter, observations| results.leave(finish(interpreter, observations));
        results.collect(self.schedule(items, goal, finish, &|_, make| make()))
    }

    pub(super) fn schedule<'s>(
        &'s self,
        items: &[Vec<Decl<'s>>],
        goal: Goal<'s>,
        finish: Finish<Ticket>,
        provide: Provide,
    ) -> Outcomes<Ticket> {
        Waves { analysis: self, goal, finish, provide }.schedule(items)
    }
}

struct Waves<'a, 'c> {
    analysis: &'a Analysis<'a>,
    goal: Goal<'a>,
    finish: Finish<'c, Ticket>,
    provide: Provide<'c>,
}

/// What the runs of one level gave.
#[derive(Default)]
struct Wave<'a> {
    outcomes: Outcomes<Ticket>,
    open: Vec<Arc<Open<'a>>>,
    settled: Vec<Listing>,
}

impl<'a> Wave<'a> {
    fn absorb(&mut self, other: Self) {
        self.outcomes.extend(other.outcomes);
        self.open.extend(other.open);
        self.settled.extend(other.settled);
    }

    fn add(&mut self, job: &Arc<Job<'a>>, outcome: Result<Ticket, FileId>, report: &mut Report) {
        self.outcomes.push(outcome);
        self.settled.extend(&report.settled);
        if !report.leads.is_empty() {
            let (leads, steps, stamp) = (std::mem::take(&mut report.leads), report.steps, report.stamp);
            let passed: FxHashSet<_> = leads.iter().flat_map(|lead| &lead.links).map(|link| link.0).collect();
            let chain = job.chain().into_iter().filter(|&(decl, _)| passed.contains(&item_id(decl))).collect();
            self.open.push(Arc::new(Open { job: Arc::clone(job), leads, steps, stamp, chain }));
        }
    }
}

impl<'a> Waves<'a, '_> {
    fn schedule(&self, items: &[Vec<Decl<'a>>]) -> Outcomes<Ticket> {
        let mut wave = Wave::default();
        self.map(items, |views| self.start(views)).into_iter().for_each(|started| wave.absorb(started));
        let (mut outcomes, mut settled, mut unreached) = (Vec::new(), FxHashSet::default(), Vec::new());
        loop {
            outcomes.append(&mut wave.outcomes);
            settled.extend(wave.settled);
            if wave.open.is_empty() {
                break;
            }
            wave = self.next(&wave.open, &mut unreached);
        }
        // A launch that its callers never reach is still listed, but adds nothing to those that they do reach.
        let mut last_resorts = Vec::new();
        // Nor does a further overload of a wrapper, for a call that is listed.
        let mut calls: FxHashSet<Edge> = settled.iter().filter_map(|&(_, call)| call).collect();
        for (open, position) in unreached {
            let lead = &open.leads[position];
            let own @ (_, call) = listing(lead.site, &lead.edges, lead.is_wrapper);
            if settled.insert(own) && call.is_none_or(|call| calls.insert(call)) {
                let reason = Reason::Unused(open.job.root.name());
                let stage =
                    Stage::Closing { routes: FxHashSet::from_iter([lead.link().1]), reason, is_unreached: true };
                last_resorts.push((Arc::clone(&open.job), stage));
            }
        }
        let last_resorts = Vec::from_iter(last_resorts.iter().map(|(job, stage)| (&**job, stage)));
        outcomes.extend(self.run_all(&last_resorts).into_iter().map(|(outcome, _)| outcome));
        outcomes
    }

    /// A search for writes starts in the middle of another run, whose thread must not take on other work meanwhile.
    fn map<I: Sync, R: Send>(&self, items: &[I], work: impl Fn(&I) -> R + Sync) -> Vec<R> {
        let unless_cancelled = |item: &I| (!(self.analysis.is_cancelled)()).then(|| work(item));
        let results = match self.goal {
            Goal::Writes { .. } => items.iter().map(unless_cancelled).collect(),
            _ => parallel::map(items, unless_cancelled),
        };
        results.into_iter().map_while(|result| result).collect()
    }

    /// The results are in the order of the jobs, and are none once the check has been cancelled.
    fn run_all(&self, jobs: &[(&Job<'a>, &Stage)]) -> Runs {
        let run_family = |members: &Vec<usize>| {
            let runs = self.run_kin(&Vec::from_iter(members.iter().map(|&position| jobs[position])));
            Vec::from_iter(members.iter().copied().zip(runs))
        };
        let families = families(jobs.iter().map(|(job, _)| job.root));
        let mut results = Vec::from_iter(self.map(&families, run_family).into_iter().flatten());
        results.order_by(|&(position, _)| position);
        let is_whole = results.len() == jobs.len();
        results.into_iter().filter(|_| is_whole).map(|(_, result)| result).collect()
    }

    fn run_kin(&self, jobs: &[(&Job<'a>, &Stage)]) -> Runs {
        (self.provide)(jobs, &|| {
            let mut kin = KinRuns::default();
            let run = |&(job, stage): &(&Job<'a>, &Stage)| {
                let (outcome, report) = self.run(job, stage, &kin);
                kin.add(&report.variants);
                (outcome, report)
            };
            jobs.iter().take_while(|_| !(self.analysis.is_cancelled)()).map(run).collect()
        })
    }

    fn run(&self, job: &Job<'a>, stage: &Stage, kin: &KinRuns) -> (Result<Ticket, FileId>, Report) {
        let run = || {
            let is_long = job.level > 1 && job.root.code().len() > KEPT_BODY_TOKENS;
            let (arena, body) = (Bump::new(), is_long.then(|| job.root.unkept_body()).flatten());
            let mut interpreter = Interpreter::new(self.analysis, &arena, job.root, Task::new(job, stage, kin));
            let (observations, report) = interpreter.run(body.as_ref());
            ((self.finish)(interpreter, observations), report)
        };
        match catch_unwind(AssertUnwindSafe(run)) {
            Ok((outcome, report)) => (Ok(outcome), report),
            Err(_) => (Err(job.root.chunk().file), Report { gave_up: Some(Limit::AnalysisWork), ..Report::default() }),
        }
    }

    /// Runs an item once for each way that its units make it differ.
    fn start(&self, views: &[Decl<'a>]) -> Wave<'a> {
        let (mut wave, mut done) = (Wave::default(), Vec::<(Decl, FxHashSet<usize>)>::new());
        for &view in views {
            let own = || view.unit.modules.iter().map(|module| Arc::as_ptr(module).addr());
            let has_all = |used: &FxHashSet<usize>| own().filter(|module| used.contains(module)).count() == used.len();
            if done.iter().any(|(other, used)| std::ptr::eq(other.module, view.module) && has_all(used)) {
                continue;
            }
            let job = Arc::new(Job::first(view, self.goal));
            let Some((outcome, mut report)) = self.run_kin(&[(&job, &Stage::First)]).pop() else { break };
            wave.add(&job, outcome, &mut report);
            let misses_a_site = || view.sites().any(|site| !report.seen.contains(&site_key(view.chunk(), site)));
            if matches!(self.goal, Goal::Launches) && report.gave_up.is_none() && misses_a_site() {
                let stage = Stage::DeadCode { seen: report.seen, limit_met: report.limit_met };
                wave.outcomes.extend(self.run_kin(&[(&job, &stage)]).pop().map(|(outcome, _)| outcome));
            }
            let used = view.unit.modules.iter().filter(|module| report.files_used.contains(&module.chunk.file));
            done.push((view, used.map(|module| Arc::as_ptr(module).addr()).collect()));
        }
        wave
    }

    /// Runs the callers of the open functions, and closes the leads that those do not settle.
    fn next(&self, open: &[Arc<Open<'a>>], unreached: &mut Vec<(Arc<Open<'a>>, usize)>) -> Wave<'a> {
        // Finding the callers of a widely used function costs as much as running them.
        let is_worth_asking = |callee: &Open| {
            !matches!(self.goal, Goal::Writes { .. })
                || self.analysis.semantics.files_naming(callee.job.root) <= 2 * CALLERS_OF_WRITERS
        };
        let mut callers = self.map(open, |callee| match self.analysis.callers_on_route(callee, self.goal) {
            Some(direct) => Callers { direct, ..Callers::default() },
            None if is_worth_asking(callee) => self.analysis.callers(callee.job.root, self.goal),
            None => Callers::hidden(callee.job.root),
        });
        let count = callers.iter().map(|callers| callers.direct.len()).sum::<usize>();
        if matches!(self.goal, Goal::Writes { .. }) && count > CALLERS_OF_WRITERS {
            callers = open.iter().map(|callee| Callers::hidden(callee.job.root)).collect();
        }
        let (jobs, jobs_of) = self.jobs(open, &callers);
        if jobs.len() > MANY_CALLERS {
            self.analysis.semantics.program.drop_kept_tokens();
        }
        let (mut wave, mut reports) = (Wave::default(), Vec::new());
        let firsts = Vec::from_iter(jobs.iter().map(|job| (&**job, &Stage::First)));
        for (job, (outcome, mut report)) in jobs.iter().zip(self.run_all(&firsts)) {
            wave.add(job, outcome, &mut report);
            reports.push(report);
        }
        let mut closings: Vec<(&Job, Stage)> = Vec::new();
        for ((callee, callers), own_jobs) in open.iter().zip(&callers).zip(jobs_of) {
            let reports: Vec<&Report> = own_jobs.into_iter().filter_map(|job| reports.get(job)).collect();
            let shared_reason = self.analysis.reason_to_close(callee.job.root, callers, &reports);
            let mut routes_by_reason: Vec<(Reason, FxHashSet<u64>)> = Vec::new();
            for (position, lead) in callee.leads.iter().enumerate() {
                let Some(reason) = lead.end.filter(|_| !callers.direct.is_empty()).or(shared_reason) else {
                    let is_reached = reports.iter().any(|report| report.reached.contains(&lead.link()));
                    unreached.extend((!is_reached).then(|| (Arc::clone(callee), position)));
                    continue;
                };
                if routes_by_reason.iter().all(|(own, _)| *own != reason) {
                    routes_by_reason.push((reason, FxHashSet::default()));
                }
                routes_by_reason
                    .iter_mut()
                    .filter(|(own, _)| *own == reason)
                    .for_each(|(_, routes)| _ = routes.insert(lead.link().1));
            }
            let closing = |(reason, routes)| (&*callee.job, Stage::Closing { routes, reason, is_unreached: false });
            closings.extend(routes_by_reason.into_iter().map(closing));
        }
        for (outcome, report) in self.run_all(&Vec::from_iter(closings.iter().map(|(job, stage)| (*job, stage)))) {
            wave.outcomes.push(outcome);
            wave.settled.extend(report.settled);
        }
        wave
    }

    /// One job for each caller, and for each callee the positions of its callers' jobs.
    fn jobs(&self, open: &[Arc<Open<'a>>], callers: &[Callers<'a>]) -> (Vec<Arc<Job<'a>>>, Vec<Vec<usize>>) {
        let (mut jobs, mut positions) = (Vec::<Job>::new(), FxHashMap::<DeclKey, usize>::default());
        let add_callers = |(callee, callers): (&Arc<Open<'a>>, &Callers<'a>)| {
            let goes_on = callee.leads.iter().any(|lead: &Lead| lead.end.is_none());
            let add = |&root: &Decl<'a>| {
                let position = *positions.entry(root.into()).or_insert(jobs.len());
                if position == jobs.len() {
                    let unseen_calls = callers.unseen;
                    jobs.push(Job { level: callee.job.level + 1, unseen_calls, ..Job::first(root, self.goal) });
                }
                jobs[position].callees.push(Arc::clone(callee));
                jobs[position].tables.extend(&callers.tables);
                position
            };
            callers.direct.iter().filter(|_| goes_on).map(add).collect()
        };
        let jobs_of = open.iter().zip(callers).map(add_callers).collect();
        (jobs.into_iter().map(Arc::new).collect(), jobs_of)
    }
}
