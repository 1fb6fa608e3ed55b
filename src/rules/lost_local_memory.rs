use super::Check;
use super::draft::Draft;
use crate::compare::Side;

rule!("lost-local-memory", "LL4004", Warning, "a port has less local memory than the original", Check::Pair(check));

fn check(original: &Side, port: &Side) -> Option<Draft> {
    let (before, after) = (original.body.as_ref()?, port.body.as_ref()?);
    let (had, has) = (before.local_bytes?, after.local_bytes?);
    // A port that reduces through the library needs no memory of its own.

    if has >= had || original.shapes() != port.shapes() || after.uses_group_algorithms || has <= 0 {
        return None;
    }
    let message = format!("{} has {has} bytes of local memory, where the original had {had}", port.subject());
    Some(
        Draft::new(
            port.listed.span,
            format!("{has} bytes"),
            message,
            "size each `local_accessor` in elements, to hold what the original's array held",
        )
        .labels(&after.allocations)
        .against(&before.allocations),
    )
}
