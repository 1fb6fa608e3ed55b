//! Loops. A short or geometric one is unrolled; any other is run once, from a state that stands for every round.

use super::Method;
use crate::analysis::Interpreter;
use crate::analysis::state::{Mark, Outcome, Progress, Target, Widening, Writer};
use crate::analysis::value::{Class, Int, Key, Operand, Place, Ty, Value};
use crate::domain::{Depends, Op, Overflow, Term};
use crate::facts::trace::Rounds;
use crate::facts::{ControlKind, Event, Reason, Repetition};
use crate::ir::{Counter, Loop};
use crate::limits::analysis::{SHORT_LOOP_TOKENS, WIDENING_PASSES};
use crate::project::Decl;

/// A loop that is being run.
#[derive(Clone, Copy)]
pub(super) struct Running<'a> {
    pub code: &'a Loop,
    /// Where it started.
    pub mark: Mark,
    /// What a range-based `for` goes over.
    pub range: Option<Operand<'a>>,
}

/// What stands for a cell in every round.
struct Carried<'a> {
    cell: u32,
    value: Value<'a>,
    step: Option<Term>,
}

#[derive(PartialEq)]
enum Coverage {
    /// Each round that there can be was run.
    EachRound,
    /// One was run that stands for them all.
    AnyRound,
}

struct Summary<'a> {
    carried: Vec<Carried<'a>>,
    widening: Widening,
    /// The symbol for how many rounds have been run.
    rounds: Term,
    /// The start and the step of its counter.
    counter: Option<(Term, Term)>,
}

fn holds_no_integer(ty: Ty) -> bool {
    match ty {
        Ty::Array(element, _) => holds_no_integer(*element),
        _ => matches!(ty, Ty::Float(_) | Ty::Library(_) | Ty::Open(_)),
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn repeat(&mut self, code: &'a Loop) {
        if self.passes_over_loop(code, self.state.mark()) {
            return;
        }
        self.note_loop(code.head);
        let range = code.each.as_ref().map(|(_, range)| self.operand(range));
        let (start, scope) = (self.progress(), self.scope());
        let (running, mut outcomes) = (Running { code, mark: start.mark, range }, Vec::new());
        let run = |this: &mut Self| {
            this.unroll(running, &mut outcomes);
            if !this.state.is_alive() || this.budget.is_spent() {
                return Coverage::EachRound;
            }
            let (leaving, coverage) = this.summarise(running);
            outcomes.extend(leaving);
            coverage
        };
        let coverage = self.with_target(Target::Break, start.mark, |this| this.nested(run));
        self.forget_scope(scope);
        self.carry_exits_round(start.exits, start.events);
        outcomes.extend(self.state.arrivals(Target::Break, start.exits));
        // How a loop of many rounds ends says little, and its conditions would slow every later question.
        let is_plain = outcomes.len() == 1 && outcomes[0].changes.is_empty() && coverage == Coverage::AnyRound;
        self.join(start.mark, outcomes);
        if is_plain {
            self.state.rewind(start.mark);
        }
    }

    /// Tests the condition, and returns the outcome of leaving here.
    fn test(&mut self, Running { code, mark, .. }: Running<'a>) -> Option<Outcome<'a>> {
        let (condition, at) = match (&code.condition, &code.each) {
            (Some(test), _) => (self.full_condition(|this| this.loop_condition(test)), test.at),
            (None, Some(_)) => (self.terms.either(), code.head),
            (None, None) => return None,
        };
        self.note_host_loop(code, condition);
        let before = self.state.mark();
        let (fails, was_alive) = (self.terms.not(condition), self.state.is_alive());
        self.assume(fails);
        let leaving = self.outcome(mark, Value::Void);
        self.state.rewind(before);
        self.state.set_alive(was_alive);
        self.enter(condition, at, ControlKind::Loop);
        leaving
    }

    pub(super) fn round(&mut self, running: Running<'a>) -> Option<Outcome<'a>> {
        let code = running.code;
        let leaving = if code.tests_first { self.test(running) } else { None };
        let element = running.range.map(|range| self.any_element_of(range));
        self.run_body_once(code, element);
        if let Some(step) = code.step.as_ref().filter(|_| self.state.is_alive()) {
            self.value(step);
        }
        if code.tests_first || !self.state.is_alive() { leaving } else { self.test(running) }
    }

    fn any_element_of(&mut self, range: Operand<'a>) -> Operand<'a> {
        let index = self.terms.counter();
        if let Ty::Class(class) = range.value.ty() {
            if let Some(element) = self.element_between_ends(range, class, index) {
                return self.lvalue(element, range.at);
            }
            // Its iterators may lead anywhere in it.
            let cause = self.cause(Reason::Memory, range.at);
            range.place.into_iter().for_each(|place| self.doubt(place, cause));
            if self.is_view(range.value) {
                self.hand_over(range.value, cause);
            }
            return self.unknown(Ty::Unknown, cause.reason, range.at).at(range.at);
        }
        // The elements of a local accessor are not followed from here.
        if let Ty::Library(_) = range.value.ty() {
            self.let_local_escape(range.value);
        }
        // One of a type that we do not know may be a view, whose elements lie elsewhere.
        let may_be_view = match range.value {
            Value::Unknown(opaque) => matches!(opaque.ty, Ty::Unknown) || opaque.ty.library_name() == "span",
            other => matches!(other, Value::Pointer(_)),
        };
        if may_be_view && let Some(viewed) = self.pointee(range.value, index) {
            return self.lvalue(viewed, range.at);
        }
        let range = range.place.map_or(range, |place| self.lvalue(place, range.at));
        self.part_of(range, Key::Index(index), range.at)
    }

    /// An element of a class whose iterators are pointers into one array.
    fn element_between_ends(&mut self, range: Operand<'a>, class: &'a Class<'a>, index: Term) -> Option<Place<'a>> {
        let gives_pointer = |decl: &Decl| decl.is_function() && decl.declared().signature.returns.pointers > 0;
        let [first, last] = ["begin", "end"].map(|name| {
            self.members(class, name.into()).filter(|(overloads, _)| overloads.iter().all(gives_pointer))?;
            Some(self.call_method(range, Method::named(name), &[], range.at).value)
        });
        let Value::Int(length) = self.distance(first?, last?)? else { return None };
        let is_inside = self.terms.less(index, length.term);
        self.assume(is_inside);
        self.pointee(first?, index)
    }

    pub(super) fn run_body_once(&mut self, code: &'a Loop, element: Option<Operand<'a>>) {
        let (mark, first_exit, scope) = (self.state.mark(), self.state.exits().len(), self.scope());
        if let Some(((variable, _), element)) = code.each.as_ref().zip(element) {
            let (ty, marks) = self.ty_and_marks(&variable.ty);
            self.bind_operand(variable, ty, marks, element);
        }
        self.with_target(Target::Continue, mark, |this| this.block(std::slice::from_ref(&code.body)));
        self.forget_scope(scope);
        self.land(Target::Continue, mark, first_exit, Value::Void);
    }

    /// Runs one round from a state that holds in all of them, widening that state until the round keeps to it.
    fn summarise(&mut self, running: Running<'a>) -> (Option<Outcome<'a>>, Coverage) {
        let mut summary = self.first_guess(running);
        let (start, reads) = (self.progress(), self.unknowns.reads());
        for pass in 0.. {
            summary.carried.iter().for_each(|carried| self.state.set(carried.cell, carried.value));
            let (head, escaped) = (self.state.mark(), self.state.escaped_before(start.mark));
            let entry = self.kernel_conditions();
            self.enter_loop();
            let mut leaving = self.round(running);
            let Some(end) = self.outcome(head, Value::Void) else {
                self.trace_rounds(&summary, entry, None, leaving.as_ref());
                return (leaving, Coverage::EachRound);
            };
            self.state.rewind(head);
            let is_last = pass >= self.budget.scaled(WIDENING_PASSES);
            let (is_stable, overwritten) = self.widen_round(&end, &mut summary, start, reads, is_last);
            if is_stable && self.state.escaped_before(start.mark) == escaped || self.budget.is_spent() {
                leaving.iter_mut().for_each(|outcome| outcome.amend(&overwritten));
                self.state.amend_exits(start.exits, &overwritten);
                self.trace_rounds(&summary, entry, Some(end.conditions), leaving.as_ref());
                return (leaving, Coverage::AnyRound);
            }
            self.discard(start);
        }
        (None, Coverage::AnyRound)
    }

    fn trace_rounds(
        &mut self,
        summary: &Summary<'a>,
        entry: Vec<Term>,
        goes_on: Option<Vec<Term>>,
        leaving: Option<&Outcome<'a>>,
    ) {
        if self.is_on_device() {
            let (carried, ends) =
                (self.carried_by(&summary.widening), leaving.and_then(|last| last.conditions.last().copied()));
            let (head, count, counter) = (summary.widening.cause.span, summary.rounds, summary.counter);
            self.leave_loop(Rounds { head, count, carried, entry, goes_on, ends, counter });
        }
    }

    /// Takes the end of a round into a summary. Returns whether the summary held already, and the new values of the
    /// cells that the round cannot have been misled by.
    fn widen_round(
        &mut self,
        end: &Outcome<'a>,
        summary: &mut Summary<'a>,
        start: Progress,
        reads: usize,
        is_last: bool,
    ) -> (bool, Vec<(u32, Value<'a>)>) {
        let (mut is_stable, mut overwritten, cause) = (true, Vec::new(), summary.widening.cause);
        for &(cell, new) in end.changes.iter().filter(|&&(cell, _)| start.mark.has_cell(cell)) {
            let old = self.state.get(cell);
            let step = summary.carried.iter().find(|carried| carried.cell == cell).and_then(|carried| carried.step);
            if step.is_some_and(|step| self.advanced_by(old, new, step)) {
                continue;
            }
            let was_unknown = matches!(old, Value::Unknown(opaque)
                if !matches!(opaque.ty, Ty::Class(_) | Ty::Dim3 | Ty::Range(_)) && (self.is_on_device() || !self.unknowns.was_read(opaque, reads)));
            // A kernel's floats decide nothing.
            if was_unknown || self.is_on_device() && holds_no_integer(old.ty()) {
                self.lose_track(new);
                overwritten.push((cell, self.forgotten(old, cause, Writer::Project)));
                continue;
            }
            let before_loop = if step.is_some() { self.state.value_at(start.mark, cell) } else { old };
            let widened = match self.widen(before_loop, new, &end.conditions, &mut summary.widening) {
                Value::Record(_) if is_last => self.forgotten_in_loop(old, new, cause),
                widened => widened,
            };
            if !widened.is(old) {
                is_stable = false;
                summary.carried.retain(|carried| carried.cell != cell);
                summary.carried.push(Carried { cell, value: widened, step: None });
            }
        }
        (is_stable, overwritten)
    }

    /// A caller's run may unroll a loop whose end it gives, and so know what the loop computes.
    fn given_end(&mut self, Running { code, range, .. }: Running<'a>) -> Depends {
        let end = match (range, &code.condition) {
            _ if self.is_on_device() || code.at.tokens().len() > SHORT_LOOP_TOKENS => return Depends::empty(),
            (Some(range), _) => range.value,
            (None, Some(test)) => self.unevaluated(|this| this.value(test)),
            (None, None) => Value::Void,
        };
        self.depends(end) & Depends::PARAMETER
    }

    fn first_guess(&mut self, running: Running<'a>) -> Summary<'a> {
        let (repetition, given_end) = (running.code, self.given_end(running));
        let widening = Widening::new(self.cause(Reason::Loop, repetition.head), given_end);
        let rounds = self.terms.counter();
        let mut summary = Summary { carried: Vec::new(), widening, rounds, counter: None };
        self.facts.causes.insert(rounds, summary.widening.cause);
        for name in repetition.uses().reassigned() {
            let Some(cell) = self
                .local(name)
                .filter(|&place| place.path.is_empty() && self.choices(place).is_none())
                .map(|place| place.cell)
            else {
                continue;
            };
            let old = self.state.get(cell);
            let step = repetition
                .counters
                .iter()
                .find(|counter| counter.name == name)
                .and_then(|counter| self.step_of(counter));
            let value = match (old, step) {
                (Value::Int(first), Some(step)) => {
                    summary.counter = summary.counter.or(Some((first.term, step)));
                    let travelled = self.terms.binary(Op::Mul, step, rounds);
                    let reached = self.terms.binary(Op::Add, first.term, travelled);
                    Value::Int(Int { term: self.terms.fit(reached, first.ty, Overflow::Undefined), ..first })
                }
                _ => self.carried_unknown(old, &mut summary.widening),
            };
            summary.carried.push(Carried { cell, value, step: step.filter(|_| matches!(old, Value::Int(_))) });
        }
        if repetition.each.is_none() {
            self.record_event(Event::Loop(Repetition { counter: summary.counter }));
        }
        summary
    }

    pub(super) fn step_of(&mut self, counter: &'a Counter) -> Option<Term> {
        let step = self.unevaluated(|this| this.value(&counter.step));
        let step = (!matches!(step, Value::Float(_))).then(|| self.int(step, counter.step.at).term)?;
        let zero = self.terms.constant(0);
        Some(if counter.counts_down { self.terms.binary(Op::Sub, zero, step) } else { step })
    }

    fn advanced_by(&self, old: Value<'a>, new: Value<'a>, step: Term) -> bool {
        let (Value::Int(old), Value::Int(new)) = (old, new) else { return false };
        let is_doubted = self.terms.depends(new.term).contains(Depends::DOUBT)
            && !self.terms.depends(old.term).contains(Depends::DOUBT);
        old.ty.bits >= 32
            && !is_doubted
            && self.terms.polynomial(old.term).plus(1, &self.terms.polynomial(step)) == self.terms.polynomial(new.term)
    }
}
