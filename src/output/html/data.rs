//! What the page's script is given. The typedefs in `page.js` mirror these.

use serde::Serialize;

use super::excerpt::Excerpt;
use crate::devices::Targets;
use crate::output::{inert, words};
use crate::report::{self, Fit, Label, ListedLaunch, Report, Severity};
use crate::source::Sources;

#[derive(Serialize)]
pub struct Page<'a> {
    files: usize,
    devices: Vec<Device<'a>>,
    launches: Vec<Launch>,
    findings: Vec<Finding<'a>>,
    comparison: Option<Comparison<'a>>,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Device<'a> {
    name: &'a str,
    description: &'a str,
    limit: u64,
}

#[derive(Serialize)]
struct Launch {
    title: String,
    size: String,
    max: Option<u64>,
    /// One for each device; `None` where it is no target of this dialect.
    fits: Vec<Option<Fit>>,
    place: Excerpt,
    trail: Vec<Excerpt>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    message: String,
    help: String,
    devices: &'a [String],
    place: Excerpt,
    trail: Vec<Excerpt>,
}

#[derive(Serialize)]
struct Comparison<'a> {
    pairs: Vec<Pair<'a>>,
    unpaired: Vec<Launch>,
}

#[derive(Serialize)]
struct Pair<'a> {
    cuda: Launch,
    sycl: Launch,
    not_compared: &'a [&'static str],
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report, sources: &Sources, targets: &'a Targets) -> Self {
        let launch = |launch| Launch::new(launch, sources, targets);
        let pair = |pair: &'a report::Pair| Pair {
            cuda: launch(&pair.cuda),
            sycl: launch(&pair.sycl),
            not_compared: &pair.not_compared,
        };
        let devices = targets.devices.iter().map(|device| Device {
            name: &device.name,
            description: &device.description,
            limit: device.max_work_group_size,
        });
        let skipped =
            report.skipped.iter().map(|file| format!("skipped {}: {}", sources.display(&file.path), file.reason));
        Self {
            files: report.files.len(),
            devices: devices.collect(),
            launches: report.launches.iter().map(launch).collect(),
            findings: report.findings.iter().map(|finding| Finding::new(finding, sources)).collect(),
            comparison: report.comparison.as_ref().map(|comparison| Comparison {
                pairs: comparison.pairs.iter().map(pair).collect(),
                unpaired: comparison.unpaired.iter().map(|it| launch(&it.launch)).collect(),
            }),
            remarks: report.remarks.iter().cloned().chain(skipped).map(|remark| inert::text(&remark)).collect(),
        }
    }
}

impl Launch {
    fn new(launch: &ListedLaunch, sources: &Sources, targets: &Targets) -> Self {
        let fit_on = |name| launch.fits.iter().find(|(device, _)| device == name).map(|&(_, fit)| fit);
        Self {
            title: inert::text(&words::launch(launch)),
            size: inert::text(&words::size(&launch.work_group)),
            max: launch.work_group.max,
            fits: targets.devices.iter().map(|device| fit_on(&device.name)).collect(),
            place: Excerpt::new(launch.span, "", sources),
            trail: trail(&launch.trail, sources),
        }
    }
}

impl<'a> Finding<'a> {
    fn new(finding: &'a report::Finding, sources: &Sources) -> Self {
        Self {
            rule: finding.rule.name,
            severity: finding.severity,
            message: inert::text(&finding.message),
            help: inert::text(&finding.help),
            devices: &finding.devices,
            place: Excerpt::new(finding.place.span, &finding.place.message, sources),
            trail: trail(&finding.labels, sources),
        }
    }
}

fn trail(labels: &[Label], sources: &Sources) -> Vec<Excerpt> {
    labels.iter().map(|label| Excerpt::new(label.span, &label.message, sources)).collect()
}
