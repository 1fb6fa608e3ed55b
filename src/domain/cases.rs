//! Splits sizes into cases, which keeps their axes correlated: (1024, 1) or (1, 1024) is never 1024 × 1024.

use std::cell::Cell;
use std::collections::VecDeque;

use super::solver::TYPE_SIZED;
use super::traverse::Visited;
use super::{Interval, Node, Op, Overflow, Solver, Term};
use crate::limits::Limit;
use crate::limits::solver::{CASE_WORK, LAST_SPLITS, SPLITS, VALUES_TRIED};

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

/// No factor is larger than a product that is known by other means, where none of them is zero.
fn within_product(factor: Interval, all: &[Interval], product: Interval) -> Interval {
    let has_no_zero = all.iter().filter(|other| other.low < 1).count() <= usize::from(factor.low < 1);
    factor.meet(Interval::at_most(product.high)).filter(|_| has_no_zero).unwrap_or(factor)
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
                        && (-1024..0).contains(&self.range(inner).low)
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
            matches!(node, Node::And(..) | Node::Not(_))
        });
        split
    }

    fn product(&mut self, factors: &[Term], ranges: &[Interval]) -> Interval {
        let plain = ranges.iter().fold(Interval::exactly(1), |product, &range| product.apply(Op::Mul, range));
        if plain.value().is_some() || plain.low < 0 {
            return plain;
        }
        let whole: Vec<Term> = factors.iter().map(|&factor| self.terms.untruncated(factor)).collect();
        let factors: Vec<Term> = factors.iter().map(|&factor| self.chosen(factor)).collect();
        let mut high = plain.high.min(self.cancelled_product(&whole, 6)).min(self.guarded_product(&whole));
        high = high.min(self.product_under_quotient(&whole));
        if factors != whole {
            high = high.min(self.cancelled_product(&factors, 6)).min(self.guarded_product(&factors));
        }
        Interval::new(plain.low.min(high), high)
    }

    /// What a term comes to under the branches that this case has taken.
    fn chosen(&mut self, term: Term) -> Term {
        let term = self.terms.untruncated(term);
        let Node::Select(condition, a, b) = self.terms.node(term) else { return term };
        self.range(condition).value().map_or(term, |holds| self.chosen(if holds == 0 { b } else { a }))
    }

    /// A bound from `d * (n / d) <= n`, as when a block's height is what its width leaves of 256.
    fn cancelled_product(&mut self, factors: &[Term], depth: usize) -> i128 {
        let terms = self.terms;
        self.work += 1;
        let mut best = factors
            .iter()
            .fold(Interval::exactly(1), |product, &factor| product.apply(Op::Mul, self.size(factor)))
            .high;
        for (index, &factor) in factors.iter().enumerate().filter(|_| depth > 0) {
            let mut with = |replacement: Term, without: Option<usize>| {
                let kept = factors
                    .iter()
                    .enumerate()
                    .filter(|&(at, _)| at != index && Some(at) != without)
                    .map(|(_, &term)| term);
                let factors: Vec<Term> = kept.chain([self.terms.untruncated(replacement)]).collect();
                self.cancelled_product(&factors, depth - 1)
            };
            let divides = |term: Term| terms.has_division(term);
            match terms.node(factor) {
                Node::Binary(Op::Min, a, b) => {
                    best = [a, b]
                        .into_iter()
                        .filter(|&side| divides(side))
                        .map(|side| with(side, None))
                        .fold(best, i128::min)
                }
                Node::Binary(Op::Max, a, b) if divides(factor) => best = best.min(with(a, None).max(with(b, None))),
                Node::Binary(Op::Div, dividend, divisor) => {
                    if let Some(other) = factors.iter().position(|&other| other == terms.untruncated(divisor)) {
                        best = best.min(with(dividend, Some(other)));
                    } else if factors.len() > 2 {
                        let mut others = factors.iter().enumerate().filter(|&(at, _)| at != index);
                        let product = others.try_fold(super::Polynomial::constant(1), |all, (_, &other)| {
                            all.times(&terms.polynomial(other))
                        });
                        if product == Some(terms.polynomial(divisor)) && self.range(dividend).low >= 0 {
                            best = best.min(self.range(dividend).high);
                        }
                    }
                }
                _ => {}
            }
        }
        best
    }

    /// A bound from `y <= limit / x`, which is how code tests a product that might overflow.
    fn product_under_quotient(&mut self, factors: &[Term]) -> i128 {
        let terms = self.terms;
        let ordered = |(condition, truth): (Term, Interval)| {
            let (smaller, larger) = match (terms.node(condition), truth.value()?) {
                (Node::Less(a, b), 1) => (a, b),
                (Node::Less(a, b), _) => (b, a),
                _ => return None,
            };
            let Node::Binary(Op::Div, limit, divisor) = terms.node(terms.untruncated(larger)) else { return None };
            Some((limit, [smaller, divisor].map(|factor| terms.untruncated(factor))))
        };
        let mut open = Vec::from_iter(factors.iter().copied().filter(|&factor| terms.value(factor) != Some(1)));
        if let [only] = open[..]
            && let Node::Binary(Op::Mul, a, b) = terms.node(only)
        {
            open = vec![terms.untruncated(a), terms.untruncated(b)];
        }
        let [x, y] = open[..] else { return Interval::INFINITY };
        let guards = Vec::from_iter(self.ranges.narrowed().filter_map(ordered));
        let limits = guards.into_iter().filter(|&(_, pair)| pair == [x, y] || pair == [y, x]);
        let are_sizes = self.is_size(x) && self.is_size(y);
        limits.filter(|_| are_sizes).map(|(limit, _)| self.range(limit).high.max(0)).fold(Interval::INFINITY, i128::min)
    }

    /// A bound from a guard on the same product, however it was ordered and converted.
    fn guarded_product(&mut self, factors: &[Term]) -> i128 {
        let may_differ = |factor: Term| {
            self.terms.depends(factor).contains(super::Depends::DOUBT)
                || self.terms.find(factor, |_, node| matches!(node, Node::Fit(ty, ..) if ty.bits < 32)).is_some()
        };
        let is_product = |term: &Term| matches!(self.terms.node(self.terms.bare(*term)), Node::Binary(Op::Mul, ..));
        let symbols = factors.iter().fold(0, |all, &factor| all | self.terms.symbol_mask(factor));
        let may_be_it = |(term, _): &(Term, Interval)| {
            is_product(term) && (symbols == 0 || self.terms.symbol_mask(*term) & symbols != 0)
        };
        let products = Vec::from_iter(self.ranges.narrowed().filter(may_be_it));
        if products.is_empty() {
            return Interval::INFINITY;
        }
        let wanted = factors
            .iter()
            .try_fold(super::Polynomial::constant(1), |product, &factor| product.times(&self.terms.polynomial(factor)));
        let scaled = |(term, range): (Term, Interval)| {
            let ratio = wanted.as_ref()?.ratio_to(&self.terms.polynomial(term))?;
            let is_bound = ratio > 0 && !may_differ(term) && !factors.iter().copied().any(may_differ);
            is_bound.then(|| range.high.saturating_mul(ratio))
        };
        products.into_iter().filter_map(scaled).fold(Interval::INFINITY, i128::min)
    }
}
