//! The fixes that add to a kernel's own code. Each is offered only where the code has a shape that it is sure of.

mod barrier;
mod guard;
mod reach;
mod round_up;
mod stride_loop;

pub use barrier::barrier_between;
pub use round_up::{in_tiles_of_one_group, rounded_up_count, rounded_up_range};
pub use stride_loop::stride_loop;
