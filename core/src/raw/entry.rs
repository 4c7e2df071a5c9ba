//! One resource: its key, its state word, and the private part that belongs to its turn.

use super::extra::Extra;
use super::node::{List, Node};
use super::state::{DEAD, State, TURN};
use crate::AsKey;
use crate::parts::index::Hash;
use crate::parts::ptr::Ptr;
use crate::sync::{
    Acquire, AtomicU32, AtomicU64, Cell, MODEL, Pause, SeqCst, fence_after_rmw, thread,
};

#[repr(C, align(16))]
pub(crate) struct Entry<K, P> {
    word: AtomicU64,
    pub(super) key: K,
    pub(super) hash: Hash,
    /// Capacity slots that its items hold. Counted only under a limit per key.
    pub(super) slots: AtomicU32,

    // The private part, under rule 2.
    /// The running item if it has a node, and then the pending ones.
    pub(super) items: List<P>,
    /// The pending coalescing item.
    pub(super) joinable: Cell<Option<Ptr<Node<P>>>>,
    pub(super) extra: Cell<Option<Ptr<Extra<K, P>>>>,
}

impl<K, P> Entry<K, P> {
    pub(super) fn new(key: K, hash: Hash) -> Self {
        Self {
            word: AtomicU64::new(0),
            key,
            hash,
            slots: AtomicU32::new(0),
            items: List::new(),
            joinable: Cell::new(None),
            extra: Cell::new(None),
        }
    }

    #[inline(always)]
    pub(super) fn serves(&self, key: &impl AsKey<K>) -> bool {
        !self.state().has(DEAD) && key.matches(&self.key)
    }

    #[inline(always)]
    pub(super) fn state(&self) -> State {
        State(self.word.load(Acquire))
    }

    /// The state, after a short and bounded wait for a taken turn to end.
    ///
    /// Posting at once would be correct, but many posters could then outrun the one turn.
    #[inline(always)]
    pub(super) fn calm_state(&self) -> State {
        let state = self.state();
        if state.has(TURN) && !MODEL { self.linger() } else { state }
    }

    #[cold]
    fn linger(&self) -> State {
        let mut pause = Pause::default();
        while pause.spin() && self.state().has(TURN) {}
        let state = self.state();
        if state.has(TURN) && state.has_mail() {
            thread::yield_now();
        }
        self.state()
    }

    #[inline(always)]
    pub(super) fn extra(&self) -> Option<Ptr<Extra<K, P>>> {
        self.extra.get()
    }
}

impl<K, P> Ptr<Entry<K, P>> {
    /// The one way to change the state. It ends in a `SeqCst` fence: where it starts an item, that pairs
    /// with the fence of an add which saw the item pending and wrote nothing (guarantee 6).
    ///
    /// It takes no reference to the whole entry, which a change made without a pin may leave to be freed.
    #[inline(always)]
    #[must_use]
    pub(super) fn change(self, from: State, to: State) -> bool {
        let changed = self.word.compare_exchange(from.0, to.0, SeqCst, Acquire).is_ok();
        if changed {
            fence_after_rmw();
        }
        changed
    }
}
