//! How a project's GPU code uses the macros and the include folders that its build has.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use litemap::LiteMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::build::BuildFiles;
use crate::parallel;
use crate::project::{Build, Project};
use crate::source::{FileId, Sources, is_configured_header, list_sources};
use crate::syntax::{Dialect, Include, Lexeme, Lexer};

/// What some files do with one macro.
#[derive(Default)]
pub struct Usage {
    /// It stands in code, and not only in conditions.
    pub is_value: bool,
    pub is_defined: bool,
    /// How many words of each dialect lie in the arms that it turns on.
    pub guarded: LiteMap<Dialect, usize>,
}

/// A compiled file that has GPU code.
struct GpuUnit {
    path: PathBuf,
    dialect: Dialect,
    macros: FxHashSet<String>,
}

pub struct Survey {
    units: Vec<GpuUnit>,
    pub usage: LiteMap<String, Usage>,
    /// Each file with an include that is not found, or that is only guessed from its name, with the guess.
    guesses: Vec<(PathBuf, String, Option<PathBuf>)>,
}

impl Survey {
    pub fn new(root: &Path, build: &BuildFiles) -> Result<Self, String> {
        let (sources, no_flags) = (Sources::new(), Build::default());
        let files: Vec<FileId> = list_sources(root).files.into_iter().map(|file| sources.listed(file)).collect();
        if files.is_empty() {
            return Err(format!("no C, C++, CUDA, HIP or SYCL sources in {}", root.display()));
        }
        let project = Project::new(&sources, &no_flags, root, &files, Arc::default());
        let roots =
            Vec::from_iter(project.starting_points().flat_map(|file| project.roots_of(file)).collect::<FxHashSet<_>>());
        let names: FxHashSet<&str> = build.definitions.iter().map(|setting| setting.what.name.as_str()).collect();
        let read = project.read_by(&roots);
        let by_file = FxHashMap::from_iter(parallel::map(&read, |&file| (file, scan(&project, file, &names))));
        let unit = |&root: &FileId| {
            let used: FxHashSet<&str> =
                project.read_by(&[root]).iter().flat_map(|file| by_file[file].keys()).copied().collect();
            GpuUnit {
                path: sources.path(root).to_owned(),
                dialect: project.dialect(root),
                macros: used.into_iter().map(str::to_owned).collect(),
            }
        };
        let mut survey = Self { units: parallel::map(&roots, unit), usage: LiteMap::new_vec(), guesses: Vec::new() };
        for (file, own) in &by_file {
            for (&name, usage) in own {
                let all = survey.usage.entry(name.to_owned()).or_default();
                (all.is_value, all.is_defined) = (all.is_value | usage.is_value, all.is_defined | usage.is_defined);
                usage.guarded.iter().for_each(|(&dialect, words)| *all.guarded.entry(dialect).or_default() += words);
            }
            let includer = sources.path(*file);
            let guesses =
                project.includes_of(*file).filter(|(include, _)| !includer.with_file_name(&include.name).is_file());
            survey.guesses.extend(guesses.map(|(include, found)| {
                (includer.to_owned(), include.name.clone(), found.map(|found| sources.path(found).to_owned()))
            }));
        }
        Ok(survey)
    }

    fn units_in(&self, folder: &Path) -> impl Iterator<Item = &GpuUnit> {
        self.units.iter().filter(move |unit| unit.path.starts_with(folder))
    }

    pub fn is_used_in(&self, name: &str, folder: &Path) -> bool {
        self.units_in(folder).any(|unit| unit.macros.contains(name))
    }

    pub fn has_dialect(&self, dialect: Dialect) -> bool {
        self.units.iter().any(|unit| unit.dialect == dialect)
    }

    /// The commonest among a folder's GPU code.
    pub fn dialect_of(&self, folder: &Path) -> Option<Dialect> {
        let mut counts = LiteMap::<Dialect, usize>::new();
        self.units_in(folder).for_each(|unit| *counts.entry(unit.dialect).or_default() += 1);
        counts.into_iter().max_by_key(|&(_, units)| units).map(|(dialect, _)| dialect)
    }

    /// Whether searching a folder would find a header, or a better one, for the GPU code under `scope`.
    pub fn needs_folder(&self, folder: &Path, scope: &Path) -> bool {
        let mut guesses = self.guesses.iter().filter(|(includer, ..)| includer.starts_with(scope));
        guesses.any(|(_, name, guess)| guess.as_ref() != Some(&folder.join(name)) && folder.join(name).is_file())
    }
}

/// A file's lines, each as its lexemes with the offsets where they start.
fn lines(text: &str) -> Vec<Vec<(&str, usize)>> {
    let mut lines = vec![Vec::new()];
    for (lexeme, range) in Lexer::new(text) {
        match (lexeme, lines.last_mut()) {
            (Lexeme::Newline, _) => lines.push(Vec::new()),
            (Lexeme::Comment, _) | (_, None) => {}
            (_, Some(line)) => line.push((&text[range.clone()], range.start)),
        }
    }
    lines
}

fn scan<'a>(project: &Project<'a>, file: FileId, names: &FxHashSet<&str>) -> FxHashMap<&'a str, Usage> {
    // A configured header sets macros, and is no user of them.
    let text = if is_configured_header(project.sources.path(file)) { "" } else { project.sources.text(file) };
    let (mut usage, mut open) = (FxHashMap::<&str, Usage>::default(), Vec::<Vec<&str>>::new());
    for line in lines(text) {
        let words = || line.iter().map(|&(word, _)| word);
        let (named, directive) =
            (words().filter(|word| names.contains(word)), words().nth(1).filter(|_| line[0].0 == "#"));
        let mut dialects =
            Vec::from_iter(words().map(|word| if word == "sycl" { Dialect::Sycl } else { Dialect::of_word(word) }));
        match (directive.unwrap_or_default(), &line[..]) {
            (kind @ ("if" | "ifdef" | "ifndef" | "elif" | "else" | "endif"), _) => {
                named.clone().for_each(|name| _ = usage.entry(name).or_default());
                open.truncate(open.len().saturating_sub(usize::from(kind.starts_with('e'))));
                // Under `A || B` the code needs neither.
                let turns_on = kind != "ifndef" && words().all(|word| word != "!" && word != "||");
                open.extend((kind != "endif").then(|| named.filter(|_| turns_on).collect()));
            }
            // `#define DIM OLD_DIM` still leaves the value to the build.
            ("define", [_, _, (name, _), value @ ..]) if names.contains(name) => {
                usage.entry(name).or_default().is_defined |= !matches!(value, [(other, _)] if names.contains(other))
            }
            ("include", [_, _, (_, start), ..]) if let Some(include) = Include::parse(&text[*start..]) => {
                let header = project.resolved(file, &include).flatten();
                dialects.push(header.map_or(Dialect::of_header(&include.name), |header| project.own_dialect(header)));
            }
            _ => named.for_each(|name| usage.entry(name).or_default().is_value = true),
        }
        for dialect in dialects.into_iter().filter(|&dialect| dialect >= Dialect::Cuda) {
            open.iter()
                .flatten()
                .for_each(|&name| *usage.entry(name).or_default().guarded.entry(dialect).or_default() += 1);
        }
    }
    usage
}
