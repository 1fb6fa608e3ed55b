//! Bounds on a product of sizes that are tighter than the product of their ranges.

use rustc_hash::FxHashMap;

use super::{Depends, Interval, Node, Op, Polynomial, Solver, Term};
use crate::limits::solver::CANCELLATIONS;

/// No factor is larger than a product that is known by other means, where none of them is zero.
pub(super) fn within_product(factor: Interval, all: &[Interval], product: Interval) -> Interval {
    let has_no_zero = all.iter().filter(|other| other.low < 1).count() <= usize::from(factor.low < 1);
    factor.meet(Interval::at_most(product.high)).filter(|_| has_no_zero).unwrap_or(factor)
}

/// The bounds that one search has found, each for some factors in their order as terms.
type Bounds = FxHashMap<Vec<Term>, i128>;

impl Solver<'_> {
    pub(super) fn product(&mut self, factors: &[Term], ranges: &[Interval]) -> Interval {
        let plain = ranges.iter().fold(Interval::exactly(1), |product, &range| product.apply(Op::Mul, range));
        if plain.value().is_some() || plain.low < 0 {
            return plain;
        }
        let whole: Vec<Term> = factors.iter().map(|&factor| self.terms.untruncated(factor)).collect();
        let chosen: Vec<Term> = factors.iter().map(|&factor| self.chosen(factor)).collect();
        let uncapped = chosen.iter().map(|&factor| self.uncapped(factor)).collect();
        let mut high = plain.high.min(self.product_under_quotient(&whole)).min(self.guarded_before_division(&whole));
        let (mut forms, known) = (vec![whole, chosen, uncapped], &mut Bounds::default());
        forms.dedup();
        for form in forms {
            high = high.min(self.guarded_product(&form)).min(self.cancelled_product(form, CANCELLATIONS, known));
        }
        Interval::new(plain.low.min(high), high)
    }

    /// What a term comes to under the branches that this case has taken.
    fn chosen(&mut self, term: Term) -> Term {
        let term = self.terms.untruncated(term);
        let Node::Select(condition, a, b) = self.terms.node(term) else { return term };
        self.range(condition).value().map_or(term, |holds| self.chosen(if holds == 0 { b } else { a }))
    }

    /// `if (x > most) x = most;` is kept as a minimum, which is `x` in the cases that do not take that branch.
    fn uncapped(&mut self, term: Term) -> Term {
        let (terms, Node::Binary(Op::Min, a, b)) = (self.terms, self.terms.node(term)) else { return term };
        let is_least = |&(own, other): &(Term, Term)| {
            let range = self.range(own);
            terms.untruncated(own) == own && range.value().is_none() && range.high <= self.range(other).low
        };
        [(a, b), (b, a)].into_iter().find(is_least).map_or(term, |(own, _)| own)
    }

    /// A bound from `d * (n / d) <= n`, as when a block's height is what its width leaves of 256.
    fn cancelled_product(&mut self, mut factors: Vec<Term>, depth: usize, known: &mut Bounds) -> i128 {
        let terms = self.terms;
        factors.sort_unstable();
        if let Some(&bound) = known.get(&factors) {
            return bound;
        }
        self.work += 1;
        let mut best = factors
            .iter()
            .fold(Interval::exactly(1), |product, &factor| product.apply(Op::Mul, self.size(factor)))
            .high;
        let Some(deeper) = depth.checked_sub(1).filter(|_| factors.iter().any(|&it| terms.has_division(it))) else {
            return best;
        };
        for (index, &factor) in factors.iter().enumerate().rev() {
            for forms in self.simpler_forms(&factors, index) {
                let mut largest = 0;
                for form in forms {
                    if largest < best {
                        largest = largest.max(self.cancelled_product(form, deeper, known));
                    }
                }
                best = best.min(largest);
            }
            if let Node::Binary(Op::Div, dividend, divisor) = terms.node(factor)
                && factors.len() > 2
            {
                let mut others = factors.iter().enumerate().filter(|&(at, _)| at != index);
                let product =
                    others.try_fold(Polynomial::constant(1), |all, (_, &other)| all.times(&terms.polynomial(other)));
                if product == Some(terms.polynomial(divisor)) && self.range(dividend).low >= 0 {
                    best = best.min(self.range(dividend).high);
                }
            }
        }
        known.insert(factors, best);
        best
    }

    /// The ways to take one factor apart. Each gives some products, the largest of which is no less than the whole.
    fn simpler_forms(&mut self, factors: &[Term], index: usize) -> Vec<Vec<Vec<Term>>> {
        let terms = self.terms;
        let mut with = |part: Term, without: Option<usize>| {
            let kept = factors.iter().enumerate().filter(|&(at, _)| at != index && Some(at) != without);
            Some(Vec::from_iter(kept.map(|(_, &term)| term).chain([self.unwrapped(part, factors)?])))
        };
        match terms.node(factors[index]) {
            Node::Binary(Op::Min, a, b) => {
                let sides = [a, b].into_iter().filter(|&side| terms.has_division(side));
                sides.filter_map(|side| Some(vec![with(side, None)?])).collect()
            }
            Node::Binary(Op::Max, a, b) if terms.has_division(factors[index]) => {
                Vec::from_iter(with(a, None).zip(with(b, None)).map(|(a, b)| vec![a, b]))
            }
            Node::Binary(Op::Div, dividend, divisor) => {
                let cancelled = factors.iter().position(|&other| other == terms.untruncated(divisor));
                Vec::from_iter(cancelled.and_then(|other| Some(vec![with(dividend, Some(other))?])))
            }
            // One branch may set several of the factors.
            Node::Select(branch, a, b) if terms.has_division(a) || terms.has_division(b) => {
                let under = |factor: Term, holds: i128| match terms.node(factor) {
                    Node::Select(own, a, b) if own == branch => terms.untruncated(if holds == 0 { b } else { a }),
                    _ => factor,
                };
                let truths = self.range(branch);
                let truths = [0, 1].into_iter().filter(|&holds| truths.contains(holds));
                vec![truths.map(|holds| factors.iter().map(|&factor| under(factor, holds)).collect()).collect()]
            }
            _ => Vec::new(),
        }
    }

    /// A part of a size without its conversions. `None` if they may turn a number below zero into a large one.
    fn unwrapped(&mut self, part: Term, sizes: &[Term]) -> Option<Term> {
        let (terms, inner) = (self.terms, self.terms.untruncated(part));
        let is_share = match terms.node(inner) {
            Node::Binary(Op::Div, whole, by) => {
                sizes.contains(&terms.untruncated(by)) && self.is_taken_as_natural(whole)
            }
            _ => false,
        };
        let keeps_its_sign = part == inner || terms.range(part).low < 0;
        (keeps_its_sign || is_share || self.is_taken_as_natural(inner)).then_some(inner)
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
        let are_sizes = self.is_taken_as_natural(x) && self.is_taken_as_natural(y);
        limits.filter(|_| are_sizes).map(|(limit, _)| self.range(limit).high.max(0)).fold(Interval::INFINITY, i128::min)
    }

    /// A bound on `width / 4 * rows` from a guard on `width * rows`.
    fn guarded_before_division(&mut self, factors: &[Term]) -> i128 {
        let (terms, mut divisor) = (self.terms, 1i128);
        let undivided = |&factor: &Term| match terms.node(factor) {
            Node::Binary(Op::Div, whole, by) if let Some(by @ 2..) = terms.value(by) => {
                divisor = divisor.saturating_mul(by);
                whole
            }
            _ => factor,
        };
        let undivided = Vec::from_iter(factors.iter().map(undivided));
        let high = if divisor > 1 { self.guarded_product(&undivided) } else { Interval::INFINITY };
        if high < Interval::INFINITY { high.max(0) / divisor } else { high }
    }

    /// A bound from a guard on the same product, however it was ordered and converted.
    fn guarded_product(&mut self, factors: &[Term]) -> i128 {
        let may_differ = |factor: Term| {
            self.terms.depends(factor).contains(Depends::DOUBT)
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
            .try_fold(Polynomial::constant(1), |product, &factor| product.times(&self.terms.polynomial(factor)));
        let scaled = |(term, range): (Term, Interval)| {
            let ratio = wanted.as_ref()?.ratio_to(&self.terms.polynomial(term))?;
            let is_bound = ratio > 0 && !may_differ(term) && !factors.iter().copied().any(may_differ);
            is_bound.then(|| range.high.saturating_mul(ratio))
        };
        products.into_iter().filter_map(scaled).fold(Interval::INFINITY, i128::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Terms;

    /// `y = min(rows, 1024 / x); if (…) { x = 32; y = min(y, 1024 / 32); }`, with no case split.
    #[test]
    fn a_branch_that_sets_both_axes_keeps_their_product() {
        let mut terms = Terms::default();
        let [x, rows] = [(); 2].map(|()| terms.symbol(Interval::new(1, 1024), Depends::empty()));
        let (limit, wide, branch) = (terms.constant(1024), terms.constant(32), terms.either());
        let mut held = |size, by| {
            let room = terms.binary(Op::Div, limit, by);
            terms.binary(Op::Min, size, room)
        };
        let y = held(rows, x);
        let short = held(y, wide);
        let axes = [terms.select(branch, wide, x), terms.select(branch, short, y)];
        let mut solver = Solver::new(&terms, None);
        let ranges = axes.map(|axis| solver.size(axis));
        assert_eq!(ranges.map(|range| range.high), [1024; 2]);
        assert_eq!(solver.product(&axes, &ranges).high, 1024);
    }
}
