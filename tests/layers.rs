//! Imports run one way, as `docs/architecture.md` draws them, and the manual has every budget.

use std::fs;
use std::path::{Path, PathBuf};

/// Each may import those before it.
#[rustfmt::skip]
const LAYERS: [&str; 30] = [
    "parallel", "atom", "order", "limits", "suggest", "overwrite", "source", "report", "domain", "devices", "build", "syntax", "fingerprint", "ir", "lower",
    "project", "semantics", "facts", "analysis", "compare", "witness", "rules", "resize", "engine", "config", "pipeline", "output", "fix",
    "init", "server",
];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")].into_iter().filter(|file| file.exists()).collect(),
    }
}

/// The files of a layer that have some text, each with the word that follows it.
fn uses(layer: &str, prefix: &str) -> Vec<(PathBuf, String)> {
    let in_file = |file: PathBuf| {
        let text = fs::read_to_string(&file).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let word = |rest: &str| rest.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect();
        product.split(prefix).skip(1).map(|rest| (file.clone(), word(rest))).collect::<Vec<_>>()
    };
    let all = files(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer));
    assert!(!all.is_empty(), "{layer} has no files");
    all.into_iter().filter(|file| !file.ends_with("tests.rs")).flat_map(in_file).collect()
}

#[test]
fn a_layer_imports_only_those_below_it() {
    for (position, layer) in LAYERS.iter().enumerate() {
        for (file, imported) in uses(layer, "crate::") {
            assert!(LAYERS[..=position].contains(&imported.as_str()), "{} imports {imported}", file.display());
        }
    }
}

#[test]
fn rules_see_only_facts() {
    for (file, imported) in uses("rules", "crate::") {
        assert!(!["analysis", "semantics", "ir"].contains(&imported.as_str()), "{} imports {imported}", file.display());
    }
}

#[test]
fn only_the_lowering_knows_tree_sitter() {
    for layer in LAYERS.into_iter().filter(|&layer| layer != "lower") {
        assert_eq!(uses(layer, "tree_sitter"), []);
    }
}

#[test]
fn every_budget_is_in_the_manual() {
    let manual = include_str!("../docs/limits.md");
    let names = uses("limits", "pub const ").into_iter().map(|(_, name)| name).filter(|name| name != "fn");
    assert_eq!(names.filter(|name| !manual.contains(&format!("`{name}`"))).collect::<Vec<_>>(), [""; 0]);
}
