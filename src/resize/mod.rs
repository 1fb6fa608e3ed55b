//! Whether an oversized launch can shrink, and the edits that shrink it.
//!
//! A survey finds the numbers behind the size. Each plan for changing them is then tried: every launch that it touches
//! must compute the same, every other use of the numbers must get the same value, and no rule may find anything new.

mod advice;
mod check;
mod places;
mod plan;
mod query;
mod survey;
mod trial;
mod users;
mod writing;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use crate::analysis::{Amendment, Analysis, Effort, Experiment, Kernels, Reading, Writes};
use crate::devices::Targets;
use crate::facts::{Facts, Verdict};
use crate::limits::resize::{ADVICE_WORK, EXPERIMENT_WORK, PLANS, ROUGH_PLANS};
use crate::project::Decl;
use crate::report::{Certainty, Excess, Finding};
use crate::semantics::Semantics;
use crate::source::{Sources, Span};
use crate::witness::versions::Doubt;
use advice::Obstacle;
use places::Scans;
use plan::Plan;
use survey::Surveyed;
use trial::Passed;
use users::Users;

/// One folder's program, with what its check found.
#[derive(Clone, Copy)]
pub struct Checked<'a> {
    pub semantics: &'a Semantics<'a>,
    pub sources: &'a Sources,
    pub targets: &'a Targets,
    pub launches: &'a [&'a Verdict],
    pub findings: &'a [Finding],
    pub effort: Effort,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
}

/// The findings that a smaller group could mend, with their advice, by their positions.
pub fn advise(checked: Checked) -> Vec<(usize, Finding)> {
    let shop = Workshop { checked, scans: Scans::default(), unchanged_writes: Arc::default(), spent: Cell::new(0) };
    let known = Known::default();
    let advised = |(position, finding)| {
        let case = shop.case(finding, &known).filter(|_| !(checked.is_cancelled)())?;
        Some((position, case.advised()))
    };
    checked.findings.iter().enumerate().filter_map(advised).collect()
}

/// What all the experiments on one folder share.
struct Workshop<'a> {
    checked: Checked<'a>,
    scans: Scans<'a>,
    /// What globals and members hold where no number is changed.
    unchanged_writes: Arc<Writes>,
    spent: Cell<usize>,
}

impl<'a> std::ops::Deref for Workshop<'a> {
    type Target = Checked<'a>;

    fn deref(&self) -> &Checked<'a> {
        &self.checked
    }
}

/// Many findings share one constant, and so what is learnt of it.
#[derive(Default)]
struct Known<'a> {
    users: RefCell<FxHashMap<Span, Result<Rc<Users<'a>>, Obstacle>>>,
    /// By the functions that launch, and those on the way to them.
    surveys: RefCell<FxHashMap<[Vec<Span>; 2], Surveyed>>,
    trials: RefCell<FxHashMap<Vec<Amendment>, Result<Passed, Obstacle>>>,
}

/// One finding, and the way to its launch.
struct Case<'a, 'k> {
    shop: &'k Workshop<'a>,
    known: &'k Known<'a>,
    finding: &'a Finding,
    excess: Excess,
    launch: &'a Verdict,
    /// The function that holds the launch, as some units see it.
    start: Vec<Decl<'a>>,
    /// The functions that the finding's labels lie in.
    route: Vec<Decl<'a>>,
}

impl<'a> Workshop<'a> {
    fn case<'k>(&'k self, finding: &'a Finding, known: &'k Known<'a>) -> Option<Case<'a, 'k>> {
        let excess = finding.excess?;
        let around = self.launches.iter().filter(|launch| launch.listed.span.contains(finding.place.span));
        let launch = around.min_by_key(|launch| launch.listed.span.range().len())?;
        let files = Vec::from_iter(finding.spans().map(|span| span.file));
        let start = self.views_at(launch.wrapped.unwrap_or(launch.listed.span), &files);

        let mut route = Vec::new();
        let in_code = finding.spans().filter(|&span| matches!(self.macro_at(span), Ok(None)));
        let holders = in_code.filter_map(|span| self.views_at(span, &files).into_iter().next());
        holders.for_each(|holder| holder.add_to(&mut route));
        Some(Case { shop: self, known, finding, excess, launch, start, route })
    }

    /// Runs the launches of some functions, and gives what each run concludes.
    fn run<T: Send>(
        &self,
        experiment: &Experiment,
        starts: &[Vec<Decl<'a>>],
        conclude: &(dyn Fn(&Facts) -> T + Sync),
    ) -> Result<Vec<T>, Obstacle> {
        if self.spent.get() > ADVICE_WORK {
            return Err(Obstacle::TooManyTrials);
        }
        // Whether the total goes over does not depend on the order of the runs.
        let (spent, is_cancelled) = (AtomicUsize::new(0), self.is_cancelled);
        let is_spent = || spent.load(Ordering::Relaxed) > EXPERIMENT_WORK;
        let is_over = || is_spent() || is_cancelled();
        let writes =
            if experiment.reading == Reading::Survey { Arc::clone(&self.unchanged_writes) } else { Arc::default() };
        let analysis = Analysis::new(self.semantics, Kernels::Run, self.effort, &is_over).trying(experiment, writes);
        let outcomes = analysis.launches(starts, &|_, facts| {
            let outcome = conclude(&facts);
            spent.fetch_add(facts.resizing.work.get(), Ordering::Relaxed);
            outcome
        });
        self.spent.update(|before| before + spent.load(Ordering::Relaxed).min(EXPERIMENT_WORK));
        if is_spent() {
            return Err(Obstacle::TooMuchWork);
        }
        outcomes.into_iter().map(|outcome| outcome.map_err(|_| Obstacle::NotRun)).collect()
    }
}

impl Case<'_, '_> {
    fn advised(&self) -> Finding {
        // With no plan to try, a survey could only serve a check before the launch.
        if let Some(unread) = self.launch.unread.filter(|_| self.finding.certainty != Certainty::Possible) {
            return self.with_obstacle(None, Obstacle::Unread(unread));
        }
        let own = match self.own_survey() {
            Ok(own) => own,
            Err(obstacle) => return self.with_obstacle(None, obstacle),
        };
        if let Some(unread) = self.launch.unread {
            return self.with_obstacle(Some(&own), Obstacle::Unread(unread));
        }
        let mut obstacles = Vec::new();
        let plans = self.plans(&own).flat_map(|plans| match plans {
            Ok(plans) => plans.into_iter().map(Ok).collect(),
            Err(obstacle) => vec![Err(obstacle)],
        });
        for plan in plans.take(PLANS) {
            match plan.and_then(|plan| Ok((self.attempt(&plan)?, plan))) {
                Ok((passed, plan)) => return self.with_fix(&own, &plan, &passed),
                Err(obstacle) => obstacles.push(obstacle),
            }
            let doubts =
                obstacles.iter().filter(|it| matches!(it, Obstacle::Doubt { doubt: Doubt::Rough(_), .. })).count();
            if doubts >= ROUGH_PLANS || obstacles.last().is_some_and(Obstacle::meets_every_plan) {
                break;
            }
        }
        if obstacles.is_empty() && own.is_stored {
            obstacles.push(Obstacle::Stored);
        }
        self.with_obstacle(Some(&own), Obstacle::most_telling(obstacles))
    }

    /// A plan that passes for one launch may still leave another too large.
    fn attempt(&self, plan: &Plan) -> Result<Passed, Obstacle> {
        let passed = self.tried(plan)?;
        if passed.leaves(self.finding) { Err(Obstacle::StillTooLarge) } else { Ok(passed) }
    }

    fn tried(&self, plan: &Plan) -> Result<Passed, Obstacle> {
        let mut trials = self.known.trials.borrow_mut();
        trials.entry(plan.amendments.clone()).or_insert_with(|| self.try_plan(plan)).clone()
    }
}
