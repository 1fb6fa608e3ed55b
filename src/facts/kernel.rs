//! What a kernel does, with everything that it calls, under one launch.

use rustc_hash::{FxHashMap, FxHashSet};

use super::trace::Trace;
use super::{Allocation, Arithmetic, Conversion, Literal, Unread};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Term, Terms};
use crate::report::Api;
use crate::report::Label;
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Ids {
    pub local: [Term; 3],
    pub group: [Term; 3],
    pub lane: Term,
    pub sub_group: Term,
    /// The count of lanes, where the kernel requires none.
    pub device_width: Term,
}

impl Ids {
    /// The ids of a work-item that a term may vary with, in a group of some size.
    pub fn varying(&self, terms: &Terms, term: Term, block: [Term; 3]) -> Depends {
        let mut varying = terms.depends(term) & Depends::WORK_ITEM;
        // Each axis alone, and then all as one flat id, which adds nothing for a single axis.
        let has_several = (varying & Depends::LOCAL).bits().count_ones() > 1;
        for axes in [0..1, 1..2, 2..3].into_iter().chain(has_several.then_some(0..3)) {
            let is_used = axes.clone().any(|axis| varying.intersects(terms.depends(self.local[axis])));
            if is_used
                && let Some(run) = terms.id_run(&self.local[axes.clone()], &block[axes])
                && terms.is_same_over(term, &run)
            {
                varying -= run.axes;
            }
        }
        varying
    }
}

/// As a [`super::SiteKey`], for a function's name or a lambda's `[`.
pub type KernelId = (Span, Span);

pub struct Kernel {
    pub name: Option<Atom>,
    /// The class whose `operator()` it is.
    pub functor: Option<Atom>,
    /// Itself, and the lambdas and functors that it calls.
    pub heads: Vec<KernelId>,
    /// The head of its lambda, where a fix can add an attribute after it.
    pub editable_head: Option<Span>,
    pub ids: Ids,
    /// Where the host wrote its sums and products for this launch. It may have written the same for an earlier one.
    pub host_arithmetic: FxHashMap<Term, Arithmetic>,
    /// The ids lie within the launch.
    pub conditions: Vec<Term>,
    pub requirements: Vec<Requirement>,
    /// In the order that they happen.
    pub events: Vec<Event>,
    /// The integers that it has by name from its start, or that it sets to an id there.
    pub names: Vec<Named>,
    /// The head of each loop that it entered, unrolled or not.
    pub loop_heads: Vec<Span>,
    /// The terms that were made while it ran lie between its ids and this.
    pub last_term: Term,
    pub trace: Trace,
    /// The ids that some expression in it is computed from.
    pub ids_read: Depends,
    /// The first part of it that was not read.
    pub unread: Option<Unread>,
    /// The dialect of its code that has an `#if` which the toolkit decides.
    pub architecture_test: Option<Api>,
    /// Each work-item is a whole hardware thread, so there are no lanes to fill.
    pub is_explicit_simd: bool,
    /// The axes whose ids it names, even where the launch makes them 0.
    pub axes_asked: [bool; 3],
    /// It assigns to memory that its work-items share.
    pub stores: bool,
    /// It uses `double`, and nothing on the way to it has asked the device about that.
    pub has_unchecked_doubles: bool,
    pub reads_group_id: bool,
    pub reads_group_count: bool,
    pub uses_group_algorithms: bool,
    pub reads_sub_group_width: bool,
    /// The one size of sub-group that an assertion lets through, and where.
    pub asserted_width: Option<(Term, Span)>,
    /// The size of a tile whose lanes exchange values, and where they first do.
    pub tile_exchange: Option<(Term, Span)>,
    /// Code that it calls and that only the callers of its launch know.
    pub given_code: Option<GivenCode>,
    /// In a survey, the numbers that reach it or size its local memory.
    pub literals: FxHashSet<Literal>,
}

/// In rising order of how much of a kernel it is likely to be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GivenCode {
    Method,
    Callable,
}

pub struct Named {
    pub name: Atom,
    pub value: Term,
    /// From its name to the end of its initialiser. `None` for a parameter or a capture.
    pub declaration: Option<Span>,
    /// The call in the kernel's own body, where it belongs to the function that is called.
    pub via: Option<Span>,
    pub sequel: Option<Sequel>,
}

/// The code after an id's declaration, as long as it could run again for another id: it sets no older variable, and
/// asks for the group's id no more.
#[derive(Clone, Copy)]
pub struct Sequel {
    /// The id's own. Cells are numbered as they are made.
    pub cell: u32,
    /// How many its function has run, some of which a macro may hide.
    pub returns: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequirementKind {
    ExactShape,
    LargestShape,
    LargestProduct,
    SubGroupSize,
    /// A library's collective is made for this many work-items.
    Collective,
}

#[derive(Clone)]
pub struct Requirement {
    pub kind: RequirementKind,
    /// As written, which for a shape is SYCL's order.
    pub values: Vec<Term>,
    pub span: Span,
    /// Where its values came from.
    pub trail: Vec<Label>,
}

pub enum Event {
    Access(Access),
    /// One that is the same for every work-item, or that we cannot place.
    SharedAccess,
    Barrier(Barrier),
    Lanes(LaneUse, Span),
    Loop(Repetition),
    /// An ordering of two integers, one of which comes from an id.
    Comparison(Term, Term),
    /// A local id, divided by a constant or taken modulo one.
    Tiling(i128, Span),
    Double(Double, Span),
    Allocation(Allocation),
    Conversion(Conversion),
    /// A pointer is moved by a distance that comes from a group's id.
    Offset(Term),
    /// A 32-bit value is made 64-bit.
    Widening(Term),
    /// A 32-bit index of this type is compared with a 64-bit bound.
    WideBound(IntType, Term, Span),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Local,
    /// With its length in elements, where we saw it allocated.
    Allocated(Term),
    /// A library's object holds it, and says that it has this many elements. Other pointers may lead there too.
    Lent(Term),
    /// It comes from outside the project.
    Given,
    Unknown,
}

impl Memory {
    pub fn length(self) -> Option<Term> {
        if let Self::Allocated(length) | Self::Lent(length) = self { Some(length) } else { None }
    }
}

pub struct Access {
    pub span: Span,
    /// The call in the kernel's own body that led to it.
    pub via: Option<Span>,
    /// Equal for accesses to one buffer.
    pub buffer: u32,
    pub memory: Memory,
    pub index: Term,
    pub is_store: bool,
    /// It is a store such as `+=`, which reads the element first.
    pub is_update: bool,
    /// Those from inside the kernel.
    pub conditions: Vec<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Group,
    SubGroup,
    /// It names the lanes that take part, so it orders memory and cannot diverge.
    NamedLanes,
}

/// A barrier, or a function that the whole group must call.
pub struct Barrier {
    pub span: Span,
    pub scope: Scope,
    /// The conditions that come from a work-item's ids and that decide whether it gets here.
    pub controls: Vec<Control>,
    /// It is in a loop or a branch, so more may follow it than the events show.
    pub is_nested: bool,
    pub calls: Vec<Label>,
}

#[derive(Clone, Copy)]
pub struct Control {
    pub condition: Term,
    pub span: Span,
    pub kind: ControlKind,
    /// What the whole group agrees on where it keeps a work-item from a barrier.
    pub shared: Option<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlKind {
    Branch,
    Loop,
    /// A `return` from the kernel itself.
    Exit,
    /// Any other jump past the barrier.
    Jump,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    /// By a distance or a mask.
    Relative,
    /// From a lower lane. The lanes below the distance get no value, so the code has to leave those out.
    Up,
    FromLane,
}

#[derive(Clone, Copy)]
pub enum LaneUse {
    Shuffle {
        kind: Shuffle,
        amount: Term,
        width: Option<Term>,
        /// Its mask has 32 bits, and work-items past the first 32 may run it.
        has_short_mask: bool,
    },
    /// A reduction, a scan or a vote over the whole sub-group.
    Collective,
    /// A ballot is kept in 32 bits.
    NarrowBallot,
}

#[derive(Clone, Copy)]
pub struct Repetition {
    /// The start and the step of its counter.
    pub counter: Option<(Term, Term)>,
}

#[derive(Clone, Copy)]
pub enum Double {
    /// A literal without its `f` makes `float` arithmetic `double`. It has the literal's spelling, and the arithmetic.
    StrayLiteral(Option<Span>, Span),
    Deliberate,
}

macro_rules! events_of {
    ($name:ident, $variant:ident, $ty:ty) => {
        pub fn $name(&self) -> impl Iterator<Item = &$ty> + Clone {
            self.events.iter().filter_map(|event| if let Event::$variant(inner) = event { Some(inner) } else { None })
        }
    };
}

impl Kernel {
    pub fn has_made(&self, term: Term) -> bool {
        self.ids.sub_group < term && term < self.last_term
    }

    events_of!(accesses, Access, Access);
    events_of!(barriers, Barrier, Barrier);
    events_of!(loops, Loop, Repetition);
    events_of!(allocations, Allocation, Allocation);
    events_of!(conversions, Conversion, Conversion);

    /// Every part of it was read, so what is not among the events does not happen.
    pub fn is_complete(&self) -> bool {
        self.unread.is_none()
    }

    pub fn doubles(&self) -> impl Iterator<Item = (Double, Span)> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Double(kind, span) = *event { Some((kind, span)) } else { None })
    }

    pub fn lane_uses(&self) -> impl Iterator<Item = (LaneUse, Span)> + Clone {
        self.events
            .iter()
            .filter_map(|event| if let Event::Lanes(used, span) = *event { Some((used, span)) } else { None })
    }

    pub fn comparisons(&self) -> impl Iterator<Item = (Term, Term)> {
        self.events.iter().filter_map(|event| if let Event::Comparison(a, b) = *event { Some((a, b)) } else { None })
    }

    pub fn required_sub_group(&self) -> Option<(Term, Span)> {
        let required = self.requirements.iter().find(|each| each.kind == RequirementKind::SubGroupSize)?;
        Some((*required.values.first()?, required.span))
    }

    pub fn sub_group_width(&self) -> Term {
        self.required_sub_group().map_or(self.ids.device_width, |(width, _)| width)
    }
}
