//! Expressions.

use super::Interpreter;
use super::memory::{Lifetime, MOST_FIELDS};
use super::trail::Note;
use super::value::{Handle, Int, Key, Operand, Ty, Value};
use crate::domain::{IntType, Op, Term};
use crate::facts::{Event, ExactUse, Gap, Reason};
use crate::ir::{At, BinaryOp, Expr, ExprKind, Stmt, UnaryOp};

/// What is done with the place that an expression names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Load,
    Store,
    Address,
}

impl<'a> Interpreter<'a> {
    pub(super) fn value(&mut self, expr: &'a Expr) -> Value<'a> {
        self.operand(expr).value
    }

    pub(super) fn operand(&mut self, expr: &'a Expr) -> Operand<'a> {
        self.used(expr, Usage::Load)
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Term {
        let value = self.value(expr);
        self.last_condition = expr.at;
        self.truth(value, expr.at)
    }

    pub(super) fn loop_condition(&mut self, expr: &'a Expr) -> Term {
        let ExprKind::Binary(op @ (BinaryOp::Less | BinaryOp::LessOrEqual), left, right) = &expr.kind else {
            return self.condition(expr);
        };
        let operands = [self.operand(left), self.operand(right)];
        if !operands.iter().any(|operand| matches!(operand.value, Value::Float(float) if float.source.is_none())) {
            self.need_exact(operands, ExactUse::LoopBound, expr.at);
        }
        let value = self.binary(*op, operands, expr.at);
        self.truth(value, expr.at)
    }

    /// What a `return` gives: for a reference that can be written through, a pointer.
    pub(super) fn returned(&mut self, expr: &'a Expr) -> Value<'a> {
        let operand = self.operand(expr);
        match operand.place.filter(|_| self.frame.returns_place) {
            Some(place) => Value::Pointer(place),
            None => self.noted(operand.value, self.spot(expr.at), None),
        }
    }

    /// A call's arguments, with packs spread out.
    pub(super) fn operands(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<Operand<'a>> {
        let mut operands = Vec::new();
        for expr in exprs {
            match self.operand(expr) {
                Operand { value: Value::Pack(values), at, .. } => {
                    operands.extend(values.iter().map(|value| value.at(at)))
                }
                operand => operands.push(operand),
            }
        }
        operands
    }

    fn used(&mut self, expr: &'a Expr, usage: Usage) -> Operand<'a> {
        if !self.tick() {
            return Value::Unset(Ty::Unknown).at(expr.at);
        }
        self.depth += 1;
        let operand = match &expr.kind {
            ExprKind::Name(path) => {
                let named = self.name(path, expr.at);
                self.run.took_address |= self.holds_chain(named.value, 2);
                named
            }
            ExprKind::Member(owner, member) => {
                let owner = self.used(owner, usage);
                self.member(owner, member.name, expr.at)
            }
            ExprKind::Index(array, index) => {
                let operands = [self.used(array, Usage::Address), self.operand(index)];
                self.element(operands, usage, expr.at)
            }
            ExprKind::Unary(UnaryOp::Dereference, pointer) => {
                let (pointer, zero) = (self.operand(pointer), self.constant(0, IntType::I32));
                match pointer.value {
                    Value::Function(_) | Value::Closure(_) => pointer,
                    _ => self.follow(pointer, zero.term, usage, expr.at),
                }
            }
            ExprKind::Assign(op, target, value) => self.assign(*op, target, value, expr.at),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr.at),
            ExprKind::Spread(pattern) => self.spread(pattern),
            _ => self.rvalue(expr).at(expr.at),
        };
        self.depth -= 1;
        Operand { at: expr.at, ..operand }
    }

    fn rvalue(&mut self, expr: &'a Expr) -> Value<'a> {
        let at = expr.at;
        match &expr.kind {
            ExprKind::Int(value, ty) => {
                let from_macro =
                    self.frame.decl.chunk().tokens.get(at.tokens().start).is_some_and(|token| token.expansion != 0);
                let trail = if from_macro { self.step(self.spot(at), Note::Macro, None) } else { None };
                Value::Int(Int { trail, ..self.constant((*value).into(), *ty) })
            }
            ExprKind::Float(value, ty) => self.float_literal(*value, *ty, at),
            ExprKind::Type(ty) => Value::Type(self.ty(ty)),
            ExprKind::Unary(UnaryOp::AddressOf, inner) => match self.used(inner, Usage::Address) {
                Operand { value: function @ Value::Function(_), .. } => function,
                Operand { place: Some(place), .. } => Value::Pointer(place),
                Operand { value, .. } => Value::Pointer(self.memory.allocate(value, Lifetime::Lasting)),
            },
            ExprKind::Unary(op, inner) => {
                let operand = self.operand(inner);
                self.unary(*op, operand)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.logical(*op == BinaryOp::And, left, right)
            }
            ExprKind::Binary(op, left, right) => {
                let operands = [self.operand(left), self.operand(right)];
                self.binary(*op, operands, at)
            }
            ExprKind::Postfix(op, target) => {
                let (old, one) = (self.used(target, Usage::Store), Value::Int(self.constant(1, IntType::I32)));
                let new = self.binary(BinaryOp::Arithmetic(*op), [old, one.at(at)], at);
                self.overwrite(old, new, at);
                old.value
            }
            ExprKind::Conditional(parts) => self.conditional(parts, at),
            ExprKind::Cast(ty, inner) => {
                let (ty, operand) = (self.ty(ty), self.operand(inner));
                self.cast(operand, ty, at)
            }
            ExprKind::Launch { kernel, sizes, arguments, chevrons } => {
                self.chevrons(kernel, sizes, arguments, *chevrons, at)
            }
            ExprKind::List(entries) if entries.len() <= MOST_FIELDS => {
                let entry = |(position, (name, value)): (i128, &'a (_, Expr))| {
                    (Option::map_or(*name, Key::Element(position), Key::Field), self.value(value))
                };
                let fields: Vec<_> = (0..).zip(entries).map(entry).collect();
                self.record(Ty::Unknown, &fields, Value::Void)
            }
            ExprKind::Lambda(lambda) => self.closure(lambda, at),
            ExprKind::Statements(statements) => {
                let scope = self.variables.len();
                let (setup, last) = if let [setup @ .., Stmt::Expr(last)] = &statements[..] {
                    (setup, Some(last))
                } else {
                    (&statements[..], None)
                };
                setup.iter().for_each(|statement| self.execute(statement));
                let value = last.map_or(Value::Void, |last| self.value(last));
                self.variables.truncate(scope);
                value
            }
            ExprKind::SizeOf(argument) => {
                let progress = self.progress();
                let measured = self.template_argument(argument);
                self.discard(progress);
                self.size_of(measured, at)
            }
            ExprKind::New(created) => {
                let ty = self.ty(&created.ty);
                let value = if matches!(ty, Ty::Array(..)) {
                    self.unknown(ty, Reason::Memory, at)
                } else {
                    self.initial_value(ty, created)
                };
                let place = self.memory.allocate(value, Lifetime::Lasting);
                Value::Pointer(if matches!(ty, Ty::Array(..)) { self.inside(place, Key::Element(0)) } else { place })
            }
            ExprKind::Unparsed(limit) => self.unparsed(limit.map_or(Reason::Unparsed, Reason::Limit), at),
            ExprKind::List(_) => self.unparsed(Reason::Memory, at),
            _ => Value::Void,
        }
    }

    /// `pattern...`, once for each element of the packs that it names.
    fn spread(&mut self, pattern: &'a Expr) -> Operand<'a> {
        let chunk = self.frame.decl.chunk();
        let pack = |name| {
            if let Value::Pack(elements) = self.memory.get(self.local(name)?.cell) {
                Some((name, elements))
            } else {
                None
            }
        };
        let packs: Vec<_> = pattern.at.tokens().filter_map(|at| chunk.word(at)).filter_map(pack).collect();
        let Some(length) = packs.iter().map(|(_, elements)| elements.len()).max() else { return self.operand(pattern) };
        let element = |position: usize| {
            let scope = self.variables.len();
            packs
                .iter()
                .for_each(|&(name, elements)| self.bind(name, elements.get(position).copied().unwrap_or(Value::Void)));
            let value = self.value(pattern);
            self.variables.truncate(scope);
            value
        };
        let values: Vec<Value> = (0..length).map(element).collect();
        Value::Pack(self.keep_all(&values)).at(pattern.at)
    }

    /// Whatever code that we cannot read names is unknown from then on.
    fn unparsed(&mut self, reason: Reason, at: At) -> Value<'a> {
        let (chunk, cause) = (self.frame.decl.chunk(), self.cause(reason, at));
        for name in at.tokens().filter_map(|at| chunk.word(at)).collect::<std::collections::BTreeSet<_>>() {
            self.run.has_escaped |= self.is_in_chain(name);
            if let Some(place) = self.local(name).filter(|_| chunk.may_write(at.tokens(), name, |_| true)) {
                self.forget(place, cause);
            }
        }
        let mut gap = Gap::Unparsed;
        if let Reason::Limit(limit) = reason {
            (self.run.limit_met, gap) = (Some(limit), Gap::Limit(limit));
        }
        self.lose_sight_of_kernel(gap, at);
        self.unknown(Ty::Unknown, reason, at)
    }

    pub(super) fn member(&mut self, owner: Operand<'a>, name: ustr::Ustr, at: At) -> Operand<'a> {
        if let Ty::Class(class) = owner.value.ty()
            && let Some(shared) = self.static_member(class, name)
        {
            return shared;
        }
        // `std::integral_constant` is its value.
        if matches!(owner.value, Value::Int(_)) && name == "value" {
            return owner;
        }
        let key = Key::Field(name);
        match self.part(owner.value, key) {
            // A reference member holds a pointer to its referent.
            Value::Pointer(place)
                if self
                    .part_type(owner.value.ty(), key)
                    .1
                    .is_some_and(|field| field.declared().variable.ty.reference) =>
            {
                Operand { value: self.load(place), place: Some(place), at }
            }
            value => Operand { value, place: owner.place.map(|place| self.inside(place, key)), at },
        }
    }

    pub(super) fn element(&mut self, [array, index]: [Operand<'a>; 2], usage: Usage, at: At) -> Operand<'a> {
        match array.value.ty() {
            Ty::Range(rank) => {
                let position = self.int(index.value, index.at).term;
                return self.range_element(array, rank, position, at);
            }
            Ty::Handle(Handle::Item) => return self.item_element(index).at(at),
            Ty::Class(_) => return self.call_method(array, "operator[]".into(), &[], &[index], at),
            _ => {}
        }
        let index = self.int(index.value, index.at).term;
        self.follow(array, index, usage, at)
    }

    fn follow(&mut self, array: Operand<'a>, index: Term, usage: Usage, at: At) -> Operand<'a> {
        let key = self.key(index);
        let place = match (array.value, array.value.ty()) {
            (Value::Either(either), Ty::Unknown | Ty::Pointer(_)) => {
                let [a, b] = either.arms.map(|arm| self.follow(arm.at(array.at), index, Usage::Address, at));
                if usage == Usage::Store {
                    [a.place, b.place]
                        .into_iter()
                        .flatten()
                        .for_each(|place| self.forget(place, self.cause(Reason::Memory, at)));
                }
                return self.merge(either.condition, a.value, b.value).at(at);
            }
            (Value::Record(_), _) | (_, Ty::Array(..)) => match array.place {
                Some(place) => Some(self.inside(place, key)),
                None => return self.part(array.value, key).at(at),
            },
            _ => self.pointee(array.value, index),
        };
        let Some(place) = place else {
            self.record_event(Event::SharedAccess);
            // A further index of an accessor gives the same type of element.
            let ty = if array.value.ty().is_scalar() { array.value.ty() } else { array.value.ty().element() };
            return self.unknown(ty, Reason::Memory, at).at(at);
        };
        let value = self.load(place);
        if usage != Usage::Address {
            self.record_access(place, value, usage, at);
        }
        Operand { value, place: Some(place), at }
    }

    fn assign(&mut self, op: Option<Op>, target: &'a Expr, value: &'a Expr, at: At) -> Operand<'a> {
        let new = self.operand(value);
        let old = self.used(target, Usage::Store);
        let new = op.map_or(new.value, |op| self.binary(BinaryOp::Arithmetic(op), [old, new], at));
        Operand { value: self.overwrite(old, new, at), ..old }
    }

    fn overwrite(&mut self, old: Operand<'a>, new: Value<'a>, at: At) -> Value<'a> {
        let ty = match old.value.ty() {
            Ty::Int(IntType::UNRESOLVED) => Ty::Unknown,
            // A pointer that was null holds an integer.
            Ty::Int(_)
                if matches!(new, Value::Pointer(_) | Value::Function(_) | Value::Closure(_))
                    || matches!(new.ty(), Ty::Pointer(_)) =>
            {
                Ty::Unknown
            }
            ty => ty,
        };
        let new = self.convert(new, ty, at);
        let new = self.noted(new, self.spot(at), None);
        match old.place {
            Some(place) => self.store(place, new),
            None => self.escape(new),
        }
        new
    }

    fn logical(&mut self, is_and: bool, left: &'a Expr, right: &'a Expr) -> Value<'a> {
        let first = self.condition(left);
        let mut second = None;
        self.fork(first, left.at, |this, holds| {
            if holds == is_and {
                second = Some(this.condition(right));
            }
            Value::Void
        });
        let term = match second {
            Some(second) if is_and => self.terms.and(first, second),
            Some(second) => self.terms.or(first, second),
            None => self.terms.constant(i128::from(!is_and)),
        };
        Value::Int(Int { term, ty: IntType::BOOL, trail: None })
    }

    fn conditional(&mut self, [test, then, otherwise]: &'a [Expr; 3], at: At) -> Value<'a> {
        let condition = self.condition(test);
        // Both arms decide the type, and a `min` of constants must still show as one.
        if self.terms.value(condition).is_some() && then.is_simple() && otherwise.is_simple() {
            let progress = self.progress();
            let [a, b] = [then, otherwise].map(|arm| self.value(arm));
            self.discard(progress);
            let merged = self.merge(condition, a, b);
            return self.fit_to_own_type(merged, at);
        }
        let merged = self.fork(condition, test.at, |this, holds| this.value(if holds { then } else { otherwise }));
        self.fit_to_own_type(merged, at)
    }

    fn fit_to_own_type(&mut self, value: Value<'a>, at: At) -> Value<'a> {
        if let Value::Int(int) = value { self.convert(value, Ty::Int(int.ty), at) } else { value }
    }
}
