//! What outlasts a check, so that the next one does only the work that an edit calls for.

use std::iter::Sum;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};

use super::cache::{Cache, lock};
use super::{Build, Project};
use crate::source::{FileId, Sources};
use crate::syntax::{Include, Outline, TokenisedFile};

/// One cache for each project. They hold for one [`Build`], and for one [`Sources`] through all its revisions.
#[derive(Default)]
pub struct Caches {
    by_root: Mutex<FxHashMap<PathBuf, Arc<Cache>>>,
}

/// What was done anew since the last changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub outlines: usize,
    pub units: usize,
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(each: I) -> Self {
        each.fold(Self::default(), |a, b| Self { outlines: a.outlines + b.outlines, units: a.units + b.units })
    }
}

impl Caches {
    /// As [`Project::new`], with what is left of the earlier checks of this root.
    pub fn project<'a>(&self, sources: &'a Sources, build: &'a Build, root: &Path, members: &[FileId]) -> Project<'a> {
        let new = || Arc::new(Cache::with(Lasting::default()));
        let cache = Arc::clone(lock(&self.by_root).entry(root.to_owned()).or_insert_with(new));
        let project = Project::new(sources, build, root, members, cache);
        if let Some(lasting) = &project.cache.lasting {
            project.cache.forget_readers(&lasting.take_redirected(&project));
        }
        project
    }

    pub fn forget(&self, changed: &FxHashSet<FileId>) {
        for cache in lock(&self.by_root).values() {
            cache.forget_readers(changed);
            cache.lasting.iter().for_each(|lasting| lasting.forget(changed));
        }
    }

    pub fn work(&self) -> Work {
        let caches = lock(&self.by_root);
        caches.values().filter_map(|cache| Some(*lock(&cache.lasting.as_ref()?.work))).sum()
    }
}

/// An `#include` that was followed.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Search {
    pub includer: FileId,
    pub include: Include,
    pub folders: Arc<[PathBuf]>,
}

/// The part of a cache that a single run has no use for.
#[derive(Default)]
pub(super) struct Lasting {
    outlines: Mutex<FxHashMap<FileId, Outline>>,
    tokens: Mutex<FxHashMap<FileId, Arc<TokenisedFile>>>,
    searches: Mutex<FxHashMap<Search, Option<FileId>>>,
    work: Mutex<Work>,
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

    fn forget(&self, changed: &FxHashSet<FileId>) {
        lock(&self.outlines).retain(|file, _| !changed.contains(file));
        lock(&self.tokens).retain(|file, _| !changed.contains(file));
        lock(&self.searches).retain(|search, _| !changed.contains(&search.includer));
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
