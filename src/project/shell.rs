//! A command as a shell reads it: its words, and the paths in them.

use std::path::{Path, PathBuf};

use crate::source::absolute;

/// Where a command ran, and under whose quoting rules.
pub(super) struct Shell {
    pub directory: PathBuf,
    pub is_windows: bool,
}

impl Shell {
    pub fn new(base: &Path, directory: &str) -> Self {
        let is_windows = directory.contains('\\') || directory.get(1..3) == Some(":/");
        let at_base = Self { directory: base.to_owned(), is_windows };
        Self { directory: at_base.path(directory), is_windows }
    }

    pub fn path(&self, written: &str) -> PathBuf {
        self.path_from(&self.directory, written)
    }

    pub fn path_from(&self, folder: &Path, written: &str) -> PathBuf {
        absolute(&if self.is_windows { folder.join(written.replace('\\', "/")) } else { folder.join(written) })
    }

    pub fn split(&self, command: &str) -> Result<Vec<String>, String> {
        if self.is_windows {
            return Ok(split_as_windows(command));
        }
        shlex::split(&command.replace("\r\n", "\n")).ok_or_else(|| "a quote is not closed".to_owned())
    }
}

/// As Microsoft's C runtime splits: backslashes are plain text, except that before a quote they pair up.
fn split_as_windows(command: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut is_quoted, mut backslashes) = (false, 0_usize);
    for c in command.chars() {
        match c {
            '"' => {
                word.truncate(word.len() - backslashes.div_ceil(2));
                if backslashes % 2 == 1 { word.push('"') } else { is_quoted = !is_quoted }
            }
            _ if c.is_whitespace() && !is_quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(c),
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}
