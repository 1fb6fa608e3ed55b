//! The items where analysis starts: those that hold a launch or a kernel.

use rustc_hash::{FxHashMap, FxHashSet};

use super::spelled::{self, Spelled};
use crate::atom::Atom;
use crate::facts::{KernelId, SiteKey};
use crate::limits::Limit;
use crate::project::{Decl, Program, Unit};
use crate::semantics::{is_foreign, kernels_in, site_key};
use crate::source::{FileId, Span};
use crate::syntax::preprocess::Launchers;
use crate::syntax::{Interest, Kind, Mark, Site, is_host_device_word};

#[derive(Default)]
pub struct Starts<'a> {
    /// Each item, as each of the units that read it sees it.
    pub items: Vec<Vec<Decl<'a>>>,
    /// Likewise those that are or hold a kernel, each as one unit sees it.
    pub kernels: Vec<Vec<Decl<'a>>>,
    /// Items as read with arms that no build has, each with the launches that only those arms show.
    pub never_built: Vec<(Decl<'a>, FxHashSet<SiteKey>)>,
    /// The launches that lie in no item that we could make out.
    pub strays: Vec<(Span, SiteKey, &'a Site, &'a Unit)>,
    pub spelled: Vec<Spelled>,
    positions: FxHashMap<(Span, Atom), usize>,
    /// Each with the outermost macro use around it.
    sites: FxHashMap<SiteKey, Span>,
    kernel_ids: FxHashSet<KernelId>,
}

/// The compiled files through which a file is read.
pub fn roots(program: &Program, file: FileId) -> Vec<FileId> {
    let project = program.project;
    let mut roots = project.roots_of(file);
    if roots.iter().any(|&root| project.is_in_view(root, file)) {
        roots.retain(|&root| project.is_in_view(root, file));
    }
    // A macro's `parallel_for` is a launch of each file that uses it, wherever its range is built.
    let has_launching_macro = || {
        project.mentions(file, "parallel_for")
            && program.tokens(file).launching_definitions(&Launchers::default()).next().is_some()
    };
    if roots.len() > 1 && project.interest(file) != Interest::Launches && !has_launching_macro() {
        roots.truncate(1);
    }
    roots
}

impl<'a> Starts<'a> {
    /// Adds the items whose launches are spelled in a file.
    pub fn add(&mut self, program: &'a Program<'a>, file: FileId, roots: &[FileId]) {
        let mut readers: Vec<FileId> = roots
            .iter()
            .copied()
            .filter(|&root| program.units(root).iter().any(|unit| unit.files.contains(&file)))
            .collect();
        // An include under an `#if` that is not taken.
        if readers.is_empty() && program.project.reads_focus(file) {
            readers.push(file);
        }
        readers.iter().flat_map(|&root| program.units(root)).for_each(|unit| self.add_unit(program, file, unit));
        let spelled = spelled::launches_of(program, file);
        // The uses of the file's macros may lie under an `#if` of another file.
        let mut seen = FxHashSet::default();
        let holders = spelled.iter().map(|launch| launch.span.file).chain([file]).filter(|&it| seen.insert(it));
        for root in holders.filter_map(|holder| root_with_untaken_arms(program, file, holder, &readers)) {
            program.variants(root).iter().for_each(|unit| self.add_unit(program, file, unit));
        }
        if spelled.is_empty() {
            return;
        }
        let unexpanded = Vec::from_iter(readers.iter().take(1).flat_map(|&root| unexpanded_uses(program, root, file)));
        let limit_at = |span| unexpanded.iter().find(|(used, _)| used.contains(span)).map(|&(_, limit)| limit);
        self.spelled.extend(spelled.into_iter().map(|launch| Spelled { limit: limit_at(launch.span), ..launch }));
    }

    /// Where the launches that were added stand.
    pub fn site_spans(&self) -> Vec<Span> {
        self.sites.iter().flat_map(|(key, &outer)| [key.0, outer]).collect()
    }

    fn add_unit(&mut self, program: &'a Program<'a>, file: FileId, unit: &'a Unit) {
        let is_variant = !unit.forced_arms.is_empty();
        for module in &unit.modules {
            let chunk = &module.chunk;
            let key = |site: &Site| site_key(chunk, site);
            let is_own = |site: &&Site| chunk.tokens[site.marker].span.file == file;
            let new: FxHashSet<usize> = module
                .sites()
                .iter()
                .filter(is_own)
                .filter(|site| self.sites.insert(key(site), chunk.outer_span(site.tokens.clone())).is_none())
                .map(|site| site.marker)
                .collect();
            if chunk.file != file && !module.sites().iter().any(|site| is_own(&site)) {
                continue;
            }
            let mut unclaimed = new.clone();
            for decl in module.decls(unit).filter(|decl| !decl.code().is_empty() || decl.sites().next().is_some()) {
                for site in decl.sites() {
                    unclaimed.remove(&site.marker);
                }
                let launches = decl.sites().filter(is_own).any(|site| !is_variant || new.contains(&site.marker));
                if !program.project.is_in_focus(chunk.file, &decl.name()) {
                    continue;
                }
                if chunk.file == file && !unit.is_never_built {
                    let new_kernels =
                        kernels_in(decl).into_iter().filter(|&kernel| self.kernel_ids.insert(kernel)).count();
                    self.kernels.extend((new_kernels > 0).then(|| vec![decl]));
                }
                let has_no_site = chunk.file == file && !is_variant && decl.sites().next().is_none();
                if !(launches || has_no_site && drives_a_device(decl)) {
                    continue;
                }
                if unit.is_never_built {
                    let own = decl.sites().filter(|site| new.contains(&site.marker));
                    self.never_built.push((decl, own.map(key).collect()));
                } else {
                    let position = *self.positions.entry((decl.name_span(), decl.name())).or_insert(self.items.len());
                    self.items.resize_with(self.items.len().max(position + 1), Vec::new);
                    self.items[position].push(decl);
                }
            }
            let strays = module.sites().iter().filter(|site| unclaimed.contains(&site.marker));
            self.strays.extend(strays.map(|site| (chunk.outer_span(site.tokens.clone()), key(site), site, unit)));
        }
    }
}

/// The uses of macros in a file that go past a limit.
fn unexpanded_uses<'a>(program: &'a Program<'a>, root: FileId, file: FileId) -> impl Iterator<Item = (Span, Limit)> {
    let modules = program.units(root).iter().flat_map(|unit| &unit.modules).filter(move |it| it.chunk.file == file);
    modules.flat_map(|module| &module.chunk.tokens).filter_map(|token| match token.kind() {
        Kind::Mark(Mark::Beyond(limit)) => Some((token.span, limit)),
        _ => None,
    })
}

/// The reader of `file` in which an `#if` of `holder` hides launches. A hook reads such arms through the same root as a
/// run on the whole tree does, or not at all.
fn root_with_untaken_arms(program: &Program, file: FileId, holder: FileId, readers: &[FileId]) -> Option<FileId> {
    let hides_launches = |&root: &FileId| {
        program.units(root).iter().any(|unit| unit.files.contains(&file) && unit.has_untaken_arms(holder))
    };
    let mut roots = program.project.roots_of(holder).into_iter().chain([file]);
    roots.clone().filter(|root| readers.contains(root)).find(hides_launches)?;
    roots.find(hides_launches).filter(|first| readers.contains(first))
}

/// A function may launch over a plain range, or set or ask a limit, with no site to show for it.
fn drives_a_device(decl: Decl) -> bool {
    let chunk = decl.chunk();
    // `Kokkos::parallel_for` leads here from the launches in it, like any other function of the project.
    let is_own = |at: usize, word: Atom| {
        !matches!(chunk.text(at.wrapping_sub(1)), "." | "->" | "template")
            && decl.unit.named(word).any(|it| it.is_function() && it.owner().is_none() && !is_foreign(it))
    };
    let drives = |at| chunk.word(at).is_some_and(|it| it == "nd_range" || is_host_device_word(&it) && !is_own(at, it));
    decl.has_body() && decl.item().tokens.clone().any(drives)
}
