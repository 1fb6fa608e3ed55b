use std::path::Path;

use proptest::prelude::*;

use super::*;
use crate::report::{Certainty, Label, RuleInfo};
use crate::source::{Span, absolute};

static RULE: RuleInfo =
    RuleInfo { name: "demo", code: "LL0000", summary: "", level: Severity::Warning, on_by_default: true, page: "" };

fn finding(place: Span, labels: &[Span], cause: Option<Span>) -> Finding {
    Finding {
        rule: &RULE,
        severity: Severity::Warning,
        certainty: Certainty::Proven,
        message: "too large".into(),
        help: "use less".into(),
        devices: Vec::new(),
        place: Label::new(place, "here"),
        labels: labels.iter().map(|&span| Label::new(span, "from here")).collect(),
        function: String::new(),
        cause,
        caller: None,
        value: None,
        fix: None,
        former: None,
        is_in_kernel: false,
        excess: None,
        shrink: None,
    }
}

/// The span of each `word` in a new file.
fn spans(sources: &Sources, name: &str, text: &str, word: &str) -> Vec<Span> {
    let file = sources.overlay(&absolute(Path::new(name)), text.to_owned());
    text.match_indices(word).map(|(at, _)| Span::new(file, at..at + word.len())).collect()
}

fn plain(findings: Vec<Finding>, sources: &Sources) -> String {
    let targets = Targets { devices: Vec::new(), named: true, large_inputs: false };
    anstream::adapter::strip_str(&render(&Report { findings, ..Report::default() }, sources, &targets)).to_string()
}

#[test]
fn findings_that_share_a_cause_are_shown_once() {
    let sources = Sources::new();
    let cause = spans(&sources, "tile.h", "#define TILE 1024\n", "TILE");
    let uses = spans(&sources, "a.cu", &"/* é\x1b */\tk<<<1, TILE>>>();\r\n".repeat(3), "TILE");
    let findings = uses.iter().map(|&place| finding(place, &cause, Some(cause[0]))).collect();
    insta::assert_snapshot!(plain(findings, &sources), @r"
    warning[LL0000]: too large
      ┌─ a.cu:1:17
      │
    1 │ /* é␛ */    k<<<1, TILE>>>();
      │                    ^^^^ here
      │
      ┌─ tile.h:1:9
      │
    1 │ #define TILE 1024
      │         ---- from here
      │
      = the same cause in 2 more places:
          a.cu:2, 3
      = help: use less
      = see `launchlint explain demo`
    ");
}

#[test]
fn long_lines_and_huge_spans_stay_short() {
    let sources = Sources::new();
    let text = format!("{0}TILE{0}TILE{0}\n{1}TILE", "é".repeat(50_000), "x\n".repeat(50_000));
    let at = spans(&sources, "a.cu", &text, "TILE");
    let shown = plain(vec![finding(at[1], &[at[0].to(at[2])], None)], &sources);
    assert!(shown.len() < 2000 && shown.contains("a.cu:1:100005") && shown.contains("éTILEé"), "{shown}");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_spans_of_any_text_are_drawn(
        text in "([a \t\r\n\n\x1bé漢\u{301}]{0,9}|##\\[|[b漢]{300}){0,9}",
        ends in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>()), 1..5),
    ) {
        let sources = Sources::new();
        let file = sources.overlay(&absolute(Path::new("a.cu")), text.clone());
        let spans = Vec::from_iter(ends.iter().map(|(a, b)| Span::new(file, a.index(text.len() + 2)..b.index(text.len() + 2))));
        prop_assert!(!plain(vec![finding(spans[0], &spans[1..], None)], &sources).contains("##["));
    }
}
