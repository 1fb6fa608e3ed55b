//! A map for keys that each belong to a numbered owner, as a sum does to its newest operand.
//!
//! A run mostly asks about what it has just made. So an owner's first keys lie in a short chain, which is still in the
//! cache where a place in a large hash table is not.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Term;

/// The keys of one owner that go without hashing.
const CHAINED: usize = 6;
const END: u32 = u32::MAX;

struct Link<K, V> {
    key: K,
    value: V,
    next: u32,
}

pub struct Table<K, V> {
    /// For each owner, its latest link.
    heads: Vec<u32>,
    links: Vec<Link<K, V>>,
    /// The keys that came when their owner's chain was full.
    rest: FxHashMap<(u32, K), V>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { heads: Vec::new(), links: Vec::new(), rest: FxHashMap::default() }
    }
}

impl<K: Copy + Eq + Hash, V> Table<K, V> {
    /// The position of a key's link, or else the length of its owner's chain.
    #[inline]
    fn search(&self, owner: u32, key: K) -> Result<usize, usize> {
        let (mut next, mut length) = (self.heads.get(owner as usize).copied().unwrap_or(END), 0);
        while let Some(link) = self.links.get(next as usize) {
            if link.key == key {
                return Ok(next as usize);
            }
            (next, length) = (link.next, length + 1);
        }
        Err(length)
    }

    #[inline]
    pub fn get(&self, owner: u32, key: K) -> Option<&V> {
        match self.search(owner, key) {
            Ok(position) => Some(&self.links[position].value),
            Err(CHAINED) => self.rest.get(&(owner, key)),
            Err(_) => None,
        }
    }

    pub fn of_owner(&self, owner: u32) -> impl Iterator<Item = (K, &V)> {
        let first = self.heads.get(owner as usize).and_then(|&head| self.links.get(head as usize));
        let chain = std::iter::successors(first, |link| self.links.get(link.next as usize));
        let rest = (chain.clone().count() == CHAINED).then_some(&self.rest).into_iter().flatten();
        let rest = rest.filter(move |((own, _), _)| *own == owner).map(|(&(_, key), value)| (key, value));
        chain.map(|link| (link.key, &link.value)).chain(rest)
    }

    pub fn insert(&mut self, owner: u32, key: K, value: V) {
        match self.search(owner, key) {
            Ok(position) => self.links[position].value = value,
            Err(CHAINED) => _ = self.rest.insert((owner, key), value),
            Err(_) => {
                if self.heads.len() <= owner as usize {
                    self.heads.resize(owner as usize + 1, END);
                }
                let next = std::mem::replace(&mut self.heads[owner as usize], self.links.len() as u32);
                self.links.push(Link { key, value, next });
            }
        }
    }
}

/// A value for each of some terms.
pub struct TermMap<V>(Table<(), V>);

impl<V> Default for TermMap<V> {
    fn default() -> Self {
        Self(Table::default())
    }
}

impl<V> TermMap<V> {
    pub fn get(&self, term: Term) -> Option<&V> {
        self.0.get(term.0, ())
    }

    pub fn insert(&mut self, term: Term, value: V) {
        self.0.insert(term.0, (), value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_past_the_chain_are_kept_and_replaced_like_the_first() {
        let (mut table, keys) = (Table::default(), 0..3 * CHAINED);
        for added in [0, 100] {
            keys.clone().for_each(|key| [2, 9].into_iter().for_each(|owner| table.insert(owner, key, key + added)));
        }
        assert!(keys.clone().all(|key| table.get(9, key) == Some(&(key + 100)) && table.get(5, key).is_none()));
        assert_eq!(table.get(2, keys.end), None);
        assert_eq!([2, 5].map(|owner| table.of_owner(owner).count()), [keys.len(), 0]);
    }
}
