//! The language server: its conversation with the editor.

mod actions;
mod check;
mod diagnostics;
mod edits;
mod hover;
mod protocol;
mod transport;
mod workspace;

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use serde_json::{Value, json};

use self::edits::{DID_CHANGE, WaitingEdits};
use self::protocol::{Changed, CodeActionParams, Document, HoverParams, Opened};
use self::transport::{Error, ErrorCode, Message, notify, respond};
use self::workspace::{Freshness, Workspace};
use crate::config::{ConfigChoice, Options};
use crate::limits::front_end::TYPING_PAUSE;
use crate::project::Work;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Running,
    ShutDown,
}

/// Serves until the editor leaves, and gives the phase in which it did.
pub fn run(config: ConfigChoice, flags: Options) -> Result<Phase, String> {
    let (sender, messages) = mpsc::channel();
    let edits = WaitingEdits::default();
    let arriving = edits.clone();
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        std::iter::from_fn(|| transport::read(&mut input))
            .inspect(|message| arriving.note_arrival(message))
            .try_for_each(|message| sender.send(message).ok())
    });
    let (workspace, (published, problems, is_traced)) = (Workspace::new(config, flags), Default::default());
    let server = Server { phase: Phase::Starting, workspace, edits, published, problems, is_traced };
    server.serve(&messages).map_err(|error| format!("the server stopped: {error}"))
}

struct Server {
    phase: Phase,
    workspace: Workspace,
    edits: WaitingEdits,
    /// The URIs that have diagnostics in the editor.
    published: Vec<String>,
    /// The errors in settings that the user has been shown.
    problems: Vec<String>,
    /// The editor has asked for `$/logTrace`.
    is_traced: bool,
}

/// How fresh the check must be before a request is answered.
fn needed_by(method: &str) -> Freshness {
    match method {
        "shutdown" => Freshness::Stale,
        "textDocument/codeAction" => Freshness::Whole,
        _ => Freshness::Unadvised,
    }
}

impl Server {
    fn serve(mut self, messages: &Receiver<Message>) -> io::Result<Phase> {
        loop {
            let freshness = self.workspace.freshness();
            let is_due = freshness < Freshness::Whole && self.phase == Phase::Running;
            let message =
                if is_due { messages.recv_timeout(TYPING_PAUSE) } else { messages.recv().map_err(Into::into) };
            match message.inspect(|message| self.edits.note_taken(message)) {
                Err(RecvTimeoutError::Timeout) if freshness == Freshness::Stale => {
                    self.refresh(Freshness::Unadvised)?
                }
                Err(RecvTimeoutError::Timeout) => self.refresh(Freshness::Whole)?,
                Err(RecvTimeoutError::Disconnected) if self.phase == Phase::ShutDown => return Ok(self.phase),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(io::Error::other("the editor left without a shutdown request"));
                }
                Ok(Message::Malformed { id, error }) => respond(id, Err(error))?,
                Ok(Message::Request { id, method, params }) => {
                    if is_due && freshness < needed_by(&method) {
                        self.refresh(needed_by(&method))?;
                    }
                    respond(id, self.answer(&method, params))?;
                }
                Ok(Message::Notification { method, .. }) if method == "exit" => return Ok(self.phase),
                Ok(Message::Notification { method, params }) if self.phase == Phase::Running => {
                    if let Err(error) = self.heed(&method, params) {
                        notify("window/logMessage", protocol::error_message(&error.to_string()))?;
                    }
                }
                Ok(Message::Notification { .. } | Message::Response) => {}
            }
        }
    }

    fn heed(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "textDocument/didOpen" => {
                let Opened { text_document } = serde_json::from_value(params)?;
                self.workspace.set_text(text_document.uri, text_document.text);
            }
            DID_CHANGE => {
                let Changed { text_document, mut content_changes } = serde_json::from_value(params)?;
                if let Some(change) = content_changes.pop() {
                    self.workspace.set_text(text_document.uri, change.text);
                }
            }
            "textDocument/didClose" => {
                self.workspace.close(&serde_json::from_value::<Document>(params)?.text_document.uri)
            }
            "textDocument/didSave" | "workspace/didChangeWatchedFiles" | "workspace/didChangeConfiguration" => {
                self.workspace.forget_disk();
            }
            "$/setTrace" => self.is_traced = protocol::is_trace_on(&params["value"]),
            _ => {}
        }
        Ok(())
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        let result = match (self.phase, method) {
            (Phase::Starting, "initialize") => {
                self.phase = Phase::Running;
                self.is_traced = protocol::is_trace_on(&params["trace"]);
                Ok(protocol::introduction())
            }
            (Phase::Starting, _) => return Err(ErrorCode::ServerNotInitialized.saying("`initialize` must come first")),
            (Phase::ShutDown, _) => return Err(ErrorCode::InvalidRequest.saying("the server has been shut down")),
            (_, "initialize") => return Err(ErrorCode::InvalidRequest.saying("the server is initialised already")),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                Ok(Value::Null)
            }
            (_, "textDocument/hover" | "textDocument/codeAction") if self.workspace.freshness() < needed_by(method) => {
                return Err(ErrorCode::ContentModified.saying("a newer edit has arrived"));
            }
            (_, "textDocument/hover") => {
                serde_json::from_value(params).map(|at: HoverParams| hover::at(&self.workspace, &at))
            }
            (_, "textDocument/codeAction") => {
                serde_json::from_value(params).map(|at: CodeActionParams| actions::within(&self.workspace, &at))
            }
            _ => return Err(ErrorCode::MethodNotFound.saying(format!("unknown method {method}"))),
        };
        result.map_err(|error| ErrorCode::InvalidParams.saying(error))
    }

    /// Checks the open documents, and tells the editor unless a newer edit cancels that.
    fn refresh(&mut self, wanted: Freshness) -> io::Result<()> {
        if self.edits.any() {
            return Ok(());
        }
        let problems = self.workspace.check(wanted, &|| self.edits.any());
        if self.workspace.freshness() == Freshness::Stale {
            return Ok(());
        }
        if self.is_traced {
            let Work { outlines, units, runs } = self.workspace.work();
            notify(
                "$/logTrace",
                json!({"message": format!("files read anew: {outlines}; units: {units}; runs: {runs}")}),
            )?;
        }
        for problem in problems.iter().filter(|problem| !self.problems.contains(problem)) {
            notify("window/showMessage", protocol::error_message(problem))?;
        }
        self.problems = problems;

        let mut by_uri = diagnostics::by_uri(&self.workspace);
        let current = by_uri.keys().cloned().collect();
        for uri in std::mem::replace(&mut self.published, current) {
            by_uri.entry(uri).or_default();
        }
        by_uri.into_iter().try_for_each(|(uri, diagnostics)| {
            notify("textDocument/publishDiagnostics", json!({"uri": uri, "diagnostics": diagnostics}))
        })
    }
}
