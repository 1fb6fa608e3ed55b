//! Decides `#if`. `None` stands for a value that only the toolkit knows.

use super::expand::{Expander, group_length};
use super::integer::Integer;
use super::macros::{ANY_OF, Macros};
use super::toolkit::{Standard, Toolkit};
use crate::atom::Atom;
use crate::limits::Limit;
use crate::syntax::tokenise::synthesise;
use crate::syntax::{Dialect, Kind, Lexeme, Number, Token, character_value, parse_number};

pub(super) fn is_defined(name: Atom, macros: &Macros, toolkit: Toolkit) -> Option<bool> {
    match macros.get(name) {
        Some(definition) => (!definition.uncertain).then_some(true),
        None if name == "__has_include" => Some(true),
        // Whether a limit is defined depends on what the system's headers include, which are not read.
        None => (!toolkit.may_define(&name) && Integer::of_limit(&name).is_none()).then_some(false),
    }
}

/// Whether the condition holds, and the work that expanding it took.
pub(super) fn decide(condition: &[Token], macros: &Macros, toolkit: Toolkit) -> (Option<bool>, usize) {
    let (value, work) = evaluate(condition, macros, toolkit);
    (value.map(Integer::is_true), work)
}

pub(super) fn evaluate(condition: &[Token], macros: &Macros, toolkit: Toolkit) -> (Option<Integer>, usize) {
    let mut tested = Vec::new();
    let mut rest = condition;
    while let Some(token) = rest.split_off_first() {
        let (name, length) = match rest {
            [open, name, _, ..] if token.text == "defined" && open.is(b'(') => (name, 3),
            [name, ..] if token.text == "defined" => (name, 1),
            _ => {
                tested.push(*token);
                continue;
            }
        };
        let answer = is_defined(name.text, macros, toolkit).map_or(ANY_OF, |defined| if defined { "1" } else { "0" });
        tested.extend(synthesise(answer, token.span));
        rest = &rest[length..];
    }
    let (mut expanded, mut expansions) = (Vec::new(), Vec::new());
    let mut expander = Expander::new(macros, &mut expansions);
    expander.expand(&tested, &mut expanded);
    for token in expanded.iter_mut().filter(|token| token.is_word()) {
        if let Some(value) = macros.get(token.text).and_then(|definition| definition.presumed) {
            *token = Token::new(Lexeme::Number, &value.to_string(), token.span);
        }
    }
    let value = Parser { rest: &expanded, toolkit, depth: 0 }.binary(0);
    (value, expander.total_work)
}

/// The condition's value, where that is the same whichever macros are defined.
pub(super) fn under_any_flags(condition: &[Token]) -> Option<bool> {
    let mut tested = Vec::new();
    for token in condition.iter().filter(|token| token.text != "defined") {
        match token.text.as_str() {
            "false" => tested.extend(synthesise("0", token.span)),
            "true" | "not" | "and" | "or" => tested.push(*token),
            _ if token.is_word() => tested.extend(synthesise(ANY_OF, token.span)),
            _ => tested.push(*token),
        }
    }
    let toolkit = Toolkit { dialect: Dialect::Plain, standard: Standard::DEFAULT_CPP };
    Parser { rest: &tested, toolkit, depth: 0 }.binary(0).map(Integer::is_true)
}

struct Parser<'a> {
    rest: &'a [Token],
    toolkit: Toolkit,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, punctuation: u8) {
        if self.rest.first().is_some_and(|token| token.is(punctuation)) {
            self.rest = &self.rest[1..];
        }
    }

    fn binary(&mut self, weakest: u8) -> Option<Integer> {
        self.depth += 1;
        if self.depth > Limit::Nesting.value() {
            self.rest = &[];
        }
        let mut left = self.unary();
        while let Some(first) = self.rest.first() {
            let shift = first.is(b'>') && self.rest.get(1).is_some_and(|second| second.is(b'>'));
            let operator = if shift { ">>" } else { first.text.as_str() };
            let Some(strength) = strength(operator).filter(|&strength| strength >= weakest) else { break };
            self.rest = &self.rest[1 + usize::from(shift)..];
            left = if operator == "?" {
                let then = self.binary(0);
                self.eat(b':');
                let otherwise = self.binary(0);
                left.and_then(|condition| {
                    let (taken, other) = if condition.is_true() { (then, otherwise) } else { (otherwise, then) };
                    taken.map(|taken| taken.beside(other.unwrap_or(taken)))
                })
            } else {
                apply(operator, left, self.binary(strength + 1))
            };
        }
        self.depth -= 1;
        left
    }

    fn unary(&mut self) -> Option<Integer> {
        const UNARY: u8 = 11;
        let token = self.rest.split_off_first()?;
        match (token.kind(), token.text.as_str()) {
            (Kind::Number, text) => match parse_number(text)? {
                Number::Int(value, _) => Some(Integer::of_literal(value, text)),
                Number::Float(..) => None,
            },
            (Kind::Character, text) => character_value(text).map(|value| Integer::Signed(value as i64)),
            (_, "(") => {
                let value = self.binary(0);
                self.eat(b')');
                value
            }
            (_, "!" | "not") => self.binary(UNARY).map(|value| (!value.is_true()).into()),
            (_, "-") => self.binary(UNARY).map(Integer::negated),
            (_, "~") => self.binary(UNARY).map(Integer::complement),
            (_, "+") => self.binary(UNARY),
            (_, "true") => Some(true.into()),
            // `__has_include(…)` and the like.
            (Kind::Word, _) if self.rest.first().is_some_and(|next| next.is(b'(')) => {
                self.rest = &self.rest[group_length(self.rest)..];
                None
            }
            (Kind::Word, name) => {
                Integer::of_limit(name).or((name != ANY_OF && !self.toolkit.may_define(name)).then_some(false.into()))
            }
            _ => None,
        }
    }
}

fn strength(operator: &str) -> Option<u8> {
    Some(match operator {
        "?" => 0,
        "||" | "or" => 1,
        "&&" | "and" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

fn apply(operator: &str, left: Option<Integer>, right: Option<Integer>) -> Option<Integer> {
    // One side with this value settles it, whatever the other is.
    let decisive = match operator {
        "&&" | "and" => false,
        "||" | "or" => true,
        _ => return left?.apply(operator, right?),
    };
    match [left, right].iter().flatten().any(|side| side.is_true() == decisive) {
        true => Some(decisive.into()),
        false => left.and(right).map(|_| (!decisive).into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{Sources, Span};

    fn verdict(condition: &str) -> Option<bool> {
        let tokens: Vec<_> = synthesise(condition, Span::new(Sources::new().command_line(), 0..0)).collect();
        decide(&tokens, &Macros::default(), Toolkit { dialect: Dialect::Cuda, standard: Standard::DEFAULT_CPP }).0
    }

    #[test]
    fn limits_have_their_values_on_64_bit_linux() {
        for condition in [
            "INT_MAX == 2147483647 && INT_MIN == -INT_MAX - 1 && UINT_MAX == 0xffffffff",
            "SIZE_MAX > UINT_MAX && SIZE_MAX == 18446744073709551615UL && ULONG_MAX >> 63 == 1",
            "LONG_MAX > INT_MAX && INTPTR_MAX == INT64_MAX && LLONG_MIN < 0",
            "CHAR_BIT == 8 && UCHAR_MAX == 255 && -1 < USHRT_MAX && __SIZEOF_POINTER__ == 8 && __WORDSIZE == 64",
            "!BLOCK_MAX && !UINT_MIN && !USIZE_MAX && !SIZEOF_LONG",
        ] {
            assert_eq!(verdict(condition), Some(true), "{condition}");
        }
        assert_eq!(verdict("defined(SIZE_MAX)"), None);
    }

    #[test]
    fn an_unsigned_operand_converts_the_other() {
        for condition in ["-1 > 0u", "-1 < 0xffffffff", "~0u / 2 == LONG_MAX", "-2 >> 1u == -1", "(1 ? -1 : 0u) > 0"] {
            assert_eq!(verdict(condition), Some(true), "{condition}");
        }
    }

    #[test]
    fn an_unknown_side_matters_only_where_the_other_does_not_settle_it() {
        let conditions = ["0 && __CUDA_ARCH__", "__CUDA_ARCH__ || 2", "1 && __CUDA_ARCH__", "1 / 0"];
        assert_eq!(conditions.map(verdict), [Some(false), Some(true), None, None]);
    }
}
