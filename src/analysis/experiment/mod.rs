//! Runs that ask about an edit: which numbers make up a size, and what the code does with other numbers there.
//!
//! An edit is made in the tokens as they are run. To compare, a changed number is a choice between its two values, so
//! that one run gives both versions in the same terms.

mod calls;
mod dataflow;
mod host;

use rustc_hash::FxHashSet;

use super::eval::Usage;
use super::trail::{Note, Step, Trail, steps};
use super::value::{Int, Operand, Ty, Value};
use super::{Interpreter, address};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Interval, Op, Term};
use crate::facts::{Literal, Makings, Versions};
use crate::ir::{At, Expr, ExprKind};
use crate::limits::Limit;
use crate::limits::resize::EXPERIMENT_WORK;
use crate::project::Decl;
use crate::source::Span;

pub struct Experiment<'a> {
    pub reading: Reading,
    pub amendments: &'a [Amendment],
    /// The macros and the globals that hold a changed number.
    pub names: &'a [Atom],
    /// The functions that use one. All their callers are run.
    pub users: &'a [Decl<'a>],
    /// Of any other function, only the callers that are among these.
    pub route: &'a [Decl<'a>],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// The code as it is, with the numbers behind each size.
    Survey,
    Edited,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Amendment {
    Number(Literal, i128),
    /// The expression there is held to a limit.
    Clamp(Span, i128),
}

/// What an experiment is in the middle of.
#[derive(Default)]
pub struct Tracker {
    calls: Vec<calls::Pending>,
    recipes: dataflow::Recipes,
    /// A condition of some statement that the host is running has a changed number in it.
    is_in_changed_branch: bool,
    /// The numbers for the kernel that is running, or is the next to run.
    inner_literals: FxHashSet<Literal>,
    /// The trails whose numbers are among those, by address.
    surveyed: FxHashSet<usize>,
}

impl<'a> Interpreter<'a> {
    fn is_reading(&self, reading: Reading) -> bool {
        self.analysis.experiment.is_some_and(|experiment| experiment.reading == reading)
    }

    pub fn reads_both_versions(&self) -> bool {
        self.is_reading(Reading::Both)
    }

    /// A stub counts as the one call that leads to it.
    fn is_tracking(&self) -> bool {
        self.reads_both_versions() && self.called_stub().is_none()
    }

    fn amendments(&self) -> &'a [Amendment] {
        self.analysis.experiment.map_or(&[], |experiment| experiment.amendments)
    }

    pub fn is_changed(&self, value: Value<'a>) -> bool {
        self.depends(value).contains(Depends::RESIZED)
    }

    pub fn uses_changed_number(&self, function: Decl<'a>) -> bool {
        self.analysis.experiment.is_some_and(|experiment| experiment.users.iter().any(|user| user.is(function)))
    }

    /// Evaluates an expression, and takes note of it.
    pub fn used_in_experiment(&mut self, expr: &'a Expr, usage: Usage) -> Operand<'a> {
        *self.facts.resizing.work.get_mut() += 1;
        if self.facts.resizing.work.get() > EXPERIMENT_WORK {
            self.budget.charge(Limit::AnalysisWork.value());
        }
        self.begin_recipe();
        let mut operand = self.evaluate(expr, usage);
        operand.value = self.amended(expr, operand.value);
        // A kernel that has a changed number anywhere is compared, whatever its launch.
        self.note_ids(self.depends(operand.value) & Depends::RESIZED);
        if let (true, Value::Int(int)) = (self.is_on_device(), operand.value) {
            self.note_inner_size(int.trail);
        }
        if self.is_tracking() {
            self.note_use_in(expr, operand);
        }
        self.end_recipe(expr, operand, usage);
        operand
    }

    fn amended(&mut self, expr: &'a Expr, value: Value<'a>) -> Value<'a> {
        let value = match (&expr.kind, value) {
            (ExprKind::Int(..), Value::Int(int)) => Value::Int(self.amended_number(int, expr.at)),
            (ExprKind::Float(..), Value::Float(float)) if let Some(int) = self.whole_number_in(float) => {
                let int = self.amended_number(int, expr.at);
                self.with_whole_number(float, int)
            }
            _ => value,
        };
        let limit = self.amendments().iter().find_map(|amendment| match *amendment {
            Amendment::Clamp(span, most) if self.spot(expr.at).editable_span() == Some(span) => Some(most),
            _ => None,
        });
        let Some(most) = limit.filter(|_| matches!(value.ty(), Ty::Int(_) | Ty::Unknown)) else { return value };
        let old = self.int(value, expr.at);
        let held = self.terms.with_constant(Op::Min, old.term, most);
        Value::Int(self.in_versions(old, held))
    }

    fn amended_number(&mut self, old: Int<'a>, at: At) -> Int<'a> {
        let spelled = self.decl().chunk().tokens.get(at.tokens().start).map(|token| token.span);
        let literal = spelled.zip(self.terms.value(old.term)).map(|(span, value)| Literal { span, value });
        let Some(literal) = literal.filter(|it| it.value > 0 && self.called_stub().is_none()) else { return old };
        if self.is_reading(Reading::Survey) {
            return Int { trail: self.step(self.spot(at), Note::Literal(self.keep(literal)), old.trail), ..old };
        }
        let new = self.amendments().iter().find_map(|amendment| match *amendment {
            Amendment::Number(own, new) if own == literal => Some(new),
            _ => None,
        });
        new.map_or(old, |new| {
            let new = self.terms.constant(new);
            self.in_versions(old, new)
        })
    }

    fn in_versions(&mut self, old: Int<'a>, new: Term) -> Int<'a> {
        if !self.reads_both_versions() {
            return Int { term: new, ..old };
        }
        let versions = *self.facts.resizing.versions.get_or_insert_with(|| {
            let (is_edited, zero) = (self.terms.symbol(Interval::BOOLEAN, Depends::RESIZED), self.terms.constant(0));
            Versions { is_edited, is_original: self.terms.equal(is_edited, zero) }
        });
        Int { term: self.terms.select(versions.is_edited, new, old.term), ..old }
    }

    pub fn makings(&self, axes: [Int<'a>; 3]) -> Vec<Makings> {
        if self.is_reading(Reading::Survey) { axes.map(|axis| makings_of(axis.trail)).into() } else { Vec::new() }
    }

    /// Notes the numbers behind something that a kernel is given or declares.
    pub fn note_inner_size(&mut self, trail: Trail<'a>) {
        let is_survey = self.is_reading(Reading::Survey);
        let is_new = |step: &Step| self.tracker.surveyed.insert(address(step));
        if is_survey && trail.is_some_and(is_new) {
            self.tracker.inner_literals.extend(makings_of(trail).literals);
        }
    }

    pub fn take_inner_sizes(&mut self) -> FxHashSet<Literal> {
        self.tracker.surveyed.clear();
        std::mem::take(&mut self.tracker.inner_literals)
    }

    /// Notes a value that the compiler has to know.
    pub fn note_constant_use(&mut self, value: Value<'a>, at: At) {
        if self.is_changed(value) {
            let span = self.span(at);
            self.facts.resizing.constant_uses.push(span);
        }
    }

    /// A kernel gets symbols of its own for its counts of groups, so that a witness can try a smaller grid.
    pub fn counts_to_try(&mut self, grid: [Term; 3]) -> Option<[Term; 3]> {
        let counts = Interval::new(1, IntType::I32.range().high);
        self.reads_both_versions().then(|| {
            grid.map(|count| match self.terms.value(count) {
                Some(1) => count,
                _ => self.terms.symbol(counts, Depends::GROUP_COUNT),
            })
        })
    }
}

fn makings_of(trail: Trail) -> Makings {
    let mut makings = Makings::default();
    for step in steps([trail]) {
        match step.note {
            Note::Literal(literal) if !makings.literals.contains(literal) => makings.literals.push(*literal),
            Note::Set(_) => makings.variables.extend(step.spot.editable_span()),
            _ => {}
        }
    }
    makings
}
