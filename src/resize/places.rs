//! What lies at a place in the text: an item or a macro. Findings come in hundreds, so each file is scanned once.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Obstacle, Workshop};
use crate::atom::Atom;
use crate::limits::resize::VIEWS;
use crate::order::Order;
use crate::project::{Decl, Unit};
use crate::source::{FileId, Span};
use crate::syntax::text::{directives, words_in};

type Scanned<K, V> = RefCell<FxHashMap<K, Rc<[V]>>>;

#[derive(Default)]
pub struct Scans<'a> {
    directives: Scanned<FileId, Range<usize>>,
    items: Scanned<(*const Unit, FileId), Placed<'a>>,
    mentions: Scanned<(Atom, FileId), Span>,
}

/// An item, among those of its file in the order of their starts.
struct Placed<'a> {
    decl: Decl<'a>,
    extent: Span,
    /// Where the last of it and those before it ends.
    reach: u32,
}

fn items_of(unit: &Unit, file: FileId) -> Vec<Placed<'_>> {
    let decls = unit.modules.iter().filter(|module| module.chunk.file == file).flat_map(|module| module.decls(unit));
    let (mut items, mut reach) = (Vec::from_iter(decls.map(|decl| Placed { decl, extent: extent(decl), reach: 0 })), 0);
    items.order_by(|item| item.extent.start);
    for item in &mut items {
        reach = item.extent.end.max(reach);
        item.reach = reach;
    }
    items
}

fn scanned<K: Eq + std::hash::Hash, V>(known: &Scanned<K, V>, key: K, scan: impl FnOnce() -> Vec<V>) -> Rc<[V]> {
    Rc::clone(known.borrow_mut().entry(key).or_insert_with(|| scan().into()))
}

pub fn extent(decl: Decl) -> Span {
    let item = decl.item();
    let start = item.templates.first().map_or(item.tokens.start, |parameters| parameters.start);
    decl.chunk().outer_span(start..item.tokens.end)
}

impl<'a> Workshop<'a> {
    /// The innermost item at a place, as some units see it. Those that read the given files too are preferred.
    pub(super) fn views_at(&self, place: Span, beside: &[FileId]) -> Vec<Decl<'a>> {
        let program = self.semantics.program;
        let mut roots = program.project.roots_of(place.file);
        for readers in beside.iter().filter(|&&file| file != place.file).map(|&file| program.project.roots_of(file)) {
            if roots.iter().any(|root| readers.contains(root)) {
                roots.retain(|root| readers.contains(root));
            }
        }
        let holder = |unit: &'a Unit| {
            let items =
                scanned(&self.scans.items, (std::ptr::from_ref(unit), place.file), || items_of(unit, place.file));
            let near = items[items.partition_point(|item| item.reach < place.end)..].iter();
            let around = near.take_while(|item| item.extent.start <= place.start);
            let around = around.filter(|item| item.extent.contains(place)).map(|item| item.decl);
            // The declarators of one declaration share its tokens, so the last that starts in time is the one.
            around.max_by_key(|decl| (decl.item().tokens.start, decl.name_span().start <= place.start))
        };
        roots.truncate(VIEWS);
        let is_read = |decl: &Decl| {
            let chunk = decl.chunk();
            let meets = |at: usize| {
                [chunk.tokens[at].span, chunk.outer_span(at..at + 1)]
                    .iter()
                    .any(|&span| place.contains(span) || span.contains(place))
            };
            decl.item().tokens.clone().chain(decl.item().templates.iter().cloned().flatten()).any(meets)
        };
        let selected = Vec::from_iter(roots.iter().flat_map(|&root| program.units(root)).filter_map(holder));
        if selected.iter().any(is_read) {
            return selected;
        }
        // It lies in an `#if` arm that the flags do not select.
        let variants = roots.iter().flat_map(|&root| program.variants(root)).filter(|unit| !unit.is_never_built);
        variants.filter_map(holder).find(is_read).map_or(selected, |view| vec![view])
    }

    /// The macro whose definition holds a place. `Err` for any other directive.
    pub(super) fn macro_at(&self, place: Span) -> Result<Option<(Atom, Span)>, Obstacle> {
        let (text, line) = (self.sources.text(place.file), place.range().start);
        let all = scanned(&self.scans.directives, place.file, || directives(text));
        let Some(directive) = all.iter().find(|it| it.contains(&line)) else { return Ok(None) };
        let mut words = words_in(&text[directive.clone()]);
        match (words.next(), words.next()) {
            (Some(("define" | "ifdef" | "ifndef" | "undef", _)), Some((name, at))) => {
                Ok(Some((name.into(), Span::new(place.file, directive.start + at.start..directive.start + at.end))))
            }
            _ => Err(Obstacle::Preprocessor(place)),
        }
    }

    /// Where a word stands in the files that are compiled together with its definition.
    pub(super) fn mentions_of(&self, name: Atom, home: FileId) -> Rc<[Span]> {
        scanned(&self.scans.mentions, (name, home), || self.find_mentions(name, home))
    }

    fn find_mentions(&self, name: Atom, home: FileId) -> Vec<Span> {
        let project = self.semantics.program.project;
        let mut files = project.read_by(&project.readers_of(&[home]));
        files.retain(|&file| self.sources.can_be_shown(file) && self.sources.text(file).contains(name.as_str()));
        files.order_by(|&file| self.sources.path(file));
        let in_file = |file: FileId| {
            words_in(self.sources.text(file)).filter(|(word, _)| name == *word).map(move |(_, at)| Span::new(file, at))
        };
        files.into_iter().flat_map(in_file).collect()
    }
}
