//! The integers of `#if`, which are all `intmax_t` or `uintmax_t`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Integer {
    Signed(i64),
    Unsigned(u64),
}

impl From<bool> for Integer {
    fn from(holds: bool) -> Self {
        Self::Signed(holds.into())
    }
}

impl Integer {
    /// Without a `u`, even `0xffffffff` is signed here.
    pub fn of_literal(value: i128, text: &str) -> Self {
        match i64::try_from(value) {
            Ok(value) if !text.contains(['u', 'U']) => Self::Signed(value),
            _ => Self::Unsigned(value as u64),
        }
    }

    pub fn signed(self) -> Option<i64> {
        match self {
            Self::Signed(value) => Some(value),
            Self::Unsigned(value) => value.try_into().ok(),
        }
    }

    /// A macro of `<limits.h>`, of `<stdint.h>` or of the compiler, as on 64-bit Linux.
    pub fn of_limit(name: &str) -> Option<Self> {
        Some(Self::Signed(match name {
            "__SIZEOF_INT__" => 4,
            "__SIZEOF_POINTER__" | "__SIZEOF_LONG__" | "__SIZEOF_LONG_LONG__" | "__SIZEOF_SIZE_T__" => 8,
            "CHAR_BIT" | "__CHAR_BIT__" => 8,
            "LONG_BIT" | "__WORDSIZE" => 64,
            _ => {
                return Self::of_extreme(
                    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name),
                );
            }
        }))
    }

    fn of_extreme(name: &str) -> Option<Self> {
        let (ty, end) = name.rsplit_once('_')?;
        let is_unsigned = ty.starts_with('U') || ty == "SIZE";
        let bits = match ty.strip_prefix('U').unwrap_or(ty) {
            _ if matches!(ty, "PTRDIFF" | "SIZE" | "SSIZE") => 64,
            "CHAR" | "SCHAR" | "INT8" | "INT_LEAST8" | "INT_FAST8" => 8,
            "SHRT" | "INT16" | "INT_LEAST16" => 16,
            "INT" | "INT32" | "INT_LEAST32" => 32,
            "LONG" | "LLONG" | "LONG_LONG" | "INT64" | "INT_LEAST64" | "INT_FAST16" | "INT_FAST32" | "INT_FAST64"
            | "INTPTR" | "INTMAX" => 64,
            _ => return None,
        };
        Some(match (end, is_unsigned) {
            ("MIN", false) => Self::Signed(i64::MIN >> (64 - bits)),
            ("MAX", false) => Self::Signed(i64::MAX >> (64 - bits)),
            // A narrower type is promoted to `int`.
            ("MAX", true) if bits < 32 => Self::Signed((1 << bits) - 1),
            ("MAX", true) => Self::Unsigned(u64::MAX >> (64 - bits)),
            _ => return None,
        })
    }

    fn exact(self) -> i128 {
        match self {
            Self::Signed(value) => value.into(),
            Self::Unsigned(value) => value.into(),
        }
    }

    /// Another value, wrapped into this one's type.
    fn holding(self, value: i128) -> Self {
        match self {
            Self::Signed(_) => Self::Signed(value as i64),
            Self::Unsigned(_) => Self::Unsigned(value as u64),
        }
    }

    /// Itself, in the type that it has in common with another.
    pub fn beside(self, other: Self) -> Self {
        if matches!(other, Self::Unsigned(_)) { other.holding(self.exact()) } else { self }
    }

    pub fn is_true(self) -> bool {
        self.exact() != 0
    }

    pub fn negated(self) -> Self {
        self.holding(-self.exact())
    }

    pub fn complement(self) -> Self {
        self.holding(!self.exact())
    }

    /// `None` for a division by zero.
    pub fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let common = self.beside(other);
        let (left, right) = (common.exact(), other.beside(self).exact());
        Some(match operator {
            "==" => (left == right).into(),
            "!=" => (left != right).into(),
            "<" => (left < right).into(),
            ">" => (left > right).into(),
            "<=" => (left <= right).into(),
            ">=" => (left >= right).into(),
            "<<" => self.holding(self.exact() << (right & 63)),
            ">>" => self.holding(self.exact() >> (right & 63)),
            "|" => common.holding(left | right),
            "^" => common.holding(left ^ right),
            "&" => common.holding(left & right),
            "+" => common.holding(left + right),
            "-" => common.holding(left - right),
            "*" => common.holding(left.wrapping_mul(right)),
            "/" => common.holding(left.checked_div(right)?),
            _ => common.holding(left.checked_rem(right)?),
        })
    }
}
