//! A grid's formula, reduced to its values for a few inputs, so that two programs' formulas can be compared.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::domain::{Interval, Node, Term};
use crate::facts::{Facts, Instance};
use crate::source::Sources;

#[derive(PartialEq, Eq)]
pub struct Grid {
    /// The inputs that it depends on, as they are written.
    inputs: BTreeSet<String>,
    /// `None` where the program would not get to the launch.
    samples: Vec<Option<Sample>>,
    /// Its global range is written as a multiple of its local range.
    pub is_written_in_groups: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    pub counts: [i128; 3],
    pub work_items: [i128; 3],
    /// The work-items fill whole groups.
    pub is_whole: bool,
}

/// Primes come first, since every way to round up agrees on them. The last row passes a check for divisibility.
const INPUTS: [[i128; 5]; 3] =
    [[1009, 1123, 1301, 1423, 1549], [1549, 1423, 1301, 1123, 1009], [1024, 2048, 3072, 1024, 2048]];

impl Grid {
    pub fn of(facts: &Facts, instance: &Instance, sources: &Sources) -> Option<Self> {
        let global = instance.global.as_ref().map(|global| global.axes);
        let mut symbols: Vec<(String, Term)> = Vec::new();
        let mut is_known = true;
        facts.terms.walk(instance.grid.axes.into_iter().chain(instance.block.axes), |term, node| {
            let is_open = facts.terms.value(term).is_none();
            if is_open && matches!(node, Node::Symbol(_) | Node::Device(_)) {
                let input = facts.causes.get(&term).filter(|cause| cause.reason.is_input());
                is_known &= input.is_some();
                symbols.extend(input.map(|cause| {
                    (sources.snippet(cause.span).replace("std::", "").split_whitespace().collect(), term)
                }));
            }
            is_open
        });
        let inputs: BTreeSet<String> = symbols.iter().map(|(text, _)| text.clone()).collect();
        if !(is_known && inputs.len() == symbols.len()) {
            return None;
        }
        let sample = |values: [i128; 5]| {
            let value_of =
                |text: &String| Interval::exactly(values[FxBuildHasher.hash_one(text) as usize % values.len()]);
            let solver = facts.solver(&instance.grid.axes, &instance.conditions, None)?;
            let mut solver =
                symbols.iter().try_fold(solver, |solver, (text, symbol)| solver.holding(*symbol, value_of(text)))?;
            let mut values = |axes: [Term; 3]| {
                Some([solver.range(axes[0]).value()?, solver.range(axes[1]).value()?, solver.range(axes[2]).value()?])
            };
            let (counts, block) = (values(instance.grid.axes)?, values(instance.block.axes)?);
            let whole = [0, 1, 2].map(|axis| counts[axis].saturating_mul(block[axis]));
            let work_items = global.map_or(Some(whole), values)?;
            work_items.iter().all(|items| (1..=i32::MAX.into()).contains(items)).then_some(Sample {
                counts,
                work_items,
                is_whole: work_items == whole,
            })
        };
        let has_factor = |items: Term, size: Term| {
            facts.terms.value(size) == Some(1)
                || facts.terms.factors(items).len() > 1
                    && facts.terms.factors(items).iter().any(|&factor| facts.terms.are_equal(factor, size))
        };
        let is_written_in_groups =
            global.is_none_or(|global| (0..3).all(|axis| has_factor(global[axis], instance.block.axes[axis])));
        Some(Self { samples: INPUTS.into_iter().map(sample).collect(), inputs, is_written_in_groups })
    }

    /// Inputs that are written alike are taken to be the same, so one side must name all of the other's.
    pub fn shared_samples(&self, other: &Self) -> impl Iterator<Item = (Sample, Sample)> {
        let is_comparable = self.inputs.is_empty() == other.inputs.is_empty()
            && (self.inputs.is_subset(&other.inputs) || other.inputs.is_subset(&self.inputs));
        self.samples
            .iter()
            .zip(&other.samples)
            .filter(move |_| is_comparable)
            .filter_map(|(own, other)| own.zip(*other))
    }
}
