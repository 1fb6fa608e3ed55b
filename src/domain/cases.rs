//! Splits sizes into cases, which keeps their axes correlated: (1024, 1) or (1, 1024) is never 1024 × 1024.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::Range;

use super::products::within_product;
use super::solver::TYPE_SIZED;
use super::traverse::Visited;
use super::{Interval, Node, Op, Overflow, Solver, Term};
use crate::limits::Limit;
use crate::limits::solver::{CASE_WORK, LAST_SPLITS, SPLITS, VALUES_TRIED};

/// Where the least value of `n - 1` and its like lies. Anything lower is input, which is taken not to be negative.
const JUST_BELOW_ZERO: Range<i128> = -1024..0;

#[derive(Clone, Debug)]
pub struct Case {
    /// One range for each factor.
    pub factors: Vec<Interval>,
    pub product: Interval,
    /// The code has these values. Otherwise the case only narrows what input could give.
    pub is_witnessed: bool,
    /// The work ran out before the branches and the guards were all looked at.
    pub is_rough: bool,
}

impl Case {
    pub fn is_exact(&self) -> bool {
        self.factors.iter().all(|factor| factor.value().is_some())
    }
}

/// Two ways to go on, which together cover every run.
struct Split {
    halves: [Vec<(Term, Interval)>; 2],
    witnesses: bool,
}

impl Split {
    fn at(term: Term, last_of_first_half: i128, witnesses: bool) -> Self {
        let halves = [Interval::at_most(last_of_first_half), Interval::at_least(last_of_first_half + 1)];
        Self { halves: halves.map(|half| vec![(term, half)]), witnesses }
    }
}

impl Solver<'_> {
    /// The cases of some sizes, none of which is negative unless it must be. No case means that no run gets here.
    /// `spent` counts the work of all such questions about one launch.
    pub fn cases(self, factors: &[Term], spent: &Cell<usize>) -> Vec<Case> {
        let (mut cases, mut splits, mut work) = (Vec::new(), 0, self.work);
        let (mut waiting, mut negative) = (VecDeque::from([(self, true)]), Vec::new());
        while let Some((mut solver, is_witnessed)) = waiting.pop_front() {
            let before = solver.work;
            let ranges: Vec<Interval> = factors.iter().map(|&factor| solver.size(factor)).collect();
            if solver.is_contradicted() {
                continue;
            }
            let open: Vec<Term> = factors
                .iter()
                .zip(&ranges)
                .filter(|(_, range)| range.value().is_none())
                .map(|(&term, _)| term)
                .collect();
            let has_work_left = splits < SPLITS && work < CASE_WORK && spent.get() < Limit::SizeWork.value() / 2;
            // The outermost branch is often the one that clamps a size.
            let may_yet_be_bounded = splits < LAST_SPLITS && ranges.iter().any(|range| range.high >= TYPE_SIZED);
            let split = solver.choose_split(&open);
            let is_rough = split.as_ref().is_some_and(|split| split.witnesses);
            let Some(split) = split.filter(|split| has_work_left || may_yet_be_bounded && split.witnesses) else {
                let product = solver.product(factors, &ranges);
                let ranges = Vec::from_iter(ranges.iter().map(|&range| within_product(range, &ranges, product)));
                work += solver.work - before;
                let is_negative = factors.iter().any(|&factor| solver.was_negative(factor));
                let kind = if is_negative { &mut negative } else { &mut cases };
                kind.push(Case { is_witnessed: is_witnessed && open.is_empty(), factors: ranges, product, is_rough });
                continue;
            };
            (splits, work) = (splits + 1, work + solver.work - before);
            let (work_so_far, copy_work) = (solver.work, solver.ranges.len() / 8);
            for (half, mut narrowed) in split.halves.into_iter().zip([solver.clone(), solver]) {
                let is_possible = narrowed.hold(&half);
                work += narrowed.work - work_so_far + copy_work;
                if is_possible {
                    waiting.push_back((narrowed, is_witnessed && split.witnesses));
                }
            }
        }
        spent.set(spent.get() + work);
        if cases.is_empty() { negative } else { cases }
    }

    /// Whether a size from input is below zero before it is converted, and so wraps to billions.
    fn was_negative(&mut self, size: Term) -> bool {
        let Node::Fit(ty, Overflow::Converts, inner) = self.terms.node(size) else { return false };
        let (range, negatives) = (self.range(inner), Interval::new(i32::MIN.into(), -1));
        ty.bits >= 32 && range.is_within(negatives) && range.value().is_none_or(|value| value == negatives.low)
    }

    /// A size's range. A launch with a negative size fails on every device, so those values are left out.
    pub fn size(&mut self, term: Term) -> Interval {
        let whole = self.range(term);
        let natural = whole.meet(Interval::at_least(0)).unwrap_or(whole);
        match self.terms.node(term) {
            Node::Fit(ty, _, inner) if whole.value().is_none() && ty.bits >= 32 => {
                let unconverted = self.size(inner);
                unconverted.meet(natural).filter(|_| unconverted.is_within(ty.range())).unwrap_or(natural)
            }
            _ if natural.high >= TYPE_SIZED => self.leftover(term).and_then(|it| it.meet(natural)).unwrap_or(natural),
            _ => natural,
        }
    }

    fn choose_split(&mut self, open: &[Term]) -> Option<Split> {
        let terms = self.terms;
        let (mut branch, mut extreme, mut wrap, mut narrowest) = (None, None, None, None::<(Term, Interval)>);
        let mut symbols = 0;
        let (mut waiting, mut seen) = (open.to_vec(), Visited::default());
        let mut visit = |term, node, waiting: &mut Vec<Term>| {
            let range = self.range(term);
            self.work += 1;
            if range.value().is_some() || branch.is_some() {
                return false;
            }
            symbols |= terms.symbol_mask(term);
            match node {
                Node::Select(condition, a, b) => {
                    match self.range(condition).value() {
                        None => branch = Some(Split::at(condition, 0, true)),
                        Some(truth) => waiting.push(if truth == 0 { b } else { a }),
                    }
                    return false;
                }
                Node::Binary(Op::Min | Op::Max, a, b) if extreme.is_none() => {
                    let (left, right) = (self.range(a), self.range(b));
                    let cut = |term, range: Interval, at: Interval| {
                        at.value()
                            .filter(|&at| range.low < at && at < range.high)
                            .map(|at| Split::at(term, at - 1, false))
                    };
                    extreme = cut(a, left, right).or_else(|| cut(b, right, left));
                }
                Node::Fit(ty, _, inner)
                    if !ty.signed
                        && JUST_BELOW_ZERO.contains(&self.range(inner).low)
                        && self.range(inner).high >= 0
                        && !open.contains(&term) =>
                {
                    wrap = wrap.take().or(Some(Split::at(inner, -1, false)));
                }
                _ => {}
            }
            let width = |range: Interval| range.high - range.low;
            let range = if open.contains(&term) { self.size(term) } else { range };
            if (1..VALUES_TRIED).contains(&width(range))
                && narrowest.is_none_or(|(_, best)| width(range) <= width(best))
            {
                narrowest = Some((term, range));
            }
            true
        };
        while let Some(term) = waiting.pop().filter(|_| !seen.is_full()) {
            if seen.insert(term) && visit(term, terms.node(term), &mut waiting) {
                waiting.extend(terms.node(term).operands().rev().chain(terms.definition(term)));
            }
        }
        let few_values = narrowest.map(|(term, range)| {
            let mut split = Split::at(term, range.low, terms.is_counter(term));
            split.halves[0] = vec![(
                term,
                if open.contains(&term) { Interval::exactly(range.low) } else { Interval::at_most(range.low) },
            )];
            split
        });
        branch.or_else(|| self.undecided_alternative(symbols)).or(wrap).or(few_values).or(extreme)
    }

    /// A held `a || b` about these symbols, of which neither side is decided.
    fn undecided_alternative(&mut self, symbols: u64) -> Option<Split> {
        let terms = self.terms;
        let mut split = None;
        let conditions: Vec<Term> = self.held.iter().rev().map(|&(term, _)| term).collect();
        terms.walk(conditions, |term, node| {
            if split.is_some() || terms.symbol_mask(term) & symbols == 0 || !self.ranges.is_narrowed(term) {
                return false;
            }
            if let Node::And(a, b) = node
                && self.range(term).high == 0
                && [a, b].iter().all(|&side| self.range(side).value().is_none())
            {
                split = Some(Split::at(a, 0, true));
            }
            // A flag that each of several tests sets.
            if let Node::Select(condition, a, b) = node
                && [a, b].iter().any(|&arm| terms.value(arm).is_some())
                && self.range(condition).value().is_none()
                && terms.symbol_mask(condition) & symbols != 0
                && self.range(term).value().is_some()
            {
                split = Some(Split::at(condition, 0, true));
            }
            matches!(node, Node::And(..) | Node::Not(_) | Node::Select(..) | Node::Equal(..) | Node::Tagged(..))
        });
        split
    }
}
