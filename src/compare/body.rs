//! What a kernel has for its work-items to work together: local memory, barriers and shuffles.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::facts::trace::{Step, loop_ends};
use crate::facts::{Allocation, Barrier, Event, Facts, Gap, Instance, Kernel, LaneUse, Scope};
use crate::report::Label;
use crate::source::Span;

#[derive(Clone)]
pub struct Body {
    pub head: Option<Span>,
    /// The least and the most, over the ways that it is reached.
    pub local_bytes: Option<[i128; 2]>,
    /// Likewise where some element has an unknown size, as in a template.
    pub nominal_bytes: Option<[i128; 2]>,
    pub allocations: Vec<Label>,
    /// One for each place in the text, of all the ways together.
    pub barriers: Vec<Label>,
    /// The most that one run met, where a function's or a macro's count at each use.
    pub barrier_uses: usize,
    /// Likewise with those that seem to order nothing.
    pub all_barrier_uses: usize,
    pub uses_group_algorithms: bool,
    /// The widest, with the lanes that it spans.
    pub shuffle: Option<(i128, Span)>,
    /// Where the lanes of a tile exchange values, if it may be wider than a sub-group.
    pub tile_exchange: Option<Span>,
    /// A reduction, a scan or a vote over the whole sub-group.
    pub collective: Option<Span>,
    /// Where it asserts a size of sub-group that the compiler may not choose.
    pub width_assertion: Option<Span>,
    pub settles_sub_group_size: bool,
    pub is_read: bool,
}

/// Whether a kernel was read to its end, but for calls of code that was not found.
pub fn is_read(kernel: &Kernel) -> bool {
    kernel.unread.is_none_or(|unread| matches!(unread.gap, Gap::Call(_) | Gap::IndirectCall))
}

/// A barrier in a function counts once for each way that the kernel calls it.
fn uses<'a>(barriers: impl Iterator<Item = &'a Barrier>) -> usize {
    let route = |it: &Barrier| Vec::from_iter(it.calls.iter().map(|call| call.span).chain([it.span]));
    FxHashSet::from_iter(barriers.map(route)).len()
}

/// Those at the head of a loop whose round ends with a use of local memory.
fn barriers_between_rounds(kernel: &Kernel) -> Vec<Span> {
    let steps = &kernel.trace.steps;
    let at_the_head = |(start, end): (usize, usize)| {
        let mut round = steps[start..end].iter().filter(|it| matches!(it, Step::Wait(_) | Step::Touch(_)));
        match (round.next(), round.next_back()) {
            (Some(Step::Wait(first)), Some(Step::Touch(_))) => first.span,
            _ => None,
        }
    };
    loop_ends(steps).filter_map(at_the_head).collect()
}

/// A barrier that follows another, or that ends the kernel, orders nothing.
fn ordering_barriers(kernel: &Kernel) -> Vec<&Barrier> {
    let between_rounds = barriers_between_rounds(kernel);
    let (mut passed, mut has_accessed) = (Vec::<&Barrier>::new(), false);
    for event in &kernel.events {
        match event {
            Event::Barrier(barrier)
                if barrier.scope == Scope::Group
                    && (std::mem::take(&mut has_accessed) || between_rounds.contains(&barrier.span)) =>
            {
                passed.push(barrier)
            }
            Event::Access(_) | Event::SharedAccess => has_accessed = true,
            _ => {}
        }
    }
    passed.pop_if(|last| !has_accessed && !last.is_nested);
    passed
}

/// No device has narrower sub-groups.
const FEWEST_LANES: i128 = 8;

/// How many lanes a shuffle spans. One with no bound is taken to span a warp.
fn lanes_spanned(facts: &Facts, used: LaneUse) -> Option<i128> {
    let LaneUse::Shuffle { amount, width, .. } = used else { return None };
    let lanes = [FEWEST_LANES, 16, 32, 64].into_iter().find(|&lanes| facts.terms.range(amount).high < lanes);
    Some(lanes.unwrap_or(32).min(width.map_or(i128::MAX, |width| facts.terms.range(width).high)))
}

/// The first of the widest, if some sub-group is too narrow for it.
fn widest(shuffles: impl Iterator<Item = (i128, Span)>) -> Option<(i128, Span)> {
    shuffles.filter(|&(lanes, _)| lanes > FEWEST_LANES).min_by_key(|&(lanes, _)| Reverse(lanes))
}

impl Body {
    pub fn of(facts: &Facts, instance: &Instance, kernel: &Kernel) -> Self {
        let bytes = |allocation: &Allocation| facts.terms.value(allocation.bytes?);
        let label = |it: &Allocation| {
            Label::new(it.span, bytes(it).map_or_else(|| "local memory".to_owned(), |bytes| format!("{bytes} bytes")))
        };
        let nominal = |allocation: &Allocation| facts.terms.value(allocation.nominal_bytes?);
        let is_generic = instance.allocations().any(|allocation| allocation.bytes.is_none());
        let nominal_bytes = instance.allocations().map(nominal).sum::<Option<i128>>().filter(|_| is_generic);
        let tile = kernel.tile_exchange.filter(|&(lanes, _)| facts.terms.range(lanes).high > FEWEST_LANES);
        let may_be_wide = |lanes| {
            facts.solver(&[lanes], &instance.conditions, None).is_some_and(|mut it| it.range(lanes).high > FEWEST_LANES)
        };
        let follows_width = kernel.reads_sub_group_width && kernel.asserted_width.is_none();
        let passed = ordering_barriers(kernel);
        let mut body = Self {
            head: kernel.heads.first().map(|&(head, _)| head),
            local_bytes: instance.allocations().map(bytes).sum::<Option<i128>>().map(|bytes| [bytes; 2]),
            nominal_bytes: nominal_bytes.map(|bytes| [bytes; 2]),
            allocations: instance.allocations().map(label).collect(),
            barriers: Vec::new(),
            barrier_uses: uses(passed.iter().copied()),
            all_barrier_uses: uses(kernel.barriers().filter(|it| it.scope == Scope::Group)),
            uses_group_algorithms: kernel.uses_group_algorithms,
            shuffle: widest(kernel.lane_uses().filter_map(|(used, span)| Some((lanes_spanned(facts, used)?, span)))),
            tile_exchange: tile.map(|(_, span)| span),
            collective: kernel.lane_uses().find(|it| matches!(it.0, LaneUse::Collective)).map(|(_, span)| span),
            width_assertion: kernel.asserted_width.filter(|&(lanes, _)| may_be_wide(lanes)).map(|(_, span)| span),
            settles_sub_group_size: kernel.required_sub_group().is_some() || follows_width,
            is_read: is_read(kernel),
        };
        body.add_barriers(passed.iter().map(|barrier| Label::new(barrier.span, "a barrier")));
        body
    }

    fn add_barriers(&mut self, barriers: impl IntoIterator<Item = Label>) {
        for barrier in barriers {
            if self.barriers.iter().all(|other| other.span != barrier.span) {
                self.barriers.push(barrier);
            }
        }
    }

    /// Takes in another way in which the same launch is reached.
    pub fn merge(mut self, other: Self) -> Self {
        self.add_barriers(other.barriers);
        let hull = |(own, its): ([i128; 2], [i128; 2])| [own[0].min(its[0]), own[1].max(its[1])];
        Self {
            local_bytes: self.local_bytes.zip(other.local_bytes).map(hull),
            nominal_bytes: self.nominal_bytes.zip(other.nominal_bytes).map(hull),
            barrier_uses: self.barrier_uses.max(other.barrier_uses),
            all_barrier_uses: self.all_barrier_uses.max(other.all_barrier_uses),
            uses_group_algorithms: self.uses_group_algorithms || other.uses_group_algorithms,
            shuffle: widest(self.shuffle.into_iter().chain(other.shuffle)),
            tile_exchange: self.tile_exchange.or(other.tile_exchange),
            collective: self.collective.or(other.collective),
            width_assertion: self.width_assertion.or(other.width_assertion),
            is_read: self.is_read && other.is_read,
            ..self
        }
    }
}
