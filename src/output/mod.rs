//! Reports as text, one file per format. Colour is always written; the terminal layer drops it where it is unwanted.

mod annotation;
mod comparison;
pub mod diff;
mod dpct;
pub mod github;
mod gitlab;
mod html;
mod human;
pub mod inert;
pub mod json;
pub mod launches;
pub mod reference;
mod repository;
mod sarif;
pub mod style;
pub mod summary;
pub mod words;

use std::path::PathBuf;

use crate::devices::Targets;
use crate::report::Report;
use crate::source::Sources;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Source excerpts with the trail of each value
    Human,
    /// One line per finding, as dpct prints it
    Dpct,
    /// One JSON document
    Json,
    /// GitHub Actions annotations and a step summary
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A GitLab Code Quality report
    Gitlab,
    /// One self-contained page
    Html,
}

/// What the HTML page tells of the run that wrote it.
pub struct Invocation<'a> {
    /// The named paths, absolute.
    pub paths: &'a [PathBuf],
    /// Without the program's name.
    pub arguments: Vec<String>,
    /// How many findings the baseline holds back.
    pub known: usize,
}

impl Format {
    pub fn render(self, report: &Report, sources: &Sources, targets: &Targets, invocation: &Invocation) -> String {
        match self {
            Self::Human => human::render(report, sources, targets),
            Self::Dpct => dpct::render(report, sources),
            Self::Json => json::render(report, sources),
            Self::Github => github::render(report, sources),
            Self::Sarif => sarif::render(report, sources),
            Self::Gitlab => gitlab::render(report, sources),
            Self::Html => html::render(report, sources, targets, invocation),
        }
    }
}
