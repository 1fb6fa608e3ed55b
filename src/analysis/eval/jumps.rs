//! Labels, and the jumps that land inside a later statement.

use crate::analysis::Interpreter;
use crate::analysis::state::Target;
use crate::analysis::value::Value;
use crate::atom::Atom;
use crate::facts::Reason;
use crate::ir::{At, Initialiser, Stmt, Uses};

impl<'a> Interpreter<'a> {
    pub(super) fn label(&mut self, name: Atom, repeated: Option<At>, later: &'a [Stmt]) {
        let (first_exit, is_nested) = (self.frame().first_exit, self.frame().nesting > 0);
        if is_nested {
            // A jump into a branch cannot be merged with the branch's own state.
            for outcome in self.state.arrivals(Target::Label(name), first_exit) {
                self.state.set_alive(true);
                for (cell, value) in outcome.changes {
                    let either = self.terms.either();
                    let merged = self.merge(either, value, self.state.get(cell));
                    self.state.set(cell, merged);
                }
            }
        } else {
            self.land(Target::Label(name), self.label_mark(), first_exit, Value::Void);
        }
        let Some(repeated) = repeated else { return };
        self.frame_mut().repeats_from = Some(name);
        let cause = self.cause(Reason::Loop, repeated);
        self.havoc_code(&Uses::of_statements(later), cause);
        if is_nested {
            let chunk = self.decl().chunk();
            self.havoc_words(&repeated.tokens().filter_map(|at| chunk.word(at)).collect::<Vec<_>>(), cause);
        }
    }

    pub(super) fn go_to(&mut self, label: Atom) {
        // A work-item that jumps back comes by again, so it misses no later barrier. The label stands for every round.
        let comes_by_again = self.is_on_device() && self.frame().repeats_from == Some(label);
        if !comes_by_again {
            self.jump(Target::Label(label), Value::Void);
        }
    }

    /// Lands the pending `goto`s whose labels lie inside a statement before it, and gives those labels.
    pub(super) fn land_before(&mut self, statement: &'a Stmt) -> Vec<&'a Stmt> {
        let pending = self.state.exits().iter().skip(self.frame().first_exit);
        let mut labelled = pending.map(|exit| exit.target).filter(|it| matches!(it, Target::Label(_))).peekable();
        if labelled.peek().is_none() {
            return Vec::new();
        }
        let targets = Vec::from_iter(labelled);
        let is_awaited =
            |inner: &Stmt| matches!(inner, Stmt::Label { name, .. } if targets.contains(&Target::Label(*name)));
        let labels = statement.inner_where(&is_awaited, &|_| true);
        for label in &labels {
            if let Stmt::Label { name, .. } = label {
                self.label(*name, None, &[]);
            }
        }
        labels
    }

    /// Runs a statement from its start or from any of some labels in it.
    pub(super) fn enter_anywhere(&mut self, statement: &'a Stmt, labels: &[&'a Stmt], later: &'a [Stmt]) {
        let entries = Vec::from_iter([statement].into_iter().chain(labels.iter().copied()));
        self.any_of(&entries, At::default(), &mut |this, entry| {
            this.resume(statement, entry, later);
            Value::Void
        });
    }

    fn resume(&mut self, statement: &'a Stmt, entry: &'a Stmt, later: &'a [Stmt]) {
        if std::ptr::eq(statement, entry) {
            return self.run_statement(statement, later);
        }
        let is_entry = |inner: &Stmt| std::ptr::eq(inner, entry);
        let leads_there = |inner: &Stmt| is_entry(inner) || !inner.inner_where(&is_entry, &|_| true).is_empty();
        let Some((block, position)) =
            statement.blocks().find_map(|block| Some((block, block.iter().position(leads_there)?)))
        else {
            return;
        };
        let (mark, first_exit, scope) = (self.state.mark(), self.state.exits().len(), self.scope());
        let run_rest = |this: &mut Self| {
            block[..position].iter().for_each(|passed| this.declare_passed(passed));
            this.deeper(2, |this| this.resume(&block[position], entry, &block[position + 1..]));
            this.execute_all(&block[position + 1..]);
            this.leave_scope(scope);
        };
        match statement {
            Stmt::Loop(repetition) => {
                self.with_target(Target::Break, mark, |this| {
                    this.with_target(Target::Continue, mark, run_rest);
                    this.land(Target::Continue, mark, first_exit, Value::Void);
                    if this.state.is_alive() {
                        this.havoc_code(repetition.uses(), this.cause(Reason::Loop, repetition.head));
                        this.repeat(repetition);
                    }
                });
                self.land(Target::Break, mark, first_exit, Value::Void);
            }
            Stmt::Switch { .. } => {
                self.with_target(Target::Break, mark, run_rest);
                self.land(Target::Break, mark, first_exit, Value::Void);
            }
            _ => run_rest(self),
        }
    }

    /// The code after a label may use a variable that is declared before it.
    pub(super) fn declare_passed(&mut self, statement: &'a Stmt) {
        let Stmt::Declare(variables) = statement else { return };
        for variable in variables.iter().filter(|variable| matches!(variable.initialiser, Initialiser::None)) {
            let ty = self.ty(&variable.ty);
            self.bind(variable.name, Value::Unset(ty));
        }
    }
}
