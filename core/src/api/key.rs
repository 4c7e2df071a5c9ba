//! The forms in which a key can be passed.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

/// A borrowed form of the key type `K`, which is copied only when the key is new to the queue.
///
/// That is `&K`, or a form that `K` borrows as, such as `&str` for `String`. A
/// [`Workqueue`](crate::Workqueue) also takes `(&str, Gvk)`.
pub trait AsKey<K>: sealed::Key<K> {}

impl<K, T: sealed::Key<K>> AsKey<K> for T {}

pub(crate) mod sealed {
    pub trait Key<K> {
        /// Equal keys hash alike in every form.
        fn feed(&self, hasher: &mut impl std::hash::Hasher);
        fn matches(&self, key: &K) -> bool;
        fn to_key(&self) -> K;
    }
}

impl<K: Borrow<Q>, Q: Hash + Eq + ToOwned<Owned = K> + ?Sized> sealed::Key<K> for &Q {
    #[inline(always)]
    fn feed(&self, hasher: &mut impl Hasher) {
        self.hash(hasher);
    }
    #[inline(always)]
    fn matches(&self, key: &K) -> bool {
        *self == key.borrow()
    }

    fn to_key(&self) -> K {
        Q::to_owned(self)
    }
}
