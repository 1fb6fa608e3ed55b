//! All that the program writes to a global, a member or a static local. It is worked out once, for every reader.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashSet;

use super::job::Goal;
use super::task::{Observation, Seen};
use super::together::{Stores, Turn};
use super::watch::Write;
use crate::analysis::state::Deferred;
use crate::analysis::trail::Note;
use crate::analysis::value::{Int, Key, Origin};
use crate::analysis::{Analysis, Interpreter, address};
use crate::domain::{Depends, IntType, Interval, Node, Op, Query, Solver, Term, TermMap, Terms};
use crate::facts::{Cause, Reason};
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

/// Each read takes a copy of each value, so members that are set from one another multiply their terms.
fn terms_to_copy(terms: &Terms, value: Term) -> usize {
    let mut count = 0;
    terms.walk([value], |term, _| {
        let is_open = terms.value(term).is_none();
        count += usize::from(is_open);
        is_open && count <= WRITTEN_TERMS
    });
    count
}

impl Written {
    fn copy_into(&self, value: Term, terms: &mut Terms, causes: &mut TermMap<Cause>) -> Term {
        terms.import(&self.terms, value, &mut |old, new| {
            if let Some(&cause) = self.causes.get(old) {
                causes.insert(new, cause);
            }
        })
    }

    /// Keeps each value once, the largest first. One range stands for those past the limits.
    fn condense(&mut self, cause: Cause) {
        let mut seen = FxHashSet::default();
        self.values.retain(|&(value, _)| seen.insert(value));
        self.values.order_by(|&(value, _)| Reverse(self.terms.range(value).high));
        let mut room = WRITTEN_TERMS;
        let is_too_large = |&mut (value, _): &mut (Term, _)| {
            let left = room.checked_sub(terms_to_copy(&self.terms, value));
            room = left.unwrap_or(room);
            left.is_none()
        };
        let mut rest = Vec::from_iter(self.values.extract_if(.., is_too_large));
        rest.extend(self.values.drain(self.values.len().min(ALTERNATIVES)..));
        let ranges = rest.iter().map(|&(value, _)| Solver::new(&self.terms, None).range(value));
        if let Some(range) = ranges.reduce(|a, b| a.join(b)) {
            let others = self.terms.symbol(range, Depends::empty());
            self.causes.insert(others, cause);
            self.values.push((others, Vec::new()));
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
        all.condense(Cause { reason: Reason::Memory, span: variable.decl.name_span() });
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
        // 0, 1 and -1 only say that the device has yet to be asked.
        let is_default = |value| written.terms.range(value).high > 1 && !asks_group_limit(&written.terms, &[value]);
        let has_default = written.values.iter().any(|&(value, _)| is_default(value));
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
            let told = self.keep((label.span, &*self.arena.alloc_str(&label.message)));
            trail = self.step(self.spot(self.decl().at()), Note::Told(told), trail);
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
            if terms_to_copy(&self.terms, term) > WRITTEN_TERMS {
                let cause = Cause { reason: Reason::Memory, span: variable.decl.name_span() };
                term = self.symbol(held, Depends::empty(), cause);
            } else if held.high < Solver::new(&self.terms, None).range(term).high {
                term = self.terms.with_constant(Op::Min, term, held.high);
            }
            values.push((term, self.labels(deeper.into_iter().chain([value.trail]).rev())));
        }
        Some(Written { terms: self.terms, causes: self.facts.causes, values, stores, remembers_fp64, heeds_device })
    }
}
