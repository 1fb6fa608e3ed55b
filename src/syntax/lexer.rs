//! Splits text into C++ lexemes in one pass, whatever the text is.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    Word,
    Number,
    Text,
    Character,
    /// `>` always stands alone, except in `>=` and `->`, since two may close templates.
    Punctuation,
    Comment,
    /// The end of a line that is not continued.
    Newline,
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
}

/// The byte ranges of a text's comments, with their delimiters.
pub fn comments(text: &str) -> impl Iterator<Item = Range<usize>> {
    Lexer::new(text).filter(|(lexeme, _)| *lexeme == Lexeme::Comment).map(|(_, range)| range)
}

/// What a byte may start. One look-up settles most lexemes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Digit,
    Blank,
    /// Punctuation that never joins the next byte.
    Alone,
    Other,
}

const CLASSES: [Class; 256] = {
    let mut table = [Class::Other; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = match byte as u8 {
            // `@` is for the placeholders of a template that the build fills in, such as `@BLOCK@`.
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'@' | 0x80.. => Class::Letter,
            b'0'..=b'9' => Class::Digit,
            b' ' | b'\t' | b'\r' | 0x0b | 0x0c => Class::Blank,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';' | b'?' | b'~' => Class::Alone,
            _ => Class::Other,
        };
        byte += 1;
    }
    table
};

/// As pasted from a web page.
const NO_BREAK_SPACE: [u8; 2] = [0xc2, 0xa0];

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0 }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    /// The length of a backslash with the line end that follows it.
    fn continuation_length(&self) -> Option<usize> {
        let tail = self.rest().get(1..)?;
        let blanks = tail.iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\r'))?;
        (tail[blanks] == b'\n').then_some(blanks + 2)
    }

    fn line_comment(&mut self) {
        while let Some(length) = memchr::memchr(b'\n', self.rest()) {
            let line = &self.rest()[..length];
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            // In GBK and Shift JIS a character's second byte may be a backslash; its first decoded as U+FFFD.
            if !line.ends_with(b"\\") || line.ends_with("\u{fffd}\\".as_bytes()) {
                self.at += line.len();
                return;
            }
            self.at += length + 1;
        }
        self.at = self.bytes.len();
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.at += memchr::memmem::find(self.rest(), end).map_or(self.rest().len(), |at| at + end.len());
    }

    /// An unclosed literal ends with its line, as an apostrophe in `#error` must.
    fn quoted(&mut self, quote: u8) {
        self.at += 1;
        loop {
            self.at += match self.rest() {
                [] | [b'\n', ..] => return,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', _, ..] => 2,
                [byte, ..] if *byte == quote => return self.at += 1,
                _ => 1,
            }
        }
    }

    fn raw_text(&mut self) {
        const LONGEST_DELIMITER: usize = 16;
        let after_quote = &self.rest()[1..];
        match after_quote.iter().take(LONGEST_DELIMITER + 1).position(|&byte| byte == b'(') {
            Some(length) => self.skip_past(&[b")", &after_quote[..length], b"\""].concat()),
            None => self.quoted(b'"'),
        }
    }

    fn number(&mut self) {
        loop {
            self.at += match self.rest() {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
                [b'\'', next, ..] if next.is_ascii_alphanumeric() => 2,
                [byte, ..] if byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_') => 1,
                _ => return,
            }
        }
    }

    #[inline]
    fn word(&mut self) -> Lexeme {
        let rest = self.rest();
        let ends_word = |&byte: &u8| !matches!(CLASSES[byte as usize], Class::Letter | Class::Digit);
        let mut length = rest.iter().position(ends_word).unwrap_or(rest.len());
        if !rest[..length].is_ascii() {
            length = memchr::memmem::find(&rest[..length], &NO_BREAK_SPACE).unwrap_or(length);
        }
        self.at += length;
        if rest.get(length) == Some(&b'"') { self.prefixed_text(&rest[..length]) } else { Lexeme::Word }
    }

    fn prefixed_text(&mut self, prefix: &[u8]) -> Lexeme {
        match prefix {
            b"R" | b"LR" | b"uR" | b"UR" | b"u8R" => self.raw_text(),
            b"L" | b"u" | b"U" | b"u8" => self.quoted(b'"'),
            _ => return Lexeme::Word,
        }
        Lexeme::Text
    }

    #[inline]
    fn punctuation_length(&self) -> usize {
        match self.rest() {
            [b'<', b'<', b'<' | b'=', ..] | [b'.', b'.', b'.', ..] => 3,
            [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
            [first @ (b'<' | b'+' | b'-' | b'&' | b'|' | b':' | b'#'), second, ..] if first == second => 2,
            [b'-', b'>', ..] => 2,
            _ => 1,
        }
    }

    /// The lexeme at a byte of [`Class::Other`], or `None` for a line continuation.
    #[inline]
    fn other(&mut self) -> Option<Lexeme> {
        Some(match self.rest() {
            [b'\n', ..] => {
                self.at += 1;
                Lexeme::Newline
            }
            [b'/', b'/', ..] => {
                self.line_comment();
                Lexeme::Comment
            }
            [b'/', b'*', ..] => {
                self.at += 2;
                self.skip_past(b"*/");
                Lexeme::Comment
            }
            [b'.', b'0'..=b'9', ..] => {
                self.number();
                Lexeme::Number
            }
            [quote @ (b'"' | b'\''), ..] => {
                self.quoted(*quote);
                if *quote == b'"' { Lexeme::Text } else { Lexeme::Character }
            }
            [b'\\', ..] if let Some(length) = self.continuation_length() => {
                self.at += length;
                return None;
            }
            _ => {
                self.at += self.punctuation_length();
                Lexeme::Punctuation
            }
        })
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Lexeme, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.at += self.rest().iter().position(|&byte| CLASSES[byte as usize] != Class::Blank)?;
            let start = self.at;
            let lexeme = match CLASSES[*self.bytes.get(start)? as usize] {
                Class::Letter if self.rest().starts_with(&NO_BREAK_SPACE) => {
                    self.at += NO_BREAK_SPACE.len();
                    continue;
                }
                Class::Letter => self.word(),
                Class::Digit => {
                    self.number();
                    Lexeme::Number
                }
                Class::Alone => {
                    self.at += 1;
                    Lexeme::Punctuation
                }
                Class::Blank | Class::Other => match self.other() {
                    Some(lexeme) => lexeme,
                    None => continue,
                },
            };
            return Some((lexeme, start..self.at));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str) -> Vec<&str> {
        Lexer::new(text).map(|(_, range)| &text[range]).collect()
    }

    #[test]
    fn closing_angles_stand_alone() {
        assert_eq!(pieces("k<<<1'000,2.5e-3f>>>"), ["k", "<<<", "1'000", ",", "2.5e-3f", ">", ">", ">"]);
    }

    #[test]
    fn continuations_and_no_break_spaces_are_blanks() {
        assert_eq!(pieces("a \\ \r\n\u{a0}b \\ c\\"), ["a", "b", "\\", "c", "\\"]);
        assert_eq!(pieces("void\u{a0}größe\u{a0}\u{a0}("), ["void", "größe", "("]);
    }

    #[test]
    fn literals_hide_comments() {
        assert_eq!(comments(r#"a("//", R"x(/* )" )x", '"') // b"#).count(), 1);
    }

    #[test]
    fn a_backslash_inside_a_legacy_character_continues_nothing() {
        assert_eq!(pieces("// \u{fffd}\\\nx").last(), Some(&"x"));
        assert_eq!(pieces("// a\\\r\nx").len(), 1);
    }
}
