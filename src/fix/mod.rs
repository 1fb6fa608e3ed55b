//! Applying fixes: in memory until none is left, and only then on disk.

mod choose;
mod reach;
mod splice;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use reach::{Mode, Reach};

use litemap::LiteMap;

use crate::overwrite;
use crate::report::{Outcome, Safety};
use crate::source::{Sources, decode};

/// A round makes the fixes that overlapped in the round before, or that it uncovered.
const MAX_ROUNDS: usize = 10;

pub struct Rewrite {
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

#[derive(Default)]
pub struct Fixed {
    pub fixes: usize,
    pub files: LiteMap<PathBuf, Rewrite>,
}

/// Fixes and checks again, in turn. The outcome is that of the fixed text.
pub fn until_stable(
    reach: &Reach,
    allowed: Safety,
    check: impl Fn(Sources) -> Outcome,
) -> Result<(Outcome, Fixed), String> {
    let mut fixed = Fixed::default();
    let mut outcome = check(Sources::new());
    for _ in 0..MAX_ROUNDS {
        let chosen = choose::choose(reach.permitted(&outcome, allowed).fixes.into_iter());
        if chosen.fixes == 0 {
            break;
        }
        fixed.fixes += chosen.fixes;
        for (file, edits) in chosen.edits {
            let path = outcome.sources.path(file);
            let rewrite = match fixed.files.remove(path) {
                Some(rewrite) => rewrite,
                None => Rewrite::open(path, outcome.sources.text(file)).map_err(|error| cannot_fix(path, &error))?,
            };
            let after =
                splice::splice(&rewrite.after, edits.iter().map(|edit| (edit.span.range(), &*edit.replacement)));
            fixed.files.insert(path.to_owned(), Rewrite { after, ..rewrite });
        }
        drop(outcome);
        let sources = Sources::new();
        for (path, rewrite) in &fixed.files {
            sources.overlay(path, decode(&rewrite.after));
        }
        outcome = check(sources);
    }
    Ok((outcome, fixed))
}

impl Fixed {
    pub fn write(&self) -> Result<(), String> {
        let write =
            |(path, rewrite): (&PathBuf, &Rewrite)| rewrite.write(path).map_err(|error| cannot_fix(path, &error));
        overwrite::uninterrupted(|| self.files.iter().try_for_each(write))
    }
}

impl Rewrite {
    fn open(path: &Path, checked_text: &str) -> io::Result<Self> {
        let before = fs::read(path)?;
        if decode(&before) == checked_text { Ok(Self { after: before.clone(), before }) } else { Err(changed()) }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        match fs::read(path)? {
            // It has been fixed under another name, a hard link.
            now if now == self.after => Ok(()),
            now if now == self.before => overwrite::replace(&mut overwrite::open(path)?, &self.after),
            _ => Err(changed()),
        }
    }
}

fn changed() -> io::Error {
    io::Error::other("it changed while it was being checked")
}

fn cannot_fix(path: &Path, error: &io::Error) -> String {
    format!("cannot fix {}: {error}", path.display())
}
