//! Where a float is used as an integer again, so that its rounding matters.

use super::{Float, Source};
use crate::analysis::Interpreter;
use crate::analysis::trail::{Note, Spot};
use crate::analysis::value::{Int, Operand, Value};
use crate::domain::{IntType, Op, Overflow};
use crate::facts::{Conversion, Event, ExactUse, Reason};
use crate::ir::At;

impl<'a> Interpreter<'a> {
    pub fn truncate(&mut self, float: &'a Float<'a>, ty: IntType, at: At) -> Int<'a> {
        let exact =
            float.ratio.map(|(dividend, divisor)| self.terms.binary(Op::Div, dividend, divisor)).or(float.whole_part);
        let term = match (float.constant.filter(|value| value.is_finite()).map(|value| value as i128), exact) {
            (Some(value), _) if exact.is_none_or(|exact| self.terms.value(exact) != Some(value)) => {
                self.terms.constant(value)
            }
            (_, Some(exact)) => exact,
            _ => {
                let whole = self.symbol(ty.range(), float.depends, self.cause(Reason::Float, at));
                self.made_from(whole, &[*float], at)
            }
        };
        let mut trail = float.trail;
        if let Some(source) = float.source {
            let guarded = self.keep(Source { guards: self.keep_all(self.state.path()), ..*source });
            trail = self.step(source.spot, Note::Rounded(guarded), trail);
            let conversion = self.conversion(source, ExactUse::Integer, self.spot(at), None);
            self.record_conversion(conversion);
        }
        Int { term: self.terms.fit(term, ty, Overflow::Undefined), ty, trail }
    }

    /// Notes the integers that an operator rounds, where it needs them exactly.
    pub fn need_exact(&mut self, operands: [Operand<'a>; 2], used: ExactUse, at: At) {
        let Some(ty) = operands
            .iter()
            .filter_map(|operand| if let Value::Float(float) = operand.value { Some(float.ty) } else { None })
            .max()
        else {
            return;
        };
        for operand in operands {
            if let Some(source) = self.as_float(operand, ty, operand.at).source {
                let conversion = self.conversion(source, used, self.spot(at), None);
                self.record_conversion(conversion);
            }
        }
    }

    pub fn conversion(
        &self,
        source: &Source<'a>,
        used: ExactUse,
        used_at: Spot<'a>,
        operands: Option<[Spot<'a>; 2]>,
    ) -> Conversion {
        let (whole, operands) = match source.ceiling.zip(source.divisor) {
            Some((ceiling, divisor)) if operands.is_none() => (ceiling, Some([source.operand, divisor])),
            _ => (used_at, operands),
        };
        let editable = |[a, b]: [Spot; 2]| Some((whole.editable_span()?, [a.editable_span()?, b.editable_span()?]));
        let operands =
            operands.and_then(editable).filter(|(whole, parts)| parts.iter().all(|&part| whole.contains(part)));
        let Source { int, to, spot, guards, .. } = *source;
        let (conditions, trail) = ([self.state.path(), guards].concat(), self.labels([int.trail]));
        Conversion {
            value: int.term,
            from: int.ty,
            to,
            span: spot.span(),
            used,
            use_span: whole.span(),
            operands,
            conditions,
            trail,
        }
    }

    pub(super) fn record_conversion(&mut self, conversion: Conversion) {
        if self.terms.range(conversion.value).high <= 1 << conversion.to.exact_bits() {
            return;
        }
        if self.is_on_device() {
            self.record_event(Event::Conversion(conversion));
        } else if !self.task.enters_dead_code() && self.state.is_alive() && self.is_in_subject() {
            self.facts.conversions.push(conversion);
        }
    }
}
