//! Whether a kernel can reach the elements that lie beyond its grid.

use super::Context;
use crate::domain::{Depends, Node, Polynomial, Term};
use crate::facts::{Access, Instance, Kernel};

/// Whether each work-item checks its own id against an extent, and reaches for no second element.
pub fn does_one_element(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize, extent: &Polynomial) -> bool {
    let Some(id) = cx.facts.global_id(instance, kernel, axis) else { return false };
    let is_of_id = |side: Term| cx.terms.depends(side).intersects(Depends::GROUP_X.on_axis(axis));
    let sides = kernel.comparisons().flat_map(|(a, b)| [(a, b), (b, a)]);
    let mut bounded = sides.filter(|&(own, bound)| is_of_id(own) && cx.terms.polynomial(bound) == *extent).peekable();
    let size = cx.terms.value(instance.block.axes[axis]).unwrap_or(1);
    let reaches_on = |access: &Access| {
        let index = cx.terms.polynomial(access.index).plus(-1, &id);
        let is_step = index.value().is_some_and(|distance| distance >= size);
        access.is_store && (is_step || cx.terms.depends(access.index).intersects(Depends::GROUP_COUNT))
    };
    bounded.peek().is_some()
        && bounded.all(|(own, _)| cx.terms.polynomial(own) == id)
        && !kernel.accesses().any(reaches_on)
}

/// The one extent that the kernel holds its id under, wherever it stores by that id, with what else holds there.
pub fn guarded_extent(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<(Term, Vec<Term>)> {
    let mut bounds = cx.facts.id_bounds(instance, kernel, axis);
    let extent = bounds.next()?;
    let is_guard = |&part: &Term| match (cx.terms.node(part), cx.terms.node(cx.terms.without_not(part))) {
        (Node::Less(_, bound), _) | (Node::Not(_), Node::Less(bound, _)) => bound == extent,
        _ => false,
    };
    let is_by_id = |access: &&Access| cx.terms.depends(access.index).intersects(Depends::GROUP_X.on_axis(axis));
    let mut stores = kernel.accesses().filter(|access| access.is_store).filter(is_by_id);
    let mut others = stores.clone().next()?.conditions.clone();
    others.retain(|&it| !cx.terms.depends(it).intersects(Depends::WORK_ITEM | Depends::GROUP));
    let is_the_one = bounds.all(|other| other == extent)
        && stores.all(|store| cx.terms.conjuncts(&store.conditions).iter().any(is_guard))
        && does_one_element(cx, instance, kernel, axis, &cx.terms.polynomial(extent));
    is_the_one.then_some((extent, others))
}

/// Whether a loop may do the work of the groups that a cap on one axis leaves out. One over a row's columns does not,
/// where the cap is on the rows. `work` is what the count would grow with.
pub fn may_loop_along(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize, work: Term) -> bool {
    let (count, group) = (cx.terms.bare(instance.grid.axes[axis]), Depends::GROUP_X.on_axis(axis));
    let is_by_group = |term| cx.terms.depends(term).intersects(group);
    let is_by_count = |term| cx.terms.mentions(term, count);
    let strides =
        |counter: Option<(Term, Term)>| counter.is_none_or(|(start, step)| is_by_group(start) || is_by_count(step));
    // `for (int k = 0; k < shares[blockIdx.x]; k++)`
    let ends_by_group = |(a, b)| {
        let both = cx.terms.depends(a) | cx.terms.depends(b);
        both.intersects(group) && both.contains(Depends::LOOP)
    };
    let spans_the_work = |test| {
        let mut known = cx.terms.symbols(&[test]);
        cx.terms.find(work, |term, node| matches!(node, Node::Symbol(_)) && !known.occur_in(term)).is_none()
    };
    let compared = kernel.comparisons().flat_map(|(a, b)| [a, b]);
    let mut used =
        compared.chain(kernel.accesses().map(|access| access.index)).chain(instance.arguments.iter().copied());
    // A constant count cannot be told from any other number.
    let uses_count = cx.terms.value(count).map_or_else(|| used.any(is_by_count), |_| kernel.reads_group_count);
    let shares_work_out = kernel.loops().any(|each| uses_count || strides(each.counter))
        || kernel.loops().next().is_some() && kernel.comparisons().any(ends_by_group);
    let mut tests = kernel.trace.loops().filter_map(|rounds| rounds.ends);
    let goes_over_it_all = cx.terms.value(work).is_none() && tests.any(spans_the_work);
    instance.teams.is_some_and(|teams| teams.distributes)
        || !kernel.is_complete()
        || shares_work_out
        || goes_over_it_all
}
