//! A kernel's guard becomes a loop over the grid, so that a capped grid loses no work.

use super::guard::IdVariable;
use crate::facts::Instance;
use crate::rules::Context;
use crate::source::Span;
use crate::syntax::text::{Replacement, Text};
use crate::syntax::{Chunk, Tokens};

/// The guard right after the id's declaration.
struct Guard {
    bound: Tokens,
    /// From `if` to its `)`, or to the `return;` that follows that.
    head: Tokens,
    /// What runs for one element.
    work: Tokens,
    returns_early: bool,
}

fn guard_after(id: &IdVariable) -> Option<Guard> {
    let (chunk, statements) = (&id.text.chunk, id.text.statements(id.body));
    let statement = statements.iter().find(|it| it.start == id.statement.end && chunk.text(it.start) == "if")?;
    let (test, after, end) =
        (chunk.inside(statement.start + 1), chunk.after(statement.start + 1), chunk.partner(id.body));
    let is_simple = chunk
        .top_level(test.start + 2..test.end)
        .all(|at| !matches!(chunk.text(at), "&&" | "||" | "?" | "==" | "!=" | "&" | "|" | ","));
    if chunk.word(test.start) != Some(id.named.name) || !is_simple {
        return None;
    }
    let (bound, arm) = (test.start + 2..test.end, Vec::from_iter((after..statement.end).map(|at| chunk.text(at))));
    match (chunk.text(test.start + 1), &arm[..]) {
        (">=", ["return", ";"] | ["{", "return", ";", "}"]) if statement.end < end => {
            Some(Guard { bound, head: statement.clone(), work: statement.end..end, returns_early: true })
        }
        ("<", _) if statement.end == end && chunk.top_level(after..end).all(|at| chunk.text(at) != "else") => {
            Some(Guard { bound, head: statement.start..after, work: after..end, returns_early: false })
        }
        _ => None,
    }
}

/// Whether a second round would start as the first did: it leaves by its end, and sets no variable from outside.
fn can_repeat(chunk: &Chunk, work: Tokens) -> bool {
    let declares = |at: usize| {
        chunk.word(at - 1).is_some_and(|before| before != "else")
            || chunk.is(at - 1, b'*') && chunk.word(at - 2).is_some()
    };
    let is_own = |name| work.clone().any(|at| chunk.word(at) == Some(name) && declares(at));
    let is_set = |at: usize| {
        let (before, after) = (chunk.text(at - 1), chunk.text(at + 1));
        let assigns = after.ends_with('=') && !matches!(after, "==" | "!=" | "<=" | ">=") && before != "*";
        let is_handed = before == "&" && matches!(chunk.text(at - 2), "(" | ",") && !matches!(after, "[" | "->");
        let steps = [before, after].iter().any(|it| matches!(*it, "++" | "--")) && after != "[";
        (assigns || steps || is_handed) && !matches!(before, "." | "->")
    };
    work.clone().all(|at| match chunk.word(at) {
        Some(word) if matches!(word.as_str(), "return" | "goto") => false,
        Some(word) => !is_set(at) || is_own(word),
        None => true,
    })
}

/// The lines of some statements, one level further in.
fn indented(text: &Text, cx: Context, work: Span, step: &str) -> String {
    let lines = cx.sources.snippet(work).split(text.line_end());
    let deeper =
        |(position, line): (usize, &str)| match position == 0 || line.trim().is_empty() || line.starts_with('#') {
            true => line.to_owned(),
            false => format!("{step}{line}"),
        };
    Vec::from_iter(lines.enumerate().map(deeper)).join(text.line_end())
}

pub fn stride_loop(cx: Context, instance: &Instance, axis: usize) -> Option<Vec<Replacement>> {
    let kernel = instance.kernel.as_ref()?;
    let id = IdVariable::of(cx, instance, kernel, axis)?;
    let (text, chunk, Guard { bound, head, work, returns_early }) = (&id.text, &id.text.chunk, guard_after(&id)?);
    // The element has to follow from the variable alone.
    let asks_for_ids =
        work.clone().any(|at| matches!(chunk.text(at), "blockIdx" | "threadIdx") || chunk.text(at).starts_with("get_"));
    let has_other_ids = kernel.names.iter().any(|other| {
        let is_earlier = other.declaration.is_some_and(|span| span.start < text.span(id.statement.clone()).start);
        is_earlier && cx.terms.mentions(other.value, kernel.ids.group[axis])
    });
    let is_alone = id.declarator.end + 1 == id.statement.end && chunk.find(id.statement.clone(), b',').is_none();
    let is_repeatable = id.named.sequel.is_some_and(|sequel| sequel.returns <= usize::from(returns_early));
    if asks_for_ids || has_other_ids || !is_alone || !is_repeatable || !can_repeat(chunk, work.clone()) {
        return None;
    }
    let stride = if cx.is_sycl() {
        let item =
            id.declarator.clone().find(|&at| chunk.is(at + 1, b'.') && chunk.text(at + 2).starts_with("get_"))?;
        format!("{}.get_global_range({})", chunk.text(item), instance.dimension(axis)?)
    } else {
        format!("gridDim.{0} * blockDim.{0}", ["x", "y", "z"][axis])
    };
    let ty = Vec::from_iter(
        (id.statement.start..id.declarator.start).map(|at| chunk.text(at)).filter(|&word| word != "const"),
    );
    let (ty, name) = (ty.join(" ").replace(" :: ", "::"), id.named.name);
    let for_head = format!(
        "for ({ty} {}; {name} < {}; {name} += {stride})",
        text.snippet(id.declarator.clone()),
        text.snippet(bound)
    );
    let replaced = text.span(id.statement.start..head.end);
    if cx.sources.snippet(replaced).contains("//") || cx.sources.snippet(replaced).contains(['#', '\\']) {
        return None;
    }
    if !returns_early {
        return Some(vec![(replaced, for_head)]);
    }
    let (end, own, step) = (text.line_end(), text.indentation(id.statement.start), text.indentation_step(work.start));
    // Comments after the guard and after the last statement stay with the work.
    let rest = Span { start: replaced.end, end: text.span(work.end..work.end + 1).start, ..replaced };
    let rest = Span { end: rest.start + cx.sources.snippet(rest).trim_end().len() as u32, ..rest };
    let body = indented(text, cx, rest, step);
    let body = body.strip_prefix(end).filter(|body| body.starts_with(end)).unwrap_or(&body);
    Some(vec![(replaced.to(rest), format!("{for_head} {{{body}{end}{own}}}"))])
}
