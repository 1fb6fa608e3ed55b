//! Makefiles.

use std::sync::Arc;

use super::flags::{is_name, read_flags};
use super::statement::{Action, Condition, Reader};

pub(super) fn read(text: &str, reader: &mut Reader) {
    for (line, written) in (1..).zip(text.lines()) {
        let text = with_braces(written.split('#').next().unwrap_or_default().trim());
        let (first, rest) = text.split_once([' ', '\t']).map_or((&text[..], ""), |(first, rest)| (first, rest.trim()));
        match first {
            "else" => reader.otherwise(condition(rest)),
            "endif" => reader.close(),
            _ if let Some(condition) = condition(&text) => reader.open(condition),
            _ => {
                assignment(&text).into_iter().for_each(|action| reader.add(line, action));
                read_flags(&text.replace("=-", "= -"), line, reader);
            }
        }
    }
}

/// `$(NAME)` as `${NAME}`. A call of a function stays as it is.
fn with_braces(text: &str) -> String {
    let mut pieces = text.split("$(");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| match piece.split_once(')').filter(|(name, _)| is_name(name)) {
        Some((name, rest)) => all + "${" + name + "}" + rest,
        None => all + "$(" + piece,
    })
}

fn assignment(text: &str) -> Option<Action> {
    let (left, value) = text.split_once('=')?;
    let variable =
        left.trim_end_matches(['?', ':']).trim_start_matches("override ").trim_start_matches("export ").trim();
    is_name(variable).then(|| Action::Set {
        variable: variable.to_owned(),
        value: value.trim().to_owned(),
        is_option: left.ends_with('?'),
    })
}

fn condition(text: &str) -> Option<Condition> {
    let keyword = ["ifeq", "ifneq", "ifdef", "ifndef"].into_iter().find(|keyword| text.starts_with(keyword))?;
    let test = text[keyword.len()..].trim();
    let sides = test.strip_prefix('(').and_then(|test| test.strip_suffix(')')?.rsplit_once(','));
    let holds = match sides {
        _ if keyword.ends_with("def") => {
            Condition::Not(Arc::new(Condition::Equal(format!("${{{test}}}"), String::new())))
        }
        Some((left, right)) => Condition::Equal(left.trim().to_owned(), right.trim().to_owned()),
        None => Condition::Unknown,
    };
    Some(if keyword.starts_with("ifn") { Condition::Not(Arc::new(holds)) } else { holds })
}
