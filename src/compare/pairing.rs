//! Pairs launches, from the surest evidence to the weakest. What stays ambiguous stays unpaired.

use std::collections::BTreeMap;

use super::Side;
use crate::limits::rules::KERNEL_COMPARISONS;
use crate::source::Sources;

struct Pairing<'a> {
    sides: [&'a [Side]; 2],
    taken: [Vec<bool>; 2],
    pairs: Vec<(usize, usize)>,
}

/// Both lists are in source order. Returns positions in each.
pub fn pair(sources: &Sources, originals: &[Side], ports: &[Side]) -> Vec<(usize, usize)> {
    let mut pairing = Pairing {
        sides: [originals, ports],
        taken: [originals, ports].map(|sides| vec![false; sides.len()]),
        pairs: Vec::new(),
    };
    let file = |side: &Side| {
        let name = sources.path(side.listed.span.file).file_name().unwrap_or_default().to_string_lossy();
        name.split('.').next().unwrap_or_default().to_owned()
    };
    let kernel = |side: &Side| side.listed.kernel.as_deref().map(plain);
    let tag = |side: &Side| side.tag.as_deref().map(plain).or_else(|| kernel(side));
    for name in [&kernel as &dyn Fn(&Side) -> Option<String>, &tag] {
        pairing.by_key(|side| Some(format!("{} {} {}", name(side)?, side.listed.function, file(side))), false);
        pairing.by_key(|side| Some(format!("{} {}", name(side)?, side.listed.function)), false);
        pairing.by_key(name, false);
    }
    pairing.by_key(|side| Some(format!("{} {}", side.listed.function, file(side))), true);
    pairing.by_key(|side| Some(side.listed.function.clone()), true);
    pairing.by_likeness();
    pairing.by_key(|side| Some(file(side)), true);
    pairing.by_key(|_| Some(String::new()), true);
    pairing.pairs.sort_unstable();
    pairing.pairs
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

/// The share of two kernels' words that both have.
fn likeness(a: &Side, b: &Side) -> f64 {
    a.words.intersection(&b.words).count() as f64 / a.words.union(&b.words).count().max(1) as f64
}

impl Pairing<'_> {
    fn free(&self, which: usize) -> impl Iterator<Item = usize> {
        (0..self.sides[which].len()).filter(move |&index| !self.taken[which][index])
    }

    fn take(&mut self, (original, port): (usize, usize)) {
        (self.taken[0][original], self.taken[1][port]) = (true, true);
        self.pairs.push((original, port));
    }

    /// Pairs in order the launches that share a key, where both sides have as many.
    fn by_key(&mut self, key: impl Fn(&Side) -> Option<String>, needs_likeness: bool) {
        const FAINT_LIKENESS: f64 = 0.15;
        let mut groups: BTreeMap<String, [Vec<usize>; 2]> = BTreeMap::new();
        for which in 0..2 {
            for index in self.free(which) {
                key(&self.sides[which][index])
                    .into_iter()
                    .for_each(|key| groups.entry(key).or_default()[which].push(index));
            }
        }
        let [originals, ports] = self.sides;
        for [own, other] in groups.into_values().filter(|[own, other]| own.len() == other.len()) {
            let is_best = |(&original, &port): (&usize, &usize)| {
                let score = likeness(&originals[original], &ports[port]);
                let is_unread = originals[original].words.is_empty() || ports[port].words.is_empty();
                is_unread && own.len() == 1
                    || score >= FAINT_LIKENESS
                        && other
                            .iter()
                            .take(64)
                            .all(|&rival| likeness(&originals[original], &ports[rival]) <= score + FAINT_LIKENESS)
            };
            if !needs_likeness || own.iter().zip(&other).all(is_best) {
                own.into_iter().zip(other).for_each(|pair| self.take(pair));
            }
        }
    }

    /// Pairs kernels that are each other's clear best match, as when a kernel's body was moved into a lambda.
    fn by_likeness(&mut self) {
        const CLEAR_LIKENESS: f64 = 0.35;
        const CLEAR_LEAD: f64 = 0.03;
        if self.free(0).count() * self.free(1).count() > KERNEL_COMPARISONS {
            return;
        }
        // The launches that match one best, in order: a kernel may be launched several times.
        let best = |which: usize, index: usize| -> Vec<usize> {
            let scores: Vec<(usize, f64)> = self
                .free(1 - which)
                .map(|other| (other, likeness(&self.sides[which][index], &self.sides[1 - which][other])))
                .collect();
            let top = scores.iter().map(|&(_, score)| score).fold(CLEAR_LIKENESS, f64::max);
            scores
                .into_iter()
                .filter(|&(_, score)| score >= CLEAR_LIKENESS && score > top - CLEAR_LEAD)
                .map(|(other, _)| other)
                .collect()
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
}
