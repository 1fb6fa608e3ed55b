use super::draft::Draft;
use super::{Check, Context};
use crate::compare::{Pair, Reach};
use crate::domain::Polynomial;
use crate::facts::{Instance, Memory};

rule!(
    "groups-as-global-range",
    "LL2004",
    Error,
    "a count of groups is given where SYCL expects work-items",
    Check::All(&[Check::Launch(check), Check::Pair(against_original)])
);

const HELP: &str = "multiply it by the local range: the first argument of `nd_range` counts work-items";

pub(super) fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    let global = instance.global.as_ref()?;
    let holds = |memory: Memory, extent: &Polynomial| {
        memory == Memory::Given || memory.length().is_some_and(|length| cx.terms.polynomial(length) == *extent)
    };
    let axis = (0..3).find(|&axis| {
        cx.facts.tiling(instance, global.axes[axis], axis).is_some_and(|tiles| match &instance.kernel {
            Some(kernel) if cx.facts.checks_id_against(instance, kernel, axis, &tiles.extent) => {
                !cx.facts.may_stride(instance, kernel)
            }
            // Each work-item may take a whole tile of elements.
            Some(kernel) => {
                kernel.is_complete()
                    && kernel.loops().next().is_none()
                    && kernel.accesses().any(|access| {
                        Some(cx.terms.polynomial(access.index)) == cx.facts.global_id(instance, kernel, axis)
                            && holds(access.memory, &tiles.extent)
                    })
                    && tiles.tile.value().is_none_or(|tile| tile > 16)
            }
            None => false,
        })
    })?;
    let message = format!(
        "the global range of {} along {} is a count of groups, so most of its work-items never run",
        instance.subject(),
        cx.axis_name(instance, axis)
    );
    Some(
        Draft::new(global.span, "an extent divided by the local range", message, HELP)
            .error_if(true)
            .trail(&global.trail),
    )
}

fn against_original(&Pair { original, port, ranges, .. }: &Pair) -> Option<Draft> {
    if ranges?.reach != Reach::GroupsAsRange {
        return None;
    }
    let message = format!("the global range of {} is the original's count of blocks", port.subject());
    let draft = Draft::new(port.listed.span, "not multiplied by the local range", message, HELP);
    Some(draft.labels(&port.grid).against(&original.grid))
}
