//! Abstract values and their types. All are immutable and cheap to copy.

use super::eval::{Float, Role};
use super::trail::Trail;
use super::types::BaseView;
use crate::atom::Atom;
use crate::domain::{Depends, FloatType, IntType, Term};
use crate::facts::{self, Cause};
use crate::ir::{At, Lambda};
use crate::project::Decl;

#[derive(Clone, Copy)]
pub enum Ty<'a> {
    Unknown,
    Void,
    Int(IntType),
    Float(FloatType),
    Pointer(&'a Ty<'a>),
    Array(&'a Ty<'a>, Option<Term>),
    Class(&'a Class<'a>),
    /// `dim3`, with members x, y and z.
    Dim3,
    /// A SYCL `range` or `id` of some rank. It has the same members, so its last index is x.
    Range(u8),
    NdRange(u8),
    Handle(Handle),
    /// A template parameter that only the callers know.
    Open(&'a Opaque<'a>),
    Library(&'a Library<'a>),
    /// A type as a template argument or an alias has it. No value is of this type.
    Marked(&'a (Ty<'a>, Marks)),
}

/// A type that the project does not define.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    /// The last part of its name.
    pub name: Atom,
    pub arguments: &'a [Value<'a>],
    /// It is C++'s or a toolkit's, so its methods take numbers by value.
    pub is_standard: bool,
}

/// What tells apart types with the same values, for templates.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Marks {
    pub is_const: bool,
    pub is_reference: bool,
    /// Only what is written sets these two, so a difference in them proves nothing.
    pub is_volatile: bool,
    pub is_rvalue: bool,
    pub identity: Identity,
}

impl Marks {
    pub fn is_writable_reference(self) -> bool {
        self.is_reference && !self.is_const
    }

    pub fn without_reference(self) -> Self {
        Self { is_reference: false, is_rvalue: false, ..self }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Identity {
    /// It was deduced from a value, which does not tell.
    #[default]
    Unstated,
    Usual,
    /// `long long` beside `long`.
    Twin,
    Enum(Atom),
}

/// What a kernel asks for its ids.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Handle {
    Item,
    Group,
    SubGroup,
    /// A cooperative group other than the whole block.
    Tile,
    Grid,
}

#[derive(Clone, Copy)]
pub struct Class<'a> {
    pub decl: Decl<'a>,
    pub arguments: &'a [Value<'a>],
    /// Its template parameters, and those of the classes around it.
    pub bindings: &'a [(Atom, Value<'a>)],
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Void,
    /// Declared and not yet assigned.
    Unset(Ty<'a>),
    Int(Int<'a>),
    Float(&'a Float<'a>),
    Record(&'a Record<'a>),
    Pointer(Place<'a>),
    Function(&'a Function<'a>),
    Closure(&'a Closure<'a>),
    Type(Ty<'a>),
    Pack(&'a [Value<'a>]),
    /// An element of a pack that is an lvalue.
    Reference(Place<'a>),
    Either(&'a Either<'a>),
    Unknown(&'a Opaque<'a>),
}

#[derive(Clone, Copy)]
pub struct Int<'a> {
    pub term: Term,
    pub ty: IntType,
    pub trail: Trail<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Field(Atom),
    Element(i64),
    /// An index that is not a constant.
    Index(Term),
    /// Of an unknown value: what it points to, what it is as a number, and a container's length.
    Pointee,
    Number,
    Length,
    /// How far another unknown pointer lies after it.
    DistanceTo(u32),
}

impl Key {
    /// No array is longer than 63 bits count, so all positions past that may be one.
    pub fn at(position: i128) -> Self {
        Self::Element(position.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }
}

/// A struct or an array.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub ty: Ty<'a>,
    pub fields: &'a [(Key, Value<'a>)],
    /// What the other fields are read from. With `Void` they are zero.
    pub rest: Value<'a>,
    /// For a braced list, where each entry lies, since a reference may be bound to it.
    pub places: &'a [Option<Place<'a>>],
}

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub cell: u32,
    /// A reference to a slice is half as wide as the slice, and that takes a quarter off every value.
    pub path: &'a &'a [Key],
    /// Code that is given it cannot write it.
    pub is_const: bool,
    /// It comes from `std::move`.
    pub is_expiring: bool,
    /// It is reached as a base of its object.
    pub view: Option<BaseView>,
}

const NO_KEYS: &[Key] = &[];

impl Place<'_> {
    pub fn of(cell: u32) -> Self {
        Self { cell, path: &NO_KEYS, is_const: false, is_expiring: false, view: None }
    }

    pub fn of_whole_cell(self) -> Self {
        Self { path: &NO_KEYS, view: None, ..self }
    }
}

impl PartialEq for Place<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cell == other.cell && self.path == other.path
    }
}

#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub name: Atom,
    pub overloads: &'a [Decl<'a>],
    pub template_arguments: &'a [Value<'a>],
    pub class: Option<&'a Class<'a>>,
}

#[derive(Clone, Copy)]
pub struct Closure<'a> {
    pub lambda: &'a Lambda,
    pub at: At,
    pub home: Decl<'a>,
    pub captures: &'a [(Atom, Place<'a>)],
    pub this: Option<Place<'a>>,
    pub class: Option<&'a Class<'a>>,
    /// That of the frame that made it.
    pub role: Role,
    /// It holds or leads to something that the run observes.
    pub matters: bool,
    /// The result and the parameters of the `std::function` that holds it, if one does.
    pub held_as: &'a [Value<'a>],
}

impl Closure<'_> {
    /// Whether they are one lambda with one set of captures, whatever holds them.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.lambda, other.lambda) && std::ptr::eq(self.captures, other.captures)
    }

    pub fn is_kernel(&self) -> bool {
        self.lambda.head.tokens().any(|at| matches!(self.home.chunk().text(at), "nd_item" | "__device__"))
    }
}

/// One of two values that cannot be merged into one.
#[derive(Clone, Copy)]
pub struct Either<'a> {
    pub condition: Term,
    pub arms: [Value<'a>; 2],
    pub leaves: usize,
    /// That of its first leaf.
    ty: Ty<'a>,
}

impl<'a> Either<'a> {
    pub fn new(condition: Term, arms: [Value<'a>; 2], leaves: usize) -> Self {
        Self { condition, arms, leaves, ty: arms[0].ty() }
    }
}

/// A value that we do not have. Reading the same part of it twice gives the same symbol.
#[derive(Clone, Copy)]
pub struct Opaque<'a> {
    pub id: u32,
    pub ty: Ty<'a>,
    pub cause: Cause,
    pub depends: Depends,
    pub trail: Trail<'a>,
    pub origin: Option<&'a Origin<'a>>,
    /// Only the project's own code writes it, so the project's writes bound it.
    pub is_closed: bool,
    pub memory: facts::Memory,
}

/// A part of a variable that outlives a call: a global, a member or a static local.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// For a static local, its function.
    pub decl: Decl<'a>,
    /// Where a static local is declared.
    pub local: Option<At>,
    pub path: &'a [Key],
}

impl<'a> Origin<'a> {
    pub fn of(decl: Decl<'a>) -> Self {
        Self { decl, local: None, path: &[] }
    }

    pub fn name(self) -> Atom {
        self.local.and_then(|at| self.decl.chunk().word(at.tokens().start)).unwrap_or(self.decl.name())
    }

    pub fn is_same_variable(self, other: Self) -> bool {
        self.decl.is(other.decl) && self.local == other.local
    }
}

/// An evaluated expression.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub value: Value<'a>,
    pub place: Option<Place<'a>>,
    pub at: At,
}

impl<'a> Value<'a> {
    #[inline]
    pub fn ty(self) -> Ty<'a> {
        match self {
            Self::Int(int) => Ty::Int(int.ty),
            Self::Float(float) => Ty::Float(float.ty),
            Self::Record(record) => record.ty,
            Self::Unknown(opaque) => opaque.ty,
            Self::Unset(ty) => ty,
            Self::Either(either) => either.ty,
            _ => Ty::Unknown,
        }
    }

    pub fn at(self, at: At) -> Operand<'a> {
        Operand { value: self, place: None, at }
    }

    /// Whether the run built it, so that its class is no base of another.
    pub fn is_whole_object(self) -> bool {
        matches!(self, Self::Record(record) if matches!(record.rest, Self::Void | Self::Unset(_)))
    }

    /// Whether two values are certainly the same.
    pub fn is(self, other: Self) -> bool {
        match (self, other) {
            (Self::Void, Self::Void) | (Self::Unset(_), Self::Unset(_)) => true,
            (Self::Int(a), Self::Int(b)) => a.term == b.term,
            (Self::Float(a), Self::Float(b)) => std::ptr::eq(a, b),
            (Self::Record(a), Self::Record(b)) => std::ptr::eq(a, b),
            (Self::Pointer(a), Self::Pointer(b)) | (Self::Reference(a), Self::Reference(b)) => a == b,
            (Self::Type(Ty::Class(a)), Self::Type(Ty::Class(b))) => std::ptr::eq(a, b),
            (Self::Function(a), Self::Function(b)) => std::ptr::eq(a, b),
            (Self::Closure(a), Self::Closure(b)) => std::ptr::eq(a, b),
            (Self::Either(a), Self::Either(b)) => std::ptr::eq(a, b),
            (Self::Unknown(a), Self::Unknown(b)) => a.id == b.id,
            _ => false,
        }
    }

    /// Whether it passes a test, or is a choice with an arm that does.
    pub fn may_be(self, test: fn(Self) -> bool) -> bool {
        match self {
            Self::Either(either) => either.arms.into_iter().any(|arm| arm.may_be(test)),
            _ => test(self),
        }
    }
}

impl<'a> Ty<'a> {
    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_))
    }

    /// Without its marks.
    pub fn plain(self) -> Self {
        if let Self::Marked(&(ty, _)) = self { ty } else { self }
    }

    pub fn marks(self) -> Marks {
        if let Self::Marked(&(_, marks)) = self { marks } else { Marks::default() }
    }

    pub fn library_name(self) -> &'static str {
        if let Self::Library(library) = self { library.name.as_str() } else { "" }
    }

    /// The types that an array or a library's template is made of.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let arguments = if let Self::Library(library) = self { library.arguments } else { &[] };
        let types = arguments.iter().filter_map(|&it| if let Value::Type(ty) = it { Some(ty.plain()) } else { None });
        types.chain(if let Self::Array(&element, _) = self { Some(element) } else { None })
    }

    pub fn element(self) -> Self {
        match self {
            Self::Pointer(element) | Self::Array(element, _) => *element,
            Self::Library(Library { name, arguments: [Value::Type(element), ..], .. }) if !name.ends_with("map") => {
                element.plain()
            }
            _ => Self::Unknown,
        }
    }
}
