use super::context::KernelRun;
use super::draft::Draft;
use super::{Check, Context};
use crate::domain::{Depends, FloatType, IntType, Node, Solver, Term};
use crate::facts::{Conversion, ExactUse, Instance, Reason};
use crate::report::Safety;
use crate::source::Span;
use crate::syntax::text::{Text, as_operand};

rule!(
    "lossy-float-cast",
    "LL1001",
    Warning,
    "a wide integer is rounded to a float where its exact value matters",
    Check::All(&[
        Check::Launch(in_grid),
        Check::OnInput(|cx, instance| in_grid(cx, instance).is_some()),
        Check::Kernel(in_kernel),
        Check::Host(in_host_code)
    ])
);

fn in_grid(cx: Context, instance: &Instance) -> Option<Draft> {
    // One side of a picture or a volume does not get that long.
    let is_linear = instance.grid.axes[1..].iter().all(|&count| cx.terms.value(count) == Some(1));
    // A check that passes through a status flag is beyond the solver.
    let is_unchecked_input = |value| {
        let is_flag = |&condition: &Term| {
            cx.terms.symbols(&[value]).occur_in(condition)
                && cx.terms.find(condition, |_, node| matches!(node, Node::Select(..))).is_some()
        };
        cx.facts.input_behind(&[value]).is_some() && !instance.conditions.iter().any(is_flag)
    };
    let may_be_long = |conversion: &Conversion| {
        conversion.to < FloatType::Double
            && (conversion.from.bits == 64 || is_linear && is_unchecked_input(conversion.value))
    };
    instance.conversions.iter().find_map(|conversion| {
        judge(cx, conversion, &[&instance.conditions[..], &conversion.conditions].concat(), may_be_long(conversion))
    })
}

fn in_kernel(cx: Context, run: KernelRun) -> Vec<Draft> {
    let judged = |conversion: &Conversion| {
        let is_wide =
            conversion.from.bits == 64 && (conversion.to < FloatType::Double || conversion.used == ExactUse::Remainder);
        // SYCL's ids are 64-bit however few the work-items are.
        let is_id = cx.is_sycl()
            && cx.terms.depends(conversion.value).intersects(Depends::GROUP)
            && cx.facts.causes_of(&[conversion.value]).iter().all(|cause| cause.reason != Reason::Memory);
        // `T(x) + 1L` is a float already, if `T` is one.
        let is_untyped =
            |term, node| matches!(node, Node::Symbol(_)) && cx.terms.range(term) == IntType::UNRESOLVED.range();
        let is_long = is_wide && !is_id && cx.terms.find(conversion.value, is_untyped).is_none();
        let is_narrow = conversion.to == FloatType::Half && conversion.used != ExactUse::Integer;
        let is_reached = || Solver::new(cx.terms, None).assuming(&run.conditions(&conversion.conditions)).is_some();
        judge(cx, conversion, &conversion.conditions, is_long || is_narrow).filter(|_| is_reached())
    };
    run.kernel.conversions().filter_map(judged).collect()
}

fn in_host_code(cx: Context) -> Vec<Draft> {
    let sizes_a_grid = |span| {
        cx.facts
            .launches
            .iter()
            .flat_map(|launch| &launch.instances)
            .flat_map(|instance| &instance.conversions)
            .any(|other| other.span == span)
    };
    let others = cx.facts.conversions.iter().filter(|conversion| !sizes_a_grid(conversion.span));
    others.filter_map(|conversion| judge(cx, conversion, &conversion.conditions, false)).collect()
}

/// `distrusts_unknown` is whether a value that nothing bounds counts as large.
fn judge(cx: Context, conversion: &Conversion, conditions: &[Term], distrusts_unknown: bool) -> Option<Draft> {
    let (bits, float) = (conversion.to.exact_bits(), conversion.to.name());
    let admitted = cx.facts.admitting(&[conversion.value], conditions)?.range(conversion.value);
    let largest =
        cx.facts.solver(&[conversion.value], conditions, None)?.range(conversion.value).high.min(admitted.high);
    let is_exact = admitted.value().is_some_and(|value| value >> value.trailing_zeros().min(120) < 1 << bits);
    let is_shown_large = admitted.has_own_bound() && cx.facts.is_plain_arithmetic(conversion.value);
    // An argument that no caller was asked about is not proven small.
    let is_hidden = || cx.facts.causes_of(&[conversion.value]).iter().any(|cause| cause.reason.hides_without_caller());
    if largest <= 1 << bits || is_exact || !(is_shown_large || distrusts_unknown && !is_hidden()) {
        return None;
    }

    let (used, advice) = match conversion.used {
        ExactUse::Remainder => ("a remainder is taken", "take the remainder on the integers, with `%`"),
        ExactUse::Equality => ("it is tested for equality", "compare the integers themselves"),
        ExactUse::LoopBound => ("it bounds a loop", "count the loop in integers"),
        ExactUse::Integer => ("it becomes an integer again", "keep the arithmetic in integers"),
        ExactUse::GridSize => ("it sizes a grid", "round up in integers, as `(n + size - 1) / size`"),
    };
    let value = match admitted.value() {
        Some(value) => value.to_string(),
        None if is_shown_large => format!("an integer of up to {largest}"),
        None => format!("a {}-bit integer", conversion.from.bits),
    };
    let message = format!("{value} becomes a `{float}`, which is exact only up to 2^{bits}, and then {used}");
    let text = |span| as_operand(cx.sources.snippet(span));
    let edit = conversion.operands.filter(|&(whole, _)| !needs_a_float(cx, whole)).and_then(|(whole, [a, b])| {
        let (a, b) = (text(a), text(b));
        let is_repeatable = !(a.contains("++") || a.contains("--") || b.contains("++") || b.contains("--"));
        Some((
            whole,
            if conversion.used == ExactUse::Remainder {
                format!("({a} % {b})")
            } else {
                is_repeatable.then(|| format!("(({a} + {b} - 1) / {b})"))?
            },
        ))
    });
    let draft = Draft::new(conversion.span, format!("rounded to `{float}`"), message, advice)
        .label(conversion.use_span, "needs the exact value");
    Some(draft.weighing(largest).possible_if(admitted.value().is_none()).labels(&conversion.trail).in_place().fix(
        "use integer arithmetic",
        Safety::Unsafe,
        edit,
    ))
}

/// Whether an integer in an expression's place would change what its statement does, as in `fmodf(i, 7) / 2`.
fn needs_a_float(cx: Context, expression: Span) -> bool {
    let text = Text::new(cx.sources, expression.file);
    let Some(own) = text.tokens(expression) else { return false };
    let mut around = text.statement_at(own.start).into_iter().flatten().filter(|at| !own.contains(at));
    around.any(|at| matches!(text.chunk.text(at), "/" | "auto") || text.chunk.text(at).ends_with("printf"))
}
