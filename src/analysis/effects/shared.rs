//! What a kernel or another thread may write in the host's memory. A program without races does not touch that
//! until the work has ended, so it is forgotten where the work starts.

use super::Globals;
use crate::analysis::Interpreter;
use crate::analysis::value::{Key, Opaque, Operand, Value};
use crate::facts::{Cause, Reason};
use crate::ir::{At, Directive, Uses};

impl<'a> Interpreter<'a> {
    /// For a kernel, or the functor that is one, and its arguments.
    pub fn share_with_kernel(&mut self, given: &[Operand<'a>], at: At) {
        if self.is_on_device() {
            return;
        }
        let cause = self.cause(Reason::Memory, at);
        given.iter().for_each(|operand| self.share(self.decayed(*operand), cause));
        self.doubt_managed_memory(cause);
        self.reopen_globals(&Globals::Managed);
    }

    /// A kernel may have a pointer to it from an earlier copy, or in arguments that are packed.
    pub(super) fn doubt_managed_memory(&mut self, cause: Cause) {
        let elements = |buffer: &&Opaque| match self.unknowns.part(buffer, Key::Pointee)? {
            Value::Pointer(first) if !self.state.is_unread(first.cell) => Some(first.of_whole_cell()),
            _ => None,
        };
        let places = Vec::from_iter(self.runtime.managed_memory().iter().filter_map(elements));
        places.iter().for_each(|&place| self.doubt(place, cause));
        self.state.note_doubted(&places);
    }

    /// A kernel has copies of what it is given, so it reaches the host only through the pointers in them.
    pub(super) fn share(&mut self, given: Value<'a>, cause: Cause) {
        let parts = match given {
            Value::Unknown(_) | Value::Pointer(_) => return self.hand_over(given, cause),
            Value::Closure(closure) => {
                let places = closure
                    .captures
                    .iter()
                    .map(|&(_, place)| place)
                    .chain(closure.this.filter(|_| closure.lambda.copies_object));
                places.map(|place| self.load(place)).collect()
            }
            Value::Record(record) => record.fields.iter().map(|&(_, field)| field).chain([record.rest]).collect(),
            Value::Either(either) => either.arms.to_vec(),
            Value::Pack(elements) => elements.to_vec(),
            _ => return,
        };
        if self.budget.tick() {
            self.deeper(1, |this| parts.into_iter().for_each(|part| this.share(part, cause)));
        }
    }

    /// Each thread of a team may find what another has written, and what one writes to a private copy is lost.
    pub fn run_apart(&mut self, region: &'a Directive) {
        let body = std::slice::from_ref(&region.body);
        let (uses, cause) = (Uses::of_statements(body), self.cause(Reason::Memory, region.at));
        self.havoc_code(&uses, cause);
        self.block(body);
        self.havoc_code(&uses, cause);
    }
}
