//! Lexemes as far as an outline tells them apart, so that it compares no text.

use crate::syntax::words;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Piece {
    Word(Word),
    Open,
    Close,
    OpenSubscript,
    CloseSubscript,
    OpenBrace,
    CloseBrace,
    Semicolon,
    Comma,
    Colon,
    /// `::`
    Scope,
    /// `.` or `->`
    Member,
    Hash,
    Star,
    Ampersand,
    /// `&&`
    And,
    Question,
    Less,
    Greater,
    ShiftLeft,
    Chevrons,
    /// `++` or `--`
    Step,
    Assignment,
    #[default]
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Plain,
    Include,
    Define,
    Extern,
    /// `class` or `struct`
    Class,
    Return,
    /// `if` or `ifdef`
    If,
    Endif,
    Omp,
    Target,
    Main,
    Global,
    /// `asm` or `alias`, which may be given a linker's name.
    Label,
    /// It may stand between a function's parameters and its body.
    Specifier,
    PrecedesExpression,
}

impl Piece {
    #[inline]
    pub fn of_punctuation(text: &[u8]) -> Self {
        const SINGLE: [Piece; 256] = {
            let mut table = [Piece::Other; 256];
            let mut byte = 0;
            while byte < 256 {
                table[byte] = Piece::of_byte(byte as u8);
                byte += 1;
            }
            table
        };
        match text {
            &[byte] => SINGLE[byte as usize],
            b"::" => Self::Scope,
            b"->" => Self::Member,
            b"&&" => Self::And,
            b"<<" => Self::ShiftLeft,
            b"<<<" => Self::Chevrons,
            b"++" | b"--" => Self::Step,
            [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'='] | b"<<=" => Self::Assignment,
            _ => Self::Other,
        }
    }

    const fn of_byte(byte: u8) -> Self {
        match byte {
            b'(' => Self::Open,
            b')' => Self::Close,
            b'[' => Self::OpenSubscript,
            b']' => Self::CloseSubscript,
            b'{' => Self::OpenBrace,
            b'}' => Self::CloseBrace,
            b';' => Self::Semicolon,
            b',' => Self::Comma,
            b':' => Self::Colon,
            b'.' => Self::Member,
            b'#' => Self::Hash,
            b'*' => Self::Star,
            b'&' => Self::Ampersand,
            b'?' => Self::Question,
            b'<' => Self::Less,
            b'>' => Self::Greater,
            b'=' => Self::Assignment,
            _ => Self::Other,
        }
    }
}

impl Word {
    pub fn of(text: &str) -> Self {
        match text {
            "include" => Self::Include,
            "define" => Self::Define,
            "extern" => Self::Extern,
            "class" | "struct" => Self::Class,
            "return" => Self::Return,
            "if" | "ifdef" => Self::If,
            "endif" => Self::Endif,
            "omp" => Self::Omp,
            "target" => Self::Target,
            "main" => Self::Main,
            "__global__" => Self::Global,
            "const" | "noexcept" | "override" | "final" | "try" => Self::Specifier,
            _ if words::is_label(text) => Self::Label,
            _ if words::precedes_expression(text) => Self::PrecedesExpression,
            _ => Self::Plain,
        }
    }
}
