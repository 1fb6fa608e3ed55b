//! Phrases that several formats share.

use crate::report::{Answer, Shrink};
use crate::report::{Api, Finding, Fit, ListedLaunch, Severity, WorkGroup};
use crate::source::{Sources, Span};

/// More shapes than this are left to the JSON.
const MAX_SHAPES: usize = 4;

pub fn severity(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    }
}

pub fn api(api: Api) -> &'static str {
    match api {
        Api::Cuda => "CUDA",
        Api::Hip => "HIP",
        Api::Sycl => "SYCL",
        Api::OpenMp => "OpenMP",
    }
}

/// `1 file`, `2 files`, `3 fixes`.
pub fn count(number: usize, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('x') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `src/blur.cu:41:16`.
pub fn location(span: Span, sources: &Sources) -> String {
    let start = sources.start(span);
    format!("{}:{}:{}", sources.display_path(span.file), start.line, start.column)
}

/// A headline, and the finding's help on a line of its own.
pub fn with_help(headline: String, finding: &Finding) -> String {
    if finding.help.is_empty() { headline } else { format!("{headline}\nhelp: {}", finding.help) }
}

/// ``CUDA `blur` ``.
pub fn launch(launch: &ListedLaunch) -> String {
    match &launch.kernel {
        Some(kernel) => format!("{} `{kernel}`", api(launch.api)),
        None => format!("{} launch", api(launch.api)),
    }
}

/// `1024 work-items (32 × 32)`.
pub fn size(group: &WorkGroup) -> String {
    let total = match group.max {
        None => return format!("unknown size: {}", group.unknown.as_deref().unwrap_or_default()),
        Some(1) if group.min == 1 => "1 work-item".to_owned(),
        Some(max) if max == group.min => format!("{max} work-items"),
        Some(max) if group.min <= 1 => format!("at most {max} work-items"),
        Some(max) => format!("{} to {max} work-items", group.min),
    };
    match group.shapes.as_deref() {
        None | Some([] | [[_, 1, 1]]) => total,
        Some(shapes) => {
            let shown = shapes.iter().take(MAX_SHAPES).map(shape);
            let more = (shapes.len() > MAX_SHAPES).then(|| "…".to_owned());
            format!("{total} ({})", Vec::from_iter(shown.chain(more)).join(", "))
        }
    }
}

pub fn shrink(Shrink { answer, reason }: &Shrink) -> String {
    let lead = match answer {
        Answer::Can => "can shrink",
        Answer::Cannot => "cannot shrink",
        Answer::Unknown => "cannot tell whether it can shrink",
    };
    format!("{lead}: {reason}")
}

fn shape(shape: &[u64; 3]) -> String {
    crate::report::shape_text(shape.map(i128::from))
}

/// A phrase for each verdict that some target has, worst first.
pub fn verdicts(launch: &ListedLaunch) -> impl Iterator<Item = (Fit, String)> {
    let leads = [(Fit::TooLarge, "too large for"), (Fit::Unknown, "may not fit"), (Fit::Fits, "fits")];
    leads.into_iter().filter_map(|(verdict, lead)| {
        let devices: Vec<_> = launch.fits.iter().filter(|(_, fit)| *fit == verdict).map(|(name, _)| &**name).collect();
        (!devices.is_empty()).then(|| (verdict, format!("{lead} {}", devices.join(", "))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_as_phrases() {
        let size = |min, max, shapes: &[_]| {
            size(&WorkGroup { min, max: Some(max), shapes: Some(shapes.to_vec()), unknown: None })
        };
        assert_eq!(size(256, 256, &[[256, 1, 1]]), "256 work-items");
        assert_eq!(size(64, 1024, &[[64, 1, 1], [32, 32, 1]]), "64 to 1024 work-items (64, 32 × 32)");
        assert_eq!(size(0, 512, &[]), "at most 512 work-items");
    }
}
