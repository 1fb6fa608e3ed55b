//! Signs that other code handles the elements which a grid leaves out. That code may be seen in another run, so it is
//! known by the numbers that it needs.

use super::Context;
use crate::domain::{Depends, Node, Op, Polynomial, Quotient, Term};
use crate::facts::Kernel;

/// For a count of groups that is rounded down. `size` is the group's.
pub fn handles_partial_tile(cx: Context, kernel: &Kernel, tiles: &Quotient, size: Term) -> bool {
    takes_remainder(cx, tiles, size)
        || starts_after_whole_tiles(cx, kernel, tiles)
        || measures_the_rest(cx, tiles.division, &tiles.extent)
}

/// `n - groups * size` or `groups * size + id < n`
pub fn measures_the_rest(cx: Context, groups: Term, extent: &Polynomial) -> bool {
    let groups = cx.terms.bare(groups);
    let is_their_end = |covered: Term| {
        !cx.terms.depends(covered).intersects(Depends::GROUP | Depends::GROUP_COUNT)
            && cx.terms.mentions(covered, groups)
            && cx.terms.polynomial(covered).monomials().any(|(atoms, _)| atoms.contains(&groups))
    };
    cx.terms.all().any(|(_, node)| match node {
        Node::Binary(Op::Sub, whole, covered) | Node::Less(covered, whole) => {
            is_their_end(covered) && cx.terms.polynomial(whole) == *extent
        }
        _ => false,
    })
}

/// `n - 1024` or `n > 1024`, for a fixed grid that covers so many.
pub fn measures_from(cx: Context, covered: i128, extent: Term) -> bool {
    cx.terms.all().any(|(_, node)| match node {
        Node::Binary(Op::Sub, whole, part) | Node::Less(part, whole) => {
            whole == extent && cx.terms.value(part) == Some(covered)
        }
        _ => false,
    })
}

/// `n % size`
fn takes_remainder(cx: Context, tiles: &Quotient, size: Term) -> bool {
    cx.terms.all().any(|(term, _)| {
        cx.terms.as_remainder(term).is_some_and(|(value, by)| {
            // After `while (n % size) size /= 2;` the size is a choice among those that were tested.
            cx.terms.polynomial(value) == tiles.extent && (by == tiles.tile || cx.terms.mentions(size, term))
        })
    })
}

/// `groups * size`, after the launch. Before it, that is as likely the length of a buffer.
fn starts_after_whole_tiles(cx: Context, kernel: &Kernel, tiles: &Quotient) -> bool {
    // Terms are numbered as they are made.
    let mut later = cx.terms.all().filter(|&(term, _)| term > kernel.ids.group[0]);
    later.any(|(term, node)| {
        matches!(node, Node::Binary(Op::Mul, a, b) if [a, b].contains(&tiles.division))
            && Some(cx.terms.polynomial(term)) == tiles.tile.times(&cx.terms.polynomial(tiles.division))
    })
}
