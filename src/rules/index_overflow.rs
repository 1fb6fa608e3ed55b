use super::context::KernelRun;
use super::draft::Draft;
use super::overflow_beliefs::{at_guards_edge, narrowed_count, narrowed_offset, narrowing};
use super::{Check, Context, grid_bounds, widening};
use crate::domain::{Depends, IntType, Node, Op, Term};
use crate::facts::{Event, Instance, Memory};
use crate::limits::rules::{INDICES, WIDE_BOUNDS, WIDENINGS};
use crate::order::Order;
use crate::report::{Api, Safety};

rule!(
    "index-overflow",
    "LL3004",
    Warning,
    "index or grid arithmetic can wrap in 32 bits",
    Check::All(&[
        Check::Launch(|cx, instance| in_grid(cx, instance).or_else(|| super::large_inputs::in_grid(cx, instance))),
        Check::OnInput(|cx, instance| instance.grid.axes.iter().any(|&it| narrowed_count(cx, instance, it).is_some())),
        Check::Kernel(in_kernel),
        Check::OnInput(|cx, instance| KernelRun::of(instance).and_then(|run| short_of_bound(cx, run)).is_some()),
        Check::Kernel(super::large_inputs::in_kernel)
    ])
);

pub(super) fn in_grid(cx: Context, instance: &Instance) -> Option<Draft> {
    let roots = instance.global.as_ref().unwrap_or(&instance.grid).axes;
    let wraps = roots.into_iter().find_map(|root| wrapping(cx, root, &instance.conditions, "the grid's arithmetic"));
    let by_belief = |root| {
        at_guards_edge(cx, instance, root, "the grid's arithmetic").or_else(|| narrowed_count(cx, instance, root))
    };
    let draft = wraps.or_else(|| roots.into_iter().find_map(by_belief))?;
    Some(draft.labels(&instance.grid.trail))
}

fn in_kernel(cx: Context, run: KernelRun) -> Vec<Draft> {
    let Some(instance) = run.instance.filter(|_| cx.api != Api::OpenMp) else { return Vec::new() };
    let what = format!("index arithmetic in {}", run.subject());
    let indices = || {
        let mut seen = rustc_hash::FxHashSet::default();
        run.kernel
            .accesses()
            .filter(move |access| access.memory != Memory::Local && seen.insert(access.span))
            .take(INDICES)
    };
    let in_index =
        || indices().find_map(|access| wrapping(cx, access.index, &run.conditions(&access.conditions), &what));
    let in_step = || run.kernel.loops().find_map(|each| wrapping(cx, each.counter?.1, &run.conditions(&[]), &what));
    // A bound on the ids is the grid's, so that must be one that a run reaches.
    let counts = instance.grid.axes;
    let by_grid = || {
        let is_plain = counts.iter().all(|&count| cx.facts.is_plain_arithmetic(count));
        let draft = if is_plain { in_step().or_else(in_index) } else { None };
        draft.filter(|_| !counts.iter().any(|&count| grid_bounds::is_in_vain(cx, instance, count)))
    };
    let draft = by_grid()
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
    found.order_by(|&(.., exact)| exact);
    found
}

fn wrapping(cx: Context, root: Term, conditions: &[Term], what: &str) -> Option<Draft> {
    let mut candidates = narrow_parts(cx, root);
    candidates.retain(|&(.., exact)| cx.facts.is_plain_arithmetic(exact));
    candidates.first()?;
    let mut admitted = cx.facts.admitting_on(&[root], conditions, cx.devices().last())?;
    candidates.into_iter().find_map(|(term, ty, exact)| {
        let (mut range, most) = (admitted.range(exact), ty.range().high);
        if !range.has_own_bound() || range.high <= most {
            return None;
        }
        // A cap at a type's limit admits more than the types on the way to it do.
        range.high = range.high.min(cx.facts.solver(&[root], conditions, None)?.range(exact).high);
        if range.high <= most {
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
            if !range.has_own_bound() || range.high <= ty.range().high {
                return None;
            }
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
    if !has_wide_size {
        return None;
    }
    if cx.facts.admitting(&instance.grid.axes, &instance.conditions)?.range(instance.grid.axes[0]).has_own_bound() {
        return None;
    }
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
