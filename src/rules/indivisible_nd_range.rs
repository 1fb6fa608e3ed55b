use super::draft::Draft;
use super::grid_bounds::may_be_round;
use super::mends::rounded_up_range;
use super::{Check, Context};
use crate::domain::{Node, Op, Term};
use crate::facts::Instance;
use crate::report::Safety;

rule!(
    "indivisible-nd-range",
    "LL2003",
    Warning,
    "a global range is not a multiple of its local range",
    Check::All(&[Check::Launch(check), Check::OnInput(|cx, instance| check(cx, instance).is_some())])
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let global = instance.global.as_ref().filter(|_| super::groups_as_global_range::check(cx, instance).is_none())?;
    let (message, items) =
        (0..3).find_map(|axis| Some((describe(cx, instance, global.axes[axis], axis)?, global.axes[axis])))?;
    let help = "round the global range up, as `(count + local - 1) / local * local`, and check the id against `count`";
    let draft =
        Draft::new(global.span, "the global range", message, help).label(instance.block.span, "the local range");
    let draft = draft.fix("round the range up", Safety::Unsafe, rounded_up_range(cx, instance).unwrap_or_default());
    Some(draft.possible_if(cx.terms.value(items).is_none()).trail(&global.trail))
}

fn describe(cx: Context, instance: &Instance, items: Term, axis: usize) -> Option<String> {
    let local = instance.block.axes[axis];
    let size = cx.terms.value(local);
    let may_not_divide =
        size.map_or_else(|| is_unrelated(cx, local, items) || is_clamped(cx, instance, local, items), |size| size > 1);
    if !may_not_divide || cx.terms.is_multiple(items, local, &instance.conditions) {
        return None;
    }
    let (name, subject) = (cx.axis_name(instance, axis), instance.subject());
    let range = size.map_or("its local range".to_owned(), |size| format!("its local range of {size}"));
    match cx.terms.value(items) {
        Some(items) => size.map(|_| {
            format!("{subject} has a global range of {items} along {name}, which is not a multiple of {range}")
        }),
        None => is_raw(cx, instance, items)
            .then(|| format!("nothing makes the global range of {subject} along {name} a multiple of {range}")),
    }
}

/// Whether a local size is the device's, or an input that knows nothing of the global range.
fn is_unrelated(cx: Context, local: Term, items: Term) -> bool {
    let items = cx.terms.bare(items);
    let is_other_input = || {
        cx.facts.input_behind(&[local]).is_some()
            && matches!(cx.terms.node(items), Node::Symbol(_))
            && !cx.terms.mentions(local, items)
    };
    matches!(cx.terms.node(cx.terms.bare(local)), Node::Device(_)) || is_other_input()
}

/// `min(n, 256)` divides `n` only until `n` passes 256.
fn is_clamped(cx: Context, instance: &Instance, local: Term, items: Term) -> bool {
    let Node::Binary(Op::Min, a, b) = cx.terms.node(cx.terms.bare(local)) else { return false };
    [(a, b), (b, a)].into_iter().any(|(count, limit)| {
        let is_limit =
            cx.terms.value(limit) > Some(1) || matches!(cx.terms.node(cx.terms.bare(limit)), Node::Device(_));
        let is_passed = || cx.facts.highest(items, &instance.conditions) > Some(cx.terms.range(limit).high);
        cx.terms.bare(count) == cx.terms.bare(items)
            && is_limit
            && is_passed()
            && !cx.terms.is_multiple(items, limit, &instance.conditions)
    })
}

/// A problem size that is neither rounded nor tested.
fn is_raw(cx: Context, instance: &Instance, items: Term) -> bool {
    let is_shaped = |_, node| {
        matches!(node, Node::Select(..) | Node::Binary(Op::Rem | Op::BitAnd | Op::Shl | Op::Min | Op::Max, ..))
    };
    let tests_remainder =
        |&condition: &Term| cx.terms.find(condition, |term, _| cx.terms.as_remainder(term).is_some()).is_some();
    cx.facts.input_behind(&[items]).is_some()
        && cx.terms.find(items, is_shaped).is_none()
        && !instance.conditions.iter().any(tests_remainder)
        && !may_be_round(cx, instance, items)
}
