//! The barrier that a race lacks, where every work-item reaches a place between its two accesses.

use crate::domain::{Depends, Node, Term};
use crate::facts::Reason;
use crate::report::Api;
use crate::rules::Context;
use crate::syntax::Tokens;
use crate::syntax::text::{Replacement, Text};
use crate::syntax::words::is_spelled_as_macro;
use crate::witness::Race;

/// A barrier as the file writes its others.
fn spelling(cx: Context, text: &Text, at: usize, is_for_lanes: bool) -> Option<String> {
    if !cx.is_sycl() {
        return Some(if is_for_lanes && cx.api == Api::Cuda { "__syncwarp();" } else { "__syncthreads();" }.to_owned());
    }
    let chunk = &text.chunk;
    let parameters = text.blocks_around(at).filter_map(|open| text.parameters_of(open));
    let ty = parameters.flatten().find(|&at| chunk.text(at) == "nd_item")?;
    let item = (chunk.after_angles(ty + 1)?..at).take(2).find_map(|at| chunk.word(at))?;
    let has = |word| chunk.tokens.iter().any(|token| token.text == word);
    Some(match has("barrier") && !has("group_barrier") {
        true => format!("{item}.barrier(sycl::access::fence_space::local_space);"),
        false => format!("sycl::group_barrier({item}.get_group());"),
    })
}

/// Whether a condition comes from no id of a work-item, and from nothing that another one gave it.
fn is_uniform(cx: Context, condition: Term) -> bool {
    let is_data = |term, node| {
        let is_known = |reason: Reason| !matches!(reason, Reason::Exchange | Reason::Call(_) | Reason::Runtime);
        matches!(node, Node::Symbol(_)) && cx.facts.causes.get(term).is_some_and(|cause| !is_known(cause.reason))
    };
    !cx.terms.depends(condition).intersects(Depends::WORK_ITEM | Depends::BALLOT)
        && cx.terms.find(condition, is_data).is_none()
}

pub fn barrier_between(cx: Context, race: &Race) -> Option<Replacement> {
    // A function's other callers may not all get there, so the barrier goes around its call.
    let [earlier, later] = [race.earlier, race.later].map(|deed| deed.via.unwrap_or(deed.span));
    let text = Text::new(cx.sources, earlier.file);
    let (chunk, first, second) = (&text.chunk, text.tokens(earlier)?.start, text.tokens(later)?.start);
    let block = text.blocks_around(first).find(|&open| chunk.inside(open).contains(&second))?;
    let (before, after) = (text.statement_in(block, first)?, text.statement_in(block, second)?);
    // `SKIP_IF(value < 0);`
    let is_macro = |at: usize| {
        chunk.tokens[at - 1].ends_statement()
            && chunk.is(at + 1, b'(')
            && chunk.word(at).is_some_and(|it| is_spelled_as_macro(&it))
    };
    let may_leave = |mut tokens: Tokens| {
        tokens.any(|at| matches!(chunk.text(at), "return" | "break" | "continue" | "goto" | "case") || is_macro(at))
    };
    if before == after || !race.common_conditions.iter().all(|&condition| is_uniform(cx, condition)) {
        return None;
    }
    let barrier = spelling(cx, &text, first, race.is_within_sub_group)?;
    // One that follows in the next round of a loop is met at the end of this one.
    let last = if before.start < after.start { None } else { text.statements(block).pop() };
    match last {
        None if !may_leave(before.start..after.start) => Some(text.insert_before(after.start, &[barrier])),
        Some(last) if !may_leave(before.start..last.end) => Some(text.insert_after(last, &barrier)),
        _ if !may_leave(before.clone()) => Some(text.insert_after(before, &barrier)),
        _ => None,
    }
}
