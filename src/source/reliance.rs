//! What a piece of work asked about the program. Its result holds for as long as none of the answers changes.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::FileId;
use crate::atom::Atom;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reliance {
    /// The items of this name but for functions' code, or that there are none.
    Named(Atom),
    /// The code of a file's functions of one name, in a class or namespace of another.
    Code(FileId, Atom, Option<Atom>),
    /// The items that have this word.
    Mentioning(Atom),
    /// The files that the project's index lists under this key.
    Indexed(u32),
    /// All but the items of the units of this compiled file.
    Units(FileId),
    LineNumbers(FileId),
    /// All of a file, with its comments and spaces.
    Text(FileId),
}

thread_local! {
    /// Work that is recorded stays on its thread.
    static RECORD: RefCell<Option<FxHashSet<Reliance>>> = const { RefCell::new(None) };
}

impl Reliance {
    pub fn note(self) {
        RECORD.with_borrow_mut(|record| record.iter_mut().for_each(|record| _ = record.insert(self)));
    }
}

#[derive(Clone)]
pub struct Reliances(Arc<Vec<Reliance>>);

impl Reliances {
    pub fn note(&self) {
        RECORD.with_borrow_mut(|record| record.iter_mut().for_each(|record| record.extend(self.0.iter())));
    }

    pub fn has_any(&self, others: &FxHashSet<Reliance>) -> bool {
        self.0.iter().any(|own| others.contains(own))
    }
}

/// What it records counts for the recording around it too.
pub struct Recording {
    outer: Option<FxHashSet<Reliance>>,
}

impl Recording {
    pub fn is_on() -> bool {
        RECORD.with_borrow(Option::is_some)
    }

    pub fn start() -> Self {
        Self { outer: RECORD.replace(Some(FxHashSet::default())) }
    }

    pub fn finish(self) -> Reliances {
        let own = Reliances(Arc::new(RECORD.replace(self.outer).into_iter().flatten().collect()));
        own.note();
        own
    }
}
