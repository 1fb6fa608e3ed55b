//! Names, types, variables and functions.

use std::sync::OnceLock;

use super::{At, Expr, ExprKind, Stmt, Uses};
use crate::atom::Atom;
use crate::domain::{FloatType, IntType};

/// `a::b<T>::c`
#[derive(Clone, Debug)]
pub struct Path {
    pub qualifiers: Box<[Segment]>,
    pub last: Segment,
    /// It starts with `::`.
    pub is_global: bool,
}

impl Path {
    pub fn of(name: Atom) -> Self {
        Self { qualifiers: Box::default(), last: Segment::of(name), is_global: false }
    }

    /// Whether it can name a local variable or a member.
    pub fn is_unqualified(&self) -> bool {
        self.qualifiers.is_empty() && !self.is_global
    }

    /// The name, when it has no qualifier and no template arguments.
    pub fn plain(&self) -> Option<Atom> {
        (self.is_unqualified() && self.last.arguments.is_none()).then_some(self.last.name)
    }
}

/// The name of the first segment of `decltype(x)::member`, whose one argument is `x`.
pub const DECLTYPE: &str = "decltype";

/// The function that `delete p` is a call of.
pub const DELETE: &str = "__launchlint_delete";

#[derive(Clone, Debug)]
pub struct Segment {
    pub name: Atom,
    pub arguments: Option<Box<[Argument]>>,
    /// Its token, which tells what the blocks around it have brought into scope.
    pub position: u32,
}

impl Segment {
    /// One that is written nowhere.
    pub fn of(name: Atom) -> Self {
        Self { name, arguments: None, position: 0 }
    }
}

/// A template argument. A bare name is a `Value`, which may turn out to be a type.
#[derive(Clone, Debug)]
pub enum Argument {
    Type(Type),
    Value(Expr),
}

#[derive(Clone, Debug, Default)]
pub enum Base {
    #[default]
    Auto,
    Void,
    Int(IntType),
    Float(FloatType),
    Named(Box<Path>),
    /// `decltype(…)`
    Of(Box<Expr>),
    /// The array that `float (*rows)[32]` points to.
    Row(Box<Type>),
}

impl Base {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }
}

/// Tells apart the types that have the same values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    Usual,
    /// `long long` beside `long`, `char` beside `signed char`, and `long double`.
    Twin,
    /// A template's `typename T` beside its `auto N`.
    Typename,
    /// A template's `template <class, int = 8> class Policy`, whose defaults replace those of what it is given.
    TemplateWithDefaults,
    /// C's `...` beside a template's pack.
    Ellipsis,
}

#[derive(Clone, Debug, Default)]
pub struct Type {
    pub base: Base,
    pub spelling: Spelling,
    /// The base is `const` or `constexpr`.
    pub constant: bool,
    pub volatile: bool,
    pub pointers: u8,
    pub reference: bool,
    /// The reference is `&&`.
    pub rvalue: bool,
    /// Array lengths, outermost first.
    pub extents: Vec<Option<Expr>>,
}

impl Type {
    /// Whether the last part of its base's name is this.
    pub fn is_named(&self, name: Atom) -> bool {
        matches!(&self.base, Base::Named(path) if path.last.name == name)
    }

    /// `pair<int&, int>` and `vector<reference_wrapper<int>>`
    pub fn holds_references(&self) -> bool {
        let Base::Named(path) = &self.base else { return false };
        path.last.arguments.iter().flatten().any(|argument| match argument {
            Argument::Type(ty) => ty.reference && !ty.constant || ty.holds_references(),
            Argument::Value(value) => {
                matches!(&value.kind, ExprKind::Name(inner) if inner.last.name == "reference_wrapper")
            }
        }) || path.last.name == "reference_wrapper"
    }

    /// `int&`, and neither `const int&` nor `int&&`.
    pub fn is_writable_reference(&self) -> bool {
        self.reference && !self.constant && !self.rvalue
    }

    /// Its pointers and array extents.
    pub fn indirections(&self) -> usize {
        usize::from(self.pointers) + self.extents.len()
    }

    /// Whether a variable of this type can never change.
    pub fn is_immutable(&self) -> bool {
        self.constant && self.pointers == 0 && !self.reference
    }

    pub fn may_be_reference(&self) -> bool {
        self.reference || self.keeps_references()
    }

    /// `decltype(auto)`
    pub fn keeps_references(&self) -> bool {
        matches!(&self.base, Base::Of(inner) if matches!(inner.kind, ExprKind::Type(_)))
    }
}

#[derive(Clone, Debug, Default)]
pub enum Initialiser {
    #[default]
    None,
    /// `= value`, or a braced list.
    Value(Expr),
    /// `(a, b)`
    Arguments(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Automatic,
    Static {
        is_constexpr: bool,
    },
    Extern,
    /// The parameter of a `catch`.
    Caught,
    /// `__shared__`; with `extern`, its size comes from the launch.
    Shared {
        dynamic: bool,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Empty for a parameter with no name.
    pub name: Atom,
    /// From its name to the end of its initialiser.
    pub at: At,
    pub ty: Type,
    pub initialiser: Initialiser,
    pub storage: Storage,
    /// `Args... args`
    pub is_pack: bool,
    /// GCC's attribute has a function called on it when its scope ends.
    pub has_cleanup: bool,
    /// The width of a bit-field.
    pub bits: Option<Box<Expr>>,
}

/// `__launch_bounds__(…)`, or one of the attributes in `[[…]]`, by the last part of its name.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Atom,
    pub arguments: Vec<Expr>,
    pub at: At,
}

#[derive(Clone, Debug, Default)]
pub struct Signature {
    pub parameters: Vec<Variable>,
    pub returns: Type,
    pub attributes: Vec<Attribute>,
    /// It is a method or a lambda that cannot change its object.
    pub is_const: bool,
    pub constraint: Option<Constraint>,
}

/// What some arguments may fail, though their types fit.
#[derive(Clone, Debug)]
pub enum Constraint {
    /// A `requires` clause whose value decides.
    Condition(Box<Expr>),
    /// Some code has to compile, as in a `requires` expression or a `decltype` after the parameters.
    Validity,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// A constructor's `: member(…)` list, as variables with no type.
    pub initialisers: Vec<Variable>,
    pub statements: Vec<Stmt>,
    uses: OnceLock<Box<Uses>>,
}

impl Body {
    pub fn new(initialisers: Vec<Variable>, statements: Vec<Stmt>) -> Self {
        Self { initialisers, statements, uses: OnceLock::new() }
    }

    pub fn uses(&self, signature: &Signature) -> &Uses {
        self.uses.get_or_init(|| Box::new(Uses::of_function(signature, self)))
    }
}
