//! Reading and writing a baseline's file.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use crate::overwrite;
use crate::source::{FileKind, read_text};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<Findings> {
    version: u64,
    findings: Findings,
    /// Only a report has it, which starts like a baseline.
    #[serde(skip_serializing)]
    skipped: Option<IgnoredAny>,
}

pub fn read(file: &Path) -> Result<Vec<Entry>, String> {
    let name = file.display();
    let text = read_text(file)
        .map_err(|error| format!("cannot read the baseline {name}: {error}; `--write-baseline` makes one"))?;
    let damaged = |error| format!("the baseline {name} is damaged: {error}; delete it and run `--write-baseline`");
    let Stored::<Option<IgnoredAny>> { version, .. } = serde_json::from_str(&text).map_err(damaged)?;
    if version != VERSION {
        return Err(format!("the baseline {name} has version {version}, and this launchlint reads version {VERSION}"));
    }
    Ok(serde_json::from_str::<Stored<Vec<Entry>>>(&text).map_err(damaged)?.findings)
}

/// `--write-baseline *.cpp` names a source by mistake, so only a baseline or an empty file is replaced.
pub fn check_target(file: &Path) -> Result<(), String> {
    let refuse = |why: &str| Err(cannot_write(file, &format!("{why}, and is left as it is")));
    if FileKind::of(file).is_some() {
        return refuse("it has the name of a source, not of a baseline");
    }
    if !file.exists() {
        return Ok(());
    }
    let text = overwrite::open(file).and_then(|_| read_text(file)).map_err(|error| cannot_write(file, &error))?;
    let is_baseline = |stored: Stored<Vec<Entry>>| stored.version == VERSION && stored.skipped.is_none();
    if text.trim().is_empty() || serde_json::from_str(&text).is_ok_and(is_baseline) {
        return Ok(());
    }
    refuse("it holds something other than a baseline that this launchlint reads")
}

pub fn write(file: &Path, findings: Vec<Entry>) -> Result<(), String> {
    check_target(file)?;
    let write = || -> io::Result<()> {
        let text = serde_json::to_string_pretty(&Stored { version: VERSION, findings, skipped: None })? + "\n";
        if file.exists() {
            return overwrite::replace(&mut overwrite::open(file)?, text.as_bytes());
        }
        let mut created = File::options().read(true).write(true).create(true).truncate(false).open(file)?;
        overwrite::replace(&mut created, text.as_bytes()).inspect_err(|_| drop(fs::remove_file(file)))
    };
    overwrite::uninterrupted(write).map_err(|error| cannot_write(file, &error))
}

fn cannot_write(file: &Path, why: &dyn std::fmt::Display) -> String {
    format!("cannot write the baseline {}: {why}", file.display())
}
