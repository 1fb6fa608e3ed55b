//! One self-contained page. The report travels as JSON, and the script only ever puts it into text nodes.

mod data;
mod excerpt;

use super::inert;
use crate::devices::Targets;
use crate::report::Report;
use crate::source::Sources;

pub fn render(report: &Report, sources: &Sources, targets: &Targets) -> String {
    let indented = inert::json(&data::Page::new(report, sources, targets));
    let compact: String = indented.lines().map(str::trim_start).collect();
    // Without a `<`, nothing in the data can end its script element.
    let json = compact.replace('<', "\\u003c");
    format!(include_str!("page.html"), style = include_str!("page.css"), script = include_str!("page.js"), json = json)
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::report::{Api, Fit, ListedLaunch, WorkGroup};
    use crate::source::Span;

    #[test]
    fn source_text_stays_inside_the_data() {
        let (sources, text) = (Sources::new(), "k<<<1, 64>>>(\"</script><!-- {json}\");");
        let launch = ListedLaunch {
            kernel_unread: None,
            shrink: None,
            span: Span::new(sources.overlay(Path::new("/<b>.cu"), text.to_owned()), 0..text.len()),
            api: Api::Cuda,
            kernel: None,
            function: String::new(),
            work_group: WorkGroup { min: 64, max: Some(64), shapes: None, unknown: None },
            fits: vec![("intel-iris-xe".to_owned(), Fit::Fits)],
            trail: Vec::new(),
        };
        let targets = crate::devices::resolve(&[], Path::new("")).unwrap();
        let page = render(&Report { launches: vec![launch], ..Report::default() }, &sources, &targets);

        let json = page.split_once("id=\"report\">").unwrap().1.split_once('<').unwrap().0;
        let launch = &serde_json::from_str::<serde_json::Value>(json).unwrap()["launches"][0];
        assert_eq!(launch["place"]["marked"], text);
        assert_eq!((launch["fits"][0].as_str(), launch["fits"][1].as_str()), (None, Some("fits")));
    }
}
