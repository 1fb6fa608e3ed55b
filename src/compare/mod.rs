//! Pairs a port's launches with its original's, and gives the rules both sides as plain numbers.

mod body;
mod form;
mod inputs;
mod names;
mod pairing;
mod reach;
mod rounding;
mod side;
mod walk;

use std::collections::BTreeMap;

pub use body::Body;
pub use reach::{Ranges, Reach};
pub use side::Side;

use crate::order::Order;
use crate::parallel;
use crate::report::{self, Comparison, Unpaired};
use crate::source::Sources;
use form::Sample;
use walk::Walk;

pub struct Pair<'a> {
    pub original: &'a Side,
    pub port: &'a Side,
    pub ranges: Option<Ranges>,
    /// Further launches of the original's kernel that this port stands for, as when two branches each start it.
    repeats: Vec<&'a Side>,
}

pub struct Pairing<'a> {
    /// One for each launch of the port that has an original.
    pub pairs: Vec<Pair<'a>>,
    /// Each with its likeliest partner.
    pub unpaired: Vec<(&'a Side, Option<&'a Side>)>,
}

impl Pair<'_> {
    pub fn bodies(&self) -> Option<(&Body, &Body)> {
        self.original.body.as_ref().zip(self.port.body.as_ref())
    }

    /// Both kernels, where no part of the port's own code went unread.
    pub fn read_bodies(&self) -> Option<(&Body, &Body)> {
        self.bodies().filter(|(_, after)| after.is_read)
    }

    /// Whether the port reads its ids along other axes than its ranges have, or not at all. That needs no input.
    pub fn misreads_ids(&self) -> bool {
        let is_astray = |walk: &Walk, old: &Walk| {
            walk.misses_an_id() || walk.asks_in_vain_beside(old) || walk.ignores_moved_group(old)
        };
        self.drops_group_id() || self.always_walks(is_astray)
    }

    /// Whether every group of the port does the same, as the original's blocks do not.
    pub fn drops_group_id(&self) -> bool {
        self.always_walks(Walk::drops_group_id_of)
    }

    /// Whether each way to the port's kernel has a fault, beside an original that reads all its ids.
    fn always_walks(&self, is_faulty: impl Fn(&Walk, &Walk) -> bool) -> bool {
        let [mut before, mut after] =
            [self.original, self.port].map(|side| side.forms.iter().filter_map(|form| form.walk).peekable());
        let (Some(&old), Some(_)) = (before.peek(), after.peek()) else { return false };
        !before.any(|walk| walk.misses_an_id()) && after.all(|walk| is_faulty(&walk, &old))
    }

    /// Whether the port counts the groups for one axis along another, as the original does not.
    pub fn crosses_its_ranges(&self) -> bool {
        let is_crossed = |side: &Side| side.forms.iter().any(|form| form.counts_along_another_axis);
        is_crossed(self.port) && !is_crossed(self.original)
    }

    /// Whether the port's global range can end within a group, where the original rounds its grid up.
    pub fn lacks_rounding(&self) -> bool {
        self.port.forms.iter().any(|port| self.original.forms.iter().any(|old| inputs::lacks_rounding(old, port)))
    }

    /// The least and the most local memory of the original, and of the port.
    pub fn local_bytes(&self) -> Option<[[i128; 2]; 2]> {
        self.measured(|body| body.local_bytes, |sample| sample.local_bytes)
    }

    /// As [`Self::local_bytes`], where both have elements of unknown size. Only the ratio then means anything.
    pub fn nominal_bytes(&self) -> Option<[[i128; 2]; 2]> {
        self.measured(|body| body.nominal_bytes, |sample| sample.nominal_bytes)
    }

    fn measured(
        &self,
        fixed: fn(&Body) -> Option<[i128; 2]>,
        sampled: fn(Sample) -> Option<i128>,
    ) -> Option<[[i128; 2]; 2]> {
        let (before, after) = self.bodies()?;
        let on_input = || {
            let trial = self.ranges?.trial.filter(|trial| !trial.is_doubtful)?;
            Some([[sampled(trial.before)?; 2], [sampled(trial.after)?; 2]])
        };
        fixed(before).zip(fixed(after)).map(<[_; 2]>::from).or_else(on_input)
    }

    pub fn not_compared(&self) -> Vec<&'static str> {
        let aspects = [
            ("group shape", self.ranges.is_some() && !self.original.hides_size && !self.port.hides_size),
            ("group count", self.ranges.is_some_and(|ranges| ranges.trial.is_some())),
            ("local memory", self.local_bytes().or(self.nominal_bytes()).is_some()),
            ("barriers", self.read_bodies().is_some()),
            ("unread code", [self.original, self.port].iter().all(|side| side.listed.kernel_unread.is_none())),
        ];
        aspects.into_iter().filter(|(_, is_compared)| !is_compared).map(|(aspect, _)| aspect).collect()
    }
}

impl<'a> Pairing<'a> {
    /// `given` has the user's own pairs of names.
    pub fn new(sources: &Sources, originals: &'a [Side], ports: &'a [Side], given: &BTreeMap<String, String>) -> Self {
        let (mut positions, unpaired) = pairing::pair(sources, [originals, ports], given);
        positions.order_by(|&(original, port)| (port, original));
        let pair = |positions: &[(usize, usize)]| {
            let (port, mut repeats) =
                (&ports[positions[0].1], Vec::from_iter(positions.iter().map(|it| &originals[it.0])));
            let all = repeats.iter().map(|original| Ranges::of(original, port)).enumerate();
            let (nearest, ranges) =
                all.min_by_key(|(_, it)| (it.is_none(), it.map(|it| (it.reach, it.trial.is_none()))))?;
            let mut pair = Pair { original: repeats.remove(nearest), port, ranges, repeats };
            // Whatever else its ranges seem to do, they do not cover what they should.
            if pair.misreads_ids()
                && let Some(ranges) = &mut pair.ranges
                && ranges.reach != Reach::UnreversedRanges
            {
                ranges.reach = Reach::OtherIds;
            }
            Some(pair)
        };
        let of_each_port = Vec::from_iter(positions.chunk_by(|a, b| a.1 == b.1));
        let mut pairs = Vec::from_iter(parallel::map(&of_each_port, |own| pair(own)).into_iter().flatten());
        pairs.order_by(|pair| sources.order(pair.original.listed.span));
        accept_mirroring_as_a_pattern(&mut pairs);
        Self { pairs, unpaired }
    }

    pub fn listed(&self) -> Comparison {
        let pair = |pair: &Pair| report::Pair {
            cuda: pair.original.listed.clone(),
            sycl: pair.port.listed.clone(),
            repeats: pair.repeats.iter().map(|side| side.listed.clone()).collect(),
            differences: Vec::new(),
            not_compared: pair.not_compared(),
        };
        let unpaired = |&(side, like): &(&Side, Option<&Side>)| Unpaired {
            launch: side.listed.clone(),
            likeliest: like.map(|other| other.listed.clone()),
        };
        Comparison {
            pairs: self.pairs.iter().map(pair).collect(),
            unpaired: self.unpaired.iter().map(unpaired).collect(),
            port_findings: Vec::new(),
        }
    }
}

/// A port that has the other order of axes in most of its launches with several, and ids to match, means it.
fn accept_mirroring_as_a_pattern(pairs: &mut [Pair]) {
    let mut all = Vec::from_iter(pairs.iter_mut().filter_map(|pair| pair.ranges.as_mut()));
    let mirrored = all.iter().filter(|it| matches!(it.reach, Reach::Mirrored { .. })).count();
    let has_several_axes = |sizes: [i128; 3]| sizes.iter().filter(|&&size| size > 1).count() > 1;
    let reversed = all.iter().filter(|it| it.reach == Reach::Same && has_several_axes(it.sizes[0])).count();
    if mirrored > reversed {
        all.iter_mut().filter(|it| matches!(it.reach, Reach::Mirrored { .. })).for_each(|it| it.reach = Reach::Same);
    }
}
