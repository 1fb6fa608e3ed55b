//! The launches that a file's text shows. One that no reading of the file has is still listed, as left out.

use crate::analysis::api_in;
use crate::limits::Limit;
use crate::limits::front_end::LAUNCH_MACRO_ROUNDS;
use crate::project::Program;
use crate::report::Api;
use crate::source::{FileId, Span, movable};
use crate::syntax::preprocess::Launchers;
use crate::syntax::{Dialect, TokenisedFile};

#[derive(Clone, Copy)]
pub struct Spelled {
    /// The chevrons, or the name of the function or the macro.
    pub span: Span,
    pub api: Api,
    /// That which the use of a macro around it goes past.
    pub limit: Option<Limit>,
}

movable!(Spelled { span; api, limit });

/// Those in a file, and the uses of its macros that launch, wherever they are.
pub fn launches_of(program: &Program, file: FileId) -> Vec<Spelled> {
    let tokens = program.tokens(file);
    let mut found = built(&tokens, tokens.spelled_launches());
    let mut launchers = Launchers::from_iter(tokens.launching_definitions(&Launchers::default()));
    if launchers.is_empty() {
        return found;
    }
    let readers = program.project.readers_of(&[file]);
    let users = |launchers: &Launchers| {
        let is_user = |reader: &FileId| launchers.keys().any(|name| program.project.mentions(*reader, name));
        Vec::from_iter(readers.iter().copied().filter(is_user).map(|user| program.tokens(user)))
    };
    // One macro may use another that is defined later, or in another file.
    for _ in 0..LAUNCH_MACRO_ROUNDS {
        let known = launchers.clone();
        users(&known).iter().for_each(|user| launchers.extend(user.launching_definitions(&known)));
        if launchers.len() == known.len() {
            break;
        }
    }
    found.extend(users(&launchers).iter().flat_map(|user| built(user, user.uses_of(&launchers))));
    found
}

/// Leaves out those that no flags select.
fn built(file: &TokenisedFile, places: Vec<(Span, Dialect)>) -> Vec<Spelled> {
    let never_built = if places.is_empty() { Vec::new() } else { file.never_built() };
    let is_built = |&(span, _): &(Span, Dialect)| !never_built.iter().any(|region| region.contains(span));
    places
        .into_iter()
        .filter(is_built)
        .map(|(span, dialect)| Spelled { span, api: api_in(dialect), limit: None })
        .collect()
}
