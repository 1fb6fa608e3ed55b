//! What a question about terms comes to once their numbers are left out.
//!
//! Each instance of a template has unknowns of its own, and most ask the same of them.

use rustc_hash::FxHashMap;

use super::{Depends, Interval, Node, Query, Term, Terms};
use crate::limits::solver::TERMS_SEARCHED;

/// Equal for lists of terms that differ only in which symbols they use.
#[derive(PartialEq, Eq, Hash)]
pub struct Pattern(Vec<Part>);

/// The terms in prefix order.
#[derive(PartialEq, Eq, Hash)]
enum Part {
    Constant(i128),
    /// The term that was new at this position.
    Again(usize),
    Symbol {
        range: Interval,
        depends: Depends,
        is_counter: bool,
        is_defined: bool,
    },
    /// Its operands follow.
    Operation(Node),
}

impl Pattern {
    /// What it asks of the device.
    pub fn queries(&self) -> impl Iterator<Item = Query> {
        self.0
            .iter()
            .filter_map(|part| if let Part::Operation(Node::Device(query)) = part { Some(*query) } else { None })
    }
}

impl Terms {
    /// `None` for terms that are too large to compare.
    pub fn pattern(&self, roots: impl IntoIterator<Item = Term>) -> Option<Pattern> {
        let mut waiting: Vec<Term> = roots.into_iter().collect();
        let (mut parts, mut positions) = (Vec::new(), FxHashMap::default());
        while let Some(term) = waiting.pop() {
            if parts.len() > TERMS_SEARCHED {
                return None;
            }
            if let Some(value) = self.value(term) {
                parts.push(Part::Constant(value));
                continue;
            }
            let (node, position) = (self.node(term), *positions.entry(term).or_insert(parts.len()));
            if position < parts.len() {
                parts.push(Part::Again(position));
                continue;
            }
            waiting.extend(node.operands().chain(self.definition(term)));
            parts.push(match node {
                Node::Symbol(_) => Part::Symbol {
                    range: self.range(term),
                    depends: self.depends(term),
                    is_counter: self.is_counter(term),
                    is_defined: self.definition(term).is_some(),
                },
                _ => Part::Operation(node.without_operands()),
            });
        }
        Some(Pattern(parts))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Op;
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
