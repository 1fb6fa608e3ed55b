//! Observes the stores to the one variable whose writes a run is looking for.

use super::job::Goal;
use super::route::Approach;
use super::task::{Outlook, Seen};
use super::together::Turn;
use crate::analysis::Interpreter;
use crate::analysis::eval::{Mutable, Role};
use crate::analysis::value::{Int, Key, Origin, Place, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Op, Solver, Term};
use crate::facts::{Cause, Reason, UNBOUNDED};
use crate::project::Decl;
use crate::semantics::is_field;

pub(super) struct Write<'a> {
    pub value: Int<'a>,
    /// What held when it was written.
    pub conditions: Vec<Term>,
    /// Where it went, if the run can read that again.
    place: Option<Place<'a>>,
    pub turn: Turn,
}

impl<'a> Interpreter<'a> {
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
        let Some(writer) = self.frames().find(|frame| frame.role != Role::Helper) else {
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
