//! The sources under a folder.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use super::{FileKind, ReadProblem};
use crate::order::Order;

/// A file as it was reached, and where it really lies.
#[derive(Clone)]
pub struct Listed {
    pub name: PathBuf,
    pub real: PathBuf,
}

impl Listed {
    pub fn new(name: &Path) -> Self {
        Self { name: name.to_owned(), real: real_path(name) }
    }
}

/// A path with its links followed, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

#[derive(Default)]
pub struct Listing {
    /// A file may have several names. Those with the fewest links come first.
    pub files: Vec<Listed>,
    /// Folders that could not be entered.
    pub problems: Vec<(PathBuf, ReadProblem)>,
}

/// Leaves out hidden files and what `.gitignore` names. Links are followed, and each real folder is entered once.
pub fn list_sources(folder: &Path) -> Listing {
    let (mut listing, mut linked_files) = (Listing::default(), Vec::new());
    let mut entered = Arc::new(FxHashSet::default());
    let mut waiting = VecDeque::from([folder.to_owned()]);
    while let Some(name) = waiting.pop_front() {
        let top = Listed::new(&name);
        if entered.contains(&top.real) {
            continue;
        }
        // `up -> ..` or `root -> /` would bring in all that lies around the folder.
        if name != folder && name.parent().is_some_and(|parent| real_path(parent).starts_with(&top.real)) {
            listing.problems.push((name, ReadProblem::LinkUpwards));
            continue;
        }
        for entry in entries(&top, &entered, &mut listing.problems) {
            let (real, is_source) = (real_within(&top, entry.path()), FileKind::of(entry.path()).is_some());
            if entry.depth() == 0 || entry.file_type().is_some_and(|kind| kind.is_dir()) {
                Arc::make_mut(&mut entered).insert(real);
            } else if entry.path_is_symlink() && entry.path().is_dir() {
                waiting.push_back(entry.into_path());
            } else if is_source && entry.path_is_symlink() {
                linked_files.push(Listed::new(entry.path()));
            } else if is_source {
                listing.files.push(Listed { name: entry.into_path(), real });
            }
        }
    }
    listing.files.extend(linked_files);
    listing
}

fn real_within(top: &Listed, name: &Path) -> PathBuf {
    top.real.join(name.strip_prefix(&top.name).unwrap_or(name))
}

/// What lies under a folder without passing through a link, with the links in order.
fn entries(
    top: &Listed,
    entered: &Arc<FxHashSet<PathBuf>>,
    problems: &mut Vec<(PathBuf, ReadProblem)>,
) -> Vec<DirEntry> {
    let (own_top, entered) = (top.clone(), Arc::clone(entered));
    let (sender, results) = std::sync::mpsc::channel();
    WalkBuilder::new(&top.name)
        .git_global(false)
        .filter_entry(move |entry| entered.is_empty() || !entered.contains(&real_within(&own_top, entry.path())))
        .threads(rayon_core::current_num_threads())
        .build_parallel()
        .run(|| Box::new(|result| sender.send(result).map_or(WalkState::Quit, |()| WalkState::Continue)));
    let mut entries = Vec::new();
    for result in results.try_iter() {
        match result {
            Ok(entry) => entries.push(entry),
            Err(ignore::Error::WithPath { path, err }) if err.is_io() => {
                problems.push((path, ReadProblem::Unreadable(err.to_string())));
            }
            Err(_) => {}
        }
    }
    entries.order_by(|entry| entry.path_is_symlink().then(|| entry.path().to_owned()));
    entries
}
