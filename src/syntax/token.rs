//! Tokens.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use super::Lexeme;
use crate::atom::Atom;
use crate::limits::Limit;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Word,
    Number,
    Text,
    Character,
    Punctuation(u8),
    /// Punctuation of several characters.
    Operator,
    Mark(Mark),
}

/// What preprocessing leaves among the tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// Opens the arms of an `#if` that we cannot decide, up to an `End`.
    Alternatives,
    NextAlternative,
    /// Opens an OpenMP directive, up to an `End`.
    Pragma,
    /// Opens the condition of a `launchlint: assume` comment, up to an `End`.
    Assume,
    End,
    /// Stands for a macro use that was not expanded.
    Beyond(Limit),
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub text: Atom,
    /// Where it is spelled, which may be inside a `#define`.
    pub span: Span,
    /// The macro use that produced it, as a position from 1 in its chunk's list; 0 for none.
    pub expansion: u32,
    pub kind: Kind,
    /// It names a macro but was met inside that macro, so it is never expanded.
    pub(super) spent: bool,
}

/// Every token of every unit is hashed, so this takes few words. It must tell apart two versions of one file.
impl Hash for Token {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.text.address());
        state.write_u64(u64::from(self.span.start) << 32 | u64::from(self.expansion));
        state.write_u64(u64::from(self.span.end) << 32 | u64::from(self.span.file.number()));
        if let Kind::Mark(mark) = self.kind {
            mark.hash(state);
        }
    }
}

/// Most tokens are one character long.
static SINGLE_CHARACTERS: LazyLock<[Atom; 128]> =
    LazyLock::new(|| std::array::from_fn(|code| Atom::new(char::from(code as u8).encode_utf8(&mut [0]))));

impl Token {
    pub(super) fn new(lexeme: Lexeme, text: &str, span: Span) -> Self {
        let (kind, text) = match (lexeme, text.as_bytes()) {
            (Lexeme::Word, _) => (Kind::Word, text),
            (Lexeme::Number, _) => (Kind::Number, text),
            (Lexeme::Character, _) => (Kind::Character, text),
            // Only `_Pragma` and the attribute `visibility` read a string.
            (Lexeme::Text, br#""default""# | br#""hidden""#) => (Kind::Text, text),
            (Lexeme::Text, _) if text.trim_start_matches(['"', ' ']).starts_with("omp ") => (Kind::Text, text),
            (Lexeme::Text, _) => (Kind::Text, "\""),
            (_, &[byte]) => (Kind::Punctuation(byte), text),
            _ => (Kind::Operator, text),
        };
        let text = match text.as_bytes() {
            &[byte] => SINGLE_CHARACTERS[byte as usize],
            _ => Atom::new(text),
        };
        Self { text, span, expansion: 0, kind, spent: false }
    }

    pub(super) fn mark(mark: Mark, span: Span) -> Self {
        Self { text: SINGLE_CHARACTERS[b' ' as usize], span, expansion: 0, kind: Kind::Mark(mark), spent: false }
    }

    pub fn is(&self, punctuation: u8) -> bool {
        self.kind == Kind::Punctuation(punctuation)
    }

    pub fn is_word(&self) -> bool {
        self.kind == Kind::Word
    }

    pub fn opens(&self) -> bool {
        matches!(
            self.kind,
            Kind::Punctuation(b'(' | b'[' | b'{') | Kind::Mark(Mark::Alternatives | Mark::Pragma | Mark::Assume)
        )
    }

    pub fn closes(&self) -> bool {
        matches!(self.kind, Kind::Punctuation(b')' | b']' | b'}') | Kind::Mark(Mark::End))
    }

    /// Whether a statement may start after it.
    pub fn ends_statement(&self) -> bool {
        matches!(self.kind, Kind::Punctuation(b';' | b'{' | b'}') | Kind::Mark(Mark::End | Mark::NextAlternative))
    }
}
