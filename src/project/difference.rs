//! Which answers about a compiled file differ between two versions of it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::{Decl, Module, Unit};
use crate::order::Order;
use crate::source::{Change, Reliance, Span};
use crate::syntax::{Chunk, Tokens};

/// A unit, and the changes that its places have yet to follow.
#[derive(Clone, Copy)]
struct Version<'a> {
    unit: &'a Unit,
    changes: &'a [Change],
    /// The lines that the last change wrote.
    edited: Option<Span>,
}

/// Some items and the tokens that they share: a class with its members, or `int a, b;`
struct Declaration<'a> {
    tokens: Tokens,
    items: Vec<Decl<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PartKind {
    /// A declaration without the code of its functions.
    Declaration,
    /// The code of the first item. The others are declared in it.
    Code,
}

struct Part<'a> {
    kind: PartKind,
    tokens: Tokens,
    items: Vec<Decl<'a>>,
}

/// A module's parts by their hashes, and a hash of what lies between them.
struct Digest<'a> {
    parts: FxHashMap<u64, Part<'a>>,
    between: u64,
}

impl Digest<'_> {
    /// Notes the parts that differ. `false` if more does.
    fn compare(&self, other: &Self, upset: &mut FxHashSet<Reliance>) -> bool {
        let is_in_both = |hash| self.parts.contains_key(hash) && other.parts.contains_key(hash);
        for (_, Part { kind, tokens, items }) in self.parts.iter().chain(&other.parts).filter(|it| !is_in_both(it.0)) {
            let (declared, function) = match kind {
                PartKind::Declaration => (&items[..], None),
                PartKind::Code => (&items[1..], items.first()),
            };
            upset.extend(declared.iter().map(|decl| Reliance::Named(decl.name())));
            upset.extend(function.map(|decl| decl.code_reliance()));
            upset.extend(tokens.clone().filter_map(|at| items.first()?.chunk().word(at)).map(Reliance::Mentioning));
        }
        self.between == other.between
    }
}

impl<'a> Version<'a> {
    fn place(self, span: Span) -> Option<Span> {
        self.changes.iter().try_fold(span, |span, change| change.follow(span))
    }

    /// `None` on the edited lines, before the edit and after it.
    fn lasting_place(self, span: Span) -> Option<Span> {
        self.place(span).filter(|&now| self.edited.is_none_or(|edited| !edited.overlaps(now)))
    }

    /// All that it has beside its modules' tokens.
    fn frame(self) -> impl PartialEq {
        let Unit { dialect, files, missing_headers, is_never_built, forced_arms, errors, modules, .. } = self.unit;
        let arms = Vec::from_iter(forced_arms.iter().map(|arm| (self.place(arm.directive), &arm.presumptions)));
        let errors = Vec::from_iter(errors.iter().map(|error| (self.place(error.group), &error.wanted_macros)));
        let modules = Vec::from_iter(modules.iter().map(|module| module.chunk.file));
        (dialect, files, missing_headers, is_never_built, arms, errors, modules)
    }

    fn declarations(self, module: &'a Module) -> Vec<Declaration<'a>> {
        let mut items = Vec::from_iter(module.decls(self.unit));
        items.order_by(|decl| decl.item().whole().start);
        let mut declarations = Vec::<Declaration>::new();
        for decl in items {
            let tokens = decl.item().whole();
            match declarations.last_mut().filter(|last| tokens.start < last.tokens.end) {
                Some(last) => {
                    last.tokens.end = last.tokens.end.max(tokens.end);
                    last.items.push(decl);
                }
                None => declarations.push(Declaration { tokens, items: vec![decl] }),
            }
        }
        declarations
    }

    fn hash_tokens(self, chunk: &Chunk, positions: impl Iterator<Item = usize>) -> FxHasher {
        let mut hasher = FxHasher::default();
        for (at, token) in positions.filter_map(|at| Some((at, chunk.tokens.get(at)?))) {
            let places = [token.span, chunk.outer_span(at..at + 1)].map(|span| self.place(span));
            (token.text, token.kind(), places).hash(&mut hasher);
            chunk.macros_behind(at).for_each(|(_, definition)| self.place(definition).hash(&mut hasher));
        }
        hasher
    }

    fn digest(self, module: &'a Module) -> Digest<'a> {
        let (chunk, mut parts) = (&module.chunk, FxHashMap::default());
        // Each token counts for the innermost part that has it.
        let mut is_free = vec![true; chunk.tokens.len() + 1];
        let mut add = |tokens: Tokens, items: Vec<Decl<'a>>, kind: PartKind| {
            let own = tokens.clone().filter(|&at| is_free.get_mut(at).is_some_and(std::mem::take));
            let mut hasher = self.hash_tokens(chunk, own);
            items
                .iter()
                .map(|decl| decl.item())
                .for_each(|item| (item.name, &item.scope, std::mem::discriminant(&item.kind)).hash(&mut hasher));
            match kind {
                // Messages and fixes quote code with its spaces and comments.
                PartKind::Code => self.place(chunk.outer_span(tokens.clone())).hash(&mut hasher),
                PartKind::Declaration => chunk.may_be_packed(tokens.end).hash(&mut hasher),
            }
            parts.insert(hasher.finish(), Part { kind, tokens, items });
        };
        for Declaration { tokens, mut items } in self.declarations(module) {
            items.retain(|decl| decl.enclosing_function().is_none());
            for &function in items.iter().filter(|decl| decl.has_body()) {
                let after = module.decls(self.unit).skip(function.position() as usize + 1);
                let locals = after.take_while(|decl| decl.enclosing_function().is_some());
                add(function.code(), [function].into_iter().chain(locals).collect(), PartKind::Code);
            }
            add(tokens, items, PartKind::Declaration);
        }
        // An edit in the line of an `#if` or a `namespace` changes nothing while these tokens stay the same.
        let mut between = FxHasher::default();
        for (at, token) in chunk.tokens.iter().enumerate().filter(|&(at, _)| is_free[at] && !chunk.is(at, b';')) {
            (token.text, token.kind(), self.lasting_place(chunk.outer_span(at..at + 1))).hash(&mut between);
        }
        Digest { parts, between: between.finish() }
    }
}

/// Gathers the differences of many units, which share most of their modules.
pub(super) struct Difference<'a> {
    changes: &'a [Change],
    pub upset: FxHashSet<Reliance>,
    /// For each two modules that were compared, whether they differ in their items alone.
    compared: FxHashMap<(*const Module, *const Module), bool>,
}

impl<'a> Difference<'a> {
    pub fn new(changes: &'a [Change]) -> Self {
        Self { changes, upset: FxHashSet::default(), compared: FxHashMap::default() }
    }

    /// Notes the items that differ. `false` if more does.
    pub fn add(&mut self, old: &Unit, new: &Unit) -> bool {
        let old = Version { unit: old, changes: self.changes, edited: self.changes.last().map(|change| change.after) };
        let new = Version { unit: new, changes: &[], ..old };
        let mut modules = old.unit.modules.iter().zip(&new.unit.modules).filter(|(a, b)| !Arc::ptr_eq(a, b));
        old.frame() == new.frame()
            && modules.all(|(before, after)| {
                let compare = || old.digest(before).compare(&new.digest(after), &mut self.upset);
                *self.compared.entry((Arc::as_ptr(before), Arc::as_ptr(after))).or_insert_with(compare)
            })
    }
}
