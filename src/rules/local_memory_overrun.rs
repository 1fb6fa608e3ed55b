use super::context::KernelRun;
use super::draft::Draft;
use super::{Check, Context};
use crate::facts::Allocation;
use crate::facts::trace::Length;
use crate::witness::{Fault, Witness};

rule!("local-memory-overrun", "LL3009", Warning, "an index passes the end of local memory", Check::Kernel(check));

fn check(cx: Context, run: KernelRun) -> Vec<Draft> {
    let describe = |witness: &Witness| {
        let Fault::Overrun(deed, length) = witness.fault else { return None };
        let message = format!(
            "{}work-item {} of {} {} {} of local memory that holds {}",
            cx.given(witness),
            deed.item,
            run.subject(),
            deed.verb(),
            deed.target(),
            deed.amount(length),
        );
        let (instance, help) =
            (run.instance?, "size the memory for every index that the group uses, or guard this access");
        let mut draft = cx
            .at_deed(witness, deed, message, help)
            .label(instance.block.span, format!("{} work-items", witness.work_items));
        let is_its_size = |it: &&Allocation| deed.array.length == Length::Dynamic || it.span == deed.array.span;
        for allocation in instance.local_memory.iter().filter(is_its_size) {
            draft = draft.label(allocation.span, "sized here").labels(&allocation.trail);
        }
        Some(draft)
    };
    cx.search(run).witnesses.iter().filter_map(describe).collect()
}
