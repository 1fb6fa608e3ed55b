//! Which files a run may change.

use std::path::{Path, PathBuf};

use litemap::LiteMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::overwrite;
use crate::report::{Edit, Fix, Outcome, Safety};
use crate::source::real_path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// A diff can be shown for a file that cannot be written.
    Show,
}

pub struct Reach {
    /// The named paths, with their links followed.
    named: Vec<PathBuf>,
    mode: Mode,
}

#[derive(Default)]
pub struct Permitted<'a> {
    pub fixes: Vec<&'a Fix>,
    /// The files that other fixes would change, each with why it stays as it is.
    pub left_alone: LiteMap<PathBuf, String>,
}

impl Reach {
    pub fn new(named: &[PathBuf], mode: Mode) -> Self {
        Self { named: named.iter().map(|path| real_path(path)).collect(), mode }
    }

    /// The fixes that are no riskier than allowed, and that change only checked files which may be changed.
    pub fn permitted<'a>(&self, outcome: &'a Outcome, allowed: Safety) -> Permitted<'a> {
        let checked: FxHashSet<_> = outcome.report.files.iter().collect();
        // A replacement that quotes undecodable source would write U+FFFD over the original bytes.
        let is_sound =
            |edit: &Edit| checked.contains(&edit.span.file) && !edit.replacement.contains(char::REPLACEMENT_CHARACTER);
        let is_wanted = |fix: &&Fix| fix.safety <= allowed && fix.edits.iter().all(is_sound);
        let (mut permitted, mut obstacles) = (Permitted::default(), FxHashMap::default());
        for fix in outcome.report.findings.iter().filter_map(|finding| finding.fix.as_ref()).filter(is_wanted) {
            let blocked = fix.edits.iter().find_map(|edit| {
                let path = outcome.sources.path(edit.span.file);
                Some((path.to_owned(), obstacles.entry(path).or_insert_with(|| self.obstacle(path)).clone()?))
            });
            match blocked {
                Some((path, why)) => drop(permitted.left_alone.insert(path, why)),
                None => permitted.fixes.push(fix),
            }
        }
        permitted
    }

    fn obstacle(&self, path: &Path) -> Option<String> {
        let real = real_path(path);
        if !self.named.iter().any(|named| real.starts_with(named)) {
            return Some(format!("it lies outside the named paths, behind a link; name {} to fix it", real.display()));
        }
        match self.mode {
            Mode::Write => overwrite::open(path).err().map(|error| error.to_string()),
            Mode::Show => None,
        }
    }
}
