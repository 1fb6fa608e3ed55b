//! Flags under which an arm of `#if` would be selected. The arm is read with them, so that other `#if`s agree with it.

use std::cell::Cell;

use super::condition;
use super::integer::Integer;
use super::macros::Macros;
use super::toolkit::Toolkit;
use crate::atom::Atom;
use crate::limits::front_end::{PRESUMED_WORDS, PRESUMPTION_TOKENS, VARIANTS};
use crate::syntax::Token;
use crate::syntax::tokenise::synthesise;

/// A macro that only a flag would define, with its value or as undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Presumption {
    pub name: Atom,
    pub value: Option<i64>,
}

impl Presumption {
    pub fn contradicts(&self, other: &Self) -> bool {
        self.name == other.name && self.value != other.value
    }
}

/// Whether a word of a condition is a macro that only a flag would define.
pub(super) fn is_left_to_flags(word: Atom, macros: &Macros) -> bool {
    let is_of_the_language = matches!(word.as_str(), "defined" | "true" | "false" | "not" | "and" | "or");
    !is_of_the_language
        && macros.get(word).is_none_or(|definition| definition.presumed.is_some())
        && Integer::of_limit(&word).is_none()
}

/// The condition of an arm as `#if` would have it.
pub(super) fn spelled_out(directive: &Token, test: &[Token]) -> Vec<Token> {
    let lead = match directive.text.as_str() {
        "else" => return synthesise("1", directive.span).collect(),
        "ifdef" | "elifdef" => "defined",
        "ifndef" | "elifndef" => "!defined",
        _ => "",
    };
    synthesise(lead, directive.span).chain(test.iter().copied()).collect()
}

/// Flags under which the last of some conditions is the first that holds, and the work of finding them. Where none
/// are found, the macros that it names are 1.
pub(super) fn selecting(conditions: &[Vec<Token>], macros: &Macros, toolkit: Toolkit) -> (Vec<Presumption>, usize) {
    // Each arm needs a reading of its own, so the later ones of a long chain get none.
    let Some((own, earlier)) = conditions.split_last().filter(|(_, earlier)| earlier.len() <= VARIANTS) else {
        return Default::default();
    };
    let (choices, work) = (choices(own, earlier, macros, toolkit), Cell::new(0));
    let may_be = |wanted: bool, condition: &[Token], flags: &[Presumption]| {
        let (verdict, spent) = condition::decide(&substituted(condition, flags), macros, toolkit);
        work.update(|before| before + condition.len() + spent + 1);
        verdict != Some(!wanted)
    };
    let count = choices.iter().fold(1_usize, |all, values| all.saturating_mul(values.len()));
    let found = (0..count)
        .take_while(|_| work.get() < PRESUMPTION_TOKENS)
        .map(|number| nth_choice(&choices, number))
        .find(|flags| may_be(true, own, flags) && earlier.iter().all(|other| may_be(false, other, flags)));
    (found.unwrap_or_else(|| nth_choice(&choices, 0)), work.get())
}

/// The values that are worth a try for each macro, the likeliest first.
fn choices(own: &[Token], earlier: &[Vec<Token>], macros: &Macros, toolkit: Toolkit) -> Vec<Vec<Presumption>> {
    let tokens = || own.iter().chain(earlier.iter().flatten());
    let is_flag = |token: &Token| token.is_word() && is_left_to_flags(token.text, macros);
    let stated = |token: &Token| condition::evaluate(std::slice::from_ref(token), macros, toolkit).0?.signed();
    let near_stated =
        tokens().filter(|token| !is_flag(token)).filter_map(stated).flat_map(|it| [it, it.saturating_add(1)]);
    let mut numbers = Vec::new();
    for number in near_stated.chain([0]).filter(|&number| number == 0 || number > 1).take(PRESUMED_WORDS) {
        if !numbers.contains(&Some(number)) {
            numbers.push(Some(number));
        }
    }
    let mut choices: Vec<Vec<Presumption>> = Vec::new();
    for (position, token) in tokens().enumerate().filter(|(_, token)| is_flag(token)).take(PRESUMED_WORDS) {
        if choices.iter().all(|values| values[0].name != token.text) {
            // One that an arm further out has presumed stays as it is, if it can.
            let is_asked_for =
                position < own.len() && !is_negated(&own[..position]) && macros.get(token.text).is_none();
            let first = if is_asked_for { [Some(1), None] } else { [None, Some(1)] };
            choices.push(first.iter().chain(&numbers).map(|&value| Presumption { name: token.text, value }).collect());
        }
    }
    choices
}

/// Whether the name after these tokens stands in `!NAME` or `!defined(NAME)`.
fn is_negated(before: &[Token]) -> bool {
    before.iter().rfind(|token| !matches!(token.text.as_str(), "defined" | "(")).is_some_and(|token| token.is(b'!'))
}

/// Each macro's value is one digit of the number.
fn nth_choice(choices: &[Vec<Presumption>], mut number: usize) -> Vec<Presumption> {
    let digit = |values: &Vec<Presumption>| {
        let chosen = values[number % values.len()];
        number /= values.len();
        chosen
    };
    choices.iter().map(digit).collect()
}

fn substituted(condition: &[Token], flags: &[Presumption]) -> Vec<Token> {
    let mut result: Vec<Token> = Vec::new();
    for token in condition {
        let Some(value) = flags.iter().find(|flag| flag.name == token.text).and_then(|flag| flag.value) else {
            result.push(*token);
            continue;
        };
        let test = result.iter().rposition(|earlier| !earlier.is(b'(')).filter(|&at| result[at].text == "defined");
        let value = test.map_or(value, |at| {
            result.remove(at);
            1
        });
        result.extend(synthesise(&value.to_string(), token.span));
    }
    result
}
