//! The arithmetic of capacity slots.

use super::Core;
use super::entry::Entry;
use crate::Pressure;
use crate::sync::{AtomicUsize, Relaxed, SeqCst, fence_after_rmw};

/// The slots in use.
#[derive(Default)]
pub(super) struct Slots(AtomicUsize);

impl<K, P> Core<K, P> {
    pub(crate) fn depth(&self) -> usize {
        self.slots.0.load(SeqCst)
    }

    /// Takes a slot for an item of `entry`, if there is room or `judge` admits it.
    ///
    /// Each count moves by a CAS from the value that was judged, so the limits are exact.
    pub(super) fn take_slot(
        &self,
        entry: &Entry<K, P>,
        judge: &mut dyn FnMut(Pressure) -> bool,
    ) -> bool {
        let limits = self.settings.limits;
        // The worst tier that the judge has approved for this item: over the threshold, or at a limit.
        let mut approved = None;
        loop {
            let (depth, own) = (self.depth(), entry.slots.load(SeqCst));
            let key_at_limit = limits.per_key.is_some_and(|limit| own as usize >= limit);
            let at_limit = key_at_limit || limits.capacity.is_some_and(|limit| depth >= limit);
            let over = at_limit || limits.threshold.is_some_and(|threshold| depth >= threshold);
            if over && approved < Some(at_limit) {
                if !judge(Pressure { depth, at_limit, key_at_limit }) {
                    return false;
                }
                approved = Some(at_limit);
            }
            if self.slots.0.compare_exchange(depth, depth + 1, SeqCst, Relaxed).is_err() {
                continue;
            }
            if limits.per_key.is_none()
                || entry.slots.compare_exchange(own, own + 1, SeqCst, Relaxed).is_ok()
            {
                return true;
            }
            self.release_shared(1);
        }
    }

    /// The caller holds a guard, since `entry` may be dead.
    pub(super) fn release_slots(&self, entry: &Entry<K, P>, slots: u32) {
        if self.settings.limits.per_key.is_some() {
            entry.slots.fetch_sub(slots, SeqCst);
        }
        self.release_shared(slots);
    }

    fn release_shared(&self, slots: u32) {
        self.slots.0.fetch_sub(slots as usize, SeqCst);
        // Pairs with the fence of a producer that goes to sleep.
        fence_after_rmw();
        // Under a limit per key or a threshold, the first producer may not be one that can go on.
        let limits = self.settings.limits;
        if slots > 1 || limits.per_key.is_some() || limits.threshold.is_some() {
            self.producers.wake_all();
        } else {
            self.producers.wake_one();
        }
    }
}
