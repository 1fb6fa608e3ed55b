//! The open documents, and the last check of them.

use std::path::{Path, PathBuf};

use litemap::LiteMap;

use super::check::Check;
use crate::config::{ConfigChoice, Options, Settings};
use crate::engine::Advice;
use crate::limits::front_end::ADVISED_AT_ONCE;
use crate::order::distinct;
use crate::pipeline::Pipeline;
use crate::project::Work;
use crate::report::Outcome;
use crate::source::{FileId, FileKind, absolute, uri};

/// Documents are checked together when they share a config file, or have none.
type ConfigFile = Option<PathBuf>;

struct Document {
    /// As the editor spells it.
    uri: String,
    text: String,
}

/// How far the last check answers for the documents as they are now.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    Stale,
    /// It has every finding, and has not tried smaller groups for them.
    Unadvised,
    Whole,
}

pub struct Workspace {
    config: ConfigChoice,
    flags: Options,
    documents: LiteMap<PathBuf, Document>,
    pipelines: LiteMap<ConfigFile, Result<Pipeline, String>>,
    checks: LiteMap<ConfigFile, Check>,
    freshness: Freshness,
}

fn path_of(uri: &str) -> Option<PathBuf> {
    Some(absolute(&uri::to_file(uri)?))
}

impl Workspace {
    pub fn new(config: ConfigChoice, flags: Options) -> Self {
        let (documents, pipelines, checks) = Default::default();
        Self { config, flags, documents, pipelines, checks, freshness: Freshness::Whole }
    }

    pub fn set_text(&mut self, uri: String, text: String) {
        if let Some(path) = path_of(&uri).filter(|path| FileKind::of(path).is_some()) {
            if self.documents.insert(path, Document { uri, text }).is_none() {
                self.forget_disk();
            }
            self.freshness = Freshness::Stale;
        }
    }

    pub fn close(&mut self, uri: &str) {
        if path_of(uri).and_then(|path| self.documents.remove(&path)).is_some() {
            self.forget_disk();
        }
    }

    /// Has the config, the baseline, the build's flags and the folders read again. That is too slow for every keystroke.
    pub fn forget_disk(&mut self) {
        self.pipelines.clear();
        self.checks.values().for_each(Check::forget_layouts);
        self.freshness = Freshness::Stale;
    }

    pub fn freshness(&self) -> Freshness {
        self.freshness
    }

    fn oversized(&self) -> usize {
        self.checks.values().map(Check::oversized).sum()
    }

    /// Checks every open document, and gives the errors in settings that kept some from being checked.
    /// After a cancelled check, the workspace is stale.
    pub fn check(&mut self, wanted: Freshness, is_cancelled: &(dyn Fn() -> bool + Sync)) -> Vec<String> {
        // Trying smaller groups can take ten times as long as the rest.
        let can_wait = wanted < Freshness::Whole && self.oversized() > ADVISED_AT_ONCE;
        let advice = if can_wait { Advice::LeftOut } else { Advice::Given };
        let mut groups = LiteMap::<ConfigFile, Vec<PathBuf>>::new();
        for path in self.documents.keys() {
            groups.entry(self.config_file(path)).or_default().push(path.clone());
        }
        let mut earlier = std::mem::take(&mut self.checks);
        let unsaved = Vec::from_iter(self.documents.iter().map(|(path, document)| (&**path, &*document.text)));
        let mut problems = Vec::new();
        for (config_file, paths) in groups {
            let load = || Settings::load(config_file.as_deref(), &self.flags).and_then(Pipeline::new);
            match self.pipelines.entry(config_file.clone()).or_insert_with(load) {
                Ok(pipeline) => {
                    let check =
                        Check::run(earlier.remove(&config_file), pipeline, &paths, &unsaved, advice, is_cancelled);
                    self.checks.insert(config_file, check);
                }
                Err(problem) => problems.push(problem.clone()),
            }
        }
        self.freshness = match advice {
            _ if is_cancelled() => Freshness::Stale,
            Advice::LeftOut if self.oversized() > 0 => Freshness::Unadvised,
            _ => Freshness::Whole,
        };
        distinct(problems)
    }

    /// What the last check could not take from the one before.
    pub fn work(&self) -> Work {
        self.checks.values().map(Check::work).sum()
    }

    fn config_file(&self, document: &Path) -> ConfigFile {
        self.config.locate(document.parent()?)
    }

    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.checks.values().map(|check| &check.outcome)
    }

    /// The check that covered a document, and the document's id in it.
    pub fn outcome_of(&self, uri: &str) -> Option<(&Outcome, FileId)> {
        let path = path_of(uri).filter(|path| self.is_open(path))?;
        let outcome = &self.checks.get(&self.config_file(&path))?.outcome;
        Some((outcome, outcome.sources.id(&path)))
    }

    pub fn is_open(&self, path: &Path) -> bool {
        self.documents.contains_key(path)
    }

    pub fn open_uris(&self) -> impl Iterator<Item = &str> {
        self.documents.values().map(|document| document.uri.as_str())
    }

    pub fn uri(&self, path: &Path) -> String {
        match self.documents.get(path) {
            Some(document) => document.uri.clone(),
            None => uri::of_file(path),
        }
    }
}
