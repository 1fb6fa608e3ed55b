//! Concrete values under which a kernel goes wrong.
//!
//! A group has at most 1024 work-items, so we try it: choose inputs that meet the launch's conditions, and run the
//! kernel's trace for every work-item of the first and the last group.

mod column;
mod edges;
mod faults;
mod flow;
mod group;
mod inputs;
mod memory;
mod races;
mod strides;
mod values;
pub mod versions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use edges::wraps_at_edge;
pub use faults::{Deed, Fault, Race, Stride};

use crate::devices::Device;
use crate::domain::{Depends, Interval, Node, Term};
use crate::facts::trace::Step;
use crate::facts::{Cause, Facts, Instance, Kernel, KernelId, Reason};
use crate::limits::witness::{FURTHER_WITNESS_WORK, LOOP_WORK, WITNESS_WORK};
use column::Source;
use faults::Found;
use group::{Group, Plan, Position};
use inputs::{Choice, Conditions, TRIALS};
use strides::Strides;
use values::{Values, Work};

pub struct Input {
    pub cause: Cause,
    /// It is a member or an extent of what its cause names.
    pub is_part: bool,
    /// The witness takes a branch in which the program does not read it.
    pub is_passed_over: bool,
    pub value: i64,
}

pub struct Witness {
    pub fault: Fault,
    /// The inputs that it depends on, each with the value that shows it.
    pub inputs: Vec<Input>,
    pub work_items: usize,
    /// It also depends on values that we chose and cannot name.
    pub rests_on_data: bool,
    /// Each of those is loaded, is an argument, or sizes the grid too, so nothing that we missed keeps it round.
    pub is_data_free: bool,
}

#[derive(Default)]
pub struct Search {
    pub witnesses: Vec<Witness>,
    /// It needed no input, and ran the first and the last group to their end.
    pub is_exhaustive: bool,
}

/// A launch on one device, which is all that evaluating a term takes.
#[derive(Clone, Copy)]
struct Setting<'a> {
    facts: &'a Facts,
    instance: &'a Instance,
    device: &'a Device,
    /// The size of a sub-group.
    lanes: i64,
    /// The symbols between these two were made while the kernel ran.
    of_kernel: Option<(Term, Term)>,
    work: &'a Work,
}

/// A kernel in its setting.
#[derive(Clone, Copy)]
struct Subject<'a> {
    setting: Setting<'a>,
    kernel: &'a Kernel,
    /// The least that a sub-group could have.
    narrowest_lanes: i64,
}

impl<'a> std::ops::Deref for Subject<'a> {
    type Target = Setting<'a>;

    fn deref(&self) -> &Setting<'a> {
        &self.setting
    }
}

/// The witnesses of each kernel, which are sought once for all the rules.
#[derive(Default)]
pub struct Witnesses {
    searches: RefCell<FxHashMap<*const Kernel, Rc<Search>>>,
    /// What is left for a kernel's further instances. A template may have dozens, which mostly go the same way.
    spare_work: RefCell<FxHashMap<Option<KernelId>, usize>>,
}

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
                .map(|size| required.or(size.map(|&size| size.into())).unwrap_or(1).clamp(1, 1024) as i64);
            let (mut spare_work, head) = (self.spare_work.borrow_mut(), kernel.heads.last().copied());
            let allowed = spare_work.get(&head).map_or(WITNESS_WORK, |&spare| spare.max(LOOP_WORK));
            let work = &Work(Cell::new(allowed));
            let setting = Setting {
                facts,
                instance,
                device,
                lanes,
                of_kernel: Some((kernel.ids.sub_group, kernel.last_term)),
                work,
            };
            let search = Subject { setting, kernel, narrowest_lanes }.search();
            spare_work.entry(head).and_modify(|spare| *spare = work.left()).or_insert(FURTHER_WITNESS_WORK);
            search.into()
        };
        Rc::clone(self.searches.borrow_mut().entry(kernel).or_insert_with(search))
    }
}

impl Subject<'_> {
    fn is_worth_trying(self) -> bool {
        self.kernel.trace.touches().next().is_some()
            || self.kernel.barriers().any(|barrier| !barrier.controls.is_empty())
            || self.kernel.trace.loops().any(|rounds| strides::is_in_doubt(self, rounds))
    }

    /// The terms that decide what the launch does.
    fn roots(self) -> Vec<Term> {
        let mut roots = [self.instance.block.axes, self.instance.grid.axes].concat();
        roots.extend(self.asked_bytes());
        for step in &self.kernel.trace.steps {
            match step {
                Step::Touch(touch) => roots.extend(touch.conditions.iter().chain(&touch.offset)),
                Step::Wait(wait) => roots.extend(&wait.conditions),
                Step::Repeat(rounds) => roots.extend(rounds.goes_on.iter().flatten()),
                Step::Transfer(transfer) => roots.extend(&transfer.conditions),
                Step::Enter => {}
            }
        }
        roots
    }

    /// The launch's conditions that bear on some terms. That an earlier loop has ended says nothing of the inputs.
    fn conditions_on(self, roots: &[Term]) -> Vec<Term> {
        let terms = &self.facts.terms;
        let counts_rounds = |test| terms.find(test, |term, _| terms.is_counter(term)).is_some();
        let mut conditions = terms.guards_on(roots, &self.instance.conditions);
        conditions.retain(|&condition| !matches!(terms.node(condition), Node::Not(test) if counts_rounds(test)));
        conditions
    }

    fn search(self) -> Search {
        let mut search = Search::default();
        if !self.is_worth_trying() {
            return search;
        }
        let (steps, roots) = (&self.kernel.trace.steps, self.roots());
        let plan = Plan::of(steps, roots.iter().any(|&root| self.facts.terms.depends(root).intersects(Depends::GROUP)));
        let conditions = Conditions::new(&self.facts.terms, &self.conditions_on(&roots));
        let seeks_divergence = self.kernel.barriers().any(|barrier| !barrier.controls.is_empty());
        let mut reached = Vec::from_iter((0..steps.len()).map(|position| !plan.must_reach(steps, position)));
        for choice in TRIALS.into_iter().filter_map(|trial| Choice::find(*self, trial, &conditions)) {
            let loosest = self.try_choice(&plan, &choice, &mut search, &mut reached);
            // Other inputs are for other ways through the kernel, or for another edge of its grid.
            let is_covered = loosest == Source::Code || !reached.contains(&false) && !seeks_divergence;
            if is_covered || self.work.is_spent() {
                break;
            }
        }
        search
    }

    /// Runs the first and the last group, and returns the least certain thing that they looked at.
    fn try_choice(self, plan: &Plan, choice: &Choice, search: &mut Search, reached: &mut [bool]) -> Source {
        let mut host = Values::new(*self, choice);
        let [sizes, counts] = [&self.instance.block, &self.instance.grid]
            .map(|size| size.axes.map(|axis| host.number(axis).unwrap_or(1)));
        let (mut strides, mut loosest, mut is_whole) = (Strides::default(), host.loosest, self.kernel.is_complete());
        let ends: &[bool] = if counts != [1; 3] && plan.differs_by_group { &[false, true] } else { &[false] };
        for &is_last in ends.iter().take_while(|_| !self.work.is_spent()) {
            let position = Position { sizes, counts, is_last };
            let mut group = Group::new(self, plan, choice, position, &mut strides);
            group.run();
            (loosest, is_whole) = (loosest.max(group.values.loosest), is_whole && group.knows_every_barrier);
            reached.iter_mut().zip(group.reached).for_each(|(earlier, now)| *earlier |= now);
            for found in group.found {
                if search.witnesses.iter().all(|known| known.fault.identity() != found.fault.identity()) {
                    search.witnesses.push(self.witness(found, choice, position));
                }
            }
        }
        search.is_exhaustive = loosest == Source::Code && is_whole && !self.work.is_spent();
        loosest
    }

    fn witness(self, found: Found, choice: &Choice, position: Position) -> Witness {
        let (ids, is_overrun) = (self.kernel.ids, matches!(found.fault, Fault::Overrun(..)));
        let lengths = self.asked_bytes().filter(|_| is_overrun);
        let roots = Vec::from_iter(found.terms.into_iter().chain(self.instance.block.axes).chain(lengths));
        let (mut symbols, in_play) = (self.symbols_in(roots.iter().copied()), choice.terms_in_play(*self, roots));
        symbols.retain(|symbol| !(ids.local[0]..=ids.sub_group).contains(symbol));
        symbols.sort_unstable();
        let input = |&symbol: &Term| {
            let cause = self.facts.causes.get(symbol).filter(|cause| cause.reason.is_input())?;
            let is_size =
                self.facts.terms.range(symbol) != Interval::BOOLEAN || matches!(cause.reason, Reason::NoCaller(_));
            let is_part = !self.facts.terms.depends(symbol).contains(Depends::ARGUMENT);
            let value = choice.value_of(*self, symbol).uniform().filter(|_| is_size)?;
            Some(Input { cause: *cause, is_part, value, is_passed_over: !in_play.contains(&symbol) })
        };
        let is_data = |symbol: &Term| {
            self.facts.causes.get(*symbol).is_none_or(|cause| !cause.reason.is_input() && cause.reason != Reason::Loop)
        };
        let (inputs, rests_on_data) = (symbols.iter().filter_map(input).collect(), symbols.iter().any(is_data));
        let in_grid = self.symbols_in(self.instance.grid.axes);
        let is_loaded = |symbol: &Term| {
            self.facts
                .causes
                .get(*symbol)
                .is_some_and(|cause| matches!(cause.reason, Reason::Memory | Reason::HiddenCaller(_)))
        };
        let is_data_free =
            symbols.iter().all(|symbol| !is_data(symbol) || is_loaded(symbol) || in_grid.contains(symbol));
        Witness { fault: found.fault, inputs, work_items: position.items(), rests_on_data, is_data_free }
    }
}
