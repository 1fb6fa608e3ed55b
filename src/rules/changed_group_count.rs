use super::Check;
use super::draft::Draft;
use crate::compare::Side;
use crate::report::shape_text;

rule!(
    "changed-group-count",
    "LL4002",
    Warning,
    "a port launches another number of groups than the original",
    Check::Pair(check)
);

fn check(original: &Side, port: &Side) -> Option<Draft> {
    if original.shapes()? != port.shapes()? || port.mirrors(original) || port.takes_grid_as_global_range(original) {
        return None;
    }
    let (before, after) = port.grids(original).filter(|(before, after)| before.counts != after.counts)?;
    let message = format!(
        "{} has {} groups, where the original had {} for the same input",
        port.subject(),
        shape_text(after.counts),
        shape_text(before.counts)
    );
    Some(Draft::new(
        port.listed.span,
        "another count of groups",
        message,
        "make the global range the original's grid times its block",
    ))
}
