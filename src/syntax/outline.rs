//! A quick look at a whole file, enough to know when the analysis will need it.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::{Lexeme, Lexer, is_device_word, is_launch_word, words};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub name: String,
    /// It is written `<name>`.
    pub angled: bool,
}

impl Include {
    /// Reads what follows `#include`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let angled = text.starts_with('<');
        let (name, _) = text.strip_prefix(['<', '"'])?.split_once(['>', '"', '\n'])?;
        Some(Self { name: name.replace('\\', "/"), angled })
    }
}

/// In rising order of how surely its signs settle a file's dialect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Dialect {
    #[default]
    Plain,
    OpenMp,
    Cuda,
    Hip,
    Sycl,
}

impl Dialect {
    pub(super) fn of_header(name: &str) -> Self {
        match name {
            _ if name.starts_with("hip/") => Self::Hip,
            _ if name.ends_with("sycl.hpp") || name.starts_with("dpct/") => Self::Sycl,
            _ if name.starts_with("cuda_runtime") || name == "cuda.h" => Self::Cuda,
            _ => Self::Plain,
        }
    }

    fn of_word(word: &str) -> Self {
        match word {
            "nd_range" | "nd_item" => Self::Sycl,
            "hipLaunchKernelGGL" | "hipMalloc" | "hipMemcpy" | "hipDeviceSynchronize" | "hipGetLastError" => Self::Hip,
            "<<<" | "__global__" | "__device__" => Self::Cuda,
            "omp" => Self::OpenMp,
            _ => Self::Plain,
        }
    }
}

/// How a file uses a name. The tokens alone suggest it, so expect too many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mentions,
    /// It has a function of that name, with a body.
    Defines,
    /// It has a prototype of that name.
    Declares,
    Writes,
    /// As `Writes`, after `.` or `->`.
    WritesMember,
}

impl Role {
    /// The key of the same name in this role.
    pub fn of_key(self, key: u32) -> u32 {
        key & !7 | self as u32
    }
}

/// What a file holds that a rule may speak about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    #[default]
    None,
    /// See [`is_device_word`].
    DeviceCode,
    Launches,
}

/// A name and a role, hashed. A collision only makes us read a file for nothing.
pub fn name_key(name: &str, role: Role) -> u32 {
    (FxBuildHasher.hash_one(name) as u32) << 3 | role as u32
}

#[derive(Default)]
pub struct Outline {
    pub includes: Vec<Include>,
    /// Sorted values of [`name_key`].
    pub names: Vec<u32>,
    pub dialect: Dialect,
    pub interest: Interest,
    pub defines_main: bool,
}

impl Outline {
    pub fn new(text: &str) -> Self {
        let mut outline = Self::default();
        let mut names = rustc_hash::FxHashSet::default();
        let mut writes = Writes::default();
        let (mut previous, mut previous_is_word) = ("", false);
        // For each open parenthesis, the name before it, and whether a type stands before that.
        let mut callees: Vec<(&str, bool)> = Vec::new();
        let (mut follows_type, mut is_declaration) = (false, false);
        let mut just_closed = "";
        let mut conditional_depth = 0;
        let mut lexer = Lexer::new(text).filter(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline));
        while let Some((lexeme, range)) = lexer.next() {
            // Tables of numbers are much of a tree's bytes.
            if lexeme == Lexeme::Number {
                (previous, previous_is_word, just_closed) = ("0", false, "");
                continue;
            }
            let piece = &text[range];
            let is_word = lexeme == Lexeme::Word;
            match piece {
                "include" if previous == "#" => {
                    let name = lexer.next().and_then(|(_, name)| Include::parse(&text[name.start..]));
                    outline.includes.extend(name);
                }
                "if" | "ifdef" if previous == "#" => conditional_depth += 1,
                "endif" if previous == "#" => conditional_depth = 0.max(conditional_depth - 1),
                "<" if previous == "<<" => outline.note("<<<", true),
                "target" if previous == "omp" => outline.interest = Interest::Launches,
                "<<<" => outline.note(piece, true),
                "(" => callees.push((if previous_is_word { previous } else { "" }, follows_type)),
                ")" => (just_closed, is_declaration) = callees.pop().unwrap_or_default(),
                ";" if is_declaration && !just_closed.is_empty() => {
                    names.extend([name_key(just_closed, Role::Declares)])
                }
                "{" | ":" if !just_closed.is_empty() => {
                    outline.defines_main |= just_closed == "main";
                    names.insert(name_key(just_closed, Role::Defines));
                }
                _ if lexeme == Lexeme::Text && is_launch_word(piece) => outline.interest = Interest::Launches,
                _ if is_word && names.insert(name_key(piece, Role::Mentions)) => {
                    outline.note(piece, conditional_depth == 0);
                }
                _ => {}
            }
            if !matches!(piece, ")" | "const" | "noexcept" | "override" | "try") {
                just_closed = "";
            }
            writes.see(previous, piece, is_word, |name, role| names.extend([name_key(name, role)]));
            if is_word {
                follows_type =
                    previous_is_word && !words::precedes_expression(previous) || matches!(previous, "*" | "&" | ">");
            }
            (previous, previous_is_word) = (piece, is_word);
        }
        outline.settle_dialect_by_includes();
        outline.names = names.into_iter().collect();
        outline.names.sort_unstable();
        outline
    }

    /// HIP's names under an `#if` are a portability layer, and say nothing of the file.
    fn note(&mut self, word: &str, unconditional: bool) {
        if is_launch_word(word) {
            self.interest = Interest::Launches;
        } else if is_device_word(word) {
            self.interest = self.interest.max(Interest::DeviceCode);
        }
        let dialect = Dialect::of_word(word);
        if unconditional || dialect != Dialect::Hip {
            self.dialect = self.dialect.max(dialect);
        }
    }

    fn settle_dialect_by_includes(&mut self) {
        let includes = |dialect| self.includes.iter().any(|include| Dialect::of_header(&include.name) == dialect);
        self.dialect = match (includes(Dialect::Sycl), includes(Dialect::Cuda), includes(Dialect::Hip)) {
            (true, ..) => Dialect::Sycl,
            (_, true, _) if self.dialect != Dialect::Sycl => Dialect::Cuda,
            (_, _, true) => self.dialect.max(Dialect::Hip),
            _ => self.dialect,
        };
    }
}

/// Finds the names in `a.b[i].c = …`, `&a.b` and `++a`, and those passed alone as arguments.
#[derive(Default)]
struct Writes<'a> {
    chain: Vec<&'a str>,
    subscripts: usize,
    /// The chain began after `(` or `,`.
    is_argument: bool,
}

impl<'a> Writes<'a> {
    fn see(&mut self, previous: &str, piece: &'a str, is_word: bool, mut written: impl FnMut(&str, Role)) {
        match piece {
            "[" => self.subscripts += 1,
            "]" => self.subscripts = self.subscripts.saturating_sub(1),
            ";" | "{" | "}" => (self.subscripts, self.is_argument) = (0, false),
            _ if self.subscripts > 0 => {}
            "." | "->" | "::" => {}
            _ if is_word => {
                if self.chain.is_empty() && matches!(previous, "." | "->") {
                    self.chain.push("");
                } else if !matches!(previous, "." | "->" | "::") {
                    self.chain.clear();
                    self.is_argument = matches!(previous, "(" | "," | "&" | ">" | "++" | "--" | ":");
                }
                self.chain.push(piece);
                if matches!(previous, "&" | ">" | "++" | "--") {
                    written(piece, Role::Writes);
                }
            }
            _ => {
                if words::is_assignment(piece)
                    || (self.is_argument && matches!(piece, "," | ")"))
                    || piece == "(" && self.chain.len() > 1
                {
                    self.chain.iter().for_each(|name| written(name, Role::Writes));
                    self.chain.iter().skip(1).for_each(|name| written(name, Role::WritesMember));
                }
                self.chain.clear();
            }
        }
    }
}
