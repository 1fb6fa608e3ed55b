//! A plan as edits of the text.

use super::Case;
use super::plan::Plan;
use crate::analysis::Amendment;
use crate::order::Order;
use crate::report::Api;
use crate::source::Span;
use crate::syntax::text::{Replacement, Text, words_in};

/// A new value, in the base and with the suffix of the old one.
fn respelled(old: &str, value: i128) -> String {
    let digits = old.split_once('.').map_or(old.trim_end_matches(['u', 'U', 'l', 'L', 'z', 'Z']), |(whole, _)| whole);
    let suffix = &old[digits.len()..];
    match digits.get(..2) {
        Some(prefix @ ("0x" | "0X")) if digits.contains(|letter| matches!(letter, 'A'..='F')) => {
            format!("{prefix}{value:X}{suffix}")
        }
        Some(prefix @ ("0x" | "0X")) => format!("{prefix}{value:x}{suffix}"),
        _ => format!("{value}{suffix}"),
    }
}

impl Case<'_, '_> {
    pub(super) fn edits(&self, plan: &Plan) -> Vec<Replacement> {
        let (sources, mut edits) = (self.shop.sources, Vec::new());
        for &amendment in &plan.amendments {
            match amendment {
                Amendment::Number(literal, new) => {
                    let places = [literal.span].into_iter().chain(self.echo_in_comment(literal.span));
                    edits.extend(places.map(|span| (span, respelled(sources.snippet(span), new))));
                }
                Amendment::Clamp(span, most) => edits.extend(self.clamped(span, &most.to_string())),
            }
        }
        edits.order_by(|(span, _)| sources.order(*span));
        edits.dedup_by_key(|(span, _)| *span);
        edits
    }

    /// The one place where the comment beside a number, or on the line above, says it again.
    fn echo_in_comment(&self, number: Span) -> Option<Span> {
        let (file, spelled) = (self.shop.sources.file(number.file), self.shop.sources.snippet(number));
        let line = file.line(number.start);
        let above = file.line_range(line.saturating_sub(1));
        let above = Some(above).filter(|it| file.text()[it.clone()].trim_start().starts_with("//"));
        let beside = number.range().end..file.line_range(line).end;
        let mut echoes = above.into_iter().chain([beside]).flat_map(|range| {
            let start = range.start + file.text()[range.clone()].find("//").unwrap_or(range.len());
            let comment = &file.text()[start..range.end];
            // Code that is commented out keeps its numbers.
            let is_prose = !comment.contains([';', '#', '=']);
            let words = comment.split_inclusive([' ', ',', '\r', '\n']).filter(move |_| is_prose);
            let starts = words.scan(start, |next, word| Some((std::mem::replace(next, *next + word.len()), word)));
            starts.filter(|(_, word)| word.trim_end().trim_end_matches([',', '.']) == spelled).map(|(at, _)| at)
        });
        let (at, None) = (echoes.next()?, echoes.next()) else { return None };
        Some(Span::new(number.file, at..at + spelled.len()))
    }

    /// `long long` holds every size, so that a large one is not narrowed before it is compared.
    pub(super) fn clamped(&self, span: Span, most: &str) -> Vec<Replacement> {
        let (text, value) = (Text::new(self.shop.sources, span.file), self.shop.sources.snippet(span));
        let before = text.tokens(span).map(|tokens| tokens.start).filter(|&at| text.chunk.is(at.wrapping_sub(1), b'='));
        let declared = before.and_then(|at| text.chunk.word(at.checked_sub(3)?));
        let ty = declared.as_deref().filter(|ty| matches!(*ty, "int" | "size_t")).unwrap_or("long long");
        let include = text.include("algorithm").filter(|_| self.launch.listed.api != Api::Sycl);
        include.into_iter().chain([(span, format!("std::min<{ty}>({value}, {most})"))]).collect()
    }

    /// Whether a number is all that its macro or its constant is defined as.
    pub(super) fn is_whole_definition(&self, literal: Span) -> bool {
        let file = self.shop.sources.file(literal.file);
        let line = file.line_range(file.line(literal.start));
        let (before, after) =
            (&file.text()[line.start..literal.range().start], &file.text()[literal.range().end..line.end]);
        let (before, after) = (before.trim_end_matches([' ', '\t', '(']), after.trim_start_matches([' ', '\t', ')']));
        let follows_macro_name = before.trim_start().starts_with('#')
            && words_in(before).count() == 2
            && before.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        let is_last = after.trim().is_empty() || [";", ",", "//", "/*"].iter().any(|end| after.starts_with(end));
        (before.ends_with('=') || follows_macro_name) && is_last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_its_base_and_its_suffix() {
        assert_eq!(
            ["1024u", "0x400", "0x3FFUL", "1'024"].map(|old| respelled(old, 255)),
            ["255u", "0xff", "0xFFUL", "255"]
        );
    }
}
