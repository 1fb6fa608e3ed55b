//! Concrete values under which a kernel goes wrong.
//!
//! A group has at most 1024 work-items, so we try it: choose inputs that meet the launch's conditions, and run the
//! kernel's trace for every work-item of the first and the last group.

mod column;
mod demands;
mod edges;
mod faults;
mod flow;
mod group;
mod inputs;
mod memory;
mod races;
mod search;
mod strides;
mod values;
pub mod versions;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub use edges::wraps_at_edge;
pub use faults::{Deed, Fault, Race, Stride};

use crate::atom::Atom;
use crate::devices::Device;
use crate::facts::{Cause, Facts, Instance, Kernel, KernelId};
use crate::limits::witness::{FURTHER_WITNESS_WORK, LOOP_WORK, WITNESS_WORK};
use values::Work;

pub struct Input {
    pub cause: Cause,
    /// It is a member or an extent of what its cause names.
    pub is_part: bool,
    /// Its own name, if it is a member.
    pub member: Option<Atom>,
    /// The witness takes a branch in which the program does not read it.
    pub is_passed_over: bool,
    pub value: i64,
}

pub struct Witness {
    pub fault: Fault,
    /// The inputs that it depends on, each with the value that shows it.
    pub inputs: Vec<Input>,
    pub work_items: usize,
    /// It also depends on values that we chose and cannot name.
    pub rests_on_data: bool,
    /// Each of those is loaded, is an argument, or sizes the grid too, so nothing that we missed keeps it round.
    pub is_data_free: bool,
}

#[derive(Default)]
pub struct Search {
    pub witnesses: Vec<Witness>,
    /// It needed no input, and ran the first and the last group to their end.
    pub is_exhaustive: bool,
}

/// A launch on one device, which is all that evaluating a term takes.
#[derive(Clone, Copy)]
struct Setting<'a> {
    facts: &'a Facts,
    instance: &'a Instance,
    device: &'a Device,
    /// The size of a sub-group.
    lanes: i64,
    of_kernel: Option<&'a Kernel>,
    work: &'a Work,
}

/// A kernel in its setting.
#[derive(Clone, Copy)]
struct Subject<'a> {
    setting: Setting<'a>,
    kernel: &'a Kernel,
    /// The least that a sub-group could have.
    narrowest_lanes: i64,
}

impl<'a> std::ops::Deref for Subject<'a> {
    type Target = Setting<'a>;

    fn deref(&self) -> &Setting<'a> {
        &self.setting
    }
}

/// The witnesses of each kernel, which are sought once for all the rules.
#[derive(Default)]
pub struct Witnesses {
    searches: RefCell<FxHashMap<*const Kernel, Rc<Search>>>,
    /// What is left for a kernel's further instances. A template may have dozens, which mostly go the same way.
    spare_work: RefCell<FxHashMap<Option<KernelId>, usize>>,
}

impl Witnesses {
    /// `lanes` are the sizes that a sub-group may have where the kernel requires none, from the least.
    pub fn of(
        &self,
        facts: &Facts,
        instance: &Instance,
        kernel: &Kernel,
        device: &Device,
        lanes: &[u64],
    ) -> Rc<Search> {
        let search = || {
            let required = kernel.required_sub_group().and_then(|(size, _)| facts.terms.value(size));
            let [narrowest_lanes, lanes] = [lanes.first(), lanes.last()]
                .map(|size| required.or(size.map(|&size| size.into())).unwrap_or(1).clamp(1, 1024) as i64);
            let (mut spare_work, head) = (self.spare_work.borrow_mut(), kernel.heads.last().copied());
            let allowed = spare_work.get(&head).map_or(WITNESS_WORK, |&spare| spare.max(LOOP_WORK));
            let work = &Work(Cell::new(allowed));
            let setting = Setting { facts, instance, device, lanes, of_kernel: Some(kernel), work };
            let search = Subject { setting, kernel, narrowest_lanes }.search();
            spare_work.entry(head).and_modify(|spare| *spare = work.left()).or_insert(FURTHER_WITNESS_WORK);
            search.into()
        };
        Rc::clone(self.searches.borrow_mut().entry(kernel).or_insert_with(search))
    }
}
