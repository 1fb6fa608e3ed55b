//! Generates small programs that compute sizes, runs them through the C or C++ compiler, and finds every real size
//! inside launchlint's bound. `SEED=n` gives other programs.

#![cfg(unix)]

mod bounds;
#[path = "../common/mod.rs"]
mod common;
mod features;
mod native;
mod objects;
mod program;
mod scalars;
mod verdict;

use common::Random;
use native::Language;
use program::Program;

#[test]
fn every_real_size_of_a_c_program_lies_within_its_bound() {
    compare(Language::C, scalars::program, 400);
}

#[test]
fn every_real_size_of_a_cpp_program_lies_within_its_bound() {
    compare(Language::Cpp, objects::program, 300);
}

fn compare(language: Language, generate: fn(&mut Random) -> Program, count: usize) {
    let seed = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = Random(seed);
    let programs: Vec<Program> = (0..count).map(|_| generate(&mut random)).collect();

    let verdicts = verdict::judge(language, &programs);
    let launches: usize = verdicts.iter().map(|verdict| verdict.launches).sum();
    let bounded: usize = verdicts.iter().map(|verdict| verdict.bounded).sum();
    let failures: Vec<_> = verdicts.into_iter().filter_map(|verdict| verdict.failure).collect();

    let (tally, broken) = (format!("SEED={seed}: {bounded} of {launches} launches are bounded"), failures.len());
    println!("{tally}");
    if let Some(failure) = verdict::shortest(failures) {
        panic!("{tally}, and {broken} of {count} programs break a bound, such as:\n\n{}\n", failure.shrink(language));
    }
    assert!(launches > count / 2, "{tally}, but a launch that never runs tests nothing");
    assert!(bounded > launches / 2, "{tally}, but an unknown size tests nothing");
}
