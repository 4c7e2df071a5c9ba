//! What a queue assumes of a user's types.

use std::fmt::Debug;
use std::hash::Hasher;
use std::panic::{AssertUnwindSafe, catch_unwind};

use keyq_spec::subject::KeyType;

/// Keeps each write apart: a hasher need not treat two writes as it does one of the same bytes.
#[derive(Default, PartialEq)]
struct Writes(Vec<Vec<u8>>);

impl Hasher for Writes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.push(bytes.to_vec());
    }

    fn finish(&self) -> u64 {
        0
    }
}

fn hashed(key: &impl KeyType) -> Writes {
    let mut writes = Writes::default();
    key.hash(&mut writes);
    writes
}

/// Sorts the keys into sets of equal ones, or says which rule of `Eq`, `Hash` or `Clone` they break.
#[expect(clippy::eq_op, reason = "whether a key equals itself is the question")]
pub(super) fn sets_of_equal_keys<K: KeyType>(keys: &[K]) -> Result<Vec<Vec<K>>, String> {
    const SPLIT: &str = "The queue would take them for two keys, and could run both at once.";
    let mut sets: Vec<Vec<K>> = Vec::new();
    for key in keys {
        let clone = key.clone();
        if key != key {
            return Err(format!("Eq is wrong: {key:?} does not equal itself."));
        } else if *key != clone {
            return Err(format!(
                "Clone disagrees with Eq: {key:?} does not equal its clone. {SPLIT}"
            ));
        } else if hashed(key) != hashed(&clone) {
            return Err(format!(
                "Hash disagrees with Eq: {key:?} and its clone hash differently. {SPLIT}"
            ));
        }
        let home = sets.iter().position(|set| set[0] == *key);
        for (at, other) in
            sets.iter().enumerate().flat_map(|(at, set)| set.iter().map(move |key| (at, key)))
        {
            if (key == other) != (other == key) {
                return Err(format!(
                    "Eq is not symmetric: {other:?} and {key:?} are equal one way round only."
                ));
            } else if key == other && hashed(key) != hashed(other) {
                return Err(format!(
                    "Hash disagrees with Eq: {other:?} and {key:?} are equal, but hash differently. {SPLIT}"
                ));
            } else if (key == other) != (home == Some(at)) {
                let third = &sets[home.unwrap_or(at)][0];
                return Err(format!(
                    "Eq is not transitive: of {third:?}, {other:?} and {key:?}, only two pairs are equal."
                ));
            }
        }
        match home {
            Some(at) => sets[at].push(clone),
            None => sets.push(vec![clone]),
        }
    }
    Ok(sets)
}

pub(super) fn check_payloads<P: PartialEq + Clone + Debug>(
    make: &dyn Fn(u32) -> P,
) -> Result<(), String> {
    (0..16).try_for_each(|number| match make(number) {
        payload if payload != make(number) => Err(format!(
            "the payload for {number} must be the same each time, and {payload:?} is not."
        )),
        payload if payload != payload.clone() => {
            Err(format!("Clone disagrees with PartialEq: {payload:?} does not equal its clone."))
        }
        _ => Ok(()),
    })
}

/// The group of each set of equal keys.
pub(super) fn groups<K: Debug>(
    sets: &[Vec<K>],
    fair_by: impl Fn(&K) -> u64,
) -> Result<Vec<u64>, String> {
    let group = |key: &K| {
        catch_unwind(AssertUnwindSafe(|| fair_by(key)))
            .map_err(|_| format!("fair_by panics on {key:?}, which puts that key in group 0."))
    };
    let of_set = |set: &Vec<K>| {
        let first = group(&set[0])?;
        for key in set {
            if group(key)? != first {
                return Err(format!(
                    "fair_by disagrees with Eq: {:?} and {key:?} are equal, but in different groups.",
                    set[0]
                ));
            }
        }
        Ok(first)
    };
    sets.iter().map(of_set).collect()
}
