//! A value for each work-item of a group, and C's arithmetic on such values.

use std::rc::Rc;

use crate::domain::Op;

/// Stands for a value that is undefined, or that we cannot see.
pub const UNKNOWN: i128 = i128::MIN;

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
    /// The kernel loaded it, or was given it by another work-item.
    Data,
}

#[derive(Clone)]
enum Values {
    Same(i128),
    Each(Rc<[i128]>),
}

#[derive(Clone)]
pub struct Column {
    values: Values,
    pub source: Source,
}

impl Column {
    pub fn same(value: i128, source: Source) -> Self {
        Self { values: Values::Same(value), source }
    }

    pub fn each(count: usize, source: Source, value: impl FnMut(usize) -> i128) -> Self {
        Self { values: Values::Each((0..count).map(value).collect()), source }
    }

    pub fn unknown() -> Self {
        Self::same(UNKNOWN, Source::Code)
    }

    pub fn at(&self, item: usize) -> i128 {
        match &self.values {
            Values::Same(value) => *value,
            Values::Each(values) => values[item],
        }
    }

    /// How many values it keeps: one if they were the same all along.
    pub fn width(&self) -> usize {
        if let Values::Each(values) = &self.values { values.len() } else { 1 }
    }

    pub fn uniform(&self) -> Option<i128> {
        if let Values::Same(value) = self.values { Some(value) } else { None }
    }

    pub fn any(&self, test: impl Fn(i128) -> bool) -> bool {
        (0..self.width()).any(|item| test(self.at(item)))
    }

    /// Computes a column from others, once if they are all uniform.
    pub fn combine<const N: usize>(parts: [&Self; N], compute: impl Fn([i128; N]) -> i128) -> Self {
        let source = parts.iter().map(|part| part.source).max().unwrap_or_default();
        let at = |item| compute(parts.map(|part| part.at(item)));
        match parts.iter().map(|part| part.width()).max() {
            Some(count @ 2..) => Self::each(count, source, at),
            _ => Self::same(at(0), source),
        }
    }

    /// As [`Self::combine`], where an unknown operand gives an unknown result.
    pub fn strict<const N: usize>(parts: [&Self; N], compute: impl Fn([i128; N]) -> Option<i128>) -> Self {
        Self::combine(
            parts,
            |values| if values.contains(&UNKNOWN) { UNKNOWN } else { compute(values).unwrap_or(UNKNOWN) },
        )
    }

    pub fn and(&self, other: &Self) -> Self {
        let source = self.source.max(other.source);
        match (self.uniform(), other.uniform()) {
            (Some(1), _) | (_, Some(0)) => Self { source, ..other.clone() },
            (_, Some(1)) | (Some(0), _) => Self { source, ..self.clone() },
            _ => Self::combine([self, other], |[a, b]| if a == 0 || b == 0 { 0 } else { a.min(b) }),
        }
    }

    /// `self ? then : otherwise`
    pub fn choose(&self, then: &Self, otherwise: &Self) -> Self {
        Self::combine([self, then, otherwise], |[condition, then, otherwise]| match condition {
            0 => otherwise,
            UNKNOWN if then != otherwise => UNKNOWN,
            _ => then,
        })
    }
}

/// `None` where C leaves it undefined.
pub fn apply(op: Op, a: i128, b: i128) -> Option<i128> {
    // Dividing 128 bits is ten times as slow.
    let narrow = || i64::try_from(a).ok().zip(i64::try_from(b).ok());
    let shift = || u32::try_from(b).ok().filter(|&by| by < 64);
    match op {
        Op::Add => a.checked_add(b),
        Op::Sub => a.checked_sub(b),
        Op::Mul => narrow().map_or_else(|| a.checked_mul(b), |(a, b)| Some(i128::from(a) * i128::from(b))),
        Op::Div => narrow().map_or_else(|| a.checked_div(b), |(a, b)| a.checked_div(b).map(i128::from)),
        Op::Rem => narrow().map_or_else(|| a.checked_rem(b), |(a, b)| a.checked_rem(b).map(i128::from)),
        Op::Shl => a.checked_mul(1 << shift()?),
        Op::Shr => Some(a >> shift()?),
        Op::BitAnd => Some(a & b),
        Op::BitOr => Some(a | b),
        Op::BitXor => Some(a ^ b),
        Op::Min => Some(a.min(b)),
        Op::Max => Some(a.max(b)),
        Op::Width => Some((u64::BITS - (a as u64).leading_zeros()).into()),
    }
}
