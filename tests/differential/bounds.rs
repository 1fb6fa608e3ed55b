//! Asks launchlint for the sizes of a program's launches.

use serde_json::Value;

use crate::common::Project;

pub struct Bounds {
    launches: Vec<Value>,
}

impl Bounds {
    /// The program is a project of its own, so that a failure can be reproduced from its text alone.
    pub fn of(program: &str) -> Self {
        let run = Project::with("run.cu", program).run("launches --format json run.cu");
        assert_eq!(run.status, 0, "{}\n{program}", run.stderr);
        Self { launches: run.json()["launches"].as_array().unwrap().clone() }
    }

    /// A launch in a function with several callers may be listed once for each.
    fn groups(&self, line: u64) -> impl Iterator<Item = &Value> {
        self.launches.iter().filter(move |launch| launch["line"] == line).map(|launch| &launch["work_group"])
    }

    pub fn admits(&self, line: u64, size: u64) -> bool {
        self.groups(line).any(|group| {
            group["min"].as_u64().unwrap() <= size
                && group["max"].as_u64().is_none_or(|max| size <= max)
                && group["shapes"].as_array().is_none_or(|shapes| shapes.iter().any(|shape| shape[0] == size))
        })
    }

    pub fn has_maximum(&self, line: u64) -> bool {
        self.groups(line).next().is_some() && self.groups(line).all(|group| group["max"].is_u64())
    }

    pub fn describe(&self, line: u64) -> String {
        self.groups(line).cloned().collect::<Value>().to_string()
    }
}
