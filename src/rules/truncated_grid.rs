use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Node, Op, Quotient, Rounding};
use crate::facts::{Access, Instance, Kernel};

rule!(
    "truncated-grid",
    "LL2005",
    Warning,
    "the count of groups is rounded down and leaves elements out",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let kernel = instance.kernel.as_ref().filter(|kernel| !cx.facts.may_stride(instance, kernel))?;
    (0..3).find_map(|axis| {
        rounded_down(cx, instance, kernel, axis).or_else(|| in_larger_tiles(cx, instance, kernel, axis))
    })
}

/// Each group stands for more elements than it has work-items, and each work-item does one.
fn in_larger_tiles(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<Draft> {
    let tiles = cx.terms.as_quotient(instance.grid.axes[axis]).filter(|tiles| tiles.rounding == Rounding::Up)?;
    let (tile, size, id) =
        (tiles.tile.value()?, cx.terms.value(instance.block.axes[axis])?, cx.facts.global_id(instance, kernel, axis)?);
    let is_own = |access: &Access| cx.terms.polynomial(access.index) == id;
    let does_one = kernel.loops().next().is_none()
        && kernel.accesses().filter(|access| access.is_store).all(is_own)
        && kernel.accesses().any(is_own);
    let is_open =
        tiles.extent.value().map_or_else(|| cx.facts.input_behind(&[tiles.division]).is_some(), |extent| extent > tile);
    if tile <= size || !does_one || !is_open || !cx.facts.checks_id_against(instance, kernel, axis, &tiles.extent) {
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
            .trail(&instance.grid.trail),
    )
}

fn rounded_down(cx: Context, instance: &Instance, kernel: &Kernel, axis: usize) -> Option<Draft> {
    let count = instance.grid.axes[axis];
    let tiles = cx.facts.tiling(instance, count, axis).filter(|tiles| tiles.rounding == Rounding::Down)?;
    let Node::Binary(_, extent, _) = cx.terms.node(tiles.division) else { return None };
    // SYCL does not round a global range down: that is another rule's fault.
    let is_own_division = instance.global.as_ref().is_none_or(|global| global.axes[axis] != extent);
    let known = tiles.extent.value().zip(tiles.tile.value());
    let is_ragged = match known {
        Some((extent, tile)) => extent % tile != 0,
        None => {
            cx.facts.checks_id_against(instance, kernel, axis, &tiles.extent)
                && cx.facts.input_behind(&[extent]).is_some()
        }
    };
    if !is_own_division
        || !is_ragged
        || cx.terms.is_multiple(extent, instance.block.axes[axis], &instance.conditions)
        || handles_rest(cx, &tiles)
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
    Some(draft.possible_if(known.is_none()).trail(&instance.grid.trail))
}

/// Whether the code computes the remainder, or where the whole tiles end.
fn handles_rest(cx: Context, tiles: &Quotient) -> bool {
    cx.terms.all().any(|(term, node)| match node {
        Node::Binary(Op::Rem | Op::BitAnd, ..) => cx
            .terms
            .as_remainder(term)
            .is_some_and(|(value, by)| by == tiles.tile && cx.terms.polynomial(value) == tiles.extent),
        Node::Binary(Op::Sub, whole, covered) | Node::Less(covered, whole) => {
            cx.terms.factors(covered).len() > 1
                && cx.terms.factors(covered).contains(&tiles.division)
                && cx.terms.polynomial(whole) == tiles.extent
        }
        _ => false,
    })
}
