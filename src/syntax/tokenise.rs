//! A file's tokens, split into directives and the text between them.

use std::ops::Range;
use std::sync::Arc;

use super::preprocess::Macro;
use super::{Lexeme, Lexer, Mark, Token};
use crate::limits::Limit;
use crate::limits::front_end::TABLE_TOKENS;
use crate::source::{FileId, Span};

pub(super) enum Line {
    Text(Range<usize>),
    /// From the `#` to the end of the line.
    Directive(Range<usize>),
    Define(Arc<Macro>),
}

/// It is the same for every includer, so it is made once.
#[derive(Default)]
pub struct TokenisedFile {
    pub(super) tokens: Vec<Token>,
    pub(super) lines: Vec<Line>,
    pub(super) too_long: bool,
    open_line: usize,
    in_directive: bool,
}

/// The tokens of a piece of text that is not in the file as such, all placed at `span`.
pub(super) fn synthesise(text: &str, span: Span) -> impl Iterator<Item = Token> {
    Lexer::new(text)
        .filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline))
        .map(move |(lexeme, range)| Token::new(lexeme, &text[range], span))
}

impl TokenisedFile {
    pub fn new(file: FileId, text: &str) -> Self {
        let mut this = Self::default();
        let (mut starts_line, mut table_length) = (true, 0);
        for (lexeme, range) in Lexer::new(text) {
            // The entries of a long table are never read, so the rest of its numbers need no tokens.
            match (lexeme, &text.as_bytes()[range.clone()]) {
                (Lexeme::Number, _) | (_, b",") if table_length > TABLE_TOKENS => continue,
                (Lexeme::Number, _) | (_, b",") => table_length += 1,
                (_, b"-") if table_length > TABLE_TOKENS => continue,
                (Lexeme::Newline | Lexeme::Comment, _) | (_, b"-") => {}
                _ => table_length = 0,
            }
            match lexeme {
                Lexeme::Newline => {
                    if this.in_directive {
                        this.end_line();
                    }
                    starts_line = true;
                }
                Lexeme::Comment if this.in_directive => {}
                Lexeme::Comment => this.take_assumption(text, Span::new(file, range), !starts_line),
                _ => {
                    let token = Token::new(lexeme, &text[range.clone()], Span::new(file, range));
                    if starts_line && token.is(b'#') {
                        this.end_line();
                        this.in_directive = true;
                    }
                    starts_line = false;
                    this.push(token);
                }
            }
            if this.tokens.len() > Limit::UnitTokens.value() {
                return Self { too_long: true, ..Self::default() };
            }
        }
        this.end_line();
        this.tokens.shrink_to_fit();
        this
    }

    fn push(&mut self, token: Token) {
        match &mut self.tokens[self.open_line..] {
            // `operator<<<T>` names a template.
            [.., last] if token.text == "<<<" && last.text == "operator" => {
                self.tokens.extend(synthesise("<< <", token.span));
            }
            [.., before, last] if token.is(b'<') && last.text == "<<" && before.text != "operator" => {
                *last = Token::new(Lexeme::Punctuation, "<<<", last.span.to(token.span));
            }
            _ => self.tokens.push(token),
        }
    }

    fn end_line(&mut self) {
        let range = self.open_line..self.tokens.len();
        match &self.tokens[range.clone()] {
            [] => {}
            _ if !self.in_directive => self.lines.push(Line::Text(range)),
            [_, name, rest @ ..] if name.text == "define" => {
                self.lines.extend(Macro::parse(rest).map(|definition| Line::Define(Arc::new(definition))));
            }
            _ => self.lines.push(Line::Directive(range)),
        }
        self.open_line = self.tokens.len();
        self.in_directive = false;
    }

    /// Turns `launchlint: assume(…)` into a statement, placed where the fact first matters.
    fn take_assumption(&mut self, text: &str, comment: Span, trailing: bool) {
        let body = text[comment.range()].trim_start_matches(['/', '*', '!', ' ', '\t']);
        let Some(rest) = body.strip_prefix("launchlint:").and_then(|rest| rest.trim_start().strip_prefix("assume"))
        else {
            return;
        };
        let mut depth = 0;
        let mut statement = vec![Token::mark(Mark::Assume, comment)];
        for token in synthesise(rest, comment) {
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            statement.push(token);
            if depth <= 0 {
                break;
            }
        }
        statement.push(Token::mark(Mark::End, comment));

        let earliest = self.open_line.max(self.tokens.len().saturating_sub(Limit::Nesting.value()));
        let recent = &self.tokens[earliest..];
        let start_of = |end: usize| recent[..end].iter().rposition(Token::ends_statement).map_or(0, |at| at + 1);
        let mut at = start_of(recent.len());
        if trailing && recent.last().is_some_and(|last| last.is(b';')) {
            // Beside an assignment it speaks of the new value; beside a launch or a call, of the arguments.
            let start = start_of(recent.len() - 1);
            let head = recent[start..].iter().take_while(|token| !token.is(b'('));
            if !head.clone().any(|token| token.is(b'=') || token.text.ends_with("canf")) {
                at = start;
            }
        }
        self.tokens.splice(earliest + at..earliest + at, statement);
    }
}
