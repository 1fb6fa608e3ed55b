//! The names under which a kernel has its ids and its extents, for a fix that adds a guard or a loop.

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Place, Value};
use crate::domain::{Depends, Term};
use crate::facts::{Named, Sequel};
use crate::ir::Variable;

impl<'a> Interpreter<'a> {
    /// Whether the running code is the kernel's own or that of a function which it calls, outside any branch.
    fn is_at_kernel_start(&self) -> bool {
        let depth = if self.is_on_device() { self.kernel_callees().take(2).count() } else { usize::MAX };
        depth <= 1 && self.frames().take(depth + 1).all(|frame| frame.nesting == 0)
    }

    /// Notes the parameters and the captures of a function that has just been entered.
    pub fn note_given_names(&mut self) {
        if !self.is_at_kernel_start() {
            return;
        }
        let via = self.call_in_kernel();
        let integers = self.locals().filter_map(|variable| self.named_integer(variable));
        let named =
            Vec::from_iter(integers.map(|(name, value)| Named { name, value, declaration: None, via, sequel: None }));
        if let Some(run) = &mut self.device {
            run.kernel.names.extend(named);
        }
    }

    pub fn note_id_variable(&mut self, variable: &Variable, value: Value<'a>, Place { cell, .. }: Place<'a>) {
        let Value::Int(int) = value else { return };
        if self.terms.depends(int.term).intersects(Depends::GROUP) && self.is_at_kernel_start() {
            let (declaration, via) = (self.spot(variable.at).editable_span(), self.call_in_kernel());
            if let (Some(run), Some(_)) = (&mut self.device, declaration) {
                let sequel = Some(Sequel { cell, returns: 0 });
                run.kernel.names.push(Named { name: variable.name, value: int.term, declaration, via, sequel });
            }
        }
    }

    pub fn note_set_in_kernel(&mut self, place: Place<'a>) {
        if self.state.lifetime(place.cell) == Lifetime::Block {
            for id in self.device.iter_mut().flat_map(|run| &mut run.kernel.names) {
                id.sequel.take_if(|sequel| place.cell <= sequel.cell);
            }
        }
    }

    pub(super) fn note_group_id(&mut self, group: Term) {
        for id in self.device.iter_mut().flat_map(|run| &mut run.kernel.names) {
            id.sequel.take_if(|_| self.terms.mentions(id.value, group));
        }
    }

    pub fn note_return(&mut self) {
        let Some(mut run) = self.device.take() else { return };
        for id in &mut run.kernel.names {
            if let Some(sequel) = &mut id.sequel {
                sequel.returns += usize::from(self.local(id.name).is_some_and(|own| own.cell == sequel.cell));
            }
        }
        self.device = Some(run);
    }
}
