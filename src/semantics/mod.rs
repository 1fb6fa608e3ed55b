//! What names mean: C++'s lookup, the libraries' stubs, and who calls and writes what.
//!
//! Answers depend on declarations alone and never on values, so every run shares them.

mod arity;
mod callers;
mod effects;
mod handles;
mod heirs;
mod hidden_calls;
mod kernels;
mod library;
mod limiting;
mod linker;
mod lookup;
mod memo;
mod signatures;
mod stand_ins;
mod stopping;
mod unnamed_makers;
mod unnamed_writes;
mod writers;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use arity::{accepts, parameter_count};
pub use callers::{is_beyond_deduction, is_named_in_parameters};
pub use effects::Passing;
pub use handles::IDENTITY;
pub use kernels::{is_kernel_function, kernel_id, kernels_in, site_key};
pub use library::{
    Library, MATHS, has_output_parameters, has_toolkit_prefix, is_foreign, is_library_namespace, is_observer,
    takes_values,
};
pub use lookup::Name;
pub use memo::Memo;
pub use signatures::{Likeness, is_specialisation};
pub use stopping::{Stopping, is_assertion, is_declared_noreturn, never_returns};
pub use writers::{Written, holds_address};

use crate::atom::Atom;
use crate::project::{Decl, Module, Program, Unit};
use crate::source::{FileId, Reliance, Span};
use crate::syntax::{ItemKind, Role};

/// A declaration's place in its unit.
#[derive(Clone, Copy)]
struct DeclId {
    module: u32,
    item: u32,
}

/// Units outlive the `Semantics`, so their addresses can stand for them.
type UnitKey = usize;

fn unit_key(unit: &Unit) -> UnitKey {
    std::ptr::from_ref(unit).addr()
}

/// Stands for an item as one unit sees it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DeclKey(UnitKey, usize);

impl From<Decl<'_>> for DeclKey {
    fn from(decl: Decl) -> Self {
        Self(unit_key(decl.unit), std::ptr::from_ref(decl.item()).addr())
    }
}

pub struct Semantics<'a> {
    pub program: &'a Program<'a>,
    library: &'a Library,
    known: Answers,
}

/// What has been worked out so far.
#[derive(Default)]
struct Answers {
    named: Memo<(UnitKey, Atom), Arc<[DeclId]>>,
    directives: Memo<UnitKey, Arc<[lookup::Directive]>>,
    definers: Memo<DeclKey, Arc<[FileId]>>,
    written: Memo<DeclKey, Written>,
    unnamed_writes: Memo<DeclKey, bool>,
    limited: Memo<DeclKey, bool>,
    in_container: Memo<DeclKey, bool>,
    /// These three are by a function and the levels of calls that were searched.
    stopping: Memo<(DeclKey, usize), Stopping>,
    launching: Memo<(DeclKey, usize), bool>,
    changing_handles: Memo<(DeclKey, usize), bool>,
    hidden_references: Memo<(UnitKey, Atom), bool>,
    writes: Memo<DeclKey, Arc<effects::Writes>>,
    gates: Memo<(UnitKey, Atom), Option<Vec<Span>>>,
}

impl<'a> Semantics<'a> {
    pub fn new(program: &'a Program<'a>, library: &'a Library) -> Self {
        Self { program, library, known: Answers::default() }
    }

    /// Every item of a name in a unit, whatever its scope.
    pub fn named<'u>(&self, unit: &'u Unit, name: Atom) -> Vec<Decl<'u>> {
        let search = || {
            Reliance::Named(name).note();
            let modules = (0..).zip(&unit.modules);
            let ids = modules.flat_map(|(module, own)| {
                own.named(unit, name).map(move |decl| DeclId { module, item: decl.position() })
            });
            ids.collect()
        };
        let ids = self.known.named.get((unit_key(unit), name), search);
        ids.iter().map(|id| unit.modules[id.module as usize].decl(unit, id.item)).collect()
    }

    /// The directives that keep a definition of a name from a unit which reads its file.
    pub fn gates_of(&self, unit: &Unit, name: Atom) -> Option<Vec<Span>> {
        let search = || {
            let mut files = self.program.project.files_with(&name, Role::Mentions).filter(|it| unit.files.contains(it));
            files.find_map(|file| self.program.tokens(file).gates_of(name))
        };
        self.known.gates.get((unit_key(unit), name), search)
    }
}

/// Whether each object of a class has its own copy of it.
pub fn is_field(decl: Decl) -> bool {
    decl.item().kind == ItemKind::Variable && decl.owner().is_some() && !decl.has("static")
}

/// One of each module that several units share.
fn modules_of<'a>(units: impl IntoIterator<Item = &'a Unit>) -> impl Iterator<Item = (&'a Unit, &'a Module)> {
    let mut seen = FxHashSet::default();
    let modules = units.into_iter().flat_map(|unit| unit.modules.iter().map(move |module| (unit, &**module)));
    modules.filter(move |&(_, module)| seen.insert(std::ptr::from_ref(module)))
}

/// One of each item that several units share.
fn distinct<'a>(decls: impl Iterator<Item = Decl<'a>>) -> Vec<Decl<'a>> {
    let mut seen = FxHashSet::default();
    decls.filter(|decl| seen.insert(std::ptr::from_ref(decl.item()))).collect()
}
