//! A set that only grows, for the values that a program declares once and then uses as pointers.

use std::hash::Hash;
use std::sync::{LazyLock, OnceLock};

/// Each step down the tree uses this many bits of the hash, so a million values are about five steps deep.
const BITS: u32 = 4;

static HASHER: LazyLock<ahash::RandomState> = LazyLock::new(ahash::RandomState::new);

/// A tree in which a value stands at the first free place along the path that its hash picks.
pub(super) struct Interned<T: 'static>(OnceLock<&'static (T, [Interned<T>; 1 << BITS])>);

fn path(name: impl Hash) -> impl Iterator<Item = usize> {
    let hashes =
        std::iter::successors(Some(HASHER.hash_one(name)), |hash| Some(hash.rotate_right(BITS)));
    hashes.map(|hash| hash as usize % (1 << BITS))
}

impl<T> Interned<T> {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    /// The value that `matches`, and was put in under `name`.
    pub(super) fn find(&self, name: impl Hash, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        let first = self.0.get().copied()?;
        if matches(&first.0) {
            return Some(&first.0);
        }
        let mut below = path(name).scan(first, |node, step| {
            *node = node.1[step].0.get()?;
            Some(&node.0)
        });
        below.find(|value| matches(value))
    }

    /// Only a value's first use can wait for another thread.
    pub(super) fn find_or(
        &self,
        name: impl Hash,
        matches: impl Fn(&T) -> bool,
        make: impl Fn() -> T,
    ) -> &'static T {
        let (mut tree, mut path) = (self, path(name));
        loop {
            let new = || &*Box::leak(Box::new((make(), [const { Self::new() }; 1 << BITS])));
            let (value, below) = *tree.0.get_or_init(new);
            if matches(value) {
                return value;
            }
            tree = &below[path.next().unwrap_or(0)];
        }
    }
}
