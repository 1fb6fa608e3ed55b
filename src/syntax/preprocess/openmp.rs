//! The spellings of an OpenMP directive, which all become its words between two marks.

use std::sync::LazyLock;

use super::expand::{Expander, group_length};
use crate::atom::Atom;
use crate::syntax::tokenise::synthesise;
use crate::syntax::{Kind, Mark, Token};

static PRAGMA_OPERATOR: LazyLock<Atom> = LazyLock::new(|| Atom::new("_Pragma"));
static ATTRIBUTE: LazyLock<Atom> = LazyLock::new(|| Atom::new("directive"));

/// `first` and `last` are the ends of what was written.
pub(super) fn mark(words: &[Token], [first, last]: [&Token; 2], out: &mut Vec<Token>) {
    let placed = |kind, at: &Token| Token::mark(kind, at.span).produced_by(at.expansion());
    out.push(placed(Mark::Pragma, first));
    out.extend_from_slice(offloaded_variant(words).unwrap_or(words));
    out.push(placed(Mark::End, last));
}

/// In `metadirective when(device={kind(gpu)}: target teams …) otherwise(…)`, the first variant for a device.
fn offloaded_variant(words: &[Token]) -> Option<&[Token]> {
    let mut clauses = words.split_first().filter(|(name, _)| name.text == "metadirective")?.1;
    while let [_, rest @ ..] = clauses {
        let (clause, later) = rest.split_at(group_length(rest));
        let starts = |pair: &[Token]| {
            matches!(pair[0].text.as_str(), ":" | "(") && matches!(pair[1].text.as_str(), "target" | "teams")
        };
        if let Some(before) = clause.windows(2).position(starts) {
            return clause.get(before + 1..clause.len() - 1);
        }
        clauses = later;
    }
    None
}

/// Rewrites `_Pragma("omp …")` and `[[omp::directive(…)]]` among the tokens from `start` on.
pub(super) fn mark_directives(tokens: &mut Vec<Token>, start: usize, expander: &mut Expander) {
    let (operator, attribute) = (*PRAGMA_OPERATOR, *ATTRIBUTE);
    if !tokens[start..].iter().any(|token| token.text == operator || token.text == attribute) {
        return;
    }
    let written = tokens.split_off(start);
    let mut rest = written.as_slice();
    while let Some(token) = rest.split_off_first() {
        match rest {
            [_, text, close, after @ ..] if token.text == operator && text.kind() == Kind::Text => {
                if let Some(directive) = text.text.trim_matches(['"', ' ']).strip_prefix("omp ") {
                    let placed = |word: Token| word.produced_by(token.expansion());
                    let mut words = Vec::new();
                    expander.expand(&Vec::from_iter(synthesise(directive, text.span).map(placed)), &mut words);
                    mark(&words, [token, &placed(*close)], tokens);
                }
                rest = after;
            }
            [open, omp, _, name, group @ ..]
                if token.is(b'[')
                    && open.is(b'[')
                    && omp.text == "omp"
                    && name.text == attribute
                    && let ([_, words @ .., _], [_, close, after @ ..]) = group.split_at(group_length(group)) =>
            {
                mark(words, [token, close], tokens);
                rest = after;
            }
            _ => tokens.push(*token),
        }
    }
}
