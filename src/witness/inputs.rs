//! Values for the symbols that meet a launch's conditions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Setting;
use super::column::{Column, Source};
use super::demands::{Conditions, Demand, Twins};
use super::values::Values;
use crate::domain::{Depends, DeviceLimits, Interval, Node, Query, Term};
use crate::facts::Reason;
use crate::limits::witness::{LISTED_SIZES, REPAIRS, WORK_ITEMS};

/// What the symbols start from in one try.
#[derive(Clone, Copy)]
pub struct Trial {
    size: i64,
    /// Of a value that a kernel loads. Each later one is larger by as much, so that a loop between two has rounds.
    data: i64,
    data_step: i64,
    truth: Truth,
}

#[derive(Clone, Copy)]
enum Truth {
    Always,
    Never,
    Alternating(u32),
}

/// A size that fills no group evenly, round ones, and one just past a sub-group.
pub const TRIALS: [Trial; 5] = [
    Trial { size: 1000, data: 1024, data_step: 8, truth: Truth::Always },
    Trial { size: 128, data: 1, data_step: 0, truth: Truth::Never },
    Trial { size: 4096, data: 0, data_step: 0, truth: Truth::Alternating(0) },
    Trial { size: 33, data: 2000, data_step: -1, truth: Truth::Alternating(1) },
    Trial { size: 8, data: 2, data_step: 1, truth: Truth::Always },
];

#[derive(Clone)]
pub struct Choice {
    trial: Trial,
    /// Where a condition did not admit the trial's value.
    changed: FxHashMap<Term, i64>,
    /// Those that a condition leaves no other value, as a `switch` does.
    pinned: Vec<Term>,
    /// Both of those go by the leaders of these.
    twins: Rc<Twins>,
}

impl Trial {
    /// Every size has one value, and every truth is the same.
    pub fn of(size: i64, truth: bool) -> Self {
        Self { size, data: size, data_step: 0, truth: if truth { Truth::Always } else { Truth::Never } }
    }
}

impl<'a> Setting<'a> {
    /// The sizes of the local memory that the launch itself asks for.
    pub(super) fn asked_bytes(self) -> impl Iterator<Item = Term> + 'a {
        self.instance.local_memory.iter().filter_map(|allocation| allocation.bytes)
    }

    /// Whether the code has this shape, whichever way the host comes to it.
    pub(super) fn shows_shape(self, sizes: [i64; 3]) -> bool {
        let sizes = sizes.map(|size| Interval::exactly(size.into()));
        self.facts.block_cases(self.instance, self.device).iter().any(|case| case.is_witnessed && case.factors == sizes)
    }

    /// Whether the group is a whole `dim3` that we cannot see.
    pub(super) fn has_open_shape(self) -> bool {
        let terms = &self.facts.terms;
        let [x, y, z] = self.instance.block.axes.map(|axis| terms.bare(axis));
        [x, y, z].iter().all(|&axis| matches!(terms.node(axis), Node::Symbol(_))) && x != y && y != z
    }

    /// `None` for a value that only our own blindness leaves open.
    pub(super) fn source_of(self, symbol: Term) -> Option<Source> {
        let is_kernels_own = self.of_kernel.is_some_and(|kernel| kernel.has_made(symbol));
        let depends = self.facts.terms.depends(symbol);
        match self.facts.cause_of(symbol).map(|cause| cause.reason) {
            Some(reason) if reason.is_input() || reason == Reason::Dispatch => Some(Source::Input),
            Some(Reason::Undefined(_) | Reason::Unparsed | Reason::Specialisation(_)) => None,
            Some(reason) if reason.is_from_unseen_caller() || matches!(reason, Reason::Unused(_)) => Some(Source::Host),
            // What all load from one address is as good as an argument.
            Some(Reason::Memory) if is_kernels_own && !depends.intersects(Depends::WORK_ITEM) => {
                Some(if depends.contains(Depends::PRIVATE) { Source::Private } else { Source::Loaded })
            }
            _ if is_kernels_own => Some(Source::Data),
            // It chooses among values that the code has.
            None if self.facts.terms.range(symbol) == Interval::BOOLEAN => Some(Source::Input),
            _ => Some(Source::Host),
        }
    }

    pub(super) fn symbols_in(self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (terms, mut symbols) = (&self.facts.terms, Vec::new());
        terms.walk(roots, |term, node| {
            let is_open = terms.value(term).is_none();
            if is_open && matches!(node, Node::Symbol(_)) && terms.definition(term).is_none() {
                symbols.push(term);
            }
            self.work.charge(4);
            is_open
        });
        symbols
    }
}

impl Choice {
    /// Starts from a trial, and changes one symbol at a time until the launch can happen.
    pub fn find(setting: Setting, trial: Trial, conditions: &Conditions) -> Option<Self> {
        let (mut demands, changed) = (conditions.demands(setting), conditions.pins.clone());
        let (pinned, twins) = (changed.keys().copied().collect(), Rc::clone(&conditions.twins));
        let mut choice = Self { trial, pinned, changed, twins };
        // Each check that fails at first needs a change of its own.
        for _ in 0..REPAIRS + choice.unmet(setting, &demands).len() {
            let unmet = choice.unmet(setting, &demands);
            let Some(&first) = unmet.first() else { return Some(choice) };
            match choice.repaired(setting, first, &demands, unmet.len()) {
                Some(better) => choice = better,
                None if first.may_stay_unmet(setting) => demands.retain(|&demand| demand != first),
                None => return None,
            }
        }
        None
    }

    /// Meeting one demand may break another, which a later change mends. So one that breaks none is only
    /// preferred, unless the demand is a wish.
    fn repaired(&self, setting: Setting, demand: Demand, all: &[Demand], unmet: usize) -> Option<Self> {
        let neighbours = self.neighbours(setting, demand).take_while(|_| !setting.work.is_spent());
        let mut meeting = neighbours.filter(|other| other.unmet(setting, &[demand]).is_empty());
        let is_better = |other: &Self| other.unmet(setting, all).len() < unmet;
        let first = meeting.next()?;
        if is_better(&first) {
            return Some(first);
        }
        meeting.find(is_better).or(Some(first).filter(|_| demand != Demand::RoundGroup))
    }

    /// The same, but for a group of some size. All that chooses the size then counts as the code's own.
    pub fn with_items(&self, setting: Setting, launch: &Conditions, items: i64) -> Option<Self> {
        let (wanted, demands) = (Demand::Items(items), launch.demands(setting));
        let fits =
            |choice: &Self| choice.unmet(setting, &[wanted]).is_empty() && choice.unmet(setting, &demands).is_empty();
        let mut choice = std::iter::once(self.clone()).chain(self.neighbours(setting, wanted)).find(fits)?;
        choice
            .pinned
            .extend(setting.symbols_in(setting.instance.block.axes).into_iter().map(|it| self.twins.leader(it)));
        Some(choice)
    }

    /// Changes symbols so that a kernel's guards hold in turn, as far as the launch lets them. `fixed` has values for
    /// its ids and counters.
    pub fn towards(mut self, setting: Setting, launch: &Conditions, guards: &[Term], fixed: &[(Term, i64)]) -> Self {
        let mut demands = launch.demands(setting);
        let unmet = self.unmet(setting, &demands);
        demands.retain(|demand| !unmet.contains(demand));
        self.changed.extend(fixed.iter().copied());
        self.pinned.extend(fixed.iter().map(|&(symbol, _)| symbol));
        for guard in guards.iter().copied().map(Demand::Condition) {
            let meets = |choice: &Self, demands: &[Demand]| choice.unmet(setting, demands).is_empty();
            if !meets(&self, &[guard]) {
                let mut neighbours = self.neighbours(setting, guard).take_while(|_| !setting.work.is_spent());
                let Some(better) = neighbours.find(|it| meets(it, &[guard]) && meets(it, &demands)) else { continue };
                self = better;
            }
            demands.push(guard);
        }
        self
    }

    pub fn of(trial: Trial) -> Self {
        Self { trial, changed: FxHashMap::default(), pinned: Vec::new(), twins: Rc::default() }
    }

    /// The same values, but for one symbol.
    pub fn with(&self, symbol: Term, value: i64) -> Self {
        let mut other = self.clone();
        other.changed.insert(self.twins.leader(symbol), value);
        other
    }

    /// One symbol has a value, and the others are as small as a size can be.
    pub fn at_edge(symbol: Term, value: i64) -> Self {
        Self::of(Trial::of(1, true)).with(symbol, value)
    }

    fn unmet(&self, setting: Setting, demands: &[Demand]) -> Vec<Demand> {
        let (mut values, instance) = (Values::new(setting, self), setting.instance);
        let is_unmet = |demand: &Demand| match *demand {
            Demand::Condition(condition) => values.number(condition) == Some(0),
            Demand::Single(axis) => values.number(axis) != Some(1),
            Demand::RoundGroup => {
                let sizes = instance.block.axes.map(|axis| values.of(axis));
                let numbers = sizes.each_ref().map(|size| size.at(0).clamp(0, WORK_ITEMS + 1));
                let items: i64 = numbers.iter().product();
                let is_round = items.count_ones() == 1 && (setting.lanes + 1..=WORK_ITEMS).contains(&items);
                !is_round && sizes.iter().any(|size| size.source > Source::Input) && !setting.shows_shape(numbers)
            }
            Demand::Group => {
                let sizes = instance.block.axes.map(|axis| values.number(axis).unwrap_or(0).clamp(0, WORK_ITEMS + 1));
                // One work-item alone shows nothing.
                !(2..=WORK_ITEMS).contains(&sizes.iter().product())
            }
            Demand::Items(wanted) => {
                let mut sizes = instance.block.axes.into_iter();
                sizes.try_fold(1i64, |items, axis| items.checked_mul(values.number(axis)?)) != Some(wanted)
            }
            Demand::Grid => instance.grid.axes.iter().any(|&axis| values.number(axis).is_some_and(|count| count < 1)),
            Demand::LocalMemory => {
                let query = if instance.opts_in_to_local_memory { Query::LocalMemoryOptIn } else { Query::LocalMemory };
                let asked: i128 = setting.asked_bytes().filter_map(|bytes| values.number(bytes)).map(i128::from).sum();
                asked > setting.device.limit(query).into()
            }
        };
        demands.iter().copied().filter(is_unmet).collect()
    }

    /// The choices that differ in one symbol of a demand, or that make all its sizes one value.
    fn neighbours(&self, setting: Setting, demand: Demand) -> impl Iterator<Item = Self> + use<> {
        let terms = &setting.facts.terms;
        let roots = match demand {
            Demand::Condition(term) | Demand::Single(term) => vec![term],
            Demand::Group | Demand::RoundGroup | Demand::Items(_) => setting.instance.block.axes.to_vec(),
            Demand::Grid => setting.instance.grid.axes.to_vec(),
            Demand::LocalMemory => setting.asked_bytes().collect(),
        };
        // Round sizes, and an odd multiple of them.
        let mut candidates = vec![256, 128, 32, 16, 8, 21 * 256, 4096, 1 << 20];
        terms.walk(roots.iter().copied(), |term, _| {
            candidates.extend(
                terms
                    .value(term)
                    .into_iter()
                    .flat_map(|value| [value, value + 1, value - 1])
                    .filter_map(|value| i64::try_from(value).ok()),
            );
            terms.value(term).is_none()
        });
        candidates.truncate(28);
        // `width == heads * depth`
        if let Demand::Condition(condition) = demand
            && let Node::Equal(a, b) = terms.node(condition)
        {
            let mut values = Values::new(setting, self);
            candidates.extend([a, b].into_iter().filter_map(|side| values.number(side)));
        }
        // A position in a table of sizes.
        if let Demand::Items(_) = demand {
            candidates = Vec::from_iter(2..LISTED_SIZES as i64);
        }
        candidates.extend([1, 0]);
        let mut symbols = Vec::from_iter(setting.symbols_in(roots).into_iter().map(|it| (it, terms.range(it))));
        symbols.retain(|(symbol, _)| !self.pinned.contains(&self.twins.leader(*symbol)));
        symbols.truncate(REPAIRS);
        let sizes = Vec::from_iter(symbols.iter().copied().filter(|&(_, range)| range != Interval::BOOLEAN));
        let groups = symbols.into_iter().map(|symbol| vec![symbol]).chain((sizes.len() > 1).then_some(sizes));
        let base = self.clone();
        groups.flat_map(move |group| {
            let admitted =
                candidates.iter().filter(|&&value| group.iter().all(|(_, range)| range.contains(value.into())));
            let with = |&value: &i64| {
                let mut other = base.clone();
                other.changed.extend(group.iter().map(|&(symbol, _)| (base.twins.leader(symbol), value)));
                other
            };
            Vec::from_iter(admitted.map(with))
        })
    }

    /// The terms under some others, without the arms that the host does not take under this choice.
    pub fn terms_in_play(&self, setting: Setting, mut roots: Vec<Term>) -> FxHashSet<Term> {
        let (terms, mut values, mut found) = (&setting.facts.terms, Values::new(setting, self), FxHashSet::default());
        while !roots.is_empty() {
            terms.walk(std::mem::take(&mut roots), |term, node| match node {
                _ if !found.insert(term) => false,
                Node::Select(condition, then, otherwise)
                    if !terms.depends(condition).intersects(Depends::WORK_ITEM | Depends::GROUP | Depends::LOOP)
                        && let Some(truth) = values.number(condition) =>
                {
                    roots.extend([condition, if truth == 0 { otherwise } else { then }]);
                    false
                }
                _ => true,
            });
        }
        found
    }

    /// Its values are large, so that parts of an array whose lengths we made up do not overlap.
    pub fn is_roomy(&self) -> bool {
        self.trial.size >= 1000 && self.trial.data >= 1000
    }

    pub fn value_of(&self, setting: Setting, symbol: Term) -> Column {
        let (terms, trial) = (&setting.facts.terms, self.trial);
        let (Some(source), Node::Symbol(number)) = (setting.source_of(symbol), terms.node(symbol)) else {
            return Column::unknown();
        };
        let (range, leader) = (terms.range(symbol), self.twins.leader(symbol));
        let wanted = match trial.truth {
            _ if let Some(&changed) = self.changed.get(&leader) => changed,
            // A loop on the host is in its first round.
            _ if terms.is_counter(symbol) => 0,
            _ if range != Interval::BOOLEAN
                && source > Source::Host
                && let Some(Node::Symbol(first)) = setting.of_kernel.map(|kernel| terms.node(kernel.ids.sub_group)) =>
            {
                trial.data + trial.data_step * i64::from(number - first)
            }
            _ if range != Interval::BOOLEAN => trial.size,
            Truth::Always => 1,
            Truth::Never => 0,
            Truth::Alternating(shift) => ((number + shift) % 2).into(),
        };
        Column::same(
            super::column::narrow(i128::from(wanted).clamp(range.low, range.high)),
            if self.pinned.contains(&leader) { Source::Code } else { source },
        )
    }
}
