//! The abstract interpreter. It runs a function that launches, then its callers while a size is still open, and each
//! kernel under its launch.
//!
//! Each folder owns one part of the [`Interpreter`]. `docs/architecture.md` says which a change belongs in.

mod budget;
mod effects;
mod eval;
mod experiment;
mod kernel;
mod models;
mod state;
mod summary;
mod trail;
mod types;
mod value;

use std::sync::Arc;

use bumpalo::Bump;

pub use budget::Effort;
pub use experiment::{Amendment, Experiment, Reading};
pub use summary::{KeptRuns, Kernels, Writes, api_in, api_of};

use crate::domain::Terms;
use crate::facts::{Cause, Facts, Instance, Reason};
use crate::ir::At;
use crate::project::Decl;
use crate::report::Api;
use crate::semantics::Semantics;
use crate::source::Span;

/// What all the runs over one program share.
pub struct Analysis<'a> {
    semantics: &'a Semantics<'a>,
    kernels: Kernels,
    effort: Effort,
    is_cancelled: &'a (dyn Fn() -> bool + Sync),
    writes: Arc<Writes>,
    experiment: Option<&'a Experiment<'a>>,
    suspects: Option<Suspects<'a>>,
}

/// Whether some rule is quiet about a launch, and would speak if the root's parameters were input.
pub type Suspects<'a> = &'a (dyn Fn(&Facts, &Instance, Api) -> bool + Sync);

impl<'a> Analysis<'a> {
    pub fn new(
        semantics: &'a Semantics<'a>,
        kernels: Kernels,
        effort: Effort,
        is_cancelled: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Self { semantics, kernels, effort, is_cancelled, writes: Arc::default(), experiment: None, suspects: None }
    }

    pub fn suspecting(self, suspects: Suspects<'a>) -> Self {
        Self { suspects: Some(suspects), ..self }
    }

    /// Experiments that change the same numbers may share their `writes`.
    pub fn trying(self, experiment: &'a Experiment<'a>, writes: Arc<Writes>) -> Self {
        Self { experiment: Some(experiment), writes, ..self }
    }
}

/// Stands in a table for something that outlives the table.
fn address<T>(of: &T) -> usize {
    std::ptr::from_ref(of).addr()
}

/// One run of one function, with its own terms, memory and budget.
struct Interpreter<'a> {
    analysis: &'a Analysis<'a>,
    semantics: &'a Semantics<'a>,
    arena: &'a Bump,
    terms: Terms,
    facts: Facts,
    budget: budget::Budget,

    state: state::State<'a>,
    unknowns: state::Unknowns<'a>,
    scopes: eval::Scopes<'a>,
    globals: eval::Globals<'a>,
    types: types::Types<'a>,
    task: summary::Task<'a>,
    device: Option<Box<kernel::DeviceRun>>,
    runtime: models::Runtime<'a>,
    local_memory: kernel::LocalMemory<'a>,
    tracker: experiment::Tracker,
}

impl<'a> Interpreter<'a> {
    fn new(analysis: &'a Analysis<'a>, arena: &'a Bump, root: Decl<'a>, task: summary::Task<'a>) -> Self {
        let (terms, facts, state, unknowns, globals, types, device, runtime, local_memory) = Default::default();
        let (semantics, budget, scopes) =
            (analysis.semantics, budget::Budget::new(analysis.effort), eval::Scopes::new(root));
        Self {
            analysis,
            semantics,
            arena,
            terms,
            facts,
            budget,
            state,
            unknowns,
            scopes,
            globals,
            types,
            task,
            device,
            runtime,
            local_memory,
            tracker: Default::default(),
        }
    }

    fn span(&self, at: At) -> Span {
        self.spot(at).span()
    }

    fn cause(&self, reason: Reason, at: At) -> Cause {
        let reason = match reason {
            Reason::Call(own) => Reason::Call(self.called_stub().map_or(own, Decl::name)),
            _ => reason,
        };
        Cause { reason, span: self.span(at) }
    }

    #[inline]
    fn keep<T: Copy>(&self, value: T) -> &'a T {
        self.arena.alloc(value)
    }

    fn keep_all<T: Copy>(&self, values: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(values)
    }
}
