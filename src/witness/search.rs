//! Which inputs a kernel is tried with, and what a fault that they show rests on.

use super::column::Source;
use super::demands::Conditions;
use super::faults::{Fault, Found};
use super::group::{Group, Plan, Position, Reached};
use super::inputs::{Choice, TRIALS};
use super::strides::{self, Strides};
use super::values::Values;
use super::{Input, Search, Subject, Witness};
use crate::domain::{Depends, Interval, Node, Term};
use crate::facts::Reason;
use crate::facts::trace::{Length, LocalArray, Step, Touch};
use crate::limits::witness::{ARRAY_CELLS, LISTED_SIZES, STEERED_TRIES};

/// A use of local memory that a try is to get to.
#[derive(Clone, Copy, PartialEq)]
struct Aim<'a> {
    way: &'a [Term],
    /// The counter of a loop around it, whose second round is meant.
    repeated: Option<Term>,
}

/// What the tries of one instance have shown so far.
struct Tries<'a> {
    subject: Subject<'a>,
    plan: Plan,
    /// For each step.
    reached: Vec<Reached>,
    earlier_aims: Vec<Aim<'a>>,
    search: Search,
}

impl<'a> Tries<'a> {
    fn aim_at(&self, position: usize) -> Option<Aim<'a>> {
        let steps = &self.subject.kernel.trace.steps;
        let end = self.plan.end_of(position).unwrap_or(position);
        let touch =
            steps[position..=end].iter().find_map(|step| if let Step::Touch(it) = step { Some(it) } else { None })?;
        let repeated = if let Step::Repeat(rounds) = &steps[end] { Some(rounds.count) } else { None };
        Some(Aim { way: &touch.conditions, repeated })
    }

    /// The first step that has come no further, and that no try has aimed for.
    fn next_aim(&mut self, so_far: Reached) -> Option<Aim<'a>> {
        let positions = (0..self.reached.len()).filter(|&position| self.reached[position] == so_far);
        let aim =
            positions.filter_map(|position| self.aim_at(position)).find(|aim| !self.earlier_aims.contains(aim))?;
        self.earlier_aims.push(aim);
        Some(aim)
    }

    /// A search that needs no other input is exhaustive once each of a list of sizes has been run.
    fn run_each_size(&mut self, like: &Choice, launch: &Conditions, sizes: &[i64]) {
        let is_cleared = |&items: &i64| {
            let Some(choice) = like.with_items(*self.subject, launch, items) else { return false };
            self.run(&choice, None);
            self.search.is_exhaustive
        };
        self.search.is_exhaustive = sizes.iter().all(is_cleared);
    }

    /// Runs the first and the last group, and returns the least certain thing that they looked at. On a `blind_way`
    /// other sizes may be off, so only a race counts.
    fn run(&mut self, choice: &Choice, blind_way: Option<&[Term]>) -> Source {
        let subject = self.subject;
        let mut host = Values::new(*subject, choice);
        let [sizes, counts] = [&subject.instance.block, &subject.instance.grid]
            .map(|size| size.axes.map(|axis| host.number(axis).unwrap_or(1)));
        let (mut strides, mut loosest, mut is_whole) = (Strides::default(), host.loosest, subject.kernel.is_complete());
        let ends: &[bool] = if counts != [1; 3] && self.plan.differs_by_group { &[false, true] } else { &[false] };
        let mut met_by_first = None;
        for &is_last in ends.iter().take_while(|_| !subject.work.is_spent()) {
            let position = Position { sizes, counts, is_last };
            let mut group = Group::new(subject, &self.plan, choice, position, &mut strides);
            group.take_way(&subject.facts.terms.conjuncts(blind_way.unwrap_or_default()));
            group.run();
            (loosest, is_whole) = (loosest.max(group.values.loosest), is_whole && group.knows_every_barrier);
            // Where the last group meets other barriers than the first, one between them may be split.
            is_whole &= *met_by_first.get_or_insert_with(|| group.barriers_met.clone()) == group.barriers_met;
            self.reached.iter_mut().zip(group.reached).for_each(|(earlier, now)| *earlier = now.max(*earlier));
            for found in group.found.into_iter().filter(|it| blind_way.is_none() || matches!(it.fault, Fault::Race(_)))
            {
                if self.search.witnesses.iter().all(|known| known.fault.identity() != found.fault.identity()) {
                    self.search.witnesses.push(subject.witness(found, choice, position));
                }
            }
        }
        if blind_way.is_none() {
            self.search.is_exhaustive = loosest == Source::Code && is_whole && !subject.work.is_spent();
        }
        loosest
    }
}

impl Subject<'_> {
    /// The sizes of a group that is one of a few constants, where what chooses among them decides nothing else.
    fn listed_sizes(self, roots: &[Term]) -> Option<Vec<i64>> {
        let (terms, axes) = (&self.facts.terms, self.instance.block.axes);
        let cases = self.facts.block_cases(self.instance, self.device);
        if !(2..=LISTED_SIZES).contains(&cases.len()) || axes[1..].iter().any(|&axis| terms.value(axis) != Some(1)) {
            return None;
        }
        let (choosers, mut decides_more) = (self.symbols_in(axes), false);
        terms.walk(roots.iter().copied(), |term, _| {
            let is_size = terms.bare(term) == terms.bare(axes[0]);
            decides_more |= choosers.contains(&term);
            !is_size
        });
        cases.iter().map(|case| i64::try_from(case.product.value()?).ok().filter(|_| !decides_more)).collect()
    }

    fn is_worth_trying(self) -> bool {
        self.kernel.trace.touches().next().is_some()
            || self.kernel.barriers().any(|barrier| !barrier.controls.is_empty())
            || self.kernel.trace.loops().any(|rounds| strides::is_in_doubt(self, rounds))
    }

    /// The size of an array of local memory, where we have it.
    pub(super) fn bytes_of(self, length: Length) -> Option<Term> {
        match (length, &self.instance.local_memory[..]) {
            (Length::Bytes(bytes), _) => Some(bytes),
            (Length::Dynamic, [only]) => only.bytes,
            _ => None,
        }
    }

    /// `extern __shared__` under a launch that gives it no bytes.
    pub(super) fn is_empty(self, array: LocalArray) -> bool {
        array.length == Length::Dynamic && self.instance.has_no_dynamic_bytes
    }

    /// Whether the host holds each input behind a use to a small limit of its own, which says that they get there.
    pub(super) fn has_checked_inputs(self, touch: &Touch) -> bool {
        let symbols = self.symbols_in(touch.conditions.iter().copied().chain(touch.offset));
        let is_checked = |input: Term| {
            self.facts.cause_of(input).is_some_and(|cause| cause.reason.is_input())
                && self.facts.most_admitted(self.instance, input).is_some_and(|most| most <= ARRAY_CELLS.into())
                && self.facts.is_checked_apart(self.instance, input)
        };
        let is_chosen = |&symbol: &Term| symbol < self.kernel.ids.local[0] && !self.facts.terms.is_counter(symbol);
        let mut inputs = symbols.into_iter().filter(is_chosen).peekable();
        inputs.peek().is_some() && inputs.all(is_checked)
    }

    /// The terms that decide what the launch does.
    pub(super) fn roots(self) -> Vec<Term> {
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

    /// The launch's conditions that bear on some terms.
    pub(super) fn conditions_on(self, roots: &[Term]) -> Vec<Term> {
        let mut conditions = self.facts.terms.guards_on(roots, &self.instance.conditions);
        conditions.retain(|&condition| !self.ends_loop(condition));
        conditions.extend(self.instance.together.as_ref().map(|together| together.any));
        conditions
    }

    /// That a loop has ended says nothing of the inputs.
    pub(super) fn ends_loop(self, condition: Term) -> bool {
        let terms = &self.facts.terms;
        matches!(terms.node(condition), Node::Not(test) if terms.find(test, |term, _| terms.is_counter(term)).is_some())
    }

    /// Changes a choice so that the first work-item gets there.
    fn steered(self, choice: Choice, launch: &Conditions, Aim { way, repeated }: Aim) -> Choice {
        let (terms, ids) = (&self.facts.terms, self.kernel.ids);
        let is_carried = |&symbol: &Term| terms.depends(symbol).contains(Depends::LOOP) && !terms.is_counter(symbol);
        let mut guards = terms.conjuncts(way);
        guards.retain(|&guard| !self.ends_loop(guard) && !self.symbols_in([guard]).iter().any(is_carried));
        let is_set_by_run =
            |symbol: &Term| (ids.local[0]..=ids.sub_group).contains(symbol) || terms.is_counter(*symbol);
        let fixed = self.symbols_in(guards.iter().copied()).into_iter().filter(is_set_by_run);
        let fixed = Vec::from_iter(fixed.map(|symbol| (symbol, i64::from(Some(symbol) == repeated))));
        choice.towards(*self, launch, &guards, &fixed)
    }

    pub(super) fn search(self) -> Search {
        if !self.is_worth_trying() {
            return Search::default();
        }
        let (terms, steps, roots) = (&self.facts.terms, &self.kernel.trace.steps, self.roots());
        let plan = Plan::of(steps, roots.iter().any(|&root| terms.depends(root).intersects(Depends::GROUP)));
        let conditions = self.conditions_on(&roots);
        let at_first = |position| if plan.must_reach(steps, position) { Reached::No } else { Reached::Yes };
        let launch = Conditions::new(terms, &conditions).with_likely_shape();
        let reached = (0..steps.len()).map(at_first).collect();
        let mut tries = Tries { subject: self, plan, reached, earlier_aims: Vec::new(), search: Search::default() };
        let seeks_divergence = self.kernel.barriers().any(|barrier| !barrier.controls.is_empty());
        let mut tried = Vec::new();
        for choice in TRIALS.into_iter().filter_map(|trial| Choice::find(*self, trial, &launch)) {
            let loosest = tries.run(&choice, None);
            tried.push(choice);
            // Other inputs are for other ways through the kernel, or for another edge of its grid.
            let is_covered = loosest == Source::Code || !tries.reached.contains(&Reached::No) && !seeks_divergence;
            if is_covered || self.work.is_spent() {
                break;
            }
        }
        if seeks_divergence
            && !tries.search.is_exhaustive
            && let Some((first, sizes)) = tried.first().zip(self.listed_sizes(&roots))
        {
            tries.run_each_size(first, &launch, &sizes);
        }
        // An undecided overload or `#if` hides a way too, which is real for some types or some device.
        for so_far in [Reached::No, Reached::Perhaps] {
            for choice in tried.iter().cycle().take(STEERED_TRIES).take_while(|_| !self.work.is_spent()) {
                let Some(aim) = tries.next_aim(so_far) else { break };
                let blind_way = Some(aim.way).filter(|_| so_far == Reached::Perhaps);
                tries.run(&self.steered(choice.clone(), &launch, aim), blind_way);
            }
        }
        tries.search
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
            let is_size = self.facts.terms.range(symbol) != Interval::BOOLEAN || cause.reason.is_from_outside_caller();
            let is_part = !self.facts.terms.depends(symbol).contains(Depends::ARGUMENT);
            let value = choice.value_of(*self, symbol).uniform().filter(|_| is_size)?;
            let member = self.facts.members.get(symbol).filter(|it| !it.is_of_stub).map(|it| it.name);
            Some(Input { cause: *cause, is_part, member, value, is_passed_over: !in_play.contains(&symbol) })
        };
        let is_data = |symbol: &Term| {
            self.facts.causes.get(*symbol).is_none_or(|cause| !cause.reason.is_input() && cause.reason != Reason::Loop)
        };
        // We chose `1 << int(log2(n))` apart from `n`, so the two may not go together.
        let is_rounded = |symbol: &Term| self.facts.causes.get(*symbol).is_some_and(|it| it.reason == Reason::Float);
        let names_inputs = !self.symbols_in(self.instance.block.axes).iter().any(is_rounded);
        let inputs = symbols.iter().filter(|_| names_inputs).filter_map(input).collect();
        let rests_on_data = symbols.iter().any(is_data);
        let in_grid = self.symbols_in(self.instance.grid.axes);
        let is_loaded = |symbol: &Term| {
            self.facts
                .causes
                .get(*symbol)
                .is_some_and(|cause| cause.reason == Reason::Memory || cause.reason.is_from_unseen_caller())
        };
        let is_data_free =
            symbols.iter().all(|symbol| !is_data(symbol) || is_loaded(symbol) || in_grid.contains(symbol));
        Witness { fault: found.fault, inputs, work_items: position.items(), rests_on_data, is_data_free }
    }
}
