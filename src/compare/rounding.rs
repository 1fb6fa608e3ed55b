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
        if is_open && matches!(node, Node::Symbol(_)) && terms.definition(term).is_none() && !terms.mentions(size, term)
        {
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
    let tiles = |along: usize, of: usize| facts.tiling(instance, instance.grid.axes[along], of);
    let is_counted_elsewhere = |axis: usize| {
        let fits = |bound: Term| {
            let has_bound = |count: Term| terms.symbols(&[bound]).occur_in(count);
            let is_for_it = |other: usize| {
                tiles(other, axis).is_some() && tiles(other, other).is_none() && has_bound(instance.grid.axes[other])
            };
            !has_bound(instance.grid.axes[axis]) && (0..3).any(is_for_it)
        };
        let is_mistiled = |other: usize| {
            tiles(axis, other).is_some() && tiles(other, axis).is_some() && tiles(other, other).is_none()
        };
        let mut bounds = facts.id_bounds(instance, kernel, axis).peekable();
        tiles(axis, axis).is_none() && bounds.peek().is_some() && (bounds.any(fits) || (0..3).any(is_mistiled))
    };
    (0..3).any(is_counted_elsewhere)
}
