//! Finds the file that an `#include` names: as a compiler would, and failing that by name and nearness.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::path::{Component, Path, PathBuf, is_separator};
use std::sync::{Mutex, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Project;
use super::stubs::has_stub;
use crate::order::Order;
use crate::parallel::lock;
use crate::source::{FileId, FileKind, Sources, absolute};
use crate::syntax::Include;
use crate::syntax::preprocess::is_system_header;

pub struct HeaderSearch {
    /// It may lie above the project, so that a program gets the same headers alone as in its tree.
    root: PathBuf,
    /// The project's own files, which may lie behind links.
    members: Vec<FileId>,
    by_name: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
    answers: Mutex<FxHashMap<Question, Vec<Tied>>>,
}

/// Files that are equally likely to be meant.
type Tied = Vec<FileId>;

/// The files of one folder mostly ask for the same headers, and each search asks the disk.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    folder: OsString,
    include: Include,
    search_key: u64,
}

/// Stands for a list of include folders.
pub fn search_key(folders: &[PathBuf]) -> u64 {
    folders.iter().fold(0, |key, folder| FxBuildHasher.hash_one((key, folder.as_os_str())))
}

/// How many parts two absolute paths start with alike. Parsing them would take a fiftieth of a large library's time.
pub fn shared_depth(a: &Path, b: &Path) -> usize {
    let [a, b] = [a, b].map(|path| path.as_os_str().as_encoded_bytes());
    let is_separator = |&byte: &u8| is_separator(byte.into());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let ends_there = |path: &[u8]| path.get(shared).is_none_or(is_separator);
    let has_last_whole = shared > 0 && !is_separator(&a[shared - 1]) && ends_there(a) && ends_there(b);
    a[..shared].iter().filter(|byte| is_separator(byte)).count() + usize::from(has_last_whole)
}

impl HeaderSearch {
    pub fn around(folder: &Path, members: &[FileId]) -> Self {
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let builds = |above: &&Path| ["CMakeLists.txt", "Makefile"].iter().any(|name| above.join(name).is_file());
        let root = repository.or_else(|| folder.ancestors().filter(builds).last()).unwrap_or(folder);
        Self { root: root.to_owned(), members: members.to_vec(), by_name: OnceLock::new(), answers: Mutex::default() }
    }

    pub fn resolve(
        &self,
        sources: &Sources,
        includer: FileId,
        include: &Include,
        folders: &[PathBuf],
    ) -> Option<FileId> {
        // An installed library is known by its stub, which says more than its own headers do.
        let is_installed =
            |path: &Path| !path.starts_with(&self.root) || path.iter().any(|folder| folder == "site-packages");
        let is_read = |&file: &FileId| !(has_stub(include) && is_installed(sources.path(file)));
        // It does not matter which of some copies is meant.
        let are_copies = |tied: &Tied| tied.windows(2).all(|pair| sources.text(pair[0]) == sources.text(pair[1]));
        let found = self.candidates(sources, includer, include, folders).into_iter().find(are_copies)?;
        found.first().copied().filter(is_read)
    }

    /// The files that an `#include` may name, the likeliest first.
    pub fn candidates(&self, sources: &Sources, includer: FileId, include: &Include, folders: &[PathBuf]) -> Vec<Tied> {
        // What dpct's helpers do is modelled, so a project's copy of them is not read either.
        if include.angled && (is_system_header(&include.name) || include.name.starts_with("dpct/")) {
            return Vec::new();
        }
        let includer = sources.path(includer);
        let search = || self.search(sources, includer, include, folders);
        // The includer itself is passed over, so the answer is its own where it may be meant.
        let is_another = Path::new(&include.name).file_name().is_some_and(|name| Some(name) != includer.file_name());
        let Some(folder) = includer.parent().filter(|_| is_another) else { return search() };
        let question = Question { folder: folder.into(), include: include.clone(), search_key: search_key(folders) };
        let known = lock(&self.answers).get(&question).cloned();
        known.unwrap_or_else(|| {
            let answer = search();
            lock(&self.answers).insert(question, answer.clone());
            answer
        })
    }

    fn search(&self, sources: &Sources, includer: &Path, include: &Include, folders: &[PathBuf]) -> Vec<Tied> {
        let mut candidates = includer
            .parent()
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path))
            .map(|folder| absolute(&folder.join(&include.name)));
        match candidates.find(|path| path != includer && path.is_file() || path == includer && !include.angled) {
            Some(path) => vec![vec![sources.id_through_links(&path)]],
            // `"cuda/helpers.h"` lies in a folder of the project's own, if it has one with that file.
            None if is_system_header(&include.name) && !include.name.contains('/') => Vec::new(),
            // A header that the build fills in is read from its template.
            None => ["", ".in"]
                .iter()
                .filter_map(|end| self.nearest(sources, includer, Path::new(&[&include.name, *end].concat())))
                .collect(),
        }
    }

    fn nearest(&self, sources: &Sources, includer: &Path, name: &Path) -> Option<Tied> {
        let tail: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let named = self.by_name.get_or_init(|| self.list(sources)).get(tail.file_name()?)?;
        let candidates = named.iter().filter(|path| path.ends_with(&tail) && *path != includer);
        if let [only] = candidates.clone().take(2).collect::<Vec<_>>()[..] {
            return Some(vec![sources.id_through_links(only)]);
        }
        let rank = |path: &Path| {
            let depth = shared_depth(includer, path);
            let is_sibling = family(path, depth).is_some() && family(path, depth) == family(includer, depth);
            (depth, is_sibling, std::cmp::Reverse(path.components().count()))
        };
        let best = candidates.clone().map(|path| rank(path)).max()?;
        let (_, is_sibling, _) = best;
        let tied = candidates.filter(|path| rank(path) == best).take(if is_sibling { 1 } else { usize::MAX });
        Some(tied.map(|path| sources.id_through_links(path)).collect())
    }

    fn list(&self, sources: &Sources) -> FxHashMap<OsString, Vec<PathBuf>> {
        // The build's own headers are often ones that git ignores.
        let visible = ignore::WalkBuilder::new(&self.root).standard_filters(false).hidden(true).build().flatten();
        let files = visible.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        let members = self.members.iter().map(|&file| sources.path(file).to_owned());
        let mut by_name: FxHashMap<OsString, Vec<PathBuf>> = FxHashMap::default();
        for path in files.map(ignore::DirEntry::into_path).chain(members).filter(|path| FileKind::of(path).is_some()) {
            by_name.entry(path.file_name().unwrap_or_default().to_owned()).or_default().push(path);
        }
        for paths in by_name.values_mut() {
            paths.order();
            paths.dedup();
        }
        by_name
    }
}

impl Project<'_> {
    pub(super) fn find_header(&self, includer: FileId, include: &Include, folders: &[PathBuf]) -> Option<FileId> {
        match self.resolved(includer, include).filter(|_| self.has_one_search) {
            Some(known) => known,
            None => self.headers.resolve(self.sources, includer, include, folders),
        }
    }
}

/// What the folders of one program's ports share: `blur` for `blur-cuda` and `blur-sycl`.
fn family(path: &Path, depth: usize) -> Option<&str> {
    Some(path.parent()?.components().nth(depth)?.as_os_str().to_str()?.rsplit_once(['-', '_'])?.0)
}
