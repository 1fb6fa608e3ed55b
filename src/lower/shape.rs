//! Prepares an expression for tree-sitter.
//!
//! Every name, literal, lambda and list becomes `0`, every cast `(int)`, and chevrons become a call. That leaves the
//! grammar nothing to guess (is `(N) * 2` a cast, is `a < b` a template?), and lets expressions share one parse.

use super::Lowering;
use super::expression::binary_operator;
use crate::domain::Op;
use crate::ir::{BinaryOp, DECLTYPE};
use crate::limits::Limit;
use crate::limits::front_end::LAMBDA_HEAD_TOKENS;
use crate::syntax::{Kind, Mark, Tokens, words};

/// The grammar takes no literal on the left of `=`. A conditional binds in the same way, and takes anything.
const ASSIGNMENT: &str = "?0:";

#[derive(Default)]
pub(super) struct Shape {
    /// The pieces, each followed by a space.
    pub text: Vec<u8>,
    /// The tokens behind each piece.
    pub pieces: Vec<Tokens>,
}

impl Shape {
    pub fn piece_offsets(&self) -> impl Iterator<Item = usize> {
        std::iter::once(0).chain(memchr::memchr_iter(b' ', &self.text).map(|space| space + 1)).take(self.pieces.len())
    }

    pub fn tokens(&self, pieces: &std::ops::Range<usize>) -> Tokens {
        let piece = |index: usize| self.pieces.get(index).cloned().unwrap_or_default();
        piece(pieces.start).start..piece(pieces.end.wrapping_sub(1)).end
    }
}

impl Lowering<'_> {
    pub(super) fn shape(self, range: Tokens) -> Result<Shape, Option<Limit>> {
        let chunk = self.chunk;
        let mut shape = Shape { text: Vec::with_capacity(64), pieces: Vec::with_capacity(24) };
        let (mut at, mut depth, mut chevrons_at_depth) = (range.start, self.depth, None);
        let (mut after_operand, mut previous) = (false, "");
        while at < range.end {
            let text = chunk.text(at);
            let (piece, end) = match chunk.kind(at).ok_or(None)? {
                Kind::Mark(Mark::Beyond(_)) | Kind::Number | Kind::Character => ("0", at + 1),
                Kind::Mark(_) => return Err(None),
                // Adjacent strings are one, and a format macro such as `PRId64` may stand among them.
                Kind::Text => {
                    let in_text = |at: &usize| matches!(chunk.kind(*at), Some(Kind::Text | Kind::Word));
                    ("0", (at..range.end).find(|at| !in_text(at)).unwrap_or(range.end))
                }
                Kind::Word if matches!(previous, "." | "->") => {
                    ("a", self.path_end(at + usize::from(text == "template"), range.end))
                }
                Kind::Word => match text {
                    "and" => ("&&", at + 1),
                    "or" => ("||", at + 1),
                    "not" => ("!", at + 1),
                    // These are names in C.
                    "xor" if after_operand => ("^", at + 1),
                    "bitor" if after_operand => ("|", at + 1),
                    "not_eq" if after_operand => ("!=", at + 1),
                    _ => ("0", self.operand_end(at, range.end)),
                },
                Kind::Operator if text == "::" => ("0", self.operand_end(at, range.end)),
                Kind::Operator if text == "<<<" => {
                    chevrons_at_depth = Some(depth);
                    ("(", at + 1)
                }
                Kind::Punctuation(b'>') => match (chunk.text(at + 1), chunk.text(at + 2), chunk.text(at + 3)) {
                    (">", ">", "(") if chevrons_at_depth.take_if(|open| *open == depth).is_some() => (")", at + 3),
                    (">", ..) => ("<<", at + 2),
                    (">=", ..) => (ASSIGNMENT, at + 2),
                    _ => ("<=", at + 1),
                },
                _ if words::is_assignment(text) && text.ends_with('=') => (ASSIGNMENT, at + 1),
                Kind::Punctuation(b'<') => ("<=", at + 1),
                Kind::Punctuation(b'{') => ("0", chunk.after(at)),
                Kind::Punctuation(b'[') if !after_operand => ("0", self.lambda_end(at, range.end).ok_or(None)?),
                Kind::Punctuation(b'(') if !after_operand && self.fold(at).is_some() => ("0", chunk.after(at)),
                Kind::Punctuation(b'(') if !after_operand && self.is_cast(at, range.end) => match chunk.after(at) {
                    after if chunk.is(after, b'{') => ("0", chunk.after(after)),
                    after => ("(int)", after),
                },
                Kind::Punctuation(b'(' | b'[') => {
                    depth += 1;
                    (text, at + 1)
                }
                Kind::Punctuation(b')' | b']') => {
                    depth = depth.saturating_sub(1);
                    (text, at + 1)
                }
                // The grammar would read these as part of the `0` that follows, or not take them at all.
                Kind::Punctuation(b'-' | b'+' | b'*' | b'&' | b'~') if !after_operand => ("!", at + 1),
                _ => (text, at + 1),
            };
            if depth > Limit::Nesting.value() {
                return Err(Some(Limit::Nesting));
            }
            if shape.pieces.len() > Limit::StatementTokens.value() {
                return Err(Some(Limit::StatementTokens));
            }
            // Error recovery is slow, and we would discard its result.
            if after_operand && piece == "0" {
                return Err(None);
            }
            after_operand = matches!(piece, "0" | "a" | ")" | "]") || (after_operand && matches!(piece, "++" | "--"));
            shape.text.extend_from_slice(piece.as_bytes());
            shape.text.push(b' ');
            shape.pieces.push(at..end.clamp(at + 1, range.end));
            (at, previous) = (end.max(at + 1), piece);
        }
        Ok(shape)
    }

    /// The end of a name with its qualifiers and template arguments.
    pub(super) fn path_end(self, start: usize, limit: usize) -> usize {
        let chunk = self.chunk;
        let mut at = start + usize::from(chunk.text(start) == "::");
        while at < limit && chunk.word(at).is_some() {
            at += usize::from(chunk.text(at) == "template");
            at = self.word_end(at);
            at = chunk.after_template_arguments(at).filter(|&after| after <= limit).unwrap_or(at);
            if chunk.text(at) != "::" {
                break;
            }
            at += 1;
        }
        at.min(limit)
    }

    /// The end of one name in a path, before its template arguments. It may be `operator()` or `decltype(x)`.
    pub(super) fn word_end(self, at: usize) -> usize {
        match self.chunk.after_operator(at) {
            Some(end) => end,
            None if self.starts_with_decltype_scope(at) => self.chunk.after(at + 1),
            // `x.operator float()`
            None if self.chunk.text(at) == "operator" && self.chunk.is(at + 2, b'(') => at + 2,
            None => at + 1,
        }
    }

    /// `decltype(x)::size` may be a value, though `decltype(x)` is none.
    pub(super) fn only_type_starts_at(self, at: usize) -> bool {
        starts_type(self.chunk.text(at)) && !self.starts_with_decltype_scope(at)
    }

    /// `decltype(x)::`
    fn starts_with_decltype_scope(self, at: usize) -> bool {
        self.chunk.text(at) == DECLTYPE && self.chunk.text(self.chunk.after(at + 1)) == "::"
    }

    fn operand_end(self, start: usize, limit: usize) -> usize {
        let chunk = self.chunk;
        let with_group = |end: usize, open: u8| if end < limit && chunk.is(end, open) { chunk.after(end) } else { end };
        match chunk.text(start) {
            "sizeof" | "alignof" if chunk.is(start + 1, b'(') => chunk.after(start + 1),
            word if is_unevaluated(word) => with_group(with_group(start + 1, b'('), b'{'),
            "sizeof" if chunk.text(start + 1) == "..." => chunk.after(start + 2),
            "sizeof" => with_group(self.path_end(start + 1 + usize::from(chunk.is(start + 1, b'*')), limit), b'['),
            "new" => {
                let (_, mut end) =
                    self.base_type(with_group(start + 1, b'(')..limit).unwrap_or((Default::default(), start + 1));
                while chunk.is(end, b'*') || chunk.is(end, b'[') {
                    end = chunk.after(end);
                }
                with_group(with_group(end, b'('), b'{')
            }
            _ if self.only_type_starts_at(start) => {
                with_group(self.base_type(start..limit).map_or(start + 1, |(_, end)| end), b'{')
            }
            _ => with_group(self.path_end(start, limit), b'{'),
        }
    }

    fn lambda_end(self, open: usize, limit: usize) -> Option<usize> {
        let body = self.chunk.top_level(open..limit).take(LAMBDA_HEAD_TOKENS).find(|&at| self.chunk.is(at, b'{'))?;
        Some(self.chunk.after(body))
    }

    /// The operator and the operands of `(a + ... + b)`, of which one may be left out.
    pub(super) fn fold(self, open: usize) -> Option<(BinaryOp, Vec<Tokens>)> {
        let (chunk, inside) = (self.chunk, self.chunk.inside(open));
        let operator_at = |at: usize| {
            let op = binary_operator(chunk.text(at))?;
            let groups_either_way = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Comma)
                || matches!(op, BinaryOp::Arithmetic(Op::Add | Op::Mul | Op::BitAnd | Op::BitOr | Op::BitXor));
            groups_either_way.then_some(op)
        };
        chunk.top_level(inside.clone()).filter(|&at| chunk.text(at) == "...").find_map(|dots| {
            let op = operator_at(if dots == inside.start { dots + 1 } else { dots - 1 })?;
            let sides = [inside.start..dots - 1, dots + 2..inside.end];
            Some((op, sides.into_iter().filter(|side| !side.is_empty()).collect()))
        })
    }

    pub(super) fn is_surely_type(self, whole_type: Tokens) -> bool {
        self.must_be_type(whole_type.clone()) || self.chunk.text(whole_type.end - 1).ends_with("_t")
    }

    fn is_cast(self, open: usize, limit: usize) -> bool {
        let chunk = self.chunk;
        let (inside, after) = (chunk.inside(open), chunk.after(open));
        if after >= limit || !self.is_whole_type(inside.clone()) {
            return false;
        }
        self.is_surely_type(inside)
            || match chunk.kind(after) {
                Some(Kind::Word) => binary_operator(chunk.text(after)).is_none(),
                Some(Kind::Operator) => chunk.text(after) == "::",
                Some(Kind::Number | Kind::Character | Kind::Text | Kind::Punctuation(b'{' | b'!' | b'~')) => true,
                Some(Kind::Punctuation(b'(')) => chunk.split_commas(chunk.inside(after)).len() == 1,
                Some(Kind::Punctuation(b'&')) => self.is_assigned(after + 1..limit),
                _ => false,
            }
    }

    /// Whether some tokens start with the target of an assignment, as after `*(Pointer)&`. No `a & b` can be one.
    fn is_assigned(self, range: Tokens) -> bool {
        let chunk = self.chunk;
        let is_part = |at: usize| chunk.word(at).is_some() || matches!(chunk.text(at), "." | "->" | "::" | "[");
        let after = chunk.top_level(range).find(|&at| !is_part(at));
        after.is_some_and(|at| words::is_assignment(chunk.text(at)) && chunk.text(at).ends_with('='))
    }
}

/// Whether a word only asks about the code that follows it, and does not run that.
pub(super) fn is_unevaluated(word: &str) -> bool {
    matches!(word, "noexcept" | "requires" | "__builtin_constant_p")
}

/// Whether a word is a keyword that a type starts with.
pub(super) fn starts_type(word: &str) -> bool {
    words::is_type_word(word) || words::is_qualifier(word) || matches!(word, "decltype" | "typeof" | "__typeof__")
}
