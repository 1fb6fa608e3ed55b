//! Records a kernel's trace.

use crate::analysis::models::Call;
use crate::analysis::value::{Handle, Key, Operand, Place, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::domain::{Depends, Term};
use crate::facts::trace::{Part, Rounds, Sink, Step, Stored, Touch, TouchKind, Wait};
use crate::facts::{Reason, Scope};
use crate::ir::At;
use crate::limits::analysis::READS_TAKEN_BACK;
use crate::report::Api;
use crate::source::Span;

/// The member of an `atomic_ref` that points to its object.
pub const ATOMIC_TARGET: &str = "target";

impl<'a> Interpreter<'a> {
    pub fn trace_length(&self) -> usize {
        self.device.as_ref().map_or(0, |run| run.kernel.trace.steps.len())
    }

    pub fn record_step(&mut self, step: Step) {
        if let Some(run) = &mut self.device {
            run.kernel.trace.steps.push(step);
        }
    }

    /// What holds here, from the kernel's start on.
    pub fn kernel_conditions(&self) -> Vec<Term> {
        let first = self.device.as_ref().map_or(usize::MAX, |run| run.first_condition);
        self.state.path().get(first..).unwrap_or_default().to_vec()
    }

    pub(super) fn says_volatile(&mut self) -> bool {
        let decl = self.decl();
        let look = || decl.item().tokens.clone().any(|at| decl.chunk().text(at) == "volatile");
        let Some(run) = &mut self.device else { return false };
        *run.volatile_items.entry(address(decl.item())).or_insert_with(look)
    }

    fn touch(&mut self, place: Place<'a>, kind: TouchKind, at: At) {
        if let Some((condition, places)) = self.choices(place).filter(|_| self.budget.tick()) {
            let on_arm = |this: &mut Self, holds: bool| {
                this.deeper(2, |this| this.touch(places[usize::from(!holds)], kind, at));
                Value::Void
            };
            if places.iter().any(|&arm| self.is_in_local_memory(arm) || self.choices(arm).is_some()) {
                self.fork(condition, at, on_arm);
            }
            return;
        }
        let Some(view) = self.local_memory.view(place).filter(|_| self.state.is_alive()) else { return };
        let Some((offset, width)) = self.bytes_at(view, place.path) else { return };
        let is_nominal = self.has_nominal_members(view);
        if is_nominal {
            self.let_local_escape(Value::Pointer(place));
        }
        let part = match place.path.iter().any(|key| matches!(key, Key::Field(_))) {
            true if is_nominal => Part::NominalMember,
            true => Part::Member,
            false => Part::Element,
        };
        let via = self.call_in_kernel();
        let (span, conditions, is_volatile) =
            (self.span(at), self.kernel_conditions(), view.is_volatile || self.says_volatile());
        let mut is_update = false;
        if let (TouchKind::Write(_), Some(Step::Touch(read))) =
            (kind, self.device.as_mut().and_then(|run| run.kernel.trace.steps.last_mut()))
        {
            let is_same_element = read.array.id == view.array.id && read.offset == offset;
            is_update = matches!(read.kind, TouchKind::Read(_)) && read.span == span && is_same_element;
            read.is_update |= is_update;
        }
        let touch =
            Touch { array: view.array, offset, width, part, kind, is_update, span, via, is_volatile, conditions };
        self.record_step(Step::Touch(Box::new(touch)));
    }

    /// A barrier of a library's collective, which writes its scratch space before and reads it after.
    pub fn wait_with_scratch(&mut self, scratch: Value<'a>, at: At) {
        let place = self.scratch_element(scratch, at);
        place.into_iter().for_each(|place| self.touch(place, TouchKind::Write(Stored::Constant), at));
        self.record_barrier(Scope::Group, at);
        place.into_iter().for_each(|place| self.touch(place, TouchKind::Read(Sink::Private), at));
    }

    fn uses_local_memory(&self) -> bool {
        self.is_on_device() && !self.local_memory.is_unused()
    }

    pub fn note_read(&mut self, read: Operand<'a>) {
        if let Some(place) = read.place.filter(|_| self.uses_local_memory()) {
            self.touch(place, TouchKind::Read(Sink::Private), read.at);
        }
    }

    /// An object is mostly named to be bound to a reference, so it is read only where it is copied.
    pub fn note_copy(&mut self, source: Operand<'a>) {
        if let Ty::Class(_) = source.value.ty() {
            self.note_read(source);
        }
    }

    /// A place was named only to be bound to a reference.
    pub fn take_back_read(&mut self, place: Place<'a>) {
        self.take_back_access(place);
        if let Some((_, places)) = self.choices(place).filter(|_| self.uses_local_memory() && self.budget.tick()) {
            return self.deeper(2, |this| places.into_iter().rev().for_each(|arm| this.take_back_read(arm)));
        }
        let Some(view) = self.local_memory.view(place) else { return };
        let (Some((offset, _)), Some(run)) = (self.bytes_at(view, place.path), &mut self.device) else { return };
        let steps = &mut run.kernel.trace.steps;
        let is_it = |step: &Step| {
            matches!(step, Step::Touch(touch) if touch.array.id == view.array.id && touch.offset == offset
                && touch.kind == TouchKind::Read(Sink::Private))
        };
        let mut recent = steps.iter().rev().take(READS_TAKEN_BACK).take_while(|step| matches!(step, Step::Touch(_)));
        if let Some(back) = recent.position(is_it) {
            steps.remove(steps.len() - 1 - back);
        }
    }

    /// Tells the reads from step `first` on what their assignment assigns to. `+=` and its kin read that too.
    pub fn note_target(&mut self, first: usize, target: Operand<'a>, is_compound: bool) {
        if is_compound {
            self.note_read(target);
        }
        let Some(place) = target.place.filter(|_| self.trace_length() > first) else { return };
        let sink = match () {
            () if self.local_memory.view(place).is_some() => Sink::Local,
            () if self.is_device_memory(place) => Sink::Global,
            () if is_compound => Sink::Sum,
            () => return,
        };
        let Some(steps) = self.device.as_mut().map(|run| &mut run.kernel.trace.steps[first..]) else { return };
        // A call that writes or shuffles may do anything with what it read.
        let is_read = |step: &Step| matches!(step, Step::Touch(touch) if matches!(touch.kind, TouchKind::Read(_)));
        if !steps.iter().all(is_read) {
            return;
        }
        for step in steps {
            if let Step::Touch(touch) = step
                && matches!(touch.kind, TouchKind::Read(Sink::Private | Sink::Sum))
            {
                touch.kind = TouchKind::Read(sink);
            }
        }
    }

    pub fn note_write(&mut self, place: Place<'a>, value: Value<'a>) {
        let stored = match value {
            Value::Int(int) if self.terms.value(int.term).is_some() => Stored::Constant,
            Value::Int(int) => Stored::Integer(int.term),
            Value::Float(float) if float.constant.is_some() => Stored::Constant,
            _ => Stored::Other(self.depends(value)),
        };
        self.device.iter_mut().for_each(|run| run.kernel.stores = true);
        match self.device.as_ref().and_then(|run| run.assignment) {
            Some(at) => self.touch(place, TouchKind::Write(stored), at),
            None => self.let_local_escape(Value::Pointer(place)),
        }
        // A pointer that is kept in memory comes back as an unknown.
        self.let_local_escape(value);
    }

    /// Stores to the target of an assignment.
    pub fn store_at(&mut self, place: Place<'a>, value: Value<'a>, target: At) {
        self.device.iter_mut().for_each(|run| run.assignment = Some(target));
        self.store(place, value);
        self.device.iter_mut().for_each(|run| run.assignment = None);
    }

    /// `atomicAdd(&count, 1)` and `counter.fetch_add(1)`, where they work on local memory.
    pub fn atomic_call(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let is_function =
            || call.name.starts_with("atomic") && call.name != "atomic_ref" || call.name.starts_with("gpuAtomic");
        let target = match call.object {
            _ if !self.uses_local_memory() => return None,
            Some(object) => self.atomic_target(object.value)?,
            None => self.local_target(self.decayed(*call.arguments.first().filter(|_| is_function())?))?,
        };
        self.local_memory.view(target)?;
        let operation = call.name.trim_start_matches("atomic").trim_start_matches('_').to_ascii_lowercase();
        let replaces = ["exch", "store", "load"].iter().any(|word| operation.starts_with(word));
        self.touch(target, if replaces { TouchKind::AtomicOther } else { TouchKind::AtomicUpdate }, call.at);
        Some(self.unknown(Ty::Unknown, Reason::Exchange, call.at))
    }

    pub fn atomic_target(&mut self, object: Value<'a>) -> Option<Place<'a>> {
        let is_reference = matches!(object, Value::Record(record) if record.ty.library_name() == "atomic_ref");
        let target = self.part(Some(object).filter(|_| is_reference)?, Key::Field(ATOMIC_TARGET.into()));
        self.local_target(target)
    }

    /// `counter = 0` and `counter += 1` on an `atomic_ref`. Returns whether it is one.
    pub fn assign_atomically(&mut self, object: Value<'a>, is_update: bool, at: At) -> bool {
        let Some(target) = self.atomic_target(object) else { return false };
        self.touch(target, if is_update { TouchKind::AtomicUpdate } else { TouchKind::AtomicOther }, at);
        self.note_assignment(Operand { value: object, place: Some(target), at }, Value::Void, true);
        true
    }

    pub fn record_wait(&mut self, scope: Scope, span: Option<Span>) {
        if self.is_on_device() && self.state.is_alive() {
            self.record_step(Step::Wait(Wait { scope, span, conditions: self.kernel_conditions() }));
        }
    }

    /// `__shared__ cuda::barrier<…> ready;`
    fn is_opaque_and_shared(&mut self, object: Operand<'a>) -> bool {
        object.place.is_some_and(|place| self.is_in_local_memory(place))
            && matches!(object.value.ty(), Ty::Library(_))
            && self.bytes_of(object.value.ty()).is_none()
            && !self.is_proxy(object.value)
    }

    /// A toolkit's function may be a barrier that we do not know, if it is given a group or a library's shared object,
    /// or no data at all.
    pub fn note_unknown_call(&mut self, call: &Call<'a, '_>) {
        if !self.is_on_device() {
            return;
        }
        let operands = || call.arguments.iter().chain(&call.object);
        let is_constant =
            |operand: &Operand| matches!(operand.value, Value::Int(int) if self.terms.value(int.term).is_some());
        let has_group = operands().any(|operand| matches!(operand.value.ty(), Ty::Handle(_)));
        let has_no_data = call.arguments.iter().all(is_constant) && !(call.is_standard && self.api() == Api::Sycl);
        let is_for_lanes =
            operands().any(|operand| matches!(operand.value.ty(), Ty::Handle(Handle::Tile | Handle::SubGroup)));
        let before = self.decl().chunk().text(call.at.tokens().start.wrapping_sub(1));
        // `count = tensor.size(0)` asks, where `pipeline.wait();` may wait.
        let is_query =
            call.object.is_some() && !matches!(before, ";" | "{" | "}" | "(" | ")" | ":" | "else" | "do" | "return");
        let has_barrier_object = operands().any(|&operand| self.is_opaque_and_shared(operand));
        if has_group || has_barrier_object || has_no_data && !is_query {
            self.record_wait(if is_for_lanes { Scope::NamedLanes } else { Scope::Group }, None);
        }
        // It may ask for the ids itself, as `__lane_id()` does, or hand out work.
        if has_group
            || has_no_data && call.object.is_none()
            || call.name.starts_with("atomic")
            || call.name.starts_with("fetch_")
        {
            self.note_ids(Depends::LOCAL | Depends::GROUP);
        }
    }

    /// Notes an integer that an expression gives.
    pub fn note_integer(&mut self, term: Term) {
        let Some(kernel) = self.device.as_mut().map(|run| &mut run.kernel) else { return };
        kernel.ids_read |= self.terms.depends(term);
        for axis in 0..3 {
            kernel.axes_asked[axis] |= term == kernel.ids.local[axis] || term == kernel.ids.group[axis];
        }
        if kernel.ids.group.contains(&term) {
            self.note_group_id(term);
        }
    }

    pub fn note_ids(&mut self, ids: Depends) {
        self.device.iter_mut().for_each(|run| run.kernel.ids_read |= ids);
    }

    pub fn note_loop(&mut self, head: At) {
        let spot = self.spot(head);
        if let Some(run) = self.device.as_mut().filter(|_| !self.local_memory.is_unused()) {
            run.kernel.loop_heads.push(spot.span());
        }
    }

    /// A choice that only we cannot make, as among overloads, shows no witness.
    pub fn note_guess(&mut self, choice: Term) {
        self.device.iter_mut().for_each(|run| _ = run.kernel.trace.guesses.insert(choice));
    }

    pub fn enter_loop(&mut self) {
        self.record_step(Step::Enter);
    }

    pub fn leave_loop(&mut self, rounds: Rounds) {
        self.record_step(Step::Repeat(Box::new(rounds)));
    }
}
