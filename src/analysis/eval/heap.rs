//! `new`.

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Key, Place, Ty, Value};
use crate::facts::Reason;
use crate::ir::{At, Initialiser, OnFailure, Variable};
use crate::project::Decl;

impl<'a> Interpreter<'a> {
    pub(super) fn creation(&mut self, created: &'a Variable, on_failure: OnFailure, at: At) -> Value<'a> {
        let ty = self.ty(&created.ty);
        if on_failure == OnFailure::Throw && !self.has_quiet_allocator(ty) {
            return self.create(ty, created, at);
        }
        let has_memory = self.terms.either();
        self.fork(has_memory, at, |this, has_memory| match has_memory {
            true => this.create(ty, created, at),
            false => this.null(),
        })
    }

    /// Only an `operator new` that cannot throw may give null.
    fn has_quiet_allocator(&mut self, ty: Ty<'a>) -> bool {
        let (class, name) = match ty {
            Ty::Class(class) => (class, "operatornew"),
            Ty::Array(&Ty::Class(class), _) => (class, "operatornew[]"),
            _ => return false,
        };
        let cannot_throw = |allocator: &Decl| {
            let chunk = allocator.chunk();
            chunk.top_level(allocator.item().tokens.clone()).any(|at| matches!(chunk.text(at), "noexcept" | "throw"))
        };
        self.members(class, name.into()).is_some_and(|(allocators, _)| allocators.iter().any(cannot_throw))
    }

    fn create(&mut self, ty: Ty<'a>, created: &'a Variable, at: At) -> Value<'a> {
        if !matches!(ty, Ty::Array(..)) {
            let object = self.initial_value(ty, created);
            return Value::Pointer(self.new_on_heap(object));
        }
        self.note_used_by_library(ty);
        let elements = match created.initialiser {
            Initialiser::Value(_) => self.initial_value(ty, created),
            _ => self.unknown(ty, Reason::Memory, at),
        };
        let place = self.new_on_heap(elements);
        Value::Pointer(self.inside(place, Key::Element(0)))
    }

    pub fn new_on_heap(&mut self, object: Value<'a>) -> Place<'a> {
        let place = self.state.allocate(object, Lifetime::Lasting);
        self.note_placed(object, place);
        place
    }
}
