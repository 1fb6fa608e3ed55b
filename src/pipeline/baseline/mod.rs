//! The findings that a team already knows of.

mod entry;
mod file;

use std::path::{Path, PathBuf};

use litemap::LiteMap;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;

use self::entry::{Cause, Entry};
use crate::order::Order;
use crate::report::{Finding, Label, Outcome};
use crate::source::Sources;

pub struct Baseline {
    file: PathBuf,
    /// By path, rule and function. The mildest comes first, so that a finding takes the closest entry.
    entries: LiteMap<[String; 3], Vec<Entry>>,
}

/// What an entry has in common with a finding, from the surest sign down.
#[derive(Clone, Copy)]
enum Likeness {
    /// So of two copies, the added one is left over.
    Statement,
    Expression,
    /// Only the underlined code and the numbers around it differ.
    Outline,
}

impl Baseline {
    pub fn read(file: &Path) -> Result<Self, String> {
        let mut all = file::read(file)?;
        // By path first, so that each new key lands near the end of the map.
        all.order_with(|a, b| (&a.path, &a.causes).cmp(&(&b.path, &b.causes)));
        let mut entries = LiteMap::<_, Vec<_>>::new();
        for entry in all {
            entries.entry(home(&entry)).or_default().push(entry);
        }
        Ok(Self { file: file.to_owned(), entries })
    }

    /// Whether a baseline may be written to this file.
    pub fn check_target(file: &Path) -> Result<(), String> {
        file::check_target(file)
    }

    /// Records a run's findings in the file at an absolute path.
    pub fn write(file: &Path, outcome: &Outcome) -> Result<(), String> {
        let mut faults = FxHashMap::<_, Vec<_>>::default();
        for finding in outcome.report.findings.iter().chain(&outcome.lesser_causes) {
            faults.entry(finding.fault()).or_default().push(finding);
        }
        let mut entries: Vec<_> = faults.values().map(|causes| Entry::new(causes, file, &outcome.sources)).collect();
        entries.iter_mut().flat_map(|entry| &mut entry.causes).for_each(|causes| causes.order());
        entries.order();
        file::write(file, entries)
    }

    pub fn remark(&self, sources: &Sources) -> Option<String> {
        let name = sources.display(&self.file);
        self.entries.values().flatten().any(|entry| entry.causes.is_none()).then(|| {
            format!(
                "the baseline {name} does not say how bad its findings were, so it also excuses those that got worse; \
                 write it again with `--write-baseline {name}`"
            )
        })
    }

    /// Each entry excuses one fault, and each of its causes one cause. The causes of a fault stand together.
    pub fn only_new(&self, mut findings: Vec<Finding>, sources: &Sources) -> Vec<Finding> {
        findings.retain(|finding| !self.knew_at_helper(finding, sources));
        let faults = findings.chunk_by(|one, next| one.fault() == next.fault());
        let present = FxHashSet::from_iter(findings.iter().map(|finding| finding.function.as_str()));
        let faults: Vec<_> = faults.map(|causes| self.under_its_stored_kernel(causes, &present, sources)).collect();
        let mut by_home = LiteMap::<_, Vec<usize>>::new();
        for (index, fault) in faults.iter().enumerate() {
            by_home.entry(home(fault)).or_default().push(index);
        }
        let mut is_new: Vec<Vec<bool>> = faults.iter().map(|fault| vec![true; causes(fault).len()]).collect();
        for (home, mut open) in by_home {
            let mut unclaimed = Vec::from_iter(self.entries.get(&home).into_iter().flatten());
            for likeness in [Likeness::Statement, Likeness::Expression, Likeness::Outline] {
                for must_excuse_all in [true, false] {
                    open.retain(|&index| {
                        let claim = unclaimed.iter().enumerate().find_map(|(at, known)| {
                            let new = new_causes(&faults[index], known, likeness)?;
                            (!must_excuse_all || !new.contains(&true)).then_some((at, new))
                        });
                        let Some((at, new)) = claim else { return true };
                        unclaimed.remove(at);
                        is_new[index] = new;
                        false
                    });
                }
            }
        }
        findings.into_iter().zip(is_new.concat()).filter_map(|(finding, is_new)| is_new.then_some(finding)).collect()
    }

    /// A fault in code that several kernels share is stored under one of them, which a run on a part may not see.
    fn under_its_stored_kernel(&self, causes: &[Finding], present: &FxHashSet<&str>, sources: &Sources) -> Entry {
        let entry_of = |causes: &[Finding]| Entry::new(&Vec::from_iter(causes), &self.file, sources);
        let own = entry_of(causes);
        if !causes[0].is_in_kernel || self.entries.contains_key(&home(&own)) {
            return own;
        }
        let is_it = |known: &&Entry| {
            [&known.path, &known.rule, &known.statement] == [&own.path, &own.rule, &own.statement]
                && !present.contains(known.function.as_str())
        };
        let Some(known) = self.entries.values().flatten().find(is_it) else { return own };
        entry_of(&Vec::from_iter(causes.iter().map(|it| Finding { function: known.function.clone(), ..it.clone() })))
    }

    /// The first baselines have one entry at a helper that builds an `nd_range`, for all the launches that take it.
    fn knew_at_helper(&self, finding: &Finding, sources: &Sources) -> bool {
        let Some(former) = finding.former else { return false };
        let moved_back =
            Finding { place: Label::new(former.span, ""), function: former.function.to_string(), ..finding.clone() };
        let entry = Entry::new(&[&moved_back], &self.file, sources);
        let mut known = self.entries.get(&home(&entry)).into_iter().flatten();
        known.any(|known| known.causes.is_none() && known.fingerprint == entry.fingerprint)
    }
}

fn home(entry: &Entry) -> [String; 3] {
    [&entry.path, &entry.rule, &entry.function].map(String::clone)
}

fn causes(entry: &Entry) -> &[Cause] {
    entry.causes.as_deref().unwrap_or_default()
}

/// Whether each of a fault's causes is new, or `None` when the entry is about another fault.
fn new_causes(fault: &Entry, known: &Entry, likeness: Likeness) -> Option<Vec<bool>> {
    let tests: &[fn(&Cause, &Cause) -> bool] = match likeness {
        Likeness::Statement if fault.statement != known.statement => return None,
        Likeness::Outline if fault.outline == known.outline => &[Cause::improves_on],
        Likeness::Outline => return None,
        _ if fault.fingerprint == known.fingerprint => &[Cause::is_excused_by, Cause::improves_on],
        _ => return None,
    };
    let mut is_new = vec![known.causes.is_some(); causes(fault).len()];
    let mut unclaimed = Vec::from_iter(causes(known));
    for test in tests {
        for (cause, is_new) in causes(fault).iter().zip(&mut is_new).filter(|(_, is_new)| **is_new) {
            *is_new = unclaimed.iter().position(|known| test(cause, known)).map(|at| unclaimed.remove(at)).is_none();
        }
    }
    Some(is_new)
}
