use super::Check;
use super::draft::Draft;
use crate::compare::Side;
use crate::report::{Api, Label};

rule!("unpaired-launch", "LL4007", Note, "a launch has no partner on the other side of a port", Check::Unpaired(check));

fn check(side: &Side, likeliest: Option<&Side>) -> Draft {
    let other = if side.listed.api == Api::Sycl { "original" } else { "port" };
    let guess = likeliest.map(|like| format!("; the likeliest is that of {}", like.subject())).unwrap_or_default();
    let message = format!("no launch in the {other} was paired with that of {}{guess}", side.subject());
    let help = "check that the step is on both sides; `pairs` in launchlint.toml settles a renamed kernel";
    let draft = Draft::new(side.listed.span, "no partner", message, help).note_if(true);
    draft.labels(&likeliest.map(|like| Label::new(like.listed.span, "the likeliest partner")))
}
