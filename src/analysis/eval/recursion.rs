//! A function's calls of itself.

use super::{Frame, Invocation, Role};
use crate::analysis::Interpreter;
use crate::analysis::state::Writer;
use crate::analysis::types::{Bindings, Callee};
use crate::analysis::value::{Closure, Operand, Value};
use crate::atom::Atom;
use crate::facts::Reason;
use crate::limits::analysis::{NESTED_OBJECTS, RECURSIONS, TEMPLATE_DEPTH};
use crate::project::Decl;

/// What a function was entered with.
#[derive(Clone, Copy, Default)]
pub struct Entry<'a> {
    pub bindings: &'a [(Atom, Value<'a>)],
    pub arguments: &'a [Operand<'a>],
    pub widened: Widened,
}

/// A bit for each argument, and for each argument of the template, that stands for any value.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Widened {
    arguments: u64,
    bindings: u64,
}

pub enum Recursion {
    /// There is none, or a constant or a template's argument has changed and may end it.
    Ends,
    /// The same function, with some other arguments. It is covered when the running call already stands for it.
    Repeats {
        widened: Widened,
        is_covered: bool,
    },
    Unknown,
}

impl<'a> Interpreter<'a> {
    /// Whether a lambda calls itself, with no constant that could end it.
    pub(super) fn repeats_closure(&self, closure: &'a Closure<'a>, arguments: &[Operand<'a>]) -> bool {
        let is_constant =
            |argument: &Operand| matches!(argument.value, Value::Int(int) if self.terms.value(int.term).is_some());
        self.frames().any(|frame| frame.closure.is_some_and(|running| std::ptr::eq(running, closure)))
            && !arguments.iter().any(is_constant)
    }

    /// `size(Device d) { return size(native(d)); }` means another overload, since it could not leave a call of itself.
    pub(super) fn would_never_return(&self, callee: Decl<'a>) -> bool {
        let may_branch = |at| {
            matches!(
                callee.chunk().text(at),
                "if" | "switch" | "for" | "while" | "goto" | "try" | "?" | "&&" | "||" | "and" | "or"
            )
        };
        let frame = self.frame();
        frame.decl.is(callee)
            && frame.closure.is_none()
            && frame.class.is_none()
            && callee.item().templates.is_empty()
            && !callee.code().any(may_branch)
    }

    pub(super) fn recursion(&self, callee: Callee<'a>, call: &Invocation<'a, '_>) -> Recursion {
        let is_call_of_it = |frame: &&Frame| frame.decl.is(callee.decl) && (frame.call.is_some() || frame.is_root());
        let earlier = || self.frames().filter(is_call_of_it);
        let (Some(last), count) = (earlier().next(), earlier().count()) else { return Recursion::Ends };
        let constant = |value: Value| if let Value::Int(int) = value { self.terms.value(int.term) } else { None };
        let counts = |new: Value, old: Option<Value>| match (new, old) {
            (Value::Pack(new), Some(Value::Pack(old))) => new.len() != old.len(),
            (Value::Pack(_), _) => true,
            _ => constant(new).is_some() && constant(new) != old.and_then(constant),
        };
        let Entry { bindings, arguments, widened } = last.entry;
        let old_binding = |position: usize| bindings.get(position).map(|&(_, value)| value);
        let is_other_instance = callee.bindings.iter().enumerate().any(|(position, &(_, new))| {
            counts(new, old_binding(position))
                || old_binding(position).is_some_and(|old| self.is_same_argument(new, old) == Some(false))
        });
        let old_argument = |position: usize| arguments.get(position).map(|argument| argument.value);
        let is_counted =
            call.arguments.iter().enumerate().any(|(position, new)| counts(new.value, old_argument(position)));
        let is_widened = widened != Widened::default();
        let may_count_on =
            last.role != Role::Followed || count <= RECURSIONS && !is_widened && !callee.decl.has("__global__");
        let changed = self.changed_numbers(callee.bindings, bindings);
        // `if constexpr (N < LAST) dispatch<N + 1, LAST>()` has no end until a caller gives `LAST`.
        let may_be_endless =
            last.role == Role::Followed && count > 1 && self.call_depth() > TEMPLATE_DEPTH && changed.is_some();
        // Each object of a class may hold another, whose constructor or method is the same function.
        let is_other_object =
            call.this.is_some() && count < NESTED_OBJECTS && earlier().all(|frame| frame.this != call.this);
        if is_other_instance && !may_be_endless || is_counted && may_count_on || is_other_object {
            return Recursion::Ends;
        }
        // The root's parameters are unknown, so it stands for every call of it.
        if last.is_root() {
            return Recursion::Repeats { widened: Widened::default(), is_covered: true };
        }
        let Some(changed) = changed else { return Recursion::Unknown };
        if call.this != last.this || call.arguments.len() != arguments.len() || arguments.len() >= 63 {
            return Recursion::Unknown;
        }
        // The top bit says that what the function can reach has been forgotten.
        let differing =
            call.arguments.iter().zip(arguments).enumerate().filter(|(_, (new, old))| !new.value.is(old.value));
        let arguments = differing.fold(widened.arguments | 1 << 63, |bits, (position, _)| bits | 1 << position);
        let needed = Widened { arguments, bindings: widened.bindings | changed };
        Recursion::Repeats { widened: needed, is_covered: needed == widened }
    }

    /// A bit for each number in which two instances of a template differ. `None` if they differ otherwise too.
    fn changed_numbers(&self, new: Bindings<'a>, old: Bindings<'a>) -> Option<u64> {
        let mut changed = 0;
        for (position, &(_, new)) in new.iter().enumerate() {
            let &(_, old) = old.get(position)?;
            match (new, self.is_same_argument(new, old)) {
                (Value::Int(_), None | Some(false)) if !new.is(old) => changed |= 1_u64.checked_shl(position as u32)?,
                (Value::Pack(own), _) if !matches!(old, Value::Pack(its) if its.len() == own.len()) => return None,
                (_, Some(false)) => return None,
                _ => {}
            }
        }
        Some(changed)
    }

    /// Runs one call that stands for all the deeper ones, for what it launches or does in a kernel.
    pub(super) fn repeat_call(
        &mut self,
        callee: Callee<'a>,
        call: &Invocation<'a, '_>,
        role: Role,
        widened: Widened,
        is_covered: bool,
    ) -> Operand<'a> {
        let reason = Reason::Call(call.function.name);
        let result = self.skip(call, &[callee.decl], reason);
        // Functions that call each other feed each other's arguments, and no caller further out shows those.
        let is_root = self.frames().any(|frame| frame.is_root() && frame.decl.is(callee.decl));
        if is_root && !self.decl().is(callee.decl) && role == Role::Followed {
            self.lose_call(call.function.name, Reason::HiddenCaller(call.function.name));
        }
        if is_covered {
            return result;
        }
        let (mark, was_alive, cause) = (self.state.mark(), self.state.is_alive(), self.cause(reason, call.at));
        let widen =
            |(position, argument): (usize, &Operand<'a>)| match (widened.arguments >> position & 1, argument.place) {
                (1, _) => {
                    self.lose_track(argument.value);
                    self.forgotten(argument.value, cause, Writer::Project).at(argument.at)
                }
                (_, Some(place)) => self.lvalue(place, argument.at),
                _ => *argument,
            };
        let arguments: Vec<Operand> = call.arguments.iter().enumerate().map(widen).collect();
        let mut bindings = callee.bindings.to_vec();
        for (position, (_, value)) in bindings.iter_mut().enumerate().take(64) {
            if widened.bindings >> position & 1 == 1 {
                *value = self.forgotten(*value, cause, Writer::Project);
            }
        }
        let callee = Callee { bindings: self.keep_all(&bindings), ..callee };
        self.enter_function(callee, &Invocation { arguments: &arguments, ..*call }, role, widened);
        self.state.rewind(mark);
        self.state.set_alive(was_alive);
        result
    }
}
