//! A cap or a check on a count of groups says that the count gets there, unless something else keeps it lower.

use super::Context;
use crate::domain::{Node, Term};
use crate::facts::{EXTENTS, Instance};

pub fn is_in_vain(cx: Context, instance: &Instance, count: Term) -> bool {
    is_past_its_types(cx, instance, count)
        || caps_narrow_size(cx, instance, count)
        || checks_tensors(cx, instance, count)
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

/// `TORCH_CHECK(rows.numel() <= INT_MAX)` may hold a count that comes from tensors too, whose shapes are tied.
fn checks_tensors(cx: Context, instance: &Instance, count: Term) -> bool {
    let is_extent =
        |term, node| matches!(node, Node::Symbol(_)) && cx.terms.range(term) == EXTENTS && !cx.terms.is_counter(term);
    let is_such_a_check = |condition: Term| {
        let Node::Not(excess) = cx.terms.node(condition) else { return false };
        matches!(cx.terms.node(excess), Node::Less(limit, size)
            if cx.terms.value(limit) == Some(i32::MAX.into()) && is_extent(size, cx.terms.node(size)))
    };
    cx.terms.find(count, is_extent).is_some()
        && cx.terms.conjuncts(&instance.conditions).into_iter().any(is_such_a_check)
}
