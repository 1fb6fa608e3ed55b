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
            let is_natural = self.is_taken_as_natural(whole) && step.low >= 0 && step.high > 0;
            let remainder = Interval::new(0, step.high.max(1) - 1).apply(Op::Mul, Interval::exactly(sign));
            is_natural.then(|| remainder.apply(Op::Add, Interval::exactly(offset)))
        })
    }
}
