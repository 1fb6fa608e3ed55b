//! All that the program writes to a global, a member or a static local. It is worked out once, for every reader.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashSet;

use super::job::Goal;
use super::route::Approach;
use super::task::{Observation, Outlook, Seen};
use super::together::{Stores, Turn};
use crate::analysis::eval::Mutable;
use crate::analysis::state::Deferred;
use crate::analysis::trail::Note;
use crate::analysis::value::{Int, Key, Origin, Place, Ty, Value};
use crate::analysis::{Analysis, Interpreter, address};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Interval, Node, Op, Query, Solver, Term, TermMap, Terms};
use crate::facts::{Cause, Reason, UNBOUNDED};
use crate::ir::{At, Initialiser};
use crate::limits::Limit;
use crate::limits::analysis::{ALTERNATIVES, GLOBAL_HOPS, TRAIL_LABELS, WRITER_TOKENS, WRITTEN_TERMS};
use crate::order::Order;
use crate::project::Decl;
use crate::report::Label;
use crate::semantics::{DeclKey, Memo, holds_address, is_field};

/// A variable, the part of it, and how many others are being worked out.
type Question<Variable> = (Variable, Option<At>, Vec<Key>, usize);

#[derive(Default)]
pub struct Writes {
    by_unit: Memo<Question<DeclKey>, Option<Arc<Written>>>,
    /// Units that see the same writers share the answer.
    by_writers: Memo<Question<Vec<usize>>, Option<Arc<Written>>>,
}

pub(super) struct Write<'a> {
    pub value: Int<'a>,
    /// What held when it was written.
    pub conditions: Vec<Term>,
    /// Where it went, if the run can read that again.
    place: Option<Place<'a>>,
    turn: Turn,
}

/// Some values, on terms of their own.
#[derive(Default)]
struct Written {
    terms: Terms,
    causes: TermMap<Cause>,
    values: Vec<(Term, Vec<Label>)>,
    stores: Vec<(Turn, Interval)>,
    /// One of them was chosen by asking whether the device has `double`.
    remembers_fp64: bool,
    /// One of them was chosen by asking how large a group may be.
    heeds_device: bool,
}

fn asks_group_limit(terms: &Terms, roots: &[Term]) -> bool {
    let is_limit = |_, node| matches!(node, Node::Device(Query::WorkGroupSize | Query::WorkItemSize(_)));
    roots.iter().any(|&root| terms.depends(root).contains(Depends::DEVICE) && terms.find(root, is_limit).is_some())
}

impl Written {
    fn copy_into(&self, value: Term, terms: &mut Terms, causes: &mut TermMap<Cause>) -> Term {
        terms.import(&self.terms, value, &mut |old, new| {
            if let Some(&cause) = self.causes.get(old) {
                causes.insert(new, cause);
            }
        })
    }

    /// Keeps each value once, the largest first. One range stands for those past the limit.
    fn condense(&mut self) {
        let mut seen = FxHashSet::default();
        self.values.retain(|&(value, _)| seen.insert(value));
        self.values.order_by(|&(value, _)| Reverse(self.terms.range(value).high));
        let rest = self.values.split_off(self.values.len().min(ALTERNATIVES));
        if let Some(range) = rest.iter().map(|&(value, _)| self.terms.range(value)).reduce(|a, b| a.join(b)) {
            self.values.push((self.terms.symbol(range, Depends::empty()), Vec::new()));
        }
    }
}

impl<'a> Analysis<'a> {
    /// `None` when some writer is out of sight.
    fn written<'s>(&'s self, variable: Origin<'s>, hops: usize) -> Option<Arc<Written>> {
        let Origin { decl, local, path } = variable;
        self.writes.by_unit.get((decl.into(), local, path.to_vec(), hops), || {
            let tokens = |writers: &Vec<Decl>| writers.iter().map(|writer| writer.code().len()).sum::<usize>();
            let writers = self.writers(variable).filter(|writers| tokens(writers) <= WRITER_TOKENS >> (2 * hops))?;
            let items = [decl].iter().chain(&writers).map(|own| address(own.item())).collect();
            self.writes
                .by_writers
                .get((items, local, path.to_vec(), hops), || self.run_writers(variable, &writers, hops).map(Arc::new))
        })
    }

    fn run_writers<'s>(&'s self, variable: Origin<'s>, writers: &[Decl<'s>], hops: usize) -> Option<Written> {
        let items: Vec<Vec<Decl>> = writers.iter().map(|&writer| vec![writer]).collect();
        // One writer that cannot be followed makes the rest of no use.
        let has_failed = AtomicBool::new(false);
        let is_over = || has_failed.load(Ordering::Relaxed) || (self.is_cancelled)();
        let search = Analysis { is_cancelled: &is_over, writes: Arc::clone(&self.writes), ..*self };
        let parts = search.follow(&items, Goal::Writes { variable, hops }, &|run, observations| {
            let written = run.into_written(observations);
            has_failed.fetch_or(written.is_none(), Ordering::Relaxed);
            written
        });
        if is_over() {
            return None;
        }
        let mut all = Written::default();
        for part in parts {
            let part = part.ok().flatten()?;
            all.remembers_fp64 |= part.remembers_fp64;
            all.heeds_device |= part.heeds_device;
            all.stores.extend(&part.stores);
            for (value, labels) in &part.values {
                all.values.push((part.copy_into(*value, &mut all.terms, &mut all.causes), labels.clone()));
            }
        }
        all.condense();
        Some(all)
    }

    /// The items that give a variable a value, its own initialiser among them.
    fn writers<'s>(&'s self, Origin { decl, local, .. }: Origin<'s>) -> Option<Vec<Decl<'s>>> {
        let semantics: &'s crate::semantics::Semantics<'s> = self.semantics;
        if local.is_some() {
            return Some(vec![decl]);
        }
        let mut writers = semantics.writers(decl)?;
        let is_held = writers.iter().any(|&writer| holds_address(writer, decl));
        if is_held || decl.owner().is_some_and(|class| is_field(decl) && semantics.has_unnamed_writes(class)) {
            return None;
        }
        let has_initialiser = !matches!(decl.declared().variable.initialiser, Initialiser::None);
        if has_initialiser || decl.owner().is_none() && !decl.has("extern") {
            writers.insert(0, decl);
        } else if decl.has("extern") && writers.iter().all(|writer| writer.is_function()) {
            return None;
        }
        Some(writers)
    }
}

impl<'a> Interpreter<'a> {
    fn writes_to(&mut self, variable: Origin<'a>) -> Option<Arc<Written>> {
        if variable.local.is_none() && variable.decl.owner().is_some_and(|class| self.types.is_filled_by_list(class)) {
            return None;
        }
        let hops = match self.task.job.goal {
            Goal::Writes { variable: sought, .. }
                if sought.is_same_variable(variable) && sought.path == variable.path =>
            {
                return None;
            }
            Goal::Writes { hops, .. } => Some(hops + 1).filter(|&hops| hops < GLOBAL_HOPS)?,
            _ => 0,
        };
        let path: Vec<Key> =
            variable.path.iter().map(|&key| if matches!(key, Key::Field(_)) { key } else { Key::Pointee }).collect();
        self.analysis.written(Origin { path: self.keep_all(&path), ..variable }, hops)
    }

    pub(super) fn remembers_fp64(&mut self, variable: Origin<'a>) -> bool {
        self.writes_to(variable).is_some_and(|written| written.remembers_fp64)
    }

    pub(super) fn stores_to(&mut self, variable: Origin<'a>) -> Stores {
        let Some(written) = self.writes_to(variable) else { return Stores::default() };
        let has_default = written.values.iter().any(|&(value, _)| !asks_group_limit(&written.terms, &[value]));
        Stores { ranges: written.stores.clone(), is_lowered_to_device: written.heeds_device && has_default }
    }

    /// Any value that is written to a variable, with choices of its own, since two reads need not see the same write.
    pub(super) fn any_written(&mut self, variable: Origin<'a>) -> Option<Int<'a>> {
        let written = self.writes_to(variable)?;
        let (mut joined, mut trail) = (None, None);
        for (value, _) in written.values.iter().rev() {
            let (value, either) =
                (written.copy_into(*value, &mut self.terms, &mut self.facts.causes), self.terms.either());
            joined = Some(joined.map_or(value, |rest| self.terms.select(either, value, rest)));
        }
        let joined = joined?;
        if variable.local.is_none() && self.has_input(joined) && self.semantics.is_limited_elsewhere(variable.decl) {
            self.take_as_checked(joined, Cause { reason: Reason::Memory, span: variable.decl.name_span() });
        }
        let labels: Vec<&Label> = written.values.iter().flat_map(|(_, labels)| labels).take(TRAIL_LABELS).collect();
        for label in labels.into_iter().rev() {
            trail = self.step(
                self.spot(self.decl().at()),
                Note::Told(label.span, self.arena.alloc_str(&label.message)),
                trail,
            );
        }
        Some(Int { term: joined, ty: IntType::UNRESOLVED, trail })
    }

    fn into_written(mut self, observations: Vec<Observation<'a>>) -> Option<Written> {
        let Goal::Writes { variable, .. } = self.task.job.goal else { return None };
        if self.budget.limit_met(Limit::AnalysisWork).is_some() {
            return None;
        }
        self.budget.renew();
        let (mut values, mut stores, mut remembers_fp64, mut heeds_device) = (Vec::new(), Vec::new(), false, false);
        for observation in observations {
            let Seen::Write(Write { value, conditions, turn, .. }) = observation.seen else { continue };
            let is_copy = |origin: &Origin| {
                origin.is_same_variable(variable)
                    && origin.path.len() == variable.path.len()
                    && origin
                        .path
                        .iter()
                        .zip(variable.path)
                        .all(|(own, other)| own == other || !matches!(own, Key::Field(_)))
            };
            if matches!(self.unknowns.deferred(self.terms.bare(value.term)), Some(Deferred::Writes(origin)) if is_copy(origin))
            {
                continue;
            }
            let grounds = [&[value.term], &conditions[..]].concat();
            remembers_fp64 = remembers_fp64 || self.rests_on_fp64(&grounds);
            heeds_device = heeds_device || asks_group_limit(&self.terms, &grounds);
            let deeper = self.settle(&[value.term]);
            let Some(mut solver) = Solver::new(&self.terms, None).assuming(&conditions) else { continue };
            let (held, mut term) = (solver.range(value.term), value.term);
            stores.extend(turn.with_values(solver, term));
            if self.is_too_large_to_copy(term) {
                let cause = Cause { reason: Reason::Memory, span: variable.decl.name_span() };
                term = self.symbol(held, Depends::empty(), cause);
            } else if held.high < Solver::new(&self.terms, None).range(term).high {
                term = self.terms.with_constant(Op::Min, term, held.high);
            }
            values.push((term, self.labels(deeper.into_iter().chain([value.trail]).rev())));
        }
        Some(Written { terms: self.terms, causes: self.facts.causes, values, stores, remembers_fp64, heeds_device })
    }

    /// Each read takes a copy of each value, so members that are set from one another multiply their terms.
    fn is_too_large_to_copy(&self, value: Term) -> bool {
        let mut count = 0;
        self.terms.walk([value], |_, _| {
            count += 1;
            count <= WRITTEN_TERMS
        });
        count > WRITTEN_TERMS
    }

    /// The way from the watched variable to a place, and the way to the part of it that is asked about.
    fn watched(&mut self, place: Place<'a>) -> Option<(&'a [Key], &'a [Key])> {
        let Goal::Writes { variable, .. } = self.task.job.goal else { return None };
        let below = if variable.local.is_none() && is_field(variable.decl) {
            let position = place.path.iter().rposition(|&key| key == Key::Field(variable.name()))?;
            if self.has_other_member(self.with_path(place, &place.path[..position]), variable.decl) {
                return None;
            }
            &place.path[position + 1..]
        } else {
            let is_it = |origin: &Origin| origin.is_same_variable(variable);
            let mut globals = self.globals.mutable().iter().filter(|global| global.place.cell == place.cell);
            let may_be_linked = |own: &Origin| {
                self.semantics.defines(own.decl, variable.decl) || self.semantics.defines(variable.decl, own.decl)
            };
            let is_named = |global: &Mutable| {
                variable.local.is_none()
                    && global.name == Some(variable.name())
                    && global.unknown.origin.is_none_or(may_be_linked)
            };
            globals.find(|global| is_named(global) || global.unknown.origin.is_some_and(is_it)).map(|_| place.path)?
        };
        let is_elsewhere =
            below.iter().zip(variable.path).any(|(a, b)| matches!((a, b), (Key::Field(a), Key::Field(b)) if a != b));
        (!is_elsewhere).then_some((below, variable.path))
    }

    /// Whether an object's member of that name belongs to another class.
    fn has_other_member(&mut self, object: Place<'a>, member: Decl<'a>) -> bool {
        let Ty::Class(class) = self.load(object).ty() else { return false };
        self.field_named(class, member.name()).is_some_and(|own| own.decl.item().scope != member.item().scope)
    }

    /// Observes a store, if the run is looking for the writes to what it is in.
    pub fn watch_write(&mut self, place: Place<'a>, value: Value<'a>) {
        if let Some((below, wanted)) = self.watched(place)
            && let Some(part) = self.written_part(value, wanted.get(below.len()..).unwrap_or_default())
        {
            self.observe_write(part, Some(place).filter(|_| matches!(value, Value::Int(_))));
        }
    }

    /// Likewise for a member of an object that we cannot place, as in `std::get<Config>(choice).threads = 512`.
    pub fn watch_write_by_name(&mut self, name: Atom, value: Value<'a>) {
        let Goal::Writes { variable, .. } = self.task.job.goal else { return };
        if variable.name() != name || variable.local.is_some() || variable.decl.owner().is_none() {
            return;
        }
        if let Some(part) = self.written_part(value, variable.path) {
            self.observe_write(part, None);
        }
    }

    pub fn watch_unseen_write(&mut self, place: Place<'a>, cause: Cause) {
        if self.watched(place).is_some() {
            self.observe_unknown_write(cause);
        }
    }

    pub fn watch_unseen_write_by_name(&mut self, name: Atom, cause: Cause) {
        if matches!(self.task.job.goal, Goal::Writes { variable, .. } if variable.name() == name) {
            self.observe_unknown_write(cause);
        }
    }

    fn observe_unknown_write(&mut self, cause: Cause) {
        let cause = Cause { reason: if cause.reason == Reason::Loop { Reason::Memory } else { cause.reason }, ..cause };
        let term = self.symbol(IntType::I64.range(), Depends::empty(), cause);
        self.observe_write(Int { term, ty: IntType::I64, trail: None }, None);
    }

    /// Observes what the root, a variable, starts as.
    pub(super) fn watch_first_value(&mut self, value: Value<'a>) {
        let (Goal::Writes { variable, .. }, 1) = (self.task.job.goal, self.task.job.level) else { return };
        if let Some(part) = self.written_part(value, variable.path) {
            let span = self.task.job.root.name_span();
            self.task.observe(
                Approach::of_initialiser(span),
                Seen::Write(Write { value: part, conditions: Vec::new(), place: None, turn: Turn::default() }),
                Outlook::Final,
            );
        }
    }

    fn written_part(&mut self, whole: Value<'a>, way: &[Key]) -> Option<Int<'a>> {
        let mut part = whole;
        for &key in way {
            let key = if matches!(key, Key::Field(_)) { key } else { Key::Index(self.terms.counter()) };
            part = self.part(part, key);
        }
        (!matches!(part, Value::Unset(_))).then(|| self.int(part, self.decl().at()))
    }

    /// `threads = atoi(text); if (threads > 256) exit(1);` lets few readers see the input, if any. So where a function
    /// has bounded what it wrote by its end or its next call, only that bound is a witness, and the first value is merely unknown.
    pub fn note_checked_writes(&mut self) {
        let is_on_every_way = self.frame().nesting == 0 && self.state.is_alive();
        if !matches!(self.task.job.goal, Goal::Writes { .. }) || !is_on_every_way {
            return;
        }
        for position in self.frame().first_observation..self.task.observations.len() {
            let Seen::Write(Write { value, conditions, place: Some(place), turn }) =
                &self.task.observations[position].seen
            else {
                continue;
            };
            let most = |this: &Self, term: Term, conditions: &[Term]| {
                let solver = Solver::new(&this.terms, None).assuming(&this.terms.guards_on(&[term], conditions));
                solver.map(|mut solver| solver.range(term).high).filter(|&most| most < UNBOUNDED)
            };
            let (first, place, turn) = (*value, *place, *turn);
            if most(self, first.term, conditions).is_none()
                && let Value::Int(last) = self.load(place)
                && let Some(bound) = most(self, last.term, self.state.path())
            {
                let span = first.trail.map_or(self.decl().name_span(), |step| step.spot.span());
                let unchecked = self.symbol(first.ty.range(), Depends::empty(), Cause { reason: Reason::Memory, span });
                let (held, is_checked) = (self.terms.with_constant(Op::Min, last.term, bound), self.terms.either());
                let value = Int { term: self.terms.select(is_checked, held, unchecked), ..last };
                self.task.observations[position].seen =
                    Seen::Write(Write { value, conditions: Vec::new(), place: None, turn });
            }
        }
    }

    /// All the writes of one function are one site, since each caller's run sees them all.
    fn observe_write(&mut self, written: Int<'a>, place: Option<Place<'a>>) {
        let Some(writer) = self.frames().find(|frame| frame.role != crate::analysis::eval::Role::Helper) else {
            return;
        };
        let span = writer.decl.name_span();
        let store = Some((span, self.task.observed().saturating_sub(writer.first_observation)));
        let Some(approach) = self.approach((span, span), span) else { return };
        let turn = Turn { store, route: approach.lead.map(|_| approach.route), arm: None };
        let is_open = self.may_ask_callers() && self.terms.depends(written.term).contains(Depends::ARGUMENT);
        let seen = Seen::Write(Write { value: written, conditions: self.state.path().to_vec(), place, turn });
        self.task.observe(approach, seen, if is_open { Outlook::Open } else { Outlook::Final });
    }
}
