//! The pairs of a port and its original, for people.

use super::launches::headline;
use super::style::{DOUBTFUL, paint};
use crate::report::{Comparison, Unpaired};
use crate::source::Sources;

pub fn render(comparison: &Comparison, sources: &Sources) -> String {
    let mut text = String::new();
    for pair in &comparison.pairs {
        for original in std::iter::once(&pair.cuda).chain(&pair.repeats) {
            text += &format!("{}\n", headline(original, sources));
        }
        text += &format!("  → {}\n", headline(&pair.sycl, sources));
        let differs = Vec::from_iter(pair.differences.iter().map(|difference| difference.rule));
        for (heading, items) in [("differs", &differs), ("not compared", &pair.not_compared)] {
            if !items.is_empty() {
                text += &format!("    {}\n", paint(DOUBTFUL, &format!("{heading}: {}", items.join(", "))));
            }
        }
    }
    for Unpaired { launch, likeliest } in &comparison.unpaired {
        let guess = likeliest.as_ref().map(|it| format!("; likeliest {}", headline(it, sources))).unwrap_or_default();
        text += &format!("{}\n    {}{guess}\n", headline(launch, sources), paint(DOUBTFUL, "no partner"));
    }
    if text.is_empty() { text } else { text + "\n" }
}
