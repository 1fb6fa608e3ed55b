//! From a function to its callers.
//!
//! A function is first run with unknown parameters, and what that settles is final. For what it leaves open, its
//! summary is a list of *leads*: the distinct ways from it to a launch. Each caller is then run once, for the leads of
//! all that it calls, and takes only those ways. So every call keeps its own whole tuple of arguments, each run has a
//! budget of its own, and the work grows with the number of calls and not with the number of paths through them.

mod callers;
mod collect;
mod deferred;
mod entry;
mod follow;
mod fp64;
mod horizon;
mod job;
mod kept;
mod kernels;
mod kin;
mod review;
mod route;
mod sighting;
mod task;
mod tickets;
mod together;
mod watch;
mod waves;
mod writes;

pub use kept::KeptRuns;
pub use sighting::{Marker, api_in, api_of};
pub use task::{HelperUse, Task};
pub use writes::Writes;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kernels {
    #[default]
    Run,
    /// Also collect what pairs them with their ports.
    Compare,
}
