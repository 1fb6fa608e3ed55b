use std::ops::Range;

use super::Check;
use super::draft::Draft;
use crate::facts::Verdict;
use crate::report::{Fit, Safety};
use crate::source::{FileId, Sources, Span};
use crate::syntax::{Lexer, comments};

rule!("stale-dpct-comment", "LL3007", Note, "a DPCT1049 comment sits on a launch that fits", Check::File(check));

const PREFIX: &str = "DPCT1049:";

fn check(sources: &Sources, file: FileId, launches: &[&Verdict]) -> Vec<Draft> {
    let text = sources.text(file);
    if !text.contains(PREFIX) {
        return Vec::new();
    }
    let settled = |comment: Range<usize>| {
        let mut end = statement_end(text, comment.end);
        // Its check for fp64 or fp16 may come first.
        if text[comment.end..end].contains("has_capability_or_fail") && !text[comment.end..end].contains("nd_range") {
            end = statement_end(text, end);
        }
        let statement = Span::new(file, comment.end..end);
        let own: Vec<_> = launches.iter().filter(|launch| statement.contains(launch.key.1)).collect();
        let largest = own.iter().map(|launch| launch.listed.work_group.max).max()??;
        if !own.iter().all(|launch| launch.listed.fits.iter().all(|(_, fit)| *fit == Fit::Fits)) {
            return None;
        }
        let message = format!(
            "this DPCT1049 comment is settled: the launch's group size is at most {largest}, and fits every target"
        );
        let safety =
            if own.iter().all(|launch| launch.fits_every_intel_profile) { Safety::Safe } else { Safety::Unsafe };
        let draft = Draft::new(Span::new(file, comment.clone()), "", message, "delete the comment")
            .label(own[0].listed.span, "fits");
        Some(draft.note_if(true).fix(
            "delete the comment",
            safety,
            [(Span::new(file, with_own_lines(text, comment)), String::new())],
        ))
    };
    let is_dpct = |comment: &Range<usize>| {
        text[comment.clone()]
            .trim_start_matches(['/', '*', '\\'])
            .trim_start_matches(|c: char| c.is_whitespace() || c == '\\')
            .starts_with(PREFIX)
    };
    comments(text).filter(is_dpct).filter_map(settled).collect()
}

/// dpct puts its comment above the whole statement that it generated.
fn statement_end(text: &str, start: usize) -> usize {
    let mut depth = 0;
    let last = Lexer::new(&text[start..]).map(|(_, piece)| piece).find(|piece| {
        let piece = &text[start..][piece.clone()];
        depth += i32::from(matches!(piece, "(" | "{")) - i32::from(matches!(piece, ")" | "}"));
        depth < 0 || depth == 0 && matches!(piece, ";" | "}")
    });
    last.map_or(text.len(), |last| start + last.end)
}

/// A comment with its lines, where it has them to itself.
fn with_own_lines(text: &str, comment: Range<usize>) -> Range<usize> {
    let before = text[..comment.start].trim_end_matches([' ', '\t']);
    let after = text[comment.end..].trim_start_matches([' ', '\t', '\r']).strip_prefix('\n');
    match after.filter(|_| before.is_empty() || before.ends_with('\n')) {
        Some(after) => before.len()..text.len() - after.len(),
        None => comment,
    }
}
