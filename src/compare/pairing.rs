//! Pairs launches, from the surest evidence to the weakest. What stays ambiguous stays unpaired.

use std::collections::BTreeMap;

use litemap::LiteMap;
use rustc_hash::FxHashSet;

use super::Side;
use super::names::{Names, plain};
use crate::atom::Atom;
use crate::limits::rules::KERNEL_COMPARISONS;
use crate::source::Sources;

/// Shares of their words that two kernels have in common.
const FAINT_LIKENESS: f64 = 0.15;
const CLEAR_LIKENESS: f64 = 0.35;

type Unpaired<'a> = Vec<(&'a Side, Option<&'a Side>)>;

/// The originals come first in each array, and then the ports.
struct Pairing<'a> {
    sides: [&'a [Side]; 2],
    names: [Vec<Names>; 2],
    taken: [Vec<bool>; 2],
    /// Those that no weaker evidence may pair.
    set_aside: [Vec<bool>; 2],
    pairs: Vec<(usize, usize)>,
}

/// What launches with one key need besides, to be paired.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// They are one kernel, however often each side starts it.
    Nothing,
    EqualCounts,
    /// Equal counts, and kernels that are like each other.
    Likeness,
}

/// Both lists are in source order. Returns pairs of positions in them, and the launches that are left.
pub fn pair<'a>(
    sources: &Sources,
    sides: [&'a [Side]; 2],
    given: &BTreeMap<String, String>,
) -> (Vec<(usize, usize)>, Unpaired<'a>) {
    let names = sides.map(|sides| sides.iter().map(|side| Names::of(side, sources)).collect());
    let none = sides.map(|sides| vec![false; sides.len()]);
    let mut pairing = Pairing { sides, names, taken: none.clone(), set_aside: none, pairs: Vec::new() };
    given.iter().for_each(|(original, port)| pairing.as_given([original, port]));
    let kinds: [fn(&Names) -> Option<&String>; 3] =
        [|it| it.kernel.as_ref(), |it| it.tag.as_ref(), |it| it.core.as_ref()];
    for name in kinds {
        pairing.by_key(|it| Some(format!("{} {} {}", name(it)?, it.function, it.file)), Need::EqualCounts);
        pairing.by_key(|it| Some(format!("{} {}", name(it)?, it.function)), Need::EqualCounts);
        pairing.by_key(|it| name(it).cloned(), Need::EqualCounts);
        pairing.by_key(|it| Some(format!("{} {} {}", name(it)?, it.function, it.file)), Need::Nothing);
        pairing.by_key(|it| Some(format!("{} {}", name(it)?, it.file)), Need::Nothing);
        pairing.by_key(|it| name(it).cloned(), Need::Nothing);
    }
    pairing.set_aside_those_with_namesakes();
    pairing.by_shared_function();
    pairing.by_key(|it| Some(format!("{} {}", it.function, it.file)), Need::Likeness);
    pairing.by_key(|it| Some(it.function.clone()), Need::Likeness);
    pairing.by_likeness();
    pairing.by_key(|it| Some(it.file.clone()), Need::Likeness);
    pairing.by_key(|_| Some(String::new()), Need::Likeness);
    pairing.set_aside.iter_mut().for_each(|flags| flags.fill(false));
    let unpaired = pairing.unpaired();
    (pairing.pairs, unpaired)
}

/// The share of two kernels' words that both have.
fn likeness(a: &Side, b: &Side) -> f64 {
    share(&a.words, &b.words)
}

fn share(a: &FxHashSet<Atom>, b: &FxHashSet<Atom>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

impl<'a> Pairing<'a> {
    fn free(&self, which: usize) -> impl Iterator<Item = usize> {
        (0..self.sides[which].len()).filter(move |&index| !self.taken[which][index] && !self.set_aside[which][index])
    }

    fn take(&mut self, (original, port): (usize, usize)) {
        (self.taken[0][original], self.taken[1][port]) = (true, true);
        self.pairs.push((original, port));
    }

    /// The user names a kernel, or else the function that launches it.
    fn as_given(&mut self, names: [&str; 2]) {
        let group = [0, 1].map(|which| {
            let name = Some(plain(names[which]));
            let is_kernel = |&at: &usize| [&self.names[which][at].kernel, &self.names[which][at].tag].contains(&&name);
            let is_function = |&at: &usize| self.sides[which][at].listed.function == names[which];
            let kernels = Vec::from_iter((0..self.sides[which].len()).filter(is_kernel));
            if kernels.is_empty() { self.free(which).filter(is_function).collect() } else { kernels }
        });
        self.pair_all(group, true);
    }

    /// Pairs the launches of one kernel: in order where both sides have as many, and else each with its nearest.
    fn pair_all(&mut self, group: [Vec<usize>; 2], is_given: bool) {
        if group[0].len() == group[1].len() {
            return group[0].iter().zip(&group[1]).for_each(|(&original, &port)| self.take((original, port)));
        }
        let more = usize::from(group[1].len() > group[0].len());
        let partner_in = |(original, port): (usize, usize)| if more == 0 { port } else { original };
        let mut found = Vec::<(usize, usize)>::new();
        for &own in &group[more] {
            let pairs = group[1 - more].iter().map(|&other| if more == 0 { (own, other) } else { (other, own) });
            let is_claimed = |pair| found.iter().any(|&other| partner_in(other) == partner_in(pair));
            let best = pairs.rev().max_by_key(|&pair| (self.closeness(pair), self.agreement(pair), !is_claimed(pair)));
            found.extend(best);
        }
        // A launch that is closer to its partner than another is leaves that other without one.
        let is_closest = |&pair: &(usize, usize)| {
            let mut rivals = found.iter().filter(|&&other| partner_in(other) == partner_in(pair));
            is_given || rivals.all(|&other| self.closeness(other) <= self.closeness(pair))
        };
        Vec::from_iter(found.iter().copied().filter(is_closest)).into_iter().for_each(|pair| self.take(pair));
    }

    /// Whether two launches of one kernel lie in like functions, and whether they can have one shape.
    fn closeness(&self, (original, port): (usize, usize)) -> (bool, bool) {
        let shapes = self.sides[0][original].shapes().zip(self.sides[1][port].shapes());
        let shares_shape = shapes.is_some_and(|(old, new)| old.iter().any(|shape| new.contains(shape)));
        (self.names[0][original].function == self.names[1][port].function, shares_shape)
    }

    /// How alike two launches' arguments read, in millionths. That tells a kernel's overloads and variants apart.
    fn agreement(&self, (original, port): (usize, usize)) -> usize {
        (1e6 * share(&self.sides[0][original].given, &self.sides[1][port].given)) as usize
    }

    fn by_key(&mut self, key: impl Fn(&Names) -> Option<String>, need: Need) {
        let mut groups: LiteMap<String, [Vec<usize>; 2]> = LiteMap::new_vec();
        for which in 0..2 {
            for (key, index) in self.free(which).filter_map(|at| Some((key(&self.names[which][at])?, at))) {
                groups.entry(key).or_default()[which].push(index);
            }
        }
        for (_, group) in groups.into_iter().filter(|(_, group)| group[0].len() * group[1].len() <= KERNEL_COMPARISONS)
        {
            let is_enough = match need {
                Need::Nothing => self.are_one_kernel(&group),
                Need::EqualCounts => group[0].len() == group[1].len(),
                Need::Likeness => group[0].len() == group[1].len() && self.are_alike_in_order(&group),
            };
            if is_enough {
                self.pair_all(group, false);
            }
        }
    }

    /// One name may stand for several kernels, in several namespaces or as a template for several types.
    fn are_one_kernel(&self, group: &[Vec<usize>; 2]) -> bool {
        let is_uniform = |which: usize| {
            let mut files = group[which].iter().map(|&at| &self.names[which][at].file);
            files.next().is_some_and(|first| files.all(|file| file == first))
        };
        // Those of the name that found a partner in a like function leave the others to functions that the port added.
        let is_left_over = |which: usize| {
            let own = &self.names[which][group[which][0]];
            let mut taken = self.names[which].iter().zip(&self.taken[which]).filter(|(_, is_taken)| **is_taken);
            taken.any(|(other, _)| other.core == own.core && other.file == own.file)
        };
        let share_function = || {
            let mut pairs = group[0].iter().flat_map(|&original| group[1].iter().map(move |&port| (original, port)));
            pairs.any(|pair| self.closeness(pair).0)
        };
        is_uniform(0) && is_uniform(1) && (!is_left_over(0) && !is_left_over(1) || share_function())
    }

    fn are_alike_in_order(&self, [own, other]: &[Vec<usize>; 2]) -> bool {
        let [originals, ports] = self.sides;
        own.iter().zip(other).all(|(&original, &port)| {
            let (original, port) = (&originals[original], &ports[port]);
            let (score, is_unread) = (likeness(original, port), original.words.is_empty() || port.words.is_empty());
            let is_no_better = |&rival: &usize| likeness(original, &ports[rival]) <= score + FAINT_LIKENESS;
            is_unread && own.len() == 1 || score >= FAINT_LIKENESS && other.iter().take(64).all(is_no_better)
        })
    }

    /// A kernel whose name the other side has too is no port of a kernel with another name.
    fn set_aside_those_with_namesakes(&mut self) {
        for which in 0..2 {
            let others = FxHashSet::from_iter(self.names[1 - which].iter().filter_map(|it| it.kernel.as_ref()));
            let has_namesake = |names: &Names| names.kernel.as_ref().is_some_and(|name| others.contains(name));
            self.set_aside[which] = self.names[which].iter().map(has_namesake).collect();
        }
    }

    /// A port's lambda goes by the device function that it calls, which the original's kernel may call too.
    fn by_shared_function(&mut self) {
        if self.free(0).count() * self.free(1).count() > KERNEL_COMPARISONS {
            return;
        }
        let [originals, ports] = self.sides;
        let mut groups: LiteMap<&str, Vec<usize>> = LiteMap::new_vec();
        for (name, port) in self.free(1).filter_map(|port| Some((ports[port].listed.kernel.as_deref()?, port))) {
            groups.entry(name).or_default().push(port);
        }
        for (name, launches) in groups {
            let name = Atom::new(name);
            let callers = Vec::from_iter(self.free(0).filter(|&at| originals[at].words.contains(&name)));
            if callers.windows(2).all(|two| self.names[0][two[0]].kernel == self.names[0][two[1]].kernel) {
                self.pair_all([callers, launches], false);
            }
        }
    }

    /// Pairs kernels that are each other's clear best match, as when a kernel's body was moved into a lambda.
    fn by_likeness(&mut self) {
        const CLEAR_LEAD: f64 = 0.03;
        if self.free(0).count() * self.free(1).count() > KERNEL_COMPARISONS {
            return;
        }
        // The launches that match one best, in order: a kernel may be launched several times.
        let best = |which: usize, index: usize| -> Vec<usize> {
            let score = |other: usize| (other, likeness(&self.sides[which][index], &self.sides[1 - which][other]));
            let scores = Vec::from_iter(self.free(1 - which).map(score).filter(|&(_, score)| score >= CLEAR_LIKENESS));
            let top = scores.iter().map(|&(_, score)| score).fold(CLEAR_LIKENESS, f64::max);
            scores.into_iter().filter(|&(_, score)| score > top - CLEAR_LEAD).map(|(other, _)| other).collect()
        };
        let partner = |original: usize| {
            let ports = best(0, original);
            let originals = best(1, *ports.first()?);
            let position =
                originals.iter().position(|&other| other == original).filter(|_| originals.len() == ports.len())?;
            Some((original, ports[position]))
        };
        for pair in self.free(0).filter_map(partner).collect::<Vec<_>>() {
            if !self.taken[1][pair.1] {
                self.take(pair);
            }
        }
    }

    fn unpaired(&self) -> Unpaired<'a> {
        let is_affordable = |which| self.free(which).count() * self.sides[1 - which].len() <= KERNEL_COMPARISONS;
        let of_side = |which: usize| {
            let is_sought = is_affordable(which);
            self.free(which)
                .map(move |at| (&self.sides[which][at], is_sought.then(|| self.likeliest(which, at)).flatten()))
        };
        of_side(0).chain(of_side(1)).collect()
    }

    fn likeliest(&self, which: usize, index: usize) -> Option<&'a Side> {
        let (own, names) = (&self.sides[which][index], &self.names[which][index]);
        let score = |(other, its): (&'a Side, &Names)| {
            let same_names =
                [its.core.is_some() && its.core == names.core, its.function == names.function, its.file == names.file];
            let of_names = same_names.into_iter().filter(|&is_same| is_same).count() as f64 * FAINT_LIKENESS;
            (other, likeness(own, other) + of_names)
        };
        let scores = self.sides[1 - which].iter().zip(&self.names[1 - which]).map(score);
        scores
            .rev()
            .filter(|&(_, score)| score >= CLEAR_LIKENESS)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(other, _)| other)
    }
}
