use super::context::KernelRun;
use super::draft::Draft;
use super::grid_bounds::may_be_round;
use super::{Check, Context};
use crate::domain::{Depends, Node, Polynomial, Quotient, Rounding, Term};
use crate::facts::{Access, Instance, Kernel, Memory, Reason};
use crate::limits::rules::ACCESSES;

rule!(
    "unguarded-index",
    "LL3005",
    Warning,
    "the work-items that a rounded-up grid adds access memory unchecked",
    Check::All(&[Check::Kernel(check), Check::OnInput(would_speak)])
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    (0..3).find_map(|axis| on_axis(cx, run, axis)).into_iter().collect()
}

fn would_speak(cx: Context, instance: &Instance) -> bool {
    KernelRun::of(instance).is_some_and(|run| !check(cx, run).is_empty())
}

fn on_axis(cx: Context, run: KernelRun, axis: usize) -> Option<Draft> {
    let instance = run.instance?;
    let tiles =
        cx.facts.tiling(instance, instance.grid.axes[axis], axis).filter(|tiles| tiles.rounding == Rounding::Up)?;
    let covered = cx
        .terms
        .value(instance.grid.axes[axis])
        .zip(tiles.tile.value())
        .map(|(groups, tile)| groups.saturating_mul(tile));
    let is_exact = covered.is_some_and(|covered| tiles.extent.value() == Some(covered))
        || cx.facts.is_whole_tiles(instance, &tiles.extent, axis);
    let is_open = covered.is_some()
        || cx
            .facts
            .causes_of(&[tiles.division])
            .iter()
            .all(|cause| cause.reason.is_input() || cause.reason == Reason::Device);
    let id = cx.facts.global_id(instance, run.kernel, axis)?;
    // A guard that the grid never reaches says that the buffers are that long.
    let is_longer = |(a, b): (Term, Term)| {
        let scale = cx.terms.polynomial(a).ratio_to(&id).filter(|&scale| scale > 0);
        scale.zip(covered).is_some_and(|(scale, covered)| cx.terms.value(b) >= Some(covered.saturating_mul(scale)))
    };
    if is_exact || !is_open || run.kernel.comparisons().any(is_longer) {
        return None;
    }

    let extra = FirstExtra {
        cx,
        id,
        ids: Depends::LOCAL_X.on_axis(axis) | Depends::GROUP_X.on_axis(axis),
        extent: &tiles.extent,
        kernel: run.kernel,
    };
    let is_exposed = |access: &&Access| {
        let (own, _) = cx.terms.polynomial(access.index).partition(|atom| cx.terms.depends(atom).intersects(extra.ids));
        own.is_scaled(&extra.id)
            && ends_at_extent(cx, access, &tiles, own == cx.terms.polynomial(access.index) && own == extra.id)
            && access
                .conditions
                .iter()
                .all(|&condition| matches!(extra.meets(condition, 16), Some(Truth::True | Truth::Free)))
    };
    let access = run.kernel.accesses().take(ACCESSES).find(is_exposed)?;
    if covered.is_none() && may_be_round(cx, instance, tiles.division) {
        return None;
    }
    let verb = if access.is_store { "write" } else { "read" };
    let message = format!(
        "the grid of {} is rounded up along {}, and its extra work-items {verb} past the end",
        run.subject(),
        cx.axis_name(instance, axis)
    );
    let draft = Draft::new(
        access.span,
        "outside any bounds check",
        message,
        "check the id against the problem size before this access",
    );
    let draft = access.via.into_iter().fold(draft, |draft, call| draft.label(call, "through this call"));
    Some(draft.label(instance.grid.span, "rounded up").labels(&instance.grid.trail).possible_if(covered.is_none()))
}

/// Whether the buffer is known to have no room for the extra work-items.
fn ends_at_extent(cx: Context, access: &Access, tiles: &Quotient, is_plain_id: bool) -> bool {
    let has_no_room = |length| match is_plain_id {
        true => cx.terms.polynomial(length) == tiles.extent,
        false => {
            cx.terms.polynomial(length).divided_by(&tiles.extent).is_some()
                && !cx.terms.mentions(length, tiles.division)
        }
    };
    match access.memory {
        Memory::Given => true,
        Memory::Unknown | Memory::Lent(_) if cx.facts.supposes_input.get() => true,
        memory => memory.length().is_some_and(has_no_room),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Truth {
    True,
    False,
    /// It does not depend on how far along the axis a work-item is.
    Free,
}

/// The work-item whose global id equals the extent.
struct FirstExtra<'a> {
    cx: Context<'a>,
    id: Polynomial,
    ids: Depends,
    extent: &'a Polynomial,
    kernel: &'a Kernel,
}

impl FirstExtra<'_> {
    /// What the kernel gets from code that is not followed, as in `if (Index{i} < end)`, may come from the id.
    fn may_hide_id(&self, condition: Term) -> bool {
        let is_unfollowed = |term, node| {
            let reason = self.cx.facts.causes.get(term).map(|cause| cause.reason);
            matches!((node, reason), (Node::Symbol(_), Some(Reason::Call(_) | Reason::Memory)))
                && self.kernel.has_made(term)
        };
        self.cx.terms.find(condition, is_unfollowed).is_some()
    }

    /// `None` for a check of the id that we cannot decide.
    fn meets(&self, condition: Term, depth: usize) -> Option<Truth> {
        let terms = self.cx.terms;
        let truth = |holds| if holds { Truth::True } else { Truth::False };
        let inner = |condition| self.meets(condition, depth.checked_sub(1)?);
        match terms.node(terms.bare(condition)) {
            _ if terms.value(condition).is_some() => Some(truth(terms.value(condition) != Some(0))),
            _ if !terms.depends(condition).intersects(self.ids) => {
                Some(Truth::Free).filter(|_| !self.may_hide_id(condition))
            }
            Node::Not(opposite) => inner(opposite)
                .map(|opposite| if opposite == Truth::Free { opposite } else { truth(opposite == Truth::False) }),
            Node::And(a, b) => match (inner(a), inner(b)) {
                (Some(Truth::False), _) | (_, Some(Truth::False)) => Some(Truth::False),
                (a, b) => Some(if (a?, b?) == (Truth::True, Truth::True) { Truth::True } else { Truth::Free }),
            },
            Node::Select(choice, a, b) => match inner(choice)? {
                Truth::Free => None,
                chosen => inner(if chosen == Truth::True { a } else { b }),
            },
            Node::Less(a, b) => {
                let (with_id, rest) = terms
                    .polynomial(b)
                    .plus(-1, &terms.polynomial(a))
                    .partition(|atom| terms.depends(atom).intersects(self.ids));
                Some(truth(rest.plus(with_id.ratio_to(&self.id)?, self.extent).value()? > 0))
            }
            _ => None,
        }
    }
}
