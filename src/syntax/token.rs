//! Tokens.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use super::{Lexeme, words};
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

/// Their codes follow those of ASCII, which stand for punctuation.
const KINDS: [Kind; 13] = [
    Kind::Word,
    Kind::Number,
    Kind::Operator,
    Kind::Text,
    Kind::Character,
    Kind::Mark(Mark::Alternatives),
    Kind::Mark(Mark::NextAlternative),
    Kind::Mark(Mark::Pragma),
    Kind::Mark(Mark::Assume),
    Kind::Mark(Mark::End),
    Kind::Mark(Mark::Beyond(Limit::Nesting)),
    Kind::Mark(Mark::Beyond(Limit::StatementTokens)),
    Kind::Mark(Mark::Beyond(Limit::MacroExpansion)),
];
const WORD: u8 = 128;

impl Kind {
    #[inline]
    fn code(self) -> u8 {
        match self {
            Self::Punctuation(byte) => byte,
            _ => WORD + KINDS.iter().position(|&kind| kind == self).unwrap_or(KINDS.len() - 1) as u8,
        }
    }
}

/// Tokens take most of a large project's memory, so one is packed into three words.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub text: Atom,
    /// Where it is spelled, which may be inside a `#define`.
    pub span: Span,
    /// From the lowest: eight for its kind's code, one for whether it is spent, and the rest for its expansion.
    bits: u32,
}

const SPENT: u32 = 1 << 8;
const EXPANSION_SHIFT: u32 = 9;
const _: () = assert!(size_of::<Token>() <= 24 && 2 * Limit::UnitTokens.value() < 1 << (32 - EXPANSION_SHIFT));

/// Every token of every unit is hashed, so this takes few words. It must tell apart two versions of one file.
impl Hash for Token {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.text.address());
        state.write_u64(u64::from(self.span.start) << 32 | u64::from(self.bits & !SPENT));
        state.write_u64(u64::from(self.span.end) << 32 | u64::from(self.span.file.number()));
    }
}

/// Most tokens are one character long.
static SINGLE_CHARACTERS: LazyLock<[Atom; 128]> =
    LazyLock::new(|| std::array::from_fn(|code| Atom::new(char::from(code as u8).encode_utf8(&mut [0]))));

impl Token {
    pub(super) fn new(lexeme: Lexeme, text: &str, span: Span) -> Self {
        let (kind, text) = match (lexeme, text.as_bytes()) {
            (Lexeme::Word, _) if let Some(symbol) = words::writing_operator(text) => {
                return Self::new(Lexeme::Punctuation, symbol, span);
            }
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
        Self { text, span, bits: kind.code().into() }
    }

    pub(super) fn mark(mark: Mark, span: Span) -> Self {
        Self { text: SINGLE_CHARACTERS[b' ' as usize], span, bits: Kind::Mark(mark).code().into() }
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        let code = self.bits as u8;
        code.checked_sub(WORD).map_or(Kind::Punctuation(code), |position| KINDS[usize::from(position)])
    }

    /// The macro use that produced it, as a position from 1 in its chunk's list; 0 for none.
    #[inline]
    pub fn expansion(&self) -> u32 {
        self.bits >> EXPANSION_SHIFT
    }

    #[inline]
    pub(super) fn produced_by(self, expansion: u32) -> Self {
        Self { bits: self.bits & ((1 << EXPANSION_SHIFT) - 1) | expansion << EXPANSION_SHIFT, ..self }
    }

    /// It names a macro but was met inside that macro, so it is never expanded.
    pub(super) fn is_spent(&self) -> bool {
        self.bits & SPENT != 0
    }

    pub(super) fn spend(&mut self) {
        self.bits |= SPENT;
    }

    #[inline]
    pub fn is(&self, punctuation: u8) -> bool {
        self.bits as u8 == punctuation
    }

    #[inline]
    pub fn is_word(&self) -> bool {
        self.bits as u8 == WORD
    }

    pub fn opens(&self) -> bool {
        matches!(
            self.kind(),
            Kind::Punctuation(b'(' | b'[' | b'{') | Kind::Mark(Mark::Alternatives | Mark::Pragma | Mark::Assume)
        )
    }

    pub fn closes(&self) -> bool {
        matches!(self.kind(), Kind::Punctuation(b')' | b']' | b'}') | Kind::Mark(Mark::End))
    }

    /// Whether a statement may start after it.
    pub fn ends_statement(&self) -> bool {
        matches!(self.kind(), Kind::Punctuation(b';' | b'{' | b'}') | Kind::Mark(Mark::End | Mark::NextAlternative))
    }
}
