//! What `index-overflow` takes from the code's own beliefs: a check against `INT_MAX`, and a count kept in 64 bits.

use super::Context;
use super::context::KernelRun;
use super::draft::Draft;
use super::grid_bounds::may_be_held_by_tensor;
use super::index_overflow::{ROUND_UP, narrow_parts};
use crate::domain::{Depends, IntType, Node, Op, Term};
use crate::facts::{Access, Cause, Holder, Instance};
use crate::limits::rules::INDICES;
use crate::witness::wraps_at_edge;

/// A round-up that wraps on the largest count that the code's own guard admits.
pub fn at_guards_edge(cx: Context, instance: &Instance, root: Term, what: &str) -> Option<Draft> {
    instance.conditions.iter().find(|&&condition| cx.terms.has_large_constant(condition))?;
    // Only a sum, or a multiple of a quotient, is sure to get there: a product needs both its factors to be large.
    let is_sum = |term| matches!(cx.terms.node(cx.terms.bare(term)), Node::Binary(Op::Add | Op::Sub, ..));
    cx.terms.find(root, |_, node| matches!(node, Node::Binary(Op::Div, dividend, _) if is_sum(dividend)))?;
    narrow_parts(cx, root).into_iter().take(INDICES).find_map(|(term, ty, exact)| {
        let written = cx.facts.arithmetic.get(&term).map(|written| written.span);
        let span = written.or_else(|| Some(narrowing(cx, exact, ty)?.span))?;
        let edge = wraps_at_edge(cx.facts, instance, cx.devices().last()?, exact, ty)?;
        let message =
            format!("{what} is done in 32 bits, and wraps on a count of {edge}, which the code's own check admits");
        Some(Draft::new(span, "wraps", message, ROUND_UP).in_place().possible_if(true).caused_at(span))
    })
}

pub fn narrowing(cx: Context<'_>, value: Term, to: IntType) -> Option<&Holder> {
    let holders = cx.facts.narrowings_of(value).filter(|holder| holder.to == Some(to));
    holders.min_by_key(|holder| cx.sources.order(holder.span))
}

/// An offset that is computed from 64-bit sizes, and kept in 32 bits.
pub fn narrowed_offset(cx: Context, run: KernelRun, access: &Access) -> Option<Draft> {
    narrow_parts(cx, access.index).into_iter().find_map(|(_, ty, exact)| {
        let is_wide_size = |&factor: &Term| {
            let is_argument = |cause: &Cause| cause.reason.is_from_unseen_caller() || cause.reason.is_input();
            cx.terms.range(factor).high >= i64::MAX.into() && cx.facts.causes.get(factor).is_some_and(is_argument)
        };
        let is_scaled = |term, node| {
            matches!(node, Node::Binary(Op::Mul, ..))
                && cx.terms.depends(term).intersects(Depends::GROUP)
                && node.operands().any(|factor| is_wide_size(&factor))
        };
        if !matches!(cx.terms.node(cx.terms.bare(exact)), Node::Binary(Op::Add | Op::Mul, ..)) {
            return None;
        }
        cx.terms.find(exact, is_scaled)?;
        let holder = narrowing(cx, exact, ty).filter(|holder| holder.from.bits == 64)?;
        let is_unbounded =
            cx.facts.solver(&[exact], &run.conditions(&access.conditions), None)?.range(exact).high >= 1 << 40;
        let message = format!("{} computes an offset from 64-bit sizes, and keeps it in 32 bits", run.subject());
        let draft = Draft::new(holder.span, "narrowed", message, "keep it in 64 bits all the way to its use");
        is_unbounded.then(|| {
            draft.label(access.span, "the offset is used here").in_place().possible_if(true).caused_at(holder.span)
        })
    })
}

/// A count that the kernel gets in 64 bits loses its high ones on its way to the grid.
pub fn narrowed_count(cx: Context, instance: &Instance, root: Term) -> Option<Draft> {
    let kernel = instance.kernel.as_ref()?;
    narrow_parts(cx, root).into_iter().find_map(|(_, ty, count)| {
        let is_symbol = |&factor: &Term| matches!(cx.terms.node(cx.terms.bare(factor)), Node::Symbol(_));
        let is_whole = cx.terms.factors(count).iter().all(is_symbol)
            && kernel.comparisons().any(|(a, b)| a == count || b == count);
        // With a group for each item, a count that wraps is past every grid, and a loop over the items makes up for it.
        let is_the_grid = cx.terms.bare(root) == count;
        let is_unbounded = || cx.facts.highest(count, &instance.conditions) >= Some(1 << 40);
        if !is_whole
            || is_the_grid && cx.facts.may_stride(instance, kernel)
            || cx.terms.range(count).high < i64::MAX.into()
            || cx.facts.input_behind(&[count]).is_none()
            || !is_unbounded()
            || may_be_held_by_tensor(cx, instance, count)
        {
            return None;
        }
        let message = format!(
            "{} gets a count in 64 bits, which is narrowed to 32 for its grid and wraps past {}",
            instance.subject(),
            ty.range().high
        );
        let help = if is_the_grid {
            "cap the grid, and loop over the rest in the kernel"
        } else {
            "divide it in 64 bits, and narrow the quotient"
        };
        Some(Draft::new(instance.grid.span, "from the narrowed count", message, help).possible_if(true))
    })
}
