//! Branches and jumps. Each way is run in turn from one mark, and the outcomes are merged under their conditions.

use super::{Lifetime, Mark, State};
use crate::analysis::Interpreter;
use crate::analysis::value::{Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, Term};
use crate::facts::{Control, ControlKind};
use crate::ir::At;
use crate::limits::analysis::CONDITIONS_SEARCHED;
use crate::order::Order;

/// How the state differs from that at a mark.
#[derive(Clone)]
pub struct Outcome<'a> {
    pub conditions: Vec<Term>,
    /// Sorted by cell.
    pub changes: Vec<(u32, Value<'a>)>,
    pub value: Value<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Return,
    Break,
    Continue,
    Label(Atom),
}

/// A jump whose target has not been reached yet.
pub struct Exit<'a> {
    pub target: Target,
    pub outcome: Outcome<'a>,
    /// The conditions from work-item ids that it was taken under.
    pub controls: Vec<Control>,
}

/// How much has been recorded, so that work which is thrown away can take its records with it.
#[derive(Clone, Copy)]
pub struct Progress {
    pub mark: Mark,
    pub exits: usize,
    pub observations: usize,
    pub events: usize,
    steps: usize,
    accessors: usize,
    is_alive: bool,
}

impl<'a> State<'a> {
    pub fn exits(&self) -> &[Exit<'a>] {
        &self.exits
    }

    pub fn controls(&self) -> &[Control] {
        &self.controls
    }

    pub fn drop_exits(&mut self, first: usize) {
        self.exits.truncate(first);
    }

    /// All work-items are together again after a call.
    pub fn reconverge(&mut self, mark: Mark) {
        self.controls.truncate(mark.controls);
    }

    pub fn is_in_loop(&self) -> bool {
        self.jump_targets.iter().any(|(target, _)| *target == Target::Continue)
    }

    /// The outcomes of the jumps to a target, among the exits from `first` on.
    pub fn arrivals(&mut self, target: Target, first: usize) -> Vec<Outcome<'a>> {
        if first >= self.exits.len() {
            return Vec::new();
        }
        self.exits.extract_if(first.., |exit| exit.target == target).map(|exit| exit.outcome).collect()
    }

    /// Gives some cells other values in the exits from `first` on.
    pub fn amend_exits(&mut self, first: usize, changes: &[(u32, Value<'a>)]) {
        self.exits.iter_mut().skip(first).for_each(|exit| exit.outcome.amend(changes));
    }
}

impl<'a> Outcome<'a> {
    pub fn amend(&mut self, changes: &[(u32, Value<'a>)]) {
        self.changes.retain(|(cell, _)| changes.iter().all(|(other, _)| other != cell));
        self.changes.extend(changes);
        self.changes.order_by(|&(cell, _)| cell);
    }
}

impl<'a> Interpreter<'a> {
    pub fn progress(&self) -> Progress {
        Progress {
            mark: self.state.mark(),
            exits: self.state.exits.len(),
            observations: self.task.observed(),
            events: self.device.as_ref().map_or(0, |device| device.kernel.events.len()),
            steps: self.trace_length(),
            accessors: self.runtime.accessor_count(),
            is_alive: self.state.is_alive,
        }
    }

    pub fn discard(&mut self, since: Progress) {
        self.state.rewind(since.mark);
        self.state.is_alive = since.is_alive;
        self.state.exits.truncate(since.exits);
        self.task.drop_observations(since.observations);
        self.runtime.drop_accessors(since.accessors);
        if let Some(run) = &mut self.device {
            run.kernel.events.truncate(since.events);
            run.kernel.trace.steps.truncate(since.steps);
        }
    }

    /// Does some work for its result alone, as C++ does under `sizeof`.
    pub fn unevaluated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (progress, unread) = (self.progress(), self.device.as_ref().and_then(|run| run.kernel.unread));
        let result = work(self);
        self.discard(progress);
        self.device.iter_mut().for_each(|run| run.kernel.unread = unread);
        result
    }

    /// Does some work as on the host and under no conditions, as a global's initialiser is run.
    pub fn before_main<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let was_alive = std::mem::replace(&mut self.state.is_alive, true);
        let path = std::mem::take(&mut self.state.path);
        let result = self.on_host(work);
        (self.state.is_alive, self.state.path) = (was_alive, path);
        result
    }

    /// The outcome so far, unless no run gets here.
    pub fn outcome(&mut self, mark: Mark, value: Value<'a>) -> Option<Outcome<'a>> {
        let state = &self.state;
        if !state.is_alive {
            return None;
        }
        let written = state.journal.get(mark.journal..).unwrap_or_default();
        self.budget.charge((written.len() + state.path.len().saturating_sub(mark.path)) / 16);
        let mut cells = Vec::with_capacity(written.len());
        for &(cell, _) in written {
            if mark.has_cell(cell) || state.lifetime(cell) != Lifetime::Block {
                cells.push(cell);
            }
        }
        cells.sort_unstable();
        cells.dedup();
        let changes = cells.into_iter().map(|cell| (cell, state.get(cell))).collect();
        Some(Outcome { conditions: state.path.get(mark.path..).unwrap_or_default().to_vec(), changes, value })
    }

    /// Goes on from whichever of some outcomes happened, and returns its value.
    pub fn join(&mut self, mark: Mark, outcomes: Vec<Outcome<'a>>) -> Value<'a> {
        self.state.rewind(mark);
        let Some(joined) = outcomes.into_iter().rev().reduce(|later, earlier| self.merge_outcomes(earlier, later))
        else {
            self.state.is_alive = false;
            return Value::Unset(Ty::Unknown);
        };
        joined.changes.into_iter().for_each(|(cell, value)| self.state.set(cell, value));
        self.state.path.extend(joined.conditions);
        joined.value
    }

    pub fn all(&mut self, conditions: &[Term]) -> Term {
        let always = self.terms.constant(1);
        conditions.iter().fold(always, |all, &condition| self.terms.and(all, condition))
    }

    /// In a search for launches that no run reaches, the searched function takes every way.
    fn takes_every_way(&self) -> bool {
        self.task.enters_dead_code() && self.frame().is_root() && !self.is_on_device()
    }

    pub fn decide(&mut self, condition: Term) -> Option<bool> {
        if self.takes_every_way() {
            return None;
        }
        if let Some(value) = self.terms.value(condition) {
            return Some(value != 0);
        }
        let opposite = self.terms.not(condition);
        let mut recent = self.state.path.iter().rev().take(CONDITIONS_SEARCHED);
        recent.find(|&&held| held == condition || held == opposite).map(|&held| held == condition)
    }

    pub fn assume(&mut self, condition: Term) {
        match self.terms.value(condition) {
            Some(0) => self.abort(),
            Some(_) => {}
            None => self.state.path.push(condition),
        }
    }

    pub fn abort(&mut self) {
        self.state.is_alive &= self.task.enters_dead_code() && !self.is_on_device();
    }

    /// Goes on where a condition holds, and notes it if work-items may differ on it.
    pub fn enter(&mut self, condition: Term, at: At, kind: ControlKind) {
        self.assume(condition);
        if self.terms.depends(condition).intersects(Depends::WORK_ITEM) {
            self.state.controls.push(Control { condition, span: self.span(at), kind, shared: None });
        }
    }

    /// Runs the arms that a condition allows.
    pub fn fork(&mut self, condition: Term, at: At, mut arm: impl FnMut(&mut Self, bool) -> Value<'a>) -> Value<'a> {
        if let Some(holds) = self.decide(condition) {
            return arm(self, holds);
        }
        let (mark, was_alive) = (self.state.mark(), self.state.is_alive);
        let mut outcomes = Vec::with_capacity(2);
        self.nested(|this| {
            for (holds, condition) in [(true, condition), (false, this.terms.not(condition))] {
                this.state.rewind(mark);
                this.enter(condition, at, ControlKind::Branch);
                let value = arm(this, holds);
                outcomes.extend(this.outcome(mark, value));
            }
        });
        let value = self.join(mark, outcomes);
        self.state.is_alive &= was_alive;
        value
    }

    /// Runs some work for any one of several choices.
    pub fn any_of<T: Copy>(
        &mut self,
        choices: &[T],
        at: At,
        work: &mut dyn FnMut(&mut Self, T) -> Value<'a>,
    ) -> Value<'a> {
        match choices {
            [] => Value::Void,
            [only] => work(self, *only),
            _ => {
                let (either, halves) = (self.terms.either(), choices.split_at(choices.len() / 2));
                self.note_guess(either);
                self.fork(either, at, |this, first| this.any_of(if first { halves.0 } else { halves.1 }, at, work))
            }
        }
    }

    /// Runs code whose `break` or `continue` is merged from a mark.
    pub fn with_target<T>(&mut self, target: Target, mark: Mark, work: impl FnOnce(&mut Self) -> T) -> T {
        self.state.jump_targets.push((target, mark));
        let result = work(self);
        self.state.jump_targets.pop();
        result
    }

    /// Runs a function's body, which the loops around its call are nothing to.
    pub fn without_targets(&mut self, work: impl FnOnce(&mut Self)) {
        let targets = std::mem::take(&mut self.state.jump_targets);
        work(self);
        self.state.jump_targets = targets;
    }

    pub fn jump(&mut self, target: Target, value: Value<'a>) {
        let mark = match target {
            Target::Return => Some(self.frame().mark),
            Target::Label(_) => Some(self.label_mark()),
            _ => self.state.jump_targets.iter().rev().find(|(open, _)| *open == target).map(|&(_, mark)| mark),
        };
        if let Some(mark) = mark {
            if matches!(target, Target::Label(_)) {
                self.maybe_destroy_locals()
            } else {
                self.destroy_since(mark)
            }
            if let Some(outcome) = self.outcome(mark, value) {
                let controls = self.state.controls.get(mark.controls..).unwrap_or_default().to_vec();
                self.state.exits.push(Exit { target, outcome, controls });
            }
        }
        self.state.is_alive = self.takes_every_way();
    }

    /// A `goto` stays within the function, so it carries the function's own variables too.
    pub fn label_mark(&self) -> Mark {
        Mark { cells: u32::MAX, ..self.frame().mark }
    }

    /// Merges the jumps to a target with the way that led here.
    pub fn land(&mut self, target: Target, mark: Mark, first: usize, value: Value<'a>) -> Value<'a> {
        let mut outcomes = self.state.arrivals(target, first);
        if outcomes.is_empty() {
            return value;
        }
        outcomes.extend(self.outcome(mark, value));
        self.join(mark, outcomes)
    }
}
