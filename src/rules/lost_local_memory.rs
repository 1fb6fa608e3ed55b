use super::Check;
use super::draft::Draft;
use crate::compare::Pair;

rule!("lost-local-memory", "LL4004", Warning, "a port has less local memory than the original", Check::Pair(check));

fn check(pair @ Pair { port, .. }: &Pair) -> Option<Draft> {
    let bytes = pair.local_bytes();
    let ((before, after), [old, new]) = (pair.bodies()?, bytes.or(pair.nominal_bytes())?);
    let [old_items, new_items] = pair.ranges?.sizes.map(|sizes| sizes.iter().product::<i128>());
    // A smaller group may need less, in proportion.
    let is_less =
        |(&had, &has): (&i128, &i128)| has < had && has.saturating_mul(old_items) < had.saturating_mul(new_items);
    // A port that reduces through the library needs less memory of its own than an original that had no such help.
    let had_help = before.uses_group_algorithms || before.tile_exchange.is_some();
    let is_rewritten = after.uses_group_algorithms && !had_help || new[1] <= 0;
    let reuses_an_array = after.allocations.len() < before.allocations.len();
    if is_rewritten || reuses_an_array || !old.iter().zip(&new).all(is_less) {
        return None;
    }
    let (had, has) = (old[1], new[1]);
    let subject = port.subject();
    let (label, message) = if bytes.is_some() {
        (format!("{has} bytes"), format!("{subject} has {has} bytes of local memory, where the original had {had}"))
    } else {
        let share = has.saturating_mul(100) / had;
        (format!("{share}%"), format!("{subject} has room for {share}% of the original's elements in local memory"))
    };
    let help = "size each `local_accessor` in elements, to hold what the original's array held";
    let draft = Draft::new(port.listed.span, label, message, help);
    Some(draft.labels(&after.allocations).against(&before.allocations))
}
