//! What fixes would change, as a unified diff.

use diffy::{DiffOptions, PatchFormatter};

use super::inert;
use super::style::{BAD, GOOD, paint};

pub fn render(path: &str, before: &str, after: &str) -> String {
    let path = inert::text(path);
    let mut options = DiffOptions::new();
    let patch = options.set_original_filename(path.clone()).set_modified_filename(path).create_patch(before, after);
    let diff = PatchFormatter::new().suppress_blank_empty(false).fmt_patch(&patch).to_string();
    let lines = diff.split_terminator('\n').map(|line| {
        let (content, end) = line.strip_suffix('\r').map_or((line, "\n"), |content| (content, "\r\n"));
        let content = inert::line(content);
        match line.chars().next() {
            Some('+') => paint(GOOD, &content) + end,
            Some('-') => paint(BAD, &content) + end,
            _ => content + end,
        }
    });
    lines.collect()
}
