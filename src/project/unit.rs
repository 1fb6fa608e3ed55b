//! A compiled file after preprocessing.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::module::Module;
use super::{Decl, SyclFlags};
use crate::atom::Atom;
use crate::source::{FileId, Reliance, Span};
use crate::syntax::preprocess::{ActiveError, UntakenArm};
use crate::syntax::{Dialect, Include};

/// A compiled file with its headers, under one set of flags.
pub struct Unit {
    pub root: FileId,
    pub dialect: Dialect,
    /// It is compiled as C, and not as C++.
    pub is_c: bool,
    pub modules: Vec<Arc<Module>>,
    pub files: FxHashSet<FileId>,
    pub missing_headers: Vec<Include>,
    pub sycl: SyclFlags,
    /// The `#if` arms that are read here although the flags do not select them.
    pub forced_arms: Vec<UntakenArm>,
    /// One of those is an arm that no flags select.
    pub is_never_built: bool,
    pub errors: Vec<ActiveError>,
    pub(super) untaken: Vec<UntakenArm>,
}

impl Unit {
    pub(super) fn launches_in(&self, region: Span) -> bool {
        let is_inside = |module: &Arc<Module>| {
            module.sites().iter().any(|site| {
                region.contains(module.chunk.outer_span(site.tokens.clone()))
                    || region.contains(module.chunk.tokens[site.marker].span)
            })
        };
        self.modules.iter().any(is_inside)
    }

    /// Whether an `#if` hides a launch in a file, or one that a macro of the file may make.
    pub fn has_untaken_arms(&self, file: FileId) -> bool {
        self.untaken.iter().any(|arm| arm.region.file == file || arm.region.file == self.root)
    }

    pub fn named(&self, name: Atom) -> impl Iterator<Item = Decl<'_>> {
        Reliance::Named(name).note();
        self.modules.iter().flat_map(move |module| module.named(self, name))
    }

    pub fn mentioning(&self, name: Atom) -> impl Iterator<Item = Decl<'_>> {
        self.modules.iter().flat_map(move |module| module.mentioning(self, name))
    }
}
