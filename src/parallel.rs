//! The one way in which work is shared among threads. It is compiled once here, and not for each closure.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic costs one file, and leaves the shared tables whole.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The results come in the order of the items.
pub fn map<I: Sync, R: Send>(items: &[I], work: impl Fn(&I) -> R + Sync) -> Vec<R> {
    let results = Vec::from_iter(items.iter().map(|_| Mutex::new(None)));
    each_position(0..items.len(), &|at| {
        let result = work(&items[at]);
        *lock(&results[at]) = Some(result);
    });
    results.iter().filter_map(|result| lock(result).take()).collect()
}

fn each_position(positions: Range<usize>, work: &(dyn Fn(usize) + Sync)) {
    if positions.len() <= 1 {
        return positions.for_each(work);
    }
    let middle = positions.start.midpoint(positions.end);
    rayon_core::join(|| each_position(positions.start..middle, work), || each_position(middle..positions.end, work));
}
