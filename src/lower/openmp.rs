//! OpenMP's directives, with their clauses and the code that they govern.

use super::Lowering;
use crate::ir::{Attribute, COPY_BACK, Directive, Expr, ExprKind, Stmt, UnaryOp};
use crate::syntax::{Tokens, nested_teams, pragma_launches};

impl Lowering<'_> {
    pub(super) fn directive(self, range: Tokens) -> (Stmt, usize) {
        let (chunk, mark) = (self.chunk, range.start);
        let (end, teams) = (chunk.after(mark), nested_teams(chunk, mark));
        let clauses = Vec::from_iter([mark].into_iter().chain(teams).flat_map(|mark| self.clauses(chunk.inside(mark))));
        let (launches, at) = (pragma_launches(chunk, mark), (mark..chunk.after(teams.unwrap_or(mark))).into());
        let has_body = match chunk.text(mark + 1) {
            "target" => launches || chunk.text(mark + 2) == "data",
            "teams" | "parallel" | "distribute" | "loop" | "for" | "simd" => true,
            "task" | "taskloop" | "single" | "sections" => true,
            _ => false,
        };
        let (mut body, end) = if has_body { self.statement(end..range.end) } else { (Stmt::Block(Vec::new()), end) };
        if chunk.text(mark + 1) == "target" && matches!(chunk.text(mark + 2), "data" | "exit" | "update") {
            let copies = clauses.iter().filter_map(|clause| self.copy_back(clause));
            body = Stmt::Block([body].into_iter().chain(copies).collect());
        }
        // What an earlier region left on the device comes back too.
        let is_always = |clause: &&Attribute| clause.at.tokens().any(|at| chunk.text(at) == "always");
        let late =
            Vec::from_iter(clauses.iter().filter(|it| launches && is_always(it)).filter_map(|it| self.copy_back(it)));
        let directive = Stmt::OpenMp(Box::new(Directive { launches, clauses, body, at }));
        (if late.is_empty() { directive } else { Stmt::Block([directive].into_iter().chain(late).collect()) }, end)
    }

    /// `from(size)` and `map(tofrom: sizes[0:3])` become a call that may write what they list.
    fn copy_back(self, clause: &Attribute) -> Option<Stmt> {
        let (chunk, at) = (self.chunk, clause.at);
        let inside = chunk.inside(at.tokens().start + 1);
        let colon = chunk.find(inside.clone(), b':');
        let is_one_way = |word| matches!(chunk.text(word), "to" | "alloc" | "storage" | "release" | "delete");
        let is_mapped_back = clause.name == "map" && !colon.is_some_and(|colon| (inside.start..colon).any(is_one_way));
        if clause.name != "from" && !is_mapped_back {
            return None;
        }
        let target = |item: Tokens| match chunk.find(item.clone(), b'[') {
            Some(section) => self.expression(item.start..section),
            None => Expr { kind: ExprKind::Unary(UnaryOp::AddressOf, Box::new(self.expression(item))), at },
        };
        let items = chunk.split_commas(colon.map_or(inside.start, |colon| colon + 1)..inside.end);
        Some(Stmt::Expr(Expr::call_of(COPY_BACK, items.into_iter().map(target), at)))
    }
}
