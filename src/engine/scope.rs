//! Which files the named paths hold, and which project each belongs to.

use std::path::{Path, PathBuf};

use litemap::LiteMap;
use rustc_hash::FxHashSet;

use super::Request;
use crate::order::Order;
use crate::project::{Project, project_root};
use crate::report::{Finding, Skipped};
use crate::source::{FileId, FileKind, Listed, ReadProblem, Sources, list_sources};

pub struct Members {
    pub root: PathBuf,
    pub files: Vec<FileId>,
    /// The files that were named, unless the whole folder was.
    pub named: Option<Vec<FileId>>,
}

#[derive(Default)]
pub struct Scope {
    pub projects: Vec<Members>,
    pub skipped: Vec<Skipped>,
    reported: FxHashSet<FileId>,
}

fn skip(path: &Path, problem: &ReadProblem) -> Skipped {
    Skipped {
        path: path.to_owned(),
        reason: problem.to_string(),
        fails_run: matches!(problem, ReadProblem::Unreadable(_)),
    }
}

impl Scope {
    pub fn new(sources: &Sources, request: &Request, paths: &[PathBuf]) -> Self {
        let mut scope = Self::default();
        let mut by_root: LiteMap<Option<&Path>, Vec<FileId>> = LiteMap::new_vec();
        for path in paths {
            if path.is_dir() {
                let listing = list_sources(path);
                scope.skipped.extend(
                    listing
                        .problems
                        .iter()
                        .filter(|(path, _)| !(request.is_excluded)(path))
                        .map(|(path, problem)| skip(path, problem)),
                );
                let files: Vec<FileId> = listing.files.into_iter().map(|file| sources.listed(file)).collect();
                scope.reported.extend(&files);
                scope.projects.push(Members { root: path.clone(), files, named: None });
            } else {
                by_root.entry(project_root(path)).or_default().push(sources.listed(Listed::new(path)));
            }
        }
        for (root, named) in by_root {
            let layout = request.memory.zip(root).map(|(memory, root)| memory.of_project(root).cache.layout());
            let layout = layout.unwrap_or_default();
            let listed = root.map(|root| layout.members(root)).unwrap_or_default();
            let files = listed.iter().cloned().map(|file| sources.listed(file)).chain(named.iter().copied()).collect();
            let root = root.or(sources.path(named[0]).parent()).unwrap_or(Path::new("")).to_owned();
            scope.reported.extend(&named);
            scope.projects.push(Members { root, files, named: Some(named) });
        }
        scope.reported.retain(|&file| !(request.is_excluded)(sources.path(file)));
        scope
    }

    /// Being included makes a file a source, whatever its extension. So it does where `.gitignore` names a header
    /// among the sources, as `*.cuh` does in a project that tracks some and generates others.
    pub fn add_included(&mut self, project: &Project, request: &Request, members: &Members) {
        if members.named.is_some() {
            return;
        }
        let folder_of = |&file: &FileId| project.sources.path(file).parent();
        let folders: FxHashSet<_> = members.files.iter().map(folder_of).collect();
        let is_unlisted = |file: &FileId| {
            let path = project.sources.path(*file);
            let is_source = FileKind::of(path).is_none() || folders.contains(&folder_of(file));
            is_source && path.starts_with(&members.root) && !(request.is_excluded)(path)
        };
        self.reported.extend(project.starting_points().filter(is_unlisted));
    }

    pub fn holds(&self, file: FileId) -> bool {
        self.reported.contains(&file)
    }

    pub fn reports(&self, finding: &Finding, sources: &Sources, request: &Request) -> bool {
        !(request.is_excluded)(sources.path(finding.place.span.file)) && finding.spans().any(|it| self.holds(it.file))
    }

    /// The files that could be read, sorted by path. The others join the skipped ones, where only those in scope stay.
    pub fn checked_files(&self, sources: &Sources, skipped: &mut Vec<Skipped>) -> Vec<FileId> {
        skipped.retain(|skipped| skipped.fails_run || skipped.path.is_dir() || self.holds(sources.id(&skipped.path)));
        let mut files: Vec<FileId> = self.reported.iter().copied().collect();
        files.order_by(|&file| sources.path(file));
        skipped.extend(files.iter().filter_map(|&file| Some(skip(sources.path(file), sources.file(file).problem()?))));
        let unread: FxHashSet<&Path> = skipped.iter().map(|skipped| skipped.path.as_path()).collect();
        files.retain(|&file| !unread.contains(sources.path(file)));
        files
    }
}
