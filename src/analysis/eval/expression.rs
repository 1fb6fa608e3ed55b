//! Expressions.

use super::is_unknown_pack;
use super::operators::{binary_symbol, unary_symbol};
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::trail::Note;
use crate::analysis::value::{Int, Key, Operand, Record, Ty, Value};
use crate::atom::Atom;
use crate::domain::{IntType, Term};
use crate::facts::{ExactUse, Reason};
use crate::ir::{At, BinaryOp, Expr, ExprKind, Stmt, UnaryOp};
use crate::limits::analysis::FIELDS;
use crate::project::Decl;

/// What is done with the place that an expression names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Load,
    Store,
    /// It is read and then stored to.
    Update,
    Address,
    /// A part of it is read.
    Select,
}

impl Usage {
    /// That of an object, given that of its member.
    pub(super) fn of_part(self) -> Self {
        if self == Self::Load { Self::Select } else { self }
    }
}

impl<'a> Interpreter<'a> {
    pub fn value(&mut self, expr: &'a Expr) -> Value<'a> {
        self.operand(expr).value
    }

    pub fn operand(&mut self, expr: &'a Expr) -> Operand<'a> {
        self.used(expr, Usage::Load)
    }

    pub fn condition(&mut self, expr: &'a Expr) -> Term {
        let value = self.value(expr);
        self.tested(value, expr.at)
    }

    fn tested(&mut self, value: Value<'a>, at: At) -> Term {
        self.note_condition(at);
        let condition = self.truth(value, at);
        self.note_control(condition, at);
        condition
    }

    pub fn loop_condition(&mut self, expr: &'a Expr) -> Term {
        let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::LessOrEqual), left, right) = &expr.kind else {
            return self.condition(expr);
        };
        let operands = [self.operand(left), self.operand(right)];
        if !operands.iter().any(|operand| matches!(operand.value, Value::Float(float) if float.source.is_none())) {
            self.need_exact(operands, ExactUse::LoopBound, expr.at);
        }
        let value = self.infix(*op, operands, expr.at).value;
        self.truth(value, expr.at)
    }

    /// A call's arguments, with packs spread out.
    pub fn operands(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Operand<'a>> {
        let exprs = exprs.into_iter();
        let mut operands = Vec::with_capacity(exprs.size_hint().0);
        for expr in exprs {
            match self.operand(expr) {
                Operand { value: Value::Pack(values), at, .. } => {
                    operands.extend(values.iter().map(|&element| self.pack_element(element, at)))
                }
                operand => {
                    self.hand_on_proxy(operand);
                    operands.push(operand)
                }
            }
        }
        self.end_at_unknown_pack(&mut operands);
        operands
    }

    fn pack_element(&mut self, element: Value<'a>, at: At) -> Operand<'a> {
        if let Value::Reference(place) = element { self.lvalue(place, at) } else { element.at(at) }
    }

    pub(super) fn used(&mut self, expr: &'a Expr, usage: Usage) -> Operand<'a> {
        if self.analysis.experiment.is_some() {
            self.used_in_experiment(expr, usage)
        } else {
            self.evaluate(expr, usage)
        }
    }

    pub fn evaluate(&mut self, expr: &'a Expr, usage: Usage) -> Operand<'a> {
        let at = expr.at;
        if !self.budget.tick() {
            return Value::Unset(Ty::Unknown).at(at);
        }
        self.budget.descend(1);
        let operand = match &expr.kind {
            ExprKind::Name(path) => {
                let named = self.name(path, at);
                self.note_named(named.value);
                self.record_use_of_name(named, usage);
                named
            }
            ExprKind::Member(owner, member) => self.member_access(owner, member, usage, at),
            ExprKind::Index(array, index) => {
                let operands = [self.used(array, Usage::Address), self.operand(index)];
                self.element(operands, usage, at)
            }
            ExprKind::Unary(UnaryOp::Dereference, pointer) => self.dereference(pointer, usage, at),
            ExprKind::Binary(op, left, right) if !matches!(op, BinaryOp::And | BinaryOp::Or) => {
                let left = self.operand(left);
                if let Some(prefix) = self.prefix_after_cast(*op, left, expr) {
                    self.cast_of_prefixed(self.as_type(left.value), prefix, right)
                } else {
                    let operands = [left, self.operand(right)];
                    self.infix(*op, operands, at)
                }
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value, at),
            ExprKind::Conditional(parts) => self.conditional(parts, at),
            ExprKind::Cast(ty, inner) => {
                let ty = self.marked_type(ty);
                let operand = self.used(inner, if ty.marks().is_reference { usage.of_part() } else { Usage::Load });
                self.cast_operand(operand, ty, at)
            }
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, at),
            ExprKind::Spread(pattern) => self.spread(pattern),
            ExprKind::Fold(op, parts) => self.fold(*op, parts, expr).at(at),
            ExprKind::Unparsed(unparsed) => self.skip_unparsed(unparsed, at),
            _ => self.rvalue(expr).at(at),
        };
        self.budget.ascend(1);
        let mut operand = Operand { at, ..operand };
        if self.is_on_device() {
            if usage != Usage::Select && self.is_proxy(operand.value) {
                operand = self.through_proxy(operand);
            }
            if let (Usage::Store | Usage::Update, ExprKind::Call(..) | ExprKind::Index(..), Some(place)) =
                (usage, &expr.kind, operand.place)
            {
                self.note_store_through_call(place, usage);
            }
            if let Value::Int(int) = operand.value {
                self.note_integer(int.term);
            }
            let has_read_already =
                matches!(expr.kind, ExprKind::Assign(..) | ExprKind::Conditional(_) | ExprKind::Binary(..));
            if usage == Usage::Load && !has_read_already && !matches!(operand.value.ty(), Ty::Class(_)) {
                self.note_read(operand);
            }
        }
        operand
    }

    fn rvalue(&mut self, expr: &'a Expr) -> Value<'a> {
        let at = expr.at;
        match &expr.kind {
            ExprKind::Int(value, ty) => {
                let from_macro =
                    self.decl().chunk().tokens.get(at.tokens().start).is_some_and(|token| token.expansion() != 0);
                let trail = if from_macro { self.step(self.spot(at), Note::Macro, None) } else { None };
                Value::Int(Int { trail, ..self.constant((*value).into(), *ty) })
            }
            ExprKind::Float(value, ty) => self.float_literal(*value, *ty, at),
            ExprKind::Type(ty) => Value::Type(self.marked_type(ty)),
            ExprKind::Unary(UnaryOp::AddressOf, inner) => self.address_of(inner, at),
            ExprKind::Unary(op, inner) => {
                let operand = self.operand(inner);
                self.overloaded(&[unary_symbol(*op)], &[operand], at)
                    .map_or_else(|| self.unary(*op, operand), |result| result.value)
            }
            ExprKind::Binary(op, left, right) => self.logical(*op, left, right, at),
            ExprKind::Postfix(op, target) => self.postfix(*op, target, at),
            ExprKind::Launch(launch) => self.chevrons(launch, at),
            ExprKind::List(entries) => self.list(entries, expr),
            ExprKind::Lambda(lambda) => self.closure(lambda, at),
            ExprKind::Statements(statements) => {
                let scope = self.scope();
                let (setup, last) = match &statements[..] {
                    [setup @ .., Stmt::Expr(last)] => (setup, Some(last)),
                    all => (all, None),
                };
                self.execute_all(setup);
                let value = last.map_or(Value::Void, |last| self.value(last));
                self.leave_scope(scope);
                value
            }
            ExprKind::SizeOf(argument) => {
                let measured = self.measured(argument);
                self.size_of(measured, at)
            }
            ExprKind::AlignOf(argument) => {
                let measured = self.measured(argument);
                self.align_of(measured, at)
            }
            ExprKind::PackLength(name) => match self.local(*name).map(|place| self.load(place)) {
                Some(Value::Pack(elements)) => Value::Int(self.constant(elements.len() as i128, IntType::U64)),
                Some(Value::Unknown(pack)) => Value::Int(self.number_of(pack, IntType::U64)),
                _ => self.unknown(Ty::Int(IntType::U64), Reason::Unparsed, at),
            },
            ExprKind::New(created, on_failure) => self.creation(created, *on_failure, at),
            _ => Value::Void,
        }
    }

    pub(super) fn address_of(&mut self, object: &'a Expr, at: At) -> Value<'a> {
        match self.used(object, Usage::Address) {
            Operand { value: function @ Value::Function(_), .. } => function,
            object
                if !self.own_operators(object, "&").is_empty()
                    && let Some(own) = self.overloaded(&["&"], &[object], at) =>
            {
                own.value
            }
            Operand { place: Some(place), .. } => Value::Pointer(place),
            Operand { value, .. } => Value::Pointer(self.state.allocate(value, Lifetime::Lasting)),
        }
    }

    pub(super) fn infix(&mut self, op: BinaryOp, operands: [Operand<'a>; 2], at: At) -> Operand<'a> {
        match self.overloaded(&[binary_symbol(op)], &operands, at) {
            Some(result) => result,
            None if op == BinaryOp::Comma => operands[1],
            None => self.binary(op, operands, at).at(at),
        }
    }

    fn list(&mut self, entries: &'a [(Option<Atom>, Expr)], whole: &'a Expr) -> Value<'a> {
        if entries.len() > FIELDS {
            return self.skip_expression(whole, Reason::Memory);
        }
        let (mut fields, mut places) = (Vec::new(), Vec::new());
        for (name, entry) in entries {
            for operand in self.operands([entry]) {
                fields.push((name.map_or(Key::Element(fields.len() as i64), Key::Field), operand.value));
                places.push(operand.place);
            }
        }
        if let Some(&(_, pack)) = fields.iter().find(|&&(_, entry)| is_unknown_pack(entry)) {
            let addresses = places.into_iter().flatten().filter(|place| !place.is_const).map(Value::Pointer);
            fields.iter().map(|&(_, entry)| entry).chain(addresses).for_each(|lost| self.lose_track(lost));
            return pack;
        }
        let (fields, places) = (self.keep_all(&fields), self.keep_all(&places));
        Value::Record(self.keep(Record { ty: Ty::Unknown, fields, rest: Value::Void, places }))
    }

    fn logical(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, at: At) -> Value<'a> {
        let first = self.operand(left);
        let own = self.own_operators(first, binary_symbol(op));
        let takes_number = |operator: &Decl| {
            operator.declared().signature.parameters.last().is_some_and(|second| second.ty.base.is_number())
        };
        let is_object = |this: &mut Self| matches!(this.value(right).ty(), Ty::Class(_));
        if own.iter().any(takes_number) || !own.is_empty() && self.unevaluated(is_object) {
            let operands = [first, self.operand(right)];
            let result = self.overloaded(&[binary_symbol(op)], &operands, at);
            return result
                .map_or_else(|| self.unknown(Ty::Int(IntType::BOOL), Reason::Memory, at), |result| result.value);
        }
        let first = self.tested(first.value, left.at);
        let term = self.short_circuit(op == BinaryOp::And, first, left.at, &mut |this| this.condition(right));
        Value::Int(Int { term, ty: IntType::BOOL, trail: None })
    }

    /// `first && rest` or `first || rest`, where `rest` is run only if it decides.
    pub(super) fn short_circuit(
        &mut self,
        is_and: bool,
        first: Term,
        at: At,
        rest: &mut dyn FnMut(&mut Self) -> Term,
    ) -> Term {
        let mut second = None;
        self.fork(first, at, |this, holds| {
            if holds == is_and {
                second = Some(rest(this));
            }
            Value::Void
        });
        match second {
            Some(second) if is_and => self.terms.and(first, second),
            Some(second) => self.terms.or(first, second),
            None => self.terms.constant(i128::from(!is_and)),
        }
    }

    fn conditional(&mut self, [test, then, otherwise]: &'a [Expr; 3], at: At) -> Operand<'a> {
        let condition = self.condition(test);
        let mut places = Vec::new();
        let merged = match self.terms.value(condition) {
            // Both arms decide the type, and a `min` of constants must still show as one.
            Some(truth) if then.is_simple() && otherwise.is_simple() => {
                let [a, b] = self.unevaluated(|this| [then, otherwise].map(|arm| this.operand(arm)));
                places.push(
                    if truth == 0 { b.place } else { a.place }.filter(|_| a.place.is_some() && b.place.is_some()),
                );
                match (self.merge(condition, self.decayed(a), self.decayed(b)), a.value, b.value) {
                    (chosen @ Value::Int(_), Value::Float(other), _)
                    | (chosen @ Value::Int(_), _, Value::Float(other)) => self.convert(chosen, Ty::Float(other.ty), at),
                    (chosen, ..) => chosen,
                }
            }
            _ => self.fork(condition, test.at, |this, holds| {
                let arm = this.operand(if holds { then } else { otherwise });
                places.push(arm.place);
                this.decayed(arm)
            }),
        };
        let value = if let Value::Int(int) = merged { self.convert(merged, Ty::Int(int.ty), at) } else { merged };
        let place = match places[..] {
            _ if matches!(value, Value::Pointer(_)) => None,
            [only] => only,
            [Some(a), Some(b)] if !a.is_const && !b.is_const => Some(self.one_of(condition, [a, b])),
            _ => None,
        };
        Operand { value, place, at }
    }
}
