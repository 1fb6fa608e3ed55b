//! The names under which a kernel has its ids and its extents, for a fix that adds a guard or a loop.

use crate::analysis::Interpreter;
use crate::analysis::value::Value;
use crate::domain::Depends;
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
        let named = Vec::from_iter(integers.map(|(name, value)| Named { name, value, declaration: None, via }));
        if let Some(run) = &mut self.device {
            run.kernel.names.extend(named);
        }
    }

    pub fn note_id_variable(&mut self, variable: &Variable, value: Value<'a>) {
        let Value::Int(int) = value else { return };
        if self.terms.depends(int.term).intersects(Depends::GROUP) && self.is_at_kernel_start() {
            let (declaration, via) = (self.spot(variable.at).editable_span(), self.call_in_kernel());
            if let (Some(run), Some(_)) = (&mut self.device, declaration) {
                run.kernel.names.push(Named { name: variable.name, value: int.term, declaration, via });
            }
        }
    }
}
