//! Loops, with the hints that let the analysis settle one in a single pass.

use super::Lowering;
use super::statement::with_setup;
use crate::atom::Atom;
use crate::domain::{IntType, Op};
use crate::ir::{BinaryOp, Counter, Expr, ExprKind, Initialiser, Loop, Stmt};
use crate::syntax::Tokens;

impl Lowering<'_> {
    pub(super) fn repetition(self, range: Tokens) -> (Stmt, usize) {
        let (chunk, start) = (self.chunk, range.start);
        let tests_first = chunk.text(start) != "do";
        let (mut body, mut end) =
            self.statement(if tests_first { chunk.after(start + 1) } else { start + 1 }..range.end);
        let keyword = if tests_first { start } else { end };
        if !tests_first {
            end = chunk.after(keyword + 1) + 1;
        }
        let header = chunk.inside(keyword + 1);
        let present = |part: Tokens| (!part.is_empty()).then(|| self.expression(part));
        let (mut setup, mut condition, mut step, mut each) = (Vec::new(), None, None, None);
        let semicolons: Vec<usize> = chunk.top_level(header.clone()).filter(|&at| chunk.is(at, b';')).collect();
        if let [first, second] = semicolons[..] {
            setup.push(self.simple_statement(header.start..first));
            (condition, step) = (present(first + 1..second), present(second + 1..header.end));
        } else if chunk.text(start) == "for" {
            let first = semicolons.first().map_or(header.start, |&semicolon| semicolon + 1);
            setup.extend(semicolons.first().map(|&semicolon| self.simple_statement(header.start..semicolon)));
            let colon = chunk.find(first..header.end, b':').unwrap_or(first);
            let mut element = self.parameter(first..colon).unwrap_or_default();
            if let Some(open) = self.bound_names(first..colon) {
                let (whole, parts) = self.structured_binding(open, Initialiser::None, colon);
                (element, body) = (whole, with_setup(vec![Stmt::Declare(parts)], body));
            }
            each = Some((element, self.expression(colon + 1..header.end)));
        } else {
            let (declared, test) = self.condition(header.clone());
            if declared.is_empty() {
                condition = Some(test);
            } else {
                let otherwise = Some(Box::new(Stmt::Break));
                body = with_setup(declared, Stmt::If { condition: test, then: Box::new(body), otherwise });
            }
        }

        let mut updates = Vec::new();
        step.iter().chain(&condition).for_each(|expr| collect_updates(expr, &mut updates));
        let statements =
            if let Stmt::Block(statements) = &body { statements.as_slice() } else { std::slice::from_ref(&body) };
        for statement in statements {
            if let Stmt::Expr(expr) = statement {
                collect_updates(expr, &mut updates);
            }
        }
        let is_tested = |update: &&Update| header.clone().any(|at| chunk.word(at) == Some(update.name));
        let tested = || updates.iter().filter(is_tested);
        let scales = |update: &&Update| matches!(update.op, Op::Mul | Op::Div | Op::Shl | Op::Shr);
        let scaled = tested().filter(scales).map(|update| update.target.clone()).collect();
        let halves = |update: &Update| {
            matches!((update.op, &update.step.kind), (Op::Shr, ExprKind::Int(1, _)) | (Op::Div, ExprKind::Int(2, _)))
        };
        let counts_bits = tested().any(halves)
            && updates.iter().any(|it| {
                !is_tested(&it)
                    && matches!(it.op, Op::Add | Op::Mul | Op::Shl)
                    && matches!(it.step.kind, ExprKind::Int(1 | 2, _))
            });
        let counters = tested()
            .filter(|update| matches!(update.op, Op::Add | Op::Sub) && update.target.plain_name().is_some())
            .map(|update| Counter { name: update.name, step: update.step.clone(), counts_down: update.op == Op::Sub })
            .collect();
        let is_once = |at: usize| matches!(chunk.text(at + 2), "0" | "false") && chunk.is(at + 3, b')');
        let is_loop = |at: usize| matches!(chunk.text(at), "for" | "while") && !is_once(at);
        let has_inner_loop = (start + 1..end).any(|at| at != keyword && is_loop(at));
        let (head, at) = ((keyword..header.end + 1).into(), (start..end).into());
        let repetition = Loop {
            condition,
            step,
            body,
            tests_first,
            each,
            counters,
            scaled,
            counts_bits,
            has_inner_loop,
            head,
            at,
            uses: Default::default(),
        };
        // A macro's `do { … } while (0)` is only a block.
        if repetition.runs_once() && !has_own_jump(&repetition.body) {
            return (Stmt::Block(vec![repetition.body]), end);
        }
        (with_setup(setup, Stmt::Loop(Box::new(repetition))), end)
    }
}

/// Whether a loop's body may have a `break` or a `continue` of that loop.
fn has_own_jump(body: &Stmt) -> bool {
    let is_jump = |inner: &Stmt| matches!(inner, Stmt::Break | Stmt::Continue);
    is_jump(body) || !body.inner_where(&is_jump, &|outer| !matches!(outer, Stmt::Loop(_))).is_empty()
}

struct Update<'e> {
    target: &'e Expr,
    /// That of the variable, or of the member.
    name: Atom,
    op: Op,
    step: Expr,
}

/// `x` and `shape.x`
fn names(target: &Expr) -> Option<(Option<Atom>, Atom)> {
    match &target.kind {
        ExprKind::Member(owner, member) => Some((Some(owner.plain_name()?), member.last.name)),
        _ => Some((None, target.plain_name()?)),
    }
}

/// Finds `x += step`, `x++` and `x = x + step`, for any operator.
fn collect_updates<'e>(expr: &'e Expr, updates: &mut Vec<Update<'e>>) {
    let (target, op, step) = match &expr.kind {
        ExprKind::Binary(_, left, right) => {
            return [left, right].into_iter().for_each(|side| collect_updates(side, updates));
        }
        ExprKind::Postfix(op, target) => (target, *op, Expr { kind: ExprKind::Int(1, IntType::I32), at: expr.at }),
        ExprKind::Assign(Some(op), target, step) => (target, *op, (**step).clone()),
        ExprKind::Assign(None, target, value)
            if let ExprKind::Binary(BinaryOp::Arithmetic(op), left, right) = &value.kind
                && let Some((_, step)) =
                    [(left, right), (right, left)].into_iter().find(|(same, _)| names(same) == names(target)) =>
        {
            (target, *op, (**step).clone())
        }
        _ => return,
    };
    updates.extend(names(target).map(|(_, name)| Update { target, name, op, step }));
}
