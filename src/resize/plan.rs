//! Which numbers to change together. A plan is only a guess until it has been tried.

use super::survey::Sighted;
use super::{Case, Obstacle};
use crate::analysis::Amendment;
use crate::facts::{Literal, UNBOUNDED};
use crate::order::Order;
use crate::report::Excess;
use crate::source::Span;
use crate::syntax::{Lexeme, Lexer};

/// A group is kept a multiple of this many work-items, where it was one.
const WARP: i128 = 32;

#[derive(Clone)]
pub struct Plan {
    /// Those of the group's size come first.
    pub amendments: Vec<Amendment>,
    pub shape: [i128; 3],
}

/// The numbers that make a group smaller.
struct Core {
    changes: Vec<(Literal, i128)>,
    shape: [i128; 3],
}

/// Other numbers that may stand for the group's size.
#[derive(Default)]
struct Ties {
    /// The tile that a grid is counted in, and its round-up.
    tiles: Vec<(Literal, i128)>,
    /// A constant count of groups, which grows as they shrink.
    counts: Vec<(Literal, i128)>,
    /// Those in the kernel, its template arguments and its local memory.
    inner: Vec<(Literal, i128)>,
    /// Those of them that the launch itself spells. `reduce<1024>` may be tied where its `if (size >= 512)` is not.
    given: Vec<(Literal, i128)>,
}

fn smaller(size: i128, times: i128) -> i128 {
    if size % times == 0 { size / times } else { 1 << (size / times).max(1).ilog2() }
}

/// The least whole factor that brings a size within a limit, and leaves whole warps.
fn factor_to_fit(size: i128, most: i128) -> i128 {
    let least = (size + most - 1) / most.max(1);
    let divides = |&times: &i128| size % times == 0 && (size % WARP != 0 || size / times % WARP == 0 || most < WARP);
    (least..=4 * least).find(divides).unwrap_or(least)
}

/// The ways to share a factor out among the axes, with those that change less first.
fn splits(shape: [i128; 3], excess: Excess) -> Vec<[i128; 3]> {
    let (items, only) =
        (shape.iter().product::<i128>(), |axis, times| std::array::from_fn(|own| if own == axis { times } else { 1 }));
    let most = match excess {
        Excess::Axis(axis, most) => return vec![only(axis, factor_to_fit(shape[axis], most.into()))],
        Excess::Items(most) => i128::from(most),
        Excess::Bytes(times) => (items / i128::from(times.next_power_of_two())).max(1),
    };
    if let Some(axis) = (0..3).find(|&axis| shape[axis] == items) {
        return vec![only(axis, factor_to_fit(items, most))];
    }
    // Halves the longest of some axes until the group fits.
    let halving = |axes: &[usize]| {
        let mut times = [1; 3];
        let left = |times: [i128; 3], axis: usize| smaller(shape[axis], times[axis]);
        while (0..3).map(|axis| left(times, axis)).product::<i128>() > most {
            times[*axes.iter().filter(|&&axis| left(times, axis) > 1).max_by_key(|&&axis| left(times, axis))?] *= 2;
        }
        Some(times)
    };
    let mut ways = Vec::from_iter([&[1, 2][..], &[0, 1, 2], &[0]].into_iter().filter_map(halving));
    ways.dedup();
    ways
}

/// The ways to make one axis some times smaller, each by one number.
fn changes_on(literals: &[Literal], size: i128, times: i128) -> Vec<Vec<(Literal, i128)>> {
    let (wanted, own) = (smaller(size, times), literals.iter().copied());
    let whole = Vec::from_iter(own.clone().filter(|it| it.value == size).map(|it| (it, wanted)));
    if !whole.is_empty() {
        return vec![whole];
    }
    let new_value = |&Literal { value, .. }: &Literal| match () {
        // `1 << 10`
        () if value < 31 && 1 << value == size && size > WARP => Some(wanted.ilog2().into()),
        // `TILE * TILE`
        () if literals.len() == 1 && value * value == size => {
            Some(smaller(value, 1 << (times as u128).next_power_of_two().ilog2().div_ceil(2)))
        }
        () => Some(value / times).filter(|_| size % value == 0 && value % times == 0),
    };
    let mut factors = Vec::from_iter(own.filter_map(|literal| Some((literal, new_value(&literal)?))));
    factors.order_by(|(literal, _)| (literal.value == WARP, -literal.value));
    factors.into_iter().map(|change| vec![change]).collect()
}

fn cores(own: &Sighted, excess: Excess) -> Vec<Core> {
    let mut cores = Vec::<Core>::new();
    for times in splits(own.shape, excess) {
        let axes = (0..3).filter(|&axis| times[axis] > 1);
        let ways = Vec::from_iter(axes.map(|axis| changes_on(&own.block[axis].literals, own.shape[axis], times[axis])));
        let alternatives = if let [only] = &ways[..] { only.len() } else { 1 };
        for choice in 0..alternatives {
            let Some(parts) = ways.iter().map(|way| way.get(choice)).collect::<Option<Vec<_>>>() else { continue };
            let mut changes = Vec::from_iter(parts.into_iter().flatten().copied());
            // One number may size two axes, and then shrinks both.
            let times_of = |literal: Literal| {
                let axes = (0..3).filter(|&axis| own.block[axis].literals.contains(&literal));
                let all = axes.clone().map(|axis| times[axis]).product::<i128>() as u128;
                1 << all.next_power_of_two().ilog2().div_ceil(axes.count().max(1) as u32)
            };
            let is_shared = |it: Literal| own.block.iter().filter(|axis| axis.literals.contains(&it)).count() > 1;
            for (literal, new) in changes.iter_mut().filter(|(literal, _)| is_shared(*literal)) {
                *new = smaller(literal.value, times_of(*literal));
            }
            changes.dedup();
            if cores.iter().all(|core| core.changes != changes) {
                cores.push(Core { shape: shape_under(own, &changes), changes });
            }
        }
    }
    cores
}

/// A launch's shape under some changes, as far as each axis is a product of its numbers.
fn shape_under(launch: &Sighted, changes: &[(Literal, i128)]) -> [i128; 3] {
    std::array::from_fn(|axis| {
        let (size, literals) = (launch.shape[axis], &launch.block[axis].literals);
        match changes.iter().find(|(literal, _)| literals.contains(literal)) {
            Some(&(Literal { value, .. }, new)) if size % value != 0 && value < 31 && 1 << value == size => 1 << new,
            Some(&(Literal { value, .. }, new)) if literals.len() == 1 && value * value == size => new * new,
            Some(&(Literal { value, .. }, new)) => (size * new / value).max(1),
            None => size,
        }
    })
}

impl Ties {
    fn add(&mut self, launch: &Sighted, shape: [i128; 3]) {
        let (items, new_items) = (launch.shape.iter().product::<i128>(), shape.iter().product::<i128>());
        let is_flat_grid = launch.divisors[1..].iter().all(Vec::is_empty) && launch.divisors[0].contains(&items);
        let standing_for = |literals: &[Literal], old: i128, new: i128| {
            let tied = |&literal: &Literal| match old - literal.value {
                0 => Some((literal, new)),
                1 if old > 2 => Some((literal, new - 1)),
                _ => None,
            };
            Vec::from_iter(literals.iter().filter(|_| old != new && new > 1).filter_map(tied))
        };
        for (axis, grid) in launch.grid.iter().enumerate() {
            let (old, new) =
                if is_flat_grid && axis == 0 { (items, new_items) } else { (launch.shape[axis], shape[axis]) };
            let (times, divisors) = (old / new.max(1), &launch.divisors[axis]);
            if launch.has_global_range || !divisors.is_empty() {
                self.tiles.extend(standing_for(&grid.literals, old, new));
            }
            // A tile may be some elements for each work-item, or one for each warp.
            let others = divisors.iter().filter(|&&tile| tile != old && (tile % old == 0 || tile * WARP == old));
            let scaled = others.filter(|&&tile| times > 1 && tile % times == 0);
            self.tiles.extend(scaled.flat_map(|&tile| standing_for(&grid.literals, tile, tile / times)));
            let is_own = |it: &&Literal| launch.block.iter().all(|axis| !axis.literals.contains(it));
            let is_factor = |it: &&Literal| launch.counts[axis].map_or(it.value > 1, |count| count % it.value == 0);
            let count = grid.literals.iter().filter(is_own).filter(is_factor).max_by_key(|literal| literal.value);
            self.counts.extend(count.filter(|_| times > 1 && divisors.is_empty()).map(|&it| (it, it.value * times)));
        }
        let sizes = launch.shape.into_iter().zip(shape).chain([(items, new_items), (items / 2, new_items / 2)]);
        let inner = Vec::from_iter(sizes.flat_map(|(old, new)| standing_for(&launch.inner, old, new)));
        self.given.extend(inner.iter().filter(|(literal, _)| launch.launch.contains(literal.span)));
        self.inner.extend(inner);
    }
}

impl Case<'_, '_> {
    /// The plans for each core in turn, which are worked out only when they are wanted.
    pub(super) fn plans<'p>(&'p self, own: &'p Sighted) -> impl Iterator<Item = Result<Vec<Plan>, Obstacle>> + 'p {
        let is_bounded = !own.shape.contains(&UNBOUNDED);
        let cores = if is_bounded { cores(own, self.excess) } else { Vec::new() };
        cores.into_iter().map(|core| self.plans_with(&core)).chain(std::iter::once_with(|| Ok(self.clamps(own))))
    }

    fn plans_with(&self, core: &Core) -> Result<Vec<Plan>, Obstacle> {
        let mut ties = Ties::default();
        for launch in self.survey_of(&Vec::from_iter(core.changes.iter().map(|&(literal, _)| literal)))?.iter() {
            let shape = shape_under(launch, &core.changes);
            if shape != launch.shape {
                ties.add(launch, shape);
            }
        }
        for changes in [&mut ties.inner, &mut ties.given] {
            changes.order_by(|(literal, _)| self.shop.sources.order(literal.span));
        }
        let Ties { tiles, counts, inner, given } = &ties;
        let mut plans = Vec::<Plan>::new();
        for parts in
            [&[tiles][..], &[tiles, given], &[tiles, inner], &[tiles, counts], &[], &[tiles, counts, inner], &[inner]]
        {
            let mut changes = Vec::<(Literal, i128)>::new();
            for &change in core.changes.iter().chain(parts.iter().copied().flatten()) {
                if changes.iter().all(|(other, _)| *other != change.0) {
                    changes.push(change);
                }
            }
            let amendments = Vec::from_iter(changes.into_iter().map(|(it, new)| Amendment::Number(it, new)));
            if plans.iter().all(|plan| plan.amendments != amendments) {
                plans.push(Plan { amendments, shape: core.shape });
            }
        }
        Ok(plans)
    }

    /// Holds a size that is no one number to the limit: where it is read, where it is last set, or at the launch.
    fn clamps(&self, own: &Sighted) -> Vec<Plan> {
        let (Excess::Items(most), [_, 1, 1]) = (self.excess, own.shape) else { return Vec::new() };
        let is_one_number = own.block[0].literals.iter().any(|literal| literal.value == own.shape[0]);
        let has_several = own.block[0].literals.iter().any(|it| it.value > most.into() && it.value != own.shape[0]);
        if !has_several && (is_one_number || !own.is_from_input) {
            return Vec::new();
        }
        let values = Vec::from_iter(own.block[0].variables.iter().filter_map(|&span| self.assigned_value(span)));
        let mut places = Vec::from_iter(values.last().into_iter().chain(values.first()).copied());
        places.dedup();
        places.push(own.block_span);
        let plan = |place| Plan { amendments: vec![Amendment::Clamp(place, most.into())], shape: [most.into(), 1, 1] };
        places.into_iter().map(plan).collect()
    }

    /// The `value` of `name = value`.
    fn assigned_value(&self, assignment: Span) -> Option<Span> {
        let text = self.shop.sources.snippet(assignment);
        let mut lexemes = Lexer::new(text).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline));
        let ((Lexeme::Word, _), (_, sign), (_, value)) = (lexemes.next()?, lexemes.next()?, lexemes.next()?) else {
            return None;
        };
        (&text[sign] == "=").then_some(Span { start: assignment.start + value.start as u32, ..assignment })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_stays_whole_warps() {
        let fitted = |size, most| smaller(size, factor_to_fit(size, most));
        assert_eq!([1024, 768, 384, 288, 1000].map(|size| fitted(size, 256)), [256, 256, 192, 96, 250]);
        assert_eq!(fitted(257, 256), 128);
    }

    #[test]
    fn the_rows_of_a_tile_go_before_its_columns() {
        assert_eq!(splits([32, 32, 1], Excess::Items(256)), [[1, 4, 1], [2, 2, 1], [4, 1, 1]]);
        assert_eq!(splits([1, 1, 256], Excess::Axis(2, 64)), [[1, 1, 4]]);
    }
}
