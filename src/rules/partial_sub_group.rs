use super::context::listed;
use super::draft::Draft;
use super::{Check, Context};
use crate::facts::Instance;
use crate::report::Api;

rule!(
    "partial-sub-group",
    "LL2008",
    Note,
    "a group size is not a multiple of the sub-group size",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let size = cx.facts.block_size(instance).filter(|&size| size > 1 && cx.api != Api::OpenMp)?;
    if !instance.grid.axes.iter().any(|&count| cx.terms.value(count) != Some(1)) {
        return None;
    }
    if cx.is_sycl() && instance.kernel.as_ref()?.is_explicit_simd {
        return None;
    }
    let required = instance
        .kernel
        .as_ref()
        .and_then(|kernel| cx.terms.value(kernel.required_sub_group()?.0))
        .filter(|&width| width > 0);
    // Where the compiler chooses, it can choose the narrowest.
    let idle = cx.on_each(|device| {
        let width = required.or(device.sub_group_sizes.first().map(|&width| width.into()))?;
        (size % width != 0 && size <= device.max_work_group_size.into()).then_some((width - size % width, width))
    });
    let &(lanes, width) = idle.iter().map(|(_, idle)| idle).max()?;
    let message = format!(
        "groups of {size} leave lanes of {} idle: {}",
        instance.subject(),
        listed(idle.iter().map(|(device, (lanes, width))| format!("{lanes} of {width} on {}", device.name)))
    );
    let draft = Draft::new(
        instance.block.span,
        format!("{size} work-items"),
        message,
        format!("use a multiple of {width}; the next is {}", size + lanes),
    );
    Some(draft.on(&idle).note_if(true).trail(&instance.block.trail))
}
