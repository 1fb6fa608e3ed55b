//! From paths to a report: finds the projects, analyses them in parallel, and puts the results in a fixed order.

mod folder;
mod harvest;
mod memory;
mod remarks;
mod request;
mod scope;
mod spelled;
mod starts;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use litemap::LiteMap;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use rustc_hash::FxHashMap;

pub use crate::analysis::Effort;
pub use memory::Memory;
pub use request::{Advice, Request, SettingOf};

use crate::compare::Pairing;
use crate::facts::{Gap, Verdict};
use crate::limits::front_end::{BATCH_FILES, STACK_BYTES};
use crate::order::Order;
use crate::parallel;
use crate::project::Project;
use crate::report::{Finding, ListedLaunch, Report};
use crate::rules;
use crate::semantics::Library;
use crate::source::{FileId, Sources};
use folder::Purpose;
use harvest::Harvest;
use scope::Scope;

pub fn check(sources: &Sources, request: &Request) -> Report {
    with_deep_stacks(|| {
        let (harvest, files) = harvest(sources, request, request.paths, Purpose::Check);
        report(sources, request, harvest, files)
    })
}

/// The request's two paths are the original and its port.
pub fn compare(sources: &Sources, request: &Request) -> Report {
    with_deep_stacks(|| {
        // The port is checked too, so that the run can say whether it has faults of its own.
        let [(mut original, mut files), (mut port, port_files)] =
            [(0, &[][..]), (1, request.rules)].map(|(side, rules)| {
                let paths = request.paths.get(side..=side).unwrap_or_default();
                harvest(sources, &Request { rules, advice: Advice::LeftOut, ..*request }, paths, Purpose::Compare)
            });
        let [originals, ports] = [&mut original, &mut port].map(|harvest| harvest.take_sides(sources));
        let pairing = Pairing::new(sources, &originals, &ports, request.pairs);
        let (findings, mut comparison) = rules::check_pairing(&pairing, request.rules);
        comparison.port_findings = std::mem::take(&mut port.findings);
        harvest::keep_worst_of_each_cause(&mut comparison.port_findings, sources);
        files.extend(port_files);
        let harvest = Harvest { findings, ..original.merge(port) };
        Report { comparison: Some(comparison), ..report(sources, &Request { rules: &[], ..*request }, harvest, files) }
    })
}

/// The threads last from one check to the next, with the parses that each has cached.
fn with_deep_stacks<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<Option<ThreadPool>> =
        LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().ok());
    match &*POOL {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// A thread that waits for help with its batch starts no other, so that memory holds one batch for each thread.
fn one_per_thread(
    batches: &[&[FileId]],
    request: &Request,
    analyse: impl Fn(&[FileId]) -> Harvest + Sync,
) -> Vec<Harvest> {
    let next = AtomicUsize::new(0);
    let work = |_: &()| {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        let wanted = positions.take_while(|&position| position < batches.len() && !(request.is_cancelled)());
        wanted.map(|position| (position, analyse(batches[position]))).collect::<Vec<_>>()
    };
    let mut harvests =
        Vec::from_iter(parallel::map(&vec![(); rayon_core::current_num_threads()], work).into_iter().flatten());
    harvests.order_by(|&(position, _)| position);
    harvests.into_iter().map(|(_, harvest)| harvest).collect()
}

/// What lies in some paths, and the files checked there.
fn harvest(sources: &Sources, request: &Request, paths: &[PathBuf], purpose: Purpose) -> (Harvest, Vec<FileId>) {
    let mut scope = Scope::new(sources, request, paths);
    let mut harvest = Harvest { skipped: std::mem::take(&mut scope.skipped), ..Harvest::default() };
    let library = Library::new(sources.command_line());
    for members in std::mem::take(&mut scope.projects).iter().take_while(|_| !(request.is_cancelled)()) {
        let memory = request.memory.map(|memory| memory.of_project(&members.root));
        let cache = memory.as_ref().map_or_else(Arc::default, |memory| Arc::clone(&memory.cache));
        let mut project = Project::new(sources, request.build, &members.root, &members.files, cache);
        if let Some(named) = &members.named {
            project.focus_on(named);
        }
        scope.add_included(&project, request, members);
        let is_reported = |finding: &Finding| scope.reports(finding, sources, request);
        let kept = memory.as_ref().map(|memory| &memory.runs).inspect(|kept| kept.revise(&project.revise()));
        let mut folders: LiteMap<&Path, Vec<FileId>> = LiteMap::new_vec();
        for file in project.starting_points() {
            folders.entry(sources.path(file).parent().unwrap_or(&members.root)).or_default().push(file);
        }
        let batches: Vec<&[FileId]> = folders.values().flat_map(|files| files.chunks(BATCH_FILES)).collect();
        let done = AtomicUsize::new(0);
        let analyse = |files: &[FileId]| {
            let harvest = folder::analyse(&project, &library, request, files, purpose, kept, &is_reported);
            (request.progress)(done.fetch_add(1, Ordering::Relaxed) + 1, batches.len());
            harvest
        };
        harvest = one_per_thread(&batches, request, analyse).into_iter().fold(harvest, Harvest::merge);
        if let Some(kept) = kept.filter(|_| !(request.is_cancelled)()) {
            kept.drop_unused();
        }
    }
    harvest.list_left_out(sources, request.targets);
    harvest.launches.retain(|launch| scope.holds(launch.verdict.listed.span.file));
    harvest.merge_launches();
    harvest.drop_unreached_twins();
    harvest.settle_unlaunched();
    harvest.findings.retain(|finding| scope.reports(finding, sources, request));
    let files = scope.checked_files(sources, &mut harvest.skipped);
    (harvest, files)
}

fn report(sources: &Sources, request: &Request, harvest: Harvest, files: Vec<FileId>) -> Report {
    let Harvest { mut findings, launches, mut skipped, .. } = harvest;
    let database = remarks::unused_database(sources, request.build, &launches);
    let (mut verdicts, hints): (Vec<_>, Vec<_>) =
        launches.into_iter().map(|launch| (launch.verdict, [launch.size_hint, launch.kernel_hint])).unzip();
    verdicts.order_by(|verdict| (sources.order(verdict.listed.span), sources.order(verdict.key.1)));
    let mut by_file: FxHashMap<FileId, Vec<&Verdict>> = FxHashMap::default();
    findings.extend(verdicts.iter().flat_map(|verdict| rules::check_listed(sources, verdict, request.rules)));
    let built = verdicts.iter().filter(|verdict| verdict.unread.is_none_or(|unread| unread.gap != Gap::NeverBuilt));
    built.for_each(|verdict| by_file.entry(verdict.key.1.file).or_default().push(verdict));
    findings.extend(
        files
            .iter()
            .filter_map(|file| Some(rules::check_files(sources, *file, by_file.get(file)?, request.rules)))
            .flatten(),
    );

    harvest::keep_worst_of_each_cause(&mut findings, sources);
    skipped.order_with(|a, b| (&a.path, b.fails_run, &a.reason).cmp(&(&b.path, a.fails_run, &b.reason)));
    skipped.dedup_by(|a, b| a.path == b.path);
    let mut remarks = remarks::remarks(sources, hints.into_iter().flatten().flatten().collect(), request.setting_of);
    remarks.extend(database);
    let mut launches = Vec::from_iter(verdicts.into_iter().map(|verdict| verdict.listed));
    note_shrinking(&mut launches, &findings);
    Report { findings, launches, skipped, remarks, files, comparison: None }
}

/// A launch can shrink if it can for each of its findings.
fn note_shrinking(launches: &mut [ListedLaunch], findings: &[Finding]) {
    for (place, shrink) in findings.iter().filter_map(|it| Some((it.place.span, it.shrink.as_ref()?))) {
        let around = launches.iter_mut().filter(|launch| launch.span.contains(place));
        if let Some(launch) = around.min_by_key(|launch| launch.span.range().len())
            && launch.shrink.as_ref().is_none_or(|known| known.answer < shrink.answer)
        {
            launch.shrink = Some(shrink.clone());
        }
    }
}

#[cfg(test)]
mod tests;
