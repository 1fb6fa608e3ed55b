//! A kernel as a short program over terms: its uses of local memory, its barriers, and the loops around them.

use rustc_hash::FxHashSet;

use super::Scope;
use super::dataflow::Transfer;
use crate::domain::{Depends, Term};
use crate::source::Span;

#[derive(Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The arrays that code which we did not follow may read and write.
    pub escaped: FxHashSet<u32>,
    /// The conditions that stand for a choice which the compiler makes, and we could not.
    pub guesses: FxHashSet<Term>,
    /// The kernel's own symbols for the counts of groups, where a smaller group is tried.
    pub counts: Option<[Term; 3]>,
    /// A library's collective was given a pointer, so the transfers do not show which elements it uses.
    pub is_rough: bool,
}

pub enum Step {
    Touch(Box<Touch>),
    Wait(Wait),
    /// Only where a smaller group is tried.
    Transfer(Box<Transfer>),
    /// The steps up to the matching [`Step::Repeat`] are one round of a loop.
    Enter,
    Repeat(Box<Rounds>),
}

/// A shared variable, a local accessor, or a launch's dynamic bytes.
#[derive(Clone, Copy)]
pub struct LocalArray {
    pub id: u32,
    pub span: Span,
    pub length: Length,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Bytes(Term),
    /// What the launch asks for.
    Dynamic,
    /// One element stands for all of a library's scratch space.
    Scratch,
    Unknown,
}

pub struct Touch {
    pub array: LocalArray,
    /// The first byte. `None` where the layout is unknown.
    pub offset: Option<Term>,
    pub width: i64,
    pub part: Part,
    pub kind: TouchKind,
    /// It is one half of an assignment such as `+=`.
    pub is_update: bool,
    pub span: Span,
    /// The call in the kernel's own body that led to it.
    pub via: Option<Span>,
    /// Its function or its array says `volatile`.
    pub is_volatile: bool,
    /// Those from inside the kernel.
    pub conditions: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Element,
    Member,
    /// A member of a type whose layout is made up, so that its offset means nothing to a user.
    NominalMember,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TouchKind {
    Read(Sink),
    Write(Stored),
    AtomicUpdate,
    /// An atomic load, store or exchange.
    AtomicOther,
}

/// What the assignment that holds a read assigns to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    /// A variable of the work-item's own, or nothing.
    Private,
    /// Such a variable, with `+=` or its kin.
    Sum,
    Local,
    Global,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    Constant,
    Integer(Term),
    Other(Depends),
}

pub struct Wait {
    pub scope: Scope,
    /// `None` for code that may or may not hold a barrier.
    pub span: Option<Span>,
    pub conditions: Vec<Term>,
}

pub struct Rounds {
    pub head: Span,
    /// The symbol for how many rounds have been run.
    pub count: Term,
    pub carried: Vec<Carried>,
    /// What holds where it is entered.
    pub entry: Vec<Term>,
    /// What holds where a round has reached its end. `None` if none does.
    pub goes_on: Option<Vec<Term>>,
    /// The failure of its test.
    pub ends: Option<Term>,
    /// The start and the step of its counter.
    pub counter: Option<(Term, Term)>,
}

/// A variable that one round hands to the next.
pub struct Carried {
    pub symbol: Term,
    pub first: Option<Term>,
    pub next: Term,
}

impl Trace {
    pub fn touches(&self) -> impl Iterator<Item = &Touch> {
        self.steps.iter().filter_map(|step| if let Step::Touch(touch) = step { Some(&**touch) } else { None })
    }

    pub fn transfers(&self) -> impl Iterator<Item = &Transfer> {
        self.steps.iter().filter_map(|step| if let Step::Transfer(it) = step { Some(&**it) } else { None })
    }

    pub fn loops(&self) -> impl Iterator<Item = &Rounds> {
        self.steps.iter().filter_map(|step| if let Step::Repeat(rounds) = step { Some(&**rounds) } else { None })
    }
}

/// The positions of the steps that enter and repeat each loop.
pub fn loop_ends(steps: &[Step]) -> impl Iterator<Item = (usize, usize)> {
    let mut open = Vec::new();
    steps.iter().enumerate().filter_map(move |(position, step)| match step {
        Step::Enter => {
            open.push(position);
            None
        }
        Step::Repeat(_) => Some((open.pop()?, position)),
        _ => None,
    })
}
