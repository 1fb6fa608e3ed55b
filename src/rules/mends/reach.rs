//! Whether a count that a fix would change serves one launch alone.

use crate::limits::rules::FIX_STATEMENTS;
use crate::source::Span;
use crate::syntax::Tokens;
use crate::syntax::text::Text;

/// Whether an expression goes, by way of a few local variables, to one statement that is no `return`. Another launch or
/// a buffer may count on its old value.
pub fn has_one_use(text: &Text, expression: Span) -> bool {
    let Some(first) = text.tokens(expression).and_then(|tokens| text.statement_at(tokens.start)) else { return false };
    let (chunk, mut statements, mut uses) = (&text.chunk, vec![first], Vec::new());
    for next in 0..FIX_STATEMENTS {
        let Some(statement) = statements.get(next).cloned() else {
            return matches!(uses[..], [only] if chunk.text(only) != "return");
        };
        let Some(variable) = variable_set_in(text, statement.clone()) else {
            uses.extend(Some(statement.start).filter(|_| !only_prints(text, statement)));
            continue;
        };
        let Some(body) = text.blocks_around(statement.start).find(|&open| text.parameters_of(open).is_some()) else {
            return false;
        };
        let mentions = (statement.end..chunk.partner(body)).filter(|&at| chunk.word(at) == chunk.word(variable));
        for later in mentions.filter_map(|at| text.statement_at(at)) {
            if !statements.contains(&later) {
                statements.push(later);
            }
        }
    }
    false
}

/// The name in `int blocks = …`, `grid.x = …` or `dim3 grid(…)`.
fn variable_set_in(text: &Text, statement: Tokens) -> Option<usize> {
    let chunk = &text.chunk;
    let launches = statement.clone().any(|at| matches!(chunk.text(at), "<<<" | "parallel_for"));
    let sign = chunk.top_level(statement.clone()).find(|&at| matches!(chunk.text(at), "=" | "(" | "{"))?;
    let is_declared = sign > statement.start + 1 && !matches!(chunk.text(sign - 2), "." | "->" | "::" | "return");
    let name = match chunk.is(sign, b'=') {
        true if !is_declared => statement.start,
        _ if is_declared => sign - 1,
        _ => return None,
    };
    Some(name).filter(|&name| !launches && chunk.word(name).is_some())
}

fn only_prints(text: &Text, statement: Tokens) -> bool {
    statement.take(3).any(|at| matches!(text.chunk.text(at), "printf" | "fprintf" | "cout" | "cerr"))
}
