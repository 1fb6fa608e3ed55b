//! tree-sitter, behind a cache. Most expressions share their shape with thousands of others.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tree_sitter::Parser;

use super::shape::Shape;
use crate::limits::Limit;
use crate::limits::front_end::CACHED_PARSE_BYTES;
use crate::syntax::{Chunk, Kind, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Operand,
    Parenthesised,
    Prefix,
    Postfix,
    Infix,
    Conditional,
    Cast,
    Call,
    Member,
    Subscript,
    Spread,
}

pub(super) struct Node {
    pub form: Form,
    pieces: Range<u32>,
    pub children: Box<[Node]>,
}

impl Node {
    /// Positions among the shape's pieces.
    pub fn pieces(&self) -> Range<usize> {
        self.pieces.start as usize..self.pieces.end as usize
    }
}

/// An error with no limit is a syntax error.
pub(super) type Parsed = Result<Node, Option<Limit>>;

struct Grammar {
    parser: Parser,
    parsed: FxHashMap<Vec<u8>, Rc<Parsed>>,
    cached_bytes: usize,
}

thread_local! {
    static GRAMMAR: RefCell<Grammar> = RefCell::new(Grammar::new());
}

pub(super) fn parse(shape: &Shape) -> Rc<Parsed> {
    GRAMMAR.with_borrow_mut(|grammar| grammar.parse(shape))
}

/// Parses a whole file, and gives the position of the first token that is not C++.
pub fn first_syntax_error(chunk: &Chunk) -> Option<usize> {
    let (mut text, mut starts, mut in_chevrons) = (String::new(), Vec::new(), false);
    for (at, token) in chunk.tokens.iter().enumerate() {
        starts.push(text.len());
        let closes_chevrons = |first: usize| (first..first + 3).all(|at| chunk.is(at, b'>'));
        text += match token.text.as_str() {
            word if word.starts_with("__") && words::is_qualifier(word) => "",
            _ if matches!(token.kind(), Kind::Mark(_)) => "",
            // The grammar lacks packs of pointers.
            "*" if chunk.text(at + 1) == "..." => "",
            "<<<" => {
                in_chevrons = true;
                "("
            }
            ">" if in_chevrons && chunk.is(at + 1, b'(') && closes_chevrons(at.saturating_sub(2)) => {
                in_chevrons = false;
                ")"
            }
            ">" if in_chevrons && (closes_chevrons(at) || closes_chevrons(at.saturating_sub(1))) => "",
            other => other,
        };
        // `>>` is two tokens, and the brackets of `operator()` are one.
        text += if matches!(token.text.as_str(), ">" | "(" | "[") { "" } else { " " };
    }
    let tree = GRAMMAR.with_borrow_mut(|grammar| grammar.parser.parse(text, None))?;
    let mut faulty = Some(tree.root_node()).filter(|root| root.has_error())?;
    while let Some(inner) = faulty.children(&mut faulty.walk()).find(|child| child.has_error()) {
        faulty = inner;
    }
    Some(starts.partition_point(|&start| start <= faulty.start_byte()).saturating_sub(1))
}

const OPENING: &[u8] = b"{return ";

impl Grammar {
    fn new() -> Self {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_cpp::LANGUAGE.into()).expect("both versions are pinned");
        Self { parser, parsed: FxHashMap::default(), cached_bytes: 0 }
    }

    fn parse(&mut self, shape: &Shape) -> Rc<Parsed> {
        if let Some(known) = self.parsed.get(&shape.text) {
            return Rc::clone(known);
        }
        let tree = self.parser.parse([OPENING, &shape.text, b";}"].concat(), None);
        let root = tree.as_ref().map(|tree| tree.root_node()).filter(|root| !root.has_error());
        let expression = root.and_then(|root| root.named_child(0)?.named_child(0)?.named_child(0));
        let starts: Vec<usize> = shape.piece_offsets().map(|offset| offset + OPENING.len()).collect();
        let parsed = Rc::new(expression.ok_or(None).and_then(|expression| convert(expression, &starts, 0)));

        self.cached_bytes += shape.text.len();
        if self.cached_bytes > CACHED_PARSE_BYTES {
            (self.parsed, self.cached_bytes) = Default::default();
        }
        self.parsed.insert(shape.text.clone(), Rc::clone(&parsed));
        parsed
    }
}

fn convert(node: tree_sitter::Node, starts: &[usize], depth: usize) -> Parsed {
    if depth > Limit::Nesting.value() {
        return Err(Some(Limit::Nesting));
    }
    let form = match node.kind() {
        "number_literal" => Form::Operand,
        "parenthesized_expression" => Form::Parenthesised,
        "update_expression" if node.child(0).is_some_and(|first| first.is_named()) => Form::Postfix,
        "unary_expression" | "pointer_expression" | "update_expression" => Form::Prefix,
        "binary_expression" | "comma_expression" => Form::Infix,
        "conditional_expression" => Form::Conditional,
        "cast_expression" => Form::Cast,
        "call_expression" => Form::Call,
        "field_expression" => Form::Member,
        "subscript_expression" => Form::Subscript,
        "parameter_pack_expansion" => Form::Spread,
        _ => return Err(None),
    };
    let mut children = Vec::new();
    for child in node.named_children(&mut node.walk()) {
        match child.kind() {
            "type_descriptor" | "field_identifier" => {}
            "argument_list" | "subscript_argument_list" => {
                for argument in child.named_children(&mut child.walk()) {
                    children.push(convert(argument, starts, depth + 1)?);
                }
            }
            _ => children.push(convert(child, starts, depth + 1)?),
        }
    }
    let piece = |offset| starts.partition_point(|&start| start < offset) as u32;
    Ok(Node { form, pieces: piece(node.start_byte())..piece(node.end_byte()), children: children.into() })
}
