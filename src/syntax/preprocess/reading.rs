//! What reading a header did and what that rested on, so that another unit need not read it again.
//!
//! A nested include is a step to take and not part of the result. So a header's reading holds
//! whichever of its own includes a unit has met before.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::macros::{Consulted, Macro};
use super::{ActiveError, Stream, UntakenArm};
use crate::atom::Atom;
use crate::source::FileId;
use crate::syntax::Include;

/// Equal streams have equal keys.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StreamKey(u64);

impl Stream {
    pub fn key(&self) -> StreamKey {
        StreamKey(FxBuildHasher.hash_one(self))
    }
}

/// What one unit shares with others.
pub trait Shared {
    /// Stands for the folders where the unit seeks headers.
    fn search_key(&self) -> u64;
    fn readings(&self, header: FileId) -> Arc<[Arc<Reading>]>;
    fn remember(&self, header: FileId, reading: Reading);
    /// Takes a stream, and holds it for the unit.
    fn keep(&self, stream: Stream) -> StreamKey;
    /// Holds an earlier stream for the unit, unless it is gone.
    fn hold(&self, key: StreamKey) -> bool;
}

/// A change to the unit's state.
#[derive(Clone)]
pub(super) enum Effect {
    Set(Atom, Option<Arc<Macro>>),
    OpenArm,
    CloseArm,
    /// Joins the last few arms that were closed, and an empty one unless one of them must be taken.
    JoinArms {
        count: usize,
        is_exhaustive: bool,
    },
    Enter {
        file: FileId,
        guard: Option<Atom>,
    },
    ReadOnce(FileId),
    Untaken(Box<UntakenArm>),
    Error(Box<ActiveError>),
    Missing(Box<Include>),
    IncludesHip,
}

pub(super) enum Step {
    Apply(Effect),
    Work(usize),
    /// With its depth below the header.
    Include(FileId, usize),
}

/// The state in which a file is met, apart from the macros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Arrival {
    pub file: FileId,
    pub is_skipped: bool,
    pub is_too_deep: bool,
    /// Stands for the file's arms that are read whatever their conditions say.
    pub forced_arms: u64,
}

/// A stretch of a header in which nothing but the header changes the macros.
pub(super) struct Passage {
    /// Stands for all that the earlier passages rested on.
    pub history: u64,
    /// The file that it starts with, and that file's depth below the header.
    pub arrival: Option<(Arrival, usize)>,
    pub consulted: Consulted,
    pub steps: Vec<Step>,
}

pub struct Reading {
    pub(super) passages: Vec<Passage>,
    /// Stands for all that the reading rested on.
    history: u64,
    /// The files whose text it used.
    texts: Vec<FileId>,
    /// `None` for a header with no tokens.
    pub stream: Option<StreamKey>,
}

impl Reading {
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.history == other.history
    }

    pub fn texts(&self) -> &[FileId] {
        &self.texts
    }
}

/// A reading in the making.
pub(super) struct Recording {
    /// The header's own depth.
    pub depth: usize,
    /// The unit's work when the last of it was recorded.
    pub work: usize,
    pub arrival: Option<(Arrival, usize)>,
    pub steps: Vec<Step>,
    reading: Reading,
}

impl Recording {
    pub fn new(history: u64, depth: usize, work: usize) -> Self {
        let reading = Reading { passages: Vec::new(), history, texts: Vec::new(), stream: None };
        Self { depth, work, arrival: None, steps: Vec::new(), reading }
    }

    pub fn use_text(&mut self, file: FileId) {
        self.reading.texts.push(file);
    }

    pub fn charge(&mut self, work: usize) {
        self.steps.push(Step::Work(work - self.work));
        self.work = work;
    }

    pub fn end_passage(&mut self, consulted: Consulted) {
        let Reading { passages, history, .. } = &mut self.reading;
        let arrival = self.arrival.take();
        if arrival.is_none() && consulted.is_empty() {
            if let Some(last) = passages.last_mut() {
                last.steps.append(&mut self.steps);
            }
            return;
        }
        let next = FxBuildHasher.hash_one((*history, arrival, &consulted));
        let steps = std::mem::take(&mut self.steps);
        passages.push(Passage { history: std::mem::replace(history, next), arrival, consulted, steps });
    }

    pub fn finish(self, stream: Option<StreamKey>) -> Reading {
        Reading { stream, ..self.reading }
    }
}
