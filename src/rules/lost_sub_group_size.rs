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
    let subject = port.subject();
    let draft = |message, help: String, kept| {
        let draft = Draft::new(port.listed.span, "no sub-group size", message, help);
        let head = after.head.map(|head| Label::new(head, "the attribute goes here"));
        draft.label(kept, "the compiler chooses the width").labels(&head)
    };
    let on_a_warp = |span| Label::new(span, "runs on a warp of 32");
    if let Some(((old_lanes, warp_code), (lanes, kept))) = before.shuffle.zip(after.shuffle) {
        let message = format!("{subject} keeps shuffles that span up to {lanes} lanes, and requires no sub-group size");
        // Shuffles that are as they were ran on a whole warp, however few lanes they span.
        let size = if lanes == old_lanes { lanes.max(32) } else { lanes };
        return Some(draft(message, help(size), kept).against([&on_a_warp(warp_code)]));
    }
    // A tile's functions become those of the whole sub-group, which must then be as wide as the tile.
    let exchange = after.shuffle.map(|(_, span)| span).or(after.tile_exchange).or(after.collective);
    if let Some((tile, kept)) = before.tile_exchange.zip(exchange) {
        let message = format!("{subject} uses its sub-group for the original's tile, and requires no sub-group size");
        let help = "give the kernel `[[sycl::reqd_sub_group_size(N)]]`, with the tile's size";
        return Some(draft(message, help.to_owned(), kept).against([&Label::new(tile, "the tile")]));
    }
    let message = format!("{subject} asserts one size of sub-group, and requires none");
    let help = "give the kernel `[[sycl::reqd_sub_group_size(N)]]`, with the size that it asserts";
    Some(draft(message, help.to_owned(), after.width_assertion?))
}

/// Code for 64 lanes is most often one instance of several.
fn help(lanes: i128) -> String {
    match lanes {
        ..=32 => format!("give the kernel `[[sycl::reqd_sub_group_size({lanes})]]`"),
        _ => "give the kernel `[[sycl::reqd_sub_group_size(N)]]`, with the width that it is written for".to_owned(),
    }
}
