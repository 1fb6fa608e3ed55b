//! Witnesses, as the rules on kernel bodies ask for them and word them.

use std::rc::Rc;

use super::Context;
use super::context::{KernelRun, listed};
use super::draft::Draft;
use crate::devices::Vendor;
use crate::domain::{Depends, Term};
use crate::facts::trace::{Rounds, Touch, TouchKind};
use crate::facts::{Access, Instance, Memory};
use crate::report::Api;
use crate::source::Span;
use crate::witness::{Deed, Fault, Input, Search, Stride, Witness, Witnesses};

impl Context<'_> {
    /// A kernel is tried on the device that its dialect is written for, if that is a target.
    pub fn search(self, run: KernelRun) -> Rc<Search> {
        let home = if self.api == Api::Hip { Vendor::Amd } else { Vendor::Nvidia };
        let device = self.devices().find(|device| device.vendor == home && !self.is_sycl()).or(self.devices().last());
        let (Some(instance), Some(device), false) = (run.instance, device, self.api == Api::OpenMp) else {
            return Rc::default();
        };
        let lanes = if self.api == Api::Cuda { &[32] } else { &device.sub_group_sizes[..] };
        self.witnesses.of(self.facts, instance, run.kernel, device, lanes)
    }

    /// Whether a tensor's size that the callers give can leave local memory unset, or lead a write past its end.
    pub fn has_fault_by_given_extent(self, instance: &Instance) -> bool {
        let is_given_extent =
            |term, _| self.facts.is_extent(term) && self.terms.depends(term).contains(Depends::PARAMETER);
        let turns_on_it = |&condition: &Term| {
            self.terms.depends(condition).contains(Depends::PARAMETER)
                && self.terms.find(condition, is_given_extent).is_some()
        };
        let is_written_so =
            |touch: &Touch| matches!(touch.kind, TouchKind::Write(_)) && touch.conditions.iter().any(turns_on_it);
        let Some(run) = KernelRun::of(instance).filter(|run| run.kernel.trace.touches().any(is_written_so)) else {
            return false;
        };
        // A search that supposes input may not be kept for one that does not.
        let search = Context { witnesses: &Witnesses::default(), ..self }.search(run);
        search.witnesses.iter().any(|witness| matches!(witness.fault, Fault::Unset(_) | Fault::Overrun(..)))
    }

    /// The name that a declaration declares, in backticks.
    fn name_at(self, span: Span) -> Option<String> {
        let text = self.sources.snippet(span);
        let head = text.split(['[', '=', '(', '{']).next().unwrap_or(text);
        // `DEFINE_FORWARD(int)` declares what its text does not show.
        if text.ends_with(')') && !head.contains([' ', '*', '&']) {
            return None;
        }
        let name = head.trim_end().rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
        name.filter(|name| !name.is_empty()).map(|name| format!("`{name}`"))
    }

    fn input_name(self, &Input { cause, is_part, member, .. }: &Input) -> String {
        let name = self.name_at(cause.span).filter(|_| cause.reason.is_from_outside_caller());
        let name = name.map(|name| match member {
            Some(member) => format!("`{member}` of {name}"),
            None if is_part => format!("a size in {name}"),
            None => name,
        });
        name.unwrap_or_else(|| format!("the input at {}", self.sources.mention(cause.span)))
    }

    /// "with `count` = 1000, ", or nothing for a fault that needs no input.
    pub fn given(self, witness: &Witness) -> String {
        const SHOWN: usize = 3;
        let read = witness.inputs.iter().filter(|input| !input.is_passed_over);
        let mut inputs = Vec::from_iter(read.map(|input| format!("{} = {}", self.input_name(input), input.value)));
        inputs.dedup();
        inputs.truncate(SHOWN);
        if inputs.is_empty() { String::new() } else { format!("with {}, ", listed(inputs)) }
    }

    /// A finding at one work-item's use of local memory.
    pub fn at_deed(self, witness: &Witness, deed: Deed, message: String, help: impl Into<String>) -> Draft {
        let label = format!("work-item {} {} {}", deed.item, deed.verb(), deed.target());
        self.in_local_memory(witness, deed, label, message, help)
    }

    pub fn in_local_memory(
        self,
        witness: &Witness,
        deed: Deed,
        label: impl Into<String>,
        message: String,
        help: impl Into<String>,
    ) -> Draft {
        let draft = Draft::new(deed.span, label, message, help).label(deed.array.span, "the local memory");
        let draft = deed.via.into_iter().fold(draft, |draft, call| draft.label(call, "through this call"));
        draft.shown_by(witness).caused_at(deed.span)
    }
}

impl Draft {
    pub fn shown_by(self, witness: &Witness) -> Self {
        self.possible_if(!witness.inputs.is_empty() || witness.rests_on_data)
    }
}

/// What a loop whose step is wrong does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    Skips,
    /// Each repeat changes the result.
    Accumulates,
    RepeatsWrites,
}

/// `None` where the body makes up for the step, or where a repeat is only a read.
pub fn harm_of(cx: Context, run: KernelRun, stride: &Stride) -> Option<Harm> {
    let (terms, kernel) = (cx.terms, run.kernel);
    let inside = Vec::from_iter(kernel.accesses().filter(|access| terms.mentions(access.index, stride.count)));
    if stride.step > stride.span {
        // An unrolled body or an inner loop may cover what the step passes over.
        let has_one_index = inside
            .iter()
            .all(|access| inside.iter().all(|other| other.buffer != access.buffer || other.index == access.index));
        let is_inner = |rounds: &Rounds| {
            rounds.count != stride.count && rounds.entry.iter().any(|&it| terms.mentions(it, stride.count))
        };
        // So may the other groups, or another loop.
        let is_shared_out = !stride.is_over_grid
            && stride.step % stride.span == 0
            && inside.iter().any(|access| {
                kernel
                    .accesses()
                    .any(|other| other.buffer == access.buffer && !terms.mentions(other.index, stride.count))
            });
        // The body may add the group's offset itself.
        let adds_offset = |access: &&Access| {
            let (offset, _) =
                terms.polynomial(access.index).partition(|atom| terms.depends(atom).intersects(Depends::GROUP));
            kernel.ids.group.iter().any(|&id| offset.ratio_to(&terms.polynomial(id)) == Some(stride.span.into()))
        };
        let is_offset_inside = !stride.is_over_grid && !stride.is_constant && inside.iter().any(adds_offset);
        let is_covered = is_shared_out || is_offset_inside || kernel.trace.loops().any(is_inner);
        let is_plain = kernel.is_complete() && has_one_index && !is_covered;
        return (is_plain && !inside.is_empty()).then_some(Harm::Skips);
    }
    let mut stores = inside.iter().filter(|access| access.is_store).peekable();
    if stores.peek().is_none() {
        // Where data leads from the loop's element to the stores, nothing shows that a repeat is harmless.
        let is_inside =
            |access: &Access| access.conditions.iter().any(|&condition| terms.mentions(condition, stride.count));
        let stores_by_data =
            kernel.accesses().any(|access| access.is_store && access.memory != Memory::Local && is_inside(access));
        return (stride.is_over_grid && stores_by_data).then_some(Harm::Accumulates);
    }
    let is_read_too = |store: &&Access| {
        store.is_update
            || inside.iter().any(|other| !other.is_store && other.buffer == store.buffer && other.index == store.index)
    };
    Some(if stores.any(is_read_too) { Harm::Accumulates } else { Harm::RepeatsWrites })
}
