//! How a kernel's ids lead to the elements that it writes.

use super::body::is_read;
use crate::domain::{Chosen, Depends, Formula};
use crate::facts::{Access, Facts, Instance, Kernel, Memory};
use crate::limits::rules::COMPARED_ACCESSES;
use crate::order::Order;

#[derive(Clone, Copy)]
pub struct Walk {
    /// How far an index moves for the next work-item along each axis, and for the next group, on some large input.
    item_steps: [i128; 3],
    group_steps: [i128; 3],
    ids_read: Depends,
    pub axes_asked: [bool; 3],
    /// The axes that the launch makes 1 long, in its groups and in its grid.
    flat_axes: [[bool; 3]; 2],
    is_read: bool,
    stores: usize,
    has_loops: bool,
    /// It loops on by the size of the whole grid.
    pub strides: bool,
    pub is_complete: bool,
}

/// The steps of one index, for the local ids and then the group's.
fn steps_of(facts: &Facts, kernel: &Kernel, access: &Access) -> [[i128; 3]; 2] {
    /// Any will do that is larger than a tile.
    const EXTENT: i128 = 1031;
    let (formula, ids) = (Formula::of(&facts.terms, [access.index]), [kernel.ids.local, kernel.ids.group]);
    let start = |symbol| match facts.terms.range(symbol) {
        _ if facts.terms.depends(symbol).intersects(Depends::WORK_ITEM | Depends::GROUP | Depends::LOOP) => (symbol, 0),
        range => (symbol, EXTENT.clamp(range.low, range.high)),
    };
    let origin = Chosen::from_iter(formula.symbols().map(start));
    let step = |id| {
        let mut moved = origin.clone();
        *moved.get_mut(&id)? = 1;
        Some((formula.value(access.index, &moved)? - formula.value(access.index, &origin)?).abs())
    };
    ids.map(|axes| axes.map(|id| step(id).unwrap_or(0)))
}

impl Walk {
    pub fn of(facts: &Facts, instance: &Instance, kernel: &Kernel) -> Self {
        let global = kernel.accesses().filter(|access| access.memory != Memory::Local);
        let (stores, loads): (Vec<_>, Vec<_>) = global.partition(|access| access.is_store);
        let steps = stores.iter().chain(&loads).take(COMPARED_ACCESSES).map(|access| steps_of(facts, kernel, access));
        // The first of those that the most ids lead to.
        let best = steps.min_by_key(|steps| steps.as_flattened().iter().filter(|&&step| step == 0).count());
        let [item_steps, group_steps] = best.unwrap_or_default();
        let has_loops = !kernel.loop_heads.is_empty() || kernel.loops().next().is_some();
        Self {
            item_steps,
            group_steps,
            ids_read: kernel.ids_read,
            axes_asked: kernel.axes_asked,
            flat_axes: [&instance.block, &instance.grid]
                .map(|size| size.axes.map(|it| facts.terms.value(it) == Some(1))),
            is_read: is_read(kernel),
            stores: stores.len(),
            has_loops,
            strides: has_loops && facts.knows_grid(instance, kernel),
            is_complete: kernel.is_complete(),
        }
    }

    /// Some axes, from that along which elements lie closest. `None` if an index does not tell.
    pub fn in_order(&self, mut axes: Vec<usize>) -> Option<Vec<usize>> {
        let step = |&axis: &usize| [self.item_steps[axis], self.group_steps[axis]].into_iter().find(|&step| step > 0);
        axes.order_by(step);
        let is_told = axes.windows(2).all(|two| step(&two[0]).is_some() && step(&two[0]) != step(&two[1]));
        Some(axes).filter(|_| is_told)
    }

    pub fn reads_local_id(&self, axis: usize) -> bool {
        self.ids_read.intersects(Depends::LOCAL_X.on_axis(axis) | Depends::LANE | Depends::SUB_GROUP_ID)
    }

    pub fn reads_group_id(&self, axis: usize) -> bool {
        self.ids_read.intersects(Depends::GROUP_X.on_axis(axis))
    }

    /// Whether it never reads an id that varies, and asks along an axis where that id is always 0.
    pub fn misses_an_id(&self) -> bool {
        let misses = |flat: [bool; 3], reads: fn(&Self, usize) -> bool| {
            (0..3).any(|axis| !flat[axis] && !reads(self, axis))
                && (0..3).any(|axis| flat[axis] && self.axes_asked[axis])
        };
        misses(self.flat_axes[0], Self::reads_local_id) || misses(self.flat_axes[1], Self::reads_group_id)
    }

    /// Whether it has several groups and reads no group's id, as another kernel does. It asks along no axis in vain.
    pub fn drops_group_id_of(&self, other: &Self) -> bool {
        let [reads_it, other_reads_it] = [self, other].map(|walk| walk.ids_read.intersects(Depends::GROUP));
        let has_groups = self.flat_axes[1].contains(&false);
        self.is_complete && has_groups && other_reads_it && !reads_it && !self.misses_an_id()
    }

    /// Whether its group lies along other axes than another kernel's, and it asks only along the rest. A linear id or a
    /// lane's does not make up for that.
    pub fn ignores_moved_group(&self, other: &Self) -> bool {
        let flat = self.flat_axes[0];
        let is_moved = (0..3).any(|axis| !flat[axis] && other.flat_axes[0][axis]);
        let asks_where_it_was = (0..3).any(|axis| self.axes_asked[axis] && !other.flat_axes[0][axis]);
        is_moved && asks_where_it_was && (0..3).all(|axis| flat[axis] || !self.axes_asked[axis])
    }

    /// Whether it asks along one more axis than another kernel does, where every id is 0.
    pub fn asks_in_vain_beside(&self, other: &Self) -> bool {
        let count = |walk: &Self| walk.axes_asked.iter().filter(|&&is_asked| is_asked).count();
        let is_in_vain =
            |axis: usize| self.axes_asked[axis] && !other.axes_asked[axis] && self.flat_axes.iter().all(|it| it[axis]);
        other.is_read && count(self) == count(other) + 1 && (0..3).any(is_in_vain)
    }

    /// Whether each group starts where the last one's work-items end.
    pub fn is_seamless(&self, axis: usize, size: i128) -> Option<bool> {
        let (item, group) = (self.item_steps[axis], self.group_steps[axis]);
        (item > 0 && group > 0).then(|| item.saturating_mul(size) == group)
    }

    /// Whether fewer work-items may do the work of another kernel's.
    pub fn may_do_more_than(&self, other: &Self) -> bool {
        !self.is_complete || self.has_loops || self.stores > other.stores
    }
}
