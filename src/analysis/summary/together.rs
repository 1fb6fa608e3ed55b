//! Which values of several globals or members go together. The writes of each are sought apart, so `dim3(256, 1)` or
//! `dim3(16, 16)` is bounded by 256 × 16, a shape that no run has.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use crate::analysis::Interpreter;
use crate::domain::{Interval, Solver, Term};
use crate::facts::{Together, UNBOUNDED};
use crate::limits::analysis::ALTERNATIVES;
use crate::source::Span;

/// Stores to several variables are taken to belong together when they have the same turn.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Turn {
    /// A function, and how many stores to the variable it has made before. An initialiser has none.
    pub store: Option<(Span, usize)>,
    /// The calls that lead there, if the value depends on them.
    pub route: Option<u64>,
    /// Which of a few constants the store chooses.
    pub arm: Option<usize>,
}

/// What one variable may be set to.
#[derive(Clone, Default)]
pub struct Stores {
    pub ranges: Vec<(Turn, Interval)>,
    /// `int threads = 1024;`, which some other store holds to the device's limit.
    pub is_lowered_to_device: bool,
}

fn may_agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_none_or(|(a, b)| a == b)
}

impl Turn {
    /// `wide ? 256 : 16` and `wide ? 1 : 16` split on one condition, so their cases come in the same order.
    pub fn with_values(self, mut solver: Solver, stored: Term) -> Vec<(Self, Interval)> {
        let whole = solver.range(stored);
        let is_choice = whole.value().is_none() && whole.high < UNBOUNDED;
        let cases = if is_choice { solver.cases(&[stored], &Cell::new(0)) } else { Vec::new() };
        if cases.len() < 2 || !cases.iter().all(|case| case.is_witnessed && case.is_exact()) {
            return vec![(self, whole)];
        }
        cases.iter().enumerate().map(|(arm, case)| (Self { arm: Some(arm), ..self }, case.product)).collect()
    }

    fn goes_with(self, other: Self) -> bool {
        self.store == other.store && may_agree(self.route, other.route) && may_agree(self.arm, other.arm)
    }
}

impl Interpreter<'_> {
    /// Whether some settled sizes rest on a default that we cannot tell any launch to have.
    pub(super) fn is_lowered_to_device(&self, sizes: &[Term]) -> bool {
        let mut stores = self.deferred_symbols(sizes).into_iter().filter_map(|it| self.task.settled_stores.get(&it));
        stores.any(|stores| stores.is_lowered_to_device)
    }

    /// `None` unless the sizes rest on two variables that each have a choice of values. They must be settled.
    pub(super) fn written_together(&mut self, sizes: &[Term]) -> Option<Together> {
        let has_choice = |stores: &Stores| stores.ranges.windows(2).any(|pair| pair[0].1 != pair[1].1);
        let read = |symbol| Some((symbol, self.task.settled_stores.get(&symbol).filter(|it| has_choice(it))?.clone()));
        let reads = Vec::from_iter(self.deferred_symbols(sizes).into_iter().filter_map(read));
        if reads.len() < 2 {
            return None;
        }
        let mut seen = FxHashSet::default();
        let turns = reads.iter().flat_map(|(_, stores)| &stores.ranges).map(|&(turn, _)| turn);
        let turns = Vec::from_iter(turns.filter(|&turn| seen.insert(turn)));
        if turns.len() > ALTERNATIVES {
            return None;
        }
        let each = Vec::from_iter(turns.into_iter().map(|turn| self.hold_after(turn, &reads)));
        let any = each.iter().copied().reduce(|a, b| self.terms.or(a, b))?;
        Some(Together { each, any })
    }

    /// The condition that the variables have what one turn gives them. One that it does not set may have any value.
    fn hold_after(&mut self, turn: Turn, reads: &[(Term, Stores)]) -> Term {
        let mut bounds = Vec::new();
        for (symbol, stores) in reads {
            let stored = stores.ranges.iter().filter(|(own, _)| own.goes_with(turn)).map(|&(_, range)| range);
            let Some(range) = stored.reduce(Interval::join) else { continue };
            let [below, above] = [range.low - 1, range.high + 1].map(|edge| self.terms.constant(edge));
            bounds.extend([self.terms.less(below, *symbol), self.terms.less(*symbol, above)]);
        }
        self.all(&bounds)
    }
}
