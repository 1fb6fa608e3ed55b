//! Analyses the launches that are spelled in one folder. Its parsed files are dropped when it is done.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::prelude::*;

use super::Request;
use super::remarks::{self, Hint};
use super::starts::{Starts, roots};
use crate::analysis::{self, Kernels};
use crate::compare::Side;
use crate::facts::{Facts, Gap, Standing, Unread, Verdict};
use crate::project::{Decl, Program, Project};
use crate::report::{Api, Finding, Severity, Skipped};
use crate::rules::{self, Context};
use crate::source::{FileId, Sources};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Check,
    Compare,
}

#[derive(Default)]
pub struct Harvest {
    pub findings: Vec<Finding>,
    pub verdicts: Vec<Verdict>,
    pub hints: Vec<Hint>,
    pub sides: Vec<Side>,
    pub skipped: Vec<Skipped>,
}

impl Harvest {
    pub fn merge(mut self, other: Self) -> Self {
        self.findings.extend(other.findings);
        self.verdicts.extend(other.verdicts);
        self.hints.extend(other.hints);
        self.sides.extend(other.sides);
        self.skipped.extend(other.skipped);
        self
    }
}

/// A panic is a bug of ours. It costs the one file, and the run goes on.
fn guarded(sources: &Sources, file: FileId, work: impl FnOnce() -> Harvest) -> Harvest {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let reason = "launchlint failed on this file, which is a bug: please report it".to_owned();
        Harvest {
            skipped: vec![Skipped { path: sources.path(file).to_owned(), reason, fails_run: true }],
            ..Harvest::default()
        }
    })
}

pub fn analyse(project: &Project, request: &Request, files: &[FileId], purpose: Purpose) -> Harvest {
    let (sources, program) = (project.sources, Program::new(project));
    let roots: Vec<Vec<FileId>> = files.iter().map(|&file| roots(&program, file)).collect();
    let mut distinct = roots.concat();
    distinct.sort_by_cached_key(|&root| sources.path(root));
    distinct.dedup();
    let preprocess = |&root: &FileId| {
        let skip = |limit: crate::limits::Limit| Skipped {
            path: sources.path(root).to_owned(),
            reason: limit.to_string(),
            fails_run: false,
        };
        guarded(sources, root, || Harvest {
            skipped: program.try_units(root).err().map(skip).into_iter().collect(),
            ..Harvest::default()
        })
    };
    let mut harvests: Vec<Harvest> =
        distinct.par_iter().filter(|_| !(request.is_cancelled)()).map(preprocess).collect();

    let mut starts = Starts::default();
    for (&file, roots) in files.iter().zip(&roots).take_while(|_| !(request.is_cancelled)()) {
        harvests.push(guarded(sources, file, || {
            starts.add(&program, file, roots);
            Harvest::default()
        }));
    }
    let kernels = if purpose == Purpose::Compare { Kernels::Compare } else { Kernels::Run };
    let judge_item = |views: &Vec<Decl>| {
        guarded(sources, views[0].chunk().file, || {
            let mut harvest = judge(sources, request, &analysis::analyse(&program, views, kernels), purpose);
            soften_in_untaken_arms(&mut harvest.findings, views);
            harvest.hints = remarks::hints(sources, &harvest.verdicts, views[0].unit);
            harvest
        })
    };
    harvests.par_extend(starts.items.par_iter().filter(|_| !(request.is_cancelled)()).map(judge_item));
    harvests.par_extend(starts.never_built.par_iter().map(|(view, markers)| {
        guarded(sources, view.chunk().file, || {
            let mut facts = analysis::analyse(&program, &[*view], kernels);
            facts.launches.retain(|launch| markers.contains(&launch.marker) && launch.wrapped.is_none());
            only_listed(sources, request, facts)
        })
    }));
    for &(span, marker, site, unit) in &starts.strays {
        let facts = Facts::of_unread_launch(span, marker, analysis::api_of(site, unit));
        harvests.push(match unit.is_never_built {
            true => only_listed(sources, request, facts),
            false => {
                let harvest = judge(sources, request, &facts, purpose);
                Harvest { hints: remarks::hints(sources, &harvest.verdicts, unit), ..harvest }
            }
        });
    }
    harvests.into_iter().fold(Harvest::default(), Harvest::merge)
}

/// The build may never select an arm that these flags do not, so a fault there is not certain.
fn soften_in_untaken_arms(findings: &mut [Finding], views: &[Decl]) {
    let is_untaken = |span| views.iter().flat_map(|view| &view.unit.forced_arms).any(|arm| arm.region.contains(span));
    for finding in findings.iter_mut().filter(|finding| finding.spans().any(is_untaken)) {
        finding.severity = finding.severity.min(Severity::Warning);
    }
}

/// Code that no build has is listed, and draws nothing.
fn only_listed(sources: &Sources, request: &Request, mut facts: Facts) -> Harvest {
    for launch in &mut facts.launches {
        launch.standing = Standing::Dead;
        for instance in &mut launch.instances {
            (instance.kernel, instance.not_run) = (None, Unread { gap: Gap::NeverBuilt, span: launch.span });
        }
    }
    let verdicts = facts.launches.iter().map(|launch| facts.verdict(launch, request.targets, sources)).collect();
    Harvest { verdicts, ..Harvest::default() }
}

fn judge(sources: &Sources, request: &Request, facts: &Facts, purpose: Purpose) -> Harvest {
    let verdicts: Vec<Verdict> =
        facts.launches.iter().map(|launch| facts.verdict(launch, request.targets, sources)).collect();
    let mut harvest = Harvest::default();
    match purpose {
        Purpose::Check => {
            harvest.findings = rules::check_facts(
                Context { sources, targets: request.targets, facts, terms: &facts.terms, api: Api::Cuda },
                request.rules,
            )
        }
        Purpose::Compare => {
            let own = facts
                .launches
                .iter()
                .zip(&verdicts)
                .filter(|(launch, _)| launch.standing != Standing::Foreign && launch.api != Api::OpenMp);
            harvest.sides =
                own.map(|(launch, verdict)| Side::new(facts, launch, verdict.listed.clone(), sources)).collect();
        }
    }
    Harvest { verdicts, ..harvest }
}
