//! The preprocessor. It turns a file and its includes into one stream of tokens for each file.

mod arms;
mod condition;
mod expand;
mod gates;
mod integer;
mod macros;
mod never_built;
mod openmp;
mod presume;
mod reading;
mod replay;
mod spelled;
mod toolkit;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use arms::{ActiveError, UntakenArm};
pub use expand::Expansion;
pub use macros::{ANY_OF, Macro, Stub};
pub use reading::{Reading, Shared, StreamKey};
pub use spelled::Launchers;
pub use toolkit::{Standard, Toolkit, is_system_header};

use super::tokenise::{Line, synthesise};
use super::{Dialect, Include, Token, TokenisedFile};
use crate::atom::Atom;
use crate::limits::Limit;
use crate::limits::front_end::SAVED_MACROS;
use crate::source::{FileId, Span};
use arms::Conditional;
use expand::Expander;
use macros::Macros;
use presume::Presumption;
use reading::{Effect, Recording};

/// Where the preprocessor gets its files.
pub trait Files {
    fn text(&self, span: Span) -> &str;
    fn tokens(&self, file: FileId) -> &TokenisedFile;
    fn resolve(&self, includer: FileId, include: &Include) -> Option<FileId>;

    /// What stands in for a header that is not found.
    fn stub_for(&self, _: &Include) -> Option<FileId> {
        None
    }

    /// Whether it is a header that the build fills in.
    fn is_template(&self, _: FileId) -> bool {
        false
    }

    fn stub_kind(&self, _: FileId) -> Option<Stub> {
        None
    }
}

/// One file's tokens, with those of any file that it includes in the middle of a declaration.
#[derive(Hash)]
pub struct Stream {
    pub file: FileId,
    pub(super) tokens: Vec<Token>,
    pub(super) expansions: Vec<Expansion>,
    /// The position of the token after its first `#pragma pack`.
    pub(super) packed_from: Option<usize>,
    /// How many brackets the first `counted` tokens leave open.
    depth: i32,
    counted: usize,
}

impl Stream {
    fn new(file: FileId) -> Self {
        Self { file, tokens: Vec::new(), expansions: Vec::new(), packed_from: None, depth: 0, counted: 0 }
    }

    fn is_between_declarations(&mut self) -> bool {
        self.depth += net_depth(&self.tokens[self.counted..]);
        self.counted = self.tokens.len();
        self.depth <= 0 && self.tokens.last().is_none_or(Token::ends_statement)
    }

    fn take_from(&mut self, start: usize) -> Vec<Token> {
        let start = start.min(self.tokens.len());
        if start < self.counted {
            self.depth -= net_depth(&self.tokens[start..self.counted]);
            self.counted = start;
        }
        self.tokens.split_off(start)
    }
}

fn net_depth(tokens: &[Token]) -> i32 {
    tokens.iter().map(|token| i32::from(token.opens()) - i32::from(token.closes())).sum()
}

#[derive(Default)]
pub struct Preprocessed {
    pub streams: Vec<Stream>,
    /// In place of `streams`, where those went to [`Shared`].
    pub shared: Vec<StreamKey>,
    /// Every file that was read.
    pub files: FxHashSet<FileId>,
    pub untaken: Vec<UntakenArm>,
    pub errors: Vec<ActiveError>,
    /// Includes that were not found and that are not the system's.
    pub missing_headers: Vec<Include>,
    pub includes_hip: bool,
}

/// The state of reading into one stream.
struct Reader {
    stream: Stream,
    /// Text whose macros are not expanded yet. It gathers across `#if`, which may stand inside a macro's arguments.
    waiting: Vec<Token>,
    conditionals: Vec<Conditional>,
}

impl Reader {
    fn is_reading(&self) -> bool {
        self.conditionals.last().is_none_or(|open| open.reading)
    }
}

/// What decides whether a file that was read is read again.
#[derive(Clone, Copy)]
enum Visit {
    Unguarded,
    Guarded(Atom),
    Once,
}

pub struct Preprocessor<'a> {
    files: &'a dyn Files,
    toolkit: Toolkit,
    /// Arms to read whatever their conditions say.
    forced_arms: &'a [UntakenArm],
    macros: Macros,
    visits: FxHashMap<FileId, Visit>,
    /// Every change to `visits`, with what it replaced.
    visit_journal: Vec<(FileId, Option<Visit>)>,
    unit: Preprocessed,
    work: usize,
    shared: Option<&'a dyn Shared>,
    /// Of the innermost header that is being read into a stream of its own.
    recording: Option<Recording>,
    /// That of replays which failed.
    wasted_work: usize,
}

impl<'a> Preprocessor<'a> {
    /// `flags` is an empty file that stands for the command line, where built-in macros are placed too.
    pub fn new(files: &'a dyn Files, toolkit: Toolkit, forced_arms: &'a [UntakenArm], flags: FileId) -> Self {
        let (macros, visits, visit_journal, unit, work, shared, recording, wasted_work) = Default::default();
        let mut this = Self {
            files,
            toolkit,
            forced_arms,
            macros,
            visits,
            visit_journal,
            unit,
            work,
            shared,
            recording,
            wasted_work,
        };
        for definition in toolkit.definitions() {
            this.define(&definition, flags);
        }
        for &Presumption { name, value } in forced_arms.iter().flat_map(|arm| &arm.presumptions) {
            if let Some(definition) = value.and_then(|value| Macro::presumed(name, value, Span::new(flags, 0..0))) {
                this.macros.set(name, Some(Arc::new(definition)));
            }
        }
        this
    }

    /// Shares streams, and the readings of headers, with other units.
    pub fn sharing(self, shared: &'a dyn Shared) -> Self {
        Self { shared: Some(shared), ..self }
    }

    /// Defines a macro from text as it would follow `#define`.
    pub fn define(&mut self, definition: &str, flags: FileId) {
        if let Some(definition) = Macro::parse(&TokenisedFile::new(flags, definition).tokens) {
            self.macros.set(definition.name, Some(Arc::new(definition)));
        }
    }

    pub fn undefine(&mut self, name: &str) {
        self.macros.set(name.into(), None);
    }

    /// The last file is the one that is compiled, and the others are read before it.
    pub fn run(mut self, files: impl IntoIterator<Item = FileId>) -> Result<Preprocessed, Limit> {
        let mut files = files.into_iter().peekable();
        while let Some(file) = files.next() {
            match files.peek() {
                Some(_) => self.read_header(file, 0)?,
                None => self.read_unrecorded(file, 0)?,
            }
        }
        Ok(Preprocessed { files: self.visits.into_keys().collect(), ..self.unit })
    }

    /// `None` where the file leaves no tokens.
    fn read_apart(&mut self, file: FileId, depth: usize) -> Result<Option<Stream>, Limit> {
        let mut reader = Reader { stream: Stream::new(file), waiting: Vec::new(), conditionals: Vec::new() };
        self.read(file, &mut reader, depth)?;
        Ok(Some(reader.stream).filter(|stream| !stream.tokens.is_empty()))
    }

    fn read(&mut self, file: FileId, reader: &mut Reader, depth: usize) -> Result<(), Limit> {
        let arrival = self.arrive(file, depth);
        if arrival.is_skipped {
            return Ok(());
        }
        let source = self.files.tokens(file);
        if source.too_long {
            return Err(Limit::UnitTokens);
        }
        if arrival.is_too_deep {
            return Err(Limit::IncludeDepth);
        }
        self.apply(Effect::Enter { file, guard: include_guard(source).map(|guard| guard.text) });
        let (enclosing, stub) = (std::mem::take(&mut reader.conditionals), self.files.stub_kind(file));
        // What the build fills in is left to the flags. The template's fallback for it is one that no build takes.
        let filled_in = if self.files.is_template(file) { filled_in(source) } else { FxHashSet::default() };
        for line in &source.lines {
            match line {
                Line::Text(range) if reader.is_reading() => {
                    self.work += range.len();
                    reader.waiting.extend_from_slice(&source.tokens[range.clone()]);
                }
                Line::Define(definition) if filled_in.contains(&definition.name) => {}
                Line::Define(definition) if reader.is_reading() => {
                    self.flush(reader);
                    self.take_definition(definition, stub);
                }
                Line::Text(range) => self.skip(reader, &source.tokens[range.clone()]),
                Line::Define(definition) => self.skip(reader, &definition.body),
                Line::Directive(range) => self.directive(file, reader, &source.tokens[range.clone()], depth)?,
            }
            self.work += 1;
            self.check_work()?;
            if reader.conditionals.len() > Limit::Nesting.value() {
                return Err(Limit::Nesting);
            }
        }
        while let (Some(_), Some(last)) = (reader.conditionals.last(), source.tokens.last()) {
            self.conditional(reader, &synthesise("# endif", last.span).collect::<Vec<_>>());
        }
        reader.conditionals = enclosing;
        self.flush(reader);
        self.check_work()
    }

    fn take_definition(&mut self, definition: &Arc<Macro>, stub: Option<Stub>) {
        // One stub stands for all of a library's headers, and the project may define what it does not include.
        if stub == Some(Stub::BuiltIn) && self.macros.get(definition.name).is_some() {
            return;
        }
        let definition = stub.map_or_else(|| Arc::clone(definition), |stub| Arc::new(definition.of_stub(stub)));
        self.apply(Effect::Set(definition.name, Some(definition)));
    }

    fn check_work(&self) -> Result<(), Limit> {
        if self.work > Limit::UnitTokens.value() { Err(Limit::UnitTokens) } else { Ok(()) }
    }

    fn directive(&mut self, file: FileId, reader: &mut Reader, line: &[Token], depth: usize) -> Result<(), Limit> {
        self.work += line.len();
        if self.conditional(reader, line) {
            return Ok(());
        }
        if !reader.is_reading() {
            self.skip(reader, line);
            return Ok(());
        }
        if let [hash, name, ..] = line
            && name.text == "error"
        {
            self.note_error(reader, hash.span.to(name.span));
        }
        let [hash, name, first, rest @ ..] = line else { return Ok(()) };
        match (name.text.as_str(), first.text.as_str()) {
            // autoconf turns it into a definition.
            ("undef", _) if self.files.is_template(file) => {}
            ("undef", _) => {
                self.flush(reader);
                self.apply(Effect::Set(first.text, None));
            }
            ("pragma", "once") => self.apply(Effect::ReadOnce(file)),
            ("pragma", "push_macro" | "pop_macro") if let [_, quoted, _] = rest => {
                self.flush(reader);
                self.shift_saved(self.files.text(quoted.span).trim_matches('"'), first.text == "push_macro");
            }
            ("pragma", "pack") => {
                self.flush(reader);
                reader.stream.packed_from.get_or_insert(reader.stream.tokens.len());
            }
            ("pragma", "omp") => openmp::mark(rest, [hash, rest.last().unwrap_or(first)], &mut reader.waiting),
            ("include" | "include_next", _) => self.include(file, reader, &line[2..], depth)?,
            _ => {}
        }
        Ok(())
    }

    /// The definitions that `push_macro` saves are kept under the name with one more space for each level.
    fn shift_saved(&mut self, name: &str, is_push: bool) {
        let level = |depth: usize| Atom::new(&format!("{name}{:depth$}", ""));
        for step in 0..SAVED_MACROS {
            let (from, to) = if is_push { (SAVED_MACROS - step - 1, SAVED_MACROS - step) } else { (step + 1, step) };
            self.apply(Effect::Set(level(to), self.macros.get(level(from)).cloned()));
        }
    }

    fn include(&mut self, includer: FileId, reader: &mut Reader, name: &[Token], depth: usize) -> Result<(), Limit> {
        let Some(include) = self.included_by(includer, name) else { return Ok(()) };
        if Dialect::of_header(&include.name) == Dialect::Hip {
            self.apply(Effect::IncludesHip);
        }
        let Some(header) = self.files.resolve(includer, &include) else {
            if let Some(stub) = self.files.stub_for(&include) {
                self.flush(reader);
                self.read_header(stub, depth + 1)?;
            }
            if !is_system_header(&include.name) && !include.name.starts_with("dpct/") {
                self.apply(Effect::Missing(Box::new(include)));
            }
            return Ok(());
        };
        self.flush(reader);
        if reader.stream.is_between_declarations() {
            self.read_header(header, depth + 1)
        } else {
            self.read(header, reader, depth + 1)
        }
    }

    /// What follows `#include` may be a macro: `#include HEADER_FOR(cuda)`
    fn included_by(&mut self, includer: FileId, written: &[Token]) -> Option<Include> {
        let mut name = Vec::new();
        if written.first()?.is_word() {
            Expander::new(&self.macros, &mut Vec::new()).for_header_name().expand(written, &mut name);
        }
        let span = match name[..] {
            [] => written.first()?.span.to(written.last()?.span),
            // A string that the source spells keeps no text in its token.
            [string] if string.text == "\"" => string.span,
            _ => return Include::parse(&name.iter().map(|token| token.text.as_str()).collect::<String>()),
        };
        if let Some(recording) = self.recording.as_mut().filter(|_| span.file != includer) {
            recording.use_text(span.file);
        }
        Include::parse(self.files.text(span))
    }

    fn flush(&mut self, reader: &mut Reader) {
        if reader.waiting.is_empty() {
            return;
        }
        let Stream { tokens, expansions, .. } = &mut reader.stream;
        let start = tokens.len();
        let mut expander = Expander::new(&self.macros, expansions);
        expander.expand(&reader.waiting, tokens);
        reader.waiting.clear();
        openmp::mark_directives(tokens, start, &mut expander);
        self.work += expander.total_work;
    }
}

/// The macros of a template's `#cmakedefine ROWS`, `#define ROWS @ROWS@` and `#define ROWS ${ROWS}`.
fn filled_in(file: &TokenisedFile) -> FxHashSet<Atom> {
    let name = |line: &Line| match line {
        Line::Define(own) if own.body.iter().any(|token| token.text.contains(['@', '$'])) => Some(own.name),
        Line::Directive(range) if let [_, keyword, name, ..] = &file.tokens[range.clone()] => {
            keyword.text.starts_with("cmakedefine").then_some(name.text)
        }
        _ => None,
    };
    file.lines.iter().filter_map(name).collect()
}

/// The macro of an `#ifndef` that spans the whole file.
fn include_guard(file: &TokenisedFile) -> Option<&Token> {
    let mut directives = file.lines.iter().map(|line| match line {
        Line::Directive(range) => &file.tokens[range.clone()],
        _ => &[],
    });
    let [_, first, guard] = directives.next()? else { return None };
    let mut depth = 1;
    let closed_after = directives.position(|line| {
        match line.get(1).map(|name| name.text.as_str()) {
            Some("if" | "ifdef" | "ifndef") => depth += 1,
            Some("endif") => depth -= 1,
            Some("else" | "elif") if depth == 1 => depth = 0,
            _ => {}
        }
        depth == 0
    })?;
    (first.text == "ifndef" && closed_after + 2 == file.lines.len()).then_some(guard)
}
