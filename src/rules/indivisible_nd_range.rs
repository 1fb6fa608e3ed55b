use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Node, Op};
use crate::facts::Instance;

rule!(
    "indivisible-nd-range",
    "LL2003",
    Warning,
    "a global range is not a multiple of its local range",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let global = instance.global.as_ref().filter(|_| super::groups_as_global_range::check(cx, instance).is_none())?;
    (0..3).find_map(|axis| {
        let (items, local) = (global.axes[axis], instance.block.axes[axis]);
        let size = cx.terms.value(local);
        let is_open_size = size.is_none() && match cx.terms.node(cx.terms.bare(local)) {
 Node::Device(_) => true,
// Two inputs that know nothing of each other.
_ => cx.facts.input_behind(&[local]).is_some() && matches!(cx.terms.node(cx.terms.bare(items)), Node::Symbol(_)) && !cx.terms.mentions(local, cx.terms.bare(items)),
};
        (size.is_some_and(|size| size > 1) || is_open_size).then_some(())?;
        (!cx.terms.is_multiple(items, local, &instance.conditions)).then_some(())?;
        let (name, subject) = (cx.axis_name(instance, axis), instance.subject());
        let message = match (cx.terms.value(items), size) {
            (Some(items), Some(size)) => format!("{subject} has a global range of {items} along {name}, which is not a multiple of its local range of {size}"),
            (Some(_), None) => return None,
            _ => {
                let is_shaped = |_, node| matches!(node, Node::Select(..) | Node::Binary(Op::Rem | Op::BitAnd | Op::Shl | Op::Min | Op::Max, ..));
                let is_tested = instance.conditions.iter().any(|&condition| cx.terms.find(condition, |term, _| cx.terms.as_remainder(term).is_some()).is_some());
                (cx.facts.input_behind(&[items]).is_some() && cx.terms.find(items, is_shaped).is_none() && !is_tested).then_some(())?;
                format!("nothing makes the global range of {subject} along {name} a multiple of its local range{}", size.map(|size| format!(" of {size}")).unwrap_or_default())
            }
        };
        let help = "round the global range up, as `(count + local - 1) / local * local`, and check the id against `count`";
        let draft = Draft::new(global.span, "the global range", message, help).label(instance.block.span, "the local range");
        Some(draft.possible_if(cx.terms.value(items).is_none()).trail(&global.trail))
    })
}
