//! Statements.

use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Outcome, Target};
use crate::analysis::value::{Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Node, Term};
use crate::facts::Reason;
use crate::ir::{At, Base, Expr, ExprKind, Initialiser, Path, Stmt, Storage, Uses, Variable};
use crate::semantics::is_library_namespace;

/// `std::function<void(int)> split = [&](int n) { split(n / 2); };`
fn calls_itself(variable: &Variable) -> bool {
    matches!(&variable.initialiser, Initialiser::Value(Expr { kind: ExprKind::Lambda(lambda), .. })
        if matches!(variable.ty.base, Base::Named(_)) && lambda.captures.iter().any(|&(name, _)| name == variable.name))
}

impl<'a> Interpreter<'a> {
    pub fn block(&mut self, statements: &'a [Stmt]) {
        let (scope, start) = (self.scope(), self.state.mark());
        match statements {
            // The variables of a `for` end with it.
            [setup @ .., Stmt::Loop(repetition)] => {
                self.execute_before(setup, statements);
                if self.state.is_alive() && !self.passes_over_loop(repetition, start) {
                    self.execute_all(&statements[setup.len()..]);
                }
            }
            _ => self.execute_all(statements),
        }
        self.leave_scope(scope);
    }

    pub(super) fn execute_all(&mut self, statements: &'a [Stmt]) {
        self.execute_before(statements, statements);
    }

    /// Runs the first of a block's statements.
    fn execute_before(&mut self, first: &'a [Stmt], all: &'a [Stmt]) {
        first.iter().enumerate().for_each(|(position, statement)| self.execute(statement, &all[position + 1..]));
    }

    /// `later` is what follows it in its block.
    fn execute(&mut self, statement: &'a Stmt, later: &'a [Stmt]) {
        let labels = self.land_before(statement);
        if !(self.state.is_alive() || matches!(statement, Stmt::Label { .. })) || !self.budget.tick() {
            return;
        }
        let run = |this: &mut Self| match labels[..] {
            [] => this.run_statement(statement, later),
            _ => this.enter_anywhere(statement, &labels, later),
        };
        self.deeper(1, |this| this.tracked_statement(statement, run));
    }

    pub(super) fn run_statement(&mut self, statement: &'a Stmt, later: &'a [Stmt]) {
        match statement {
            _ if statement.start().is_some_and(|at| self.is_past_horizon(at)) => self.state.set_alive(false),
            Stmt::Expr(expr) => self.full_expression(expr),
            Stmt::Declare(variables) => variables.iter().for_each(|variable| self.declare(variable, later)),
            Stmt::Alias(name, ty) => {
                let ty = self.marked_type(ty);
                self.bind_all(&[(*name, Value::Type(ty))]);
            }
            Stmt::Using(path) => self.using(path),
            Stmt::Block(statements) => self.block(statements),
            Stmt::If { condition, then, otherwise } => self.branch(condition, then, otherwise.as_deref()),
            Stmt::Loop(repetition) => self.repeat(repetition),
            Stmt::Switch { value, body } => self.switch(value, body),
            Stmt::Return(value) => {
                let value = value.as_ref().map_or(Value::Void, |value| self.full_value(|this| this.returned(value)));
                self.note_checked_writes();
                self.note_return();
                self.jump(Target::Return, value);
            }
            Stmt::Break => self.jump(Target::Break, Value::Void),
            Stmt::Continue => self.jump(Target::Continue, Value::Void),
            Stmt::Goto(label) => self.go_to(*label),
            Stmt::Throw => self.abort(),
            Stmt::Label { name, repeated } => self.label(*name, *repeated, later),
            Stmt::Try { body, handlers } => self.attempt(body, handlers),
            Stmt::Alternatives(arms) => self.alternatives(arms),
            Stmt::Assume(condition) => {
                let condition = self.condition(condition);
                self.assume(condition);
            }
            Stmt::OpenMp(directive) => self.directive(directive),
            Stmt::StaticAssertion(condition) => self.note_static_assertion(condition),
            Stmt::Case(_) => {}
        }
    }

    /// A function is left to the usual lookup, since its template arguments and its overloads come with each call.
    fn using(&mut self, path: &'a Path) {
        if path.qualifiers.first().is_some_and(|first| is_library_namespace(&first.name)) {
            return;
        }
        let super::Found::Decls(decls, _) = self.find(path.is_global, &path.qualifiers, &path.last) else { return };
        if decls.iter().all(|decl| !decl.is_function() && decl.item().templates.is_empty()) {
            match self.name(path, self.decl().at()) {
                Operand { place: Some(place), .. } => self.alias(path.last.name, place),
                named => self.bind_all(&[(path.last.name, named.value)]),
            }
        }
    }

    /// A handler starts from any state that the body can be left in.
    fn attempt(&mut self, body: &'a Stmt, handlers: &'a [Stmt]) {
        let handle = |this: &mut Self| {
            this.any_of(&handlers.iter().collect::<Vec<_>>(), At::default(), &mut |this, handler| {
                this.block(std::slice::from_ref(handler));
                Value::Void
            })
        };
        let in_handlers = Uses::of_statements(handlers);
        let only_fails = !self.bears_on_goal(&in_handlers) && self.unevaluated(|this| {
            let exits = this.state.exits().len();
            this.nested(handle);
            let has_branch = handlers.iter().any(|handler| matches!(handler, Stmt::Block(body) if body.iter().any(|inner| matches!(inner, Stmt::If { .. } | Stmt::Switch { .. }))));
            !has_branch && !this.state.is_alive() && this.state.exits().len() == exits
        });
        if only_fails {
            return self.block(std::slice::from_ref(body));
        }
        let ends_well = self.terms.either();
        self.fork(ends_well, At::default(), |this, ends_well| {
            if ends_well {
                this.block(std::slice::from_ref(body));
            } else {
                // The other way observes each write that the body makes.
                let observed = this.task.observed();
                this.havoc_code(&Uses::of_statements([body]), this.cause(Reason::Memory, this.decl().at()));
                this.task.drop_observations(observed);
                handle(this);
            }
            Value::Void
        });
    }

    fn branch(&mut self, test: &'a Expr, then: &'a Stmt, otherwise: Option<&'a Stmt>) {
        let condition = self.full_condition(|this| this.condition(test));
        if otherwise.is_none() && self.clamps_constant(condition, then) {
            return;
        }
        self.fork(condition, test.at, |this, holds| {
            let arm = if holds { Some(then) } else { otherwise }.map_or(&[][..], std::slice::from_ref);
            this.block(arm);
            this.note_float_check(condition, |this| {
                !this.state.is_alive() || this.bears_on_goal(&Uses::of_statements(arm))
            });
            if this.state.is_alive() {
                this.note_report(condition, arm);
            } else {
                this.note_stop_on_message(test.at);
            }
            Value::Void
        });
    }

    /// Runs `if (a > cap) a = cap;` on constants as a `min`, so that the cap still shows in the term.
    fn clamps_constant(&mut self, condition: Term, then: &'a Stmt) -> bool {
        let only = if let Stmt::Block(statements) = then
            && let [only] = &statements[..]
        {
            only
        } else {
            then
        };
        let Stmt::Expr(Expr { kind: ExprKind::Assign(None, target, new), at }) = only else { return false };
        if self.terms.value(condition) != Some(1)
            || !matches!(self.terms.node(condition), Node::Less(..) | Node::Not(_))
            || !target.is_simple()
            || !new.is_simple()
        {
            return false;
        }
        let (old, new) = (self.operand(target), self.value(new));
        let (Some(place), Value::Int(_)) = (old.place, old.value) else { return false };
        let new = self.convert(new, old.value.ty(), *at);
        let new = self.noted(new, self.spot(*at), None);
        let clamped = self.merge(condition, new, old.value);
        self.store(place, clamped);
        true
    }

    fn switch(&mut self, value: &'a Expr, body: &'a [Stmt]) {
        let chosen = self.value(value);
        let chosen = self.int(chosen, value.at).term;
        let test = |statement: &'a Stmt| {
            let Stmt::Case(Some(label)) = statement else { return None };
            let value = self.value(label);
            self.note_extent(value, label.at);
            let value = self.int(value, label.at).term;
            Some(self.terms.equal(chosen, value))
        };
        let tests: Vec<Option<Term>> = body.iter().map(test).collect();
        let failures: Vec<Term> = tests.iter().flatten().map(|&test| self.terms.not(test)).collect();
        let no_case = self.all(&failures);
        if let Some(default) = body.iter().position(|statement| matches!(statement, Stmt::Case(None))) {
            self.note_report(chosen, &body[default + 1..]);
        }
        let (mark, first_exit, scope) = (self.state.mark(), self.state.exits().len(), self.scope());
        let arrive = |this: &mut Self, condition: Term| {
            if this.decide(condition) != Some(false) {
                let conditions = Some(condition).filter(|&open| this.terms.value(open).is_none()).into_iter().collect();
                let entry = Outcome { conditions, changes: Vec::new(), value: Value::Void };
                let outcomes = this.outcome(mark, Value::Void).into_iter().chain([entry]).collect();
                this.join(mark, outcomes);
            }
        };
        let run_cases = |this: &mut Self| {
            this.state.set_alive(false);
            for (position, (statement, test)) in body.iter().zip(tests).enumerate() {
                let is_of_this_switch = |outer: &Stmt| !matches!(outer, Stmt::Switch { .. });
                let inner_cases = statement.inner_where(&|inner| matches!(inner, Stmt::Case(_)), &is_of_this_switch);
                match statement {
                    Stmt::Case(_) if !this.budget.is_spent() => {
                        if !this.state.is_alive() {
                            this.state.rewind(mark);
                            this.state.set_alive(false);
                        }
                        arrive(this, test.unwrap_or(no_case));
                    }
                    Stmt::Declare(_) if !this.state.is_alive() => this.declare_passed(statement),
                    _ if !inner_cases.is_empty() && !this.budget.is_spent() => {
                        let is_chosen = this.terms.either();
                        arrive(this, is_chosen);
                        this.enter_anywhere(statement, &inner_cases, &body[position + 1..]);
                    }
                    _ => this.execute(statement, &body[position + 1..]),
                }
            }
            this.jump(Target::Break, Value::Void);
            this.state.rewind(mark);
            this.state.set_alive(false);
            if !body.iter().any(|statement| matches!(statement, Stmt::Case(None))) {
                arrive(this, no_case);
            }
        };
        self.with_target(Target::Break, mark, |this| this.nested(run_cases));
        self.forget_scope(scope);
        self.land(Target::Break, mark, first_exit, Value::Void);
    }

    /// The arms of an undecided `#if`, which declare into the block around them.
    fn alternatives(&mut self, arms: &'a [Vec<Stmt>]) {
        let scope = self.scope();
        let api = self.api();
        self.device.iter_mut().for_each(|run| run.kernel.architecture_test = Some(api));
        let mut declared: Vec<(Atom, Value<'a>, bool)> = Vec::new();
        self.any_of(&arms.iter().collect::<Vec<_>>(), At::default(), &mut |this, arm| {
            this.execute_all(arm);
            for (name, place) in this.take_scope(scope) {
                let mut value = this.load(place);
                if let Some((_, other, _)) = declared.extract_if(.., |(own, ..)| *own == name).next() {
                    let either = this.terms.either();
                    value = if matches!(other, Value::Type(_)) { other } else { this.merge(either, other, value) };
                }
                declared.push((name, value, place.is_const));
            }
            Value::Void
        });
        for (name, value, is_const) in declared {
            let place = self.state.allocate(value, Lifetime::Block);
            self.alias(name, Place { is_const, ..place });
        }
    }

    fn declare(&mut self, variable: &'a Variable, later: &'a [Stmt]) {
        let (ty, mut marks) = self.ty_and_marks(&variable.ty);
        marks.is_reference |= variable.ty.keeps_references()
            && matches!(&variable.initialiser, Initialiser::Value(value) if !self.is_bare_name(value));
        let value = match variable.storage {
            Storage::Shared { dynamic } => self.shared_variable(ty, variable.at, dynamic),
            Storage::Automatic if matches!(ty, Ty::Array(..)) && self.is_at_group_scope() => {
                self.shared_variable(ty, variable.at, false)
            }
            Storage::Caught => self.unknown(ty, Reason::Call("throw".into()), variable.at),
            Storage::Extern => return self.declare_extern(variable.name, ty, variable.at),
            // Each group has its own, with or without `static`.
            Storage::Static { .. } if ty.library_name() == "work_group_static" => self.initial_value(ty, variable),
            Storage::Static { .. } => return self.declare_static(variable, ty, marks, later),
            _ if marks.is_reference => return self.declare_reference(variable, ty, marks),
            Storage::Automatic if calls_itself(variable) && !self.is_on_device() => {
                let place = self.bind_variable(variable, Value::Unset(ty), Lifetime::Block);
                let lambda = self.initial_value(ty, variable);
                return self.put(place, lambda);
            }
            Storage::Automatic => {
                let value = self.full_value(|this| this.initial_value(ty, variable));
                self.as_declared(value, &variable.ty, ty, variable.at)
            }
        };
        let value = self.noted(value, self.spot(variable.at), None);
        let place = self.bind_variable(variable, value, Lifetime::Block);
        self.note_variable(variable, place, None);
        self.note_id_variable(variable, value, place);
        if let Storage::Shared { dynamic } = variable.storage {
            self.place_in_local_memory(place, ty, variable.at, dynamic);
        }
        self.note_declared(&variable.ty, ty, marks);
        self.guard_if_needed(place, value);
        if variable.has_cleanup {
            self.lose_track(Value::Pointer(place));
        }
        self.guard_indirectly(variable, ty, place);
    }
}
