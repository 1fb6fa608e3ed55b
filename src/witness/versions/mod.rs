//! Whether a launch computes the same with a smaller group.
//!
//! Both versions are run on the same inputs. They must read the same elements and write the same elements, each from
//! the same sources. A buffer of one result for each group may differ, if its results together do not.

mod flat;
mod footprint;
mod grid;
mod memory;
mod print;
mod repeats;
mod scale;
mod ties;

use std::cell::Cell;

pub use footprint::{Change, Partials};

use super::column::{Column, Source};
use super::demands::Conditions;
use super::group::Plan;
use super::inputs::{Choice, Trial};
use super::values::{Values, Work};
use super::{Setting, Subject};
use crate::devices::Device;
use crate::domain::{Depends, Node, Op, Term};
use crate::facts::dataflow::{Action, Location, Transfer};
use crate::facts::trace::Step;
use crate::facts::{Facts, Instance, Kernel, Memory, OtherUse, Size, UseKind, Versions};
use crate::limits::resize::COMPARISON_WORK;
use crate::limits::witness::WORK_ITEMS;
use crate::order::distinct;
use crate::source::Span;
use grid::Grid;
use scale::Shape;

/// About as many operations on one value take as long as one expression takes the interpreter.
const OPERATIONS_IN_A_STEP: usize = 128;

/// A prime, so that it divides no group.
const UNEVEN: i64 = 37;

pub enum Sameness {
    /// With the buffers whose results for groups are now more, and that something else has to reduce.
    Same(Vec<Partials>),
    Differs(Vec<(Span, Change)>),
    Unknown(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// We found no input on which the launch runs and its size changes.
    NoInput,
    /// The edited version fails a check that the original passes.
    FailsCheck,
    /// The count of groups changes by no whole factor.
    OddGrid,
    TooMuchWork,
    /// They differ here, but only a part was run, or an address was not followed.
    Rough(Span),
    /// Data keeps every trial from here.
    Unreached(Span),
    /// The kernel asks for its ids, and no write of it was followed.
    NoWrites,
    /// We did not see this buffer grow with the count of groups.
    NoRoom(Span),
    /// The edited version goes past the end of its local memory here, and the edit may be why.
    Overrun(Span),
    /// An index is kept with the best value so far, and of equal values another may then win.
    Ties(Span),
    /// A loop that works on the same data in every round may then have another number of rounds.
    Repeats(Span),
}

/// The inputs that are tried.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    /// Two whole groups.
    Round,
    /// The last group is partly idle in both versions.
    Ragged,
    /// An input that local memory is sized by divides neither group, as in `slots = ceil(threads / width)`.
    Uneven,
    /// Twice all of a group of several axes, since a tile in its kernel may have an element for each work-item.
    Long,
    /// As large as a group can be, for a size that is itself input.
    Largest,
    /// Enough to meet a cap on the grid.
    Huge,
}

/// One input, and the two versions on it.
struct Case {
    input: Input,
    size: i64,
    choices: [Choice; 2],
    shapes: [Shape; 2],
}

struct Comparison<'a> {
    subject: Subject<'a>,
    versions: Versions,
    plan: Plan,
    conditions: Vec<Term>,
    /// The symbols for what a whole group loads alike, and for all other data.
    loaded: Vec<Term>,
    data: Vec<Term>,
}

pub fn compare(facts: &Facts, instance: &Instance, kernel: &Kernel, device: &Device, lanes: i64) -> Sameness {
    let Some(versions) = facts.resizing.versions else { return Sameness::Same(Vec::new()) };
    let work = &Work(Cell::new(COMPARISON_WORK));
    let setting = Setting { facts, instance, device, lanes, of_kernel: Some(kernel), work };
    let subject = Subject { setting, kernel, narrowest_lanes: lanes };
    let own = facts.terms.all().skip_while(|&(term, _)| term <= kernel.ids.sub_group);
    let own = own.take_while(|&(term, _)| term < kernel.last_term);
    let symbols = Vec::from_iter(
        own.filter(|&(term, node)| matches!(node, Node::Symbol(_)) && facts.terms.value(term).is_none()),
    );
    let from = |wanted| {
        let is_data = |&symbol: &Term| {
            facts.terms.depends(symbol) != Depends::DOUBT
                && !facts.terms.is_counter(symbol)
                && symbol != versions.is_edited
        };
        let terms = symbols.iter().map(|&(term, _)| term).filter(is_data);
        Vec::from_iter(terms.filter(|&symbol| setting.source_of(symbol) == Some(wanted)))
    };
    let roots = [subject.roots(), vec![versions.is_edited]].concat();
    let conditions = subject.conditions_on(&roots);
    let (plan, loaded, data) = (
        Plan::of(&kernel.trace.steps, true),
        from(Source::Loaded),
        [from(Source::Private), from(Source::Data)].concat(),
    );
    let sameness = Comparison { subject, versions, plan, conditions, loaded, data }.over_all_inputs();
    facts.resizing.work.update(|spent| spent + (COMPARISON_WORK - work.left()) / OPERATIONS_IN_A_STEP);
    sameness
}

/// The values of another use of a changed number, before and after, on an input that tells them apart if any does.
pub fn values_of(facts: &Facts, device: &Device, used: OtherUse) -> Option<[i64; 2]> {
    let (work, is_edited) = (&Work(Cell::new(COMPARISON_WORK)), facts.resizing.versions?.is_edited);
    let size = Size { axes: [is_edited; 3], span: used.span, is_passed: false, trail: Vec::new(), makings: Vec::new() };
    let instance = &Instance::new(size.clone(), size);
    let setting = Setting { facts, instance, device, lanes: 1, of_kernel: None, work };
    let symbols = setting.symbols_in([used.value]);
    let on = |size, round| {
        let counters = symbols.iter().filter(|&&symbol| facts.terms.is_counter(symbol));
        let choice = counters.fold(Choice::of(Trial::of(size, true)), |choice, &counter| choice.with(counter, round));
        let [before, after] = [0, 1].map(|it| Values::new(setting, &choice.with(is_edited, it)).number(used.value));
        Some([before?, after?])
    };
    let ragged = (0..4).filter(|_| used.kind == UseKind::Data).map(|halvings| (WORK_ITEMS >> halvings) - 1);
    let differing = ragged.filter_map(|size| on(size, size)).find(|[before, after]| before != after);
    // In a loop's first round, an index is 0 whatever it steps by.
    differing.or_else(|| on(3 * WORK_ITEMS, 1))
}

impl<'a> Comparison<'a> {
    fn over_all_inputs(&self) -> Sameness {
        let (terms, instance) = (&self.subject.facts.terms, self.subject.instance);
        let conditions = Conditions::new(terms, &[&self.conditions[..], &[self.versions.is_original]].concat());
        let is_capped = |&count: &Term| terms.find(count, |_, it| matches!(it, Node::Binary(Op::Min, ..))).is_some();
        let is_resized = instance.block.axes.iter().any(|&axis| terms.depends(axis).contains(Depends::RESIZED));
        let has_inputs = !self.loaded.is_empty() || self.subject.symbols_in(self.subject.roots()).len() > 1;
        let largest = self.first_case(&conditions, Input::Largest, &[4 * WORK_ITEMS, 64, 8], &|_| true);
        let (tile, items) = largest.map_or((WORK_ITEMS, WORK_ITEMS), |Case { shapes: [shape, _], .. }| {
            (shape.sizes.into_iter().fold(1, i64::max), shape.group_items())
        });
        let (mut reached, mut partials) = (vec![false; self.subject.kernel.trace.steps.len()], Vec::new());
        let divisors = self.divisors_of_local_memory();
        let (mut has_shown, has_odd_grid) = (false, Cell::new(false));
        for input in [Input::Round, Input::Ragged, Input::Uneven, Input::Long, Input::Largest, Input::Huge] {
            // The product of several inputs may need each to be small.
            let sizes: &[i64] = match input {
                Input::Round => &[2 * tile, 64, 16, 8],
                Input::Ragged if has_inputs => &[tile + tile / 4 + 5, 37, 11],
                Input::Uneven if !divisors.is_empty() => &[4 * tile],
                Input::Long if has_inputs && items > tile => &[2 * items],
                Input::Largest if !has_shown => &[WORK_ITEMS, 8 * WORK_ITEMS],
                Input::Huge if instance.grid.axes.iter().any(is_capped) => &[1 << 28],
                _ => continue,
            };
            let changes_size = |shapes: &[Shape; 2]| !is_resized || shapes[0].sizes != shapes[1].sizes;
            let suits = |shapes: &[Shape; 2]| {
                let can_be_cut = scale::cut_grids(&mut shapes.clone()).is_some();
                has_odd_grid.set(has_odd_grid.get() || !can_be_cut);
                can_be_cut && (input != Input::Largest || changes_size(shapes))
            };
            let uneven = (input == Input::Uneven).then(|| conditions.pinning(&divisors, UNEVEN));
            let Some(case) = self.first_case(uneven.as_ref().unwrap_or(&conditions), input, sizes, &suits) else {
                continue;
            };
            if input == Input::Ragged && self.counts_on_whole_groups(&case.shapes) {
                continue;
            }
            has_shown |= changes_size(&case.shapes);
            match self.on_one_input(case, &mut reached) {
                Sameness::Same(found) => partials.extend(found),
                other => return other,
            }
        }
        match self.kept_from_by_data(&reached) {
            _ if !has_shown => Sameness::Unknown(if has_odd_grid.get() { Doubt::OddGrid } else { Doubt::NoInput }),
            Some(span) => Sameness::Unknown(Doubt::Unreached(span)),
            None if self.has_lost_its_writes() => Sameness::Unknown(Doubt::NoWrites),
            None => Sameness::Same(partials),
        }
    }

    /// The inputs that a changed number is divided by, for the length of the launch's local memory.
    fn divisors_of_local_memory(&self) -> Vec<Term> {
        let (terms, mut divisors) = (&self.subject.facts.terms, Vec::new());
        terms.walk(self.subject.asked_bytes(), |term, node| {
            if let Node::Binary(Op::Div, _, by) = node
                && terms.depends(term).contains(Depends::RESIZED)
            {
                divisors.extend(self.subject.symbols_in([by]));
            }
            true
        });
        divisors.retain(|&symbol| symbol != self.versions.is_edited && terms.range(symbol).contains(UNEVEN.into()));
        divisors
    }

    /// Whether the original meets all its conditions on some inputs, and the edited version does not.
    fn fails_a_check(&self, choice: &Choice) -> bool {
        let choices = [0, 1].map(|version| choice.with(self.versions.is_edited, version));
        let [mut before, mut after] = choices.each_ref().map(|choice| Values::new(*self.subject, choice));
        let mut conditions = self.conditions.iter().copied();
        conditions.clone().any(|it| (before.number(it), after.number(it)) == (Some(1), Some(0)))
            && conditions.all(|it| before.number(it) != Some(0))
    }

    /// `if (width > THREADS) return;` moves with the number, which only a width between its two values shows.
    fn fails_a_moved_check(&self, choice: &Choice, old_size: i64) -> bool {
        let terms = &self.subject.facts.terms;
        let moved = self.conditions.iter().copied().filter(|&it| terms.depends(it).contains(Depends::RESIZED));
        let is_input = |&symbol: &Term| self.subject.source_of(symbol) == Some(Source::Input);
        let mut inputs = self.subject.symbols_in(moved).into_iter().filter(is_input);
        inputs.any(|input| {
            let mut edges = [old_size, old_size - 1].into_iter().filter(|&it| terms.range(input).contains(it.into()));
            edges.any(|edge| self.fails_a_check(&choice.with(input, edge)))
        })
    }

    /// Two runs that write nothing agree, which tells nothing where `view[i].x = 1` went into a proxy.
    fn has_lost_its_writes(&self) -> bool {
        let kernel = self.subject.kernel;
        let writes =
            |it: &Transfer| matches!(it.action, Action::Store { to: Location::Global(_), .. } | Action::Effect(_));
        kernel.ids_read.intersects(Depends::WORK_ITEM | Depends::GROUP) && !kernel.trace.transfers().any(writes)
    }

    /// The first of some sizes of input on which both versions have a grid that suits.
    fn first_case(
        &self,
        conditions: &Conditions,
        input: Input,
        sizes: &[i64],
        suits: &dyn Fn(&[Shape; 2]) -> bool,
    ) -> Option<Case> {
        sizes.iter().find_map(|&size| {
            let original = Choice::find(*self.subject, Trial::of(size, input != Input::Ragged), conditions)?;
            let choices = [0, 1].map(|version| original.with(self.versions.is_edited, version));
            let shape = |choice| Shape::of(self.subject, &mut Values::new(*self.subject, choice));
            let shapes = [shape(&choices[0])?, shape(&choices[1])?];
            suits(&shapes).then_some(Case { input, size, choices, shapes })
        })
    }

    /// A program whose grid rounds down, or that has no guard but its own padding, takes no ragged input as it is.
    fn counts_on_whole_groups(&self, [before, after]: &[Shape; 2]) -> bool {
        let terms = &self.subject.facts.terms;
        let is_guard = |_, node| {
            let Node::Less(a, b) = node else { return false };
            [(a, b), (b, a)].iter().any(|&(id, bound)| {
                terms.depends(id).intersects(Depends::GROUP) && !terms.depends(bound).intersects(grid::VARYING)
            })
        };
        let mut conditions = self.subject.kernel.trace.transfers().flat_map(|transfer| &transfer.conditions);
        let has_guard = conditions.any(|&condition| terms.find(condition, is_guard).is_some());
        before.counts != after.counts && (after.items() > before.items() || !has_guard)
    }

    fn values<'c>(&self, choice: &'c Choice, (input, size): (Input, i64)) -> Values<'c>
    where
        'a: 'c,
    {
        let mut values = Values::new(*self.subject, choice);
        self.data.iter().for_each(|&symbol| values.set(symbol, Column::unknown(), 0));
        // A row may run from one to another, and either may be loaded first.
        for (position, &symbol) in self.loaded.iter().enumerate() {
            let step = position as i64 % 4;
            let value = size.min(2 * WORK_ITEMS) * if input == Input::Ragged { 4 - step } else { 1 + step };
            let range = self.subject.facts.terms.range(symbol);
            values.set(symbol, Column::same(i128::from(value).clamp(range.low, range.high) as i64, Source::Loaded), 0);
        }
        values
    }

    fn on_one_input(&self, Case { input, size, choices, mut shapes }: Case, reached: &mut [bool]) -> Sameness {
        let (choices, input) = (choices.each_ref(), (input, size));
        let (subject, real_groups) = (self.subject, shapes.each_ref().map(Shape::groups));
        let mut hosts = choices.map(|choice| Values::new(*subject, choice));
        if self.fails_a_check(choices[0]) || self.fails_a_moved_check(choices[0], shapes[0].sizes[0]) {
            return Sameness::Unknown(Doubt::FailsCheck);
        }
        let all_data = distinct([&self.data[..], &self.loaded].concat());
        if flat::is_flat(subject, &shapes, choices.map(|choice| Values::new(*subject, choice)), &all_data) {
            reached.fill(true);
            return Sameness::Same(Vec::new());
        }
        let Some(is_cut) = scale::cut_grids(&mut shapes) else { return Sameness::Unknown(Doubt::OddGrid) };
        scale::cut_loops(subject, &mut shapes, choices.map(|choice| self.values(choice, input)));
        let [before, after] = [0, 1]
            .map(|it| Grid::new(subject, &self.plan, &shapes[it], self.values(choices[it], input), reached).run());
        if subject.work.is_spent() {
            return Sameness::Unknown(Doubt::TooMuchWork);
        }
        let mut contrast = before.footprint.against(&after.footprint, subject.kernel.reads_group_count);
        if let Some(&(span, _)) = contrast.changes.first() {
            // A smaller grid hides the work that the groups beyond it do, unless a group's work is its own.
            let may_be_ours = is_cut && subject.kernel.reads_group_count || subject.kernel.trace.is_rough;
            let is_unfollowed = |&count: &Term| hosts[0].of(count).source > Source::Input;
            let is_doubtful = before.is_rough
                || after.is_rough
                || may_be_ours
                || subject.instance.grid.axes.iter().any(is_unfollowed);
            return if is_doubtful {
                Sameness::Unknown(Doubt::Rough(span))
            } else {
                Sameness::Differs(contrast.changes)
            };
        }
        // An input on which both overrun hides those on which only the shorter array does.
        if let Some(overrun) = after.overruns.iter().find(|it| it.is_resized || !before.overruns.contains(it)) {
            return Sameness::Unknown(Doubt::Overrun(overrun.span));
        }
        if let Some(span) = ties::index_of_the_best(subject, &self.data) {
            return Sameness::Unknown(Doubt::Ties(span));
        }
        if let Some(span) = repeats::loop_over_the_same_data(subject) {
            return Sameness::Unknown(Doubt::Repeats(span));
        }
        contrast.partials.retain(|_| real_groups[0] != real_groups[1]);
        let lacks_room = |partials: &&Partials| {
            let Memory::Allocated(length) = partials.memory else { return true };
            let [before, after] = hosts.each_mut().map(|host| host.number(length).unwrap_or(0));
            after / real_groups[1] < (before / real_groups[0]).clamp(1, 2).min(before.max(1))
        };
        match contrast.partials.iter().find(lacks_room) {
            Some(partials) => Sameness::Unknown(Doubt::NoRoom(partials.span)),
            None => Sameness::Same(contrast.partials),
        }
    }

    /// A transfer that no trial ran, and that other data might lead to.
    fn kept_from_by_data(&self, reached: &[bool]) -> Option<Span> {
        let terms = &self.subject.facts.terms;
        let mut loaded = terms.symbols(&self.loaded);
        let missed = self.subject.kernel.trace.steps.iter().zip(reached).filter(|(_, is_reached)| !**is_reached);
        missed.map(|(step, _)| step).find_map(|step| {
            let Step::Transfer(transfer) = step else { return None };
            let is_shared_out = |&it: &Term| terms.depends(it).intersects(Depends::WORK_ITEM) && loaded.occur_in(it);
            transfer.conditions.iter().any(is_shared_out).then_some(transfer.span)
        })
    }
}
