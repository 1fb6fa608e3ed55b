//! Runs the expressions and statements of one body, and the calls that it makes.

mod arithmetic;
mod call;
mod construct;
mod convert;
mod destroy;
mod expression;
mod floats;
mod frames;
mod globals;
mod loops;
mod members;
mod names;
mod operators;
mod packs;
mod recursion;
mod scopes;
mod statement;

pub use call::Invocation;
pub use expression::Usage;
pub use floats::{Float, Source};
pub use globals::Globals;
pub use members::Method;
pub use names::Found;
pub use scopes::{Frame, Role, Scopes};
