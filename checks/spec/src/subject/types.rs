//! The subject's keys and payloads. Each wraps a value of the type under test, with its number in the script.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::script;

/// What the checks need of a key type.
pub trait KeyType: Hash + Eq + Clone + Debug + Send + Sync + 'static {}

impl<K: Hash + Eq + Clone + Debug + Send + Sync + 'static> KeyType for K {}

/// What the checks need of a payload type.
pub trait PayloadType: Clone + Debug + Send + Sync + 'static {}

impl<P: Clone + Debug + Send + Sync + 'static> PayloadType for P {}

/// Makes the values that a script's numbers stand for.
#[derive(Clone)]
pub struct Types<K, P> {
    /// For each number, keys that equal each other and no other. They are used in turn.
    pub keys: Arc<[Vec<K>]>,
    pub payload: Arc<dyn Fn(script::Payload) -> P + Send + Sync>,
}

impl Types<u8, ()> {
    /// The numbers themselves.
    pub fn plain() -> Self {
        thread_local! {
            static PLAIN: Types<u8, ()> = Types {
                keys: (0..=u8::MAX).map(|number| vec![number]).collect(),
                payload: Arc::new(drop),
            };
        }
        PLAIN.with(Self::clone)
    }
}

/// A key. Each copy holds a count on its subject's token, as each payload does.
#[derive(Clone, Debug)]
pub struct Key<K> {
    pub(super) number: script::Key,
    pub(super) value: K,
    pub(super) collides: bool,
    pub(super) _token: Arc<()>,
}

impl<K: Eq> PartialEq for Key<K> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<K: Eq> Eq for Key<K> {}

impl<K: Hash> Hash for Key<K> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if self.collides { hasher.write_u8(0) } else { self.value.hash(hasher) }
    }
}

#[derive(Clone, Debug)]
pub struct Payload<P> {
    pub(super) number: script::Payload,
    pub(super) _value: P,
    pub(super) _token: Arc<()>,
}

pub(super) fn number<P>(payload: Option<Payload<P>>) -> Option<script::Payload> {
    payload.map(|payload| payload.number)
}

/// Counts the keys and payloads that are alive.
#[derive(Default)]
pub struct Tokens {
    pub(super) keys: Arc<()>,
    pub(super) payloads: Arc<()>,
}

impl Tokens {
    pub fn keys(&self) -> usize {
        Arc::strong_count(&self.keys) - 1
    }

    pub fn payloads(&self) -> usize {
        Arc::strong_count(&self.payloads) - 1
    }
}
