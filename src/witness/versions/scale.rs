//! Cuts both versions of a large launch down alike, so that they can be run whole and still do the same work.

use rustc_hash::FxHashMap;

use crate::domain::{Node, Term};
use crate::facts::trace::Rounds;
use crate::limits::resize::{GRID_ITEMS, SAMPLED_ROUNDS, WHOLE_GROUPS, WHOLE_ROUNDS};
use crate::witness::Subject;
use crate::witness::column::{Column, Source};
use crate::witness::strides::bound_in;
use crate::witness::values::Values;

/// One version of a launch, as it is run.
#[derive(Clone, Default)]
pub struct Shape {
    pub sizes: [i64; 3],
    pub counts: [i64; 3],
    /// The most rounds of each loop that can be counted, by its symbol.
    pub rounds: FxHashMap<Term, usize>,
}

impl Shape {
    pub fn of(subject: Subject, host: &mut Values) -> Option<Self> {
        let mut numbers = |axes: [Term; 3]| {
            let [x, y, z] = axes.map(|axis| host.number(axis).filter(|&size| size > 0));
            Some([x?, y?, z?])
        };
        let (sizes, counts) = (numbers(subject.instance.block.axes)?, numbers(subject.instance.grid.axes)?);
        Some(Self { sizes, counts, rounds: FxHashMap::default() })
    }

    pub fn group_items(&self) -> i64 {
        product(self.sizes)
    }

    pub fn groups(&self) -> i64 {
        product(self.counts)
    }

    pub fn items(&self) -> i64 {
        self.group_items().saturating_mul(self.groups())
    }

    /// That of the work-item at a position, when they are counted group by group.
    pub fn global_id(&self, item: i64) -> [i64; 3] {
        let (group, local) = (item / self.group_items(), item % self.group_items());
        [0, 1, 2].map(|axis| along(self.counts, axis, group) * self.sizes[axis] + along(self.sizes, axis, local))
    }

    /// Tells the values of a run what its grid is.
    pub fn impose(&self, subject: Subject, values: &mut Values) {
        let own = subject.kernel.trace.counts.unwrap_or(subject.instance.grid.axes);
        for (axis, &count) in self.counts.iter().enumerate() {
            let is_size = subject.instance.block.axes.contains(&subject.instance.grid.axes[axis]);
            let of_host = Some(subject.instance.grid.axes[axis]).filter(|_| !is_size);
            for term in of_host.into_iter().chain([own[axis]]) {
                values.set(term, Column::same(count, Source::Code), 0);
            }
        }
    }
}

/// One coordinate of a position in a box, where x varies fastest.
fn along(extents: [i64; 3], axis: usize, position: i64) -> i64 {
    position / extents[..axis].iter().product::<i64>() % extents[axis]
}

fn product(axes: [i64; 3]) -> i64 {
    axes.into_iter().fold(1, i64::saturating_mul)
}

/// How many times as large a count has become, give or take its rounding.
fn growth(before: i64, after: i64) -> Option<i64> {
    let times = (after.saturating_add(before / 2) / before).max(1);
    let slack = if times == 1 { 0 } else { times.saturating_mul(2) - 1 };
    (after.abs_diff(before.checked_mul(times)?) <= slack as u64).then_some(times)
}

/// Shrinks two grids in proportion. Returns whether it did, or `None` if they have none.
pub fn cut_grids([before, after]: &mut [Shape; 2]) -> Option<bool> {
    let is_small = before.groups() <= WHOLE_GROUPS && before.items().max(after.items()) <= GRID_ITEMS;
    if is_small {
        return Some(false);
    }
    for axis in 0..3 {
        let times = growth(before.counts[axis], after.counts[axis])?;
        // Two groups show where one ends and the next begins. A count that grows has two in the edited version.
        before.counts[axis] = before.counts[axis].min(if times == 1 { 2 } else { 1 });
        after.counts[axis] = before.counts[axis] * times;
    }
    (before.items().max(after.items()) <= GRID_ITEMS).then_some(true)
}

/// The `n` of `i < n && !found`.
fn bound(subject: Subject, rounds: &Rounds) -> Option<Term> {
    let terms = &subject.facts.terms;
    let Node::Not(test) = terms.node(rounds.ends?) else { return None };
    terms.conjuncts(&[test]).into_iter().find_map(|part| bound_in(subject, rounds, part))
}

/// Gives each long loop fewer rounds, in proportion to those that its first work-item has in each version.
pub fn cut_loops(subject: Subject, shapes: &mut [Shape; 2], mut values: [Values; 2]) {
    let (kernel, zero) = (subject.kernel, Column::same(0, Source::Code));
    for (shape, values) in shapes.iter().zip(&mut values) {
        shape.impose(subject, values);
        let ids = kernel.ids.local.into_iter().chain(kernel.ids.group).chain([kernel.ids.lane, kernel.ids.sub_group]);
        ids.chain(kernel.trace.loops().map(|rounds| rounds.count)).for_each(|id| values.set(id, zero.clone(), 0));
    }
    for rounds in kernel.trace.loops() {
        let count = |values: &mut Values| {
            let (start, step) = rounds.counter?;
            let distance = values.number(bound(subject, rounds)?)?.checked_sub(values.number(start)?)?;
            Some(u64::try_from(distance).ok()?.div_ceil(values.number(step).filter(|&step| step > 0)? as u64) as i64)
        };
        let most = match values.each_mut().map(count) {
            [Some(before), Some(after)] if before > WHOLE_ROUNDS => match growth(before, after) {
                Some(times) => [SAMPLED_ROUNDS, SAMPLED_ROUNDS.saturating_mul(times as usize)],
                // A loop over one tile is as much shorter as the loop over the tiles is longer.
                None => [before, after].map(|count| count as usize + 1),
            },
            [Some(before), Some(after)] => [before, after].map(|count| count as usize + 1),
            _ => continue,
        };
        shapes.iter_mut().zip(most).for_each(|(shape, most)| _ = shape.rounds.insert(rounds.count, most));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(before: (i64, i64), after: (i64, i64)) -> Option<[i64; 2]> {
        let shape = |(count, size)| Shape { sizes: [size, 1, 1], counts: [count, 1, 1], ..Shape::default() };
        let mut shapes = [shape(before), shape(after)];
        cut_grids(&mut shapes).map(|_| shapes.map(|shape| shape.counts[0]))
    }

    #[test]
    fn grids_keep_their_proportion() {
        assert_eq!(cut((3907, 1024), (15625, 256)), Some([1, 4]));
        assert_eq!(cut((2048, 1024), (2048, 256)), Some([2, 2]));
        assert_eq!(cut((3, 1024), (11, 256)), Some([3, 11]));
        assert_eq!(cut((2048, 1024), (3000, 256)), None);
        assert_eq!(cut((2048, 1024), (1024, 256)), None);
    }
}
