//! Functions and lambdas.

use rustc_hash::FxHashSet;

use super::Lowering;
use crate::atom::Atom;
use crate::ir::{
    Attribute, Base, Body, Capture, Constraint, Expr, ExprKind, Initialiser, Lambda, Signature, Spelling, Stmt, Type,
    UnaryOp, Variable,
};
use crate::syntax::{Item, Tokens, words};

impl Lowering<'_> {
    /// The signature of a function whose parameters open at `open`.
    pub fn signature(self, item: &Item, open: usize, body: Option<usize>) -> Signature {
        let chunk = self.chunk;
        let head = item.tokens.start..body.unwrap_or(item.tokens.end);
        let mut returns = self.whole_type(head.start..item.name_at);
        // Unknown macros may stand before the return type.
        if chunk.text(item.name_at.wrapping_sub(1)) == "void" {
            returns = Type { base: Base::Void, ..Type::default() };
        }
        if item.is_conversion(chunk) {
            returns = self.whole_type(item.name_at + 1..open);
        }
        let tail = chunk.after(open)..head.end;
        let arrow = chunk.top_level(tail.clone()).find(|&at| chunk.text(at) == "->");
        let parameters = self.parameters(open);
        let requires = chunk.top_level(head.clone()).find(|&at| chunk.text(at) == "requires");
        let condition = |at: usize| self.requirement(at + 1..head.end, &parameters).map(Box::new);
        let mut constraint = requires.map(|at| condition(at).map_or(Constraint::Validity, Constraint::Condition));
        if chunk.top_level(chunk.inside(open)).any(|at| self.is_constrained_auto(at)) {
            constraint = Some(Constraint::Validity);
        }
        if let (Base::Auto, Some(arrow)) = (&returns.base, arrow) {
            let written = self.whole_type(arrow + 1..head.end);
            // What `decltype` gives is what the body returns, so it need not be run twice.
            let is_deduced = matches!(written.base, Base::Of(_)) && !written.keeps_references();
            if is_deduced && (constraint.is_some() || !item.templates.is_empty()) {
                constraint = Some(Constraint::Validity);
            }
            returns = match &written.base {
                Base::Of(operand) if is_deduced => self.deduced_like(operand, &parameters),
                _ => written,
            };
        }
        Signature {
            parameters,
            returns,
            is_const: chunk.text(tail.start) == "const",
            constraint,
            attributes: self.attributes(head),
        }
    }

    /// Whether a concept stands before an `auto`, as in `std::integral auto count`.
    fn is_constrained_auto(self, at: usize) -> bool {
        let chunk = self.chunk;
        chunk.text(at) == "auto"
            && (chunk.is(at - 1, b'>') || chunk.word(at - 1).is_some_and(|word| !words::is_qualifier(&word)))
    }

    /// The condition of a `requires` clause: names and parentheses, joined by `&&` and `||`.
    /// `None` where its value alone does not say whether the function can be called.
    fn requirement(self, rest: Tokens, parameters: &[Variable]) -> Option<Expr> {
        let (chunk, mut end) = (self.chunk, rest.start);
        loop {
            end = chunk.after(end);
            end = chunk.after_angles(end).unwrap_or(end);
            if end >= rest.end || !matches!(chunk.text(end), "::" | "&&" | "||" | "and" | "or") {
                break;
            }
            end += 1;
        }
        let tokens = rest.start..end.min(rest.end);
        let has = |words: &[&str]| tokens.clone().any(|at| words.contains(&chunk.text(at)));
        let has_further = rest.clone().any(|at| chunk.text(at) == "requires");
        // Under `!` and `?`, a part that is not evaluated must still compile.
        let may_skip_part = has(&["?"]) || has(&["!", "not"]) && has(&["&&", "||", "and", "or"]);
        let names_parameter = parameters.iter().any(|parameter| has(&[&parameter.name]));
        (!has_further && !may_skip_part && !names_parameter).then(|| self.expression(tokens))
    }

    fn parameters(self, open: usize) -> Vec<Variable> {
        let parameter = |range: Tokens| match self.chunk.text(range.start) {
            "void" if range.len() == 1 => None,
            "..." => {
                let ty = Type { spelling: Spelling::Ellipsis, ..Type::default() };
                Some(Variable { ty, is_pack: true, ..Variable::default() })
            }
            _ => self
                .variables(range.clone())
                .and_then(|mut one| one.pop())
                .or_else(|| self.parameter(range))
                .or(Some(Variable::default())),
        };
        let written = self.chunk.split_commas(self.chunk.inside(open));
        // Most lists are shorter than the room that `collect` starts with, and all are kept.
        let mut parameters = Vec::with_capacity(written.len());
        parameters.extend(written.into_iter().filter_map(parameter));
        parameters
    }

    pub(super) fn attributes(self, head: Tokens) -> Vec<Attribute> {
        let chunk = self.chunk;
        let mut attributes = Vec::new();
        for at in chunk.top_level(head) {
            let Some(after) = chunk.after_attribute(at).or((chunk.text(at) == "SYCL_ESIMD_KERNEL").then_some(at + 1))
            else {
                continue;
            };
            attributes.extend(match chunk.text(at) {
                "[" => self.clauses(chunk.inside(at + 1)),
                "__attribute__" => self.clauses(chunk.inside(at + 2)),
                _ => self.clauses(at..after),
            });
        }
        attributes
    }

    /// Words, each with its arguments if it has any.
    pub(super) fn clauses(self, range: Tokens) -> Vec<Attribute> {
        let chunk = self.chunk;
        let clause = |at: usize| {
            let name = chunk.word(at)?;
            let end = if chunk.is(at + 1, b'(') { chunk.after(at + 1) } else { at + 1 };
            let mut inside = at + 2..end.saturating_sub(1);
            // `num_teams(lower : upper)`
            if let Some(colon) = chunk.find(inside.clone(), b':').filter(|_| chunk.find(inside.clone(), b'?').is_none())
            {
                inside.start = colon + 1;
            }
            let is_data = matches!(name.as_str(), "map" | "to" | "from" | "reduction" | "depend");
            Some(Attribute {
                name,
                arguments: if is_data { Vec::new() } else { self.expressions(inside) },
                at: (at..end).into(),
            })
        };
        chunk.top_level(range).filter_map(clause).collect()
    }

    pub fn body(self, item: &Item, parameters: usize, open: usize) -> Body {
        let chunk = self.chunk;
        let initialiser = |range: Tokens| {
            let group = chunk.partner(range.end - 1);
            let initialiser = match chunk.text(group) {
                "(" => Initialiser::Arguments(self.expressions(chunk.inside(group))),
                _ => Initialiser::Value(self.expression(group..range.end)),
            };
            Variable {
                name: self.path(range.start..group).last.name,
                at: range.into(),
                initialiser,
                ..Variable::default()
            }
        };
        let list = chunk.find(chunk.after(parameters)..open, b':').map(|colon| chunk.split_commas(colon + 1..open));
        let initialisers = list.into_iter().flatten().filter(|range| !range.is_empty()).map(initialiser).collect();
        let assumptions = item.assumptions.iter().map(|&mark| Stmt::Assume(self.expression(chunk.inside(mark))));
        // `int f() try { … } catch (…) { … }`
        let code = if chunk.text(open - 1) == "try" { open - 1..item.tokens.end } else { chunk.inside(open) };
        Body::new(initialisers, assumptions.chain(self.statements(code)).collect())
    }

    /// The `auto` that stands for `-> decltype(operand)`, with what it may be a reference to.
    fn deduced_like(self, operand: &Expr, parameters: &[Variable]) -> Type {
        let is_parenthesised = self.chunk.text(operand.at.tokens().start.wrapping_sub(2)) == "(";
        let reference = match &operand.kind {
            ExprKind::Index(..)
            | ExprKind::Unary(UnaryOp::Dereference, _)
            | ExprKind::Call(..)
            | ExprKind::Conditional(_) => {
                let auto = Expr { kind: ExprKind::Type(Box::default()), at: operand.at };
                return Type { base: Base::Of(Box::new(auto)), ..Type::default() };
            }
            ExprKind::Name(path) => {
                is_parenthesised || parameters.iter().any(|it| it.name == path.last.name && it.ty.reference)
            }
            ExprKind::Member(..) => is_parenthesised,
            _ => false,
        };
        Type { reference, ..Type::default() }
    }

    pub(super) fn lambda(self, captures: usize, body: usize) -> Lambda {
        let chunk = self.chunk;
        let entries = chunk.split_commas(chunk.inside(captures));
        let by_reference = |name: Atom| {
            let named = entries.iter().find(|entry| chunk.word(entry.end.wrapping_sub(1)) == Some(name));
            named
                .or(entries.first().filter(|default| default.len() == 1))
                .is_some_and(|entry| chunk.is(entry.start, b'&'))
        };
        let mut seen = FxHashSet::default();
        let words = (captures..chunk.after(body)).filter_map(|at| chunk.word(at)).filter(|&word| seen.insert(word));
        let initialised = |entry: &Tokens| {
            let equals = chunk.find(entry.clone(), b'=').filter(|&equals| equals > entry.start)?;
            Some(Variable {
                name: chunk.word(equals - 1)?,
                at: entry.clone().into(),
                ty: Type { reference: chunk.is(entry.start, b'&'), ..Type::default() },
                initialiser: Initialiser::Value(self.expression(equals + 1..entry.end)),
                ..Variable::default()
            })
        };
        let after_templates = chunk.after_lambda_templates(captures).filter(|&after| after <= body);
        let templates = after_templates.map(|after| self.template_parameters(chunk.after(captures) + 1..after - 1));
        let head = after_templates.unwrap_or(chunk.after(captures))..body;
        let open =
            chunk.top_level(head.clone()).find(|&at| chunk.is(at, b'(') && chunk.after_attribute(at - 1).is_none());
        let parameters = open.map(|open| self.parameters(open)).unwrap_or_default();
        let arrow = chunk.top_level(head.clone()).find(|&at| chunk.text(at) == "->");
        let returns = arrow.map(|arrow| self.whole_type(arrow + 1..body)).unwrap_or_default();
        Lambda {
            captures: words
                .map(|word| (word, if by_reference(word) { Capture::ByReference } else { Capture::ByValue }))
                .collect(),
            initialised_captures: entries.iter().filter_map(initialised).collect(),
            copies_object: entries.iter().any(|entry| chunk.is(entry.start, b'*')),
            templates: templates.unwrap_or_default(),
            signature: Signature {
                parameters,
                returns,
                is_const: chunk.top_level(head.clone()).all(|at| chunk.text(at) != "mutable"),
                constraint: None,
                attributes: self.attributes(head),
            },
            body: Body::new(Vec::new(), self.statements(chunk.inside(body))),
            head: (captures..chunk.after(open.unwrap_or(captures))).into(),
        }
    }
}
