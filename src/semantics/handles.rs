//! Which code may change a handle, such as a tensor, although it has only a copy or a `const` reference.

use super::Semantics;
use crate::atom::Atom;
use crate::limits::semantics::HANDLE_DEPTH;
use crate::project::{Decl, Unit};

/// The member that makes a stub's class a handle, and that its copies share.
pub const IDENTITY: &str = "identity";

impl<'a> Semantics<'a> {
    pub fn has_handles(&self, unit: &'a Unit) -> bool {
        self.named(unit, IDENTITY.into()).into_iter().any(|member| self.is_stub(member))
    }

    pub fn may_change_handles(&self, function: Decl<'a>) -> bool {
        if function.has_body() {
            return self.changes_handles_within(function, HANDLE_DEPTH);
        }
        self.definitions(function).into_iter().any(|body| self.changes_handles_within(body, HANDLE_DEPTH))
    }

    pub fn call_may_change_handles(&self, unit: &'a Unit, callee: Atom) -> bool {
        self.named(unit, callee).into_iter().any(|decl| decl.is_function() && self.may_change_handles(decl))
    }

    /// Its tokens tell, so none of the functions on the way need be parsed.
    fn changes_handles_within(&self, function: Decl<'a>, depth: usize) -> bool {
        let chunk = function.chunk();
        let changes = |callee: Atom| {
            let mut bodies =
                self.named(function.unit, callee).into_iter().filter(|it| it.is_function() && it.has_body());
            callee == "__launchlint_change_copies"
                || depth > 0 && bodies.any(|body| self.changes_handles_within(body, depth - 1))
        };
        let search = || {
            let calls = function.code().filter(|&at| chunk.is(at + 1, b'(') || chunk.is(at + 1, b'<'));
            calls.filter_map(|at| chunk.word(at)).any(changes)
        };
        !function.has("__global__") && self.known.changing_handles.get((function.into(), depth), search)
    }
}
