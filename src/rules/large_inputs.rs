//! What `index-overflow` adds under `--large-inputs`: 32-bit arithmetic on sizes that nothing bounds.

use rustc_hash::FxHashSet;

use super::context::KernelRun;
use super::draft::Draft;
use super::index_overflow::{FIX, ROUND_UP, WIDEN, narrow_parts};
use super::{Context, widening};
use crate::domain::{Depends, Node, Op, Term};
use crate::facts::{Event, Instance, Kernel, Memory, UNBOUNDED};
use crate::limits::rules::{ACCESSES, INDICES};
use crate::report::Safety;
use crate::source::Span;

pub fn in_grid(cx: Context, instance: &Instance) -> Option<Draft> {
    let roots = instance.global.as_ref().unwrap_or(&instance.grid).axes.into_iter().filter(|_| cx.targets.large_inputs);
    let mut drafts = roots.flat_map(|root| {
        wrapping(
            cx,
            instance.kernel.as_deref(),
            root,
            &instance.conditions,
            "the grid's arithmetic",
            &mut FxHashSet::default(),
        )
    });
    Some(drafts.next()?.labels(&instance.grid.trail))
}

pub fn in_kernel(cx: Context, run: KernelRun) -> Vec<Draft> {
    if !cx.targets.large_inputs {
        return Vec::new();
    }
    let (what, mut seen, mut drafts) =
        (format!("index arithmetic in {}", run.subject()), FxHashSet::default(), Vec::new());
    for access in run.kernel.accesses().filter(|access| access.memory != Memory::Local).take(ACCESSES) {
        let found = wrapping(cx, Some(run.kernel), access.index, &run.conditions(&access.conditions), &what, &mut seen);
        drafts.extend(found.into_iter().map(|draft| draft.label(access.span, "the offset is used here")));
    }
    let offsets = run
        .kernel
        .events
        .iter()
        .filter_map(|event| if let Event::Offset(offset) = *event { Some(offset) } else { None });
    for offset in offsets.take(ACCESSES) {
        drafts.extend(wrapping(cx, Some(run.kernel), offset, &run.conditions(&[]), &what, &mut seen));
    }
    for (_, bound) in run
        .kernel
        .comparisons()
        .take(ACCESSES)
        .filter(|&(_, bound)| !cx.terms.depends(bound).intersects(Depends::WORK_ITEM))
    {
        drafts.extend(wrapping(cx, Some(run.kernel), bound, &run.conditions(&[]), &what, &mut seen));
    }
    drafts
}

/// The products and round-ups under a term that can pass their type. `seen` has the places that were judged before.
fn wrapping(
    cx: Context,
    kernel: Option<&Kernel>,
    root: Term,
    conditions: &[Term],
    what: &str,
    seen: &mut FxHashSet<Span>,
) -> Vec<Draft> {
    let terms = cx.terms;
    let is_large = |factor: &Term| terms.range(*factor).high >= UNBOUNDED;
    let mut drafts = Vec::new();

    let mut roots = vec![root];
    terms.walk([root], |_, node| {
        if let Node::Select(_, a, b) = node {
            roots.extend([a, b]);
        }
        true
    });
    for (term, ty, exact) in roots.into_iter().take(INDICES).flat_map(|root| narrow_parts(cx, root)) {
        let own = kernel.and_then(|kernel| kernel.host_arithmetic.get(&term));
        let Some(&written) = own.or_else(|| cx.facts.arithmetic.get(&term)) else { continue };
        let is_round_up =
            |_, node| matches!(node, Node::Binary(Op::Div, dividend, _) if terms.mentions(dividend, term));
        let help = match terms.node(exact) {
            Node::Binary(Op::Mul, a, b) if [a, b].iter().any(is_large) => WIDEN,
            Node::Binary(Op::Add, ..)
                if !terms.depends(exact).intersects(Depends::GROUP) && terms.find(root, is_round_up).is_some() =>
            {
                ROUND_UP
            }
            _ => continue,
        };
        // Widening the first product of an expression widens the rest.
        let follows_another = seen.iter().any(|&inner| written.span.contains(inner));
        let is_unseen = || cx.facts.causes_of(&[exact]).iter().any(|cause| cause.reason.is_missing_code());
        if follows_another || is_unseen() {
            continue;
        }
        let Some(mut solver) = cx.facts.solver(&[root], conditions, None) else { continue };
        if solver.range(exact).high <= ty.range().high || is_under_a_guard(cx, exact, conditions) {
            continue;
        }
        seen.insert(written.span);

        let edits = cx
            .facts
            .admitting(&[root], conditions)
            .and_then(|mut admitted| widening::edits(cx, &mut admitted, term, written, root));
        let message = format!("{what} is done in 32 bits, and wraps on inputs that take it past {}", ty.range().high);
        let draft =
            Draft::new(written.span, "wraps", message, help).fix(FIX, Safety::Unsafe, edits.unwrap_or_default());
        drafts.push(draft.in_place().possible_if(true).caused_at(written.span));
    }
    drafts
}

/// `n / d * d` is no more than `n`, and a group's first id is within a grid that was counted in 32 bits.
fn is_under_a_guard(cx: Context, product: Term, conditions: &[Term]) -> bool {
    let factors = cx.terms.factors(product);
    let is_factor = |term: Term| factors.iter().any(|&other| cx.terms.bare(other) == cx.terms.bare(term));
    let is_divided = |term: Term| match cx.terms.node(cx.terms.bare(term)) {
        Node::Binary(Op::Div, dividend, by) => cx.terms.range(dividend).high <= u32::MAX.into() && is_factor(by),
        _ => false,
    };
    let is_below_quotient = |factor: Term| {
        conditions
            .iter()
            .any(|&it| matches!(cx.terms.node(it), Node::Less(id, count) if id == factor && is_divided(count)))
    };
    factors.len() == 2 && factors.iter().any(|&factor| is_divided(factor) || is_below_quotient(factor))
}
