//! What a project's build files say about macros, include folders and devices. They are read, and never run.

mod cmake;
mod flags;
mod make;
mod python;
mod statement;
mod template;
mod variables;

use std::path::{Path, PathBuf};

use statement::{Action, Language, Script};
pub use variables::Taken;
use variables::Variables;

use crate::devices::profile_for_target;
use crate::order::Order;
use crate::parallel;
use crate::source::{absolute, read_text};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
}

/// Something that the build gives to the compiler.
pub struct Setting<T> {
    pub what: T,
    pub place: Place,
    /// The folder whose sources it is for.
    pub scope: PathBuf,
    pub taken: Taken,
}

pub struct Definition {
    pub name: String,
    /// The default first. It is empty for a macro with no value, and `None` where only a run of the build can tell.
    pub values: Option<Vec<String>>,
}

impl Definition {
    pub fn is_zero(&self) -> bool {
        self.values.iter().flatten().next().is_some_and(|first| first == "0")
    }

    /// As after `-D`, with the default value.
    pub fn flag(&self) -> Option<String> {
        Some(self.values.as_ref()?.first().map_or_else(|| self.name.clone(), |value| format!("{}={value}", self.name)))
    }
}

#[derive(Default)]
pub struct BuildFiles {
    pub definitions: Vec<Setting<Definition>>,
    pub include_folders: Vec<Setting<PathBuf>>,
    /// Folders that a script compiles sources from, outside its own.
    pub borrowed_folders: Vec<Setting<PathBuf>>,
    /// The names of built-in profiles.
    pub devices: Vec<Setting<&'static str>>,
    pub wide_ranges: Vec<Setting<()>>,
}

impl BuildFiles {
    pub fn read(root: &Path) -> Self {
        let walk = ignore::WalkBuilder::new(root).git_global(false).build().flatten();
        let mut files: Vec<_> =
            walk.filter_map(|entry| Some((Language::of(entry.path())?, entry.into_path()))).collect();
        files.order_with(|a, b| a.1.cmp(&b.1));
        let read = |(language, path): &(Language, PathBuf)| {
            Some(Script::new(*language, &read_text(path).ok()?, path.clone(), root))
        };
        let scripts = Vec::from_iter(parallel::map(&files, read).into_iter().flatten());
        let (variables, mut found) = (Variables::new(&scripts, root), Self::default());
        for script in &scripts {
            for statement in &script.statements {
                let place = || Place { file: script.path.clone(), line: statement.line };
                found.add(&statement.action, script, &variables, || (place(), variables.taken(script, statement)));
            }
        }
        found
    }

    fn add<'a>(
        &mut self,
        action: &Action,
        script: &'a Script,
        variables: &Variables<'a>,
        origin: impl Fn() -> (Place, Taken),
    ) {
        fn setting<T>(what: T, script: &Script, (place, taken): (Place, Taken)) -> Setting<T> {
            Setting { what, place, scope: script.scope.clone(), taken }
        }
        let path = |text: &str| Some(absolute(&script.scope.join(variables.expand(script, text).first()?)));
        match action {
            Action::Define { name, value } => {
                let values = match value {
                    Some(text) => Some(variables.expand(script, text))
                        .filter(|all| all.first().is_some_and(|first| !first.trim().is_empty())),
                    None => Some(Vec::new()),
                };
                self.definitions.push(setting(Definition { name: name.clone(), values }, script, origin()));
            }
            Action::Switch(name) => {
                let values = if variables.is_on(script, name) { ["1", "0"] } else { ["0", "1"] };
                let definition = Definition { name: name.clone(), values: Some(values.map(str::to_owned).into()) };
                self.definitions.push(setting(definition, script, origin()));
            }
            Action::Include(text) => {
                let folder = path(text).filter(|folder| folder.is_dir());
                self.include_folders.extend(folder.map(|folder| setting(folder, script, origin())));
            }
            Action::Source(text) => {
                let folder = path(text)
                    .and_then(|path| if path.is_file() { Some(path.parent()?.to_owned()) } else { Some(path) });
                let is_apart = |folder: &PathBuf| {
                    !folder.starts_with(&script.scope) && !script.scope.starts_with(folder) && folder.is_dir()
                };
                self.borrowed_folders.extend(folder.filter(is_apart).map(|folder| setting(folder, script, origin())));
            }
            Action::Targets(text) => {
                let lists = variables.expand(script, text);
                let profiles = lists.iter().flat_map(|list| list.split([',', ';', ' '])).filter_map(profile_for_target);
                self.devices.extend(profiles.map(|profile| setting(profile, script, origin())));
            }
            Action::WideRanges => self.wide_ranges.push(setting((), script, origin())),
            Action::Set { .. } | Action::Offer { .. } => {}
        }
    }

    /// The likeliest of the places that define a macro.
    pub fn definition_of(&self, name: &str) -> Option<&Setting<Definition>> {
        self.definitions.iter().filter(|setting| setting.what.name == name).min_by_key(|setting| setting.unlikeliness())
    }
}

impl Setting<Definition> {
    /// A build sets a size to 0 where it has no GPU, so that comes after the other values.
    pub fn unlikeliness(&self) -> impl Ord + use<> {
        (self.what.values.is_none(), self.what.is_zero(), self.taken)
    }
}

#[cfg(test)]
mod tests;
