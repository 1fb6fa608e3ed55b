//! Results to standard output; progress, remarks and errors to standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use crate::output::inert;
use crate::output::style::{BAD, STRONG, paint};
use crate::report::Report;
use crate::source::Sources;

/// A shorter run shows no progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Terminal {
    quiet: bool,
}

impl Terminal {
    pub fn new(color: clap::ColorChoice, quiet: bool) -> Self {
        let choice = match color {
            clap::ColorChoice::Auto => anstream::ColorChoice::Auto,
            clap::ColorChoice::Always => anstream::ColorChoice::Always,
            clap::ColorChoice::Never => anstream::ColorChoice::Never,
        };
        choice.write_global();
        Self { quiet }
    }

    /// A reader that stops early, such as `head`, is no failure.
    pub fn print(&self, results: &str) -> Result<(), String> {
        let mut out = anstream::stdout().lock();
        match out.write_all(results.as_bytes()).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(format!("cannot write the results: {error}")),
            _ => Ok(()),
        }
    }

    pub fn error(&self, message: &str) {
        tell(&paint(BAD.bold(), "error: "), message);
    }

    pub fn remark(&self, message: &str) {
        if !self.quiet {
            tell(&paint(STRONG, "remark: "), message);
        }
    }

    pub fn say(&self, message: &str) {
        if !self.quiet {
            tell("", message);
        }
    }

    /// Names what a run could not see.
    pub fn blind_spots(&self, report: &Report, sources: &Sources) {
        for skipped in &report.skipped {
            let message = inert::text(&format!("skipped {}: {}", sources.display(&skipped.path), skipped.reason));
            if skipped.fails_run { self.error(&message) } else { self.remark(&message) }
        }
        report.remarks.iter().for_each(|remark| self.remark(remark));
    }

    /// Does some work, and on a terminal says how far it has got.
    pub fn with_progress<T>(&self, work: impl FnOnce(&(dyn Fn(usize, usize) + Sync)) -> T) -> T {
        let (started, is_watched) = (Instant::now(), !self.quiet && std::io::stderr().is_terminal());
        let show = |line: &str| {
            if is_watched && started.elapsed() > PATIENCE {
                let _ = std::io::stderr().write_all(format!("\r{line:16}\r").as_bytes());
            }
        };
        let result = work(&|done, total| show(&format!("Checking {:3}%", 100 * done / total.max(1))));
        show("");
        result
    }
}

fn tell(lead: &str, message: &str) {
    let lines: String = message.lines().map(|line| inert::line(line) + "\n").collect();
    // There is nowhere left to report a failure to write here.
    let _ = anstream::stderr().write_all(format!("{lead}{lines}").as_bytes());
}
