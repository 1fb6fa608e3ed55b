//! The operators that a project defines for its classes, its enums and `dim3`.
//!
//! A kernel's arithmetic on classes is on its data, and decides nothing, so there only `[]` and `()` are followed.

use super::globals::NameUse;
use super::{Found, Invocation, Method};
use crate::analysis::value::{Function, Identity, Operand, Place, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::atom::Atom;
use crate::domain::Op;
use crate::facts::Reason;
use crate::ir::{At, Base, BinaryOp, UnaryOp, Variable};
use crate::project::Decl;
use crate::semantics::{Name, accepts};
use crate::syntax::Kind;

pub fn arithmetic_symbol(op: Op) -> &'static str {
    match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::Div => "/",
        Op::Rem => "%",
        Op::Shl => "<<",
        Op::Shr => ">>",
        Op::BitAnd => "&",
        Op::BitOr => "|",
        Op::BitXor => "^",
        Op::Min | Op::Max | Op::Width | Op::Root => "?",
    }
}

pub fn binary_symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Arithmetic(op) => arithmetic_symbol(op),
        BinaryOp::Less => "<",
        BinaryOp::LessOrEqual => "<=",
        BinaryOp::Greater => ">",
        BinaryOp::GreaterOrEqual => ">=",
        BinaryOp::Equal => "==",
        BinaryOp::NotEqual => "!=",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
        BinaryOp::Comma => ",",
    }
}

pub fn unary_symbol(op: UnaryOp) -> &'static str {
    match op {
        UnaryOp::Plus => "+",
        UnaryOp::Negate => "-",
        UnaryOp::Not => "!",
        UnaryOp::Complement => "~",
        UnaryOp::Dereference => "*",
        UnaryOp::AddressOf => "&",
    }
}

fn operator_name(symbol: &[&str]) -> Atom {
    let mut name = String::with_capacity(16);
    name.extend(["operator"].iter().chain(symbol).copied());
    Atom::new(&name)
}

impl<'a> Interpreter<'a> {
    /// What an object's class has in place of an operator that C++ would supply: `&&`, `||` or its address.
    pub(super) fn own_operators(&self, object: Operand<'a>, symbol: &'static str) -> Vec<Decl<'a>> {
        let (Ty::Class(class), false) = (object.value.ty(), self.is_on_device()) else { return Vec::new() };
        let takes_it = |operator: &Decl| {
            let first = operator.declared().signature.parameters.first();
            operator.owner().is_some_and(|owner| owner.is(class.decl))
                || first.is_some_and(|own| own.ty.is_named(class.decl.name()))
        };
        self.semantics.named(class.decl.unit, operator_name(&[symbol])).into_iter().filter(takes_it).collect()
    }

    /// Calls `operator<symbol>`, if an operand's class has one.
    pub(super) fn overloaded(
        &mut self,
        symbol: &[&'static str],
        operands: &[Operand<'a>],
        at: At,
    ) -> Option<Operand<'a>> {
        // A kernel's operators only give data. `Half(float x) { *this = x; }` must not construct again, though.
        let assigns_number = symbol == ["", "="] && operands.get(1).is_some_and(|new| new.value.ty().is_scalar());
        let is_to_this = || operands[0].place.is_some_and(|target| Some(target) == self.frame().this);
        if self.is_on_device() && !(assigns_number && is_to_this()) {
            // `*iterator = x` may write the local memory that the object leads to.
            let objects = operands.iter().filter(|operand| matches!(operand.value.ty(), Ty::Class(_)));
            let is_copy = symbol == ["", "="] && !assigns_number;
            objects.filter(|_| !is_copy).for_each(|object| self.let_local_escape(object.value));
            return None;
        }
        if !operands.iter().any(|operand| matches!(operand.value.ty(), Ty::Class(_) | Ty::Dim3)) {
            // Only a class can have its own `=`.
            return if symbol[0].is_empty() { None } else { self.of_enum(symbol, operands, at) };
        }
        let name = operator_name(symbol);
        let (&first, rest) = operands.split_first()?;
        if let Ty::Class(class) = first.value.ty()
            && let Some((decls, owner)) = self.members(class, name)
            && decls.iter().any(|&decl| accepts(decl, rest.len()) && decl.is_provided())
        {
            // Every class has its own `=`.
            return (name != "operator=" || owner.decl.is(class.decl))
                .then(|| self.call_method(first, Method::named(name), rest, at));
        }
        let in_scope = self.operators_in_scope(name);
        let Found::Decls(overloads, _) = self.with_associated(in_scope, name, operands) else { return None };
        let function =
            Function { name, overloads: self.functions_among(overloads), template_arguments: &[], class: None };
        let call = Invocation { is_indirect: true, ..Invocation::of(&function, operands, at) };
        let overloads = self.viable_overloads(&call);
        if overloads.is_empty() {
            return None;
        }
        Some(self.call_function(&Invocation {
            function: &Function { overloads: self.keep_all(&overloads), ..function },
            ..call
        }))
    }

    /// Calls the operator that the project defines for an enum, where the operands are declared as one.
    fn of_enum(&mut self, symbol: &[&'static str], operands: &[Operand<'a>], at: At) -> Option<Operand<'a>> {
        let unit = self.decl().unit;
        let key = NameUse::EnumOperator(address(unit), symbol[0], symbol.get(1).copied());
        let found = self.globals.found(key).unwrap_or_else(|| {
            let declared = self.kept_decls(&self.semantics.enum_operators(unit, operator_name(symbol)));
            self.globals.note_found(key, declared.map_or(Found::Nothing, |decls| Found::Decls(decls, None)))
        });
        let Found::Decls(declared, _) = found else { return None };
        let identities = Vec::from_iter(operands.iter().map(|&operand| (self.identity_of(operand), operand.at)));
        let is_meant = |decl: &Decl<'a>| {
            let verdicts = decl
                .declared()
                .signature
                .parameters
                .iter()
                .zip(&identities)
                .filter_map(|(own, &given)| self.is_of_enum(given, own));
            accepts(*decl, operands.len()) && verdicts.min() == Some(true)
        };
        let overloads = self.keep_all(&Vec::from_iter(declared.iter().copied().filter(is_meant)));
        let function = Function { name: overloads.first()?.name(), overloads, template_arguments: &[], class: None };
        Some(self.call_function(&Invocation { is_indirect: true, ..Invocation::of(&function, operands, at) }))
    }

    /// Whether an operand is of the enum that a parameter has. `None` when neither shows it.
    fn is_of_enum(&self, (identity, at): (Identity, At), parameter: &Variable) -> Option<bool> {
        let Base::Named(wanted) = &parameter.ty.base else { return None };
        let is_literal = self.decl().chunk().kind(at.tokens().start) == Some(Kind::Number);
        match identity {
            Identity::Enum(own) => Some(own == wanted.last.name),
            Identity::Unstated if !is_literal => None,
            _ => Some(false),
        }
    }

    fn operators_in_scope(&mut self, name: Atom) -> Found<'a> {
        let from = self.decl();
        let key = NameUse::Operator(from.into(), name);
        self.globals.found(key).unwrap_or_else(|| {
            let in_scope = self.semantics.in_scope(from, Name::plain(name)).unwrap_or_default();
            let found = self.kept_decls(&in_scope).map_or(Found::Nothing, |decls| Found::Decls(decls, None));
            self.globals.note_found(key, found)
        })
    }

    pub fn has_conversions(&mut self, ty: Ty<'a>) -> bool {
        !self.conversions_of(ty).is_empty()
    }

    /// Whether a conversion of an object is followed. In a kernel it only gives data, unless the object is a tag that
    /// holds none, as an `integral_constant` is.
    pub(super) fn follows_conversions(&mut self, ty: Ty<'a>) -> bool {
        self.has_conversions(ty) && (!self.is_on_device() || self.is_tag(ty))
    }

    /// The number that a tag converts to, or else the operand as it is.
    pub fn untagged(&mut self, operand: Operand<'a>) -> Operand<'a> {
        if !self.is_tag(operand.value.ty()) {
            return operand;
        }
        self.converted_object(operand, |_| true, operand.at).map_or(operand, |number| number.at(operand.at))
    }

    fn is_tag(&mut self, ty: Ty<'a>) -> bool {
        let Ty::Class(class) = ty else { return false };
        let mut classes = std::iter::once(class).chain(self.bases(class).iter().copied());
        classes.all(|class| self.own_fields(class).is_empty()) && self.unseen_base(class).is_none()
    }

    fn conversions_of(&mut self, ty: Ty<'a>) -> Vec<Atom> {
        let Ty::Class(class) = ty else { return Vec::new() };
        let classes = std::iter::once(class).chain(self.bases(class).iter().copied());
        classes.flat_map(|class| self.own_conversions(class)).copied().collect()
    }

    /// What a reference to a number is bound to, when it is given an object with an `operator int&()`.
    pub(super) fn converted_place(&mut self, ty: Ty<'a>, object: Operand<'a>) -> Option<Place<'a>> {
        // `std::cref(config)` for a `const Config&`
        let is_unwrapped = matches!(ty, Ty::Class(_) | Ty::Library(_))
            && self.is_view(object.value)
            && self.is_same_type(ty, object.value.ty()) == Some(false);
        let converts = (ty.is_scalar() || is_unwrapped) && !self.is_on_device();
        let names = if converts { self.conversions_of(object.value.ty()) } else { Vec::new() };
        let name = names.into_iter().find(|name| name.ends_with('&') && !name.contains("const"))?;
        self.deeper(8, |this| this.call_method(object, Method::named(name), &[], object.at)).place
    }

    /// `float* tile = SharedMemory<float>();` A kernel's other conversions only give data, and are not followed.
    pub(super) fn pointer_in_kernel(&mut self, object: Operand<'a>) -> Option<Value<'a>> {
        if !self.is_on_device() || !matches!(object.value.ty(), Ty::Class(_) | Ty::Open(_)) {
            return None;
        }
        // The primary template may only be there to fail, and the specialisations lead to the same bytes.
        let possible = self.possible_classes(object.value.ty());
        let candidate = possible.into_iter().min_by_key(|class| class.decl.declared().specialisation.is_none());
        let ty = candidate.map_or(object.value.ty(), Ty::Class);
        let pointers = Vec::from_iter(self.conversions_of(ty).into_iter().filter(|name| name.ends_with('*')));
        let name = *pointers.iter().min_by_key(|name| name.contains("const")).filter(|_| self.budget.tick())?;
        // `operator float*` beside `operator int*`: which member the pointer leads to is not worked out.
        if pointers.iter().any(|other| other.replace("const", "") != name.replace("const", "")) {
            self.let_local_escape(object.place.map_or(object.value, Value::Pointer));
            return Some(self.unknown(Ty::Unknown, Reason::Memory, object.at));
        }
        let object =
            if candidate.is_none() { object } else { self.unknown(ty, Reason::Memory, object.at).at(object.at) };
        let pointer = self.deeper(8, |this| this.call_method(object, Method::named(name), &[], object.at)).value;
        Some(pointer).filter(|pointer| !matches!(pointer.ty(), Ty::Class(_) | Ty::Open(_)))
    }

    /// What an object's conversion operators give. `is_wanted` tells the ones that suit the target by their names.
    pub(super) fn converted_object(
        &mut self,
        object: Operand<'a>,
        is_wanted: impl Fn(&str) -> bool,
        at: At,
    ) -> Option<Value<'a>> {
        // `n > limit ? limit : n`, where `limit` is an `integral_constant`, is converted an arm at a time.
        let is_mixed = object.value.may_be(|arm| arm.ty().is_scalar());
        if is_mixed || !self.follows_conversions(object.value.ty()) || !self.budget.tick() {
            return None;
        }
        let mut names = self.conversions_of(object.value.ty());
        if names.iter().any(|name| is_wanted(name)) {
            names.retain(|name| is_wanted(name));
        }
        let convert = &mut |this: &mut Self, name| this.call_method(object, Method::named(name), &[], at).value;
        Some(self.deeper(8, |this| this.any_of(&names, at, convert)))
            .filter(|value| !matches!(value.ty(), Ty::Class(_)))
    }
}
