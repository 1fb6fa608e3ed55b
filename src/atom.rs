//! A token's text, kept once for the whole process, so that two are compared by their addresses.

use std::cell::Cell;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Mutex;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::parallel::lock;

#[derive(Clone, Copy)]
pub struct Atom(&'static Entry);

struct Entry {
    text: &'static str,
    /// Of the text, and not of its address, so that a table of atoms has the same order in every run.
    hash: u64,
}

impl Atom {
    /// Most words repeat within a few lines, so each thread keeps the latest in front of the shared tables.
    pub fn new(text: &str) -> Self {
        const SLOTS: usize = 4096;
        // `memcmp` is slow on the dangling pointer of an empty text.
        if text.is_empty() {
            return Self::default();
        }
        thread_local!(static RECENT: [Cell<Option<Atom>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] });
        let hash = FxBuildHasher.hash_one(text.as_bytes());
        RECENT.with(|recent| {
            let slot = &recent[hash as usize % SLOTS];
            let atom = slot.get().filter(|known| *known == text).unwrap_or_else(|| Self::shared(text, hash));
            slot.set(Some(atom));
            atom
        })
    }

    fn shared(text: &str, hash: u64) -> Self {
        const LOCKS: usize = 64;
        static TABLES: [Mutex<FxHashMap<&str, Atom>>; LOCKS] =
            [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; LOCKS];
        let mut table = lock(&TABLES[hash as usize % LOCKS]);
        if let Some(&known) = table.get(text) {
            return known;
        }
        let atom = Self(Box::leak(Box::new(Entry { text: text.to_owned().leak(), hash })));
        table.insert(atom.as_str(), atom);
        atom
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        self.0.text
    }

    #[inline]
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }
}

impl Default for Atom {
    fn default() -> Self {
        static EMPTY: Entry = Entry { text: "", hash: 0 };
        Self(&EMPTY)
    }
}

impl From<&str> for Atom {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl Deref for Atom {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq for Atom {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for Atom {}

impl PartialEq<&str> for Atom {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Atom {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Atom {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Atom {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl fmt::Debug for Atom {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_agree_on_a_text_and_tell_others_apart() {
        let many = || Vec::from_iter((0..20_000).map(|number| Atom::new(&format!("word{number}"))));
        let (here, there) = (many(), std::thread::spawn(many).join().unwrap());
        assert_eq!(here, there);
        assert!(here.iter().enumerate().all(|(number, atom)| *atom == &*format!("word{number}")));
        assert_ne!(here[1], here[2]);
    }

    #[test]
    fn atoms_are_ordered_by_their_text() {
        assert!(Atom::new("zz_later") > Atom::new("aa_earlier"));
    }
}
