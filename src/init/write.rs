//! A plan as the text of `launchlint.toml`.

use std::path::Path;

use super::choose::{Entries, Plan, Section};
use crate::build::{Definition, Place, Setting};
use crate::devices::built_in;
use crate::output::inert;

const HEAD: &str = "# Written by `launchlint init`. Each comment says where the build sets the value beside it.\n";

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn relative(path: &Path, root: &Path) -> String {
    let path = pathdiff::diff_paths(path, root).unwrap_or_else(|| path.to_owned());
    let text = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    if text.is_empty() { ".".to_owned() } else { text }
}

fn place(place: &Place, root: &Path) -> String {
    format!("{}:{}", relative(&place.file, root), place.line)
}

fn entry(value: &str, comment: &str) -> String {
    format!("  {value}, # {}\n", inert::text(comment))
}

fn list(key: &str, entries: String) -> String {
    if entries.is_empty() { entries } else { format!("{key} = [\n{entries}]\n") }
}

pub fn config(plan: &Plan, root: &Path) -> String {
    let mut text = format!("{HEAD}\n{}", devices(plan, root));
    if let Some(flag) = plan.wide_ranges {
        text += &format!("\nwide-sycl-ranges = true # {}\n", inert::text(&place(&flag.place, root)));
    }
    if let Some(database) = &plan.database {
        text += &format!("\ncompile-commands = {}\n", quoted(&relative(database, root)));
    }
    for (section, Entries { macros, switches, include_folders }) in &plan.sections {
        let head = match section {
            Section::Common => String::new(),
            Section::BackEnd(dialect) => format!("[back-ends.{dialect:?}]\n").to_lowercase(),
            Section::Folder(folder) => format!("[folders.{}]\n", quoted(&relative(folder, root))),
        };
        let folders = include_folders
            .iter()
            .map(|folder| entry(&quoted(&relative(&folder.what, root)), &place(&folder.place, root)));
        let switch = |setting: &&Setting<Definition>| {
            entry(&quoted(&setting.what.name), &format!("{}; turns the GPU code on", place(&setting.place, root)))
        };
        let defines = macros.values().map(|rivals| definition(rivals, root)).chain(switches.iter().map(switch));
        let body = list("defines", defines.collect()) + &list("include-paths", folders.collect());
        if !body.is_empty() {
            text += &format!("\n{head}{body}");
        }
    }
    text
}

fn devices(plan: &Plan, root: &Path) -> String {
    if plan.devices.is_empty() {
        let offers: String =
            built_in().iter().map(|device| format!("#{}", entry(&quoted(&device.name), &device.description))).collect();
        return format!(
            "# The default build names no device. Choose those that the code has to run on.\n# devices = [\n{offers}# ]\n"
        );
    }
    list(
        "devices",
        plan.devices.iter().map(|(name, setting)| entry(&quoted(name), &place(&setting.place, root))).collect(),
    )
}

fn definition(rivals: &[&Setting<Definition>], root: &Path) -> String {
    let Some(Setting { what, place: origin, .. }) = rivals.first() else { return String::new() };
    let Some(flag) = what.flag() else {
        let comment = format!("{}, which works its value out as it runs", place(origin, root));
        return format!("#{}", entry(&quoted(&format!("{}=", what.name)), &comment));
    };
    let mut values: Vec<&str> = Vec::new();
    for value in rivals.iter().flat_map(|setting| setting.what.values.iter().flatten()) {
        if !values.contains(&value.as_str()) {
            values.push(value);
        }
    }
    let others =
        values.get(1..).filter(|others| !others.is_empty()).map(|others| format!("; or {}", others.join(", ")));
    entry(&quoted(&flag), &(place(origin, root) + &others.unwrap_or_default()))
}
