//! What a rule is given, and the wording that rules share.

use crate::devices::{Device, Targets};
use crate::domain::{Term, Terms};
use crate::facts::{Facts, Instance, Kernel};
use crate::report::Api;
use crate::source::Sources;
use crate::witness::Witnesses;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub sources: &'a Sources,
    pub targets: &'a Targets,
    pub facts: &'a Facts,
    pub terms: &'a Terms,
    pub witnesses: &'a Witnesses,
    pub api: Api,
}

/// A kernel, with the launch that it was run under if it has one.
#[derive(Clone, Copy)]
pub struct KernelRun<'a> {
    pub kernel: &'a Kernel,
    pub instance: Option<&'a Instance>,
    pub host_conditions: &'a [Term],
}

impl<'a> KernelRun<'a> {
    pub fn of(instance: &'a Instance) -> Option<Self> {
        Some(Self {
            kernel: instance.kernel.as_deref()?,
            instance: Some(instance),
            host_conditions: &instance.conditions,
        })
    }

    pub fn subject(self) -> String {
        let name = self.instance.and_then(|instance| instance.kernel_name).or(self.kernel.functor).or(self.kernel.name);
        name.map_or_else(|| "the kernel".to_owned(), |name| format!("`{name}`"))
    }

    /// What holds for a work-item, given some conditions from inside the kernel.
    pub fn conditions(self, inner: &[Term]) -> Vec<Term> {
        [self.host_conditions, &self.kernel.conditions, inner].concat()
    }
}

impl<'a> Context<'a> {
    pub fn devices(self) -> impl Iterator<Item = &'a Device> {
        self.targets.of(self.api).map(|(_, device)| device)
    }

    /// The targets on which a test finds something, each with what it found.
    pub fn on_each<T>(self, mut test: impl FnMut(&'a Device) -> Option<T>) -> Vec<(&'a Device, T)> {
        self.devices().filter_map(|device| Some((device, test(device)?))).collect()
    }

    pub fn is_every_target<T>(self, found: &[T]) -> bool {
        found.len() == self.devices().count()
    }

    pub fn is_sycl(self) -> bool {
        self.api == Api::Sycl
    }

    /// The words for the file's dialect.
    pub fn by_dialect<T>(self, sycl: T, cuda: T) -> T {
        if self.is_sycl() { sycl } else { cuda }
    }

    /// An axis as the code names it.
    pub fn axis_name(self, instance: &Instance, axis: usize) -> String {
        let name = ["x", "y", "z"][axis];
        instance.dimension(axis).map_or_else(|| name.to_owned(), |dimension| format!("dimension {dimension} ({name})"))
    }
}

/// `a, b and c`
pub fn listed(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// `intel-gen9 (256) and intel-iris-xe (512)`
pub fn limits<T, L: std::fmt::Display>(found: &[(&Device, T)], limit: impl Fn(&Device) -> L) -> String {
    listed(found.iter().map(|(device, _)| format!("{} ({})", device.name, limit(device))))
}

pub fn names<T>(found: &[(&Device, T)]) -> String {
    listed(found.iter().map(|(device, _)| device.name.clone()))
}

/// `8, 16, 32`
pub fn widths(device: &Device) -> String {
    device.sub_group_sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(", ")
}
