//! How much work a run may still do. Running out makes every step return at once, and whoever set the limit then
//! throws the work away.

use super::Interpreter;
use crate::limits::Limit;

/// Divides every budget. Only tests ask for less than all.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub one_part_in: usize,
}

impl Effort {
    pub const FULL: Self = Self { one_part_in: 1 };
}

pub struct Budget {
    effort: Effort,
    steps: usize,
    /// The step at which the current piece of work is given up.
    deadline: usize,
    depth: usize,
    is_too_deep: bool,
}

impl Budget {
    pub fn new(effort: Effort) -> Self {
        let deadline = Limit::AnalysisWork.value() / effort.one_part_in;
        Self { effort, steps: 0, deadline, depth: 0, is_too_deep: false }
    }

    pub fn scaled(&self, amount: usize) -> usize {
        amount / self.effort.one_part_in
    }

    pub fn steps(&self) -> usize {
        self.steps
    }

    pub fn charge(&mut self, steps: usize) {
        self.steps += steps;
    }

    /// Counts a step, and says whether work may go on.
    pub fn tick(&mut self) -> bool {
        self.steps += 1;
        self.is_too_deep |= self.depth > Limit::EvaluationDepth.value();
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.steps > self.deadline || self.is_too_deep
    }

    /// What ended a piece of work that had `own` for its limit, if anything did.
    pub fn limit_met(&self, own: Limit) -> Option<Limit> {
        self.is_spent().then_some(if self.is_too_deep { Limit::EvaluationDepth } else { own })
    }

    /// `levels` stands for the stack that the work to come takes.
    pub fn descend(&mut self, levels: usize) {
        self.depth += levels;
    }

    pub fn ascend(&mut self, levels: usize) {
        self.depth -= levels;
    }

    pub fn cut_to(&mut self, steps: usize) {
        self.deadline = self.deadline.min(self.scaled(steps));
    }

    /// Whether the run as a whole has room for a piece of work.
    pub fn has_room_for(&self, limit: Limit) -> bool {
        self.steps + self.scaled(limit.value()) < self.scaled(Limit::AnalysisWork.value())
    }

    /// Starts the count again, for the work that follows a run.
    pub fn renew(&mut self) {
        *self = Self::new(self.effort);
    }
}

impl Interpreter<'_> {
    /// Does some work within a number of steps, or returns `None`.
    pub fn within<T>(&mut self, steps: usize, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let (outer, was_too_deep) = (self.budget.deadline, self.budget.is_too_deep);
        self.budget.deadline = outer.min(self.budget.steps + self.budget.scaled(steps));
        let result = work(self);
        let has_finished = !self.budget.is_spent();
        (self.budget.deadline, self.budget.is_too_deep) = (outer, was_too_deep);
        has_finished.then_some(result)
    }

    /// Does some work under a limit of its own. One of its steps in `share` counts for the work around it.
    pub fn apart<T>(&mut self, limit: Limit, share: usize, work: impl FnOnce(&mut Self) -> T) -> Result<T, Limit> {
        if let Some(met) = self.budget.limit_met(Limit::AnalysisWork) {
            return Err(met);
        }
        let (start, outer) = (self.budget.steps, self.budget.deadline);
        self.budget.deadline = start + self.budget.scaled(limit.value());
        let result = work(self);
        let met = self.budget.limit_met(limit);
        self.budget.steps = start + (self.budget.steps - start) / share;
        (self.budget.deadline, self.budget.is_too_deep) = (outer, false);
        met.map_or(Ok(result), Err)
    }

    /// Does work that takes as much of the stack as some levels of an expression.
    pub fn deeper<T>(&mut self, levels: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        self.budget.descend(levels);
        let result = work(self);
        self.budget.ascend(levels);
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_limit_that_was_met() {
        let mut long = Budget::new(Effort { one_part_in: 1000 });
        while long.tick() {}
        assert_eq!(long.steps(), Limit::AnalysisWork.value() / 1000 + 1);
        assert_eq!(long.limit_met(Limit::AnalysisWork), Some(Limit::AnalysisWork));

        let mut deep = Budget::new(Effort::FULL);
        deep.descend(Limit::EvaluationDepth.value() + 1);
        assert!(!deep.tick());
        assert_eq!(deep.limit_met(Limit::AnalysisWork), Some(Limit::EvaluationDepth));
    }
}
