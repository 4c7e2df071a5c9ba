//! loom's atomics, with loads that its search cannot overlook.
//!
//! loom remembers only the last access to an atomic. When one thread loads, and another loads and then
//! updates, the second load hides the first, and the schedule with the update in front is never tried.
//! So each load first touches a shadow with a relaxed update, which races with every other load.

use std::ops::Deref;
use std::sync::atomic::Ordering::{self, Relaxed};

use loom::sync::atomic;

#[derive(Default)]
pub(crate) struct Shadowed<A> {
    real: A,
    shadow: atomic::AtomicU8,
}

impl<A> Deref for Shadowed<A> {
    type Target = A;

    fn deref(&self) -> &A {
        &self.real
    }
}

macro_rules! shadowed {
    ($($name:ident $(<$t:ident>)? holds $value:ty),*) => {$(
        pub(crate) type $name$(<$t>)? = Shadowed<atomic::$name$(<$t>)?>;

        #[allow(dead_code, reason = "not every type needs every method")]
        impl$(<$t>)? $name$(<$t>)? {
            pub(crate) fn new(value: $value) -> Self {
                Self { real: atomic::$name::new(value), shadow: Default::default() }
            }

            #[track_caller]
            pub(crate) fn load(&self, order: Ordering) -> $value {
                self.shadow.fetch_add(0, Relaxed);
                self.real.load(order)
            }

            #[track_caller]
            pub(crate) fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                update: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                self.shadow.fetch_add(0, Relaxed);
                self.real.fetch_update(set, fetch, update)
            }
        }
    )*};
}

shadowed!(
    AtomicBool holds bool,
    AtomicU8 holds u8,
    AtomicU32 holds u32,
    AtomicU64 holds u64,
    AtomicUsize holds usize,
    AtomicPtr<T> holds *mut T
);
