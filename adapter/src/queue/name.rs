//! Names of events that every process agrees on.

use std::fmt;

use super::{Cause, item::Uid};

/// The durable name of an event. Unlike an EventID, it is the same in every process and every release, so an event
/// that runs again after a restart can be told from a new one.
///
/// It displays as at most 50 of `a-z`, `0-9` and `-`, and so fits into the name of an object or into a label.
///
/// | Event | Name |
/// |---|---|
/// | an update | `HASH-update-VERSION`, from the object's uid and its new resource version |
/// | a create, or an item of a first list | `HASH-create` |
/// | a deletion | `HASH-delete` |
/// | a change to a watched object | `HASH-watch-NUMBER` |
///
/// An object can leave a selector's reach and come back. So under a selector, creates and deletions end in the
/// version too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EventName {
    object: u64,
    cause: Cause,
    step: u64,
}

impl EventName {
    /// `step` tells the object's events of one cause apart. It is 0 where nothing does.
    #[inline]
    pub(super) fn new(object: Uid, cause: Cause, step: u64) -> Option<Self> {
        let happens_once = matches!(cause, Cause::Create | Cause::Delete);
        (step != 0 || happens_once).then_some(Self { object: object.0, cause, step })
    }
}

impl fmt::Display for EventName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.object, self.cause)?;
        if self.step == 0 { Ok(()) } else { write!(f, "-{}", self.step) }
    }
}

impl fmt::Debug for EventName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EventName({self})")
    }
}

impl serde::Serialize for EventName {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Adds `text` to a hash. Names and marks are kept outside the process, so this can never change.
#[inline]
pub(crate) fn stable_hash(hash: u64, text: &str) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = u128::from(hash ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    };
    let (words, rest) = text.as_bytes().as_chunks();
    let last = rest.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
    mix(words.iter().map(|word| u64::from_le_bytes(*word)).fold(hash, mix), last)
}
