//! Whether a port's ranges cover what the original's did.

use std::cmp::Ordering;

use super::Side;
use super::form::{Form, Sample};
use super::inputs::{Trial, trials};
use super::walk::Walk;
use crate::atom::Atom;
use crate::order::Order;

/// The best come first. Where a launch is reached in several ways, the best match of any two counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Same,
    /// Its ranges and its ids both have the axes in another order. `keeps_lanes` is whether the same one runs fastest.
    Mirrored {
        keeps_lanes: bool,
    },
    /// Its ranges differ, and it writes the same elements as far as we see.
    Retuned,
    /// Its ranges differ, and its kernel may make up for that.
    Reworked,
    /// Its ranges have the axes in another order, and its ids do not.
    UnreversedRanges,
    /// It reads an id along another axis than its ranges have.
    OtherIds,
    /// Its global range is the original's count of groups.
    GroupsAsRange,
    /// Its global range is the count of elements, which the original rounded up.
    ElementsAsRange,
    OtherCount,
    OtherShape,
}

/// What is known of two launches' ranges.
#[derive(Clone, Copy)]
pub struct Ranges {
    pub reach: Reach,
    pub sizes: [[i128; 3]; 2],
    /// `None` where the inputs could not be matched.
    pub trial: Option<Trial>,
}

/// One launch's ranges, with how its kernel walks them.
#[derive(Clone, Copy)]
struct View {
    sizes: [i128; 3],
    counts: Option<[i128; 3]>,
    walk: Option<Walk>,
}

/// A group's size along an axis, and how many groups there are.
type Axis = (i128, Option<i128>);

impl View {
    fn axis(&self, axis: usize) -> Axis {
        (self.sizes[axis], self.counts.map(|counts| counts[axis]))
    }

    fn used_axes(&self) -> Vec<usize> {
        let reads_group = |axis| self.counts.is_none() && self.walk.is_some_and(|walk| walk.reads_group_id(axis));
        let is_used = |&axis: &usize| self.sizes[axis] > 1 || self.axis(axis).1 > Some(1) || reads_group(axis);
        (0..3).filter(is_used).collect()
    }

    /// The used axes, from that along which elements lie closest.
    fn walked_axes(&self) -> Option<Vec<usize>> {
        let used = self.used_axes();
        if used.len() < 2 { Some(used) } else { self.walk?.in_order(used) }
    }

    fn extents(&self, axes: &[usize]) -> Vec<Axis> {
        axes.iter().map(|&axis| self.axis(axis)).collect()
    }

    /// How many of its ids vary and are never read.
    fn unread_ids(&self) -> Option<usize> {
        let walk = self.walk.filter(|walk| walk.is_complete)?;
        let local = (0..3).filter(|&axis| self.sizes[axis] > 1 && !walk.reads_local_id(axis));
        Some(local.chain((0..3).filter(|&axis| self.axis(axis).1 > Some(1) && !walk.reads_group_id(axis))).count())
    }
}

fn is_shuffle_of(mut one: [i128; 3], mut other: [i128; 3]) -> bool {
    one.order();
    other.order();
    one == other
}

/// Whether two axes have the same work-items, but for how they round up.
fn span_alike((old_size, old): Axis, (new_size, new): Axis) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return false };
    let holds_all = (old - 1) * old_size < new * new_size && (new - 1) * new_size < old * old_size;
    old * old_size == new * new_size || holds_all && old != new
}

/// Judges ranges that have the same numbers, in whatever order.
fn of_same_numbers(before: View, after: View) -> Reach {
    let is_in_place = (before.sizes, before.counts) == (after.sizes, after.counts);
    let fault = if is_in_place { Reach::OtherIds } else { Reach::UnreversedRanges };
    // A kernel that leaves its lanes to a library, as to `joint_matrix`, reads no local id.
    let leaves_lanes = before.walk.zip(after.walk).is_some_and(|(old, new)| {
        is_in_place && old.axes_asked == new.axes_asked && !(0..3).any(|axis| new.reads_local_id(axis))
    });
    if before.unread_ids() == Some(0) && after.unread_ids() > Some(0) && !leaves_lanes {
        return fault;
    }
    let keeps_lanes = before.extents(&before.used_axes()) == after.extents(&after.used_axes());
    match (before.walked_axes(), after.walked_axes()) {
        (Some(old), Some(new)) if old.len() == new.len() && before.extents(&old) != after.extents(&new) => fault,
        _ if is_in_place => Reach::Same,
        (Some(old), Some(new)) if old.len() == new.len() => Reach::Mirrored { keeps_lanes },
        _ if keeps_lanes => Reach::Mirrored { keeps_lanes },
        _ => Reach::Reworked,
    }
}

/// Whether every axis spans the same elements in groups of another size.
fn is_retuned(before: View, after: View) -> bool {
    let (old, new) = match (before.walked_axes(), after.walked_axes()) {
        (Some(old), Some(new)) if old.len() == new.len() => (old, new),
        _ => (vec![0, 1, 2], vec![0, 1, 2]),
    };
    let is_seamless = |view: View, axis: usize| view.walk?.is_seamless(axis, view.sizes[axis]);
    old.into_iter().zip(new).all(|(old, new)| {
        let keeps_old_tile = is_seamless(before, old) == Some(true) && is_seamless(after, new) == Some(false);
        before.axis(old) == after.axis(new) || span_alike(before.axis(old), after.axis(new)) && !keeps_old_tile
    })
}

/// Whether about as many work-items lie along another number of axes.
fn is_reshaped(before: View, after: View) -> bool {
    let items = |view: View| Some(view.counts?.into_iter().chain(view.sizes).fold(1, i128::saturating_mul));
    let is_enough =
        items(before).zip(items(after)).is_some_and(|(old, new)| (old / 2..old.saturating_mul(2)).contains(&new));
    before.used_axes().len() != after.used_axes().len() && is_enough
}

fn of_views(before: View, after: View) -> Reach {
    let counts = before.counts.zip(after.counts);
    let has_same_numbers = is_shuffle_of(before.sizes, after.sizes) && counts.is_none_or(|(a, b)| is_shuffle_of(a, b));
    let of_order = has_same_numbers.then(|| of_same_numbers(before, after));
    let walks = before.walk.zip(after.walk);
    match of_order {
        Some(reach @ (Reach::Same | Reach::Mirrored { .. } | Reach::OtherIds)) => reach,
        _ if is_retuned(before, after) => Reach::Retuned,
        Some(reach) => reach,
        None if counts.is_some() && after.walk.is_some_and(|walk| walk.strides) => Reach::Retuned,
        None if is_reshaped(before, after) || before.walk.is_some_and(|walk| walk.strides) => Reach::Reworked,
        None if before.sizes == after.sizes => Reach::OtherCount,
        None if counts.is_none() || walks.is_none_or(|(old, new)| new.may_do_more_than(&old)) => Reach::Reworked,
        None => Reach::OtherShape,
    }
}

/// Whether the port would be right, were its global range a count of groups.
fn has_groups_as_range(Trial { before, after, .. }: &Trial) -> bool {
    let is_count = |axis: usize| {
        let (old, new) =
            ((before.sizes[axis], Some(before.counts[axis])), (after.sizes[axis], Some(after.work_items[axis])));
        old.1 == new.1 || span_alike(old, new)
    };
    let is_short = |axis: usize| after.sizes[axis] > 1 && after.work_items[axis] < before.work_items[axis];
    (0..3).all(is_count) && (0..3).any(is_short)
}

fn has_elements_as_range(Trial { before, after, .. }: &Trial) -> bool {
    let is_rounded_up =
        |axis: usize| (0..before.sizes[axis]).contains(&(before.work_items[axis] - after.work_items[axis]));
    !after.is_whole() && (0..3).all(is_rounded_up)
}

/// The original may start more work-items than its own guard lets through.
fn drops_only_idle_items(Trial { before, after, .. }: &Trial) -> bool {
    let is_enough = |axis: usize| match after.work_items[axis].cmp(&before.work_items[axis]) {
        Ordering::Less => before.meets_guard[axis] && after.meets_guard[axis],
        Ordering::Equal => true,
        Ordering::Greater => false,
    };
    before.work_items != after.work_items && (0..3).all(is_enough)
}

/// Judges the original's counts of groups in another order, by the variables that both kernels set from a group's id.
fn of_exchanged_counts(original: &Form, port: &Form, Trial { before, after, .. }: &Trial) -> Option<Reach> {
    let axis_in = |form: &Form, name| form.id_names.iter().find(|it| it.0 == name).map(|it| it.1);
    let axes_of = |&(name, _): &(Atom, usize)| axis_in(original, name).zip(axis_in(port, name));
    let axes = Vec::from_iter(original.id_names.iter().filter_map(axes_of));
    let is_shuffle = before.counts != after.counts && is_shuffle_of(before.counts, after.counts);
    let has_gone_elsewhere = |&(old, new): &(usize, usize)| {
        let count = before.counts[old];
        // Groups of another size change the counts of tiles, and no other.
        let is_untiled = count > 1 && before.sizes[old] == 1 && after.sizes[new] == 1;
        count != after.counts[new] && (is_shuffle || is_untiled && after.counts.contains(&count))
    };
    if axes.iter().any(has_gone_elsewhere) {
        return Some(Reach::UnreversedRanges);
    }
    let is_named = |axis: usize| before.counts[axis] == 1 || axes.iter().any(|&(old, _)| old == axis);
    (is_shuffle && before.sizes == after.sizes && (0..3).all(is_named)).then_some(Reach::Mirrored { keeps_lanes: true })
}

/// What some trials show, with the one that shows it.
fn of_trials(original: &Form, port: &Form, trials: &[Trial]) -> Option<(Trial, Reach)> {
    let &first = trials.first()?;
    if !port.is_written_in_groups && trials.iter().all(has_groups_as_range) {
        return Some((first, Reach::GroupsAsRange));
    }
    if !port.is_written_in_groups && has_elements_as_range(&first) {
        return Some((first, Reach::ElementsAsRange));
    }
    if let Some(reach) = of_exchanged_counts(original, port, &first) {
        return Some((first, reach));
    }
    let view = |it: Sample, form: &Form| View { sizes: it.sizes, counts: Some(it.counts), walk: form.walk };
    let &whole = trials.iter().find(|trial| trial.after.is_whole())?;
    match of_views(view(whole.before, original), view(whole.after, port)) {
        Reach::OtherCount | Reach::OtherShape if drops_only_idle_items(&whole) => Some((whole, Reach::Retuned)),
        reach => Some((whole, reach)),
    }
}

fn of_forms(original: &Form, port: &Form) -> Option<Ranges> {
    let mut all = Vec::from_iter(trials(original, port));
    if all.iter().any(|trial| !trial.is_doubtful) {
        all.retain(|trial| !trial.is_doubtful);
    }
    let (trial, reach) = of_trials(original, port, &all)?;
    // The other slips show the original's own numbers, which no chance would give.
    let is_other = matches!(reach, Reach::Reworked | Reach::ElementsAsRange | Reach::OtherCount | Reach::OtherShape);
    if trial.is_doubtful && is_other || reach == Reach::UnreversedRanges && trial.may_exchange_counts() {
        return None;
    }
    Some(Ranges { reach, sizes: [trial.before.sizes, trial.after.sizes], trial: Some(trial) })
}

impl Ranges {
    pub fn of(original: &Side, port: &Side) -> Option<Self> {
        let sampled = original.forms.iter().flat_map(|old| port.forms.iter().filter_map(move |new| of_forms(old, new)));
        let by_shape = Self::of_shapes(original, port);
        // A form with the matching shape may be one that was not kept.
        let has_other_match = |it: &Self| {
            it.reach > Reach::Retuned
                && it.sizes[0] != it.sizes[1]
                && by_shape.is_some_and(|it| it.reach == Reach::Same)
        };
        sampled.filter(|it| !has_other_match(it)).min_by_key(|ranges| ranges.reach).or(by_shape)
    }

    fn of_shapes(original: &Side, port: &Side) -> Option<Self> {
        let views = |side: &Side| {
            let walk = side.forms.iter().find_map(|form| form.walk);
            Some(Vec::from_iter(side.shapes()?.iter().map(|it| View { sizes: it.map(i128::from), counts: None, walk })))
        };
        let (before, after) = (views(original)?, views(port)?);
        let judged =
            |old: View, new: View| Self { reach: of_views(old, new), sizes: [old.sizes, new.sizes], trial: None };
        before.iter().flat_map(|&old| after.iter().map(move |&new| judged(old, new))).min_by_key(|ranges| ranges.reach)
    }
}
