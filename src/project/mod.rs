//! Which files make up a program, and how their declarations link.

mod cache;
mod callers;
mod command_line;
mod compile_commands;
mod difference;
mod flags;
mod focus;
mod headers;
mod index;
mod lasting;
mod links;
mod module;
mod names;
mod program;
mod recent;
mod shell;
mod stubs;
mod unit;
mod writers;

pub use cache::Cache;
pub use callers::Views;
pub use compile_commands::read_compile_commands;
pub use flags::{Build, Flags, IdRange, MacroFlag, Part, SyclFlags};
pub use index::{Project, project_root};
pub use lasting::{Revision, Work};
pub use module::{Decl, Module};
pub use program::Program;
pub use stubs::find_stubs;
pub use unit::Unit;
