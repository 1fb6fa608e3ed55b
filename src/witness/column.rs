//! A value for each work-item of a group, and C's arithmetic on such values.

use std::rc::Rc;

use crate::domain::Op;

/// Stands for a value that is undefined, or that we cannot see.
pub const UNKNOWN: i64 = i64::MIN;

/// The least certain thing that a value was computed from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Constants and ids.
    #[default]
    Code,
    /// It really may be any value, and we chose one.
    Input,
    /// The host computed it in a way that we did not follow.
    Host,
    /// All work-items loaded it from one address.
    Loaded,
    /// A work-item kept it in an array of its own, so it may be either.
    Private,
    /// A work-item loaded it, or was given it by another.
    Data,
}

#[derive(Clone)]
enum Values {
    Same(i64),
    Each(Rc<[i64]>),
}

#[derive(Clone)]
pub struct Column {
    values: Values,
    pub source: Source,
}

impl Column {
    pub fn same(value: i64, source: Source) -> Self {
        Self { values: Values::Same(value), source }
    }

    pub fn each(count: usize, source: Source, value: impl FnMut(usize) -> i64) -> Self {
        Self { values: Values::Each((0..count).map(value).collect()), source }
    }

    /// 0, 1, 2 and so on.
    pub fn positions(count: usize) -> Self {
        Self::each(count, Source::Code, |item| item as i64)
    }

    /// The quotients and the remainders.
    pub fn divided_by(&self, divisor: i64) -> (Self, Self) {
        let divisor = Self::same(divisor, Source::Code);
        (self.apply(Op::Div, &divisor).compacted(), self.apply(Op::Rem, &divisor).compacted())
    }

    /// One coordinate of positions in a box, where x varies fastest.
    pub fn along(&self, extents: [i64; 3], axis: usize) -> Self {
        if extents[axis] == 1 {
            return Self::same(0, self.source);
        }
        self.divided_by(extents[..axis].iter().product()).0.divided_by(extents[axis]).1
    }

    pub fn unknown() -> Self {
        Self::same(UNKNOWN, Source::Code)
    }

    #[inline]
    pub fn at(&self, item: usize) -> i64 {
        match &self.values {
            Values::Same(value) => *value,
            Values::Each(values) => values[item],
        }
    }

    /// How many values it keeps: one if they were the same all along.
    pub fn width(&self) -> usize {
        if let Values::Each(values) = &self.values { values.len() } else { 1 }
    }

    pub fn uniform(&self) -> Option<i64> {
        if let Values::Same(value) = self.values { Some(value) } else { None }
    }

    pub fn any(&self, test: impl Fn(i64) -> bool) -> bool {
        match &self.values {
            Values::Same(value) => test(*value),
            // A test of a whole piece has no branch, and can be vectorised.
            Values::Each(values) => values.chunks(32).any(|piece| piece.iter().fold(false, |any, &it| any | test(it))),
        }
    }

    /// Each arm is a plain loop, which the compiler can vectorise.
    fn zip(&self, other: &Self, compute: impl Fn(i64, i64) -> i64) -> Self {
        let values = match (&self.values, &other.values) {
            (&Values::Same(a), &Values::Same(b)) => Values::Same(compute(a, b)),
            (Values::Each(all), &Values::Same(b)) => Values::Each(all.iter().map(|&a| compute(a, b)).collect()),
            (&Values::Same(a), Values::Each(all)) => Values::Each(all.iter().map(|&b| compute(a, b)).collect()),
            (Values::Each(left), Values::Each(right)) => {
                Values::Each(left.iter().zip(right.iter()).map(|(&a, &b)| compute(a, b)).collect())
            }
        };
        Self { values, source: self.source.max(other.source) }
    }

    /// An unknown operand gives an unknown result, and so does `None`.
    pub fn with(&self, other: &Self, compute: impl Fn(i64, i64) -> Option<i64>) -> Self {
        self.zip(other, |a, b| if a == UNKNOWN || b == UNKNOWN { UNKNOWN } else { compute(a, b).unwrap_or(UNKNOWN) })
    }

    pub fn map(&self, compute: impl Fn(i64) -> Option<i64>) -> Self {
        self.with(&Self::same(0, Source::Code), |value, _| compute(value))
    }

    /// A condition, taken to hold where it is unknown.
    pub fn may_hold(&self) -> Self {
        self.zip(&Self::same(0, Source::Code), |holds, _| (holds != 0).into()).compacted()
    }

    /// A condition that all work-items agree on is kept as one value.
    pub fn compacted(self) -> Self {
        let first = self.at(0);
        if self.any(|value| value != first) { self } else { Self::same(first, self.source) }
    }

    /// What C leaves undefined is unknown.
    pub fn apply(&self, op: Op, other: &Self) -> Self {
        let shift = |by: i64| u32::try_from(by).ok().filter(|&by| by < 63);
        let divisor = other.uniform().filter(|_| matches!(op, Op::Div | Op::Rem));
        let power = divisor.filter(|&by| by > 0 && by.count_ones() == 1 && !self.any(|value| value < 0));
        match (op, power) {
            (Op::Add, _) => self.with(other, i64::checked_add),
            (Op::Sub, _) => self.with(other, i64::checked_sub),
            (Op::Mul, _) => self.with(other, i64::checked_mul),
            (Op::Div, Some(by)) => self.zip(other, |a, _| a >> by.trailing_zeros()),
            (Op::Rem, Some(by)) => self.zip(other, |a, _| a & (by - 1)),
            (Op::Div, _) => self.with(other, i64::checked_div),
            (Op::Rem, _) => self.with(other, i64::checked_rem),
            (Op::Shl, _) => self.with(other, |a, b| a.checked_mul(1 << shift(b)?)),
            (Op::Shr, _) => self.with(other, |a, b| Some(a >> shift(b)?)),
            (Op::BitAnd, _) => self.with(other, |a, b| Some(a & b)),
            (Op::BitOr, _) => self.with(other, |a, b| Some(a | b)),
            (Op::BitXor, _) => self.with(other, |a, b| Some(a ^ b)),
            (Op::Min, _) => self.with(other, |a, b| Some(a.min(b))),
            (Op::Max, _) => self.with(other, |a, b| Some(a.max(b))),
            (Op::Root, _) => self.map(i64::checked_isqrt),
            (Op::Width, _) => self.map(|a| Some((i64::BITS - a.leading_zeros()).into())),
        }
    }

    /// `min(count, 64)` shows that the code is meant for 64, whichever larger input we chose.
    pub fn capped(&self, other: &Self) -> Self {
        let least = self.apply(Op::Min, other);
        let is_cap =
            |side: &Self| side.source == Source::Code && side.uniform().is_some() && side.uniform() == least.uniform();
        let is_the_codes_own = least.source == Source::Input && (is_cap(self) || is_cap(other));
        Self { source: if is_the_codes_own { Source::Code } else { least.source }, ..least }
    }

    pub fn and(&self, other: &Self) -> Self {
        let source = self.source.max(other.source);
        match (self.uniform(), other.uniform()) {
            (Some(1), _) | (_, Some(0)) => Self { source, ..other.clone() },
            (_, Some(1)) | (Some(0), _) => Self { source, ..self.clone() },
            _ => self.zip(other, |a, b| if a == 0 || b == 0 { 0 } else { a.min(b) }).compacted(),
        }
    }

    /// `self ? then : otherwise`
    pub fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        let source = self.source.max(then.source).max(otherwise.source);
        if let Values::Same(holds) = self.values
            && holds != UNKNOWN
            && let taken = if holds == 0 { otherwise } else { then }
            && taken.width() >= then.width().max(otherwise.width())
        {
            return Self { source, ..taken.clone() };
        }
        let chosen = |item| match (self.at(item), then.at(item), otherwise.at(item)) {
            (0, _, otherwise) => otherwise,
            (UNKNOWN, then, otherwise) if then != otherwise => UNKNOWN,
            (_, then, _) => then,
        };
        match self.width().max(then.width()).max(otherwise.width()) {
            1 => Self::same(chosen(0), source),
            count => Self::each(count, source, chosen),
        }
    }
}

/// A value past 63 bits is unknown.
pub fn narrow(value: i128) -> i64 {
    value.try_into().unwrap_or(UNKNOWN)
}
