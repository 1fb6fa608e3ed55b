//! One launch, reduced to what can be compared with a launch of another program.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::body::Body;
use super::form::Form;
use crate::atom::Atom;
use crate::facts::{Facts, Instance, Launch};
use crate::limits::rules::COMPARED_FORMS;
use crate::order::Order;
use crate::report::{Label, ListedLaunch};
use crate::source::{Sources, Span};

#[derive(Clone)]
pub struct Side {
    pub listed: ListedLaunch,
    /// The name in `parallel_for<class name>`.
    pub tag: Option<Atom>,
    /// The names in its kernel's text.
    pub words: FxHashSet<Atom>,
    /// The words of its launch, up to the end of the call that gives the kernel its arguments.
    pub given: FxHashSet<Atom>,
    /// The program settles its group's size in a way that was not followed.
    pub hides_size: bool,
    pub(super) forms: Vec<Arc<Form>>,
    pub body: Option<Body>,
    /// Where its count of groups or of work-items is written.
    pub grid: Option<Label>,
}

/// A flag that is `false` turns nothing on, so it does not set a launch apart from one that has no such flag.
fn words_of_statement(sources: &Sources, start: Span) -> FxHashSet<Atom> {
    let rest = sources.text(start.file).get(start.range().start..).unwrap_or_default();
    let words = rest.split(';').next().unwrap_or_default().split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !matches!(*word, "" | "false")).map(Atom::new).collect()
}

impl Side {
    pub fn new(facts: &Facts, launch: &Launch, listed: ListedLaunch, sources: &Sources) -> Self {
        let instances = &launch.instances;
        let (read, unread): (Vec<_>, Vec<_>) = instances.iter().partition(|instance| instance.kernel.is_some());
        let body = |instance: &&Instance| Some(Body::of(facts, instance, instance.kernel.as_ref()?));
        let kept = if read.is_empty() { &unread } else { &read }.iter().take(COMPARED_FORMS);
        let shape = listed.work_group.shapes.as_ref().and_then(|shapes| shapes.last().copied());
        let grid = |instance: &Instance| {
            let size = instance.global.as_ref().unwrap_or(&instance.grid);
            Label::new(size.trail.first().map_or(size.span, |step| step.span), "the grid")
        };
        Self {
            hides_size: false,
            tag: instances.iter().find_map(|instance| instance.kernel_tag),
            words: instances.iter().flat_map(|instance| instance.words.iter().copied()).collect(),
            given: words_of_statement(sources, listed.span),
            forms: kept.map(|instance| Arc::new(Form::of(facts, instance, shape, sources))).collect(),
            body: read.iter().filter_map(body).reduce(Body::merge),
            grid: instances.first().map(grid),
            listed,
        }
    }

    /// Takes in what another run found of the same launch.
    pub fn merge(&mut self, other: Self) {
        self.tag = self.tag.or(other.tag);
        self.words.extend(other.words);
        self.forms.extend(other.forms);
        self.forms.order_by(|form| form.walk.is_none());
        self.forms.truncate(COMPARED_FORMS);
        self.body = self.body.take().into_iter().chain(other.body).reduce(Body::merge);
    }

    pub fn subject(&self) -> String {
        self.listed.kernel.as_ref().map_or_else(|| "the kernel".to_owned(), |name| format!("`{name}`"))
    }

    pub fn shapes(&self) -> Option<&[[u64; 3]]> {
        self.listed.work_group.shapes.as_deref()
    }

    /// Where its group's size comes from, or else the launch.
    pub fn size_lines(&self) -> Vec<Label> {
        match &self.listed.trail[..] {
            [] => vec![Label::new(self.listed.span, "the launch")],
            trail => trail.to_vec(),
        }
    }
}
