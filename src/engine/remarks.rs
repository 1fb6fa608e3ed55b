//! One remark for each thing that hides sizes from us and that the user can mend.

use std::collections::BTreeMap;

use crate::facts::{Cause, Reason, SiteKey, Verdict};
use crate::project::Unit;
use crate::source::{Sources, Span};
use crate::syntax::Lexer;
use crate::syntax::preprocess::ActiveError;

/// What hides one launch's size.
pub struct Hint {
    pub launch: SiteKey,
    obstacle: String,
    place: Span,
    advice: String,
}

pub fn hint(sources: &Sources, verdict: &Verdict, unit: &Unit) -> Option<Hint> {
    let cause = verdict.cause?;
    let hint = |obstacle: String, place, advice: &str| {
        Some(Hint { launch: verdict.key, obstacle, place, advice: advice.to_owned() })
    };
    if let Some(error) = unit.errors.iter().find(|error| explains(error, cause, sources)) {
        let flags: Vec<_> = error.wanted_macros.iter().map(|name| format!("`-D{name}`")).collect();
        let flags = if flags.is_empty() { "the build's flags".to_owned() } else { flags.join(" or ") };
        return hint("an `#error` is active".to_owned(), error.directive, &format!("; pass {flags}"));
    }
    match cause.reason {
        Reason::Undefined(name) if is_qualified(cause, sources) => {
            hint(format!("`{name}` is not declared"), cause.span, "; pass `-I` or `-p` for the header that has it")
        }
        Reason::Undefined(name) => {
            let advice = format!("; pass `-D{name}=<value>`, or `-I` for the header that has it");
            hint(format!("`{name}` is not defined"), cause.span, &advice)
        }
        Reason::Limit(limit) => hint(format!("code is {limit}"), cause.span, ""),
        Reason::Unparsed => {
            let advice = "; pass `-I` or `-p` if it needs macros from a missing header";
            hint("code could not be parsed".to_owned(), cause.span, advice)
        }
        _ => None,
    }
}

/// A macro named `warp_size` would break `config::warp_size`.
fn is_qualified(cause: Cause, sources: &Sources) -> bool {
    sources.snippet(cause.span).contains("::")
}

/// Whether another arm of an error's `#if` may declare the name that is missing.
fn explains(error: &ActiveError, cause: Cause, sources: &Sources) -> bool {
    let Reason::Undefined(name) = cause.reason else { return false };
    let group = sources.snippet(error.group);
    let mut words = Lexer::new(group).map(|(_, word)| &group[word]);
    !error.wanted_macros.contains(&name) && words.any(|word| word == name.as_str() || word == "include")
}

pub fn remarks(sources: &Sources, mut hints: Vec<Hint>) -> Vec<String> {
    const MOST_REMARKS: usize = 8;
    hints.sort_by_cached_key(|hint| (sources.order(hint.launch.0), sources.order(hint.launch.1)));
    hints.dedup_by_key(|hint| hint.launch);
    let mut hidden: BTreeMap<(String, String), (usize, Span)> = BTreeMap::new();
    for hint in hints {
        hidden.entry((hint.obstacle, hint.advice)).or_insert((0, hint.place)).0 += 1;
    }
    let mut hidden = Vec::from_iter(hidden);
    hidden.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    let remark = |((obstacle, advice), (count, place))| {
        let launches = if count == 1 { "launch" } else { "launches" };
        format!("{obstacle} ({}), which hides the size of {count} {launches}{advice}", sources.mention(place))
    };
    hidden.into_iter().take(MOST_REMARKS).map(remark).collect()
}
