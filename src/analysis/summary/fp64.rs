//! Finds the check for `double` that guards a kernel: it may lie in a caller, or be kept in a member or a global.

use super::job::Stage;
use super::route::Approach;
use crate::analysis::Interpreter;
use crate::analysis::state::Deferred;
use crate::domain::{Depends, Term};
use crate::facts::{Kernel, LooseKernel};
use crate::limits::analysis::DETAIL_LEVELS;
use crate::report::Api;

impl<'a> Interpreter<'a> {
    pub fn has_asked_for_fp64(&mut self) -> bool {
        let conditions = self.state.path().to_vec();
        self.rests_on_fp64(&conditions)
    }

    /// Whether some terms depend on a device's answer about `double`.
    pub(super) fn rests_on_fp64(&mut self, roots: &[Term]) -> bool {
        if roots.iter().any(|&term| self.terms.depends(term).contains(Depends::FP64_ASPECT)) {
            return true;
        }
        self.may_be_checked_elsewhere()
            && self.deferred_symbols(roots).into_iter().any(|symbol| match self.unknowns.deferred(symbol) {
                Some(&mut Deferred::Writes(&variable)) => self.remembers_fp64(variable),
                _ => false,
            })
    }

    /// Whether the callers are to be asked for the check that a kernel lacks.
    pub(super) fn leaves_fp64_to_callers(&self, kernel: &Kernel) -> bool {
        kernel.has_unchecked_doubles
            && self.may_ask_callers()
            && self.task.job.level <= DETAIL_LEVELS
            && self.may_be_checked_elsewhere()
    }

    /// Keeps a kernel over a plain `range`, unless another run judges it with more of the way to it.
    pub fn observe_range_kernel(&mut self, found: LooseKernel, approach: Option<Approach<'a>>) {
        match approach {
            Some(approach) if self.leaves_fp64_to_callers(&found.kernel) => self.ask_callers(approach),
            None if matches!(self.task.stage, Stage::Closing { .. }) && found.kernel.has_unchecked_doubles => {}
            _ => self.facts.loose_kernels.push(found),
        }
    }

    fn may_be_checked_elsewhere(&self) -> bool {
        self.api() == Api::Sycl && self.semantics.mentions_any(&["fp64", "has_fp64", "double_fp_config"])
    }
}
