use super::Check;
use super::draft::Draft;
use crate::compare::{Pair, Reach};
use crate::report::shape_text;

rule!(
    "changed-group-shape",
    "LL4001",
    Warning,
    "a port launches another group shape than the original",
    Check::Pair(check)
);

fn check(&Pair { original, port, ranges, .. }: &Pair) -> Option<Draft> {
    let ranges = ranges.filter(|ranges| ranges.sizes[0] != ranges.sizes[1])?;
    let (outcome, help) = match ranges.reach {
        Reach::Retuned => {
            ("it covers the same elements", "nothing needs to change, unless the kernel counts on its size")
        }
        Reach::Reworked => ("its kernel may make up for that", "check that the kernel works at this size"),
        Reach::OtherShape => ("it covers other elements", "use the original's shape, or count the grid in the new one"),
        _ => return None,
    };
    let [before, after] = ranges.sizes.map(shape_text);
    let message = format!("{} has groups of {after}, where the original had {before}; {outcome}", port.subject());
    let draft = Draft::new(port.listed.span, after, message, help).note_if(ranges.reach != Reach::OtherShape);
    Some(draft.labels(&port.listed.trail).against(&original.size_lines()))
}
