//! A kernel's loads and stores at indices that come from its ids.

use crate::analysis::Interpreter;
use crate::analysis::eval::Usage;
use crate::analysis::value::{Key, Opaque, Operand, Place, Ty, Value};
use crate::domain::{Depends, FloatType, Term};
use crate::facts::{Access, Double, Event};
use crate::ir::At;
use crate::limits::analysis::READS_TAKEN_BACK;

impl<'a> Interpreter<'a> {
    /// The buffer that a place is an element of, and its index there.
    fn buffer_and_index(&self, place: Place<'a>) -> Option<(&'a Opaque<'a>, Term)> {
        let (Value::Unknown(buffer), &[Key::Index(index)]) = (self.state.get(place.cell), *place.path) else {
            return None;
        };
        Some((buffer, index))
    }

    pub fn record_access(&mut self, place: Place<'a>, value: Value<'a>, usage: Usage, at: At) {
        let Some(run) = &self.device else { return };
        if let Some((buffer, index)) = self.buffer_and_index(place)
            && self.terms.depends(index).intersects(Depends::WORK_ITEM | Depends::GROUP)
        {
            let access = Access {
                span: self.span(at),
                via: self.call_in_kernel(),
                buffer: buffer.id,
                memory: buffer.memory,
                index,
                is_store: matches!(usage, Usage::Store | Usage::Update),
                is_update: usage == Usage::Update,
                conditions: self.kernel_conditions(),
            };
            self.record_event(Event::Access(access));
        } else if matches!(self.state.get(place.cell), Value::Unknown(_))
            && !matches!(run.kernel.events.last(), Some(Event::SharedAccess))
        {
            self.record_event(Event::SharedAccess);
        }
        if matches!(value.ty(), Ty::Float(FloatType::Double)) {
            self.record_event(Event::Double(Double::Deliberate, self.span(at)));
        }
    }

    /// `float& own = data[i];` names an element, and each use of `own` is an access.
    pub(super) fn take_back_access(&mut self, place: Place<'a>) {
        let Some((buffer, index)) = self.buffer_and_index(place) else { return };
        let Some(run) = &mut self.device else { return };
        for event in run.kernel.events.iter_mut().rev().take(READS_TAKEN_BACK) {
            if let Event::Access(access) = event
                && (access.buffer, access.index, access.is_store) == (buffer.id, index, false)
            {
                run.bound_elements.insert((buffer.id, index), (access.span, access.via));
                return *event = Event::SharedAccess;
            }
        }
    }

    /// An access through a reference is shown where the reference's element is spelled.
    pub fn record_use_of_name(&mut self, named: Operand<'a>, usage: Usage) {
        let Some(place @ Place { path: &&[Key::Index(_)], .. }) = named.place.filter(|_| usage != Usage::Address)
        else {
            return;
        };
        let first = self.device.as_ref().map_or(0, |run| run.kernel.events.len());
        self.record_access(place, named.value, usage, named.at);
        if let Some(run) = &mut self.device
            && let Some(Event::Access(access)) = run.kernel.events.get_mut(first)
            && let Some(&spelled) = run.bound_elements.get(&(access.buffer, access.index))
        {
            (access.span, access.via) = spelled;
        }
    }

    /// In `view(i) += 1` the callee has named the element, which counted as a load.
    pub fn note_store_through_call(&mut self, place: Place<'a>, usage: Usage) {
        let Some((buffer, index)) = self.buffer_and_index(place) else { return };
        let events = self.device.iter_mut().flat_map(|run| run.kernel.events.iter_mut().rev());
        let mut accesses =
            events.filter_map(|event| if let Event::Access(access) = event { Some(access) } else { None });
        if let Some(last) = accesses.next().filter(|last| last.buffer == buffer.id && last.index == index) {
            (last.is_store, last.is_update) = (true, last.is_update || usage == Usage::Update);
        }
    }

    pub fn note_offset(&mut self, distance: Term) {
        if self.terms.depends(distance).intersects(Depends::GROUP) {
            self.record_event(Event::Offset(distance));
        }
    }
}
