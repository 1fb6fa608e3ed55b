//! The command line.

mod args;
mod devices;
mod init;
mod input;
mod launches;
mod lint;
mod macro_flags;
mod terminal;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::terminal::Terminal;
use crate::output::reference;
use crate::pipeline::Task;
use crate::report::Report;
use crate::{rules, server};

/// The exit status. A later one wins over an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    Findings = 1,
    Failed = 2,
}

impl Status {
    fn of_skipped_files(report: &Report) -> Self {
        if report.skipped.iter().any(|skipped| skipped.fails_run) { Self::Failed } else { Self::Clean }
    }
}

/// Runs the command that the process's arguments give.
pub fn run() -> ExitCode {
    let cli = Cli::parse();
    let terminal = Terminal::new(cli.color, cli.quiet);
    // Every panic is caught and reported in our own words: by the engine with its file, or else below.
    if std::env::var_os("RUST_BACKTRACE").is_none_or(|level| level == "0") {
        panic::set_hook(Box::new(|_| {}));
    }
    let command = cli.command.unwrap_or(Command::Check(cli.check));
    let result = panic::catch_unwind(AssertUnwindSafe(|| dispatch(command, &terminal)))
        .unwrap_or_else(|_| Err("launchlint has a bug; run it with RUST_BACKTRACE=1 and report the output".to_owned()));
    let status = result.unwrap_or_else(|message| {
        terminal.error(&message);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn dispatch(command: Command, terminal: &Terminal) -> Result<Status, String> {
    match command {
        Command::Check(args) => return lint::run(Task::Check, &args.paths, &args.lint, terminal),
        Command::Compare(args) => {
            return lint::run(Task::Compare, &[args.cuda_path, args.sycl_path], &args.lint, terminal);
        }
        Command::Launches(args) => return launches::run(&args, terminal),
        Command::Explain { rule } => terminal.print(&reference::page(rule.0))?,
        Command::Init => init::run(terminal)?,
        Command::Rules => terminal.print(&reference::rules(rules::all()))?,
        Command::Devices(args) => devices::run(args, terminal)?,
        Command::Server { project, rules, .. } => {
            let phase = server::run(project.config_choice(), rules.added_to(project.options()))?;
            // The protocol asks for status 1 after an `exit` with no `shutdown`.
            return Ok(if phase == server::Phase::ShutDown { Status::Clean } else { Status::Findings });
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
            terminal.print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(Status::Clean)
}
