//! What is left of a number beside its rounding, as the last group's `n - (groups - 1) * size` is.

use super::{Depends, Interval, Node, Op, Overflow, Polynomial, Solver, Term, Terms};

/// A term that rounds `whole` down to a multiple of `step`, once it is multiplied by `scale`.
struct Floor {
    whole: Term,
    step: Polynomial,
    scale: Polynomial,
}

impl Terms {
    fn as_floor(&self, atom: Term) -> Option<Floor> {
        let one = Polynomial::constant(1);
        let (whole, step, scale) = match self.node(atom) {
            Node::Binary(Op::Div, whole, by) => (whole, self.polynomial(by), self.polynomial(by)),
            Node::Binary(Op::Shr, whole, by) => {
                let step = Polynomial::constant(self.power_of_two(by)?);
                (whole, step.clone(), step)
            }
            Node::Binary(Op::BitAnd, a, b) => {
                let (whole, mask) = if self.value(a).is_some() { (b, a) } else { (a, b) };
                let step = self.value(mask)?.checked_neg().filter(|&step| step > 0 && step.count_ones() == 1)?;
                (whole, Polynomial::constant(step), one)
            }
            _ => return None,
        };
        Some(Floor { whole, step, scale })
    }

    /// Whether a polynomial says what the term is: it looks through conversions, which are harmless only in one width.
    fn has_one_width(&self, term: Term) -> bool {
        let mut width = None;
        let differs = |_, node| match node {
            Node::Fit(ty, overflow, _) => overflow == Overflow::Converts || *width.get_or_insert(ty.bits) != ty.bits,
            _ => false,
        };
        !self.depends(term).contains(Depends::DOUBT) && self.find(term, differs).is_none()
    }
}

impl Solver<'_> {
    /// The range of a size in which all but a remainder and a constant cancel.
    pub(super) fn leftover(&mut self, size: Term) -> Option<Interval> {
        let terms = self.terms;
        if !matches!(terms.node(size), Node::Binary(Op::Sub, ..)) || !terms.has_one_width(size) {
            return None;
        }
        let sum = terms.polynomial(size);
        if let Some(remainder) = sum.as_atom() {
            return Some(self.range(remainder));
        }
        let atoms = Vec::from_iter(sum.monomials().flat_map(|(atoms, _)| atoms).copied());
        atoms.into_iter().find_map(|atom| {
            let Floor { whole, step, scale } = terms.as_floor(atom)?;
            let remainder = terms.polynomial(whole).plus(-1, &scale.times(&Polynomial::atom(atom))?);
            let (sign, offset) =
                [1, -1].into_iter().find_map(|sign| Some((sign, sum.clone().plus(-sign, &remainder).value()?)))?;
            let step = step.value().map(Interval::exactly).or_else(|| Some(self.range(step.as_atom()?)))?;
            let most = Some(step).filter(|step| step.low >= 0 && step.high > 0)?.high - 1;
            // C rounds a quotient towards zero, so its remainder has the sign of the dividend.
            let may_be_negative = matches!(terms.node(atom), Node::Binary(Op::Div, ..)) && !self.is_padded_size(whole);
            let remainder = Interval::new(if may_be_negative { -most } else { 0 }, most);
            Some(remainder.apply(Op::Mul, Interval::exactly(sign)).apply(Op::Add, Interval::exactly(offset)))
        })
    }

    /// Whether a term is never negative, as `n + 255` is not for a size `n`.
    fn is_padded_size(&mut self, term: Term) -> bool {
        let (terms, sum) = (self.terms, self.terms.polynomial(term));
        let mut is_size = |&atom: &Term| {
            let range = self.range(atom);
            range.low >= 0
                || matches!(terms.node(atom), Node::Symbol(_)) && range.high > 0 && self.is_taken_as_natural(atom)
        };
        sum.monomials().all(|(atoms, scale)| scale > 0 && atoms.iter().all(&mut is_size)) || self.range(term).low >= 0
    }
}
