//! The stated limits on input and on work. `docs/limits.md` lists them for users.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    FileSize,
    UnitTokens,
    StatementTokens,
    Nesting,
    MacroExpansion,
    IncludeDepth,
    CallDepth,
    AnalysisWork,
    KernelWork,
    KernelRuns,
    MessageSize,
}

impl Limit {
    pub const fn value(self) -> usize {
        match self {
            Self::FileSize => 8 << 20,
            Self::UnitTokens => 4_000_000,
            Self::StatementTokens => 20_000,
            Self::Nesting => 256,
            Self::MacroExpansion => 1_000_000,
            Self::IncludeDepth => 64,
            Self::CallDepth => 64,
            Self::AnalysisWork => 2_000_000,
            Self::KernelWork => 12_000,
            Self::KernelRuns => 8,
            Self::MessageSize => 64 << 20,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, unit) = match self {
            Self::FileSize => ("file size", "bytes"),
            Self::UnitTokens => ("file size", "tokens, headers included"),
            Self::StatementTokens => ("statement size", "tokens"),
            Self::Nesting => ("nesting", "levels"),
            Self::MacroExpansion => ("macro expansion", "tokens"),
            Self::IncludeDepth => ("include depth", "levels"),
            Self::CallDepth => ("call depth", "calls"),
            Self::AnalysisWork => ("analysis work", "steps"),
            Self::KernelWork => ("kernel work", "steps"),
            Self::KernelRuns => ("kernel instance", "for one launch"),
            Self::MessageSize => ("message size", "bytes"),
        };
        write!(out, "past the {name} limit of {} {unit}", self.value())
    }
}
