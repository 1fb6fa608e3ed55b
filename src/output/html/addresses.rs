//! What a link to a row holds. No line number goes into it, so it outlasts edits elsewhere.

use rustc_hash::FxHashMap;

use crate::fingerprint;
use crate::report::{Finding, ListedLaunch};
use crate::source::Sources;

/// The addresses of one list.
#[derive(Default)]
pub struct Addresses {
    copies: FxHashMap<String, usize>,
}

impl Addresses {
    pub fn of_finding(&mut self, finding: &Finding, path: &str, sources: &Sources) -> String {
        // With its statement in it, a finding keeps its address when one like it in the same function is mended.
        let (fault, statement) =
            (fingerprint::of_finding(finding, path, sources), fingerprint::of_statement(finding, sources));
        self.unique(format!("{}{}", &fault[8..], &statement[12..]))
    }

    pub fn of_launch(&mut self, launch: &ListedLaunch, path: &str) -> String {
        self.unique(fingerprint::of_launch(launch, path)[4..].to_owned())
    }

    fn unique(&mut self, shared: String) -> String {
        let copy = self.copies.entry(shared.clone()).or_default();
        *copy += 1;
        if *copy == 1 { shared } else { format!("{shared}-{copy}") }
    }
}
