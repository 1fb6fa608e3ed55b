//! Symbolic terms. Equal terms are one term, so a guard on a value holds for everything derived from it.
//!
//! Constants are not folded away: `44100 / 256` stays a division whose range is 172, since rules ask how a size arose.

use rustc_hash::{FxHashMap, FxHashSet};

use super::node::NodeKey;
use super::{Depends, IntType, Interval, Node, Op, Overflow, Query, Table};
use crate::limits::solver::TERM_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(super) u32);

impl Term {
    pub(super) const BLANK: Self = Self(0);

    #[inline]
    pub(super) fn number(self) -> usize {
        self.0 as usize
    }
}

struct Entry {
    node: Node,
    range: Interval,
    depends: Depends,
    /// A bit for each symbol, by its number modulo 64.
    symbols: u64,
    depth: u16,
    has_division: bool,
    /// Some part of it is a constant of 16 bits or more.
    has_large_constant: bool,
    is_defined: bool,
}

#[derive(Default)]
pub struct Terms {
    entries: Vec<Entry>,
    /// Each node belongs to its newest operand.
    known: Table<NodeKey, Term>,
    definitions: FxHashMap<Term, Term>,
    counters: FxHashSet<Term>,
    symbol_count: u32,
    /// Most constants are small, and are found here without hashing.
    small_constants: [Option<Term>; 32],
}

impl Terms {
    #[inline]
    fn entry(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }

    #[inline]
    pub fn node(&self, term: Term) -> Node {
        self.entry(term).node
    }

    /// The range that holds whatever the conditions are.
    #[inline]
    pub fn range(&self, term: Term) -> Interval {
        self.entry(term).range
    }

    #[inline]
    pub fn value(&self, term: Term) -> Option<i128> {
        self.range(term).value()
    }

    #[inline]
    pub fn depends(&self, term: Term) -> Depends {
        self.entry(term).depends
    }

    #[inline]
    pub(super) fn symbol_mask(&self, term: Term) -> u64 {
        self.entry(term).symbols
    }

    pub(super) fn has_division(&self, term: Term) -> bool {
        self.entry(term).has_division
    }

    pub fn has_large_constant(&self, term: Term) -> bool {
        self.entry(term).has_large_constant
    }

    fn push(&mut self, mut entry: Entry) -> Term {
        if let Some(value) = entry.range.value() {
            entry.has_large_constant = value.unsigned_abs() >= u16::MAX.into();
            (entry.depends, entry.symbols) = (entry.depends & Depends::TAGS, 0);
        }
        self.entries.push(entry);
        Term(self.entries.len() as u32 - 1)
    }

    pub(super) fn make(&mut self, node: Node) -> Term {
        let (Term(owner), key) = (node.newest_operand(), node.key());
        if let Some(&term) = self.known.get(owner, key) {
            return term;
        }
        let depends = match node {
            Node::Tagged(tag, _) => tag,
            Node::Device(_) => Depends::DEVICE,
            _ => Depends::empty(),
        };
        let mut entry = Entry {
            node,
            range: node.range(|operand| self.range(operand)),
            depends,
            symbols: 0,
            depth: 0,
            has_division: matches!(node, Node::Binary(Op::Div, ..)),
            has_large_constant: false,
            is_defined: false,
        };
        for operand in node.operands().map(|operand| self.entry(operand)) {
            entry.depends |= operand.depends;
            entry.symbols |= operand.symbols;
            entry.has_division |= operand.has_division;
            entry.has_large_constant |= operand.has_large_constant;
            entry.depth = entry.depth.max(operand.depth + 1);
        }
        let term = if entry.depth > TERM_DEPTH { self.symbol(entry.range, entry.depends) } else { self.push(entry) };
        self.known.insert(owner, key, term);
        term
    }

    #[inline]
    pub fn constant(&mut self, value: i128) -> Term {
        let Some(slot) = usize::try_from(value).ok().filter(|&small| small < self.small_constants.len()) else {
            return self.make(Node::Constant(value));
        };
        let term = self.small_constants[slot].unwrap_or_else(|| self.make(Node::Constant(value)));
        self.small_constants[slot] = Some(term);
        term
    }

    pub fn symbol(&mut self, range: Interval, depends: Depends) -> Term {
        self.symbol_count += 1;
        self.push(Entry {
            node: Node::Symbol(self.symbol_count),
            range,
            depends,
            symbols: 1 << (self.symbol_count % 64),
            depth: 0,
            has_division: false,
            has_large_constant: false,
            is_defined: false,
        })
    }

    /// A condition that nothing decides.
    pub fn either(&mut self) -> Term {
        self.symbol(Interval::BOOLEAN, Depends::empty())
    }

    /// The condition that unseen code left a value as it was.
    pub fn doubt(&mut self) -> Term {
        self.symbol(Interval::BOOLEAN, Depends::DOUBT)
    }

    pub fn is_doubt(&self, condition: Term) -> bool {
        self.depends(condition) == Depends::DOUBT && matches!(self.node(condition), Node::Symbol(_))
    }

    /// `kept`, or else `other`, which must be any value. One condition serves however often a value is doubted.
    pub fn doubted(&mut self, kept: Term, other: Term) -> Term {
        let (is_intact, kept) = match self.node(kept) {
            Node::Select(condition, first, second)
                if self.is_doubt(condition) && matches!(self.node(second), Node::Symbol(_)) =>
            {
                (condition, first)
            }
            _ => (self.doubt(), kept),
        };
        self.make(Node::Select(is_intact, kept, other))
    }

    /// The number of rounds that a loop has run. Unlike a symbol for input, it really takes each of its values.
    pub fn counter(&mut self) -> Term {
        let counter = self.symbol(Interval::new(0, i64::MAX.into()), Depends::LOOP);
        self.counters.insert(counter);
        counter
    }

    pub fn is_counter(&self, term: Term) -> bool {
        self.counters.contains(&term)
    }

    /// Says what a symbol stands for. The definition must not lead back to it.
    pub fn define(&mut self, symbol: Term, definition: Term) {
        self.entries[symbol.number()].is_defined = true;
        self.definitions.insert(symbol, definition);
    }

    #[inline]
    pub fn definition(&self, symbol: Term) -> Option<Term> {
        if self.entry(symbol).is_defined { self.definitions.get(&symbol).copied() } else { None }
    }

    pub fn device(&mut self, query: Query) -> Term {
        self.make(Node::Device(query))
    }

    pub fn tagged(&mut self, tag: Depends, term: Term) -> Term {
        self.make(Node::Tagged(tag, term))
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        let are_truths = || [a, b].iter().all(|&side| self.range(side).is_within(Interval::BOOLEAN));
        match (op, self.node(a), self.node(b)) {
            (Op::BitAnd, ..) if are_truths() && self.value(b).is_none() => self.and(a, b),
            (Op::BitOr, ..) if are_truths() && self.value(b).is_none() => self.or(a, b),
            (Op::Mul | Op::Div, _, Node::Constant(1)) | (Op::Add | Op::Sub, _, Node::Constant(0)) => a,
            (Op::Mul, Node::Constant(1), _) | (Op::Add, Node::Constant(0), _) => b,
            (Op::Rem, ..) if self.is_even_multiple(a, b) => self.constant(0),
            (Op::Add | Op::Mul | Op::Min | Op::Max | Op::BitAnd | Op::BitOr, ..) => {
                self.make(Node::Binary(op, a.min(b), a.max(b)))
            }
            _ => self.make(Node::Binary(op, a, b)),
        }
    }

    /// Whether an unknown product has a constant factor that a power of two divides, which no wrapping undoes.
    fn is_even_multiple(&self, product: Term, divisor: Term) -> bool {
        let Some(divisor) = self.value(divisor).filter(|&it| (2..=256).contains(&it) && it.count_ones() == 1) else {
            return false;
        };
        let is_divided = |factor: Term| self.value(factor).is_some_and(|factor| factor % divisor == 0);
        self.value(product).is_none() && self.factors(product).into_iter().any(is_divided)
    }

    pub fn with_constant(&mut self, op: Op, a: Term, b: i128) -> Term {
        let b = self.constant(b);
        self.binary(op, a, b)
    }

    pub fn ceiling_quotient(&mut self, dividend: Term, divisor: Term) -> Term {
        if self.node(divisor) == Node::Constant(1) {
            return dividend;
        }
        let sum = self.binary(Op::Add, dividend, divisor);
        let padded = self.with_constant(Op::Sub, sum, 1);
        self.binary(Op::Div, padded, divisor)
    }

    #[inline]
    pub fn fit(&mut self, term: Term, ty: IntType, overflow: Overflow) -> Term {
        match ty {
            IntType::BOOL => self.truth(term),
            _ if self.range(term).is_within(ty.range()) => term,
            _ => self.make(Node::Fit(ty, overflow, term)),
        }
    }

    /// C's `a op b` for operands already of type `ty`.
    pub fn arithmetic(&mut self, op: Op, a: Term, b: Term, ty: IntType) -> Term {
        let exact = self.binary(op, a, b);
        self.fit(exact, ty, if ty.signed && op != Op::Shl { Overflow::Undefined } else { Overflow::Wraps })
    }

    pub fn less(&mut self, a: Term, b: Term) -> Term {
        self.make(Node::Less(a, b))
    }

    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        self.make(Node::Equal(a.min(b), a.max(b)))
    }

    pub fn truth(&mut self, term: Term) -> Term {
        if self.range(term).is_within(Interval::BOOLEAN) {
            return term;
        }
        let zero = self.constant(0);
        let is_zero = self.equal(term, zero);
        self.not(is_zero)
    }

    pub fn not(&mut self, condition: Term) -> Term {
        match self.node(condition) {
            Node::Not(inner) => inner,
            _ => self.make(Node::Not(condition)),
        }
    }

    /// The test that a condition asserts or denies.
    pub fn without_not(&self, condition: Term) -> Term {
        if let Node::Not(test) = self.node(condition) { test } else { condition }
    }

    pub fn are_opposite(&self, a: Term, b: Term) -> bool {
        self.node(a) == Node::Not(b) || self.node(b) == Node::Not(a)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        match (self.value(a), self.value(b)) {
            (Some(1), _) | (_, Some(0)) => b,
            (Some(_), _) | (_, Some(_)) => a,
            _ if self.are_opposite(a, b) => self.constant(0),
            _ => self.make(Node::And(a, b)),
        }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let (not_a, not_b) = (self.not(a), self.not(b));
        let neither = self.and(not_a, not_b);
        self.not(neither)
    }

    /// `condition ? a : b`. A choice of the smaller or the larger becomes `Min` or `Max`, however it was written.
    pub fn select(&mut self, condition: Term, a: Term, b: Term) -> Term {
        if a == b {
            return a;
        }
        match self.node(condition) {
            Node::Not(inner) => return self.select(inner, b, a),
            Node::Less(x, y) => {
                for (op, first, second) in [(Op::Min, x, y), (Op::Max, y, x)] {
                    if let Some(extreme) = self.extreme(op, [(a, first), (b, second)]) {
                        return extreme;
                    }
                }
            }
            _ => {}
        }
        match self.value(condition) {
            Some(0) => b,
            Some(_) => a,
            None if self.value(a).is_some() && self.value(a) == self.value(b) => a,
            None => self.make(Node::Select(condition, a, b)),
        }
    }

    /// The extreme of the two compared values, if each arm is its value, perhaps converted.
    fn extreme(&mut self, op: Op, [(a, x), (b, y)]: [(Term, Term); 2]) -> Option<Term> {
        let same = |arm: Term, compared: Term| {
            arm == compared || (self.value(arm).is_some() && self.value(arm) == self.value(compared))
        };
        if same(a, x) && same(b, y) {
            return Some(self.binary(op, a, b));
        }
        let (ty, overflow) =
            [(a, x, b, y), (b, y, a, x)].into_iter().find_map(|(arm, compared, other, its)| match self.node(arm) {
                Node::Fit(ty, overflow, inner)
                    if inner == compared && same(other, its) && self.range(other).is_within(ty.range()) =>
                {
                    Some((ty, overflow))
                }
                _ => None,
            })?;
        let extreme = self.binary(op, x, y);
        Some(self.fit(extreme, ty, overflow))
    }

    /// Every term made so far.
    pub fn all(&self) -> impl Iterator<Item = (Term, Node)> {
        self.entries.iter().enumerate().map(|(index, entry)| (Term(index as u32), entry.node))
    }
}
