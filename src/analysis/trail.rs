//! Where a value came from. A trail travels with a value, and is turned into labels only for a launch.

use super::Interpreter;
use super::eval::Source;
use super::value::{Int, Opaque, Record, Ty, Value};
use crate::atom::Atom;
use crate::domain::Term;
use crate::facts::Literal;
use crate::ir::At;
use crate::limits::analysis::{TRAIL_LABELS, TRAIL_STEPS};
use crate::project::Decl;
use crate::report::Label;
use crate::source::Span;
use crate::syntax::{Chunk, ItemKind};

#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub chunk: &'a Chunk,
    pub at: At,
    /// It stands for code in a stub, which a user cannot be shown.
    is_stand_in: bool,
}

impl<'a> Spot<'a> {
    pub fn new(chunk: &'a Chunk, at: At) -> Self {
        Self { chunk, at, is_stand_in: false }
    }

    pub fn as_stand_in(self) -> Self {
        Self { is_stand_in: true, ..self }
    }

    /// Another piece of the same code.
    pub fn moved_to(self, at: At) -> Self {
        if self.is_stand_in { self } else { Self { at, ..self } }
    }

    pub fn span(self) -> Span {
        self.chunk.span(self.at.tokens())
    }

    pub fn outer_span(self) -> Span {
        self.chunk.outer_span(self.at.tokens())
    }

    pub fn editable_span(self) -> Option<Span> {
        self.chunk.editable_span(self.at.tokens()).filter(|_| !self.is_stand_in)
    }
}

pub type Trail<'a> = Option<&'a Step<'a>>;

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub spot: Spot<'a>,
    pub note: Note<'a>,
    from: [Trail<'a>; 2],
}

impl Step<'_> {
    /// Whether the value was an argument of a call on its way here.
    pub fn has_passed(&self) -> bool {
        steps([Some(self)]).iter().any(|step| matches!(step.note, Note::Passed(..)))
    }
}

#[derive(Clone, Copy)]
pub enum Note<'a> {
    /// Two trails meet.
    Both,
    /// A literal that a macro gave.
    Macro,
    Set(Term),
    Shape([Term; 3]),
    Passed(Atom, Term),
    Said(&'static str),
    /// A label that another run made.
    Told(&'a (Span, &'a str)),
    Rounded(&'a Source<'a>),
    Literal(&'a Literal),
}

/// The steps behind some trails, nearest first.
pub fn steps<'a>(trails: impl IntoIterator<Item = Trail<'a>>) -> Vec<&'a Step<'a>> {
    let mut found: Vec<&Step> = Vec::with_capacity(16);
    let add = |found: &mut Vec<&'a Step<'a>>, trail: Trail<'a>| {
        if let Some(step) = trail.filter(|&step| !found.iter().any(|&known| std::ptr::eq(known, step))) {
            found.push(step);
        }
    };
    trails.into_iter().for_each(|trail| add(&mut found, trail));
    let mut next = 0;
    while let Some(&&Step { from: [first, second], .. }) = found.get(next).filter(|_| next < TRAIL_STEPS) {
        add(&mut found, first);
        add(&mut found, second);
        next += 1;
    }
    found
}

impl<'a> Interpreter<'a> {
    pub fn step(&self, spot: Spot<'a>, note: Note<'a>, from: Trail<'a>) -> Trail<'a> {
        Some(self.keep(Step { spot, note, from: [from, None] }))
    }

    pub fn both(&self, a: Trail<'a>, b: Trail<'a>) -> Trail<'a> {
        match (a, b) {
            (Some(first), Some(second)) if !std::ptr::eq(first, second) => {
                Some(self.keep(Step { spot: first.spot, note: Note::Both, from: [a, b] }))
            }
            _ => a.or(b),
        }
    }

    /// The value, with a step for its being stored, or passed as the named parameter.
    pub fn noted(&mut self, value: Value<'a>, spot: Spot<'a>, parameter: Option<Atom>) -> Value<'a> {
        match value {
            // A user cannot look up the parameters of a stub.
            Value::Int(_) if parameter.is_some() && self.called_stub().is_some() => value,
            Value::Int(_) if parameter.is_some() && self.is_at_instantiation(spot) => value,
            Value::Int(int) if !self.is_on_device() => {
                let note = parameter.map_or(Note::Set(int.term), |name| Note::Passed(name, int.term));
                Value::Int(Int { trail: self.step(spot, note, int.trail), ..int })
            }
            Value::Record(record @ Record { ty: Ty::Dim3 | Ty::Range(_), .. }) if !self.is_on_device() => {
                let axes = self.axes(value, spot.at);
                let note = Note::Shape(axes.map(|axis| axis.term));
                self.extent(record.ty, axes.map(|axis| Int { trail: self.step(spot, note, axis.trail), ..axis }))
            }
            Value::Unknown(opaque @ Opaque { ty: Ty::Unknown, .. }) if !self.is_on_device() => Value::Unknown(
                self.keep(Opaque { trail: self.step(spot, Note::Said("set here"), opaque.trail), ..*opaque }),
            ),
            _ => value,
        }
    }

    /// `template void run<float>(float*, int);` is run as a call, but passes nothing.
    fn is_at_instantiation(&self, spot: Spot<'a>) -> bool {
        let is_it = |decl: Decl| {
            spot.at == decl.at()
                && decl.item().kind == ItemKind::Instantiation
                && std::ptr::eq(spot.chunk, decl.chunk())
        };
        self.frames().any(|frame| is_it(frame.decl))
    }

    /// Whether the same assignment may give the value instead in another round, as `size *= 2` does.
    fn has_rival(&self, step: &'a Step<'a>, all: &[&'a Step<'a>]) -> bool {
        let value = |step: &Step| if let Note::Set(term) = step.note { self.terms.value(term) } else { None };
        let is_again = |other: &Step| other.spot.at == step.spot.at && std::ptr::eq(other.spot.chunk, step.spot.chunk);
        let is_earlier = |other: &Step| steps([Some(step)]).iter().any(|&earlier| std::ptr::eq(earlier, other));
        let mut others = all.iter().filter(|other| is_again(other) && matches!(other.note, Note::Set(_)));
        others.any(|other| value(other) != value(step) && !is_earlier(other))
    }

    pub fn labels(&self, trails: impl IntoIterator<Item = Trail<'a>>) -> Vec<Label> {
        let sources = self.semantics.program.project.sources;
        let mut labels: Vec<Label> = Vec::new();
        let all = steps(trails);
        for &step in &all {
            if labels.len() >= TRAIL_LABELS {
                break;
            }
            let mut add = |span: Span, message: String| {
                if sources.can_be_shown(span.file)
                    && labels.len() < TRAIL_LABELS
                    && labels.iter().all(|label| label.span != span)
                {
                    labels.push(Label::new(span, message));
                }
            };
            let message = match step.note {
                Note::Both | Note::Rounded(_) | Note::Literal(_) => continue,
                Note::Told(&(span, text)) => {
                    add(span, text.to_owned());
                    continue;
                }
                Note::Macro => {
                    let is_value = |&(_, definition): &(Atom, Span)| {
                        !sources
                            .text(definition.file)
                            .get(definition.range().end..)
                            .is_some_and(|rest| rest.starts_with('('))
                    };
                    step.spot
                        .chunk
                        .macros_behind(step.spot.at.tokens().start)
                        .filter(is_value)
                        .for_each(|(_, definition)| add(definition, "defined here".to_owned()));
                    continue;
                }
                Note::Set(term) => match self.terms.value(term).filter(|_| !self.has_rival(step, &all)) {
                    Some(value) => value.to_string(),
                    None => "set here".to_owned(),
                },
                Note::Shape(axes) => match axes.map(|axis| self.terms.value(axis)) {
                    [Some(x), Some(y), Some(z)] => crate::report::shape_text([x, y, z]),
                    _ => "set here".to_owned(),
                },
                Note::Passed(name, term) => self
                    .terms
                    .value(term)
                    .map_or_else(|| format!("passed as `{name}`"), |value| format!("`{name}` is {value}")),
                Note::Said(text) => text.to_owned(),
            };
            add(step.spot.span(), message);
        }
        labels
    }
}
