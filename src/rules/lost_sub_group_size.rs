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
    // A tile's functions become those of the whole sub-group, which must then be as wide as the tile.
    let of_tile = || before.tile_exchange.zip(after.shuffle.or(after.tile_exchange).or(after.collective));
    let help = "give the kernel `[[sycl::reqd_sub_group_size(32)]]`";
    let draft = |message| Draft::new(port.listed.span, "no sub-group size", message, help);
    let Some((warp_code, kept)) = before.shuffle.zip(after.shuffle).or_else(of_tile) else {
        let message = format!("{} asserts one size of sub-group, and requires none", port.subject());
        return Some(draft(message).label(after.width_assertion?, "the compiler chooses the width"));
    };
    let message = format!(
        "{} keeps the original's {}, which need more than 8 lanes, and requires no sub-group size",
        port.subject(),
        if before.shuffle == Some(warp_code) { "shuffles" } else { "tiles" }
    );
    let on_a_warp = Label::new(warp_code, "runs on a warp of 32");
    Some(draft(message).label(kept, "the compiler chooses the width").against([&on_a_warp]))
}
