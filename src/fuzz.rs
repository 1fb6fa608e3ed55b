//! The entries of the fuzz targets in `.ci/fuzz/`. Only cargo-fuzz builds this.

use std::path::{Path, PathBuf};

use crate::analysis::Effort;
use crate::devices::{self, Targets};
use crate::engine::{self, Advice, Request};
use crate::lower::Lowering;
use crate::project::Build;
use crate::source::{FileId, Sources, Span, decode};
use crate::syntax::preprocess::{Files, Preprocessor, Standard, Toolkit};
use crate::syntax::{Chunk, Dialect, Include, ItemKind, Outline, TokenisedFile, find_sites, index_items};

const PATH: &str = "/launchlint-fuzz/main.cu";

/// One file, which every include names.
struct Alone {
    sources: Sources,
    file: FileId,
    tokens: TokenisedFile,
}

impl Files for Alone {
    fn text(&self, span: Span) -> &str {
        self.sources.snippet(span)
    }

    fn tokens(&self, _: FileId) -> &TokenisedFile {
        &self.tokens
    }

    fn resolve(&self, _: FileId, include: &Include) -> Option<FileId> {
        (!include.angled).then_some(self.file)
    }
}

fn read(bytes: &[u8]) -> Alone {
    let sources = Sources::new();
    let file = sources.overlay(Path::new(PATH), decode(bytes));
    Alone { tokens: TokenisedFile::new(file, sources.text(file)), sources, file }
}

fn chunks(bytes: &[u8]) -> Vec<Chunk> {
    let alone = read(bytes);
    let toolkit = Toolkit { dialect: Dialect::Cuda, standard: Standard::DEFAULT_CPP };
    let unit = Preprocessor::new(&alone, toolkit, &[], alone.sources.command_line()).run([alone.file]);
    unit.into_iter().flat_map(|unit| unit.streams).map(Chunk::new).collect()
}

pub fn tokeniser(bytes: &[u8]) {
    let alone = read(bytes);
    Outline::new(alone.sources.text(alone.file));
}

pub fn preprocessor(bytes: &[u8]) {
    for chunk in chunks(bytes) {
        find_sites(&chunk);
    }
}

pub fn lowering(bytes: &[u8]) {
    for chunk in chunks(bytes) {
        for item in index_items(&chunk) {
            Lowering::new(&chunk).declared(&item);
            if let ItemKind::Function { parameters, body: Some(open) } = item.kind {
                Lowering::new(&chunk).body(&item, parameters, open);
            }
        }
    }
}

pub fn analysis(bytes: &[u8]) {
    let (targets, rules) = (
        Targets { devices: devices::built_in(), named: true, large_inputs: false },
        crate::rules::all().collect::<Vec<_>>(),
    );
    let paths = [PathBuf::from(PATH)];
    let request = Request {
        pairs: &Default::default(),
        paths: &paths,
        targets: &targets,
        build: &Build::default(),
        rules: &rules,
        is_excluded: &|_| false,
        progress: &|_, _| {},
        is_cancelled: &|| false,
        memory: None,
        setting_of: &|_| None,
        effort: Effort::FULL,
        advice: Advice::Given,
    };
    engine::check(&read(bytes).sources, &request);
}

pub fn dumps(bytes: &[u8]) {
    let text = decode(bytes);
    drop(devices::import(&text, None));
    drop(devices::Device::from_toml(&text));
}
