//! Holds the sizes that ran against their bounds, and cuts a failure down to the steps that cause it.

use std::fmt;

use crate::bounds::Bounds;
use crate::native::{self, Language, SizesByLine};
use crate::program::Program;

pub struct Verdict {
    /// Only those that ran.
    pub launches: usize,
    pub bounded: usize,
    pub failure: Option<Failure>,
}

pub struct Failure {
    program: Program,
    line: u64,
    size: u64,
    bound: String,
}

pub fn judge(language: Language, programs: &[Program]) -> Vec<Verdict> {
    programs.iter().zip(native::run(language, programs)).map(|(program, sizes)| verdict(program, &sizes)).collect()
}

fn verdict(program: &Program, sizes_by_line: &SizesByLine) -> Verdict {
    let bounds = Bounds::of(&program.to_string());
    let mut runs = sizes_by_line.iter().flat_map(|(&line, sizes)| sizes.iter().map(move |&size| (line, size)));
    let failure = |(line, size)| Failure { program: program.clone(), line, size, bound: bounds.describe(line) };
    Verdict {
        launches: sizes_by_line.len(),
        bounded: sizes_by_line.keys().filter(|&&line| bounds.has_maximum(line)).count(),
        failure: runs.find(|&(line, size)| !bounds.admits(line, size)).map(failure),
    }
}

pub fn shortest(failures: impl IntoIterator<Item = Failure>) -> Option<Failure> {
    failures.into_iter().min_by_key(|failure| failure.program.to_string().len())
}

impl Failure {
    /// Each smaller program is compiled and run again, so the size that is printed is one that it launches.
    pub fn shrink(self, language: Language) -> Self {
        let verdicts = judge(language, &self.program.with_one_step_less());
        let smaller = shortest(verdicts.into_iter().filter_map(|verdict| verdict.failure));
        smaller.map_or(self, |smaller| smaller.shrink(language))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (number, text) in (1..).zip(self.program.to_string().lines()) {
            let mark = if number == self.line { format!("  // runs: {}", self.size) } else { String::new() };
            writeln!(out, "{text}{mark}")?;
        }
        write!(out, "\nLine {} launches {} work-items, but launchlint gives {}", self.line, self.size, self.bound)
    }
}
