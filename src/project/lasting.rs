//! What outlasts a check, so that the next one does only the work that an edit calls for.

use std::iter::Sum;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::difference::Difference;
use super::headers::HeaderSearch;
use super::recent::UnitKey;
use super::{Program, Project};
use crate::parallel;
use crate::parallel::lock;
use crate::source::{Change, FileId, Listed, Reliance, list_sources};
use crate::syntax::{Include, Outline, TokenisedFile};

/// What was done anew since the last changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub outlines: usize,
    pub units: usize,
    pub runs: usize,
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |a, b| Self {
            outlines: a.outlines + b.outlines,
            units: a.units + b.units,
            runs: a.runs + b.runs,
        })
    }
}

/// How a project differs from the one of the last check.
pub enum Revision {
    /// In its files, in what those include, or in which of them are read.
    Whole,
    Partial {
        changes: Vec<Change>,
        /// The questions that now have other answers.
        upset: FxHashSet<Reliance>,
    },
}

impl Project<'_> {
    /// Brings a lasting cache up to date. It must come before any unit is asked for.
    pub fn revise(&self) -> Revision {
        let Some(lasting) = &self.cache.lasting else { return Revision::Whole };
        self.cache.forget_readers(&lasting.take_redirected(self));
        let now = Pending { shape: self.shape(), ..Pending::default() };
        let (new_shape, Pending { changes, outlines, dropped, shape }) =
            (now.shape, std::mem::replace(&mut *lock(&lasting.pending), now));
        if shape != new_shape {
            return Revision::Whole;
        }
        let (program, outdated, mut difference) =
            (Program::new(self), self.cache.outdated(), Difference::new(&changes));
        let renewed = parallel::map(&outdated, |(key, _)| program.units_with(key.root, key.arms));
        for ((UnitKey { root, .. }, old), new) in outdated.iter().zip(renewed) {
            let old = old.as_deref().unwrap_or_default();
            if old.len() != new.len() || !old.iter().zip(new).all(|(old, new)| difference.add(old, new)) {
                difference.upset.insert(Reliance::Units(*root));
            }
        }
        let mut upset = difference.upset;
        upset.extend(dropped.into_iter().map(Reliance::Units));
        upset.extend(changes.iter().map(|change| Reliance::Text(change.file())));
        upset.extend(changes.iter().filter(|it| it.renumbers).map(|change| Reliance::LineNumbers(change.file())));
        for (file, old) in outlines {
            let [old, new] = [old, self.cache.outline(self.sources, file)].map(|it| FxHashSet::from_iter(it.names));
            upset.extend(old.symmetric_difference(&new).copied().map(Reliance::Indexed));
        }
        Revision::Partial { changes, upset }
    }
}

/// An `#include` that was followed.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Search {
    pub includer: FileId,
    pub include: Include,
    pub folders: Arc<[PathBuf]>,
}

/// Which files a project has on disk. Looking again would take a third of a keystroke's time.
#[derive(Default)]
pub struct Layout {
    members: OnceLock<Vec<Listed>>,
    pub(super) headers: OnceLock<Arc<HeaderSearch>>,
}

impl Layout {
    pub fn members(&self, root: &Path) -> &[Listed] {
        self.members.get_or_init(|| list_sources(root).files)
    }
}

/// The part of a cache that a single run has no use for.
#[derive(Default)]
pub(super) struct Lasting {
    layout: Mutex<Arc<Layout>>,
    outlines: Mutex<FxHashMap<FileId, Outline>>,
    tokens: Mutex<FxHashMap<FileId, Arc<TokenisedFile>>>,
    searches: Mutex<FxHashMap<Search, Option<FileId>>>,
    work: Mutex<Work>,
    pending: Mutex<Pending>,
}

/// What has happened since the project was last revised.
#[derive(Default)]
struct Pending {
    changes: Vec<Change>,
    /// Those that the changed files had.
    outlines: FxHashMap<FileId, Outline>,
    /// The compiled files whose units were dropped, and so cannot be compared.
    dropped: Vec<FileId>,
    /// What the project's shape was.
    shape: u64,
}

fn kept<T: Clone>(table: &Mutex<FxHashMap<FileId, T>>, file: FileId, make: impl FnOnce() -> T) -> T {
    let known = lock(table).get(&file).cloned();
    known.unwrap_or_else(|| {
        let made = make();
        lock(table).insert(file, made.clone());
        made
    })
}

impl Lasting {
    pub fn layout(&self) -> Arc<Layout> {
        Arc::clone(&lock(&self.layout))
    }

    pub fn forget_layout(&self) {
        *lock(&self.layout) = Arc::default();
    }

    pub fn outline(&self, file: FileId, text: &str) -> Outline {
        kept(&self.outlines, file, || {
            lock(&self.work).outlines += 1;
            Outline::new(text)
        })
    }

    pub fn tokens(&self, file: FileId, text: &str) -> Arc<TokenisedFile> {
        kept(&self.tokens, file, || Arc::new(TokenisedFile::new(file, text)))
    }

    pub fn note_search(&self, search: Search, found: Option<FileId>) {
        lock(&self.searches).insert(search, found);
    }

    pub fn note_unit(&self) {
        lock(&self.work).units += 1;
    }

    pub fn note_dropped(&self, root: FileId) {
        lock(&self.pending).dropped.push(root);
    }

    pub fn work(&self) -> Work {
        *lock(&self.work)
    }

    pub fn note(&self, changes: &[Change]) {
        let mut pending = lock(&self.pending);
        pending.changes.extend(changes);
        for file in changes.iter().map(|change| change.file()) {
            if let Some(outline) = lock(&self.outlines).remove(&file) {
                pending.outlines.entry(file).or_insert(outline);
            }
            lock(&self.tokens).remove(&file);
            lock(&self.searches).retain(|search, _| search.includer != file);
        }
        *lock(&self.work) = Work::default();
    }

    /// The files with an include that now leads elsewhere, as when a header was added.
    fn take_redirected(&self, project: &Project) -> FxHashSet<FileId> {
        let is_redirected = |search: &Search, found: &mut Option<FileId>| {
            project.find_header(search.includer, &search.include, &search.folders) != *found
        };
        lock(&self.searches).extract_if(is_redirected).map(|(search, _)| search.includer).collect()
    }
}
