use super::Check;
use super::draft::Draft;
use crate::compare::Pair;
use crate::report::Label;

rule!(
    "lost-sub-group-size",
    "LL4006",
    Warning,
    "a port keeps warp code without its sub-group size",
    Check::Pair(check)
);

fn check(Pair { original, port, .. }: &Pair) -> Option<Draft> {
    let (before, after) = (original.body.as_ref()?, port.body.as_ref().filter(|body| !body.settles_sub_group_size)?);
    let (warp_code, kept) = (before.shuffle?, after.shuffle?);
    let message = format!(
        "{} keeps the original's shuffles, which need more than 8 lanes, and requires no sub-group size",
        port.subject()
    );
    let draft = Draft::new(
        port.listed.span,
        "no sub-group size",
        message,
        "give the kernel `[[sycl::reqd_sub_group_size(32)]]`",
    );
    Some(draft.label(kept, "the compiler chooses the width").against([&Label::new(warp_code, "runs on a warp of 32")]))
}
