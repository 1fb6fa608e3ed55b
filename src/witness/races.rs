//! Two work-items on one element between two barriers, one of them writing.

use std::ops::Range;

use super::column::{Source, UNKNOWN};
use super::faults::{Deed, Fault, Found, Race};
use super::group::Position;
use super::memory::Use;
use crate::domain::Depends;
use crate::facts::Scope;
use crate::facts::trace::{Stored, Touch, TouchKind};

/// How many barriers have passed.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    group: u32,
    /// With those that order only the lanes of a sub-group.
    lanes: u32,
}

impl Clock {
    pub fn advance(&mut self, scope: Scope) {
        self.lanes += 1;
        self.group += u32::from(scope == Scope::Group);
    }
}

#[derive(Clone, Copy)]
struct Mark<'a> {
    touch: &'a Touch,
    clock: Clock,
    item: u16,
    offset: i64,
    /// Data that may differ between work-items decides who gets there.
    is_by_data: bool,
    /// Such data may be what picks a single one for the element: all that get there use one, or have searched for it.
    may_be_picked: bool,
    value: Option<i64>,
}

#[derive(Clone, Copy, Default)]
struct Cell<'a> {
    write: Option<Mark<'a>>,
    /// Several work-items wrote it alike, so a read gets the same whichever comes first.
    is_agreed: bool,
    /// The latest, and the latest from another work-item: of another sub-group, if there was one.
    reads: [Option<Mark<'a>>; 2],
}

#[derive(Default)]
pub struct Races<'a> {
    cells: Vec<Cell<'a>>,
    within_sub_group: Option<Found>,
    across: Option<Found>,
}

fn is_atomic(touch: &Touch) -> bool {
    matches!(touch.kind, TouchKind::AtomicUpdate | TouchKind::AtomicOther)
}

/// Whether two plain writes are known to store different values.
fn differ(a: Mark, b: Mark, position: Position) -> bool {
    let (TouchKind::Write(first), TouchKind::Write(second)) = (a.touch.kind, b.touch.kind) else { return true };
    match (first, second) {
        _ if let Some((a, b)) = a.value.zip(b.value) => a != b,
        (Stored::Constant, Stored::Constant) => false,
        (Stored::Constant, _) | (_, Stored::Constant) => true,
        // One element for the whole group, and a value for each work-item.
        (Stored::Other(depends), _) if std::ptr::eq(a.touch, b.touch) && a.offset == 0 => (0..3).any(|axis| {
            let id = |mark: Mark| position.local_id(mark.item.into(), axis);
            depends.contains(Depends::LOCAL_X.on_axis(axis)) && id(a).abs_diff(id(b)) >= 32
        }),
        _ => false,
    }
}

impl<'a> Races<'a> {
    pub fn record(
        &mut self,
        used: &Use<'a>,
        item: usize,
        cells: Range<usize>,
        clock: Clock,
        (position, lanes): (Position, usize),
    ) {
        if self.across.is_some() {
            return;
        }
        let stored = used.stored.as_ref().filter(|stored| stored.source <= Source::Input).map(|stored| stored.at(item));
        let own = Mark {
            touch: used.touch,
            clock,
            item: item as u16,
            offset: used.offset.at(item),
            is_by_data: used.reach.guard >= Source::Private,
            may_be_picked: used.offset.width() == 1 || used.reach.is_searching,
            value: stored.filter(|&value| value != UNKNOWN),
        };
        let is_neighbour = |other: &Mark| usize::from(other.item) / lanes == item / lanes;
        let is_unordered = |other: &Mark| {
            let is_ordered_by_lanes =
                other.clock.lanes != clock.lanes || other.touch.is_volatile || own.touch.is_volatile;
            other.clock.group == clock.group && other.item != own.item && !(is_ordered_by_lanes && is_neighbour(other))
        };
        if self.cells.len() < cells.end {
            self.cells.resize(cells.end, Cell::default());
        }
        for index in cells {
            let cell = &mut self.cells[index];
            let writer = cell.write.filter(is_unordered);
            let may_meet = |other: &Mark| {
                ![other, &own].iter().all(|mark| mark.is_by_data) || !other.may_be_picked && !own.may_be_picked
            };
            let rival = if let TouchKind::Read(_) = own.touch.kind {
                let [latest, other] = cell.reads.map(|read| read.filter(|read| read.clock.group == clock.group));
                let displaces = |latest: &Mark| {
                    latest.item != own.item && (!is_neighbour(latest) || other.as_ref().is_none_or(is_neighbour))
                };
                cell.reads = [Some(own), latest.filter(displaces).or(other)];
                writer.filter(|write| !cell.is_agreed && !is_atomic(write.touch) && may_meet(write))
            } else {
                let readers =
                    cell.reads.into_iter().flatten().filter(|read| !is_atomic(own.touch) && is_unordered(read));
                let reader = readers.filter(may_meet).min_by_key(is_neighbour);
                let conflicts = |write: &Mark| match (is_atomic(write.touch), is_atomic(own.touch)) {
                    (true, true) => false,
                    (false, false) => !write.is_by_data && !own.is_by_data && differ(*write, own, position),
                    _ => may_meet(write),
                };
                // Each later atomic still has to be held against a plain write.
                if is_atomic(own.touch)
                    && cell.write.is_some_and(|write| write.clock.group == clock.group && !is_atomic(write.touch))
                {
                    writer
                        .filter(conflicts)
                        .into_iter()
                        .for_each(|earlier| self.note(earlier, own, is_neighbour(&earlier)));
                    continue;
                }
                let is_rewritten =
                    cell.write.is_some_and(|write| write.clock.group == clock.group && write.item != own.item);
                (cell.write, cell.is_agreed) =
                    (Some(own), is_rewritten && writer.is_some_and(|write| std::ptr::eq(write.touch, own.touch)));
                reader.or(writer.filter(conflicts))
            };
            if let Some(earlier) = rival {
                self.note(earlier, own, is_neighbour(&earlier));
            }
        }
    }

    fn note(&mut self, earlier: Mark, later: Mark, is_within_sub_group: bool) {
        let deed = |mark: Mark| Deed::of(mark.touch, mark.item.into(), mark.offset);
        let slot = if is_within_sub_group { &mut self.within_sub_group } else { &mut self.across };
        slot.get_or_insert_with(|| {
            let shared = earlier.touch.conditions.iter().zip(&later.touch.conditions).take_while(|(a, b)| a == b);
            let common_conditions = shared.map(|(&condition, _)| condition).collect();
            let race = Race { earlier: deed(earlier), later: deed(later), is_within_sub_group, common_conditions };
            Found::at(Fault::Race(race), &[earlier.touch, later.touch])
        });
    }

    pub fn finish(self) -> Option<Found> {
        self.across.or(self.within_sub_group)
    }
}
