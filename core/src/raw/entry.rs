//! One resource: its key, its state word, and the private part that belongs to its turn.

use super::node::{List, Node};
use super::state::{DEAD, State, TURN};
use crate::parts::alarms::{Alarm, NEVER};
use crate::parts::index::Hash;
use crate::parts::ptr::Ptr;
use crate::sync::{
    Acquire, AtomicU32, AtomicU64, Cell, MODEL, Pause, SeqCst, fence_after_rmw, thread,
};
use crate::{AsKey, Priority};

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
    extra: Cell<Option<Ptr<Extra<K, P>>>>,
}

#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub(super) deadline: u64,
    pub(super) lane: Priority,
    pub(super) marks: u8,
    pub(super) patient: bool,
}

/// What few resources need, kept out of line. It exists only while some field is in use.
pub(super) struct Extra<K, P> {
    pub(super) timer: Cell<Option<Timer>>,
    /// When the backoff ends, and when the debounce or the wait for a token does; or `NEVER`.
    pub(super) backoff: Cell<u64>,
    pub(super) hold: Cell<u64>,
    /// The latest time to which adds may put `hold` off.
    pub(super) hold_limit: Cell<u64>,
    /// Rings no later than the first of those deadlines.
    pub(super) alarm: Cell<Option<EntryAlarm<K, P>>>,
    pub(super) attempts: Cell<u32>,
    /// Tickets in each lane that a promotion or a removal made void.
    pub(super) void: [Cell<u32>; 3],
    /// The listed nodes in each lane. All zero for as long as they share one lane.
    by_lane: [Cell<u32>; 3],
}

type EntryAlarm<K, P> = Ptr<Alarm<Ptr<Entry<K, P>>>>;

pub(super) fn adjust(count: &Cell<u32>, by: i32) {
    count.set(count.get().saturating_add_signed(by));
}

impl<K, P> Extra<K, P> {
    pub(super) fn waits(&self) -> bool {
        self.backoff.get().min(self.hold.get()) != NEVER
    }

    pub(super) fn next_deadline(&self) -> u64 {
        let timer = self.timer.get().map_or(NEVER, |timer| timer.deadline);
        timer.min(self.backoff.get()).min(self.hold.get())
    }

    fn is_mixed(&self) -> bool {
        self.by_lane.iter().any(|count| count.get() != 0)
    }

    fn in_use(&self) -> bool {
        self.alarm.get().is_some()
            || self.attempts.get() != 0
            || self.is_mixed()
            || self.void.iter().any(|count| count.get() != 0)
    }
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

    pub(super) fn extra_or_new(&self) -> Ptr<Extra<K, P>> {
        self.extra().unwrap_or_else(|| {
            let extra = Ptr::boxed(Extra {
                timer: Cell::new(None),
                backoff: Cell::new(NEVER),
                hold: Cell::new(NEVER),
                hold_limit: Cell::new(0),
                alarm: Cell::new(None),
                attempts: Cell::new(0),
                void: Default::default(),
                by_lane: Default::default(),
            });
            self.extra.set(Some(extra));
            extra
        })
    }

    /// Frees an `Extra` that says nothing. Every deadline in it has an alarm by now.
    ///
    /// # Safety
    /// The caller has the turn, and keeps no pointer to the `Extra`.
    #[inline(always)]
    pub(super) unsafe fn shed_extra(&self) {
        if let Some(extra) = self.extra().filter(|extra| !extra.in_use()) {
            self.extra.set(None);
            // SAFETY: the caller's promise.
            drop(unsafe { extra.into_box() });
        }
    }

    #[inline(always)]
    pub(super) fn attempts(&self) -> u32 {
        self.extra().map_or(0, |extra| extra.attempts.get())
    }

    #[inline(always)]
    fn mixed(&self) -> Option<Ptr<Extra<K, P>>> {
        self.extra().filter(|extra| extra.is_mixed())
    }

    /// The lane of the highest listed item.
    #[inline(always)]
    pub(super) fn top_lane(&self) -> Option<Priority> {
        match self.mixed() {
            Some(extra) => {
                Priority::ALL.into_iter().find(|&l| extra.by_lane[l as usize].get() != 0)
            }
            None => self.items.last().map(|node| node.note.get().lane),
        }
    }

    /// Records that a node of `lane` is about to be listed.
    #[inline(always)]
    pub(super) fn count_in(&self, lane: Priority) {
        if let Some(extra) = self.mixed() {
            adjust(&extra.by_lane[lane as usize], 1);
        } else if let Some(shared) = self.top_lane().filter(|&shared| shared != lane) {
            let by_lane = &self.extra_or_new().by_lane;
            by_lane[shared as usize].set(self.items.iter().count() as u32);
            by_lane[lane as usize].set(1);
        }
    }

    /// Records that a node of `lane` has left the list.
    #[inline(always)]
    pub(super) fn count_out(&self, lane: Priority) {
        if let Some(extra) = self.extra() {
            adjust(&extra.by_lane[lane as usize], -1);
        }
    }

    /// Moves a listed node to `lane`.
    pub(super) fn promote(&self, node: Ptr<Node<P>>, lane: Priority) {
        if self.mixed().is_some() || node.next.get() != Some(node) {
            self.count_in(lane);
            self.count_out(node.note.get().lane);
        }
        node.edit(|note| note.lane = lane);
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

impl<K, P> Drop for Entry<K, P> {
    fn drop(&mut self) {
        if let Some(extra) = self.extra() {
            // SAFETY: the entry owns its `Extra`.
            drop(unsafe { extra.into_box() });
        }
    }
}
