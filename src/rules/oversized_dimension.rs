use super::context::limits;
use super::draft::Draft;
use super::{Check, Context};
use crate::domain::Case;
use crate::facts::Instance;
use crate::report::{Api, Excess};

rule!(
    "oversized-dimension",
    "LL2001",
    Error,
    "one axis of a work-group is over that axis's limit",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    if cx.api == Api::OpenMp {
        return None;
    }
    (0..3).rev().find_map(|axis| {
        let over = cx.on_each(|device| {
            let (cases, limit) = (cx.facts.block_cases(instance, device), i128::from(device.max_work_item_sizes[axis]));
            // A group that is too large as a whole has its own rule.
            let is_over = |case: &&Case| {
                case.factors[axis].high > limit && case.product.high <= device.max_work_group_size.into()
            };
            let worst = cases
                .iter()
                .filter(is_over)
                .filter(|case| case.is_witnessed || cx.facts.is_admitted(instance, case))
                .max_by_key(|case| case.factors[axis].high)?;
            Some((
                worst.factors[axis].high,
                worst.is_witnessed,
                cases.iter().all(|case| case.factors[axis].low > limit),
            ))
        });
        let &(size, is_proven, _) = over.iter().map(|(_, found)| found).max()?;
        let (name, devices) = (cx.axis_name(instance, axis), limits(&over, |device| device.max_work_item_sizes[axis]));
        let is_reversed = instance.rank.is_some() && axis == 2 && cx.terms.range(instance.block.axes[0]).high <= 64;
        let help = if is_reversed {
            "SYCL lists the axes as z, y, x: put the long extent last"
        } else {
            "move the long extent to x, or hold this axis within its limit"
        };
        let message = format!("{} has {size} work-items along {name}, over the limit on {devices}", instance.subject());
        let draft = Draft::new(instance.block.span, format!("{size} along {name}"), message, help)
            .on(&over)
            .possible_if(!is_proven);
        let most = over.iter().map(|(device, _)| device.max_work_item_sizes[axis]).min()?;
        let draft = draft.exceeding(Excess::Axis(axis, most));
        Some(
            draft
                .error_if(cx.is_every_target(&over) && over.iter().all(|(_, found)| found.2))
                .trail(&instance.block.trail)
                .weighing(size),
        )
    })
}
