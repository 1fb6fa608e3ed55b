//! The stub headers that are read as part of a unit: a library's in place of its headers, and the user's before all else.

use std::path::{Path, PathBuf};

use crate::lower::first_syntax_error;
use crate::order::Order;
use crate::source::{FileId, Sources, Span, list_sources};
use crate::syntax::preprocess::{Files, Preprocessor, Standard, Stub, Toolkit};
use crate::syntax::{Chunk, Dialect, Include, TokenisedFile};

struct Library {
    name: &'static str,
    /// The folders that its headers are included from.
    folders: &'static [&'static str],
    text: &'static str,
}

static LIBRARIES: [Library; 5] = [
    Library {
        name: "torch.h",
        folders: &["ATen", "c10", "torch"],
        text: include_str!("../../rules/libraries/torch.h"),
    },
    Library { name: "pybind11.h", folders: &["pybind11"], text: include_str!("../../rules/libraries/pybind11.h") },
    Library { name: "glog.h", folders: &["glog"], text: include_str!("../../rules/libraries/glog.h") },
    Library { name: "gtest.h", folders: &["gtest", "gmock"], text: include_str!("../../rules/libraries/gtest.h") },
    Library { name: "tvm_ffi.h", folders: &["tvm/ffi"], text: include_str!("../../rules/libraries/tvm_ffi.h") },
];

fn library_of(include: &Include) -> Option<usize> {
    let is_in = |folder: &&str| include.name.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    LIBRARIES.iter().position(|library| library.folders.iter().any(is_in))
}

pub(super) fn has_stub(include: &Include) -> bool {
    library_of(include).is_some()
}

pub struct Stubs {
    libraries: [FileId; LIBRARIES.len()],
    pub(super) users: Vec<FileId>,
}

impl Stubs {
    pub(super) fn new(sources: &Sources, users: &[PathBuf]) -> Self {
        Self {
            libraries: LIBRARIES.each_ref().map(|library| sources.built_in(library.name, library.text)),
            users: users.iter().map(|path| sources.id_through_links(path)).collect(),
        }
    }

    pub(super) fn for_header(&self, include: &Include) -> Option<FileId> {
        library_of(include).map(|library| self.libraries[library])
    }

    pub fn has_users(&self) -> bool {
        !self.users.is_empty()
    }

    pub fn kind(&self, file: FileId) -> Option<Stub> {
        if self.libraries.contains(&file) {
            Some(Stub::BuiltIn)
        } else {
            self.users.contains(&file).then_some(Stub::User)
        }
    }
}

/// The stubs in some files and folders, in the order that they are read. An error names the first that does not parse.
pub fn find_stubs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, String> {
    let mut stubs = Vec::new();
    for path in paths {
        let mut files = Vec::from_iter(list_sources(path).files.into_iter().map(|file| file.name));
        if files.is_empty() {
            return Err(format!("no stub headers in {}", path.display()));
        }
        files.order();
        stubs.extend(files);
    }
    check_syntax(&stubs)?;
    Ok(stubs)
}

/// Stubs with none of their includes.
struct Alone {
    sources: Sources,
    tokens: elsa::FrozenMap<FileId, Box<TokenisedFile>>,
}

impl Files for Alone {
    fn text(&self, span: Span) -> &str {
        self.sources.snippet(span)
    }

    fn tokens(&self, file: FileId) -> &TokenisedFile {
        self.tokens.insert(file, Box::new(TokenisedFile::new(file, self.sources.text(file))))
    }

    fn resolve(&self, _: FileId, _: &Include) -> Option<FileId> {
        None
    }
}

fn check_syntax(stubs: &[PathBuf]) -> Result<(), String> {
    let alone = Alone { sources: Sources::new(), tokens: elsa::FrozenMap::new() };
    let sources = &alone.sources;
    let unreadable =
        |path: &Path| Some(format!("{}: {}", sources.display(path), sources.file(sources.id(path)).problem()?));
    if let Some(problem) = stubs.iter().find_map(|path| unreadable(path)) {
        return Err(problem);
    }
    let toolkit = Toolkit { dialect: Dialect::Plain, standard: Standard::DEFAULT_CPP };
    let preprocessor = Preprocessor::new(&alone, toolkit, &[], sources.command_line());
    let read = preprocessor
        .run(stubs.iter().map(|path| sources.id(path)))
        .map_err(|limit| format!("the stubs are {limit}"))?;
    for chunk in read.streams.into_iter().map(Chunk::new) {
        if let Some(at) = first_syntax_error(&chunk) {
            let span = chunk.span(at..at + 1);
            let (path, start) = (sources.display_path(span.file), sources.start(span));
            return Err(format!("{path}:{}:{}: this stub does not parse as C++", start.line, start.column));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_built_in_stubs_parse() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("rules/libraries");
        assert_eq!(super::find_stubs(&[folder]).err(), None);
    }
}
