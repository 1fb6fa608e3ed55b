//! Picks the flags that matter out of a compiler's command line.

use std::path::{Path, PathBuf};

use super::shell::Shell;
use super::{Flags, IdRange, MacroFlag};
use crate::order::Order as _;
use crate::source::read_text;
use crate::syntax::Dialect;
use crate::syntax::preprocess::Standard;

/// Per command. Option files may name each other.
const MOST_OPTION_FILES: usize = 64;

#[derive(Clone, Copy)]
enum Meaning {
    Include(Search),
    Define,
    Undefine,
    ForcedInclude(Order),
    OptionsFile,
    /// A list of options for the preprocessor or the host compiler.
    PassedOn,
    Language,
    Standard,
    IdRange,
    SubGroupSize,
    Ignored,
}

/// In the order that a compiler searches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Search {
    Quoted,
    Ordinary,
    System,
    After,
}

/// All of `-imacros` are read before any `-include`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Macros,
    Whole,
}

/// The options that take a value. One that starts with another comes before it.
const OPTIONS: &[(&str, Meaning)] = &[
    ("-I", Meaning::Include(Search::Ordinary)),
    ("--include-path", Meaning::Include(Search::Ordinary)),
    ("--include-directory-after", Meaning::Include(Search::After)),
    ("--include-directory", Meaning::Include(Search::Ordinary)),
    ("-iquote", Meaning::Include(Search::Quoted)),
    ("-isystem", Meaning::Include(Search::System)),
    ("--system-include", Meaning::Include(Search::System)),
    ("-external:I", Meaning::Include(Search::System)),
    ("-imsvc", Meaning::Include(Search::System)),
    ("-idirafter", Meaning::Include(Search::After)),
    ("-D", Meaning::Define),
    ("--define-macro", Meaning::Define),
    ("-U", Meaning::Undefine),
    ("--undefine-macro", Meaning::Undefine),
    ("-include-pch", Meaning::Ignored),
    ("-include", Meaning::ForcedInclude(Order::Whole)),
    ("--include", Meaning::ForcedInclude(Order::Whole)),
    ("--pre-include", Meaning::ForcedInclude(Order::Whole)),
    ("-FI", Meaning::ForcedInclude(Order::Whole)),
    ("-imacros", Meaning::ForcedInclude(Order::Macros)),
    ("--imacros", Meaning::ForcedInclude(Order::Macros)),
    ("-optf", Meaning::OptionsFile),
    ("--options-file", Meaning::OptionsFile),
    ("-Xcompiler", Meaning::PassedOn),
    ("--compiler-options", Meaning::PassedOn),
    ("-Wp,", Meaning::PassedOn),
    ("-x", Meaning::Language),
    ("--x", Meaning::Language),
    ("--language", Meaning::Language),
    ("-std:", Meaning::Standard),
    ("-Qstd:", Meaning::Standard),
    ("-Qstd", Meaning::Standard),
    ("-std", Meaning::Standard),
    ("--std", Meaning::Standard),
    ("-fsycl-id-queries-range", Meaning::IdRange),
    ("-fsycl-default-sub-group-size", Meaning::SubGroupSize),
    ("-o", Meaning::Ignored),
];

/// The flags of one command, whose first words name the compiler. `file` is what it compiles.
pub(super) fn read_flags(shell: &Shell, arguments: Vec<String>, file: &Path) -> Result<Flags, String> {
    let runs = |compiler| {
        let mut programs = arguments.iter().take_while(|word| !word.starts_with('-'));
        programs.any(|program| program.trim_end_matches(".exe").ends_with(compiler))
    };
    let is_nvcc = runs("nvcc");
    // hipcc passes `-x hip` itself for every C++ and CUDA source.
    let is_hip = runs("hipcc") && file.extension().is_some_and(|extension| extension != "c");
    let mut flags = Flags { dialect: is_hip.then_some(Dialect::Hip), ..Flags::default() };
    let (mut words, mut folders, mut forced) = (Words::default(), Vec::new(), Vec::new());
    words.push_front(arguments.into_iter().skip(1));
    while let Some(mut word) = words.next() {
        if shell.is_windows && word.starts_with('/') {
            word.replace_range(..1, "-");
        }
        // CMake names module maps this way before the build has written them.
        if let Some(name) = word.strip_prefix('@').filter(|name| shell.path(name).is_file()) {
            words.include(shell, name)?;
        }
        heed_switch(&mut flags, &word);
        let Some((meaning, attached)) = option(&word) else { continue };
        let Some(value) = attached.or_else(|| words.next()) else { break };
        let values = if is_nvcc || matches!(meaning, Meaning::PassedOn) { split_list(&value) } else { vec![value] };
        let mut passed_on = Vec::new();
        for value in values {
            match meaning {
                Meaning::Include(search) => folders.push((search, shell.path(&value))),
                Meaning::Define => flags.macros.push(MacroFlag::Define(value)),
                Meaning::Undefine => flags.macros.push(MacroFlag::Undefine(value)),
                Meaning::ForcedInclude(order) => forced.push((order, value)),
                Meaning::OptionsFile => words.include(shell, &value)?,
                // nvcc hands these to a shell: `-Xcompiler "-O2 -DN=4"`.
                Meaning::PassedOn if word.starts_with("-Wp,") => passed_on.push(value),
                Meaning::PassedOn => passed_on.extend(shell.split(&value).unwrap_or_else(|_| vec![value])),
                Meaning::Language => flags.dialect = dialect(&value).or(flags.dialect),
                Meaning::Standard => flags.standard = Standard::named(&value).or(flags.standard),
                Meaning::IdRange => flags.sycl.id_range = id_range(&value),
                Meaning::SubGroupSize => flags.sycl.sub_group_size = value.parse().ok(),
                Meaning::Ignored => {}
            }
        }
        words.push_front(passed_on.into_iter());
    }
    folders.order_by(|&(search, _)| search);
    forced.order_by(|&(order, _)| order);
    flags.include_folders = folders.into_iter().map(|(_, folder)| folder).collect();
    flags.forced_includes = forced.iter().map(|(_, name)| find_header(shell, name, &flags.include_folders)).collect();
    Ok(flags)
}

/// The options that take no value.
fn heed_switch(flags: &mut Flags, word: &str) {
    match word {
        "-fsycl" => flags.dialect = Some(Dialect::Sycl),
        "-fno-sycl-id-queries-fit-in-int" => flags.sycl.id_range = IdRange::Size,
        "-fsycl-id-queries-fit-in-int" => flags.sycl.id_range = IdRange::Int,
        _ => {}
    }
}

/// Other values of `-x` say nothing of the device, and Intel's `-xHost` names a processor.
fn dialect(language: &str) -> Option<Dialect> {
    match language {
        "cu" | "cuda" => Some(Dialect::Cuda),
        "hip" => Some(Dialect::Hip),
        _ => None,
    }
}

fn id_range(name: &str) -> IdRange {
    match name {
        "int" => IdRange::Int,
        "uint" => IdRange::Unsigned,
        _ => IdRange::Size,
    }
}

fn find_header(shell: &Shell, name: &str, folders: &[PathBuf]) -> PathBuf {
    let mut candidates = std::iter::once(&shell.directory).chain(folders).map(|folder| shell.path_from(folder, name));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| shell.path(name))
}

/// The arguments still to read.
#[derive(Default)]
struct Words {
    reversed: Vec<String>,
    files_read: usize,
}

impl Words {
    fn next(&mut self) -> Option<String> {
        self.reversed.pop()
    }

    /// `-Xclang` and `-Xpreprocessor` only hand the next word on, also between an option and its value.
    fn push_front(&mut self, words: impl DoubleEndedIterator<Item = String>) {
        self.reversed.extend(words.rev().filter(|word| word != "-Xclang" && word != "-Xpreprocessor"));
    }

    fn include(&mut self, shell: &Shell, name: &str) -> Result<(), String> {
        self.files_read += 1;
        if self.files_read > MOST_OPTION_FILES {
            return Err(format!("it reads more than {MOST_OPTION_FILES} option files; does {name} name itself?"));
        }
        let text = read_text(&shell.path(name)).map_err(|error| format!("{name}: {error}"))?;
        self.push_front(shell.split(&text)?.into_iter());
        Ok(())
    }
}

/// An option's meaning, and its value where that is attached.
fn option(word: &str) -> Option<(Meaning, Option<String>)> {
    let (meaning, rest) = OPTIONS.iter().find_map(|&(name, meaning)| Some((meaning, word.strip_prefix(name)?)))?;
    Some((meaning, (!rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest).to_owned())))
}

/// nvcc reads a value as a list, in which `\,` is a plain comma.
fn split_list(list: &str) -> Vec<String> {
    let protected = list.replace("\\,", "\0");
    protected.split(',').filter(|item| !item.is_empty()).map(|item| item.replace('\0', ",")).collect()
}
