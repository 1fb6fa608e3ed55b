use super::context::limits;
use super::draft::Draft;
use super::{Check, Context};
use crate::devices::Device;
use crate::domain::{Case, Node, Op, Query};
use crate::facts::{Instance, UNBOUNDED};
use crate::report::{Api, Excess};

rule!(
    "oversized-work-group",
    "DPCT1049",
    Warning,
    "a work-group has more work-items than a device allows",
    Check::Launch(|cx, instance| check(cx, instance).or_else(|| by_belief(cx, instance)))
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let block = &instance.block;
    let input = cx.facts.input_behind(&block.axes);
    let over = cx.on_each(|device| {
        let limit = i128::from(device.max_work_group_size);
        let cases = cx.facts.block_cases(instance, device);
        let counts = |case: &&Case| {
            case.product.high > limit
                && (case.is_witnessed || input.is_some() && !case.is_rough || cx.facts.is_admitted(instance, case))
        };
        let worst = cases.iter().filter(counts).max_by_key(|case| (case.is_witnessed, case.product.high))?;
        Some((worst.clone(), cases.iter().all(|case| case.product.low > limit), cases.len()))
    });
    let (worst, _, sizes) =
        over.iter().map(|(_, found)| found).max_by_key(|(case, ..)| (case.is_witnessed, case.product.high))?;
    let is_certain = cx.is_every_target(&over) && over.iter().all(|(_, (_, always, _))| *always);
    let (size, subject, devices) =
        (worst.product.high, instance.subject(), limits(&over, |device| device.max_work_group_size));
    let smallest = over.iter().map(|(device, _)| device.max_work_group_size).min()?;
    if cx.api == Api::OpenMp {
        let message = format!("`thread_limit` asks for {size} threads, and is clamped on {devices}");
        let draft = Draft::new(
            block.span,
            format!("{size} threads"),
            message,
            "read the team's size with `omp_get_num_threads()`, and do not assume it",
        );
        return worst.is_witnessed.then(|| draft.on(&over).note_if(true).trail(&block.trail).weighing(size));
    }

    let origin = input.map(|cause| format!(" ({})", cause.describe(cx.sources))).unwrap_or_default();
    // A size that doubles up to an input has a case for each power that its type holds.
    let is_shown = worst.is_witnessed && (size < UNBOUNDED || *sizes == 1);
    let has_larger_case = || {
        over.iter().any(|(device, _)| cx.facts.block_cases(instance, device).iter().any(|it| it.product.high > size))
    };
    let (label, message) = match (is_shown, *sizes) {
        (true, 1) if !instance.is_one_of_several => (
            format!("{size} work-items"),
            format!("{subject} is launched with {size} work-items, over the limit on {devices}"),
        ),
        (true, _) => (
            format!("up to {size} work-items"),
            format!("{subject} can be launched with {size} work-items, over the limit on {devices}"),
        ),
        _ if size < UNBOUNDED && has_larger_case() => (
            format!("{size} work-items or more"),
            format!("{subject} may be launched with {size} work-items or more{origin}, over the limit on {devices}"),
        ),
        _ if size < UNBOUNDED => (
            format!("up to {size} work-items"),
            format!("{subject} may be launched with up to {size} work-items{origin}, over the limit on {devices}"),
        ),
        _ => (
            "nothing bounds this".to_owned(),
            format!("nothing holds the work-group size of {subject}{origin} within the limit on {devices}"),
        ),
    };
    let query = cx.by_dialect("`info::device::max_work_group_size`", "`maxThreadsPerBlock`");
    let looks_swapped = looks_swapped(cx, instance);
    let help = match looks_swapped {
        true => "the count of groups and their size look swapped".to_owned(),
        false => format!("hold the group's size to {query}"),
    };
    let mut draft = Draft::new(block.span, label, message, help)
        .on(&over)
        .error_if(is_certain)
        .possible_if(!is_shown)
        .trail(&block.trail);
    let is_tied = |bytes| {
        block.axes.iter().any(|&axis| cx.terms.value(axis) != Some(1) && cx.terms.mentions(bytes, cx.terms.bare(axis)))
    };
    for tied in instance.allocations().filter(|allocation| allocation.bytes.is_some_and(is_tied)).take(2) {
        draft = draft.label(tied.span, "sized to match");
    }
    Some(if looks_swapped { draft } else { draft.exceeding(Excess::Items(smallest)) }.weighing(size))
}

/// `<<<256, (n + 255) / 256>>>`, or the same with `min(n, 256)` groups.
fn looks_swapped(cx: Context, instance: &Instance) -> bool {
    let most = |axis| cx.facts.highest(axis, &[]);
    let groups = instance.grid.axes.into_iter().try_fold(1i128, |product, axis| product.checked_mul(most(axis)?));
    cx.terms.as_quotient(instance.block.axes[0]).is_some_and(|count| {
        count.tile.value().is_some_and(|tile| (32..=1024).contains(&tile) && tile % 32 == 0 && Some(tile) == groups)
    })
}

/// A size that we cannot follow, but whose own shape says that it gets too large.
fn by_belief(cx: Context, instance: &Instance) -> Option<Draft> {
    let (block, terms) = (&instance.block, cx.terms);
    if cx.api == Api::OpenMp || cx.facts.block_size(instance).is_some() {
        return None;
    }
    let (size, subject) = (terms.bare(block.axes[0]), instance.subject());
    let passes = |device: &Device| {
        cx.facts.block_cases(instance, device).iter().any(|case| case.product.high > device.max_work_group_size.into())
    };
    let is_limit = |side| terms.node(terms.bare(side)) == Node::Device(Query::WorkGroupSize);
    let is_at_least_limit = matches!(terms.node(size), Node::Binary(Op::Max, a, b) if is_limit(a) != is_limit(b));
    let is_swapped = terms
        .as_quotient(size)
        .is_some_and(|count| count.tile == terms.polynomial(instance.grid.axes[0]) && count.tile.value() != Some(1))
        && !cx.facts.is_hidden(&block.axes)
        && terms.range(size).high >= UNBOUNDED;
    let over = cx.on_each(|device| {
        let believed =
            cx.facts.believed_size(instance, device).filter(|&size| size > device.max_work_group_size.into());
        ((believed.is_some() || is_at_least_limit || is_swapped) && passes(device)).then_some(believed)
    });
    let smallest = over.iter().map(|(device, _)| device.max_work_group_size).min()?;
    let (devices, believed) =
        (limits(&over, |device| device.max_work_group_size), over.iter().filter_map(|(_, size)| *size).max());
    let query = cx.by_dialect("`info::device::max_work_group_size`", "`maxThreadsPerBlock`");
    let unbounded = format!("nothing holds the work-group size of {subject} within the limit on {devices}");
    let draft = match believed {
        Some(size) => {
            let message =
                format!("{subject} may be launched with up to {size} work-items, over the limit on {devices}");
            Draft::new(block.span, format!("up to {size} work-items"), message, format!("hold the size to {query}"))
                .exceeding(Excess::Items(smallest))
                .weighing(size)
        }
        None if is_swapped => {
            Draft::new(block.span, "a count of groups", unbounded, "the count of groups and their size look swapped")
        }
        None => Draft::new(
            block.span,
            "at least the device's limit",
            unbounded,
            "take the `min` with the limit, and not the `max`",
        ),
    };
    Some(draft.on(&over).possible_if(true).trail(&block.trail))
}
