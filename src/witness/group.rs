//! Runs a kernel's trace for one group, with all its work-items in step.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Subject;
use super::column::{Column, Source, UNKNOWN};
use super::faults::{Fault, Found};
use super::inputs::Choice;
use super::memory::{Memory, Use};
use super::strides::Strides;
use super::values::Values;
use crate::domain::{Depends, Term};
use crate::facts::trace::{Length, Rounds, Step, Stored, Touch, TouchKind, Wait, loop_ends};
use crate::facts::{Gap, Scope};
use crate::limits::witness::{LOOP_WORK, ROUNDS, ROUNDS_ON_DATA};
use crate::source::Span;

/// What is the same for every run of a trace.
pub struct Plan {
    /// For the step that enters a loop, the one that repeats it.
    ends: FxHashMap<usize, usize>,
    /// The conditions on the way to a barrier, which the code takes to be the same for the whole group.
    uniform: FxHashSet<Term>,
    /// The last group may go another way than the first.
    pub differs_by_group: bool,
}

impl Plan {
    pub fn of(steps: &[Step], differs_by_group: bool) -> Self {
        let mut uniform = FxHashSet::default();
        for step in steps {
            if let Step::Wait(wait) = step
                && is_barrier(wait)
            {
                uniform.extend(&wait.conditions);
            }
        }
        Self { ends: loop_ends(steps).collect(), uniform, differs_by_group }
    }

    pub fn end_of(&self, start: usize) -> Option<usize> {
        self.ends.get(&start).copied()
    }

    /// Whether some inputs should be found for a step: a use of local memory, or a second round of a loop that shares it.
    pub fn must_reach(&self, steps: &[Step], position: usize) -> bool {
        let body = self.end_of(position).map_or(&[][..], |end| &steps[position..end]);
        matches!(steps[position], Step::Touch(_))
            || has_barrier(body) && body.iter().any(|step| matches!(step, Step::Touch(_)))
    }
}

fn is_barrier(wait: &Wait) -> bool {
    wait.scope == Scope::Group && wait.span.is_some()
}

fn has_barrier(steps: &[Step]) -> bool {
    steps.iter().any(|step| matches!(step, Step::Wait(wait) if is_barrier(wait)))
}

/// The work-items that get to a step.
#[derive(Clone)]
pub struct Reach {
    pub mask: Column,
    /// The least certain of the conditions that may differ between work-items.
    pub guard: Source,
    /// Likewise of those that limit a local id or a loop, and so may be what keeps an index in its array.
    pub bound: Source,
    /// Each one's own data has kept it in a loop, as in a search for an element that may well be its alone. So it
    /// may be after a ballot has elected it.
    pub is_searching: bool,
}

/// Whether a run got to a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reached {
    No,
    /// That turns on a value which we cannot see.
    Perhaps,
    /// It did, or no inputs would get it there.
    Yes,
}

/// Where a group lies in its launch.
#[derive(Clone, Copy)]
pub struct Position {
    pub sizes: [i64; 3],
    pub counts: [i64; 3],
    pub is_last: bool,
}

impl Position {
    pub fn items(self) -> usize {
        self.sizes.iter().product::<i64>() as usize
    }

    pub fn local_id(self, item: usize, axis: usize) -> i64 {
        item as i64 / self.sizes[..axis].iter().product::<i64>() % self.sizes[axis]
    }
}

pub struct Group<'a> {
    subject: Subject<'a>,
    plan: &'a Plan,
    position: Position,
    pub values: Values<'a>,
    memory: Memory<'a>,
    strides: &'a mut Strides,
    pub found: Vec<Found>,
    /// For each step.
    pub reached: Vec<Reached>,
    pub barriers_met: Vec<Span>,
    /// How many uses of local memory some work-item has made.
    touches: usize,
    /// The group's size is one that we made up, so only what holds for any size counts.
    is_size_guessed: bool,
    /// Some loop was left before its end, so what follows may not be as a real run has it.
    has_skipped: bool,
    /// As [`Reach::is_searching`], of the running round.
    is_searching: bool,
    /// The guesses that are taken to hold. One may be wrong, so it only counts where both uses rest on it.
    guessed: Vec<Term>,
    pub knows_every_barrier: bool,
}

impl<'a> Group<'a> {
    pub fn new(
        subject: Subject<'a>,
        plan: &'a Plan,
        choice: &'a Choice,
        position: Position,
        strides: &'a mut Strides,
    ) -> Self {
        let (mut values, ids, items) = (Values::new(*subject, choice), subject.kernel.ids, position.items());
        let (mut is_size_guessed, is_size_shown) = (false, subject.shows_shape(position.sizes));
        for axis in 0..3 {
            // However the host came by a size, the kernel's ids agree with it.
            for extent in [subject.instance.block.axes[axis], subject.instance.grid.axes[axis]] {
                let mut size = values.of(extent);
                is_size_guessed |=
                    size.source > Source::Input && extent == subject.instance.block.axes[axis] && !is_size_shown;
                size.source = size.source.min(Source::Input);
                values.set(extent, size, 0);
                // Local memory is often sized from the same variable, before its conversion.
                let written = subject.facts.terms.bare(extent);
                let unconverted = values.of(written);
                if is_size_shown && unconverted.uniform() == Some(position.sizes[axis]) {
                    values.set(written, Column::same(position.sizes[axis], unconverted.source.min(Source::Input)), 0);
                }
            }
            let group = if position.is_last { position.counts[axis] - 1 } else { 0 };
            values.set(ids.group[axis], Column::same(group, Source::Code), 0);
            let local = match position.sizes[axis] {
                1 => Column::same(0, Source::Code),
                size if size as usize == items => Column::each(items, Source::Code, |item| item as i64),
                _ => Column::each(items, Source::Code, |item| position.local_id(item, axis)),
            };
            values.set(ids.local[axis], local, 0);
        }
        if subject.kernel.ids_read.intersects(Depends::LANE | Depends::SUB_GROUP_ID) {
            values.set(ids.lane, Column::each(items, Source::Code, |item| item as i64 % subject.lanes), 0);
            values.set(ids.sub_group, Column::each(items, Source::Code, |item| item as i64 / subject.lanes), 0);
        }
        subject.kernel.trace.guesses.iter().for_each(|&guess| values.set(guess, Column::unknown(), 0));
        subject.work.charge(4 * items);
        let memory = Memory::new(subject, position, choice.is_roomy());
        Self {
            subject,
            plan,
            position,
            values,
            memory,
            strides,
            found: Vec::new(),
            barriers_met: Vec::new(),
            reached: vec![Reached::No; subject.kernel.trace.steps.len()],
            touches: 0,
            is_size_guessed,
            has_skipped: false,
            is_searching: false,
            guessed: Vec::new(),
            knows_every_barrier: true,
        }
    }

    /// Takes those of some conditions to hold that we cannot see, and that are the same for all work-items and rounds.
    pub fn take_way(&mut self, conditions: &[Term]) {
        let (terms, guesses) = (&self.subject.facts.terms, &self.subject.kernel.trace.guesses);
        for &condition in conditions {
            let varies = terms.depends(condition).intersects(Depends::WORK_ITEM | Depends::LOOP);
            if !varies && self.values.of(condition).uniform() == Some(UNKNOWN) {
                self.values.assume(condition, 0);
                let tested = terms.without_not(condition);
                self.guessed.extend(guesses.contains(&tested).then_some(condition));
            }
        }
    }

    pub fn run(&mut self) {
        self.run_steps(0..self.subject.kernel.trace.steps.len(), &Column::same(1, Source::Code), 0);
        // A callee that was not read can name CUDA's dynamic bytes, and no other array that has not escaped.
        let is_named = |touch: &Touch| touch.array.length == Length::Dynamic;
        let has_all_uses = self.subject.kernel.unread.is_none_or(|unread| {
            matches!(unread.gap, Gap::Call(_)) && !self.subject.kernel.trace.touches().any(is_named)
        });
        let is_whole = !self.subject.work.is_spent() && has_all_uses;
        // Code is written for powers of two, so a size that we made up shows nothing unless it is one.
        let is_plausible = !self.is_size_guessed || self.position.items().is_power_of_two();
        let in_memory = self.memory.finish(is_whole).into_iter().filter(|_| is_plausible);
        self.found.extend(in_memory.filter(|found| !self.is_size_guessed || matches!(found.fault, Fault::Race(_))));
    }

    fn run_steps(&mut self, mut positions: std::ops::Range<usize>, active: &Column, depth: usize) {
        let steps = &self.subject.kernel.trace.steps;
        // Most steps lie under the same conditions as the one before.
        let mut last: Option<(&[Term], Reach)> = None;
        while let Some(position) = positions.next().filter(|_| !self.subject.work.is_spent()) {
            match &steps[position] {
                Step::Touch(touch) if !self.guessed.iter().all(|guess| touch.conditions.contains(guess)) => {}
                Step::Touch(touch) => {
                    let kept =
                        last.take().filter(|(conditions, _)| *conditions == touch.conditions).map(|(_, reach)| reach);
                    let reach = kept.unwrap_or_else(|| self.reach(&touch.conditions, active, Source::Data));
                    last = Some((&touch.conditions, reach.clone()));
                    self.reached[position] = self.touch(touch, reach).max(self.reached[position]);
                }
                Step::Wait(wait) => self.wait(wait, active),
                Step::Enter
                    if let Some(end) = self.plan.end_of(position)
                        && let Step::Repeat(rounds) = &steps[end] =>
                {
                    self.repeat(rounds, position + 1..end, active, depth + 1);
                    positions.start = end + 1;
                }
                Step::Enter | Step::Repeat(_) | Step::Transfer(_) => {}
            }
        }
    }

    /// The work-items that meet those of some conditions that are no less certain than `loosest`.
    fn reach(&mut self, conditions: &[Term], active: &Column, loosest: Source) -> Reach {
        let mut reach =
            Reach { mask: active.clone(), guard: Source::Code, bound: Source::Code, is_searching: self.is_searching };
        for &condition in conditions {
            let (holds, depends) = (self.values.of(condition), self.subject.facts.terms.depends(condition));
            if !self.plan.uniform.contains(&condition) {
                reach.guard = reach.guard.max(holds.source);
            }
            reach.is_searching |= self.subject.facts.terms.ranks_lanes(condition);
            let limits_index =
                depends.intersects(Depends::WORK_ITEM | Depends::LOOP) && !depends.intersects(Depends::GROUP);
            if limits_index || holds.source > Source::Input {
                reach.bound = reach.bound.max(holds.source);
            }
            if holds.source <= loosest {
                self.subject.work.charge(holds.width().min(reach.mask.width()) / 2 + 1);
                reach.mask = reach.mask.and(&holds);
            }
            if reach.mask.uniform() == Some(0) {
                break;
            }
        }
        reach
    }

    fn touch(&mut self, touch: &'a Touch, reach: Reach) -> Reached {
        if !reach.mask.any(|holds| holds != 0) {
            self.memory.pass_over(touch, reach.mask.source);
            if reach.mask.source >= Source::Loaded
                && let Some(offset) = touch.offset.filter(|_| self.memory.is_never_set(touch))
            {
                self.memory.note_unset(touch, 0, self.values.of(offset).at(0));
            }
            return if reach.mask.source == Source::Code { Reached::Yes } else { Reached::No };
        }
        let offset = touch.offset.map_or_else(Column::unknown, |offset| self.values.of(offset));
        let length = self.subject.bytes_of(touch.array.length);
        let stored =
            if let TouchKind::Write(Stored::Integer(term)) = touch.kind { Some(self.values.of(term)) } else { None };
        let length = match length {
            Some(bytes) => self.values.of(bytes),
            None if self.subject.is_empty(touch.array) => Column::same(0, Source::Code),
            None => Column::unknown(),
        };
        self.touches += 1;
        let reached = if reach.mask.any(|holds| holds == 1) { Reached::Yes } else { Reached::Perhaps };
        self.memory.record(Use { touch, reach, offset, length, stored });
        reached
    }

    /// A barrier that data decides is taken to be reached, since two tests of the same data are two symbols.
    fn wait(&mut self, wait: &Wait, active: &Column) {
        let mask = self.reach(&wait.conditions, active, Source::Private).mask;
        if !mask.any(|holds| holds != 0) {
            return;
        }
        self.barriers_met.extend(wait.span.filter(|span| !self.barriers_met.contains(span)));
        self.memory.wait(wait.scope);
        let is_certain = mask.source <= Source::Loaded && !mask.any(|holds| holds == UNKNOWN);
        self.knows_every_barrier &= is_certain;
        let Some(barrier) = wait.span.filter(|_| is_certain && !self.is_size_guessed && !self.has_skipped) else {
            return;
        };
        let unit = if wait.scope == Scope::Group { mask.width() } else { self.subject.narrowest_lanes as usize };
        let unit_of = |item: usize| item / unit * unit..(item / unit * unit + unit).min(mask.width());
        let is_left_out = |&item: &usize| mask.at(item) == 0 && unit_of(item).any(|other| mask.at(other) == 1);
        if let Some(first) =
            (0..mask.width()).filter(|&item| item == 0 || mask.at(item) != mask.at(item - 1)).find(is_left_out)
        {
            let last = (first..mask.width()).take_while(|&item| mask.at(item) == 0).last().unwrap_or(first);
            let is_false = |&condition: &Term| self.values.of(condition).at(first) == 0;
            let failed = wait.conditions.iter().copied().find(is_false);
            self.found.push(Found {
                fault: Fault::Divergence { barrier, missing: first..=last, failed },
                terms: failed.map_or_else(|| wait.conditions.clone(), |failed| vec![failed]),
            });
        }
    }

    fn repeat(&mut self, rounds: &Rounds, body: std::ops::Range<usize>, outer: &Column, depth: usize) {
        let steps = &self.subject.kernel.trace.steps[body.clone()];
        if let Some(counter) = rounds.counter.filter(|_| !self.is_size_guessed) {
            let by_code = self.reach(&rounds.entry, &Column::same(1, Source::Code), Source::Code).mask;
            let found =
                self.strides.observe(self.subject, &mut self.values, self.position, (rounds, counter), &by_code);
            self.found.extend(found);
        }
        let mut active = self.reach(&rounds.entry, outer, Source::Data).mask;
        let mut state = vec![(rounds.count, Column::same(0, Source::Code))];
        state.extend(
            rounds
                .carried
                .iter()
                .map(|it| (it.symbol, it.first.map_or_else(Column::unknown, |first| self.values.of(first)))),
        );
        let has_barrier = has_barrier(steps);
        let is_idle =
            rounds.carried.is_empty() && !has_barrier && !steps.iter().any(|step| matches!(step, Step::Touch(_)));
        let (mut is_finished, at_start, was_searching) = (false, self.subject.work.left(), self.is_searching);
        for round in 1.. {
            self.values.end_round(depth);
            state.iter().for_each(|(symbol, column)| self.values.set(*symbol, column.clone(), depth));
            let touches = self.touches;
            self.is_searching = was_searching || round > 1 && !has_barrier && active.source >= Source::Private;
            self.run_steps(body.clone(), &active, depth);
            self.is_searching = was_searching;
            if round > 1 && self.touches > touches {
                self.reached[body.start - 1] = Reached::Yes;
            }
            active = match &rounds.goes_on {
                Some(conditions) => self.reach(conditions, &active, Source::Data).mask,
                None => Column::same(0, Source::Code),
            };
            is_finished = !active.any(|holds| holds != 0);
            // Two rounds show what one hands to the next.
            let most = match active.source {
                _ if is_idle => 1,
                _ if at_start - self.subject.work.left() > LOOP_WORK => 2,
                Source::Host | Source::Loaded | Source::Private | Source::Data if rounds.carried.is_empty() => {
                    ROUNDS_ON_DATA
                }
                Source::Input if has_barrier && rounds.carried.is_empty() => ROUNDS_ON_DATA,
                _ => ROUNDS,
            };
            if is_finished || round >= most || !active.any(|holds| holds == 1) || self.subject.work.is_spent() {
                break;
            }
            advance(&mut self.values, rounds, &mut state, &active);
        }
        self.values.end_round(depth);
        // How often it ran is as certain as its test.
        for (symbol, mut column) in state {
            column.source = column.source.max(active.source);
            self.values.set(symbol, if is_finished { column } else { Column::unknown() }, depth - 1);
        }
        if !is_finished {
            self.cut_short(rounds, steps, depth - 1);
            self.knows_every_barrier &= !steps.iter().any(|step| matches!(step, Step::Wait(_)));
            self.has_skipped |= rounds.goes_on.as_ref().is_some_and(|conditions| conditions.len() > 1);
        }
    }

    /// Goes on as if a loop had run to its end.
    fn cut_short(&mut self, rounds: &Rounds, steps: &'a [Step], depth: usize) {
        if let Some(ends) = rounds.ends {
            self.values.assume(ends, depth);
        }
        // Under `if (round != last)` a use is always followed by the barriers of another round.
        let terms = &self.subject.facts.terms;
        let picks_rounds = |&condition: &Term| {
            !terms.depends(condition).intersects(Depends::WORK_ITEM) && terms.mentions(condition, rounds.count)
        };
        let own_conditions = rounds.entry.len() + 1;
        let mut tail = steps.iter().rev().take_while(|step| !matches!(step, Step::Wait(_)));
        let may_end_otherwise = tail
            .any(|step| matches!(step, Step::Touch(it) if it.conditions.iter().skip(own_conditions).any(picks_rounds)));
        for step in steps {
            match step {
                Step::Touch(touch) => self.memory.pass_over(touch, Source::Data),
                Step::Wait(wait) if may_end_otherwise || wait.conditions.len() > own_conditions => {
                    self.memory.wait(wait.scope)
                }
                _ => {}
            }
        }
    }
}

/// Takes a loop's symbols into its next round. A work-item that has left the loop keeps the values that it left with.
pub fn advance(values: &mut Values, rounds: &Rounds, state: &mut [(Term, Column)], active: &Column) {
    let goes_on = if active.any(|holds| holds != 1) { active.clone() } else { Column::same(1, Source::Code) };
    let counted = state[0].1.map(|count| Some(count + 1));
    let next = Vec::from_iter([counted].into_iter().chain(rounds.carried.iter().map(|it| values.of(it.next))));
    for ((_, column), next) in state.iter_mut().zip(next) {
        let source = next.source;
        *column = goes_on.choose(&next, column);
        column.source = source;
        values.charge(column.width());
    }
}
