use super::coverage::does_one_element;
use super::draft::Draft;
use super::grid_bounds::may_be_round;
use super::mends::{in_tiles_of_one_group, rounded_up_count};
use super::remainders::handles_partial_tile;
use super::{Check, Context};
use crate::domain::{Node, Rounding, Term};
use crate::facts::{Cause, Instance, Kernel};
use crate::report::Safety;

rule!(
    "truncated-grid",
    "LL2005",
    Warning,
    "the count of groups is rounded down and leaves elements out",
    Check::All(&[Check::Launch(check), Check::OnInput(|cx, instance| check(cx, instance).is_some())])
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let kernel = instance.kernel.as_ref()?;
    let (may_stride, knows_grid) = (cx.facts.may_stride(instance, kernel), cx.facts.knows_grid(instance, kernel));
    // A work-item that starts from its global id can reach the elements beyond the grid only by the grid's size.
    let stays_in_grid = !may_stride || !knows_grid && instance.teams.is_none() && kernel.given_code.is_none();
    (0..3).find_map(|axis| {
        let rounded = (!may_stride).then(|| rounded_down(cx, instance, kernel, axis)).flatten();
        rounded.or_else(|| stays_in_grid.then(|| in_larger_tiles(cx, instance, kernel, axis))?)
    })
}

/// Each group stands for more elements than it has work-items, and each work-item does one.
fn in_larger_tiles(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<Draft> {
    let tiles = cx.terms.as_quotient(instance.grid.axes[axis])?;
    let (tile, size) = (tiles.tile.value()?, cx.terms.value(instance.block.axes[axis])?);
    // A parameter that no caller was asked about is as open as input.
    let is_given = |cause: &Cause| cause.reason.is_input() || cause.reason.is_from_unseen_caller();
    let is_open = tiles.extent.value().map_or_else(
        || cx.facts.causes_of(&[tiles.division]).iter().all(is_given),
        |extent| extent > cx.terms.value(instance.grid.axes[axis]).unwrap_or(0).saturating_mul(size),
    );
    if tile <= size || !is_open || !does_one_element(cx, instance, kernel, axis, &tiles.extent) {
        return None;
    }
    let message = format!(
        "the grid of {} has one group for each {tile} elements along {}, and a group covers {size}",
        instance.subject(),
        cx.axis_name(instance, axis)
    );
    let draft = Draft::new(instance.grid.span, format!("tiles of {tile}"), message, "divide by the group's size");
    Some(
        draft
            .label(instance.block.span, format!("{size} work-items"))
            .possible_if(tiles.extent.value().is_none())
            .trail(&instance.grid.trail)
            .fix(
                "count the groups in their own size",
                Safety::Unsafe,
                in_tiles_of_one_group(cx, &tiles, size).unwrap_or_default(),
            ),
    )
}

fn rounded_down(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<Draft> {
    let count = instance.grid.axes[axis];
    let tiles = cx.facts.tiling(instance, count, axis).filter(|tiles| tiles.rounding == Rounding::Down)?;
    let Node::Binary(_, dividend, _) = cx.terms.node(tiles.division) else { return None };
    // `(n + 127) / 256` adds too little to round up.
    let is_short = |&bound: &Term| {
        let (count, constant) = cx.terms.polynomial(bound).partition(|_| true);
        let added = tiles.extent.clone().plus(-1, &count).value().filter(|_| constant.value() == Some(0));
        // Less will do for `rows * 128`.
        let has_no_factor = count.monomials().any(|(_, scale)| scale == 1);
        has_no_factor && added.zip(tiles.tile.value()).is_some_and(|(added, tile)| added > 0 && added < tile - 1)
    };
    let short_of = cx.facts.id_bounds(instance, kernel, axis).find(is_short);
    let extent = short_of.unwrap_or(dividend);
    // SYCL does not round a global range down: that is another rule's fault.
    let is_own_division = instance.global.as_ref().is_none_or(|global| global.axes[axis] != dividend);
    let known = tiles.extent.value().zip(tiles.tile.value());
    let is_ragged = match known {
        Some((extent, tile)) => extent % tile != 0,
        None => {
            (short_of.is_some() || cx.facts.checks_id_against(instance, kernel, axis, &tiles.extent))
                && cx.facts.input_behind(&[extent]).is_some()
                && !may_be_round(cx, instance, extent)
        }
    };
    if !is_own_division
        || !is_ragged
        || cx.terms.is_multiple(extent, instance.block.axes[axis], &instance.conditions)
        || handles_partial_tile(cx, kernel, &tiles, instance.block.axes[axis])
    {
        return None;
    }
    let (subject, name) = (instance.subject(), cx.axis_name(instance, axis));
    let message = match known {
        Some((extent, tile)) => format!(
            "the grid of {subject} is rounded down along {name}, which leaves out the last {} of {extent} elements",
            extent % tile
        ),
        None => format!(
            "the grid of {subject} is rounded down along {name}, which leaves out the elements after the last whole group"
        ),
    };
    let draft = Draft::new(
        instance.grid.span,
        "rounded down",
        message,
        "round up, as `(n + size - 1) / size`, and check the id against `n`",
    );
    let edits = rounded_up_count(cx, instance, axis, &tiles).filter(|_| short_of.is_none()).unwrap_or_default();
    Some(draft.possible_if(known.is_none()).trail(&instance.grid.trail).fix(
        "round the count up",
        Safety::Unsafe,
        edits,
    ))
}
