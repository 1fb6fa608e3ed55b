use super::context::KernelRun;
use super::draft::Draft;
use super::{Check, Context};
use crate::witness::{Fault, Witness};

rule!(
    "unset-local-memory",
    "LL3010",
    Warning,
    "local memory is used before any work-item has written it",
    Check::All(&[
        Check::Kernel(check),
        Check::OnInput(
            |cx, instance| cx.would_find(instance, |fault| matches!(fault, Fault::Unset(_) | Fault::Overrun(..)))
        )
    ])
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let describe = |witness: &Witness| {
        let Fault::Unset(deed) = witness.fault else { return None };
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
