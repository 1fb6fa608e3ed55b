//! Searching and copying terms.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{Depends, IntType, Node, Term, Terms};
use crate::limits::solver::{GUARD_HOPS, TERMS_SEARCHED};

/// The terms that a search has met, as a bit for each term.
pub(super) struct Visited(Marks);

#[derive(Default)]
struct Marks {
    bits: Vec<u64>,
    terms: Vec<Term>,
    /// Those that a walk has yet to visit.
    waiting: Vec<Term>,
}

thread_local! {
    /// Cleared marks for the next searches, most of which would take longer to allocate theirs than to run.
    static SPARE: RefCell<Vec<Marks>> = const { RefCell::new(Vec::new()) };
}

impl Default for Visited {
    fn default() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }
}

impl Drop for Visited {
    fn drop(&mut self) {
        let mut marks = std::mem::take(&mut self.0);
        marks.terms.drain(..).for_each(|term| marks.bits[term.number() / 64] = 0);
        marks.waiting.clear();
        SPARE.with_borrow_mut(|spare| spare.push(marks));
    }
}

impl Visited {
    pub(super) fn is_full(&self) -> bool {
        self.0.terms.len() >= TERMS_SEARCHED
    }

    #[inline]
    pub(super) fn contains(&self, term: Term) -> bool {
        self.0.bits.get(term.number() / 64).is_some_and(|word| word >> (term.number() % 64) & 1 == 1)
    }

    /// Returns whether it is new.
    #[inline]
    pub(super) fn insert(&mut self, term: Term) -> bool {
        if self.contains(term) {
            return false;
        }
        let (Marks { bits, terms, .. }, word) = (&mut self.0, term.number() / 64);
        if bits.len() <= word {
            bits.resize(word + 1, 0);
        }
        bits[word] |= 1 << (term.number() % 64);
        terms.push(term);
        true
    }
}

pub struct Symbols<'a> {
    terms: &'a Terms,
    set: Visited,
    mask: u64,
    /// The parts so far that have none. Those that have one join the set.
    without: Visited,
}

impl<'a> Symbols<'a> {
    pub fn of(terms: &'a Terms, symbols: &[Term]) -> Self {
        let mut all = Self { terms, set: Visited::default(), mask: 0, without: Visited::default() };
        symbols.iter().for_each(|&symbol| all.add(symbol));
        all
    }

    fn add(&mut self, symbol: Term) {
        self.set.insert(symbol);
        self.mask |= self.terms.symbol_mask(symbol);
    }

    /// Whether a term has one of them.
    pub fn occur_in(&mut self, term: Term) -> bool {
        let terms = self.terms;
        if terms.symbol_mask(term) & self.mask == 0 && !terms.depends(term).contains(Depends::DEFERRED) {
            return false;
        }
        if self.set.contains(term) || self.without.contains(term) {
            return self.set.contains(term);
        }
        let found = match terms.node(term) {
            Node::Symbol(_) => terms.definition(term).is_some_and(|meaning| self.occur_in(meaning)),
            node => node.operands().any(|operand| self.occur_in(operand)),
        };
        if found { &mut self.set } else { &mut self.without }.insert(term);
        found
    }
}

impl Terms {
    /// The term as the code wrote it: without the conversions and tags around it, and as unseen code found it.
    pub fn bare(&self, mut term: Term) -> Term {
        loop {
            term = match self.node(term) {
                Node::Fit(_, _, inner) | Node::Tagged(_, inner) => inner,
                Node::Select(condition, kept, _) if self.is_doubt(condition) => kept,
                _ => return term,
            };
        }
    }

    /// As [`Self::bare`], but only through what leaves a small value as it is.
    pub(super) fn untruncated(&self, mut term: Term) -> Term {
        while let Node::Fit(IntType { bits: 32.., .. }, _, inner) | Node::Tagged(_, inner) = self.node(term) {
            term = inner;
        }
        term
    }

    /// Visits the terms under some roots once each, outermost first, and descends where `visit` returns true.
    pub fn walk(&self, roots: impl IntoIterator<Item = Term>, mut visit: impl FnMut(Term, Node) -> bool) {
        let mut seen = Visited::default();
        seen.0.waiting.extend(roots);
        self.walk_from(seen, &mut visit);
    }

    fn walk_from(&self, mut seen: Visited, visit: &mut dyn FnMut(Term, Node) -> bool) {
        seen.0.waiting.reverse();
        while let Some(term) = seen.0.waiting.pop().filter(|_| !seen.is_full()) {
            if !seen.insert(term) || !visit(term, self.node(term)) {
                continue;
            }
            let waiting = &mut seen.0.waiting;
            match self.node(term) {
                Node::Constant(_) | Node::Device(_) => {}
                Node::Symbol(_) => waiting.extend(self.definition(term)),
                Node::Fit(_, _, a) | Node::Not(a) | Node::Tagged(_, a) => waiting.push(a),
                Node::Binary(_, a, b) | Node::Less(a, b) | Node::Equal(a, b) | Node::And(a, b) => {
                    waiting.extend_from_slice(&[b, a])
                }
                Node::Select(condition, a, b) => waiting.extend_from_slice(&[condition, b, a]),
            }
        }
    }

    /// Some conditions, with each `&&` taken apart.
    pub fn conjuncts(&self, conditions: &[Term]) -> Vec<Term> {
        let mut parts = Vec::new();
        self.walk(conditions.iter().copied(), |term, node| {
            let is_compound = matches!(node, Node::And(..));
            if !is_compound {
                parts.push(term);
            }
            is_compound
        });
        parts
    }

    pub fn find(&self, root: Term, mut wanted: impl FnMut(Term, Node) -> bool) -> Option<Term> {
        let mut found = None;
        self.walk([root], |term, node| {
            found = found.or_else(|| wanted(term, node).then_some(term));
            found.is_none()
        });
        found
    }

    pub fn mentions(&self, root: Term, part: Term) -> bool {
        self.find(root, |term, _| term == part).is_some()
    }

    /// The symbols under some terms.
    pub fn symbols(&self, roots: &[Term]) -> Symbols<'_> {
        let mut symbols = Symbols::of(self, &[]);
        self.walk(roots.iter().copied(), |term, node| {
            if matches!(node, Node::Symbol(_)) {
                symbols.add(term);
            }
            self.symbol_mask(term) != 0
        });
        symbols
    }

    /// The conditions that bear on some terms or on the device.
    pub fn guards_on(&self, roots: &[Term], conditions: &[Term]) -> Vec<Term> {
        let (mut wanted, mut kept, mut rest) = (roots.to_vec(), Vec::new(), conditions.to_vec());
        for _ in 0..GUARD_HOPS {
            if rest.is_empty() || wanted.is_empty() && !kept.is_empty() {
                break;
            }
            let mut symbols = self.symbols(&wanted);
            let bears = |condition: &mut Term| {
                self.depends(*condition).contains(Depends::DEVICE) || symbols.occur_in(*condition)
            };
            wanted = rest.extract_if(.., bears).collect();
            kept.splice(0..0, wanted.iter().copied());
        }
        kept
    }

    /// Whether a term or a definition under it has a part. One too large to search is taken to.
    pub fn leads_to(&self, root: Term, part: Term) -> bool {
        let mut visited = 0;
        let found = self.find(root, |term, _| {
            visited += 1;
            term == part
        });
        found.is_some() || visited >= TERMS_SEARCHED
    }

    /// A test for the terms that have a part, for when many are asked about. A term is made after its operands.
    pub fn made_from(&self, part: Term) -> impl Fn(Term) -> bool + use<> {
        let mut found = vec![true];
        let is_found =
            move |found: &[bool], term: Term| term >= part && found.get(term.number() - part.number()) == Some(&true);
        for (_, node) in self.all().skip(part.number() + 1) {
            found.push(node.operands().any(|operand| is_found(&found, operand)));
        }
        move |term| is_found(&found, term)
    }

    /// A term of another set, on symbols of its own. `renamed` is told each old and new symbol.
    pub fn import(&mut self, from: &Self, root: Term, renamed: &mut dyn FnMut(Term, Term)) -> Term {
        let mut copies: FxHashMap<Term, Term> = FxHashMap::default();
        let mut waiting = vec![root];
        while let Some(&term) = waiting.last() {
            let is_open = from.value(term).is_none();
            let mut needed = from.node(term).operands().chain(from.definition(term));
            if let Some(missing) = needed.find(|part| is_open && !copies.contains_key(part)) {
                waiting.push(missing);
                continue;
            }
            let of = |operand: Term| copies[&operand];
            let copy = match from.node(term) {
                _ if let Some(value) = from.value(term) => self.constant(value),
                Node::Symbol(_) => from.definition(term).map(of).unwrap_or_else(|| {
                    let fresh = self.symbol(from.range(term), from.depends(term) & (Depends::DOUBT | Depends::DEVICE));
                    renamed(term, fresh);
                    fresh
                }),
                Node::Binary(op, a, b) => self.binary(op, of(a), of(b)),
                Node::Fit(ty, overflow, a) => self.make(Node::Fit(ty, overflow, of(a))),
                Node::Select(condition, a, b) => self.make(Node::Select(of(condition), of(a), of(b))),
                Node::Less(a, b) => self.less(of(a), of(b)),
                Node::Equal(a, b) => self.equal(of(a), of(b)),
                Node::Not(a) => self.not(of(a)),
                Node::And(a, b) => self.and(of(a), of(b)),
                Node::Tagged(_, a) => of(a),
                leaf @ (Node::Constant(_) | Node::Device(_)) => self.make(leaf),
            };
            copies.insert(term, copy);
            waiting.pop();
        }
        copies[&root]
    }
}
