use super::context::KernelRun;
use super::draft::Draft;
use super::{Check, Context};
use crate::devices::Vendor;
use crate::facts::{Barrier, Control, ControlKind, Scope};
use crate::limits::rules::BARRIERS;
use crate::witness::Fault;

rule!(
    "divergent-barrier",
    "LL3003",
    Warning,
    "some work-items can miss a barrier that others reach",
    Check::Kernel(check)
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    run.kernel
        .barriers()
        .filter(|barrier| !barrier.controls.is_empty())
        .take(BARRIERS)
        .find_map(|barrier| judge(cx, run, barrier))
        .into_iter()
        .collect()
}

fn judge(cx: Context, run: KernelRun, barrier: &Barrier) -> Option<Draft> {
    let sized = run.instance.filter(|instance| !cx.facts.is_hidden(&instance.block.axes));
    let search = cx.search(run);
    let shown = search.witnesses.iter().find_map(|witness| match &witness.fault {
        Fault::Divergence { barrier: own, missing, failed } if *own == barrier.span && witness.is_data_free => {
            Some((witness, missing, (*failed)?))
        }
        _ => None,
    });
    let is_cleared =
        search.is_exhaustive && !search.witnesses.iter().any(|it| matches!(it.fault, Fault::Divergence { .. }));
    if is_cleared {
        return None;
    }
    let differs = |control: &Control| {
        let condition = control.condition;
        // The way past a jump has the opposite of the jump's condition.
        shown.is_some_and(|(.., failed)| failed == condition || cx.terms.are_opposite(failed, condition))
            || sized.is_some_and(|instance| cx.facts.differs(instance, run.kernel, control, barrier.scope))
            || cx.facts.splits_neighbours(run.kernel, &run.conditions(&[]), condition, barrier.scope)
    };
    // CUDA does not wait for threads that have returned.
    let others = cx.on_each(|device| (cx.is_sycl() || device.vendor != Vendor::Nvidia).then_some(()));
    let counts = |kind| kind != ControlKind::Exit || !others.is_empty();
    let control = barrier.controls.iter().find(|control| counts(control.kind) && differs(control))?;
    let (how, help) = match control.kind {
        ControlKind::Exit | ControlKind::Jump => (
            "follows a jump that only some work-items take",
            "guard the loads and stores instead, so that every work-item reaches it",
        ),
        ControlKind::Branch => (
            "is in a branch that only some work-items take",
            "move it out of the branch, and guard the loads and stores instead",
        ),
        ControlKind::Loop => (
            "is in a loop that work-items leave at different times",
            "loop over a base that the whole group shares, and guard the accesses inside",
        ),
    };
    let what = if barrier.scope == Scope::Group { "a barrier" } else { "a sub-group function" };
    let label = shown.map_or("not every work-item gets here".to_owned(), |(witness, missing, _)| {
        match missing.clone().into_inner() {
            (first, last) if first == last => format!("{}work-item {first} does not get here", cx.given(witness)),
            (first, last) => format!("{}work-items {first} to {last} do not get here", cx.given(witness)),
        }
    });
    let draft = Draft::new(barrier.span, label, format!("{what} in {} {how}", run.subject()), help);
    let draft = draft.label(control.span, "differs between work-items").labels(&barrier.calls).caused_at(control.span);
    Some(if control.kind == ControlKind::Exit && !cx.is_sycl() { draft.on(&others) } else { draft })
}
