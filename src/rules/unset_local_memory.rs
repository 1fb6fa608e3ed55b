use super::context::KernelRun;
use super::draft::Draft;
use super::grid_bounds::{has_extents, may_be_round};
use super::{Check, Context};
use crate::facts::trace::{Touch, TouchKind};
use crate::witness::{Deed, Fault, Witness};

rule!(
    "unset-local-memory",
    "LL3010",
    Warning,
    "local memory is used before any work-item has written it",
    Check::All(&[Check::Kernel(check), Check::OnInput(|cx, instance| cx.has_fault_by_given_extent(instance))])
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let describe = |witness: &Witness| {
        let Fault::Unset(deed) = witness.fault else { return None };
        if may_be_filled(cx, run, deed) {
            return None;
        }
        let message = format!(
            "{}work-item {} of {} {} {} of local memory, which no work-item has written",
            cx.given(witness),
            deed.item,
            run.subject(),
            deed.verb(),
            deed.target(),
        );
        Some(cx.at_deed(witness, deed, message, "local memory starts with what an earlier group left: set it first"))
    };
    cx.search(run).witnesses.iter().filter_map(describe).collect()
}

/// A tensor's size decides what is written, and a check of its shape may leave no group ragged.
fn may_be_filled(cx: Context, run: KernelRun, deed: Deed) -> bool {
    let is_write = |touch: &&Touch| touch.array.id == deed.array.id && matches!(touch.kind, TouchKind::Write(_));
    let mut guards = run.kernel.trace.touches().filter(is_write).flat_map(|touch| &touch.conditions);
    guards.any(|&guard| has_extents(cx, guard)) && run.instance.is_some_and(|it| may_be_round(cx, it, it.grid.axes[0]))
}
