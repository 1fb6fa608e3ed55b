//! A kernel's calls whose callee turns on a type that we do not have. Each candidate is read.

use crate::analysis::eval::Invocation;
use crate::analysis::models::Call;
use crate::analysis::state::Lifetime;
use crate::analysis::types::Callee;
use crate::analysis::value::{Function, Operand, Ty, Value};
use crate::analysis::{Interpreter, address};
use crate::facts::{Event, Reason};
use crate::ir::At;
use crate::limits::analysis::SHORT_CALL_STEPS;
use crate::project::Decl;

impl<'a> Interpreter<'a> {
    /// Runs one of several candidates. One that only computes data is read once in a kernel and then known by its
    /// effects, since the overloads of `abs` and `sqrt` may each call all the others.
    pub fn guess(
        &mut self,
        candidate: Decl<'a>,
        call: &Invocation<'a, '_>,
        enter: impl FnOnce(&mut Self) -> Operand<'a>,
    ) -> Operand<'a> {
        let Some(run) = &mut self.device else { return enter(self) };
        let (key, first_event) = (address(candidate.item()), run.kernel.events.len());
        if !run.guessed.insert(key) {
            return self.skip(call, &[candidate], Reason::Call(call.function.name));
        }
        let (was_whole, first_step) = (run.kernel.unread.is_none(), self.budget.steps());
        let result = enter(self);
        let is_short = self.budget.steps() - first_step <= SHORT_CALL_STEPS;
        let gives_index = matches!(result.value, Value::Int(_)) && self.tells_something(result.value);
        if let Some(run) = &mut self.device {
            let is_collective = |event: &Event| matches!(event, Event::Barrier(_) | Event::Lanes(..));
            let has_gap = was_whole && run.kernel.unread.is_some();
            if is_short || gives_index || has_gap || run.kernel.events.iter().skip(first_event).any(is_collective) {
                run.guessed.remove(&key);
            }
        }
        result
    }

    pub fn guess_among(
        &mut self,
        candidates: &[Callee<'a>],
        call: &Invocation<'a, '_>,
        enter: &mut dyn FnMut(&mut Self, Callee<'a>) -> Value<'a>,
    ) -> Value<'a> {
        self.run_each(&Vec::from_iter(candidates.iter().map(|callee| callee.decl)), call.at, &mut |this, position| {
            let candidate = candidates[position];
            this.guess(candidate.decl, call, |this| enter(this, candidate).at(call.at)).value
        })
    }

    /// Runs each of several candidates, by its position. What they do with lanes counts only if all of them use lanes,
    /// and the call counts as a barrier only if all of them have one.
    fn run_each(
        &mut self,
        candidates: &[Decl<'a>],
        at: At,
        enter: &mut dyn FnMut(&mut Self, usize) -> Value<'a>,
    ) -> Value<'a> {
        let events = |this: &Self| this.device.as_ref().map_or(0, |run| run.kernel.events.len());
        let is_of_lanes = |event: &Event| matches!(event, Event::Lanes(..));
        let (first, mut all_use_lanes, mut all_wait) = (events(self), true, true);
        let asserted_width = self.device.as_ref().and_then(|run| run.kernel.asserted_width);
        let value = self.any_of(&Vec::from_iter(0..candidates.len()), at, &mut |this, position| {
            // One that calls itself again does what its outer call shows.
            let (own, is_running) = (events(this), this.is_running(candidates[position]));
            let value = enter(this, position);
            let new = this.device.as_ref().and_then(|run| run.kernel.events.get(own..)).unwrap_or_default();
            all_use_lanes &= is_running || new.iter().any(is_of_lanes);
            all_wait &= is_running || new.iter().any(|event| matches!(event, Event::Barrier(_)));
            value
        });
        if !all_wait {
            self.spare_barriers_since(first);
        }
        if let Some(run) = self.device.as_mut().filter(|_| !all_use_lanes) {
            run.kernel.asserted_width = asserted_width;
            let events = &mut run.kernel.events;
            events.extract_if(first.min(events.len()).., |event| is_of_lanes(event)).for_each(drop);
        }
        value
    }

    /// Leaves the barriers of a call only what the callee itself controls them by.
    fn spare_barriers_since(&mut self, first_event: usize) {
        let (Some(run), state) = (&mut self.device, &self.state) else { return };
        let around = || state.controls().iter().chain(state.exits().iter().flat_map(|exit| &exit.controls));
        for event in run.kernel.events.iter_mut().skip(first_event) {
            if let Event::Barrier(barrier) = event {
                barrier.controls.retain(|own| around().all(|outer| outer.span != own.span));
            }
        }
    }

    /// `Traits<T>::convert(x)`, where the class has specialisations and `T` is not known.
    pub fn call_in_each_specialisation(&mut self, call: &Call<'a, '_>) -> Option<Value<'a>> {
        let (object, name) = (call.object.filter(|_| self.is_on_device())?, call.name.into());
        let ty = if let Value::Type(ty) = object.value { ty } else { object.value.ty() };
        let classes = self.possible_classes(ty);
        let mut members = Vec::from_iter(classes.into_iter().filter_map(|class| self.members(class, name)));
        members.retain(|(decls, _)| decls.iter().all(|decl| decl.is_function()));
        // A primary template may only declare what each specialisation defines.
        let is_defined = |decl: &Decl<'a>| decl.has_body() || !self.semantics.outer_definitions(*decl).is_empty();
        if members.iter().any(|(decls, _)| decls.iter().any(is_defined)) {
            members.retain(|(decls, _)| decls.iter().any(is_defined));
        }
        if members.is_empty() {
            return None;
        }
        let firsts = Vec::from_iter(members.iter().map(|(overloads, _)| overloads[0]));
        Some(self.run_each(&firsts, call.at, &mut |this, position| {
            let (overloads, class) = members[position];
            let function = Function { name, overloads, template_arguments: call.templates, class: Some(class) };
            let object = this.unknown(Ty::Class(class), Reason::Memory, call.at);
            let object = this.state.allocate(object, Lifetime::Block);
            let call = Invocation { this: Some(object), ..Invocation::of(&function, call.arguments, call.at) };
            match overloads {
                [only] => this.guess(*only, &call, |this| this.call_function(&call)).value,
                _ => this.call_function(&call).value,
            }
        }))
    }
}
