//! Objects' memory, reused.
//!
//! An update replaces an object with one of nearly the same size. Blocks of that size miss the system allocator's fast
//! path, and freeing one touches its cold neighbours. So each thread keeps the last few that it let go of.

use std::{cell::RefCell, collections::VecDeque, sync::Arc};

use super::{Inner, Object};

const MOST: usize = 16;
const LARGEST: usize = 32 << 10;

thread_local! {
    /// Each with its capacity, oldest first. Nobody else holds them.
    static SPARE: RefCell<VecDeque<(usize, Arc<Inner>)>> = const { RefCell::new(VecDeque::new()) };
}

impl Drop for Object {
    #[inline]
    fn drop(&mut self) {
        // If two threads drop the last two clones at once, neither may see 1, and the memory is simply freed.
        if Arc::strong_count(&self.0) == 1 {
            keep(&self.0);
        }
    }
}

fn keep(inner: &Arc<Inner>) {
    let capacity = inner.text.capacity();
    if capacity <= LARGEST {
        _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() == MOST {
                spare.pop_front();
            }
            spare.push_back((capacity, inner.clone()));
        });
    }
}

/// What an object's text can be copied into.
pub(crate) trait Make {
    /// `fill` is given empty text with room for `length` bytes, and little more.
    fn make(length: usize, fill: impl FnOnce(&mut Inner)) -> Self;
}

impl Make for Object {
    #[inline]
    fn make(length: usize, fill: impl FnOnce(&mut Inner)) -> Self {
        let fits = length..=length + length / 32 + 32;
        let found = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let at = spare.iter().rposition(|(capacity, _)| fits.contains(capacity))?;
            spare.remove(at)
        });
        if let Ok(Some((_, mut reused))) = found
            && let Some(inner) = Arc::get_mut(&mut reused)
        {
            inner.text.clear();
            fill(inner);
            return Self(reused);
        }
        Unshared::make(length, fill).into()
    }
}

/// An object of which only the text is on the heap so far.
pub(crate) struct Unshared(Inner);

impl Make for Unshared {
    #[inline]
    fn make(length: usize, fill: impl FnOnce(&mut Inner)) -> Self {
        let text = String::with_capacity(length.next_multiple_of(32));
        let mut inner = Inner { text, ..Inner::default() };
        fill(&mut inner);
        Self(inner)
    }
}

impl From<Unshared> for Object {
    #[inline]
    fn from(object: Unshared) -> Self {
        Self(Arc::new(object.0))
    }
}
