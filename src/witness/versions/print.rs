//! A fingerprint of a set of things, in which taking the union costs one instruction.
//!
//! Each member is hashed sixteen ways, and a print keeps the least hash of each way. Two sets that share half of their
//! members have one print once in 65,536 times.

use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Print([u16; 16]);

/// SplitMix64's step, on two numbers.
#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let mut bits = a.rotate_left(29).wrapping_add(b).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

impl Print {
    pub const EMPTY: Self = Self([u16::MAX; 16]);

    // These two are the inner loop of a comparison. Plain loops are inlined in every profile, as `array::map` is not.
    #[inline]
    pub fn of(member: u64) -> Self {
        let mut ways = [0; 16];
        for (quarter, own) in ways.chunks_exact_mut(4).enumerate() {
            let word = mix(member, quarter as u64);
            own.copy_from_slice(&[word as u16, (word >> 16) as u16, (word >> 32) as u16, (word >> 48) as u16]);
        }
        Self(ways)
    }

    #[inline]
    pub fn union(mut self, other: Self) -> Self {
        for (own, its) in self.0.iter_mut().zip(&other.0) {
            *own = (*own).min(*its);
        }
        self
    }

    /// The set as one member of another.
    pub fn digest(self) -> u64 {
        let word = |ways: &[u16]| ways.iter().fold(0, |word, &way| word << 16 | u64::from(way));
        self.0.chunks(4).map(word).fold(0, mix)
    }
}

/// A print for each work-item.
#[derive(Clone)]
pub enum Prints {
    Same(Print),
    Each(Rc<[Print]>),
}

impl Prints {
    pub const EMPTY: Self = Self::Same(Print::EMPTY);

    pub fn each(count: usize, print: impl FnMut(usize) -> Print) -> Self {
        Self::Each((0..count).map(print).collect())
    }

    #[inline]
    pub fn at(&self, item: usize) -> Print {
        match self {
            Self::Same(print) => *print,
            Self::Each(prints) => prints[item],
        }
    }

    pub fn width(&self) -> usize {
        if let Self::Each(prints) = self { prints.len() } else { 1 }
    }

    pub fn union(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Same(Print::EMPTY), _) => other,
            (_, Self::Same(Print::EMPTY)) => self,
            (Self::Same(a), Self::Same(b)) => Self::Same(a.union(*b)),
            (Self::Each(a), Self::Each(b)) if Rc::ptr_eq(a, b) => self,
            _ => Self::each(self.width().max(other.width()), |item| self.at(item).union(other.at(item))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_all(members: impl Iterator<Item = u64>) -> Print {
        members.map(Print::of).fold(Print::EMPTY, Print::union)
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
}
