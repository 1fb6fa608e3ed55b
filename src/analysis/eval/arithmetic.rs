//! Operators, as C defines them on integers.

use crate::analysis::Interpreter;
use crate::analysis::value::{Int, Key, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Node, Op, Query, Term};
use crate::facts::{Arithmetic, Cap, Event, ExactUse, Reason};
use crate::ir::{At, BinaryOp, UnaryOp};
use crate::source::Span;

fn has_only_explicit_conversions(value: Value) -> bool {
    let Ty::Class(class) = value.ty() else { return false };
    let mut conversions = class.decl.members().filter(|decl| decl.item().is_conversion(decl.chunk())).peekable();
    conversions.peek().is_some() && conversions.all(|conversion| conversion.has("explicit"))
}

impl<'a> Interpreter<'a> {
    pub fn unary(&mut self, op: UnaryOp, operand: Operand<'a>) -> Value<'a> {
        let (left, op) = match op {
            UnaryOp::Not => {
                let truth = self.truth(operand.value, operand.at);
                return Value::Int(Int { term: self.terms.not(truth), ty: IntType::BOOL, trail: None });
            }
            // `+[] {…}` gives the lambda as a function pointer.
            UnaryOp::Plus if matches!(operand.value, Value::Closure(_) | Value::Function(_)) => return operand.value,
            UnaryOp::Negate => (0, Op::Sub),
            UnaryOp::Complement => (-1, Op::Sub),
            _ => (0, Op::Add),
        };
        let left = Value::Int(self.constant(left, IntType::I32));
        self.binary(BinaryOp::Arithmetic(op), [left.at(operand.at), operand], operand.at)
    }

    pub fn binary(&mut self, op: BinaryOp, operands @ [left, right]: [Operand<'a>; 2], at: At) -> Value<'a> {
        let is_pointer =
            |value: Value| matches!(value, Value::Pointer(_)) || matches!(value.ty(), Ty::Pointer(_) | Ty::Array(..));
        let is_extent = |value: Value| matches!(value.ty(), Ty::Dim3 | Ty::Range(_));
        let any = |test: &dyn Fn(Value) -> bool| test(left.value) || test(right.value);
        match op {
            BinaryOp::Comma => right.value,
            BinaryOp::Arithmetic(op @ (Op::Shl | Op::Shr))
                if let Some(stream) = self.stream_operator(op, operands, at) =>
            {
                stream
            }
            BinaryOp::Arithmetic(Op::BitOr) if let Some(view) = self.adapted_range(&operands, at) => view,
            _ if let (Value::Pointer(_), Value::Pointer(_)) = (left.value, right.value)
                && let Some(positions) = self.positions(left.value, right.value) =>
            {
                self.binary(op, positions.map(|position| Value::Int(position).at(at)), at)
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
            BinaryOp::Arithmetic(_) if self.is_object(left.value) || self.is_object(right.value) => {
                self.unknown(left.value.ty(), Reason::Call("operator".into()), at)
            }
            BinaryOp::Arithmetic(op) if any(&|value| matches!(value, Value::Float(_))) => {
                self.float_arithmetic(op, operands, at)
            }
            BinaryOp::Arithmetic(op) => {
                let (a, b) = (self.int(left.value, left.at), self.int(right.value, right.at));
                let result = self.integer_arithmetic(op, a, b, Some(left.at), at);
                if op == Op::Div && !self.is_on_device() {
                    self.note_division(result.term, [left.at, right.at]);
                }
                Value::Int(result)
            }
            // No comparison uses an `explicit operator bool`, so it has an operator that we did not find.
            _ if any(&has_only_explicit_conversions) => {
                self.unknown(Ty::Int(IntType::BOOL), Reason::Call("operator".into()), at)
            }
            _ if any(&|value| matches!(value, Value::Float(_))) => {
                if matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) && self.may_equal_by_rounding(operands) {
                    self.need_exact(operands, ExactUse::Equality, at);
                }
                Value::Int(Int { term: self.float_comparison(op, operands, at), ty: IntType::BOOL, trail: None })
            }
            _ => {
                let (a, b) = (self.int(left.value, left.at), self.int(right.value, right.at));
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
                let (a, b) = (self.fitted(a, ty, at).term, self.fitted(b, ty, at).term);
                if (self.terms.depends(a) | self.terms.depends(b)).intersects(Depends::LOCAL | Depends::GROUP) {
                    self.record_event(Event::Comparison(a, b));
                }
                Value::Int(Int { term: self.comparison(op, a, b), ty: IntType::BOOL, trail: None })
            }
        }
    }

    /// Whether a test for equality is of floats that were integers, and may have been rounded to meet.
    fn may_equal_by_rounding(&self, operands: [Operand<'a>; 2]) -> bool {
        let any = |test: &dyn Fn(Value) -> bool| operands.iter().any(|operand| test(operand.value));
        let is_data = |value: Value| matches!(value, Value::Float(float) if float.source.is_none());
        let is_only_converted = |value: Value| matches!(value, Value::Float(float) if float.is_only_converted());
        // A large integer never rounds to a constant below 2^11.
        let is_small = |value: Value| match value {
            Value::Int(int) => self.terms.value(int.term).is_some_and(|it| it.abs() < 1 << 11),
            _ => false,
        };
        let is_exact = any(&is_small) && any(&is_only_converted);
        !is_exact && !any(&is_data)
    }

    /// Equal divisions are one term, so one that is written in two places has no one place to mend.
    fn note_division(&mut self, quotient: Term, operands: [At; 2]) {
        let [dividend, divisor] = operands.map(|at| self.spot(at).editable_span());
        let written = dividend.zip(divisor).map(<[Span; 2]>::from).filter(|[a, b]| a.end < b.start);
        let known = self.facts.divisions.entry(self.terms.bare(quotient)).or_insert(written);
        *known = known.filter(|&known| Some(known) == written);
    }

    /// Whether it is of a class that no operator turns into a number.
    fn is_object(&mut self, value: Value<'a>) -> bool {
        matches!(value.ty(), Ty::Class(_)) && !self.follows_conversions(value.ty())
    }

    /// Where two pointers into one array are.
    pub fn positions(&mut self, a: Value<'a>, b: Value<'a>) -> Option<[Int<'a>; 2]> {
        let (Value::Pointer(a), Value::Pointer(b)) = (a, b) else { return None };
        let ((first, array), (second, other)) = (a.path.split_last()?, b.path.split_last()?);
        if a.cell != b.cell || array != other {
            return None;
        }
        Some([self.index_term(*first)?, self.index_term(*second)?].map(|term| Int {
            term,
            ty: IntType::I64,
            trail: None,
        }))
    }

    pub fn comparison(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        let (positive, holds) = match op {
            BinaryOp::Less | BinaryOp::GreaterOrEqual => (self.terms.less(a, b), op == BinaryOp::Less),
            BinaryOp::Greater | BinaryOp::LessOrEqual => (self.terms.less(b, a), op == BinaryOp::Greater),
            _ => (self.terms.equal(a, b), op == BinaryOp::Equal),
        };
        if holds { positive } else { self.terms.not(positive) }
    }

    pub fn integer_arithmetic(&mut self, op: Op, a: Int<'a>, b: Int<'a>, left: Option<At>, at: At) -> Int<'a> {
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
            if !self.is_on_device() {
                self.facts.recent_arithmetic.insert(term, written);
            }
        }
        self.note_cap(term, [a, b], Some(at));
        self.note_tiling(op, a.term, b.term, at);
        Int { term, ty, trail: self.both(a.trail, b.trail) }
    }

    fn offset(&mut self, op: Op, pointer: Operand<'a>, distance: Operand<'a>) -> Value<'a> {
        let (zero, distance) = (self.terms.constant(0), self.int(distance.value, distance.at).term);
        let distance = self.terms.binary(op, zero, distance);
        self.note_offset(distance);
        let start = self.decayed(pointer);
        match self.pointee(start, distance) {
            Some(place) => Value::Pointer(place),
            None => {
                self.lose_track(start);
                self.unknown(pointer.value.ty(), Reason::Memory, pointer.at)
            }
        }
    }

    /// An array, as a pointer to its first element.
    pub fn decayed(&self, operand: Operand<'a>) -> Value<'a> {
        match (operand.value.ty(), operand.place) {
            (Ty::Array(..), Some(place)) => Value::Pointer(self.inside(place, Key::Element(0))),
            _ => operand.value,
        }
    }

    /// Remembers the cap in `if (reported > 4096) table[i] = 4096;`, whose arms may never be merged into a `min`.
    pub fn note_cap_by_branch(&mut self, stored: Value<'a>, at: At) {
        let (Value::Int(constant), Some(&held)) = (stored, self.state.path().last()) else { return };
        let (smaller, larger) = match self.terms.node(held) {
            Node::Less(smaller, larger) => (smaller, larger),
            Node::Not(opposite) if let Node::Less(larger, smaller) = self.terms.node(opposite) => (smaller, larger),
            _ => return,
        };
        let is_grid_limit = matches!(self.terms.node(self.terms.bare(larger)), Node::Device(Query::GroupCount(_)));
        if is_grid_limit
            && self.terms.value(smaller).is_some()
            && self.terms.value(smaller) == self.terms.value(constant.term)
        {
            let least = self.terms.binary(Op::Min, larger, constant.term);
            self.note_cap(least, [constant; 2], Some(at));
        }
    }

    /// Remembers where a constant caps a value.
    pub fn note_cap(&mut self, term: Term, sides: [Int<'a>; 2], at: Option<At>) {
        let least = self.terms.bare(term);
        let Node::Binary(Op::Min, a, b) = self.terms.node(least) else { return };
        let by_value = |term| self.terms.value(term).unwrap_or(i128::MAX);
        let (ceiling, capped) = if by_value(a) <= by_value(b) { (a, b) } else { (b, a) };
        let Some(side) = sides.into_iter().find(|side| {
            self.terms.value(side.term).is_some() && self.terms.value(side.term) == self.terms.value(ceiling)
        }) else {
            return;
        };
        if !self.is_on_device() && !self.facts.caps.contains_key(&least) {
            let trail = self.labels([side.trail]);
            let assignment = side.trail.filter(|step| {
                std::ptr::eq(step.spot.chunk, self.decl().chunk())
                    && self.decl().code().contains(&step.spot.at.tokens().start)
            });
            let span = at
                .map(|at| self.span(at))
                .or(assignment.map(|step| step.spot.span()))
                .unwrap_or_else(|| self.span(self.last_condition()));
            self.facts.caps.insert(least, Cap { capped, ceiling, span, trail });
        }
    }
}
