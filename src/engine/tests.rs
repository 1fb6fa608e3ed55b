//! A smaller budget may only widen a result.

use std::path::{Path, PathBuf};

use super::{Advice, Effort, Request, check};
use crate::devices::{Targets, built_in};
use crate::project::Build;
use crate::report::{ListedLaunch, WorkGroup};
use crate::source::{Sources, list_sources};

fn launches(sources: &Sources, file: PathBuf, one_part_in: usize) -> Vec<ListedLaunch> {
    let request = Request {
        pairs: &Default::default(),
        paths: &[file],
        targets: &Targets { devices: built_in(), named: true, large_inputs: false },
        build: &Build::default(),
        rules: &[],
        is_excluded: &|_| false,
        progress: &|_, _| {},
        is_cancelled: &|| false,
        caches: None,
        setting_of: &|_| None,
        effort: Effort { one_part_in },
        advice: Advice::Given,
    };
    let report = check(sources, &request);
    assert!(report.skipped.is_empty(), "{:?} with 1/{one_part_in} of each budget", request.paths);
    report.launches
}

fn covers(wide: &WorkGroup, narrow: &WorkGroup) -> bool {
    let has_shapes =
        |wide: &Vec<_>| narrow.shapes.as_ref().is_some_and(|shapes| shapes.iter().all(|shape| wide.contains(shape)));
    wide.min <= narrow.min
        && wide.max.unwrap_or(u64::MAX) >= narrow.max.unwrap_or(u64::MAX)
        && wide.shapes.as_ref().is_none_or(has_shapes)
}

#[test]
fn every_fixture_only_widens_as_the_budgets_shrink() {
    let (mut faults, mut widened) = (Vec::new(), 0);
    for fixture in list_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).files {
        // Each is a project of its own, away from its neighbours.
        let (on_disk, sources) = (Sources::new(), Sources::new());
        let fixture = on_disk.listed(fixture);
        let alone = Path::new("/launchlint-budgets").join(on_disk.path(fixture).file_name().unwrap());
        sources.overlay(&alone, on_disk.text(fixture).to_owned());
        let full = launches(&sources, alone.clone(), 1);
        for one_part_in in [8, 64, 512, 4096, 32768] {
            let reduced = launches(&sources, alone.clone(), one_part_in);
            for launch in &full {
                let mut same = reduced.iter().filter(|other| other.span == launch.span).peekable();
                // A wrapper's call that is not reached leaves the wrapper's own launch unbounded.
                let holds = match same.peek() {
                    Some(_) => same.clone().any(|other| covers(&other.work_group, &launch.work_group)),
                    None => reduced.iter().any(|other| other.work_group.max.is_none()),
                };
                widened += usize::from(same.all(|other| other.work_group != launch.work_group));
                if !holds {
                    let got: Vec<_> = reduced
                        .iter()
                        .filter(|other| other.span == launch.span)
                        .map(|other| &other.work_group)
                        .collect();
                    faults.push(format!(
                        "{} at 1/{one_part_in}: {got:?} for {:?}",
                        sources.mention(launch.span),
                        launch.work_group
                    ));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(widened > 100, "only {widened} sizes changed, so the budgets were hardly met");
}
