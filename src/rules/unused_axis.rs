use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Depends, Term};
use crate::facts::{Instance, Kernel, Size};
use crate::report::Api;

rule!(
    "unused-axis",
    "LL3012",
    Warning,
    "the launch spreads along an axis whose ids the kernel never reads",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let kernel = instance.kernel.as_deref().filter(|kernel| cx.api != Api::OpenMp && repeats_its_writes(kernel))?;
    let is_unread = |axis: usize| !kernel.ids_read.intersects((Depends::LOCAL_X | Depends::GROUP_X).on_axis(axis));
    let least = |extent: Term| Some(cx.facts.solver(&[extent], &instance.conditions, None)?.range(extent).low);
    let (axis, size) = (0..3).filter(|&axis| is_unread(axis)).find_map(|axis| {
        let spreads = |size: &&Size| least(size.axes[axis]).is_some_and(|least| least > 1);
        Some((axis, [&instance.block, &instance.grid].into_iter().find(spreads)?))
    })?;
    let mirrored = instance.dimension(axis).filter(|&other| other != axis);
    let is_reversed =
        mirrored.is_some_and(|other| kernel.axes_asked[other] && cx.terms.value(instance.block.axes[other]) == Some(1));
    // A kernel that asks for no id at all repeats itself on purpose, as a benchmark does.
    if !kernel.axes_asked.contains(&true) {
        return None;
    }
    let help = match is_reversed {
        true => {
            "SYCL's order of axes is the reverse of CUDA's: read the ids along the dimension that the range spreads on"
        }
        false => "read the ids along that axis too, or launch it with an extent of 1",
    };
    let message = format!(
        "{} is launched along {}, whose ids it never reads, so work-items repeat each other",
        instance.subject(),
        cx.axis_name(instance, axis),
    );
    Some(Draft::new(size.span, "spreads along that axis", message, help).trail(&size.trail))
}

/// It was read to its end and writes by plain stores, with nothing else to tell its work-items apart.
fn repeats_its_writes(kernel: &Kernel) -> bool {
    let has_other_ids =
        kernel.ids_read.intersects(Depends::LANE | Depends::SUB_GROUP_ID) || kernel.uses_group_algorithms;
    kernel.is_complete()
        && kernel.given_code.is_none()
        && !has_other_ids
        && kernel.stores
        && kernel.architecture_test.is_none()
}
