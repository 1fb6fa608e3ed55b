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

/// `@` is for the placeholders of a template that the build fills in, such as `@BLOCK@`.
const WORD_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || matches!(byte as u8, b'_' | b'$' | b'@' | 0x80..);
        byte += 1;
    }
    table
};

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\r' | 0x0b | 0x0c, ..] => 1,
                // A line continuation, or a no-break space pasted from a web page.
                [b'\\', b'\n', ..] | [0xc2, 0xa0, ..] => 2,
                [b'\\', tail @ ..] => match tail.iter().position(|byte| !matches!(byte, b' ' | b'\t' | b'\r')) {
                    Some(blanks) if tail[blanks] == b'\n' => blanks + 2,
                    _ => return,
                },
                _ => return,
            }
        }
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

    fn word(&mut self) -> Lexeme {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !WORD_BYTES[byte as usize]).unwrap_or(rest.len());
        self.at += length;
        match (rest.get(length), &rest[..length]) {
            (Some(b'"'), b"R" | b"LR" | b"uR" | b"UR" | b"u8R") => self.raw_text(),
            (Some(b'"'), b"L" | b"u" | b"U" | b"u8") => self.quoted(b'"'),
            _ => return Lexeme::Word,
        }
        Lexeme::Text
    }

    fn punctuation_length(&self) -> usize {
        match self.rest() {
            [b'<', b'<', b'<' | b'=', ..] | [b'.', b'.', b'.', ..] => 3,
            [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
            [first @ (b'<' | b'+' | b'-' | b'&' | b'|' | b':' | b'#'), second, ..] if first == second => 2,
            [b'-', b'>', ..] => 2,
            _ => 1,
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Lexeme, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_blanks();
        let start = self.at;
        let lexeme = match self.rest() {
            [] => return None,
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
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                self.number();
                Lexeme::Number
            }
            [quote @ (b'"' | b'\''), ..] => {
                self.quoted(*quote);
                if *quote == b'"' { Lexeme::Text } else { Lexeme::Character }
            }
            [byte, ..] if WORD_BYTES[*byte as usize] => self.word(),
            _ => {
                self.at += self.punctuation_length();
                Lexeme::Punctuation
            }
        };
        Some((lexeme, start..self.at))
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
    fn literals_hide_comments() {
        assert_eq!(comments(r#"a("//", R"x(/* )" )x", '"') // b"#).count(), 1);
    }

    #[test]
    fn a_backslash_inside_a_legacy_character_continues_nothing() {
        assert_eq!(pieces("// \u{fffd}\\\nx").last(), Some(&"x"));
        assert_eq!(pieces("// a\\\r\nx").len(), 1);
    }
}
