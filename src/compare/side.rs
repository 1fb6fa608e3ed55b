//! One launch, reduced to what can be compared with a launch of another program.

use std::collections::BTreeSet;

use ustr::Ustr;

use super::grid::{Grid, Sample};
use crate::domain::{Rounding, Term};
use crate::facts::{Barrier, Event, Facts, Instance, Kernel, LaneUse, Launch, Scope};
use crate::report::{Label, ListedLaunch};
use crate::source::{Sources, Span};

pub struct Side {
    pub listed: ListedLaunch,
    /// The name in `parallel_for<class name>`.
    pub tag: Option<Ustr>,
    /// The names in its kernel's text.
    pub words: BTreeSet<Ustr>,
    rank: usize,
    grid: Option<Grid>,
    /// Its grid is an extent divided by its own group size.
    is_tiled: bool,
    pub body: Option<Body>,
}

pub struct Body {
    pub local_bytes: Option<i128>,
    pub allocations: Vec<Label>,
    pub barriers: Vec<Label>,
    /// How many times a run met one, which counts those of a macro or a function at each use.
    pub barriers_passed: usize,
    pub uses_group_algorithms: bool,
    pub shuffle: Option<Span>,
    pub settles_sub_group_size: bool,
    pub is_complete: bool,
}

impl Body {
    fn shared_with(self, other: Self) -> Option<Self> {
        let local_bytes = self.local_bytes.filter(|&bytes| Some(bytes) == other.local_bytes);
        (self.barriers.len() == other.barriers.len()).then_some(Self { local_bytes, ..self })
    }
}

fn body(facts: &Facts, instance: &Instance, kernel: &Kernel) -> Body {
    let bytes = |bytes: Option<Term>| facts.terms.value(bytes?);
    // A barrier that follows another, or that ends the kernel, orders nothing.
    let (mut passed, mut has_accessed): (Vec<&Barrier>, _) = (Vec::new(), false);
    for event in &kernel.events {
        match event {
            Event::Barrier(barrier) if barrier.scope == Scope::Group && std::mem::take(&mut has_accessed) => {
                passed.push(barrier)
            }
            Event::Access(_) | Event::SharedAccess => has_accessed = true,
            _ => {}
        }
    }
    passed.pop_if(|last| !has_accessed && !last.is_nested);
    let mut barriers: Vec<Label> = Vec::new();
    for barrier in &passed {
        if barriers.iter().all(|other| other.span != barrier.span) {
            barriers.push(Label::new(barrier.span, "a barrier"));
        }
    }
    /// No device has narrower sub-groups.
    const FEWEST_LANES: i128 = 8;
    let needs_width = |(used, _): &(LaneUse, Span)| matches!(used, LaneUse::Shuffle { amount, width, .. } if facts.terms.range(*amount).high >= FEWEST_LANES && width.is_none_or(|width| facts.terms.range(width).high > FEWEST_LANES));
    Body {
        local_bytes: instance
            .allocations()
            .map(|each| bytes(each.bytes))
            .sum::<Option<i128>>()
            .filter(|_| kernel.is_complete()),
        allocations: instance
            .allocations()
            .map(|each| {
                Label::new(
                    each.span,
                    bytes(each.bytes).map_or_else(|| "local memory".to_owned(), |bytes| format!("{bytes} bytes")),
                )
            })
            .collect(),
        barriers,
        barriers_passed: passed.len(),
        uses_group_algorithms: kernel.uses_group_algorithms,
        shuffle: kernel.lane_uses().find(needs_width).map(|(_, span)| span),
        settles_sub_group_size: kernel.required_sub_group().is_some() || kernel.reads_sub_group_width,
        is_complete: kernel.is_complete(),
    }
}

impl Side {
    pub fn new(facts: &Facts, launch: &Launch, listed: ListedLaunch, sources: &Sources) -> Self {
        let instances = &launch.instances;
        // With several instances, a value is compared only where they all agree.
        let mut grids = instances.iter().map(|instance| Grid::of(facts, instance, sources));
        let grid = grids.next().flatten().filter(|first| grids.all(|other| other.as_ref() == Some(first)));
        let mut bodies = instances.iter().filter_map(|instance| Some(body(facts, instance, instance.kernel.as_ref()?)));
        let first = bodies.next().and_then(|first| bodies.try_fold(first, Body::shared_with));
        let is_tiled = |instance: &Instance| {
            (0..3).any(|axis| {
                facts
                    .tiling(instance, instance.grid.axes[axis], axis)
                    .is_some_and(|tiles| tiles.rounding == Rounding::Up)
            })
        };
        Self {
            listed,
            tag: instances.iter().find_map(|instance| instance.kernel_tag),
            words: instances.iter().flat_map(|instance| instance.words.iter().copied()).collect(),
            rank: instances.iter().find_map(|instance| instance.rank).unwrap_or(3),
            grid,
            is_tiled: instances.iter().all(is_tiled),
            body: first,
        }
    }

    /// Takes in what another run found of the same launch.
    pub fn merge(&mut self, other: Self) {
        self.tag = self.tag.or(other.tag);
        self.words.extend(other.words);
        self.grid = self.grid.take().filter(|own| Some(own) == other.grid.as_ref());
        self.is_tiled &= other.is_tiled;
        self.body = self.body.take().zip(other.body).and_then(|(own, its)| own.shared_with(its));
    }

    pub fn subject(&self) -> String {
        self.listed.kernel.as_ref().map_or_else(|| "the kernel".to_owned(), |name| format!("`{name}`"))
    }

    pub fn shapes(&self) -> Option<&[[u64; 3]]> {
        self.listed.work_group.shapes.as_deref()
    }

    /// The original's grid and this port's, for one input that both accept.
    pub fn grids(&self, original: &Self) -> Option<(Sample, Sample)> {
        original.grid.as_ref()?.shared_samples(self.grid.as_ref()?).find(|(_, port)| port.is_whole)
    }

    /// Whether this port's sizes are the original's with the order of the axes reversed.
    pub fn mirrors(&self, original: &Self) -> bool {
        fn mirrored<T: Copy>(mut axes: [T; 3], rank: usize) -> [T; 3] {
            axes[..rank].reverse();
            axes
        }
        let (Some(before), Some(after)) = (original.shapes(), self.shapes()) else { return false };
        let is_mirror =
            before.len() == after.len() && after.iter().all(|&shape| before.contains(&mirrored(shape, self.rank)));
        let is_grid_mirror = |(before, after): (Sample, Sample)| {
            before.counts != after.counts && mirrored(after.counts, self.rank) == before.counts
        };
        is_mirror && (before != after || self.grids(original).is_some_and(is_grid_mirror))
    }

    pub fn takes_grid_as_global_range(&self, original: &Self) -> bool {
        let Some((before, after)) =
            original.grid.as_ref().zip(self.grid.as_ref()).filter(|(_, port)| !port.is_written_in_groups)
        else {
            return false;
        };
        let mut samples = before.shared_samples(after).peekable();
        samples.peek().is_some()
            && original.shapes() == self.shapes()
            && samples.all(|(before, after)| before.counts == after.work_items && before.work_items != after.work_items)
    }

    /// Whether both launch about as many work-items, and the kernel shows no tie to the old size.
    pub fn is_retuned_from(&self, original: &Self) -> bool {
        let is_tied = |(before, after): (&Body, &Body)| {
            after.shuffle.is_some()
                || before.local_bytes.is_some_and(|bytes| bytes > 0) && before.local_bytes == after.local_bytes
        };
        if original.body.as_ref().zip(self.body.as_ref()).is_some_and(is_tied) {
            return false;
        }
        let Some((before, after)) = self.grids(original) else { return self.is_tiled && original.is_tiled };
        let total = |axes: [i128; 3]| axes.iter().fold(1i128, |product, &axis| product.saturating_mul(axis));
        let needed = |grid: Sample| {
            total([0, 1, 2].map(|axis| grid.work_items[axis] - grid.work_items[axis] / grid.counts[axis].max(1) + 1))
        };
        needed(before) <= total(after.work_items)
            && needed(after) <= total(before.work_items)
            && (self.is_tiled || total(before.work_items) == total(after.work_items))
    }

    pub fn not_compared(&self, original: &Self) -> Vec<&'static str> {
        let bodies = original.body.as_ref().zip(self.body.as_ref());
        let aspects = [
            ("group shape", original.shapes().is_some() && self.shapes().is_some()),
            ("group count", self.grids(original).is_some()),
            (
                "local memory",
                bodies.is_some_and(|(before, after)| before.local_bytes.is_some() && after.local_bytes.is_some()),
            ),
            ("barriers", bodies.is_some_and(|(_, after)| after.is_complete)),
        ];
        aspects.into_iter().filter(|(_, is_compared)| !is_compared).map(|(aspect, _)| aspect).collect()
    }
}
