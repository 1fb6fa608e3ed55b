//! One declaration, as its tokens show it.

use super::{Chunk, Tokens};
use crate::atom::Atom;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// With the positions of its `(` and of its body's `{`.
    Function {
        parameters: usize,
        body: Option<usize>,
    },
    /// `template void f<64>(…);`
    Instantiation,
    Variable,
    /// A `typedef` or a `using`.
    Alias,
    /// With the position of its `{`.
    Class {
        body: usize,
    },
    /// `template <class T, int Size = 4> struct Tile;`. It declares no type for us, so its name is [`CLASS_DEFAULTS`].
    ClassDefaults,
    Enum,
    /// Its value is that of `value`, or 0, plus `offset`.
    Enumerator {
        value: Option<Tokens>,
        offset: usize,
        /// Its enum, as a position among the items.
        of: usize,
    },
    NamespaceAlias {
        target: Vec<Atom>,
    },
    /// `using namespace a::b;`, or the like effect of an inline namespace. Its name is [`USING_DIRECTIVE`].
    UsingDirective {
        target: Vec<Atom>,
    },
    /// `using a::b::name;`
    UsingDeclaration {
        qualifiers: Vec<Atom>,
    },
}

pub const USING_DIRECTIVE: &str = "using namespace";
pub const CLASS_DEFAULTS: &str = "class defaults";

#[derive(Clone, Debug)]
pub struct Item {
    pub name: Atom,
    pub name_at: usize,
    pub kind: ItemKind,
    /// The declaration, after any `template<…>`.
    pub tokens: Tokens,
    /// The namespaces and classes around it, with the qualifiers of its name.
    pub scope: Vec<Atom>,
    /// The lists of template parameters, without their angle brackets.
    pub templates: Vec<Tokens>,
    /// The class whose body holds it, as a position among the items.
    pub owner: Option<usize>,
    /// The function whose body holds it, likewise.
    pub local_to: Option<usize>,
    /// Other units cannot see it.
    pub internal: bool,
    /// Its namespace is no part of the name that it is linked by.
    pub has_c_linkage: bool,
    /// The `assume` comments above it.
    pub assumptions: Vec<usize>,
}

impl Item {
    /// Its tokens, with its `template<…>` and its `assume` comments.
    pub fn whole(&self) -> Tokens {
        // Each list follows `template <`.
        let heads = self.templates.iter().map(|list| list.start.saturating_sub(2));
        heads.chain(self.assumptions.iter().copied()).fold(self.tokens.start, usize::min)..self.tokens.end
    }

    /// `operator int()`
    pub fn is_conversion(&self, chunk: &Chunk) -> bool {
        let next = chunk.text(self.name_at + 1);
        chunk.text(self.name_at) == "operator"
            && (chunk.word(self.name_at + 1).is_some() || next == "::")
            && !matches!(next, "new" | "delete")
    }

    /// Whether a word stands before the name.
    pub fn has_specifier(&self, chunk: &Chunk, word: &str) -> bool {
        chunk.slice(self.tokens.start..self.name_at).iter().any(|token| token.text == word)
            || word == "extern" && self.kind == ItemKind::Variable && chunk.follows_linkage(self.tokens.start)
    }
}
