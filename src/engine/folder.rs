//! Analyses the launches that are spelled in one folder. Its parsed files are dropped when it is done.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::harvest::{Harvest, Judged, keep_worst_of_each_cause};
use super::remarks;
use super::starts::{Starts, roots};
use super::{Advice, Request};
use crate::analysis::{self, Analysis, KeptRuns, Kernels};
use crate::compare::Side;
use crate::facts::{Facts, Gap, Instance, Launch, Reason, Standing, Unread};
use crate::limits::Limit;
use crate::order::Order;
use crate::parallel;
use crate::project::{Decl, Program, Project, Unit};
use crate::report::{Api, Finding, Severity, Skipped};
use crate::resize::{self, Checked};
use crate::rules::{self, Context};
use crate::semantics::{Library, Semantics, kernels_in};
use crate::source::{FileId, Sources};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Compare,
}

/// A panic is a bug of ours. It costs the one file, and the run goes on.
fn failed(sources: &Sources, file: FileId) -> Harvest {
    let reason = "launchlint failed on this file, which is a bug: please report it".to_owned();
    Harvest {
        skipped: vec![Skipped { path: sources.path(file).to_owned(), reason, fails_run: true }],
        ..Harvest::default()
    }
}

fn guarded(sources: &Sources, file: FileId, work: impl FnOnce() -> Harvest) -> Harvest {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| failed(sources, file))
}

pub fn analyse(
    project: &Project,
    library: &Library,
    request: &Request,
    files: &[FileId],
    purpose: Purpose,
    kept: Option<&KeptRuns<Harvest>>,
    is_reported: &(dyn Fn(&Finding) -> bool + Sync),
) -> Harvest {
    let (sources, program) = (project.sources, Program::new(project));
    let roots: Vec<Vec<FileId>> = files.iter().map(|&file| roots(&program, file)).collect();
    let mut distinct = roots.concat();
    distinct.order_by(|&root| sources.path(root));
    distinct.dedup();
    let preprocess = |&root: &FileId| {
        let skip =
            |limit: Limit| Skipped { path: sources.path(root).to_owned(), reason: limit.to_string(), fails_run: false };
        guarded(sources, root, || Harvest {
            skipped: program.try_units(root).err().map(skip).into_iter().collect(),
            ..Harvest::default()
        })
    };
    let mut harvests =
        parallel::map(&distinct, |root| if (request.is_cancelled)() { Harvest::default() } else { preprocess(root) });

    let mut starts = Starts::default();
    for (&file, roots) in files.iter().zip(&roots).take_while(|_| !(request.is_cancelled)()) {
        harvests.push(guarded(sources, file, || {
            starts.add(&program, file, roots);
            Harvest::default()
        }));
    }
    let kernels = if purpose == Purpose::Compare { Kernels::Compare } else { Kernels::Run };
    let semantics = Semantics::new(&program, library);
    let suspects = |facts: &Facts, instance: &Instance, api| {
        let (targets, witnesses) = (request.targets, &Default::default());
        rules::would_speak_of_input(Context { sources, targets, facts, terms: &facts.terms, witnesses, api }, instance)
    };
    let analysis = Analysis::new(&semantics, kernels, request.effort, request.is_cancelled).suspecting(&suspects);
    let judge = Judge { sources, semantics: &semantics, request, purpose };
    let gather = |all: Harvest, outcomes: Vec<Result<Harvest, FileId>>| {
        outcomes
            .into_iter()
            .map(|outcome| outcome.unwrap_or_else(|file| failed(sources, file)))
            .fold(all, Harvest::merge)
    };
    let mut harvest = harvests.into_iter().fold(Harvest::default(), Harvest::merge);
    let conclude = &|chain: &[Decl], facts: Facts| judge.run(chain, &facts);
    let outcomes = match kept {
        Some(kept) => analysis.launches_again(&starts.items, kept, conclude),
        None => analysis.launches(&starts.items, conclude),
    };
    harvest = gather(harvest, outcomes);
    for (view, keys) in &starts.never_built {
        let list = |_: &[Decl], mut facts: Facts| {
            facts.launches.retain(|launch| keys.contains(&launch.key));
            judge.only_listed(facts)
        };
        harvest = gather(harvest, analysis.launches(&[vec![*view]], &list));
    }
    for &(span, key, site, unit) in &starts.strays {
        let facts = Facts::of_unread_launch(span, key, analysis::api_of(site, unit), Reason::Unparsed);
        harvest = harvest.merge(if unit.is_never_built { judge.only_listed(facts) } else { judge.facts(&facts, unit) });
    }
    (harvest.spelled, harvest.sites) = (std::mem::take(&mut starts.spelled), starts.site_spans());
    if judge.runs_rules() {
        let read = std::mem::take(&mut harvest.kernels_read);
        starts.kernels.retain(|views| kernels_in(views[0]).iter().any(|kernel| !read.contains(kernel)));
        harvest = gather(harvest, analysis.unlaunched_kernels(&starts.kernels, &read, conclude));
        harvest.kernels_read = read;
    }
    harvest.merge_launches();
    // Advice is costly, so only the findings that will be shown get it.
    harvest.findings.retain(is_reported);
    keep_worst_of_each_cause(&mut harvest.findings, sources);
    let oversized = harvest.findings.iter().find(|it| it.excess.is_some() && request.advice == Advice::Given);
    if let Some(file) = oversized.map(|it| it.place.span.file) {
        match catch_unwind(AssertUnwindSafe(|| advice(&semantics, request, &harvest))) {
            Ok(advised) => advised.into_iter().for_each(|(position, finding)| harvest.findings[position] = finding),
            Err(_) => harvest = harvest.merge(failed(sources, file)),
        }
    }
    harvest
}

fn advice<'a>(semantics: &'a Semantics<'a>, request: &Request, harvest: &Harvest) -> Vec<(usize, Finding)> {
    let launches = &Vec::from_iter(harvest.launches.iter().map(|launch| &launch.verdict));
    let (sources, &Request { targets, effort, is_cancelled, .. }) = (semantics.program.project.sources, request);
    resize::advise(Checked { semantics, sources, targets, launches, findings: &harvest.findings, effort, is_cancelled })
}

struct Judge<'a> {
    sources: &'a Sources,
    semantics: &'a Semantics<'a>,
    request: &'a Request<'a>,
    purpose: Purpose,
}

impl Judge<'_> {
    /// A comparison checks its port, and not its original.
    fn runs_rules(&self) -> bool {
        self.purpose == Purpose::Check || !self.request.rules.is_empty()
    }

    /// `chain` has the functions that the run went through.
    fn run(&self, chain: &[Decl], facts: &Facts) -> Harvest {
        let mut harvest = self.facts(facts, chain[0].unit);
        let findings = harvest.findings.iter_mut().chain(harvest.unlaunched.iter_mut().map(|(_, finding)| finding));
        soften_in_untaken_arms(findings, chain);
        harvest
    }

    fn facts(&self, facts: &Facts, unit: &Unit) -> Harvest {
        let (sources, &Request { targets, rules, .. }) = (self.sources, self.request);
        let is_in_database = self.request.build.per_file.contains_key(sources.path(unit.root));
        let judged = |launch: &Launch| {
            let verdict = facts.verdict(launch, targets, sources);
            let is_compared = self.purpose == Purpose::Compare
                && !matches!(launch.standing, Standing::Foreign | Standing::JudgedAtCalls)
                && launch.api != Api::OpenMp;
            let side = is_compared.then(|| Side::new(facts, launch, verdict.listed.clone(), sources));
            let size_hint = remarks::size_hint(self.semantics, &verdict, unit);
            let kernel_hint = remarks::kernel_hint(self.semantics, &verdict, unit);
            Judged { size_hint, kernel_hint, side, verdict, is_in_database }
        };
        let mut harvest = Harvest { launches: facts.launches.iter().map(judged).collect(), ..Harvest::default() };
        if self.runs_rules() {
            let witnesses = &Default::default();
            let context = Context { sources, targets, facts, terms: &facts.terms, witnesses, api: Api::Cuda };
            (harvest.findings, harvest.kernels_read) =
                (rules::check_facts(context, rules), facts.kernels_read().collect());
            for loose in &facts.loose_kernels {
                let findings = rules::check_loose(context, loose, rules);
                match loose.unlaunched {
                    Some(kernel) => harvest.unlaunched.extend(findings.into_iter().map(|finding| (kernel, finding))),
                    None => harvest.findings.extend(findings),
                }
            }
        }
        harvest
    }

    /// Code that no build has is listed, and draws nothing.
    fn only_listed(&self, mut facts: Facts) -> Harvest {
        for launch in &mut facts.launches {
            launch.standing = Standing::Dead;
            for instance in &mut launch.instances {
                (instance.kernel, instance.not_run) = (None, Unread { gap: Gap::NeverBuilt, span: launch.span });
            }
        }
        let listed = |launch| Judged {
            verdict: facts.verdict(launch, self.request.targets, self.sources),
            size_hint: None,
            kernel_hint: None,
            side: None,
            is_in_database: false,
        };
        Harvest { launches: facts.launches.iter().map(listed).collect(), ..Harvest::default() }
    }
}

/// The build may never select an arm that these flags do not, so a fault there is not certain.
fn soften_in_untaken_arms<'f>(findings: impl Iterator<Item = &'f mut Finding>, chain: &[Decl]) {
    let is_untaken = |span| chain.iter().flat_map(|decl| &decl.unit.forced_arms).any(|arm| arm.region.contains(span));
    for finding in findings.filter(|finding| finding.spans().any(is_untaken)) {
        finding.severity = finding.severity.min(Severity::Warning);
    }
}
