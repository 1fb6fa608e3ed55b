//! A plan as edits of the text, and the check for a size that cannot be changed.

use super::Case;
use super::plan::Plan;
use super::survey::Sighted;
use crate::analysis::Amendment;
use crate::report::{Api, Certainty, Excess};
use crate::source::Span;
use crate::syntax::text::{Replacement, Text, as_operand, words_in};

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
                    edits.push((literal.span, respelled(sources.snippet(literal.span), new)))
                }
                Amendment::Clamp(span, most) => edits.extend(self.clamped(span, &most.to_string())),
            }
        }
        edits.sort_by_key(|(span, _)| sources.order(*span));
        edits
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
        let is_start = before.ends_with('=')
            || before.trim_start().starts_with('#')
                && words_in(before).count() == 2
                && before.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        is_start
            && (after.trim().is_empty()
                || after.starts_with([';', ','])
                || after.starts_with("//")
                || after.starts_with("/*"))
    }

    /// A size from input that has to stay as it is can at least fail with a message.
    pub(super) fn check_before_launch(&self, own: &Sighted) -> Option<Vec<Replacement>> {
        let is_open = own.is_from_input && self.finding.certainty == Certainty::Possible;
        let is_in_place = own.launch.contains(own.block_span) && self.launch.wrapped.is_none();
        if !is_open || !is_in_place || !matches!(self.excess, Excess::Items(_)) {
            return None;
        }
        let (text, api) = (Text::new(self.shop.sources, own.launch.file), self.launch.listed.api);
        let size = text.tokens(own.block_span)?;
        let statement = text.statement_at(size.start)?;
        // The size has to mean the same before the statement, and to be safe to compute twice.
        let is_set_on_the_way = |at: usize| {
            let is_named =
                size.clone().any(|own| text.chunk.word(own).is_some_and(|name| text.chunk.word(at) == Some(name)));
            is_named && matches!(text.chunk.text(at + 1), "=" | "++" | "+=" | "*=" | "<<=" | ":")
        };
        let is_guarded = matches!(text.chunk.text(statement.start), "if" | "case" | "default");
        if is_guarded || statement.clone().any(is_set_on_the_way) {
            return None;
        }
        let (written, step) = (text.snippet(size.clone()), text.indentation_step(size.start));
        let is_plain = size.clone().all(|at| {
            !text.chunk.is(at + 1, b'(')
                || text.chunk.word(at).is_none()
                || matches!(text.chunk.text(at), "dim3" | "range")
        });
        if !is_plain {
            return None;
        }
        let subject = own.subject.replace('`', "");
        let mut edits = Vec::new();
        let lines = if api == Api::Sycl {
            let items =
                if own.block_is_number { written.to_owned() } else { format!("{}.size()", as_operand(written)) };
            let limit = self.device_limit(&text, statement.start)?;
            let message = format!("\"{subject} needs a larger work-group than this device allows\"");
            vec![
                format!("if ({items} > {limit})"),
                format!("{step}throw sycl::exception(sycl::errc::nd_range, {message});"),
            ]
        } else {
            let (runtime, attribute) = match api {
                Api::Hip => ("hip", "hipDeviceAttributeMaxThreadsPerBlock"),
                _ => ("cuda", "cudaDevAttrMaxThreadsPerBlock"),
            };
            let [device, limit] = ["device_id", "max_threads"].map(|name| text.fresh_name(name));
            let block = as_operand(written);
            let items = if own.block_is_number { block } else { format!("{block}.x * {block}.y * {block}.z") };
            edits.extend(text.include("stdexcept"));
            vec![
                "{".to_owned(),
                format!("{step}int {device} = 0, {limit} = 0;"),
                format!("{step}{runtime}GetDevice(&{device});"),
                format!("{step}{runtime}DeviceGetAttribute(&{limit}, {attribute}, {device});"),
                format!("{step}if ({items} > {limit})"),
                format!(
                    "{step}{step}throw std::length_error(\"{subject} needs a larger block than this device allows\");"
                ),
                "}".to_owned(),
            ]
        };
        let is_there_already = text
            .statement_at(statement.start.checked_sub(1)?)
            .is_some_and(|before| text.snippet(before).contains("than this device allows"));
        edits.push(text.insert_before(statement.start, &lines));
        Some(edits).filter(|_| !is_there_already)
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
