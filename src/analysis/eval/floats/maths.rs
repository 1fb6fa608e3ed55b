//! The maths library and CUDA's conversion functions.

use super::{Float, Source};
use crate::analysis::Interpreter;
use crate::analysis::models::Call;
use crate::analysis::value::{Operand, Ty, Value};
use crate::domain::{FloatType, IntType, Interval, Op, Term};
use crate::facts::ExactUse;
use crate::ir::At;

impl<'a> Interpreter<'a> {
    /// A function of the maths library. `ty` is fixed by a suffix, or else follows the arguments.
    pub fn maths(&mut self, name: &str, ty: Option<FloatType>, arguments: &[Operand<'a>], at: At) -> Option<Value<'a>> {
        let widest = arguments
            .iter()
            .filter_map(|operand| if let Value::Float(float) = operand.value { Some(float.ty) } else { None })
            .max();
        let all_integers =
            arguments.iter().all(|operand| matches!(operand.value, Value::Int(int) if int.ty != IntType::UNRESOLVED));
        let ty = ty.or(widest).or(all_integers.then_some(FloatType::Double))?;
        let floats: Vec<Float> = arguments.iter().map(|&operand| self.as_float(operand, ty, operand.at)).collect();
        let (first, second) = (*floats.first()?, floats.get(1).and_then(|float| float.constant));
        let constant = first.constant.and_then(|x| match name {
            "ceil" => Some(x.ceil()),
            "floor" => Some(x.floor()),
            "trunc" => Some(x.trunc()),
            "round" => Some(x.round()),
            "sqrt" => Some(x.sqrt()),
            "cbrt" => Some(x.cbrt()),
            "log" => Some(x.ln()),
            "log2" => Some(x.log2()),
            "log10" => Some(x.log10()),
            "exp2" => Some(x.exp2()),
            "fabs" => Some(x.abs()),
            "pow" => second.map(|y| x.powf(y)),
            "fmod" => second.map(|y| x % y),
            _ => None,
        });
        let unknown = Float {
            literal: first.literal,
            trail: first.trail,
            inputs: self.inputs_of(&floats),
            ..Float::unknown(ty, floats.iter().map(|float| float.depends).collect())
        };
        let mut result = constant.map_or(unknown, |value| Float {
            trail: first.trail,
            literal: first.literal,
            ..self.known_float(value, ty)
        });
        match (name, first.ratio, &floats[..]) {
            ("ceil" | "floor" | "trunc", Some((dividend, divisor)), _) => {
                let whole = if name == "ceil" {
                    self.terms.ceiling_quotient(dividend, divisor)
                } else {
                    self.terms.binary(Op::Div, dividend, divisor)
                };
                if constant.is_none_or(|value| self.terms.value(whole) == Some(value as i128)) {
                    result.ratio = Some((whole, self.terms.constant(1)));
                }
                result.source = first
                    .source
                    .map(|source| self.keep(Source { ceiling: (name == "ceil").then(|| self.spot(at)), ..*source }));
            }
            ("sqrt" | "cbrt" | "fabs" | "round" | "rint" | "nearbyint" | "ceil" | "floor" | "trunc", ..) => {
                result.source = first.source.map(|source| self.keep(Source { divisor: None, ..*source }));
                match name {
                    "sqrt" => result.whole_part = self.whole_root(first),
                    "floor" | "trunc" => {
                        result.ratio = result.ratio.or(first.whole_part.zip(Some(self.terms.constant(1))))
                    }
                    _ => {}
                }
            }
            // `powf(n, 2)` stands for `n * n`, and `powf(n, 0.5f)` for its root.
            ("pow", ..) if second.is_some_and(|power| power == 0.5 || power >= 1.0 && power.fract() == 0.0) => {
                result.source = first.source.map(|source| self.keep(Source { divisor: None, ..*source }));
            }
            ("fmod" | "remainder", _, [a, b]) => {
                let operands = a.source.zip(b.source).filter(|_| name == "fmod").map(|(a, b)| [a.operand, b.operand]);
                let conversion =
                    a.source.map(|source| self.conversion(source, ExactUse::Remainder, self.spot(at), operands));
                conversion.into_iter().for_each(|conversion| self.record_conversion(conversion));
            }
            _ => {}
        }
        Some(Value::Float(self.keep(result)))
    }

    /// `sqrt(maxThreadsPerBlock)`, for an integer that even a `float` holds.
    fn whole_root(&mut self, square: Float<'a>) -> Option<Term> {
        let (whole, _) = square.ratio.filter(|&(_, divisor)| self.terms.value(divisor) == Some(1))?;
        let is_exact = self.terms.range(whole).is_within(Interval::new(0, 1 << f32::MANTISSA_DIGITS));
        (is_exact && square.constant.is_none()).then(|| self.terms.with_constant(Op::Root, whole, 0))
    }

    /// CUDA's `__ull2float_rn`, `__float2int_rz` and their kin.
    pub fn conversion_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let (from, rest) = call.name.strip_prefix("__")?.split_once('2')?;
        let ((to, rounding), &[operand]) = (rest.split_once("_r")?, call.arguments) else { return None };
        let type_named = |name| {
            Some(match name {
                "int" => Ty::Int(IntType::I32),
                "uint" => Ty::Int(IntType::U32),
                "ll" => Ty::Int(IntType::I64),
                "ull" => Ty::Int(IntType::U64),
                "half" => Ty::Float(FloatType::Half),
                "float" => Ty::Float(FloatType::Single),
                "double" => Ty::Float(FloatType::Double),
                _ => return None,
            })
        };
        let (from, to) = (type_named(from)?, type_named(to)?);
        let mut value = self.convert(operand.value, from, operand.at);
        // Only `_rz` rounds as a cast does.
        if let (Value::Float(float), false) = (value, rounding == "z") {
            value = Value::Float(self.keep(Float { constant: None, ratio: None, whole_part: None, ..*float }));
        }
        Some(self.cast(value.at(operand.at), to, call.at))
    }
}
