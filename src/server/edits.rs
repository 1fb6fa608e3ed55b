//! Edits that have arrived and are not applied yet. A check that would miss one is not worth finishing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::transport::Message;

pub const DID_CHANGE: &str = "textDocument/didChange";

/// Shared by the thread that reads messages and the one that serves them.
#[derive(Clone, Default)]
pub struct WaitingEdits(Arc<AtomicUsize>);

fn is_edit(message: &Message) -> bool {
    matches!(message, Message::Notification { method, .. } if method == DID_CHANGE)
}

impl WaitingEdits {
    pub fn note_arrival(&self, message: &Message) {
        self.0.fetch_add(usize::from(is_edit(message)), Ordering::Relaxed);
    }

    pub fn note_taken(&self, message: &Message) {
        self.0.fetch_sub(usize::from(is_edit(message)), Ordering::Relaxed);
    }

    pub fn any(&self) -> bool {
        self.0.load(Ordering::Relaxed) > 0
    }
}
