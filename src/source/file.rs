//! One file's text and lines.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use super::Position;
use crate::limits::Limit;

/// Why a file has no text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadProblem {
    /// The system refused. This is the only problem that fails the run.
    Unreadable(String),
    /// A pipe, a socket, a dangling link or a loop of links.
    NotAFile,
    /// A link to a folder that holds the link, and that was not named.
    LinkUpwards,
    Binary,
    TooLarge,
}

impl fmt::Display for ReadProblem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::NotAFile => out.write_str("not a regular file, or a link that leads to none"),
            Self::LinkUpwards => out.write_str("a link to a folder above it; name that folder to check it"),
            Self::Binary => out.write_str("not a text file"),
            Self::TooLarge => write!(out, "{}", Limit::FileSize),
        }
    }
}

/// UTF-8, or UTF-16 by its byte-order mark. Bytes of a legacy code page become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    with_line_feeds(encoding_rs::UTF_8.decode(bytes).0.into_owned())
}

/// Compilers take a lone CR as a line end. Both are one byte, so every offset stays right.
fn with_line_feeds(text: String) -> String {
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}

/// Reads a settings file, a profile or a dump.
pub fn read_text(path: &Path) -> std::io::Result<String> {
    // Nearly every file is plain UTF-8, and needs no copy.
    Ok(match String::from_utf8(std::fs::read(path)?) {
        Ok(text) if !text.starts_with('\u{feff}') => with_line_feeds(text),
        Ok(text) => decode(text.as_bytes()),
        Err(error) => decode(error.as_bytes()),
    })
}

fn read_source(path: &Path) -> Result<String, ReadProblem> {
    let unreadable = |error: std::io::Error| ReadProblem::Unreadable(error.to_string());
    let metadata = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata,
        Err(error) if !path.is_symlink() => return Err(unreadable(error)),
        _ => return Err(ReadProblem::NotAFile),
    };
    if metadata.len() > Limit::FileSize.value() as u64 {
        return Err(ReadProblem::TooLarge);
    }
    let text = read_text(path).map_err(unreadable)?;
    if memchr::memchr(0, text.as_bytes()).is_some() { Err(ReadProblem::Binary) } else { Ok(text) }
}

/// A file's length and the time of its last change, which stand for its text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp(u64, SystemTime);

impl Stamp {
    /// `None` for a file so new that another change could get the same time.
    fn of(path: &Path) -> Option<Self> {
        const COARSEST_CLOCK: Duration = Duration::from_secs(2);
        let metadata = path.metadata().ok()?;
        let changed = metadata.modified().ok()?;
        (changed.elapsed().ok()? > COARSEST_CLOCK).then_some(Self(metadata.len(), changed))
    }
}

pub struct SourceFile {
    path: PathBuf,
    /// What it had when its text was last seen to be that on disk.
    stamp: OnceLock<Stamp>,
    text: OnceLock<Result<String, ReadProblem>>,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub(super) fn on_disk(path: &Path) -> Self {
        Self { path: path.to_owned(), stamp: OnceLock::new(), text: OnceLock::new(), line_starts: OnceLock::new() }
    }

    pub(super) fn in_memory(path: &Path, text: String) -> Self {
        let text = if text.len() > Limit::FileSize.value() { Err(ReadProblem::TooLarge) } else { Ok(text) };
        Self { text: OnceLock::from(text), ..Self::on_disk(path) }
    }

    /// The file with another text, or with what is on disk now. `None` if that is the text in use.
    pub(super) fn renewed(&self, unsaved: Option<&str>) -> Option<Self> {
        let stamp = if unsaved.is_none() { Stamp::of(&self.path) } else { None };
        if stamp.is_some() && stamp == self.stamp.get().copied() {
            return None;
        }
        let new = match unsaved {
            Some(text) => Self::in_memory(&self.path, text.to_owned()),
            None => Self::on_disk(&self.path),
        };
        if self.text.get().is_none_or(|old| old != new.content()) {
            return Some(new);
        }
        if let Some(stamp) = stamp {
            self.stamp.get_or_init(|| stamp);
        }
        None
    }

    pub(super) fn has_been_read(&self) -> bool {
        self.text.get().is_some()
    }

    fn content(&self) -> &Result<String, ReadProblem> {
        self.text.get_or_init(|| read_source(&self.path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        self.content().as_deref().unwrap_or_default()
    }

    pub fn problem(&self) -> Option<&ReadProblem> {
        self.content().as_ref().err()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let ends = memchr::memchr_iter(b'\n', self.text().as_bytes());
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line, from 1, that holds a byte offset.
    pub fn line(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of a line, from 1, with its line end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index| self.line_starts().get(index).map_or(self.text().len(), |&at: &u32| at as usize);
        start_of(line.saturating_sub(1))..start_of(line)
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.line(offset);
        let before = self.text().get(self.line_range(line).start..offset as usize).unwrap_or_default();
        Position { line, column: before.chars().count() + 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_that_keeps_the_length_is_read_however_old_the_file_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("size.h");
        let now = SystemTime::now();
        let write = |text: &str, seconds_ago: u64| {
            std::fs::write(&path, text).unwrap();
            let file = std::fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(now - Duration::from_secs(seconds_ago)).unwrap();
        };
        write("128", 60);
        let file = SourceFile::on_disk(&path);
        assert_eq!(file.text(), "128");
        assert!(file.renewed(None).is_none() && file.renewed(None).is_none());
        assert_eq!(file.renewed(Some("256")).unwrap().text(), "256");
        write("512", 30);
        assert_eq!(file.renewed(None).unwrap().text(), "512");
    }
}
