//! What stays the same over a run of ids, as `(group * 256 + id) / 256` does while `id` goes from 0 to 255.

use super::{Node, Op, Polynomial, Term, Terms};

const DEPTH: usize = 6;

/// Consecutive values of an id, from a multiple of their count.
#[derive(Clone, Copy)]
pub struct IdRun {
    pub id: Term,
    pub length: Term,
}

impl Terms {
    /// True only where the term's form shows it.
    pub fn is_same_over(&self, term: Term, run: IdRun) -> bool {
        self.is_same_within(term, run, DEPTH)
    }

    fn is_same_within(&self, term: Term, run: IdRun, depth: usize) -> bool {
        let varies = |term: Term| self.depends(term).intersects(self.depends(run.id));
        let is_same = |atom: Term| match self.node(atom) {
            Node::Symbol(_) => false,
            _ if self.drops_place_in_run(atom, run) => true,
            node => node.operands().all(|operand| self.is_same_within(operand, run, depth - 1)),
        };
        let atoms = |sum: Polynomial| Vec::from_iter(sum.monomials().flat_map(|(atoms, _)| atoms).copied());
        !varies(term) || depth > 0 && atoms(self.polynomial(term)).into_iter().filter(|&it| varies(it)).all(is_same)
    }

    /// `(start + id) / 256`, `(start + id) >> 8` and `(start + id) & -256`
    fn drops_place_in_run(&self, term: Term, run: IdRun) -> bool {
        let length = self.polynomial(run.length);
        let (position, step) = match self.node(term) {
            Node::Binary(Op::Div, position, by) => (position, self.polynomial(by)),
            Node::Binary(Op::Shr, position, by) if let Some(bits @ 0..64) = self.value(by) => {
                (position, Polynomial::constant(1 << bits))
            }
            Node::Binary(Op::BitAnd, position, mask) if self.is_power_of_two(&length) => {
                (position, self.polynomial(mask))
            }
            _ => return false,
        };
        let start = self.polynomial(position).plus(-1, &self.polynomial(run.id));
        let (varying, _) = start.partition(|atom| self.depends(atom).intersects(self.depends(run.id)));
        varying.value() == Some(0) && [start, step].iter().all(|whole| whole.divided_by(&length).is_some())
    }
}
