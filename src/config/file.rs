//! Finding and reading `launchlint.toml`.

use std::path::{Path, PathBuf};

use super::Options;
use crate::source::{absolute, read_text};
use crate::suggest::nearest;

pub enum ConfigChoice {
    Nearest,
    Named(PathBuf),
    None,
}

impl ConfigChoice {
    /// The config file for work in an absolute folder.
    pub fn locate(&self, folder: &Path) -> Option<PathBuf> {
        match self {
            Self::Nearest => folder.ancestors().map(|above| above.join("launchlint.toml")).find(|file| file.is_file()),
            Self::Named(file) => Some(absolute(file)),
            Self::None => None,
        }
    }
}

pub(super) fn read(file: &Path) -> Result<Options, String> {
    let text = read_text(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    let options = parse(&text).map_err(|error| format!("{}:{error}", file.display()))?;
    Ok(Options { base: file.parent().unwrap_or(file).to_owned(), ..options })
}

/// An error starts with its line and column.
pub(super) fn parse(text: &str) -> Result<Options, String> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("{line}:{column}: {}", reworded(error.message()))
    })
}

/// Serde reports an unknown key with every valid one, each in backticks. Users want the nearest.
fn reworded(message: &str) -> String {
    let Some(rest) = message.strip_prefix("unknown field `") else { return message.to_owned() };
    let mut words = rest.split('`').step_by(2);
    let key = words.next().unwrap_or_default();
    match nearest(key, words) {
        Some(near) => format!("unknown key `{key}`; did you mean `{near}`?"),
        None => format!("unknown key `{rest}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_key_gets_its_place_and_the_nearest_key() {
        let error = parse("devices = []\n  exclued = []").err().unwrap();
        assert_eq!(error, "2:3: unknown key `exclued`; did you mean `exclude`?");
    }

    #[test]
    fn a_key_like_no_other_gets_the_whole_list() {
        let error = parse("zzzzzzzz = 1").err().unwrap();
        assert!(error.starts_with("1:1: unknown key `zzzzzzzz`") && error.contains("`per-path-ignores`"), "{error}");
    }

    #[test]
    fn the_documented_example_is_valid() {
        let manual = read_text(&Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/configuration.md")).unwrap();
        let example = manual.split("```").find_map(|block| block.strip_prefix("toml")).unwrap();
        assert_eq!(parse(example).err(), None);
    }
}
