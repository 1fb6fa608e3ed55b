//! Why a value is unknown.

use crate::atom::Atom;
use crate::limits::Limit;
use crate::source::{Sources, Span, movable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    CommandLine,
    /// A file, the environment or a random number.
    Input,
    /// It is a parameter of this function, which only code outside the project can call.
    NoCaller(Atom),
    /// It is a parameter of this function, or of a lambda, that the project exports or registers.
    EntryPoint(Option<Atom>),
    /// It is a parameter of this function, which nothing calls or instantiates and nothing else can.
    Unused(Atom),
    /// It is a parameter of this function, some call of which we cannot follow.
    HiddenCaller(Atom),
    /// It is a parameter of this function, whose callers are not worth their work for the launch.
    UnaskedCaller(Atom),
    /// It is a parameter of this function, each call of which the macros in force leave out.
    LeftOutCaller(Atom),
    /// Likewise, where a caller has its declaration from an `#include` that several headers answer to.
    UnlinkedCaller(Atom),
    Undefined(Atom),
    Call(Atom),
    TooCostly(Atom),
    /// Which specialisation of this template applies.
    Specialisation(Atom),
    /// It depends on the type that a dispatch macro chooses.
    Dispatch,
    Device,
    Runtime,
    /// Another work-item gave it.
    Exchange,
    Memory,
    Loop,
    /// It comes from a pack whose length we do not know.
    Pack,
    Float,
    Unparsed,
    /// The flags turn the launch off, or leave its macro undefined.
    LeftOut,
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    pub reason: Reason,
    pub span: Span,
}

movable!(Cause { span; reason });

impl Reason {
    /// Whether the value really is open. Otherwise we only failed to see it, which is never a finding.
    pub fn is_input(self) -> bool {
        matches!(self, Self::CommandLine | Self::Input) || self.is_from_outside_caller()
    }

    pub fn is_from_outside_caller(self) -> bool {
        matches!(self, Self::NoCaller(_) | Self::EntryPoint(_))
    }

    /// Whether a build, a missing file or a caller would have shown the value.
    pub fn hides(self) -> bool {
        self.hides_without_caller() || self.is_from_unseen_caller()
    }

    /// As `hides`, leaving out a value that only a caller would have shown.
    pub fn hides_without_caller(self) -> bool {
        self.is_missing_code()
            || matches!(
                self,
                Self::LeftOut | Self::Limit(_) | Self::Unused(_) | Self::Specialisation(_) | Self::Dispatch
            )
    }

    /// Whether the project passes the value in, by a call that we could not follow.
    pub fn is_from_unseen_caller(self) -> bool {
        matches!(
            self,
            Self::HiddenCaller(_) | Self::UnaskedCaller(_) | Self::LeftOutCaller(_) | Self::UnlinkedCaller(_)
        )
    }

    /// Whether the value stands in code that was not found or could not be parsed.
    pub fn is_missing_code(self) -> bool {
        matches!(self, Self::Undefined(_) | Self::Unparsed)
    }

    /// Whether the program settles the value, and we failed to follow how.
    pub fn is_want_of_sight(self) -> bool {
        !self.is_input() && !matches!(self, Self::Device | Self::Runtime)
    }
}

impl Cause {
    pub fn describe(self, sources: &Sources) -> String {
        let place = sources.mention(self.span);
        match self.reason {
            Reason::CommandLine => format!("read from the command line at {place}"),
            Reason::Input => format!("read from input at {place}"),
            Reason::NoCaller(name) | Reason::Unused(name) => format!("no caller found for `{name}` at {place}"),
            Reason::EntryPoint(Some(name)) => format!("passed to the entry point `{name}` at {place}"),
            Reason::EntryPoint(None) => format!("passed to the entry point at {place}"),
            Reason::HiddenCaller(name) => format!("a call of `{name}` ({place}) cannot be followed"),
            Reason::UnaskedCaller(name) => format!("the callers of `{name}` ({place}) were not followed, to save work"),
            Reason::LeftOutCaller(name) => format!("the macros in force leave out each call of `{name}` ({place})"),
            Reason::UnlinkedCaller(name) => {
                format!("a caller of `{name}` ({place}) includes a header whose name several files have")
            }
            Reason::Undefined(name) => format!("`{name}` at {place} is not defined in any file found"),
            Reason::Call(name) => format!("set by `{name}` at {place}, which is not followed"),
            Reason::TooCostly(name) => {
                format!("set by `{name}` at {place}, which is past the analysis work limit of one call")
            }
            Reason::Specialisation(name) => {
                format!("it is not known whether the specialisation of `{name}` at {place} applies")
            }
            Reason::Dispatch => format!("it depends on the type that is dispatched at {place}"),
            Reason::Device => format!("a property of the device, read at {place}"),
            Reason::Runtime => "chosen by the runtime".to_owned(),
            Reason::Exchange => format!("given by another work-item at {place}"),
            Reason::Memory => format!("read from memory that is not followed, at {place}"),
            Reason::Loop => format!("changed by the loop at {place}"),
            Reason::Pack => format!("it comes from a parameter pack of unknown length at {place}"),
            Reason::Float => format!("computed in floating point at {place}"),
            Reason::Unparsed => format!("the code at {place} could not be parsed"),
            Reason::LeftOut => format!("the macros in force leave out the launch at {place}"),
            Reason::Limit(limit) => format!("{limit}, at {place}"),
        }
    }
}
