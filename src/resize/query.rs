//! In SYCL a size that the compiler does not need can ask the device, so that large GPUs keep their large groups.

use super::Case;
use super::plan::Plan;
use super::survey::Sighted;
use super::trial::Passed;
use super::users::extent;
use crate::analysis::Amendment;
use crate::facts::Literal;
use crate::report::{Api, Excess};
use crate::source::Span;
use crate::syntax::text::{Replacement, Text};

/// A place that stands for the size, or for one less.
#[derive(Clone, Copy)]
struct Use {
    span: Span,
    is_one_less: bool,
}

impl Case<'_, '_> {
    /// The call that asks the queue of a function for its limit, if that queue is in scope at a token.
    pub(super) fn device_limit(&self, text: &Text, at: usize) -> Option<String> {
        let (chunk, body) =
            (&text.chunk, text.blocks_around(at).filter(|&open| text.parameters_of(open).is_some()).last()?);
        let receivers = |method: &'static str| {
            let is_call = move |&call: &usize| chunk.text(call) == method && matches!(chunk.text(call - 1), "." | "->");
            Vec::from_iter(chunk.inside(body).filter(is_call).map(|call| call.saturating_sub(2)))
        };
        let calls =
            Some(receivers("submit")).filter(|found| !found.is_empty()).unwrap_or_else(|| receivers("parallel_for"));
        let name = chunk.word(*calls.first()?)?;
        let is_alone =
            |&it: &usize| chunk.word(it) == Some(name) && !matches!(chunk.text(it.wrapping_sub(1)), "." | "->" | "::");
        let is_declared = |it: usize| {
            let before = chunk.text(it - 1);
            chunk.word(it) == Some(name)
                && (matches!(before, "&" | "*") || chunk.word(it - 1).is_some() && !matches!(before, "return" | "else"))
        };
        let is_handler = (body.saturating_sub(64)..chunk.partner(body))
            .any(|it| it > 1 && is_declared(it) && chunk.text(it - 2) == "handler");
        if !calls.iter().all(is_alone) || is_handler || (at..chunk.partner(body)).any(is_declared) {
            return None;
        }
        Some(format!(
            "{name}{}get_device().get_info<sycl::info::device::max_work_group_size>()",
            chunk.text(calls[0] + 1)
        ))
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
        uses.sort_by_key(|it| it.span.start);
        Some(uses).filter(|uses| uses.iter().all(|it| extent(home).contains(it.span)))
    }

    fn with_variable(&self, size: Literal, plan: &Plan, passed: &Passed) -> Option<Vec<Replacement>> {
        let (uses, sources) = (self.uses(size, plan)?, self.shop.sources);
        let (first, last) = (uses.first()?.span, uses.last()?.span);
        let text = Text::new(sources, first.file);
        let (chunk, start, end) = (&text.chunk, text.tokens(first)?.start, text.tokens(last)?.start);
        let statement = text.statement_in(text.blocks_around(start).find(|&open| chunk.partner(open) > end)?, start)?;
        let limit = self.device_limit(&text, statement.start)?;
        let is_declaration = uses.len() == 1
            && chunk.is(start - 1, b'=')
            && start + 2 == statement.end
            && (statement.start..start - 1)
                .all(|at| chunk.word(at).is_some() && chunk.text(at) != "static" || chunk.text(at) == "::");
        let is_own = |&used: &Span| is_declaration && used.contains(first);
        if !passed.constant_uses.iter().all(is_own) || matches!(chunk.text(statement.start), "case" | "default") {
            return None;
        }
        if is_declaration {
            let ty = if chunk.text(start.wrapping_sub(3)) == "size_t" { "size_t" } else { "int" };
            let keyword = statement.clone().find(|&at| chunk.text(at) == "constexpr");
            let has_const = statement.clone().any(|at| chunk.text(at) == "const");
            let constant = keyword.map(|at| (text.span(at..at + 1), if has_const { "" } else { "const" }.to_owned()));
            let value = (first, format!("std::min<{ty}>({}, {limit})", sources.snippet(first)));
            return Some(constant.into_iter().chain([value]).collect());
        }
        let (name, wanted) =
            (text.fresh_name("group_size"), sources.snippet(uses.iter().find(|it| !it.is_one_less)?.span));
        // Its type has to be that of what it replaces.
        if !sources.snippet(size.span).chars().all(|letter| letter.is_ascii_digit()) {
            return None;
        }
        let ty = self.declared_type(size.span).unwrap_or("int");
        let mut edits = vec![
            text.insert_before(statement.start, &[format!("const {ty} {name} = std::min<{ty}>({wanted}, {limit});")]),
        ];
        for used in &uses {
            let at = text.tokens(used.span).filter(|it| !matches!(chunk.text(it.start - 1), "::" | "." | "->"))?.start;
            let is_summand = chunk.is(at - 1, b'+') && chunk.is(at + 1, b')');
            edits.push((
                used.span,
                match (used.is_one_less, is_summand) {
                    (false, _) => name.clone(),
                    (true, true) => format!("{name} - 1"),
                    (true, false) => format!("({name} - 1)"),
                },
            ));
        }
        Some(edits)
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
