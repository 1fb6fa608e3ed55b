//! What the units of a project share. It saves work and never changes a result, so it may forget anything.

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};

use rustc_hash::{FxHashMap, FxHashSet};

use super::lasting::{Lasting, Layout, Work};
use super::module::Module;
use super::recent::{Recent, UnitKey, Units};
use crate::limits::front_end::{HEADER_READINGS, SERVER_SPARE_TOKENS, SPARE_TOKENS, WEIGHT_FADES_OVER};
use crate::parallel::lock;
use crate::source::{Change, FileId, Sources};
use crate::syntax::preprocess::{Reading, Shared, Stream, StreamKey};
use crate::syntax::{Chunk, Outline};

#[derive(Default)]
struct Headers {
    /// Equal streams are one module for as long as any unit holds it.
    modules: FxHashMap<StreamKey, Weak<Module>>,
    readings: FxHashMap<FileId, Arc<[Arc<Reading>]>>,
    modules_after_sweep: usize,
}

impl Headers {
    /// Forgets the modules that are gone, and their readings.
    fn sweep(&mut self) {
        if self.modules.len() <= 2 * self.modules_after_sweep {
            return;
        }
        self.modules.retain(|_, module| module.strong_count() > 0);
        self.modules_after_sweep = self.modules.len();
        let is_alive = |reading: &Arc<Reading>| reading.stream.is_none_or(|key| self.modules.contains_key(&key));
        self.readings.retain(|_, readings| readings.iter().any(is_alive));
    }
}

#[derive(Default)]
pub struct Cache {
    headers: Mutex<Headers>,
    recent: Mutex<Recent>,
    kept_tokens: AtomicUsize,
    pub(super) lasting: Option<Lasting>,
}

impl Cache {
    /// One for many checks with the same flags.
    pub fn lasting() -> Self {
        Self { lasting: Some(Lasting::default()), ..Self::default() }
    }

    pub fn note(&self, changes: &[Change]) {
        self.forget_readers(&changes.iter().map(|change| change.file()).collect());
        self.lasting.iter().for_each(|lasting| lasting.note(changes));
    }

    pub fn layout(&self) -> Arc<Layout> {
        self.lasting.as_ref().map_or_else(Arc::default, Lasting::layout)
    }

    pub fn forget_layout(&self) {
        self.lasting.iter().for_each(Lasting::forget_layout);
    }

    pub fn work(&self) -> Work {
        self.lasting.iter().map(Lasting::work).sum()
    }

    pub(super) fn outdated(&self) -> Vec<(UnitKey, Arc<Units>)> {
        lock(&self.recent).outdated()
    }

    pub(super) fn outline(&self, sources: &Sources, file: FileId) -> Outline {
        match &self.lasting {
            Some(lasting) => lasting.outline(file, sources.text(file)),
            None => Outline::new(sources.text(file)),
        }
    }

    /// Forgets what was preprocessed from some files. Modules stay, since they are known by their tokens.
    pub(super) fn forget_readers(&self, files: &FxHashSet<FileId>) {
        if files.is_empty() {
            return;
        }
        lock(&self.recent).outdate(files);
        let holds = |reading: &&Arc<Reading>| !reading.texts().iter().any(|file| files.contains(file));
        for readings in lock(&self.headers).readings.values_mut() {
            *readings = readings.iter().filter(holds).cloned().collect();
        }
    }

    pub(super) fn units(&self, key: UnitKey, preprocess: impl FnOnce() -> Units) -> Arc<Units> {
        let known = lock(&self.recent).get(key);
        known.unwrap_or_else(|| {
            self.lasting.iter().for_each(Lasting::note_unit);
            let units = Arc::new(preprocess());
            lock(&self.recent).insert(key, Arc::clone(&units));
            units
        })
    }

    /// Keeps about as much as the heaviest of the last programs held, since the next may need the same.
    pub(super) fn trim(&self, program_weight: usize) {
        let earlier = self.kept_tokens.load(Ordering::Relaxed);
        let kept = program_weight.max(earlier - earlier / WEIGHT_FADES_OVER);
        self.kept_tokens.store(kept, Ordering::Relaxed);
        let spare = if self.lasting.is_some() { SERVER_SPARE_TOKENS } else { SPARE_TOKENS };
        // Freed outside the lock.
        let removed = lock(&self.recent).trim(kept + spare);
        for (key, _) in removed {
            self.lasting.iter().for_each(|lasting| lasting.note_dropped(key.root));
        }
        lock(&self.headers).sweep();
    }
}

/// The modules of a unit that is being preprocessed.
pub(super) struct Holder<'a> {
    cache: &'a Cache,
    search_key: u64,
    modules: RefCell<FxHashMap<StreamKey, Arc<Module>>>,
}

impl<'a> Holder<'a> {
    pub fn new(cache: &'a Cache, search_key: u64) -> Self {
        Self { cache, search_key, modules: RefCell::default() }
    }

    pub fn into_modules(self, keys: &[StreamKey]) -> Vec<Arc<Module>> {
        let modules = self.modules.into_inner();
        keys.iter().filter_map(|key| modules.get(key).cloned()).collect()
    }
}

impl Shared for Holder<'_> {
    fn search_key(&self) -> u64 {
        self.search_key
    }

    fn readings(&self, header: FileId) -> Arc<[Arc<Reading>]> {
        lock(&self.cache.headers).readings.get(&header).cloned().unwrap_or_default()
    }

    fn remember(&self, header: FileId, reading: Reading) {
        let (reading, mut headers) = (Arc::new(reading), lock(&self.cache.headers));
        let readings = headers.readings.entry(header).or_default();
        let others = readings.iter().filter(|other| !other.is_same_as(&reading));
        *readings = std::iter::once(&reading).chain(others).take(HEADER_READINGS).cloned().collect();
    }

    fn keep(&self, stream: Stream) -> StreamKey {
        let key = stream.key();
        if !self.hold(key) {
            let own = Arc::new(Module::new(Chunk::new(stream)));
            let mut headers = lock(&self.cache.headers);
            // Another thread may have been quicker.
            let module = headers.modules.get(&key).and_then(Weak::upgrade).unwrap_or(own);
            headers.modules.insert(key, Arc::downgrade(&module));
            self.modules.borrow_mut().insert(key, module);
        }
        key
    }

    fn hold(&self, key: StreamKey) -> bool {
        let Some(module) = lock(&self.cache.headers).modules.get(&key).and_then(Weak::upgrade) else { return false };
        self.modules.borrow_mut().insert(key, module);
        true
    }
}
