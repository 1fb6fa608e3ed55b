//! What a run is asked, and what it tells the runs that follow. None of it holds a term.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::kin::Variant;
use crate::analysis::value::Origin;
use crate::atom::Atom;
use crate::facts::{KernelId, Reason, SiteKey};
use crate::limits::Limit;
use crate::order::Order;
use crate::project::Decl;
use crate::source::{FileId, Span, movable};

#[derive(Clone, Copy)]
pub enum Goal<'a> {
    Launches,
    /// The kernels that are not among these, each under an unknown launch.
    KernelsBut(&'a FxHashSet<KernelId>),
    /// `hops` counts the variables whose writes are being sought already.
    Writes {
        variable: Origin<'a>,
        hops: usize,
    },
}

/// An item, the same in every unit.
pub type ItemId = (Span, Atom);

pub fn item_id(decl: Decl) -> ItemId {
    (decl.name_span(), decl.name())
}

/// A call, and the name of its callee.
pub type Edge = (Span, Atom);

/// A function, and a hash of the calls that lead from it to what was observed.
pub type Link = (ItemId, u64);

/// A way from a function to a launch or a write that its callers may tell more about.
#[derive(Clone)]
pub struct Lead {
    pub site: SiteKey,
    /// One for each function that it has been followed from, the latest last.
    pub links: Vec<Link>,
    /// Every call on the way.
    pub edges: Vec<Edge>,
    /// The function that holds the launch is given both its kernel and its size.
    pub is_wrapper: bool,
    /// Why it is followed no further, if there are callers.
    pub end: Option<Reason>,
}

movable!(Lead { site, links, edges; is_wrapper, end });

/// A site, and for a wrapper's the call of the wrapper.
pub type Listing = (SiteKey, Option<Edge>);

pub fn listing(site: SiteKey, edges: &[Edge], is_wrapper: bool) -> Listing {
    (site, edges.first().copied().filter(|_| is_wrapper))
}

impl Lead {
    pub fn link(&self) -> Link {
        self.links[self.links.len() - 1]
    }
}

/// A function to run.
pub struct Job<'a> {
    pub root: Decl<'a>,
    pub goal: Goal<'a>,
    /// Those that it calls and that left something open. With none, its own launches or writes are observed.
    pub callees: Vec<Arc<Open<'a>>>,
    /// The globals through which it may reach them.
    pub tables: Vec<Decl<'a>>,
    /// 1 for the function that holds the launch, 2 for its callers, and so on.
    pub level: usize,
    /// Why the project's calls of the callee are not all in sight. An explicit instantiation stands for them.
    pub unseen_calls: Option<Reason>,
}

impl<'a> Job<'a> {
    pub fn first(root: Decl<'a>, goal: Goal<'a>) -> Self {
        Self { root, goal, callees: Vec::new(), tables: Vec::new(), level: 1, unseen_calls: None }
    }

    /// The functions on the way down to the launches, each once. Those that hold one come first, with their level.
    pub fn chain(&self) -> Vec<(Decl<'a>, usize)> {
        let mut seen = FxHashSet::default();
        let below = self.callees.iter().flat_map(|callee| &callee.chain).copied();
        let mut chain: Vec<_> = below.chain([(self.root, self.level)]).collect();
        chain.order_by(|&(_, level)| level);
        chain.retain(|(decl, _)| seen.insert(std::ptr::from_ref(decl.item())));
        chain
    }
}

/// A function that has been run, and has left something open.
pub struct Open<'a> {
    pub job: Arc<Job<'a>>,
    pub leads: Vec<Lead>,
    pub steps: usize,
    pub stamp: u64,
    /// That of its job, as far as the leads go through it.
    pub chain: Vec<(Decl<'a>, usize)>,
}

pub enum Stage {
    First,
    /// Takes every way, to list the launches that the first run did not see.
    DeadCode {
        seen: FxHashSet<SiteKey>,
        limit_met: Option<Limit>,
    },
    /// Makes some leads final, since no caller or not every caller tells more.
    Closing {
        routes: FxHashSet<u64>,
        reason: Reason,
        is_unreached: bool,
    },
}

/// What a run tells those that follow.
#[derive(Clone, Default)]
pub struct Report {
    pub leads: Vec<Lead>,
    pub steps: usize,
    /// The callees' leads that it reached.
    pub reached: FxHashSet<Link>,
    /// The callees that it entered.
    pub entered: FxHashSet<ItemId>,
    /// The callees that may be called in a way that it did not follow.
    pub lost: Vec<(Atom, Reason)>,
    /// The limit that ended it, in which case it tells nothing else.
    pub gave_up: Option<Limit>,
    /// A limit on the input that hid some of its code.
    pub limit_met: Option<Limit>,
    pub seen: FxHashSet<SiteKey>,
    pub settled: FxHashSet<Listing>,
    /// Those of the kernels that it ran for good.
    pub variants: Vec<Variant>,
    /// The files that names were found in.
    pub files_used: FxHashSet<FileId>,
    /// An edit in one of these may leave every token as it was, so the run is kept only while they are untouched.
    pub strings_read: FxHashSet<Span>,
    /// Tells the run from all others, where runs are kept.
    pub stamp: u64,
}

movable!(Report {
    leads, reached, entered, seen, settled, strings_read;
    steps, lost, gave_up, limit_met, variants, files_used, stamp
});
