//! Macro definitions, and the table of those in force.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::atom::Atom;
use crate::limits::Limit;
use crate::source::Span;
use crate::syntax::tokenise::synthesise;
use crate::syntax::{Kind, Mark, Token};

/// The call that stands for a macro with a different value in each arm of an undecided `#if`.
pub const ANY_OF: &str = "__launchlint_any_of";

/// Whose stub header a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// The project's own definitions win over it.
    BuiltIn,
    /// It wins over the project's own definitions.
    User,
}

#[derive(Clone)]
pub struct Macro {
    pub(super) name: Atom,
    pub(super) span: Span,
    /// `None` for an object-like macro.
    pub(super) parameters: Option<Vec<Atom>>,
    pub(super) variadic: bool,
    pub(super) body: Vec<Token>,
    /// Only some arms of an undecided `#if` define it.
    pub(super) uncertain: bool,
    /// Its value in conditions, where it is defined only to select a forced arm. Code gets no value for it.
    pub(super) presumed: Option<i64>,
    pub(super) stub: Option<Stub>,
    /// Stands for all the rest, places included.
    key: u64,
}

impl Macro {
    /// Reads what follows `#define`.
    pub(in crate::syntax) fn parse(tokens: &[Token]) -> Option<Self> {
        let (name, mut body) = tokens.split_first().filter(|(name, _)| name.is_word())?;
        let (mut parameters, mut variadic) = (None, false);
        if body.first().is_some_and(|open| open.is(b'(') && open.span.start == name.span.end) {
            let close = body.iter().position(|token| token.is(b')'))?;
            let mut names: Vec<Atom> = body[..close].iter().filter(|token| token.is_word()).map(|t| t.text).collect();
            variadic = body[close - 1].text == "...";
            if variadic && !body[close - 2].is_word() {
                names.push(Atom::new("__VA_ARGS__"));
            }
            (parameters, body) = (Some(names), &body[close + 1..]);
        }
        let body = body.to_vec();
        let (uncertain, presumed, stub, key) = Default::default();
        Some(
            Self { name: name.text, span: name.span, parameters, variadic, body, uncertain, presumed, stub, key }
                .keyed(),
        )
    }

    /// One that expands to its own name.
    pub(super) fn presumed(name: Atom, value: i64, span: Span) -> Option<Self> {
        let tokens = Vec::from_iter(synthesise(&name, span).chain(synthesise(&name, span)));
        Some(Self { presumed: Some(value), ..Self::parse(&tokens)? }.keyed())
    }

    pub(in crate::syntax) fn name(&self) -> Atom {
        self.name
    }

    pub(in crate::syntax) fn body(&self) -> &[Token] {
        &self.body
    }

    pub(super) fn of_stub(&self, stub: Stub) -> Self {
        Self { stub: Some(stub), ..self.clone() }
    }

    fn keyed(self) -> Self {
        let key = FxBuildHasher.hash_one((
            self.span,
            &self.parameters,
            self.variadic,
            &self.body,
            self.uncertain,
            self.presumed,
        ));
        Self { key, ..self }
    }

    fn is_value(&self) -> bool {
        self.parameters.is_none() && !self.body.is_empty() && !self.body.iter().any(Token::ends_statement)
    }

    fn has_body_of(&self, other: &Self) -> bool {
        self.body.iter().map(|token| token.text).eq(other.body.iter().map(|token| token.text))
    }

    /// One definition that stands for those of all the arms.
    fn any_of(arms: &[Option<Arc<Self>>]) -> Option<Arc<Self>> {
        let defined: Vec<&Self> = arms.iter().flatten().map(Arc::as_ref).collect();
        let mut joined = (*defined.first()?).clone();
        joined.uncertain = defined.len() < arms.len() || defined.iter().any(|arm| arm.uncertain);
        let numeric = defined.iter().any(|arm| arm.body.iter().any(|token| token.kind() == Kind::Number));
        if numeric && defined.iter().all(|arm| arm.is_value()) && !defined.iter().all(|arm| arm.has_body_of(&joined)) {
            let span = joined.span;
            joined.body = synthesise(ANY_OF, span).collect();
            for (index, arm) in defined.iter().enumerate() {
                joined
                    .body
                    .extend(synthesise(if index == 0 { "(" } else { "," }, span).chain(arm.body.iter().copied()));
            }
            joined.body.extend(synthesise(")", span));
            // Nested groups double it at each level. The number keeps it a value for the groups around.
            if joined.body.len() > Limit::StatementTokens.value() {
                let beyond = Token::mark(Mark::Beyond(Limit::StatementTokens), span);
                joined.body = synthesise("(0 +", span).chain([beyond]).chain(synthesise(")", span)).collect();
            }
        }
        Some(Arc::new(joined.keyed()))
    }
}

/// Hashed by its address, which unlike a `Atom`'s own hash needs no look at the text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Name(Atom);

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.0.address());
    }
}

/// What one arm of an undecided `#if` defined or undefined.
type Changes = FxHashMap<Name, Option<Arc<Macro>>>;

/// The names that some text looked up before it had set them, with what it found.
#[derive(Default, Hash)]
pub(super) struct Consulted {
    /// With the key of each definition.
    defined: Vec<(Name, u64)>,
    undefined: Vec<Name>,
}

impl Consulted {
    pub fn is_empty(&self) -> bool {
        self.defined.is_empty() && self.undefined.is_empty()
    }
}

#[derive(Default)]
struct Watch {
    /// The names that were looked up or set.
    met: FxHashSet<Name>,
    consulted: Consulted,
}

#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    journal: usize,
    open_arms: usize,
    closed_arms: usize,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: FxHashMap<Name, Arc<Macro>>,
    /// Every change, with the definition that it replaced.
    journal: Vec<(Name, Option<Arc<Macro>>)>,
    /// Where each starts in the journal.
    open_arms: Vec<usize>,
    /// Those that are still to be joined.
    closed_arms: Vec<Changes>,
    is_watched: bool,
    watch: RefCell<Watch>,
}

impl Macros {
    #[inline]
    pub fn get(&self, name: Atom) -> Option<&Arc<Macro>> {
        let definition = self.peek(name);
        if self.is_watched {
            self.note(Name(name), definition);
        }
        definition
    }

    /// As [`Self::get`], for a question that a replay asks anew.
    #[inline]
    pub fn peek(&self, name: Atom) -> Option<&Arc<Macro>> {
        self.defined.get(&Name(name))
    }

    fn note(&self, name: Name, definition: Option<&Arc<Macro>>) {
        let Watch { met, consulted } = &mut *self.watch.borrow_mut();
        if met.insert(name) {
            match definition {
                Some(definition) => consulted.defined.push((name, definition.key)),
                None => consulted.undefined.push(name),
            }
        }
    }

    /// Starts or stops noting what is looked up.
    pub fn watch(&mut self, is_watched: bool) {
        self.is_watched = is_watched;
    }

    pub fn take_consulted(&mut self) -> Consulted {
        let Watch { met, consulted } = self.watch.get_mut();
        met.clear();
        Consulted { defined: consulted.defined.drain(..).collect(), undefined: consulted.undefined.drain(..).collect() }
    }

    pub fn agrees_with(&self, consulted: &Consulted) -> bool {
        consulted.defined.iter().all(|(name, key)| self.defined.get(name).is_some_and(|known| known.key == *key))
            && !consulted.undefined.iter().any(|name| self.defined.contains_key(name))
    }

    pub fn set(&mut self, name: Atom, definition: Option<Arc<Macro>>) {
        if self.peek(name).is_some_and(|known| known.stub == Some(Stub::User)) {
            return;
        }
        let name = Name(name);
        if self.is_watched {
            self.watch.get_mut().met.insert(name);
        }
        let old = self.swap(name, definition);
        self.journal.push((name, old));
    }

    fn swap(&mut self, name: Name, definition: Option<Arc<Macro>>) -> Option<Arc<Macro>> {
        match definition {
            Some(definition) => self.defined.insert(name, definition),
            None => self.defined.remove(&name),
        }
    }

    /// Undoes the journal from a position on, and returns what that part did.
    fn undo(&mut self, start: usize) -> Changes {
        let mut changes = Changes::default();
        for (name, old) in self.journal.split_off(start).into_iter().rev() {
            let new = self.swap(name, old);
            changes.entry(name).or_insert(new);
        }
        changes
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { journal: self.journal.len(), open_arms: self.open_arms.len(), closed_arms: self.closed_arms.len() }
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        self.undo(to.journal);
        self.open_arms.truncate(to.open_arms);
        self.closed_arms.truncate(to.closed_arms);
    }

    pub fn open_arm(&mut self) {
        self.open_arms.push(self.journal.len());
    }

    /// Undoes the open arm, and keeps what it did for [`Self::join`].
    pub fn close_arm(&mut self) {
        let start = self.open_arms.pop().unwrap_or(self.journal.len());
        let changes = self.undo(start);
        self.closed_arms.push(changes);
    }

    pub fn join(&mut self, count: usize, is_exhaustive: bool) {
        let mut arms = self.closed_arms.split_off(self.closed_arms.len().saturating_sub(count));
        if !is_exhaustive {
            arms.push(Changes::default());
        }
        let definitions = |name: &Name| -> Vec<_> {
            arms.iter().map(|arm| arm.get(name).cloned().unwrap_or_else(|| self.peek(name.0).cloned())).collect()
        };
        let joined: Changes =
            arms.iter().flat_map(Changes::keys).map(|name| (*name, Macro::any_of(&definitions(name)))).collect();
        for (name, definition) in joined {
            self.set(name.0, definition);
        }
    }
}
