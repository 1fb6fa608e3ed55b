use super::context::{KernelRun, limits, widths};
use super::draft::Draft;
use super::{Check, Context};
use crate::devices::Device;
use crate::domain::{Depends, Node, Op, Term};
use crate::facts::{Access, Event, Kernel, LaneUse, Memory, Shuffle};
use crate::report::{Api, Safety};
use crate::source::Span;

rule!(
    "assumed-sub-group-size",
    "LL3001",
    Warning,
    "a kernel assumes a sub-group width that a device may not give",
    Check::Kernel(check)
);

struct Assumption {
    width: i128,
    span: Span,
    what: &'static str,
    /// A wider sub-group breaks it too.
    is_exact: bool,
}

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let kernel = run.kernel;
    let assumptions = [
        shuffles(cx, kernel),
        narrow_ballot(kernel),
        lane_arithmetic(cx, kernel),
        lockstep(cx, kernel),
        stride_over_lanes(cx, kernel),
        one_sub_group(cx, run),
    ];
    // HIP code that tests for an architecture picks its width by it.
    if kernel.architecture_test == Some(Api::Hip) {
        return Vec::new();
    }
    let broken = assumptions.into_iter().flatten().find_map(|assumption| judge(cx, run, &assumption));
    broken.or_else(|| too_many_partials(cx, run)).into_iter().collect()
}

/// The widths that the kernel may get on a device.
fn possible_widths(cx: Context, kernel: &Kernel, device: &Device) -> Vec<i128> {
    let offered = device.sub_group_sizes.iter().map(|&width| i128::from(width));
    match kernel.required_sub_group() {
        Some((required, _)) => offered.filter(|&width| cx.terms.value(required) == Some(width)).collect(),
        // dpct requires 32 of a kernel that shuffles.
        None if !cx.is_sycl() && device.sub_group_sizes.contains(&32) => vec![32],
        None => offered.collect(),
    }
}

fn judge(cx: Context, run: KernelRun, assumed: &Assumption) -> Option<Draft> {
    let Assumption { width, span, what, is_exact } = *assumed;
    let is_exact =
        is_exact && run.instance.and_then(|instance| cx.facts.block_size(instance)).is_none_or(|size| size > width);
    let broken = cx.on_each(|device| {
        let given = possible_widths(cx, run.kernel, device)
            .into_iter()
            .find(|&given| given < width || is_exact && given > width)?;
        cx.facts.solver(&[], run.host_conditions, Some(device)).map(|_| given)
    });
    broken.first()?;
    let required = run.kernel.required_sub_group();
    let given = |device: &Device| {
        required
            .and_then(|(width, _)| cx.terms.value(width))
            .map_or_else(|| widths(device), |width| format!("{width} required"))
    };
    let message = format!(
        "{what} in {} assumes sub-groups of {width}, which is not certain on {}",
        run.subject(),
        limits(&broken, given)
    );
    let attribute = format!("[[sycl::reqd_sub_group_size({width})]]");
    let is_offered =
        cx.devices().all(|device| device.sub_group_sizes.iter().any(|&offered| i128::from(offered) == width));
    let help = match cx.is_sycl() {
        true if is_offered => {
            format!("give the kernel `{attribute}`, or use `sycl::reduce_over_group`, which works at any width")
        }
        true => "take the width from `get_sub_group().get_local_range()`, or use `sycl::reduce_over_group`".to_owned(),
        false => "use `warpSize`, pass the width to each shuffle, and keep masks and ballots in 64 bits".to_owned(),
    };
    let head = run.kernel.editable_head.filter(|_| cx.is_sycl() && is_offered && required.is_none());
    let edit = head.map(|head| (Span { start: head.end, ..head }, format!(" {attribute}")));
    let draft = Draft::new(span, format!("assumes {width} lanes"), message, help).on(&broken).caused_at(span);
    let unpinned = run.kernel.heads.first().filter(|_| cx.is_sycl() && required.is_none());
    let draft = unpinned.into_iter().fold(draft, |draft, &(head, _)| draft.label(head, "requires no sub-group size"));
    Some(draft.fix("require the sub-group size", Safety::Unsafe, edit))
}

fn fixed(cx: Context, term: Term) -> Option<i128> {
    cx.terms.value(term).filter(|_| !cx.terms.depends(term).contains(Depends::SUB_GROUP_WIDTH))
}

fn tiles_by_warp(cx: Context, kernel: &Kernel) -> Option<(i128, Span)> {
    kernel.events.iter().find_map(|event| {
        if let Event::Tiling(width, span) = *event
            && (width == 32 || width == 64 && cx.api != Api::Cuda)
        {
            Some((width, span))
        } else {
            None
        }
    })
}

/// A scan that tests `lane >= distance` may end with rounds that leave out every lane of the sub-group.
fn is_spare_round(cx: Context, kernel: &Kernel, distance: Term) -> bool {
    if !kernel.ids_read.contains(Depends::LANE) {
        return false;
    }
    if let Some(required) = kernel.required_sub_group().and_then(|(size, _)| cx.terms.value(size)) {
        return fixed(cx, distance) == Some(required);
    }
    let is_lane = |term| cx.terms.bare(term) == kernel.ids.lane;
    let is_tested =
        |(_, node)| matches!(node, Node::Less(id, edge) if is_lane(id) && cx.terms.are_equal(edge, distance));
    let is_numbered = |id, number| is_lane(id) && fixed(cx, number) > Some(0);
    let picks_a_lane = |(_, node)| matches!(node, Node::Equal(a, b) if is_numbered(a, b) || is_numbered(b, a));
    tiles_by_warp(cx, kernel).is_none() && cx.terms.all().any(is_tested) && !cx.terms.all().any(picks_a_lane)
}

fn shuffles(cx: Context, kernel: &Kernel) -> Option<Assumption> {
    let assumed = |(used, span): (LaneUse, Span)| {
        let LaneUse::Shuffle { kind, amount, width, has_short_mask } = used else { return None };
        let reach = match kind {
            Shuffle::Up if is_spare_round(cx, kernel, amount) => None,
            Shuffle::Relative | Shuffle::Up => fixed(cx, amount).filter(|&distance| distance > 1),
            Shuffle::FromLane => fixed(cx, amount),
        };
        let needed = reach
            .and_then(|reach| u64::try_from(reach).ok().filter(|&reach| reach < 64))
            .map(|reach| i128::from((reach + 1).next_power_of_two()));
        let widest = width.map_or(Some(if cx.api == Api::Cuda { 32 } else { 64 }), |width| fixed(cx, width));
        let needed = needed.zip(widest).map(|(needed, widest)| needed.min(widest));
        let is_unsized = width.is_none() && !cx.is_sycl();
        let follows_width = kernel.reads_sub_group_width || cx.terms.depends(amount).contains(Depends::SUB_GROUP_WIDTH);
        // Without a width, a lane's number counts from the start of the real sub-group, and not of the assumed one.
        let by_lane = tiles_by_warp(cx, kernel)
            .filter(|_| kind == Shuffle::FromLane && width.is_none() && !follows_width)
            .map(|(width, _)| width);
        let spans_warp = is_unsized && needed == Some(32);
        // A shift or a butterfly over 32 lanes gives each run of 32 its own result at any width, if its mask lets it.
        let asks_only_ids = kernel.is_complete() && !kernel.ids_read.contains(Depends::LANE);
        let asks_real_lanes = kernel.reads_sub_group_width || kernel.ids_read.contains(Depends::LANE);
        let mixes_lanes = by_lane.is_some()
            || spans_warp && cx.api == Api::Cuda && (kind == Shuffle::FromLane || !asks_only_ids)
            || spans_warp && asks_real_lanes && tiles_by_warp(cx, kernel).is_none();
        let masks_lanes = spans_warp && cx.api == Api::Cuda && has_short_mask;
        let what = if masks_lanes && !mixes_lanes { "the mask of a shuffle" } else { "a shuffle" };
        Some(Assumption { width: by_lane.max(needed)?, span, what, is_exact: mixes_lanes || masks_lanes })
    };
    let all: Vec<Assumption> = kernel.lane_uses().filter_map(assumed).collect();
    all.into_iter().rev().max_by_key(|assumption| (assumption.width, assumption.is_exact))
}

fn narrow_ballot(kernel: &Kernel) -> Option<Assumption> {
    let (_, span) = kernel.lane_uses().find(|(used, _)| matches!(used, LaneUse::NarrowBallot))?;
    Some(Assumption { width: 32, span, what: "a ballot kept in 32 bits", is_exact: true })
}

/// `id / 32` or `id % 32`, beside a function of the whole sub-group.
fn lane_arithmetic(cx: Context, kernel: &Kernel) -> Option<Assumption> {
    kernel
        .lane_uses()
        .find(|(used, _)| matches!(used, LaneUse::Collective))
        .filter(|_| !kernel.reads_sub_group_width)?;
    let (width, span) = tiles_by_warp(cx, kernel)?;
    Some(Assumption { width, span, what: "lane arithmetic", is_exact: true })
}

/// `for (i = lane; i < n; i += 16)`
fn stride_over_lanes(cx: Context, kernel: &Kernel) -> Option<Assumption> {
    let (_, span) = kernel.lane_uses().find(|(used, _)| matches!(used, LaneUse::Collective))?;
    let mut by_lane =
        kernel.loops().filter_map(|each| each.counter).filter(|&(start, _)| cx.terms.bare(start) == kernel.ids.lane);
    let width = by_lane.find_map(|(_, step)| fixed(cx, step)).filter(|width| matches!(width, 8 | 16 | 32 | 64))?;
    Some(Assumption { width, span, what: "a loop that shares elements out by lane", is_exact: true })
}

/// The first lane stores what its sub-group reduced, in an element that the whole group has one of.
fn one_sub_group(cx: Context, run: KernelRun) -> Option<Assumption> {
    let (kernel, width) = (run.kernel, cx.facts.block_size(run.instance?).filter(|size| matches!(size, 16 | 32 | 64))?);
    let (_, span) = kernel.lane_uses().find(|(used, _)| matches!(used, LaneUse::Collective))?;
    let by_lane = |&condition: &Term| cx.terms.depends(condition).intersection(Depends::WORK_ITEM) == Depends::LANE;
    let is_groups_result = |access: &Access| {
        access.is_store
            && !access.is_update
            && !cx.terms.depends(access.index).intersects(Depends::WORK_ITEM)
            && access.conditions.iter().any(by_lane)
    };
    let knows_others =
        kernel.ids_read.intersects(Depends::SUB_GROUP_ID | Depends::LOCAL) || kernel.reads_sub_group_width;
    (!knows_others && kernel.accesses().any(is_groups_result)).then_some(Assumption {
        width,
        span,
        what: "a sum that is taken for the group's",
        is_exact: false,
    })
}

/// The first few work-items read each other's results in local memory, with no barrier between.
fn lockstep(cx: Context, kernel: &Kernel) -> Option<Assumption> {
    let id = kernel.ids.local[0];
    let mut stored = None;
    for event in &kernel.events {
        match event {
            Event::Barrier(_) | Event::Loop(_) => stored = None,
            Event::Access(access) if access.memory == Memory::Local && !access.conditions.is_empty() => {
                let Some(offset) = cx.terms.polynomial(access.index).plus(-1, &cx.terms.polynomial(id)).value() else {
                    continue;
                };
                let width =
                    cx.facts.solver(&[id], &access.conditions, None).map_or(0, |mut solver| solver.range(id).high + 1);
                if !access.is_store
                    && offset > 0
                    && stored.is_some_and(|(buffer, writers)| {
                        buffer == access.buffer && offset < writers && writers == width
                    })
                    && matches!(width, 16 | 32 | 64)
                {
                    return Some(Assumption {
                        width,
                        span: access.span,
                        what: "a reduction with no barrier",
                        is_exact: false,
                    });
                }
                if access.is_store && offset == 0 {
                    stored = Some((access.buffer, width));
                }
            }
            _ => {}
        }
    }
    None
}

/// Each sub-group stores one result, and one sub-group then loads one for each of its lanes.
fn too_many_partials(cx: Context, run: KernelRun) -> Option<Draft> {
    let (kernel, instance) = (run.kernel, run.instance?);
    let by_constant = |index: Term, op| matches!(cx.terms.node(cx.terms.bare(index)), Node::Binary(own, id, _) if own == op && cx.terms.bare(id) == kernel.ids.local[0]);
    let local = || kernel.accesses().filter(|access| access.memory == Memory::Local);
    let store = local().find(|access| {
        access.is_store && (cx.terms.bare(access.index) == kernel.ids.sub_group || by_constant(access.index, Op::Div))
    })?;
    let loads = || local().filter(|access| !access.is_store && access.buffer == store.buffer);
    let is_by_lane = |index| cx.terms.bare(index) == kernel.ids.lane || by_constant(index, Op::Rem);
    let load =
        loads().next().filter(|_| kernel.lane_uses().next().is_some() && loads().all(|load| is_by_lane(load.index)))?;
    let divisor =
        if let Node::Binary(_, _, by) = cx.terms.node(cx.terms.bare(store.index)) { fixed(cx, by) } else { None };
    let broken = cx.on_each(|device| {
        let width = divisor.or(possible_widths(cx, kernel, device).into_iter().min())?;
        let size = cx
            .facts
            .block_cases(instance, device)
            .iter()
            .filter(|case| case.is_witnessed)
            .map(|case| case.product.high)
            .max()?;
        (size <= device.max_work_group_size.into() && size > width * width).then_some((size / width.max(1), width))
    });
    let &(partials, lanes) = broken.iter().map(|(_, found)| found).max()?;
    let message = format!(
        "{} gathers one result for each of {lanes} lanes, but has up to {partials} sub-groups on {}",
        run.subject(),
        super::context::names(&broken)
    );
    let draft = Draft::new(
        load.span,
        "one for each lane",
        message,
        "loop over the partial results in steps of the sub-group's size",
    );
    Some(draft.label(store.span, "one for each sub-group").on(&broken).labels(&instance.block.trail))
}
