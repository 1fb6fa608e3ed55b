//! `a = b`, `a += b` and `a++`.

use super::Usage;
use super::operators::arithmetic_symbol;
use crate::analysis::Interpreter;
use crate::analysis::value::{Operand, Ty, Value};
use crate::domain::{IntType, Op};
use crate::facts::Reason;
use crate::ir::{At, BinaryOp, Expr, ExprKind};

impl<'a> Interpreter<'a> {
    pub(super) fn assign(&mut self, op: Option<Op>, target: &'a Expr, value: &'a Expr, at: At) -> Operand<'a> {
        let first_step = self.trace_length();
        let new = self.operand(value);
        self.note_copy(new);
        let old = self.referent(target, if op.is_some() { Usage::Update } else { Usage::Store });
        // The operands of `(is_even ? a[i] : b[i]) = x` were taken for reads.
        if let (Some(place), ExprKind::Conditional(_) | ExprKind::Binary(..)) = (old.place, &target.kind) {
            self.take_back_read(place);
        }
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
        let old = if op.is_some() { self.updated_through(old, at) } else { old };
        self.empty_if_moved(new);
        let new = match op {
            Some(op) => self.binary(BinaryOp::Arithmetic(op), [old, new], at),
            // `view = sizes` makes a temporary, which may keep a reference to `sizes`.
            None if self.is_converted_to(old.value.ty(), new.value.ty()) => {
                self.convert_operand(new, old.value.ty(), at)
            }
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

    pub(super) fn postfix(&mut self, op: Op, target: &'a Expr, at: At) -> Value<'a> {
        let (old, one) = (self.used(target, Usage::Update), Value::Int(self.constant(1, IntType::I32)).at(at));
        if let Some(result) = self.overloaded(&[arithmetic_symbol(op); 2], &[old, one], at) {
            return result.value;
        }
        if self.assign_atomically(old.value, true, at) {
            return self.unknown(Ty::Unknown, Reason::Exchange, at);
        }
        self.note_target(self.trace_length(), old, true);
        let old = self.updated_through(old, at);
        let new = self.binary(BinaryOp::Arithmetic(op), [old, one], at);
        self.overwrite(old, new, at);
        old.value
    }

    fn is_converted_to(&mut self, target: Ty<'a>, source: Ty<'a>) -> bool {
        let (Ty::Class(class), false) = (target, self.is_on_device()) else { return false };
        !matches!(source, Ty::Class(own) if self.is_derived(own, class)) && self.has_constructors(class)
    }

    /// What `object += 1` changes, where we found no such operator for the object's class.
    fn updated_through(&mut self, object: Operand<'a>, at: At) -> Operand<'a> {
        if !matches!(object.value.ty(), Ty::Class(_)) || self.is_on_device() {
            return object;
        }
        if let Some(number) = self.converted_place(Ty::Int(IntType::UNRESOLVED), object) {
            return self.lvalue(number, at);
        }
        self.hand_over(object.value, self.cause(Reason::Call("operator".into()), at));
        self.lose_track(object.value);
        object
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
        old.place.into_iter().for_each(|place| self.note_set_in_kernel(place));
        match old.place {
            Some(place) => self.store_at(place, new, old.at),
            None => self.lose_track(new),
        }
        new
    }
}
