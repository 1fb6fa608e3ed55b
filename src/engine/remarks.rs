//! One remark for each thing that hides sizes or kernels from us and that the user can mend.

use litemap::LiteMap;

use super::harvest::Judged;
use super::request::SettingOf;
use crate::atom::Atom;
use crate::facts::{Cause, Gap, Reason, SiteKey, Unread, Verdict};
use crate::limits::Limit;
use crate::order::Order;
use crate::project::{Build, Unit};
use crate::semantics::Semantics;
use crate::source::{Sources, Span, movable};
use crate::syntax::Lexer;
use crate::syntax::preprocess::ActiveError;
use crate::syntax::words::is_spelled_as_macro;

/// What hides a part of one launch.
#[derive(Clone)]
pub struct Hint {
    pub launch: SiteKey,
    part: Part,
    obstacle: Obstacle,
    place: Span,
    /// The directives under which a file of the unit defines the name that is missing.
    gates: Vec<Span>,
}

movable!(Hint { launch, place, gates; part, obstacle });

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Size,
    Kernel,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    /// With the macros that would select another arm.
    ActiveError(Vec<Atom>),
    Undeclared(Atom),
    /// A name that a macro could stand for.
    Undefined(Atom),
    Limit(String),
    Unparsed,
    LeftOut,
    LeftOutCaller,
    UnlinkedCaller,
}

impl Hint {
    pub fn left_out(launch: SiteKey, limit: Option<Limit>) -> Self {
        let obstacle = limit.map_or(Obstacle::LeftOut, |limit| Obstacle::Limit(limit.to_string()));
        Self { launch, part: Part::Size, obstacle, place: launch.0, gates: Vec::new() }
    }
}

pub fn size_hint(semantics: &Semantics, verdict: &Verdict, unit: &Unit) -> Option<Hint> {
    let (sources, cause) = (semantics.program.project.sources, verdict.cause?);
    let (obstacle, place) = match cause.reason {
        _ if let Some(error) = unit.errors.iter().find(|error| explains(error, cause, sources)) => {
            (Obstacle::ActiveError(error.wanted_macros.clone()), error.directive)
        }
        Reason::Undefined(name) if is_qualified(cause, sources) => (Obstacle::Undeclared(name), cause.span),
        Reason::Undefined(name) => (Obstacle::Undefined(name), cause.span),
        Reason::Call(name) if semantics.named(unit, name).is_empty() && semantics.gates_of(unit, name).is_some() => {
            (Obstacle::Undeclared(name), cause.span)
        }
        Reason::Limit(limit) => (Obstacle::Limit(limit.to_string()), cause.span),
        Reason::LeftOutCaller(_) => (Obstacle::LeftOutCaller, cause.span),
        Reason::UnlinkedCaller(_) => (Obstacle::UnlinkedCaller, cause.span),
        Reason::Unparsed => (Obstacle::Unparsed, cause.span),
        _ => return None,
    };
    let gates = match obstacle {
        Obstacle::Undefined(name) | Obstacle::Undeclared(name) => semantics.gates_of(unit, name),
        _ => None,
    };
    Some(Hint { launch: verdict.key, part: Part::Size, obstacle, place, gates: gates.unwrap_or_default() })
}

/// Of all that leaves a kernel unread, a flag mends only a callee that the macros in force leave out.
pub fn kernel_hint(semantics: &Semantics, verdict: &Verdict, unit: &Unit) -> Option<Hint> {
    let Unread { gap: Gap::Call(name), span: place } = verdict.unread? else { return None };
    if semantics.named(unit, name).iter().any(|decl| decl.is_function()) {
        return None;
    }
    let gates = semantics.gates_of(unit, name)?;
    Some(Hint { launch: verdict.key, part: Part::Kernel, obstacle: Obstacle::Undeclared(name), place, gates })
}

impl Obstacle {
    /// What is wrong, and what to do about it.
    fn describe(&self, gates: &[Span], sources: &Sources, setting_of: SettingOf) -> (String, String) {
        let from_build =
            |name: &Atom| setting_of(name).map(|setting| format!("; {setting}, which `launchlint init` reads"));
        match self {
            Self::ActiveError(names) => {
                let flags = Vec::from_iter(names.iter().map(|name| format!("`-D{name}`"))).join(" or ");
                let flags = if flags.is_empty() { "the build's flags" } else { &flags };
                let advice = format!("; pass {flags}{}", names.iter().find_map(from_build).unwrap_or_default());
                ("an `#error` is active".to_owned(), advice)
            }
            Self::Undefined(name) if let Some(advice) = from_build(name) => {
                (format!("`{name}` is not defined"), advice)
            }
            Self::Undefined(name) | Self::Undeclared(name) if !gates.is_empty() => {
                let mut macros = gates.iter().flat_map(|&gate| words_of(sources.snippet(gate)));
                let advice = macros.find_map(|word| from_build(&Atom::new(word)));
                (
                    format!("`{name}` is defined only under {}, and is missing here", describe_gates(gates, sources)),
                    advice.unwrap_or_else(|| "; pass the `-D` for that, which `launchlint init` looks for".to_owned()),
                )
            }
            Self::Undefined(name) if is_spelled_as_macro(name) => (
                format!("`{name}` is not defined"),
                format!("; pass `-D{name}=<value>`, or `-I` for the header that has it"),
            ),
            Self::Undefined(name) | Self::Undeclared(name) => {
                (format!("`{name}` is not declared"), "; pass `-I` or `-p` for the header that has it".to_owned())
            }
            Self::Limit(limit) => (format!("code is {limit}"), String::new()),
            Self::LeftOut => (
                "the macros in force leave out GPU code".to_owned(),
                "; pass the `-D` that turns it on, which `launchlint init` looks for".to_owned(),
            ),
            Self::LeftOutCaller => (
                "the macros in force leave out the callers of GPU code".to_owned(),
                "; pass the `-D` that turns them on, which `launchlint init` looks for".to_owned(),
            ),
            Self::UnlinkedCaller => (
                "a header whose name several files have is included by the callers of GPU code".to_owned(),
                "; pass `-I` or `-p` for the one that is meant".to_owned(),
            ),
            Self::Unparsed => (
                "code could not be parsed".to_owned(),
                "; pass `-I` or `-p` if it needs macros from a missing header".to_owned(),
            ),
        }
    }
}

fn describe_gates(gates: &[Span], sources: &Sources) -> String {
    let words = |gate| Vec::from_iter(sources.snippet(gate).split_whitespace().filter(|&word| word != "\\")).join(" ");
    Vec::from_iter(gates.iter().map(|&gate| format!("`{}` ({})", words(gate), sources.mention(gate)))).join(" and ")
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    Lexer::new(text).map(|(_, word)| &text[word])
}

/// A macro named `warp_size` would break `config::warp_size`.
fn is_qualified(cause: Cause, sources: &Sources) -> bool {
    sources.snippet(cause.span).contains("::")
}

/// Whether another arm of an error's `#if` may declare the name that is missing.
fn explains(error: &ActiveError, cause: Cause, sources: &Sources) -> bool {
    let Reason::Undefined(name) = cause.reason else { return false };
    let mut words = words_of(sources.snippet(error.group));
    !error.wanted_macros.contains(&name) && words.any(|word| word == name.as_str() || word == "include")
}

pub fn remarks(sources: &Sources, mut hints: Vec<Hint>, setting_of: SettingOf) -> Vec<String> {
    const MOST_REMARKS: usize = 8;
    hints.order_by(|hint| (sources.order(hint.launch.0), sources.order(hint.launch.1), hint.part));
    hints.dedup_by_key(|hint| (hint.launch, hint.part));
    let mut hidden: LiteMap<(Part, Obstacle), (usize, Hint)> = LiteMap::new_vec();
    for hint in hints {
        hidden.entry((hint.part, hint.obstacle.clone())).or_insert((0, hint)).0 += 1;
    }
    let mut hidden = Vec::from_iter(hidden);
    hidden.order_by(|&((part, _), (count, _))| (part, std::cmp::Reverse(count)));
    let remark = |(_, (count, Hint { part, obstacle, place, gates, .. }))| {
        let (obstacle, advice) = obstacle.describe(&gates, sources, setting_of);
        let launches = if count == 1 { "launch" } else { "launches" };
        let part = match part {
            Part::Size => "the size",
            Part::Kernel => "code in the kernel",
        };
        format!("{obstacle} ({}), which hides {part} of {count} {launches}{advice}", sources.mention(place))
    };
    hidden.into_iter().take(MOST_REMARKS).map(remark).collect()
}

/// A compile database made without the GPU back end lists none of the files that need its flags.
pub fn unused_database(sources: &Sources, build: &Build, launches: &[Judged]) -> Option<String> {
    let first = launches.iter().map(|launch| launch.verdict.listed.span).min_by_key(|&span| sources.order(span))?;
    (!build.per_file.is_empty() && !launches.iter().any(|launch| launch.is_in_database)).then(|| {
        let example = sources.display_path(first.file);
        format!("the compile database covers none of the GPU sources, such as {example}; configure the build with its GPU back end on")
    })
}
