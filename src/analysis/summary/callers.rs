//! Which functions are run next, and whether those are all that call one.

use rustc_hash::FxHashSet;

use super::job::{Goal, Open, Report, item_id};
use crate::analysis::Analysis;
use crate::facts::Reason;
use crate::limits::analysis::GLOBAL_HOPS;
use crate::project::{Decl, Views};
use crate::semantics::DeclKey;
use crate::syntax::ItemKind;

/// The code that may call a function.
#[derive(Default)]
pub(super) struct Callers<'a> {
    pub direct: Vec<Decl<'a>>,
    pub tables: Vec<Decl<'a>>,
    /// Why the project's own calls of it are not all among those.
    pub unseen: Option<Reason>,
}

impl Callers<'_> {
    pub fn hidden(callee: Decl) -> Self {
        Self { unseen: Some(Reason::HiddenCaller(callee.name())), ..Self::default() }
    }
}

impl<'a> Analysis<'a> {
    /// An experiment climbs from a launch to the users of its numbers by the ways that it knows, and by no others.
    pub(super) fn callers_on_route(&self, callee: &Open<'a>, goal: Goal) -> Option<Vec<Decl<'a>>> {
        let experiment = self.experiment.filter(|_| matches!(goal, Goal::Launches))?;
        let is_user = |(decl, _): &(Decl, usize)| experiment.users.iter().any(|user| user.is(*decl));
        let calls_it = |caller: &Decl<'a>| self.semantics.may_call(*caller, callee.job.root);
        (!callee.job.chain().iter().any(is_user)).then(|| experiment.route.iter().copied().filter(calls_it).collect())
    }

    pub(super) fn callers(&self, callee: Decl<'a>, goal: Goal) -> Callers<'a> {
        let (semantics, name, mut callers) = (self.semantics, callee.name(), Callers::default());
        // A search for writes takes a copy for one of the values that it finds.
        let mut is_lost =
            semantics.has_hidden_callers(callee) || matches!(goal, Goal::Launches) && semantics.copies(callee);
        // What is written is then unknown, whatever the callers in sight give.
        if is_lost && matches!(goal, Goal::Writes { .. }) {
            return Callers::hidden(callee);
        }
        // A writer is run as one unit sees it.
        let views = if matches!(goal, Goal::Writes { .. }) { Views::All } else { Views::Own };
        let mut waiting = vec![(callee, 0)];
        while let Some((named, hops)) = waiting.pop() {
            // A function's calls of itself are followed when another calls it.
            let users: Vec<Decl> = semantics.callers(named, views).into_iter().filter(|user| !user.is(named)).collect();
            // It lies in a table that can change, or that nothing here reads.
            is_lost |= hops > 0 && (users.is_empty() || hops > GLOBAL_HOPS || semantics.is_written(named));
            for user in users.into_iter().filter(|_| hops <= GLOBAL_HOPS) {
                if !semantics.keeps(user, named) {
                    callers.direct.push(user);
                } else if callers.tables.iter().all(|table| !table.is(user)) {
                    callers.tables.push(user);
                    waiting.push((user, hops + 1));
                }
            }
        }
        let mut seen = FxHashSet::default();
        callers.direct.retain(|&caller| seen.insert(DeclKey::from(caller)));
        // An explicit instantiation is no caller, but it tells the template's arguments where nothing else does.
        let is_instantiation = |caller: &Decl| caller.item().kind == ItemKind::Instantiation;
        let is_called = !callers.direct.iter().all(is_instantiation);
        if is_called {
            callers.direct.retain(|caller| !is_instantiation(caller));
        }
        callers.unseen = match () {
            () if is_lost => Some(Reason::HiddenCaller(name)),
            () if semantics.has_unlinked_callers(callee) => Some(Reason::UnlinkedCaller(name)),
            () if is_called || semantics.is_exported(callee) => None,
            () => semantics.has_left_out_callers(callee).then_some(Reason::LeftOutCaller(name)),
        };
        callers
    }

    /// Why a function may be called in other ways than its callers' runs showed.
    pub(super) fn reason_to_close(
        &self,
        callee: Decl<'a>,
        callers: &Callers<'a>,
        reports: &[&Report],
    ) -> Option<Reason> {
        let name = callee.name();
        let lost = |report: &&Report| {
            report
                .gave_up
                .map(Reason::Limit)
                .or_else(|| report.lost.iter().find(|(lost, _)| *lost == name).map(|&(_, reason)| reason))
        };
        let is_public = !callee.item().internal && !callee.has("inline") && !self.semantics.is_hidden(callee);
        let is_entered = || reports.iter().any(|report| report.entered.contains(&item_id(callee)));
        // A template is called with the arguments of its explicit instantiations, whose own runs stand for those calls.
        let is_instantiated =
            callers.direct.first().is_some_and(|caller| caller.item().kind == ItemKind::Instantiation);
        let unseen = callers.unseen.filter(|reason| !is_instantiated || matches!(reason, Reason::HiddenCaller(_)));
        reports.iter().find_map(lost).or(unseen).or_else(|| match () {
            () if is_public && self.semantics.is_exported(callee) => Some(Reason::EntryPoint(Some(name))),
            () if is_public && callers.direct.is_empty() => Some(Reason::NoCaller(name)),
            () if !is_entered() && self.semantics.may_be_called_by_base(callee) => Some(Reason::HiddenCaller(name)),
            // Those that have its name call something else.
            () if !is_entered() => Some(Reason::Unused(name)),
            () => None,
        })
    }
}
