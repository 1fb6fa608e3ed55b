//! What the page's script is given. The typedefs in `script/data.js` mirror these.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::addresses::Addresses;
use super::listing::{Listing, listings};
use super::patch::Patch;
use super::root::Root;
use crate::devices::Targets;
use crate::output::{Invocation, inert, words};
use crate::report::{self, Fit, Label, ListedLaunch, Report, Severity};
use crate::source::{FileId, Sources, Span};

/// Lines on each side of a label. Launches get none: there are many more of them.
const FINDING_CONTEXT: usize = 2;
const DIFFERENCE_CONTEXT: usize = 1;

#[derive(Serialize)]
pub struct Page<'a> {
    project: String,
    command: String,
    version: &'static str,
    files: usize,
    /// How many findings the baseline holds back.
    known: usize,
    devices: Vec<Device<'a>>,
    #[serde(serialize_with = "crate::output::json::as_object")]
    rules: Vec<(&'static str, Rule)>,
    launches: Vec<Launch>,
    findings: Vec<Finding<'a>>,
    /// Set by `compare`.
    pairs: Option<Vec<Pair<'a>>>,
    remarks: Vec<String>,
    skipped: Vec<String>,
}

#[derive(Serialize)]
struct Device<'a> {
    name: &'a str,
    description: &'a str,
    limit: u64,
}

#[derive(Serialize)]
struct Rule {
    code: &'static str,
    summary: &'static str,
}

#[derive(Serialize)]
struct Place {
    path: String,
    line: usize,
    function: String,
}

/// What a launch's row and a side of a pair both show.
#[derive(Serialize)]
struct Site {
    #[serde(flatten)]
    place: Place,
    api: &'static str,
    kernel: Option<String>,
    size: String,
    max: Option<u64>,
    unread: Option<String>,
    /// One for each device; `None` where it is no target of this dialect.
    fits: Vec<Option<Fit>>,
    code: Vec<Listing>,
}

#[derive(Serialize)]
struct Launch {
    id: String,
    #[serde(flatten)]
    site: Site,
    shrink: Option<String>,
    trail: Vec<Listing>,
    /// The positions of the findings that point at it.
    findings: Vec<usize>,
}

#[derive(Serialize)]
struct Finding<'a> {
    id: String,
    #[serde(flatten)]
    place: Place,
    rule: &'static str,
    severity: Severity,
    message: String,
    help: String,
    devices: &'a [String],
    code: Vec<Listing>,
    fix: Option<Patch>,
}

/// A launch with no partner is a pair with one side.
#[derive(Default, Serialize)]
struct Pair<'a> {
    id: String,
    original: Option<Site>,
    port: Option<Site>,
    repeats: Vec<Site>,
    likeliest: Option<Site>,
    differences: Vec<Difference>,
    uncompared: &'a [&'static str],
}

#[derive(Serialize)]
struct Difference {
    rule: &'static str,
    severity: Severity,
    message: String,
    original: Vec<Listing>,
    port: Vec<Listing>,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, sources: &Sources, targets: &'a Targets, invocation: &Invocation) -> Self {
        let root = Root::around(invocation.paths);
        let writer = Writer { sources, root: &root, devices: &checked_devices(report, targets) };
        let rules = report.findings.iter().map(|finding| finding.rule);
        let skipped = report.skipped.iter().map(|file| format!("`{}`: {}", root.relative(&file.path), file.reason));
        Self {
            project: inert::text(&root.name()),
            command: inert::text(&root.command(&invocation.arguments)),
            version: env!("CARGO_PKG_VERSION"),
            files: report.files.len(),
            known: invocation.known,
            devices: checked_devices(report, targets),
            rules: rules.map(|rule| (rule.name, Rule { code: rule.code, summary: rule.summary })).collect(),
            launches: writer.launches(report),
            findings: writer.findings(report),
            pairs: report.comparison.as_ref().map(|comparison| writer.pairs(comparison, invocation)),
            remarks: report.remarks.iter().map(|remark| writer.text(remark)).collect(),
            skipped: skipped.map(|line| writer.text(&line)).collect(),
        }
    }
}

/// A default target of a dialect that the project does not use was checked against nothing.
fn checked_devices<'a>(report: &Report, targets: &'a Targets) -> Vec<Device<'a>> {
    let is_checked = |name: &String| {
        report.launches.iter().any(|launch| launch.fits.iter().any(|(device, _)| device == name))
            || report.findings.iter().any(|finding| finding.devices.contains(name))
    };
    let checked = targets.devices.iter().filter(|device| is_checked(&device.name));
    checked.map(|it| Device { name: &it.name, description: &it.description, limit: it.max_work_group_size }).collect()
}

struct Writer<'a> {
    sources: &'a Sources,
    root: &'a Root,
    devices: &'a [Device<'a>],
}

impl Writer<'_> {
    fn text(&self, text: &str) -> String {
        inert::text(&self.root.shorten(text))
    }

    fn path(&self, span: Span) -> String {
        inert::text(&self.root.relative(self.sources.path(span.file)))
    }

    fn place(&self, span: Span, function: &str) -> Place {
        let line = self.sources.file(span.file).line(span.start);
        Place { path: self.path(span), line, function: inert::text(function) }
    }

    fn code<'a>(&self, labels: impl IntoIterator<Item = &'a Label>, context: usize) -> Vec<Listing> {
        listings(labels, context, self.sources, self.root)
    }

    fn site(&self, launch: &ListedLaunch) -> Site {
        let fit_on = |name| launch.fits.iter().find(|(device, _)| device == name).map(|&(_, fit)| fit);
        Site {
            place: self.place(launch.span, &launch.function),
            api: words::api(launch.api),
            kernel: launch.kernel.as_deref().map(inert::text),
            size: self.text(&words::size(&launch.work_group)),
            max: launch.work_group.max,
            unread: launch.kernel_unread.as_ref().map(|why| self.text(why)),
            fits: self.devices.iter().map(|device| fit_on(device.name)).collect(),
            code: self.code([&Label::new(launch.span, "")], 0),
        }
    }

    fn launches(&self, report: &Report) -> Vec<Launch> {
        let mut pointers = FxHashMap::<FileId, Vec<(Span, usize)>>::default();
        for (position, finding) in report.findings.iter().enumerate() {
            finding.spans().for_each(|span| pointers.entry(span.file).or_default().push((span, position)));
        }
        let mut addresses = Addresses::default();
        let launch = |launch: &ListedLaunch| {
            let in_file = pointers.get(&launch.span.file).into_iter().flatten();
            let mut findings = Vec::from_iter(in_file.filter(|(span, _)| launch.span.contains(*span)).map(|it| it.1));
            findings.dedup();
            Launch {
                id: addresses.of_launch(launch, &self.path(launch.span)),
                site: self.site(launch),
                shrink: launch.shrink.as_ref().map(|shrink| self.text(&words::shrink(shrink))),
                trail: self.code(&launch.trail, 0),
                findings,
            }
        };
        report.launches.iter().map(launch).collect()
    }

    fn findings<'a>(&self, report: &'a Report) -> Vec<Finding<'a>> {
        let mut addresses = Addresses::default();
        let finding = |finding: &'a report::Finding| Finding {
            id: addresses.of_finding(finding, &self.path(finding.place.span), self.sources),
            place: self.place(finding.place.span, &finding.function),
            rule: finding.rule.name,
            severity: finding.severity,
            message: self.text(&finding.message),
            help: self.text(&finding.help),
            devices: &finding.devices,
            code: self.code(std::iter::once(&finding.place).chain(&finding.labels), FINDING_CONTEXT),
            fix: finding.fix.as_ref().map(|fix| Patch::new(fix, self.sources, self.root)),
        };
        report.findings.iter().map(finding).collect()
    }

    fn pairs<'a>(&self, comparison: &'a report::Comparison, invocation: &Invocation) -> Vec<Pair<'a>> {
        let mut addresses = Addresses::default();
        let mut address = |launch: &ListedLaunch| addresses.of_launch(launch, &self.path(launch.span));
        let mut pairs = Vec::from_iter(comparison.pairs.iter().map(|pair| Pair {
            id: address(&pair.cuda),
            original: Some(self.site(&pair.cuda)),
            port: Some(self.site(&pair.sycl)),
            repeats: pair.repeats.iter().map(|launch| self.site(launch)).collect(),
            likeliest: None,
            differences: pair.differences.iter().map(|difference| self.difference(difference)).collect(),
            uncompared: &pair.not_compared,
        }));
        for report::Unpaired { launch, likeliest, .. } in &comparison.unpaired {
            let site = Some(self.site(launch));
            let (original, port) = if self.is_in_port(launch, invocation) { (None, site) } else { (site, None) };
            let likeliest = likeliest.as_ref().map(|launch| self.site(launch));
            pairs.push(Pair { id: address(launch), original, port, likeliest, ..Pair::default() });
        }
        pairs
    }

    /// Either side's folder may hold the other's, and then the inner one decides.
    fn is_in_port(&self, launch: &ListedLaunch, invocation: &Invocation) -> bool {
        let file = self.sources.path(launch.span.file);
        let depth =
            |side: usize| invocation.paths.get(side).filter(|it| file.starts_with(it)).map(|it| it.iter().count());
        let (original, port) = (depth(0), depth(1));
        if original == port { launch.api == report::Api::Sycl } else { port > original }
    }

    fn difference(&self, difference: &report::Difference) -> Difference {
        Difference {
            rule: difference.rule,
            severity: difference.severity,
            message: self.text(&difference.message),
            original: self.code(&difference.original, DIFFERENCE_CONTEXT),
            port: self.code(&difference.port, DIFFERENCE_CONTEXT),
        }
    }
}
