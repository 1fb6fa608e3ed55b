//! Which arms of `#if` are read. Where the toolkit decides, every arm is kept as an alternative.

use super::presume::{self, Presumption};
use super::reading::Effect;
use super::{Preprocessor, Reader, condition};
use crate::atom::Atom;
use crate::source::Span;
use crate::syntax::{Mark, Token, is_launch_word};

/// An arm that was not read and that holds a launch.
#[derive(Clone)]
pub struct UntakenArm {
    /// The directive that opens it.
    pub directive: Span,
    /// The `#if` that it belongs to.
    pub group: Span,
    pub region: Span,
    /// The flags that would select it.
    pub presumptions: Vec<Presumption>,
}

impl UntakenArm {
    /// Whether one reading can have both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let is_contradicted = |own: &Presumption| other.presumptions.iter().any(|its| own.contradicts(its));
        self.group != other.group && !self.presumptions.iter().any(is_contradicted)
    }
}

/// An `#error` that the flags select, which shows that they are not the build's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActiveError {
    pub directive: Span,
    /// The whole `#if` that it is in.
    pub group: Span,
    /// The undefined macros that the conditions above it ask about.
    pub wanted_macros: Vec<Atom>,
}

/// An `#if` that is still open.
pub(super) struct Conditional {
    /// An earlier arm was certainly taken, or the whole `#if` lies in an arm that is not read.
    settled: bool,
    /// The `#if` itself lies in an arm that is read.
    reached: bool,
    pub(super) reading: bool,
    arm: UntakenArm,
    holds_launch: bool,
    /// The words of its conditions so far.
    tested: Vec<Atom>,
    /// Those of its arms so far.
    conditions: Vec<Vec<Token>>,
    error: Option<ActiveError>,
    /// Where the tokens of the arm being read start, when it is one of several alternatives.
    alternative_start: Option<usize>,
    alternatives: Vec<Alternative>,
}

struct Alternative {
    tokens: Vec<Token>,
    arm: UntakenArm,
}

impl Preprocessor<'_> {
    /// Handles a directive of the `#if` family, and says whether it was one.
    pub(super) fn conditional(&mut self, reader: &mut Reader, line: &[Token]) -> bool {
        let [_, name, test @ ..] = line else { return false };
        let directive = name.span;
        let new_arm = |group| UntakenArm { directive, group, region: directive, presumptions: Vec::new() };
        let mut open = match name.text.as_str() {
            "if" | "ifdef" | "ifndef" => {
                let reached = reader.is_reading();
                let (arm, alternatives) = (new_arm(directive), Vec::new());
                Conditional {
                    settled: !reached,
                    reached,
                    reading: false,
                    arm,
                    holds_launch: false,
                    tested: Vec::new(),
                    conditions: Vec::new(),
                    error: None,
                    alternative_start: None,
                    alternatives,
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let Some(mut open) = reader.conditionals.pop() else { return true };
                self.close_arm(reader, &mut open, directive);
                if name.text == "endif" {
                    let whole = |error: ActiveError| ActiveError { group: error.group.to(directive), ..error };
                    if let Some(error) = open.error.take() {
                        self.apply(Effect::Error(Box::new(whole(error))));
                    }
                    self.join_alternatives(reader, open, directive);
                    return true;
                }
                open.arm = new_arm(open.arm.group);
                open
            }
            _ => return false,
        };

        let forced = self.forced_arms.iter().find(|forced| forced.group == open.arm.group);
        let verdict = match (forced, name.text.as_str(), test) {
            _ if open.settled => Some(false),
            (Some(forced), ..) => Some(forced.directive == directive),
            (_, "else", _) => Some(true),
            (_, "if" | "elif", _) => {
                let (verdict, work) = condition::decide(test, &self.macros, self.toolkit);
                self.work += work;
                verdict
            }
            (_, kind, [tested, ..]) => {
                condition::is_defined(tested.text, &self.macros, self.toolkit).map(|is| is != kind.ends_with("ndef"))
            }
            _ => Some(false),
        };
        if !open.settled {
            open.tested.extend(test.iter().filter(|token| token.is_word()).map(|token| token.text));
        }
        if open.reached {
            open.conditions.push(presume::spelled_out(name, test));
        }
        open.reading = verdict != Some(false);
        open.settled |= verdict == Some(true);
        if open.reading && (verdict.is_none() || !open.alternatives.is_empty()) {
            self.flush(reader);
            open.alternative_start = Some(reader.stream.tokens.len());
            self.apply(Effect::OpenArm);
        }
        reader.conditionals.push(open);
        true
    }

    pub(super) fn note_error(&self, reader: &mut Reader, directive: Span) {
        let is_certain = reader.conditionals.iter().all(|open| open.alternative_start.is_none());
        let Some(open) = reader.conditionals.last_mut().filter(|_| is_certain) else { return };
        let is_wanted = |&name: &Atom| !name.starts_with("__") && presume::is_left_to_flags(name, &self.macros);
        let mut wanted_macros: Vec<Atom> = open.tested.iter().copied().filter(is_wanted).collect();
        wanted_macros.dedup();
        open.error = Some(ActiveError { directive, group: open.arm.group, wanted_macros });
    }

    /// Notes a launch in text that is not read, on the outermost arm that hides it.
    pub(super) fn skip(&self, reader: &mut Reader, tokens: &[Token]) {
        let launches = |token: &Token| is_launch_word(&token.text);
        let hides_launch = |token: &Token| {
            launches(token)
                || self.macros.get(token.text).is_some_and(|definition| definition.body.iter().any(launches))
        };
        if let Some(hiding) = reader.conditionals.iter_mut().find(|open| !open.reading) {
            hiding.holds_launch = hiding.holds_launch
                || tokens.iter().any(hides_launch)
                || matches!(tokens, [_, _, omp, target, ..] if omp.text == "omp" && target.text == "target");
        }
    }

    fn close_arm(&mut self, reader: &mut Reader, open: &mut Conditional, end: Span) {
        open.arm.region = open.arm.directive.to(end);
        if std::mem::take(&mut open.holds_launch) && open.reached {
            let (presumptions, work) = presume::selecting(&open.conditions, &self.macros, self.toolkit);
            self.work += work;
            self.apply(Effect::Untaken(Box::new(UntakenArm { presumptions, ..open.arm })));
        }
        if let Some(start) = open.alternative_start.take() {
            self.flush(reader);
            let tokens = reader.stream.take_from(start);
            self.apply(Effect::CloseArm);
            open.alternatives.push(Alternative { tokens, arm: open.arm.clone() });
        }
    }

    fn join_alternatives(&mut self, reader: &mut Reader, open: Conditional, end: Span) {
        let Conditional { mut alternatives, settled, arm, .. } = open;
        if alternatives.is_empty() {
            return;
        }
        self.apply(Effect::JoinArms { count: alternatives.len(), is_exhaustive: settled });
        if !settled {
            alternatives.push(Alternative { tokens: Vec::new(), arm });
        }
        self.work += alternatives.iter().map(|each| each.tokens.len()).sum::<usize>();

        let stream = &mut reader.stream;
        if alternatives.iter().all(|each| each.tokens.is_empty()) {
            return;
        }
        if stream.tokens.last().is_none_or(Token::ends_statement)
            && alternatives.iter().all(|each| is_whole(&each.tokens))
        {
            for (index, each) in alternatives.into_iter().enumerate() {
                let mark = if index == 0 { Mark::Alternatives } else { Mark::NextAlternative };
                stream.tokens.push(Token::mark(mark, each.arm.directive));
                stream.tokens.extend(each.tokens);
            }
            stream.tokens.push(Token::mark(Mark::End, end));
            return;
        }
        // Pieces of a statement cannot stand side by side: the first is read, and the others as arms not taken.
        let mut alternatives = alternatives.into_iter();
        stream.tokens.extend(alternatives.next().into_iter().flat_map(|first| first.tokens));
        let launching = alternatives.filter(|each| each.tokens.iter().any(|token| is_launch_word(&token.text)));
        launching.for_each(|each| self.apply(Effect::Untaken(Box::new(each.arm))));
    }
}

/// Whether the tokens are whole statements or declarations.
fn is_whole(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let never_underflows = tokens.iter().all(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        depth >= 0
    });
    let continues_an_if = tokens.first().is_some_and(|first| first.text == "else" || first.text == "case");
    never_underflows && depth == 0 && !continues_an_if && tokens.last().is_none_or(Token::ends_statement)
}
