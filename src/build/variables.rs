//! The values of a build's variables, and which branches it takes when the user chooses nothing.

use std::cell::RefCell;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::statement::{Action, Condition, Language, Script, Statement};
use crate::limits::build::{VALUE_BYTES, VALUES, VARIABLE_DEPTH};
use crate::order::Order;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taken {
    ByDefault,
    /// It turns on something that only a run of the build can tell.
    Perhaps,
    OnRequest,
}

#[derive(Clone, Default)]
struct Values {
    /// The likeliest first.
    all: Vec<String>,
    /// The first is what a build gives when the user chooses nothing.
    is_sure: bool,
}

pub(super) struct Variables<'a> {
    root: &'a Path,
    settings: FxHashMap<&'a str, Vec<(&'a Script, &'a Statement)>>,
    known: RefCell<FxHashMap<(&'a Path, String), Values>>,
}

fn is_off(value: &str) -> bool {
    ["", "0", "OFF", "NO", "FALSE", "N", "IGNORE"].contains(&&*value.to_ascii_uppercase())
}

impl<'a> Variables<'a> {
    pub fn new(scripts: &'a [Script], root: &'a Path) -> Self {
        let mut settings: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for script in scripts {
            for statement in &script.statements {
                if let Action::Set { variable, .. } | Action::Offer { variable, .. } = &statement.action {
                    settings.entry(variable.as_str()).or_default().push((script, statement));
                }
            }
        }
        Self { root, settings, known: RefCell::default() }
    }

    /// What some text can stand for, with the default first. It is empty when we cannot tell.
    pub fn expand(&self, script: &'a Script, text: &str) -> Vec<String> {
        self.expand_at(script, text, 0)
    }

    pub fn taken(&self, script: &'a Script, statement: &Statement) -> Taken {
        // A folder of makefiles has one for each option, and only a run of the build tells which are included.
        let is_fragment = script.is_module && matches!(script.language, Language::Make | Language::Python);
        self.taken_at(script, statement, 0).max(if is_fragment { Taken::Perhaps } else { Taken::ByDefault })
    }

    pub fn is_on(&self, script: &'a Script, variable: &str) -> bool {
        self.holds(script, &Condition::IsOn(format!("${{{variable}}}")), 0) == Taken::ByDefault
    }

    fn expand_at(&self, script: &'a Script, text: &str, depth: usize) -> Vec<String> {
        if let Some(inner) = text.strip_prefix("$<BOOL:").and_then(|rest| rest.strip_suffix('>')) {
            let values = if depth > VARIABLE_DEPTH { Vec::new() } else { self.expand_at(script, inner, depth + 1) };
            return values.iter().map(|value| u8::from(!is_off(value)).to_string()).collect();
        }
        let Some((before, (name, after))) =
            text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        else {
            return Vec::from_iter((!text.contains(['$', '`'])).then(|| text.to_owned()));
        };
        if depth > VARIABLE_DEPTH || before.contains(['$', '`']) {
            return Vec::new();
        }
        let (values, ends) = (self.values(script, name, depth + 1).all, self.expand_at(script, after, depth + 1));
        let joined = ends.iter().flat_map(|end| values.iter().map(move |value| format!("{before}{value}{end}")));
        joined.take(VALUES).take_while(|text| text.len() <= VALUE_BYTES).collect()
    }

    fn values(&self, script: &'a Script, name: &str, depth: usize) -> Values {
        let only = |value: &str| Values { all: vec![value.to_owned()], is_sure: true };
        let folder = |folder: &Path| only(&folder.to_string_lossy());
        match name {
            "CMAKE_CURRENT_SOURCE_DIR" | "CURDIR" => return folder(&script.scope),
            "CMAKE_CURRENT_LIST_DIR" => return folder(script.path.parent().unwrap_or(self.root)),
            "WIN32" | "MSVC" | "APPLE" => return only("OFF"),
            _ if name.ends_with("_SOURCE_DIR") && !self.settings.contains_key(name) => return folder(self.root),
            _ => {}
        }
        let key = (script.path.as_path(), name.to_owned());
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }
        // A variable that is set from itself has nothing more to give.
        self.known.borrow_mut().insert(key.clone(), Values::default());
        let values = self.work_out(script, name, depth);
        self.known.borrow_mut().insert(key, values.clone());
        values
    }

    fn work_out(&self, reader: &'a Script, name: &str, depth: usize) -> Values {
        // A tree of samples sets `CC` in thousands of makefiles, and `Path::starts_with` is slow.
        let folders = Vec::from_iter(reader.path.ancestors().map(Path::as_os_str));
        let is_visible = |script: &Script| {
            (script.language == Language::Make) == (reader.language == Language::Make)
                && (folders.contains(&script.scope.as_os_str()) || reader.language == Language::Template)
        };
        let visible = self.settings.get(name).into_iter().flatten().filter(|(script, _)| is_visible(script));
        let rank = |(position, &(script, statement)): (isize, &(&'a Script, &'a Statement))| {
            // The last assignment wins, and the first option.
            let (value, is_offer, order) = match &statement.action {
                Action::Set { value, is_option, .. } => (value, false, if *is_option { position } else { -position }),
                Action::Offer { value, .. } => (value, true, position),
                _ => return None,
            };
            // Whether another script is included at all, we cannot tell.
            let (is_foreign, is_option) = (!std::ptr::eq(script, reader), order > 0);
            let at_best = if is_foreign && script.is_module && !is_option { Taken::Perhaps } else { Taken::ByDefault };
            Some(((is_offer, self.taken_at(script, statement, depth).max(at_best), is_foreign, order), script, value))
        };
        let mut ranked: Vec<_> = (1..).zip(visible).filter_map(rank).collect();
        ranked.order_by(|&(rank, ..)| rank);
        let is_sure = matches!(ranked.first(), Some(((false, Taken::ByDefault, ..), ..)));
        let mut values = Vec::new();
        for value in ranked.into_iter().flat_map(|(_, script, value)| self.expand_at(script, value, depth)) {
            if values.len() < VALUES && !values.contains(&value) {
                values.push(value);
            }
        }
        Values { all: values, is_sure }
    }

    fn taken_at(&self, script: &'a Script, statement: &Statement, depth: usize) -> Taken {
        let each = statement.conditions.iter().map(|condition| self.holds(script, condition, depth));
        each.max().unwrap_or(Taken::ByDefault)
    }

    fn holds(&self, script: &'a Script, condition: &Condition, depth: usize) -> Taken {
        let default = |text: &str| {
            let mut names = text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
            let is_sure = depth <= VARIABLE_DEPTH && names.all(|name| self.values(script, name, depth + 1).is_sure);
            self.expand_at(script, text, depth).into_iter().next().filter(|_| is_sure)
        };
        let verdict = |holds: Option<bool>| {
            holds.map_or(Taken::Perhaps, |holds| if holds { Taken::ByDefault } else { Taken::OnRequest })
        };
        match condition {
            Condition::IsOn(text) => verdict(default(text).map(|value| !is_off(&value))),
            Condition::Equal(left, right) => {
                verdict(default(left).zip(default(right)).map(|(left, right)| left == right))
            }
            Condition::Not(inner) => match self.holds(script, inner, depth) {
                Taken::Perhaps => Taken::Perhaps,
                decided => verdict(Some(decided == Taken::OnRequest)),
            },
            Condition::All(parts) => {
                parts.iter().map(|part| self.holds(script, part, depth)).max().unwrap_or(Taken::ByDefault)
            }
            Condition::Any(parts) => {
                parts.iter().map(|part| self.holds(script, part, depth)).min().unwrap_or(Taken::OnRequest)
            }
            Condition::Unknown => Taken::Perhaps,
        }
    }
}
