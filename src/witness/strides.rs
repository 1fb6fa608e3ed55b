//! Loops that share elements out by id, and whose step is not what those ids span.

use rustc_hash::FxHashMap;

use super::Subject;
use super::column::{Column, Source, UNKNOWN};
use super::faults::{Fault, Found, Stride};
use super::group::Position;
use super::values::Values;
use crate::domain::{Depends, Node, Term};
use crate::facts::trace::Rounds;

/// The starts of one group's work-items, which are evenly spaced.
#[derive(Clone, Copy)]
struct Starts {
    first: i64,
    span: i64,
}

/// The first group's starts, by the loop's count of rounds.
#[derive(Default)]
pub struct Strides(FxHashMap<Term, Starts>);

/// Whether a loop shares elements out, by a step that is not plainly the launch's own.
pub fn is_in_doubt(subject: Subject, rounds: &Rounds) -> bool {
    let (terms, Some((start, step))) = (&subject.facts.terms, rounds.counter) else { return false };
    let (ids, stepped) = (terms.depends(start), terms.depends(step));
    let is_plain = if ids.intersects(Depends::GROUP) {
        let is_local_id = |atoms: &[Term]| subject.kernel.ids.local.iter().any(|&id| atoms == [id]);
        let is_scaled = || terms.polynomial(start).monomials().any(|(atoms, scale)| scale > 1 && is_local_id(atoms));
        stepped.intersects(Depends::GROUP_COUNT)
            && !is_scaled()
            && ids.intersects(Depends::LOCAL) == (terms.factors(step).len() > 1)
    } else {
        (0..3).any(|axis| {
            terms.bare(start) == subject.kernel.ids.local[axis] && step == subject.instance.block.axes[axis]
        })
    };
    ids.intersects(Depends::LOCAL) && !is_plain && bound_of(subject, rounds).is_some()
}

/// The `n` of `i < n`.
fn bound_of(subject: Subject, rounds: &Rounds) -> Option<Term> {
    let terms = &subject.facts.terms;
    let Node::Not(test) = terms.node(rounds.ends?) else { return None };
    bound_in(subject, rounds, test)
}

/// The same, in one test that a loop needs to go on.
pub fn bound_in(subject: Subject, rounds: &Rounds, test: Term) -> Option<Term> {
    let terms = &subject.facts.terms;
    let Node::Less(_, bound) = terms.node(test) else { return None };
    (!terms.depends(bound).intersects(Depends::WORK_ITEM) && !terms.mentions(bound, rounds.count)).then_some(bound)
}

fn evenly_spaced(starts: &Column, mask: &Column, items: usize) -> Option<Starts> {
    let mut sorted = Vec::from_iter((0..items).filter(|&item| mask.at(item) != 0).map(|item| starts.at(item)));
    sorted.sort_unstable();
    sorted.dedup();
    let &[first, second, ..] = &sorted[..] else { return None };
    let is_even =
        first != UNKNOWN && sorted.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == second.checked_sub(first));
    Some(Starts { first, span: second.checked_sub(first)?.checked_mul(sorted.len() as i64)? }).filter(|_| is_even)
}

impl Strides {
    /// `mask` has the work-items that the code itself lets into the loop.
    pub fn observe(
        &mut self,
        subject: Subject,
        values: &mut Values,
        position: Position,
        (rounds, (start, step)): (&Rounds, (Term, Term)),
        mask: &Column,
    ) -> Option<Found> {
        let terms = &subject.facts.terms;
        let bound = bound_of(subject, rounds).filter(|_| is_in_doubt(subject, rounds))?;
        // A guard may let in only some of the work-items, unless it is the loop's own test.
        let is_narrowed = |&condition: &Term| {
            let depends = terms.depends(condition);
            let is_open = depends.intersects(Depends::GROUP) || values.of(condition).source > Source::Code;
            depends.intersects(Depends::WORK_ITEM) && is_open && !terms.mentions(condition, bound)
        };
        // `for (; i < n; ++i)` takes up where an earlier loop stopped, and each work-item stops elsewhere.
        let resumes = |&condition: &Term| {
            subject.ends_loop(condition)
                && terms.find(condition, |it, _| terms.is_counter(it) && terms.mentions(start, it)).is_some()
        };
        if rounds.entry.iter().any(is_narrowed)
            || rounds.entry.iter().any(resumes)
            || mask.any(|holds| holds == UNKNOWN)
        {
            return None;
        }
        subject.work.charge(4 * position.items());
        let own = evenly_spaced(&values.of(start), mask, position.items())?;
        let is_over_grid =
            terms.depends(start).intersects(Depends::GROUP) && !terms.depends(bound).intersects(Depends::GROUP);
        let (first, span) = match (is_over_grid, position.is_last) {
            (false, false) => (own.first, own.span),
            (false, true) => return None,
            (true, false) => {
                self.0.entry(rounds.count).or_insert(own);
                return None;
            }
            (true, true) => {
                let first = self.0.remove(&rounds.count)?;
                let axes = (0..3).filter(|&axis| terms.depends(start).contains(Depends::GROUP_X.on_axis(axis)));
                let span = axes.map(|axis| position.counts[axis]).try_fold(first.span, i64::checked_mul)?;
                (first.first, Some(span).filter(|&span| own.first.checked_sub(first.first) == Some(span - first.span))?)
            }
        };
        let (stepped, end) = (values.of(step), values.of(bound));
        let by = stepped.uniform().filter(|&by| by > 0 && by != span && stepped.source <= Source::Input)?;
        // A step that is input itself is the caller's to match.
        let is_of_launch = terms.depends(step).intersects(Depends::GROUP_COUNT)
            || subject.instance.block.axes.contains(&terms.bare(step));
        let matters = end.uniform().is_some_and(|end| end != UNKNOWN && end > first.saturating_add(by.min(span)));
        // An outer loop that moves the start may fill the gaps.
        let is_filled = by > span && terms.depends(start).contains(Depends::LOOP);
        let is_constant = terms.value(step).is_some() && !is_of_launch;
        let stride = Stride { head: rounds.head, count: rounds.count, step: by, span, is_over_grid, is_constant };
        (matters && !is_filled && (is_of_launch || is_constant))
            .then(|| Found { fault: Fault::Stride(stride), terms: vec![start, step, bound] })
    }
}
