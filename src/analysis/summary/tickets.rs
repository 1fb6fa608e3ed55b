//! A run's result waits here while the waves go on, so that they are compiled once and not for each type of result.

use std::sync::{Mutex, MutexGuard};

use crate::parallel::lock;
use crate::source::FileId;

/// A run that panics gives the file of its function.
pub type Outcomes<T> = Vec<Result<T, FileId>>;

#[derive(Clone, Copy)]
pub struct Ticket(usize);

pub struct Cloakroom<T>(Mutex<Vec<Option<T>>>);

impl<T> Cloakroom<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    fn results(&self) -> MutexGuard<'_, Vec<Option<T>>> {
        lock(&self.0)
    }

    pub fn leave(&self, result: T) -> Ticket {
        let mut results = self.results();
        results.push(Some(result));
        Ticket(results.len() - 1)
    }

    pub fn copy(&self, Ticket(at): Ticket) -> Option<T>
    where
        T: Clone,
    {
        self.results()[at].clone()
    }

    pub fn collect(&self, tickets: Outcomes<Ticket>) -> Outcomes<T> {
        let mut results = self.results();
        tickets.into_iter().filter_map(|ticket| ticket.map(|Ticket(at)| results[at].take()).transpose()).collect()
    }
}
