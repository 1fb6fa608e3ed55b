//! Finding and reading files, and places within them.

mod change;
mod file;
mod kind;
mod reliance;
mod span;
pub mod uri;
mod walk;

use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use elsa::sync::FrozenVec;
use rustc_hash::FxHashMap;

pub(crate) use change::movable;
pub use change::{Change, Movable};
pub use file::{ReadProblem, SourceFile, decode, read_text};
pub use kind::{FileKind, is_configured_header, language_extension};
pub use reliance::{Recording, Reliance, Reliances};
pub use span::{FileId, Position, Span};
pub use walk::{Listed, list_sources, real_path};

use crate::parallel;
use crate::parallel::lock;
use change::Anchors;

const COMMAND_LINE: &str = "<command line>";
const BUILT_IN: &str = "<built in>";

/// Every file that a run has met. A file is read the first time that its text is asked for.
#[derive(Default)]
pub struct Sources {
    files: FrozenVec<Box<SourceFile>>,
    ids: Mutex<FxHashMap<PathBuf, FileId>>,
    /// Those from before the last revision. A file gets its id back when it is met again.
    former_ids: FxHashMap<PathBuf, FileId>,
    /// The listed files, by where they really lie.
    by_real_path: Mutex<FxHashMap<PathBuf, FileId>>,
    /// Those of the files that have changed.
    anchors: FxHashMap<FileId, Anchors>,
    working_directory: PathBuf,
}

impl Sources {
    pub fn new() -> Self {
        Self { working_directory: absolute(Path::new(".")), ..Self::default() }
    }

    /// The id of the file at an [`absolute`] path. Ids follow thread timing, so never sort by them.
    pub fn id(&self, path: &Path) -> FileId {
        self.register(path, || SourceFile::on_disk(path))
    }

    /// The id of a file of the project. The first of its names that is listed stands for them all.
    pub fn listed(&self, file: Listed) -> FileId {
        let mut known = lock(&self.by_real_path);
        *known.entry(file.real).or_insert_with(|| self.id(&file.name))
    }

    /// As [`Self::id`], but another name of a listed file gives that file.
    pub fn id_through_links(&self, path: &Path) -> FileId {
        let named = lock(&self.ids).get(path).copied();
        let listed = || {
            let real = real_path(path);
            lock(&self.by_real_path).get(&real).copied()
        };
        named.or_else(listed).unwrap_or_else(|| self.id(path))
    }

    /// Gives a file this text in place of what is on disk. It must come before the file's first use.
    pub fn overlay(&self, path: &Path, text: String) -> FileId {
        self.register(path, || SourceFile::in_memory(path, text))
    }

    /// An empty file that stands for the flags, where the macros that they define are placed.
    pub fn command_line(&self) -> FileId {
        self.overlay(Path::new(COMMAND_LINE), String::new())
    }

    /// A file that comes with launchlint.
    pub fn built_in(&self, name: &str, text: &str) -> FileId {
        self.overlay(&Path::new(BUILT_IN).join(name), text.to_owned())
    }

    /// Whether users can open it, which they cannot the command line or a built-in file.
    pub fn can_be_shown(&self, id: FileId) -> bool {
        self.path(id).is_absolute()
    }

    /// Starts over with these overlays and with what is on disk now, but keeps the ids. Tells how the files changed.
    pub fn revise(&mut self, overlays: &[(&Path, &str)]) -> Vec<Change> {
        self.former_ids.extend(lock(&self.ids).drain());
        self.by_real_path = Mutex::default();
        let overlays: FxHashMap<_, _> = overlays.iter().copied().chain([(Path::new(COMMAND_LINE), "")]).collect();
        let mut changes = Vec::new();
        let files = self.files.as_mut();
        let renewed = parallel::map(files, |file| match file.path() {
            path if path.starts_with(BUILT_IN) => None,
            path => file.renewed(overlays.get(path).copied()),
        });
        for ((id, file), new) in (0..).map(FileId).zip(files).zip(renewed) {
            if let Some(old) = new.map(|new| std::mem::replace(&mut **file, new)).filter(SourceFile::has_been_read) {
                let change = Change::between(id, old.text(), file.text());
                self.anchors.entry(id).or_default().note(change);
                changes.push(change);
            }
        }
        for (path, text) in overlays {
            self.register(path, || SourceFile::in_memory(path, text.to_owned()));
        }
        changes
    }

    /// Stands for a place in a hash, and stays the same while other lines of its file change.
    pub fn anchor(&self, span: Span) -> (FileId, u64, u32) {
        let start = self.anchors.get(&span.file).map_or(span.start.into(), |anchors| anchors.of(span.start));
        (span.file, start, span.end.wrapping_sub(span.start))
    }

    fn register(&self, path: &Path, make: impl FnOnce() -> SourceFile) -> FileId {
        let mut ids = lock(&self.ids);
        if let Some(&id) = ids.get(path) {
            return id;
        }
        let new = || FileId(self.files.push_get_index(Box::new(make())) as u32);
        let id = self.former_ids.get(path).copied().unwrap_or_else(new);
        ids.insert(path.to_owned(), id);
        id
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        self.files.get(id.0 as usize).expect("ids come from `register`")
    }

    pub fn path(&self, id: FileId) -> &Path {
        self.file(id).path()
    }

    /// The file's text, empty when it cannot be read.
    pub fn text(&self, id: FileId) -> &str {
        self.file(id).text()
    }

    pub fn snippet(&self, span: Span) -> &str {
        self.text(span.file).get(span.range()).unwrap_or_default()
    }

    pub fn start(&self, span: Span) -> Position {
        Reliance::LineNumbers(span.file).note();
        self.file(span.file).position(span.start)
    }

    /// The position one past the span's last character.
    pub fn end(&self, span: Span) -> Position {
        self.file(span.file).position(span.end)
    }

    /// A path as users see it: relative to the working directory where it lies under it.
    pub fn display(&self, path: &Path) -> String {
        let shown = path.strip_prefix(&self.working_directory).unwrap_or(path);
        shown.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn display_path(&self, id: FileId) -> String {
        self.display(self.path(id))
    }

    /// `main.cu:12`, for use inside a sentence.
    pub fn mention(&self, span: Span) -> String {
        let name = self.path(span.file).file_name().unwrap_or_default().to_string_lossy();
        format!("{name}:{}", self.start(span).line)
    }

    /// Orders spans by path and offset, whatever order the files were met in.
    pub fn order(&self, span: Span) -> (&Path, u32, u32) {
        (self.path(span.file), span.start, span.end)
    }
}

/// An absolute path without `.` and `..`, so that one file has one name. Symbolic links are kept.
pub fn absolute(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}
