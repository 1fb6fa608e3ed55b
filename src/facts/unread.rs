//! Why a kernel was not read to its end.

use crate::atom::Atom;
use crate::limits::Limit;
use crate::source::{Sources, Span, movable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The kernel is a handle, a pointer, a parameter or a bare declaration.
    NoBody,
    /// No `parallel_for` was seen to take the `nd_range`.
    NotSubmitted,
    Unreached,
    NeverBuilt,
    LeftOut,
    /// It is in a library's header that the project carries.
    Foreign,
    Call(Atom),
    IndirectCall,
    Unparsed,
    /// Inline assembly that synchronises or exchanges, or that reads an id.
    Assembly,
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unread {
    pub gap: Gap,
    pub span: Span,
}

movable!(Unread { span; gap });

impl Unread {
    pub fn describe(self, sources: &Sources) -> String {
        let place = sources.mention(self.span);
        match self.gap {
            Gap::NoBody => format!("no body was found for the kernel at {place}"),
            Gap::NotSubmitted => format!("no kernel was seen to be submitted with the range at {place}"),
            Gap::Unreached => format!("no run was found that reaches {place}"),
            Gap::NeverBuilt => format!("no build compiles {place}"),
            Gap::LeftOut => format!("the macros in force leave out the launch at {place}"),
            Gap::Foreign => format!("{place} is in a copy of a toolkit's library, which is not checked"),
            Gap::Call(name) => format!("the call of `{name}` at {place} is not followed"),
            Gap::IndirectCall => format!("the callee at {place} is not known"),
            Gap::Unparsed => format!("the code at {place} could not be parsed"),
            Gap::Assembly => format!("the inline assembly at {place} is not followed"),
            Gap::Limit(limit) => format!("{limit}, at {place}"),
        }
    }
}
