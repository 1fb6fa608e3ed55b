//! How well an argument suits a parameter, in C++'s order of conversions.

use crate::analysis::Interpreter;
use crate::analysis::models::is_smart_pointer;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Operand, Ty, Value};
use crate::domain::{FloatType, IntType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Impossible,
    /// `f(...)`
    Ellipsis,
    /// Through a constructor or a conversion operator.
    Defined,
    Conversion,
    Promotion,
    Exact,
}

fn between_numbers(wanted: Ty, actual: Ty) -> Option<Fit> {
    Some(match (wanted, actual) {
        (Ty::Int(IntType::UNRESOLVED), _) | (_, Ty::Int(IntType::UNRESOLVED)) => return None,
        (Ty::Int(wanted), Ty::Int(actual)) if wanted == actual => Fit::Exact,
        (Ty::Int(wanted), Ty::Int(actual)) if wanted == actual.promoted() => Fit::Promotion,
        (Ty::Float(wanted), Ty::Float(actual)) if wanted == actual => Fit::Exact,
        (Ty::Float(FloatType::Double), Ty::Float(FloatType::Single)) => Fit::Promotion,
        _ => Fit::Conversion,
    })
}

/// `nullptr` is held as 0, and suits no number.
pub(super) fn of_null_pointer(wanted: Ty) -> Option<Fit> {
    match wanted {
        Ty::Int(_) | Ty::Float(_) => Some(Fit::Impossible),
        Ty::Pointer(_) | Ty::Array(..) => Some(Fit::Conversion),
        _ => None,
    }
}

impl<'a> Interpreter<'a> {
    /// `None` when we cannot tell.
    pub(super) fn fit(&mut self, wanted: Ty<'a>, argument: Value<'a>) -> Option<Fit> {
        let actual = self.type_of(argument);
        let is_code = matches!(argument, Value::Closure(_) | Value::Function(_));
        match (wanted, actual) {
            (Ty::Int(_) | Ty::Float(_) | Ty::Dim3 | Ty::Range(_) | Ty::NdRange(_), _) if is_code => {
                Some(Fit::Impossible)
            }
            (Ty::Unknown | Ty::Open(_), _) | (_, Ty::Unknown | Ty::Open(_)) => None,
            _ if wanted.is_scalar() && actual.is_scalar() => between_numbers(wanted, actual),
            // A smart pointer is kept as the pointer that it holds, which may so be either.
            (_, Ty::Pointer(&actual @ Ty::Class(_))) if is_smart_pointer(wanted) && self.is_on_heap(argument) => {
                self.between_pointers(wanted.element(), actual)
            }
            (Ty::Pointer(wanted) | Ty::Array(wanted, _), Ty::Pointer(actual) | Ty::Array(actual, _)) => {
                self.between_pointers(*wanted, *actual)
            }
            (Ty::Library(_), Ty::Library(_)) if [wanted, actual].map(Ty::library_name) == ["tuple", "pair"] => {
                Some(Fit::Defined)
            }
            (Ty::Int(_) | Ty::Float(_), Ty::Library(_)) if matches!(actual.library_name(), "pair" | "tuple") => {
                Some(Fit::Impossible)
            }
            // `nullptr` is held as 0.
            (_, Ty::Int(_)) if wanted.library_name() == "nullptr_t" => None,
            // `found ? unseen.data() : NULL`
            (Ty::Pointer(_), Ty::Int(IntType::UNRESOLVED)) => None,
            (Ty::Pointer(_), Ty::Int(_)) => {
                let may_be_null = matches!(argument, Value::Int(int) if self.terms.value(int.term) == Some(0));
                Some(if may_be_null { Fit::Conversion } else { Fit::Impossible })
            }
            (Ty::Int(IntType::BOOL), Ty::Pointer(_)) => Some(Fit::Conversion),
            (Ty::Class(class), Ty::Class(own))
                if self.is_same_type(wanted, actual) != Some(false) && own.decl.name() == class.decl.name() =>
            {
                self.is_same_type(wanted, actual).map(|_| Fit::Exact)
            }
            (Ty::Class(class), Ty::Class(own)) if self.has_base(own, class) => Some(Fit::Conversion),
            (_, Ty::Class(own)) if self.unseen_base(own).is_some() => None,
            (Ty::Class(class), _) => {
                let may_convert =
                    self.has_constructors(class) || matches!(actual, Ty::Library(_)) || self.has_conversions(actual);
                Some(if may_convert { Fit::Defined } else { Fit::Impossible })
            }
            _ if self.is_same_type(wanted, actual) == Some(true) => Some(Fit::Exact),
            (Ty::Library(_), Ty::Class(_)) => Some(Fit::Defined),
            (Ty::Library(_), _) | (_, Ty::Library(_)) => self.is_same_type(wanted, actual).map(|_| Fit::Defined),
            (_, Ty::Class(_)) => Some(if self.has_conversions(actual) { Fit::Defined } else { Fit::Impossible }),
            (Ty::Range(_), Ty::Range(_)) | (Ty::NdRange(_), Ty::NdRange(_)) => {
                self.is_same_type(wanted, actual).map(|_| Fit::Impossible)
            }
            (Ty::Dim3 | Ty::Range(0 | 1), Ty::Int(_) | Ty::Float(_))
            | (Ty::Int(_) | Ty::Float(_) | Ty::Range(_), Ty::Range(0 | 1) | Ty::Handle(_))
            | (Ty::Dim3, Ty::Range(_))
            | (Ty::Range(_), Ty::Dim3)
            | (Ty::Handle(_), Ty::Handle(_)) => Some(Fit::Defined),
            _ => Some(Fit::Impossible),
        }
    }

    fn is_on_heap(&self, pointer: Value<'a>) -> bool {
        matches!(pointer, Value::Pointer(place) if self.state.lifetime(place.cell) == Lifetime::Lasting)
    }

    /// Whether the entries of a braced list can be elements of a type, as those of `vector<int>{first, last}` cannot.
    pub fn are_elements(&mut self, element: Ty<'a>, entries: &[Operand<'a>]) -> bool {
        entries.iter().all(|entry| match (element, self.type_of(entry.value)) {
            (Ty::Int(_) | Ty::Float(_), Ty::Unknown) => !matches!(entry.value, Value::Record(_)),
            (Ty::Int(_) | Ty::Float(_), Ty::Library(library)) => !library.is_standard,
            (Ty::Library(library), Ty::Int(_)) => !library.is_standard,
            _ => self.fit(element, entry.value) != Some(Fit::Impossible),
        })
    }

    fn between_pointers(&mut self, wanted: Ty<'a>, actual: Ty<'a>) -> Option<Fit> {
        Some(match (wanted, actual) {
            _ if self.is_same_type(wanted, actual)? => Fit::Exact,
            (Ty::Void, _) => Fit::Conversion,
            (Ty::Class(base), Ty::Class(class)) if self.has_base(class, base) => Fit::Conversion,
            // What is cast to `void*` and back loses its type on the way.
            (_, Ty::Void) => return None,
            _ => Fit::Impossible,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_rank_as_in_cpp() {
        let [byte, int, long] = [IntType::I8, IntType::I32, IntType::I64].map(Ty::Int);
        let [single, double] = [FloatType::Single, FloatType::Double].map(Ty::Float);
        let pairs = [
            (int, int),
            (int, byte),
            (double, single),
            (long, int),
            (single, int),
            (int, Ty::Int(IntType::UNRESOLVED)),
        ];
        let (exact, promotion, conversion) = (Some(Fit::Exact), Some(Fit::Promotion), Some(Fit::Conversion));
        assert_eq!(
            pairs.map(|(wanted, actual)| between_numbers(wanted, actual)),
            [exact, promotion, promotion, conversion, conversion, None]
        );
    }
}
