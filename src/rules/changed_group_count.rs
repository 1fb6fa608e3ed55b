use super::Check;
use super::draft::Draft;
use crate::compare::{Pair, Reach};
use crate::report::shape_text;

rule!(
    "changed-group-count",
    "LL4002",
    Warning,
    "a port launches another number of groups than the original",
    Check::Pair(check)
);

fn check(pair @ &Pair { original, port, ranges, .. }: &Pair) -> Option<Draft> {
    let reach = ranges.map(|ranges| ranges.reach);
    let shows_its_numbers = matches!(reach, Some(Reach::ElementsAsRange | Reach::GroupsAsRange));
    // A block's size that we chose ourselves may be one that no run has.
    let has_made_up_block = reach == Some(Reach::ElementsAsRange) && original.shapes().is_none();
    let (message, is_harmless) = if has_made_up_block || !shows_its_numbers && pair.lacks_rounding() {
        let subject = port.subject();
        (format!("the global range of {subject} is not rounded up to whole groups, as the original's grid is"), false)
    } else {
        (on_one_input(pair)?, reach <= Some(Reach::Reworked))
    };
    let help = "make the global range the original's grid times its block";
    let draft = Draft::new(port.listed.span, "another count of groups", message, help);
    Some(draft.note_if(is_harmless).labels(&port.grid).against(&original.grid))
}

fn on_one_input(&Pair { port, ranges, .. }: &Pair) -> Option<String> {
    let (reach, trial) = (ranges?.reach, ranges?.trial?);
    let (before, after, subject) = (shape_text(trial.before.counts), shape_text(trial.after.counts), port.subject());
    Some(match reach {
        Reach::ElementsAsRange => format!(
            "the global range of {subject} is not rounded up: it is {} where the original had a grid of {before} and blocks of {}",
            shape_text(trial.after.work_items),
            shape_text(trial.before.sizes)
        ),
        Reach::OtherCount | Reach::Retuned | Reach::Reworked if trial.before.sizes == trial.after.sizes => {
            format!("{subject} has {after} groups, where the original had {before} for the same input")
        }
        _ => return None,
    })
}
