//! Reads a header by repeating an earlier reading where one holds, and records a new one where none does.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

use super::macros::Checkpoint;
use super::reading::{Arrival, Effect, Passage, Reading, Recording, Shared, Step};
use super::{Preprocessor, Stream, Visit};
use crate::limits::Limit;
use crate::source::FileId;

/// The unit's state before a replay that may fail.
struct Before {
    macros: Checkpoint,
    visits: usize,
    shared: usize,
    untaken: usize,
    errors: usize,
    missing_headers: usize,
    includes_hip: bool,
    work: usize,
}

impl Preprocessor<'_> {
    /// Every change to the unit's state goes through here, so that a recording has them all.
    pub(super) fn apply(&mut self, effect: Effect) {
        self.perform(&effect);
        let changes_unnamed_macros = matches!(effect, Effect::CloseArm | Effect::JoinArms { .. });
        if let Some(recording) = &mut self.recording {
            recording.steps.push(Step::Apply(effect));
            if changes_unnamed_macros {
                recording.end_passage(self.macros.take_consulted());
            }
        }
    }

    fn perform(&mut self, effect: &Effect) {
        match effect {
            Effect::Set(name, definition) => self.macros.set(*name, definition.clone()),
            Effect::OpenArm => self.macros.open_arm(),
            Effect::CloseArm => self.macros.close_arm(),
            &Effect::JoinArms { count, is_exhaustive } => self.macros.join(count, is_exhaustive),
            &Effect::Enter { file, guard } => self.visit(file, guard.map_or(Visit::Unguarded, Visit::Guarded)),
            &Effect::ReadOnce(file) => self.visit(file, Visit::Once),
            Effect::Untaken(arm) => self.unit.untaken.push((**arm).clone()),
            Effect::Error(error) => self.unit.errors.push((**error).clone()),
            Effect::Missing(include) => self.unit.missing_headers.push((**include).clone()),
            Effect::IncludesHip => self.unit.includes_hip = true,
        }
    }

    fn visit(&mut self, file: FileId, visit: Visit) {
        self.visit_journal.push((file, self.visits.insert(file, visit)));
    }

    fn is_skipped(&self, file: FileId) -> bool {
        match self.visits.get(&file) {
            Some(Visit::Once) => true,
            Some(&Visit::Guarded(guard)) => self.macros.peek(guard).is_some(),
            Some(Visit::Unguarded) | None => false,
        }
    }

    fn arrival(&self, file: FileId, depth: usize) -> Arrival {
        let own_arms = self.forced_arms.iter().filter(|arm| arm.group.file == file);
        Arrival {
            file,
            is_skipped: self.is_skipped(file),
            is_too_deep: depth > Limit::IncludeDepth.value(),
            forced_arms: own_arms.fold(0, |key, arm| FxBuildHasher.hash_one((key, arm.group, arm.directive))),
        }
    }

    /// The state in which a file is met. What is being recorded rests on it.
    pub(super) fn arrive(&mut self, file: FileId, depth: usize) -> Arrival {
        let arrival = self.arrival(file, depth);
        if let Some(recording) = &mut self.recording {
            recording.end_passage(self.macros.take_consulted());
            recording.arrival = Some((arrival, depth - recording.depth));
            recording.use_text(file);
        }
        arrival
    }

    /// Reads a header into a stream of its own.
    pub(super) fn read_header(&mut self, header: FileId, depth: usize) -> Result<(), Limit> {
        let mut includer = self.recording.take();
        if let Some(includer) = &mut includer {
            includer.charge(self.work);
            includer.steps.push(Step::Include(header, depth - includer.depth));
            includer.end_passage(self.macros.take_consulted());
        }
        self.macros.watch(false);
        self.check_work()?;
        if !self.is_skipped(header) {
            self.replay_or_record(header, depth)?;
        }
        self.macros.watch(includer.is_some());
        self.recording = includer.map(|mut includer| {
            includer.work = self.work;
            includer
        });
        Ok(())
    }

    fn replay_or_record(&mut self, header: FileId, depth: usize) -> Result<(), Limit> {
        // A failed replay reads its includes twice, which nested ones would compound.
        let Some(shared) = self.shared.filter(|_| self.wasted_work <= Limit::UnitTokens.value()) else {
            return self.read_unrecorded(header, depth);
        };
        let history = FxBuildHasher.hash_one((self.toolkit.dialect, shared.search_key()));
        let before = self.before();
        if self.replay(shared, &shared.readings(header), history, depth)? {
            return self.check_work();
        }
        self.roll_back(before);

        self.recording = Some(Recording::new(history, depth, self.work));
        self.macros.watch(true);
        let key = self.read_apart(header, depth)?.map(|stream| shared.keep(stream));
        self.unit.shared.extend(key);
        if let Some(mut recording) = self.recording.take() {
            recording.charge(self.work);
            recording.end_passage(self.macros.take_consulted());
            shared.remember(header, recording.finish(key));
        }
        Ok(())
    }

    pub(super) fn read_unrecorded(&mut self, file: FileId, depth: usize) -> Result<(), Limit> {
        let stream: Option<Stream> = self.read_apart(file, depth)?;
        match self.shared {
            Some(shared) => self.unit.shared.extend(stream.map(|stream| shared.keep(stream))),
            None => self.unit.streams.extend(stream),
        }
        Ok(())
    }

    /// Whether one of the readings held to its end. Those that have agreed so far have taken the same steps.
    fn replay(
        &mut self,
        shared: &dyn Shared,
        readings: &[Arc<Reading>],
        mut history: u64,
        depth: usize,
    ) -> Result<bool, Limit> {
        let mut index = 0;
        loop {
            let continues = |passage: &Passage| passage.history == history && self.holds(passage, depth);
            let Some(reading) = readings.iter().find(|reading| reading.passages.get(index).is_some_and(continues))
            else {
                return Ok(false);
            };
            for step in &reading.passages[index].steps {
                match *step {
                    Step::Apply(ref effect) => self.perform(effect),
                    Step::Work(work) => self.work += work,
                    Step::Include(header, below) => self.read_header(header, depth + below)?,
                }
            }
            index += 1;
            let Some(next) = reading.passages.get(index) else {
                self.unit.shared.extend(reading.stream);
                return Ok(reading.stream.is_none_or(|key| shared.hold(key)));
            };
            history = next.history;
        }
    }

    fn holds(&self, passage: &Passage, depth: usize) -> bool {
        passage.arrival.is_none_or(|(arrival, below)| self.arrival(arrival.file, depth + below) == arrival)
            && self.macros.agrees_with(&passage.consulted)
    }

    fn before(&self) -> Before {
        Before {
            macros: self.macros.checkpoint(),
            visits: self.visit_journal.len(),
            shared: self.unit.shared.len(),
            untaken: self.unit.untaken.len(),
            errors: self.unit.errors.len(),
            missing_headers: self.unit.missing_headers.len(),
            includes_hip: self.unit.includes_hip,
            work: self.work,
        }
    }

    fn roll_back(&mut self, before: Before) {
        self.macros.roll_back(before.macros);
        for (file, earlier) in self.visit_journal.drain(before.visits..).rev() {
            match earlier {
                Some(visit) => self.visits.insert(file, visit),
                None => self.visits.remove(&file),
            };
        }
        self.unit.shared.truncate(before.shared);
        self.unit.untaken.truncate(before.untaken);
        self.unit.errors.truncate(before.errors);
        self.unit.missing_headers.truncate(before.missing_headers);
        self.unit.includes_hip = before.includes_hip;
        self.wasted_work += self.work - before.work;
        self.work = before.work;
    }
}
