//! The one pass that makes an outline. A hook spends most of its time here, since every file of the project takes it.

use rustc_hash::FxHashMap;

use super::piece::{Piece, Word};
use super::qualifier::Qualifier;
use super::writes::Writes;
use super::{Include, Interest, Outline, Role, member_hash, name_hash};
use crate::syntax::{Lexeme, Lexer, is_launch_word, words};

/// A position in [`Names::known`].
pub(super) type NameId = u32;

struct Name {
    hash: u64,
    word: Word,
    /// One bit for each [`Role`].
    roles: u8,
}

/// A file's distinct words. Each use costs one look-up, and each role after that none.
#[derive(Default)]
struct Names {
    ids: FxHashMap<u64, NameId>,
    known: Vec<Name>,
    /// The keys of the `Class::name`s that have a body.
    members: Vec<u32>,
}

impl Names {
    #[inline]
    fn find(&mut self, text: &str) -> (NameId, Word) {
        let hash = name_hash(text);
        let id = self.ids.get(&hash).copied().unwrap_or_else(|| self.add(hash, text));
        (id, self.known[id as usize].word)
    }

    #[cold]
    fn add(&mut self, hash: u64, text: &str) -> NameId {
        let id = self.known.len() as NameId;
        self.ids.insert(hash, id);
        self.known.push(Name { hash, word: Word::of(text), roles: 0 });
        id
    }

    /// Whether the role is new to the name.
    #[inline]
    fn mark(&mut self, id: NameId, role: Role) -> bool {
        let roles = &mut self.known[id as usize].roles;
        std::mem::replace(roles, *roles | 1 << role as u8) & 1 << role as u8 == 0
    }

    fn define_member(&mut self, class: NameId, name: NameId) {
        let [class, name] = [class, name].map(|id| self.known[id as usize].hash);
        self.members.push(Role::Defines.of_hash(member_hash(class, name)));
    }

    fn into_keys(self) -> Vec<u32> {
        let mut keys = Vec::with_capacity(self.known.iter().map(|name| name.roles.count_ones() as usize).sum());
        for Name { hash, roles, .. } in self.known {
            keys.extend(Role::ALL.iter().filter(|&&role| roles & 1 << role as u8 != 0).map(|role| role.of_hash(hash)));
        }
        keys.extend(self.members);
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

/// What stands before an opening parenthesis.
#[derive(Clone, Copy, Default)]
struct Callee {
    name: Option<NameId>,
    class: Option<NameId>,
    follows_type: bool,
}

/// What the words since the last brace or `;` start.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Head {
    #[default]
    Other,
    Extern,
    Class,
    Bases,
}

#[derive(Default)]
struct Scan {
    outline: Outline,
    names: Names,
    writes: Writes,
    previous: Piece,
    last_name: NameId,
    qualifier: Qualifier,
    /// Whether a type stands before the last name.
    follows_type: bool,
    open: Vec<Callee>,
    just_closed: Callee,
    /// A function whose head may go on, as by `-> int` or `noexcept(…)`, and how many parentheses lie around it.
    before_tail: Option<(Callee, usize)>,
    conditional_depth: usize,
    is_in_kernel_head: bool,
    is_in_macro: bool,
    head: Head,
}

pub(super) fn scan(text: &str) -> Outline {
    const BYTES_FOR_EACH_NAME: usize = 64;
    let mut scan = Scan::default();
    scan.names.ids.reserve((text.len() / BYTES_FOR_EACH_NAME).min(1024));
    let mut lexer = Lexer::new(text);
    while let Some((lexeme, range)) = lexer.next() {
        scan.previous = match lexeme {
            Lexeme::Comment => continue,
            Lexeme::Newline => {
                scan.is_in_macro = false;
                scan.qualifier.end_line();
                continue;
            }
            Lexeme::Word if let Some(symbol) = words::writing_operator(&text[range.clone()]) => {
                scan.punctuation(Piece::of_punctuation(symbol.as_bytes()))
            }
            Lexeme::Word => {
                let word = scan.word(&text[range]);
                if word == Word::Include && scan.previous == Piece::Hash {
                    let name = lexer.find(|(lexeme, _)| !matches!(lexeme, Lexeme::Comment | Lexeme::Newline));
                    scan.outline.includes.extend(name.and_then(|(_, name)| Include::parse(&text[name.start..])));
                }
                Piece::Word(word)
            }
            // Each `>` is a lexeme of its own.
            Lexeme::Punctuation if text.as_bytes()[range.start..].starts_with(b">>=") => {
                scan.punctuation(Piece::Assignment)
            }
            Lexeme::Punctuation => scan.punctuation(Piece::of_punctuation(&text.as_bytes()[range])),
            Lexeme::Number => {
                scan.just_closed.name = None;
                Piece::Other
            }
            Lexeme::Text | Lexeme::Character => {
                scan.text(&text[range]);
                scan.punctuation(Piece::Other)
            }
        };
    }
    Outline { names: scan.names.into_keys(), ..scan.outline }
}

/// The names in a symbol: `ns` and `blur` in `_ZN2ns4blurEi`.
fn names_in(symbol: &str) -> Vec<&str> {
    let Some(mut rest) = symbol.strip_prefix("_Z") else { return vec![symbol] };
    let mut names = Vec::new();
    while let Some(start) = rest.find(|it: char| it.is_ascii_digit()) {
        let after = rest[start..].trim_start_matches(|it: char| it.is_ascii_digit());
        let length = rest[start..rest.len() - after.len()].parse().unwrap_or(0);
        let (name, later) = after.split_at_checked(length).unwrap_or_default();
        names.push(name);
        rest = later;
    }
    names
}

impl Scan {
    fn text(&mut self, literal: &str) {
        if is_launch_word(literal) {
            self.outline.interest = Interest::Launches;
        }
        let callee = self.open.last().and_then(|callee| callee.name).filter(|_| self.previous == Piece::Open);
        if callee.is_some_and(|callee| self.names.known[callee as usize].word == Word::Label) {
            for name in names_in(literal.trim_matches('"')) {
                let (id, _) = self.names.find(name);
                self.names.mark(id, Role::Links);
            }
        }
    }

    #[inline(always)]
    fn callee(&self) -> Callee {
        match self.previous {
            Piece::Word(_) => {
                let (name, class) = (Some(self.last_name), self.qualifier.of_last_name());
                Callee { name, class, follows_type: self.follows_type }
            }
            // `template <> void blur<half>(…) {`, unless the text has had no name yet.
            Piece::Greater if !self.names.known.is_empty() => {
                let (name, class) = self.qualifier.last_template();
                Callee { name: Some(name), class, follows_type: false }
            }
            _ => Callee::default(),
        }
    }

    #[inline(always)]
    fn word(&mut self, text: &str) -> Word {
        let (name, word) = self.names.find(text);
        match (word, self.previous) {
            (Word::Include, Piece::Hash) => {}
            (Word::If, Piece::Hash) => self.conditional_depth += 1,
            (Word::Endif, Piece::Hash) => self.conditional_depth = self.conditional_depth.saturating_sub(1),
            (Word::Target, Piece::Word(Word::Omp)) => self.outline.interest = Interest::Launches,
            _ if self.names.mark(name, Role::Mentions) => self.outline.note(text, self.conditional_depth == 0),
            _ => {}
        }
        // A macro may stand for `noexcept`.
        if word != Word::Specifier && self.just_closed.name.is_some() && text.bytes().any(|it| it.is_ascii_lowercase())
        {
            self.just_closed.name = None;
        }
        if self.is_in_macro {
            self.names.mark(name, Role::InMacro);
        }
        match (self.head, word) {
            (Head::Extern, _) => drop(self.names.mark(name, Role::Declares)),
            (Head::Bases, _) => drop(self.names.mark(name, Role::Inherits)),
            (_, Word::Extern) if !self.is_in_macro => self.head = Head::Extern,
            (_, Word::Class) => self.head = Head::Class,
            _ => {}
        }
        self.is_in_macro |= word == Word::Define && self.previous == Piece::Hash;
        self.is_in_kernel_head |= word == Word::Global;
        self.writes.word(self.previous, name);
        self.follows_type = match self.previous {
            Piece::Word(before) => !matches!(before, Word::PrecedesExpression | Word::Return),
            before => matches!(before, Piece::Star | Piece::Ampersand | Piece::Greater),
        };
        self.qualifier.word(self.previous);
        self.last_name = name;
        word
    }

    fn end_head(&mut self, function: Callee, end: Piece) {
        let Some(name) = function.name else { return };
        if end == Piece::Semicolon {
            if function.follows_type {
                self.names.mark(name, Role::Declares);
            }
            return;
        }
        self.outline.defines_main |= self.names.known[name as usize].word == Word::Main;
        self.names.mark(name, Role::Defines);
        function.class.into_iter().for_each(|class| self.names.define_member(class, name));
        if self.is_in_kernel_head {
            self.names.mark(name, Role::DefinesKernel);
        }
    }

    #[inline(always)]
    fn follow_tail(&mut self, closed: Callee, piece: Piece) {
        let depth = self.open.len();
        match (self.before_tail, piece) {
            (Some((function, own)), Piece::Semicolon | Piece::OpenBrace) if own == depth => {
                self.before_tail = None;
                self.end_head(function, piece);
            }
            (Some(_), Piece::Semicolon | Piece::OpenBrace | Piece::CloseBrace | Piece::Assignment | Piece::Hash) => {
                self.before_tail = None
            }
            (Some((_, own)), Piece::Close) if own > depth => self.before_tail = None,
            (None, _) if closed.name.is_none() => {}
            (None, Piece::Member | Piece::Ampersand | Piece::And) => self.before_tail = Some((closed, depth)),
            (None, Piece::Open) if self.previous == Piece::Word(Word::Specifier) => {
                self.before_tail = Some((closed, depth - 1))
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn punctuation(&mut self, piece: Piece) -> Piece {
        let closed = std::mem::take(&mut self.just_closed);
        match (piece, closed.name) {
            (Piece::Less, _) if self.previous == Piece::ShiftLeft => self.outline.note("<<<", true),
            (Piece::Chevrons, _) => self.outline.note("<<<", true),
            (Piece::Open, _) => {
                let callee = self.callee();
                self.open.push(callee);
            }
            (Piece::Close, _) => self.just_closed = self.open.pop().unwrap_or_default(),
            (Piece::Semicolon | Piece::OpenBrace | Piece::Colon, Some(_)) => self.end_head(closed, piece),
            _ => {}
        }
        self.follow_tail(closed, piece);
        self.is_in_kernel_head &= !matches!(piece, Piece::OpenBrace | Piece::Semicolon);
        match piece {
            // `struct alignas(16) Heir : Base`
            Piece::Open if self.head == Head::Class => {}
            Piece::OpenBrace | Piece::Semicolon | Piece::Open | Piece::Assignment => self.head = Head::Other,
            Piece::Colon if self.head == Head::Class => self.head = Head::Bases,
            _ => {}
        }
        self.qualifier.punctuation(self.previous, piece, self.last_name);
        self.writes.punctuation(piece, |member| _ = self.names.mark(member, Role::WritesMember));
        piece
    }
}
