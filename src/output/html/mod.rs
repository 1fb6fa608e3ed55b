//! One self-contained page. The report travels as JSON, and the script only ever puts it into text nodes.

mod addresses;
mod data;
mod listing;
mod patch;
mod root;

use super::{Invocation, inert};
use crate::devices::Targets;
use crate::report::Report;
use crate::source::Sources;

macro_rules! joined {
    ($folder:literal: $($file:literal),+) => { concat!($(include_str!(concat!($folder, "/", $file))),+) };
}

const STYLE: &str = joined!("style": "base.css", "frame.css", "overview.css", "lists.css", "code.css");

/// Each comes after those that it imports. They end up in one scope, so no two may declare the same name.
const MODULES: &str = joined!("script":
    "data.js", "dom.js", "address.js", "states.js", "filters.js", "code.js", "list.js", "controls.js", "findings.js",
    "launches.js", "pairs.js", "tree.js", "ranking.js", "map.js", "charts.js", "remarks.js", "overview.js",
    "frame.js", "main.js"
);

pub fn render(report: &Report, sources: &Sources, targets: &Targets, invocation: &Invocation) -> String {
    let indented = inert::json(&data::Page::new(report, sources, targets, invocation));
    let compact: String = indented.lines().map(str::trim_start).collect();
    // Without a `<`, nothing in the data can end its script element.
    let json = compact.replace('<', "\\u003c");
    format!(include_str!("page.html"), style = STYLE, script = without_imports(MODULES), json = json)
}

fn without_imports(modules: &str) -> String {
    let mut pieces = modules.split("\nimport ");
    let first = pieces.next();
    first.into_iter().chain(pieces.filter_map(|piece| Some(piece.split_once(';')?.1))).collect()
}
