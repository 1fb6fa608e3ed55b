//! Ranges of mathematical integers.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// Rounds towards zero, as in C.
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Min,
    Max,
    /// The bits that the left operand takes. The right one is ignored.
    Width,
    /// Likewise its square root, rounded down.
    Root,
}

impl Op {
    /// Most arithmetic is on small constants, and is many times as fast in 64 bits.
    #[inline]
    fn on_small(self, a: i64, b: i64) -> Option<i64> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Div => a.checked_div(b),
            Self::Rem => a.checked_rem(b),
            _ => None,
        }
    }
}

/// Both ends are included. An end at ±[`Interval::INFINITY`] is no bound at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const INFINITY: i128 = 1 << 120;
    pub const ALL: Self = Self { low: -Self::INFINITY, high: Self::INFINITY };
    pub const BOOLEAN: Self = Self { low: 0, high: 1 };

    #[inline]
    pub fn new(low: i128, high: i128) -> Self {
        // A finite end never reaches infinity, so a huge value is not taken for an exact one.
        Self {
            low: low.clamp(-Self::INFINITY, Self::INFINITY - 1),
            high: high.clamp(1 - Self::INFINITY, Self::INFINITY),
        }
    }

    #[inline]
    pub fn exactly(value: i128) -> Self {
        Self::new(value, value)
    }

    #[inline]
    pub fn at_least(low: i128) -> Self {
        Self::new(low, Self::INFINITY)
    }

    #[inline]
    pub fn at_most(high: i128) -> Self {
        Self::new(-Self::INFINITY, high)
    }

    #[inline]
    pub fn value(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    #[inline]
    fn small_value(self) -> Option<i64> {
        self.value()?.try_into().ok()
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    #[inline]
    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn is_bounded_above(self) -> bool {
        self.high < Self::INFINITY
    }

    /// Whether its top is far below those of the 64-bit types, and so is the program's own.
    pub fn has_own_bound(self) -> bool {
        self.high < 1 << 60 || self.low == self.high
    }

    #[inline]
    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline]
    pub fn meet(self, other: Self) -> Option<Self> {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        (both.low <= both.high).then_some(both)
    }

    #[inline]
    pub fn less_than(self, other: Self) -> Self {
        Self::new(i128::from(self.high < other.low), i128::from(self.low < other.high))
    }

    pub fn equal_to(self, other: Self) -> Self {
        Self::new(i128::from(self.value().is_some() && self == other), i128::from(self.meet(other).is_some()))
    }

    /// Division by zero and shifts past 63 are undefined, so they add no values.
    pub fn apply(self, op: Op, other: Self) -> Self {
        if let Some(folded) = self.small_value().zip(other.small_value()).and_then(|(a, b)| op.on_small(a, b)) {
            return Self { low: folded.into(), high: folded.into() };
        }
        let shift = || other.meet(Self::new(0, 63)).map_or(Self::exactly(1), |by| Self::new(1 << by.low, 1 << by.high));
        match op {
            Op::Add => Self::new(sum(self.low, other.low), sum(self.high, other.high)),
            Op::Sub => Self::new(sum(self.low, -other.high), sum(self.high, -other.low)),
            Op::Mul if self.low >= 0 && other.low >= 0 => {
                Self::new(self.low.saturating_mul(other.low), self.high.saturating_mul(other.high))
            }
            Op::Mul => self.corners(other, i128::saturating_mul),
            Op::Div if self.low >= 0 && other.low > 0 => {
                Self::new(self.low / other.high, keep_infinite(self.high, other.low, self.high / other.low))
            }
            Op::Div => {
                let by_sign = [Self::at_most(-1), Self::at_least(1)].map(|sign| other.meet(sign));
                let quotients = by_sign
                    .into_iter()
                    .flatten()
                    .map(|divisor| self.corners(divisor, |a, b| keep_infinite(a, b, a / b)));
                // No run divides by zero, so a case that does must not widen the others.
                quotients.reduce(Self::join).unwrap_or(self.join(Self::exactly(0)))
            }
            Op::Rem => self.remainder(other),
            Op::Shl => self.apply(Op::Mul, shift()),
            Op::Shr => self.corners(shift(), |a, b| keep_infinite(a, b, a.div_euclid(b))),
            Op::BitAnd if let Some(rounded) = self.masked(other).or_else(|| other.masked(self)) => rounded,
            Op::BitAnd | Op::BitOr | Op::BitXor => self.bitwise(op, other),
            Op::Width => {
                let [least, most] = [self.low, self.high].map(|end| (128 - end.max(0).leading_zeros()).min(64).into());
                Self::new(least, if self.low < 0 { 64 } else { most })
            }
            Op::Root => Self::new(self.low.max(0).isqrt(), self.high.max(0).isqrt()),
            Op::Min => Self::new(self.low.min(other.low), self.high.min(other.high)),
            Op::Max => Self::new(self.low.max(other.low), self.high.max(other.high)),
        }
    }

    fn corners(self, other: Self, f: impl Fn(i128, i128) -> i128) -> Self {
        let [a, b, c, d] =
            [f(self.low, other.low), f(self.low, other.high), f(self.high, other.low), f(self.high, other.high)];
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    fn remainder(self, divisor: Self) -> Self {
        match divisor.value().filter(|&d| d != 0) {
            Some(d) if self.low / d == self.high / d && self.is_bounded_above() => {
                Self::new(self.low % d, self.high % d)
            }
            _ => {
                let largest = sum(divisor.low.abs().max(divisor.high.abs()).max(1), -1);
                Self::new(self.low.clamp(-largest, 0), self.high.clamp(0, largest))
            }
        }
    }

    /// `x & ~31` rounds down, where the mask has every higher bit that `x` may.
    fn masked(self, mask: Self) -> Option<Self> {
        let mask = mask.value().filter(|&mask| mask != 0 && self.low > -Self::INFINITY && self.is_bounded_above())?;
        let step = 1 << mask.trailing_zeros();
        let keeps_high_bits =
            mask == -step || self.low >= 0 && self.high < mask + step && (mask + step).count_ones() == 1;
        keeps_high_bits.then(|| Self::new(self.low & mask, self.high & mask))
    }

    fn bitwise(self, op: Op, other: Self) -> Self {
        if let (Some(a), Some(b)) = (self.value(), other.value()) {
            return Self::exactly(match op {
                Op::BitAnd => a & b,
                Op::BitOr => a | b,
                _ => a ^ b,
            });
        }
        let widest = [self.low, self.high, other.low, other.high].map(|end| if end < 0 { !end } else { end });
        let bits = 128 - widest.into_iter().max().unwrap_or(0).leading_zeros();
        let ones = if bits >= 120 { Self::INFINITY } else { (1 << bits) - 1 };
        match (op, self.low >= 0, other.low >= 0) {
            (Op::BitAnd, true, true) => Self::new(0, self.high.min(other.high)),
            (Op::BitAnd, true, false) => Self::new(0, self.high),
            (Op::BitAnd, false, true) => Self::new(0, other.high),
            (Op::BitAnd, false, false) if other.high < 0 => Self::new(-ones - 1, self.high),
            (Op::BitOr, true, true) => Self::new(self.low.max(other.low), ones),
            (_, true, true) => Self::new(0, ones),
            _ => Self::new(-ones - 1, ones),
        }
    }
}

fn sum(a: i128, b: i128) -> i128 {
    match () {
        () if a.abs() >= Interval::INFINITY => a,
        () if b.abs() >= Interval::INFINITY => b,
        () => a + b,
    }
}

fn keep_infinite(dividend: i128, divisor: i128, quotient: i128) -> i128 {
    if dividend.abs() >= Interval::INFINITY { dividend * divisor.signum() } else { quotient }
}
