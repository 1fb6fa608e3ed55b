//! Some terms, copied out of their run so that they can be worked out later for chosen values.

use rustc_hash::FxHashMap;

use super::{Depends, Interval, Node, Query, Term, Terms};

pub struct Formula(FxHashMap<Term, Node>);

/// Values for any of a formula's terms, which stand in place of what those are made from.
pub type Chosen = FxHashMap<Term, i128>;

/// What a large GPU answers.
fn usual_answer(query: Query) -> i128 {
    match query {
        Query::WorkGroupSize | Query::WorkItemSize(_) => 1024,
        Query::GroupCount(_) => i32::MAX.into(),
        Query::SubGroupSize | Query::NarrowestSubGroup => 32,
        Query::LocalMemory | Query::LocalMemoryOptIn => 48 << 10,
    }
}

impl Formula {
    pub fn of(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Self {
        let (mut nodes, same_as) = (FxHashMap::default(), |term| Node::Tagged(Depends::empty(), term));
        terms.walk(roots, |term, node| {
            let node = match (terms.value(term), terms.definition(term), node) {
                (Some(value), ..) => Node::Constant(value),
                (_, Some(meaning), _) => same_as(meaning),
                (.., Node::Select(condition, kept, _)) if terms.is_doubt(condition) => same_as(kept),
                (.., Node::Device(query)) => Node::Constant(usual_answer(query)),
                _ => node,
            };
            nodes.insert(term, node);
            !matches!(node, Node::Constant(_))
        });
        Self(nodes)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Term> {
        self.0.iter().filter(|(_, node)| matches!(node, Node::Symbol(_))).map(|(&term, _)| term)
    }

    pub fn is_symbol(&self, term: Term) -> bool {
        matches!(self.0.get(&term), Some(Node::Symbol(_)))
    }

    /// `None` where it turns on a symbol that was given no value.
    pub fn value(&self, term: Term, chosen: &Chosen) -> Option<i128> {
        self.range(term, chosen, &mut FxHashMap::default()).value()
    }

    fn range(&self, term: Term, chosen: &Chosen, known: &mut FxHashMap<Term, Interval>) -> Interval {
        if let Some(&value) = chosen.get(&term) {
            return Interval::exactly(value);
        }
        if let Some(&range) = known.get(&term) {
            return range;
        }
        // A symbol's definition may lead back to it.
        known.insert(term, Interval::ALL);
        let range = self.0.get(&term).map_or(Interval::ALL, |node| node.range(|part| self.range(part, chosen, known)));
        known.insert(term, range);
        range
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Op;

    #[test]
    fn a_chosen_term_hides_its_parts() {
        let mut terms = Terms::default();
        let [rows, columns] = [(); 2].map(|()| terms.symbol(Interval::new(1, 1000), Depends::empty()));
        let area = terms.binary(Op::Mul, rows, columns);
        let tiles = terms.with_constant(Op::Div, area, 8);
        let formula = Formula::of(&terms, [tiles]);
        let value = |chosen: &[(Term, i128)]| formula.value(tiles, &chosen.iter().copied().collect());
        assert_eq!(
            [value(&[(rows, 4), (columns, 6)]), value(&[(area, 80)]), value(&[(rows, 4)])],
            [Some(3), Some(10), None]
        );
    }
}
