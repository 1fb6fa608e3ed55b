//! Expressions, from the grammar's tree and the tokens behind its pieces.

use super::Lowering;
use super::grammar::{self, Form, Node};
use super::shape::{Shape, is_unevaluated};
use crate::atom::Atom;
use crate::domain::{FloatType, IntType, Op};
use crate::ir::{Argument, BinaryOp, Chevrons, DECLTYPE, Expr, ExprKind, OnFailure, Path, Segment, UnaryOp};
use crate::limits::Limit;
use crate::limits::front_end::TEMPLATE_NESTING;
use crate::syntax::{Kind, Mark, Number, Tokens, character_value, parse_number};

impl Lowering<'_> {
    pub fn expression(self, range: Tokens) -> Expr {
        let Some(this) = self.deeper() else { return self.unparsed(range, Some(Limit::Nesting)) };
        if range.len() == 1 {
            return this.operand(range);
        }
        match this.shape(range.clone()) {
            Err(limit) => self.unparsed(range, limit),
            Ok(shape) if shape.text == b"0 " => this.operand(range),
            Ok(shape) => match &*grammar::parse(&shape) {
                Ok(node) => this.node(node, &shape),
                Err(limit) => self.unparsed(range, *limit),
            },
        }
    }

    pub(super) fn expressions(self, list: Tokens) -> Vec<Expr> {
        self.chunk.split_commas(list).into_iter().map(|each| self.expression(each)).collect()
    }

    fn node(self, node: &Node, shape: &Shape) -> Expr {
        let tokens = shape.tokens(&node.pieces());
        let Some(this) = self.deeper() else { return self.unparsed(tokens, Some(Limit::Nesting)) };
        let piece = |index: usize| shape.tokens(&(index..index + 1));
        let child = |node: &Node| Box::new(this.node(node, shape));
        let all = |nodes: &[Node]| nodes.iter().map(|node| this.node(node, shape)).collect::<Vec<_>>();
        let after = |node: &Node| piece(node.pieces().end);
        let text = |tokens: Tokens| self.chunk.text(tokens.start);
        let kind = match (node.form, &node.children[..]) {
            (Form::Operand, _) => return self.operand(tokens),
            (Form::Parenthesised, [inner]) => return this.node(inner, shape),
            (Form::Prefix, [operand]) => prefix(text(tokens.clone()), child(operand)),
            // The grammar reads `*p++` as `(*p)++`.
            (Form::Postfix, [outer])
                if let (Form::Prefix | Form::Cast, [operand]) = (outer.form, &outer.children[..]) =>
            {
                let op = if text(after(outer)) == "++" { Op::Add } else { Op::Sub };
                let stepped = Box::new(Expr { kind: ExprKind::Postfix(op, child(operand)), at: tokens.clone().into() });
                match outer.form {
                    Form::Cast => ExprKind::Cast(Box::new(this.whole_type(self.chunk.inside(tokens.start))), stepped),
                    _ => prefix(text(tokens.clone()), stepped),
                }
            }
            (Form::Postfix, [operand]) => {
                ExprKind::Postfix(if text(after(operand)) == "++" { Op::Add } else { Op::Sub }, child(operand))
            }
            (Form::Infix, [left, right]) => self.infix(after(left), child(left), child(right)),
            (Form::Conditional, [target, _, value]) if text(after(target)) != "?" => {
                self.infix(after(target), child(target), child(value))
            }
            (Form::Conditional, [condition, then, otherwise]) => {
                ExprKind::Conditional(Box::new([*child(condition), *child(then), *child(otherwise)]))
            }
            // `(name)(x)` is a cast only if the name turns out to be a type's.
            (Form::Cast, [operand @ Node { form: Form::Parenthesised, .. }])
                if let name = self.chunk.inside(tokens.start)
                    && !self.is_surely_type(name.clone()) =>
            {
                ExprKind::Call(Box::new(this.expression(name)), Box::new([*child(operand)]))
            }
            (Form::Cast, [operand]) => {
                ExprKind::Cast(Box::new(this.whole_type(self.chunk.inside(tokens.start))), child(operand))
            }
            (Form::Call, [callee, arguments @ ..]) => match &callee.children[..] {
                [kernel, sizes @ ..] if callee.form == Form::Call && text(after(kernel)) == "<<<" => {
                    ExprKind::Launch(Box::new(Chevrons {
                        kernel: this.node(kernel, shape),
                        sizes: all(sizes),
                        arguments: all(arguments),
                        opening: after(kernel).into(),
                    }))
                }
                _ => ExprKind::Call(child(callee), all(arguments).into()),
            },
            (Form::Member, [object]) => {
                let mut owner = child(object);
                if text(after(object)) == "->" {
                    owner = Box::new(Expr { at: owner.at, kind: ExprKind::Unary(UnaryOp::Dereference, owner) });
                }
                ExprKind::Member(owner, Box::new(this.path(piece(object.pieces().end + 1))))
            }
            (Form::Subscript, [array, index]) => match child(array) {
                // `0[array]`
                number if matches!(number.kind, ExprKind::Int(..)) => ExprKind::Index(child(index), number),
                array => ExprKind::Index(array, child(index)),
            },
            (Form::Spread, [pattern]) => ExprKind::Spread(child(pattern)),
            _ => return self.unparsed(tokens, None),
        };
        Expr { kind, at: tokens.into() }
    }

    fn infix(self, operator: Tokens, left: Box<Expr>, right: Box<Expr>) -> ExprKind {
        let spelling = match (self.chunk.text(operator.start), operator.len()) {
            (">", 2) if self.chunk.is(operator.start + 1, b'>') => ">>",
            (">", 2) => ">>=",
            (spelling, _) => spelling,
        };
        match (binary_operator(spelling), spelling.strip_suffix('=')) {
            (Some(operator), _) => ExprKind::Binary(operator, left, right),
            (None, Some(compound)) => ExprKind::Assign(arithmetic(compound), left, right),
            (None, None) => self.unparsed(left.at.tokens().start..right.at.tokens().end, None).kind,
        }
    }

    fn operand(self, range: Tokens) -> Expr {
        let (chunk, start) = (self.chunk, range.start);
        let last_group = chunk.partner(range.end.saturating_sub(1));
        let kind = match (chunk.kind(start), chunk.text(start)) {
            (Some(Kind::Number), text) => match parse_number(text) {
                Some(Number::Int(value, ty)) => ExprKind::Int(value as u64, ty),
                Some(Number::Float(value, ty)) => ExprKind::Float(value, ty),
                None => self.user_literal(start),
            },
            (Some(Kind::Character), text) => {
                character_value(text).map_or(ExprKind::Text, |code| ExprKind::Int(code as u64, IntType::I8))
            }
            (Some(Kind::Text), _) => ExprKind::Text,
            (Some(Kind::Mark(Mark::Beyond(limit))), _) => return self.unparsed(range, Some(limit)),
            (_, "{") if chunk.is(chunk.partner(start) - 1, b';') => {
                ExprKind::Statements(self.statements(chunk.inside(start)).into())
            }
            (_, "{") => self.list(start),
            (_, "[") if last_group > start => ExprKind::Lambda(Box::new(self.lambda(start, last_group))),
            (_, "(") if let Some((op, parts)) = self.fold(start) => {
                ExprKind::Fold(op, parts.into_iter().map(|part| self.expression(part)).collect())
            }
            (_, "true") => ExprKind::Int(1, IntType::BOOL),
            (_, "false") => ExprKind::Int(0, IntType::BOOL),
            (_, "nullptr" | "NULL") => ExprKind::Int(0, IntType::I32),
            (_, "sizeof") if chunk.is(start + 1, b'(') => {
                ExprKind::SizeOf(Box::new(self.argument(chunk.inside(start + 1))))
            }
            (_, "alignof") if chunk.is(start + 1, b'(') => {
                ExprKind::AlignOf(Box::new(self.argument(chunk.inside(start + 1))))
            }
            (_, word) if is_unevaluated(word) => return Expr::call_of(word, [], range.into()),
            (_, "sizeof") if chunk.text(start + 1) == "..." => {
                ExprKind::PackLength(chunk.word(start + 3).unwrap_or_default())
            }
            (_, "sizeof") => ExprKind::SizeOf(Box::new(self.argument(start + 1..range.end))),
            // As `tag.value`, it still depends on `tag` where only the callers know the type.
            (_, DECLTYPE) if chunk.after(start + 1) + 2 == range.end && chunk.text(range.end - 1) == "value" => {
                let (tag, member) = (self.expression(chunk.inside(start + 1)), self.path(range.end - 1..range.end));
                ExprKind::Member(Box::new(tag), Box::new(member))
            }
            (_, "new") => self.creation(range.clone()),
            // `T{…}` and `(T){…}`
            (_, first) if chunk.is(last_group, b'{') && last_group > start => {
                let named = if first == "(" { chunk.inside(start) } else { start..last_group };
                ExprKind::Call(Box::new(self.expression(named)), [self.expression(last_group..range.end)].into())
            }
            _ if self.only_type_starts_at(start) => ExprKind::Type(Box::new(self.whole_type(range.clone()))),
            (Some(Kind::Word), _) | (_, "::") => ExprKind::Name(Box::new(self.path(range.clone()))),
            _ => return self.unparsed(range, None),
        };
        Expr { kind, at: range.into() }
    }

    /// `new (where) T(…)` is `&(*where = *new T(…))`.
    fn creation(self, range: Tokens) -> ExprKind {
        let (chunk, open) = (self.chunk, range.start + 1);
        let has_placement = chunk.is(open, b'(');
        let Some(created) = self.parameter(if has_placement { chunk.after(open) } else { open }..range.end) else {
            return ExprKind::Text;
        };
        let is_nothrow = has_placement && chunk.text(chunk.after(open) - 2) == "nothrow";
        let created = ExprKind::New(Box::new(created), if is_nothrow { OnFailure::Null } else { OnFailure::Throw });
        if !has_placement || is_nothrow {
            return created;
        }
        let boxed = |kind| Box::new(Expr { kind, at: range.clone().into() });
        let behind = |pointer| boxed(ExprKind::Unary(UnaryOp::Dereference, pointer));
        let (target, object) = (behind(Box::new(self.expression(chunk.inside(open)))), behind(boxed(created)));
        ExprKind::Unary(UnaryOp::AddressOf, boxed(ExprKind::Assign(None, target, object)))
    }

    /// `16_warps` calls `operator""_warps`.
    fn user_literal(self, at: usize) -> ExprKind {
        let text = self.chunk.text(at);
        let parts = text.find('_').map(|suffix| (parse_number(&text[..suffix]), &text[suffix..]));
        let Some((Some(number), suffix)) = parts else { return self.unparsed(at..at + 1, None).kind };
        let number = match number {
            Number::Int(value, _) => ExprKind::Int(value as u64, IntType::U64),
            // The compiler works `0.5_rt` out, so only its result can be a kernel's `double`.
            Number::Float(value, _) => ExprKind::Float(value, FloatType::Single),
        };
        let at = (at..at + 1).into();
        Expr::call_of(&format!("operator\"{suffix}"), [Expr { kind: number, at }], at).kind
    }

    fn list(self, open: usize) -> ExprKind {
        let chunk = self.chunk;
        if chunk.inside(open).len() > Limit::StatementTokens.value() {
            return self.unparsed(chunk.inside(open), Some(Limit::StatementTokens)).kind;
        }
        // `{[LARGE] = 512}`
        let is_index =
            |at: usize| chunk.is(at, b'[') && chunk.is(chunk.after(at), b'=') && chunk.word(at - 1).is_none();
        if chunk.top_level(chunk.inside(open)).any(is_index) {
            return self.unparsed(chunk.inside(open), None).kind;
        }
        let entry = |entry: Tokens| match chunk.word(entry.start + 1).filter(|_| chunk.is(entry.start, b'.')) {
            Some(name) => {
                (Some(name), self.expression(entry.start + 2 + usize::from(chunk.is(entry.start + 2, b'='))..entry.end))
            }
            None => (None, self.expression(entry)),
        };
        ExprKind::List(chunk.split_commas(chunk.inside(open)).into_iter().map(entry).collect())
    }

    pub(super) fn path(self, range: Tokens) -> Path {
        let chunk = self.chunk;
        let (mut qualifiers, mut last, mut at) = (Vec::<Segment>::new(), None, range.start);
        while at < range.end {
            let (start, end) = (at, self.word_end(at).min(range.end));
            at = end;
            let Some(word) = chunk.word(start).filter(|&word| word != "template") else { continue };
            let after = chunk.after_angles(end).filter(|&after| after <= range.end);
            let arguments = after.map(|after| end + 1..after - 1).map(|list| match word.as_str() {
                "function" if self.is_signature(start, list.clone()) => self.signature_types(list),
                _ => self.arguments(list),
            });
            at = after.unwrap_or(end);
            let (name, arguments) = match word.as_str() {
                DECLTYPE => (word, Some([Argument::Value(self.expression(chunk.inside(start + 1)))].into())),
                "operator" => (chunk.joined(start..end), arguments),
                _ => (word, arguments),
            };
            qualifiers.extend(last.replace(Segment { name, arguments, position: start as u32 }));
        }
        // libcu++ and libhipcxx are the standard library, under one more namespace.
        if let [first, second, ..] = &qualifiers[..]
            && matches!((first.name.as_str(), second.name.as_str()), ("cuda" | "hip", "std"))
        {
            qualifiers.remove(0);
        }
        let last = last.unwrap_or(Segment::of(Atom::default()));
        Path { qualifiers: qualifiers.into(), last, is_global: chunk.text(range.start) == "::" }
    }

    /// The template arguments in a range.
    pub fn arguments(self, list: Tokens) -> Box<[Argument]> {
        // Each level is scanned again by the one around it, so templates get a smaller share of the nesting limit.
        let inner = Self { depth: self.depth + Limit::Nesting.value() / TEMPLATE_NESTING, ..self };
        self.chunk.split_commas(list).into_iter().map(|each| inner.argument(each)).collect()
    }

    /// `function<twice(8)>` may be a template of the project's.
    fn is_signature(self, name: usize, list: Tokens) -> bool {
        let chunk = self.chunk;
        let is_standard = chunk.text(name.wrapping_sub(2)) == "std";
        chunk.is(list.end - 1, b')') && (is_standard || self.must_be_type(list.start..chunk.partner(list.end - 1)))
    }

    /// `function<R(A, B)>` is read as `function<R, A, B>`.
    fn signature_types(self, signature: Tokens) -> Box<[Argument]> {
        let inner = Self { depth: self.depth + Limit::Nesting.value() / TEMPLATE_NESTING, ..self };
        let open = self.chunk.partner(signature.end - 1);
        let parts = std::iter::once(signature.start..open).chain(self.chunk.split_commas(self.chunk.inside(open)));
        parts.take_while(|_| inner.deeper().is_some()).map(|part| Argument::Type(inner.whole_type(part))).collect()
    }

    pub(super) fn argument(self, range: Tokens) -> Argument {
        let is_type =
            |range: Tokens| self.deeper().is_some() && self.is_whole_type(range.clone()) && self.must_be_type(range);
        let pattern = range.start..range.end.saturating_sub(1);
        if is_type(range.clone()) {
            Argument::Type(self.whole_type(range))
        } else if self.chunk.text(pattern.end) == "..." && is_type(pattern.clone()) {
            let pattern = Expr { kind: ExprKind::Type(Box::new(self.whole_type(pattern.clone()))), at: pattern.into() };
            Argument::Value(Expr { kind: ExprKind::Spread(Box::new(pattern)), at: range.into() })
        } else {
            Argument::Value(self.expression(range))
        }
    }
}

fn prefix(operator: &str, operand: Box<Expr>) -> ExprKind {
    let operator = match operator {
        "++" | "--" => {
            let one = Box::new(Expr { kind: ExprKind::Int(1, IntType::I32), at: operand.at });
            return ExprKind::Assign(arithmetic(&operator[1..]), operand, one);
        }
        "-" => UnaryOp::Negate,
        "+" => UnaryOp::Plus,
        "~" => UnaryOp::Complement,
        "*" => UnaryOp::Dereference,
        "&" => UnaryOp::AddressOf,
        _ => UnaryOp::Not,
    };
    ExprKind::Unary(operator, operand)
}

pub(super) fn binary_operator(spelling: &str) -> Option<BinaryOp> {
    Some(match spelling {
        "<" => BinaryOp::Less,
        "<=" => BinaryOp::LessOrEqual,
        ">" => BinaryOp::Greater,
        ">=" => BinaryOp::GreaterOrEqual,
        "==" => BinaryOp::Equal,
        "!=" | "not_eq" => BinaryOp::NotEqual,
        "&&" | "and" => BinaryOp::And,
        "||" | "or" => BinaryOp::Or,
        "," => BinaryOp::Comma,
        _ => BinaryOp::Arithmetic(arithmetic(spelling)?),
    })
}

fn arithmetic(operator: &str) -> Option<Op> {
    Some(match operator {
        "+" => Op::Add,
        "-" => Op::Sub,
        "*" => Op::Mul,
        "/" => Op::Div,
        "%" => Op::Rem,
        "<<" => Op::Shl,
        ">>" => Op::Shr,
        "&" => Op::BitAnd,
        "|" | "bitor" => Op::BitOr,
        "^" | "xor" => Op::BitXor,
        _ => return None,
    })
}
