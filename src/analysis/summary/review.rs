//! Whether the callers can tell more about a launch.

use super::task::{Outlook, Seen};
use crate::analysis::Interpreter;
use crate::analysis::value::{Record, Ty, Value};
use crate::domain::{Depends, Interval, Node, Term, Terms};
use crate::facts::{EXTENTS, Instance, UNBOUNDED};
use crate::limits::analysis::{COSTLY_STEPS, DETAIL_LEVELS, MEMORY_LEVELS};
use crate::report::Api;

/// Whether an argument is part of some terms' values, and does not only choose between them.
fn is_computed_from_arguments(terms: &Terms, roots: &[Term]) -> bool {
    let mut found = false;
    terms.walk(roots.iter().copied(), |term, node| {
        let is_given = terms.depends(term).contains(Depends::ARGUMENT) && terms.range(term) != Interval::BOOLEAN;
        found |= is_given && matches!(node, Node::Symbol(_));
        is_given && !found
    });
    found
}

impl<'a> Interpreter<'a> {
    /// The least that each caller's run would take.
    pub(super) fn steps_so_far(&self) -> usize {
        self.task.job.callees.iter().map(|callee| callee.steps).fold(self.budget.steps(), usize::max)
    }

    /// Whether a finding hangs on what the callers pass for a launch's grid, its local memory or its kernel.
    pub(super) fn is_suspect(&mut self, instance: &Instance, api: Api) -> bool {
        let bytes = instance.local_memory.iter().filter_map(|allocation| allocation.bytes);
        let mut sizes = instance.grid.axes.iter().chain(&instance.arguments).copied().chain(bytes);
        let is_given = sizes.any(|it| self.terms.depends(it).contains(Depends::PARAMETER));
        let is_affordable = self.task.job.level <= DETAIL_LEVELS || self.steps_so_far() <= COSTLY_STEPS;
        let Some(suspects) = self.analysis.suspects.filter(|_| is_given && is_affordable) else { return false };
        // A copy of the instance takes what the rules remember, since the run has yet to settle its symbols.
        self.facts.so_far(&mut self.terms, |facts| suspects(facts, &instance.clone(), api))
    }

    /// Decides whether the callers should be asked about an observed launch, given its kernel and arguments.
    pub(super) fn review(&mut self, id: u32, kernel: Value<'a>, arguments: &[Value<'a>]) {
        /// No built-in GPU profile allows fewer work-items in a group.
        const FITS_EVERYWHERE: i128 = 256;
        let on_arguments = |value: Value<'a>| self.depends(value).contains(Depends::ARGUMENT);
        // A functor that only holds another, to give it properties.
        let held = if let Value::Record(&Record { fields: &[(_, only @ Value::Unknown(_))], .. }) = kernel
            && matches!(only.ty(), Ty::Open(_) | Ty::Unknown)
        {
            only
        } else {
            kernel
        };
        let (kernel_is_given, takes_arguments) = (on_arguments(held), arguments.iter().copied().any(on_arguments));
        let width_is_given =
            self.required_width(kernel).is_some_and(|width| self.terms.depends(width).contains(Depends::ARGUMENT));
        let (level, may_ask) = (self.task.job.level, self.may_ask_callers());
        let is_method = self.frame().this.is_some() && level == 1;
        let root = self.task.job.root;
        // What a stub launches is launched where the stub is called.
        let is_stub = level == 1 && self.semantics.is_stub(root);
        let steps = self.steps_so_far();
        let is_template = !root.declared().templates.is_empty()
            || root.owner().is_some_and(|class| !class.declared().templates.is_empty());
        let Some(observation) = self.task.observation(id) else { return };
        let Seen::Launch(launch) = &mut observation.seen else { return };
        let (instance, terms) = (&mut launch.instance, &self.terms);
        self.state.path().clone_into(&mut instance.conditions);
        let any = |some: &[Term], flag| some.iter().any(|&term| terms.depends(term).contains(flag));
        let largest =
            instance.block.axes.iter().fold(1i128, |product, &axis| product.saturating_mul(terms.range(axis).high));
        let (is_near, size_is_given) = (level <= DETAIL_LEVELS, any(&instance.block.axes, Depends::PARAMETER));
        // Each caller runs all of this again, and could only narrow a size that is bounded already, or choose among its cases.
        let is_good_enough =
            steps > COSTLY_STEPS && (largest < UNBOUNDED || !is_computed_from_arguments(terms, &instance.block.axes));
        // A tensor's extent is input once its last caller is known.
        let is_given_extent =
            |term, _| terms.depends(term).contains(Depends::PARAMETER) && terms.range(term) == EXTENTS;
        let follows_tensor = |&size: &Term| terms.find(size, is_given_extent).is_some();
        let is_worth_asking = any(&instance.block.axes, Depends::ARGUMENT) && !is_good_enough
            || is_near
            || largest >= UNBOUNDED
                && steps <= COSTLY_STEPS
                && (level <= MEMORY_LEVELS || instance.block.axes.iter().any(follows_tensor));
        let may_be_too_large = largest > FITS_EVERYWHERE
            && !any(&instance.block.axes, Depends::DEVICE)
            && !any(&instance.block.axes, Depends::DEFERRED);
        launch.needs_callers = size_is_given && is_worth_asking
            || is_near && may_be_too_large && any(&instance.conditions, Depends::ARGUMENT);
        let bytes: Vec<Term> = instance.local_memory.iter().filter_map(|allocation| allocation.bytes).collect();
        let may_be_padded =
            takes_arguments && instance.grid.axes.iter().any(|&count| terms.as_quotient(count).is_some());
        let has_open_detail = any(&instance.grid.axes, if is_method { Depends::PARAMETER } else { Depends::ARGUMENT })
            || any(&instance.grid.axes[1..], Depends::PARAMETER)
            || any(&bytes, Depends::ARGUMENT)
            || is_template
            || may_be_padded;
        // A caller may check the tensor that the bytes come from.
        let is_open = |bytes: &Term| terms.range(*bytes).high >= UNBOUNDED && follows_tensor(bytes);
        let has_open_bytes = level <= MEMORY_LEVELS && steps <= COSTLY_STEPS && bytes.iter().any(is_open);
        observation.outlook = match () {
            () if !may_ask => Outlook::Final,
            () if launch.needs_callers
                || kernel_is_given
                || width_is_given
                || is_stub
                || has_open_bytes
                || is_near && has_open_detail =>
            {
                Outlook::Open
            }
            () if size_is_given && largest >= UNBOUNDED && steps <= COSTLY_STEPS => Outlook::Spent,
            () => Outlook::Final,
        };
        observation.approach.is_wrapper |= is_stub || kernel_is_given && size_is_given && level == 1;
    }
}
