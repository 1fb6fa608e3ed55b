//! Runs the expressions and statements of one body, and the calls that it makes.

mod aggregate;
mod arithmetic;
mod assignment;
mod call;
mod construct;
mod convert;
mod copies;
mod destroy;
mod entering;
mod expression;
mod floats;
mod frames;
mod globals;
mod heap;
mod indexing;
mod jumps;
mod loops;
mod members;
mod names;
mod operators;
mod packs;
mod recursion;
mod references;
mod scopes;
mod statement;
mod std_function;
mod temporaries;
mod unroll;

pub use call::Invocation;
pub use expression::Usage;
pub use floats::{Float, Source};
pub use globals::{Globals, Mutable};
pub use members::Method;
pub use names::Found;
pub use packs::{is_unknown_pack, unknown_pack_in};
pub use scopes::{Frame, Role, Scopes};
