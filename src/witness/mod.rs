//! Concrete values under which a kernel goes wrong.
//!
//! A group has at most 1024 work-items, so we try it: choose inputs that meet the launch's conditions, and run the
//! kernel's trace for every work-item of the first and the last group.

mod column;
mod faults;
mod flow;
mod group;
mod inputs;
mod memory;
mod races;
mod strides;
mod values;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use faults::{Deed, Fault, Race, Stride};

use crate::devices::Device;
use crate::domain::{Interval, Term};
use crate::facts::trace::Step;
use crate::facts::{Cause, Facts, Instance, Kernel, Reason};
use crate::limits::witness::WITNESS_WORK;
use column::Source;
use faults::Found;
use group::{Group, Plan, Position};
use inputs::{Choice, TRIALS};
use values::{Values, Work};

pub struct Witness {
    pub fault: Fault,
    /// The inputs that it depends on, each with the value that shows it.
    pub inputs: Vec<(Cause, i128)>,
    pub work_items: usize,
    /// It also depends on values that we chose and cannot name.
    pub rests_on_data: bool,
    /// Each of those sizes the grid too.
    pub is_data_in_grid: bool,
}

#[derive(Default)]
pub struct Search {
    pub witnesses: Vec<Witness>,
    /// It needed no input, and ran the first and the last group to their end.
    pub is_exhaustive: bool,
}

/// A kernel under one launch, on one device.
#[derive(Clone, Copy)]
struct Subject<'a> {
    facts: &'a Facts,
    instance: &'a Instance,
    kernel: &'a Kernel,
    device: &'a Device,
    /// The size of a sub-group, and the least that it could be.
    lanes: i128,
    narrowest_lanes: i128,
    work: &'a Work,
}

/// The witnesses of each kernel, which are sought once for all the rules.
#[derive(Default)]
pub struct Witnesses(RefCell<FxHashMap<*const Kernel, Rc<Search>>>);

impl Witnesses {
    /// `lanes` are the sizes that a sub-group may have where the kernel requires none, from the least.
    pub fn of(
        &self,
        facts: &Facts,
        instance: &Instance,
        kernel: &Kernel,
        device: &Device,
        lanes: &[u64],
    ) -> Rc<Search> {
        let search = || {
            let required = kernel.required_sub_group().and_then(|(size, _)| facts.terms.value(size));
            let [narrowest_lanes, lanes] = [lanes.first(), lanes.last()]
                .map(|size| required.or(size.map(|&size| size.into())).unwrap_or(1).clamp(1, 1024));
            let work = &Work(Cell::new(WITNESS_WORK));
            Subject { facts, instance, kernel, device, lanes, narrowest_lanes, work }.search().into()
        };
        Rc::clone(self.0.borrow_mut().entry(kernel).or_insert_with(search))
    }
}

impl Subject<'_> {
    fn is_worth_trying(self) -> bool {
        self.kernel.trace.touches().next().is_some()
            || self.kernel.barriers().any(|barrier| !barrier.controls.is_empty())
            || self.kernel.trace.loops().any(|rounds| strides::is_in_doubt(self, rounds))
    }

    /// The launch's conditions that bear on its sizes or on its kernel.
    fn conditions(self) -> Vec<Term> {
        let mut roots = [self.instance.block.axes, self.instance.grid.axes].concat();
        for step in &self.kernel.trace.steps {
            match step {
                Step::Touch(touch) => roots.extend(touch.conditions.iter().chain(&touch.offset)),
                Step::Wait(wait) => roots.extend(&wait.conditions),
                Step::Repeat(rounds) => roots.extend(rounds.goes_on.iter().flatten()),
                Step::Enter => {}
            }
        }
        self.facts.terms.guards_on(&roots, &self.instance.conditions)
    }

    fn search(self) -> Search {
        let (mut witnesses, mut is_exhaustive) = (Vec::<Witness>::new(), false);
        if !self.is_worth_trying() {
            return Search::default();
        }
        let (plan, conditions) = (Plan::of(&self.kernel.trace.steps), self.conditions());
        for choice in TRIALS.into_iter().filter_map(|trial| Choice::find(self, trial, &conditions)) {
            let mut host = Values::new(self, &choice);
            let [sizes, counts] = [&self.instance.block, &self.instance.grid]
                .map(|size| size.axes.map(|axis| host.number(axis).unwrap_or(1)));
            let (mut strides, mut loosest) = (strides::Strides::default(), host.loosest);
            let mut is_whole = self.kernel.is_complete();
            let has_several = counts != [1; 3] && self.kernel.reads_group_id;
            for is_last in
                [false, true].into_iter().filter(|&is_last| !self.work.is_spent() && (!is_last || has_several))
            {
                let position = Position { sizes, counts, is_last };
                let mut group = Group::new(self, &plan, &choice, position, &mut strides);
                group.run();
                (loosest, is_whole) = (loosest.max(group.values.loosest), is_whole && group.knows_every_barrier);
                for found in group.found {
                    if witnesses.iter().all(|known| known.fault.identity() != found.fault.identity()) {
                        witnesses.push(self.witness(found, &choice, position));
                    }
                }
            }
            if loosest == Source::Code || self.work.is_spent() {
                is_exhaustive = is_whole && !self.work.is_spent();
                break;
            }
        }
        Search { witnesses, is_exhaustive }
    }

    fn witness(self, found: Found, choice: &Choice, position: Position) -> Witness {
        let ids = self.kernel.ids;
        let mut symbols = self.symbols_in(found.terms.into_iter().chain(self.instance.block.axes));
        symbols.retain(|symbol| !(ids.local[0]..=ids.sub_group).contains(symbol));
        symbols.sort_unstable();
        let input = |&symbol: &Term| {
            let cause = self.facts.causes.get(&symbol).filter(|cause| cause.reason.is_input())?;
            let is_size =
                self.facts.terms.range(symbol) != Interval::BOOLEAN || matches!(cause.reason, Reason::NoCaller(_));
            Some((*cause, choice.value_of(self, symbol).uniform().filter(|_| is_size)?))
        };
        let is_data = |symbol: &Term| {
            self.facts.causes.get(symbol).is_none_or(|cause| !cause.reason.is_input() && cause.reason != Reason::Loop)
        };
        let (inputs, rests_on_data) = (symbols.iter().filter_map(input).collect(), symbols.iter().any(is_data));
        let in_grid = self.symbols_in(self.instance.grid.axes);
        let is_data_in_grid = symbols.iter().all(|symbol| !is_data(symbol) || in_grid.contains(symbol));
        Witness { fault: found.fault, inputs, work_items: position.items(), rests_on_data, is_data_in_grid }
    }
}
