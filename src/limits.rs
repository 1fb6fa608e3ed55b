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

/// The sizes of the front end's own tables. Past one, work is repeated or left out without a message.
pub mod front_end {
    /// Readings of one file with `#if` arms that its flags do not select. The launches of further arms are not listed.
    pub const VARIANTS: usize = 24;
    /// Numbers and commas in a row that become tokens. The rest of such a table is never read.
    pub const TABLE_TOKENS: usize = 1024;
    /// A hook follows a name into the files that define it, unless there are more than this.
    pub const HOOK_DEFINERS: usize = 2;
    /// Preprocessed forms that are kept of one header. The oldest gives way.
    pub const HEADER_READINGS: usize = 16;
    /// Tokens of units that stay for the next folder, beyond what the heaviest of the last folders held.
    pub const SPARE_TOKENS: usize = 250_000;
    /// As `SPARE_TOKENS` in the language server, where the next check wants all of the last one's units.
    pub const SERVER_SPARE_TOKENS: usize = 3_000_000;
    /// With each folder, the heaviest so far counts for less by one part in this many.
    pub const WEIGHT_FADES_OVER: usize = 16;
    /// The language server checks after a pause this long in the typing.
    pub const TYPING_PAUSE: std::time::Duration = std::time::Duration::from_millis(150);
    /// Each thread's stack. The analysis recurses as deep as the nesting limits allow.
    pub const STACK_BYTES: usize = 24 << 20;
}
