use super::coverage::{guarded_extent, may_loop_along};
use super::draft::Draft;
use super::grid_bounds::{is_stored, may_be_held_by_tensor};
use super::mends::stride_loop;
use super::remainders::{measures_from, measures_the_rest};
use super::{Check, Context};
use crate::domain::{Depends, Interval, Node, Op, Query, Quotient, Rounding, Term};
use crate::facts::{Cap, Instance, LooseKernel, Reason, Size, UNBOUNDED};
use crate::report::{Api, Safety, Severity};

rule!(
    "hard-coded-team-cap",
    "LL1002",
    Warning,
    "a constant limits the number of teams, blocks or groups",
    Check::All(&[
        Check::Launch(at_launch),
        Check::OnInput(|cx, instance| at_launch(cx, instance).is_some()),
        Check::Host(in_host_code),
        Check::Host(in_plain_ranges)
    ])
);

/// A cap at or past this keeps a count within an integer type, whatever it was divided by.
const INTEGER_LIMIT: i128 = i32::MAX as i128;

fn cap_on<'a>(cx: Context<'a>, count: Term) -> Option<&'a Cap> {
    let (count, cap) = (cx.terms.bare(count), |term| cx.facts.caps.get(&cx.terms.bare(term)));
    match cx.terms.node(count) {
        Node::Binary(Op::Max, a, b) | Node::Select(_, a, b) => cap(a).or(cap(b)),
        _ => cap(count),
    }
}

/// An axis's cap, and how many of what that caps are in one group.
fn cap_along<'a>(cx: Context<'a>, instance: &Instance, axis: usize) -> Option<(&'a Cap, i128)> {
    let on_items =
        || Some((cap_on(cx, instance.global.as_ref()?.axes[axis])?, cx.terms.value(instance.block.axes[axis])?));
    cap_on(cx, instance.grid.axes[axis]).map(|cap| (cap, 1)).or_else(on_items)
}

/// A count that a loop changes may be what is left to do, unless the loop only multiplies extents.
fn may_be_a_part(cx: Context, count: Term) -> bool {
    let mut is_changed = false;
    cx.terms.walk([count], |term, node| {
        let is_product = cx.facts.products.contains(&term);
        is_changed |= !is_product && matches!(node, Node::Symbol(_)) && cx.terms.depends(term).contains(Depends::LOOP);
        !is_product
    });
    is_changed
}

fn at_launch(cx: Context, instance: &Instance) -> Option<Draft> {
    let caps = [0, 1, 2].map(|axis| cap_along(cx, instance, axis));
    if let Some(teams) = instance.teams.filter(|teams| teams.has_count && caps[0].is_none()) {
        let indexes_by_team = instance.kernel.as_ref().is_none_or(|kernel| {
            kernel.accesses().any(|access| cx.terms.depends(access.index).intersects(Depends::GROUP))
                || kernel.reads_group_id
        });
        if teams.distributes || !indexes_by_team {
            return pinned(cx, &instance.grid);
        }
    }
    let on_axis = |axis: usize| {
        let capped = caps[axis].and_then(|(cap, unit)| by_a_cap(cx, instance, axis, cap, unit));
        capped.or_else(|| short_of_the_guard(cx, instance, axis))
    };
    (0..3).filter_map(on_axis).min_by_key(|draft| draft.finding.severity == Severity::Note)
}

fn stride_advice(cx: Context, instance: &Instance, axis: usize) -> String {
    match cx.api {
        Api::OpenMp => "write `teams distribute parallel for` over the elements, with no `num_teams`".to_owned(),
        Api::Sycl => {
            let dimension = instance.dimension(axis).unwrap_or(0);
            format!("loop over the elements in steps of `item.get_global_range({dimension})`")
        }
        _ => format!("loop over the elements in steps of `gridDim.{0} * blockDim.{0}`", ["x", "y", "z"][axis]),
    }
}

fn groups_word(cx: Context) -> &'static str {
    if cx.api == Api::OpenMp { "teams" } else { cx.by_dialect("groups", "blocks") }
}

/// The kernel checks its id against a count that can pass any grid of this launch, whatever holds that back: a fixed
/// number, a narrow type or a figure from the device.
fn short_of_the_guard(cx: Context, instance: &Instance, axis: usize) -> Option<Draft> {
    let (kernel, count, size) = (instance.kernel.as_ref()?, instance.grid.axes[axis], instance.block.axes[axis]);
    // A grid that is rounded up from the count itself needs no solver.
    let is_uncapped = |tiles: Quotient| cx.facts.checks_id_against(instance, kernel, axis, &tiles.extent);
    let is_narrow = cx.terms.range(count).high <= u16::MAX.into();
    if cx.terms.value(count) == Some(1) || !is_narrow && cx.terms.as_quotient(count).is_some_and(is_uncapped) {
        return None;
    }
    let (extent, checks) = guarded_extent(cx, instance, kernel, axis)?;
    if !is_all_the_work(cx, instance, extent, [count, size]) || may_loop_along(cx, instance, kernel, axis, extent) {
        return None;
    }
    let conditions = [&instance.conditions[..], &checks].concat();
    let highest = |term| cx.facts.highest(term, &conditions);
    let (most, wanted, groups) = (highest(count)?, highest(extent)?, groups_word(cx));
    let covered = most.saturating_mul(highest(size)?);
    let held = match () {
        () if covered < wanted.min(INTEGER_LIMIT / 2) => format!("{most} {groups}"),
        () if wanted >= INTEGER_LIMIT / 2 && is_device_figure(cx, count) => {
            format!("as many {groups} as the device suggests")
        }
        () => return None,
    };
    if measures_the_rest(cx, count, &cx.terms.polynomial(extent)) || measures_from(cx, covered, extent) {
        return None;
    }
    let message =
        format!("{} is held to {held} and has no stride loop, so the work beyond them is lost", instance.subject());
    let draft =
        Draft::new(instance.grid.span, "does not grow with the work", message, stride_advice(cx, instance, axis));
    Some(draft.trail(&instance.grid.trail).possible_if(true).fix(
        "loop over the elements",
        Safety::Unsafe,
        stride_loop(cx, instance, axis).unwrap_or_default(),
    ))
}

/// Whether an extent is input, and nothing that we cannot weigh ties it to the launch's sizes.
fn is_all_the_work(cx: Context, instance: &Instance, extent: Term, sizes: [Term; 2]) -> bool {
    let mut own = cx.terms.symbols(&[extent]);
    let mut is_foreign =
        |term, node| matches!(node, Node::Symbol(_)) && !own.occur_in(term) && !is_from_device(cx, term);
    let has_other_inputs = sizes.into_iter().any(|size| cx.terms.find(size, &mut is_foreign).is_some());
    let guards = Vec::from_iter(instance.conditions.iter().copied().filter(|&guard| own.occur_in(guard)));
    cx.facts.input_behind(&[extent]).is_some()
        && !has_other_inputs
        && !cx.facts.turns_on_the_unseen(&guards)
        && !may_be_a_part(cx, extent)
        && !is_stored(cx, extent)
        && !may_be_held_by_tensor(cx, instance, extent)
}

fn is_from_device(cx: Context, symbol: Term) -> bool {
    cx.facts.causes.get(symbol).is_some_and(|cause| cause.reason == Reason::Device)
}

/// `4 * multiProcessorCount`, or the smaller of that and another count.
fn is_device_figure(cx: Context, count: Term) -> bool {
    match cx.terms.node(cx.terms.bare(count)) {
        Node::Binary(Op::Min, a, b) => is_device_figure(cx, a) || is_device_figure(cx, b),
        _ => {
            let causes = cx.facts.causes_of(&[count]);
            !causes.is_empty() && causes.iter().all(|cause| cause.reason == Reason::Device)
        }
    }
}

fn by_a_cap(cx: Context, instance: &Instance, axis: usize, cap: &Cap, unit: i128) -> Option<Draft> {
    let ceiling = cx.terms.value(cap.ceiling)?.checked_div(unit)?;
    let wanted = cx.facts.solver(&[cap.capped], &instance.conditions, None)?.range(cap.capped);
    let wanted = wanted.apply(Op::Div, Interval::exactly(unit));
    let spills =
        (0..3).any(|other| other != axis && cx.terms.mentions(instance.grid.axes[other], cx.terms.bare(cap.capped)));
    let in_parts = may_be_a_part(cx, cap.capped);
    let from_device = cx.terms.depends(cap.capped).contains(Depends::DEVICE);
    // In `min(32, INT_MAX)` the smaller number is the count.
    let is_a_limit = wanted.value().is_some_and(|value| value == i128::from(u16::MAX) || value >= INTEGER_LIMIT);
    // So it is in `min(1024, ceil_div(n, size))` for a small `n`.
    let is_count = |term| cx.terms.as_quotient(term).is_some_and(|tiles| tiles.rounding == Rounding::Up);
    let is_swapped = wanted.value().is_some() && is_count(cap.ceiling) && !is_count(cap.capped);
    if wanted.high <= ceiling
        || is_swapped
        || is_a_limit
        || spills
        || in_parts
        || from_device
        || cx.facts.is_hidden(&[cap.capped])
    {
        return None;
    }

    let may_be_checked = may_be_held_by_tensor(cx, instance, cap.capped)
        || is_stored(cx, cap.capped) && wanted.high >= UNBOUNDED && cx.facts.input_behind(&[cap.capped]).is_none();
    if may_be_checked || cx.facts.highest(cap.capped, &instance.conditions)? / unit <= ceiling {
        return None;
    }

    let (subject, groups) = (instance.subject(), groups_word(cx));
    let draft = |message, help: &str| {
        Draft::new(instance.grid.span, format!("at most {ceiling}"), message, help)
            .label(cap.span, "capped here")
            .labels(&cap.trail)
            .labels(&instance.grid.trail)
            .caused_at(cap.span)
    };
    let is_asked_for = matches!(cx.terms.node(cx.terms.bare(cap.capped)), Node::Symbol(_))
        && cx.facts.input_behind(&[cap.capped]).is_some();
    // `asked > 0 ? min(asked, cap) : tiles`, as a runtime has it.
    let is_beside_default = match cx.terms.node(cx.terms.bare(instance.grid.axes[axis])) {
        Node::Select(_, a, b) => [a, b].iter().any(|&arm| cx.terms.as_quotient(arm).is_some()),
        _ => false,
    };
    if is_asked_for && (cx.api == Api::OpenMp || is_beside_default && instance.kernel.is_none()) {
        return Some(draft(
            format!("a constant overrides the number of teams that was asked for, beyond {ceiling}"),
            "pass the count on as it is: the runtime clamps it to the device",
        ));
    }
    // Where no group knows which it is, the constant is the count, and what it is held against is the cap.
    let kernel = instance.kernel.as_ref().filter(|kernel| kernel.reads_group_id || !kernel.is_complete())?;
    if may_loop_along(cx, instance, kernel, axis, cap.capped) {
        let is_integer_limit = cx
            .terms
            .find(cap.ceiling, |part, _| cx.terms.value(part).is_some_and(|value| value >= INTEGER_LIMIT))
            .is_some();
        let message = format!("{subject} is held to {ceiling} {groups} on every device; its loop covers the rest");
        return (!is_integer_limit).then(|| {
            draft(message, "derive the cap from the device, along with any buffer or stride that it sizes")
                .note_if(true)
        });
    }
    let extent = cx.terms.as_quotient(cap.capped).map_or_else(|| cx.terms.polynomial(cap.capped), |tiles| tiles.extent);
    (ceiling < INTEGER_LIMIT && !measures_the_rest(cx, instance.grid.axes[axis], &extent)).then(|| {
        draft(
            format!("{subject} is held to {ceiling} {groups} and has no stride loop, so the work beyond them is lost"),
            &stride_advice(cx, instance, axis),
        )
        .possible_if(wanted.low <= ceiling)
        .fix("loop over the elements", Safety::Unsafe, stride_loop(cx, instance, axis).unwrap_or_default())
    })
}

/// A kernel over a plain `range` that checks its id against the very count that was capped.
fn in_plain_ranges(cx: Context) -> Vec<Draft> {
    let judge = |loose: &LooseKernel| {
        let (range, kernel) = (loose.range.as_ref()?, &loose.kernel);
        let cap = range.axes.iter().find_map(|&axis| cap_on(cx, axis))?;
        let ceiling = cx.terms.value(cap.ceiling).filter(|&ceiling| ceiling < INTEGER_LIMIT)?;
        let is_wanted = kernel
            .comparisons()
            .any(|(a, b)| [a, b].iter().any(|&side| cx.terms.bare(side) == cx.terms.bare(cap.capped)));
        let is_reached = cx.facts.solver(&[cap.capped], &loose.conditions, None)?.range(cap.capped).high > ceiling;
        let is_in_parts = may_be_a_part(cx, cap.capped);
        if !is_wanted || !is_reached || is_in_parts || !kernel.is_complete() || kernel.loops().next().is_some() {
            return None;
        }
        let message = format!(
            "the kernel is held to {ceiling} work-items and has no stride loop, so the work beyond them is lost"
        );
        let draft = Draft::new(
            range.span,
            format!("at most {ceiling}"),
            message,
            "launch the whole range: the runtime shares it out",
        );
        Some(draft.label(cap.span, "capped here").labels(&cap.trail).possible_if(true).caused_at(cap.span))
    };
    cx.facts.loose_kernels.iter().filter_map(judge).collect()
}

fn pinned(cx: Context, count: &Size) -> Option<Draft> {
    let Node::Constant(teams @ 2..) = cx.terms.node(cx.terms.bare(count.axes[0])) else { return None };
    if count.is_passed {
        return None;
    }
    let message = format!(
        "a constant pins the parallelism to {teams} teams on every device; a `distribute` loop loses no work by it"
    );
    Some(
        Draft::new(
            count.span,
            format!("{teams} teams"),
            message,
            "leave the count out, so that the runtime chooses it",
        )
        .trail(&count.trail),
    )
}

fn in_host_code(cx: Context) -> Vec<Draft> {
    let overrides = |cap: &Cap| {
        let ceiling = cx.terms.value(cap.ceiling).filter(|&ceiling| ceiling < INTEGER_LIMIT)?;
        if !matches!(cx.terms.node(cx.terms.bare(cap.capped)), Node::Device(Query::GroupCount(_))) {
            return None;
        }
        // A count of groups that is worked out from a constant problem size is what the limit clamps.
        if cx.terms.as_quotient(cap.ceiling).is_some() {
            return None;
        }
        let message = format!("the constant {ceiling} overrides the grid limit that the device reported");
        Some(
            Draft::new(cap.span, format!("at most {ceiling}"), message, "use the reported limit as it is")
                .trail(&cap.trail),
        )
    };
    cx.facts
        .caps
        .values()
        .filter_map(overrides)
        .chain(cx.facts.team_settings.iter().filter_map(|count| pinned(cx, count)))
        .collect()
}
