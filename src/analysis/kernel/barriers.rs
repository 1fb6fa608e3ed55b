//! A kernel's barriers, with the branches and jumps that decide who reaches them.

use std::cell::Cell;

use crate::analysis::Interpreter;
use crate::analysis::eval::Frame;
use crate::analysis::state::{Exit, Target};
use crate::domain::{Depends, Node, Solver, Term};
use crate::facts::dataflow::Among;
use crate::facts::{Barrier, Control, ControlKind, Event, Scope};
use crate::ir::At;
use crate::limits::analysis::CONDITIONS_SEARCHED;

impl<'a> Interpreter<'a> {
    pub fn record_barrier(&mut self, scope: Scope, at: At) {
        let Some(run) = &self.device else { return };
        let first_of_callee = self.kernel_callees().next().map_or(usize::MAX, |frame| frame.first_exit);
        let (mut controls, mut jumps) = (self.state.controls().to_vec(), Vec::new());
        for (position, exit) in self.state.exits().iter().enumerate().skip(run.first_exit) {
            if exit.controls.is_empty() || self.is_on_another_way(exit) || self.is_of_lone_item(exit, run.block) {
                continue;
            }
            let kind = if exit.target == Target::Return && position < first_of_callee {
                ControlKind::Exit
            } else {
                ControlKind::Jump
            };
            jumps.push((position, kind));
        }
        for (position, kind) in jumps {
            let shared = self.shared_by_jump(position);
            let own = &self.state.exits()[position].controls;
            controls.extend(own.iter().map(|&control| Control { kind, shared, ..control }));
        }
        let inner_frames = self.kernel_callees().count() + 1;
        let calls = self.kernel_callees().filter_map(Frame::call_label).collect();
        let is_nested = self.frames().take(inner_frames).any(|frame| frame.nesting > 0);
        self.record_event(Event::Barrier(Barrier { span: self.span(at), scope, controls, is_nested, calls }));
        self.record_wait(scope, Some(self.span(at)));
        self.note_exchange(if scope == Scope::Group { Among::Group } else { Among::SubGroup });
    }

    /// What holds for the whole group where one work-item has taken a pending jump and another is here.
    fn shared_by_jump(&mut self, position: usize) -> Option<Term> {
        let mut shared = self.state.exits()[position].outcome.conditions.clone();
        // The jump may have been in another round.
        shared.retain(|&condition| !self.terms.depends(condition).contains(Depends::LOOP));
        shared.extend(self.kernel_conditions());
        shared.retain(|&condition| !self.terms.depends(condition).intersects(Depends::WORK_ITEM));
        shared.into_iter().reduce(|all, next| self.terms.and(all, next))
    }

    /// `if (small) { if (id >= n) return; …; return; }` is nothing to the code after it, since all agree on `small`.
    fn is_on_another_way(&self, exit: &Exit) -> bool {
        let is_fixed = |condition: Term| !self.terms.depends(condition).intersects(Depends::WORK_ITEM | Depends::LOOP);
        let mut fixed = exit.outcome.conditions.iter().copied().filter(|&condition| is_fixed(condition));
        let recent = || self.state.path().iter().rev().take(CONDITIONS_SEARCHED);
        fixed.any(|condition| recent().any(|&held| self.terms.are_opposite(held, condition)))
    }

    /// `kernel<<<1, n == 0 ? 1 : 256>>>(n)` leaves nobody waiting when it returns for `n == 0`.
    fn is_of_lone_item(&self, exit: &Exit, block: [Term; 3]) -> bool {
        let ranges = block.map(|axis| self.terms.range(axis));
        let is_choice = |axis: Term| matches!(self.terms.node(self.terms.bare(axis)), Node::Select(..));
        if ranges.iter().any(|range| range.low > 1) || !block.into_iter().any(is_choice) {
            return false;
        }
        let guards = self.terms.guards_on(&block, &exit.outcome.conditions);
        let cases =
            Solver::new(&self.terms, None).assuming(&guards).map(|solver| solver.cases(&block, &Cell::default()));
        cases.iter().flatten().all(|case| case.product.high <= 1)
    }

    /// A work-item that leaves a loop early misses the barriers of its later rounds too.
    pub fn carry_exits_round(&mut self, first_exit: usize, first_event: usize) {
        let Some(run) = &mut self.device else { return };
        let breaks = self.state.exits().iter().skip(first_exit).filter(|exit| exit.target == Target::Break);
        let controls: Vec<Control> = breaks
            .flat_map(|exit| &exit.controls)
            .map(|&control| Control { kind: ControlKind::Jump, ..control })
            .collect();
        for event in run.kernel.events.iter_mut().skip(first_event).filter(|_| !controls.is_empty()) {
            if let Event::Barrier(barrier) = event
                && barrier.scope != Scope::NamedLanes
            {
                barrier.controls.extend(&controls);
            }
        }
    }
}
