//! Macro expansion, which records where each token came from.

use super::macros::{Macro, Macros};
use crate::atom::Atom;
use crate::limits::Limit;
use crate::source::Span;
use crate::syntax::tokenise::synthesise;
use crate::syntax::{Kind, Lexeme, Mark, Token};

#[derive(Clone, Copy, Hash)]
pub struct Expansion {
    /// The nearest macro use that is written out in the file.
    written: Span,
    pub(in crate::syntax) outermost: Span,
    /// `None` for a token that passed through as an argument, and so keeps its own place.
    pub(in crate::syntax) definition: Option<(Atom, Span)>,
    pub(in crate::syntax) parent: u32,
}

impl Expansion {
    #[inline]
    pub(in crate::syntax) fn written_span(token: &Token, expansions: &[Self]) -> Span {
        let expansion = (token.expansion() as usize).checked_sub(1).and_then(|index| expansions.get(index));
        expansion.filter(|expansion| expansion.definition.is_some()).map_or(token.span, |expansion| expansion.written)
    }
}

type Arguments = Vec<Vec<Token>>;

/// Tokens still to be scanned: those that macros produced, last first, and then the rest of the text.
struct Input<'t> {
    produced: Vec<Token>,
    rest: &'t [Token],
    /// The macros being scanned, each with the length of `produced` below its tokens.
    open: Vec<(Atom, usize)>,
}

impl Input<'_> {
    #[inline]
    fn next(&mut self) -> Option<Token> {
        while self.open.last().is_some_and(|(_, below)| *below >= self.produced.len()) {
            self.open.pop();
        }
        self.produced.pop().or_else(|| self.rest.split_off_first().copied())
    }

    fn upcoming(&self) -> impl Iterator<Item = &Token> {
        self.produced.iter().rev().chain(self.rest)
    }
}

pub(super) struct Expander<'a> {
    macros: &'a Macros,
    expansions: &'a mut Vec<Expansion>,
    /// The macros whose arguments are being expanded lie around these.
    enclosing: Vec<Atom>,
    outermost: Option<Span>,
    depth: usize,
    /// Tokens handled for the current outermost use.
    work: usize,
    /// Tokens handled for all uses.
    pub total_work: usize,
    is_header_name: bool,
}

impl<'a> Expander<'a> {
    pub fn new(macros: &'a Macros, expansions: &'a mut Vec<Expansion>) -> Self {
        let (enclosing, outermost, depth, work, total_work, is_header_name) = Default::default();
        Self { macros, expansions, enclosing, outermost, depth, work, total_work, is_header_name }
    }

    /// The strings that `#` makes then keep their text.
    pub fn for_header_name(self) -> Self {
        Self { is_header_name: true, ..self }
    }

    fn quoted(&self, argument: &[Token], span: Span) -> Token {
        let words = Vec::from_iter(argument.iter().map(|token| token.text.as_str()));
        let mut string = Token::new(Lexeme::Text, &format!("\"{}\"", words.join(" ")), span);
        if self.is_header_name {
            string.text = Atom::new(&format!("\"{}\"", words.concat()));
        }
        string
    }

    /// A use that goes past a limit becomes one [`Mark::Beyond`] token.
    pub fn expand(&mut self, tokens: &[Token], out: &mut Vec<Token>) {
        let depth = self.depth;
        let mut input = Input { produced: Vec::new(), rest: tokens, open: Vec::new() };
        while self.total_work <= Limit::UnitTokens.value() {
            let plain = input.rest.iter().position(|token| token.is_word() && self.macros.get(token.text).is_some());
            let (plain, rest) = input.rest.split_at(plain.unwrap_or(input.rest.len()));
            out.extend_from_slice(plain);
            let Some(first) = rest.first() else { return };
            (input.rest, self.outermost, self.work) = (rest, None, 0);

            let before = (out.len(), self.expansions.len());
            let mut result = self.step(&mut input, out);
            while result.is_ok() && !input.produced.is_empty() {
                result = self.step(&mut input, out);
            }
            self.total_work += self.work;
            if let Err(limit) = result {
                out.truncate(before.0);
                self.expansions.truncate(before.1);
                out.push(Token::mark(Mark::Beyond(limit), self.outermost.unwrap_or(first.span)));
                input.produced.clear();
                self.enclosing.clear();
                self.depth = depth;
            }
        }
    }

    fn spend(&mut self, tokens: usize) -> Result<(), Limit> {
        self.work += tokens;
        if self.work > Limit::MacroExpansion.value() { Err(Limit::MacroExpansion) } else { Ok(()) }
    }

    #[inline]
    fn step(&mut self, input: &mut Input, out: &mut Vec<Token>) -> Result<(), Limit> {
        let Some(name) = input.next() else { return Ok(()) };
        match if name.is_word() && !name.is_spent() { self.macros.get(name.text) } else { None } {
            Some(definition) => self.replace(name, definition, input, out),
            None => {
                out.push(name);
                Ok(())
            }
        }
    }

    fn replace(
        &mut self,
        mut name: Token,
        definition: &Macro,
        input: &mut Input,
        out: &mut Vec<Token>,
    ) -> Result<(), Limit> {
        if input.open.iter().any(|(open, _)| *open == name.text) || self.enclosing.contains(&name.text) {
            name.spend();
        }
        let call = match &definition.parameters {
            _ if name.is_spent() => None,
            None => Some((Vec::new(), name)),
            Some(_) => self.take_arguments(input, definition)?,
        };
        let Some((arguments, last)) = call else {
            out.push(name);
            return Ok(());
        };
        if input.open.len() + self.depth > Limit::Nesting.value() {
            return Err(Limit::Nesting);
        }

        let written =
            Expansion::written_span(&name, self.expansions).to(Expansion::written_span(&last, self.expansions));
        let outermost = self.outermost.map_or(written, |outermost| outermost.to(written));
        // The code that is handed to a stub's macro keeps its own places, as if the macro were a function.
        let is_transparent = definition.stub.is_some() && self.outermost.is_none();
        let (mut arguments, work) = (arguments, self.work);
        if is_transparent {
            self.expand_apart(definition, &mut arguments);
        }
        (self.outermost, self.work) = (Some(outermost), work);
        let definition_place = Some((definition.name, definition.span));
        let expansion = Expansion { written, outermost, definition: definition_place, parent: name.expansion() };
        let enclosing = self.enclosing.len();
        if !arguments.is_empty() {
            self.enclosing.extend(input.open.iter().map(|(open, _)| *open));
        }
        let replacement = self.substitute(definition, arguments, expansion, is_transparent)?;
        self.outermost = self.outermost.filter(|_| !is_transparent);
        self.enclosing.truncate(enclosing);
        input.open.push((definition.name, input.produced.len()));
        input.produced.extend(replacement.into_iter().rev());
        Ok(())
    }

    /// Expands arguments as if they stood by themselves, but for those that a macro pastes or quotes.
    fn expand_apart(&mut self, definition: &Macro, arguments: &mut Arguments) {
        self.depth += 1;
        for (parameter, argument) in definition.parameters.iter().flatten().zip(arguments) {
            let is_spelled = |pair: &[Token]| {
                pair.iter().any(|token| token.text == *parameter)
                    && pair.iter().any(|token| token.text.starts_with('#'))
            };
            if !definition.body.windows(2).any(is_spelled) {
                let written = std::mem::take(argument);
                self.expand(&written, argument);
            }
        }
        self.depth -= 1;
    }

    /// The arguments and the closing parenthesis, if a whole call follows.
    fn take_arguments(&mut self, input: &mut Input, definition: &Macro) -> Result<Option<(Arguments, Token)>, Limit> {
        if !input.upcoming().next().is_some_and(|token| token.is(b'(')) {
            return Ok(None);
        }
        let count = definition.parameters.as_ref().map_or(0, Vec::len);
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        let mut end = None;
        for (index, &token) in input.upcoming().enumerate().skip(1) {
            self.spend(1)?;
            if depth == 0 && token.is(b')') {
                end = Some((index, token));
                break;
            }
            depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
            if depth == 0 && token.is(b',') && !(definition.variadic && arguments.len() + 1 >= count) {
                arguments.push(std::mem::take(&mut argument));
            } else {
                argument.push(token);
            }
        }
        let Some((length, close)) = end else { return Ok(None) };
        arguments.push(argument);
        arguments.resize(count, Vec::new());
        for _ in 0..=length {
            input.next();
        }
        Ok(Some((arguments, close)))
    }

    fn record(&mut self, expansion: Expansion) -> u32 {
        self.expansions.push(expansion);
        self.expansions.len() as u32
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        mut arguments: Vec<Vec<Token>>,
        at: Expansion,
        is_transparent: bool,
    ) -> Result<Vec<Token>, Limit> {
        let id = self.record(at);
        if !arguments.is_empty() && !is_transparent {
            let passed = self.record(Expansion { definition: None, parent: 0, ..at });
            arguments
                .iter_mut()
                .flatten()
                .filter(|token| token.expansion() == 0)
                .for_each(|token| *token = token.produced_by(passed));
        }
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let argument = |token: &Token| parameters.iter().position(|name| *name == token.text).map(|at| &arguments[at]);
        let mut out: Vec<Token> =
            Vec::with_capacity(definition.body.len() + arguments.iter().map(Vec::len).sum::<usize>());
        // Whether the last operand put out any token that `##` could join.
        let (mut pasting, mut joinable) = (false, false);
        let mut body = definition.body.as_slice();
        let mut optional_end = None;
        while let Some(token) = body.split_off_first() {
            let start = out.len();
            if optional_end == Some(body.len()) {
                continue;
            } else if token.text == "##" {
                pasting = true;
                continue;
            } else if token.text == "__VA_OPT__" {
                let length = group_length(body);
                optional_end = Some(body.len() - length);
                let mut rest = Vec::new();
                self.expand_argument(arguments.last().map_or(&[], Vec::as_slice), &mut rest)?;
                body = &body[if rest.is_empty() { length } else { length.min(1) }..];
                continue;
            } else if let Some(text) = body.first().filter(|_| token.is(b'#')).and_then(argument) {
                out.push(self.quoted(text, token.span).produced_by(id));
                body = &body[1..];
            } else if let Some(tokens) = argument(token) {
                if pasting && tokens.is_empty() && definition.variadic {
                    out.pop_if(|last| last.is(b','));
                }
                if pasting || is_transparent || body.first().is_some_and(|next| next.text == "##") {
                    out.extend_from_slice(tokens);
                } else {
                    self.expand_argument(tokens, &mut out)?;
                }
            } else {
                out.push(token.produced_by(id));
            }
            self.spend(out.len().saturating_sub(start) + 1)?;
            let produced = out.len() > start;
            if pasting && joinable && produced {
                self.spend(out[start - 1].text.len() + out[start].text.len())?;
                paste(&mut out, start, id);
            }
            (pasting, joinable) = (false, !out.is_empty() && (produced || (pasting && joinable)));
        }
        Ok(out)
    }

    fn expand_argument(&mut self, tokens: &[Token], out: &mut Vec<Token>) -> Result<(), Limit> {
        let mut input = Input { produced: Vec::new(), rest: tokens, open: Vec::new() };
        self.depth += 1;
        while !(input.produced.is_empty() && input.rest.is_empty()) {
            self.step(&mut input, out)?;
        }
        self.depth -= 1;
        Ok(())
    }
}

/// How many tokens the parenthesised group at the start has.
pub(super) fn group_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        depth <= 0
    });
    close.map_or(tokens.len(), |at| at + 1)
}

/// Joins the token at `at` to the one before it.
fn paste(tokens: &mut Vec<Token>, at: usize, expansion: u32) {
    let (left, right) = (tokens[at - 1], tokens[at]);
    if left.is(b',') || [left, right].iter().any(|token| matches!(token.kind(), Kind::Text | Kind::Mark(_))) {
        return;
    }
    let joined = format!("{}{}", left.text, right.text);
    tokens.splice(at - 1..=at, synthesise(&joined, left.span).map(|token| token.produced_by(expansion)));
}
