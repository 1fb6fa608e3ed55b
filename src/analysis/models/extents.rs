//! `dim3`, `range` and `id`. All are kept as x, y, z, so SYCL's reversed order ends here.

use super::Call;
use crate::analysis::Interpreter;
use crate::analysis::state::{Lifetime, Writer};
use crate::analysis::value::{Int, Key, Operand, Ty, Value};
use crate::domain::{IntType, Op, Term};
use crate::facts::Reason;
use crate::ir::At;
use crate::report::Api;

impl<'a> Interpreter<'a> {
    /// An integer is a size along x.
    pub fn axes(&mut self, value: Value<'a>, at: At) -> [Int<'a>; 3] {
        let rank = match value.ty() {
            Ty::Range(rank @ 1..) => usize::from(rank),
            Ty::Dim3 | Ty::Range(_) => 3,
            ty if self.is_own_dim3(ty) => 3,
            _ => return [self.int(value, at), self.constant(1, IntType::U32), self.constant(1, IntType::U32)],
        };
        std::array::from_fn(|axis| {
            let size = if axis < rank {
                self.part(value, Key::Field(self.runtime.axis_names[axis]))
            } else {
                Value::Int(self.constant(1, IntType::U64))
            };
            self.int(size, at)
        })
    }

    /// A project may carry CUDA's header, or give a class of its own the same members.
    fn is_own_dim3(&mut self, ty: Ty<'a>) -> bool {
        let names = self.runtime.axis_names;
        matches!(ty, Ty::Class(class) if names.into_iter().all(|axis| self.field_named(class, axis).is_some()))
    }

    pub fn extent(&self, ty: Ty<'a>, axes: [Int<'a>; 3]) -> Value<'a> {
        self.record(
            ty,
            &std::array::from_fn::<_, 3, _>(|axis| (Key::Field(self.runtime.axis_names[axis]), Value::Int(axes[axis]))),
            Value::Void,
        )
    }

    pub fn construct_extent(&mut self, mut ty: Ty<'a>, arguments: &[Operand<'a>], at: At) -> Value<'a> {
        let mut axes = [self.constant(1, IntType::U32); 3];
        match (arguments, arguments.first().map(|first| first.value.ty())) {
            ([whole], Some(other @ (Ty::Dim3 | Ty::Range(_)))) => {
                axes = self.axes(whole.value, at);
                if matches!(ty, Ty::Range(0)) {
                    ty = if matches!(other, Ty::Dim3) { Ty::Range(3) } else { other };
                }
            }
            ([whole], Some(other)) if matches!(ty, Ty::Dim3) && self.is_own_dim3(other) => {
                axes = self.axes(whole.value, at)
            }
            ([], _) if let Ty::Range(rank) = ty => axes[..rank.into()].fill(self.constant(0, IntType::U64)),
            ([whole], _) if matches!(ty, Ty::Range(2 | 3)) => match whole.value {
                Value::Unknown(_) => return self.convert_unknown(whole.value, ty, at),
                _ => return self.unknown(ty, Reason::Memory, at),
            },
            _ => {
                let given = arguments.len().min(3);
                for (position, argument) in arguments[..given].iter().enumerate() {
                    axes[if matches!(ty, Ty::Dim3) { position } else { given - 1 - position }] =
                        self.int(argument.value, argument.at);
                }
                if matches!(ty, Ty::Range(0)) {
                    ty = Ty::Range(given as u8);
                }
            }
        }
        let member = if matches!(ty, Ty::Dim3) { IntType::U32 } else { IntType::U64 };
        let axes = axes.map(|axis| self.fitted(axis, member, at));
        self.extent(ty, axes)
    }

    fn convert_unknown(&mut self, value: Value<'a>, ty: Ty<'a>, at: At) -> Value<'a> {
        match value {
            Value::Unknown(opaque) => self.realise(crate::analysis::value::Opaque { ty, ..*opaque }),
            _ => self.unknown(ty, Reason::Memory, at),
        }
    }

    pub fn extent_arithmetic(&mut self, op: Op, operands: [Operand<'a>; 2], at: At) -> Value<'a> {
        let types = operands.map(|operand| operand.value.ty());
        let ty = types.into_iter().find(|ty| matches!(ty, Ty::Range(_))).unwrap_or(Ty::Dim3);
        let rank = if let Ty::Range(rank @ 1..) = ty { usize::from(rank) } else { 3 };
        let [a, b] = operands.map(|operand| match operand.value.ty() {
            Ty::Dim3 | Ty::Range(_) => self.axes(operand.value, at),
            // dpct's `dim3` has no operator that takes a number, so the number is converted to one.
            _ if matches!(ty, Ty::Dim3) && self.api() == Api::Sycl => self.axes(operand.value, at),
            _ => [self.int(operand.value, at); 3],
        });
        let axes = std::array::from_fn(|axis| {
            if axis < rank {
                self.integer_arithmetic(op, a[axis], b[axis], None, at)
            } else {
                self.constant(1, IntType::U64)
            }
        });
        self.extent(ty, axes)
    }

    /// The axis that a SYCL index names.
    pub fn axis_of(&self, rank: usize, index: Term) -> Option<usize> {
        rank.checked_sub(1)?.checked_sub(usize::try_from(self.terms.value(index)?).ok()?)
    }

    pub fn range_element(&mut self, range: Operand<'a>, rank: u8, index: Term, at: At) -> Operand<'a> {
        match self.axis_of(rank.into(), index) {
            Some(axis) => self.member(range, self.runtime.axis_names[axis], at),
            None => {
                let axes = self.axes(range.value, at).map(Value::Int);
                let value = self.any_of(&axes, at, &mut |_, axis| axis);
                let Some(whole) = range.place.filter(|place| !place.is_const) else { return value.at(at) };
                self.forget(whole, self.cause(Reason::Memory, at), Writer::Project);
                self.lose_track(Value::Pointer(whole));
                Operand {
                    value,
                    place: (!self.is_on_device()).then(|| self.state.allocate(value, Lifetime::Foreign)),
                    at,
                }
            }
        }
    }

    pub fn extent_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let object = call.object?;
        match (object.value.ty(), call.name, call.arguments) {
            (Ty::Range(rank), "get", [index]) => {
                let index = self.int(index.value, index.at).term;
                Some(self.range_element(object.value.at(object.at), rank, index, call.at).value)
            }
            (Ty::Range(_), "size", []) => {
                let axes = self.axes(object.value, call.at);
                axes.into_iter().reduce(|a, b| self.integer_arithmetic(Op::Mul, a, b, None, call.at)).map(Value::Int)
            }
            (Ty::NdRange(_), "get_global_range", []) => Some(self.field(object.value, "global")),
            (Ty::NdRange(_), "get_local_range", []) => Some(self.field(object.value, "local")),
            _ => None,
        }
    }
}
