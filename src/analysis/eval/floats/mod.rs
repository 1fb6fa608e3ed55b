//! Floating point. A float is followed only as a constant, or as a ratio of integers, as in `ceil((float)n / 256)`.

mod exact;
mod maths;

use crate::analysis::Interpreter;
use crate::analysis::trail::{Spot, Trail};
use crate::analysis::value::{Int, Operand, Value};
use crate::domain::{Depends, FloatType, IntType, Interval, Op, Term};
use crate::facts::{Double, Event, Reason};
use crate::ir::{At, BinaryOp};

#[derive(Clone, Copy)]
pub struct Float<'a> {
    pub ty: FloatType,
    pub depends: Depends,
    pub constant: Option<f64>,
    /// Its value if nothing were rounded, as a dividend and a divisor.
    ratio: Option<(Term, Term)>,
    /// That of a square root, which no ratio gives.
    whole_part: Option<Term>,
    /// A term with all the host's integers that went into it.
    inputs: Option<Term>,
    /// The integer that it was made from, while only exact-looking arithmetic has followed.
    pub source: Option<&'a Source<'a>>,
    /// It is a `double` only because of this literal.
    literal: Option<Spot<'a>>,
    trail: Trail<'a>,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub int: Int<'a>,
    pub to: FloatType,
    pub spot: Spot<'a>,
    /// The integer as written.
    operand: Spot<'a>,
    /// The integer that it was divided by, and the `ceil` around the two.
    divisor: Option<Spot<'a>>,
    ceiling: Option<Spot<'a>>,
    /// What held where it became an integer again.
    guards: &'a [Term],
}

impl Float<'_> {
    fn unknown(ty: FloatType, depends: Depends) -> Self {
        Self {
            ty,
            depends,
            constant: None,
            ratio: None,
            whole_part: None,
            inputs: None,
            source: None,
            literal: None,
            trail: None,
        }
    }

    /// Whether it is an integer's value, with no arithmetic since.
    pub fn is_only_converted(&self) -> bool {
        self.source
            .zip(self.ratio)
            .is_some_and(|(source, (dividend, _))| dividend == source.int.term && source.divisor.is_none())
    }

    pub fn is_unknown(&self) -> bool {
        self.constant.is_none() && self.ratio.is_none() && self.whole_part.is_none()
    }
}

impl<'a> Interpreter<'a> {
    pub fn unknown_float(&self, ty: FloatType, depends: Depends) -> Value<'a> {
        Value::Float(self.keep(Float::unknown(ty, depends)))
    }

    fn known_float(&mut self, value: f64, ty: FloatType) -> Float<'a> {
        let value = ty.round(value);
        let is_whole = value.fract() == 0.0 && value.abs() < 1e18;
        let ratio = is_whole.then(|| (self.terms.constant(value as i128), self.terms.constant(1)));
        Float { constant: Some(value), ratio, ..Float::unknown(ty, Depends::empty()) }
    }

    pub fn float_constant(&mut self, value: f64, ty: FloatType) -> Value<'a> {
        let float = self.known_float(value, ty);
        Value::Float(self.keep(float))
    }

    pub fn float_literal(&mut self, value: f64, ty: FloatType, at: At) -> Value<'a> {
        let float = Float { literal: (ty == FloatType::Double).then(|| self.spot(at)), ..self.known_float(value, ty) };
        Value::Float(self.keep(float))
    }

    /// A whole number that a float literal spells, as in `n / 256.0`.
    pub fn whole_number_in(&self, float: &Float<'a>) -> Option<Int<'a>> {
        float.ratio.map(|(term, _)| Int { term, ty: IntType::I64, trail: float.trail })
    }

    /// That literal, with another whole number.
    pub fn with_whole_number(&self, float: &Float<'a>, number: Int<'a>) -> Value<'a> {
        let (constant, depends) = (self.terms.value(number.term).map(|it| it as f64), self.terms.depends(number.term));
        let ratio = float.ratio.map(|(_, one)| (number.term, one));
        Value::Float(self.keep(Float { constant, depends, ratio, trail: number.trail, ..*float }))
    }

    pub fn float(&mut self, operand: Operand<'a>, ty: FloatType) -> &'a Float<'a> {
        self.cast_to_float(operand, ty, operand.at)
    }

    pub fn cast_to_float(&mut self, operand: Operand<'a>, ty: FloatType, at: At) -> &'a Float<'a> {
        let float = self.as_float(operand, ty, at);
        if ty == FloatType::Double && float.constant.is_none() {
            self.record_event(Event::Double(Double::Deliberate, self.span(at)));
        }
        self.keep(Float { literal: None, ..float })
    }

    fn as_float(&mut self, operand: Operand<'a>, ty: FloatType, at: At) -> Float<'a> {
        let operand = self.untagged(operand);
        match operand.value {
            Value::Float(float) => {
                let source = float
                    .source
                    .map(|source| if ty < source.to { self.keep(Source { to: ty, ..*source }) } else { source });
                Float { ty, constant: float.constant.map(|value| ty.round(value)), source, ..*float }
            }
            Value::Int(int) => {
                let source = Source {
                    int,
                    to: ty,
                    spot: self.spot(at),
                    operand: self.spot(operand.at),
                    divisor: None,
                    ceiling: None,
                    guards: &[],
                };
                let constant = self.terms.value(int.term).map(|value| ty.round(value as f64));
                let ratio = Some((int.term, self.terms.constant(1)))
                    .filter(|_| int.ty != IntType::UNRESOLVED || constant.is_some());
                let source = ratio.map(|_| self.keep(source));
                let inputs = Some(int.term).filter(|_| constant.is_none() && !self.is_on_device());
                Float {
                    constant,
                    ratio,
                    inputs,
                    source,
                    trail: int.trail,
                    ..Float::unknown(ty, self.terms.depends(int.term))
                }
            }
            other => Float::unknown(ty, self.depends(other)),
        }
    }

    /// Both operands in their common type.
    fn promote(&mut self, operands: [Operand<'a>; 2], at: At) -> [Float<'a>; 2] {
        let ty = operands
            .iter()
            .filter_map(|operand| if let Value::Float(float) = operand.value { Some(float.ty) } else { None })
            .max()
            .unwrap_or(FloatType::Double);
        let mut floats = operands.map(|operand| self.as_float(operand, ty, operand.at));
        if ty == FloatType::Double && self.is_on_device() {
            let doubles = operands.iter().filter_map(|operand| {
                if let Value::Float(float @ Float { ty: FloatType::Double, .. }) = operand.value {
                    Some(float.literal)
                } else {
                    None
                }
            });
            let literal = doubles.collect::<Option<Vec<_>>>().and_then(|literals| literals.first().copied());
            let is_untyped = operands.iter().any(|operand| {
                matches!(operand.value, Value::Unknown(_) | Value::Int(Int { ty: IntType::UNRESOLVED, .. }))
            });
            floats.iter_mut().for_each(|float| float.literal = literal);
            // One operation on a `float` and a constant that `float` holds is narrowed again by the compiler.
            let is_single = |operand: &Operand| matches!(operand.value, Value::Float(float) if float.ty < ty || float.constant.is_some_and(|value| FloatType::Single.round(value) == value));
            if floats.iter().any(|float| float.constant.is_none()) && !operands.iter().all(is_single) {
                self.record_event(match literal.filter(|_| !is_untyped) {
                    Some(literal) => Event::Double(
                        Double::StrayLiteral(
                            literal.chunk.tokens.get(literal.at.tokens().start).map(|token| token.span),
                            self.span(at),
                        ),
                        literal.span(),
                    ),
                    None => Event::Double(Double::Deliberate, self.span(at)),
                });
            }
        }
        floats
    }

    pub fn float_arithmetic(&mut self, op: Op, operands: [Operand<'a>; 2], at: At) -> Value<'a> {
        let [a, b] = self.promote(operands, at);
        // `x * 0.5f` is `x / 2`.
        let halves = b.constant.map(f64::recip).filter(|&by| {
            op == Op::Mul && a.source.is_some() && (2.0..=1024.0).contains(&by) && by.log2().fract() == 0.0
        });
        let (op, b) = halves.map_or((op, b), |by| (Op::Div, self.known_float(by, b.ty)));
        let constant = a.constant.zip(b.constant).and_then(|(a, b)| match op {
            Op::Add => Some(a + b),
            Op::Sub => Some(a - b),
            Op::Mul => Some(a * b),
            Op::Div => Some(a / b),
            Op::Min => Some(a.min(b)),
            Op::Max => Some(a.max(b)),
            _ => None,
        });
        let ratio = a.ratio.zip(b.ratio).and_then(|((n, d), (m, e))| {
            let mut times = |x, y| self.terms.binary(Op::Mul, x, y);
            match op {
                Op::Mul => Some((times(n, m), times(d, e))),
                Op::Div => Some((times(n, e), times(d, m))),
                Op::Add | Op::Sub => {
                    let (left, right, below) = (times(n, e), times(m, d), times(d, e));
                    Some((self.terms.binary(op, left, right), below))
                }
                _ => (d == e && self.terms.range(d).low > 0).then(|| (self.terms.binary(op, n, m), d)),
            }
        });
        let magnitude = |source: &&Source| self.terms.range(source.int.term).high;
        let source = match op {
            // As in `sqrt(n) + 1`.
            Op::Add | Op::Sub if ratio.is_none() && a.ratio.is_none() && b.constant.is_some() => a.source,
            // `(sqrt(8 * i + 1) - 1) / 2` gives a triangle's row.
            Op::Div if a.ratio.is_none() && b.constant == Some(2.0) => a.source,
            _ if ratio.is_none() => None,
            // A fraction that scales something is plainly approximate.
            Op::Mul if ratio.is_some_and(|(_, divisor)| self.terms.value(divisor) != Some(1)) => None,
            Op::Div => a.source.map(|source| {
                let is_plain = a.is_only_converted();
                self.keep(Source {
                    divisor: b
                        .source
                        .filter(|divisor| is_plain && b.ratio.is_some_and(|(term, _)| term == divisor.int.term))
                        .map(|divisor| divisor.operand),
                    ..*source
                })
            }),
            _ => [a.source, b.source]
                .into_iter()
                .flatten()
                .max_by_key(magnitude)
                .map(|source| self.keep(Source { divisor: None, ..*source })),
        };
        let whole = constant.filter(|_| ratio.is_none()).and_then(|value| self.known_float(value, a.ty).ratio);
        let (constant, trail) = (constant.map(|value| a.ty.round(value)), self.both(a.trail, b.trail));
        let inputs = self.inputs_of(&[a, b]);
        Value::Float(self.keep(Float {
            constant,
            ratio: ratio.or(whole),
            whole_part: None,
            inputs,
            source,
            trail,
            depends: a.depends | b.depends,
            ..a
        }))
    }

    pub fn float_comparison(&mut self, op: BinaryOp, operands: [Operand<'a>; 2], at: At) -> Term {
        let [a, b] = self.promote(operands, at);
        match a.constant.zip(b.constant).and_then(|(a, b)| a.partial_cmp(&b)) {
            Some(order) => {
                let (order, zero) = (self.terms.constant(order as i128), self.terms.constant(0));
                self.comparison(op, order, zero)
            }
            None => {
                let outcome = self.terms.symbol(Interval::BOOLEAN, a.depends | b.depends);
                self.made_from(outcome, &[a, b], at)
            }
        }
    }

    fn inputs_of(&mut self, floats: &[Float<'a>]) -> Option<Term> {
        floats.iter().filter_map(|float| float.inputs).reduce(|a, b| self.terms.binary(Op::Add, a, b))
    }

    /// Notes what a symbol stands for, so that a test of it counts as one of those integers.
    fn made_from(&mut self, symbol: Term, floats: &[Float<'a>], at: At) -> Term {
        if let Some(inputs) = self.inputs_of(floats) {
            let cause = self.cause(Reason::Float, at);
            self.unknowns.note_rounded(symbol, inputs, cause);
        }
        symbol
    }
}
