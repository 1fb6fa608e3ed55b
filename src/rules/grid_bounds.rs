//! What the host's checks say of a count. A cap or a check says that it gets there, unless something else keeps it lower.

use super::Context;
use crate::domain::{Interval, Node, Op, Term};
use crate::facts::Instance;

pub fn is_in_vain(cx: Context, instance: &Instance, count: Term) -> bool {
    is_past_its_types(cx, instance, count)
        || caps_narrow_size(cx, instance, count)
        || checks_tensors(cx, instance, count)
}

/// A smaller constant is a rank, or stands for no elements.
const LEAST_TILE: i128 = 8;

/// Whether a count of elements may be a multiple of its tile in a way that the algebra does not show: by
/// `n == 64 || n == 128`, by `x.size(1) % 64 == 0` for a count of `x.numel()`, or by the setter of a member.
pub fn may_be_round(cx: Context, instance: &Instance, count: Term) -> bool {
    let is_tile = |side| cx.terms.value(side) >= Some(LEAST_TILE);
    let divides =
        |side| cx.terms.find(side, |_, node| matches!(node, Node::Binary(Op::Div | Op::BitAnd, ..))).is_some();
    let shapes = |term, node| match node {
        Node::Equal(a, b) => [a, b].into_iter().any(|side| is_tile(side) || divides(side)),
        // `x.numel() >= groups * size` makes room for whole groups.
        Node::Binary(Op::Mul, a, b) => divides(a) || divides(b),
        _ => cx.terms.as_remainder(term).is_some(),
    };
    // After `if (width == 128) return fast();` the count is as open as before.
    let is_excluded =
        |part| matches!(cx.terms.node(part), Node::Not(inner) if matches!(cx.terms.node(inner), Node::Equal(..)));
    let mut checks = cx.terms.conjuncts(&checks_around(cx, instance, count)).into_iter();
    let follows_a_row = has_extents(cx, count) && instance.block.axes.iter().any(|&size| has_extents(cx, size));
    is_stored(cx, count)
        || follows_a_row
        || checks.any(|part| !is_excluded(part) && cx.terms.find(part, shapes).is_some())
}

/// `TORCH_CHECK(x.numel() <= 4096)` bounds `x.size(0)` too, though no term shows it.
pub fn may_be_held_by_tensor(cx: Context, instance: &Instance, count: Term) -> bool {
    let is_other_extent =
        |side| cx.facts.is_extent(cx.terms.bare(side)) && !cx.terms.mentions(count, cx.terms.bare(side));
    let is_upper_bound = |part| {
        let (test, is_negated) = (cx.terms.without_not(part), matches!(cx.terms.node(part), Node::Not(_)));
        let Node::Less(a, b) = cx.terms.node(test) else { return false };
        let (size, limit) = if is_negated { (b, a) } else { (a, b) };
        is_other_extent(size) && cx.terms.value(limit) >= Some(LEAST_TILE)
    };
    has_extents(cx, count) && cx.terms.conjuncts(&instance.conditions).into_iter().any(is_upper_bound)
}

/// Whether it comes from a member that other code sets, and may check in ways that its range does not show.
pub fn is_stored(cx: Context, count: Term) -> bool {
    cx.terms.find(count, |term, _| cx.terms.definition(term).is_some() && !cx.facts.products.contains(&term)).is_some()
}

/// The guards on a count. The shapes of tensors are tied, so for one of their sizes those are the checks of any.
fn checks_around(cx: Context, instance: &Instance, count: Term) -> Vec<Term> {
    let mut guards = cx.terms.guards_on(&[count], &instance.conditions);
    if has_extents(cx, count) {
        guards.extend(instance.conditions.iter().filter(|&&condition| has_extents(cx, condition)));
    }
    guards
}

fn is_past_its_types(cx: Context, instance: &Instance, count: Term) -> bool {
    let admitted = cx.facts.admitting_on(&[count], &instance.conditions, cx.devices().last());
    let typed = cx.facts.solver(&[count], &instance.conditions, cx.devices().last());
    admitted.zip(typed).is_none_or(|(mut admitted, mut typed)| typed.size(count).high < admitted.range(count).high)
}

/// `min(ceil_div(n, size), INT_MAX)` for a 32-bit `n`, which only groups of one work-item reach.
fn caps_narrow_size(cx: Context, instance: &Instance, count: Term) -> bool {
    let is_narrow = |size| {
        let solver = cx.facts.solver(&[size], &instance.conditions, None);
        solver.is_some_and(|mut solver| solver.size(size).high <= u32::MAX.into())
    };
    let is_such_a_cap = |term, _| {
        let cap = cx.facts.caps.get(&term).filter(|cap| cx.terms.value(cap.ceiling) >= Some(i32::MAX.into()));
        let division = cap.and_then(|cap| cx.terms.as_quotient(cap.capped)).map(|tiles| cx.terms.node(tiles.division));
        matches!(division, Some(Node::Binary(_, size, _)) if is_narrow(size))
    };
    cx.terms.find(count, is_such_a_cap).is_some()
}

/// `TORCH_CHECK(rows.numel() <= INT_MAX)` may hold a count that comes from any tensor, since their shapes are tied.
/// Inside a larger condition, as a helper with an early return leaves it, it holds only the extents that it names.
fn checks_tensors(cx: Context, instance: &Instance, count: Term) -> bool {
    let limits = Vec::from_iter(instance.conditions.iter().copied().filter(|&it| cx.terms.has_large_constant(it)));
    let own = extents_in(cx, &[count]);
    let is_outright = |condition| {
        let test = cx.terms.without_not(condition);
        held_size(cx, test).is_some_and(|size| extents_in(cx, &[size]) == [size])
    };
    let mut sizes = Vec::new();
    cx.terms.walk(limits.iter().copied(), |term, _| {
        sizes.extend(held_size(cx, term));
        cx.terms.has_large_constant(term)
    });
    let held = extents_in(cx, &sizes);
    !own.is_empty()
        && (own.iter().all(|it| held.contains(it)) || cx.terms.conjuncts(&limits).into_iter().any(is_outright))
}

/// The `size` that a test compares with `INT_MAX`, unless it is a count of groups.
fn held_size(cx: Context, test: Term) -> Option<Term> {
    let Node::Less(a, b) = cx.terms.node(test) else { return None };
    let (size, _) = [(a, b), (b, a)].into_iter().find(|&(_, limit)| cx.terms.value(limit) == Some(i32::MAX.into()))?;
    Some(size).filter(|&size| cx.terms.find(size, |_, node| matches!(node, Node::Binary(Op::Div, ..))).is_none())
}

pub fn has_extents(cx: Context, root: Term) -> bool {
    cx.terms.find(root, |term, _| cx.facts.is_extent(term)).is_some()
}

fn extents_in(cx: Context, roots: &[Term]) -> Vec<Term> {
    let mut extents = Vec::new();
    cx.terms.walk(roots.iter().copied(), |term, _| {
        if cx.facts.is_extent(term) {
            extents.push(term);
        }
        cx.terms.range(term) != Interval::BOOLEAN
    });
    extents
}
