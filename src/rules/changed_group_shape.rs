use super::Check;
use super::context::listed;
use super::draft::Draft;
use crate::compare::Side;
use crate::report::{Label, shape_text};

rule!(
    "changed-group-shape",
    "LL4001",
    Warning,
    "a port launches another group shape than the original",
    Check::Pair(check)
);

fn check(original: &Side, port: &Side) -> Option<Draft> {
    let (before, after) = (original.shapes()?, port.shapes()?);
    if after.iter().all(|shape| before.contains(shape)) || port.mirrors(original) {
        return None;
    }
    let [before, after] =
        [before, after].map(|shapes| listed(shapes.iter().map(|shape| shape_text(shape.map(i128::from)))));
    let is_retuned = port.is_retuned_from(original);
    let message = format!(
        "{} has groups of {after}, where the original had {before}{}",
        port.subject(),
        if is_retuned { "; the count of groups follows" } else { "" }
    );
    let draft = Draft::new(
        port.listed.span,
        after,
        message,
        "use the original's shape, or check that the kernel works at any size",
    );
    Some(draft.note_if(is_retuned).labels(&port.listed.trail).against([&Label::new(original.listed.span, before)]))
}
