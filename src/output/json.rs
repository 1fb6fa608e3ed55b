//! The JSON documents. Users' scripts read them, so fields are only ever added.

use litemap::LiteMap;
use serde::{Serialize, Serializer};

use super::inert;
use crate::report::{self, Api, Certainty, Fit, ListedLaunch, Report, Safety, Severity, Shrink, WorkGroup};
use crate::source::{Sources, Span};

pub fn render(report: &Report, sources: &Sources) -> String {
    let findings = report.findings.iter().map(|finding| Finding::new(finding, sources)).collect();
    let comparison = report.comparison.as_ref().map(|comparison| Comparison::new(comparison, sources));
    document(Results::Findings { findings, comparison }, report, sources)
}

pub fn render_launches(report: &Report, sources: &Sources) -> String {
    document(Results::Launches { launches: Launch::list(&report.launches, sources) }, report, sources)
}

fn document(results: Results, report: &Report, sources: &Sources) -> String {
    let skipped = report.skipped.iter().map(|file| Skipped { path: sources.display(&file.path), reason: &file.reason });
    inert::json(&Document { version: 1, results, skipped: skipped.collect(), remarks: &report.remarks })
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    #[serde(flatten)]
    results: Results<'a>,
    skipped: Vec<Skipped<'a>>,
    remarks: &'a [String],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Results<'a> {
    Findings {
        findings: Vec<Finding<'a>>,
        #[serde(flatten)]
        comparison: Option<Comparison<'a>>,
    },
    Launches {
        launches: Vec<Launch<'a>>,
    },
}

#[derive(Serialize)]
struct Skipped<'a> {
    path: String,
    reason: &'a str,
}

#[derive(Serialize)]
struct Place {
    path: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl Place {
    fn new(span: Span, sources: &Sources) -> Self {
        let (start, end) = (sources.start(span), sources.end(span));
        let path = sources.display_path(span.file);
        Self { path, line: start.line, column: start.column, end_line: end.line, end_column: end.column }
    }
}

#[derive(Serialize)]
struct Label<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place,
}

impl<'a> Label<'a> {
    fn list(labels: &'a [report::Label], sources: &Sources) -> Vec<Self> {
        labels.iter().map(|label| Self { message: &label.message, place: Place::new(label.span, sources) }).collect()
    }
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    code: &'a str,
    severity: Severity,
    certainty: Certainty,
    message: &'a str,
    help: &'a str,
    devices: &'a [String],
    #[serde(flatten)]
    place: Place,
    function: &'a str,
    labels: Vec<Label<'a>>,
    fix: Option<Fix<'a>>,
}

impl<'a> Finding<'a> {
    fn new(finding: &'a report::Finding, sources: &Sources) -> Self {
        Self {
            rule: finding.rule.name,
            code: finding.rule.code,
            severity: finding.severity,
            certainty: finding.certainty,
            message: &finding.message,
            help: &finding.help,
            devices: &finding.devices,
            place: Place::new(finding.place.span, sources),
            function: &finding.function,
            labels: Label::list(&finding.labels, sources),
            fix: finding.fix.as_ref().map(|fix| Fix::new(fix, sources)),
        }
    }
}

#[derive(Serialize)]
struct Fix<'a> {
    title: &'a str,
    safe: bool,
    edits: Vec<Edit<'a>>,
}

#[derive(Serialize)]
struct Edit<'a> {
    replacement: &'a str,
    #[serde(flatten)]
    place: Place,
}

impl<'a> Fix<'a> {
    fn new(fix: &'a report::Fix, sources: &Sources) -> Self {
        let edits =
            fix.edits.iter().map(|it| Edit { replacement: &it.replacement, place: Place::new(it.span, sources) });
        Self { title: &fix.title, safe: fix.safety == Safety::Safe, edits: edits.collect() }
    }
}

#[derive(Serialize)]
struct Launch<'a> {
    #[serde(flatten)]
    place: Place,
    api: Api,
    kernel: Option<&'a str>,
    function: &'a str,
    work_group: &'a WorkGroup,
    kernel_unread: Option<&'a str>,
    #[serde(serialize_with = "as_object")]
    fits: Vec<(&'a str, Fit)>,
    shrink: Option<&'a Shrink>,
    trail: Vec<Label<'a>>,
}

impl<'a> Launch<'a> {
    fn new(launch: &'a ListedLaunch, sources: &Sources) -> Self {
        Self {
            place: Place::new(launch.span, sources),
            api: launch.api,
            kernel: launch.kernel.as_deref(),
            function: &launch.function,
            work_group: &launch.work_group,
            kernel_unread: launch.kernel_unread.as_deref(),
            fits: launch.fits.iter().map(|(device, fit)| (&**device, *fit)).collect(),
            shrink: launch.shrink.as_ref(),
            trail: Label::list(&launch.trail, sources),
        }
    }

    fn list(launches: &'a [ListedLaunch], sources: &Sources) -> Vec<Self> {
        launches.iter().map(|launch| Self::new(launch, sources)).collect()
    }
}

#[derive(Serialize)]
struct Comparison<'a> {
    pairs: Vec<Pair<'a>>,
    unpaired: Vec<Unpaired<'a>>,
}

#[derive(Serialize)]
struct Pair<'a> {
    cuda: Launch<'a>,
    sycl: Launch<'a>,
    repeats: Vec<Launch<'a>>,
    /// The rules that find one.
    differences: Vec<&'static str>,
    not_compared: &'a [&'static str],
}

#[derive(Serialize)]
struct Unpaired<'a> {
    #[serde(flatten)]
    launch: Launch<'a>,
    likeliest: Option<Launch<'a>>,
}

impl<'a> Comparison<'a> {
    fn new(comparison: &'a report::Comparison, sources: &Sources) -> Self {
        let pairs = comparison.pairs.iter().map(|pair| Pair {
            cuda: Launch::new(&pair.cuda, sources),
            sycl: Launch::new(&pair.sycl, sources),
            repeats: Launch::list(&pair.repeats, sources),
            differences: pair.differences.iter().map(|difference| difference.rule).collect(),
            not_compared: &pair.not_compared,
        });
        let unpaired = comparison.unpaired.iter().map(|it| Unpaired {
            launch: Launch::new(&it.launch, sources),
            likeliest: it.likeliest.as_ref().map(|launch| Launch::new(launch, sources)),
        });
        Self { pairs: pairs.collect(), unpaired: unpaired.collect() }
    }
}

/// Writes named values as an object, in the order of their names. Of two with one name, the first stands.
pub(super) fn as_object<S: Serializer>(named: &[(&str, impl Serialize)], serializer: S) -> Result<S::Ok, S::Error> {
    let mut members = LiteMap::new_vec();
    for (name, value) in named {
        members.entry(name).or_insert(value);
    }
    serializer.collect_map(members)
}
