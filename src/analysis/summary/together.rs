//! Which values of several globals or members go together. The writes of each are sought apart, so `dim3(256, 1)` or
//! `dim3(16, 16)` is bounded by 256 × 16, a shape that no run has.

use rustc_hash::FxHashSet;

use crate::analysis::Interpreter;
use crate::domain::{Interval, Term};
use crate::facts::Together;
use crate::limits::analysis::ALTERNATIVES;
use crate::source::Span;

/// Stores to several variables are taken to belong together when they have the same turn.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Turn {
    Initialiser,
    /// A function, and how many stores to the variable it has made before.
    In(Span, usize),
}

/// What one variable may be set to.
pub type Stores = Vec<(Turn, Interval)>;

impl Interpreter<'_> {
    /// `None` unless the sizes rest on two variables that each have a choice of values. They must be settled.
    pub(super) fn written_together(&mut self, sizes: &[Term]) -> Option<Together> {
        let has_choice = |stores: &Stores| stores.windows(2).any(|pair| pair[0].1 != pair[1].1);
        let read = |symbol| Some((symbol, self.task.settled_stores.get(&symbol).filter(|it| has_choice(it))?.clone()));
        let reads = Vec::from_iter(self.deferred_symbols(sizes).into_iter().filter_map(read));
        if reads.len() < 2 {
            return None;
        }
        let mut seen = FxHashSet::default();
        let turns = reads.iter().flat_map(|(_, stores)| stores).map(|&(turn, _)| turn);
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
            let stored = stores.iter().filter(|(own, _)| *own == turn).map(|&(_, range)| range);
            let Some(range) = stored.reduce(Interval::join) else { continue };
            let [below, above] = [range.low - 1, range.high + 1].map(|edge| self.terms.constant(edge));
            bounds.extend([self.terms.less(below, *symbol), self.terms.less(*symbol, above)]);
        }
        self.all(&bounds)
    }
}
