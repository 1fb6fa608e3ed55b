//! Device profiles: built in, from a user's file, or imported from a dump.

mod built_in;
mod import;
mod profile;
mod resolve;
mod targets;

pub use built_in::built_in;
pub use import::{import, profile_for_target};
pub use profile::{Device, Vendor};
pub use resolve::resolve;
pub use targets::Targets;
