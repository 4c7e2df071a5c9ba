//! A bounded memory of objects by uid.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

const GENERATION: usize = 100_000;

/// Keeps a value for at least the last [`GENERATION`] uids that were used, and at most twice as
/// many, so that nothing has to tell it when an object is gone.
pub(super) struct Recent<V> {
    hasher: RandomState,
    /// The young and the old.
    generations: Mutex<[HashMap<u64, V>; 2]>,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { hasher: RandomState::new(), generations: Mutex::default() }
    }
}

impl<V: Clone> Recent<V> {
    pub fn get(&self, uid: &str) -> Option<V> {
        self.touch(uid, None)
    }

    pub fn set(&self, uid: &str, value: V) {
        self.touch(uid, Some(value));
    }

    fn touch(&self, uid: &str, new: Option<V>) -> Option<V> {
        let key = self.hasher.hash_one(uid);
        let [young, old] = &mut *self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        let value = new.or_else(|| young.get(&key).or_else(|| old.get(&key)).cloned())?;
        young.insert(key, value.clone());
        if young.len() >= GENERATION {
            *old = std::mem::take(young);
        }
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_is_kept_and_the_rest_is_forgotten() {
        let recent = Recent::default();
        recent.set("busy", 1);
        recent.set("idle", 2);
        for n in 0..2 * GENERATION {
            recent.set(&n.to_string(), 0);
            if n % 1000 == 0 {
                assert_eq!(recent.get("busy"), Some(1));
            }
        }
        assert_eq!(recent.get("idle"), None);
    }
}
