//! Statements.

use std::sync::OnceLock;

use super::{At, Attribute, Expr, ExprKind, Path, Type, Uses, Variable};
use crate::atom::Atom;

#[derive(Clone, Debug)]
pub enum Stmt {
    Expr(Expr),
    Declare(Vec<Variable>),
    Alias(Atom, Box<Type>),
    /// `using a::b;`
    Using(Box<Path>),
    Block(Vec<Stmt>),
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop(Box<Loop>),
    Switch {
        value: Expr,
        body: Vec<Stmt>,
    },
    /// `None` is `default`.
    Case(Option<Expr>),
    Return(Option<Expr>),
    Break,
    Continue,
    Throw,
    Goto(Atom),
    /// `repeated` is the code up to the last `goto` that jumps back here.
    Label {
        name: Atom,
        repeated: Option<At>,
    },
    Try {
        body: Box<Stmt>,
        handlers: Vec<Stmt>,
    },
    /// The arms of an undecided `#if`. They declare into the enclosing block.
    Alternatives(Vec<Vec<Stmt>>),
    Assume(Expr),
    StaticAssertion(Box<Expr>),
    OpenMp(Box<Directive>),
}

impl Stmt {
    /// Its first piece, for the kinds that run one.
    pub fn start(&self) -> Option<At> {
        match self {
            Self::Expr(first) | Self::If { condition: first, .. } | Self::Switch { value: first, .. } => Some(first.at),
            Self::Declare(variables) => variables.first().map(|first| first.at),
            Self::Loop(repetition) => Some(repetition.at),
            _ => None,
        }
    }

    /// The lists of statements that lie directly in it.
    pub fn blocks(&self) -> impl Iterator<Item = &[Self]> {
        let one = std::slice::from_ref::<Self>;
        let blocks = match self {
            Self::Block(body) | Self::Switch { body, .. } => vec![&body[..]],
            Self::If { then, otherwise, .. } => [then].into_iter().chain(otherwise).map(|arm| one(arm)).collect(),
            Self::Loop(repetition) => vec![one(&repetition.body)],
            Self::Alternatives(arms) => arms.iter().map(Vec::as_slice).collect(),
            _ => Vec::new(),
        };
        blocks.into_iter()
    }

    /// The statements at any depth in it that pass a test, without looking into those that fail another.
    pub fn inner_where(&self, is_wanted: &dyn Fn(&Self) -> bool, is_entered: &dyn Fn(&Self) -> bool) -> Vec<&Self> {
        let (mut found, mut waiting) = (Vec::new(), vec![self]);
        while let Some(outer) = waiting.pop() {
            for inner in outer.blocks().flatten().filter(|_| is_entered(outer)) {
                found.extend(is_wanted(inner).then_some(inner));
                waiting.push(inner);
            }
        }
        found
    }
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
    /// False for `do … while`.
    pub tests_first: bool,
    /// `for (variable : range)`
    pub each: Option<(Variable, Expr)>,
    pub counters: Vec<Counter>,
    /// What it tests and also multiplies, divides or shifts. With any, it ends within a word's width of rounds.
    pub scaled: Vec<Expr>,
    /// `while (n > 0) { n >>= 1; power <<= 1; }`
    pub counts_bits: bool,
    pub has_inner_loop: bool,
    pub head: At,
    pub at: At,
    pub uses: OnceLock<Box<Uses>>,
}

impl Loop {
    /// `do { … } while (0)`
    pub fn runs_once(&self) -> bool {
        !self.tests_first && matches!(self.condition, Some(Expr { kind: ExprKind::Int(0, _), .. }))
    }

    /// Of its condition, its step and its body.
    pub fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| Box::new(Uses::of_loop(self)))
    }
}

/// A variable that seems to move by the same step in every round.
#[derive(Clone, Debug)]
pub struct Counter {
    pub name: Atom,
    pub step: Expr,
    pub counts_down: bool,
}

#[derive(Clone, Debug)]
pub struct Directive {
    /// It starts work on a device.
    pub launches: bool,
    /// `teams`, `distribute`, `num_teams(n)` and so on.
    pub clauses: Vec<Attribute>,
    pub body: Stmt,
    pub at: At,
}

/// The call that stands for a directive's copy from the device. It is given pointers to what is copied.
pub const COPY_BACK: &str = "omp target";

/// The call that an `asm` statement becomes. It is given the instructions, and then the inputs.
pub const ASSEMBLY: &str = "__launchlint_assembly";
/// The call whose result each of that statement's outputs is assigned.
pub const ASSEMBLY_OUTPUT: &str = "__launchlint_assembly_output";
