use super::Check;
use super::draft::Draft;
use crate::compare::Side;
use crate::report::Api;

rule!("unpaired-launch", "LL4007", Note, "a launch has no partner on the other side of a port", Check::Unpaired(check));

fn check(side: &Side, _: Option<&Side>) -> Draft {
    let other = if side.listed.api == Api::Sycl { "original" } else { "port" };
    let message = format!("no launch in the {other} was paired with that of {}", side.subject());
    Draft::new(
        side.listed.span,
        "no partner",
        message,
        "check that the step is on both sides; keeping the kernel's name makes the pairing certain",
    )
    .note_if(true)
}
