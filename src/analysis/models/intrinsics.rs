//! What the stubs call where C++ cannot say it. `docs/architecture.md` lists them.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Int, Opaque, Operand, Ty, Value};
use crate::domain::{Depends, IntType, Interval, Op};
use crate::facts::Reason;
use crate::ir::At;

impl<'a> Interpreter<'a> {
    pub(super) fn intrinsic_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let name = call.name.strip_prefix("__").filter(|_| call.object.is_none())?;
        Some(match (name, call.arguments) {
            ("launchlint_bit_width", &[word]) => Value::Int(self.bit_width(word)),
            ("launchlint_count_ones", &[word]) => Value::Int(self.count_ones(word, call.at)),
            // A pointer into the range that starts at `first`, to an element with this value.
            ("launchlint_found", &[first, element]) => {
                self.lose_track(first.value);
                Value::Pointer(self.state.allocate(element.value, Lifetime::Foreign))
            }
            ("is_same", [a, b]) => self.verdict(self.is_same_argument(a.value, b.value), call),
            ("is_integral" | "is_floating_point" | "is_signed" | "is_pointer", [ty]) => {
                self.verdict(has_trait(name, self.as_marked_type(ty.value)), call)
            }
            _ => return None,
        })
    }

    /// An undecided trait is unknown for the reason that its type is.
    fn verdict(&mut self, holds: Option<bool>, call: &Call<'a, '_>) -> Value<'a> {
        if let Some(holds) = holds {
            return Value::Int(self.constant(holds.into(), IntType::BOOL));
        }
        let open = |argument: &Operand<'a>| {
            if let Ty::Open(parameter) = self.as_type(argument.value) { Some(parameter.cause) } else { None }
        };
        let cause = call
            .arguments
            .iter()
            .find_map(open)
            .unwrap_or(self.cause(Reason::Specialisation(call.name.trim_matches('_').into()), call.at));
        let depends = call.arguments.iter().map(|argument| self.depends(argument.value)).collect();
        let opaque = self.opaque(Ty::Int(IntType::BOOL), cause);
        self.realise(Opaque { depends, ..opaque })
    }

    fn bit_width(&mut self, word: Operand<'a>) -> Int<'a> {
        let word = self.int(word.value, word.at);
        Int { term: self.terms.with_constant(Op::Width, word.term, 0), ty: IntType::I32, ..word }
    }

    fn count_ones(&mut self, word: Operand<'a>, at: At) -> Int<'a> {
        let word = self.int(word.value, word.at);
        let term = match self.terms.value(word.term).filter(|&value| value >= 0) {
            Some(value) => self.terms.constant(value.count_ones().into()),
            None => {
                let (depends, cause) = (
                    self.terms.depends(word.term) & Depends::PARAMETER,
                    self.cause(Reason::Call("popcount".into()), at),
                );
                self.symbol(Interval::new(0, word.ty.bits.into()), depends, cause)
            }
        };
        Int { term, ty: IntType::I32, ..word }
    }
}

fn has_trait(name: &str, ty: Ty) -> Option<bool> {
    use crate::analysis::value::Identity;
    let is_plain_number = !ty.marks().is_reference && !matches!(ty.marks().identity, Identity::Enum(_));
    Some(match (name, ty.plain()) {
        (_, Ty::Unknown | Ty::Open(_) | Ty::Int(IntType::UNRESOLVED) | Ty::Float(crate::domain::FloatType::Half)) => {
            return None;
        }
        // A name from a missing header may be an alias of anything.
        (_, Ty::Library(library)) if !library.is_standard => return None,
        ("is_integral", Ty::Int(_))
        | ("is_floating_point" | "is_signed", Ty::Float(_))
        | ("is_pointer", Ty::Pointer(_)) => is_plain_number,
        ("is_signed", Ty::Int(int)) => is_plain_number && int.signed,
        _ => false,
    })
}
