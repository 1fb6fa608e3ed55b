//! Answers that are worked out once. Two threads may both work one out, and they then agree.

use std::hash::Hash;
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::parallel::lock;
use crate::source::{Recording, Reliances};

/// Whoever takes an answer relies on all that it rests on.
pub struct Memo<K, V>(Mutex<FxHashMap<K, (V, Option<Reliances>)>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        let answers = || lock(&self.0);
        let (known, is_recorded) = (answers().get(&key).cloned(), Recording::is_on());
        if let Some((answer, reliances)) = known.filter(|(_, reliances)| reliances.is_some() || !is_recorded) {
            reliances.iter().for_each(Reliances::note);
            return answer;
        }
        let recording = is_recorded.then(Recording::start);
        let answer = work_out();
        answers().insert(key, (answer.clone(), recording.map(Recording::finish)));
        answer
    }
}
