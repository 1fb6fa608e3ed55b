//! The three answers, in words: it can shrink, it cannot, or we cannot tell.

use super::Case;
use super::plan::Plan;
use super::survey::Sighted;
use super::trial::Passed;
use crate::analysis::Amendment;
use crate::facts::{Literal, Unread};
use crate::limits::resize::TIES;
use crate::report::{Answer, Api, Edit, Excess, Finding, Fix, Label, Safety, Shrink, shape_text};
use crate::source::Span;
use crate::syntax::text::Replacement;
use crate::witness::versions::{Change, Doubt};

/// Why a plan is not offered.
#[derive(Clone)]
pub enum Obstacle {
    Differs {
        launch: Span,
        changes: Vec<(Span, Change)>,
    },
    NewFinding(Box<Finding>),
    Doubt {
        launch: Span,
        doubt: Doubt,
    },
    Unread(Unread),
    /// A buffer has one result for each group, and nothing in sight reduces them.
    Unreduced(Span),
    OtherUse(Span),
    Preprocessor(Span),
    WidelyUsed(Span),
    TooMuchWork,
    /// The findings before it have used up the folder's work.
    TooManyTrials,
    SetByFlag,
    Stored,
    StillTooLarge,
    NoNumber,
    NotRun,
}

impl Obstacle {
    /// Another plan would run the same code again.
    pub fn meets_every_plan(&self) -> bool {
        matches!(
            self,
            Self::TooMuchWork
                | Self::TooManyTrials
                | Self::Unread(_)
                | Self::Doubt { doubt: Doubt::TooMuchWork | Doubt::Ties(_), .. }
        )
    }

    /// A plan that we could not judge might have worked, so it counts for more than one that failed.
    pub fn most_telling(obstacles: Vec<Self>) -> Self {
        let rank = |obstacle: &Self| match obstacle {
            Self::OtherUse(_) | Self::Unreduced(_) | Self::Preprocessor(_) | Self::Unread(_) => 0,
            Self::Doubt { doubt: Doubt::OddGrid | Doubt::NoInput | Doubt::FailsCheck, .. } => 2,
            Self::Doubt { .. } | Self::WidelyUsed(_) | Self::TooMuchWork | Self::TooManyTrials | Self::SetByFlag => 1,
            Self::Differs { .. } | Self::NewFinding(_) => 2,
            Self::StillTooLarge | Self::NoNumber | Self::Stored | Self::NotRun => 3,
        };
        obstacles.into_iter().min_by_key(rank).unwrap_or(Self::NoNumber)
    }
}

fn describe(change: Change) -> &'static str {
    match change {
        Change::NoLongerWritten => "a smaller group leaves some of these unwritten",
        Change::NewlyWritten => "a smaller group writes other elements here",
        Change::NoLongerRead => "a smaller group leaves some of these unread",
        Change::NewlyRead => "a smaller group reads other elements here",
        Change::OtherSources => "a smaller group computes this from other values",
        Change::OtherCount => "a smaller group does this another number of times",
    }
}

/// The other places where a kernel spells its group's size out.
fn repeats(own: Option<&Sighted>) -> impl Iterator<Item = Label> {
    own.into_iter().flat_map(|own| {
        let is_other = |literal: &&Literal| own.block.iter().all(|axis| !axis.literals.contains(literal));
        let is_size =
            |literal: &&Literal| own.shape.iter().any(|&size| size > 2 && matches!(size - literal.value, 0 | 1));
        own.inner.iter().filter(is_other).filter(is_size).map(|it| Label::new(it.span, "this may stand for the size"))
    })
}

fn fix(title: &str, edits: Vec<Replacement>) -> Fix {
    let edits = edits.into_iter().map(|(span, replacement)| Edit { span, replacement }).collect();
    Fix { title: title.to_owned(), safety: Safety::Unsafe, edits }
}

impl Case<'_, '_> {
    fn answered(&self, answer: Answer, reason: String, help: String) -> Finding {
        Finding { shrink: Some(Shrink { answer, reason }), help, ..self.finding.clone() }
    }

    pub(super) fn with_fix(&self, own: &Sighted, plan: &Plan, passed: &Passed) -> Finding {
        let shape = shape_text(plan.shape);
        let (reason, title, edits) = match (self.asking_the_device(own, plan, passed), plan.amendments[0]) {
            (Some(edits), _) => (
                format!("it computes the same with as few as {shape} work-items, so the device can decide"),
                "take the smaller of this size and the device's limit",
                edits,
            ),
            (None, Amendment::Clamp(..)) => {
                (format!("it computes the same when its size is held to {shape}"), "clamp the size", self.edits(plan))
            }
            (None, Amendment::Number(literal, new)) => {
                let name = self.users_of(literal.span).ok().and_then(|users| users.names.first().copied());
                let is_whole = |_: &_| self.is_whole_definition(literal.span);
                let what = match name.filter(is_whole) {
                    Some(name) => format!("a `{name}` of {new}"),
                    None => format!("a group of {shape}"),
                };
                let others = match plan.amendments.len() - 1 {
                    0 => String::new(),
                    1 => ", once one more number changes with it".to_owned(),
                    more => format!(", once {more} more numbers change with it"),
                };
                (format!("{what} fits, and computes the same{others}"), "shrink the group", self.edits(plan))
            }
        };
        let help = match passed.nearer_limit {
            Some((axis, most)) => {
                format!("{reason}; smaller inputs then reach the limit of {most} groups along {axis}")
            }
            None => reason.clone(),
        };
        Finding { fix: Some(fix(title, edits)), ..self.answered(Answer::Can, reason, help) }
    }

    pub(super) fn with_obstacle(&self, own: Option<&Sighted>, obstacle: Obstacle) -> Finding {
        let mut finding = match obstacle {
            Obstacle::Differs { launch, changes } => {
                let ties = changes.iter().map(|&(span, change)| Label::new(span, describe(change)));
                let advice = self.restructuring(own, changes.first().map(|&(_, change)| change));
                self.tied(launch, "a smaller group computes something else", advice, ties.chain(repeats(own)).collect())
            }
            Obstacle::NewFinding(new) => {
                let tie = Label::new(new.place.span, format!("with a smaller group: {}", new.message));
                let reason = format!("a smaller group brings a finding of `{}`", new.rule.name);
                self.tied(self.launch.listed.span, &reason, new.help, [tie].into_iter().chain(repeats(own)).collect())
            }
            Obstacle::StillTooLarge | Obstacle::NoNumber | Obstacle::Stored
                if matches!(self.excess, Excess::Bytes(_)) =>
            {
                let reason = "its local memory does not follow the group's size".to_owned();
                self.answered(Answer::Cannot, reason, self.finding.help.clone())
            }
            _ => {
                let (reason, place) = self.doubt(&obstacle);
                let help = format!("we cannot tell whether a smaller group computes the same: {reason}");
                let mut finding = self.answered(Answer::Unknown, reason, self.after_own_help(help));
                add_labels(&mut finding, place.map(|span| Label::new(span, "check this before shrinking it")));
                finding
            }
        };
        if let Some(edits) = own.and_then(|own| self.check_before_launch(own)) {
            finding.fix = Some(fix("stop with a clear message where the size is over the device's limit", edits));
        }
        finding
    }

    /// Another rule's help may offer more than a smaller group.
    fn after_own_help(&self, help: String) -> String {
        if let Excess::Items(_) = self.excess { help } else { format!("{}; {help}", self.finding.help) }
    }

    fn restructuring(&self, own: Option<&Sighted>, change: Option<Change>) -> String {
        let step = if self.launch.listed.api == Api::Sycl { "`get_local_range()`" } else { "`blockDim`" };
        match change {
            Some(Change::OtherSources | Change::OtherCount) => {
                "make what the labelled lines compute independent of the group's size".to_owned()
            }
            _ if own.is_some_and(|own| own.is_argument) => {
                format!("the number is also the problem's size, so give the group its own, and loop in steps of {step}")
            }
            _ => format!("give each work-item several elements at the labelled lines, in steps of {step}"),
        }
    }

    fn tied(&self, launch: Span, reason: &str, advice: String, mut ties: Vec<Label>) -> Finding {
        ties.truncate(TIES);
        let (reason, advice) = if launch == self.launch.listed.span {
            (reason.to_owned(), advice)
        } else {
            ties.insert(0, Label::new(launch, "this launch shares the size"));
            let other = self.shop.sources.mention(launch);
            (format!("{reason} in the launch at {other}"), "give that launch a size of its own".to_owned())
        };
        let help = self.after_own_help(format!("it cannot shrink as it stands, since {reason}: {advice}"));
        let mut finding = self.answered(Answer::Cannot, reason, help);
        add_labels(&mut finding, ties);
        finding
    }

    fn doubt(&self, obstacle: &Obstacle) -> (String, Option<Span>) {
        let (sources, at) = (self.shop.sources, |span| self.shop.sources.mention(span));
        match *obstacle {
            Obstacle::Unread(unread) => (
                format!(
                    "a kernel that the same numbers may reach was not read to its end ({})",
                    unread.describe(sources)
                ),
                None,
            ),
            Obstacle::Unreduced(span) => {
                (format!("there would be more results at {}, and nothing in sight reduces them", at(span)), Some(span))
            }
            Obstacle::OtherUse(span) => (format!("the number is also used at {}", at(span)), Some(span)),
            Obstacle::Preprocessor(span) => (format!("the preprocessor tests the number at {}", at(span)), Some(span)),
            Obstacle::WidelyUsed(span) => (format!("too much code uses the number at {}", at(span)), None),
            Obstacle::TooMuchWork => ("the code that shares its size is past the limit of a trial".to_owned(), None),
            Obstacle::TooManyTrials => {
                ("its folder is past the limit of trials, so check its file alone".to_owned(), None)
            }
            Obstacle::SetByFlag => ("a compiler flag sets the size".to_owned(), None),
            Obstacle::Stored => ("its size is kept in a member or a global that other code sets".to_owned(), None),
            Obstacle::Doubt { launch, doubt } => match doubt {
                Doubt::Rough(span) => (format!("the two sizes seem to differ at {}", at(span)), Some(span)),
                Doubt::Unreached(span) => (format!("data decides which work-items reach {}", at(span)), Some(span)),
                Doubt::NoRoom(span) => (format!("the buffer at {} needs room for more groups", at(span)), Some(span)),
                Doubt::Overrun(span) => (format!("the index at {} may then be past the end", at(span)), Some(span)),
                Doubt::Ties(span) => {
                    (format!("of equal values, the index at {} may be another's", at(span)), Some(span))
                }
                Doubt::Repeats(span) => (format!("the loop at {} may then repeat less", at(span)), Some(span)),
                Doubt::NoWrites => (format!("we could not follow what the kernel at {} writes", at(launch)), None),
                Doubt::NoInput => (format!("we found no input that runs the launch at {} both ways", at(launch)), None),
                Doubt::FailsCheck => {
                    (format!("some inputs then fail a check before the launch at {}", at(launch)), None)
                }
                Doubt::OddGrid => (format!("the grid at {} does not follow the size evenly", at(launch)), None),
                Doubt::TooMuchWork => (format!("the kernel at {} is past the limit of a comparison", at(launch)), None),
            },
            Obstacle::NotRun => ("its launch could not be run again".to_owned(), None),
            _ => ("no one number sets its size".to_owned(), None),
        }
    }
}

/// Adds labels. One at a place that has one already takes that place over.
fn add_labels(finding: &mut Finding, labels: impl IntoIterator<Item = Label>) {
    for label in labels.into_iter().filter(|label| label.span != finding.place.span) {
        finding.labels.retain(|other| other.span != label.span);
        finding.labels.push(label);
    }
}
