//! The small tree that the analysis runs. Names are not resolved here, since that depends on the unit.

mod declaration;
mod expression;
mod statement;
mod uses;

pub use declaration::{
    Argument, Attribute, Base, Body, Constraint, DECLTYPE, DELETE, Initialiser, Path, Segment, Signature, Spelling,
    Storage, Type, Variable,
};
pub use expression::{BinaryOp, Capture, Chevrons, Expr, ExprKind, Lambda, OnFailure, UnaryOp, Unparsed};
pub use statement::{ASSEMBLY, ASSEMBLY_OUTPUT, COPY_BACK, Counter, Directive, Loop, Stmt};
pub use uses::{Change, Touch, Uses};

/// A range of tokens in the chunk that holds the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct At {
    start: u32,
    end: u32,
}

impl At {
    pub fn tokens(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl From<std::ops::Range<usize>> for At {
    fn from(tokens: std::ops::Range<usize>) -> Self {
        Self { start: tokens.start as u32, end: tokens.end as u32 }
    }
}
