//! The compiler flags among the words of a build script.

use super::statement::{Action, Reader};

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `NAME` or `NAME=VALUE`
pub(super) fn definition(text: &str) -> Option<Action> {
    let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value.to_owned())));
    is_name(name).then(|| Action::Define { name: name.to_owned(), value })
}

pub(super) fn read_flags(text: &str, line: usize, reader: &mut Reader) {
    let mut words = text
        .split([' ', '\t', '\n', ';'])
        .map(|word| word.trim_matches(['"', '\'', '\\']))
        .filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let action = match word.split_once('=') {
            _ if matches!(word, "-fno-sycl-id-queries-fit-in-int" | "-fsycl-id-queries-range=size_t") => {
                Some(Action::WideRanges)
            }
            _ if word == "-device" => words.next().map(|list| Action::Targets(list.to_owned())),
            _ if let Some(text) = word.strip_prefix("-D") => definition(text),
            _ if let Some(folder) = word.strip_prefix("-I") => Some(Action::Include(folder.to_owned())),
            Some(("-fsycl-targets" | "--offload-arch" | "--amdgpu-target", list)) => {
                Some(Action::Targets(list.to_owned()))
            }
            _ => None,
        };
        action.into_iter().for_each(|action| reader.add(line, action));
    }
}
