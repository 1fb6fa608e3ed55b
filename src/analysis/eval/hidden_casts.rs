//! Casts that the parser, which knows no names, takes for calls or for binary operators.

use super::{Found, Usage};
use crate::analysis::Interpreter;
use crate::analysis::models::{is_number_class, library_type};
use crate::analysis::value::{Operand, Ty, Value};
use crate::domain::Op;
use crate::ir::{BinaryOp, Expr, ExprKind, Path, UnaryOp};
use crate::semantics::takes_values;
use crate::syntax::ItemKind;

impl<'a> Interpreter<'a> {
    /// Whether `(name)(x)` is a call. A name that nothing declares is taken for a type's, unless a library has it.
    pub(super) fn is_callable_name(&mut self, path: &'a Path) -> bool {
        let name = path.last.name;
        if let Some(place) = self.local(name).filter(|_| path.is_unqualified()) {
            return !self.has_type_parameter(name) && !matches!(self.state.get(place.cell), Value::Type(_));
        }
        match self.find(path.is_global, &path.qualifiers, &path.last) {
            Found::Decls(decls, _) | Found::Elsewhere(decls) => {
                decls.iter().all(|decl| matches!(decl.item().kind, ItemKind::Variable) || decl.is_function())
            }
            Found::Inside(_) => false,
            Found::Nothing => {
                let is_standard = |first| self.semantics.leads_into_library(self.decl(), first);
                (path.qualifiers.first().is_some_and(is_standard) || takes_values(&name))
                    && library_type(&name, &[], &self.terms).is_none()
                    && !is_number_class(&name)
            }
        }
    }

    /// What the operator is, if `(left) op right` is a cast.
    pub(super) fn prefix_after_cast(&self, op: BinaryOp, left: Operand<'a>, whole: &Expr) -> Option<UnaryOp> {
        let prefix = match op {
            BinaryOp::Arithmetic(Op::Add) => UnaryOp::Plus,
            BinaryOp::Arithmetic(Op::Sub) => UnaryOp::Negate,
            BinaryOp::Arithmetic(Op::Mul) => UnaryOp::Dereference,
            BinaryOp::Arithmetic(Op::BitAnd) => UnaryOp::AddressOf,
            _ => return None,
        };
        // `(LPVOID)&size`. As a mask, a name that nothing declares would leave the result unknown too.
        let may_hand_out = || whole.may_cast_address() && self.undefined_name(left.value).is_some();
        let is_cast = matches!(left.value, Value::Type(_)) || self.is_parenthesised_type(left) || may_hand_out();
        is_cast.then_some(prefix)
    }

    fn is_parenthesised_type(&self, named: Operand<'a>) -> bool {
        let (chunk, tokens) = (self.decl().chunk(), named.at.tokens());
        let inner =
            if tokens.len() == 3 && chunk.is(tokens.start, b'(') { tokens.start + 1..tokens.end - 1 } else { tokens };
        matches!(named.value, Value::Unknown(_))
            && chunk.is(inner.end, b')')
            && self.is_type_parameter(named.value.at(inner.into()))
    }

    /// In `(T)-1 * x`, the cast and the prefix are those of the first operand.
    pub(super) fn cast_of_prefixed(&mut self, ty: Ty<'a>, prefix: UnaryOp, rest: &'a Expr) -> Operand<'a> {
        let (chunk, at) = (self.decl().chunk(), rest.at);
        let is_parenthesised =
            chunk.is(at.tokens().end, b')') && chunk.partner(at.tokens().end) + 1 == at.tokens().start;
        if let ExprKind::Binary(op, first, second) = &rest.kind
            && !is_parenthesised
            && self.budget.tick()
        {
            let operands = [self.deeper(1, |this| this.cast_of_prefixed(ty, prefix, first)), self.operand(second)];
            return self.infix(*op, operands, at);
        }
        let operand = match prefix {
            UnaryOp::AddressOf => self.address_of(rest, at).at(at),
            UnaryOp::Dereference => self.dereference(rest, Usage::Load, at),
            _ => {
                let operand = self.operand(rest);
                self.unary(prefix, operand).at(at)
            }
        };
        self.cast(operand, ty, at).at(at)
    }
}
