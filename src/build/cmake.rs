//! CMake's commands.

use std::sync::Arc;

use super::flags::{definition, is_name, read_flags};
use super::statement::{Action, Condition, Reader};
use crate::limits::build::CONDITIONS;

struct Argument {
    text: String,
    line: usize,
    is_quoted: bool,
}

/// The words, strings and parentheses of a script.
fn arguments(text: &str) -> Vec<Argument> {
    let (mut found, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' if rest.starts_with("#[[") => rest.find("]]").map_or(rest.len(), |end| end + 2),
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '(' | ')' => 1,
            _ if first.is_whitespace() => first.len_utf8(),
            _ => word_length(rest),
        };
        let (word, after) = rest.split_at(length);
        if first != '#' && !first.is_whitespace() {
            let inside = word.strip_prefix('"').map(|inside| inside.strip_suffix('"').unwrap_or(inside));
            found.push(Argument {
                text: inside.unwrap_or(word).replace("\\\"", "\""),
                line,
                is_quoted: inside.is_some(),
            });
        }
        (rest, line) = (after, line + word.matches('\n').count());
    }
    found
}

fn word_length(text: &str) -> usize {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let ends_word = |c: char| {
        let was_escaped = std::mem::replace(&mut is_escaped, c == '\\');
        is_escaped &= !was_escaped;
        is_quoted ^= c == '"' && !was_escaped;
        !is_quoted && !was_escaped && (c.is_whitespace() || c == '(' || c == ')')
    };
    text.find(ends_word).unwrap_or(text.len())
}

/// How many of some arguments lie before the `)` that ends them.
fn enclosed(arguments: &[Argument]) -> usize {
    let mut depth = 0;
    let ends = |argument: &Argument| {
        depth += i32::from(argument.is("(")) - i32::from(argument.is(")"));
        depth < 0
    };
    arguments.iter().position(ends).unwrap_or(arguments.len())
}

impl Argument {
    fn is(&self, word: &str) -> bool {
        !self.is_quoted && self.text == word
    }
}

pub(super) fn read(text: &str, reader: &mut Reader) {
    let all = arguments(text);
    let mut rest = &all[..];
    while let [name, after @ ..] = rest {
        rest = after;
        if let [open, after @ ..] = rest
            && open.is("(")
        {
            let own;
            (own, rest) = after.split_at(enclosed(after));
            command(&name.text.to_ascii_lowercase(), own, reader);
        }
    }
}

fn command(name: &str, arguments: &[Argument], reader: &mut Reader) {
    let texts: Vec<&str> = arguments.iter().map(|argument| argument.text.as_str()).collect();
    let line = arguments.first().map_or(0, |first| first.line);
    let set = |variable: &str, value: &str, is_option| Action::Set {
        variable: variable.to_owned(),
        value: value.to_owned(),
        is_option,
    };
    match (name, &texts[..]) {
        ("if", _) => return reader.open(condition(arguments)),
        ("elseif", _) => return reader.otherwise(Some(condition(arguments))),
        ("else", _) => return reader.otherwise(None),
        ("function" | "macro" | "foreach" | "while", _) => return reader.open(Condition::Unknown),
        ("endif" | "endfunction" | "endmacro" | "endforeach" | "endwhile", _) => return reader.close(),
        (
            "message" | "execute_process" | "add_custom_command" | "add_custom_target" | "add_test" | "try_compile",
            _,
        ) => return,
        ("remove_definitions", _) | ("list", ["REMOVE_ITEM" | "FILTER", ..]) => return,
        ("option" | "cmake_dependent_option", [variable, _, rest @ ..]) => {
            return reader.add(line, set(variable, rest.first().unwrap_or(&"OFF"), true));
        }
        ("set", [variable, rest @ ..]) => {
            let values = rest.split(|&word| word == "CACHE" || word == "PARENT_SCOPE").next().unwrap_or_default();
            reader.add(line, set(variable, &values.join(";"), rest.contains(&"CACHE")));
        }
        ("set_property", ["CACHE", variable, "PROPERTY", "STRINGS", values @ ..]) => {
            for value in values {
                reader.add(line, Action::Offer { variable: (*variable).to_owned(), value: (*value).to_owned() });
            }
        }
        _ => {}
    }
    // A project wraps these commands in functions of its own, whose conditions we cannot tell.
    let is_wrapper = name.contains("defin") && !name.ends_with("_definitions");
    let is_conditional = is_wrapper || sets_flags_of_a_build_type(name, &texts);
    if is_conditional {
        reader.open(Condition::Unknown);
    }
    let own = match name.starts_with("target_") {
        true => arguments.get(1..).unwrap_or_default(),
        false if is_wrapper => &arguments[..arguments.len().min(1)],
        false => arguments,
    };
    own.iter().for_each(|argument| read_argument(name, argument, reader));
    if is_conditional {
        reader.close();
    }
}

/// `set(CMAKE_CXX_FLAGS_DEBUG "-DTRACE")` holds only for that type of build, and we take a release for the default.
fn sets_flags_of_a_build_type(command: &str, arguments: &[&str]) -> bool {
    const OTHER_TYPES: [&str; 6] = ["DEBUG", "RELWITHDEBINFO", "MINSIZEREL", "PROFILE", "PROFILING", "COVERAGE"];
    let (("set", [variable, ..]) | ("string" | "list", ["APPEND" | "PREPEND", variable, ..])) = (command, arguments)
    else {
        return false;
    };
    variable.split('_').any(|part| OTHER_TYPES.contains(&part))
}

fn read_argument(command: &str, Argument { text, line, .. }: &Argument, reader: &mut Reader) {
    let text = text.strip_prefix("$<BUILD_INTERFACE:").map_or(text.as_str(), |inner| inner.trim_end_matches('>'));
    match text {
        "PUBLIC" | "PRIVATE" | "INTERFACE" | "SYSTEM" | "BEFORE" | "AFTER" => {}
        _ if text.starts_with('-') || text.starts_with("SHELL:") || text.contains(" -") => {
            read_flags(text, *line, reader)
        }
        _ if command.contains("defin") => {
            text.split(';').filter_map(definition).for_each(|action| reader.add(*line, action))
        }
        _ if command.ends_with("include_directories") => reader.add(*line, Action::Include(text.to_owned())),
        _ if text.contains("_SOURCE_DIR}/") || text.starts_with("../") => {
            reader.add(*line, Action::Source(text.to_owned()))
        }
        _ => {}
    }
}

fn condition(words: &[Argument]) -> Condition {
    if words.len() > CONDITIONS {
        return Condition::Unknown;
    }
    let parts = |keyword: &str| {
        let mut depth = 0;
        let separates = |word: &Argument| {
            depth += i32::from(word.is("(")) - i32::from(word.is(")"));
            depth == 0 && word.is(keyword)
        };
        let parts: Vec<_> = words.split(separates).collect();
        (parts.len() > 1).then(|| parts.into_iter().map(|part| Arc::new(condition(part))).collect())
    };
    // A bare word on the left of a comparison is a variable.
    let variable = |word: &Argument| {
        if !word.is_quoted && is_name(&word.text) { format!("${{{}}}", word.text) } else { word.text.clone() }
    };
    match words {
        _ if let Some(parts) = parts("OR") => Condition::Any(parts),
        _ if let Some(parts) = parts("AND") => Condition::All(parts),
        [not, rest @ ..] if not.is("NOT") => Condition::Not(Arc::new(condition(rest))),
        [open, inside @ .., _] if open.is("(") => condition(inside),
        [only] => Condition::IsOn(variable(only)),
        [left, relation, right] if relation.is("STREQUAL") || relation.is("EQUAL") => {
            Condition::Equal(variable(left), right.text.clone())
        }
        _ => Condition::Unknown,
    }
}
