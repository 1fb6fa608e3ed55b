//! Stable sorts that share one copy of the algorithm.
//!
//! The standard ones are compiled anew for each closure, which made a twelfth of our build. `clippy.toml` bars them.

use std::cmp::{Ordering, Reverse};

use litemap::LiteMap;

pub trait Order<T> {
    fn order_with(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Each key is made once.
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    fn order(&mut self)
    where
        T: Ord,
    {
        self.order_with(T::cmp);
    }
}

impl<T> Order<T> for [T] {
    fn order_with(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        for (a, b) in swaps(self.len(), &|a, b| compare(&self[a], &self[b])) {
            self.swap(a, b);
        }
    }

    fn order_by<K: Ord>(&mut self, mut key: impl FnMut(&T) -> K) {
        let mut keys = Vec::with_capacity(self.len());
        for item in self.iter() {
            keys.push(key(item));
        }
        for (a, b) in swaps(keys.len(), &|a, b| keys[a].cmp(&keys[b])) {
            self.swap(a, b);
        }
    }
}

/// In order, and each once.
pub fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.order();
    items.dedup();
    items
}

/// Each item once with its count, the commonest first, and in order among equals.
pub fn tally<T: Ord>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = LiteMap::new_vec();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let mut counts = counts.into_tuple_vec();
    counts.order_by(|&(_, count)| Reverse(count));
    counts
}

/// The swaps that put some items in order, given how those at two positions compare.
fn swaps(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<(usize, usize)> {
    let mut swaps = Vec::new();
    if (1..count).all(|at| compare(at - 1, at).is_le()) {
        return swaps;
    }
    let mut sources = Vec::from_iter(0..count);
    #[expect(clippy::disallowed_methods)]
    sources.sort_by(|&a, &b| compare(a, b));
    for start in 0..count {
        // An item is carried round its cycle, and each place on the way gets its own.
        let mut at = start;
        while sources[at] != start {
            swaps.push((at, sources[at]));
            let done = at;
            at = std::mem::replace(&mut sources[done], done);
        }
        sources[at] = at;
    }
    swaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_keys_keep_their_order() {
        for count in 0..60 {
            let mut items = Vec::from_iter((0..count).map(|at| ((at * at + count) * 7 % 11, at)));
            let mut expected = items.clone();
            expected.sort_unstable();
            items.order_by(|&(key, _)| key);
            assert_eq!(items, expected);
        }
    }
}
