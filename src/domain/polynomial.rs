//! Sums of products, in one form for all the ways to write them.

use super::Term;
use crate::limits::solver::MONOMIALS;

/// A sum of products of the terms that are not themselves sums or products, in the order of those.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Polynomial(Vec<(Vec<Term>, i128)>);

impl Polynomial {
    pub fn constant(value: i128) -> Self {
        Self((value != 0).then_some((Vec::new(), value)).into_iter().collect())
    }

    pub(super) fn atom(term: Term) -> Self {
        Self(vec![(vec![term], 1)])
    }

    pub fn value(&self) -> Option<i128> {
        match &self.0[..] {
            [] => Some(0),
            [(atoms, value)] if atoms.is_empty() => Some(*value),
            _ => None,
        }
    }

    pub(super) fn as_atom(&self) -> Option<Term> {
        match &self.0[..] {
            [(atoms, 1)] if let [atom] = atoms[..] => Some(atom),
            _ => None,
        }
    }

    pub fn monomials(&self) -> impl Iterator<Item = (&[Term], i128)> {
        self.0.iter().map(|(atoms, coefficient)| (atoms.as_slice(), *coefficient))
    }

    /// The monomials that have an atom which passes a test, and the others.
    pub fn partition(&self, test: impl Fn(Term) -> bool) -> (Self, Self) {
        let (with, without) = self.0.clone().into_iter().partition(|(atoms, _)| atoms.iter().any(|&atom| test(atom)));
        (Self(with), Self(without))
    }

    /// `self + scale * other`
    pub fn plus(mut self, scale: i128, other: &Self) -> Self {
        for (atoms, coefficient) in other.monomials() {
            self.add(atoms, coefficient.saturating_mul(scale));
        }
        self
    }

    fn position(&self, atoms: &[Term]) -> Result<usize, usize> {
        self.0.binary_search_by(|(own, _)| own[..].cmp(atoms))
    }

    fn add(&mut self, atoms: &[Term], coefficient: i128) {
        let at = self.position(atoms).unwrap_or_else(|at| {
            self.0.insert(at, (atoms.to_vec(), 0));
            at
        });
        self.0[at].1 = self.0[at].1.saturating_add(coefficient).clamp(-(1 << 120), 1 << 120);
        if self.0[at].1 == 0 {
            self.0.remove(at);
        }
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let mut product = Self::default();
        for (left, a) in self.monomials() {
            for (right, b) in other.monomials() {
                let mut atoms = [left, right].concat();
                atoms.sort_unstable();
                if atoms.len() > 8 {
                    return None;
                }
                product.add(&atoms, a.saturating_mul(b));
            }
        }
        (product.0.len() <= MONOMIALS).then_some(product)
    }

    /// The quotient, when the divisor is one monomial that divides each of these.
    pub fn divided_by(&self, divisor: &Self) -> Option<Self> {
        let [(factors, scale)] = divisor.monomials().collect::<Vec<_>>()[..] else {
            return self.ratio_to(divisor).map(Self::constant);
        };
        let mut quotient = Self::default();
        for (atoms, coefficient) in self.monomials() {
            let mut atoms = atoms.to_vec();
            for factor in factors {
                atoms.remove(atoms.iter().position(|atom| atom == factor)?);
            }
            if coefficient % scale != 0 {
                return None;
            }
            quotient.add(&atoms, coefficient / scale);
        }
        Some(quotient)
    }

    /// Whether this is `other` times one monomial.
    pub fn is_scaled(&self, other: &Self) -> bool {
        let Some((atoms, coefficient)) = other.monomials().next() else { return false };
        let first = Self(vec![(atoms.to_vec(), coefficient)]);
        let scales = self.0.iter().filter_map(|monomial| Self(vec![monomial.clone()]).divided_by(&first));
        scales.into_iter().any(|scale| scale.times(other).as_ref() == Some(self))
    }

    /// The whole number that `other` is multiplied by to give this.
    pub fn ratio_to(&self, other: &Self) -> Option<i128> {
        let (atoms, coefficient) = other.monomials().next()?;
        let ratio = self.0[self.position(atoms).ok()?].1 / coefficient;
        (self.clone().plus(-ratio, other).value() == Some(0)).then_some(ratio)
    }
}
