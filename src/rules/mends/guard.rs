//! The check that keeps the work-items which a round-up adds from running.

use crate::domain::Polynomial;
use crate::facts::{Event, Instance, Kernel, Named};
use crate::rules::Context;
use crate::source::Span;
use crate::syntax::Tokens;
use crate::syntax::text::{Replacement, Text};

/// The variable that a kernel sets to its global id along one axis.
pub struct IdVariable<'a> {
    pub named: &'a Named,
    pub text: Text<'a>,
    /// The function's body, and the statement in it that declares the variable.
    pub body: usize,
    pub statement: Tokens,
    /// From its name to the end of its initialiser.
    pub declarator: Tokens,
}

impl<'a> IdVariable<'a> {
    /// `None` also where the work-items count on each other, or use memory before they have their ids.
    pub fn of(cx: Context<'a>, instance: &Instance, kernel: &'a Kernel, axis: usize) -> Option<Self> {
        let id = cx.facts.global_id(instance, kernel, axis)?;
        let named =
            kernel.names.iter().find(|named| named.declaration.is_some() && cx.terms.polynomial(named.value) == id)?;
        let text = Text::new(cx.sources, named.declaration?.file);
        let declarator = text.tokens(named.declaration?)?;
        let body = text.blocks_around(declarator.start).next().filter(|&open| text.parameters_of(open).is_some())?;
        let statement = text.statement_in(body, declarator.start)?;
        let rest = text.span(statement.end..text.chunk.partner(body) + 1);
        let is_alone = |event: &Event| match event {
            Event::Barrier(_) | Event::Lanes(..) | Event::Allocation(_) => false,
            Event::Access(access) if named.via.is_some() => access.via == named.via,
            Event::Access(access) => rest.contains(access.via.unwrap_or(access.span)),
            _ => true,
        };
        let gives_value = |at: usize| text.chunk.text(at) == "return" && !text.chunk.is(at + 1, b';');
        let is_plain = kernel.is_complete() && kernel.events.iter().all(is_alone);
        (is_plain && !text.chunk.inside(body).any(gives_value)).then_some(Self {
            named,
            text,
            body,
            statement,
            declarator,
        })
    }

    /// How the kernel can spell an extent that the host spells as `written`.
    fn name_of(&self, cx: Context, kernel: &Kernel, extent: &Polynomial, written: Span) -> Option<String> {
        let is_given = |other: &&Named| other.declaration.is_none() && other.via == self.named.via;
        let mut given = Vec::from_iter(kernel.names.iter().filter(is_given));
        let (name, chunk) = (cx.sources.snippet(written), &self.text.chunk);
        let is_shadowed = |name: &str| (self.body..self.statement.end).any(|at| chunk.text(at) == name);
        given.retain(|other| cx.terms.polynomial(other.value) == *extent && !is_shadowed(&other.name));
        // Two parameters may be equal in this one launch alone.
        if let Some(named) =
            given.iter().find(|other| other.name == name || given.len() == 1 && extent.value().is_none())
        {
            return Some(named.name.to_string());
        }
        let is_word = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let list = self.text.parameters_of(self.body)?.start;
        let captures_all = chunk.is(list.wrapping_sub(2), b']') && chunk.is(list.wrapping_sub(3), b'=');
        let is_beside = self.text.tokens(written).is_some_and(|tokens| {
            self.text.blocks_around(tokens.start).next().is_some_and(|open| chunk.inside(open).contains(&self.body))
        });
        (is_word && captures_all && is_beside && !is_shadowed(name)).then(|| name.to_owned())
    }
}

/// The edits that guard an axis, which are none where the kernel has its guard already.
pub fn guard(
    cx: Context,
    instance: &Instance,
    axis: usize,
    extent: &Polynomial,
    written: Span,
) -> Option<Vec<Replacement>> {
    let kernel = instance.kernel.as_ref().filter(|kernel| !cx.facts.knows_grid(instance, kernel))?;
    if cx.facts.checks_id_against(instance, kernel, axis, extent) {
        return Some(Vec::new());
    }
    let id = IdVariable::of(cx, instance, kernel, axis)?;
    let line = format!("if ({} >= {}) return;", id.named.name, id.name_of(cx, kernel, extent, written)?);
    Some(vec![id.text.insert_after(id.statement, &line)])
}
