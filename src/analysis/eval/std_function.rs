//! A `std::function` is the lambda or the function that it holds, but it converts numbers to its own signature.

use crate::analysis::Interpreter;
use crate::analysis::value::{Closure, Function, Operand, Ty, Value};
use crate::facts::Reason;
use crate::ir::{At, Base, Type};

impl<'a> Interpreter<'a> {
    /// What a variable of a type holds once it is given some code.
    pub fn held_by(&mut self, holder: Ty<'a>, code: Value<'a>, at: At) -> Value<'a> {
        let Ty::Library(library) = holder else { return code };
        if library.name != "function" || !library.arguments.iter().any(|&ty| self.as_type(ty).is_scalar()) {
            return code;
        }
        let converts_unseen = match code {
            Value::Closure(closure) if closure.held_as.is_empty() => {
                return Value::Closure(self.keep(Closure { held_as: library.arguments, ..*closure }));
            }
            Value::Closure(closure) => {
                let mut types = closure.held_as.iter().zip(library.arguments);
                types.any(|(&own, &new)| self.is_other_number(self.as_type(own), new))
            }
            Value::Function(function) => self.has_other_numbers(function, library.arguments),
            _ => false,
        };
        if !converts_unseen {
            return code;
        }
        self.lose_track(code);
        self.unknown(holder, Reason::Memory, at)
    }

    /// The type of the `std::function` that holds a value.
    pub(super) fn holder_of(&self, held: Value<'a>) -> Option<Ty<'a>> {
        let Value::Closure(Closure { held_as: held_as @ [_, ..], .. }) = held else { return None };
        Some(self.library("function".into(), held_as))
    }

    fn has_other_numbers(&self, function: &Function<'a>, signature: &[Value<'a>]) -> bool {
        let differs = |(own, &held): (&Type, &Value<'a>)| match own.base {
            Base::Int(ty) if own.indirections() == 0 => self.is_other_number(Ty::Int(ty), held),
            Base::Float(ty) if own.indirections() == 0 => self.is_other_number(Ty::Float(ty), held),
            _ => false,
        };
        function.overloads.iter().map(|decl| &decl.declared().signature).any(|own| {
            [&own.returns].into_iter().chain(own.parameters.iter().map(|it| &it.ty)).zip(signature).any(differs)
        })
    }

    fn is_other_number(&self, own: Ty<'a>, held: Value<'a>) -> bool {
        own.is_scalar() && self.as_type(held).is_scalar() && self.is_same_type(own, self.as_type(held)) == Some(false)
    }

    pub(super) fn through_holder(&mut self, closure: &Closure<'a>, arguments: &[Operand<'a>]) -> Vec<Operand<'a>> {
        let mut arguments = arguments.to_vec();
        for (argument, &ty) in arguments.iter_mut().zip(closure.held_as.iter().skip(1)) {
            let is_copied = self.as_type(ty).is_scalar() && !self.as_marked_type(ty).marks().is_reference;
            *argument = self.as_number_of(ty, if is_copied { argument.value.at(argument.at) } else { *argument });
        }
        arguments
    }

    /// Anything but a number of another type stays as it is.
    pub(super) fn as_number_of(&mut self, ty: Value<'a>, given: Operand<'a>) -> Operand<'a> {
        if !self.is_other_number(given.value.ty(), ty) {
            return given;
        }
        self.convert(given.value, self.as_type(ty), given.at).at(given.at)
    }
}
