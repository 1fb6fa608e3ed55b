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
            condition = Some(if declared.is_empty() { test } else { self.unparsed(header.start..header.start, None) });
            body = with_setup(declared, body);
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
        let tested = |name: Atom| header.clone().any(|at| chunk.word(at) == Some(name));
        let is_geometric =
            updates.iter().any(|(name, op, _)| matches!(op, Op::Mul | Op::Div | Op::Shl | Op::Shr) && tested(*name));
        let counters = updates
            .into_iter()
            .filter(|(_, op, _)| matches!(op, Op::Add | Op::Sub))
            .filter(|(name, ..)| tested(*name))
            .map(|(name, op, step)| Counter { name, step, counts_down: op == Op::Sub })
            .collect();
        let has_inner_loop = (start + 1..end).any(|at| at != keyword && matches!(chunk.text(at), "for" | "while"));
        let (head, at) = ((keyword..header.end + 1).into(), (start..end).into());
        let repetition = Loop {
            condition,
            step,
            body,
            tests_first,
            each,
            counters,
            is_geometric,
            has_inner_loop,
            head,
            at,
            uses: Default::default(),
        };
        (with_setup(setup, Stmt::Loop(Box::new(repetition))), end)
    }
}

/// Finds `x += step`, `x++` and `x = x + step`, for any operator.
fn collect_updates(expr: &Expr, updates: &mut Vec<(Atom, Op, Expr)>) {
    match &expr.kind {
        ExprKind::Binary(_, left, right) => {
            collect_updates(left, updates);
            collect_updates(right, updates);
        }
        ExprKind::Postfix(op, target) => {
            let one = Expr { kind: ExprKind::Int(1, IntType::I32), at: expr.at };
            updates.extend(target.plain_name().map(|name| (name, *op, one)));
        }
        ExprKind::Assign(op, target, value) => {
            let Some(name) = target.plain_name() else { return };
            match (op, &value.kind) {
                (Some(op), _) => updates.push((name, *op, (**value).clone())),
                (None, ExprKind::Binary(BinaryOp::Arithmetic(op), left, right)) => {
                    let other =
                        [(left, right), (right, left)].into_iter().find(|(same, _)| same.plain_name() == Some(name));
                    updates.extend(other.map(|(_, step)| (name, *op, (**step).clone())));
                }
                _ => {}
            }
        }
        _ => {}
    }
}
