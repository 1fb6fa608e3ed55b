//! Turns what a model saw at a launch into an observation.

use super::job::{Goal, Stage};
use super::kin::Variant;
use super::route::{Approach, hash};
use super::task::{Outlook, Seen};
use crate::analysis::Interpreter;
use crate::analysis::eval::{Frame, Role};
use crate::analysis::trail::{Note, Spot, Step, steps};
use crate::analysis::value::{Operand, Value};
use crate::atom::Atom;
use crate::facts::{Call, ExactUse, Instance, Size, Standing};
use crate::ir::At;
use crate::limits::analysis::OBSERVATION_STEPS;
use crate::project::Unit;
use crate::report::Api;
use crate::semantics::site_key;
use crate::syntax::{Dialect, Site, SiteKind};

/// How a launch shows among the tokens.
#[derive(Clone, Copy)]
pub enum Marker {
    At(usize),
    /// It is a call or an `nd_range` that ends where the launch does.
    EndOf(At),
    /// It is a `parallel_for`, whose range ends at the given token.
    Submit(usize),
}

#[derive(Clone)]
pub struct Sighting<'a> {
    pub instance: Instance,
    pub api: Api,
    /// The call of the function that holds the launch, and the function that makes that call.
    pub call: Option<(Spot<'a>, Atom)>,
    /// Its group size, or whether it runs at all, is up to its callers.
    pub needs_callers: bool,
    pub has_kernel: bool,
    /// A hash of the kernel and of all that it is given.
    pub(super) given: u64,
    /// That of its kernel, if it was run.
    pub(super) variant: Option<Variant>,
}

impl Sighting<'_> {
    pub fn of(instance: Instance, api: Api) -> Self {
        Self { instance, api, call: None, needs_callers: false, has_kernel: false, given: 0, variant: None }
    }

    /// Equal for launches that every caller makes the same.
    pub fn likeness(&self, is_wrapper: bool) -> u64 {
        let Instance { block, grid, conditions, local_memory, .. } = &self.instance;
        let bytes: Vec<_> = local_memory.iter().map(|allocation| allocation.bytes).collect();
        hash((
            block.axes,
            grid.axes,
            conditions,
            bytes,
            self.given,
            self.call.filter(|_| is_wrapper).map(|(call, _)| call.span()),
        ))
    }

    pub fn standing(&self, stage: &Stage) -> Standing {
        match stage {
            Stage::DeadCode { .. } => Standing::Dead,
            Stage::Closing { is_unreached: true, .. } if self.needs_callers => Standing::Dead,
            _ => Standing::Judged,
        }
    }
}

pub fn api_in(dialect: Dialect) -> Api {
    match dialect {
        Dialect::Hip => Api::Hip,
        Dialect::Sycl => Api::Sycl,
        _ => Api::Cuda,
    }
}

pub fn api_of(site: &Site, unit: &Unit) -> Api {
    match site.kind {
        SiteKind::Pragma => Api::OpenMp,
        SiteKind::NdRange | SiteKind::Submit => Api::Sycl,
        SiteKind::Call(entry) if entry.is_sycl() => Api::Sycl,
        _ if unit.dialect == Dialect::Hip => Api::Hip,
        _ => Api::Cuda,
    }
}

impl<'a> Interpreter<'a> {
    /// Whether a launch in the running code could be one to observe.
    pub fn may_observe(&self) -> bool {
        matches!(self.task.job.goal, Goal::Launches) && self.frame().role != Role::Helper && !self.is_on_device()
    }

    pub fn api(&self) -> Api {
        api_in(self.decl().unit.dialect)
    }

    /// A size, read from a `dim3`, a range or an integer.
    pub fn size(&mut self, extent: Value<'a>, at: At) -> Size {
        let axes = self.axes(extent, at);
        let is_passed = axes[0].trail.is_some_and(Step::has_passed);
        Size {
            axes: axes.map(|axis| axis.term),
            span: self.span(at),
            is_passed,
            trail: self.labels(axes.map(|axis| axis.trail)),
            makings: self.makings(axes),
        }
    }

    pub fn instance(&mut self, grid: Operand<'a>, block: Operand<'a>) -> Instance {
        let mut instance = Instance::new(self.size(grid.value, grid.at), self.size(block.value, block.at));
        for step in steps(self.axes(grid.value, grid.at).map(|axis| axis.trail)) {
            if let Note::Rounded(source) = step.note {
                instance.conversions.push(self.conversion(source, ExactUse::GridSize, self.spot(grid.at), None));
            }
        }
        instance.id_range = self.decl().unit.sycl.id_range;
        instance
    }

    /// Whether the tokens show a launch that ends where some code does.
    pub fn is_site(&self, at: At) -> bool {
        self.decl().sites().any(|site| site.tokens.end == at.tokens().end)
    }

    /// How the run got to a launch in the running code, if it is to be observed.
    pub fn approach_launch(&mut self, marker: Marker, at: At) -> Option<Approach<'a>> {
        if !self.may_observe() {
            return None;
        }
        self.note_followed_call();
        let (item, end) = (self.decl(), at.tokens().end);
        let site = item.sites().find(|site| match marker {
            Marker::At(marker) => site.marker == marker,
            Marker::EndOf(whole) => site.kind != SiteKind::Submit && site.tokens.end == whole.tokens().end,
            Marker::Submit(_) => site.kind == SiteKind::Submit && site.tokens.end == end,
        });
        let start = site.map_or(usize::MAX, |site| site.tokens.start).min(at.tokens().start);
        let shown = start..if let Marker::Submit(range_end) = marker { range_end } else { end };
        let chunk = item.chunk();
        let key = site
            .map_or_else(|| (chunk.outer_span(shown.clone()), chunk.span(shown.clone())), |site| site_key(chunk, site));
        self.approach(key, chunk.outer_span(shown))
    }

    /// Observes a launch, and returns its number among the observations.
    pub fn sight(&mut self, approach: Approach<'a>, mut instance: Instance, api: Api) -> u32 {
        // Each condition is copied, and searched by later questions, for about a quarter of a step.
        self.budget.charge(OBSERVATION_STEPS + self.state.path().len() / 4 + 4 * self.call_depth());
        let with_callers = || self.frames().zip(self.frames().skip(1));
        let call_from = |(frame, caller): (&Frame, &Frame)| {
            let caller_code = caller.decl.chunk().outer_span(caller.decl.item().tokens.clone());
            Some(Call { label: frame.call_label()?, caller: caller.decl.name(), caller_code })
        };
        instance.calls = with_callers().filter_map(call_from).collect();
        let own_call = with_callers().find(|(frame, _)| frame.decl.is(self.decl()) && frame.call.is_some());
        let call = own_call.and_then(|(frame, caller)| Some((frame.call?, caller.decl.name())));
        let id = self.task.observe(
            approach,
            Seen::Launch(Box::new(Sighting { call, ..Sighting::of(instance, api) })),
            Outlook::Final,
        );
        self.review(id, Value::Void, &[]);
        id
    }

    /// Leaves it to the callers whether something is a launch.
    pub fn ask_callers(&mut self, approach: Approach<'a>) {
        if self.may_ask_callers() {
            self.task.observe(approach, Seen::Nothing, Outlook::Open);
        }
    }

    pub fn sighting(&mut self, id: u32) -> Option<&mut Sighting<'a>> {
        match &mut self.task.observation(id)?.seen {
            Seen::Launch(launch) => Some(launch),
            _ => None,
        }
    }

    /// An observed `nd_range`, or a copy of it if a kernel has taken that one.
    pub fn unsubmitted(&mut self, id: u32) -> Option<u32> {
        let launch = self.sighting(id)?;
        if !launch.has_kernel {
            return Some(id);
        }
        let mut copy = Box::new(launch.clone());
        (copy.instance.kernel, copy.has_kernel, copy.variant) = (None, false, None);
        let approach = self.task.observation(id)?.approach.clone();
        Some(self.task.observe(approach, Seen::Launch(copy), Outlook::Final))
    }

    /// Takes back an observed `nd_range`, whose launch is where it is submitted.
    pub fn withdraw(&mut self, id: u32) {
        if let Some(observation) = self.task.observation(id) {
            (observation.seen, observation.outlook) = (Seen::Nothing, Outlook::Final);
        }
    }

    /// Only the callers know what becomes of an `nd_range` that the root returns.
    pub(super) fn note_returned(&mut self, value: Value<'a>) {
        if let Value::Either(either) = value {
            return either.arms.into_iter().for_each(|arm| self.note_returned(arm));
        }
        if let (true, Some(id)) = (self.may_ask_callers(), self.observation_of_range(value))
            && let Some(observation) = self.task.observation(id)
        {
            observation.outlook = Outlook::Open;
        }
    }
}
