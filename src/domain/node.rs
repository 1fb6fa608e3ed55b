//! The forms that a term takes, and what it can depend on.

use std::hash::{Hash, Hasher};

use bitflags::bitflags;

use super::{IntType, Interval, Op, Term};

/// A device's limit, which takes each target's own value. Axes are x, y, z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    WorkGroupSize,
    WorkItemSize(u8),
    GroupCount(u8),
    SubGroupSize,
    NarrowestSubGroup,
    LocalMemory,
    LocalMemoryOptIn,
}

impl Query {
    fn range(self) -> Interval {
        match self {
            Self::WorkGroupSize | Self::WorkItemSize(_) => Interval::new(1, 1 << 16),
            Self::SubGroupSize | Self::NarrowestSubGroup => Interval::new(1, 128),
            Self::GroupCount(_) | Self::LocalMemory | Self::LocalMemoryOptIn => Interval::new(1, i32::MAX.into()),
        }
    }
}

/// What becomes of a value that its type cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// Signed arithmetic, which is taken not to overflow.
    Undefined,
    /// Unsigned arithmetic.
    Wraps,
    Converts,
}

/// A condition is a term that is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(i128),
    Symbol(u32),
    Device(Query),
    Binary(Op, Term, Term),
    /// The value, brought into a type. It is left out where the value always fits.
    Fit(IntType, Overflow, Term),
    Select(Term, Term, Term),
    Less(Term, Term),
    Equal(Term, Term),
    Not(Term),
    And(Term, Term),
    /// The value itself, marked with how it was reached.
    Tagged(Depends, Term),
}

bitflags! {
    /// What a term was computed from.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Depends: u32 {
        const LOCAL_X = 1;
        const LOCAL_Y = 1 << 1;
        const LOCAL_Z = 1 << 2;
        const GROUP_X = 1 << 3;
        const GROUP_Y = 1 << 4;
        const GROUP_Z = 1 << 5;
        const GROUP_COUNT_X = 1 << 6;
        const GROUP_COUNT_Y = 1 << 7;
        const GROUP_COUNT_Z = 1 << 8;
        const LANE = 1 << 9;
        const SUB_GROUP_ID = 1 << 10;
        const SUB_GROUP_WIDTH = 1 << 11;
        /// The list of sub-group sizes that a device offers.
        const OFFERED_WIDTHS = 1 << 12;
        const BALLOT = 1 << 13;
        /// A parameter of the function where the analysis started, or memory behind one.
        const PARAMETER = 1 << 14;
        /// Such a parameter itself, or one of its template parameters.
        const ARGUMENT = 1 << 15;
        const DEVICE = 1 << 16;
        const LOOP = 1 << 17;
        /// A symbol whose values are worked out only if a size needs them.
        const DEFERRED = 1 << 18;

        /// The device's answer to whether it has `double`.
        const FP64_ASPECT = 1 << 19;
        /// Whether code that we cannot see left a variable as it was.
        const DOUBT = 1 << 20;
        /// A number that a fix would change.
        const RESIZED = 1 << 21;
        /// An element of a work-item's own array, which others need not agree with whatever its index.
        const PRIVATE = 1 << 22;
        /// A count of a ballot's bits that each work-item has masked, as for its rank among those that voted.
        const RANK = 1 << 23;

        const LOCAL = 7;
        const GROUP = 7 << 3;
        const GROUP_COUNT = 7 << 6;
        const WORK_ITEM = Self::LOCAL.bits() | Self::LANE.bits() | Self::SUB_GROUP_ID.bits();
        const TAGS = Self::GROUP_COUNT.bits() | Self::SUB_GROUP_WIDTH.bits();
    }
}

impl Depends {
    /// The same flag for another axis, given that of x.
    pub fn on_axis(self, axis: usize) -> Self {
        Self::from_bits_truncate(self.bits() << axis)
    }
}

/// A node in half its room, since the table of all nodes is the largest that a run has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct NodeKey([u32; 4]);

impl Hash for NodeKey {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let [a, b, c, d] = self.0;
        hasher.write_u64(u64::from(a) << 32 | u64::from(b));
        hasher.write_u64(u64::from(c) << 32 | u64::from(d));
    }
}

impl Node {
    #[inline]
    pub(super) fn key(self) -> NodeKey {
        // The low four bits of the first word tell the form.
        NodeKey(match self {
            Self::Constant(value) => {
                let bits = value.clamp(-Interval::INFINITY, Interval::INFINITY) << 4;
                [bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, (bits >> 96) as u32]
            }
            Self::Symbol(number) => [1, number, 0, 0],
            Self::Device(Query::WorkItemSize(axis)) => [2, 0, axis.into(), 0],
            Self::Device(Query::GroupCount(axis)) => [2, 1, axis.into(), 0],
            Self::Device(Query::WorkGroupSize) => [2, 2, 0, 0],
            Self::Device(Query::SubGroupSize) => [2, 3, 0, 0],
            Self::Device(Query::LocalMemory) => [2, 4, 0, 0],
            Self::Device(Query::LocalMemoryOptIn) => [2, 5, 0, 0],
            Self::Device(Query::NarrowestSubGroup) => [2, 6, 0, 0],
            Self::Binary(op, a, b) => [3, op as u32, a.0, b.0],
            Self::Fit(ty, overflow, a) => [4, u32::from(ty.bits) << 1 | u32::from(ty.signed), overflow as u32, a.0],
            Self::Select(condition, a, b) => [5, condition.0, a.0, b.0],
            Self::Less(a, b) => [6, a.0, b.0, 0],
            Self::Equal(a, b) => [7, a.0, b.0, 0],
            Self::Not(a) => [8, a.0, 0, 0],
            Self::And(a, b) => [9, a.0, b.0, 0],
            Self::Tagged(tag, a) => [10, tag.bits(), a.0, 0],
        })
    }

    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Term> {
        let (operands, count) = match self {
            Self::Constant(_) | Self::Symbol(_) | Self::Device(_) => ([Term::BLANK; 3], 0),
            Self::Fit(_, _, a) | Self::Not(a) | Self::Tagged(_, a) => ([a; 3], 1),
            Self::Binary(_, a, b) | Self::Less(a, b) | Self::Equal(a, b) | Self::And(a, b) => ([a, b, b], 2),
            Self::Select(condition, a, b) => ([a, b, condition], 3),
        };
        (0..count).map(move |position| operands[position])
    }

    #[inline]
    pub(super) fn newest_operand(self) -> Term {
        match self {
            Self::Constant(_) | Self::Symbol(_) | Self::Device(_) => Term::BLANK,
            Self::Fit(_, _, a) | Self::Not(a) | Self::Tagged(_, a) => a,
            Self::Binary(_, a, b) | Self::Less(a, b) | Self::Equal(a, b) | Self::And(a, b) => a.max(b),
            Self::Select(condition, a, b) => condition.max(a).max(b),
        }
    }

    pub(super) fn without_operands(self) -> Self {
        let blank = Term::BLANK;
        match self {
            Self::Constant(_) | Self::Symbol(_) | Self::Device(_) => self,
            Self::Binary(op, ..) => Self::Binary(op, blank, blank),
            Self::Fit(ty, overflow, _) => Self::Fit(ty, overflow, blank),
            Self::Select(..) => Self::Select(blank, blank, blank),
            Self::Less(..) => Self::Less(blank, blank),
            Self::Equal(..) => Self::Equal(blank, blank),
            Self::Not(_) => Self::Not(blank),
            Self::And(..) => Self::And(blank, blank),
            Self::Tagged(tag, _) => Self::Tagged(tag, blank),
        }
    }

    /// The node's range, given those of its operands.
    pub(super) fn range(self, mut of: impl FnMut(Term) -> Interval) -> Interval {
        match self {
            Self::Constant(value) => Interval::exactly(value),
            Self::Symbol(_) => Interval::ALL,
            Self::Device(query) => query.range(),
            Self::Binary(op, a, b) => of(a).apply(op, of(b)),
            Self::Fit(ty, overflow, a) => fit(of(a), ty, overflow),
            Self::Select(condition, a, b) => match of(condition).value() {
                Some(0) => of(b),
                Some(_) => of(a),
                None => of(a).join(of(b)),
            },
            Self::Less(a, b) if a == b => Interval::exactly(0),
            Self::Equal(a, b) if a == b => Interval::exactly(1),
            Self::Less(a, b) => of(a).less_than(of(b)),
            Self::Equal(a, b) => of(a).equal_to(of(b)),
            Self::Not(a) => {
                let truth = of(a);
                Interval::new(1 - truth.high, 1 - truth.low)
            }
            Self::And(a, b) => of(a).apply(Op::Min, of(b)),
            Self::Tagged(_, a) => of(a),
        }
    }
}

fn fit(value: Interval, ty: IntType, overflow: Overflow) -> Interval {
    if value.is_within(ty.range()) {
        return value;
    }
    let (low, high) = (ty.wrap(value.low), ty.wrap(value.high));
    match value.meet(ty.range()) {
        Some(inside) if overflow == Overflow::Undefined => inside,
        _ if high - low == value.high - value.low && value.is_bounded_above() && value.low > -Interval::INFINITY => {
            Interval::new(low, high)
        }
        _ => ty.range(),
    }
}
