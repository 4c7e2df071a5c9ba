//! Fairness between tenants: which group a resource is in.

use crate::informer::Store;

/// What puts resources into one group. Groups that have work take turns, so a busy one delays no other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FairBy {
    /// Their namespace. Objects of cluster scope are one group.
    Namespace,
    /// The value of this label, as it is cached when a resource becomes ready. Objects that lack it, or are gone, are
    /// one group.
    Label(String),
}

impl FairBy {
    pub(super) fn group_of(&self, key: &str, store: &Store) -> u64 {
        const HASHER: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);
        match self {
            Self::Namespace => HASHER.hash_one(key.split_once('/').map(|(namespace, _)| namespace)),
            Self::Label(label) => {
                let object = store.get(key);
                HASHER.hash_one(object.as_ref().and_then(|it| it.label(label)))
            }
        }
    }
}
