//! JSON-RPC messages in the protocol's frames. A bad frame costs that one message.

use std::io::{self, BufRead, Read, Write};

use serde_json::{Value, json};

use crate::limits::Limit;

const LENGTH_HEADER: &str = "content-length:";
const LONGEST_HEADER: usize = 1024;

pub enum Message {
    Request {
        id: Value,
        method: String,
        params: Value,
    },
    Notification {
        method: String,
        params: Value,
    },
    /// We ask nothing that needs one.
    Response,
    Malformed {
        id: Value,
        error: Error,
    },
}

pub struct Error {
    pub code: ErrorCode,
    pub message: String,
}

#[derive(Clone, Copy)]
pub enum ErrorCode {
    ParseError = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    ServerNotInitialized = -32002,
    ContentModified = -32801,
}

impl ErrorCode {
    pub fn saying(self, message: impl ToString) -> Error {
        Error { code: self, message: message.to_string() }
    }
}

/// The next message, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Message> {
    let malformed = |error| Some(Message::Malformed { id: Value::Null, error });
    let mut length = None;
    loop {
        let line = read_line_end(input)?.to_ascii_lowercase();
        if line.trim().is_empty() {
            break;
        }
        // The body of a refused frame has no line end, so it runs into the next frame's header.
        length = line.rsplit_once(LENGTH_HEADER).map(|(_, value)| value.trim().to_owned()).or(length);
    }
    let Some(length) = length.and_then(|digits| digits.parse::<u128>().ok()) else {
        return malformed(ErrorCode::ParseError.saying("the message has no valid Content-Length"));
    };
    let Some(length) = usize::try_from(length).ok().filter(|&length| length <= Limit::MessageSize.value()) else {
        return malformed(ErrorCode::InvalidRequest.saying(format!("Content-Length is {}", Limit::MessageSize)));
    };
    let mut body = vec![0; length];
    input.read_exact(&mut body).ok()?;
    match serde_json::from_slice(&body) {
        Ok(json) => Some(message(json)),
        Err(error) => malformed(ErrorCode::ParseError.saying(error)),
    }
}

/// The last part of the next line, however long that is.
fn read_line_end(input: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.drain(..line.len().saturating_sub(LONGEST_HEADER));
        input.by_ref().take(LONGEST_HEADER as u64).read_until(b'\n', &mut line).ok().filter(|&read| read > 0)?;
    }
    Some(String::from_utf8_lossy(&line).into_owned())
}

fn message(mut json: Value) -> Message {
    let is_response = json.get("result").or(json.get("error")).is_some();
    let [id, method, params] = ["id", "method", "params"].map(|key| json.get_mut(key).map(Value::take));
    let params = params.unwrap_or_default();
    match (id, method) {
        (Some(id @ (Value::Number(_) | Value::String(_))), Some(Value::String(method))) => {
            Message::Request { id, method, params }
        }
        (None, Some(Value::String(method))) => Message::Notification { method, params },
        (_, None) if is_response => Message::Response,
        (id, _) => Message::Malformed {
            id: id.filter(|id| id.is_number() || id.is_string()).unwrap_or_default(),
            error: ErrorCode::InvalidRequest.saying("this is no request, notification or response"),
        },
    }
}

pub fn respond(id: Value, result: Result<Value, Error>) -> io::Result<()> {
    send(match result {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(error) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": error.code as i32, "message": error.message}})
        }
    })
}

pub fn notify(method: &str, params: Value) -> io::Result<()> {
    send(json!({"jsonrpc": "2.0", "method": method, "params": params}))
}

fn send(message: Value) -> io::Result<()> {
    let (body, mut out) = (message.to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
