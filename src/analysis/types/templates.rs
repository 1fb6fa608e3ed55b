//! Template arguments: evaluating them, and binding a template's parameters to them or to their defaults.

use super::deduction::Deduced;
use crate::analysis::Interpreter;
use crate::analysis::eval::{Mutable, is_unknown_pack};
use crate::analysis::models::vector_type;
use crate::analysis::value::{Class, Operand, Place, Ty, Value};
use crate::atom::Atom;
use crate::facts::Reason;
use crate::ir::{Argument, Expr, ExprKind, Initialiser, Lambda, Segment, Variable};
use crate::project::Decl;
use crate::semantics::is_named_in_parameters;

pub type Bindings<'a> = &'a [(Atom, Value<'a>)];

/// The pack of `f(std::tuple<T...>)` is unknown if it cannot be deduced, while that of `f(T...)` is empty.
fn is_inside_a_parameter(pack: &Variable, function: Decl) -> bool {
    is_named_in_parameters(function, pack.name)
        && function.declared().signature.parameters.iter().all(|parameter| !parameter.is_pack)
}

impl<'a> Interpreter<'a> {
    pub fn template_argument(&mut self, argument: &'a Argument) -> Value<'a> {
        match argument {
            Argument::Type(ty) => Value::Type(self.marked_type(ty)),
            Argument::Value(expr) if let Some(ty) = self.type_like_a_value(expr) => Value::Type(ty),
            Argument::Value(expr) => {
                let operand = self.operand(expr);
                if let Some(ty) = self.missing_template(expr, operand.value) {
                    return Value::Type(ty);
                }
                let operand = self.untagged(operand);
                let value = self.as_written(operand);
                self.note_constant_use(value, expr.at);
                if matches!(value, Value::Int(_)) { self.noted(value, self.spot(expr.at), None) } else { value }
            }
        }
    }

    /// A missing header's `Tag<3>` is no `Tag<2>`, though one unknown stands for all uses of an undefined name.
    fn missing_template(&mut self, expr: &'a Expr, value: Value<'a>) -> Option<Ty<'a>> {
        let ExprKind::Name(path) = &expr.kind else { return None };
        let may_be_type = path.last.arguments.is_some() && !path.last.name.ends_with("_v");
        let is_missing = matches!(value, Value::Unknown(_)) && self.undefined_name(value) == Some(path.last.name);
        (may_be_type && is_missing).then(|| self.named_type(path.is_global, &path.qualifiers, &path.last))
    }

    /// `sycl::float2` and `Cell[16][16]` are spelled as a variable and its element would be.
    fn type_like_a_value(&mut self, mut expr: &'a Expr) -> Option<Ty<'a>> {
        let mut extents = Vec::new();
        while let ExprKind::Index(array, extent) = &expr.kind {
            extents.push(extent);
            expr = array;
        }
        let ExprKind::Name(path) = &expr.kind else { return None };
        let is_vector = vector_type(&path.last.name).is_some();
        if extents.is_empty() && !is_vector {
            return None;
        }
        let mut ty = match self.value(expr) {
            Value::Type(ty) if !extents.is_empty() => ty.plain(),
            value if is_vector && self.undefined_name(value) == Some(path.last.name) => self.as_type(value),
            _ => return None,
        };
        for extent in extents {
            ty = self.array_type(ty, Some(extent));
        }
        Some(ty)
    }

    pub fn template_arguments(&mut self, segment: &'a Segment) -> &'a [Value<'a>] {
        segment.arguments.as_ref().map_or(&[], |arguments| self.spread_arguments(arguments))
    }

    pub fn spread_arguments(&mut self, arguments: &'a [Argument]) -> &'a [Value<'a>] {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            match self.template_argument(argument) {
                _ if let Some(variable) = self.variable_given(argument) => values.push(Value::Reference(variable)),
                Value::Pack(pack) => values.extend(pack),
                value => values.push(value),
            }
            if values.last().is_some_and(|&last| is_unknown_pack(last)) {
                break;
            }
        }
        self.keep_all(&values)
    }

    /// A global that changes is no constant, so a template that is given one takes it by reference.
    fn variable_given(&mut self, argument: &'a Argument) -> Option<Place<'a>> {
        let Argument::Value(expr @ Expr { kind: ExprKind::Name(path), .. }) = argument else { return None };
        let has_name = |global: &&Mutable| global.name == Some(path.last.name);
        self.globals.mutable().iter().find(has_name)?;
        let place = self.operand(expr).place?;
        let global = *self.globals.mutable().iter().filter(has_name).find(|global| global.place == place)?;
        let is_constant = global.unknown.origin?.decl.declared().variable.ty.constant;
        if is_constant || matches!(global.unknown.ty, Ty::Array(..)) {
            return None;
        }
        self.lose_track(Value::Pointer(global.place));
        Some(global.place)
    }

    /// Binds a primary template's parameters to explicit arguments.
    pub(super) fn bind_in_order(
        &mut self,
        decl: Decl<'a>,
        arguments: &'a [Value<'a>],
        around: Option<&'a Class<'a>>,
    ) -> Bindings<'a> {
        let mut deduced = Deduced::nothing(decl);
        deduced.assign(0, arguments);
        self.complete(decl, decl, deduced, around)
    }

    /// Gives the parameters still open the defaults that `prototype` has, or else unknown values.
    pub(super) fn complete(
        &mut self,
        decl: Decl<'a>,
        prototype: Decl<'a>,
        deduced: Deduced<'a>,
        around: Option<&'a Class<'a>>,
    ) -> Bindings<'a> {
        let inherited = around.map_or(&[][..], |class| class.bindings);
        if deduced.0.is_empty() {
            return inherited;
        }
        let mut bindings = Vec::with_capacity(inherited.len() + deduced.0.len());
        bindings.extend(inherited);
        // A definition outside its class lists the class's parameters first.
        let own_start = deduced.0.len().saturating_sub(prototype.declared().templates.len());
        self.in_frame(decl, around, |this| {
            for (position, (parameter, value)) in deduced.0.into_iter().enumerate() {
                let declared = position.checked_sub(own_start).and_then(|own| prototype.declared().templates.get(own));
                let value = match (value, &parameter.initialiser, declared.map(|declared| &declared.initialiser)) {
                    (Some(value), ..) => value,
                    (_, Initialiser::None, Some(Initialiser::Value(default))) if !parameter.is_pack => {
                        let context = this.keep(Class { decl, arguments: &[], bindings: this.keep_all(&bindings) });
                        this.in_frame(prototype, Some(context), |this| this.value(default))
                    }
                    _ => this.default_argument(parameter, decl),
                };
                bindings.push((parameter.name, this.bind_template_parameter(parameter, value)));
            }
        });
        self.keep_all(&bindings)
    }

    /// Binds those of `[]<int Size, class T>(T x)`, in the lambda's own frame.
    pub fn bind_lambda_templates(&mut self, lambda: &'a Lambda, explicit: &'a [Value<'a>], arguments: &[Operand<'a>]) {
        if lambda.templates.is_empty() {
            return;
        }
        let mut deduced = Deduced::of(&lambda.templates);
        deduced.assign(0, explicit);
        self.deduce_from_arguments(&lambda.signature.parameters, arguments, &mut deduced);
        for (parameter, value) in deduced.0 {
            let value = value.unwrap_or_else(|| self.default_argument(parameter, self.decl()));
            self.bind_template_parameter(parameter, value);
        }
    }

    fn default_argument(&mut self, parameter: &'a Variable, template: Decl<'a>) -> Value<'a> {
        // The item for a class's defaults does not go by the class's name.
        let reason = || Reason::Call(template.chunk().word(template.item().name_at).unwrap_or(template.name()));
        match &parameter.initialiser {
            _ if parameter.is_pack && !is_inside_a_parameter(parameter, template) => Value::Pack(&[]),
            _ if parameter.is_pack => self.unknown(self.unknown_pack_type(), reason(), parameter.at),
            Initialiser::Value(default) => self.value(default),
            _ => self.unknown(Ty::Unknown, reason(), parameter.at),
        }
    }

    /// Returns the argument as the parameter has it.
    fn bind_template_parameter(&mut self, parameter: &'a Variable, argument: Value<'a>) -> Value<'a> {
        let value = match self.ty(&parameter.ty) {
            _ if parameter.is_pack && matches!(argument, Value::Unknown(_)) => argument,
            ty @ Ty::Int(_) if !matches!(argument, Value::Type(_) | Value::Reference(_)) => {
                self.convert(argument, ty, parameter.at)
            }
            _ => argument,
        };
        self.bind_all(&[(parameter.name, value)]);
        value
    }
}
