//! A project's files, with who includes each and which names each uses. Nothing is parsed for this.

use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::Build;
use super::cache::Cache;
use super::focus::Focus;
use super::headers::HeaderSearch;
use super::names::NameIndex;
use super::stubs::Stubs;
use crate::order::Order;
use crate::parallel;
use crate::source::{FileId, FileKind, Reliance, Sources};
use crate::syntax::{Dialect, Include, Interest, Outline, Role, name_key};

/// The folder where callers and includers of a named file are sought.
pub fn project_root(file: &Path) -> Option<&Path> {
    file.ancestors().find(|folder| ["launchlint.toml", ".git"].iter().any(|mark| folder.join(mark).exists()))
}

struct Entry {
    outline: Outline,
    /// What each of the outline's includes names.
    resolved: Vec<Option<FileId>>,
    includes: Vec<FileId>,
    includers: Vec<FileId>,
    /// The headers among which we could not choose for one of its includes, and likewise the other way round.
    unsure_includes: Vec<FileId>,
    unsure_includers: Vec<FileId>,
    folder: usize,
    /// The nearest folder above it that holds a `main`.
    program: Option<usize>,
    is_compiled: bool,
    roots: OnceLock<Vec<FileId>>,
}

pub struct Project<'a> {
    pub sources: &'a Sources,
    pub(super) build: &'a Build,
    pub(super) headers: Arc<HeaderSearch>,
    /// Sorted by path. It has the headers that lie outside the project too.
    pub(super) files: Vec<FileId>,
    entries: FxHashMap<FileId, Entry>,
    /// It gives positions in `files`.
    names: NameIndex,
    pub(super) focus: Option<Focus>,
    pub(super) cache: Arc<Cache>,
    pub stubs: Stubs,
    /// Every file searches the same folders for its headers.
    pub(super) has_one_search: bool,
}

impl<'a> Project<'a> {
    pub fn new(sources: &'a Sources, build: &'a Build, root: &Path, members: &[FileId], cache: Arc<Cache>) -> Self {
        let headers = Arc::clone(cache.layout().headers.get_or_init(|| Arc::new(HeaderSearch::around(root, members))));
        let mut folders: Vec<PathBuf> = build.own_include_folders().cloned().collect();
        folders.order();
        folders.dedup();
        folders.splice(0..0, build.common.include_folders.iter().cloned());
        let (stubs, has_one_search) = (Stubs::new(sources, &build.stubs), build.own_include_folders().next().is_none());
        let scan = |&file: &FileId| {
            let outline = cache.outline(sources, file);
            let resolved: Vec<_> =
                outline.includes.iter().map(|include| headers.resolve(sources, file, include, &folders)).collect();
            let forced = stubs.users.iter().filter(|_| !stubs.users.contains(&file));
            let includes = resolved.iter().flatten().chain(forced).copied().collect();
            let unresolved = outline.includes.iter().zip(&resolved).filter(|(_, found)| found.is_none());
            let rivals = unresolved.flat_map(|(include, _)| headers.candidates(sources, file, include, &folders));
            let unsure_includes = rivals.flatten().collect();
            let (includers, unsure_includers, folder, program, is_compiled, roots) = Default::default();
            (
                file,
                Entry {
                    outline,
                    resolved,
                    includes,
                    includers,
                    unsure_includes,
                    unsure_includers,
                    folder,
                    program,
                    is_compiled,
                    roots,
                },
            )
        };
        let mut entries: FxHashMap<FileId, Entry> = FxHashMap::default();
        let mut waiting: FxHashSet<FileId> = members.iter().copied().collect();
        while !waiting.is_empty() {
            let scanned = parallel::map(&Vec::from_iter(waiting), scan);
            waiting = scanned.iter().flat_map(|(_, entry)| entry.includes.iter().copied()).collect();
            entries.extend(scanned);
            waiting.retain(|file| !entries.contains_key(file));
        }

        let mut files: Vec<FileId> = entries.keys().copied().collect();
        files.order_by(|&file| sources.path(file));
        let mut folder_ids: FxHashMap<Option<&Path>, usize> = FxHashMap::default();
        let mains: FxHashSet<&Path> = files
            .iter()
            .filter(|file| entries[file].outline.defines_main)
            .filter_map(|&file| sources.path(file).parent())
            .collect();
        let mut id_of = |folder| {
            let next = folder_ids.len();
            *folder_ids.entry(folder).or_insert(next)
        };
        let mut keys = Vec::with_capacity(files.len());
        for file in &files {
            let Some(entry) = entries.get_mut(file) else { continue };
            entry.folder = id_of(sources.path(*file).parent());
            entry.program = sources
                .path(*file)
                .ancestors()
                .skip(1)
                .find(|folder| mains.contains(folder))
                .map(|folder| id_of(Some(folder)));
            keys.push(std::mem::take(&mut entry.outline.names));
            let (includes, unsure_includes) = (entry.includes.clone(), entry.unsure_includes.clone());
            for header in includes {
                entries.entry(header).and_modify(|header| header.includers.push(*file));
            }
            for header in unsure_includes {
                entries.entry(header).and_modify(|header| header.unsure_includers.push(*file));
            }
        }
        for (&file, entry) in &mut entries {
            let (path, folder) = (sources.path(file), |file| sources.path(file).parent());
            let is_above =
                |&includer: &FileId| includer != file && folder(includer).is_some_and(|its| path.starts_with(its));
            let is_unit = FileKind::of(path) == Some(FileKind::Unit);
            // A source that includes its own includer stands alone, and may be included only under an `#if`.
            let is_part = entry.includers.iter().any(|it| is_above(it) && !entry.includes.contains(it));
            entry.is_compiled = build.per_file.contains_key(path) || is_unit && !is_part;
        }
        let names = NameIndex::new(&keys);
        Self { sources, build, headers, files, entries, names, focus: None, cache, stubs, has_one_search }
    }

    /// A hash of all that it knows but the names which its files use.
    pub(super) fn shape(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for file in &self.files {
            let Entry { outline, includes, .. } = &self.entries[file];
            let Outline { names: _, includes: written, dialect, interest, defines_main } = outline;
            (file, includes, written, dialect, interest, defines_main).hash(&mut hasher);
            self.focus.as_ref().map(|focus| focus.holds(*file)).hash(&mut hasher);
        }
        hasher.finish()
    }

    pub fn read_by(&self, roots: &[FileId]) -> Vec<FileId> {
        self.reachable(roots.iter().copied(), |entry| &entry.includes)
    }

    /// Whether some file seems to hold a function of this name with a body.
    pub fn defines(&self, name: &str) -> bool {
        self.files_with(name, Role::Defines).next().is_some()
    }

    pub fn mentions(&self, file: FileId, name: &str) -> bool {
        self.files_with(name, Role::Mentions).any(|user| user == file)
    }

    pub fn count_mentions(&self, name: &str) -> usize {
        self.files_with(name, Role::Mentions).count()
    }

    pub fn interest(&self, file: FileId) -> Interest {
        self.entries.get(&file).map_or(Interest::None, |entry| entry.outline.interest)
    }

    pub(super) fn is_compiled(&self, file: FileId) -> bool {
        self.entries.get(&file).is_some_and(|entry| entry.is_compiled)
    }

    pub(super) fn defines_main(&self, file: FileId) -> bool {
        self.entries.get(&file).is_some_and(|entry| entry.outline.defines_main)
    }

    /// A file's includes, each with what it names.
    pub fn includes_of(&self, file: FileId) -> impl Iterator<Item = (&Include, Option<FileId>)> {
        self.entries
            .get(&file)
            .into_iter()
            .flat_map(|entry| entry.outline.includes.iter().zip(entry.resolved.iter().copied()))
    }

    pub fn resolved(&self, includer: FileId, include: &Include) -> Option<Option<FileId>> {
        let entry = self.entries.get(&includer)?;
        Some(entry.resolved[entry.outline.includes.iter().position(|own| own == include)?])
    }

    pub(super) fn folder_id(&self, file: FileId) -> Option<usize> {
        self.entries.get(&file).map(|entry| entry.folder)
    }

    /// False for two `main`s, and for files under the folders of different ones.
    pub fn may_share_program(&self, a: FileId, b: FileId) -> bool {
        a == b
            || !(self.defines_main(a) && self.defines_main(b))
                && self.program_of(a).zip(self.program_of(b)).is_none_or(|(a, b)| a == b)
    }

    pub(super) fn program_of(&self, file: FileId) -> Option<usize> {
        self.entries.get(&file)?.program
    }

    pub fn files_with(&self, name: &str, role: Role) -> impl Iterator<Item = FileId> {
        self.files_with_key(name_key(name, role))
    }

    pub(super) fn files_with_key(&self, key: u32) -> impl Iterator<Item = FileId> {
        Reliance::Indexed(key).note();
        self.names.files_with(key).map(|position| self.files[position])
    }

    fn reachable(&self, from: impl IntoIterator<Item = FileId>, next: impl Fn(&Entry) -> &[FileId]) -> Vec<FileId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<FileId> = from.into_iter().filter(|&file| seen.insert(file)).collect();
        let mut at = 0;
        while let Some(file) = found.get(at) {
            let neighbours = self.entries.get(file).map(&next).unwrap_or_default();
            found.extend(neighbours.iter().filter(|&&file| seen.insert(file)));
            at += 1;
        }
        found
    }

    /// The files that are compiled and that read this one, nearest first. A header that none reads stands for itself.
    pub fn roots_of(&self, file: FileId) -> Vec<FileId> {
        let search = || {
            let readers = self.readers_of(&[file]);
            let roots: Vec<FileId> = readers.iter().copied().filter(|&file| self.is_compiled(file)).collect();
            if roots.is_empty() { readers.last().copied().into_iter().collect() } else { roots }
        };
        self.entries.get(&file).map_or_else(search, |entry| entry.roots.get_or_init(search).clone())
    }

    /// The files that read some others, directly or not, and those themselves.
    pub fn readers_of(&self, files: &[FileId]) -> Vec<FileId> {
        self.reachable(files.iter().copied(), |entry| &entry.includers)
    }

    /// The further files that read some others, if an `#include` that several headers answer to means the right one.
    pub(super) fn possible_readers_of(&self, files: &[FileId]) -> FxHashSet<FileId> {
        let certain = self.readers_of(files);
        let unsure = certain.iter().filter_map(|file| self.entries.get(file)).flat_map(|entry| &entry.unsure_includers);
        let mut possible = FxHashSet::from_iter(self.reachable(unsure.copied(), |entry| &entry.includers));
        certain.iter().for_each(|file| _ = possible.remove(file));
        possible
    }

    /// What a file's own text shows.
    pub fn own_dialect(&self, file: FileId) -> Dialect {
        self.entries.get(&file).map_or(Dialect::Plain, |entry| entry.outline.dialect)
    }

    /// The dialect of a compiled file. Where its own text does not show one, its headers do: first those beside it,
    /// since others may serve every back end.
    pub fn dialect(&self, root: FileId) -> Dialect {
        let of = |&file: &FileId| self.own_dialect(file);
        if of(&root) > Dialect::Cuda {
            return of(&root);
        }
        let headers = self.read_by(&[root]);
        let likeliest = |is_asked: &dyn Fn(FileId) -> bool| {
            let is_shown = |dialect| headers.iter().any(|header| of(header) == dialect && is_asked(*header));
            let dialects = [of(&root), Dialect::Sycl, Dialect::Cuda, Dialect::Hip, Dialect::OpenMp];
            dialects.into_iter().find(|&dialect| dialect != Dialect::Plain && is_shown(dialect))
        };
        let has_kernels_beside =
            |header| self.folder_id(header) == self.folder_id(root) && self.interest(header) != Interest::None;
        likeliest(&has_kernels_beside)
            .filter(|&dialect| dialect > Dialect::OpenMp)
            .or_else(|| likeliest(&|_| true))
            .unwrap_or_default()
    }
}
