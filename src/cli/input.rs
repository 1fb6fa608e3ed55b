//! The paths that a command names, and the settings that hold for them.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use super::args::{Cli, ProjectArgs};
use crate::config::{Options, Settings};
use crate::output::Invocation;
use crate::pipeline::Task;
use crate::report::Outcome;
use crate::source::{absolute, list_sources};
use crate::suggest::nearest;

pub struct Input {
    /// Absolute.
    pub paths: Vec<PathBuf>,
    pub settings: Settings,
}

impl Input {
    pub fn new(paths: &[PathBuf], project: &ProjectArgs, flags: Options) -> Result<Self, String> {
        let paths = paths.iter().map(|path| existing(path)).collect::<Result<Vec<_>, _>>()?;
        let config_file = project.config_choice().locate(&flags.base);
        let settings = Settings::load(config_file.as_deref(), &Options { named_paths: paths.clone(), ..flags })?;
        Ok(Self { paths, settings })
    }
}

pub fn invocation<'a>(paths: &'a [PathBuf], outcome: &Outcome) -> Invocation<'a> {
    let arguments = std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    Invocation { paths, arguments, known: outcome.known }
}

fn existing(path: &Path) -> Result<PathBuf, String> {
    let Err(error) = path.symlink_metadata() else { return Ok(absolute(path)) };
    let cli = Cli::command();
    let hint = nearest(&path.to_string_lossy(), cli.get_subcommands().map(clap::Command::get_name))
        .map(|command| format!("; did you mean the command `launchlint {command}`? Flags go after it"));
    Err(format!("cannot open {}: {error}{}", path.display(), hint.unwrap_or_default()))
}

/// A wrong folder must not pass for a clean one. Sources that are all excluded are no mistake: a hook names those.
pub fn require_sources(task: Task, paths: &[PathBuf], outcome: &Outcome) -> Result<(), String> {
    let Outcome { report, sources, .. } = outcome;
    let is_bare = |folder: &&PathBuf| {
        let checked = report.files.iter().map(|&file| sources.path(file));
        !checked.chain(report.skipped.iter().map(|skipped| &*skipped.path)).any(|file| file.starts_with(folder))
            && folder.is_dir()
            && list_sources(folder).files.is_empty()
    };
    let bare = match task {
        Task::Check => paths.first().filter(|_| paths.iter().all(|path| is_bare(&path))),
        Task::Compare => paths.iter().find(is_bare),
    };
    bare.map_or(Ok(()), |folder| Err(format!("no C, C++, CUDA, HIP or SYCL sources in {}", folder.display())))
}
