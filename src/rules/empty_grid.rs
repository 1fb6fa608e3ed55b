use super::draft::Draft;
use super::{Check, Context};
use crate::facts::{Cause, Instance, Reason};
use crate::report::Api;

rule!("empty-grid", "LL2009", Warning, "a CUDA grid can have zero blocks", Check::Launch(check), on_by_default: false);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    if !matches!(cx.api, Api::Cuda | Api::Hip) {
        return None;
    }
    let mut solver = cx.facts.admitting(&instance.grid.axes, &instance.conditions)?;
    let is_data = |count| {
        let is_count_of_data =
            |cause: &Cause| !cause.reason.hides() && !matches!(cause.reason, Reason::Device | Reason::Runtime);
        cx.facts.causes_of(&[count]).iter().all(is_count_of_data) || cx.facts.extent_behind(count).is_some()
    };
    let can_be_zero = |&count: &_| {
        solver.size(count).low <= 0
            && (cx.terms.value(count).is_some() || is_data(count) && cx.facts.can_be_zero(instance, count))
    };
    let count = instance.grid.axes.into_iter().find(can_be_zero)?;
    let is_proven = cx.terms.value(count).is_some();
    let message = format!(
        "the grid of {} {} empty, which is an error in CUDA",
        instance.subject(),
        if is_proven { "is" } else { "can be" }
    );
    Some(
        Draft::new(instance.grid.span, "zero blocks", message, "return early when there is nothing to do")
            .possible_if(!is_proven)
            .trail(&instance.grid.trail),
    )
}
