//! What the values of a trial have to meet for a launch to happen.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Setting;
use super::column::Source;
use crate::domain::{Node, Term, Terms};

/// The symbols that checks hold equal, as in `CHECK(a.size(0) == b.size(0))`. Each class changes as one.
#[derive(Default)]
pub(super) struct Twins(FxHashMap<Term, Term>);

impl Twins {
    pub fn leader(&self, symbol: Term) -> Term {
        self.0.get(&symbol).copied().unwrap_or(symbol)
    }

    fn join(&mut self, a: Term, b: Term) {
        let (kept, dropped) = (self.leader(a), self.leader(b));
        self.0.values_mut().filter(|leader| **leader == dropped).for_each(|leader| *leader = kept);
        self.0.insert(dropped, kept);
    }
}

/// A launch's conditions, with each `&&` taken apart.
pub struct Conditions {
    parts: Vec<Term>,
    /// The symbols that one of them sets equal to a constant.
    pub(super) pins: FxHashMap<Term, i64>,
    pub(super) twins: Rc<Twins>,
    wants_likely_shape: bool,
}

impl Conditions {
    pub fn new(terms: &Terms, conditions: &[Term]) -> Self {
        let (parts, mut twins, mut pins) = (terms.conjuncts(conditions), Twins::default(), Vec::new());
        let symbol = |side| {
            Some(terms.bare(side)).filter(|&it| matches!(terms.node(it), Node::Symbol(_)) && terms.value(it).is_none())
        };
        let constant = |side| i64::try_from(terms.value(side)?).ok();
        for &part in &parts {
            let Node::Equal(a, b) = terms.node(part) else { continue };
            pins.extend(symbol(a).zip(constant(b)).or(symbol(b).zip(constant(a))));
            symbol(a).zip(symbol(b)).into_iter().for_each(|(a, b)| twins.join(a, b));
        }
        let pins = pins.into_iter().map(|(symbol, value)| (twins.leader(symbol), value)).collect();
        Self { parts, pins, twins: Rc::new(twins), wants_likely_shape: false }
    }

    /// A size that we cannot see is made up as kernels expect it: a power of two, and a row unless the code says more.
    pub fn with_likely_shape(self) -> Self {
        Self { wants_likely_shape: true, ..self }
    }

    /// The same, with one value for some further symbols.
    pub fn pinning(&self, symbols: &[Term], value: i64) -> Self {
        let pins = symbols.iter().map(|&symbol| (self.twins.leader(symbol), value)).chain(self.pins.clone()).collect();
        Self { parts: self.parts.clone(), pins, twins: Rc::clone(&self.twins), ..*self }
    }

    pub(super) fn demands(&self, setting: Setting) -> Vec<Demand> {
        let own = self.parts.iter().copied().map(Demand::Condition);
        let bytes = setting.asked_bytes().next().map(|_| Demand::LocalMemory);
        let [_, y, z] = setting.instance.block.axes;
        let row =
            [y, z].map(Demand::Single).into_iter().filter(|_| self.wants_likely_shape && setting.has_open_shape());
        let wish = self.wants_likely_shape.then_some(Demand::RoundGroup);
        row.chain([Demand::Group, Demand::Grid]).chain(own).chain(bytes).chain(wish).collect()
    }
}

/// What a run of the launch meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Demand {
    Condition(Term),
    /// An axis of the group is 1.
    Single(Term),
    /// A size that we make up is a power of two, and has more than one sub-group.
    RoundGroup,
    Group,
    /// The group has this many work-items.
    Items(i64),
    Grid,
    /// The bytes that the launch asks for fit the device.
    LocalMemory,
}

impl Demand {
    /// Whether it is a condition on values that we could not follow, and on nothing else, or only a wish. Memory that
    /// no input makes fit is for a larger device.
    pub fn may_stay_unmet(self, setting: Setting) -> bool {
        let Self::Condition(condition) = self else { return matches!(self, Self::LocalMemory | Self::RoundGroup) };
        let (symbols, sizes) = (setting.symbols_in([condition]), setting.symbols_in(setting.instance.block.axes));
        let is_apart = |symbol: &Term| setting.source_of(*symbol) == Some(Source::Host) && !sizes.contains(symbol);
        !symbols.is_empty() && symbols.iter().all(is_apart)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Depends, Interval};

    #[test]
    fn a_constant_pins_every_symbol_that_checks_hold_equal() {
        let mut terms = Terms::default();
        let [a, b, c, apart] = [(); 4].map(|()| terms.symbol(Interval::new(0, 4096), Depends::empty()));
        let width = terms.constant(64);
        let [first, second, pin] = [(a, b), (c, b), (width, c)].map(|(left, right)| terms.equal(left, right));
        let both = terms.and(first, second);
        let conditions = Conditions::new(&terms, &[pin, both]);
        let pinned = |conditions: &Conditions| {
            [a, b, c, apart].map(|symbol| conditions.pins.get(&conditions.twins.leader(symbol)).copied())
        };
        assert_eq!(pinned(&conditions), [Some(64), Some(64), Some(64), None]);
        assert_eq!(pinned(&conditions.pinning(&[a, apart], 7)), [Some(64), Some(64), Some(64), Some(7)]);
    }
}
