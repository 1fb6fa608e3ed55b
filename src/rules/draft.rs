//! A finding as a rule writes it. It starts as a proven warning.

use crate::devices::Device;
use crate::report::{Certainty, Difference, Edit, Excess, Finding, Fix, Label, Safety, Severity};
use crate::source::Span;

pub struct Draft {
    pub(super) finding: Finding,
    /// A launch's finding is placed at the launch, unless this is set.
    pub(super) keeps_place: bool,
    /// The lines of a port's original that differ from those of the other labels.
    pub(super) original: Vec<Label>,
}

impl Draft {
    pub fn new(span: Span, label: impl Into<String>, message: String, help: impl Into<String>) -> Self {
        let (devices, labels, function, cause, caller, value, fix) = Default::default();
        let (rule, place, help) = (super::UNUSED_SUPPRESSION, Label::new(span, label), help.into());
        Self {
            finding: Finding {
                rule,
                severity: Severity::Warning,
                certainty: Certainty::Proven,
                message,
                help,
                devices,
                place,
                labels,
                function,
                cause,
                caller,
                value,
                fix,
                is_in_kernel: false,
                excess: None,
                shrink: None,
                former: None,
            },
            keeps_place: false,
            original: Vec::new(),
        }
    }

    pub fn on<T>(mut self, found: &[(&Device, T)]) -> Self {
        self.finding.devices = found.iter().map(|(device, _)| device.name.clone()).collect();
        self
    }

    pub fn error_if(mut self, is_certain_everywhere: bool) -> Self {
        if is_certain_everywhere {
            self.finding.severity = Severity::Error;
        }
        self
    }

    pub fn note_if(mut self, is_harmless: bool) -> Self {
        if is_harmless {
            self.finding.severity = Severity::Note;
        }
        self
    }

    pub fn possible_if(mut self, lacks_value: bool) -> Self {
        if lacks_value {
            self.finding.certainty = Certainty::Possible;
        }
        self
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.finding.labels.push(Label::new(span, message));
        self
    }

    pub fn labels<'a>(mut self, labels: impl IntoIterator<Item = &'a Label>) -> Self {
        self.finding.labels.extend(labels.into_iter().cloned());
        self
    }

    /// Adds a value's trail, whose far end is the one place to mend.
    pub fn trail(mut self, trail: &[Label]) -> Self {
        self.finding.cause = self.finding.cause.or(trail.last().map(|origin| origin.span));
        self.labels(trail)
    }

    pub fn caused_at(mut self, cause: Span) -> Self {
        self.finding.cause = Some(cause);
        self
    }

    /// Makes it a difference between a port and these lines of its original.
    pub fn against<'a>(mut self, original: impl IntoIterator<Item = &'a Label>) -> Self {
        self.original.extend(original.into_iter().cloned());
        self
    }

    pub(super) fn difference(&self, rule: &'static str) -> Option<Difference> {
        let Finding { severity, message, place, labels, .. } = &self.finding;
        let port = if labels.is_empty() { vec![place.clone()] } else { labels.clone() };
        let original = Some(self.original.clone()).filter(|lines| !lines.is_empty())?;
        Some(Difference { rule, severity: *severity, message: message.clone(), original, port })
    }

    pub fn in_place(self) -> Self {
        Self { keeps_place: true, ..self }
    }

    /// Gives the value that is too large. A larger one is worse, among a launch's instances and against a baseline.
    pub fn weighing(mut self, value: i128) -> Self {
        self.finding.value = Some(u64::try_from(value.max(0)).unwrap_or(u64::MAX));
        self
    }

    /// Leaves the advice to a trial of a smaller group.
    pub fn exceeding(mut self, excess: Excess) -> Self {
        self.finding.excess = Some(excess);
        self
    }

    /// Offers a fix, if there are edits.
    pub fn fix(mut self, title: &str, safety: Safety, edits: impl IntoIterator<Item = (Span, String)>) -> Self {
        let edits: Vec<Edit> = edits.into_iter().map(|(span, replacement)| Edit { span, replacement }).collect();
        self.finding.fix = (!edits.is_empty()).then(|| Fix { title: title.to_owned(), safety, edits });
        self
    }
}
