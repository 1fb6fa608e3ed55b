//! Operators and conversions, as C defines them on integers.

use super::Interpreter;
use super::value::{Handle, Int, Key, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Node, Op, Overflow, Term};
use crate::facts::{Arithmetic, Cap, Event, ExactUse, Holder, LaneUse, Reason};
use crate::ir::{At, BinaryOp, UnaryOp};

impl<'a> Interpreter<'a> {
    /// Any value, read as an integer.
    pub(super) fn int(&mut self, value: Value<'a>, at: At) -> Int<'a> {
        match (value, value.ty()) {
            (Value::Int(int), _) => int,
            (Value::Float(float), _) => self.truncate(float, IntType::UNRESOLVED, at),
            (_, Ty::Range(0 | 1)) => self.axes(value, at)[0],
            (_, Ty::Handle(Handle::Item)) if self.device.is_some() => self.global_id(0),
            (Value::Unknown(opaque), _) => match self.children.get(&(opaque.id, Key::Number)) {
                Some(&Value::Int(known)) => Int { trail: opaque.trail, ..known },
                _ => {
                    let number = self.number_of(opaque, IntType::UNRESOLVED);
                    self.children.insert((opaque.id, Key::Number), Value::Int(number));
                    number
                }
            },
            (Value::Either(either), _) => {
                let [a, b] = either.arms.map(|arm| Value::Int(self.int(arm, at)));
                let merged = self.merge(either.condition, a, b);
                self.int(merged, at)
            }
            // `int n{4}` and `int n{}`
            (Value::Record(list), Ty::Unknown) if list.fields.len() <= 1 => match list.fields.first() {
                Some(&(_, only)) => self.int(only, at),
                None => self.constant(0, IntType::I32),
            },
            (_, ty) => {
                let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
                self.number_of(&opaque, if let Ty::Int(ty) = ty { ty } else { IntType::UNRESOLVED })
            }
        }
    }

    pub(super) fn truth(&mut self, value: Value<'a>, at: At) -> Term {
        match value {
            Value::Pointer(_) | Value::Function(_) | Value::Closure(_) => self.terms.constant(1),
            Value::Float(float) => self.terms.symbol(crate::domain::Interval::BOOLEAN, float.depends),
            _ => {
                let term = self.int(value, at).term;
                self.terms.truth(term)
            }
        }
    }

    pub(super) fn fitted(&mut self, int: Int<'a>, ty: IntType, at: At) -> Int<'a> {
        if self.device.is_some() {
            let depends = self.terms.depends(int.term);
            if ty.bits == 32
                && int.ty.bits == 64
                && depends.contains(Depends::BALLOT)
                && matches!(self.terms.node(int.term), Node::Symbol(_))
            {
                self.record_event(Event::Lanes(LaneUse::NarrowBallot, self.span(at)));
            }
            if ty.bits == 64 && int.ty.bits == 32 && depends.intersects(Depends::GROUP | Depends::GROUP_COUNT) {
                self.record_event(Event::Widening(int.term));
            }
        }
        Int {
            term: if ty == IntType::UNRESOLVED { int.term } else { self.terms.fit(int.term, ty, Overflow::Converts) },
            ty,
            ..int
        }
    }

    pub(super) fn note_holder(&mut self, int: Int<'a>, to: Option<IntType>, at: At) {
        let is_computed = matches!(self.terms.node(int.term), Node::Fit(..) | Node::Binary(..) | Node::Select(..));
        if is_computed && to.unwrap_or(int.ty).bits <= 32 {
            let (span, is_editable) = (self.span(at), self.spot(at).editable_span().is_some());
            self.facts.holders.insert(Holder { value: int.term, from: int.ty, to, span, is_editable });
        }
    }

    /// An implicit conversion.
    pub(super) fn convert(&mut self, value: Value<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        match (ty, value) {
            (Ty::Unknown | Ty::Open(_), _)
            | (_, Value::Unset(_) | Value::Pack(_) | Value::Function(_) | Value::Closure(_)) => value,
            (Ty::Int(IntType::BOOL), _) => {
                Value::Int(Int { term: self.truth(value, at), ty: IntType::BOOL, trail: None })
            }
            (Ty::Int(ty), Value::Float(float)) => Value::Int(self.truncate(float, ty, at)),
            (Ty::Int(ty), _) => {
                let int = self.int(value, at);
                self.note_holder(int, Some(ty), at);
                Value::Int(self.fitted(int, ty, at))
            }
            (Ty::Float(ty), _) => Value::Float(self.float(value.at(at), ty)),
            (Ty::Void, _) => Value::Void,
            (_, Value::Either(either)) if !matches!(ty, Ty::Pointer(_)) => {
                let [a, b] = either.arms.map(|arm| self.convert(arm, ty, at));
                self.merge(either.condition, a, b)
            }
            (Ty::Pointer(_), Value::Int(_)) => self.unknown(ty, Reason::Memory, at),
            // What has been compared as a number is one, and not a whole shape.
            (Ty::Dim3 | Ty::Range(_), Value::Unknown(opaque))
                if self.children.contains_key(&(opaque.id, Key::Number)) =>
            {
                self.construct(ty, &[value.at(at)], at)
            }
            (_, Value::Unknown(opaque @ Opaque { ty: Ty::Unknown | Ty::Open(_), .. })) => {
                let id = self.opaque(ty, opaque.cause).id;
                Value::Unknown(self.keep(Opaque {
                    id: if matches!(ty, Ty::Pointer(_)) { id } else { opaque.id },
                    ty,
                    ..*opaque
                }))
            }
            (Ty::Dim3, _) if matches!(value.ty(), Ty::Dim3) => value,
            (Ty::Range(_) | Ty::NdRange(_), _)
                if std::mem::discriminant(&ty) == std::mem::discriminant(&value.ty()) =>
            {
                value
            }
            (Ty::Dim3 | Ty::Range(_), _) | (_, Value::Record(super::value::Record { ty: Ty::Unknown, .. })) => {
                self.construct(ty, &[value.at(at)], at)
            }
            (Ty::Class(_), Value::Int(_) | Value::Float(_)) => self.construct(ty, &[value.at(at)], at),
            _ => value,
        }
    }

    pub(super) fn cast(&mut self, operand: Operand<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        match (ty, operand.value) {
            (Ty::Float(ty), _) => Value::Float(self.cast_to_float(operand, ty, at)),
            (Ty::Pointer(element), Value::Unknown(opaque))
                if !self.is_same_type(*element, opaque.ty.element()).unwrap_or(false) =>
            {
                let memory = if matches!(opaque.ty.element(), Ty::Void) {
                    self.length_in(*element, opaque.memory)
                } else {
                    crate::facts::Memory::Unknown
                };
                let id = self.opaque(ty, opaque.cause).id;
                Value::Unknown(self.keep(Opaque { id, ty, memory, origin: None, ..*opaque }))
            }
            (Ty::Pointer(Ty::Int(_) | Ty::Float(_) | Ty::Class(_) | Ty::Library(_)), Value::Pointer(place))
                if self.device.is_some() && !place.path.is_empty() =>
            {
                let opaque = self.opaque(ty, self.cause(Reason::Memory, at));
                self.realise(Opaque { depends: self.depends(operand.value), ..opaque })
            }
            _ => self.convert(operand.value, ty, at),
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: Operand<'a>) -> Value<'a> {
        let (left, op) = match op {
            UnaryOp::Not => {
                let truth = self.truth(operand.value, operand.at);
                return Value::Int(Int { term: self.terms.not(truth), ty: IntType::BOOL, trail: None });
            }
            UnaryOp::Negate => (0, Op::Sub),
            UnaryOp::Complement => (-1, Op::Sub),
            _ => (0, Op::Add),
        };
        let left = Value::Int(self.constant(left, IntType::I32));
        self.binary(BinaryOp::Arithmetic(op), [left.at(operand.at), operand], operand.at)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, operands @ [left, right]: [Operand<'a>; 2], at: At) -> Value<'a> {
        let is_pointer =
            |value: Value| matches!(value, Value::Pointer(_)) || matches!(value.ty(), Ty::Pointer(_) | Ty::Array(..));
        let is_extent = |value: Value| matches!(value.ty(), Ty::Dim3 | Ty::Range(_));
        let any = |test: &dyn Fn(Value) -> bool| test(left.value) || test(right.value);
        match op {
            BinaryOp::Comma => right.value,
            BinaryOp::Arithmetic(op @ (Op::Shl | Op::Shr)) if self.is_stream(left.value) => {
                if let Some(place) = right.place.filter(|_| op == Op::Shr) {
                    self.forget(place, self.cause(Reason::Input, at));
                }
                left.value
            }
            BinaryOp::Arithmetic(op @ (Op::Add | Op::Sub)) if is_pointer(left.value) && !is_pointer(right.value) => {
                self.offset(op, left, right)
            }
            BinaryOp::Arithmetic(Op::Sub)
                if is_pointer(left.value)
                    && let Some(length) = self.distance(right.value, left.value) =>
            {
                length
            }
            BinaryOp::Equal | BinaryOp::NotEqual
                if is_pointer(left.value)
                    && let Some((Value::Int(on), Value::Int(back))) =
                        self.distance(left.value, right.value).zip(self.distance(right.value, left.value)) =>
            {
                let zero = self.terms.constant(0);
                let [on, back] = [on, back].map(|distance| self.terms.equal(distance.term, zero));
                let same = self.terms.or(on, back);
                Value::Int(Int {
                    term: if op == BinaryOp::Equal { same } else { self.terms.not(same) },
                    ty: IntType::BOOL,
                    trail: None,
                })
            }
            BinaryOp::Arithmetic(Op::Add) if is_pointer(right.value) => self.offset(Op::Add, right, left),
            BinaryOp::Arithmetic(op) if any(&is_extent) && !any(&|value| matches!(value, Value::Float(_))) => {
                self.extent_arithmetic(op, operands, at)
            }
            BinaryOp::Arithmetic(_) if any(&|value| matches!(value.ty(), Ty::Class(_))) => {
                self.unknown(left.value.ty(), Reason::Call("operator".into()), at)
            }
            BinaryOp::Arithmetic(op) if any(&|value| matches!(value, Value::Float(_))) => {
                self.float_arithmetic(op, operands, at)
            }
            BinaryOp::Arithmetic(op) => {
                let [a, b] = operands.map(|operand| self.int(operand.value, operand.at));
                Value::Int(self.integer_arithmetic(op, a, b, Some(left.at), at))
            }
            _ if any(&|value| matches!(value, Value::Float(_))) => {
                if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
                    && !any(&|value| matches!(value, Value::Float(float) if float.source.is_none()))
                {
                    self.need_exact(operands, ExactUse::Equality, at);
                }
                Value::Int(Int { term: self.float_comparison(op, operands, at), ty: IntType::BOOL, trail: None })
            }
            _ => {
                let [a, b] = operands.map(|operand| self.int(operand.value, operand.at));
                for (index, bound) in [(a, b), (b, a)] {
                    if index.ty.bits == 32
                        && bound.ty.bits == 64
                        && self.terms.depends(index.term).intersects(Depends::GROUP)
                        && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual)
                    {
                        self.record_event(Event::WideBound(index.ty, bound.term, self.span(at)));
                    }
                }
                let ty = a.ty.common(b.ty);
                let [a, b] = [a, b].map(|int| self.fitted(int, ty, at).term);
                if (self.terms.depends(a) | self.terms.depends(b)).intersects(Depends::LOCAL | Depends::GROUP) {
                    self.record_event(Event::Comparison(a, b));
                }
                Value::Int(Int { term: self.comparison(op, a, b), ty: IntType::BOOL, trail: None })
            }
        }
    }

    pub(super) fn comparison(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        let (positive, holds) = match op {
            BinaryOp::Less | BinaryOp::GreaterOrEqual => (self.terms.less(a, b), op == BinaryOp::Less),
            BinaryOp::Greater | BinaryOp::LessOrEqual => (self.terms.less(b, a), op == BinaryOp::Greater),
            _ => (self.terms.equal(a, b), op == BinaryOp::Equal),
        };
        if holds { positive } else { self.terms.not(positive) }
    }

    pub(super) fn integer_arithmetic(&mut self, op: Op, a: Int<'a>, b: Int<'a>, left: Option<At>, at: At) -> Int<'a> {
        let is_shift = matches!(op, Op::Shl | Op::Shr);
        let ty = if is_shift { a.ty.promoted() } else { a.ty.common(b.ty) };
        let (a, b) = (self.fitted(a, ty, at), if is_shift { b } else { self.fitted(b, ty, at) });
        let term = self.terms.arithmetic(op, a.term, b.term, ty);
        if ty.bits == 32
            && matches!(op, Op::Add | Op::Mul)
            && matches!(self.terms.node(term), Node::Fit(..))
            && ![a.term, b.term].contains(&term)
        {
            let written = Arithmetic {
                span: self.span(at),
                operand: left.filter(|_| op == Op::Mul).and_then(|left| self.spot(left).editable_span()),
            };
            self.facts.arithmetic.entry(term).or_insert(written);
        }
        self.note_cap(term, [a, b], Some(at));
        self.note_tiling(op, a.term, b.term, at);
        Int { term, ty, trail: self.both(a.trail, b.trail) }
    }

    fn offset(&mut self, op: Op, pointer: Operand<'a>, distance: Operand<'a>) -> Value<'a> {
        let (zero, distance) = (self.terms.constant(0), self.int(distance.value, distance.at).term);
        let distance = self.terms.binary(op, zero, distance);
        let start = self.decayed(pointer);
        match self.pointee(start, distance) {
            Some(place) => Value::Pointer(place),
            None => self.unknown(pointer.value.ty(), Reason::Memory, pointer.at),
        }
    }

    /// An array, as a pointer to its first element.
    pub(super) fn decayed(&self, operand: Operand<'a>) -> Value<'a> {
        match (operand.value.ty(), operand.place) {
            (Ty::Array(..), Some(place)) => Value::Pointer(self.inside(place, Key::Element(0))),
            _ => operand.value,
        }
    }

    /// Remembers where a constant caps a value.
    pub(super) fn note_cap(&mut self, term: Term, sides: [Int<'a>; 2], at: Option<At>) {
        let least = self.terms.bare(term);
        let Node::Binary(Op::Min, a, b) = self.terms.node(least) else { return };
        let by_value = |term| self.terms.value(term).unwrap_or(i128::MAX);
        let (ceiling, capped) = if by_value(a) <= by_value(b) { (a, b) } else { (b, a) };
        let Some(side) = sides.into_iter().find(|side| {
            self.terms.value(side.term).is_some() && self.terms.value(side.term) == self.terms.value(ceiling)
        }) else {
            return;
        };
        if self.device.is_none() && !self.facts.caps.contains_key(&least) {
            let trail = self.labels([side.trail]);
            let assignment = side.trail.filter(|step| {
                std::ptr::eq(step.spot.chunk, self.frame.decl.chunk())
                    && self.frame.decl.code().contains(&step.spot.at.tokens().start)
            });
            let span = at
                .map(|at| self.span(at))
                .or(assignment.map(|step| step.spot.span()))
                .unwrap_or_else(|| self.span(self.last_condition));
            self.facts.caps.insert(least, Cap { capped, ceiling, span, trail });
        }
    }
}
