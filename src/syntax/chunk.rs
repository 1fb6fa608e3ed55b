//! One file's tokens after preprocessing, with their brackets matched and a map back to the source.

use std::ops::Range;

use super::preprocess::{Expansion, Stream};
use super::{Kind, Lexeme, Lexer, Token, words};
use crate::atom::Atom;
use crate::limits::front_end::TEMPLATE_LIST_TOKENS;
use crate::source::{FileId, Span};

/// Positions in a chunk's tokens.
pub type Tokens = Range<usize>;

pub struct Chunk {
    pub file: FileId,
    pub tokens: Vec<Token>,
    expansions: Vec<Expansion>,
    /// For a bracket, the position of the other one. For anything else, its own.
    partners: Vec<u32>,
    packed_from: Option<usize>,
}

/// Starts the name that we give to a class which has none.
pub const UNNAMED_CLASS: &str = "(class";

impl Chunk {
    pub fn new(stream: Stream) -> Self {
        let Stream { file, tokens, expansions, packed_from, .. } = stream;
        // They are copied, since mimalloc gives nothing back of a block that shrinks by less than half.
        Self {
            file,
            partners: match_brackets(&tokens),
            tokens: tokens.to_vec(),
            expansions: expansions.to_vec(),
            packed_from,
        }
    }

    /// Text that needs no preprocessing.
    pub fn of_plain_text(file: FileId, text: &str) -> Self {
        Self::of_plain_text_where(file, text, |_| true)
    }

    /// With only the tokens whose offsets pass a test.
    pub(super) fn of_plain_text_where(file: FileId, text: &str, is_wanted: impl Fn(usize) -> bool) -> Self {
        let lexemes = Lexer::new(text).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline));
        let lexemes = lexemes.filter(|(_, range)| is_wanted(range.start));
        let tokens: Vec<Token> =
            lexemes.map(|(lexeme, range)| Token::new(lexeme, &text[range.clone()], Span::new(file, range))).collect();
        Self { file, partners: match_brackets(&tokens), tokens, expansions: Vec::new(), packed_from: None }
    }

    /// Whether a `#pragma pack` comes before the end of some tokens.
    pub fn may_be_packed(&self, end: usize) -> bool {
        self.packed_from.is_some_and(|first| first < end)
    }

    #[inline]
    pub fn text(&self, at: usize) -> &'static str {
        self.tokens.get(at).map_or("", |token| token.text.as_str())
    }

    #[inline]
    pub fn kind(&self, at: usize) -> Option<Kind> {
        self.tokens.get(at).map(|token| token.kind())
    }

    #[inline]
    pub fn is(&self, at: usize, punctuation: u8) -> bool {
        self.kind(at) == Some(Kind::Punctuation(punctuation))
    }

    #[inline]
    pub fn word(&self, at: usize) -> Option<Atom> {
        self.tokens.get(at).filter(|token| token.is_word()).map(|token| token.text)
    }

    #[inline]
    pub fn slice(&self, range: Tokens) -> &[Token] {
        self.tokens.get(range).unwrap_or_default()
    }

    #[inline]
    pub fn partner(&self, at: usize) -> usize {
        self.partners.get(at).map_or(at, |&other| other as usize)
    }

    /// The position after this token, or after the whole group that it opens.
    #[inline]
    pub fn after(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// What lies between the bracket at `open` and its partner.
    pub fn inside(&self, open: usize) -> Tokens {
        open + 1..self.partner(open).max(open + 1)
    }

    /// The positions in a range that are outside its brackets, the opening ones included.
    pub fn top_level(&self, range: Tokens) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at))).take_while(move |&at| at < range.end)
    }

    /// The positions a little way before a token, nearest first, passing over closed brackets.
    fn looking_back(&self, from: usize) -> impl Iterator<Item = usize> {
        const FARTHEST: usize = 256;
        std::iter::successors(from.checked_sub(1), |&at| self.partner(at).min(at).checked_sub(1)).take(FARTHEST)
    }

    pub fn find(&self, range: Tokens, punctuation: u8) -> Option<usize> {
        self.top_level(range).find(|&at| self.is(at, punctuation))
    }

    /// `extern "C" int size;` only declares, where `extern "C" { int size; }` defines.
    pub fn follows_linkage(&self, at: usize) -> bool {
        self.kind(at.wrapping_sub(1)) == Some(Kind::Text) && self.text(at.wrapping_sub(2)) == "extern"
    }

    /// The position after an attribute that starts here.
    pub fn after_attribute(&self, at: usize) -> Option<usize> {
        match self.kind(at)? {
            Kind::Punctuation(b'[') if self.is(at + 1, b'[') && self.after(at + 1) == self.partner(at) => {
                Some(self.after(at))
            }
            Kind::Word if self.is(at + 1, b'(') && words::is_attribute(self.text(at)) => Some(self.after(at + 1)),
            _ => None,
        }
    }

    /// The first position from here on that starts no attribute.
    pub fn after_attributes(&self, at: usize) -> usize {
        std::iter::successors(Some(at), |&at| self.after_attribute(at)).last().unwrap_or(at)
    }

    /// The position after the template arguments that open here, or `None` for a comparison.
    pub fn after_template_arguments(&self, open: usize) -> Option<usize> {
        let after = self.after_likely_arguments(open)?;
        // `a < b >> c` is a shift, unless an enclosing list needs the second `>`.
        (!self.is_shift(open, after) && !self.closes_chevrons(open, after)).then_some(after)
    }

    /// As [`Self::after_angles`], unless what follows shows two comparisons.
    fn after_likely_arguments(&self, open: usize) -> Option<usize> {
        let after = self.after_angles(open)?;
        let follows_as_operand = match self.kind(after) {
            Some(Kind::Number | Kind::Character | Kind::Punctuation(b'!' | b'~')) => true,
            // `a < b && c > d`, against `vector<int> d`.
            Some(Kind::Word | Kind::Punctuation(b'(' | b'-')) => {
                let logical = |at| matches!(self.text(at), "&&" | "||" | "?") && at + 2 < after;
                let named_first =
                    self.top_level(open + 1..after).take_while(|&at| !logical(at)).any(|at| self.is(at, b','));
                let constraint = self.text(open.wrapping_sub(1)).starts_with("enable_if")
                    || self.text(open - 1).starts_with("conditional");
                self.top_level(open + 1..after).any(logical) && !named_first && !constraint
            }
            _ => false,
        };
        (!follows_as_operand).then_some(after)
    }

    /// In `k<<<1, n < 512 ? n : 256>>>()` the `>` is the launch's.
    fn closes_chevrons(&self, open: usize, after: usize) -> bool {
        let ends_launch = self.is(after, b'>') && self.is(after + 1, b'>') && self.is(after + 2, b'(');
        ends_launch
            && self
                .looking_back(open)
                .take_while(|&at| self.partner(at) <= at && !self.is(at, b';'))
                .any(|at| self.text(at) == "<<<")
    }

    fn is_shift(&self, open: usize, after: usize) -> bool {
        const LOOK_BACK: usize = 64;
        let enclosing = || {
            let before = (open.saturating_sub(LOOK_BACK)..open).rev();
            let encloses =
                |at| self.text(at) == "<<<" || self.after_likely_arguments(at).is_some_and(|end| end > after);
            before.take_while(|&at| !self.tokens[at].ends_statement()).any(encloses)
        };
        self.is(after, b'>')
            && matches!(self.kind(after + 1), Some(Kind::Number | Kind::Word | Kind::Punctuation(b'(')))
            && !enclosing()
    }

    /// The position after the `>` that matches the `<` here.
    pub fn after_angles(&self, open: usize) -> Option<usize> {
        if !self.is(open, b'<') || open == 0 {
            return None;
        }
        let (mut depth, mut has_question) = (0, false);
        for at in self.top_level(open..self.tokens.len()).take(TEMPLATE_LIST_TOKENS) {
            let token = &self.tokens[at];
            match token.kind() {
                Kind::Punctuation(b'<') if at == open || self.tokens[at - 1].is_word() => depth += 1,
                Kind::Punctuation(b'>') if depth <= 1 => return Some(at + 1),
                Kind::Punctuation(b'>') => depth -= 1,
                Kind::Punctuation(b'?') => has_question = true,
                // `up ? a < b : a > b`
                Kind::Punctuation(b':') if !has_question => return None,
                Kind::Punctuation(b';') | Kind::Mark(_) => return None,
                _ if token.closes() || token.text == "<<<" => return None,
                _ => {}
            }
        }
        None
    }

    /// Splits a list at the commas that are outside brackets and template arguments.
    pub fn split_commas(&self, range: Tokens) -> Vec<Tokens> {
        let (mut parts, mut start, mut at) = (Vec::new(), range.start, range.start);
        while at < range.end {
            if self.is(at, b',') {
                parts.push(start..at);
                start = at + 1;
            }
            let arguments = match self.word(at) {
                Some(_) => self.after_template_arguments(at + 1),
                None => self.after_lambda_templates(at),
            };
            at = arguments.filter(|&after| after <= range.end).unwrap_or_else(|| self.after(at));
        }
        if start < range.end {
            parts.push(start..range.end);
        }
        parts
    }

    /// The position after `[captures]<parameters>`, if a lambda that has both starts here.
    pub fn after_lambda_templates(&self, at: usize) -> Option<usize> {
        let is_subscript = || match self.word(at.wrapping_sub(1)) {
            Some(word) => !words::precedes_expression(&word),
            None => matches!(self.text(at.wrapping_sub(1)), ")" | "]"),
        };
        if self.is(at, b'[') && !is_subscript() { self.after_angles(self.after(at)) } else { None }
    }

    /// The position after the symbol of `operator()` or `operator+=`, if that starts here.
    pub fn after_operator(&self, at: usize) -> Option<usize> {
        const LONGEST_SYMBOL: usize = 3;
        match (self.text(at), self.text(at + 1)) {
            ("operator", "(" | "[") => Some(self.after(at + 1)),
            ("operator", _) if self.word(at + 1).is_none() => {
                (at + 2..=at + 1 + LONGEST_SYMBOL).find(|&end| self.is(end, b'(') || self.is(end, b'['))
            }
            _ => None,
        }
    }

    /// Some tokens as one word, as an operator's name is.
    pub fn joined(&self, range: Tokens) -> Atom {
        Atom::new(&self.slice(range).iter().map(|token| token.text.as_str()).collect::<String>())
    }

    /// Whether a declaration starts as `typedef short Count` or `short typedef Count` does.
    pub fn is_typedef(&self, start: usize) -> bool {
        const SPECIFIERS: usize = 6;
        let mut specifiers = self.tokens.iter().skip(start).take(SPECIFIERS).take_while(|token| token.is_word());
        specifiers.any(|token| token.text == "typedef")
    }

    /// What a class with no name goes by, from where its declaration and its body start. `union {…};` has nothing.
    pub fn name_of_unnamed(&self, start: usize, body: usize) -> Option<Atom> {
        let after = self.after_attributes(self.after(body));
        match self.text(after) {
            ";" => None,
            _ if self.text(start) == "typedef" && self.word(after).is_some() => self.word(after),
            first => Some(Atom::new(&format!("{UNNAMED_CLASS} of {first}, {body})"))),
        }
    }

    /// The word before a position, passing over its template arguments.
    pub fn name_before(&self, at: usize) -> usize {
        const LOOK_BACK: usize = 128;
        let opens_list = |open: &usize| self.after_angles(*open) == Some(at);
        let open = self.is(at.wrapping_sub(1), b'>').then(|| (at.saturating_sub(LOOK_BACK)..at).rev().find(opens_list));
        open.flatten().unwrap_or(at).wrapping_sub(1)
    }

    fn expansion(&self, at: usize) -> Option<&Expansion> {
        self.expansions.get((self.tokens.get(at)?.expansion() as usize).checked_sub(1)?)
    }

    /// The text that a reader sees for these tokens: a macro's use, not its definition.
    pub fn span(&self, range: Tokens) -> Span {
        self.cover(range, |at| Expansion::written_span(&self.tokens[at], &self.expansions))
    }

    /// As [`Self::span`], widened to the outermost macro use around the tokens.
    pub fn outer_span(&self, range: Tokens) -> Span {
        self.cover(range, |at| self.expansion(at).map_or(self.tokens[at].span, |expansion| expansion.outermost))
    }

    fn cover(&self, range: Tokens, span_of: impl Fn(usize) -> Span) -> Span {
        let Some(last) = self.tokens.len().checked_sub(1) else { return Span::new(self.file, 0..0) };
        span_of(range.start.min(last)).to(span_of(range.end.saturating_sub(1).clamp(range.start.min(last), last)))
    }

    /// The span of these tokens, if replacing its text replaces them and nothing else.
    pub fn editable_span(&self, range: Tokens) -> Option<Span> {
        let span = self.span(range.clone());
        let outside = |at: usize| at >= self.tokens.len() || !span.contains(self.span(at..at + 1));
        (span == self.outer_span(range.clone()) && outside(range.start.wrapping_sub(1)) && outside(range.end))
            .then_some(span)
    }

    /// The macros that produced a token, innermost first, each with the place of its definition.
    pub fn macros_behind(&self, at: usize) -> impl Iterator<Item = (Atom, Span)> {
        let parent = |expansion: &&Expansion| self.expansions.get((expansion.parent as usize).checked_sub(1)?);
        std::iter::successors(self.expansion(at), parent).filter_map(|expansion| expansion.definition)
    }
}

/// A brace closes whatever was left open inside it, so one bad statement does not unbalance the file.
fn match_brackets(tokens: &[Token]) -> Vec<u32> {
    let mut partners: Vec<u32> = (0..tokens.len() as u32).collect();
    let mut open: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.opens() {
            open.push(at);
        } else if token.closes() {
            let pairs = |opener: &Token| match token.kind() {
                Kind::Punctuation(b')') => opener.is(b'('),
                Kind::Punctuation(b']') => opener.is(b'['),
                Kind::Punctuation(_) => opener.is(b'{'),
                _ => matches!(opener.kind(), Kind::Mark(_)),
            };
            if !token.is(b')') && !token.is(b']') {
                while open.last().is_some_and(|&last| tokens[last].is(b'(') || tokens[last].is(b'[')) {
                    open.pop();
                }
            }
            if let Some(opener) = open.pop_if(|last| pairs(&tokens[*last])) {
                partners[opener] = at as u32;
                partners[at] = opener as u32;
            }
        }
    }
    // A file cut short still has its last function.
    for opener in open.into_iter().filter(|&at| tokens[at].is(b'{')) {
        partners[opener] = tokens.len() as u32;
    }
    partners
}
