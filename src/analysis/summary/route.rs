//! The way from the root to something that it observes, and the leads that the open ways become.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::job::{Edge, Lead, Stage, item_id};
use super::task::{Observation, Outlook, Seen};
use crate::analysis::Interpreter;
use crate::analysis::eval::{Frame, Role};
use crate::atom::Atom;
use crate::facts::{Reason, SiteKey};
use crate::limits::Limit;
use crate::limits::analysis::FORWARDING_OVERLOADS;
use crate::source::Span;

#[derive(Clone)]
pub struct Approach<'a> {
    pub site: SiteKey,
    pub span: Span,
    /// The function that holds the site.
    pub function: Atom,
    pub is_foreign: bool,
    /// A hash of the site, and of the calls of the functions that it has been followed from.
    pub route: u64,
    /// The lead that it continues.
    pub lead: Option<&'a Lead>,
    pub edges: Vec<Edge>,
    pub is_wrapper: bool,
}

impl Approach<'_> {
    pub fn of_initialiser(span: Span) -> Self {
        let (function, is_foreign, route, lead, edges, is_wrapper) = Default::default();
        Self { site: (span, span), span, function, is_foreign, route, lead, edges, is_wrapper }
    }
}

pub(super) fn hash(of: impl Hash) -> u64 {
    FxBuildHasher.hash_one(of)
}

impl<'a> Interpreter<'a> {
    /// How the run got to a site, if that is a way which it is to observe.
    pub(super) fn approach(&mut self, site: SiteKey, span: Span) -> Option<Approach<'a>> {
        let task = &self.task;
        let frames = || self.frames().filter(|frame| frame.role != Role::Helper);
        let own = frames().next().filter(|_| self.state.is_alive() && !self.is_on_device())?;
        let is_the_root = |frame: &Frame| frame.is_root() && frame.decl.is(task.job.root);
        let anchor = |span| self.semantics.program.project.sources.anchor(span);
        let (mut route, mut lead, mut edges) = (hash([site.0, site.1].map(anchor)), None, Vec::new());
        for (position, frame) in frames().enumerate().take_while(|_| task.job.level > 1) {
            if lead.is_some() && is_the_root(frame) {
                break;
            }
            let edge = frame.call.map(|call| (call.span(), frame.decl.name()));
            edges.extend(edge);
            // A lambda stands for its function once that has returned.
            let is_link = edge.is_some() || frames().skip(position + 1).all(|outer| !outer.decl.is(frame.decl));
            let link = (item_id(frame.decl), route);
            if is_link && !is_the_root(frame) && task.links.contains(&link) {
                lead = task.leads.get(&link).copied().or(lead);
                route = hash((route, edge.map(|(call, callee)| (anchor(call), callee))));
            }
        }
        if lead.is_none() && (task.job.level > 1 || !is_the_root(own)) {
            return None;
        }
        let is_wanted = match task.stage {
            Stage::First => true,
            Stage::DeadCode { seen, .. } => !seen.contains(&site),
            Stage::Closing { routes, .. } => routes.contains(&route),
        };
        let (function, is_foreign) = (own.decl.name(), crate::semantics::is_foreign(own.decl));
        let is_wrapper = lead.is_some_and(|lead| lead.is_wrapper);
        self.task.report.seen.insert(site);
        self.task.report.reached.extend(lead.map(Lead::link));
        is_wanted.then_some(Approach { site, span, function, is_foreign, route, lead, edges, is_wrapper })
    }

    /// One lead for each route. A route is left out if all that it saw, another saw as well.
    pub(super) fn leads(&self, open: Vec<Observation<'a>>) -> Vec<Lead> {
        let root = self.task.job.root;
        let (mut leads, mut positions, mut likenesses) =
            (Vec::<Lead>::new(), FxHashMap::default(), FxHashSet::default());
        for Observation { approach, seen, outlook, .. } in open {
            let likeness = match &seen {
                Seen::Launch(launch) => launch.likeness(approach.is_wrapper),
                Seen::Write(write) => hash((write.value.term, &write.conditions)),
                Seen::Nothing => approach.route,
            };
            let Approach { site, route, lead, edges, is_wrapper, .. } = approach;
            if !likenesses.insert((site, likeness)) && !positions.contains_key(&route) {
                continue;
            }
            let below = lead.map_or(&[][..], |lead| &lead.links);
            let overloads = below.iter().filter(|((_, name), _)| *name == root.name()).count();
            let end = match () {
                () if below.iter().any(|link| link.0 == item_id(root)) || overloads >= FORWARDING_OVERLOADS => {
                    Some(Reason::HiddenCaller(root.name()))
                }
                () if outlook == Outlook::Spent || self.task.job.level > Limit::CallerLevels.value() => {
                    Some(Reason::Limit(Limit::CallerLevels))
                }
                () => None,
            };
            let position = *positions.entry(route).or_insert(leads.len());
            if position == leads.len() {
                let links = below.iter().copied().chain([(item_id(root), route)]).collect();
                leads.push(Lead { site, links, edges: Vec::new(), is_wrapper, end });
            }
            let own = &mut leads[position];
            own.end = own.end.and(end);
            for edge in edges {
                own.edges.extend((!own.edges.contains(&edge)).then_some(edge));
            }
        }
        let mut counts: FxHashMap<SiteKey, usize> = FxHashMap::default();
        for lead in &mut leads {
            let count = counts.entry(lead.site).or_default();
            *count += 1;
            if *count > self.budget.scaled(Limit::Routes.value()) {
                lead.end.get_or_insert(Reason::Limit(Limit::Routes));
            }
        }
        leads
    }
}
