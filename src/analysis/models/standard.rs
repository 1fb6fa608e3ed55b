//! The functions of the C and C++ libraries, and the like-named functions of the GPU toolkits.

use super::Call;
use super::types::{is_smart_pointer, is_task};
use crate::analysis::Interpreter;
use crate::analysis::state::Writer;
use crate::analysis::trail::Note;
use crate::analysis::value::{Int, Key, Opaque, Operand, Place, Ty, Value};
use crate::domain::{Depends, FloatType, IntType, Interval, Op};
use crate::facts::{Cause, Memory, Reason};
use crate::ir::{At, BinaryOp, DELETE};
use crate::semantics::{MATHS, is_assertion, never_returns};
use crate::syntax::preprocess::ANY_OF;

impl<'a> Interpreter<'a> {
    /// The calls that give back their argument's place.
    pub fn standard_reference(&mut self, call: &Call<'a, '_>) -> Option<Operand<'a>> {
        // `max<unsigned>(a, b)` may give a converted copy.
        let wanted = call.templates.first().map(|&ty| self.as_type(ty));
        let converts =
            |given: &Operand<'a>| wanted.is_some_and(|ty| self.is_same_type(ty, given.value.ty()) == Some(false));
        let gives_argument = self.is_bound(call.at) && !self.is_on_device() && !call.arguments.iter().any(converts);
        let same = match (call.object, call.name, call.arguments) {
            (None, _, &[same]) => same,
            (None, "min" | "max", &[a, b]) if gives_argument => return self.chosen(call.name, a, b),
            (None, "clamp", &[value, low, high]) if gives_argument => {
                let raised = self.chosen("max", value, low)?;
                return self.chosen("min", raised, high);
            }
            _ => return None,
        };
        let expiring = |is_expiring| Operand { place: same.place.map(|place| Place { is_expiring, ..place }), ..same };
        let only_names = |this: &mut Self| same.place.into_iter().for_each(|place| this.take_back_read(place));
        match call.name {
            "move" => Some(expiring(true)),
            "forward" => {
                only_names(self);
                let ty = call.templates.first().map_or(Ty::Unknown, |&ty| self.as_marked_type(ty));
                Some(expiring(!matches!(ty, Ty::Unknown | Ty::Open(_)) && !ty.marks().is_reference))
            }
            "dynamic_cast" => Some(self.dynamic_cast(same, self.as_type(*call.templates.first()?), call.at)),
            "static_cast" | "reinterpret_cast" | "const_cast" => {
                let ty = self.as_marked_type(*call.templates.first()?);
                if ty.marks().is_reference {
                    only_names(self);
                }
                Some(self.cast_operand(same, ty, call.at))
            }
            _ => None,
        }
    }

    /// `min` and `max` give one of their arguments, and no copy.
    fn chosen(&mut self, function: &str, first: Operand<'a>, second: Operand<'a>) -> Option<Operand<'a>> {
        let (Value::Int(a), Value::Int(b), Some(own), Some(other)) =
            (first.value, second.value, first.place, second.place)
        else {
            return None;
        };
        let (lesser, greater) = if function == "min" { (b, a) } else { (a, b) };
        let is_second = self.terms.less(lesser.term, greater.term);
        let place = self.one_of(is_second, [other, own]);
        Some(self.lvalue(place, first.at))
    }

    fn dynamic_cast(&mut self, operand: Operand<'a>, ty: Ty<'a>, at: At) -> Operand<'a> {
        let Ty::Pointer(&wanted) = ty else { return operand };
        let object = if let Value::Pointer(place) = operand.value { self.load(place) } else { Value::Void };
        let succeeds = match (object.ty(), wanted) {
            (Ty::Class(own), Ty::Class(wanted)) if self.is_derived(own, wanted) => {
                return self.pointer_taken_for(operand.value, ty).at(at);
            }
            (Ty::Class(own), Ty::Class(_)) if object.is_whole_object() && self.unseen_base(own).is_none() => {
                self.terms.constant(0)
            }
            _ => self.terms.either(),
        };
        let null = self.null();
        match operand.value {
            Value::Unknown(_) => self.cast(operand, ty, at).at(at),
            pointer => self.merge(succeeds, pointer, null).at(at),
        }
    }

    pub fn standard_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let at = call.at;
        if let Some(object) = call.object {
            return self.standard_method(object, call);
        }
        Some(match (call.name, call.arguments) {
            ("__float2half", [operand]) => self.cast(*operand, Ty::Float(FloatType::Half), at),
            ("__half2float", [operand]) => self.cast(*operand, Ty::Float(FloatType::Single), at),
            ("__integer_pack", &[length]) => self.integer_pack(length),
            (ANY_OF, choices) => self.any_of(choices, at, &mut |_, choice| choice.value),
            ("min" | "umin" | "MIN", _) => self.extreme(Op::Min, call.arguments, call)?,
            ("max" | "umax" | "MAX", _) => self.extreme(Op::Max, call.arguments, call)?,
            ("fmin" | "fminf", _) => self.float_extreme(Op::Min, call)?,
            ("fmax" | "fmaxf", _) => self.float_extreme(Op::Max, call)?,
            ("clamp", &[value, low, high]) => {
                let raised = self.extreme(Op::Max, &[value, low], call)?;
                self.extreme(Op::Min, &[raised.at(at), high], call)?
            }
            ("__mul24" | "__umul24" | "mul24", &[a, b]) => self.binary(BinaryOp::Arithmetic(Op::Mul), [a, b], at),
            ("__builtin_expect", [value, _]) | ("DPCT_CHECK_ERROR", [value]) => value.value,
            ("__ldg", [pointer]) => self.target_of(pointer.value).map(|place| self.load(place))?,
            (name, _) if never_returns(name) => {
                self.abort();
                Value::Void
            }
            (name, [condition, ..]) if is_assertion(name) => {
                let condition = self.truth(condition.value, at);
                self.note_assertion(condition, at);
                self.note_float_check(condition, |_| true);
                self.assume(condition);
                Value::Void
            }
            ("atoi" | "stoi" | "rand" | "getchar", _) => self.input(IntType::I32, call),
            ("atol" | "atoll" | "strtol" | "strtoll" | "stol" | "stoll" | "random" | "ftell", _) => {
                self.input(IntType::I64, call)
            }
            ("strtoul" | "strtoull" | "stoul" | "stoull", _) => self.input(IntType::U64, call),
            ("scanf" | "fscanf" | "sscanf" | "fread" | "fgets" | "getenv", _) => {
                let reason = self.input_reason(call);
                self.call_unseen(reason, call.arguments, Ty::Unknown, at)
            }
            // It returns again after any of the code that follows.
            ("setjmp" | "_setjmp" | "sigsetjmp", _) => {
                let variables = Vec::from_iter(self.locals().map(|(name, _)| name));
                self.havoc_words(&variables, self.cause(Reason::Call(call.name.into()), at));
                return None;
            }
            ("raise" | "kill" | "pthread_kill", _) => {
                self.reopen_all_globals();
                return None;
            }
            // `%n` writes through its pointer.
            ("printf" | "fprintf" | "sprintf" | "snprintf", arguments) => {
                for argument in arguments {
                    if matches!(self.type_of(argument.value), Ty::Pointer(Ty::Int(IntType::I32))) {
                        self.hand_over(argument.value, self.cause(Reason::Call(call.name.into()), at));
                    }
                }
                return None;
            }
            ("memcpy" | "memmove" | "memset", &[to, from, bytes]) => {
                self.write_past_member(self.decayed(to), bytes);
                // The copy of a pointer leads where the pointer does.
                if let Value::Pointer(source) = self.decayed(from) {
                    let copied = self.load(self.whole_array(source));
                    self.lose_track(copied);
                }
                return None;
            }
            ("malloc", [bytes]) => {
                let bytes = self.int(bytes.value, at).term;
                self.allocation(Ty::Pointer(&Ty::Void), Memory::Allocated(bytes), at)
            }
            ("make_unique" | "make_shared", arguments) => {
                let ty = self.as_type(*call.templates.first()?);
                let object = (matches!(ty, Ty::Class(_)) || ty.library_name() == "string")
                    .then(|| self.construct(ty, arguments, at))?;
                let pointer = Value::Pointer(self.new_on_heap(object));
                self.note_owned(pointer);
                pointer
            }
            (DELETE, [pointer]) => {
                self.delete(pointer.value);
                Value::Void
            }
            ("async", arguments) if call.is_standard => {
                self.construct_unseen(self.library("future".into(), &[]), arguments, at)
            }
            ("swap", &[a, b]) => self.swap(a, b)?,
            ("abs", [Operand { value: Value::Float(_), .. }]) => self.maths("fabs", None, call.arguments, at)?,
            (name, [_]) if name.starts_with("__fsqrt_r") => {
                self.maths("sqrt", Some(FloatType::Single), call.arguments, at)?
            }
            (name, arguments) => {
                let listed = |name: &str| MATHS.contains(&name);
                let single = name.trim_start_matches('_').strip_suffix('f').filter(|name| listed(name));
                if single.is_none() && !listed(name) {
                    return None;
                }
                self.maths(single.unwrap_or(name), single.map(|_| FloatType::Single), arguments, at)?
            }
        })
    }

    /// `memcpy(&config.x, both, 2 * sizeof(int))` writes the next member too.
    fn write_past_member(&mut self, to: Value<'a>, Operand { value: bytes, at, .. }: Operand<'a>) {
        let (Value::Pointer(place), Value::Int(bytes)) = (to, bytes) else { return };
        let Some(last) = place.path.iter().rposition(|key| matches!(key, Key::Field(_))) else { return };
        let member = self.load(self.with_path(place, &place.path[..=last])).ty();
        let room = self.bytes_of(member).and_then(|room| self.terms.value(room));
        // An array is taken to have room for a count that nothing bounds.
        let count = self.terms.range(bytes.term);
        let most = if matches!(member, Ty::Array(..)) && count.high >= IntType::I32.range().high {
            count.low
        } else {
            count.high
        };
        if room.is_some_and(|room| room < most) {
            self.hand_over(Value::Pointer(self.whole_object(place)), self.cause(Reason::Memory, at));
        }
    }

    fn swap(&mut self, a: Operand<'a>, b: Operand<'a>) -> Option<Value<'a>> {
        let (first, second) = a.place.zip(b.place)?;
        self.store(first, b.value);
        self.store(second, a.value);
        Some(Value::Void)
    }

    fn standard_method(&mut self, object: Operand<'a>, call: &Call<'a, '_>) -> Option<Value<'a>> {
        match (call.name, object.value, call.arguments) {
            ("max" | "min" | "lowest", Value::Type(ty), []) if ty.library_name() == "numeric_limits" => {
                let Ty::Int(ty) = ty.element() else { return Some(self.unknown(ty.element(), Reason::Float, call.at)) };
                Some(Value::Int(self.constant(if call.name == "max" { ty.range().high } else { ty.range().low }, ty)))
            }
            ("swap", _, &[other]) if call.is_standard => self.swap(object, other),
            // A `std::function` and a smart pointer are kept as what they hold.
            ("swap", Value::Closure(_) | Value::Function(_) | Value::Pointer(_), &[other]) => self.swap(object, other),
            ("reset" | "release", held, [] | [_])
                if matches!(held, Value::Pointer(_)) || is_smart_pointer(held.ty()) =>
            {
                self.replace_owned(object, call)
            }
            // What the other thread wrote shows from here on.
            ("join" | "wait" | "get", thread, []) if is_task(thread.ty()) => {
                self.reopen_all_globals();
                None
            }
            // These write their first argument. The rest is as for any method that we do not see.
            (
                "compare_exchange_strong" | "compare_exchange_weak" | "swap" | "merge",
                _,
                [Operand { place: Some(place), .. }, ..],
            )
            | ("splice", _, [_, Operand { place: Some(place), .. }, ..]) => {
                self.doubt(*place, self.cause(Reason::Call(call.name.into()), call.at));
                None
            }
            ("read", _, [target, _]) if self.is_stream(object.value) => {
                Some(self.call_unseen(Reason::Input, &[*target], Ty::Unknown, call.at))
            }
            ("memcpy", _, [target, _, ..]) | ("copy", _, [_, target, ..]) => {
                Some(self.call_unseen(Reason::Memory, &[*target], Ty::Unknown, call.at))
            }
            _ => None,
        }
    }

    /// `reset` and `release` of a smart pointer, which is kept as the pointer that it holds.
    fn replace_owned(&mut self, owner: Operand<'a>, call: &Call<'a, '_>) -> Option<Value<'a>> {
        if let Value::Pointer(owned) = owner.value
            && call.name == "reset"
            && self.has_destructor(owner.value)
        {
            self.maybe_destroy(owned);
        }
        let new = call.arguments.first().map_or_else(|| self.null(), |new| new.value);
        self.note_owned(new);
        self.store(owner.place?, new);
        Some(owner.value)
    }

    fn extreme(&mut self, op: Op, arguments: &[Operand<'a>], call: &Call<'a, '_>) -> Option<Value<'a>> {
        let listed: Vec<Operand> = match arguments {
            [Operand { value: Value::Record(list), at, .. }] => {
                list.fields.iter().map(|(_, value)| value.at(*at)).collect()
            }
            [_, _] => arguments.to_vec(),
            _ => return None,
        };
        let ty = call.templates.first().map_or(Ty::Unknown, |&ty| self.as_type(ty));
        let converted: Vec<Operand> =
            listed.into_iter().map(|each| self.convert(each.value, ty, each.at).at(each.at)).collect();
        converted
            .into_iter()
            .reduce(|a, b| self.binary(BinaryOp::Arithmetic(op), [a, b], call.at).at(call.at))
            .map(|least| least.value)
    }

    /// `fmax(n, 1) / 32` is no division of integers.
    fn float_extreme(&mut self, op: Op, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let extreme = self.extreme(op, call.arguments, call)?;
        let float = if call.name.ends_with('f') { FloatType::Single } else { FloatType::Double };
        let is_integer = matches!(extreme, Value::Int(int) if int.ty != IntType::UNRESOLVED);
        Some(if is_integer { self.convert(extreme, Ty::Float(float), call.at) } else { extreme })
    }

    fn input_reason(&mut self, call: &Call<'a, '_>) -> Reason {
        let text = call
            .arguments
            .first()
            .map(|text| if let Value::Pointer(place) = text.value { self.state.get(place.cell) } else { text.value });
        match text {
            Some(Value::Unknown(Opaque { cause: Cause { reason: Reason::CommandLine, .. }, .. })) => {
                Reason::CommandLine
            }
            Some(text) if self.undefined_name(text).is_some_and(|name| name == "optarg") => Reason::CommandLine,
            _ => Reason::Input,
        }
    }

    fn input(&mut self, ty: IntType, call: &Call<'a, '_>) -> Value<'a> {
        let reason = self.input_reason(call);
        // `stoi(text, &length)`
        call.arguments.iter().skip(1).for_each(|rest| self.hand_over(rest.value, self.cause(reason, call.at)));
        let said = if reason == Reason::CommandLine { "read from the command line" } else { "read from input" };
        let range = if matches!(call.name, "rand" | "random") { Interval::new(0, i32::MAX.into()) } else { ty.range() };
        let term = self.symbol(range, Depends::empty(), self.cause(reason, call.at));
        Value::Int(Int { term, ty, trail: self.step(self.spot(call.at), Note::Said(said), None) })
    }

    fn is_stream(&self, value: Value<'a>) -> bool {
        value.ty().library_name().ends_with("stream")
            || matches!(value, Value::Unknown(_))
                && self.undefined_name(value).is_some_and(|name| matches!(name.as_str(), "cin" | "cout" | "cerr"))
    }

    /// `<<` and `>>`, where they are no shifts. It gives back the stream.
    pub fn stream_operator(&mut self, op: Op, [stream, other]: [Operand<'a>; 2], at: At) -> Option<Value<'a>> {
        let target = other.place.filter(|place| op == Op::Shr && !place.is_const && !self.is_on_device());
        if self.is_stream(stream.value) {
            target.into_iter().for_each(|place| self.forget(place, self.cause(Reason::Input, at), Writer::Unseen));
            return Some(stream.value);
        }
        let may_be_stream = match stream.value {
            Value::Unknown(opaque) if matches!(opaque.ty, Ty::Unknown | Ty::Open(_) | Ty::Library(_)) => {
                self.unknowns.part(opaque, Key::Number).is_none()
            }
            other => matches!(other.ty(), Ty::Class(_)) && !self.has_conversions(other.ty()),
        };
        let (target, cause) = (target.filter(|_| may_be_stream)?, self.cause(Reason::Call("operator>>".into()), at));
        self.doubt(target, cause);
        let like = if let Value::Unknown(&opaque) = stream.value { opaque } else { self.opaque(Ty::Unknown, cause) };
        let result = self.renewed(Opaque { origin: None, ..like });
        Some(self.realise(result))
    }

    pub fn standard_name(&mut self, name: &str, arguments: &'a [Value<'a>], at: At) -> Option<Value<'a>> {
        let ty = match name {
            "INT_MAX" | "INT32_MAX" | "RAND_MAX" => IntType::I32,
            "UINT_MAX" | "UINT32_MAX" => IntType::U32,
            "LONG_MAX" | "LLONG_MAX" | "INT64_MAX" => IntType::I64,
            "SIZE_MAX" | "ULONG_MAX" | "ULLONG_MAX" | "UINT64_MAX" => IntType::U64,
            "USHRT_MAX" | "UINT16_MAX" => return Some(Value::Int(self.constant(65535, IntType::I32))),
            "CHAR_BIT" => return Some(Value::Int(self.constant(8, IntType::I32))),
            "FLT_MAX" => return Some(self.float_constant(f32::MAX.into(), FloatType::Single)),
            "M_PI" => return Some(self.float_literal(std::f64::consts::PI, FloatType::Double, at)),
            "is_same_v" => {
                return Some(self.library_member(self.library("is_same".into(), arguments), "value".into(), at));
            }
            _ => return None,
        };
        Some(Value::Int(self.constant(ty.range().high, ty)))
    }
}
