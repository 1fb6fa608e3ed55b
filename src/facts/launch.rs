//! Launches, each with one instance for every way that it is reached.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cause, Gap, Kernel, Makings, Reason, Unread};
use crate::atom::Atom;
use crate::domain::{Case, Depends, FloatType, IntType, Query, Term, TermMap, Terms};
use crate::limits::rules::INSTANCES_OF_A_SIZE;
use crate::project::IdRange;
use crate::report::{Api, Former, Label};
use crate::source::Span;

/// The outermost macro use around a launch's telltale token, and where that token is spelled. It is the same in every
/// unit, and tells apart the launches of one macro use.
pub type SiteKey = (Span, Span);

pub struct Launch {
    pub span: Span,
    pub key: SiteKey,
    pub api: Api,
    pub function: Atom,
    /// For a call of a wrapper, the launch inside the wrapper.
    pub wrapped: Option<Span>,
    pub standing: Standing,
    pub instances: Vec<Instance>,
}

/// Whether the rules judge a launch, which is listed in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// It is in a library's header that the project carries.
    Foreign,
    /// No build has it, or no run reaches it.
    Dead,
    /// It is a wrapper's own, and each call of the wrapper is a launch.
    JudgedAtCalls,
    /// Its code could not be run, or it is a wrapper's own and some call of the wrapper is out of sight.
    Unseen,
    Judged,
}

impl Launch {
    /// The instances worth judging: each whose kernel was run, and some more of every size from every call.
    pub fn representatives(&self, terms: &Terms) -> Vec<&Instance> {
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        let is_wanted = |instance: &&Instance| {
            let gives_size =
                |call: &&Call| instance.block.trail.iter().any(|step| call.caller_code.contains(step.span));
            let call = instance.calls.iter().rev().find(gives_size).map(|call| call.label.span);
            let count = counts.entry((instance.block.axes.map(|axis| terms.range(axis)), call)).or_default();
            *count += 1;
            *count <= INSTANCES_OF_A_SIZE || instance.kernel.is_some()
        };
        self.instances.iter().filter(is_wanted).collect()
    }

    /// Why some kernel that it starts was not read to its end. One reading stands for all instances of the same code.
    pub fn unread(&self) -> Option<Unread> {
        if self.standing == Standing::Foreign {
            return Some(Unread { gap: Gap::Foreign, span: self.span });
        }
        let read: FxHashSet<u64> =
            self.instances.iter().filter(|it| it.kernel.is_some()).map(|it| it.kernel_code).collect();
        self.instances.iter().find_map(|instance| match &instance.kernel {
            Some(kernel) => kernel.unread,
            None if instance.is_read_elsewhere || read.contains(&instance.kernel_code) => None,
            None => Some(instance.not_run),
        })
    }
}

/// A call on the way to a launch.
#[derive(Clone)]
pub struct Call {
    pub label: Label,
    pub caller: Atom,
    pub caller_code: Span,
}

#[derive(Clone)]
pub struct Size {
    pub axes: [Term; 3],
    pub span: Span,
    /// Part of it was an argument of a call.
    pub is_passed: bool,
    /// From its use back to where it came from.
    pub trail: Vec<Label>,
    /// One for each axis, where the run was asked for them.
    pub makings: Vec<Makings>,
}

/// The conditions under which the globals and members in a group's size have values that were written together.
/// A run may mix them, so these choose witnesses and bound nothing.
#[derive(Clone)]
pub struct Together {
    pub each: Vec<Term>,
    /// That one of those holds.
    pub any: Term,
}

#[derive(Clone)]
pub struct Instance {
    pub kernel_name: Option<Atom>,
    /// The name in `parallel_for<class name>`.
    pub kernel_tag: Option<Atom>,
    /// For OpenMP, its `thread_limit`.
    pub block: Size,
    /// The count of groups.
    pub grid: Size,
    /// The count of work-items, where the launch is written with that.
    pub global: Option<Size>,
    /// How many dimensions a SYCL range has.
    pub rank: Option<usize>,
    /// What holds whenever it is reached.
    pub conditions: Vec<Term>,
    pub together: Option<Together>,
    /// Its group's size has a default, which other code holds to the device's limit.
    pub is_lowered_to_device: bool,
    /// The `parallel_for` that takes an `nd_range`.
    pub submission: Option<Label>,
    /// The `nd_range` that a helper built for it.
    pub former: Option<Former>,
    /// The calls that led here, innermost first.
    pub calls: Vec<Call>,
    /// Dynamic shared memory and local accessors. The kernel has the static part.
    pub local_memory: Vec<Allocation>,
    /// Other instances of its launch have other group sizes.
    pub is_one_of_several: bool,
    /// Other instances of its launch require other sub-group sizes.
    pub offers_other_widths: bool,
    pub opts_in_to_local_memory: bool,
    /// How much dynamic memory it opts in to, where we saw that.
    pub opted_bytes: Option<i128>,
    /// It goes through the driver, with a handle for its kernel and a count of groups.
    pub is_module_launch: bool,
    /// It is known to ask for no dynamic local memory. An empty `local_memory` alone does not say that.
    pub has_no_dynamic_bytes: bool,
    /// Its group size is written as an integer.
    pub is_block_a_number: bool,
    /// That size is read from a member or a global that other functions set.
    pub is_block_stored: bool,
    pub id_range: IdRange,
    /// The integers that the kernel is given.
    pub arguments: Vec<Term>,
    /// The names in the kernel's text.
    pub words: Vec<Atom>,
    /// The host's integers that are no constants, from the latest. Only `compare` asks for them.
    pub host_names: Vec<(Atom, Term)>,
    /// The floats that the grid was computed through.
    pub conversions: Vec<Conversion>,
    pub teams: Option<Teams>,
    pub kernel: Option<Rc<Kernel>>,
    /// Another run reads its kernel: one of a caller, or of a function from the same macro.
    pub is_read_elsewhere: bool,
    /// Why `kernel` is `None`.
    pub not_run: Unread,
    /// Equal for instances with the same kernel, and the same lambdas and functors handed to it.
    pub kernel_code: u64,
    /// The block's cases, by a device's answers to `queries`.
    pub(super) cases: RefCell<FxHashMap<Vec<u64>, Rc<[Case]>>>,
    pub(super) queries: OnceCell<Vec<Query>>,
    pub(super) is_reachable: OnceCell<bool>,
    /// The largest value that its guards admit, for each symbol that was asked about.
    pub(super) edges: RefCell<FxHashMap<Term, Option<i128>>>,
}

impl Instance {
    pub fn new(grid: Size, block: Size) -> Self {
        let (conditions, calls, local_memory, arguments, conversions, cases) = Default::default();
        let (kernel_name, global, rank, teams, kernel) = Default::default();
        Self {
            kernel_name,
            kernel_tag: None,
            together: None,
            is_lowered_to_device: false,
            submission: None,
            former: None,
            not_run: Unread { gap: Gap::NotSubmitted, span: block.span },
            kernel_code: 0,
            is_read_elsewhere: false,
            is_one_of_several: false,
            offers_other_widths: false,
            words: Vec::new(),
            host_names: Vec::new(),
            queries: OnceCell::new(),
            is_reachable: OnceCell::new(),
            edges: RefCell::default(),
            block,
            grid,
            global,
            rank,
            conditions,
            calls,
            local_memory,
            opts_in_to_local_memory: false,
            opted_bytes: None,
            is_module_launch: false,
            has_no_dynamic_bytes: false,
            is_block_a_number: false,
            is_block_stored: false,
            id_range: IdRange::default(),
            arguments,
            conversions,
            teams,
            kernel,
            cases,
        }
    }

    pub fn unknown(terms: &mut Terms, causes: &mut TermMap<Cause>, cause: Cause) -> Self {
        let unknown = terms.symbol(IntType::U32.range(), Depends::empty());
        causes.insert(unknown, cause);
        let size =
            Size { axes: [unknown; 3], span: cause.span, is_passed: false, trail: Vec::new(), makings: Vec::new() };
        let gap = match cause.reason {
            Reason::Limit(limit) => Gap::Limit(limit),
            Reason::LeftOut => Gap::LeftOut,
            _ => Gap::Unparsed,
        };
        Self { not_run: Unread { gap, span: cause.span }, ..Self::new(size.clone(), size) }
    }

    /// The kernel, as a sentence's subject.
    pub fn subject(&self) -> String {
        self.kernel_name.map_or_else(|| "the kernel".to_owned(), |name| format!("`{name}`"))
    }

    /// SYCL's number for an axis, which it counts the other way round.
    pub fn dimension(&self, axis: usize) -> Option<usize> {
        self.rank?.checked_sub(axis + 1)
    }

    pub fn allocations(&self) -> impl Iterator<Item = &Allocation> {
        self.local_memory.iter().chain(self.kernel.iter().flat_map(|kernel| kernel.allocations()))
    }
}

#[derive(Clone, Copy)]
pub struct Teams {
    pub has_count: bool,
    /// The runtime shares out a loop's iterations, however many teams there are.
    pub distributes: bool,
}

/// An element of unknown type is taken to have this many bytes. Any size serves while the array is not recast.
pub const NOMINAL_BYTES: i128 = 4;

#[derive(Clone)]
pub struct Allocation {
    /// `None` when the element's size is unknown.
    pub bytes: Option<Term>,
    /// With [`NOMINAL_BYTES`] for each such element, so that two templates can be compared.
    pub nominal_bytes: Option<Term>,
    pub span: Span,
    pub trail: Vec<Label>,
}

/// An integer that became a float, and then met a use that needs its exact value.
#[derive(Clone)]
pub struct Conversion {
    pub value: Term,
    pub from: IntType,
    pub to: FloatType,
    pub span: Span,
    pub used: ExactUse,
    pub use_span: Span,
    /// The use's span and its two integer operands, where `%` or a round-up could replace it.
    pub operands: Option<(Span, [Span; 2])>,
    pub conditions: Vec<Term>,
    pub trail: Vec<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExactUse {
    Remainder,
    Equality,
    LoopBound,
    Integer,
    GridSize,
}
