//! Expressions.

use super::operators::{arithmetic_symbol, binary_symbol, unary_symbol};
use super::{Method, is_unknown_pack};
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::trail::Note;
use crate::analysis::value::{Handle, Int, Key, Operand, Record, Ty, Value};
use crate::atom::Atom;
use crate::domain::{IntType, Op, Term};
use crate::facts::{Event, ExactUse, Reason};
use crate::ir::{At, BinaryOp, Expr, ExprKind, Stmt, UnaryOp};
use crate::limits::analysis::FIELDS;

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
                let is_type = || matches!(left.value, Value::Type(_)) || self.is_parenthesised_type(left);
                if *op == BinaryOp::Arithmetic(Op::Sub) && is_type() {
                    self.cast_of_negative(self.as_type(left.value), right)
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
            ExprKind::Unary(UnaryOp::AddressOf, inner) => match self.used(inner, Usage::Address) {
                Operand { value: function @ Value::Function(_), .. } => function,
                object
                    if self.may_be_overloaded_for(object, "&")
                        && let Some(own) = self.overloaded(&["&"], &[object], at) =>
                {
                    own.value
                }
                Operand { place: Some(place), .. } => Value::Pointer(place),
                Operand { value, .. } => Value::Pointer(self.state.allocate(value, Lifetime::Lasting)),
            },
            ExprKind::Unary(op, inner) => {
                let operand = self.operand(inner);
                self.overloaded(&[unary_symbol(*op)], &[operand], at)
                    .map_or_else(|| self.unary(*op, operand), |result| result.value)
            }
            ExprKind::Binary(op, left, right) => self.logical(*op, left, right, at),
            ExprKind::Postfix(op, target) => {
                let (old, one) = (self.used(target, Usage::Update), Value::Int(self.constant(1, IntType::I32)).at(at));
                if let Some(result) = self.overloaded(&[arithmetic_symbol(*op); 2], &[old, one], at) {
                    return result.value;
                }
                if self.assign_atomically(old.value, true, at) {
                    return self.unknown(Ty::Unknown, Reason::Exchange, at);
                }
                self.note_target(self.trace_length(), old, true);
                let new = self.binary(BinaryOp::Arithmetic(*op), [old, one], at);
                self.overwrite(old, new, at);
                old.value
            }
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
            ExprKind::New(created) => {
                let ty = self.ty(&created.ty);
                let is_array = matches!(ty, Ty::Array(..));
                let value = if is_array {
                    self.note_used_by_library(ty);
                    self.unknown(ty, Reason::Memory, at)
                } else {
                    self.initial_value(ty, created)
                };
                let place = self.new_on_heap(value);
                Value::Pointer(if is_array { self.inside(place, Key::Element(0)) } else { place })
            }
            _ => Value::Void,
        }
    }

    /// `(T)-1 * x` is parsed as a difference. The cast is that of its first factor.
    fn cast_of_negative(&mut self, ty: Ty<'a>, product: &'a Expr) -> Operand<'a> {
        if let ExprKind::Binary(op @ BinaryOp::Arithmetic(Op::Mul | Op::Div | Op::Rem), first, second) = &product.kind
            && self.budget.tick()
        {
            let operands = [self.deeper(1, |this| this.cast_of_negative(ty, first)), self.operand(second)];
            return self.infix(*op, operands, product.at);
        }
        let operand = self.operand(product);
        let negated = self.unary(UnaryOp::Negate, operand).at(product.at);
        self.cast(negated, ty, product.at).at(product.at)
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

    fn dereference(&mut self, pointer: &'a Expr, usage: Usage, at: At) -> Operand<'a> {
        let (mut pointer, zero) = (self.operand(pointer), self.terms.constant(0));
        if matches!(pointer.value, Value::Function(_) | Value::Closure(_)) {
            return pointer;
        }
        if let Some(object) = self.overloaded(&["*"], &[pointer], at) {
            return object;
        }
        if let Some(inner) = self.overloaded(&["->"], &[pointer], at) {
            pointer = inner;
        } else if matches!(pointer.value.ty(), Ty::Class(_)) {
            self.record_event(Event::SharedAccess);
            return self.unknown(Ty::Unknown, Reason::Memory, at).at(at);
        }
        self.follow(pointer, zero, usage, at)
    }

    pub fn element(&mut self, [array, index]: [Operand<'a>; 2], usage: Usage, at: At) -> Operand<'a> {
        // `T[64]` as a template argument.
        if matches!(array.value, Value::Type(_)) || self.is_open_type(array) {
            let length = self.int(index.value, index.at).term;
            return Value::Type(self.array_of(self.as_type(array.value), length)).at(at);
        }
        match array.value.ty() {
            Ty::Range(rank) => {
                let position = self.int(index.value, index.at).term;
                return self.range_element(array, rank, position, at);
            }
            Ty::Handle(Handle::Item) => return self.item_element(index).at(at),
            Ty::Class(_) => return self.call_method(array, Method::named("operator[]"), &[index], at),
            // An element of a `vector<bool>` is a proxy, and a copy of that writes through.
            ty if ty.library_name() == "vector" && matches!(ty.element(), Ty::Int(IntType::BOOL)) => {
                self.lend_elements(array)
            }
            // `tile[id<2>(row, column)]`
            Ty::Library(_)
                if let (Ty::Range(rank @ 2..), Some(_)) = (index.value.ty(), self.local_target(array.value)) =>
            {
                let [last, outer @ ..] = self.axes(index.value, index.at);
                let rows = outer.iter().take(usize::from(rank) - 1).rev();
                let row = rows.fold(array, |whole, row| self.follow(whole, row.term, Usage::Address, at));
                return self.follow(row, last.term, usage, at);
            }
            _ => {}
        }
        let index = self.int(index.value, index.at).term;
        self.follow(array, index, usage, at)
    }

    /// A further `[length]` after a type is its innermost dimension.
    fn array_of(&self, ty: Ty<'a>, length: Term) -> Ty<'a> {
        match ty {
            Ty::Array(&element, outer) => Ty::Array(self.keep(self.array_of(element, length)), outer),
            _ => Ty::Array(self.keep(ty), Some(length)),
        }
    }

    fn follow(&mut self, array: Operand<'a>, index: Term, usage: Usage, at: At) -> Operand<'a> {
        if usage == Usage::Address {
            self.note_offset(index);
        }
        let key = self.key(index);
        let holds_elements = |value: Value| matches!(value, Value::Record(_)) || matches!(value.ty(), Ty::Array(..));
        let place = match array.value {
            value
                if holds_elements(value)
                    || matches!(value, Value::Either(either) if either.arms.into_iter().any(holds_elements)) =>
            {
                match array.place {
                    Some(place) => Some(self.inside(place, key)),
                    None => return self.part(value, key).at(at),
                }
            }
            pointer => self.pointee(pointer, index),
        };
        let Some(place) = place else {
            self.record_event(Event::SharedAccess);
            self.let_local_escape(array.value);
            if let (Value::Pointer(place), false) = (array.value, matches!(usage, Usage::Load | Usage::Select)) {
                self.forget(place.of_whole_cell(), self.cause(Reason::Memory, at), Writer::Unseen);
            }
            // A further index of an accessor gives the same type of element.
            let ty = if array.value.ty().is_scalar() { array.value.ty() } else { array.value.ty().element() };
            return self.unknown(ty, Reason::Memory, at).at(at);
        };
        let element = self.lvalue(place, at);
        if usage != Usage::Address {
            self.record_access(place, element.value, usage, at);
        }
        element
    }

    fn assign(&mut self, op: Option<Op>, target: &'a Expr, value: &'a Expr, at: At) -> Operand<'a> {
        let first_step = self.trace_length();
        let new = self.operand(value);
        self.note_copy(new);
        let old = self.referent(target, if op.is_some() { Usage::Update } else { Usage::Store });
        if self.assign_atomically(old.value, op.is_some(), at) {
            return old;
        }
        // One proxy is set to another, which leaves their objects alone.
        if op.is_none() && self.is_proxy(new.value) && old.value.ty().library_name() == new.value.ty().library_name() {
            self.hand_on_proxy(new);
            return old;
        }
        self.note_target(first_step, old, op.is_some());
        let symbol = op.map_or("", arithmetic_symbol);
        // `++x` is lowered to `x += 1`, and `new (p) T` to `*p = T`.
        let overloaded = match self.decl().chunk().text(at.tokens().start) {
            "++" | "--" => self.overloaded(&[symbol; 2], &[old], at),
            "new" => None,
            _ => self.overloaded(&[symbol, "="], &[old, new], at),
        };
        if let Some(result) = overloaded.or_else(|| self.assign_tied(old.value, new.value, at)) {
            return result;
        }
        self.empty_if_moved(new);
        let new = match op {
            Some(op) => self.binary(BinaryOp::Arithmetic(op), [old, new], at),
            None => self.decayed(new),
        };
        self.end_overwritten(old);
        let new = self.sliced(old, new);
        let value = self.overwrite(old, new, at);
        if let (None, ExprKind::Member(_, path) | ExprKind::Name(path)) = (old.place, &target.kind) {
            self.watch_write_by_name(path.last.name, value);
        }
        self.doubt_assigned_parts(old);
        Operand { value, ..old }
    }

    pub fn overwrite(&mut self, old: Operand<'a>, new: Value<'a>, at: At) -> Value<'a> {
        let is_address = matches!(new, Value::Pointer(_) | Value::Function(_) | Value::Closure(_))
            || matches!(new.ty(), Ty::Pointer(_));
        let ty = match old.value.ty() {
            _ if let Some(holder) = self.holder_of(old.value) => holder,
            Ty::Int(IntType::UNRESOLVED) => Ty::Unknown,
            // A pointer that was null holds an integer.
            Ty::Int(_) if is_address => Ty::Unknown,
            ty => ty,
        };
        // What has no type may be a number, which an object would be converted to.
        let may_convert = matches!((old.value, ty), (Value::Unknown(_), Ty::Unknown)) && self.has_conversions(new.ty());
        let new = if may_convert { self.unknown(ty, Reason::Memory, at) } else { self.copy(new.at(at), ty, at) };
        self.note_cap_by_branch(new, at);
        let new = self.noted(new, self.spot(at), None);
        self.note_assignment(old, new, false);
        match old.place {
            Some(place) => self.store_at(place, new, old.at),
            None => self.lose_track(new),
        }
        new
    }

    fn logical(&mut self, op: BinaryOp, left: &'a Expr, right: &'a Expr, at: At) -> Value<'a> {
        let first = self.operand(left);
        let is_object = |this: &mut Self| matches!(this.value(right).ty(), Ty::Class(_));
        if self.may_be_overloaded_for(first, binary_symbol(op)) && self.unevaluated(is_object) {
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
