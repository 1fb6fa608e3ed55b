//! A kernel's loads and stores at indices that come from its ids.

use crate::analysis::Interpreter;
use crate::analysis::eval::Usage;
use crate::analysis::value::{Key, Place, Ty, Value};
use crate::domain::{Depends, FloatType, Term};
use crate::facts::{Access, Double, Event};
use crate::ir::At;

impl<'a> Interpreter<'a> {
    pub fn record_access(&mut self, place: Place<'a>, value: Value<'a>, usage: Usage, at: At) {
        let Some(run) = &self.device else { return };
        if let (Value::Unknown(buffer), &[Key::Index(index)]) = (self.state.get(place.cell), *place.path)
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

    /// In `view(i) += 1` the callee has named the element, which counted as a load.
    pub fn note_store_through_call(&mut self, place: Place<'a>, usage: Usage) {
        let (Value::Unknown(buffer), &[Key::Index(index)]) = (self.state.get(place.cell), *place.path) else { return };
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
