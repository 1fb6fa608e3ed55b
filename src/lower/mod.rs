//! From tokens to the IR. Brackets give the statements and declarations; tree-sitter parses the expressions.

mod assembly;
mod declaration;
mod expression;
mod function;
mod grammar;
mod item;
mod loops;
mod openmp;
mod shape;
mod statement;

pub use grammar::first_syntax_error;
pub use item::Declared;

use rustc_hash::FxHashSet;

use crate::ir::{Expr, ExprKind, Unparsed};
use crate::limits::Limit;
use crate::syntax::{Chunk, Tokens};

#[derive(Clone, Copy)]
pub struct Lowering<'a> {
    chunk: &'a Chunk,
    depth: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(chunk: &'a Chunk) -> Self {
        Self { chunk, depth: 0 }
    }

    /// One level further in, unless that is past the limit.
    fn deeper(self) -> Option<Self> {
        (self.depth < Limit::Nesting.value()).then_some(Self { depth: self.depth + 1, ..self })
    }

    fn unparsed(self, tokens: Tokens, limit: Option<Limit>) -> Expr {
        let mut seen = FxHashSet::default();
        let words = tokens.clone().filter_map(|at| self.chunk.word(at)).filter(|&word| seen.insert(word)).collect();
        Expr { kind: ExprKind::Unparsed(Box::new(Unparsed { limit, words })), at: tokens.into() }
    }
}
