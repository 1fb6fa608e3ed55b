//! A fix as a diff.

use diffy::{DiffOptions, Line};
use serde::Serialize;

use super::listing::abridged;
use super::root::Root;
use crate::order::Order;
use crate::output::inert;
use crate::report::{Edit, Fix, Safety};
use crate::source::Sources;

const CONTEXT_LINES: usize = 2;
const MOST_LINE_BYTES: usize = 800;

#[derive(Serialize)]
pub struct Patch {
    title: String,
    safe: bool,
    hunks: Vec<Hunk>,
}

#[derive(Serialize)]
struct Hunk {
    path: String,
    /// Each with its number before the fix, which an added line lacks, and its text after a `+`, a `-` or a space.
    lines: Vec<(Option<usize>, String)>,
}

impl Patch {
    pub fn new(fix: &Fix, sources: &Sources, root: &Root) -> Self {
        let mut edits = Vec::from_iter(&fix.edits);
        edits.order_by(|edit| sources.order(edit.span));
        let are_near = |one: &&Edit, next: &&Edit| {
            one.span.file == next.span.file
                && sources.start(next.span).line <= sources.end(one.span).line + 2 * CONTEXT_LINES + 1
        };
        let hunks = edits.chunk_by(are_near).map(|edits| Hunk::new(edits, sources, root)).collect();
        Self { title: inert::text(&fix.title), safe: fix.safety == Safety::Safe, hunks }
    }
}

impl Hunk {
    /// Only the lines around the edits are compared, since a large file can have thousands of fixes.
    fn new(edits: &[&Edit], sources: &Sources, root: &Root) -> Self {
        let span = edits.iter().fold(edits[0].span, |span, edit| span.to(edit.span));
        let (file, text) = (sources.file(span.file), sources.text(span.file));
        let first = file.line(span.start).saturating_sub(CONTEXT_LINES).max(1);
        let window = file.line_range(first).start..file.line_range(file.line(span.end) + CONTEXT_LINES).end;

        let (mut after, mut from) = (String::new(), window.start);
        for edit in edits {
            after += text.get(from..edit.span.range().start).unwrap_or_default();
            after += &edit.replacement;
            from = edit.span.range().end;
        }
        after += text.get(from..window.end).unwrap_or_default();

        let patch = DiffOptions::new().set_context_len(window.len()).create_patch(&text[window], &after);
        let mut numbers = first..;
        let lines = patch.hunks().iter().flat_map(|hunk| hunk.lines()).map(|line| {
            let (sign, number, code) = match line {
                Line::Context(code) => (' ', numbers.next(), code),
                Line::Delete(code) => ('-', numbers.next(), code),
                Line::Insert(code) => ('+', None, code),
            };
            let code = inert::text(&abridged(code.trim_end_matches(['\r', '\n']), MOST_LINE_BYTES));
            (number, format!("{sign}{code}"))
        });
        Self { path: inert::text(&root.relative(file.path())), lines: lines.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Span;

    #[test]
    fn edits_far_apart_get_a_hunk_each() {
        let sources = Sources::new();
        let file = sources.overlay(std::path::Path::new("/a.cu"), "a\nb\nc\nd\ne\nf\ng\nh\ni\n".to_owned());
        let edit = |range, text: &str| Edit { span: Span::new(file, range), replacement: text.to_owned() };
        let edits = vec![edit(16..16, "  new\n"), edit(0..1, "A"), edit(2..3, "B")];
        let fix = Fix { title: String::new(), safety: Safety::Safe, edits };
        let hunks = Patch::new(&fix, &sources, &Root::around(&[])).hunks;
        let texts = Vec::from_iter(hunks.iter().map(|hunk| Vec::from_iter(hunk.lines.iter().map(|line| &*line.1))));
        assert_eq!(texts, [&["-a", "-b", "+A", "+B", " c", " d"][..], &[" g", " h", "+  new", " i"]]);
        assert_eq!(Vec::from_iter(hunks[1].lines.iter().map(|line| line.0)), [Some(7), Some(8), None, Some(9)]);
    }
}
