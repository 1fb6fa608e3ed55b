//! The units that were used last, up to a weight. They keep their modules alive for the next folder.

use std::sync::Arc;

use litemap::LiteMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Unit;
use super::module::Module;
use crate::limits::Limit;
use crate::source::FileId;
use crate::syntax::Dialect;

pub(super) type Units = Result<Vec<Unit>, Limit>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Arms {
    /// Those that the flags select.
    Selected,
    Forced,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct UnitKey {
    pub root: FileId,
    pub arms: Arms,
    /// It may follow from a file that the unit does not read.
    pub dialect: Dialect,
}

fn modules(units: &Units) -> impl Iterator<Item = &Arc<Module>> {
    units.iter().flatten().flat_map(|unit| &unit.modules)
}

/// Counts the tokens of some units, and those of a shared module once.
#[derive(Default)]
pub(super) struct Holdings {
    /// By the module's address.
    holders: FxHashMap<usize, usize>,
    weight: usize,
}

impl Holdings {
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn add(&mut self, units: &Units) {
        for module in modules(units) {
            *self.holders.entry(Arc::as_ptr(module).addr()).or_insert_with(|| {
                self.weight += module.chunk.tokens.len();
                0
            }) += 1;
        }
    }

    fn remove(&mut self, units: &Units) {
        for module in modules(units) {
            let address = Arc::as_ptr(module).addr();
            match self.holders.get_mut(&address) {
                Some(holders) if *holders > 1 => *holders -= 1,
                _ => {
                    self.holders.remove(&address);
                    self.weight -= module.chunk.tokens.len();
                }
            }
        }
    }
}

struct Entry {
    units: Arc<Units>,
    last_used: u64,
    /// It only keeps its modules alive, for the units that will replace it.
    is_outdated: bool,
}

#[derive(Default)]
pub(super) struct Recent {
    units: FxHashMap<UnitKey, Entry>,
    by_time: LiteMap<u64, UnitKey>,
    time: u64,
    holdings: Holdings,
}

impl Recent {
    pub fn get(&mut self, key: UnitKey) -> Option<Arc<Units>> {
        let Entry { units, last_used, .. } = self.units.get_mut(&key).filter(|entry| !entry.is_outdated)?;
        self.time += 1;
        self.by_time.remove(&std::mem::replace(last_used, self.time));
        self.by_time.insert(self.time, key);
        Some(Arc::clone(units))
    }

    pub fn insert(&mut self, key: UnitKey, units: Arc<Units>) {
        self.remove(key);
        self.time += 1;
        self.holdings.add(&units);
        self.by_time.insert(self.time, key);
        self.units.insert(key, Entry { units, last_used: self.time, is_outdated: false });
    }

    /// Gives out no more units that may have read one of these files.
    pub fn outdate(&mut self, files: &FxHashSet<FileId>) {
        for (key, entry) in &mut self.units {
            entry.is_outdated |= match (key.arms, &*entry.units) {
                (Arms::Selected, Ok(units)) => units.iter().any(|unit| !unit.files.is_disjoint(files)),
                // A reading that failed, as a variant's may, leaves no list of its files.
                (Arms::Forced, _) | (_, Err(_)) => true,
            };
        }
    }

    pub fn outdated(&self) -> Vec<(UnitKey, Arc<Units>)> {
        let outdated = self.units.iter().filter(|(_, entry)| entry.is_outdated);
        outdated.map(|(&key, entry)| (key, Arc::clone(&entry.units))).collect()
    }

    fn remove(&mut self, key: UnitKey) -> Option<Arc<Units>> {
        let Entry { units, last_used, .. } = self.units.remove(&key)?;
        self.by_time.remove(&last_used);
        self.holdings.remove(&units);
        Some(units)
    }

    /// Takes out the oldest until the rest weigh no more than this.
    pub fn trim(&mut self, weight: usize) -> Vec<(UnitKey, Arc<Units>)> {
        let mut removed = Vec::new();
        while self.holdings.weight > weight
            && let Some(&oldest) = self.by_time.values().next()
        {
            removed.extend(self.remove(oldest).map(|units| (oldest, units)));
        }
        removed
    }
}
