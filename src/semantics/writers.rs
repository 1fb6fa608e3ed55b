//! Who may write a global or a member.

use rustc_hash::FxHashSet;

use super::{DeclKey, Semantics, distinct, is_field, modules_of};
use crate::ir::{Initialiser, Touch, Uses};
use crate::project::{Decl, Views};
use crate::syntax::ItemKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Never,
    /// By functions that name it, and that their callers name.
    ByName,
    /// Also through a pointer that another global holds, or by a constructor, a destructor or an operator.
    Unnamed,
}

/// Whether one of a variable's writers is another global or a default argument, through which anything may write it.
pub fn holds_address(writer: Decl, variable: Decl) -> bool {
    if !writer.is_function() {
        return writer.name() != variable.name();
    }
    let parameters = writer.declared().signature.parameters.iter();
    let mut writable = parameters.filter(|it| !it.ty.constant && (it.ty.reference || it.ty.pointers > 0));
    writable.any(|parameter| match &parameter.initialiser {
        Initialiser::Value(default) => Uses::of_expression(default).mentions.contains(&variable.name()),
        _ => false,
    })
}

/// `const int size = 64;` is its own unit's in C++, unless that also declares it `extern`.
fn is_linked_definition(variable: Decl) -> bool {
    let declared = &variable.declared().variable;
    let is_private = variable.owner().is_none()
        && !variable.unit.is_c
        && declared.ty.is_immutable()
        && !variable.item().has_c_linkage
        && variable.unit.named(variable.name()).all(|own| !own.has("extern") && own.owner().is_none());
    !is_private && (!variable.has("extern") || !matches!(declared.initialiser, Initialiser::None))
}

impl<'a> Semantics<'a> {
    /// The items that may change a variable, and any others that define it. `None` when we cannot list them.
    pub fn writers(&self, variable: Decl<'a>) -> Option<Vec<Decl<'a>>> {
        if !is_field(variable) && self.has_other_name(variable) {
            return None;
        }
        let (name, units) = (variable.name(), self.program.writing_units(variable)?);
        let is_defined_elsewhere =
            variable.is_weak() || variable.has("extern") || variable.owner().is_some() && !is_field(variable);
        let defines_it = |other: &Decl<'a>| {
            is_defined_elsewhere
                && other.item().kind == ItemKind::Variable
                && !other.is(variable)
                && is_linked_definition(*other)
                && super::lookup::defines(*other, variable)
        };
        let mentions = modules_of(units.iter().copied()).flat_map(|(unit, module)| module.mentioning(unit, name));
        let mentions = Vec::from_iter(mentions);
        let is_writer = |&user: &Decl<'a>| self.writes(user, variable);
        let definitions = units.iter().flat_map(|unit| self.named(unit, name)).filter(defines_it);
        let mut writers = distinct(mentions.iter().copied().filter(is_writer).chain(definitions));
        if variable.item().internal {
            return Some(writers);
        }
        // A macro may turn one unit's read into another's write.
        let users = if is_field(variable) { writers.clone() } else { distinct(mentions.into_iter()) };
        let copies = users.into_iter().flat_map(|user| self.other_copies(user)).filter(is_writer);
        let mut seen = FxHashSet::from_iter(writers.iter().map(|&writer| DeclKey::from(writer)));
        writers.extend(copies.filter(|&copy| seen.insert(copy.into())));
        Some(writers)
    }

    /// Each unit has its own copy of a header's `static` function, under its own macros and constants.
    fn other_copies(&self, function: Decl<'a>) -> Vec<Decl<'a>> {
        if !function.is_function() || !function.item().internal || function.chunk().file == function.unit.root {
            return Vec::new();
        }
        let units = self.program.calling_units(function, function.name(), Views::All).into_iter();
        units.flat_map(|unit| self.named(unit, function.name())).filter(|copy| copy.is(function)).collect()
    }

    pub fn is_written(&self, global: Decl<'a>) -> bool {
        self.how_written(global) != Written::Never
    }

    pub fn how_written(&self, global: Decl<'a>) -> Written {
        let is_unnamed = |&writer: &Decl<'a>| self.runs_unnamed(writer) || holds_address(writer, global);
        self.known.written.get(global.into(), || match self.writers(global) {
            Some(writers) if writers.is_empty() => Written::Never,
            Some(writers) if writers.iter().any(is_unnamed) => Written::Unnamed,
            _ => Written::ByName,
        })
    }

    pub(super) fn writes(&self, writer: Decl<'a>, variable: Decl<'a>) -> bool {
        let is_device_code = writer.has("__global__") || writer.has("__device__") && !writer.has("__host__");
        if is_device_code || self.is_built_in(writer) || writer.item().kind == ItemKind::Instantiation {
            return false;
        }
        let (name, ty) = (variable.name(), &variable.declared().variable.ty);
        let can_be_bare = !is_field(variable) || self.class_of(writer).is_some();
        let is_it = |touch: &&Touch| {
            touch.name == name && !touch.is_own && can_be_bare
                || variable.owner().is_some() && touch.members.contains(&name)
        };
        let uses = writer.uses();
        let is_array = !ty.extents.is_empty();
        let is_named = || {
            uses.mentions.contains(&name)
                || is_field(variable) && writer.code().any(|at| writer.chunk().word(at) == Some(name))
        };
        let decays = is_array && uses.writes_elsewhere && is_named();
        decays || self.any_changes(writer, uses.touches.iter().filter(is_it), is_array)
    }
}
