//! What each value in a kernel is made from, so that two versions of a launch can be held against each other.

use std::rc::Rc;

use super::Memory;
use super::trace::Length;
use crate::domain::Term;
use crate::source::Span;

/// A variable of one work-item, or what one expression gave it.
pub type Register = u32;

#[derive(Clone)]
pub enum Ingredient {
    Register(Register),
    /// An integer counts by its value where that can be worked out, and else by its parts.
    Number(Term, Rc<[Ingredient]>),
    /// An integer that only chooses, as a condition does. It counts for nothing where it can be worked out.
    Choice(Term, Rc<[Ingredient]>),
}

#[derive(Clone)]
pub enum Location {
    Register(Register),
    Local { array: u32, length: Length, offset: Option<Term>, width: i64 },
    Global(Element),
}

#[derive(Clone)]
pub struct Element {
    pub buffer: u32,
    pub memory: Memory,
    /// `None` where the pointer itself was computed in a way that we do not follow.
    pub indices: Option<Vec<Term>>,
    /// A hash of the members on the way.
    pub members: u64,
}

pub struct Transfer {
    pub action: Action,
    pub span: Span,
    /// Those from inside the kernel.
    pub conditions: Vec<Term>,
}

pub enum Action {
    Load {
        into: Register,
        from: Location,
        address: Vec<Ingredient>,
    },
    Store {
        to: Location,
        address: Vec<Ingredient>,
        value: Vec<Ingredient>,
        manner: Manner,
    },
    /// Each work-item gets what all those around it give.
    Exchange {
        into: Register,
        value: Vec<Ingredient>,
        among: Among,
    },
    /// A call that we did not enter is made for its effect alone.
    Effect(Vec<Ingredient>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    Declares,
    Replaces,
    /// It sets one part of a variable.
    Adds,
    /// A call that we did not enter was given the place, as an atomic is.
    Updates,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Among {
    SubGroup,
    Group,
}
