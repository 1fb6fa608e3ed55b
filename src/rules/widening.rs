//! The edits that make a 32-bit product 64-bit all the way to its use. Where that cannot be done, there are none.

use super::Context;
use crate::domain::{IntType, Node, Op, Solver, Term};
use crate::facts::{Arithmetic, Holder};
use crate::order::Order;
use crate::source::Span;
use crate::syntax::{Lexeme, Lexer};

type Edit = (Span, String);

/// `product` is the term that wraps, and `used` the index or the count that it becomes part of.
pub fn edits(cx: Context, solver: &mut Solver, product: Term, written: Arithmetic, used: Term) -> Option<Vec<Edit>> {
    let Node::Fit(ty, ..) = cx.terms.node(product) else { return None };
    let operand = written.operand?;
    let name = cx.sources.snippet(operand);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    if !is_name || !keeps_its_type(cx, used, product) {
        return None;
    }
    let mut edits = vec![(operand, format!("static_cast<{}>({name})", wide_name(ty)))];
    let is_made_from_it = cx.terms.made_from(product);
    for holder in cx.facts.holders.iter().filter(|holder| is_made_from_it(holder.value)) {
        let fits = |ty: IntType| unwrapped_high(cx, solver, holder.value, product) <= ty.range().high;
        if !holder.to.is_some_and(fits) {
            edits.extend(widened_variable(cx, holder)?);
        }
    }
    edits.order_by(|(span, _)| cx.sources.order(*span));
    edits.dedup();
    Some(edits)
}

fn wide_name(ty: IntType) -> &'static str {
    if ty.signed { "long long" } else { "size_t" }
}

/// Whether only operators lie between the two. `std::min(a * b, n)` would not compile with a wider `a`.
fn keeps_its_type(cx: Context, used: Term, product: Term) -> bool {
    let stands_between = |term, node| {
        matches!(node, Node::Binary(Op::Min | Op::Max, ..) | Node::Select(..)) && cx.terms.leads_to(term, product)
    };
    cx.terms.find(used, stands_between).is_none()
}

/// The most that a value reaches once the product and what is computed from it no longer wrap.
fn unwrapped_high(cx: Context, solver: &mut Solver, value: Term, product: Term) -> i128 {
    match cx.terms.node(value) {
        _ if !cx.terms.leads_to(value, product) => solver.range(value).high,
        Node::Fit(_, _, inner) | Node::Tagged(_, inner) => unwrapped_high(cx, solver, inner, product),
        Node::Binary(op @ (Op::Add | Op::Mul), a, b) => {
            // A square would be visited twice at every level.
            let (grows, other) = if cx.terms.leads_to(a, product) { (a, b) } else { (b, a) };
            let other = if cx.terms.leads_to(other, product) { i128::MAX } else { solver.range(other).high };
            let grows = unwrapped_high(cx, solver, grows, product);
            if op == Op::Add { grows.saturating_add(other) } else { grows.saturating_mul(other) }
        }
        Node::Binary(Op::Sub, a, b) => unwrapped_high(cx, solver, a, product).saturating_sub(solver.range(b).low),
        Node::Binary(Op::Div, a, b) => unwrapped_high(cx, solver, a, product) / solver.range(b).low.max(1),
        Node::Binary(Op::Rem, _, b) => solver.range(b).high,
        _ => i128::MAX,
    }
}

/// For a local variable that is declared alone and only computed with: the edit of its type, unless that is `auto`.
fn widened_variable(cx: Context, holder: &Holder) -> Option<Option<Edit>> {
    let (text, span) = (cx.sources.text(holder.span.file), holder.span.range());
    let (before, declared, after) = (text.get(..span.start)?, text.get(span.clone())?, text.get(span.end..)?);
    let name = declared.split_once('=')?.0.trim_end();
    let head = &before[before.rfind([';', '{', '}', '(', '\n'])? + 1..];
    let ty = head.trim_start().trim_start_matches("const ").trim().trim_end_matches(" const");
    let is_plain = ["int", "unsigned", "unsigned int", "uint", "int32_t", "uint32_t", "std::int32_t", "std::uint32_t"];
    let is_known_type = if holder.to.is_some() { is_plain.contains(&ty) } else { ty == "auto" };
    if !(holder.is_editable
        && is_known_type
        && after.trim_start().starts_with(';')
        && is_only_computed_with(name, after))
    {
        return None;
    }
    let start = span.start - head.len() + head.find(ty)?;
    Some(holder.to.map(|to| (Span::new(holder.span.file, start..start + ty.len()), wide_name(to).to_owned())))
}

/// Whether a variable reaches no call, list or pointer in the rest of its block, where its type would matter.
fn is_only_computed_with(name: &str, rest: &str) -> bool {
    let code = Lexer::new(rest).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline));
    // For each open bracket, whether a value there is handed on.
    let (mut handed_on, mut previous) = (Vec::new(), (Lexeme::Punctuation, ";"));
    for (lexeme, range) in code {
        let (piece, is_inside_call) = (&rest[range], handed_on.last() == Some(&true));
        let follows_callee = previous.0 == Lexeme::Word
            && !matches!(previous.1, "if" | "for" | "while" | "else" | "do")
            || previous.1 == ">";
        match piece {
            "(" => handed_on.push(follows_callee || is_inside_call),
            "{" => handed_on.push(follows_callee || matches!(previous.1, "=" | "," | "(")),
            "[" => handed_on.push(false),
            "}" if handed_on.is_empty() => break,
            ")" | "]" | "}" => drop(handed_on.pop()),
            _ if piece == name && (is_inside_call || matches!(previous.1, "&" | "return")) => return false,
            _ => {}
        }
        previous = (lexeme, piece);
    }
    true
}
