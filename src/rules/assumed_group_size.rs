use super::context::KernelRun;
use super::draft::Draft;
use super::evidence::{Harm, harm_of};
use super::{Check, Context};
use crate::facts::{RequirementKind, Size};
use crate::source::Span;
use crate::witness::{Fault, Witness};

rule!(
    "assumed-group-size",
    "LL3011",
    Warning,
    "the kernel counts on another group size than its launch gives",
    Check::Kernel(check)
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let Some(block) = run.instance.map(|instance| &instance.block) else { return Vec::new() };
    let with_launch = |witness: &Witness| {
        Some(
            describe(cx, run, witness)?
                .label(block.span, format!("{} work-items", witness.work_items))
                .labels(&block.trail),
        )
    };
    cx.search(run).witnesses.iter().filter_map(with_launch).chain(in_collective(cx, run, block)).collect()
}

/// `cub::BlockReduce<float, 256>` in a block of 128.
fn in_collective(cx: Context, run: KernelRun, block: &Size) -> Option<Draft> {
    let [Some(size), Some(1), Some(1)] = block.axes.map(|axis| cx.terms.value(axis)) else { return None };
    let collectives = run.kernel.requirements.iter().filter(|it| it.kind == RequirementKind::Collective);
    let (stated, collective) = collectives
        .filter_map(|it| Some((cx.terms.value(*it.values.first()?)?, it)))
        .find(|&(stated, _)| stated != size)?;
    let message = format!("{} has groups of {size}, and a block primitive that is made for {stated}", run.subject());
    let draft = Draft::new(collective.span, format!("made for {stated}"), message, "use one constant in both places");
    let draft = draft.labels(&collective.trail).label(block.span, format!("{size} work-items")).labels(&block.trail);
    Some(draft.caused_at(collective.span))
}

fn describe(cx: Context, run: KernelRun, witness: &Witness) -> Option<Draft> {
    let start = format!("{}{} has groups of {}", cx.given(witness), run.subject(), witness.work_items);
    let size = cx.by_dialect("`item.get_local_range()`", "`blockDim`");
    Some(match &witness.fault {
        &Fault::ReducesTooMany(deed) => {
            let message =
                format!("{start}, and its reduction takes in {}, which no work-item has written", deed.target());
            cx.at_deed(
                witness,
                deed,
                message,
                format!("start the reduction from {size}, or launch the size that it counts on"),
            )
        }
        &Fault::LeftOut(deed, step) => {
            let message = format!("{start}, and its reduction leaves out what work-item {} wrote", deed.item);
            let help = if witness.work_items.is_power_of_two() {
                "start from half the group's size, and halve it until one element is left"
            } else {
                "launch a power of two that the reduction starts from, or round its first step up and guard the read"
            };
            let draft = Draft::new(step, "a step of the reduction", message, help)
                .label(deed.span, format!("{} is lost", deed.target()));
            let holds_step = |head: &Span| head.file == step.file && head.end <= step.start;
            let head = run.kernel.loop_heads.iter().copied().rfind(holds_step);
            head.into_iter().fold(draft, |draft, head| draft.label(head, "its loop")).shown_by(witness).caused_at(step)
        }
        Fault::Stride(stride) if stride.is_constant && !stride.is_over_grid => {
            let harm = harm_of(cx, run, stride).filter(|&harm| harm != Harm::RepeatsWrites)?;
            let outcome = if harm == Harm::Skips { "skipped" } else { "done twice" };
            let message = format!(
                "{start}, and a loop over {} elements at a time steps by {}, so some are {outcome}",
                stride.span, stride.step
            );
            Draft::new(stride.head, format!("steps by {}", stride.step), message, format!("step by {size}"))
                .shown_by(witness)
                .caused_at(stride.head)
        }
        _ => return None,
    })
}
