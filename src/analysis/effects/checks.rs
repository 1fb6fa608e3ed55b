//! Checks that are not followed. Input that one may have rejected is unknown, and draws no warning.

use crate::analysis::Interpreter;
use crate::analysis::eval::Invocation;
use crate::analysis::value::{Operand, Value};
use crate::domain::{IntType, Interval, Term};
use crate::facts::{Cause, Reason};
use crate::ir::{Argument, At, Base, Expr, ExprKind, Path, Type};
use crate::limits::analysis::PRINT_TOKENS;
use crate::project::Decl;
use crate::syntax::Chunk;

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

impl<'a> Interpreter<'a> {
    /// A macro in a missing header may end the program unless a condition holds, so input under one is not open.
    pub(super) fn may_be_checked(&mut self, argument: Operand<'a>, cause: Cause) {
        if let (Value::Int(int), None) = (argument.value, argument.place)
            && self.terms.range(int.term) == Interval::BOOLEAN
        {
            self.take_as_checked(int.term, cause);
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
