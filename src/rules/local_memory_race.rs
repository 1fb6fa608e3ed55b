use super::context::KernelRun;
use super::draft::Draft;
use super::mends::barrier_between;
use super::{Check, Context};
use crate::facts::trace::{Length, TouchKind};
use crate::order::Order;
use crate::report::{Api, Safety};
use crate::witness::{Fault, Race, Witness};

rule!(
    "local-memory-race",
    "LL3008",
    Warning,
    "two work-items use one element of local memory with no barrier between",
    Check::Kernel(check)
);

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let search = cx.search(run);
    let mut races = Vec::from_iter(
        search
            .witnesses
            .iter()
            .filter_map(|it| if let Fault::Race(race) = &it.fault { Some((it, race)) } else { None }),
    );
    // Within one sub-group a collective orders its own lanes.
    races.retain(|(_, race)| !(race.is_within_sub_group && is_of_scratch(race)));
    races.order_by(|(_, race)| (race.later.array.id, race.is_within_sub_group));
    races.dedup_by_key(|(_, race)| race.later.array.id);
    let draft = |(witness, race): (&Witness, &Race)| {
        let draft = if is_of_scratch(race) { reuse(cx, run, witness, race) } else { describe(cx, run, witness, race) };
        let draft = draft.fix("add the barrier", Safety::Unsafe, barrier_between(cx, race));
        race.earlier.via.into_iter().fold(draft, |draft, call| draft.label(call, "through this call"))
    };
    races.into_iter().map(draft).collect()
}

fn is_of_scratch(race: &Race) -> bool {
    race.later.array.length == Length::Scratch
}

fn reuse(cx: Context, run: KernelRun, witness: &Witness, Race { earlier, later, .. }: &Race) -> Draft {
    let (given, kernel) = (cx.given(witness), run.subject());
    let message = format!("{given}{kernel} reuses a collective's scratch space, with no barrier since its last use");
    let help = format!("put {} between one use and the next, where every work-item reaches it", group_barrier(cx));
    cx.in_local_memory(witness, *later, "some work-items write it again", message, help)
        .label(earlier.span, "others may still be reading it")
}

fn group_barrier(cx: Context) -> &'static str {
    cx.by_dialect("`sycl::group_barrier(item.get_group())`", "`__syncthreads()`")
}

fn describe(cx: Context, run: KernelRun, witness: &Witness, race: &Race) -> Draft {
    let Race { earlier, later, is_within_sub_group, .. } = *race;
    let reliance = if is_within_sub_group { ": it relies on the lanes of a sub-group running in step" } else { "" };
    let message = format!(
        "{}work-item {} of {} {} an element of local memory that work-item {} {}, with no barrier between{reliance}",
        cx.given(witness),
        later.item,
        run.subject(),
        later.verb(),
        earlier.item,
        earlier.verb(),
    );
    cx.at_deed(witness, later, message, advice(cx, race))
        .label(earlier.span, format!("work-item {} {} it", earlier.item, earlier.verb()))
}

fn advice(cx: Context, race: &Race) -> String {
    let Race { earlier, later, is_within_sub_group, .. } = *race;
    // Only CUDA's sub-groups are as wide on every device as they were in the witness.
    let barrier = match is_within_sub_group && cx.api == Api::Cuda {
        true => "`__syncwarp()`",
        false => group_barrier(cx),
    };
    let is_together = earlier.span.file == later.span.file && earlier.via == later.via;
    let is_one_statement = is_together && !cx.sources.snippet(earlier.span.to(later.span)).contains(';');
    let has_read = [earlier, later].iter().any(|deed| matches!(deed.kind, TouchKind::Read(_)));
    let is_in_next_round = is_together && earlier.via.is_none() && earlier.span.start > later.span.start;
    match (is_one_statement, has_read) {
        (true, true) => format!("read into a variable, put {barrier} where every work-item reaches it, and then write"),
        (true, false) => format!("give each work-item its own element, or put {barrier} between one step and the next"),
        _ if is_in_next_round => {
            format!("put {barrier} at the end of the loop's body, where every work-item reaches it")
        }
        _ => format!("put {barrier} between the two, where every work-item reaches it"),
    }
}
