//! `launchlint init`.

use std::io::Write;
use std::path::Path;

use super::terminal::Terminal;
use crate::init::propose;
use crate::output::inert;
use crate::source::absolute;

const FILE: &str = "launchlint.toml";

pub fn run(terminal: &Terminal) -> Result<(), String> {
    if Path::new(FILE).symlink_metadata().is_ok() {
        return Err(format!("{FILE} is here already, and is left as it is"));
    }
    let proposal = terminal.with_progress(|progress| propose(&absolute(Path::new(".")), progress))?;
    let written = std::fs::File::create_new(FILE).and_then(|mut file| file.write_all(proposal.config.as_bytes()));
    written.map_err(|error| format!("cannot write {FILE}: {error}"))?;
    let summary: String = proposal.summary.lines().map(|line| inert::line(line) + "\n").collect();
    terminal.print(&format!("Wrote {FILE}.\n{summary}Next, run `launchlint`.\n"))
}
