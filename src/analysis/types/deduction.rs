//! Deducing a template's arguments, by matching the types that are written against those that are given.

use crate::analysis::Interpreter;
use crate::analysis::eval::{is_unknown_pack, unknown_pack_in};
use crate::analysis::value::{Class, Handle, Int, Marks, Operand, Ty, Value};
use crate::atom::Atom;
use crate::domain::{Depends, IntType};
use crate::ir::{Argument, Base, Expr, ExprKind, Path, Type, Variable};
use crate::project::Decl;
use crate::syntax::ItemKind;

/// Each of a template's parameters, with its value once that is known.
pub struct Deduced<'a>(pub Vec<(&'a Variable, Option<Value<'a>>)>);

impl<'a> Deduced<'a> {
    pub fn nothing(decl: Decl<'a>) -> Self {
        Self::of(&decl.declared().templates)
    }

    pub fn of(parameters: &'a [Variable]) -> Self {
        Self(parameters.iter().map(|parameter| (parameter, None)).collect())
    }

    /// Gives arguments to the parameters from `first` on.
    pub fn assign(&mut self, first: usize, arguments: &'a [Value<'a>]) {
        for (position, (parameter, value)) in self.0.iter_mut().skip(first).enumerate() {
            if parameter.is_pack {
                let rest = arguments.get(position..).filter(|rest| !rest.is_empty());
                return *value = unknown_pack(arguments).or(rest.map(Value::Pack));
            }
            *value = arguments.get(position).copied().or(unknown_pack(arguments));
        }
    }

    /// Gives a value to the parameter that a path names, and returns whether it had none. A known type replaces an
    /// unknown one.
    pub fn bind(&mut self, path: &Path, value: Value<'a>) -> Option<bool> {
        let (_, slot) = self.0.iter_mut().find(|(parameter, _)| Some(parameter.name) == path.plain())?;
        let is_first = slot.is_none();
        *slot = slot.filter(|old| !matches!(old, Value::Type(Ty::Unknown))).or(Some(value));
        Some(is_first)
    }

    pub fn has(&self, name: Atom) -> bool {
        self.0.iter().any(|(parameter, _)| parameter.name == name)
    }
}

/// The pack of unknown length that some arguments end in.
fn unknown_pack<'a>(arguments: &[Value<'a>]) -> Option<Value<'a>> {
    arguments.last().copied().filter(|&last| is_unknown_pack(last))
}

pub(super) fn named(argument: &Argument) -> Option<&Path> {
    match argument {
        Argument::Value(Expr { kind: ExprKind::Name(path), .. }) => Some(path),
        _ => None,
    }
}

/// `Rest...`
pub(super) fn spread(argument: &Argument) -> Option<&Path> {
    let Argument::Value(Expr { kind: ExprKind::Spread(pattern), .. }) = argument else { return None };
    if let ExprKind::Name(path) = &pattern.kind { Some(path) } else { None }
}

impl<'a> Interpreter<'a> {
    pub(super) fn deduce_from_arguments(
        &mut self,
        parameters: &'a [Variable],
        arguments: &[Operand<'a>],
        deduced: &mut Deduced<'a>,
    ) {
        for (position, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
            let Base::Named(path) = &parameter.ty.base else { continue };
            if parameter.is_pack {
                let type_of = |&each: &Operand<'a>| {
                    let value = self.as_written(each);
                    let ty = self.type_of(value);
                    Value::Type(if parameter.ty.rvalue { self.as_seen_by(&parameter.ty, each, ty) } else { ty })
                };
                let types = Vec::from_iter(arguments[position..].iter().map(type_of));
                deduced
                    .bind(path, unknown_pack_in(arguments).map_or(Value::Pack(self.keep_all(&types)), Value::Unknown));
                return;
            }
            let given = self.as_written(*argument);
            let actual = match (given, self.type_of(given)) {
                (_, Ty::Array(element, _)) if !parameter.ty.reference => Ty::Pointer(element),
                (Value::Unknown(opaque), Ty::Unknown)
                    if opaque.depends.contains(Depends::ARGUMENT) && path.last.arguments.is_some() =>
                {
                    Ty::Open(opaque)
                }
                (_, ty) => ty,
            };
            if !path.plain().is_some_and(|name| deduced.has(name)) {
                self.deduce(&parameter.ty, actual, deduced);
                continue;
            }
            let actual = self.as_seen_by(&parameter.ty, *argument, actual);
            if actual.marks().is_reference {
                deduced.bind(path, Value::Type(actual));
            } else {
                self.deduce(&parameter.ty, actual, deduced);
            }
        }
    }

    /// Gives values to the parameters in a written type. Returns whether that alone shows that the types match.
    pub(super) fn deduce(&mut self, pattern: &'a Type, actual: Ty<'a>, deduced: &mut Deduced<'a>) -> bool {
        let marks = actual.marks();
        let mut inner = actual.plain();
        for level in 0..pattern.extents.len() + usize::from(pattern.pointers) {
            if let (Some(Some(Expr { kind: ExprKind::Name(path), .. })), Ty::Array(_, Some(term))) =
                (pattern.extents.get(level), inner)
            {
                deduced.bind(path, Value::Int(Int { term, ty: IntType::U64, trail: None }));
            }
            inner = match inner {
                Ty::Pointer(element) | Ty::Array(element, _) => *element,
                Ty::Unknown | Ty::Open(_) => inner,
                _ => return false,
            };
        }
        let Base::Named(path) = &pattern.base else { return false };
        let left = Marks {
            is_const: marks.is_const && !pattern.constant,
            is_volatile: marks.is_volatile && !pattern.volatile,
            ..if pattern.reference { marks.without_reference() } else { marks }
        };
        let is_bare = pattern.indirections() == 0 && !pattern.constant && !pattern.volatile && !pattern.reference;
        self.deduce_named(path, Value::Type(self.marked(inner, left)), deduced) && is_bare
    }

    fn deduce_named(&mut self, path: &'a Path, actual: Value<'a>, deduced: &mut Deduced<'a>) -> bool {
        if let Some(is_first) = deduced.bind(path, actual) {
            return is_first;
        }
        let Some(patterns) = path.last.arguments.as_ref().filter(|_| self.budget.tick()) else { return false };
        let name = path.last.name;
        let arguments = match self.as_type(actual) {
            Ty::Class(class) if deduced.has(name) => {
                deduced.bind(&Path::of(name), actual);
                class.arguments
            }
            Ty::Class(class) => match self.self_or_base(class, &|own| own.decl.name() == name) {
                Some(class) => class.arguments,
                None if let Some(arguments) = self.arguments_of_alias(name, class) => arguments,
                None => return false,
            },
            Ty::Library(library) if library.name == name && !library.arguments.is_empty() => library.arguments,
            Ty::Range(rank @ 1..) | Ty::NdRange(rank @ 1..) => {
                let rank = Value::Int(self.constant(rank.into(), IntType::I32));
                self.keep_all(&[rank])
            }
            Ty::Handle(Handle::Item | Handle::Group)
                if let Some(rank) = self.device.as_ref().and_then(|run| run.rank) =>
            {
                let rank = Value::Int(self.constant(rank as i128, IntType::I32));
                self.keep_all(&[rank])
            }
            // What only the callers know of the whole, they know of its parts.
            Ty::Open(whole) => {
                for path in patterns.iter().filter_map(|pattern| named(pattern).or(spread(pattern))) {
                    deduced.bind(path, self.open_member(whole, path.last.name));
                }
                return false;
            }
            _ => return false,
        };
        self.deeper(8, |this| this.deduce_arguments(patterns, arguments, deduced));
        false
    }

    /// What makes an alias stand for a class, as `1, 2` makes `index_sequence` an `integer_sequence<size_t, 1, 2>`.
    fn arguments_of_alias(&mut self, name: Atom, class: &'a Class<'a>) -> Option<&'a [Value<'a>]> {
        let pattern_of = |alias: Decl<'a>| match &alias.declared().variable.ty.base {
            Base::Named(path) if alias.item().kind == ItemKind::Alias && path.last.name == class.decl.name() => {
                Some((alias, path))
            }
            _ => None,
        };
        let unit = self.decl().unit;
        let mut named = self.semantics.named(unit, name).into_iter().chain(self.semantics.stubs(unit, name));
        let (alias, pattern) = named.find_map(pattern_of)?;
        let (mut deduced, mut arguments) = (Deduced::nothing(alias), Vec::new());
        self.deduce_named(pattern, Value::Type(Ty::Class(class)), &mut deduced);
        for (_, value) in deduced.0 {
            match value? {
                Value::Pack(elements) => arguments.extend(elements),
                value => arguments.push(value),
            }
        }
        Some(self.keep_all(&arguments))
    }

    /// Returns, for each pattern, whether deducing from it shows that it matches.
    pub(super) fn deduce_arguments(
        &mut self,
        patterns: &'a [Argument],
        arguments: &'a [Value<'a>],
        deduced: &mut Deduced<'a>,
    ) -> Vec<bool> {
        let deduce = |(position, pattern): (usize, &'a Argument)| {
            if let Some(pack) = spread(pattern) {
                let rest =
                    unknown_pack(arguments).unwrap_or(Value::Pack(arguments.get(position..).unwrap_or_default()));
                return deduced.bind(pack, rest) == Some(true) && position <= arguments.len();
            }
            match (pattern, named(pattern), arguments.get(position)) {
                (Argument::Type(ty), _, Some(&argument)) => self.deduce(ty, self.as_marked_type(argument), deduced),
                (_, Some(path), Some(&argument)) => self.deduce_named(path, argument, deduced),
                _ => false,
            }
        };
        patterns.iter().enumerate().map(deduce).collect()
    }
}
