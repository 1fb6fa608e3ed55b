//! Names for findings that survive moved lines and reformatting.
//!
//! Baselines store these, so the hash and what goes into it never change. `docs/configuration.md` specifies both.

use std::ops::Range;

use crate::report::{Finding, ListedLaunch};
use crate::source::{Sources, Span};
use crate::syntax::{self, Lexeme, Lexer};

/// How far a statement is followed on each side of a place, in bytes.
const STATEMENT_REACH: usize = 2000;

/// The same for every copy of a fault in one function. `path` is the file's name in whatever stores the result.
pub fn of_finding(finding: &Finding, path: &str, sources: &Sources) -> String {
    hash(&[finding.rule.name, path, &finding.function, &normalised(sources.snippet(finding.place.span))])
}

/// The same for every launch of one kernel in one function, whatever its size.
pub fn of_launch(launch: &ListedLaunch, path: &str) -> String {
    hash(&[path, &launch.function, launch.kernel.as_deref().unwrap_or_default()])
}

/// Tells copies apart by the statement around each.
pub fn of_statement(finding: &Finding, sources: &Sources) -> String {
    let text = sources.text(finding.place.span.file);
    hash(&[&normalised(&text[statement(finding.place.span, text)])])
}

/// The statement without the underlined code and without numbers, which is what stays when a size is lowered.
pub fn of_outline(finding: &Finding, sources: &Sources) -> String {
    let (place, text) = (finding.place.span.range(), sources.text(finding.place.span.file));
    let statement = statement(finding.place.span, text);
    let sides = [statement.start..place.start, place.end..statement.end].map(|side| {
        let side = text.get(side).unwrap_or_default();
        let pieces = Lexer::new(side).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Number | Lexeme::Comment));
        pieces.map(|(_, piece)| normalised(&side[piece])).collect::<String>()
    });
    hash(&[&sides[0], &sides[1]])
}

fn statement(place: Span, text: &str) -> Range<usize> {
    let (before, after) = text.split_at_checked(place.start as usize).unwrap_or_default();
    let head = before.bytes().rev().take(STATEMENT_REACH).position(|byte| b";{}".contains(&byte));
    let tail = after.bytes().take(STATEMENT_REACH).position(|byte| byte == b';');
    before.len() - head.unwrap_or(0)..before.len() + tail.unwrap_or(0)
}

/// The visible ASCII characters outside comments, less backslashes. That leaves out all that a formatter or a change
/// of encoding touches.
fn normalised(code: &str) -> String {
    let mut kept = String::new();
    let mut from = 0;
    for comment in syntax::comments(code).chain(std::iter::once(code.len()..code.len())) {
        kept.extend(code[from..comment.start].chars().filter(|&c| c.is_ascii_graphic() && c != '\\'));
        from = comment.end;
    }
    kept
}

/// 64-bit FNV-1a over the parts, joined by zero bytes.
fn hash(parts: &[&str]) -> String {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", parts.join("\0").bytes().fold(0xcbf2_9ce4_8422_2325, step))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_fnv_1a() {
        assert_eq!(hash(&[""]), "cbf29ce484222325");
        assert_eq!(hash(&["foobar"]), "85944171f73967e8");
        assert_ne!(hash(&["ab", "c"]), hash(&["a", "bc"]));
    }

    #[test]
    fn layout_and_comments_do_not_count() {
        assert_eq!(normalised("dim3( 32, // wide\r\n\t32 /* high */ \\\n)"), "dim3(32,32)");
    }
}
