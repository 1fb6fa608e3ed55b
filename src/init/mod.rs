//! `launchlint init`: from a project's build files to a config, which is tried before it is kept.

mod choose;
mod survey;
mod write;

use std::path::Path;

use choose::Plan;
use survey::Survey;

use crate::build::BuildFiles;
use crate::config::Settings;
use crate::order::tally;
use crate::output::words::count;
use crate::pipeline::{Pipeline, Task};
use crate::report::{ListedLaunch, Report};
use crate::source::Sources;

pub struct Proposal {
    pub config: String,
    /// What it changes, and what still hides the most.
    pub summary: String,
}

/// A config, and the launches that it shows.
#[derive(Clone)]
struct Trial {
    config: String,
    launches: Vec<ListedLaunch>,
}

impl Trial {
    fn sizes(&self) -> usize {
        self.launches.iter().filter(|launch| launch.work_group.max.is_some()).count()
    }

    fn kernels(&self) -> usize {
        self.launches.iter().filter(|launch| launch.kernel_unread.is_none()).count()
    }

    /// Known sizes count for it and unknown ones against it, and kernels decide a tie.
    fn merit(&self) -> (isize, usize) {
        (2 * self.sizes() as isize - self.launches.len() as isize, self.kernels())
    }

    fn describe(&self) -> String {
        let (sizes, kernels) = (count(self.sizes(), "size"), count(self.kernels(), "kernel"));
        format!("{} ({sizes} known, {kernels} read)", count(self.launches.len(), "launch"))
    }

    fn obstacles(&self, what: &str, reason: fn(&ListedLaunch) -> Option<&String>) -> String {
        const SHOWN: usize = 3;
        tally(self.launches.iter().filter_map(reason))
            .into_iter()
            .take(SHOWN)
            .map(|(reason, hidden)| format!("  {}: {reason}\n", count(hidden, what)))
            .collect()
    }
}

pub fn propose(root: &Path, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Proposal, String> {
    let attempt = |plan: &Plan| {
        let config = write::config(plan, root);
        let mut settings = Settings::of_text(&config, root)?;
        settings.rules.clear();
        let Report { launches, .. } =
            Pipeline::new(settings)?.run(Task::Check, &[root.to_owned()], Sources::new(), progress).report;
        Ok::<_, String>(Trial { config, launches })
    };
    let build = BuildFiles::read(root);
    let survey = Survey::new(root, &build)?;
    let bare = Plan::of_devices(&build, &survey);
    let before = attempt(&bare)?;
    let (mut best, mut tried) = (before.clone(), before.config.clone());
    let defaults = bare.with_defaults(root, &build, &survey);
    if write::config(&defaults, root) != tried {
        let trial = attempt(&defaults)?;
        tried.clone_from(&trial.config);
        best = if trial.merit() >= best.merit() { trial } else { best };
    }
    // A back end that is off by default is turned on only where the sizes or the kernels need it.
    let switched = defaults.with_back_ends(&build, &survey);
    let is_all_known = best.sizes().min(best.kernels()) == best.launches.len();
    if !is_all_known && write::config(&switched, root) != tried {
        let trial = attempt(&switched)?;
        best = if trial.merit() > best.merit() { trial } else { best };
    }
    let mut summary = format!("Before: {}\nAfter:  {}\n", before.describe(), best.describe());
    let hidden = best.obstacles("size", |launch| launch.work_group.unknown.as_ref())
        + &best.obstacles("kernel", |launch| launch.kernel_unread.as_ref());
    if !hidden.is_empty() {
        summary += &format!("What still hides the most:\n{hidden}");
        summary +=
            "Where a library's headers are missing, add their folder to `include-paths`, or describe it in `stubs`.\n";
    }
    Ok(Proposal { config: best.config, summary })
}
