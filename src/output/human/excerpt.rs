//! The few lines that a finding shows, cut to size and made inert. The renderer sees these in place of the files.

use std::ops::Range;

use codespan_reporting::files::{Error, Files};
use litemap::LiteMap;

use crate::order::distinct;
use crate::output::inert;
use crate::source::{FileId, SourceFile, Sources, Span};

/// A label over more lines is drawn on its first.
const MAX_LINES: usize = 40;
/// A line of more bytes is shown only around its label.
const MAX_WIDTH: usize = 400;
/// The bytes kept of such a label, and on each side of it.
const WINDOW: usize = 60;
const CUT: &str = "…";

pub struct Excerpts<'a>(Vec<Excerpt<'a>>);

/// An excerpt's index, and a range of its text.
type Place = (usize, Range<usize>);

/// What decides the excerpt that a label is drawn in.
#[derive(PartialEq)]
struct View {
    file: FileId,
    /// The part shown of a long line.
    window: Option<Range<usize>>,
}

struct Excerpt<'a> {
    name: String,
    file: &'a SourceFile,
    text: String,
    /// By line number.
    lines: LiteMap<usize, Line>,
}

struct Line {
    /// In the excerpt, with the marks of cuts and the line end.
    whole: Range<usize>,
    /// Where the source starts in the excerpt.
    start: usize,
    source: Range<usize>,
}

impl<'a> Excerpts<'a> {
    /// The excerpts for some spans, and each span's place in them.
    pub fn around(spans: impl Iterator<Item = Span>, sources: &'a Sources) -> (Self, Vec<Place>) {
        let mut views: Vec<(View, Vec<usize>)> = Vec::new();
        let mut placed = Vec::new();
        for span in spans {
            let file = sources.file(span.file);
            let (range, window) = drawn_part(file, span);
            let view = View { file: span.file, window };
            let index = views.iter().position(|(other, _)| *other == view).unwrap_or(views.len());
            if index == views.len() {
                views.push((view, Vec::new()));
            }
            // The renderer also asks for a line that lies alone between two labels.
            views[index].1.extend(file.line(range.start as u32)..=file.line(range.end as u32) + 1);
            placed.push((index, range));
        }
        let excerpts: Vec<_> = views.iter().map(|(view, lines)| Excerpt::new(view, lines, sources)).collect();
        let places = placed.into_iter().map(|(at, it)| (at, excerpts[at].shown(it.start)..excerpts[at].shown(it.end)));
        let places = places.collect();
        (Self(excerpts), places)
    }
}

/// A line without its line end.
fn content(file: &SourceFile, line: usize) -> Range<usize> {
    let range = file.line_range(line);
    range.start..range.start + file.text()[range].trim_end_matches(['\n', '\r']).len()
}

fn floor(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

/// The part of a span that is underlined, and the window around it when its line is long.
fn drawn_part(file: &SourceFile, span: Span) -> (Range<usize>, Option<Range<usize>>) {
    let text = file.text();
    let start = floor(text, span.start as usize);
    let end = start + text[start..floor(text, span.end as usize).max(start)].trim_end().len();
    let (first, last) = (file.line(start as u32), file.line(end as u32));
    if last - first < MAX_LINES && (first..=last).all(|line| content(file, line).len() <= MAX_WIDTH) {
        return (start..end, None);
    }
    let line = content(file, first);
    let (start, end) = (start.min(line.end), end.min(line.end));
    if line.len() <= MAX_WIDTH {
        return (start..end, None);
    }
    let end = floor(text, end.min(start + WINDOW));
    (
        start..end,
        Some(floor(text, start.saturating_sub(WINDOW).max(line.start))..floor(text, line.end.min(end + WINDOW))),
    )
}

impl<'a> Excerpt<'a> {
    fn new(view: &View, numbers: &[usize], sources: &'a Sources) -> Self {
        let file = sources.file(view.file);
        let (mut text, mut lines) = (String::new(), LiteMap::new_vec());
        for &number in distinct(numbers) {
            let line = content(file, number);
            let window = view.window.clone().filter(|window| line.contains(&window.start));
            let source = window.unwrap_or(line.start..floor(file.text(), line.end.min(line.start + MAX_WIDTH)));
            let cut = |is_cut| if is_cut { CUT } else { "" };
            let (before, after) = (cut(line.start < source.start), cut(source.end < line.end));
            let at = text.len();
            text += &format!("{before}{}{after}\n", inert::text(&file.text()[source.clone()]));
            lines.insert(number, Line { whole: at..text.len(), start: at + before.len(), source });
        }
        Self { name: inert::text(&sources.display_path(view.file)), file, text, lines }
    }

    /// Where an offset of the file lies in the excerpt.
    fn shown(&self, offset: usize) -> usize {
        let line = &self.lines[&self.file.line(offset as u32)];
        let characters = self.file.text()[line.source.start..offset.min(line.source.end)].chars().count();
        line.start + self.text[line.start..].chars().take(characters).map(char::len_utf8).sum::<usize>()
    }

    fn line(&self, index: usize) -> Result<&Line, Error> {
        self.lines.get(&(index + 1)).ok_or(Error::FileMissing)
    }
}

impl<'a> Files<'a> for Excerpts<'_> {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&self, id: usize, offset: usize) -> Result<usize, Error> {
        let line = self.0[id].lines.iter().find(|(_, line)| line.whole.contains(&offset));
        line.map(|(number, _)| number - 1).ok_or(Error::FileMissing)
    }

    fn line_range(&self, id: usize, index: usize) -> Result<Range<usize>, Error> {
        Ok(self.0[id].line(index)?.whole.clone())
    }

    fn column_number(&self, id: usize, index: usize, offset: usize) -> Result<usize, Error> {
        let excerpt = &self.0[id];
        let line = excerpt.line(index)?;
        Ok(excerpt.file.position(line.source.start as u32).column + excerpt.text[line.start..offset].chars().count())
    }
}
