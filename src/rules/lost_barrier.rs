use super::Check;
use super::draft::Draft;
use crate::compare::Side;

rule!("lost-barrier", "LL4005", Warning, "a port lacks a barrier that the original has", Check::Pair(check));

fn check(original: &Side, port: &Side) -> Option<Draft> {
    let (before, after) =
        (original.body.as_ref()?, port.body.as_ref().filter(|body| body.is_complete && !body.uses_group_algorithms)?);
    let is_rewritten = after.allocations.is_empty() && !before.allocations.is_empty();
    let (had, has) = (before.barriers.len(), after.barriers.len());
    if has >= had
        || after.barriers_passed >= before.barriers_passed
        || is_rewritten
        || original.shapes() != port.shapes()
    {
        return None;
    }
    let message = format!("{} has {has} of the original's {had} barriers", port.subject());
    let draft = Draft::new(
        port.listed.span,
        "the port",
        message,
        "write `sycl::group_barrier(item.get_group())` for each `__syncthreads()`",
    );
    Some(draft.labels(after.barriers.iter().take(6)).against(before.barriers.iter().take(6)))
}
