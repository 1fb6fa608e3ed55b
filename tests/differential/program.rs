//! A generated program, kept in pieces so that a failure can be made smaller.

use std::fmt;

#[derive(Clone)]
pub struct Program {
    /// The lines above `run`.
    pub definitions: String,
    pub locals: Vec<String>,
    /// Any of these can be left out, and the rest still compiles and has no undefined behaviour.
    pub steps: Vec<String>,
}

impl Program {
    pub fn with_one_step_less(&self) -> Vec<Self> {
        let without = |step| {
            let mut program = self.clone();
            program.steps.remove(step);
            program
        };
        (0..self.steps.len()).map(without).collect()
    }
}

impl fmt::Display for Program {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}void run(int n, int m) {{", self.definitions)?;
        self.locals.iter().chain(&self.steps).try_for_each(|line| writeln!(out, "  {line}"))?;
        writeln!(out, "}}")
    }
}
