//! From text to tokens, with includes and macros resolved, and an index of the top-level items.

mod chunk;
mod item;
mod items;
mod lexer;
mod literal;
mod outline;
pub mod preprocess;
mod sites;
pub mod text;
mod token;
mod tokenise;
mod uses;
pub mod words;

pub use chunk::{Chunk, Tokens, UNNAMED_CLASS};
pub use item::{CLASS_DEFAULTS, Item, ItemKind, USING_DIRECTIVE};
pub use items::index_items;
pub use lexer::{Lexeme, Lexer, comments};
pub use literal::{Number, character_value, parse_number};
pub use outline::{Dialect, Include, Interest, Outline, Role, member_key, name_key};
pub use sites::{
    EntryPoint, Site, SiteKind, asks_grid_limit, find_sites, is_device_word, is_host_device_word, is_launch_word,
    nested_teams, pragma_launches,
};
pub use token::{Kind, Mark, Token};
pub use tokenise::TokenisedFile;
