//! Abstract values: symbolic terms over C's integers, and what a set of conditions proves about them.

mod algebra;
mod cases;
mod formula;
mod interval;
mod leftover;
mod node;
mod numbering;
mod numeric;
mod pattern;
mod polynomial;
mod products;
#[cfg(test)]
mod properties;
mod ranges;
mod related;
mod runs;
mod solver;
mod table;
mod term;
mod traverse;

pub use algebra::{Quotient, Rounding};
pub use cases::Case;
pub use formula::{Chosen, Formula};
pub use interval::{Interval, Op};
pub use node::{Depends, Node, Overflow, Query};
pub use numbering::Numbering;
pub use numeric::{FloatType, IntType};
pub use pattern::Pattern;
pub use polynomial::Polynomial;
pub use solver::{DeviceLimits, Solver};
pub use table::{Table, TermMap};
pub use term::{Term, Terms};
pub use traverse::Symbols;
