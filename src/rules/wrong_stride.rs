use super::context::KernelRun;
use super::draft::Draft;
use super::evidence::{Harm, harm_of};
use super::{Check, Context};
use crate::witness::{Fault, Witness};

rule!("wrong-stride", "LL3013", Warning, "a loop's step is not what the ids in its start span", Check::Kernel(check));

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let describe = |witness: &Witness| {
        let Fault::Stride(stride) = &witness.fault else { return None };
        // A constant in place of the group's size is `assumed-group-size`'s.
        let harm = harm_of(cx, run, stride).filter(|_| stride.is_over_grid || !stride.is_constant)?;
        let outcome = match harm {
            Harm::Skips => "some are never done",
            Harm::Accumulates => "some are done more than once",
            Harm::RepeatsWrites => "some are written more than once",
        };
        let message = format!(
            "{}a loop in {} starts on {} elements and steps by {}, so {outcome}",
            cx.given(witness),
            run.subject(),
            stride.span,
            stride.step,
        );
        let step = match stride.is_over_grid {
            true => cx.by_dialect("`item.get_global_range()`", "`gridDim * blockDim`"),
            false => cx.by_dialect("`item.get_local_range()`", "`blockDim`"),
        };
        let help = format!("step by all that the ids in the start span: {step}, scaled as they are");
        let draft = Draft::new(stride.head, format!("steps by {}", stride.step), message, help);
        Some(draft.shown_by(witness).note_if(harm == Harm::RepeatsWrites).caused_at(stride.head))
    };
    cx.search(run).witnesses.iter().filter_map(describe).collect()
}
