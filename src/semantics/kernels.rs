//! Launches and kernels as the tokens show them, each with a name that is the same in every unit.

use crate::ir::At;
use crate::project::Decl;
use crate::source::Span;
use crate::syntax::{Chunk, ItemKind, Site};

/// The outermost macro use around a token, and where the token is spelled.
fn token_id(chunk: &Chunk, at: usize) -> (Span, Span) {
    let outer = chunk.outer_span(at..at + 1);
    (outer, chunk.tokens.get(at).map_or(outer, |token| token.span))
}

pub fn site_key(chunk: &Chunk, site: &Site) -> (Span, Span) {
    token_id(chunk, site.marker)
}

/// `head` is a function's name, or starts at a lambda's `[`.
pub fn kernel_id(chunk: &Chunk, head: At) -> (Span, Span) {
    token_id(chunk, head.tokens().start)
}

/// A `__global__` function, or the call operator of a functor that takes an `nd_item`.
pub fn is_kernel_function(decl: Decl) -> bool {
    let ItemKind::Function { parameters, body: Some(_) } = decl.item().kind else { return false };
    let takes_item = || decl.chunk().inside(parameters).any(|at| decl.chunk().text(at) == "nd_item");
    decl.has("__global__")
        || decl.name() == "operator()" && decl.declared().signature.parameters.len() == 1 && takes_item()
}

/// The item itself if it is a kernel, or else its lambdas that take an `nd_item` first.
pub fn kernels_in(decl: Decl) -> Vec<(Span, Span)> {
    /// `const cl::sycl::`
    const LONGEST_PREFIX: usize = 6;
    let chunk = decl.chunk();
    if is_kernel_function(decl) {
        return vec![kernel_id(chunk, decl.at())];
    }
    let lambda_start = |item: usize| {
        let open = (item.saturating_sub(LONGEST_PREFIX + 1)..item)
            .rev()
            .find(|&at| chunk.word(at).is_none() && chunk.text(at) != "::")?;
        (chunk.is(open, b'(') && chunk.is(open.wrapping_sub(1), b']')).then(|| token_id(chunk, chunk.partner(open - 1)))
    };
    decl.code().filter(|&at| chunk.text(at) == "nd_item").filter_map(lambda_start).collect()
}
