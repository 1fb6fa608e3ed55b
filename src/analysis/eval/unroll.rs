//! Running a loop round by round, for as long as that tells more than one round that stands for all.

use super::loops::Running;
use crate::analysis::Interpreter;
use crate::analysis::state::Outcome;
use crate::analysis::value::{Key, Value};
use crate::atom::Atom;
use crate::domain::{Node, Op};
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, Uses};
use crate::limits::analysis::{
    FEW_ROUNDS, SHORT_LOOP_TOKENS, SWEEP_STEPS, UNROLLED_ROUNDS, UNROLLED_STEPS, UNROLLED_STEPS_ON_DEVICE,
};

impl<'a> Interpreter<'a> {
    pub(super) fn unroll(&mut self, running: Running<'a>, outcomes: &mut Vec<Outcome<'a>>) {
        let steps = match () {
            () if self.is_on_device() => UNROLLED_STEPS_ON_DEVICE,
            () if !running.code.scaled.is_empty() && self.frame().role != super::Role::Helper => SWEEP_STEPS,
            () => UNROLLED_STEPS,
        };
        let last_step = self.budget.steps() + self.budget.scaled(steps);
        let has_room =
            |this: &Self| this.state.is_alive() && this.budget.steps() <= last_step && !this.task.enters_dead_code();
        if let Some(range) = running.range {
            let Some(length) =
                self.known_length(range.value).filter(|&length| length <= self.budget.scaled(UNROLLED_ROUNDS) as i128)
            else {
                return;
            };
            for position in 0..length {
                if !has_room(self) {
                    return;
                }
                let range = range.place.map_or(range, |place| self.lvalue(place, range.at));
                let element = self.part_of(range, Key::at(position), range.at);
                self.run_body_once(running.code, Some(element));
            }
            outcomes.extend(self.outcome(running.mark, Value::Void));
            return self.state.set_alive(false);
        }
        for _ in 0..self.budget.scaled(UNROLLED_ROUNDS) {
            if !has_room(self) || !self.is_worth_unrolling(running.code) {
                return;
            }
            outcomes.extend(self.round(running));
        }
    }

    fn is_worth_unrolling(&mut self, repetition: &'a Loop) -> bool {
        let Some(test) = &repetition.condition else { return false };
        if repetition.runs_once() {
            return true;
        }
        if !repetition.tests_first && test.is_simple() && repetition.uses().reassigned().next().is_none() {
            return false;
        }
        let condition = self.unevaluated(|this| this.condition(test));
        let decided = self.terms.value(condition).is_some();
        if !repetition.scaled.is_empty() {
            return decided
                || !self.is_on_device() && !repetition.has_inner_loop && self.has_few_states(repetition, test);
        }
        let compared = self.terms.without_not(condition);
        let distance = match self.terms.node(compared) {
            Node::Less(a, b) | Node::Equal(a, b) => {
                self.terms.value(a).zip(self.terms.value(b)).map(|(a, b)| (a - b).abs())
            }
            _ => None,
        };
        let is_short =
            repetition.at.tokens().len() <= SHORT_LOOP_TOKENS && !repetition.has_inner_loop && !self.is_on_device();
        self.terms.value(condition) == Some(0) && repetition.tests_first
            || is_short
                && (decided && distance.is_none_or(|left| self.is_soon_covered(left, repetition))
                    || self.searches_table(test))
    }

    /// Whether a loop is near its end, as `while (threads < 100) threads += 32;` is from the start.
    fn is_soon_covered(&mut self, distance: i128, repetition: &'a Loop) -> bool {
        // One with calls strides over data, and each of its rounds is costly.
        let step = match &repetition.counters[..] {
            [only] if repetition.uses().calls.is_empty() => self.step_of(only).and_then(|step| self.terms.value(step)),
            _ => None,
        };
        distance <= step.map_or(1, i128::abs).saturating_mul(FEW_ROUNDS as i128)
    }

    /// `while (sizes[i] < wanted) i++;` stops at the first entry that is large enough, and never reaches the others.
    fn searches_table(&mut self, test: &'a Expr) -> bool {
        match &test.kind {
            ExprKind::Binary(_, left, right) => {
                self.deeper(1, |this| this.searches_table(left) || this.searches_table(right))
            }
            ExprKind::Index(table, index) if table.is_simple() && index.plain_name().is_some() => {
                let [table, index] = self.unevaluated(|this| [table, index].map(|part| this.value(part)));
                let position = if let Value::Int(index) = index { self.terms.value(index.term) } else { None };
                let length = self.known_length(table).filter(|&length| length <= 2 * FEW_ROUNDS as i128);
                position.zip(length).is_some_and(|(position, length)| (0..length).contains(&position))
            }
            _ => false,
        }
    }

    /// Whether each round of a loop that scales leaves constants, although we cannot tell which round is the last.
    fn has_few_states(&mut self, repetition: &'a Loop, test: &'a Expr) -> bool {
        let is_known = |this: &Self, value| matches!(value, Value::Int(int) if this.terms.value(int.term).is_some_and(|it| it < 1 << 31));
        let uses = repetition.uses();
        if repetition.counts_bits && repetition.at.tokens().len() <= SHORT_LOOP_TOKENS && uses.calls.is_empty() {
            let stops_below_zero =
                matches!(test.kind, ExprKind::Binary(BinaryOp::Greater | BinaryOp::GreaterOrEqual, ..));
            return repetition.scaled.iter().all(|counted| self.has_countable_bits(counted, stops_below_zero));
        }
        let mentions = Uses::of_expression(test).mentions;
        let is_scaled = |name: &Atom| repetition.scaled.iter().any(|target| target.plain_name() == Some(*name));
        let mut others = uses.reassigned().filter(|name| mentions.contains(name) && !is_scaled(name));
        others.all(|name| self.local(name).map(|place| self.load(place)).is_some_and(|value| is_known(self, value)))
            && repetition.scaled.iter().all(|target| {
                let value = self.unevaluated(|this| this.value(target));
                is_known(self, value)
            })
    }

    /// Each way out of an unrolled loop passes for one that a run takes. But the range of `n / blocks` is far too
    /// wide where `blocks` is computed from `n`, and `while (n >>= 1)` never ends on a negative `n`.
    fn has_countable_bits(&mut self, expr: &'a Expr, stops_below_zero: bool) -> bool {
        let Value::Int(int) = self.unevaluated(|this| this.value(expr)) else { return false };
        let mut is_tight = stops_below_zero || self.terms.range(int.term).low >= 0;
        self.terms.walk([int.term], |_, node| {
            is_tight &= !matches!(node, Node::Binary(Op::Div | Op::Rem | Op::Sub, _, other) if self.terms.value(other).is_none());
            is_tight
        });
        is_tight
    }
}
