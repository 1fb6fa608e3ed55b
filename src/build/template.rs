//! Headers that CMake or autoconf fills in, such as `config.h.in`.

use super::flags::is_name;
use super::statement::{Action, Condition, Reader};

pub(super) fn read(text: &str, reader: &mut Reader) {
    for (line, written) in (1..).zip(text.lines()) {
        let directive =
            written.trim_start().strip_prefix('#').and_then(|rest| rest.split("//").next()?.split("/*").next());
        let words: Vec<&str> = directive.unwrap_or_default().split_whitespace().collect();
        let [keyword, name, value @ ..] = &words[..] else { continue };
        let value = Some(with_braces(&value.join(" "))).filter(|value| !value.is_empty());
        let is_on = Condition::IsOn(format!("${{{name}}}"));
        let (condition, value) = match *keyword {
            _ if !is_name(name) => continue,
            "cmakedefine" => (is_on, value),
            // autoconf turns it into a definition.
            "undef" => (is_on, None),
            "cmakedefine01" => {
                reader.add(line, Action::Switch((*name).to_owned()));
                continue;
            }
            "define" if value.as_ref().is_some_and(|value| value.contains('$')) => (Condition::All(Vec::new()), value),
            "define" => (Condition::Unknown, value),
            _ => continue,
        };
        reader.open(condition);
        reader.add(line, Action::Define { name: (*name).to_owned(), value });
        reader.close();
    }
}

/// `@NAME@` as `${NAME}`.
fn with_braces(text: &str) -> String {
    let piece =
        |(position, piece): (usize, &str)| if position % 2 == 1 { format!("${{{piece}}}") } else { piece.to_owned() };
    text.split('@').enumerate().map(piece).collect()
}
