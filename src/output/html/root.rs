//! The folder that the page's paths start from, so that it reads the same wherever it was written.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::project::project_root;
use crate::source::absolute;

pub struct Root(PathBuf);

impl Root {
    /// The project around the named paths, else the working directory if it holds them, else the folder that does.
    pub fn around(named: &[PathBuf]) -> Self {
        let here = absolute(Path::new("."));
        let holds_all = |folder: &&Path| !folder.is_file() && named.iter().all(|path| path.starts_with(folder));
        let shared = named.first().and_then(|first| first.ancestors().find(holds_all)).unwrap_or(&here);
        let fallback = if shared.starts_with(&here) && here.parent().is_some() { &here } else { shared };
        Self(project_root(shared).unwrap_or(fallback).to_owned())
    }

    pub fn name(&self) -> String {
        self.0.file_name().unwrap_or(self.0.as_os_str()).to_string_lossy().into_owned()
    }

    /// A path that shares no folder with the root, such as a system header's, stays as it is.
    pub fn relative(&self, path: &Path) -> String {
        let is_near = self.0.ancestors().any(|folder| folder.parent().is_some() && path.starts_with(folder));
        let relative = pathdiff::diff_paths(path, &self.0).filter(|_| is_near);
        let shown = relative.as_deref().unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if shown.is_empty() { ".".to_owned() } else { shown }
    }

    /// A text in which the paths under the root start from it.
    pub fn shorten(&self, text: &str) -> String {
        if self.0.parent().is_none() {
            return text.to_owned();
        }
        let prefix = format!("{}{MAIN_SEPARATOR}", self.0.display());
        text.replace(&prefix, "").replace(&prefix.replace(MAIN_SEPARATOR, "/"), "")
    }

    /// As one would type it in a shell.
    pub fn command(&self, arguments: &[String]) -> String {
        let words = arguments.iter().map(|argument| {
            let flag = if argument.starts_with("--") { argument.find('=').map_or(0, |at| at + 1) } else { 0 };
            let (flag, value) = argument.split_at(if argument.starts_with("-I") { 2 } else { flag });
            let path = Path::new(value);
            let word = if path.is_absolute() { flag.to_owned() + &self.relative(path) } else { self.shorten(argument) };
            let is_plain = |c: char| c.is_alphanumeric() || "-_=+,./:@".contains(c);
            let needs_quotes = word.is_empty() || !word.chars().all(is_plain);
            if needs_quotes { format!("'{}'", word.replace('\'', r"'\''")) } else { word }
        });
        Vec::from_iter(std::iter::once(env!("CARGO_PKG_NAME").to_owned()).chain(words)).join(" ")
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_far_paths_stay_absolute() {
        let root = Root("/home/ada/port".into());
        let paths =
            ["/home/ada/port/src/a.cu", "/home/ada/port", "/home/ada/lib/b.h", "/usr/include/c.h", "<built in>"];
        let shown = paths.map(|path| root.relative(Path::new(path)));
        assert_eq!(shown, ["src/a.cu", ".", "../lib/b.h", "/usr/include/c.h", "<built in>"]);
    }

    #[test]
    fn the_command_is_quoted_and_starts_from_the_root() {
        let arguments = ["/home/ada/port", "-I/home/ada/lib", "--config=/home/ada/port/a.toml", "-DN=1", "it's here"];
        let command = Root("/home/ada/port".into()).command(&arguments.map(str::to_owned));
        assert_eq!(command, r"launchlint . -I../lib --config=a.toml -DN=1 'it'\''s here'");
    }
}
