//! How a launch's ranges are made from its inputs, which shows a slip even where no input can be matched.

use crate::atom::Atom;
use crate::domain::{Node, Op, Rounding, Term, Terms};
use crate::facts::{Facts, Instance};

/// The names of the values that an unknown is part of.
pub type Names = Vec<Atom>;

/// The unknowns that reach a global range through no division, so that a caller may have rounded them.
/// `None` where the code rounds it, to whatever multiple.
pub fn undivided(terms: &Terms, items: Term, size: Term, names: &[(Atom, Term)]) -> Option<Vec<Names>> {
    let rounds = |term, node| match node {
        Node::Binary(Op::Mul, ..) => terms.factors(term).into_iter().any(|it| terms.as_quotient(it).is_some()),
        _ => matches!(node, Node::Binary(Op::Rem | Op::BitAnd, ..)),
    };
    if terms.find(items, rounds).is_some() {
        return None;
    }
    let mut unknowns = Vec::new();
    terms.walk([items], |term, node| {
        let is_open = terms.value(term).is_none();
        let is_unknown = is_open && matches!(node, Node::Symbol(_)) && terms.definition(term).is_none();
        if is_unknown && !terms.mentions(size, term) {
            unknowns.push(term);
        }
        is_open && !matches!(node, Node::Binary(Op::Div | Op::Shr, ..))
    });
    Some(unknowns.into_iter().map(|unknown| names_of(terms, &[unknown], names)).collect())
}

fn names_of(terms: &Terms, parts: &[Term], names: &[(Atom, Term)]) -> Names {
    let mut symbols = terms.symbols(parts);
    names.iter().filter(|&&(_, value)| symbols.occur_in(value)).map(|&(name, _)| name).collect()
}

/// The names of what a grid rounds up to whole groups. `None` if it rounds nothing up.
pub fn rounded_up(terms: &Terms, counts: [Term; 3], names: &[(Atom, Term)]) -> Option<Names> {
    let mut dividends = Vec::new();
    terms.walk(counts, |term, _| {
        let Some(tiles) = terms.as_quotient(term) else { return true };
        if let (Rounding::Up, Node::Binary(_, dividend, _)) = (tiles.rounding, terms.node(tiles.division)) {
            dividends.push(dividend);
        }
        false
    });
    (!dividends.is_empty()).then(|| names_of(terms, &dividends, names))
}

/// Whether the groups for one axis are counted along another: `range<3>(n / 256, 1, 1) * range<3>(1, 1, 256)`.
pub fn counts_along_another_axis(facts: &Facts, instance: &Instance) -> bool {
    let (terms, Some(kernel)) = (&facts.terms, &instance.kernel) else { return false };
    let is_count_for = |along: usize, of: usize| facts.tiling(instance, instance.grid.axes[along], of).is_some();
    let is_counted_elsewhere = |axis: usize| {
        let bounds = Vec::from_iter(facts.id_bounds(instance, kernel, axis));
        let follows_bound = |along: usize| terms.symbols(&bounds).occur_in(instance.grid.axes[along]);
        let has_its_count = |other: usize| {
            let is_for_its_bound = follows_bound(other) && !follows_bound(axis);
            is_count_for(other, axis) && !is_count_for(other, other) && (is_for_its_bound || is_count_for(axis, other))
        };
        !bounds.is_empty() && !is_count_for(axis, axis) && (0..3).any(has_its_count)
    };
    (0..3).any(is_counted_elsewhere)
}
