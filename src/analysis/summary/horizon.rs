//! A function's horizon is its last token that can matter. A run ends there.

use super::job::Goal;
use super::task::Seen;
use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::atom::Atom;
use crate::domain::{Rounding, Term};
use crate::facts::Instance;
use crate::ir::At;
use crate::project::Decl;
use crate::syntax::{asks_grid_limit, is_device_word, is_host_device_word};

fn last_word(function: Decl, is_wanted: &dyn Fn(Atom) -> bool) -> Option<usize> {
    function.code().rev().find(|&at| function.chunk().word(at).is_some_and(is_wanted))
}

impl<'a> Interpreter<'a> {
    pub(super) fn horizon_of_root(&self) -> Option<usize> {
        let job = self.task.job;
        match job.goal {
            _ if job.level > 1 => self.horizon_of_caller(job.root),
            Goal::Launches if last_word(job.root, &|word| asks_grid_limit(&word)).is_none() => {
                last_word(job.root, &|word| is_host_device_word(&word) || word == "nd_range")
                    .max(job.root.sites().last().map(|site| site.tokens.end - 1))
            }
            Goal::KernelsBut(_) => last_word(job.root, &|word| is_device_word(&word)),
            _ => None,
        }
    }

    fn horizon_of_caller(&self, caller: Decl<'a>) -> Option<usize> {
        let is_called_by_name = |callee: &Decl| {
            callee.is_function()
                && !callee.name().starts_with("operator")
                && callee.item().scope.last() != Some(&callee.name())
        };
        let is_root = caller.is(self.task.job.root) && self.call_depth() == 0;
        let are_all_named = self.task.tops.iter().all(is_called_by_name)
            && (is_root || self.task.chain.iter().all(|(callee, _)| is_called_by_name(callee)));
        last_word(caller, &|word| self.task.names.contains(&word)).filter(|_| are_all_named)
    }

    /// A function between the root and a launch has one where its call is the last thing that matters to its caller.
    pub fn horizon_of_callee(&self, callee: Decl<'a>, call: &Invocation<'a, '_>) -> Option<usize> {
        let (chunk, tokens) = (self.decl().chunk(), call.at.tokens());
        let before = chunk.tokens.get(tokens.start.checked_sub(1)?)?;
        let is_statement = chunk.is(tokens.end, b';') && (before.ends_statement() || before.text == "return");
        let is_last = is_statement && tokens.end > self.horizon()? && !self.state.is_in_loop();
        let is_between = self.task.level_of(callee).is_some_and(|level| level > 1);
        if is_last && is_between && !self.is_given_followed_code(call) { self.horizon_of_caller(callee) } else { None }
    }

    fn horizon(&self) -> Option<usize> {
        let of_root = Some(self.task.horizon).filter(|&horizon| horizon != usize::MAX)?;
        if self.call_depth() == 1 { Some(of_root) } else { self.frame().horizon }
    }

    /// Whether later code may be there to handle what a launch so far leaves out.
    pub fn awaits_a_rest(&self) -> bool {
        let leaves_some =
            |seen: &Seen| matches!(seen, Seen::Launch(launch) if self.may_leave_some_out(&launch.instance));
        self.task.observations.last().is_some_and(|observation| leaves_some(&observation.seen))
    }

    fn may_leave_some_out(&self, instance: &Instance) -> bool {
        let rounds_down =
            |&count: &Term| self.terms.as_quotient(count).is_some_and(|tiles| tiles.rounding == Rounding::Down);
        let is_capped = |&count: &Term| self.facts.caps.contains_key(&self.terms.bare(count));
        match self.task.job.level {
            1 | 2 if self.has_fixed_grid_for_open_work(instance) => true,
            1 => instance.grid.axes.iter().any(|count| rounds_down(count) || is_capped(count)),
            // Every global range is divided by its local one, so that says too little to be worth a caller's work.
            2 => instance.global.is_none() && instance.grid.axes.iter().any(rounds_down),
            _ => false,
        }
    }

    /// `clear<<<4, 256>>>(data, n)`, where the kernel has an `if (i < n)` and no loop.
    fn has_fixed_grid_for_open_work(&self, instance: &Instance) -> bool {
        let is_open = |(_, bound): (Term, Term)| self.terms.value(bound).is_none();
        let kernel = instance.kernel.as_ref().filter(|_| self.terms.value(instance.grid.axes[0]) > Some(1));
        kernel.is_some_and(|kernel| kernel.loops().next().is_none() && kernel.comparisons().any(is_open))
    }

    /// Whether the rest of the run, from some code on, can no longer matter.
    pub fn is_past_horizon(&self, at: At) -> bool {
        // Later code may use an `nd_range`, or handle what a grid leaves out.
        let is_unfinished = |seen: &Seen| match seen {
            Seen::Launch(launch) => !launch.has_kernel || self.may_leave_some_out(&launch.instance),
            _ => false,
        };
        self.horizon().is_some_and(|horizon| at.tokens().start > horizon)
            && !self.is_on_device()
            && self.task.uncalled.is_empty()
            && !self.state.is_in_loop()
            && !self.task.observations.iter().any(|observation| is_unfinished(&observation.seen))
    }
}
