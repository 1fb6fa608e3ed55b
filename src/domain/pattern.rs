//! What a question about terms comes to once their numbers are left out.
//!
//! Each instance of a template has unknowns of its own, and most ask the same of them.

use super::node::NodeKey;
use super::{Node, Numbering, Query, Term, Terms};
use crate::limits::solver::TERMS_SEARCHED;

/// Equal for lists of terms that differ only in which symbols they use.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Pattern {
    /// The terms in prefix order. A symbol stands for the term that was new at its number, or else for a new unknown,
    /// whose range and kind follow it as constants.
    parts: Vec<NodeKey>,
    /// What it asks of the device.
    pub queries: Vec<Query>,
}

impl Pattern {
    #[inline]
    fn push(&mut self, node: Node) {
        self.parts.push(node.key());
    }
}

impl Terms {
    /// `None` for terms that are too large to compare.
    pub fn pattern(&self, roots: impl IntoIterator<Item = Term>) -> Option<Pattern> {
        let mut waiting: Vec<Term> = roots.into_iter().collect();
        let (mut pattern, mut met) = (Pattern::default(), Numbering::default());
        for _ in 0..TERMS_SEARCHED {
            let Some(term) = waiting.pop() else { return Some(pattern) };
            if let Some(value) = self.value(term) {
                pattern.push(Node::Constant(value));
                continue;
            }
            if let Some(earlier) = met.get(term) {
                pattern.push(Node::Symbol(earlier as u32));
                continue;
            }
            let (node, number, definition) = (self.node(term), met.number(term), self.definition(term));
            waiting.extend(node.operands().chain(definition));
            if let Node::Device(query) = node {
                pattern.queries.push(query);
            }
            if let Node::Symbol(_) = node {
                let (range, flags) = (self.range(term), i128::from(self.depends(term).bits()));
                let kind = flags << 2 | i128::from(self.is_counter(term)) << 1 | i128::from(definition.is_some());
                pattern.push(Node::Symbol(number as u32));
                [range.low, range.high, kind].into_iter().for_each(|value| pattern.push(Node::Constant(value)));
            } else {
                pattern.push(node.without_operands());
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Depends, Interval, Op};
    use super::*;

    #[test]
    fn a_pattern_ignores_which_symbols_but_not_whether_they_are_the_same() {
        let mut terms = Terms::default();
        let [a, b, c] = [(); 3].map(|()| terms.symbol(Interval::new(0, 9), Depends::empty()));
        let wider = terms.symbol(Interval::new(0, 10), Depends::empty());
        let [first, second, square, other] =
            [(a, b), (b, c), (a, a), (a, wider)].map(|(left, right)| terms.binary(Op::Mul, left, right));
        let is_like_first = |term| terms.pattern([term]) == terms.pattern([first]);
        assert!(is_like_first(second) && !is_like_first(square) && !is_like_first(other));
    }
}
