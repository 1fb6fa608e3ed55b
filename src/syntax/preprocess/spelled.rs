//! Launches as a file spells them, whichever arms are read and whatever its macros do with their arguments.

use super::Macro;
use crate::atom::Atom;
use crate::source::Span;
use crate::syntax::sites::is_declared;
use crate::syntax::tokenise::Line;
use crate::syntax::{Dialect, EntryPoint, Token, TokenisedFile};

/// Macros that launch in some build, each with the dialect of its launch.
pub type Launchers = rustc_hash::FxHashMap<Atom, Dialect>;

impl TokenisedFile {
    /// The launches that stand outside any `#define`.
    pub fn spelled_launches(&self) -> Vec<(Span, Dialect)> {
        self.lines.iter().flat_map(|line| self.find_in_text(line, launch_at)).collect()
    }

    /// The uses of some macros that stand outside any `#define`.
    pub fn uses_of(&self, launchers: &Launchers) -> Vec<(Span, Dialect)> {
        // A short name may stand for something else in each file, and in each part of one.
        let (mut in_force, mut uses) = (launchers.clone(), Vec::new());
        self.definitions().for_each(|own| _ = in_force.remove(&own.name));
        for line in &self.lines {
            match line {
                Line::Define(definition) => in_force.extend(launcher(definition, launchers)),
                Line::Directive(range) => {
                    if let [_, keyword, name] = &self.tokens[range.clone()]
                        && keyword.text == "undef"
                    {
                        in_force.remove(&name.text);
                    }
                }
                Line::Text(_) => uses.extend(self.find_in_text(line, |tokens, at| {
                    in_force.get(&tokens[at].text).copied().filter(|_| is_call(tokens, at))
                })),
            }
        }
        uses
    }

    /// The macros whose bodies launch, or use one of those that are known to.
    pub fn launching_definitions(&self, known: &Launchers) -> impl Iterator<Item = (Atom, Dialect)> {
        self.definitions().filter_map(|definition| launcher(definition, known))
    }

    fn definitions(&self) -> impl Iterator<Item = &Macro> {
        self.lines
            .iter()
            .filter_map(|line| if let Line::Define(definition) = line { Some(&**definition) } else { None })
    }

    fn find_in_text(
        &self,
        line: &Line,
        find: impl Fn(&[Token], usize) -> Option<Dialect>,
    ) -> impl Iterator<Item = (Span, Dialect)> {
        let tokens = if let Line::Text(range) = line { &self.tokens[range.clone()] } else { &[] };
        (0..tokens.len()).filter_map(move |at| find(tokens, at).map(|dialect| (tokens[at].span, dialect)))
    }
}

fn launcher(Macro { name, body, .. }: &Macro, known: &Launchers) -> Option<(Atom, Dialect)> {
    let launch = |at| launch_at(body, at).or(submission_at(body, at)).or(known.get(&body[at].text).copied());
    Some((*name, (0..body.len()).find_map(launch)?))
}

fn launch_at(tokens: &[Token], at: usize) -> Option<Dialect> {
    let text = tokens[at].text;
    if text == "<<<" {
        // Git marks a conflict with seven.
        let is_longer = |other: usize| tokens.get(other).is_some_and(|token| token.text.starts_with('<'));
        return Some(Dialect::Cuda).filter(|_| !is_longer(at.wrapping_sub(1)) && !is_longer(at + 1));
    }
    if !is_call(tokens, at) || EntryPoint::named("", &text).is_none_or(EntryPoint::is_sycl) {
        return None;
    }
    Some(if text.starts_with("hip") { Dialect::Hip } else { Dialect::Cuda })
}

fn submission_at(body: &[Token], at: usize) -> Option<Dialect> {
    let has_groups = || body.iter().any(|token| token.text == "nd_range" || token.text == "nd_item");
    (body[at].text == "parallel_for" && has_groups()).then_some(Dialect::Sycl)
}

fn is_call(tokens: &[Token], at: usize) -> bool {
    tokens.get(at + 1).is_some_and(|next| next.is(b'(')) && !is_declared(tokens, at)
}
