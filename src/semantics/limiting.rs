//! Whether a function of its own tests a setting against a limit, as a `validate()` does. Which readers come after
//! that test is not known.

use super::stopping::is_assertion;
use super::{Semantics, modules_of};
use crate::atom::Atom;
use crate::ir::BinaryOp::{And, Arithmetic, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual, Or};
use crate::ir::{Expr, ExprKind, Stmt, UnaryOp, Uses};
use crate::limits::semantics::CHECK_DEPTH;
use crate::project::Decl;

/// `threads`, `config.threads` or `tile * tile`
fn has_operand(expr: &Expr, name: Atom) -> bool {
    match &expr.kind {
        ExprKind::Name(path) | ExprKind::Member(_, path) => path.last.name == name,
        ExprKind::Cast(_, inner) => has_operand(inner, name),
        ExprKind::Binary(Arithmetic(_), a, b) => has_operand(a, name) || has_operand(b, name),
        _ => false,
    }
}

impl<'a> Semantics<'a> {
    /// Its writers are left out, since their runs show what they check.
    pub fn is_limited_elsewhere(&self, variable: Decl<'a>) -> bool {
        self.known.limited.get(variable.into(), || {
            let (name, units) = (variable.name(), self.program.writing_units(variable).unwrap_or_default());
            let mut users = modules_of(units).flat_map(|(unit, module)| module.mentioning(unit, name));
            users.any(|user| {
                user.is_function()
                    && !user.has("__global__")
                    && !user.has("__device__")
                    && self.rejects_some(user, name)
                    && !self.writes(user, variable)
                    && !self.leads_to_launch(user, CHECK_DEPTH)
            })
        })
    }

    fn rejects_some(&self, function: Decl<'a>, name: Atom) -> bool {
        let limits = |test: &Expr, passes_when: bool| self.is_upper_limit(function, test, passes_when, name);
        let rejects = |statement: &Stmt| match statement {
            Stmt::If { condition, then, .. } if limits(condition, false) => {
                let arm = Uses::of_statements([&**then]);
                arm.may_leave || self.calls_stop(function, &arm)
            }
            Stmt::Expr(Expr { kind: ExprKind::Call(callee, arguments), .. }) => {
                callee.plain_name().is_some_and(|callee| is_assertion(&callee))
                    && arguments.first().is_some_and(|condition| limits(condition, true))
            }
            Stmt::Return(Some(verdict)) => limits(verdict, true),
            _ => false,
        };
        let mut statements = function.body().into_iter().flat_map(|body| &body.statements);
        statements.any(|statement| rejects(statement) || !statement.inner_where(&rejects, &|_| true).is_empty())
    }

    /// Whether one outcome of a test may hold a variable from above: `threads <= 256` and `threads == MAX` when true.
    /// Neither `threads % 32 == 0` nor `threads <= i` does.
    fn is_upper_limit(&self, function: Decl<'a>, test: &Expr, outcome: bool, name: Atom) -> bool {
        let is_held = |size: &Expr, limit: &Expr| {
            let is_global = |&word: &Atom| !self.named(function.unit, word).is_empty();
            has_operand(size, name)
                && !matches!(limit.kind, ExprKind::Int(0 | 1, _))
                && Uses::of_expression(limit).mentions.iter().all(is_global)
        };
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.is_upper_limit(function, inner, !outcome, name),
            ExprKind::Binary(op, a, b) => match (op, outcome) {
                (And | Or, _) => [a, b].iter().any(|part| self.is_upper_limit(function, part, outcome, name)),
                (Less | LessOrEqual, true) | (Greater | GreaterOrEqual, false) => is_held(a, b),
                (Less | LessOrEqual, false) | (Greater | GreaterOrEqual, true) => is_held(b, a),
                (Equal, true) | (NotEqual, false) => is_held(a, b) || is_held(b, a),
                _ => false,
            },
            _ => false,
        }
    }
}
