//! What the analysis found, as plain data. It is all that a rule sees, and axes are in x, y, z order in every dialect.

mod cause;
pub mod dataflow;
mod kernel;
mod launch;
mod resizing;
mod rounds;
mod sizes;
pub mod trace;
mod uniformity;
mod unread;
mod verdict;

use std::cell::{Cell, OnceCell};

use rustc_hash::{FxHashMap, FxHashSet};

pub use cause::{Cause, Reason};
pub use kernel::{
    Access, Barrier, Control, ControlKind, Double, Event, GivenCode, Ids, Kernel, KernelId, LaneUse, Memory, Named,
    Repetition, Requirement, RequirementKind, Scope, Sequel, Shuffle,
};
pub use launch::{
    Allocation, Call, Conversion, ExactUse, Instance, Launch, NOMINAL_BYTES, SiteKey, Size, Standing, Teams, Together,
};
pub use resizing::{Literal, Makings, OtherUse, Resizing, UseKind, Versions};
pub use sizes::{EXTENTS, UNBOUNDED};
pub use unread::{Gap, Unread};
pub use verdict::{Basis, DPCT_SIZE_WARNING, Verdict};

use crate::atom::Atom;
use crate::domain::{IntType, Term, TermMap, Terms};
use crate::order::Order;
use crate::project::IdRange;
use crate::report::{Api, Label};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Member {
    pub name: Atom,
    /// Its name is ours, and means nothing to a user.
    pub is_of_stub: bool,
}

/// The facts that follow from one function.
#[derive(Default)]
pub struct Facts {
    pub terms: Terms,
    pub launches: Vec<Launch>,
    /// Kernels with no group size to check: those never launched, and SYCL's `range` and `single_task` kernels.
    pub loose_kernels: Vec<LooseKernel>,
    /// Those in host code that size no launch.
    pub conversions: Vec<Conversion>,
    /// Each `min` of a constant and something else.
    pub caps: FxHashMap<Term, Cap>,
    /// The arguments of `omp_set_num_teams`.
    pub team_settings: Vec<Size>,
    /// Why each symbol is unknown.
    pub causes: TermMap<Cause>,
    /// A rule is being asked what it would say if the root had no callers.
    pub supposes_input: Cell<bool>,
    /// The name of each symbol that is a member of an unknown object.
    pub members: TermMap<Member>,
    /// The symbols for `sizeof` a type that is not known.
    pub type_sizes: FxHashSet<Term>,
    /// The symbols for what a loop builds by `count *= extent`.
    pub products: FxHashSet<Term>,
    /// Where each 32-bit sum or product that might not fit was written.
    pub arithmetic: FxHashMap<Term, Arithmetic>,
    /// Those that the host has written since it last ran a kernel, each at its latest place.
    pub recent_arithmetic: FxHashMap<Term, Arithmetic>,
    /// Where each of the host's divisions was written, as its two operands, if a fix can rewrite it.
    pub divisions: FxHashMap<Term, Option<[Span; 2]>>,
    /// Where computed integers are kept in 32 bits or fewer, which would undo a widening.
    pub holders: Vec<Holder>,
    /// Those that take a wider value, in the order of their values.
    pub narrowings: OnceCell<Vec<Holder>>,
    /// The code and the name of each function that launches.
    pub subjects: Vec<(Span, Atom)>,
    /// The work spent on splitting sizes into cases.
    pub case_work: Cell<usize>,
    pub solved: sizes::Solved,
    pub resizing: Resizing,
}

impl Facts {
    /// A launch that only the tokens show.
    pub fn of_unread_launch(span: Span, key: SiteKey, api: Api, reason: Reason) -> Self {
        let mut facts = Self::default();
        let instances = vec![Instance::unknown(&mut facts.terms, &mut facts.causes, Cause { reason, span })];
        facts.launches.push(Launch {
            span,
            key,
            api,
            function: Atom::default(),
            wrapped: None,
            standing: Standing::Unseen,
            instances,
        });
        facts
    }

    /// Asks a question in the middle of a run, which lends its terms.
    pub fn so_far<T>(&mut self, terms: &mut Terms, ask: impl FnOnce(&Self) -> T) -> T {
        std::mem::swap(&mut self.terms, terms);
        let answer = ask(self);
        (self.narrowings, self.case_work) = Default::default();
        std::mem::swap(&mut self.terms, terms);
        answer
    }

    pub fn supposing_input<T>(&self, ask: impl FnOnce() -> T) -> T {
        self.supposes_input.set(true);
        let answer = ask();
        self.supposes_input.set(false);
        answer
    }

    /// The launching function that holds a place, or else the first.
    pub fn function_at(&self, place: Span) -> Atom {
        let holder = self.subjects.iter().find(|(code, _)| code.contains(place));
        holder.or(self.subjects.first()).map(|&(_, name)| name).unwrap_or_default()
    }

    /// Where a value of 64 bits, or of an unknown type, is kept in 32 or fewer.
    pub fn narrowings_of(&self, value: Term) -> impl Iterator<Item = &Holder> {
        let all = self.narrowings.get_or_init(|| {
            let mut wide = Vec::from_iter(self.holders.iter().copied().filter(|holder| holder.from.bits >= 63));
            wide.order_by(|holder| holder.value);
            wide
        });
        all[all.partition_point(|holder| holder.value < value)..].iter().take_while(move |it| it.value == value)
    }

    /// The kernels that were run.
    pub fn kernels_read(&self) -> impl Iterator<Item = KernelId> {
        let reached = self.launches.iter().filter(|launch| launch.standing != Standing::Dead);
        let launched = reached.flat_map(|launch| &launch.instances).filter_map(|instance| instance.kernel.as_deref());
        let over_ranges =
            self.loose_kernels.iter().filter(|loose| loose.unlaunched.is_none()).map(|loose| &loose.kernel);
        launched.chain(over_ranges).flat_map(|kernel| kernel.heads.iter().copied())
    }
}

pub struct LooseKernel {
    pub api: Api,
    pub kernel: Kernel,
    pub range: Option<Size>,
    pub id_range: IdRange,
    /// Where it is launched or declared.
    pub span: Span,
    pub function: Atom,
    pub conditions: Vec<Term>,
    /// Set when no launch of it was found.
    pub unlaunched: Option<KernelId>,
}

pub struct Cap {
    pub capped: Term,
    pub ceiling: Term,
    pub span: Span,
    pub trail: Vec<Label>,
}

#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub span: Span,
    /// The left operand, where a fix can rewrite it.
    pub operand: Option<Span>,
}

/// A variable, a parameter, a result or a cast that takes a value.
#[derive(Clone, Copy)]
pub struct Holder {
    /// The value before it is taken.
    pub value: Term,
    pub from: IntType,
    /// `None` for `auto`, which follows the value.
    pub to: Option<IntType>,
    /// For a variable, from its name to the end of its initialiser.
    pub span: Span,
    pub is_editable: bool,
}
