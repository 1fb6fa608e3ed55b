//! The pairs of a port and its original, for people.

use super::launches::headline;
use super::style::{DOUBTFUL, paint};
use crate::report::{Comparison, Unpaired};
use crate::source::Sources;

pub fn render(comparison: &Comparison, sources: &Sources) -> String {
    let mut text = String::new();
    for pair in &comparison.pairs {
        text += &format!("{}\n  → {}\n", headline(&pair.cuda, sources), headline(&pair.sycl, sources));
        if !pair.not_compared.is_empty() {
            text += &format!("    {}\n", paint(DOUBTFUL, &format!("not compared: {}", pair.not_compared.join(", "))));
        }
    }
    for Unpaired { launch, .. } in &comparison.unpaired {
        text += &format!("{}\n    {}\n", headline(launch, sources), paint(DOUBTFUL, "no partner"));
    }
    if text.is_empty() { text } else { text + "\n" }
}
