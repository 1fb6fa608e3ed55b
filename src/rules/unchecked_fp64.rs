use super::context::{KernelRun, names};
use super::draft::Draft;
use super::{Check, Context};
use crate::facts::Double;
use crate::order::Order;
use crate::report::Safety;
use crate::source::Span;

rule!(
    "unchecked-fp64",
    "LL3006",
    Warning,
    "a kernel uses double on a device without it",
    Check::Kernel(|cx, run| check(cx, run).into_iter().collect())
);

fn check(cx: Context, run: KernelRun) -> Option<Draft> {
    // CUDA and HIP run where they are written for, until the user names another device.
    let is_judged = cx.is_sycl() || cx.targets.named;
    let lacking = cx.on_each(|device| (is_judged && run.kernel.has_unchecked_doubles && !device.fp64).then_some(()));
    lacking.first()?;
    let uses: Vec<(Double, Span)> = run.kernel.doubles().collect();
    let (subject, devices) = (run.subject(), names(&lacking));
    if let Some(&(_, span)) = uses.iter().find(|(kind, _)| matches!(kind, Double::Deliberate)) {
        let message = format!("{subject} uses `double`, which throws on {devices}");
        let draft = Draft::new(
            span,
            "needs fp64",
            message,
            "check `device.has(sycl::aspect::fp64)` before the launch, or use `float`",
        );
        return Some(draft.on(&lacking).note_if(!cx.targets.named));
    }
    let mut literals: Vec<Span> = uses
        .iter()
        .filter_map(|&(kind, _)| if let Double::StrayLiteral(literal, _) = kind { literal } else { None })
        .collect();
    literals.order_by(|&literal| cx.sources.order(literal));
    literals.dedup();
    let is_plain_number = |literal: &&Span| cx.sources.snippet(**literal).parse::<f64>().is_ok();
    let edits = literals
        .iter()
        .filter(is_plain_number)
        .map(|&literal| (Span { start: literal.end, ..literal }, "f".to_owned()));
    let message = format!("a literal without its `f` makes {subject} need `double`, which throws on {devices}");
    let mut draft =
        Draft::new(uses.first()?.1, "a `double`", message, "write the literal with an `f`, as in `0.5f`").on(&lacking);
    if let Some(&(Double::StrayLiteral(_, arithmetic), _)) = uses.first() {
        draft = draft.label(arithmetic, "computed in `double`");
    }
    for &literal in literals.iter().take(4) {
        draft = draft.label(literal, "a `double`");
    }
    Some(draft.caused_at(*literals.first()?).fix("add the `f`", Safety::Unsafe, edits))
}
