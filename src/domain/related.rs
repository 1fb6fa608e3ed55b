//! Sums and products whose two sides are computed from one value, so that their ranges alone say too little.

use super::{Interval, Node, Op, Overflow, Term, Terms};

#[derive(Clone, Copy)]
pub(super) enum Related {
    /// `x + offset - x % step`
    Rounded { value: Term, step: i128, offset: i128 },
    /// `x + (step - x % step) % step`
    Padded { value: Term, step: i128 },
    /// `x - x / divisor * divisor`
    Remainder { value: Term, divisor: Term },
    /// `min(end, start + most) - start`
    Chunk { most: Term },
    /// `x / divisor * divisor`
    Multiple { value: Term },
    /// `max(least, x / divisor) * divisor`
    MultipleOrLeast { value: Term, divisor: Term, least: Term },
}

impl Related {
    pub fn range(self, mut range_of: impl FnMut(Term) -> Interval) -> Interval {
        let down = |range: Interval, step| range.apply(Op::Div, step).apply(Op::Mul, step);
        match self {
            Self::Rounded { value, step, offset } => {
                down(range_of(value), Interval::exactly(step)).apply(Op::Add, Interval::exactly(offset))
            }
            Self::Padded { value, step } => {
                down(range_of(value).apply(Op::Add, Interval::new(0, step - 1)), Interval::exactly(step))
            }
            Self::Remainder { value, divisor } => range_of(value).apply(Op::Rem, range_of(divisor)),
            Self::Chunk { most } => Interval::at_most(range_of(most).high),
            Self::Multiple { value } => range_of(value).join(Interval::exactly(0)),
            Self::MultipleOrLeast { value, divisor, least } => {
                range_of(least).apply(Op::Mul, range_of(divisor)).join(range_of(value)).join(Interval::exactly(0))
            }
        }
    }
}

impl Terms {
    pub(super) fn related(&self, node: Node) -> Option<Related> {
        match node {
            Node::Binary(Op::Sub, whole, part) => self.related_difference(whole, part),
            Node::Binary(Op::Add, a, b) => self.padded(a, b).or_else(|| self.padded(b, a)),
            Node::Binary(Op::Mul, a, b) => match self.multiple(node) {
                Some((value, _)) => Some(Related::Multiple { value }),
                None => self.multiple_or_least(a, b).or_else(|| self.multiple_or_least(b, a)),
            },
            _ => None,
        }
    }

    /// Signed arithmetic is taken not to overflow.
    fn exact_node(&self, term: Term) -> Node {
        self.node(if let Node::Fit(_, Overflow::Undefined, inner) = self.node(term) { inner } else { term })
    }

    /// The value and the step of `x % step`, for a constant step.
    fn remainder_by_constant(&self, term: Term) -> Option<(Term, i128)> {
        let Node::Binary(Op::Rem, value, step) = self.node(term) else { return None };
        Some((value, self.value(step).filter(|&step| step > 0)?))
    }

    /// The value and the divisor of `x / divisor * divisor`.
    fn multiple(&self, product: Node) -> Option<(Term, Term)> {
        let Node::Binary(Op::Mul, a, b) = product else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(quotient, factor)| match self.exact_node(quotient) {
            Node::Binary(Op::Div, value, divisor) if divisor == factor => Some((value, divisor)),
            _ => None,
        })
    }

    fn multiple_or_least(&self, larger: Term, factor: Term) -> Option<Related> {
        let Node::Binary(Op::Max, a, b) = self.node(larger) else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(quotient, least)| {
            let (value, divisor) = self.multiple(Node::Binary(Op::Mul, quotient, factor))?;
            (divisor == factor).then_some(Related::MultipleOrLeast { value, divisor, least })
        })
    }

    fn related_difference(&self, whole: Term, part: Term) -> Option<Related> {
        if let Some((value, divisor)) = self.multiple(self.exact_node(part)).filter(|&(value, _)| value == whole) {
            return Some(Related::Remainder { value, divisor });
        }
        if let Node::Binary(Op::Min, a, b) = self.node(whole) {
            let added = |side| match self.exact_node(side) {
                Node::Binary(Op::Add, a, b) if a == part || b == part => Some(if a == part { b } else { a }),
                _ => None,
            };
            if let Some(most) = added(a).or(added(b)) {
                return Some(Related::Chunk { most });
            }
        }
        let (value, step) = self.remainder_by_constant(part)?;
        let offset = match self.exact_node(whole) {
            _ if whole == value => 0,
            Node::Binary(Op::Add, a, b) if a == value || b == value => self.value(if a == value { b } else { a })?,
            _ => return None,
        };
        Some(Related::Rounded { value, step, offset })
    }

    fn padded(&self, value: Term, padding: Term) -> Option<Related> {
        let outer = self.remainder_by_constant(padding);
        let Node::Binary(Op::Sub, offset, rest) = self.node(outer.map_or(padding, |(inner, _)| inner)) else {
            return None;
        };
        let (offset, (_, step)) = (self.value(offset)?, self.remainder_by_constant(rest).filter(|it| it.0 == value)?);
        match outer {
            None => Some(Related::Rounded { value, step, offset }),
            Some((_, own)) => (own == step && offset == step).then_some(Related::Padded { value, step }),
        }
    }
}
