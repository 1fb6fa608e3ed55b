//! One file as a unit sees it. Units that see it alike share it, so a header is parsed once.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::Unit;
use crate::atom::Atom;
use crate::ir::{At, Body, Uses, Variable};
use crate::lower::{Declared, Lowering};
use crate::source::{Reliance, Span};
use crate::syntax::{Chunk, Item, ItemKind, Site, find_sites, index_items};

pub struct Module {
    pub chunk: Chunk,
    items: Vec<Entry>,
    by_name: FxHashMap<Atom, Vec<u32>>,
    mentions: OnceLock<FxHashMap<Atom, Vec<u32>>>,
    sites: OnceLock<Vec<Site>>,
}

struct Entry {
    item: Item,
    name_span: Span,
    declared: OnceLock<Box<Declared>>,
    body: OnceLock<Box<Body>>,
}

impl Module {
    pub fn new(chunk: Chunk) -> Self {
        let items = index_items(&chunk);
        let mut by_name: FxHashMap<Atom, Vec<u32>> = FxHashMap::default();
        for (index, item) in items.iter().enumerate() {
            by_name.entry(item.name).or_default().push(index as u32);
        }
        let entry = |item: Item| {
            let name_span = chunk.outer_span(item.name_at..item.name_at + 1);
            Entry { item, name_span, declared: OnceLock::new(), body: OnceLock::new() }
        };
        let items = items.into_iter().map(entry).collect();
        Self { chunk, items, by_name, mentions: OnceLock::new(), sites: OnceLock::new() }
    }

    pub fn sites(&self) -> &[Site] {
        self.sites.get_or_init(|| find_sites(&self.chunk))
    }

    pub fn decls<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = Decl<'a>> {
        (0..self.items.len()).map(move |index| Decl { unit, module: self, index })
    }

    /// The item at a position that [`Decl::position`] gave.
    pub fn decl<'a>(&'a self, unit: &'a Unit, position: u32) -> Decl<'a> {
        Decl { unit, module: self, index: position as usize }
    }

    fn listed<'a>(&'a self, unit: &'a Unit, indices: Option<&'a Vec<u32>>) -> impl Iterator<Item = Decl<'a>> {
        indices.into_iter().flatten().map(move |&index| Decl { unit, module: self, index: index as usize })
    }

    pub fn named<'a>(&'a self, unit: &'a Unit, name: Atom) -> impl Iterator<Item = Decl<'a>> {
        self.listed(unit, self.by_name.get(&name))
    }

    /// The items whose code or default arguments have a word, other than as their own name.
    pub fn mentioning<'a>(&'a self, unit: &'a Unit, name: Atom) -> impl Iterator<Item = Decl<'a>> {
        Reliance::Mentioning(name).note();
        let index_words = || {
            let mut mentions: FxHashMap<Atom, Vec<u32>> = FxHashMap::default();
            for decl in self.decls(unit) {
                for word in decl.code_tokens().chain(decl.defaults()).filter_map(|at| self.chunk.word(at)) {
                    let items = mentions.entry(word).or_default();
                    if items.last() != Some(&(decl.index as u32)) {
                        items.push(decl.index as u32);
                    }
                }
            }
            mentions
        };
        self.listed(unit, self.mentions.get_or_init(index_words).get(&name))
    }
}

/// An item, as one unit sees it.
#[derive(Clone, Copy)]
pub struct Decl<'a> {
    pub unit: &'a Unit,
    pub module: &'a Module,
    index: usize,
}

impl<'a> Decl<'a> {
    #[inline]
    fn entry(self) -> &'a Entry {
        &self.module.items[self.index]
    }

    pub fn position(self) -> u32 {
        self.index as u32
    }

    #[inline]
    pub fn item(self) -> &'a Item {
        &self.entry().item
    }

    #[inline]
    pub fn name(self) -> Atom {
        self.item().name
    }

    pub fn chunk(self) -> &'a Chunk {
        &self.module.chunk
    }

    /// Where its name is written. It is the same in every unit, so it identifies the item.
    #[inline]
    pub fn name_span(self) -> Span {
        self.entry().name_span
    }

    #[inline]
    pub fn is(self, other: Self) -> bool {
        std::ptr::eq(self.item(), other.item()) || self.name() == other.name() && self.name_span() == other.name_span()
    }

    pub fn at(self) -> At {
        (self.item().name_at..self.item().name_at + 1).into()
    }

    pub fn has(self, specifier: &str) -> bool {
        self.item().has_specifier(self.chunk(), specifier)
    }

    #[inline]
    pub fn is_function(self) -> bool {
        matches!(self.item().kind, ItemKind::Function { .. })
    }

    #[inline]
    pub fn is_class(self) -> bool {
        matches!(self.item().kind, ItemKind::Class { .. })
    }

    #[inline]
    pub fn has_body(self) -> bool {
        matches!(self.item().kind, ItemKind::Function { body: Some(_), .. })
    }

    pub fn is_weak(self) -> bool {
        let Declared { attributes, signature, .. } = self.declared();
        attributes.iter().chain(&signature.attributes).any(|attribute| attribute.name.trim_matches('_') == "weak")
    }

    /// Whether a function is neither `= default` nor `= delete`.
    pub fn is_provided(self) -> bool {
        !matches!(self.chunk().text(self.item().tokens.end - 1), "default" | "delete")
    }

    /// Whether it is a class, or an alias of something other than a pointer.
    pub fn is_value_type(self) -> bool {
        self.is_class() || self.declared().variable.ty.pointers == 0
    }

    /// The tokens that run when it is called or initialised.
    pub fn code(self) -> std::ops::Range<usize> {
        self.code_reliance().note();
        self.code_tokens()
    }

    fn code_tokens(self) -> std::ops::Range<usize> {
        let item = self.item();
        match item.kind {
            ItemKind::Function { body: Some(_), parameters } => self.chunk().after(parameters)..item.tokens.end,
            ItemKind::Variable => {
                let rest = item.name_at + 1..item.tokens.end;
                rest.start
                    ..self
                        .chunk()
                        .find(rest.clone(), b',')
                        .filter(|&comma| !self.chunk().slice(rest.start..comma).iter().any(|token| token.is(b'<')))
                        .unwrap_or(rest.end)
            }
            ItemKind::Instantiation => item.name_at..item.name_at + 1,
            _ => 0..0,
        }
    }

    /// The tokens of a function's default arguments.
    pub fn defaults(self) -> impl Iterator<Item = usize> {
        let chunk = self.chunk();
        let list =
            if let ItemKind::Function { parameters, .. } = self.item().kind { chunk.inside(parameters) } else { 0..0 };
        let parameters = chunk.find(list.clone(), b'=').map(|_| chunk.split_commas(list)).unwrap_or_default();
        parameters
            .into_iter()
            .flat_map(|parameter| chunk.find(parameter.clone(), b'=').unwrap_or(parameter.end)..parameter.end)
    }

    /// The class around it that lies in no other, or else itself.
    pub fn outermost(self) -> Self {
        std::iter::successors(Some(self), |inner| inner.owner()).last().unwrap_or(self)
    }

    /// Its own template parameters, then those of each class around it.
    pub fn templates_in_scope(self) -> impl Iterator<Item = &'a Variable> {
        std::iter::successors(Some(self), |inner| inner.owner()).flat_map(|decl| &decl.declared().templates)
    }

    /// Adds it to a list that does not have it yet, as any unit sees it.
    pub fn add_to(self, list: &mut Vec<Self>) {
        if list.iter().all(|own| !own.is(self)) {
            list.push(self);
        }
    }

    pub fn code_reliance(self) -> Reliance {
        Reliance::Code(self.chunk().file, self.name(), self.item().scope.last().copied())
    }

    /// The launches that its tokens show.
    pub fn sites(self) -> impl Iterator<Item = &'a Site> {
        self.code_reliance().note();
        let (sites, tokens) = (self.module.sites(), &self.item().tokens);
        let own = if self.has_body() || self.item().kind == ItemKind::Variable {
            &sites[sites.partition_point(|site| site.marker < tokens.start)..]
        } else {
            &[]
        };
        let classes = LazyCell::new(move || Vec::from_iter(self.local_classes()));
        let is_own = move |site: &&Site| !classes.iter().any(|class| class.item().tokens.contains(&site.marker));
        own.iter().take_while(move |site| site.marker < tokens.end).filter(is_own)
    }

    /// What a function's body declares for the index.
    pub fn local_items(self) -> impl Iterator<Item = Self> {
        self.code_reliance().note();
        let after = (self.index + 1..self.module.items.len()).map(move |index| Self { index, ..self });
        after.take_while(move |inner| inner.item().local_to == Some(self.index))
    }

    pub fn local_classes(self) -> impl Iterator<Item = Self> {
        self.local_items().filter(|inner| inner.is_class() && inner.item().owner.is_none())
    }

    /// The function that holds a local class, or one of its members.
    pub fn enclosing_function(self) -> Option<Self> {
        self.item().local_to.map(|index| Self { index, ..self })
    }

    /// The class whose body holds it.
    #[inline]
    pub fn owner(self) -> Option<Self> {
        self.item().owner.map(|index| Self { index, ..self })
    }

    /// The enum of an enumerator.
    pub fn enumeration(self) -> Option<Self> {
        if let ItemKind::Enumerator { of, .. } = self.item().kind { Some(Self { index: of, ..self }) } else { None }
    }

    pub fn enumerators(self) -> impl Iterator<Item = Self> {
        let after = (self.index + 1..self.module.items.len()).map(move |index| Self { index, ..self });
        after.take_while(move |item| item.enumeration().is_some_and(|of| of.index == self.index))
    }

    pub fn members(self) -> impl Iterator<Item = Self> {
        let inside = (self.index + 1..self.module.items.len()).map(move |index| Self { index, ..self });
        inside
            .take_while(move |member| member.item().tokens.start < self.item().tokens.end)
            .filter(move |member| member.item().owner == Some(self.index))
    }

    pub fn member(self, name: Atom) -> impl Iterator<Item = Self> {
        self.module.named(self.unit, name).filter(move |member| member.item().owner == Some(self.index))
    }

    #[inline]
    pub fn declared(self) -> &'a Declared {
        self.entry().declared.get_or_init(|| Box::new(Lowering::new(self.chunk()).declared(self.item())))
    }

    /// What its body or its initialiser does.
    pub fn uses(self) -> Cow<'a, Uses> {
        match self.body() {
            Some(body) => Cow::Borrowed(body.uses(&self.declared().signature)),
            None => Cow::Owned(Uses::of_variable(&self.declared().variable)),
        }
    }

    pub fn body(self) -> Option<&'a Body> {
        let ItemKind::Function { parameters, body: Some(open) } = self.item().kind else { return None };
        self.code_reliance().note();
        Some(
            self.entry().body.get_or_init(|| Box::new(Lowering::new(self.chunk()).body(self.item(), parameters, open))),
        )
    }

    /// A body for the caller to own, unless the module keeps one already.
    pub fn unkept_body(self) -> Option<Body> {
        let ItemKind::Function { parameters, body: Some(open) } = self.item().kind else { return None };
        self.entry().body.get().is_none().then(|| Lowering::new(self.chunk()).body(self.item(), parameters, open))
    }
}
