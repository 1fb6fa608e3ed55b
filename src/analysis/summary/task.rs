//! One run's part of the work: what it follows, and what it has observed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::{Edge, Goal, Job, Lead, Link, Report, Stage};
use super::kernels::{KernelRun, KernelSite};
use super::kin::KinRuns;
use super::route::Approach;
use super::sighting::Sighting;
use super::together::Stores;
use super::watch::Write;
use crate::analysis::address;
use crate::analysis::trail::Trail;
use crate::analysis::value::Closure;
use crate::atom::Atom;
use crate::domain::Term;
use crate::facts::Reason;
use crate::limits::Limit;
use crate::limits::analysis::FRUITLESS_STEPS;
use crate::project::Decl;
use crate::source::Span;

pub struct Observation<'a> {
    pub(super) id: u32,
    pub(super) approach: Approach<'a>,
    pub(super) seen: Seen<'a>,
    pub(super) outlook: Outlook,
}

pub(super) enum Seen<'a> {
    Launch(Box<Sighting<'a>>),
    Write(Write<'a>),
    /// Only the callers can tell whether this is a launch, or it has turned out to be part of another.
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outlook {
    Final,
    /// The callers may tell more.
    Open,
    /// They may, but too many levels of them have been asked.
    Spent,
}

pub struct Task<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) stage: &'a Stage,
    pub(super) kin: &'a KinRuns,
    /// The functions that the root is run to call.
    pub(super) tops: Vec<Decl<'a>>,
    pub(super) top_names: FxHashSet<Atom>,
    /// Those and the functions under them, with their levels.
    pub(super) chain: Vec<(Decl<'a>, usize)>,
    /// The names of all those, of the other callees on the way, and of the tables or the variable that is watched.
    pub(super) names: FxHashSet<Atom>,
    pub(super) leads: FxHashMap<Link, &'a Lead>,
    pub(super) links: FxHashSet<Link>,
    pub(super) edges: FxHashSet<Edge>,

    pub(super) observations: Vec<Observation<'a>>,
    pub(super) observations_made: u32,
    pub(super) report: Report,
    /// The root's token after which it neither launches nor names anything that is followed.
    pub(super) horizon: usize,
    /// The lambdas that matter, and that nothing has called yet or that unseen code may call again.
    pub(super) uncalled: Vec<&'a Closure<'a>>,
    /// For each helper, the steps of those calls that told nothing.
    fruitless: FxHashMap<HelperUse, usize>,
    /// The runs so far, each with its observation.
    pub(super) kernel_runs: FxHashMap<KernelSite, Vec<(KernelRun, u32)>>,
    pub(super) settled_trails: FxHashMap<Term, Trail<'a>>,
    pub(super) settled_stores: FxHashMap<Term, Stores>,
}

impl<'a> Task<'a> {
    pub(super) fn new(job: &'a Job<'a>, stage: &'a Stage, kin: &'a KinRuns) -> Self {
        let live = || job.callees.iter().flat_map(|callee| &callee.leads).filter(|lead| lead.end.is_none());
        let tops: Vec<Decl> = job.callees.iter().map(|callee| callee.job.root).collect();
        let edges: FxHashSet<Edge> = live().flat_map(|lead| &lead.edges).copied().collect();
        let watched = if let Goal::Writes { variable, .. } = job.goal { Some(variable.name()) } else { None };
        let declared = tops.iter().chain(&job.tables).map(|decl| decl.name());
        let (observations, observations_made, report, uncalled, fruitless, kernel_runs, settled_trails, settled_stores) =
            Default::default();
        Self {
            job,
            stage,
            kin,
            top_names: tops.iter().map(|top| top.name()).collect(),
            names: declared.chain(edges.iter().map(|edge| edge.1)).chain(watched).collect(),
            tops,
            chain: job.chain(),
            leads: live().map(|lead| (lead.link(), lead)).collect(),
            links: live().flat_map(|lead| &lead.links).copied().collect(),
            edges,
            observations,
            observations_made,
            report,
            horizon: usize::MAX,
            uncalled,
            fruitless,
            kernel_runs,
            settled_trails,
            settled_stores,
        }
    }

    pub fn enters_dead_code(&self) -> bool {
        matches!(self.stage, Stage::DeadCode { .. }) || matches!(self.job.goal, Goal::KernelsBut(_))
    }

    pub(super) fn level_of(&self, function: Decl) -> Option<usize> {
        self.chain.iter().find(|(own, _)| own.is(function)).map(|&(_, level)| level)
    }

    pub fn is_top(&self, name: Atom) -> bool {
        self.top_names.contains(&name)
    }

    /// Whether a call of a top has taken more work than one may. Its launches will then be listed for any arguments.
    pub fn has_outrun(&self, name: Atom) -> bool {
        self.report.lost.contains(&(name, Reason::Limit(Limit::CallWork)))
    }

    /// Whether the calls that a global's initialiser names are followed, as the root's are.
    pub fn starts_from(&self, variable: Decl) -> bool {
        let is_named = variable.name() == self.job.root.name() || self.names.contains(&variable.name());
        is_named && self.chain.iter().map(|(decl, _)| decl).chain(&self.job.tables).any(|decl| decl.is(variable))
    }

    pub fn observed(&self) -> usize {
        self.observations.len()
    }

    pub fn drop_observations(&mut self, first: usize) {
        self.observations.truncate(first);
    }

    pub(super) fn observation(&mut self, id: u32) -> Option<&mut Observation<'a>> {
        let position = self.observations.binary_search_by_key(&id, |observation| observation.id).ok()?;
        self.observations.get_mut(position)
    }

    pub(super) fn observe(&mut self, approach: Approach<'a>, seen: Seen<'a>, outlook: Outlook) -> u32 {
        self.observations_made += 1;
        self.observations.push(Observation { id: self.observations_made, approach, seen, outlook });
        self.observations_made
    }

    pub fn note_used(&mut self, decls: &[Decl]) {
        if self.job.level == 1 {
            self.report.files_used.extend(decls.iter().map(|decl| decl.chunk().file));
        }
    }

    pub fn note_spelling(&mut self, string: Span) {
        self.report.strings_read.insert(string);
    }

    pub fn is_too_costly(&self, helper: HelperUse) -> bool {
        self.fruitless.get(&helper).is_some_and(|&steps| steps > FRUITLESS_STEPS)
    }

    pub fn note_fruitless(&mut self, helper: HelperUse, steps: usize) {
        *self.fruitless.entry(helper).or_default() += steps;
    }

    pub fn uncalled_count(&self) -> usize {
        self.uncalled.len()
    }

    pub fn note_called(&mut self, closure: &Closure) {
        self.uncalled.retain(|other| !std::ptr::eq(other.lambda, closure.lambda));
    }

    pub fn note_may_be_called(&mut self, closure: &'a Closure<'a>) {
        if closure.matters && !closure.is_kernel() && self.uncalled.iter().all(|other| !std::ptr::eq(*other, closure)) {
            self.uncalled.push(closure);
        }
    }
}

/// A helper, with which of its arguments are integers that we know something of: it may hand those on, and be of no
/// help for a tensor or for what an unseen call gave.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct HelperUse {
    item: usize,
    integers: u32,
}

impl HelperUse {
    pub fn of(helper: Decl, are_known_integers: impl Iterator<Item = bool>) -> Self {
        let integers = are_known_integers.fold(0, |bits, is_known| bits << 1 | u32::from(is_known));
        Self { item: address(helper.item()), integers }
    }
}
