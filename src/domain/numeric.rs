//! C's arithmetic types, as on 64-bit Linux.

use super::Interval;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntType {
    pub bits: u8,
    pub signed: bool,
}

impl IntType {
    pub const BOOL: Self = Self { bits: 1, signed: false };
    pub const I8: Self = Self { bits: 8, signed: true };
    pub const I32: Self = Self { bits: 32, signed: true };
    pub const U32: Self = Self { bits: 32, signed: false };
    pub const I64: Self = Self { bits: 64, signed: true };
    pub const U64: Self = Self { bits: 64, signed: false };

    /// Stands for a type that we could not resolve. It is wide, but no sign that the code uses 64 bits.
    pub const UNRESOLVED: Self = Self { bits: 63, signed: true };

    #[inline]
    pub fn range(self) -> Interval {
        let count = 1i128 << self.bits;
        let low = if self.signed { -(count >> 1) } else { 0 };
        Interval { low, high: low + count - 1 }
    }

    pub fn promoted(self) -> Self {
        if self.bits < 32 { Self::I32 } else { self }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        let (a, b) = (self.promoted(), other.promoted());
        match a.bits.cmp(&b.bits) {
            std::cmp::Ordering::Less => b,
            std::cmp::Ordering::Greater => a,
            std::cmp::Ordering::Equal => Self { bits: a.bits, signed: a.signed && b.signed },
        }
    }

    pub fn wrap(self, value: i128) -> i128 {
        let low = self.range().low;
        ((value - low) & ((1 << self.bits) - 1)) + low
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatType {
    Half,
    Single,
    Double,
}

impl FloatType {
    /// Every integer up to 2 to this power is exact.
    pub fn exact_bits(self) -> u32 {
        match self {
            Self::Half => 11,
            Self::Single => 24,
            Self::Double => 53,
        }
    }

    pub fn round(self, value: f64) -> f64 {
        if self == Self::Double { value } else { f64::from(value as f32) }
    }

    pub fn bytes(self) -> u64 {
        2 << self as u64
    }

    pub fn name(self) -> &'static str {
        ["half", "float", "double"][self as usize]
    }
}
