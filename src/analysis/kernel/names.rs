//! The names under which a kernel has its ids and its extents, for a fix that adds a guard or a loop.

use crate::analysis::Interpreter;
use crate::analysis::state::Lifetime;
use crate::analysis::value::{Place, Value};
use crate::domain::{Depends, Term, Terms};
use crate::facts::Named;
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
        let named = Vec::from_iter(integers.map(|(name, value)| Named {
            name,
            value,
            declaration: None,
            via,
            cell: 0,
            is_repeatable: false,
            returns: 0,
        }));
        if let Some(run) = &mut self.device {
            run.kernel.names.extend(named);
        }
    }

    pub fn note_id_variable(&mut self, variable: &Variable, value: Value<'a>, Place { cell, .. }: Place<'a>) {
        let Value::Int(int) = value else { return };
        if self.terms.depends(int.term).intersects(Depends::GROUP) && self.is_at_kernel_start() {
            let (declaration, via) = (self.spot(variable.at).editable_span(), self.call_in_kernel());
            if let (Some(run), Some(_)) = (&mut self.device, declaration) {
                run.kernel.names.push(Named {
                    name: variable.name,
                    value: int.term,
                    declaration,
                    via,
                    cell,
                    is_repeatable: true,
                    returns: 0,
                });
            }
        }
    }

    pub fn note_set_in_kernel(&mut self, place: Place<'a>) {
        if self.is_on_device() && self.state.lifetime(place.cell) == Lifetime::Block {
            self.forbid_repeats(|id, _| place.cell <= id.cell);
        }
    }

    pub(super) fn note_group_id(&mut self, group: Term) {
        self.forbid_repeats(|id, terms| terms.mentions(id.value, group));
    }

    pub fn note_return(&mut self) {
        let Some(mut run) = self.device.take() else { return };
        let is_own = |id: &&mut Named| id.is_repeatable && self.local(id.name).is_some_and(|own| own.cell == id.cell);
        run.kernel.names.iter_mut().filter(is_own).for_each(|id| id.returns += 1);
        self.device = Some(run);
    }

    fn forbid_repeats(&mut self, is_tied: impl Fn(&Named, &Terms) -> bool) {
        let ids = self.device.iter_mut().flat_map(|run| &mut run.kernel.names).filter(|id| id.is_repeatable);
        ids.for_each(|id| id.is_repeatable = !is_tied(id, &self.terms));
    }
}
