use super::context::names;
use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Case, Depends};
use crate::facts::{Instance, Requirement, RequirementKind};
use crate::report::shape_text;

rule!(
    "launch-bounds-mismatch",
    "LL2006",
    Error,
    "a launch contradicts the group size that its kernel declares",
    Check::Launch(check)
);

fn check(cx: Context, instance: &Instance) -> Option<Draft> {
    instance.kernel.as_ref()?.requirements.iter().find_map(|required| against(cx, instance, required))
}

fn against(cx: Context, instance: &Instance, required: &Requirement) -> Option<Draft> {
    let (subject, block, count) = (instance.subject(), &instance.block, required.values.len());
    let draft = |message, help| {
        Draft::new(block.span, "the launch's size", message, help)
            .label(required.span, "declared here")
            .trail(&block.trail)
    };
    let is_shape = matches!(required.kind, RequirementKind::ExactShape | RequirementKind::LargestShape);
    if let Some(rank) = instance.rank.filter(|&rank| required.kind == RequirementKind::ExactShape && rank != count) {
        let message = format!("{subject} requires a group of {count} dimensions, and is launched with {rank}");
        return Some(draft(message, "give one size for each dimension of the `nd_range`").error_if(true));
    }
    let mut declared = [1; 3];
    for (slot, &value) in
        declared.iter_mut().zip(required.values[..if is_shape { count } else { count.min(1) }].iter().rev())
    {
        *slot = cx.terms.value(value)?;
    }
    let contradicts = |case: &Case| match required.kind {
        RequirementKind::ExactShape => {
            case.factors.iter().zip(declared).any(|(size, declared)| !size.contains(declared))
        }
        RequirementKind::LargestShape => case.factors.iter().zip(declared).any(|(size, declared)| size.low > declared),
        RequirementKind::LargestProduct => case.product.low > declared[0],
        RequirementKind::SubGroupSize | RequirementKind::Collective => false,
    };
    let found = cx.on_each(|device| {
        let cases = cx.facts.block_cases(instance, device);
        let case = cases.iter().find(|case| case.is_witnessed && contradicts(case))?;
        let is_always = cases.iter().all(contradicts);
        if !is_always && is_picked_out_of_sight(cx, instance) {
            return None;
        }
        Some(([0, 1, 2].map(|axis| case.factors[axis].low), is_always))
    });
    let relation = if required.kind == RequirementKind::ExactShape { "exactly" } else { "at most" };
    let asks_device = block.axes.iter().any(|&size| cx.terms.depends(size).contains(Depends::DEVICE));
    let devices = if asks_device { format!(" on {}", names(&found)) } else { String::new() };
    let message = format!(
        "{subject} is launched with {} work-items{devices}, and declares {relation} {}",
        shape_text(found.first()?.1.0),
        shape_text(declared)
    );
    Some(
        draft(message, "use one constant in both places")
            .weighing(found.first()?.1.0.iter().fold(1, |product, &size| size.saturating_mul(product)))
            .error_if(cx.is_every_target(&found) && found.iter().all(|(_, (_, always))| *always)),
    )
}

/// What picks the kernel may pick the size too, through a value that we lost.
fn is_picked_out_of_sight(cx: Context, instance: &Instance) -> bool {
    let is_lost = |term, _| cx.facts.causes.get(term).is_some_and(|cause| cause.reason.is_want_of_sight());
    instance.conditions.iter().any(|&condition| cx.terms.find(condition, is_lost).is_some())
}
