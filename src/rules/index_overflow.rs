use crate::facts::{Access, Cause, Reason};
use crate::witness::wraps_at_edge;
use super::context::KernelRun;
use super::draft::Draft;
use super::{Check, Context, widening};
use crate::domain::{Depends, IntType, Node, Op, Term};
use crate::facts::{Event, Holder, Instance, Memory};
use crate::limits::rules::INDICES;
use crate::limits::rules::WIDE_BOUNDS;
use crate::limits::rules::WIDENINGS;
use crate::report::{Api, Safety};

rule!(
    "index-overflow",
    "LL3004",
    Warning,
    "index or grid arithmetic can wrap in 32 bits",
    Check::All(&[Check::Launch(|cx, instance| in_grid(cx, instance).or_else(|| super::large_inputs::in_grid(cx, instance))), Check::Kernel(in_kernel), Check::Kernel(super::large_inputs::in_kernel)])
);

pub(super) fn in_grid(cx: Context, instance: &Instance) -> Option<Draft> {
    let roots = instance.global.as_ref().unwrap_or(&instance.grid).axes;
    let wraps = roots.into_iter().find_map(|root| wrapping(cx, root, &instance.conditions, "the grid's arithmetic"));
let by_belief = |root| at_guards_edge(cx, instance, root, "the grid's arithmetic").or_else(|| narrowed_count(cx, instance, root));
let draft = wraps.or_else(|| roots.into_iter().find_map(by_belief))?;
    Some(draft.labels(&instance.grid.trail))
}

/// A round-up that wraps on the largest count that the code's own guard admits.
fn at_guards_edge(cx: Context, instance: &Instance, root: Term, what: &str) -> Option<Draft> {
    narrow_parts(cx, root).into_iter().take(INDICES).find_map(|(term, ty, exact)| {
        let span = cx.facts.arithmetic.get(&term).map(|written| written.span).or_else(|| Some(narrowing(cx, exact, ty)?.span))?;
        // Only a sum, or a multiple of a quotient, is sure to get there: a product needs both its factors to be large.
        let rounds_up = cx.terms.find(root, |_, node| matches!(node, Node::Binary(Op::Div, sum, _) if matches!(cx.terms.node(cx.terms.bare(sum)), Node::Binary(Op::Add | Op::Sub, ..))));
        let edge = rounds_up.and_then(|_| wraps_at_edge(cx.facts, instance, cx.devices().last()?, exact, ty))?;
        let message = format!("{what} is done in 32 bits, and wraps on a count of {edge}, which the code's own check admits");
        Some(Draft::new(span, "wraps", message, ROUND_UP).in_place().possible_if(true).caused_at(span))
    })
}

fn narrowing(cx: Context<'_>, value: Term, to: IntType) -> Option<&Holder> {
    let narrows = |holder: &&Holder| holder.value == value && holder.from.bits >= 63 && holder.to == Some(to);
    cx.facts.holders.iter().filter(narrows).min_by_key(|holder| cx.sources.order(holder.span))
}

/// An offset that is computed from 64-bit sizes, and kept in 32 bits.
fn narrowed_offset(cx: Context, run: KernelRun, access: &Access) -> Option<Draft> {
    narrow_parts(cx, access.index).into_iter().find_map(|(_, ty, exact)| {
        let is_wide_size = |&factor: &Term| {
            let is_argument = |cause: &Cause| matches!(cause.reason, Reason::NoCaller(_) | Reason::HiddenCaller(_)) || cause.reason.is_input();
            cx.terms.range(factor).high >= i64::MAX.into() && cx.facts.causes.get(&factor).is_some_and(is_argument)
        };
        let is_scaled = |term, node| matches!(node, Node::Binary(Op::Mul, ..)) && cx.terms.depends(term).intersects(Depends::GROUP) && node.operands().any(|factor| is_wide_size(&factor));
        let holder = narrowing(cx, exact, ty).filter(|holder| holder.from.bits == 64 && matches!(cx.terms.node(cx.terms.bare(exact)), Node::Binary(Op::Add | Op::Mul, ..)))?;
        cx.terms.find(exact, is_scaled)?;
        let is_unbounded = cx.facts.solver(&[exact], &run.conditions(&access.conditions), None)?.range(exact).high >= 1 << 40;
        let message = format!("{} computes an offset from 64-bit sizes, and keeps it in 32 bits", run.subject());
        let draft = Draft::new(holder.span, "narrowed", message, "keep it in 64 bits all the way to its use");
        is_unbounded.then(|| draft.label(access.span, "the offset is used here").in_place().possible_if(true).caused_at(holder.span))
    })
}

/// A count that the kernel gets in 64 bits loses its high ones on its way to the grid.
fn narrowed_count(cx: Context, instance: &Instance, root: Term) -> Option<Draft> {
    narrow_parts(cx, root).into_iter().find_map(|(_, ty, count)| {
        let is_whole = matches!(cx.terms.node(count), Node::Symbol(_)) && instance.kernel.as_ref()?.comparisons().any(|(a, b)| a == count || b == count);
        let is_unbounded = || cx.facts.solver(&[count], &instance.conditions, None).is_some_and(|mut it| it.range(count).high >= 1 << 40);
        if !is_whole || cx.terms.range(count).high < i64::MAX.into() || cx.facts.input_behind(&[count]).is_none() || !is_unbounded() {
            return None;
        }
        let message = format!("{} gets a count in 64 bits, which is narrowed to 32 for its grid and wraps past {}", instance.subject(), ty.range().high);
        Some(Draft::new(instance.grid.span, "from the narrowed count", message, "divide it in 64 bits, and narrow the quotient").possible_if(true))
    })
}

fn in_kernel(cx: Context, run: KernelRun) -> Vec<Draft> {
    let Some(instance) = run.instance.filter(|_| cx.api != Api::OpenMp) else { return Vec::new() };
    let what = format!("index arithmetic in {}", run.subject());
    let indices = || {
    let mut seen = rustc_hash::FxHashSet::default();
    run.kernel.accesses().filter(move |access| access.memory != Memory::Local && seen.insert(access.span)).take(INDICES)
};
let in_index = || indices().find_map(|access| wrapping(cx, access.index, &run.conditions(&access.conditions), &what));
let in_step = || run.kernel.loops().find_map(|each| wrapping(cx, each.counter?.1, &run.conditions(&[]), &what));
    // A bound on the ids is the grid's, so that must be one that a run reaches.
    let is_grid_plain = instance.grid.axes.iter().all(|&count| cx.facts.is_plain_arithmetic(count));
    let draft = is_grid_plain
        .then(|| in_step().or_else(in_index))
        .flatten()
        .or_else(|| indices().find_map(|access| at_guards_edge(cx, instance, access.index, &what)))
.or_else(|| short_of_bound(cx, run))
.or_else(|| indices().find_map(|access| narrowed_offset(cx, run, access)))
        .or_else(|| widened_late(cx, run, instance).filter(|_| !cx.targets.large_inputs));
    draft.map(|draft| draft.labels(&instance.grid.trail)).into_iter().collect()
}

/// The terms under an index that are brought into 32 bits, innermost first, each with its type and its exact value.
pub(super) fn narrow_parts(cx: Context, root: Term) -> Vec<(Term, IntType, Term)> {
    let mut found = Vec::new();
    cx.terms.walk([root], |term, node| {
        if let Node::Fit(ty @ IntType { bits: 32, .. }, _, exact) = node {
            found.push((term, ty, exact));
        }
        // What is masked or reduced afterwards is meant to wrap.
        !matches!(
            node,
            Node::Binary(Op::Rem | Op::BitAnd | Op::BitXor | Op::Shr, ..) | Node::Select(..) | Node::Symbol(_)
        )
    });
    found.sort_by_key(|&(.., exact)| exact);
    found
}

fn wrapping(cx: Context, root: Term, conditions: &[Term], what: &str) -> Option<Draft> {
    let mut candidates = narrow_parts(cx, root);
    candidates.retain(|&(.., exact)| cx.facts.is_plain_arithmetic(exact));
    candidates.first()?;
    let mut admitted = cx.facts.admitting_on(&[root], conditions, cx.devices().last())?;
    candidates.into_iter().find_map(|(term, ty, exact)| {
        let (range, most) = (admitted.range(exact), ty.range().high);
        if !range.has_own_bound() || range.high <= most {
            return None;
        }
        // A cap at a type's limit admits more than the types on the way to it do.
        if cx.facts.solver(&[root], conditions, None)?.range(exact).high <= most {
            return None;
        }
        let draft = match cx.facts.arithmetic.get(&term) {
            Some(&written) => {
                let message = format!("{what} is done in 32 bits and can reach {}, past {most}", range.high);
                let is_sum = matches!(cx.terms.node(exact), Node::Binary(Op::Add, ..))
                    && !cx.terms.depends(exact).intersects(Depends::GROUP);
                let help = if is_sum { ROUND_UP } else { WIDEN };
                let edits = widening::edits(cx, &mut admitted, term, written, root);
                Draft::new(written.span, "wraps", message, help).fix(FIX, Safety::Unsafe, edits.unwrap_or_default())
            }
            None => {
                let holder = narrowing(cx, exact, ty).filter(|holder| holder.from.bits == 64)?;
let message = format!("{what} can reach {}, and is narrowed to 32 bits, past {most}", range.high);
                Draft::new(holder.span, "narrowed", message, "keep it in 64 bits all the way to its use")
            }
        };
        Some(draft.in_place().possible_if(range.value().is_none()).weighing(range.high))
    })
}

pub(super) const WIDEN: &str = "widen an operand to 64 bits before multiplying, and keep the result in 64 bits";
pub(super) const ROUND_UP: &str = "widen an operand to 64 bits first, or round up as `n / size + (n % size != 0)`";
pub(super) const FIX: &str = "widen before multiplying";

fn short_of_bound(cx: Context, run: KernelRun) -> Option<Draft> {
    let bounds = run.kernel.events.iter().filter_map(|event| {
        if let Event::WideBound(ty, bound, span) = *event { Some((ty, bound, span)) } else { None }
    });
    bounds.take(WIDE_BOUNDS).filter(|&(_, bound, _)| cx.facts.is_plain_arithmetic(bound)).find_map(
        |(ty, bound, span)| {
            let range = cx.facts.admitting(&[bound], run.host_conditions)?.range(bound);
            (range.has_own_bound() && range.high > ty.range().high).then_some(())?;
            let message = format!(
                "a 32-bit index in {} is to run up to {}, and wraps at {}",
                run.subject(),
                range.high,
                ty.range().high
            );
            Some(
                Draft::new(span, "32 bits against 64", message, "keep the index in 64 bits from its first product on")
                    .possible_if(range.value().is_none())
                    .weighing(range.high),
            )
        },
    )
}

/// A group's offset is computed in 32 bits and then widened, under a grid that comes from a 64-bit size.
fn widened_late(cx: Context, run: KernelRun, instance: &Instance) -> Option<Draft> {
    let is_wide = |term, node| {
        matches!(node, Node::Symbol(_)) && cx.terms.range(term).high >= i64::MAX.into() && !cx.terms.is_counter(term)
    };
    let mut has_wide_size = false;
    cx.terms.walk([cx.terms.bare(instance.grid.axes[0])], |term, node| {
        has_wide_size |= is_wide(term, node);
        !matches!(node, Node::Fit(ty, ..) if ty.bits <= 32)
    });
    has_wide_size.then_some(())?;
    (!cx.facts.admitting(&instance.grid.axes, &instance.conditions)?.range(instance.grid.axes[0]).has_own_bound())
        .then_some(())?;
    let widened =
        run.kernel.events.iter().filter_map(|event| if let Event::Widening(term) = event { Some(*term) } else { None });
    let offset_in = |value: Term| {
        let mut parts = narrow_parts(cx, value).into_iter();
        parts.find_map(|(term, _, exact)| {
            let written = *cx.facts.arithmetic.get(&term)?;
            cx.terms.factors(exact).contains(&run.kernel.ids.group[0]).then_some((value, term, written))
        })
    };
    let (value, offset, written) = widened.take(WIDENINGS).find_map(offset_in)?;
    let edits = widening::edits(cx, &mut cx.facts.admitting(&[value], &run.conditions(&[]))?, offset, written, value);
    let message = format!("{} computes its index in 32 bits, though its size is 64-bit", run.subject());
    let draft = Draft::new(written.span, "32 bits, widened afterwards", message, WIDEN);
    Some(draft.in_place().fix(FIX, Safety::Unsafe, edits.unwrap_or_default()).possible_if(true).note_if(true))
}
