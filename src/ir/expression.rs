//! Expressions.

use super::{Argument, At, Body, Path, Signature, Stmt, Type, Variable};
use crate::atom::Atom;
use crate::domain::{FloatType, IntType, Op};
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub at: At,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Int(u64, IntType),
    Float(f64, FloatType),
    Text,
    Name(Box<Path>),
    /// A built-in type where an expression stands, as in `int(x)`.
    Type(Box<Type>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `=`, or with an operator `+=` and its kin. `++x` is `x += 1`.
    Assign(Option<Op>, Box<Expr>, Box<Expr>),
    /// `x++` or `x--`
    Postfix(Op, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Cast(Box<Type>, Box<Expr>),
    /// Also `T{…}`, whose one argument is a list.
    Call(Box<Expr>, Box<[Expr]>),
    Launch(Box<Chevrons>),
    /// `a.b`; `a->b` is `(*a).b`.
    Member(Box<Expr>, Box<Path>),
    Index(Box<Expr>, Box<Expr>),
    /// `{a, .name = b}`
    List(Box<[(Option<Atom>, Expr)]>),
    Lambda(Box<Lambda>),
    /// GNU's `({ …; value; })`
    Statements(Box<[Stmt]>),
    SizeOf(Box<Argument>),
    AlignOf(Box<Argument>),
    /// `sizeof...(name)`
    PackLength(Atom),
    New(Box<Variable>, OnFailure),
    /// `pack...`
    Spread(Box<Expr>),
    /// `(first + ... + pack)`, with an operator that groups either way. A part may name packs or not.
    Fold(BinaryOp, Box<[Expr]>),
    Unparsed(Box<Unparsed>),
}

/// What a `new` asks for, where there is no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Throw,
    /// `new (std::nothrow) T`
    Null,
}

/// Tokens that we could not parse, or that are past a limit.
#[derive(Clone, Debug)]
pub struct Unparsed {
    pub limit: Option<Limit>,
    /// Each word among them, once.
    pub words: Vec<Atom>,
}

impl Expr {
    /// `(name)&object`, which takes an address if the name is a type's.
    pub fn may_cast_address(&self) -> bool {
        let ExprKind::Binary(BinaryOp::Arithmetic(Op::BitAnd), left, right) = &self.kind else { return false };
        let (whole, is_name) = (self.at.tokens(), matches!(left.kind, ExprKind::Name(_)));
        is_name && whole.start + 1 == left.at.tokens().start && whole.end == right.at.tokens().end
    }

    pub fn of_name(name: Atom, at: At) -> Self {
        Self { kind: ExprKind::Name(Box::new(Path::of(name))), at }
    }

    /// A call that the source does not spell.
    pub fn call_of(name: &str, arguments: impl IntoIterator<Item = Self>, at: At) -> Self {
        Self { kind: ExprKind::Call(Box::new(Self::of_name(name.into(), at)), arguments.into_iter().collect()), at }
    }

    pub fn plain_name(&self) -> Option<Atom> {
        match &self.kind {
            ExprKind::Name(path) => path.plain(),
            _ => None,
        }
    }

    /// Whether it has only names, members, literals and arithmetic, so that evaluating it changes nothing.
    pub fn is_simple(&self) -> bool {
        match &self.kind {
            ExprKind::Int(..)
            | ExprKind::Float(..)
            | ExprKind::Name(_)
            | ExprKind::SizeOf(_)
            | ExprKind::AlignOf(_) => true,
            ExprKind::Unary(_, inner) | ExprKind::Cast(_, inner) | ExprKind::Member(inner, _) => inner.is_simple(),
            ExprKind::Binary(_, left, right) => left.is_simple() && right.is_simple(),
            _ => false,
        }
    }
}

/// `kernel<<<sizes>>>(arguments)`
#[derive(Clone, Debug)]
pub struct Chevrons {
    pub kernel: Expr,
    pub sizes: Vec<Expr>,
    pub arguments: Vec<Expr>,
    /// The `<<<` itself.
    pub opening: At,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Arithmetic(Op),
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    ByValue,
    ByReference,
}

#[derive(Clone, Debug)]
pub struct Lambda {
    /// Every word in it, with how it would be captured if it named a local variable.
    pub captures: Vec<(Atom, Capture)>,
    /// `[name = value]`
    pub initialised_captures: Vec<Variable>,
    /// `[*this]`
    pub copies_object: bool,
    /// `[]<int Size>`
    pub templates: Vec<Variable>,
    pub signature: Signature,
    pub body: Body,
    /// From the `[` to the end of the parameters, where an attribute could follow.
    pub head: At,
}
