//! Tries a plan: first both versions side by side, and then the rules on the edited one.

use rustc_hash::FxHashSet;

use super::plan::Plan;
use super::users::Users;
use super::{Case, Obstacle, Workshop};
use crate::analysis::{Amendment, Experiment, Reading};
use crate::devices::{Device, Targets};
use crate::domain::{Depends, Term};
use crate::facts::{Facts, Instance, Launch, Standing, UseKind};
use crate::limits::resize::EXPERIMENT_WORK;
use crate::project::Decl;
use crate::report::{Api, Finding, Severity};
use crate::rules::{self, Context};
use crate::source::{Sources, Span};
use crate::witness::versions::{self, Sameness};

/// What is known of a plan that changes no result.
#[derive(Clone)]
pub struct Passed {
    /// What the rules still find.
    left: Vec<Finding>,
    /// The places that need a changed number at compile time.
    pub constant_uses: Vec<Span>,
    pub nearer_limit: Option<GridLimit>,
}

/// An axis of the grid, and the most groups that some target takes along it.
type GridLimit = (char, u64);

impl Passed {
    pub fn leaves(&self, finding: &Finding) -> bool {
        let is_same_cause = |other: &Finding| other.cause == finding.cause || other.caller == finding.caller;
        self.left.iter().any(|other| other.fault() == finding.fault() && is_same_cause(other))
    }
}

/// What the runs of both versions showed.
#[derive(Default)]
struct Evidence {
    entered: FxHashSet<Span>,
    lambdas: Vec<Span>,
    constant_uses: Vec<Span>,
    compared: Vec<Span>,
    /// A buffer of one result for each group now has more of them, and its kernel does not reduce them.
    unreduced: Option<Span>,
    has_partials: bool,
    /// The host's uses whose values have grown, as the length of such a buffer does.
    grown: Vec<(Span, UseKind)>,
    nearer_limit: Option<GridLimit>,
}

impl Evidence {
    fn merge(mut self, other: Self) -> Self {
        self.entered.extend(other.entered);
        self.lambdas.extend(other.lambdas);
        self.constant_uses.extend(other.constant_uses);
        self.compared.extend(other.compared);
        self.grown.extend(other.grown);
        Self {
            unreduced: self.unreduced.or(other.unreduced),
            nearer_limit: self.nearer_limit.or(other.nearer_limit),
            has_partials: self.has_partials | other.has_partials,
            ..self
        }
    }
}

/// The target on which a query gives the largest groups, with the size of a sub-group there.
fn roomiest<'t>(targets: &'t Targets, facts: &Facts, instance: &Instance, api: Api) -> Option<(&'t Device, i64)> {
    let (_, device) = targets.of(api).max_by_key(|(_, device)| device.max_work_group_size.min(1024))?;
    let required = instance.kernel.as_ref()?.required_sub_group().and_then(|(size, _)| facts.terms.value(size));
    let usual = if api == Api::Cuda { 32 } else { device.sub_group_sizes.last().copied().unwrap_or(1) };
    Some((device, required.unwrap_or(usual.into()).clamp(1, 1024) as i64))
}

fn is_touched(facts: &Facts, instance: &Instance) -> bool {
    let bytes = instance.allocations().filter_map(|allocation| allocation.bytes);
    let given = [&instance.block.axes[..], &instance.grid.axes, &instance.arguments].concat();
    let is_changed = |term: Term| facts.terms.depends(term).contains(Depends::RESIZED);
    given.into_iter().chain(bytes).any(is_changed)
        || instance.kernel.as_ref().is_some_and(|kernel| kernel.ids_read.contains(Depends::RESIZED))
}

/// A limit on y or z that some input already passes, and that the edit brings nearer. No real input passes that on x.
fn nearer_limit(facts: &Facts, instance: &Instance, targets: &Targets, api: Api) -> Option<GridLimit> {
    [(1, 'y'), (2, 'z')].into_iter().find_map(|(axis, name)| {
        let count = Some(instance.grid.axes[axis]).filter(|&it| facts.terms.depends(it).contains(Depends::RESIZED))?;
        let most = targets.of(api).filter_map(|(_, device)| Some(device.max_group_counts?[axis])).min()?;
        let largest = facts.solver(&[count], &instance.conditions, None)?.range(count).high;
        (largest > most.into()).then_some((name, most))
    })
}

fn compare_launch(facts: &Facts, launch: &Launch, targets: &Targets, found: &mut Evidence) -> Result<(), Obstacle> {
    let touched = Vec::from_iter(launch.instances.iter().filter(|it| is_touched(facts, it) && facts.is_reachable(it)));
    if let Some(unread) = launch.unread().filter(|_| !touched.is_empty()) {
        return Err(Obstacle::Unread(unread));
    }
    if let Some(instance) =
        touched.first().filter(|_| touched.iter().all(|it| it.kernel.is_none() && !it.is_read_elsewhere))
    {
        return Err(Obstacle::Unread(instance.not_run));
    }
    for instance in touched {
        let Some((kernel, (device, lanes))) =
            instance.kernel.as_ref().zip(roomiest(targets, facts, instance, launch.api))
        else {
            continue;
        };
        if facts.resizing.work.get() > EXPERIMENT_WORK {
            return Err(Obstacle::TooMuchWork);
        }
        match versions::compare(facts, instance, kernel, device, lanes) {
            Sameness::Same(partials) => {
                found.has_partials |= !partials.is_empty();
                found.unreduced = found.unreduced.or(partials.iter().find(|it| !it.is_read_back).map(|it| it.span));
                found.nearer_limit = found.nearer_limit.or_else(|| nearer_limit(facts, instance, targets, launch.api));
                found.compared.push(launch.span);
            }
            Sameness::Differs(changes) => return Err(Obstacle::Differs { launch: launch.span, changes }),
            Sameness::Unknown(doubt) => return Err(Obstacle::Doubt { launch: launch.span, doubt }),
        }
    }
    Ok(())
}

fn compare_run(facts: &Facts, targets: &Targets) -> Result<Evidence, Obstacle> {
    let (entered, constant_uses) = (facts.resizing.entered.clone(), facts.resizing.constant_uses.clone());
    let mut found = Evidence { entered, lambdas: facts.resizing.lambdas.clone(), constant_uses, ..Evidence::default() };
    for launch in facts.launches.iter().filter(|launch| launch.standing >= Standing::Unseen) {
        compare_launch(facts, launch, targets, &mut found)?;
    }
    for &used in &facts.resizing.uses {
        match targets.devices.last().and_then(|device| versions::values_of(facts, device, used)) {
            Some([before, after]) if after == before => {}
            Some([before, after]) if after > before => found.grown.push((used.span, used.kind)),
            _ => return Err(Obstacle::OtherUse(used.span)),
        }
    }
    Ok(found)
}

/// What every rule that is on by default finds, whichever of them the user has chosen.
fn findings_in(facts: &Facts, sources: &Sources, targets: &Targets) -> Vec<Finding> {
    let enabled = Vec::from_iter(rules::all().filter(|rule| rule.on_by_default));
    let witnesses = &Default::default();
    let context = Context { sources, targets, facts, terms: &facts.terms, witnesses, api: Api::Cuda };
    let mut findings = rules::check_facts(context, &enabled);
    findings.retain(|finding| finding.severity > Severity::Note);
    findings
}

impl<'a> Workshop<'a> {
    fn findings_under(&self, experiment: &Experiment, starts: &[Vec<Decl<'a>>]) -> Result<Vec<Finding>, Obstacle> {
        let (sources, targets) = (self.sources, self.targets);
        Ok(self.run(experiment, starts, &|facts| findings_in(facts, sources, targets))?.concat())
    }
}

impl<'a> Case<'a, '_> {
    pub(super) fn try_plan(&self, plan: &Plan) -> Result<Passed, Obstacle> {
        let places = plan.amendments.iter().map(|amendment| match *amendment {
            Amendment::Number(literal, _) => literal.span,
            Amendment::Clamp(span, _) => span,
        });
        let users = self.users_of_all(places)?;
        let (starts, route) = (self.starts_for(&users), [&self.route[..], &users.callers].concat());
        let both = Experiment {
            reading: Reading::Both,
            amendments: &plan.amendments,
            names: &users.names,
            users: &users.callers,
            route: &route,
        };
        let Evidence { constant_uses, nearer_limit, .. } = self.compare_versions(&both, &starts, &users)?;
        let edited = Experiment { reading: Reading::Edited, ..both };
        let left = self.shop.findings_under(&edited, &starts)?;
        let is_among = |finding: &Finding, all: &[Finding]| all.iter().any(|other| other.fault() == finding.fault());
        let mut new = Vec::from_iter(left.iter().filter(|finding| !is_among(finding, self.shop.findings)));
        // The check itself may have left out some rules or some folders.
        if !new.is_empty() {
            let before = self.shop.findings_under(&Experiment { amendments: &[], ..edited }, &starts)?;
            new.retain(|finding| !is_among(finding, &before));
        }
        match new.first() {
            Some(&finding) => Err(Obstacle::NewFinding(Box::new(finding.clone()))),
            None => Ok(Passed { left, constant_uses, nearer_limit }),
        }
    }

    fn compare_versions(
        &self,
        both: &Experiment,
        starts: &[Vec<Decl<'a>>],
        users: &Users<'a>,
    ) -> Result<Evidence, Obstacle> {
        let targets = self.shop.targets;
        let runs = self.shop.run(both, starts, &|facts| compare_run(facts, targets));
        let (mut found, mut obstacles) = (Evidence::default(), Vec::new());
        for run in runs? {
            match run {
                Ok(evidence) => found = found.merge(evidence),
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        if !obstacles.is_empty() {
            return Err(Obstacle::most_telling(obstacles));
        }
        if !found.compared.contains(&self.launch.listed.span) {
            return Err(Obstacle::NotRun);
        }
        let is_gathered = found.grown.iter().any(|&(_, kind)| kind == UseKind::Gathering);
        if let Some(span) = found.unreduced.filter(|_| !is_gathered) {
            return Err(Obstacle::Unreduced(span));
        }
        let unexplained = found.grown.first().map(|&(span, _)| span).filter(|_| !found.has_partials);
        let not_entered = users.functions.iter().find(|(function, _)| !found.entered.contains(&function.name_span()));
        let not_called = found.lambdas.iter().copied().find(|head| !found.entered.contains(head));
        match unexplained.or(not_entered.map(|&(_, mention)| mention)).or(not_called) {
            Some(span) => Err(Obstacle::OtherUse(span)),
            None => Ok(found),
        }
    }
}
