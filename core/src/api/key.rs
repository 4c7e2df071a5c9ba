//! The forms in which a key can be passed.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A form of the key type `K`, which is copied only when the key is new to the queue.
///
/// That is `&K`, or a form that `K` borrows as, such as `&str` for `String`. Integers and strings can
/// also be passed by value. A [`Workqueue`](crate::Workqueue) also takes `(&str, Gvk)`.
///
/// ```
/// let (names, numbers) = (keyq::Queue::<String>::new(), keyq::Queue::<u64>::new());
/// names.add("shop/web");
/// names.add(format!("shop/{}", "web"));
/// numbers.add(5u64);
/// assert_eq!((names.len(), numbers.len()), (1, 1));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a form of this queue's key type, `{K}`",
    label = "pass a `&{K}` here",
    note = "write `&key`. For an `Arc<str>` or `Box<str>` key, make one first: `&Arc::from(text)`"
)]
pub trait AsKey<K>: sealed::Key<K> {}

#[diagnostic::do_not_recommend]
impl<K, T: sealed::Key<K>> AsKey<K> for T {}

pub(crate) mod sealed {
    pub trait Key<K> {
        /// Equal keys hash alike in every form.
        fn feed(&self, hasher: &mut impl std::hash::Hasher);
        fn matches(&self, key: &K) -> bool;
        fn to_key(&self) -> K;

        /// The key for an entry, and bytes that it reads from straight after itself.
        ///
        /// # Safety
        /// Unless there are none, the key is only moved or dropped until they stand there, in the same
        /// allocation, whose provenance is exposed. It is not moved again.
        #[inline(always)]
        unsafe fn to_stored(&self) -> (K, &[u8]) {
            (self.to_key(), &[])
        }

        /// What `read` makes of the key, if this form can show it as a `K` without a copy.
        #[inline(always)]
        fn lend<R>(&self, _read: impl FnOnce(&K) -> R) -> Option<R> {
            None
        }

        /// Calls `fetch` with the addresses that `feed` will read first.
        #[inline(always)]
        fn prefetch(&self, _fetch: impl Fn(*const u8)) {}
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

    #[inline(always)]
    fn prefetch(&self, fetch: impl Fn(*const u8)) {
        fetch(std::ptr::from_ref::<Q>(self).cast());
    }
}

/// One implementation for every `K` would overlap with that for references, so these are named.
macro_rules! by_value {
    ($($key:ty),*) => {$(
        impl sealed::Key<$key> for $key {
            #[inline(always)]
            fn feed(&self, hasher: &mut impl Hasher) {
                self.hash(hasher);
            }

            #[inline(always)]
            fn matches(&self, key: &$key) -> bool {
                self == key
            }

            fn to_key(&self) -> $key {
                self.clone()
            }

            #[inline(always)]
            fn lend<R>(&self, read: impl FnOnce(&$key) -> R) -> Option<R> {
                Some(read(self))
            }
        }
    )*};
}

by_value!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
by_value!(String, Box<str>, Arc<str>);
