//! The few parts of the Language Server Protocol that we use.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::source::{SourceFile, Sources, Span};

pub fn introduction() -> Value {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")},
        "capabilities": {
            "textDocumentSync": {"openClose": true, "change": WHOLE_TEXT, "save": true},
            "hoverProvider": true,
            "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        },
    })
}

pub fn error_message(message: &str) -> Value {
    const ERROR: u8 = 1;
    json!({"type": ERROR, "message": format!("launchlint: {message}")})
}

/// Both from 0. Characters are UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

impl Position {
    pub fn of(file: &SourceFile, offset: u32) -> Self {
        let line = file.line(offset);
        let before = file.text().get(file.line_range(line).start..offset as usize).unwrap_or_default();
        Self { line: line as u32 - 1, character: before.encode_utf16().count() as u32 }
    }

    /// A position past the end of its line means that end.
    pub fn offset(self, file: &SourceFile) -> u32 {
        let line = file.line_range(self.line as usize + 1);
        let mut units = 0;
        let before = file.text()[line.clone()].chars().take_while(|&character| {
            units += character.len_utf16();
            units <= self.character as usize && character != '\n'
        });
        (line.start + before.map(char::len_utf8).sum::<usize>()) as u32
    }
}

#[derive(Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Range {
    pub fn of(span: Span, sources: &Sources) -> Self {
        let file = sources.file(span.file);
        Self { start: Position::of(file, span.start), end: Position::of(file, span.end) }
    }
}

#[derive(Deserialize)]
pub struct Identifier {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub text_document: Identifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    pub text_document: Item,
}

#[derive(Deserialize)]
pub struct Item {
    pub uri: String,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Identifier,
    pub content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Change {
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HoverParams {
    pub text_document: Identifier,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CodeActionParams {
    pub text_document: Identifier,
    pub range: Range,
}

pub fn is_trace_on(level: &Value) -> bool {
    level == "messages" || level == "verbose"
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn positions_count_utf16_units() {
        let sources = Sources::new();
        let file = sources.file(sources.overlay(Path::new("/a.cu"), "a\né😀x\nb".to_owned()));
        let x = Position { line: 1, character: 3 };
        assert_eq!((Position::of(file, 8), x.offset(file)), (x, 8));
        assert_eq!(Position { line: 1, character: 99 }.offset(file), 9);
        assert_eq!(Position { line: u32::MAX, character: 0 }.offset(file), 11);
    }
}
