//! A list that only grows, for the few values that a program declares as it starts.

use std::sync::OnceLock;

pub(super) struct Interned<T: 'static>(OnceLock<&'static (T, Interned<T>)>);

impl<T> Interned<T> {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn find(&self, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        let links = std::iter::successors(self.0.get().copied(), |link| link.1.0.get().copied());
        links.map(|link| &link.0).find(|value| matches(value))
    }

    /// Only a value's first use can wait for another thread.
    pub(super) fn find_or(&self, matches: impl Fn(&T) -> bool, make: impl Fn() -> T) -> &'static T {
        let mut list = self;
        loop {
            let (value, rest) = *list.0.get_or_init(|| Box::leak(Box::new((make(), Self::new()))));
            if matches(value) {
                return value;
            }
            list = rest;
        }
    }
}
