//! What a witness can show. Work-items are named by their linear ids in the group.

use std::ops::RangeInclusive;

use crate::domain::Term;
use crate::facts::trace::{LocalArray, Part, Touch, TouchKind};
use crate::source::Span;

/// One work-item's use of local memory.
#[derive(Clone, Copy)]
pub struct Deed {
    pub item: usize,
    pub span: Span,
    pub via: Option<Span>,
    pub kind: TouchKind,
    pub array: LocalArray,
    /// Counted in elements of the type that it uses.
    pub element: i64,
    width: i64,
    part: Part,
}

impl Deed {
    pub(super) fn of(touch: &Touch, item: usize, offset: i64) -> Self {
        let element = offset.div_euclid(touch.width.max(1));
        let &Touch { span, via, kind, array, width, part, .. } = touch;
        Self { item, span, via, kind, array, element, width, part }
    }

    pub fn target(self) -> String {
        match self.part {
            Part::Element => format!("element {}", self.element),
            Part::Member => format!("the member at byte {}", self.element.saturating_mul(self.width)),
            Part::NominalMember => "a member".to_owned(),
        }
    }

    /// A count of its elements, in the unit that `target` uses.
    pub fn amount(self, elements: i64) -> String {
        match self.part {
            Part::Element => elements.to_string(),
            Part::Member => format!("{} bytes", elements.saturating_mul(self.width)),
            Part::NominalMember => "less".to_owned(),
        }
    }

    pub fn verb(self) -> &'static str {
        match self.kind {
            TouchKind::Read(_) => "reads",
            TouchKind::Write(_) => "writes",
            TouchKind::AtomicUpdate | TouchKind::AtomicOther => "updates",
        }
    }
}

#[derive(Clone)]
pub struct Race {
    pub earlier: Deed,
    pub later: Deed,
    pub is_within_sub_group: bool,
    /// What holds on the way to both.
    pub common_conditions: Vec<Term>,
}

#[derive(Clone)]
pub struct Stride {
    pub head: Span,
    /// The symbol for the loop's rounds.
    pub count: Term,
    pub step: i64,
    /// What the ids in its start cover.
    pub span: i64,
    pub is_over_grid: bool,
    /// The step is a constant, and not a size of the launch.
    pub is_constant: bool,
}

#[derive(Clone)]
pub enum Fault {
    Race(Race),
    /// With the array's length, in the deed's elements.
    Overrun(Deed, i64),
    Unset(Deed),
    /// A reduction takes in an element past those that the whole group wrote.
    ReducesTooMany(Deed),
    /// What a work-item wrote never reaches the result of a reduction, one of whose steps is the span.
    LeftOut(Deed, Span),
    Divergence {
        barrier: Span,
        missing: RangeInclusive<usize>,
        failed: Option<Term>,
    },
    Stride(Stride),
}

impl Fault {
    /// Equal for faults that need no second witness.
    pub(super) fn identity(&self) -> (std::mem::Discriminant<Self>, Span, bool) {
        let place = match self {
            Self::Race(race) => race.later.array.span,
            Self::Overrun(deed, _) | Self::Unset(deed) | Self::ReducesTooMany(deed) | Self::LeftOut(deed, _) => {
                deed.array.span
            }
            Self::Divergence { barrier, .. } => *barrier,
            Self::Stride(stride) => stride.head,
        };
        (std::mem::discriminant(self), place, matches!(self, Self::Race(race) if race.is_within_sub_group))
    }
}

/// A fault, with the terms that decide it.
pub(super) struct Found {
    pub fault: Fault,
    pub terms: Vec<Term>,
}

impl Found {
    pub fn at(fault: Fault, touches: &[&Touch]) -> Self {
        let terms = touches.iter().flat_map(|touch| touch.conditions.iter().chain(&touch.offset)).copied().collect();
        Self { fault, terms }
    }
}
