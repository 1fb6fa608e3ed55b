//! Compiles programs in one call, runs them, and collects the sizes that they really launch.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use crate::common::Project;
use crate::program::Program;
use crate::scalars;

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cpp,
}

pub type SizesByLine = BTreeMap<u64, BTreeSet<u64>>;

pub fn run(language: Language, programs: &[Program]) -> Vec<SizesByLine> {
    let (compiler, driver, flags) = match language {
        Language::C => ("cc", "driver.c", ["-std=gnu11", "-fsanitize=signed-integer-overflow"]),
        Language::Cpp => ("c++", "driver.cpp", ["-std=c++17", "-fsanitize=signed-integer-overflow,bounds,return"]),
    };
    let project = Project::with(driver, include_str!("driver.c"));
    project.write("library.h", include_str!("library.h")).write("programs.inc", combine(language, programs));
    let output_of = |command: &mut Command| {
        let output = command.current_dir(project.path("")).output();
        let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let common_flags = ["-w", "-fsanitize-undefined-trap-on-error", "-o", "driver"];
    output_of(Command::new(compiler).args(flags).args(common_flags).arg(driver));

    let mut sizes = vec![SizesByLine::new(); programs.len()];
    for launch in output_of(&mut Command::new(project.path("driver"))).lines() {
        let fields: Vec<u64> = launch.split(' ').map(|field| field.parse().unwrap()).collect();
        let [number, line, size] = fields[..] else { panic!("the driver printed {launch:?}") };
        sizes[number as usize].entry(line).or_default().insert(size);
    }
    sizes
}

/// Every program, each with its own names and line numbers, and then a table of their `run` functions.
fn combine(language: Language, programs: &[Program]) -> String {
    let (mut text, mut table) = (String::new(), String::new());
    for (number, program) in programs.iter().enumerate() {
        let program = program.to_string().replace("k<<<1, ", "launched(__LINE__, ").replace(">>>()", ")");
        let (program, entry) = match language {
            Language::C => {
                let renames = scalars::FUNCTIONS.map(|name| format!("#define {name} {name}{number}\n")).concat();
                (format!("{renames}#line 1\n{program}"), format!("run{number}"))
            }
            Language::Cpp => (format!("namespace p{number} {{\n#line 1\n{program}}}\n"), format!("p{number}::run")),
        };
        text += &program;
        let macros = program.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
        text.extend(macros.map(|name| format!("#undef {name}\n")));
        table += &format!("  {entry},\n");
    }
    format!("{text}static void (*const programs[])(int, int) = {{\n{table}}};\n")
}
