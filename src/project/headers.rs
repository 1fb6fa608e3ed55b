//! Finds the file that an `#include` names: as a compiler would, and failing that by name and nearness.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::source::{FileId, FileKind, Sources, absolute};
use crate::syntax::Include;
use crate::syntax::preprocess::is_system_header;

pub struct HeaderSearch {
    /// It may lie above the project, so that a program gets the same headers alone as in its tree.
    root: PathBuf,
    /// The project's own files, which may lie behind links.
    members: Vec<FileId>,
    by_name: OnceLock<FxHashMap<OsString, Vec<PathBuf>>>,
}

pub fn shared_depth(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

impl HeaderSearch {
    pub fn around(folder: &Path, members: &[FileId]) -> Self {
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let builds = |above: &&Path| ["CMakeLists.txt", "Makefile"].iter().any(|name| above.join(name).is_file());
        let root = repository.or_else(|| folder.ancestors().filter(builds).last()).unwrap_or(folder);
        Self { root: root.to_owned(), members: members.to_vec(), by_name: OnceLock::new() }
    }

    pub fn resolve(
        &self,
        sources: &Sources,
        includer: FileId,
        include: &Include,
        folders: &[PathBuf],
    ) -> Option<FileId> {
        let includer = sources.path(includer);
        let is_system = is_system_header(&include.name);
        let mut candidates = includer
            .parent()
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path))
            .map(|folder| absolute(&folder.join(&include.name)));
        // What dpct's helpers do is modelled, so a project's copy of them is not read either.
        if include.angled && (is_system || include.name.starts_with("dpct/")) {
            return None;
        }
        match candidates.find(|path| path != includer && path.is_file() || path == includer && !include.angled) {
            Some(path) => Some(sources.id_through_links(&path)),
            None if is_system => None,
            None => self.nearest(sources, includer, Path::new(&include.name)),
        }
    }

    fn nearest(&self, sources: &Sources, includer: &Path, name: &Path) -> Option<FileId> {
        let tail: PathBuf = name.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let named = self.by_name.get_or_init(|| self.list(sources)).get(tail.file_name()?)?;
        let candidates = named.iter().filter(|path| path.ends_with(&tail) && *path != includer);
        let rank = |path: &Path| {
            let depth = shared_depth(includer, path);
            let is_sibling = family(path, depth).is_some() && family(path, depth) == family(includer, depth);
            (depth, is_sibling, std::cmp::Reverse(path.components().count()))
        };
        let best = candidates.clone().map(|path| rank(path)).max()?;
        let tied: Vec<FileId> =
            candidates.filter(|path| rank(path) == best).map(|path| sources.id_through_links(path)).collect();
        let first = *tied.first()?;
        (best.1 || tied.iter().all(|&other| sources.text(other) == sources.text(first))).then_some(first)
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
            paths.sort();
            paths.dedup();
        }
        by_name
    }
}

/// What the folders of one program's ports share: `blur` for `blur-cuda` and `blur-sycl`.
fn family(path: &Path, depth: usize) -> Option<&str> {
    Some(path.parent()?.components().nth(depth)?.as_os_str().to_str()?.rsplit_once(['-', '_'])?.0)
}
