//! A launch's size over all its instances, and the devices that it fits.

use std::cmp::Reverse;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Cause, Facts, Instance, Launch, Reason, SiteKey, Standing, UNBOUNDED, Unread};
use crate::devices::{Device, Targets, Vendor, built_in};
use crate::domain::Case;
use crate::limits::Limit;
use crate::limits::rules::LISTED_SHAPES;
use crate::order::distinct;
use crate::report::{Api, Fit, ListedLaunch, WorkGroup};
use crate::source::{Sources, Span, movable};

/// What dpct writes in a comment above a launch whose size it cannot fold.
pub const DPCT_SIZE_WARNING: &str = "DPCT1049";

#[derive(Clone)]
pub struct Verdict {
    pub listed: ListedLaunch,
    pub key: SiteKey,
    /// For a call of a wrapper, the launch inside the wrapper.
    pub wrapped: Option<Span>,
    /// It is worked out only where a DPCT1049 comment may rest on it.
    pub fits_every_intel_profile: bool,
    /// Why its size is unknown.
    pub cause: Option<Cause>,
    /// What we failed to see, where that leaves open whether it fits.
    pub hidden_size: Option<Cause>,
    pub unread: Option<Unread>,
    pub standing: Standing,
    pub basis: Basis,
    kernel_names: Vec<&'static str>,
}

movable!(Verdict {
    listed, key, wrapped, cause, hidden_size, unread;
    fits_every_intel_profile, standing, basis, kernel_names
});

/// What a verdict rests on. Where several runs saw one launch, only those with the best basis count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// The tokens alone.
    Unparsed,
    Unreached,
    Reached,
}

impl Verdict {
    /// Takes in what another run found of the same launch.
    pub fn merge(&mut self, other: Self) {
        if other.basis != self.basis {
            return if other.basis > self.basis {
                *self = other
            };
        }
        let (own, its) = (&mut self.listed, other.listed);
        let width =
            |group: &WorkGroup, cause: Option<Cause>| (group.max.unwrap_or(u64::MAX), Reverse(cause.map(precedence)));
        let is_wider = width(&its.work_group, other.cause) > width(&own.work_group, self.cause);
        let shapes = own.work_group.shapes.take().zip(its.work_group.shapes.clone());
        let shapes = shapes.map(|(a, b)| distinct([a, b].concat()));
        let min = own.work_group.min.min(its.work_group.min);
        if is_wider {
            (own.work_group, own.trail, self.cause) = (its.work_group, its.trail, other.cause);
        }
        (own.work_group.min, own.work_group.shapes) = (min, shapes.filter(|shapes| shapes.len() <= LISTED_SHAPES));
        own.fits.iter_mut().zip(its.fits).for_each(|((_, own), (_, its))| *own = its.max(*own));
        self.kernel_names = distinct([&self.kernel_names[..], &other.kernel_names].concat());
        own.kernel = only_name(&self.kernel_names);
        own.kernel_unread = own.kernel_unread.take().or(its.kernel_unread);
        self.unread = self.unread.or(other.unread);
        self.hidden_size = self.hidden_size.or(other.hidden_size);
        self.fits_every_intel_profile &= other.fits_every_intel_profile;
        self.standing = self.standing.max(other.standing);
    }
}

fn only_name(names: &[&str]) -> Option<String> {
    names.first().filter(|_| names.len() == 1).map(|&name| name.to_owned())
}

/// What the user can mend is named first, and input last.
fn precedence(cause: Cause) -> (bool, bool) {
    (!matches!(cause.reason, Reason::Undefined(_)), cause.reason.is_input())
}

impl Facts {
    pub fn verdict(&self, launch: &Launch, targets: &Targets, sources: &Sources) -> Verdict {
        self.case_work.set(0);
        let mut constants = FxHashSet::default();
        let adds_a_size = |instance: &&Instance| {
            let shape = instance.block.axes.map(|axis| self.terms.value(axis));
            let is_everywhere = !shape.contains(&None) && self.queries(instance).is_empty();
            !(is_everywhere && constants.contains(&shape))
                && self.is_reachable(instance)
                && (!is_everywhere || constants.insert(shape))
        };
        let mut instances: Vec<&Instance> = launch.instances.iter().filter(adds_a_size).collect();
        let unconditional: Vec<Instance>;
        let is_reached = !instances.is_empty() && launch.standing != Standing::Dead;
        if instances.is_empty() {
            unconditional = launch
                .instances
                .iter()
                .map(|instance| Instance::new(instance.grid.clone(), instance.block.clone()))
                .collect();
            instances = unconditional.iter().collect();
        }
        let cases_on = |device: &Device| -> Vec<(usize, Case)> {
            instances
                .iter()
                .enumerate()
                .flat_map(|(index, instance)| {
                    self.block_cases(instance, device).to_vec().into_iter().map(move |case| (index, case))
                })
                .collect()
        };
        let fit_on = |device: &Device, cases: &[(usize, Case)]| {
            let fit = |(index, case): &(usize, Case)| match case.product.high > device.max_work_group_size.into() {
                false => Fit::Fits,
                true if launch.api == Api::OpenMp => Fit::Fits,
                true if case.is_witnessed || self.is_admitted(instances[*index], case) => Fit::TooLarge,
                true => Fit::Unknown,
            };
            cases.iter().map(fit).max().unwrap_or(Fit::Fits)
        };
        let (mut cases, mut fits) = (Vec::new(), Vec::new());
        for (_, device) in targets.of(launch.api) {
            let own = cases_on(device);
            fits.push((device.name.clone(), fit_on(device, &own)));
            cases.extend(own);
        }
        static INTEL: LazyLock<Vec<Device>> =
            LazyLock::new(|| built_in().into_iter().filter(|device| device.vendor == Vendor::Intel).collect());
        let fits_every_intel_profile = launch.api == Api::Sycl
            && sources.text(launch.key.1.file).contains(DPCT_SIZE_WARNING)
            && INTEL.iter().all(|device| fit_on(device, &cases_on(device)) == Fit::Fits);

        // One value that wraps to billions says nothing of a case beside it that has no bound.
        let has_no_bound = |case: &Case| case.product.high >= UNBOUNDED && !case.is_exact();
        let largest = cases.iter().rev().max_by_key(|(_, case)| (has_no_bound(case), case.product.high));
        let widest = largest.map_or(instances[0], |&(index, _)| instances[index]);
        let is_bounded = largest.is_some_and(|(_, case)| !has_no_bound(case));
        let causes = if is_bounded || cases.is_empty() { Vec::new() } else { self.causes_of(&widest.block.axes) };
        let cause = causes.into_iter().min_by_key(|&cause| precedence(cause));
        let number = |value: i128| u64::try_from(value.max(0)).unwrap_or(u64::MAX);
        let shape =
            |(_, case): &(usize, Case)| case.is_exact().then(|| [0, 1, 2].map(|axis| number(case.factors[axis].low)));
        let shapes = cases
            .iter()
            .map(shape)
            .collect::<Option<Vec<_>>>()
            .map(distinct)
            .filter(|shapes| (1..=LISTED_SHAPES).contains(&shapes.len()) && launch.api != Api::OpenMp);
        let work_group = WorkGroup {
            min: if launch.api == Api::OpenMp {
                1
            } else {
                cases.iter().map(|(_, case)| number(case.product.low)).min().unwrap_or(0)
            },
            max: largest.filter(|_| is_bounded).map(|(_, case)| number(case.product.high)),
            shapes,
            unknown: (!is_bounded).then(|| match cause {
                Some(Cause { reason: Reason::Unused(_), .. }) if launch.standing == Standing::Dead => {
                    "no run was found that reaches it".to_owned()
                }
                Some(cause) => cause.describe(sources),
                None if cases.is_empty() => "no run on these devices reaches it".to_owned(),
                None => "its arithmetic may wrap".to_owned(),
            }),
        };
        let smallest_limit = targets.of(launch.api).map(|(_, device)| device.max_work_group_size).min().unwrap_or(0);
        let may_not_fit = |(_, case): &&(usize, Case)| case.product.high > smallest_limit.into() && !case.is_witnessed;
        let is_open = !is_bounded || fits.iter().any(|(_, fit)| *fit == Fit::Unknown);
        let open_instances = distinct(cases.iter().filter(|_| is_open).filter(may_not_fit).map(|&(index, _)| index));
        let out_of_work = Cause { reason: Reason::Limit(Limit::SizeWork), span: launch.span };
        let hidden_size = cause
            .into_iter()
            .chain(open_instances.into_iter().flat_map(|index| self.causes_of(&instances[index].block.axes)))
            .chain(cases.iter().filter(may_not_fit).find(|(_, case)| case.is_rough).map(|_| out_of_work))
            .find(|cause| cause.reason.is_want_of_sight());
        let unread = launch.unread();
        let names = distinct(launch.instances.iter().filter_map(|instance| Some(instance.kernel_name?.as_str())));
        let basis = match cause {
            Some(Cause { reason: Reason::Unparsed, span }) if span == launch.span => Basis::Unparsed,
            // A run that only other devices can make says nothing of the size on these.
            _ if is_reached && !cases.is_empty() => Basis::Reached,
            _ => Basis::Unreached,
        };
        let submission = widest.submission.iter().filter(|call| !call.span.contains(launch.span));
        let listed = ListedLaunch {
            span: launch.span,
            api: launch.api,
            kernel: only_name(&names),
            function: launch.function.to_string(),
            work_group,
            kernel_unread: unread.map(|unread| unread.describe(sources)),
            fits,
            shrink: None,
            trail: widest.block.trail.iter().chain(submission).cloned().collect(),
        };
        Verdict {
            listed,
            key: launch.key,
            wrapped: launch.wrapped,
            basis,
            kernel_names: names,
            fits_every_intel_profile,
            cause,
            hidden_size,
            unread,
            standing: launch.standing,
        }
    }
}
