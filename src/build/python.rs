//! `setup.py` and the scripts that it may import, of which only the strings are read.
//! What lies under an `if` may or may not be taken.

use super::flags::{is_name, read_flags};
use super::statement::{Action, Condition, Reader};

/// The list that some strings are in.
#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Macros,
    Folders,
    Other,
}

pub(super) fn read(text: &str, reader: &mut Reader) {
    let (mut indents, mut list) = (Vec::new(), List::Other);
    for (line, written) in (1..).zip(text.lines()) {
        let code = written.trim_start();
        if code.is_empty() || code.starts_with('#') {
            continue;
        }
        let indent = written.len() - code.len();
        while indents.pop_if(|open| *open >= indent).is_some() {
            reader.close();
        }
        if ["if ", "elif ", "else:"].iter().any(|keyword| code.starts_with(keyword)) {
            indents.push(indent);
            reader.open(Condition::Unknown);
        }
        if code.contains("define_macros") {
            list = List::Macros;
        } else if code.contains("include_dirs") {
            list = List::Folders;
        }
        read_strings(code, line, list, reader);
        if code.contains(']') || !code.ends_with([',', '[', '(']) {
            list = List::Other;
        }
    }
}

fn strings(code: &str) -> Vec<String> {
    // What an f-string or `format` fills in is a variable that nothing sets.
    code.split(['"', '\'']).skip(1).step_by(2).map(|text| text.replace('{', "${").replace('%', "${%}")).collect()
}

fn read_strings(code: &str, line: usize, list: List, reader: &mut Reader) {
    match list {
        List::Macros => {
            for entry in code.split('(').skip(1) {
                let (name, value) = match &strings(entry)[..] {
                    [name] if entry.contains("None") => (name.clone(), None),
                    [name] => (name.clone(), Some("${}".to_owned())),
                    [name, value, ..] => (name.clone(), Some(value.clone())),
                    [] => continue,
                };
                if is_name(&name) {
                    reader.add(line, Action::Define { name, value });
                }
            }
        }
        // Several strings are folders of their own, or the parts of one.
        List::Folders => strings(code)
            .into_iter()
            .chain([strings(code).join("/")])
            .for_each(|folder| reader.add(line, Action::Include(folder))),
        List::Other => read_flags(&strings(code).join(" "), line, reader),
    }
}
