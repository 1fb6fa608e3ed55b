use super::Check;
use super::draft::Draft;
use crate::compare::{Pair, Reach};

rule!("unreversed-axes", "LL4003", Warning, "a port keeps CUDA's order of axes in a SYCL range", Check::Pair(check));

fn check(&Pair { original, port, ranges, .. }: &Pair) -> Option<Draft> {
    let (reach, subject) = (ranges?.reach, port.subject());
    let message = match reach {
        Reach::UnreversedRanges => {
            format!("a range of {subject} keeps CUDA's order, so its x and its last axis are exchanged")
        }
        Reach::OtherIds => {
            format!("{subject} has the original's ranges, and reads an id along another axis or not at all")
        }
        Reach::Mirrored { keeps_lanes: false } => {
            format!(
                "{subject} keeps CUDA's order in its ranges and its ids, so neighbouring work-items are far apart in memory"
            )
        }
        _ => return None,
    };
    let help = "write the ranges as z, y, x, and read x from the last index";
    let draft =
        Draft::new(port.listed.span, "the port", message, help).note_if(matches!(reach, Reach::Mirrored { .. }));
    Some(draft.labels(&port.grid).labels(&port.listed.trail).against(&original.grid).against(&original.size_lines()))
}
