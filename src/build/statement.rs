//! What the build languages have in common. In any text here, a variable is written `${NAME}`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{cmake, make, python, template};
use crate::source::FileKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    CMake,
    Make,
    Python,
    /// A header that the build fills in.
    Template,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?.to_ascii_lowercase();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let is_header = FileKind::of(Path::new(stem.trim_end_matches(".cmake"))) == Some(FileKind::Header);
        Some(match (stem, extension) {
            (_, "in" | "cmakein" | "cmake") if is_header => Self::Template,
            ("cmakelists", "txt") | (_, "cmake") => Self::CMake,
            (_, "py") => Self::Python,
            ("makefile" | "gnumakefile" | "make", _) | (_, "mk" | "mak") if FileKind::of(path).is_none() => Self::Make,
            _ => return None,
        })
    }
}

pub(super) enum Condition {
    /// The variable is set to something other than a word for "off".
    IsOn(String),
    Equal(String, String),
    Not(Arc<Condition>),
    All(Vec<Arc<Condition>>),
    Any(Vec<Arc<Condition>>),
    Unknown,
}

pub(super) enum Action {
    /// An option gives way to what the user sets, and so to an earlier assignment.
    Set {
        variable: String,
        value: String,
        is_option: bool,
    },
    /// A value that the user may choose.
    Offer {
        variable: String,
        value: String,
    },
    Define {
        name: String,
        value: Option<String>,
    },
    /// A macro that is 1 if the variable of its name is on, and else 0.
    Switch(String),
    Include(String),
    Source(String),
    /// A list of the chips that code is compiled for.
    Targets(String),
    /// A flag that lifts DPC++'s limit on ranges.
    WideRanges,
}

pub(super) struct Statement {
    pub line: usize,
    pub conditions: Vec<Arc<Condition>>,
    pub action: Action,
}

pub(super) struct Script {
    pub language: Language,
    pub path: PathBuf,
    /// It is one that other scripts include.
    pub is_module: bool,
    /// Its own folder, or the whole project for a module.
    pub scope: PathBuf,
    pub statements: Vec<Statement>,
}

impl Script {
    pub fn new(language: Language, text: &str, path: PathBuf, root: &Path) -> Self {
        let mut reader = Reader::default();
        match language {
            Language::CMake => cmake::read(text, &mut reader),
            Language::Make => make::read(text, &mut reader),
            Language::Python => python::read(text, &mut reader),
            Language::Template => template::read(text, &mut reader),
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let stands_alone =
            name == "cmakelists.txt" || name == "setup.py" || name.trim_start_matches("gnu").starts_with("makefile");
        // Any script may name a chip or a folder, so one that `setup.py` may import gives only its macros.
        if language == Language::Python && !stands_alone {
            reader.statements.retain(|statement| matches!(statement.action, Action::Define { .. }));
        }
        let scope = path.parent().filter(|_| stands_alone).unwrap_or(root).to_owned();
        Self { language, path, is_module: !stands_alone, scope, statements: reader.statements }
    }
}

/// Gathers a script's statements, each under the branches that are open.
#[derive(Default)]
pub(super) struct Reader {
    statements: Vec<Statement>,
    /// For each open branch, the opposites of its earlier arms' conditions, and then its own.
    branches: Vec<Vec<Arc<Condition>>>,
}

impl Reader {
    pub fn add(&mut self, line: usize, action: Action) {
        let conditions = self.branches.iter().flatten().take(crate::limits::build::CONDITIONS).cloned().collect();
        self.statements.push(Statement { line, conditions, action });
    }

    pub fn open(&mut self, condition: Condition) {
        self.branches.push(vec![Arc::new(condition)]);
    }

    /// `else`, or with a condition `else if`.
    pub fn otherwise(&mut self, condition: Option<Condition>) {
        if let Some(branch) = self.branches.last_mut() {
            let failed = branch.pop().map(|own| Arc::new(Condition::Not(own)));
            branch.extend(failed.into_iter().chain([Arc::new(condition.unwrap_or(Condition::All(Vec::new())))]));
        }
    }

    pub fn close(&mut self) {
        self.branches.pop();
    }
}
