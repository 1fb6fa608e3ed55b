//! GNU's `asm("…" : outputs : inputs : clobbers)`, as a call that is given the inputs and a call for each output.

use super::Lowering;
use crate::ir::{ASSEMBLY, ASSEMBLY_OUTPUT, Expr, ExprKind, Stmt};
use crate::syntax::{Kind, Tokens};

impl Lowering<'_> {
    pub(super) fn assembly(self, range: Tokens) -> Stmt {
        let chunk = self.chunk;
        let Some(open) = chunk.find(range.clone(), b'(').filter(|&open| chunk.text(open - 1) != "goto") else {
            return Stmt::Expr(self.unparsed(range, None));
        };
        let (mut colons, mut text, mut outputs, mut inputs) = (0, open + 1..open + 1, Vec::new(), Vec::new());
        for at in chunk.top_level(chunk.inside(open)) {
            match chunk.text(at) {
                colon @ (":" | "::") => colons += colon.len(),
                _ if colons == 0 => text.end = chunk.after(at),
                "(" if chunk.kind(at - 1) == Some(Kind::Text) => {
                    if colons == 1 { &mut outputs } else { &mut inputs }.push(self.expression(chunk.inside(at)))
                }
                _ => {}
            }
        }
        let (text, at) = (Expr { kind: ExprKind::Text, at: text.into() }, range.into());
        let run = Expr::call_of(ASSEMBLY, [text].into_iter().chain(inputs), at);
        let result = || Box::new(Expr::call_of(ASSEMBLY_OUTPUT, [], at));
        let assign = |output| Expr { kind: ExprKind::Assign(None, Box::new(output), result()), at };
        Stmt::Block([run].into_iter().chain(outputs.into_iter().map(assign)).map(Stmt::Expr).collect())
    }
}
