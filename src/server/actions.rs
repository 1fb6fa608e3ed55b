//! Code actions: a finding's fix, and the comment that silences it.

use litemap::LiteMap;
use serde_json::{Value, json};

use super::diagnostics::{diagnostic, marks};
use super::protocol::{CodeActionParams, Range};
use super::workspace::Workspace;
use crate::pipeline::suppression_comment;
use crate::report::{Edit, Finding, Fix, Safety};
use crate::source::{Sources, Span};

/// The actions of the findings on the chosen lines.
pub fn within(workspace: &Workspace, params: &CodeActionParams) -> Value {
    let Some((outcome, file)) = workspace.outcome_of(&params.text_document.uri) else { return json!([]) };
    let sources = &outcome.sources;
    let is_chosen = |span: Span| {
        let Range { start, end } = Range::of(span, sources);
        start.line <= params.range.end.line && params.range.start.line <= end.line
    };
    let mut actions = Vec::new();
    for (span, finding) in marks(workspace, outcome).into_iter().filter(|&(at, _)| at.file == file && is_chosen(at)) {
        let action = |title: String, is_preferred: bool, edits: &[Edit]| {
            json!({
                "title": title,
                "kind": "quickfix",
                "isPreferred": is_preferred,
                "diagnostics": [diagnostic(finding, span, sources, workspace)],
                "edit": workspace_edit(edits, sources, workspace),
            })
        };
        if let Some(Fix { title, safety, edits }) = &finding.fix {
            let is_safe = *safety == Safety::Safe;
            actions.push(action(format!("Fix: {title}{}", if is_safe { "" } else { " (unsafe)" }), is_safe, edits));
        }
        actions.push(action(
            format!("Suppress {} here", finding.rule.name),
            false,
            &[suppression(finding, span, sources)],
        ));
    }
    actions.into()
}

fn workspace_edit(edits: &[Edit], sources: &Sources, workspace: &Workspace) -> Value {
    let mut changes = LiteMap::<_, Vec<_>>::new();
    for edit in edits {
        let change = json!({"range": Range::of(edit.span, sources), "newText": edit.replacement});
        changes.entry(workspace.uri(sources.path(edit.span.file))).or_default().push(change);
    }
    json!({"changes": Value::from_iter(changes)})
}

/// Inserts a comment above the line, or above the directive that the line continues.
fn suppression(finding: &Finding, at: Span, sources: &Sources) -> Edit {
    let file = sources.file(at.file);
    let text = |line| &file.text()[file.line_range(line)];
    let mut line = file.line(at.start);
    while line > 1 && text(line - 1).trim_end().ends_with('\\') {
        line -= 1;
    }
    let indent: String = text(line).chars().take_while(|&c| c == ' ' || c == '\t').collect();
    let line_end = if text(1).ends_with("\r\n") { "\r\n" } else { "\n" };
    let start = file.line_range(line).start;
    Edit {
        span: Span::new(at.file, start..start),
        replacement: format!("{indent}{}{line_end}", suppression_comment(finding.rule)),
    }
}
