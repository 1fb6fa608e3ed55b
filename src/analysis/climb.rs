//! From a function to its callers. A function is first run with unknown parameters. What it leaves open is looked at
//! again from each caller, so that every call and instantiation keeps its own whole tuple of arguments.

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use ustr::Ustr;

use super::Interpreter;
use super::flow::Target;
use super::launch::Sighting;
use super::trail::Trail;
use super::value::{Closure, Int, Key, Ty, Value};
use crate::domain::{Depends, Rounding, Term};
use crate::facts::{Facts, Reason};
use crate::ir::At;
use crate::limits::Limit;
use crate::project::{Decl, Program};
use crate::source::Span;
use crate::syntax::{ItemKind, asks_grid_limit, is_device_word};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kernels {
    #[default]
    Run,
    /// Also collect what pairs them with their ports.
    Compare,
}

#[derive(Clone, Copy, Default)]
pub enum Goal<'a> {
    #[default]
    Launches,
    Writes(Decl<'a>, &'a [Key]),
}

/// A launch's outermost span, and where its telltale token is spelled.
pub type SiteKey = (Span, Span);

/// The group size, the kernel and the outermost call.
type KernelRun = ([Option<i128>; 3], Option<Ustr>, Option<Span>);

#[derive(Clone)]
pub struct Observation<'a> {
    pub site: Option<SiteKey>,
    pub launch: Option<Sighting<'a>>,
    pub written: Option<Int<'a>>,
    pub conditions: Vec<Term>,
    /// The callers may tell more.
    pub is_open: bool,
}

#[derive(Default)]
pub struct Run<'a> {
    pub kernels: Kernels,
    pub goal: Goal<'a>,
    /// The item whose launches or writes are observed.
    pub subject: Option<Decl<'a>>,
    /// The subject and the callers climbed so far. They are always entered.
    pub chain: Vec<Decl<'a>>,
    pub may_climb: bool,
    pub enters_dead_code: bool,
    pub observations: Vec<Observation<'a>>,
    /// A function of the chain was handed to code that we do not follow.
    pub has_escaped: bool,
    /// One was named other than to call it. If no call through a value follows, it has escaped.
    pub took_address: bool,
    pub called_through_value: bool,
    /// The helpers that did not finish within their share of work.
    pub too_costly: FxHashSet<Span>,
    /// The token of the running item after which it neither launches nor mentions the chain.
    pub horizon: usize,
    /// The step at which the current run began.
    pub first_step: usize,
    pub limit_met: Option<Limit>,
    pub site_spans: FxHashMap<SiteKey, Span>,
    /// The lambdas that bear on the goal and that nothing has called yet.
    pub uncalled: Vec<&'a Closure<'a>>,
    pub opted_in: Vec<Ustr>,
    pub wrappers: FxHashSet<SiteKey>,
    /// By launch and by the call that led to it.
    pub kernel_runs: FxHashMap<(SiteKey, Option<Span>), Vec<KernelRun>>,
    pub joined_writes: FxHashMap<(Span, Vec<Key>), Option<Int<'a>>>,
    pub settled_trails: FxHashMap<Term, Trail<'a>>,
    /// The modules that names were found in.
    pub modules_used: FxHashSet<usize>,
}

/// Analyses one item, given as each unit that reads it sees it.
pub fn analyse<'a>(program: &'a Program<'a>, views: &[Decl<'a>], kernels: Kernels) -> Facts {
    let arena = Bump::new();
    let Some(&first) = views.first() else { return Facts::default() };
    let mut interpreter = Interpreter::new(program, &arena, first, kernels);
    let mut observations = Vec::new();
    let mut done: Vec<(Decl, FxHashSet<usize>)> = Vec::new();
    for &view in views {
        let has_all = |used: &FxHashSet<usize>| {
            view.unit.modules.iter().filter(|module| used.contains(&std::sync::Arc::as_ptr(module).addr())).count()
                == used.len()
        };
        if done.iter().any(|(other, used)| std::ptr::eq(other.module, view.module) && has_all(used)) {
            continue;
        }
        let (found, used) = interpreter.observe_launches(view);
        observations.extend(found);
        done.push((view, used));
    }
    interpreter.into_facts(views, observations)
}

impl<'a> Interpreter<'a> {
    fn observe_launches(&mut self, view: Decl<'a>) -> (Vec<Observation<'a>>, FxHashSet<usize>) {
        self.run.modules_used.clear();
        let mut found = self.observe(view, Goal::Launches).unwrap_or_default();
        let used = self
            .run
            .modules_used
            .iter()
            .copied()
            .filter(|&used| view.unit.modules.iter().any(|module| std::sync::Arc::as_ptr(module).addr() == used))
            .collect();
        let seen: FxHashSet<_> = found.iter().filter_map(|observation| observation.site).collect();
        if view.sites().any(|site| !seen.contains(&self.site_key(view, site))) {
            self.run.enters_dead_code = true;
            self.run.chain = vec![view];
            let dead = self.run_item(view, Reason::Unused(view.name()), false).unwrap_or_default();
            found.extend(
                dead.into_iter().filter(|observation| observation.site.is_none_or(|site| !seen.contains(&site))),
            );
            self.run.enters_dead_code = false;
        }
        (found, used)
    }

    /// What an item launches or writes, in every way that it is reached. `None` when the work limit ends it.
    pub(super) fn observe(&mut self, subject: Decl<'a>, goal: Goal<'a>) -> Option<Vec<Observation<'a>>> {
        (self.run.goal, self.run.subject) = (goal, Some(subject));
        self.run.chain.clear();
        self.climb(subject)
    }

    fn climb(&mut self, item: Decl<'a>) -> Option<Vec<Observation<'a>>> {
        self.run.chain.push(item);
        let observations = self.climb_from(item);
        self.run.chain.pop();
        observations
    }

    fn climb_from(&mut self, item: Decl<'a>) -> Option<Vec<Observation<'a>>> {
        const MOST_LEVELS: usize = 10;
        let name = item.name();
        let is_public = !item.item().internal && !item.has("inline");
        let outside = if is_public { Reason::NoCaller(name) } else { Reason::Unused(name) };
        if super::names::is_foreign(item) && self.run.chain.len() == 1 {
            return self.run_item(item, Reason::Unused(name), false);
        }
        if name == "main" {
            return self.run_item(item, Reason::CommandLine, false);
        }
        if item.has("__global__") && self.run.chain.len() == 1 && item.sites().next().is_none() {
            return self.run_item(item, Reason::NoCaller(name), false);
        }
        if item.item().kind == ItemKind::Instantiation {
            return self.run_item(item, Reason::NoCaller(name), false);
        }
        if self.run.chain.len() > MOST_LEVELS {
            return self.run_item(item, Reason::Limit(Limit::CallDepth), false);
        }
        let mut observations = self.run_item(item, Reason::HiddenCaller(name), true)?;
        let escaped_here = self.run.has_escaped;
        let open: FxHashSet<_> = observations
            .extract_if(.., |observation| observation.is_open)
            .map(|observation| observation.site)
            .collect();
        // A table that holds a function of the chain is followed to the code that reads it.
        if open.is_empty() && (item.is_function() || !self.run.took_address) {
            return Some(observations);
        }

        let callers = self.program.callers(item);
        let (mut from_callers, mut is_complete) = (Vec::new(), true);
        // Some work is held back, so that the item's own answer can still be had.
        let allowance = self.deadline.saturating_sub(self.steps) / 4 * 3;
        let finished = self.within(allowance, |this| {
            for &caller in &callers {
                let is_cycle = this.run.chain.iter().any(|climbed| climbed.is(caller));
                let found = if is_cycle { None } else { this.climb(caller) };
                is_complete &= found.is_some() && !this.run.has_escaped;
                from_callers.extend(
                    found
                        .into_iter()
                        .flatten()
                        .filter(|observation| open.contains(&observation.site) || !item.is_function()),
                );
            }
        });
        let reached: FxHashSet<_> = from_callers.iter().map(|observation| observation.site).collect();
        let reason = match () {
            () if finished.is_none() => Reason::Limit(Limit::AnalysisWork),
            () if !is_complete => Reason::HiddenCaller(name),
            () if callers.is_empty() => outside,
            () => Reason::Unused(name),
        };
        let is_missing = |site: &Option<SiteKey>| open.contains(site) && (!is_complete || !reached.contains(site));
        // A launch that its callers never reach is still listed, but adds nothing to those that they do reach.
        let is_dead = reason == Reason::Unused(name) && !callers.is_empty();
        if open.iter().any(is_missing) && !(is_dead && self.run.chain.len() > 1) {
            let own =
                self.run_item(item, reason, false)?.into_iter().filter(|observation| is_missing(&observation.site));
            observations.extend(own.map(|mut observation| {
                observation.launch.iter_mut().filter(|_| is_dead).for_each(Sighting::mark_unreached);
                observation
            }));
        }
        observations.extend(from_callers);
        self.run.has_escaped = escaped_here || !item.is_function() && !is_complete;
        Some(observations)
    }

    fn run_item(&mut self, item: Decl<'a>, parameters: Reason, may_climb: bool) -> Option<Vec<Observation<'a>>> {
        let mark = self.mark();
        (self.run.may_climb, self.run.has_escaped, self.run.took_address) = (may_climb, false, false);
        self.run.opted_in.clear();
        (self.run.first_step, self.run.called_through_value) = (self.steps, false);
        let mentions_chain = |&at: &usize| item.chunk().word(at).is_some_and(|word| self.is_in_chain(word));
        let is_by_name = self.run.chain.len() > 1
            && self.run.chain.iter().all(|climbed| climbed.is_function() && !climbed.name().starts_with("operator"));
        let is_own_run = self.run.chain.len() == 1 && matches!(self.run.goal, Goal::Launches);
        let last_of_interest = match is_own_run {
            true if item.code().any(|at| asks_grid_limit(item.chunk().text(at))) => None,
            true => item
                .code()
                .rev()
                .find(|&at| is_device_word(item.chunk().text(at)))
                .max(item.sites().last().map(|site| site.marker)),
            false => item.code().rev().find(mentions_chain).filter(|_| is_by_name),
        };
        self.run.horizon = last_of_interest.unwrap_or(usize::MAX);
        self.enter_from_outside(item, parameters);
        while let Some(closure) = self.run.uncalled.pop().filter(|_| !self.is_exhausted()) {
            self.is_alive = true;
            self.call_from_outside(closure);
        }
        self.rewind(mark);
        self.run.uncalled.clear();
        self.local_accessors.clear();
        let observations = std::mem::take(&mut self.run.observations);
        let is_lost = if item.is_function() {
            self.run.took_address
        } else {
            !self.run.took_address
                && self.run.chain.len() > 1
                && item.item().kind == ItemKind::Variable
                && !item.code().any(|at| item.chunk().is(at, b'('))
        };
        self.run.has_escaped |=
            is_lost && (observations.is_empty() || !self.run.called_through_value && self.run.chain.len() > 1);
        (!self.is_exhausted()).then_some(observations)
    }

    /// Whether what is seen here is new at this level: it came through the item that was last climbed from.
    pub(super) fn is_observing(&self) -> bool {
        let through = self.run.chain.iter().rev().skip(1).find(|climbed| climbed.is_function());
        self.is_alive && through.is_none_or(|&through| self.frames().any(|frame| frame.decl.is(through)))
    }

    pub(super) fn observe_write(&mut self, written: Int<'a>) {
        if self.is_observing() {
            let is_open = self.run.may_climb && self.terms.depends(written.term).contains(Depends::ARGUMENT);
            self.run.observations.push(Observation {
                site: None,
                launch: None,
                written: Some(written),
                conditions: self.path.clone(),
                is_open,
            });
        }
    }

    /// Whether the rest of the running item, from some code on, can no longer matter.
    pub(super) fn is_past_horizon(&self, at: At) -> bool {
        // Later code may use an `nd_range`, or handle what a grid that is rounded down leaves out.
        let rounds_down =
            |&count: &Term| self.terms.as_quotient(count).is_some_and(|tiles| tiles.rounding == Rounding::Down);
        let is_unfinished = |seen: &Observation| {
            self.run.chain.len() == 1
                && seen
                    .launch
                    .as_ref()
                    .is_some_and(|launch| !launch.has_kernel || launch.instance.grid.axes.iter().any(rounds_down))
        };
        let is_in_loop = || self.jump_targets.iter().any(|(target, _)| *target == Target::Continue);
        self.callers.len() == 1
            && self.device.is_none()
            && at.tokens().start > self.run.horizon
            && !self.run.took_address
            && self.run.uncalled.is_empty()
            && !is_in_loop()
            && !self.run.observations.iter().any(is_unfinished)
    }

    pub(super) fn is_in_chain(&self, name: Ustr) -> bool {
        self.run.chain.iter().any(|climbed| climbed.name() == name)
    }

    /// Notes that a value goes where we cannot follow it.
    pub(super) fn escape(&mut self, value: Value<'a>) {
        self.run.has_escaped |= self.holds_chain(value, 3);
    }

    pub(super) fn holds_chain(&self, value: Value<'a>, depth: usize) -> bool {
        let inner = |value| depth > 0 && self.holds_chain(value, depth - 1);
        match value {
            Value::Function(function) => self.is_in_chain(function.name),
            Value::Either(either) => either.arms.into_iter().any(|arm| self.holds_chain(arm, depth)),
            _ if matches!(value.ty(), Ty::Class(class) if self.run.chain.iter().any(|climbed| climbed.name() == "operator()" && climbed.item().scope.last() == Some(&class.decl.name()))) => {
                true
            }
            Value::Record(record) => record.fields.iter().any(|&(_, field)| inner(field)),
            Value::Pack(values) => values.iter().copied().any(inner),
            _ => false,
        }
    }
}
