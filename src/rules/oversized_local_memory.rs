use super::context::limits;
use super::draft::Draft;
use super::{Check, Context};
use crate::devices::Device;
use crate::domain::{Depends, Node, Op, Term};
use crate::facts::{Instance, Reason};
use crate::limits::rules::LOCAL_MEMORY_SIZES;
use crate::limits::witness::WORK_ITEMS;
use crate::report::Excess;

rule!(
    "oversized-local-memory",
    "LL2007",
    Warning,
    "a kernel needs more local memory than a device has",
    Check::All(&[
        Check::Launch(|cx, instance| check(cx, instance).or_else(|| by_input(cx, instance))),
        Check::OnInput(|cx, instance| by_input(cx, instance).is_some())
    ])
);

/// A bound past this is that of a type, and no check of local memory.
const UNCHECKED_BYTES: i128 = 1 << 30;

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let is_known = |&bytes: &Term| {
        !cx.terms.depends(bytes).contains(Depends::DEVICE)
            && cx.facts.causes_of(&[bytes]).iter().all(|cause| cause.reason == Reason::Loop)
    };
    let parts: Vec<Term> = instance.allocations().filter_map(|allocation| allocation.bytes).filter(is_known).collect();
    let declared = instance.kernel.iter().flat_map(|kernel| kernel.allocations());
    let static_bytes: i128 = declared.filter_map(|allocation| cx.terms.value(allocation.bytes?)).sum();
    // CUDA's opt-in is for dynamic memory alone.
    let opts_in = |device: &Device| instance.opts_in_to_local_memory && static_bytes <= device.local_memory.into();
    let limit = |device: &Device| {
        let asked = instance
            .opted_bytes
            .and_then(|bytes| u64::try_from(bytes.saturating_add(static_bytes)).ok())
            .unwrap_or(u64::MAX);
        let raised = device.local_memory_opt_in.filter(|_| cx.is_sycl() || opts_in(device));
        raised.map_or(device.local_memory, |most| most.min(asked).max(device.local_memory))
    };
    let at_most = parts.iter().fold(0i128, |sum, &bytes| sum.saturating_add(cx.terms.range(bytes).high));
    let over = cx.on_each(|device| {
        if at_most <= limit(device).into() {
            return None;
        }
        let cases = cx.facts.cases(instance, &parts, device);
        // A size with this many values follows its input, as a power of two above a length does.
        if cases.len() > LOCAL_MEMORY_SIZES {
            return None;
        }
        let sums =
            cases.iter().map(|case| (case.factors.iter().map(|bytes| bytes.low).sum::<i128>(), case.is_witnessed));
        let largest =
            sums.clone().filter(|&(bytes, is_witnessed)| is_witnessed && bytes > limit(device).into()).max()?.0;
        Some((largest, sums.clone().all(|(bytes, _)| bytes > limit(device).into())))
    });
    let bytes = over.iter().map(|(_, (bytes, _))| *bytes).max()?;
    let message = format!(
        "{} needs {bytes} bytes of local memory, over the limit on {}",
        instance.subject(),
        limits(&over, limit)
    );
    let could_opt_in = !cx.is_sycl()
        && over.iter().all(|(device, _)| device.local_memory_opt_in.is_some_and(|most| bytes <= most.into()));
    let help = match could_opt_in {
        true => {
            "make it dynamic and opt in with `cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)`, or use smaller tiles"
        }
        false => cx.by_dialect(
            "use smaller tiles, or size them from `info::device::local_mem_size`",
            "use smaller tiles, or size them from `sharedMemPerBlock`",
        ),
    };
    let mut draft = Draft::new(instance.block.span, format!("{bytes} bytes for each group"), message, help).on(&over);
    for allocation in instance.allocations() {
        let size = allocation.bytes.and_then(|bytes| cx.terms.value(bytes));
        draft = draft
            .label(allocation.span, size.map_or_else(|| "local memory".to_owned(), |bytes| format!("{bytes} bytes")))
            .labels(&allocation.trail);
    }
    let least = over.iter().map(|(device, _)| limit(device)).min()?.max(1);
    let draft = draft.exceeding(Excess::Bytes(u64::try_from(bytes).ok()?.div_ceil(least)));
    Some(draft.error_if(cx.is_every_target(&over) && over.iter().all(|(_, (_, always))| *always)).weighing(bytes))
}

fn by_input(cx: Context, instance: &Instance) -> Option<Draft> {
    if instance.opts_in_to_local_memory || cx.facts.has_given_grid(instance) {
        return None;
    }
    grows_with_input(cx, instance).or_else(|| admitted_by_a_check(cx, instance))
}

fn limit_without_opt_in(cx: Context, device: &Device) -> u64 {
    device.local_memory_opt_in.filter(|_| cx.is_sycl()).unwrap_or(device.local_memory)
}

/// `TORCH_CHECK(width <= 65536)` says that `width` gets there.
fn admitted_by_a_check(cx: Context, instance: &Instance) -> Option<Draft> {
    let [allocation] = &instance.local_memory[..] else { return None };
    let bytes = allocation.bytes.filter(|&bytes| cx.facts.is_plain_arithmetic(bytes))?;
    cx.facts.input_behind(&[bytes])?;
    let guards = cx.terms.guards_on(&[bytes], &instance.conditions);
    let admitted = cx.facts.admitting(&[bytes], &guards)?.range(bytes).high;
    let most =
        Some(admitted).filter(|&most| most < UNCHECKED_BYTES && cx.facts.highest(bytes, &guards) == Some(most))?;
    let limit = |device: &Device| limit_without_opt_in(cx, device);
    let over = cx.on_each(|device| (most > limit(device).into()).then_some(()));
    if over.is_empty() || !cx.facts.is_checked_apart(instance, bytes) {
        return None;
    }
    let message = format!(
        "the code's own checks let {} have {most} bytes of local memory, over the limit on {}",
        instance.subject(),
        limits(&over, limit)
    );
    let draft = Draft::new(allocation.span, format!("up to {most} bytes"), message, advice_to_check(cx));
    Some(draft.on(&over).possible_if(true).weighing(most).trail(&allocation.trail))
}

fn advice_to_check(cx: Context) -> String {
    let query = cx.by_dialect("`info::device::local_mem_size`", "`sharedMemPerBlock`");
    format!("check the bytes against {query} before the launch")
}

/// Dynamic bytes that follow an input, with no guard, no query and no opt-in.
fn grows_with_input(cx: Context, instance: &Instance) -> Option<Draft> {
    let is_open = |&bytes: &Term| {
        // Bytes that follow the group's size are bounded with it, unless a clamp stops the group first.
        let is_clamped = instance.block.axes.iter().all(|&axis| cx.terms.range(axis).high <= WORK_ITEMS.into());
        let follows_group = !is_clamped && cx.terms.symbols(&instance.block.axes).occur_in(bytes);
        // A check against a limit that we cannot follow.
        let mut symbols = cx.terms.symbols(&[bytes]);
        let mut limits = |own, limit| {
            symbols.occur_in(own) && cx.terms.value(limit).is_none() && cx.facts.extent_behind(limit).is_none()
        };
        let mut is_limited = |_, node| matches!(node, Node::Less(a, b) if limits(a, b) || limits(b, a));
        let is_guarded = instance.conditions.iter().any(|&it| cx.terms.find(it, &mut is_limited).is_some());
        let is_unbounded = || cx.facts.highest(bytes, &instance.conditions) > Some(UNCHECKED_BYTES);
        let is_shaped = |_, node| matches!(node, Node::Binary(Op::Min | Op::Rem | Op::BitAnd, ..) | Node::Device(_));
        let is_plain = |&factor: &Term| cx.terms.find(factor, is_shaped).is_none();
        let has_plain_part = cx
            .terms
            .polynomial(bytes)
            .monomials()
            .any(|(factors, _)| !factors.is_empty() && factors.iter().all(is_plain));
        !follows_group && !is_guarded && has_plain_part && is_unbounded()
    };
    let (allocation, input) = instance.local_memory.iter().find_map(|allocation| {
        let input = cx.facts.extent_behind(allocation.bytes?)?;
        let may_be_checked = matches!(input.reason, Reason::UnaskedCaller(_));
        allocation.bytes.filter(|bytes| !may_be_checked && is_open(bytes)).map(|_| (allocation, input))
    })?;
    let all = cx.on_each(|_| Some(()));
    let limit = |device: &Device| limit_without_opt_in(cx, device);
    let message = format!(
        "nothing holds the local memory of {} ({}) within the limit on {}",
        instance.subject(),
        if input.reason.is_input() {
            input.describe(cx.sources)
        } else {
            format!("a tensor's size, at {}", cx.sources.mention(input.span))
        },
        limits(&all, limit),
    );
    let draft = Draft::new(allocation.span, "grows with the input", message, advice_to_check(cx));
    Some(draft.on(&all).possible_if(true).note_if(!cx.targets.named).trail(&allocation.trail))
}
