use super::context::limits;
use super::draft::Draft;
use super::{Check, Context};
use crate::devices::{Device, Vendor};
use crate::domain::{Interval, Node, Op, Term};
use crate::facts::{Instance, LooseKernel, Size};
use crate::project::IdRange;
use crate::report::Api;

rule!(
    "oversized-grid",
    "LL2002",
    Warning,
    "a launch has more groups or work-items than a device allows",
    Check::All(&[Check::Launch(check), Check::OnInput(has_raw_axis), Check::Host(in_plain_ranges)])
);

/// Ordinary sizes pass a limit this low, as y and z have on NVIDIA and on some of AMD's devices.
const SHORT_AXIS: u64 = 65536;
/// `hipModuleLaunchKernel` checks these itself, on every device.
const HIP_MODULE_GROUP_COUNTS: [u64; 3] = [i32::MAX as u64, SHORT_AXIS, SHORT_AXIS];

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    // A count that has wrapped is `index-overflow`'s.
    if cx.api == Api::OpenMp || super::index_overflow::in_grid(cx, instance).is_some() {
        return None;
    }
    let is_small = instance
        .grid
        .axes
        .iter()
        .chain(&instance.block.axes)
        .map(|&axis| cx.terms.range(axis).high)
        .fold(1, i128::saturating_mul)
        < SHORT_AXIS.into();
    if is_small {
        return None;
    }
    let mut admitted = cx.facts.admitting(&[instance.grid.axes, instance.block.axes].concat(), &instance.conditions)?;
    let [counts, sizes] = [&instance.grid, &instance.block].map(|size| size.axes.map(|axis| admitted.size(axis)));
    let total = cx
        .is_sycl()
        .then(|| past_id_range(instance.id_range, &instance.subject(), &instance.grid, &[counts, sizes].concat()));
    total
        .flatten()
        .or_else(|| (0..3).find_map(|axis| on_axis(cx, instance, axis, counts[axis], sizes[axis])))
        .or_else(|| on_large_inputs(cx, instance))
}

/// A range with a work-item for each element of a large input.
fn on_large_inputs(cx: Context, instance: &Instance) -> Option<Draft> {
    if !cx.targets.large_inputs || !cx.is_sycl() || instance.id_range != IdRange::Int {
        return None;
    }
    let grid = &instance.grid;
    let is_unseen = || cx.facts.causes_of(&grid.axes).iter().any(|cause| cause.reason.is_missing_code());
    let mut solver = cx.facts.solver(&[grid.axes, instance.block.axes].concat(), &instance.conditions, None)?;
    let is_held = |count| {
        cx.terms
            .find(count, |_, node| matches!(node, Node::Binary(Op::Min, ..) | Node::Select(..) | Node::Device(_)))
            .is_some()
    };
    let most = grid
        .axes
        .iter()
        .chain(&instance.block.axes)
        .fold(1i128, |all, &axis| all.saturating_mul(solver.size(axis).high));
    if most < 1 << 40 || grid.axes.into_iter().any(is_held) || is_unseen() {
        return None;
    }
    let message = format!(
        "on large inputs {} is launched with more work-items in all than DPC++'s default limit of {}",
        instance.subject(),
        i32::MAX
    );
    Some(
        Draft::new(grid.span, "grows with the input", message, "launch fewer and stride")
            .possible_if(true)
            .trail(&grid.trail),
    )
}

fn in_plain_ranges(cx: Context) -> Vec<Draft> {
    let judge = |loose: &LooseKernel| {
        let range = loose.range.as_ref()?;
        let draft = past_id_range(loose.id_range, "the kernel", range, &range.axes.map(|axis| cx.terms.range(axis)))?;
        Some(draft.label(loose.span, "launched here"))
    };
    cx.facts.loose_kernels.iter().filter_map(judge).collect()
}

fn past_id_range(ids: IdRange, subject: &str, range: &Size, factors: &[Interval]) -> Option<Draft> {
    let (limit, whose, help) = match ids {
        IdRange::Int => (
            i128::from(i32::MAX),
            "DPC++'s default limit",
            "launch fewer and stride, or build with `-fno-sycl-id-queries-fit-in-int` (in newer compilers, `-fsycl-id-queries-range=size_t`) and say so with `-p` or `wide-sycl-ranges`",
        ),
        IdRange::Unsigned => (
            i128::from(u32::MAX),
            "this build's limit",
            "launch fewer and stride, or build with `-fsycl-id-queries-range=size_t`",
        ),
        IdRange::Size => return None,
    };
    let total = factors.iter().fold(1i128, |product, factor| product.saturating_mul(factor.low.max(0)));
    if total <= limit {
        return None;
    }
    let message = format!("{subject} is launched with {total} work-items in all, over {whose} of {limit}");
    let draft = Draft::new(range.span, format!("{total} work-items"), message, help);
    Some(draft.error_if(true).trail(&range.trail).weighing(total))
}

fn on_axis(cx: Context, instance: &Instance, axis: usize, count: Interval, size: Interval) -> Option<Draft> {
    let (term, grid) = (instance.grid.axes[axis], &instance.grid);
    let limit = |device: &Device| {
        let by_work_items =
            device.max_global_size.zip(size.value()).map(|(most, size)| most / u64::try_from(size).unwrap_or(1).max(1));
        let is_hip_module = instance.is_module_launch && cx.api == Api::Hip && device.vendor == Vendor::Amd;
        let counts = device.max_group_counts.into_iter().chain(is_hip_module.then_some(HIP_MODULE_GROUP_COUNTS));
        counts.map(|counts| counts[axis]).chain(by_work_items).min().unwrap_or(u64::MAX)
    };
    let is_shown = count.has_own_bound() && cx.facts.is_plain_arithmetic(term);
    let is_capped = cx.facts.caps.contains_key(&cx.terms.bare(term));
    let is_raw = !count.has_own_bound() && is_undivided(cx, term) && !cx.facts.has_given_grid(instance);
    let over = cx.on_each(|device| {
        let is_over = count.high > limit(device).into() && (is_shown || is_raw && limit(device) <= SHORT_AXIS);
        // A guard that only keeps a count within `int` says nothing of the counts that occur.
        let is_type_guard = count.low < count.high
            && !(is_capped && device.max_global_size.is_some())
            && limit(device) > SHORT_AXIS
            && count.high <= i32::MAX.into();
        (is_over
            && !is_type_guard
            && cx
                .facts
                .cases(instance, &[term], device)
                .iter()
                .any(|case| !case.is_rough && case.product.high > limit(device).into()))
        .then_some(())
    });
    over.first()?;
    let (subject, name, devices) = (instance.subject(), cx.axis_name(instance, axis), limits(&over, limit));
    let message = match count.value() {
        Some(count) => format!("{subject} is launched with {count} groups along {name}, over the limit on {devices}"),
        None if is_shown => format!(
            "{subject} may be launched with up to {} groups along {name}, over the limit on {devices}",
            count.high
        ),
        None => format!("nothing holds the groups of {subject} along {name} within the limit on {devices}"),
    };
    let help = if axis == 0 {
        "launch fewer groups and stride"
    } else {
        cx.by_dialect("put the long axis last, which is x", "put the long axis on x")
    };
    let is_certain = cx.is_every_target(&over) && over.iter().all(|(device, ())| count.low > limit(device).into());
    let draft = Draft::new(grid.span, format!("groups along {name}"), message, help)
        .on(&over)
        .possible_if(count.value().is_none());
    Some(draft.error_if(is_certain).note_if(!is_shown && !cx.targets.named).trail(&grid.trail).weighing(count.high))
}

fn has_raw_axis(cx: Context, instance: &Instance) -> bool {
    instance.grid.axes[1..].iter().any(|&count| is_undivided(cx, count)) && check(cx, instance).is_some()
}

fn is_undivided(cx: Context, count: Term) -> bool {
    let reduces = |_, node| {
        matches!(
            node,
            Node::Binary(Op::Div | Op::Shr | Op::Rem | Op::Min | Op::BitAnd, ..) | Node::Select(..) | Node::Device(_)
        )
    };
    cx.terms.find(count, reduces).is_none() && cx.facts.input_behind(&[count]).is_some()
}
