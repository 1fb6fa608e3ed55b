//! Statements. Each is parsed apart, so one that we cannot read spoils no other.

use super::Lowering;
use crate::atom::Atom;
use crate::domain::{IntType, Op};
use crate::ir::{
    Argument, Base, BinaryOp, DELETE, Expr, ExprKind, Initialiser, Path, Segment, Stmt, Storage, Type, Variable,
};
use crate::limits::Limit;
use crate::syntax::{Kind, Mark, Tokens, words};

impl Lowering<'_> {
    pub(super) fn statements(self, range: Tokens) -> Vec<Stmt> {
        let (mut statements, mut at) = (Vec::new(), range.start);
        while at < range.end {
            let (statement, end) = self.statement(at..range.end);
            statements.push(statement);
            at = end.max(at + 1);
        }
        statements.shrink_to_fit();
        statements
    }

    /// Labels belong to the statement after them: `switch (n) case 32: go();`
    fn switch_body(self, range: Tokens) -> (Vec<Stmt>, usize) {
        let (mut body, mut at) = (Vec::new(), range.start);
        loop {
            match self.statement(at..range.end) {
                (label @ Stmt::Case(_), end) => {
                    body.push(label);
                    at = end;
                }
                (Stmt::Block(statements), end) if body.is_empty() => return (statements, end),
                (last, end) => return (body.into_iter().chain([last]).collect(), end),
            }
        }
    }

    /// The statement at the start of a range, and where it ends.
    pub(super) fn statement(self, range: Tokens) -> (Stmt, usize) {
        let (chunk, start, limit) = (self.chunk, range.start, range.end);
        let Some(this) = self.deeper() else { return (Stmt::Expr(self.unparsed(range, Some(Limit::Nesting))), limit) };
        let nothing = |end| (Stmt::Block(Vec::new()), end);
        if start >= limit {
            return nothing(limit);
        }
        if let Some(after) = chunk.after_attribute(start).filter(|_| !self.is_cleanup(start)) {
            return this.statement(after..limit);
        }
        let semicolon = || chunk.find(range.clone(), b';').unwrap_or(limit);
        let simple = |statement| (statement, semicolon() + 1);
        match (chunk.kind(start), chunk.text(start)) {
            (Some(Kind::Mark(Mark::Assume)), _) => {
                (Stmt::Assume(this.expression(chunk.inside(start))), chunk.after(start))
            }
            (Some(Kind::Mark(Mark::Alternatives)), _) => (this.alternatives(chunk.inside(start)), chunk.after(start)),
            (Some(Kind::Mark(Mark::Pragma)), _) => this.directive(range),
            (_, ";") => nothing(start + 1),
            (_, "{") => (Stmt::Block(this.statements(chunk.inside(start))), chunk.after(start)),
            (_, "if") => this.branch(range),
            (_, "for" | "while" | "do") => this.repetition(range),
            (_, "switch") => {
                let (setup, value) = this.condition(chunk.inside(start + 1));
                let (body, end) = this.switch_body(chunk.after(start + 1)..limit);
                (with_setup(setup, Stmt::Switch { value, body }), end)
            }
            (_, "case") => {
                let colon = chunk.find(range.clone(), b':').unwrap_or(limit);
                (Stmt::Case(Some(this.expression(start + 1..colon))), colon + 1)
            }
            (_, "default") => (Stmt::Case(None), start + 2),
            (_, "return") => {
                let value = Some(start + 1..semicolon()).filter(|value| !value.is_empty());
                simple(Stmt::Return(value.map(|value| this.expression(value))))
            }
            (_, "break") => simple(Stmt::Break),
            (_, "continue") => simple(Stmt::Continue),
            (_, "throw") => simple(this.throw(start + 1..semicolon())),
            (_, "goto") => simple(Stmt::Goto(chunk.word(start + 1).unwrap_or_default())),
            (_, "try") => this.attempt(range),
            (_, "asm" | "__asm__" | "__asm") => simple(this.assembly(start..semicolon())),
            (_, first) if first == "using" || chunk.is_typedef(start) => match this.aliases(start..semicolon()).pop() {
                Some(alias) if first != "using" || chunk.is(start + 2, b'=') => {
                    simple(Stmt::Alias(alias.name, Box::new(alias.ty)))
                }
                _ if first == "using" && !matches!(chunk.text(start + 1), "namespace" | "enum") => simple(Stmt::Using(
                    Box::new(this.path(start + 1 + usize::from(chunk.text(start + 1) == "typename")..semicolon())),
                )),
                _ => nothing(semicolon() + 1),
            },
            (_, "static_assert") if let Some(condition) = chunk.split_commas(chunk.inside(start + 1)).first() => {
                simple(Stmt::StaticAssertion(Box::new(this.expression(condition.clone()))))
            }
            (_, "delete") if chunk.is(start + 1, b'[') => simple(Stmt::Expr(this.expression(start + 3..semicolon()))),
            (_, "delete") => simple(this.deletion(start..semicolon())),
            (_, "namespace" | "static_assert") => nothing(semicolon() + 1),
            (_, "enum") if words::is_class_key(chunk.text(start + 1)) && chunk.is(semicolon() - 1, b'}') => {
                nothing(semicolon() + 1)
            }
            (_, "enum") if chunk.find(start..semicolon(), b'{').is_some() => {
                simple(this.enumerators(start..semicolon()))
            }
            (Some(Kind::Word), _) if chunk.is(start + 1, b':') => (self.label(range), start + 2),
            _ => {
                let end = self.macro_statement_end(range.clone()).unwrap_or_else(semicolon);
                (this.simple_statement(start..end), end + usize::from(chunk.is(end, b';')))
            }
        }
    }

    /// An unknown macro needs no semicolon: `TIMED("step") { … }`.
    fn macro_statement_end(self, range: Tokens) -> Option<usize> {
        let (chunk, start) = (self.chunk, range.start);
        let name = chunk.word(start).filter(|name| !super::shape::starts_type(name) && !words::is_attribute(name))?;
        let has_arguments = chunk.is(start + 1, b'(');
        let end = if has_arguments { chunk.after(start + 1) } else { start + 1 };
        let starts_statement = matches!(chunk.text(end), "for" | "if" | "while" | "do" | "return" | "switch")
            || matches!(chunk.kind(end), Some(Kind::Mark(_)))
            || (has_arguments && (chunk.word(end).is_some() || chunk.is(end, b'{')));
        (starts_statement && !words::precedes_expression(&name)).then_some(end)
    }

    pub(super) fn simple_statement(self, range: Tokens) -> Stmt {
        let chunk = self.chunk;
        if range.is_empty()
            || (words::is_class_key(chunk.text(range.start))
                && chunk.is(range.end - 1, b'}')
                && chunk.find(range.clone(), b'=').is_none())
        {
            return Stmt::Block(Vec::new());
        }
        if let Some(open) = self.bound_names(range.clone()) {
            let after = chunk.after(open);
            let value = if chunk.is(after, b'=') { after + 1..range.end } else { chunk.inside(after) };
            let (whole, parts) = self.structured_binding(open, Initialiser::Value(self.expression(value)), range.end);
            return Stmt::Declare(std::iter::once(whole).chain(parts).collect());
        }
        if self.is_serialisation(range.clone()) {
            return Stmt::Block(vec![
                Stmt::Expr(self.expression(range.clone())),
                Stmt::Expr(self.unparsed(range, None)),
            ]);
        }
        match self.variables(range.clone()).filter(|_| !self.is_guarded_call(range.clone())) {
            Some(variables) if variables.iter().all(is_prototype) => Stmt::Block(Vec::new()),
            Some(variables) => Stmt::Declare(variables),
            None => Stmt::Expr(self.expression(range)),
        }
    }

    /// `is_wanted && parse(size);` could also declare a reference, in a way that nobody writes.
    fn is_guarded_call(self, range: Tokens) -> bool {
        let after = self.path_end(range.start, range.end);
        !self.only_type_starts_at(range.start) && self.chunk.text(after) == "&&" && self.chunk.is(after + 2, b'(')
    }

    /// `archive & size;` declares no reference, which would need a value, and may write its operands.
    fn is_serialisation(self, range: Tokens) -> bool {
        let chunk = self.chunk;
        let is_operand = |at: usize| chunk.word(at).is_some() || matches!(chunk.text(at), "&" | "." | "->");
        chunk.is(range.start + 1, b'&') && range.clone().all(is_operand)
    }

    /// The `[` of `auto [a, b]`.
    pub(super) fn bound_names(self, range: Tokens) -> Option<usize> {
        let chunk = self.chunk;
        chunk.top_level(range.clone()).take(4).find(|&at| chunk.is(at, b'[')).filter(|&open| {
            chunk.slice(range.start..open).iter().any(|token| token.text == "auto")
                && matches!(chunk.text(open - 1), "auto" | "&" | "&&")
        })
    }

    /// `auto [a, b] = whole;` is a hidden variable, and a reference to `std::get` of it for each name.
    pub(super) fn structured_binding(
        self,
        open: usize,
        initialiser: Initialiser,
        end: usize,
    ) -> (Variable, Vec<Variable>) {
        let (chunk, hidden) = (self.chunk, Atom::new("[bound]"));
        let constant = (open.saturating_sub(3)..open).any(|at| matches!(chunk.text(at), "const" | "constexpr"));
        let ty = Type { reference: chunk.text(open - 1) != "auto", constant, ..Type::default() };
        let whole = Variable { name: hidden, at: (open..end).into(), ty, initialiser, ..Variable::default() };
        let part = |(position, token): (u64, usize)| {
            let at = (token..token + 1).into();
            let expr = |kind| Expr { kind, at };
            let position = vec![Argument::Value(expr(ExprKind::Int(position, IntType::I32)))];
            let get = Path {
                qualifiers: [Segment::of("std".into())].into(),
                last: Segment { arguments: Some(position.into()), ..Segment::of("get".into()) },
                is_global: false,
            };
            let [get, whole] = [get, Path::of(hidden)].map(|path| expr(ExprKind::Name(Box::new(path))));
            Variable {
                name: chunk.tokens[token].text,
                at,
                ty: Type { reference: true, ..Type::default() },
                initialiser: Initialiser::Value(expr(ExprKind::Call(Box::new(get), [whole].into()))),
                ..Variable::default()
            }
        };
        let names = chunk.inside(open).filter(|&at| chunk.word(at).is_some());
        (whole, (0..).zip(names).map(part).collect())
    }

    /// What runs before the condition of `if (setup; value)` or `if (T name = value)`, and the condition.
    pub(super) fn condition(self, mut range: Tokens) -> (Vec<Stmt>, Expr) {
        let mut setup = Vec::new();
        if let Some(semicolon) = self.chunk.find(range.clone(), b';') {
            setup.push(self.simple_statement(range.start..semicolon));
            range.start = semicolon + 1;
        }
        let declared =
            self.chunk.find(range.clone(), b'=').and_then(|equals| Some((equals, self.variables(range.clone())?)));
        if let Some((equals, variables)) = declared {
            setup.push(Stmt::Declare(variables));
            range = equals - 1..equals;
        }
        (setup, self.expression(range))
    }

    fn branch(self, range: Tokens) -> (Stmt, usize) {
        let chunk = self.chunk;
        let open = range.start + 1 + usize::from(chunk.text(range.start + 1) == "constexpr");
        let (setup, condition) = self.condition(chunk.inside(open));
        let (then, mut end) = self.statement(chunk.after(open)..range.end);
        let mut otherwise = None;
        if end < range.end && chunk.text(end) == "else" {
            let (statement, after) = self.statement(end + 1..range.end);
            (otherwise, end) = (Some(Box::new(statement)), after);
        }
        (with_setup(setup, Stmt::If { condition, then: Box::new(then), otherwise }), end)
    }

    /// What is thrown is not followed to its handler, so an address in it is lost.
    fn throw(self, operand: Tokens) -> Stmt {
        if operand.is_empty() {
            return Stmt::Throw;
        }
        let has_address = operand.clone().any(|at| self.chunk.is(at, b'&'));
        let thrown = if has_address { self.unparsed(operand, None) } else { self.expression(operand) };
        Stmt::Block(vec![Stmt::Expr(thrown), Stmt::Throw])
    }

    fn deletion(self, range: Tokens) -> Stmt {
        Stmt::Expr(Expr::call_of(DELETE, [self.expression(range.start + 1..range.end)], range.into()))
    }

    fn attempt(self, range: Tokens) -> (Stmt, usize) {
        let (body, mut end) = self.statement(range.start + 1..range.end);
        let mut handlers = Vec::new();
        while end < range.end && self.chunk.text(end) == "catch" {
            let (mut handler, after) = self.statement(self.chunk.after(end + 1)..range.end);
            if let (Stmt::Block(body), Some(mut caught)) = (&mut handler, self.variables(self.chunk.inside(end + 1))) {
                caught.iter_mut().for_each(|variable| variable.storage = Storage::Caught);
                body.insert(0, Stmt::Declare(caught));
            }
            handlers.push(handler);
            end = after;
        }
        (Stmt::Try { body: Box::new(body), handlers }, end)
    }

    fn label(self, range: Tokens) -> Stmt {
        let chunk = self.chunk;
        let name = chunk.word(range.start).unwrap_or_default();
        // The jump may lie after the label's own block.
        let reach = range.start + 1..chunk.tokens.len().min(range.start + Limit::StatementTokens.value());
        let is_other_label = |&at: &usize| chunk.word(at) == Some(name) && chunk.is(at + 1, b':');
        let own = reach.take_while(|at| !is_other_label(at));
        let last_jump = own.filter(|&at| chunk.word(at) == Some(name) && chunk.text(at - 1) == "goto").last();
        Stmt::Label { name, repeated: last_jump.map(|jump| (range.start..jump).into()) }
    }

    fn alternatives(self, range: Tokens) -> Stmt {
        let is_next = |at: &usize| self.chunk.kind(*at) == Some(Kind::Mark(Mark::NextAlternative));
        let mut start = range.start;
        let ends = self.chunk.top_level(range.clone()).filter(is_next).chain([range.end]);
        Stmt::Alternatives(ends.map(|end| self.statements(std::mem::replace(&mut start, end + 1)..end)).collect())
    }

    fn enumerators(self, range: Tokens) -> Stmt {
        let chunk = self.chunk;
        let mut previous = None;
        let enumerator = |entry: Tokens| {
            let at = entry.clone().into();
            let expr = |kind| Expr { kind, at };
            let name = chunk.word(entry.start)?;
            let value = match previous.replace(name) {
                _ if entry.len() > 2 => self.expression(entry.start + 2..entry.end),
                None => expr(ExprKind::Int(0, IntType::I32)),
                Some(name) => {
                    let before = Expr::of_name(name, at);
                    let one = expr(ExprKind::Int(1, IntType::I32));
                    expr(ExprKind::Binary(BinaryOp::Arithmetic(Op::Add), Box::new(before), Box::new(one)))
                }
            };
            let ty = Type { constant: true, ..Type::default() };
            Some(Variable { name, at, ty, initialiser: Initialiser::Value(value), ..Variable::default() })
        };
        let entries = chunk.find(range, b'{').map(|open| chunk.split_commas(chunk.inside(open))).unwrap_or_default();
        Stmt::Declare(entries.into_iter().filter_map(enumerator).collect())
    }
}

/// `void launch(int);` in a block.
fn is_prototype(variable: &Variable) -> bool {
    let Initialiser::Arguments(arguments) = &variable.initialiser else { return false };
    matches!(variable.ty.base, Base::Void) && variable.ty.pointers == 0
        || arguments.first().is_none_or(|first| matches!(first.kind, ExprKind::Type(_)))
}

pub(super) fn with_setup(mut setup: Vec<Stmt>, statement: Stmt) -> Stmt {
    if setup.is_empty() {
        return statement;
    }
    setup.push(statement);
    Stmt::Block(setup)
}
