//! One group's local memory: each use is held against its array's end, and then given to the checks of that array.

use litemap::LiteMap;

use super::Subject;
use super::column::{Column, Source, UNKNOWN};
use super::faults::{Deed, Fault, Found};
use super::flow::Flow;
use super::group::{Position, Reach};
use super::races::{Clock, Races};
use crate::facts::Scope;
use crate::facts::trace::{Sink, Touch, TouchKind};
use crate::limits::witness::ARRAY_CELLS;

/// One step's use of an array, by all the work-items that get there.
pub struct Use<'a> {
    pub touch: &'a Touch,
    pub reach: Reach,
    pub offset: Column,
    pub length: Column,
    /// The integers that it writes.
    pub stored: Option<Column>,
}

struct Array<'a> {
    /// The bytes that are recorded as one cell. Each use is a whole number of them.
    grain: i64,
    races: Races<'a>,
    flow: Flow<'a>,
    overrun: Option<Found>,
    /// No step could set any of it, whatever the data.
    is_never_set: bool,
    unset: Option<Found>,
    /// The chosen values are more than it was made for, so its parts overlap as in no real run.
    is_overfilled: bool,
}

pub struct Memory<'a> {
    subject: Subject<'a>,
    position: Position,
    arrays: LiteMap<u32, Array<'a>>,
    clock: Clock,
    /// The least certain that an index may be.
    loosest_index: Source,
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

impl<'a> Memory<'a> {
    pub fn new(subject: Subject<'a>, position: Position, is_roomy: bool) -> Self {
        let mut arrays = LiteMap::<u32, Array>::new();
        for touch in subject.kernel.trace.touches() {
            let array = arrays.entry(touch.array.id).or_insert_with(|| {
                let is_followed = !subject.kernel.trace.escaped.contains(&touch.array.id);
                Array {
                    grain: touch.width,
                    races: Races::default(),
                    flow: Flow::new(position.items(), is_followed),
                    overrun: None,
                    is_never_set: is_followed,
                    unset: None,
                    is_overfilled: false,
                }
            });
            array.is_never_set &= touch.is_update || matches!(touch.kind, TouchKind::Read(_) | TouchKind::AtomicUpdate);
            array.grain = common_divisor(array.grain, touch.width).max(1);
        }
        Self {
            subject,
            position,
            arrays,
            clock: Clock::default(),
            loosest_index: if is_roomy { Source::Host } else { Source::Input },
        }
    }

    pub fn wait(&mut self, scope: Scope) {
        self.clock.advance(scope);
    }

    /// A step that no work-item ran here, for a reason that is as certain as `source`.
    pub fn pass_over(&mut self, touch: &Touch, source: Source) {
        if let Some(array) = self.arrays.get_mut(&touch.array.id).filter(|_| source > Source::Input) {
            array.flow.miss(touch);
        }
    }

    /// Whether a step uses the value of an array that no step sets.
    pub fn is_never_set(&self, touch: &Touch) -> bool {
        touch.kind != TouchKind::Read(Sink::Private)
            && self.arrays.get(&touch.array.id).is_some_and(|array| array.is_never_set && array.unset.is_none())
    }

    pub fn note_unset(&mut self, touch: &Touch, item: usize, offset: i64) {
        if let Some(array) = self.arrays.get_mut(&touch.array.id).filter(|_| offset != UNKNOWN) {
            array.unset = Some(Found::at(Fault::Unset(Deed::of(touch, item, offset)), &[touch]));
        }
    }

    pub fn record(&mut self, used: Use<'a>) {
        let first = || (0..self.position.items()).find(|&item| used.reach.mask.at(item) == 1);
        if let Some(item) = self.is_never_set(used.touch).then(first).flatten() {
            self.note_unset(used.touch, item, used.offset.at(item));
        }
        self.record_items(&used);
        if let TouchKind::Write(_) = used.touch.kind {
            self.arrays.iter_mut().for_each(|(_, array)| array.flow.settle());
        }
    }

    fn record_items(&mut self, used: &Use<'a>) {
        let (touch, mask) = (used.touch, &used.reach.mask);
        let Some(array) = self.arrays.get_mut(&touch.array.id) else { return };
        // `if (first + id < n) out[first + id] = sums[4 * id]` has as many results as the input asks for.
        let is_chosen_by_input =
            mask.source == Source::Input && used.offset.width() > 1 && touch.kind == TouchKind::Read(Sink::Global);
        if is_chosen_by_input || used.offset.source.max(mask.source) > Source::Input {
            array.flow.miss(touch);
        }
        if used.offset.source > self.loosest_index {
            return;
        }
        // An index or a bound from input is only held against a length that was made to fit it, unless the host
        // has a limit of its own for that input.
        let bound = used.offset.source.max(used.reach.bound);
        let is_checked = || bound == Source::Input && self.subject.has_checked_inputs(touch);
        let is_bound_clear = used.length.source <= Source::Input && (bound <= used.length.source || is_checked());
        let length =
            used.length.uniform().filter(|&bytes| (bytes > 0 || self.subject.is_empty(touch.array)) && is_bound_clear);
        let items = self.position.items();
        // When all read one element, the first and the last stand for the others.
        let is_broadcast =
            used.offset.width() == 1 && matches!(touch.kind, TouchKind::Read(sink) if !array.flow.follows(sink));
        let reaches = |&item: &usize| mask.at(item) != 0;
        let ends = if is_broadcast { [(0..items).find(reaches), (0..items).rfind(reaches)] } else { [None; 2] };
        let all = (0..if is_broadcast { 0 } else { items }).filter(reaches);
        for item in all.chain(ends.into_iter().flatten()) {
            let offset = used.offset.at(item);
            if mask.at(item) == UNKNOWN || offset < 0 {
                array.flow.miss(touch);
                continue;
            }
            array.is_overfilled |= used.length.uniform().is_some_and(|bytes| bytes > 0 && offset >= bytes);
            if let Some(bytes) = length.filter(|&bytes| offset > bytes - touch.width && array.overrun.is_none()) {
                array.overrun = Some(Found::at(
                    Fault::Overrun(Deed::of(touch, item, offset), bytes / touch.width.max(1)),
                    &[touch],
                ));
            }
            if offset / array.grain >= ARRAY_CELLS {
                array.flow.miss(touch);
                continue;
            }
            let (first, grain) = (offset as usize, array.grain as usize);
            let cells = first / grain..first / grain + (touch.width.min(64) as usize).div_ceil(grain);
            self.subject.work.charge(6 * cells.len());
            array.races.record(used, item, cells.clone(), self.clock, (self.position, self.subject.lanes as usize));
            if used.offset.source <= Source::Input {
                array.flow.record(used, item, cells);
            }
        }
    }

    /// `is_whole` is whether the whole kernel was read and run.
    pub fn finish(&mut self, is_whole: bool) -> Vec<Found> {
        let of_array = |(_, array): (u32, Array)| {
            let flow = array.unset.or(array.flow.finish()).filter(|_| is_whole);
            // Each array gets the fault that says most: a wrong size explains an overrun, and that the rest.
            let explains_overrun = flow.as_ref().is_some_and(|found| matches!(found.fault, Fault::ReducesTooMany(_)));
            match array.overrun.filter(|_| !explains_overrun) {
                Some(overrun) => vec![overrun],
                None if array.is_overfilled && !explains_overrun => Vec::new(),
                None => flow.into_iter().chain(array.races.finish()).collect(),
            }
        };
        std::mem::take(&mut self.arrays).into_iter().flat_map(of_array).collect()
    }
}
