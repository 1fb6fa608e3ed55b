//! In SYCL a size that the compiler does not need can ask the device, so that large GPUs keep their large groups.

use super::Case;
use super::places::extent;
use super::plan::Plan;
use super::survey::Sighted;
use super::trial::Passed;
use crate::analysis::Amendment;
use crate::facts::Literal;
use crate::order::Order;
use crate::report::{Api, Excess};
use crate::source::Span;
use crate::syntax::text::{Replacement, Text};
use crate::syntax::{Chunk, Tokens};

/// A place that stands for the size, or for one less.
#[derive(Clone, Copy)]
struct Use {
    span: Span,
    is_one_less: bool,
}

/// Whether the word at a token is being declared, as the `q` of `queue &q` is.
fn is_declared(chunk: &Chunk, at: usize) -> bool {
    let before = chunk.text(at.wrapping_sub(1));
    matches!(before, "&" | "*") || chunk.word(at.wrapping_sub(1)).is_some() && !matches!(before, "return" | "else")
}

/// The token of the one queue that a function's body submits to.
fn queue_in(chunk: &Chunk, body: usize) -> Option<usize> {
    let receivers_of = |method: &str| {
        let is_call = |&call: &usize| chunk.text(call) == method && matches!(chunk.text(call - 1), "." | "->");
        Vec::from_iter(chunk.inside(body).filter(is_call).map(|call| call.saturating_sub(2)))
    };
    let receivers = ["submit", "parallel_for"].into_iter().map(receivers_of).find(|found| !found.is_empty())?;
    let name = chunk.word(receivers[0])?;
    let is_named = |at: usize| chunk.word(at) == Some(name);
    let is_plain = |&at: &usize| is_named(at) && !matches!(chunk.text(at.wrapping_sub(1)), "." | "->" | "::");
    let is_handler = |at: usize| is_named(at) && is_declared(chunk, at) && chunk.text(at.wrapping_sub(2)) == "handler";
    let mut with_parameters = body.saturating_sub(64)..chunk.partner(body);
    (receivers.iter().all(is_plain) && !with_parameters.any(is_handler)).then_some(receivers[0])
}

/// Whether a statement is `const int size = 256;` with the number at a token, and is run on every call.
fn only_declares(chunk: &Chunk, statement: &Tokens, number: usize) -> bool {
    let is_in_head = |at: usize| chunk.word(at).is_some_and(|word| word != "static") || chunk.text(at) == "::";
    chunk.is(number - 1, b'=') && number + 2 == statement.end && (statement.start..number - 1).all(is_in_head)
}

/// `constexpr int size = 256;` becomes `const int size = std::min<int>(256, limit);`.
fn redeclared(text: &Text, statement: Tokens, number: usize, limit: &str) -> Vec<Replacement> {
    let find = |word| statement.clone().find(|&at| text.chunk.text(at) == word);
    let ty = if text.chunk.text(number.wrapping_sub(3)) == "size_t" { "size_t" } else { "int" };
    let keyword = if find("const").is_some() { "" } else { "const" };
    let constant = find("constexpr").map(|at| (text.span(at..at + 1), keyword.to_owned()));
    let value = format!("std::min<{ty}>({}, {limit})", text.snippet(number..number + 1));
    constant.into_iter().chain([(text.span(number..number + 1), value)]).collect()
}

impl Use {
    fn replaced(self, text: &Text, name: &str) -> Option<Replacement> {
        let (chunk, at) = (&text.chunk, text.tokens(self.span)?.start);
        let is_summand = chunk.is(at - 1, b'+') && chunk.is(at + 1, b')');
        let new = match (self.is_one_less, is_summand) {
            (false, _) => name.to_owned(),
            (true, true) => format!("{name} - 1"),
            (true, false) => format!("({name} - 1)"),
        };
        Some((self.span, new)).filter(|_| !matches!(chunk.text(at - 1), "::" | "." | "->"))
    }
}

impl Case<'_, '_> {
    /// The call that asks the queue of a function for its limit, if that queue is in scope at a token.
    pub(super) fn device_limit(&self, text: &Text, at: usize) -> Option<String> {
        let body = text.blocks_around(at).filter(|&open| text.parameters_of(open).is_some()).last()?;
        let (chunk, queue) = (&text.chunk, queue_in(&text.chunk, body)?);
        let declares_it = |later: usize| chunk.word(later) == chunk.word(queue) && is_declared(chunk, later);
        if (at..chunk.partner(body)).any(declares_it) {
            return None;
        }
        let (name, dot) = (chunk.text(queue), chunk.text(queue + 1));
        Some(format!("{name}{dot}get_device().get_info<sycl::info::device::max_work_group_size>()"))
    }

    pub(super) fn asking_the_device(&self, own: &Sighted, plan: &Plan, passed: &Passed) -> Option<Vec<Replacement>> {
        let (Excess::Items(most), [size, 1, 1], Api::Sycl) = (self.excess, own.shape, self.launch.listed.api) else {
            return None;
        };
        if plan.shape[0] != most.into() {
            return None;
        }
        let edits = match plan.amendments[0] {
            Amendment::Clamp(span, _) => {
                let text = Text::new(self.shop.sources, span.file);
                self.clamped(span, &self.device_limit(&text, text.tokens(span)?.start)?)
            }
            Amendment::Number(literal, _) if literal.value == size => self.with_variable(literal, plan, passed)?,
            Amendment::Number(..) => return None,
        };
        self.passes_on_every_target(plan, size).then_some(edits)
    }

    /// The query gives each target's own limit, so each of those is tried.
    fn passes_on_every_target(&self, plan: &Plan, size: i128) -> bool {
        let mut limits =
            Vec::from_iter(self.shop.targets.of(Api::Sycl).map(|(_, it)| i128::from(it.max_work_group_size)));
        limits.retain(|&limit| plan.shape[0] < limit && limit < size.min(1024));
        limits.into_iter().all(|limit| {
            let raised = |&amendment: &Amendment| match amendment {
                Amendment::Number(literal, new) => Amendment::Number(literal, new + limit - plan.shape[0]),
                Amendment::Clamp(span, _) => Amendment::Clamp(span, limit),
            };
            self.tried(&Plan { amendments: plan.amendments.iter().map(raised).collect(), shape: [limit, 1, 1] }).is_ok()
        })
    }

    /// The places that a variable would stand in, which all have to lie in one function.
    fn uses(&self, size: Literal, plan: &Plan) -> Option<Vec<Use>> {
        let (mut uses, home) = (Vec::new(), self.users_of(size.span).ok()?.functions.first()?.0);
        for &amendment in &plan.amendments {
            let Amendment::Number(literal, new) = amendment else { return None };
            let (users, less) = (self.users_of(literal.span).ok()?, size.value - literal.value);
            let is_direct = users.names.is_empty()
                || literal == size && users.names.len() == 1 && self.is_whole_definition(size.span);
            if !matches!(less, 0 | 1) || new + less != plan.shape[0] || !is_direct {
                return None;
            }
            uses.extend(users.mentions.iter().map(|&span| Use { span, is_one_less: less == 1 }));
        }
        uses.order_by(|it| it.span.start);
        Some(uses).filter(|uses| uses.iter().all(|it| extent(home).contains(it.span)))
    }

    fn with_variable(&self, size: Literal, plan: &Plan, passed: &Passed) -> Option<Vec<Replacement>> {
        let (uses, sources) = (self.uses(size, plan)?, self.shop.sources);
        let (first, last) = (uses.first()?.span, uses.last()?.span);
        let text = Text::new(sources, first.file);
        let (chunk, start, end) = (&text.chunk, text.tokens(first)?.start, text.tokens(last)?.start);
        let statement = text.statement_in(text.blocks_around(start).find(|&open| chunk.partner(open) > end)?, start)?;
        let limit = self.device_limit(&text, statement.start)?;
        let is_declaration = uses.len() == 1 && only_declares(chunk, &statement, start);
        let is_own = |&used: &Span| is_declaration && used.contains(first);
        if !passed.constant_uses.iter().all(is_own) || matches!(chunk.text(statement.start), "case" | "default") {
            return None;
        }
        if is_declaration {
            return Some(redeclared(&text, statement, start, &limit));
        }
        let (name, wanted) =
            (text.fresh_name("group_size"), sources.snippet(uses.iter().find(|it| !it.is_one_less)?.span));
        // Its type has to be that of what it replaces.
        if !sources.snippet(size.span).chars().all(|letter| letter.is_ascii_digit()) {
            return None;
        }
        let ty = self.declared_type(size.span).unwrap_or("int");
        let declaration = format!("const {ty} {name} = std::min<{ty}>({wanted}, {limit});");
        let replaced = uses.iter().map(|used| used.replaced(&text, &name));
        std::iter::once(Some(text.insert_before(statement.start, &[declaration]))).chain(replaced).collect()
    }

    /// That of a global which a number defines, where it is one word.
    fn declared_type(&self, literal: Span) -> Option<&'static str> {
        let text = Text::new(self.shop.sources, literal.file);
        let at = text.tokens(literal)?.start;
        let is_global = self.users_of(literal).is_ok_and(|users| !users.names.is_empty());
        let ty = text.chunk.text(at.checked_sub(3)?);
        let is_unsigned = text.chunk.text(at.wrapping_sub(4)) == "unsigned";
        Some(if is_unsigned { "unsigned" } else { ty })
            .filter(|ty| is_global && !matches!(*ty, "auto" | "const" | "constexpr"))
    }
}
