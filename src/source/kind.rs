//! What a file's name says that it is.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Compiled on its own.
    Unit,
    Header,
}

const UNITS: [&str; 13] = ["c", "cc", "cpp", "cxx", "c++", "cu", "hip", "sycl", "cppm", "ccm", "cxxm", "c++m", "ixx"];
const HEADERS: [&str; 16] =
    ["h", "hh", "hpp", "hxx", "h++", "cuh", "inc", "inl", "ipp", "tpp", "tcc", "txx", "icc", "cuinl", "impl", "def"];

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match language_extension(path)?.as_str() {
            extension if UNITS.contains(&extension) => Some(Self::Unit),
            extension if HEADERS.contains(&extension) => Some(Self::Header),
            _ => None,
        }
    }
}

/// Whether the build makes a file of it, by filling in each `@NAME@`.
fn is_template(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("in"))
}

/// `config.h.in`
pub fn is_configured_header(path: &Path) -> bool {
    is_template(path) && FileKind::of(path) == Some(FileKind::Header)
}

/// In lower case, and for a template such as `blur.cu.in` that of the file which the build makes of it.
pub fn language_extension(path: &Path) -> Option<String> {
    let made = if is_template(path) { Path::new(path.file_stem()?) } else { path };
    Some(made.extension()?.to_str()?.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hook_takes_the_same_files() {
        let hooks = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/.pre-commit-hooks.yaml")).unwrap();
        let extensions = [&UNITS[..], &HEADERS].concat().join("|").replace('+', r"\+");
        assert!(hooks.contains(&format!(r"'(?i)\.({extensions})(\.in)?$'")), "{extensions}");
    }
}
