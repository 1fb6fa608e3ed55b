use super::context::{KernelRun, limits, widths};
use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Depends, Node, Term};
use crate::facts::{Cause, Instance, Launch};

rule!(
    "unsupported-sub-group-size",
    "LL3002",
    Warning,
    "a kernel requires a sub-group size that a device does not offer",
    Check::Kernel(|cx, run| check(cx, run).into_iter().collect())
);

fn check(cx: Context, run: KernelRun) -> Option<Draft> {
    let (required, span) = run.kernel.required_sub_group()?;
    let width = u64::try_from(cx.terms.value(required)?).ok()?;
    let is_checked = run.instance.is_some_and(|instance| may_be_chosen_unseen(cx, instance, required))
        || run.host_conditions.iter().any(|&condition| tests_a_width(cx, condition));
    let lacking = cx.on_each(|device| {
        (!is_checked
            && !device.sub_group_sizes.contains(&width)
            && cx.facts.solver(&[], run.host_conditions, Some(device)).is_some())
        .then_some(())
    });
    lacking.first()?;
    let message = format!(
        "{} requires sub-groups of {width}, which is not offered on {}",
        run.subject(),
        limits(&lacking, widths)
    );
    let help = "choose the size from `info::device::sub_group_sizes`, or drop the requirement if the kernel works at any width";
    Some(
        Draft::new(span, format!("requires {width}"), message, help)
            .labels(run.kernel.requirements.iter().filter(|it| it.span == span).flat_map(|it| &it.trail))
            .on(&lacking)
            .error_if(cx.is_every_target(&lacking) && !cx.facts.turns_on_the_unseen(run.host_conditions)),
    )
}

/// The end of a loop over the offered widths tests none of them.
fn tests_a_width(cx: Context, condition: Term) -> bool {
    let ends_loop = matches!(cx.terms.node(condition), Node::Not(test)
        if matches!(cx.terms.node(test), Node::Less(position, _) if cx.terms.is_counter(cx.terms.bare(position))));
    cx.terms.depends(condition).contains(Depends::OFFERED_WIDTHS) && !ends_loop
}

/// Code that has a kernel for each width may ask the device where we cannot see, as in a caller that is hidden.
fn may_be_chosen_unseen(cx: Context, instance: &Instance, width: Term) -> bool {
    let holds_it = |launch: &&Launch| launch.instances.iter().any(|own| std::ptr::eq(own, instance));
    let all = cx.facts.launches.iter().find(holds_it).map_or(&[][..], |launch| &launch.instances);
    let choosers = choosers(cx, instance, all, width);
    let is_passed_in = |cause: Option<&Cause>| cause.is_some_and(|it| it.reason.is_from_unseen_caller());
    let selectors = Vec::from_iter(choosers.iter().copied().filter(|&condition| selects_by_number(cx, condition)));
    instance.offers_other_widths && cx.facts.turns_on_the_unseen(&choosers)
        || all.len() > 1 && cx.facts.turns_on(&selectors, is_passed_in)
}

/// `if (config == 64)`, and not `if (is_short)`.
fn selects_by_number(cx: Context, condition: Term) -> bool {
    let is_code = |term| cx.terms.value(term).is_some_and(|value| value > 1);
    let compares = |_, node| matches!(node, Node::Equal(left, right) if is_code(left) || is_code(right));
    cx.terms.find(condition, compares).is_some()
}

/// The conditions that may test whether a width is offered: not those that other widths are launched under too, and
/// not `length >= 8`.
fn choosers(cx: Context, instance: &Instance, all: &[Instance], width: Term) -> Vec<Term> {
    let has_other_width = |other: &&Instance| {
        other
            .kernel
            .as_ref()
            .and_then(|kernel| kernel.required_sub_group())
            .is_some_and(|(own, _)| cx.terms.value(own) != cx.terms.value(width))
    };
    let others = Vec::from_iter(all.iter().filter(has_other_width));
    let is_ordering = |condition| matches!(cx.terms.node(condition), Node::Less(..));
    let chooses = |condition: &Term| {
        let orders = is_ordering(*condition)
            || matches!(cx.terms.node(*condition), Node::Not(opposite) if is_ordering(opposite));
        !orders && !others.iter().any(|other| other.conditions.contains(condition))
    };
    instance.conditions.iter().copied().filter(chooses).collect()
}
