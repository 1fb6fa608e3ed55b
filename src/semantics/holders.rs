//! Where a class's objects are made or called by code that does not have the class's name.

use super::{Semantics, distinct, is_field, modules_of};
use crate::ir::{Base, Initialiser};
use crate::project::{Decl, Module, Unit};
use crate::source::Reliance;
use crate::syntax::{Chunk, ItemKind};

/// Whether the type that is named at a token is the element of a standard container: `map<int, Config>`
fn is_element(chunk: &Chunk, name: usize) -> bool {
    #[rustfmt::skip]
    const CONTAINERS: [&str; 9] = [
        "vector", "deque", "list", "map", "unordered_map", "multimap", "set", "optional", "variant",
    ];
    let ends_argument = chunk.after_template_arguments(name + 1).unwrap_or(name + 1);
    let mut before =
        (0..name).rev().take_while(|&at| chunk.word(at).is_some() || matches!(chunk.text(at), "::" | "," | "<"));
    (chunk.is(ends_argument, b'>') || chunk.is(ends_argument, b','))
        && before
            .find(|&at| chunk.is(at, b'<'))
            .is_some_and(|open| CONTAINERS.contains(&chunk.text(open.wrapping_sub(1))))
}

pub(super) fn returns_list(function: Decl) -> bool {
    let chunk = function.chunk();
    function.code().any(|at| chunk.text(at) == "return" && chunk.is(at + 1, b'{'))
}

/// `Config fallback(512);` and `Config make() { return {512}; }`
fn builds_object(holder: Decl) -> bool {
    match holder.is_function() {
        true => returns_list(holder),
        false => !matches!(holder.declared().variable.initialiser, Initialiser::None),
    }
}

impl<'a> Semantics<'a> {
    /// Each file that has a class's name, once. `None` when they lie all over the project.
    pub(super) fn modules_naming(&self, class: Decl<'a>) -> Option<Vec<(&'a Unit, &'a Module)>> {
        Reliance::Mentioning(class.name()).note();
        Some(modules_of(self.program.naming_units(class)?).collect())
    }

    /// A container builds its elements from a braced list or from arguments alone: `tuned["gemm"] = {1, 512}`
    pub fn is_in_container(&self, class: Decl<'a>) -> bool {
        let holds = |(_, module): (&Unit, &Module)| {
            let chunk = &module.chunk;
            (0..chunk.tokens.len()).any(|at| chunk.tokens[at].text == class.name() && is_element(chunk, at))
        };
        self.in_container.get(class.into(), || self.modules_naming(class).into_iter().flatten().any(holds))
    }

    /// The variables and members of a class's type, and the functions that return one.
    fn declared_as(&self, class: Decl<'a>) -> Vec<Decl<'a>> {
        let has_its_type = |&decl: &Decl<'a>| {
            let head = decl.item().tokens.start..decl.item().name_at;
            if !decl.chunk().slice(head).iter().any(|token| token.text == class.name()) {
                return false;
            }
            let ty = match decl.item().kind {
                ItemKind::Variable => &decl.declared().variable.ty,
                _ if decl.has_body() => &decl.declared().signature.returns,
                _ => return false,
            };
            ty.pointers == 0 && !ty.reference && matches!(&ty.base, Base::Named(path) if path.last.name == class.name())
        };
        let modules = self.modules_naming(class).into_iter().flatten();
        modules.flat_map(|(unit, module)| module.decls(unit)).filter(has_its_type).collect()
    }

    /// The items that may run a constructor or an operator without naming its class.
    pub(super) fn unnamed_callers(&self, callee: Decl<'a>, class: Decl<'a>) -> Vec<Decl<'a>> {
        let users = |holder: Decl<'a>| {
            let modules = modules_of(self.program.calling_units(holder, holder.name()));
            modules.flat_map(move |(unit, module)| module.mentioning(unit, holder.name()))
        };
        let holders = self.declared_as(class).into_iter();
        if !self.is_constructor(callee) {
            return distinct(holders.filter(|holder| !holder.is_function()).flat_map(users));
        }
        let members = holders.clone().filter(|&holder| is_field(holder));
        let initialisers = members.flat_map(users).filter(|&user| self.is_constructor(user));
        distinct(holders.filter(|&holder| builds_object(holder)).chain(initialisers))
    }
}
