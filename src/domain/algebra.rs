//! What a term's form proves: that two are equal, that one divides another, that one rounds up.
//!
//! Conversions are looked through, so these hold for sizes that do not wrap.

use super::{Depends, Node, Op, Polynomial, Query, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Down,
    Up,
}

/// A count of tiles over an extent.
#[derive(Clone, Debug)]
pub struct Quotient {
    pub extent: Polynomial,
    pub tile: Polynomial,
    pub rounding: Rounding,
    /// The division itself.
    pub division: Term,
}

impl Terms {
    pub fn polynomial(&self, term: Term) -> Polynomial {
        self.expand(term, &mut 200)
    }

    fn expand(&self, term: Term, fuel: &mut u32) -> Polynomial {
        if let Some(value) = self.value(term) {
            return Polynomial::constant(value);
        }
        let term = self.bare(term);
        *fuel = fuel.saturating_sub(1);
        let expanded = match self.node(term) {
            _ if *fuel == 0 => None,
            Node::Binary(Op::Add, a, b) => Some(self.expand(a, fuel).plus(1, &self.expand(b, fuel))),
            Node::Binary(Op::Sub, a, b) => Some(self.expand(a, fuel).plus(-1, &self.expand(b, fuel))),
            Node::Binary(Op::Mul, a, b) => self.expand(a, fuel).times(&self.expand(b, fuel)),
            Node::Binary(Op::Shl, a, b) => {
                self.power_of_two(b).map(|scale| Polynomial::default().plus(scale, &self.expand(a, fuel)))
            }
            _ => None,
        };
        expanded.unwrap_or_else(|| Polynomial::atom(term))
    }

    pub(super) fn power_of_two(&self, exponent: Term) -> Option<i128> {
        self.value(exponent).filter(|exponent| (0..64).contains(exponent)).map(|exponent| 1 << exponent)
    }

    pub fn are_equal(&self, a: Term, b: Term) -> bool {
        a == b || self.polynomial(a) == self.polynomial(b)
    }

    /// The factors of a product, each without its conversions.
    pub fn factors(&self, term: Term) -> Vec<Term> {
        let (mut factors, mut waiting) = (Vec::new(), vec![term]);
        while let Some(term) = waiting.pop().map(|term| self.bare(term)) {
            match self.node(term) {
                Node::Binary(Op::Mul, a, b) if factors.len() + waiting.len() < 16 => waiting.extend([a, b]),
                _ => factors.push(term),
            }
        }
        factors
    }

    /// `product / divisor`, which is the other factor where the product is written with that divisor.
    pub fn exact_quotient(&mut self, product: Term, divisor: Term) -> Term {
        if self.value(divisor) == Some(1) {
            return product;
        }
        if let Node::Binary(Op::Mul, a, b) = self.node(self.bare(product)) {
            for (factor, other) in [(b, a), (a, b)] {
                if self.are_equal(factor, divisor) {
                    return other;
                }
            }
        }
        if let Node::Binary(Op::Shl, count, exponent) = self.node(self.bare(product))
            && self.power_of_two(exponent).is_some_and(|scale| Some(scale) == self.value(divisor))
        {
            return count;
        }
        if self.are_equal(product, divisor) { self.constant(1) } else { self.binary(Op::Div, product, divisor) }
    }

    /// Whether a term is a multiple of a divisor wherever the conditions hold.
    pub fn is_multiple(&self, term: Term, divisor: Term, conditions: &[Term]) -> bool {
        let mut multiples = Vec::new();
        self.known_multiples(conditions.iter().copied(), &mut multiples);
        self.divides(divisor, term, &multiples, 8)
    }

    /// As [`Self::is_multiple`], where only a condition could show it.
    pub fn is_known_multiple(&self, value: &Polynomial, divisor: Term, conditions: &[Term]) -> bool {
        let mut multiples = Vec::new();
        self.known_multiples(conditions.iter().copied(), &mut multiples);
        multiples.iter().any(|(known, by)| {
            by.divided_by(&self.polynomial(divisor)).is_some() && value.divided_by(&self.polynomial(*known)).is_some()
        })
    }

    /// The pairs `(a, b)` of which conditions say `a % b == 0`.
    fn known_multiples(&self, conditions: impl IntoIterator<Item = Term>, found: &mut Vec<(Term, Polynomial)>) {
        self.walk(conditions, |_, node| {
            let remainder = match node {
                Node::Equal(a, b) => {
                    [(a, b), (b, a)].into_iter().find(|&(_, zero)| self.value(zero) == Some(0)).map(|(term, _)| term)
                }
                Node::Not(inner) => match self.node(inner) {
                    Node::Less(zero, term) if self.value(zero) == Some(0) => Some(term),
                    _ => Some(inner),
                },
                _ => None,
            };
            found.extend(remainder.and_then(|remainder| self.as_remainder(remainder)));
            matches!(node, Node::And(..))
        });
    }

    /// Whether a term counts or tests the votes of some other lanes, as `ballot & lanes_below` does. That may elect one.
    pub fn ranks_lanes(&self, term: Term) -> bool {
        let is_masked = |votes, mask| {
            matches!(self.node(self.bare(votes)), Node::Symbol(_))
                && self.depends(votes).contains(Depends::BALLOT)
                && self.depends(mask).intersects(Depends::WORK_ITEM)
                // `1 << lane` leaves a lane its own vote.
                && !matches!(self.node(self.bare(mask)), Node::Binary(Op::Shl, one, _) if self.value(one) == Some(1))
        };
        let masks = |_, node| matches!(node, Node::Binary(Op::BitAnd, a, b) if is_masked(a, b) || is_masked(b, a));
        let depends = self.depends(term);
        depends.contains(Depends::RANK) || depends.contains(Depends::BALLOT) && self.find(term, masks).is_some()
    }

    /// `a % b` or `a & (b - 1)`
    pub fn as_remainder(&self, term: Term) -> Option<(Term, Polynomial)> {
        match self.node(self.bare(term)) {
            Node::Binary(Op::Rem, a, b) => Some((a, self.polynomial(b))),
            Node::Binary(Op::BitAnd, a, b) => [(a, b), (b, a)].into_iter().find_map(|(value, mask)| {
                let modulus = self.polynomial(mask).plus(1, &Polynomial::constant(1));
                (modulus.value() != Some(1) && self.is_power_of_two(&modulus)).then_some((value, modulus))
            }),
            _ => None,
        }
    }

    pub(super) fn is_power_of_two(&self, value: &Polynomial) -> bool {
        match Vec::from_iter(value.monomials())[..] {
            [(atoms, scale)] => {
                let is_width = |&atom: &Term| self.node(atom) == Node::Device(Query::SubGroupSize);
                scale > 0 && scale & (scale - 1) == 0 && atoms.iter().all(is_width)
            }
            _ => false,
        }
    }

    /// A sum with the same remainder, in which `a % modulus` is `a`.
    pub fn without_remainders(&self, sum: Polynomial, modulus: &Polynomial) -> Polynomial {
        self.replacing_remainders(sum, &|_, by| by.divided_by(modulus).is_some())
    }

    /// Puts `a` for each summand `a % b` that passes a test.
    pub(super) fn replacing_remainders(
        &self,
        mut sum: Polynomial,
        test: &dyn Fn(Term, &Polynomial) -> bool,
    ) -> Polynomial {
        for (atoms, coefficient) in sum.clone().monomials() {
            if let [atom] = atoms
                && let Some((value, _)) = self.as_remainder(*atom).filter(|(value, by)| test(*value, by))
            {
                sum = sum.plus(-coefficient, &Polynomial::atom(*atom)).plus(coefficient, &self.polynomial(value));
            }
        }
        sum
    }

    fn divides(&self, divisor: Term, term: Term, multiples: &[(Term, Polynomial)], depth: u32) -> bool {
        let modulus = self.polynomial(divisor);
        let sum = self.without_remainders(self.polynomial(term), &modulus);
        let is_known = |(known, by): &(Term, Polynomial)| {
            by.divided_by(&modulus).is_some() && sum.divided_by(&self.polynomial(*known)).is_some()
        };
        if sum.value() == Some(0) || sum.divided_by(&modulus).is_some() || multiples.iter().any(is_known) {
            return true;
        }
        let inner = |term: Term, multiples: &[(Term, Polynomial)]| {
            depth > 0 && self.divides(divisor, term, multiples, depth - 1)
        };
        match self.node(self.bare(term)) {
            Node::Binary(Op::Mul, a, b) => inner(a, multiples) || inner(b, multiples),
            Node::Binary(Op::Shl, ..) if self.is_capped_power(divisor, term) => true,
            // `(n | 255) + 1`
            Node::Binary(Op::Add, a, b) if self.carries_over(a, b, &modulus) || self.carries_over(b, a, &modulus) => {
                true
            }
            Node::Binary(Op::Add | Op::Sub | Op::Min | Op::Max, a, b) => inner(a, multiples) && inner(b, multiples),
            Node::Binary(Op::BitAnd, a, b) => {
                let clears = |mask: Term| self.polynomial(mask).divided_by(&modulus).is_some();
                self.is_power_of_two(&modulus) && (clears(a) || clears(b))
            }
            Node::Select(condition, a, b) => {
                let mut when_true = multiples.to_vec();
                self.known_multiples([condition], &mut when_true);
                inner(a, &when_true) && inner(b, multiples)
            }
            _ => false,
        }
    }

    /// Whether a size is `min(n, 256)` for an `n` that is a power of two, and so divides it.
    fn is_capped_power(&self, size: Term, n: Term) -> bool {
        let is_power = |term| self.value(term).is_some_and(|value| value.count_ones() == 1);
        let is_capped = |a, b| self.bare(a) == self.bare(n) && is_power(b);
        matches!(self.node(self.bare(n)), Node::Binary(Op::Shl, one, _) if is_power(one))
            && matches!(self.node(self.bare(size)), Node::Binary(Op::Min, a, b) if is_capped(a, b) || is_capped(b, a))
    }

    fn carries_over(&self, filled: Term, one: Term, modulus: &Polynomial) -> bool {
        let fills = |mask: Term| self.polynomial(mask).plus(1, &Polynomial::constant(1)).divided_by(modulus).is_some();
        self.value(one) == Some(1)
            && self.is_power_of_two(modulus)
            && matches!(self.node(self.bare(filled)), Node::Binary(Op::BitOr, a, b) if fills(a) || fills(b))
    }

    /// Reads a term as `n / d`, or as any of the usual ways to round that up.
    pub fn as_quotient(&self, term: Term) -> Option<Quotient> {
        let term = self.bare(term);
        let rounded_up = |down: Quotient| Quotient { rounding: Rounding::Up, ..down };
        match self.node(term) {
            Node::Binary(op @ (Op::Div | Op::Shr), dividend, divisor) => {
                let tile = if op == Op::Div {
                    self.polynomial(divisor)
                } else {
                    Polynomial::constant(self.power_of_two(divisor)?)
                };
                let whole = self.polynomial(dividend);
                let extent = whole.clone().plus(-1, &tile).plus(1, &Polynomial::constant(1));
                Some(match self.adds_padding(dividend, &tile) {
                    true => Quotient { extent, tile, rounding: Rounding::Up, division: term },
                    false => Quotient { extent: whole, tile, rounding: Rounding::Down, division: term },
                })
            }
            // `n / d + 1`, `(n - 1) / d + 1` and `n / d + (n % d != 0)`
            Node::Binary(Op::Add, a, b) => [(a, b), (b, a)].into_iter().find_map(|(quotient, extra)| {
                if !(self.range(extra).high == 1
                    || self.value(extra) == Some(0) && matches!(self.node(extra), Node::Not(_) | Node::Less(..)))
                {
                    return None;
                }
                let mut down = self.as_quotient(quotient).filter(|quotient| quotient.rounding == Rounding::Down)?;
                let Node::Binary(_, dividend, _) = self.node(down.division) else { return None };
                if matches!(self.node(self.bare(dividend)), Node::Binary(Op::Sub, _, one) if self.value(one) == Some(1))
                {
                    down.extent = down.extent.plus(1, &Polynomial::constant(1));
                }
                Some(rounded_up(down))
            }),
            // `n % d ? n / d + 1 : n / d`
            Node::Select(_, a, b) => {
                let (first, second) = (self.as_quotient(a)?, self.as_quotient(b)?);
                (first.division == second.division && first.rounding != second.rounding).then(|| rounded_up(first))
            }
            Node::Binary(Op::Max, a, b) => [(a, b), (b, a)]
                .into_iter()
                .find_map(|(count, floor)| (self.node(floor) == Node::Constant(1)).then(|| self.as_quotient(count))?),
            _ => None,
        }
    }

    /// The most that `whole / parts` can be, where the parts are counted from the same extent: `k` for
    /// `ceil(n / ceil(n / k))`.
    pub(super) fn largest_share(&self, whole: Term, parts: Term, most: impl FnOnce(Term) -> i128) -> Option<i128> {
        if !self.has_division(parts) || self.value(parts).is_some() {
            return None;
        }
        let (tiles, times) = self.least_tiles(parts)?;
        let tile = tiles.tile.value().or_else(|| tiles.tile.as_atom().map(most)).filter(|&tile| tile > 0)?;
        let beyond = self.polynomial(whole).plus(-1, &tiles.extent);
        let (padding, offset) = match beyond.value() {
            Some(offset) => (0, offset),
            None => (1, beyond.plus(-1, &self.polynomial(parts)).value()?),
        };
        // The extent is at most `parts * tile / times`.
        (offset <= 0).then(|| (tile - i128::from(offset < 0)) / times + padding)
    }

    /// A quotient that is rounded up, and how many times that a term is at least.
    fn least_tiles(&self, term: Term) -> Option<(Quotient, i128)> {
        match self.node(self.untruncated(term)) {
            Node::Binary(Op::Max, a, b) => self.least_tiles(a).or_else(|| self.least_tiles(b)),
            Node::Binary(Op::Mul, a, b) => [(a, b), (b, a)].into_iter().find_map(|(count, factor)| {
                let factor = self.value(factor).filter(|&factor| factor > 0)?;
                self.least_tiles(count).and_then(|(tiles, times)| Some((tiles, times.checked_mul(factor)?)))
            }),
            _ => self.as_quotient(term).filter(|tiles| tiles.rounding == Rounding::Up).zip(Some(1)),
        }
    }

    /// Whether a dividend is written as something plus `tile - 1`.
    fn adds_padding(&self, dividend: Term, tile: &Polynomial) -> bool {
        let (mut addends, mut waiting) = (Vec::new(), vec![(dividend, 1)]);
        while let Some((term, sign)) = waiting.pop() {
            match self.node(self.bare(term)) {
                Node::Binary(op @ (Op::Add | Op::Sub), a, b)
                    if addends.len() + waiting.len() < 8 && self.polynomial(term) != *tile =>
                {
                    waiting.extend([(a, sign), (b, if op == Op::Add { sign } else { -sign })]);
                }
                // `n + tile - n % tile` is a whole number of tiles already.
                Node::Binary(Op::Rem, ..) if sign < 0 => return false,
                _ => addends.push(Polynomial::default().plus(sign, &self.polynomial(term))),
            }
        }
        let pads = |addend: &Polynomial| matches!(tile.clone().plus(-1, addend).value(), Some(0 | 1));
        addends.len() > 1 && addends.iter().any(pads)
    }
}
