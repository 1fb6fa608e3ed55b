//! What a run learns when it is asked about a smaller group. An ordinary run leaves all this empty.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use crate::domain::Term;
use crate::source::Span;

/// A number as the source spells it, which may be inside a `#define`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    pub span: Span,
    pub value: i128,
}

/// What one axis of a size was made from.
#[derive(Clone, Default)]
pub struct Makings {
    pub literals: Vec<Literal>,
    /// The declarations that it went through, from their names on, with the earliest last.
    pub variables: Vec<Span>,
}

#[derive(Default)]
pub struct Resizing {
    /// What the run and its comparisons have cost, in expressions evaluated.
    pub work: Cell<usize>,
    pub versions: Option<Versions>,
    pub uses: Vec<OtherUse>,
    /// The places where a compiler needs a changed number to be a constant.
    pub constant_uses: Vec<Span>,
    /// The heads of the lambdas that have a changed number in them.
    pub lambdas: Vec<Span>,
    /// The functions that were entered, by their names, and the lambdas by their heads.
    pub entered: FxHashSet<Span>,
}

/// The choice between the code as it is and as it would be edited.
#[derive(Clone, Copy)]
pub struct Versions {
    /// A symbol that is 0 or 1.
    pub is_edited: Term,
    /// The condition that it is 0.
    pub is_original: Term,
}

/// A changed number goes somewhere that is no launch and no kernel.
#[derive(Clone, Copy)]
pub struct OtherUse {
    pub value: Term,
    pub span: Span,
    pub kind: UseKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UseKind {
    /// It bounds a loop that gathers values into one, as in `sum += partial[i]`.
    Gathering,
    /// It is stored in an array, as in `bin[i] = i % SIZE`. Unlike a padded length, that may not change on any input.
    Data,
    Other,
}
