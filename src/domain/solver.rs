//! Ranges under conditions. A condition narrows the terms that it compares, and what they were computed from.

use super::ranges::{Ranges, Slot};
use super::{Depends, IntType, Interval, Node, Op, Overflow, Query, Term, Terms};
use crate::limits::solver::{NARROWING_ROUNDS, NARROWING_WORK};

/// One device's answers to queries.
pub trait DeviceLimits {
    fn limit(&self, query: Query) -> u64;
}

/// A bound at or past this comes from a type's width, and not from the program.
pub(super) const TYPE_SIZED: i128 = 1 << 24;

#[derive(Clone)]
pub struct Solver<'a> {
    pub(super) terms: &'a Terms,
    device: Option<&'a dyn DeviceLimits>,
    /// Types bound nothing, so a finite range is one that the code's own constants and guards admit.
    open_ended: bool,
    pub(super) held: Vec<(Term, Interval)>,
    pub(super) ranges: Ranges,
    /// How many ranges it has computed. Past a budget it stops narrowing, which only loses precision.
    pub(super) work: usize,
    last_work: usize,
    narrowings: usize,
    contradicted: bool,
}

impl<'a> Solver<'a> {
    pub fn new(terms: &'a Terms, device: Option<&'a dyn DeviceLimits>) -> Self {
        let (held, ranges) = Default::default();
        Self {
            terms,
            device,
            open_ended: false,
            held,
            ranges,
            work: 0,
            last_work: 0,
            narrowings: 0,
            contradicted: false,
        }
    }

    pub fn open_ended(self) -> Self {
        Self { open_ended: true, ..self }
    }

    /// The solver that also holds these conditions, or `None` when no run can meet them.
    pub fn assuming(mut self, conditions: &[Term]) -> Option<Self> {
        self.held.extend(conditions.iter().map(|&condition| (condition, Interval::exactly(1))));
        self.hold(&[]).then_some(self)
    }

    pub fn holding(mut self, term: Term, range: Interval) -> Option<Self> {
        self.hold(&[(term, range)]).then_some(self)
    }

    /// Returns whether some run can meet all that is held.
    pub(super) fn hold(&mut self, more: &[(Term, Interval)]) -> bool {
        self.held.extend(more);
        self.last_work = self.work + NARROWING_WORK;
        for _ in 0..NARROWING_ROUNDS {
            let before = self.narrowings;
            self.work += self.held.len() / 4;
            for index in (0..self.held.len()).rev() {
                let (term, range) = self.held[index];
                self.narrow(term, range);
            }
            if self.contradicted || self.narrowings == before {
                break;
            }
        }
        !self.contradicted
    }

    pub fn range(&mut self, term: Term) -> Interval {
        self.range_for(term, None)
    }

    /// `user` is the term whose range is being computed from this one's.
    #[inline]
    fn range_for(&mut self, term: Term, user: Option<Slot>) -> Interval {
        let fixed = self.terms.range(term);
        if fixed.value().is_some() { fixed } else { self.open_range(term, user) }
    }

    fn open_range(&mut self, term: Term, user: Option<Slot>) -> Interval {
        let slot = self.ranges.slot(term);
        user.into_iter().for_each(|user| self.ranges.note_use(slot, user));
        self.ranges.current(slot).unwrap_or_else(|| self.compute(term, slot))
    }

    #[inline(never)]
    fn compute(&mut self, term: Term, slot: Slot) -> Interval {
        let terms = self.terms;
        let (fixed, node) = (terms.range(term), terms.node(term));
        self.work += 1;
        let computed = match (node, self.device) {
            (Node::Device(query), Some(device)) => Interval::exactly(device.limit(query).into()),
            (Node::Device(_), None) if self.open_ended => Interval::at_least(1),
            (Node::Symbol(_), _) => match self.terms.definition(term) {
                Some(definition) => self.range_for(definition, Some(slot)),
                None if self.terms.depends(term).intersects(Depends::GROUP)
                    && fixed.low == 0
                    && fixed.high < i128::from(i32::MAX) - 1 =>
                {
                    fixed
                }
                None if self.open_ended => unbound_type_sized(fixed),
                None => fixed,
            },
            (Node::Fit(ty, overflow, inner), _) => self.fitted(ty, overflow, inner, slot),
            (Node::Binary(Op::Div, whole, parts), _)
                if let Some(most) = terms.largest_share(whole, parts, |tile| self.range_for(tile, Some(slot)).high) =>
            {
                let plain = node.range(|operand| self.range_for(operand, Some(slot)));
                let is_of_size = self.range(parts).low >= 0 || self.is_taken_as_natural(whole);
                plain.meet(Interval::at_most(most)).filter(|_| is_of_size).unwrap_or(plain)
            }
            _ if let Some(related) = self.terms.related(node) => {
                let plain = node.range(|operand| self.range_for(operand, Some(slot)));
                plain.meet(related.range(|operand| self.range_for(operand, Some(slot)))).unwrap_or(plain)
            }
            _ => node.range(|operand| self.range_for(operand, Some(slot))),
        };
        let computed = if self.open_ended { computed } else { computed.meet(fixed).unwrap_or(fixed) };
        let range = self.ranges.update(slot, computed);
        self.contradicted |= range.is_none();
        range.unwrap_or(computed)
    }

    /// Only input can be far below zero, and a size from input is taken not to be negative.
    pub(super) fn is_taken_as_natural(&mut self, term: Term) -> bool {
        !(-TYPE_SIZED..0).contains(&self.range(term).low)
    }

    fn fitted(&mut self, ty: IntType, overflow: Overflow, inner: Term, slot: Slot) -> Interval {
        let mut value = self.range_for(inner, Some(slot));
        // As in `is_taken_as_natural`.
        if overflow == Overflow::Converts && !ty.signed && ty.bits >= 32 && value.low <= -TYPE_SIZED && value.high >= 0
        {
            value.low = 0;
        }
        if overflow == Overflow::Converts && ty.signed && ty.bits >= 32 && value.low < ty.range().low && value.high >= 0
        {
            value.low = ty.range().low;
        }
        if self.open_ended && ty.bits >= 32 && value.value().is_none() {
            return value;
        }
        Node::Fit(ty, overflow, inner).range(|_| value)
    }

    fn narrow(&mut self, term: Term, to: Interval) {
        let current = self.range(term);
        let Some(range) = current.meet(to) else { return self.contradicted = true };
        if self.terms.value(term).is_some() {
            return;
        }
        let (node, slot) = (self.terms.node(term), self.ranges.slot(term));
        if range != current {
            self.narrowings += 1;
            self.work += self.ranges.narrow(slot, range) / 4;
        }
        if !self.ranges.settle(slot) && range == current {
            return;
        }
        self.work += 1;
        if self.work > self.last_work {
            return;
        }
        match (node, range.value()) {
            (Node::Not(inner), Some(truth)) => self.narrow(inner, Interval::exactly(1 - truth)),
            (Node::And(a, b), Some(1)) => [a, b].into_iter().for_each(|both| self.narrow(both, range)),
            (Node::And(a, b), Some(_)) => {
                for (one, other) in [(a, b), (b, a)] {
                    if self.range(one).low == 1 {
                        self.narrow(other, range);
                    }
                }
            }
            (Node::Less(a, b), Some(1)) => self.order(a, b, 1),
            (Node::Less(a, b), Some(_)) => self.order(b, a, 0),
            (Node::Equal(a, b), Some(1)) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.order(a, b, 0)),
            (Node::Equal(a, b), Some(_)) => [(a, b), (b, a)].into_iter().for_each(|(a, b)| self.differ(a, b)),
            (Node::Binary(op, a, b), _) => self.narrow_operands(op, a, b, range),
            (Node::Fit(ty, overflow, inner), _) => self.narrow_unfitted(ty, overflow, inner, range),
            (Node::Select(condition, a, b), _) => {
                for (arm, truth) in [(a, 1), (b, 0)] {
                    if self.range(arm).meet(range).is_none() {
                        self.narrow(condition, Interval::exactly(1 - truth));
                    }
                }
                if let Some(truth) = self.range(condition).value() {
                    self.narrow(if truth == 0 { b } else { a }, range);
                } else if let Node::Less(value, edge) = self.terms.node(condition)
                    && value == b
                {
                    // In `n < 0 ? -n : n`, either `n` is the result or it is below the edge.
                    let below_edge = self.range(edge).apply(Op::Sub, Interval::exactly(1));
                    self.narrow(b, Interval::at_most(range.high.max(below_edge.high)));
                }
            }
            (Node::Tagged(_, inner), _) => self.narrow(inner, range),
            _ => self.terms.definition(term).into_iter().for_each(|definition| self.narrow(definition, range)),
        }
    }

    /// Holds `smaller + gap <= larger`.
    fn order(&mut self, smaller: Term, larger: Term, gap: i128) {
        let gap = Interval::exactly(gap);
        let high = self.range(larger).apply(Op::Sub, gap).high;
        self.narrow(smaller, Interval::at_most(high));
        let low = self.range(smaller).apply(Op::Add, gap).low;
        self.narrow(larger, Interval::at_least(low));
    }

    /// Holds that `value % step` is not zero.
    fn leave_out_last_multiple(&mut self, value: Term, step: Term) {
        let range = self.range(value);
        if range.is_bounded_above() && self.range(step).value().and_then(|step| range.high.checked_rem(step)) == Some(0)
        {
            self.narrow(value, Interval::at_most(range.high - 1));
        }
    }

    fn differ(&mut self, term: Term, other: Term) {
        if let (Node::Binary(Op::Rem, value, step), Some(0)) = (self.terms.node(term), self.terms.value(other)) {
            self.leave_out_last_multiple(value, step);
        }
        match (self.range(term), self.range(other).value()) {
            (range, Some(value)) if range.low == value => self.narrow(term, Interval::at_least(value + 1)),
            (range, Some(value)) if range.high == value => self.narrow(term, Interval::at_most(value - 1)),
            _ => {}
        }
    }

    fn narrow_unfitted(&mut self, ty: IntType, overflow: Overflow, inner: Term, range: Interval) {
        let (value, whole) = (self.range(inner), ty.range());
        if overflow == Overflow::Undefined || value.is_within(whole) || self.open_ended {
            self.narrow(inner, range);
        } else if ty.bits >= 32 && range.high < whole.high / 2 && value.high >= 0 && value.low >= -whole.high {
            // A guard's own arithmetic is taken not to wrap. A conversion that drops high bits is no arithmetic.
            if overflow == Overflow::Wraps || value.high <= whole.high {
                self.narrow(inner, Interval::new(range.low.max(value.low), range.high));
            }
        }
    }

    fn narrow_operands(&mut self, op: Op, a: Term, b: Term, result: Interval) {
        let (left, right) = (self.range(a), self.range(b));
        let both = [(a, right), (b, left)];
        match op {
            Op::Add => both.into_iter().for_each(|(term, other)| self.narrow(term, result.apply(Op::Sub, other))),
            Op::Sub => {
                self.narrow(a, result.apply(Op::Add, right));
                self.narrow(b, left.apply(Op::Sub, result));
            }
            Op::Mul => {
                for (term, other) in both.into_iter().filter(|(_, other)| other.low > 0) {
                    let quotient = result.apply(Op::Div, other);
                    self.narrow(
                        term,
                        Interval::new(quotient.low.max(if result.low > 0 { 1 } else { quotient.low }), quotient.high),
                    );
                }
            }
            Op::Div | Op::Shr => {
                // `1024 / n >= 1`
                if op == Op::Div && result.low > 0 && left.low >= 0 {
                    self.narrow(b, Interval::new(1, left.apply(Op::Div, result).high));
                }
                let divisor = if op == Op::Div { right } else { Interval::exactly(1).apply(Op::Shl, right) };
                if divisor.low > 0 {
                    let above = result
                        .apply(Op::Add, Interval::new(if result.low > 0 { 0 } else { -1 }, 1))
                        .apply(Op::Mul, divisor);
                    self.narrow(
                        a,
                        Interval::new(
                            above.low,
                            above.apply(Op::Sub, Interval::exactly(i128::from(result.high >= 0))).high,
                        ),
                    );
                }
            }
            Op::Min => {
                for (term, other) in both {
                    self.narrow(term, if other.low > result.high { result } else { Interval::at_least(result.low) });
                }
            }
            Op::Max => {
                for (term, other) in both {
                    self.narrow(term, if other.high < result.low { result } else { Interval::at_most(result.high) });
                }
            }
            Op::Rem if result.low > 0 => self.leave_out_last_multiple(a, b),
            // `1024 % n == 0`
            Op::Rem if result.value() == Some(0) && left.low > 0 => self.narrow(b, Interval::at_most(left.high)),
            // `(n & ~1023) == 0`
            Op::BitAnd if result.value() == Some(0) => {
                for (term, value, mask) in [(a, left, right), (b, right, left)] {
                    let Some(mask) = mask.value() else { continue };
                    if mask < 0 {
                        self.narrow(term, Interval::new(0, !mask));
                    } else if value.low >= 0 && value.is_bounded_above() {
                        let every_bit = i128::MAX >> (value.high.leading_zeros() - 1);
                        self.narrow(term, Interval::at_most(every_bit & !mask));
                    }
                }
            }
            Op::Width if (0..64).contains(&result.high) => self.narrow(a, Interval::at_most((1 << result.high) - 1)),
            Op::Rem | Op::Shl | Op::BitAnd | Op::BitOr | Op::BitXor | Op::Width | Op::Root => {}
        }
    }

    pub(super) fn is_contradicted(&self) -> bool {
        self.contradicted
    }
}

fn unbound_type_sized(range: Interval) -> Interval {
    let low = if range.low <= -TYPE_SIZED { -Interval::INFINITY } else { range.low };
    Interval::new(low, if range.high >= TYPE_SIZED { Interval::INFINITY } else { range.high })
}
