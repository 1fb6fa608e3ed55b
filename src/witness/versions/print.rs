//! A fingerprint of a set of things, in which taking the union costs four instructions.
//!
//! A print is sixteen of Flajolet and Martin's sketches: each member sets one bit in each, and every bit is half as
//! likely as the one before. Two sets that share half of their members have one print about once in 30 million times.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::witness::column::{Column, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Print([u64; 4]);

/// SplitMix64's step, on two numbers.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let mut bits = a.rotate_left(29).wrapping_add(b).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Print {
    pub const EMPTY: Self = Self([0; 4]);

    // These two are the inner loop of a comparison, and `array::map` is not inlined in every profile.
    #[inline]
    pub fn of(kind: u64, member: u64) -> Self {
        let hash = u128::from(mix(kind, member));
        let sketches = |factor: u64| {
            let product = hash * u128::from(factor);
            // Keeps the lowest bit of each sixteen. The top one is set, so that no borrow crosses over.
            let random = (product >> 64) as u64 ^ product as u64 | 0x8000_8000_8000_8000;
            random & !(random - 0x0001_0001_0001_0001)
        };
        Self([
            sketches(0xa076_1d64_78bd_642f),
            sketches(0xe703_7ed1_a0b4_28db),
            sketches(0x8ebc_6af0_9c88_c6e3),
            sketches(0x5899_65cc_7537_4cc3),
        ])
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        let (Self(own), Self(its)) = (self, other);
        Self([own[0] | its[0], own[1] | its[1], own[2] | its[2], own[3] | its[3]])
    }

    /// The set as one member of another.
    pub fn digest(self) -> u64 {
        self.0.into_iter().fold(0, mix)
    }
}

/// A print for each work-item.
#[derive(Clone)]
pub enum Prints {
    Same(Print),
    /// Each has its value as the one member, or none where that is unknown. Most of these are never looked at.
    Members(Rc<Members>),
    Each(Rc<Vec<Print>>),
}

pub struct Members {
    kind: u64,
    values: Column,
    prints: OnceCell<Vec<Print>>,
}

impl Members {
    fn prints(&self) -> &[Print] {
        let print = |item| match self.values.at(item) {
            UNKNOWN => Print::EMPTY,
            member => Print::of(self.kind, member as u64),
        };
        self.prints.get_or_init(|| (0..self.values.width()).map(print).collect())
    }
}

impl Prints {
    pub const EMPTY: Self = Self::Same(Print::EMPTY);

    pub fn each(count: usize, print: impl FnMut(usize) -> Print) -> Self {
        Self::Each(Rc::new((0..count).map(print).collect()))
    }

    pub fn members(kind: u64, values: Column) -> Self {
        Self::Members(Rc::new(Members { kind, values, prints: OnceCell::new() }))
    }

    /// Gives the print of each work-item, by its position.
    #[inline]
    pub fn reader(&self) -> impl Fn(usize) -> Print + Copy {
        let all = self.distinct();
        move |item| all[item.min(all.len() - 1)]
    }

    /// One for each work-item, or one for all.
    #[inline]
    fn distinct(&self) -> &[Print] {
        match self {
            Self::Same(print) => std::slice::from_ref(print),
            Self::Members(members) => members.prints(),
            Self::Each(prints) => prints,
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Same(_) => 1,
            Self::Members(members) => members.values.width(),
            Self::Each(prints) => prints.len(),
        }
    }

    pub fn union(self, other: Self) -> Self {
        let count = self.width().max(other.width());
        match (self, other) {
            (Self::Same(Print::EMPTY), only) | (only, Self::Same(Print::EMPTY)) => only,
            (Self::Same(a), Self::Same(b)) => Self::Same(a.union(b)),
            (Self::Each(a), Self::Each(b)) if Rc::ptr_eq(&a, &b) => Self::Each(a),
            (own, other) | (other, own) if own.is_unshared() => own.with(count, &other),
            (own, other) => own.with(count, &other),
        }
    }

    /// Each arm is a plain loop, which the compiler can vectorise.
    fn with(self, count: usize, other: &Self) -> Self {
        let mut all = match self {
            Self::Each(prints) => Rc::unwrap_or_clone(prints),
            _ => self.distinct().to_vec(),
        };
        all.resize(count, all[0]);
        match other.distinct() {
            &[only] => all.iter_mut().for_each(|own| *own = own.union(only)),
            each => all.iter_mut().zip(each).for_each(|(own, &its)| *own = own.union(its)),
        }
        Self::Each(Rc::new(all))
    }

    fn is_unshared(&self) -> bool {
        matches!(self, Self::Each(prints) if Rc::strong_count(prints) == 1)
    }

    /// As [`Self::each`], from the prints that the work-items have, and in their place if nothing else holds them.
    pub fn changed(mut self, count: usize, change: impl Fn(usize, Print) -> Print) -> Self {
        if let Self::Each(prints) = &mut self
            && let Some(prints) = Rc::get_mut(prints).filter(|prints| prints.len() == count)
        {
            prints.iter_mut().enumerate().for_each(|(item, print)| *print = change(item, *print));
            return self;
        }
        let own = self.reader();
        Self::each(count, |item| change(item, own(item)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_all(members: impl Iterator<Item = u64>) -> Print {
        members.map(|member| Print::of(0, member)).fold(Print::EMPTY, Print::union)
    }

    #[test]
    fn order_and_repeats_do_not_count() {
        assert_eq!(of_all(0..500), of_all((0..500).rev().chain(100..200)));
    }

    #[test]
    fn half_of_a_set_is_told_from_the_whole() {
        for size in [2, 64, 1024, 4096] {
            assert_ne!(of_all(0..size), of_all(0..size / 2));
            assert_ne!(of_all(0..size), of_all((0..size).step_by(2)));
        }
    }

    #[test]
    fn half_of_a_set_is_seldom_taken_for_the_whole() {
        for size in [2, 8, 32] {
            let is_alike = |first: u64| of_all(first..first + size) == of_all(first..first + size / 2);
            assert!(!(0..50_000).map(|trial| trial * size).any(is_alike), "{size}");
        }
    }
}
