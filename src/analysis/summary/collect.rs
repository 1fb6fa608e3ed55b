//! Gathers the final observations of one run into its facts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::job::{Goal, Stage};
use super::sighting::{Sighting, api_of};
use super::task::{Observation, Seen};
use super::waves::Conclude;
use crate::analysis::Interpreter;
use crate::analysis::state::Deferred;
use crate::domain::{Depends, Term};
use crate::facts::{Cause, Facts, Gap, Instance, Launch, Reason, SiteKey, Standing, Unread};
use crate::limits::Limit;
use crate::limits::analysis::LIKE_INSTANCES;
use crate::project::Decl;
use crate::semantics::site_key;
use crate::syntax::{Site, SiteKind};

#[derive(Default)]
struct Launches {
    all: Vec<Launch>,
    positions: FxHashMap<SiteKey, usize>,
}

impl Launches {
    fn add(&mut self, mut launch: Launch) {
        let position = *self.positions.entry(launch.key).or_insert(self.all.len());
        match self.all.get_mut(position) {
            Some(known) => {
                known.standing = known.standing.max(launch.standing);
                known.instances.append(&mut launch.instances);
            }
            None => self.all.push(launch),
        }
    }
}

impl<'a> Interpreter<'a> {
    pub(super) fn conclude<T>(mut self, observations: Vec<Observation<'a>>, conclude: Conclude<T>) -> T {
        let gave_up = self.budget.limit_met(Limit::AnalysisWork);
        self.budget.renew();
        let mut launches = Launches::default();
        self.add_unseen_sites(&observations, gave_up, &mut launches);
        let mut repeats: FxHashMap<_, usize> = FxHashMap::default();
        for Observation { approach, seen, .. } in observations {
            let Seen::Launch(sighting) = seen else { continue };
            let standing = if approach.is_foreign { Standing::Foreign } else { sighting.standing(self.task.stage) };
            let Sighting { mut instance, api, call, .. } = *sighting;
            // A constant size that is reached in many ways stands once more, for all the ways not kept.
            if let ([Some(x), Some(y), Some(z)], None) =
                (instance.block.axes.map(|axis| self.terms.value(axis)), &instance.kernel)
            {
                let seen = repeats.entry((approach.site, call.map(|(call, _)| call.span()), [x, y, z])).or_default();
                *seen += 1;
                match LIKE_INSTANCES.cmp(seen) {
                    std::cmp::Ordering::Less => continue,
                    std::cmp::Ordering::Equal => instance.conditions.clear(),
                    std::cmp::Ordering::Greater => {}
                }
            }
            self.settle_size(&mut instance);
            let (key, span, function) = (approach.site, approach.span, approach.function);
            if standing == Standing::Dead && instance.kernel.is_none() {
                (instance.kernel, instance.not_run) = (None, Unread { gap: Gap::Unreached, span });
            }
            let own = |standing, instance| Launch {
                key,
                span,
                api,
                function,
                wrapped: None,
                standing,
                instances: vec![instance],
            };
            let is_wrapper = approach.is_wrapper;
            match call.filter(|_| is_wrapper) {
                Some((call, function)) => {
                    launches.add(own(standing.min(Standing::JudgedAtCalls), instance.clone()));
                    let call = call.outer_span();
                    launches.add(Launch {
                        key: (call, key.1),
                        span: call,
                        function,
                        wrapped: Some(span),
                        ..own(standing, instance)
                    });
                }
                None => launches.add(own(if is_wrapper { standing.min(Standing::Unseen) } else { standing }, instance)),
            }
        }
        for launch in &mut launches.all {
            let size = |instance: &Instance| instance.block.axes.map(|axis| self.terms.range(axis));
            let varies = launch.instances.windows(2).any(|pair| size(&pair[0]) != size(&pair[1]));
            let widths = launch
                .instances
                .iter()
                .filter_map(|instance| self.terms.value(instance.kernel.as_ref()?.required_sub_group()?.0));
            let offers_other_widths = widths.collect::<FxHashSet<_>>().len() > 1;
            for instance in &mut launch.instances {
                (instance.is_one_of_several, instance.offers_other_widths) = (varies, offers_other_widths);
            }
        }
        let chain: Vec<Decl> = self.task.chain.iter().map(|&(decl, _)| decl).collect();
        let subjects = self.task.chain.iter().take_while(|&&(_, level)| level == 1);
        let subjects =
            subjects.map(|(decl, _)| (decl.chunk().outer_span(decl.item().tokens.clone()), decl.name())).collect();
        let found =
            if gave_up.is_some() { Facts { causes: self.facts.causes, ..Facts::default() } } else { self.facts };
        conclude(&chain, Facts { terms: self.terms, launches: launches.all, subjects, ..found })
    }

    /// Works out the deferred symbols in a group's size, and in the guards on it.
    fn settle_size(&mut self, instance: &mut Instance) {
        let trails = self.settle(&instance.block.axes);
        instance.block.trail.extend(self.labels(trails));
        let is_written = |symbol: &Term| self.task.settled_stores.contains_key(symbol);
        instance.is_block_stored = self.deferred_symbols(&instance.block.axes).iter().any(is_written);
        instance.is_lowered_to_device = self.is_lowered_to_device(&instance.block.axes);
        instance.together = self.written_together(&instance.block.axes);
        let mut symbols = std::cell::LazyCell::new(|| self.terms.symbols(&instance.block.axes));
        let is_guard = |&guard: &Term| self.terms.depends(guard).contains(Depends::DEFERRED) && symbols.occur_in(guard);
        let guards: Vec<Term> = instance.conditions.iter().copied().filter(is_guard).collect();
        drop(symbols);
        self.settle(&guards);
        self.settle_handed_counts(instance);
    }

    /// A member of an entry point's argument is no open input for a grid either, if the project sets it.
    fn settle_handed_counts(&mut self, instance: &Instance) {
        let mut members = self.deferred_symbols(&instance.grid.axes);
        members.retain(|&member| self.facts.causes.get(member).is_some_and(|cause| cause.reason.is_input()));
        for member in members {
            let is_constructed = match self.unknowns.deferred(member) {
                Some(Deferred::Writes(_)) => true,
                Some(Deferred::Handed(_)) => false,
                Some(Deferred::Loop { .. }) | None => continue,
            };
            self.settle(&[member]);
            if let Some(&cause) = self.facts.causes.get(member).filter(|_| is_constructed) {
                self.facts.causes.insert(member, Cause { reason: Reason::Memory, ..cause });
            }
        }
    }

    /// `nd_range(simd, size)`, where the project has a function of that name.
    fn calls_own_function(&self, site: &Site) -> bool {
        let (root, name) = (self.task.job.root, site.marker);
        let is_own = |word| self.semantics.named(root.unit, word).iter().any(|decl| decl.is_function());
        site.kind == SiteKind::NdRange && root.chunk().is(name + 1, b'(') && root.chunk().word(name).is_some_and(is_own)
    }

    /// Lists the launches that the tokens show and that no run reached.
    fn add_unseen_sites(&mut self, observations: &[Observation<'a>], gave_up: Option<Limit>, launches: &mut Launches) {
        let (job, none) = (self.task.job, FxHashSet::default());
        let (seen, limit) = match (self.task.stage, job.goal) {
            (Stage::DeadCode { seen, limit_met }, _) => (seen, gave_up.or(*limit_met)),
            (_, Goal::Launches) if gave_up.is_some() && job.level == 1 => (&none, gave_up),
            _ => return,
        };
        let observed: FxHashSet<SiteKey> = observations.iter().map(|observation| observation.approach.site).collect();
        let builds_range = job.root.sites().any(|site| site.kind == SiteKind::NdRange);
        for site in job.root.sites().filter(|site| site.kind != SiteKind::Submit || !builds_range) {
            let (key, span) = (site_key(job.root.chunk(), site), job.root.chunk().outer_span(site.tokens.clone()));
            if seen.contains(&key) || observed.contains(&key) || self.calls_own_function(site) {
                continue;
            }
            let cause = Cause { reason: limit.map_or(Reason::Unparsed, Reason::Limit), span };
            let instances = vec![Instance::unknown(&mut self.terms, &mut self.facts.causes, cause)];
            let standing = if crate::semantics::is_foreign(job.root) { Standing::Foreign } else { Standing::Unseen };
            launches.add(Launch {
                key,
                span,
                api: api_of(site, job.root.unit),
                function: job.root.name(),
                wrapped: None,
                standing,
                instances,
            });
        }
    }
}
