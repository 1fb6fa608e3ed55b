//! Kernels whose launch gives no group size, or is nowhere in sight.

use crate::analysis::Interpreter;
use crate::analysis::value::{Closure, Handle, Ty};
use crate::domain::{Depends, Interval};
use crate::facts::{LooseKernel, Reason, Size};
use crate::ir::At;
use crate::project::Decl;
use crate::semantics::kernel_id;

impl<'a> Interpreter<'a> {
    /// A kernel over a plain `range`, or a `single_task`.
    pub fn range_kernel(&mut self, range: Option<Size>, at: At, enter: impl FnOnce(&mut Self)) -> Option<LooseKernel> {
        let found = LooseKernel { range, ..self.loose_kernel(at, enter)? };
        self.note_range_kernel(&found, at);
        Some(found)
    }

    pub fn unlaunched_function(&mut self, kernel: Decl<'a>, enter: impl FnOnce(&mut Self)) {
        self.unlaunched(kernel.at(), enter);
    }

    pub fn unlaunched_lambda(&mut self, kernel: &'a Closure<'a>) {
        let head = kernel.lambda.head;
        self.unlaunched(head, |this| {
            let item = this.unknown(Ty::Handle(Handle::Item), Reason::Runtime, head).at(head);
            this.call_closure(kernel, &[], &[item], head);
        });
    }

    fn unlaunched(&mut self, head: At, enter: impl FnOnce(&mut Self)) {
        let id = kernel_id(self.decl().chunk(), head);
        if self.facts.loose_kernels.iter().all(|other| other.unlaunched != Some(id)) {
            // The host has taken every way here, so its conditions may not hold together.
            let found = self.before_main(|this| this.loose_kernel(head, enter));
            self.facts.loose_kernels.extend(found.map(|kernel| LooseKernel { unlaunched: Some(id), ..kernel }));
        }
    }

    fn loose_kernel(&mut self, at: At, enter: impl FnOnce(&mut Self)) -> Option<LooseKernel> {
        let cause = self.cause(Reason::Runtime, at);
        let [grid, block] = [i32::MAX.into(), 1024]
            .map(|most| [(); 3].map(|()| self.symbol(Interval::new(1, most), Depends::empty(), cause)));
        let kernel = self.run_kernel(grid, block, None, enter)?;
        Some(LooseKernel {
            api: self.api(),
            kernel,
            range: None,
            id_range: self.decl().unit.sycl.id_range,
            span: self.span(at),
            function: self.decl().name(),
            conditions: self.state.path().to_vec(),
            unlaunched: None,
        })
    }
}
