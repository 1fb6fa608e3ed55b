//! Numbered lines of source, with labels marked in them.

use std::ops::Range;

use litemap::LiteMap;
use serde::Serialize;

use super::root::Root;
use crate::order::Order;
use crate::output::inert;
use crate::report::Label;
use crate::source::{FileId, Sources};

// A launch can hold a whole kernel, and a generated file can be one line.
const MOST_MARKED_LINES: usize = 8;
const MOST_MARKED_BYTES: usize = 800;
const MOST_PLAIN_BYTES: usize = 200;
const MOST_QUOTED_BYTES: usize = 40;

/// The lines of one file.
#[derive(Serialize)]
pub struct Listing {
    path: String,
    lines: Vec<Line>,
}

/// A number, the text in parts that are plain and marked in turn, and what the labels that end here say.
/// It is a tuple because a page holds tens of thousands.
#[derive(Debug, PartialEq, Serialize)]
struct Line(usize, Vec<String>, Vec<String>);

#[derive(Default)]
struct Marks<'a> {
    ranges: Vec<Range<usize>>,
    labels: Vec<&'a Label>,
}

/// One listing for each file, in the order of the labels, with `context` lines on both sides of each label.
pub fn listings<'a>(
    labels: impl IntoIterator<Item = &'a Label>,
    context: usize,
    sources: &Sources,
    root: &Root,
) -> Vec<Listing> {
    let mut files: Vec<(FileId, LiteMap<usize, Marks>)> = Vec::new();
    for label in labels {
        let at = files.iter().position(|(file, _)| *file == label.span.file).unwrap_or_else(|| {
            files.push((label.span.file, LiteMap::new_vec()));
            files.len() - 1
        });
        mark(&mut files[at].1, label, context, sources);
    }
    let listing = |(file, lines): (FileId, LiteMap<usize, Marks>)| Listing {
        path: inert::text(&root.relative(sources.path(file))),
        lines: lines.into_iter().map(|(number, marks)| line(file, number, marks, sources, root)).collect(),
    };
    files.into_iter().map(listing).collect()
}

fn mark<'a>(lines: &mut LiteMap<usize, Marks<'a>>, label: &'a Label, context: usize, sources: &Sources) {
    let (file, span) = (sources.file(label.span.file), label.span);
    let first = file.line(span.start);
    let last = file.line(span.end.saturating_sub(1)).clamp(first, first + MOST_MARKED_LINES - 1);
    for number in first.saturating_sub(context).max(1)..=last + context {
        if (first..=last).contains(&number) {
            lines.entry(number).or_default().ranges.push(span.range());
        } else if !file.line_range(number).is_empty() {
            lines.entry(number).or_default();
        }
    }
    if !label.message.is_empty() {
        lines.entry(last).or_default().labels.push(label);
    }
}

fn line(file: FileId, number: usize, mut marks: Marks, sources: &Sources, root: &Root) -> Line {
    let whole = sources.file(file).line_range(number);
    let text = sources.text(file)[whole.clone()].trim_end_matches(['\r', '\n']);
    let indent = text.len() - text.trim_start().len();
    let within = |at: usize| text.floor_char_boundary(at.saturating_sub(whole.start).max(indent));

    marks.ranges.order_by(|range| range.start);
    let mut cuts = vec![0];
    for range in marks.ranges.iter().map(|range| within(range.start)..within(range.end)) {
        match &mut cuts[..] {
            [_, .., end] if range.start < *end => *end = range.end.max(*end),
            _ => cuts.extend([range.start, range.end]),
        }
    }
    cuts.push(text.len());
    let parts = cuts.windows(2).enumerate().map(|(at, cut)| {
        inert::text(&abridged(&text[cut[0]..cut[1]], if at % 2 == 1 { MOST_MARKED_BYTES } else { MOST_PLAIN_BYTES }))
    });

    marks.labels.order_by(|label| label.span.start);
    // Where a line has several marks, each note says which one it is about.
    let note = |label: &&Label| match sources.snippet(label.span) {
        code if marks.ranges.len() > 1 && !code.is_empty() && !code.contains(['\n', '`']) => {
            format!("`{}`: {}", abridged(code, MOST_QUOTED_BYTES), label.message)
        }
        _ => label.message.clone(),
    };
    let mut notes = Vec::from_iter(marks.labels.iter().map(|label| inert::text(&root.shorten(&note(label)))));
    notes.dedup();
    Line(number, parts.collect(), notes)
}

/// A text with its middle left out, if it is too long.
pub fn abridged(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(most_bytes / 2), text.ceil_char_boundary(text.len() - most_bytes / 2));
    format!("{}…{}", &text[..head], &text[tail..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Span;

    fn lines(text: &str, labels: &[(Range<usize>, &str)], context: usize) -> Vec<Line> {
        let sources = Sources::new();
        let file = sources.overlay(std::path::Path::new("/a.cu"), text.to_owned());
        let labels = Vec::from_iter(labels.iter().map(|(at, says)| Label::new(Span::new(file, at.clone()), *says)));
        listings(&labels, context, &sources, &Root::around(&[])).remove(0).lines
    }

    fn expected(number: usize, parts: &[&str], notes: &[&str]) -> Line {
        let owned = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
        Line(number, owned(parts), owned(notes))
    }

    #[test]
    fn a_label_is_marked_on_each_of_its_lines_and_spoken_after_the_last() {
        let shown = lines("a\r\n f(x,\r\n y);\r\n", &[(4..13, "here")], 2);
        let marked = [expected(2, &[" ", "f(x,", ""], &[]), expected(3, &[" ", "y)", ";"], &["here"])];
        assert_eq!((&shown[0], &shown[1..]), (&expected(1, &["a"], &[]), &marked[..]));
    }

    #[test]
    fn labels_share_a_line_and_overlapping_marks_merge() {
        let shown = lines("s[i] = s[j];", &[(7..11, "read"), (0..4, "written"), (9..10, "")], 0);
        assert_eq!(shown, [expected(1, &["", "s[i]", " = ", "s[j]", ";"], &["`s[i]`: written", "`s[j]`: read"])]);
    }

    #[test]
    fn long_lines_are_cut_between_characters() {
        let Line(_, parts, _) = lines(&"€".repeat(3000), &[(3000..6000, "")], 0).remove(0);
        assert_eq!(parts.len(), 3);
        assert!(parts.iter().all(|part| part.contains("€…€") && part.len() <= MOST_MARKED_BYTES + "…".len()));
    }

    #[test]
    fn a_label_in_an_empty_file_keeps_its_message() {
        assert_eq!(lines("", &[(0..0, "set by a flag")], 2), [expected(1, &["", "", ""], &["set by a flag"])]);
    }
}
