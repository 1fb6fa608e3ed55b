//! Decides `#if`. `None` stands for a value that only the toolkit knows.

use ustr::Ustr;

use super::expand::{Expander, group_length};
use super::macros::{ANY_OF, Macros};
use super::toolkit::{Standard, Toolkit};
use crate::limits::Limit;
use crate::syntax::tokenise::synthesise;
use crate::syntax::{Dialect, Kind, Number, Token, character_value, parse_number};

pub(super) fn is_defined(name: Ustr, macros: &Macros, toolkit: Toolkit) -> Option<bool> {
    match macros.get(name) {
        Some(definition) => (!definition.uncertain).then_some(true),
        None => (!toolkit.may_define(&name)).then_some(false),
    }
}

/// The condition's value, and the work that expanding it took.
pub(super) fn decide(condition: &[Token], macros: &Macros, toolkit: Toolkit) -> (Option<bool>, usize) {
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
    let value = Parser { rest: &expanded, toolkit, depth: 0 }.binary(0);
    (value.map(|value| value != 0), expander.total_work)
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
    Parser { rest: &tested, toolkit, depth: 0 }.binary(0).map(|value| value != 0)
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

    fn binary(&mut self, weakest: u8) -> Option<i64> {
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
                left.and_then(|condition| if condition != 0 { then } else { otherwise })
            } else {
                apply(operator, left, self.binary(strength + 1))
            };
        }
        self.depth -= 1;
        left
    }

    fn unary(&mut self) -> Option<i64> {
        const UNARY: u8 = 11;
        let token = self.rest.split_off_first()?;
        match (token.kind, token.text.as_str()) {
            (Kind::Number, text) => match parse_number(text)? {
                Number::Int(value, _) => Some(value as i64),
                Number::Float(..) => None,
            },
            (Kind::Character, text) => character_value(text).map(|value| value as i64),
            (_, "(") => {
                let value = self.binary(0);
                self.eat(b')');
                value
            }
            (_, "!" | "not") => self.binary(UNARY).map(|value| i64::from(value == 0)),
            (_, "-") => self.binary(UNARY).map(i64::wrapping_neg),
            (_, "~") => self.binary(UNARY).map(|value| !value),
            (_, "+") => self.binary(UNARY),
            (_, "true") => Some(1),
            // `__has_include(…)` and the like.
            (Kind::Word, _) if self.rest.first().is_some_and(|next| next.is(b'(')) => {
                self.rest = &self.rest[group_length(self.rest)..];
                None
            }
            (Kind::Word, name) => (name != ANY_OF && !self.toolkit.may_define(name)).then_some(0),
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

fn apply(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<i64> {
    match operator {
        "&&" | "and" if left == Some(0) || right == Some(0) => return Some(0),
        "||" | "or" if [left, right].iter().flatten().any(|&value| value != 0) => return Some(1),
        _ => {}
    }
    let (left, right) = (left?, right?);
    Some(match operator {
        "&&" | "and" => 1,
        "||" | "or" => 0,
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        "<" => i64::from(left < right),
        ">" => i64::from(left > right),
        "<=" => i64::from(left <= right),
        ">=" => i64::from(left >= right),
        "<<" => left.wrapping_shl(right as u32),
        ">>" => left.wrapping_shr(right as u32),
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        _ => left.checked_rem(right)?,
    })
}
