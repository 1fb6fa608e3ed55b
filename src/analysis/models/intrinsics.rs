//! What the stubs call where C++ cannot say it. `docs/stubs.md` lists them.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::trail::Note;
use crate::analysis::value::{Handle, Key};
use crate::analysis::value::{Int, Opaque, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType, Interval, Node, Op, Solver};
use crate::facts::{Memory, Reason, Requirement, RequirementKind, Scope};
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
            ("launchlint_input", &[low, high]) => self.between([low, high], Reason::Input, call.at),
            ("launchlint_device_value", &[low, high]) => self.between([low, high], Reason::Device, call.at),
            ("launchlint_is_constant", [number]) => {
                let is_constant = matches!(number.value, Value::Int(int) if self.terms.value(int.term).is_some());
                Value::Int(self.constant(is_constant.into(), IntType::BOOL))
            }
            ("launchlint_pinned", &[number]) => Value::Int(self.pinned(number)),
            ("launchlint_group_size", &[size]) => {
                let size = self.int(size.value, size.at);
                let (span, trail) = (self.span(call.at), self.labels([size.trail]));
                let required = Requirement { kind: RequirementKind::Collective, values: vec![size.term], span, trail };
                self.device.iter_mut().for_each(|run| run.kernel.requirements.push(required.clone()));
                Value::Void
            }
            ("launchlint_barrier", []) => self.synchronise(Handle::Group, call),
            ("launchlint_barrier", [scratch]) => {
                self.wait_with_scratch(scratch.value, call.at);
                Value::Void
            }
            ("launchlint_possible_barrier", []) => {
                self.record_wait(Scope::Group, None);
                Value::Void
            }
            ("launchlint_sub_group_barrier", []) => self.synchronise(Handle::SubGroup, call),
            ("launchlint_exchanged", like) => self.same_type_as(like.first().copied(), call),
            ("launchlint_local_memory", []) => {
                Value::Pointer(self.shared_object(self.as_type(*call.templates.first()?), call.at))
            }
            ("launchlint_change_copies", [handle]) => {
                self.change_copies(&[handle.value], self.cause(Reason::Call(name.into()), call.at));
                Value::Void
            }
            ("launchlint_buffer", [pointer, count]) => match pointer.value {
                Value::Unknown(buffer @ Opaque { memory: Memory::Unknown, .. }) => {
                    let memory = Memory::Lent(self.int(count.value, count.at).term);
                    Value::Unknown(self.keep(Opaque { memory, ..*buffer }))
                }
                known => known,
            },
            ("launchlint_export", parts) => {
                parts.iter().for_each(|part| self.export(part.value));
                Value::Void
            }
            (_, []) if let Some(property) = name.strip_prefix("launchlint_device_") => {
                self.ask_device(property, call.at)?
            }
            ("is_same", [a, b]) => self.verdict(self.is_same_argument(a.value, b.value), call),
            ("is_base_of", [base, heir]) => {
                let holds = self.is_base_of(self.as_marked_type(base.value), self.as_marked_type(heir.value));
                self.verdict(holds, call)
            }
            ("is_integral" | "is_floating_point" | "is_signed" | "is_pointer", [ty]) => {
                self.verdict(has_trait(name, self.as_marked_type(ty.value)), call)
            }
            _ => return None,
        })
    }

    /// The constant that a number comes to, by algebra or by the tests on the way here, or else the number.
    fn pinned(&mut self, number: Operand<'a>) -> Int<'a> {
        let (number, terms) = (self.int(number.value, number.at), &self.terms);
        let by_tests = || {
            let guards = terms.guards_on(&[number.term], &terms.conjuncts(self.state.path()));
            Solver::new(terms, None).assuming(&guards)?.range(number.term).value()
        };
        // A polynomial looks through conversions and doubts.
        let is_plain = || terms.find(number.term, |_, node| matches!(node, Node::Fit(..) | Node::Select(..))).is_none();
        let by_algebra = || terms.polynomial(number.term).value().filter(|_| is_plain());
        match terms.value(number.term).or_else(by_algebra).or_else(by_tests) {
            Some(constant) => Int { term: self.terms.constant(constant), ..number },
            None => number,
        }
    }

    fn between(&mut self, bounds: [Operand<'a>; 2], reason: Reason, at: At) -> Value<'a> {
        let [low, high] = bounds.map(|bound| self.int(bound.value, at));
        let range = self.terms.range(low.term).join(self.terms.range(high.term));
        let mut term = self.symbol(range, Depends::empty(), self.cause(reason, at));
        if self.terms.value(high.term).is_none() {
            term = self.terms.binary(Op::Min, term, high.term);
        }
        let said = if reason == Reason::Input { "read from input" } else { "asked of the device" };
        Value::Int(Int { term, ty: IntType::I64, trail: self.step(self.spot(at), Note::Said(said), None) })
    }

    /// `__launchlint_type<2, 8>` is some type of 2, 4 or 8 bytes, and another one each time that it is named.
    pub fn intrinsic_type(&mut self, name: Atom, arguments: &[Value<'a>]) -> Option<Ty<'a>> {
        let ("__launchlint_type", &[Value::Int(least), Value::Int(most)]) = (name.as_str(), arguments) else {
            return None;
        };
        let [low, high] = [least, most].map(|bytes| self.terms.value(bytes.term)?.checked_ilog2());
        let cause = self.cause(Reason::Dispatch, self.last_call());
        let (one, shift) =
            (self.terms.constant(1), self.symbol(Interval::new(low?.into(), high?.into()), Depends::empty(), cause));
        let bytes = Int { term: self.terms.binary(Op::Shl, one, shift), ty: IntType::U64, trail: None };
        let ty = self.opaque(Ty::Unknown, cause);
        self.unknowns.remember(&ty, Key::Length, Value::Int(bytes));
        Some(Ty::Open(self.keep(ty)))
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
