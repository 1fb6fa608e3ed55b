//! How many arguments a function takes, and how many a call may give.

use std::ops::RangeInclusive;

use crate::ir::Initialiser;
use crate::project::Decl;
use crate::syntax::{Chunk, ItemKind, Kind};

pub fn parameter_count(function: Decl) -> usize {
    function.declared().signature.parameters.len()
}

/// In C, `void f();` leaves its parameters open.
pub fn has_open_parameters(function: Decl) -> bool {
    let ItemKind::Function { parameters, body: None } = function.item().kind else { return false };
    function.unit.is_c && function.chunk().inside(parameters).is_empty()
}

fn counts_taken(function: Decl) -> RangeInclusive<usize> {
    if has_open_parameters(function) {
        return 0..=usize::MAX;
    }
    let parameters = &function.declared().signature.parameters;
    let required = parameters.iter().filter(|each| !each.is_pack && matches!(each.initialiser, Initialiser::None));
    required.count()..=if parameters.iter().any(|each| each.is_pack) { usize::MAX } else { parameters.len() }
}

pub fn accepts(function: Decl, count: usize) -> bool {
    count == parameter_count(function) || counts_taken(function).contains(&count)
}

/// The counts of arguments that some tokens may stand for.
pub struct Given(RangeInclusive<usize>);

impl Given {
    /// `None` where the name is not called, or is given a pack.
    pub fn after_name(chunk: &Chunk, name: usize) -> Option<Self> {
        let open = chunk.after_template_arguments(name + 1).unwrap_or(name + 1);
        let inside = Some(open).filter(|&open| chunk.is(open, b'(')).map(|open| chunk.inside(open))?;
        let tokens = || chunk.top_level(inside.clone());
        if tokens().any(|at| chunk.text(at) == "..." || matches!(chunk.kind(at), Some(Kind::Mark(_)))) {
            return None;
        }
        let first = usize::from(!inside.is_empty());
        // The comma in `a < b, c > d` may be a template's.
        let certain = tokens().take_while(|&at| !chunk.is(at, b'<')).filter(|&at| chunk.is(at, b','));
        Some(Self(first + certain.count()..=first + tokens().filter(|&at| chunk.is(at, b',')).count()))
    }

    pub fn may_suit(&self, function: Decl) -> bool {
        let taken = counts_taken(function);
        self.0.start() <= taken.end() && taken.start() <= self.0.end()
    }
}
