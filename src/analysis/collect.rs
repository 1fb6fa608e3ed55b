//! Gathers the observations of one item into its facts.

use super::Interpreter;
use super::climb::{Observation, SiteKey};
use super::launch::{Sighting, api_of};
use crate::domain::{Depends, Term};
use crate::facts::{Facts, Gap, Instance, Launch, Reason, Standing, Unread};
use crate::limits::Limit;
use crate::project::Decl;
use crate::source::Span;
use rustc_hash::FxHashMap;

impl<'a> Interpreter<'a> {
    pub(super) fn into_facts(mut self, views: &[Decl<'a>], observations: Vec<Observation<'a>>) -> Facts {
        let was_exhausted = self.is_exhausted();
        self.deadline = self.steps + Limit::AnalysisWork.value() / 4;
        let item = views[0];
        let is_foreign = super::names::is_foreign(item);
        let mut launches: Vec<Launch> = Vec::new();
        let mut positions: FxHashMap<(SiteKey, Option<Span>), usize> = FxHashMap::default();
        let mut sightings: Vec<(SiteKey, Sighting)> =
            observations.into_iter().filter_map(|each| Some((each.site?, each.launch?))).collect();
        let seen: rustc_hash::FxHashSet<SiteKey> = sightings.iter().map(|&(site, _)| site).collect();
        sightings.extend(self.unseen_sites(views, seen, was_exhausted));
        // A launch that runs under some view is not described by the views where it is dead.
        let live: rustc_hash::FxHashSet<SiteKey> =
            sightings.iter().filter(|(_, launch)| launch.standing == Standing::Judged).map(|&(site, _)| site).collect();
        sightings.retain(|(site, launch)| launch.standing == Standing::Judged || !live.contains(site));

        let mut repeats: FxHashMap<_, usize> = FxHashMap::default();
        for (site, Sighting { mut instance, api, call, standing, .. }) in sightings {
            // A constant size that is reached in many ways stands once more, for all the ways not kept.
            const MOST_REPEATS: usize = 8;
            if let ([Some(x), Some(y), Some(z)], None) =
                (instance.block.axes.map(|axis| self.terms.value(axis)), &instance.kernel)
            {
                let seen = repeats.entry((site, call.map(|(call, _)| call.span()), [x, y, z])).or_default();
                *seen += 1;
                match MOST_REPEATS.cmp(seen) {
                    std::cmp::Ordering::Less => continue,
                    std::cmp::Ordering::Equal => instance.conditions.clear(),
                    std::cmp::Ordering::Greater => {}
                }
            }
            let trails = self.settle(&instance.block.axes);
            instance.block.trail.extend(self.labels(trails));
            let guards: Vec<Term> = instance
                .conditions
                .iter()
                .copied()
                .filter(|&guard| {
                    self.terms.depends(guard).contains(Depends::DEFERRED)
                        && self.terms.share_symbols(guard, &instance.block.axes)
                })
                .collect();
            self.settle(&guards);
            let span = self.run.site_spans.get(&site).copied().unwrap_or(site.0);
            let standing = if is_foreign { Standing::Foreign } else { standing };
            if standing == Standing::Dead {
                (instance.kernel, instance.not_run) = (None, Unread { gap: Gap::Unreached, span });
            }
            let mut add = |call: Option<Span>, function, standing: Standing, instance| {
                let position = *positions.entry((site, call)).or_insert(launches.len());
                if position == launches.len() {
                    let (span, wrapped) = (call.unwrap_or(span), call.map(|_| span));
                    launches.push(Launch {
                        span,
                        marker: site.1,
                        api,
                        function,
                        wrapped,
                        standing,
                        instances: Vec::new(),
                    });
                }
                let launch = &mut launches[position];
                launch.standing = launch.standing.max(standing);
                launch.instances.push(instance);
            };
            match (self.run.wrappers.contains(&site), call) {
                (true, Some((call, function))) => {
                    add(None, item.name(), standing.min(Standing::JudgedAtCalls), instance.clone());
                    add(Some(call.outer_span()), function, standing, instance);
                }
                (true, None) => add(None, item.name(), standing.min(Standing::Unseen), instance),
                (false, _) => add(None, item.name(), standing, instance),
            }
        }
        for launch in &mut launches {
            let size = |instance: &Instance| instance.block.axes.map(|axis| self.terms.range(axis));
            let varies = launch.instances.windows(2).any(|pair| size(&pair[0]) != size(&pair[1]));
            launch.instances.iter_mut().for_each(|instance| instance.is_one_of_several = varies);
        }
        Facts { terms: self.terms, launches, function: item.name(), ..self.facts }
    }

    /// The launches that the tokens show and that no run reached.
    pub(super) fn unseen_sites(
        &mut self,
        views: &[Decl<'a>],
        mut seen: rustc_hash::FxHashSet<SiteKey>,
        was_exhausted: bool,
    ) -> Vec<(SiteKey, Sighting<'a>)> {
        let mut unseen = Vec::new();
        for (view, site) in views.iter().flat_map(|&view| view.sites().map(move |site| (view, site))) {
            let key = self.site_key(view, site);
            if !seen.insert(key) {
                continue;
            }
            let span = view.chunk().outer_span(site.tokens.clone());
            let reason = if was_exhausted {
                Reason::Limit(Limit::AnalysisWork)
            } else {
                self.run.limit_met.map_or(Reason::Unparsed, Reason::Limit)
            };
            let (instance, api) = (
                Instance::unknown(&mut self.terms, &mut self.facts.causes, crate::facts::Cause { reason, span }),
                api_of(site, view.unit),
            );
            self.run.site_spans.insert(key, span);
            unseen.push((
                key,
                Sighting {
                    instance,
                    api,
                    call: None,
                    needs_callers: false,
                    has_kernel: false,
                    standing: Standing::Unseen,
                },
            ));
        }
        unseen
    }
}
