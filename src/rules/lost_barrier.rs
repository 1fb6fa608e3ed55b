use super::Check;
use super::draft::Draft;
use crate::compare::Pair;

rule!("lost-barrier", "LL4005", Warning, "a port lacks a barrier that the original has", Check::Pair(check));

fn check(pair @ Pair { original, port, .. }: &Pair) -> Option<Draft> {
    let (before, after) =
        pair.read_bodies().filter(|(before, after)| before.uses_group_algorithms || !after.uses_group_algorithms)?;
    let is_rewritten = after.allocations.is_empty() && !before.allocations.is_empty();
    let (had, has) = (before.barrier_uses, after.barrier_uses);
    // A launch through a pointer may start any of several kernels.
    if has >= had
        || after.all_barrier_uses >= before.all_barrier_uses
        || is_rewritten
        || original.listed.kernel.is_none()
    {
        return None;
    }
    let message = format!("{} has {has} of the original's {had} barriers", port.subject());
    let help = "write `sycl::group_barrier(item.get_group())` for each `__syncthreads()`";
    let draft = Draft::new(port.listed.span, "the port", message, help);
    Some(draft.labels(after.barriers.iter().take(6)).against(before.barriers.iter().take(6)))
}
