//! Bounds on a product of sizes that are tighter than the product of their ranges.

use super::{Depends, Interval, Node, Op, Polynomial, Solver, Term};

/// No factor is larger than a product that is known by other means, where none of them is zero.
pub(super) fn within_product(factor: Interval, all: &[Interval], product: Interval) -> Interval {
    let has_no_zero = all.iter().filter(|other| other.low < 1).count() <= usize::from(factor.low < 1);
    factor.meet(Interval::at_most(product.high)).filter(|_| has_no_zero).unwrap_or(factor)
}

impl Solver<'_> {
    pub(super) fn product(&mut self, factors: &[Term], ranges: &[Interval]) -> Interval {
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
                        let product = others
                            .try_fold(Polynomial::constant(1), |all, (_, &other)| all.times(&terms.polynomial(other)));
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
        let are_sizes = self.is_taken_as_natural(x) && self.is_taken_as_natural(y);
        limits.filter(|_| are_sizes).map(|(limit, _)| self.range(limit).high.max(0)).fold(Interval::INFINITY, i128::min)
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
