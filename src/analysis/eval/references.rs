//! Binding references. One to `const` is often taken for a copy, which has a trail of its own.

use super::Usage;
use super::destroy::Ending;
use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Marks, Operand, Place, Ty, Value};
use crate::ir::{At, Expr, ExprKind, Initialiser, Variable};
use crate::project::Decl;

impl<'a> Interpreter<'a> {
    /// Whether a function may write a `const` parameter, or keep its address for a later read.
    fn may_keep_references(&self, function: Decl<'a>) -> bool {
        self.semantics.is_constructor(function) || function.uses().calls.iter().any(|&name| name == "const_cast")
    }

    /// An operand whose place matters, even if it is what a call returns as `const`.
    pub(super) fn referent(&mut self, expr: &'a Expr, usage: Usage) -> Operand<'a> {
        let outer = self.frame_mut().bound_call.replace(expr.at);
        let operand = self.used(expr, usage);
        self.frame_mut().bound_call = outer;
        operand
    }

    pub fn is_bound(&self, call: At) -> bool {
        self.frame().bound_call == Some(call)
    }

    /// `decltype(auto)` copies `x` and `a.x`, and refers to `(x)` and to any other lvalue.
    pub(super) fn is_bare_name(&self, expr: &Expr) -> bool {
        matches!(expr.kind, ExprKind::Name(_) | ExprKind::Member(..))
            && !self.decl().chunk().is(expr.at.tokens().start.wrapping_sub(1), b'(')
    }

    /// A `const` reference to a number is a copy, unless the original can change while it lasts.
    pub(super) fn binds_directly(
        &mut self,
        ty: Ty<'a>,
        marks: Marks,
        place: Place<'a>,
        arguments: &[Operand<'a>],
    ) -> bool {
        if !marks.is_reference || !marks.is_const {
            return marks.is_reference;
        }
        let actual = self.load(place).ty();
        let names_it = |argument: &&Operand| {
            argument.place.is_some_and(|other| other.cell == place.cell)
                || match argument.value {
                    Value::Pointer(other) => other.cell == place.cell,
                    Value::Closure(closure) => closure.captures.iter().any(|(_, other)| other.cell == place.cell),
                    _ => false,
                }
        };
        let may_change = || {
            self.state.is_shared(place.cell)
                || self.state.lifetime(place.cell) == Lifetime::Choice
                || arguments.iter().filter(names_it).count() > 1
                || self.frame().is_bound && !self.is_on_device() && self.decl().declared().signature.returns.reference
                || self.decl().has_body() && self.may_keep_references(self.decl())
        };
        match (ty, actual) {
            (Ty::Class(wanted), Ty::Class(own)) => self.is_derived(own, wanted),
            (Ty::Int(wanted), Ty::Int(own)) => wanted == own && !self.is_on_device() && may_change(),
            _ => false,
        }
    }

    pub(super) fn bind_reference(&mut self, variable: &Variable, marks: Marks, place: Place<'a>) {
        self.take_back_read(place);
        let is_const = place.is_const || marks.is_const && variable.ty.constant && variable.ty.pointers == 0;
        self.alias(variable.name, Place { is_const, is_expiring: false, ..place });
    }

    pub(super) fn declare_reference(&mut self, variable: &'a Variable, ty: Ty<'a>, marks: Marks) {
        let bound = match &variable.initialiser {
            // `int& size{other};`
            Initialiser::Value(Expr { kind: ExprKind::List(entries), .. })
                if let [(None, only)] = &entries[..]
                    && (!marks.is_const || ty.is_scalar()) =>
            {
                self.referent(only, Usage::Load)
            }
            Initialiser::Value(value) => self.referent(value, Usage::Load),
            _ => self.initialiser_arguments(variable).first().copied().unwrap_or(Value::Unset(ty).at(variable.at)),
        };
        self.bind_operand(variable, ty, marks, bound);
    }

    /// The operand that a reference is bound to, which is not the one written if that converts itself to a reference.
    pub(super) fn through_conversion(&mut self, ty: Ty<'a>, marks: Marks, written: Operand<'a>) -> Operand<'a> {
        let referent = if marks.is_reference { self.converted_place(ty, written) } else { None };
        referent.map_or(written, |place| self.lvalue(place, written.at))
    }

    /// Declares a variable from an operand, which a reference is bound to unless it has to be converted.
    pub(super) fn bind_operand(&mut self, variable: &'a Variable, ty: Ty<'a>, marks: Marks, bound: Operand<'a>) {
        let bound = self.through_conversion(ty, marks, bound);
        // Only a reference to `const` takes a converted copy. For another, our idea of the operand's type is off.
        let is_converted = marks.is_const && ty.is_scalar() && self.is_same_type(ty, bound.value.ty()) == Some(false);
        match bound.place.filter(|_| marks.is_reference && !is_converted) {
            Some(place) => self.bind_reference(variable, marks, place),
            None => {
                let value = if marks.is_reference {
                    self.convert_operand(bound, ty, variable.at)
                } else {
                    self.copy(bound, ty, variable.at)
                };
                let value = self.noted(value, self.spot(variable.at), None);
                let place = self.bind_variable(variable, value, Lifetime::Block);
                self.note_variable(variable, place, None);
                // A temporary lasts as long as the reference to it.
                if self.is_temporary(value) {
                    self.guard(place, Ending::Destructor);
                }
            }
        }
        self.note_declared(&variable.ty, ty, marks);
    }
}
