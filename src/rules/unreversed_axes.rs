use super::Check;
use super::draft::Draft;
use crate::compare::{Pair, Reach};

rule!("unreversed-axes", "LL4003", Warning, "a port keeps CUDA's order of axes in a SYCL range", Check::Pair(check));

fn check(pair @ &Pair { original, port, ranges, .. }: &Pair) -> Option<Draft> {
    let reach = match ranges {
        _ if pair.crosses_its_ranges() => Reach::UnreversedRanges,
        Some(ranges) => ranges.reach,
        None if pair.misreads_ids() => Reach::OtherIds,
        None => return None,
    };
    let subject = port.subject();
    let reverse = "write the ranges as z, y, x, and read x from the last index";
    let (message, help) = match reach {
        Reach::UnreversedRanges => {
            (format!("a range of {subject} keeps CUDA's order, so its x and its last axis are exchanged"), reverse)
        }
        Reach::OtherIds if pair.drops_group_id() => (
            format!("{subject} never reads its group's id, so every group works on the same elements"),
            "read `get_group` or `get_global_id` where the original reads `blockIdx`",
        ),
        Reach::OtherIds => (
            format!("{subject} reads an id along another axis than its ranges have, or not at all"),
            "write the ranges as z, y, x, and read each id that the original reads, with x as the last index",
        ),
        Reach::Mirrored { keeps_lanes: false } => (
            format!(
                "{subject} keeps CUDA's order in its ranges and its ids, so neighbouring work-items are far apart in memory"
            ),
            reverse,
        ),
        _ => return None,
    };
    let draft =
        Draft::new(port.listed.span, "the port", message, help).note_if(matches!(reach, Reach::Mirrored { .. }));
    Some(draft.labels(&port.grid).labels(&port.listed.trail).against(&original.grid).against(&original.size_lines()))
}
