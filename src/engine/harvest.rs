//! What the runs give, once their terms are gone.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::remarks::Hint;
use super::spelled::Spelled;
use crate::compare::Side;
use crate::devices::Targets;
use crate::facts::{Basis, Facts, KernelId, Reason, SiteKey, Verdict};
use crate::order::Order;
use crate::report::{Finding, Skipped};
use crate::source::{FileId, Sources, Span, movable};

/// What is known of one launch.
#[derive(Clone)]
pub struct Judged {
    pub verdict: Verdict,
    pub size_hint: Option<Hint>,
    pub kernel_hint: Option<Hint>,
    pub side: Option<Side>,
    /// The compile database has a file through which it was read.
    pub is_in_database: bool,
}

movable!(Judged { verdict, size_hint, kernel_hint; side, is_in_database });

impl Judged {
    fn merge(&mut self, other: Self) {
        let Verdict { basis, cause, unread, .. } = self.verdict;
        self.is_in_database |= other.is_in_database;
        let its_basis = other.verdict.basis;
        self.verdict.merge(other.verdict);
        if self.verdict.cause != cause {
            self.size_hint = other.size_hint;
        }
        if self.verdict.unread != unread {
            self.kernel_hint = other.kernel_hint;
        }
        match (&mut self.side, other.side) {
            (Some(own), Some(its)) if its_basis == basis => own.merge(its),
            (own, its) if its_basis > basis => *own = its,
            _ => {}
        }
    }
}

#[derive(Clone, Default)]
pub struct Harvest {
    pub findings: Vec<Finding>,
    /// A launch may stand here once for each run that saw it.
    pub launches: Vec<Judged>,
    pub kernels_read: FxHashSet<KernelId>,
    /// The findings in kernels of which their own folder showed no launch.
    pub unlaunched: Vec<(KernelId, Finding)>,
    /// The launches that the text shows, and the places of those that some reading of it has.
    pub spelled: Vec<Spelled>,
    pub sites: Vec<Span>,
    pub skipped: Vec<Skipped>,
}

movable!(Harvest { findings, launches, kernels_read, unlaunched, spelled, sites; skipped });

impl Harvest {
    pub fn merge(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        self.launches.extend(other.launches);
        self.kernels_read.extend(other.kernels_read);
        self.unlaunched.extend(other.unlaunched);
        self.spelled.extend(other.spelled);
        self.sites.extend(other.sites);
        self.skipped.extend(other.skipped);
        self
    }

    /// Leaves each launch once.
    pub fn merge_launches(&mut self) {
        let mut positions = FxHashMap::<SiteKey, usize>::default();
        for launch in std::mem::take(&mut self.launches) {
            match positions.entry(launch.verdict.key) {
                Entry::Occupied(position) => self.launches[*position.get()].merge(launch),
                Entry::Vacant(position) => {
                    position.insert(self.launches.len());
                    self.launches.push(launch);
                }
            }
        }
    }

    /// A call of a wrapper that leads to one of its launches need not be listed for the others too.
    pub fn drop_unreached_twins(&mut self) {
        let call = |launch: &Judged| launch.verdict.wrapped.map(|_| launch.verdict.key.0);
        let is_reached = |launch: &&Judged| launch.verdict.basis == Basis::Reached;
        let reached: FxHashSet<Span> = self.launches.iter().filter(is_reached).filter_map(call).collect();
        self.launches.retain(|launch| is_reached(&launch) || call(launch).is_none_or(|call| !reached.contains(&call)));
    }

    /// Lists the launches that the text shows and no reading of it has.
    pub fn list_left_out(&mut self, sources: &Sources, targets: &Targets) {
        let mut sites = FxHashMap::<FileId, Vec<Span>>::default();
        let listed = self.launches.iter().map(|launch| launch.verdict.listed.span);
        self.sites.drain(..).chain(listed).for_each(|site| sites.entry(site.file).or_default().push(site));
        for Spelled { span, api, limit } in std::mem::take(&mut self.spelled) {
            let is_read = sites.get(&span.file).into_iter().flatten().any(|site| site.contains(span));
            if is_read || self.skipped.iter().any(|skipped| skipped.path == sources.path(span.file)) {
                continue;
            }
            let facts = Facts::of_unread_launch(span, (span, span), api, limit.map_or(Reason::LeftOut, Reason::Limit));
            self.launches.extend(facts.launches.iter().map(|launch| Judged {
                verdict: facts.verdict(launch, targets, sources),
                size_hint: Some(Hint::left_out(launch.key, limit)),
                kernel_hint: None,
                side: None,
                is_in_database: false,
            }));
        }
    }

    /// A kernel that some folder launches has been judged under that launch.
    pub fn settle_unlaunched(&mut self) {
        let unread = self.unlaunched.drain(..).filter(|(kernel, _)| !self.kernels_read.contains(kernel));
        self.findings.extend(unread.map(|(_, finding)| finding));
    }

    /// In source order. A call of a wrapper that has several ways to launch its kernel counts once.
    pub fn take_sides(&mut self, sources: &Sources) -> Vec<Side> {
        let side = |launch: &mut Judged| {
            let mut side = launch.side.take()?;
            (side.listed, side.hides_size) = (launch.verdict.listed.clone(), launch.verdict.hidden_size.is_some());
            Some(side)
        };
        let mut all = Vec::from_iter(self.launches.iter_mut().filter_map(side));
        all.order_by(|side| sources.order(side.listed.span));
        let mut sides = Vec::<Side>::new();
        for side in all {
            let is_twin = |last: &&mut Side| {
                last.listed.span == side.listed.span
                    && last.listed.kernel == side.listed.kernel
                    && last.listed.work_group == side.listed.work_group
            };
            match sides.last_mut().filter(is_twin) {
                Some(last) => last.merge(side),
                None => sides.push(side),
            }
        }
        sides
    }
}

/// A kernel's fault is met under each of its launches. Of each cause, the worst stands for them all.
pub fn keep_worst_of_each_cause(findings: &mut Vec<Finding>, sources: &Sources) {
    findings.order_by(|finding| {
        let labels: Vec<_> = finding.labels.iter().map(|label| sources.order(label.span)).collect();
        let badness = std::cmp::Reverse(finding.badness());
        (sources.order(finding.place.span), finding.rule.name, badness, labels, finding.message.clone())
    });
    let mut causes = FxHashSet::default();
    findings.retain(|finding| causes.insert((finding.fault(), finding.caller, finding.cause)));
}
