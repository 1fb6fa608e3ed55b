//! What stays the same over a run of ids, as `(group * 256 + id) / 256` does while `id` goes from 0 to 255.

use super::{Depends, Node, Op, Polynomial, Term, Terms};
use crate::limits::solver::RUN_DEPTH;

/// Consecutive values of an id, from a multiple of their count.
pub struct IdRun {
    pub id: Polynomial,
    pub length: Polynomial,
    /// What the id depends on.
    pub axes: Depends,
}

impl Terms {
    /// The run of `x + width * y`, from some ids and how many values each takes. The first varies fastest.
    pub fn id_run(&self, ids: &[Term], counts: &[Term]) -> Option<IdRun> {
        let mut run = IdRun { id: Polynomial::constant(0), length: Polynomial::constant(1), axes: Depends::empty() };
        for (&id, &count) in ids.iter().zip(counts) {
            run.id = run.id.plus(1, &self.polynomial(id).times(&run.length)?);
            run.length = run.length.times(&self.polynomial(count))?;
            run.axes |= self.depends(id);
        }
        Some(run)
    }

    /// True only where the term's form shows it.
    pub fn is_same_over(&self, term: Term, run: &IdRun) -> bool {
        self.is_same_within(term, run, RUN_DEPTH)
    }

    fn is_same_within(&self, term: Term, run: &IdRun, depth: usize) -> bool {
        let varies = |term: Term| self.depends(term).intersects(run.axes);
        if !varies(term) || depth == 0 {
            return !varies(term);
        }
        let is_same = |&atom: &Term| match self.node(atom) {
            _ if !varies(atom) || self.drops_place_in_run(atom, run) => true,
            Node::Symbol(_) => false,
            node => node.operands().all(|operand| self.is_same_within(operand, run, depth - 1)),
        };
        // `position % 256` moves as the position does.
        let moves_along = |position, by: &Polynomial| self.is_cut_between_runs(position, by, run);
        let sum = self.replacing_remainders(self.polynomial(term), &moves_along);
        sum.monomials().flat_map(|(atoms, _)| atoms).all(is_same)
    }

    /// `position / 256`, `position >> 5 >> 3`, `position & -256` and `position | 255`
    fn drops_place_in_run(&self, term: Term, run: &IdRun) -> bool {
        if let Node::Binary(op @ (Op::BitAnd | Op::BitOr), position, mask) = self.node(term) {
            let step = self.polynomial(mask).plus((op == Op::BitOr).into(), &Polynomial::constant(1));
            return self.is_power_of_two(&run.length) && self.is_cut_between_runs(position, &step, run);
        }
        let (mut position, mut step) = (term, Polynomial::constant(1));
        loop {
            let (inner, by) = match self.node(self.bare(position)) {
                Node::Binary(Op::Div, inner, by) => (inner, self.polynomial(by)),
                Node::Binary(Op::Shr, inner, by) if let Some(bits @ 0..64) = self.value(by) => {
                    (inner, Polynomial::constant(1 << bits))
                }
                _ => return position != term && self.is_cut_between_runs(position, &step, run),
            };
            let Some(whole) = step.times(&by) else { return false };
            (position, step) = (inner, whole);
        }
    }

    /// Whether no multiple of a step falls inside a run of positions.
    fn is_cut_between_runs(&self, position: Term, step: &Polynomial, run: &IdRun) -> bool {
        let start = self.polynomial(position).plus(-1, &run.id);
        let (varying, _) = start.partition(|atom| self.depends(atom).intersects(run.axes));
        varying.value() == Some(0) && [&start, step].iter().all(|whole| whole.divided_by(&run.length).is_some())
    }
}
