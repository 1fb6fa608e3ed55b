//! Checks in other code. Input that one which is not followed may have rejected is unknown, and draws no warning.

use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::models::Call;
use crate::analysis::value::{Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Interval, Term};
use crate::facts::{Cause, Reason};
use crate::ir::{Argument, At, Base, Expr, ExprKind, Path, Stmt, Type, Uses};
use crate::limits::analysis::PRINT_TOKENS;
use crate::project::Decl;
use crate::semantics::{Stopping, has_toolkit_prefix, takes_values};
use crate::syntax::words::is_spelled_as_macro;
use crate::syntax::{Chunk, Kind};

/// `const char*`, `std::string` and `std::optional<std::string>`
fn is_text(ty: &Type) -> bool {
    let is_string = |path: &Path| matches!(path.last.name.as_str(), "string" | "string_view");
    match &ty.base {
        Base::Int(IntType::I8) => ty.pointers == 1 && ty.constant,
        Base::Named(path) => match path.last.arguments.as_deref() {
            Some([Argument::Value(Expr { kind: ExprKind::Name(held), .. })]) => {
                path.last.name == "optional" && is_string(held)
            }
            _ => is_string(path),
        },
        _ => false,
    }
}

/// Whether a call's text goes to a stream or to `printf` and its kin, where nothing tests it.
fn is_printed(chunk: &Chunk, call: At) -> bool {
    let before = (0..call.tokens().start).rev().take(PRINT_TOKENS).map(|at| chunk.text(at));
    let mut statement = before.take_while(|text| !matches!(*text, ";" | "{" | "}"));
    statement.any(|text| matches!(text, "<<" | "puts" | "fputs" | "printf" | "fprintf" | "sprintf" | "snprintf"))
}

/// The `out` of `out << a << b`.
fn leftmost(expr: &Expr) -> &Expr {
    if let ExprKind::Binary(_, left, _) = &expr.kind { leftmost(left) } else { expr }
}

/// The `problem` of `problem = text`, `problem << text` and `problem.push_back(text)`.
fn receiver(statement: &Expr) -> Option<Atom> {
    let target = match &statement.kind {
        ExprKind::Assign(_, target, _) => target,
        ExprKind::Call(callee, _) if let ExprKind::Member(object, _) = &callee.kind => object,
        _ => leftmost(statement),
    };
    match &target.kind {
        ExprKind::Name(path) | ExprKind::Member(_, path) => Some(path.last.name),
        _ => None,
    }
}

impl<'a> Interpreter<'a> {
    /// Whether a call that gives nothing back may end this branch, or reject a size.
    pub fn may_stop(&mut self, callee: Decl<'a>, call: &Invocation<'a, '_>) -> bool {
        let asks_device = || callee.uses().calls.iter().any(|name| has_toolkit_prefix(name));
        let mut may_be_size = |given: &Operand<'a>| {
            let value = if let Value::Pointer(place) = given.value { self.load(place) } else { given.value };
            match value {
                Value::Int(int) => self.terms.value(int.term).is_none() || asks_device(),
                _ => matches!(value.ty(), Ty::Dim3 | Ty::Range(_)) || value.is_whole_object() || self.is_of_stub(value),
            }
        };
        let is_given_size = call.arguments.is_empty() || call.arguments.iter().any(&mut may_be_size);
        let least = if is_given_size { Stopping::OnInput } else { Stopping::Always };
        self.semantics.stopping(callee) >= least
    }

    /// Whether it seems to be called only to stop on some arguments.
    pub fn is_check(&self, function: Decl<'a>) -> bool {
        matches!(function.declared().signature.returns.base, Base::Void)
            && self.semantics.stopping(function) == Stopping::OnInput
    }

    /// A macro in a missing header may end the program unless a condition holds, or unless its first two arguments
    /// compare as it wants: `CHECK(n <= 256)` and `CHECK_LE(n, 256)`.
    pub(super) fn note_unseen_check(&mut self, call: &Call<'a, '_>, cause: Cause) {
        let (chunk, start) = (self.decl().chunk(), call.at.tokens().start);
        let is_statement = matches!(chunk.text(start.wrapping_sub(1)), ";" | "{" | "}" | ")" | "else");
        let may_compare = is_statement
            && is_spelled_as_macro(call.name)
            && matches!(
                call.arguments,
                [Operand { value: Value::Int(_), .. }, Operand { value: Value::Int(_), .. }, ..]
            );
        for (position, argument) in call.arguments.iter().enumerate() {
            let Value::Int(int) = argument.value else { continue };
            let is_condition = argument.place.is_none() && self.terms.range(int.term) == Interval::BOOLEAN;
            // No input stands behind `CHECK(device.sharedMemPerBlock >= 65536)`.
            if is_condition && is_statement && self.terms.depends(int.term).contains(Depends::DEVICE) {
                let anything = self.terms.either();
                let perhaps_held = self.terms.doubted(int.term, anything);
                self.assume(perhaps_held);
            }
            if is_condition || may_compare && position < 2 {
                self.take_as_checked(int.term, cause);
            }
        }
    }

    /// An arm that ends with a message may be a rejection, though it goes on. `LOG(FATAL) << "too many"` in a missing
    /// header may not return, and after `problem = "too many"` later code may stop.
    pub fn note_report(&mut self, tested: Term, arm: &'a [Stmt]) {
        let (decl, arm) = (self.decl(), if let [Stmt::Block(inner)] = arm { inner } else { arm });
        let Some(Stmt::Expr(last)) = arm.iter().rfind(|statement| !matches!(statement, Stmt::Break)) else { return };
        let has_message = || last.at.tokens().any(|at| decl.chunk().kind(at) == Some(Kind::Text));
        if self.is_on_device() || self.terms.value(tested).is_some() || !has_message() {
            return;
        }
        if let Some(holder) = receiver(last) {
            self.unknowns.note_message(holder, tested);
        }
        let is_unseen = |name: &Atom| {
            !takes_values(name)
                && self.semantics.stubs(decl.unit, *name).next().is_none()
                && self.semantics.named(decl.unit, *name).is_empty()
        };
        if let Expr { kind: ExprKind::Call(callee, _), at } = leftmost(last)
            && let ExprKind::Name(path) | ExprKind::Member(_, path) = &callee.kind
            && !decl.unit.missing_headers.is_empty()
            && is_unseen(&path.last.name)
            && !self.bears_on_goal(&Uses::of_statements(arm))
        {
            self.take_as_checked(tested, self.cause(Reason::Call(path.last.name), *at));
        }
    }

    /// `if (!problem.empty()) return;` rejects all that has left a message there.
    pub fn note_stop_on_message(&mut self, test: At) {
        let (chunk, cause) = (self.decl().chunk(), self.cause(Reason::Memory, test));
        for word in test.tokens().filter_map(|at| chunk.word(at)) {
            self.unknowns.take_messages(word).into_iter().for_each(|tested| self.take_as_checked(tested, cause));
        }
    }

    /// `if (auto problem = check(size)) return;` may hold its input to anything, since text is not followed.
    pub fn note_validator(&mut self, callee: Decl<'a>, call: &Invocation<'a, '_>) {
        if self.is_on_device() || !is_text(&callee.declared().signature.returns) || self.semantics.is_stub(callee) {
            return;
        }
        let chooses = callee.code().any(|at| matches!(callee.chunk().text(at), "if" | "?" | "switch"));
        if (chooses || !callee.has_body()) && !is_printed(self.decl().chunk(), call.at) {
            let cause = self.cause(Reason::Call(callee.name()), call.at);
            let object = call.this.map(|this| self.load(this));
            call.arguments.iter().map(|it| it.value).chain(object).for_each(|it| self.take_parts_as_checked(it, cause));
        }
    }

    fn take_parts_as_checked(&mut self, value: Value<'a>, cause: Cause) {
        match value {
            Value::Int(int) => self.take_as_checked(int.term, cause),
            Value::Record(record) if self.budget.tick() => {
                record.fields.iter().for_each(|&(_, field)| self.take_parts_as_checked(field, cause))
            }
            _ => {}
        }
    }

    /// `if (std::sqrt(n) > 16) return;` holds `n`, though no term shows it.
    pub fn note_float_check(&mut self, tested: Term, decides: impl FnOnce(&Self) -> bool) {
        if !self.unknowns.has_rounded() {
            return;
        }
        let mut sources = Vec::new();
        self.terms.walk([tested], |term, _| {
            sources.extend(self.unknowns.rounded_from(term));
            true
        });
        if !sources.is_empty() && decides(self) {
            sources.into_iter().for_each(|(source, cause)| self.take_as_checked(source, cause));
        }
    }

    pub fn has_input(&self, whole: Term) -> bool {
        let is_input = |term, _| self.facts.causes.get(term).is_some_and(|cause| cause.reason.is_input());
        self.terms.find(whole, is_input).is_some()
    }

    /// Gives the unknowns under a term another cause, so that they are no open input.
    pub fn take_as_checked(&mut self, checked: Term, cause: Cause) {
        self.terms.walk([checked], |term, _| {
            if self.facts.causes.get(term).is_some() {
                self.facts.causes.insert(term, cause);
            }
            true
        });
    }
}
