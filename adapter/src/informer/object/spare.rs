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

/// Makes an object with `fill`, which is given empty text with room for `length` bytes, and wastes little more.
#[inline]
pub(super) fn make(length: usize, fill: impl FnOnce(&mut Inner)) -> Object {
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
        return Object(reused);
    }
    let mut inner =
        Inner { text: String::with_capacity(length.next_multiple_of(32)), ..Inner::default() };
    fill(&mut inner);
    Object(Arc::new(inner))
}
