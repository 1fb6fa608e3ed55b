//! A smaller budget may only widen a result, and what is kept from an earlier check may change none.

use std::path::{Path, PathBuf};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Advice, Effort, Memory, Request, check};
use crate::devices::{Targets, built_in};
use crate::project::Build;
use crate::report::{ListedLaunch, Report, RuleInfo, WorkGroup};
use crate::source::{Sources, list_sources, read_text};

fn checked(
    sources: &Sources,
    file: &Path,
    effort: Effort,
    rules: &[&'static RuleInfo],
    memory: Option<&Memory>,
) -> Report {
    let request = Request {
        pairs: &Default::default(),
        paths: &[file.to_owned()],
        targets: &Targets { devices: built_in(), named: true, large_inputs: false },
        build: &Build::default(),
        rules,
        is_excluded: &|_| false,
        progress: &|_, _| {},
        is_cancelled: &|| false,
        memory,
        setting_of: &|_| None,
        effort,
        advice: Advice::LeftOut,
    };
    let report = check(sources, &request);
    assert!(report.skipped.is_empty(), "{file:?} with {effort:?}");
    report
}

fn launches(sources: &Sources, file: &Path, one_part_in: usize) -> Vec<ListedLaunch> {
    checked(sources, file, Effort { one_part_in }, &[], None).launches
}

/// Each with a path that makes it a project of its own, away from its neighbours.
fn fixtures() -> impl Iterator<Item = (PathBuf, String)> {
    list_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).files.into_iter().map(|fixture| {
        let alone = Path::new("/launchlint-fixtures").join(fixture.name.file_name().unwrap());
        (alone, read_text(&fixture.name).unwrap())
    })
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
    for (alone, text) in fixtures() {
        let sources = Sources::new();
        sources.overlay(&alone, text);
        let full = launches(&sources, &alone, 1);
        for one_part_in in [8, 64, 512, 4096, 32768] {
            let reduced = launches(&sources, &alone, one_part_in);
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

fn edited(text: &str, random: &mut TestRng) -> String {
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    let [at, other] = [(); 2].map(|()| random.random_range(0..lines.len()));
    match random.random_range(0..6) {
        0 => lines[at].insert(0, ' '),
        1 => lines.insert(at, "\n".to_owned()),
        2 => lines.insert(at, lines[other].clone()),
        3 => lines[at] = "\n".to_owned(),
        _ => lines[at] = lines[at].replace('2', "4").replace("= 1", "= 21"),
    }
    lines.concat()
}

#[test]
fn a_check_after_an_edit_gives_what_a_fresh_one_does() {
    let (rules, mut random) = (Vec::from_iter(crate::rules::all()), TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let (mut runs, mut made_again) = (0, 0);
    for (alone, mut text) in fixtures().filter(|(_, text)| !text.is_empty()) {
        let (mut sources, memory) = (Sources::new(), Memory::default());
        let mut first_runs = None;
        for _ in 0..text.lines().count().div_ceil(10) + 1 {
            memory.note(&sources.revise(&[(&alone, &text)]), &sources);
            let [again, fresh] = [Some(&memory), None].map(|memory| {
                let Report { findings, launches, remarks, .. } =
                    checked(&sources, &alone, Effort::FULL, &rules, memory);
                let findings =
                    findings.into_iter().map(|it| (it.rule.name, it.message, it.help, it.place, it.labels, it.fix));
                format!("{:?} {launches:?} {remarks:?}", Vec::from_iter(findings))
            });
            assert!(again == fresh, "{alone:?} as\n{text}\ngives {again}\nand not {fresh}");
            match first_runs {
                Some(first) => (runs, made_again) = (runs + first, made_again + memory.work().runs),
                None => first_runs = Some(memory.work().runs),
            }
            text = edited(&text, &mut random);
        }
    }
    assert!(made_again * 2 < runs, "{made_again} of {runs} runs were made again");
}
