//! Shutdown, and telling sleepers that there is nothing left to wait for.
//!
//! A thread that lowers a count fences and then looks for sleepers; a sleeper enters, fences and then
//! sums the counts. Each sum takes the falls first, so it is zero only if the level truly was.

use super::Core;
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::sync::{SeqCst, fence, fence_after_rmw};

const ENDED: [Count; 4] = [Count::GoneLow, Count::GoneNormal, Count::GoneHigh, Count::Finished];
const BEGUN: [Count; 4] = [Count::MadeLow, Count::MadeNormal, Count::MadeHigh, Count::Started];

impl<K, P> Core<K, P> {
    pub(crate) fn shutdown(&self) {
        let _already = self.shut.swap(true, SeqCst);
        fence_after_rmw();
        #[cfg(feature = "tracing")]
        if !_already {
            crate::sync::contain(|| tracing::debug!("queue shut down"));
        }
        let guard = self.collector.pin();
        self.producers.wake_all(&guard);
        self.announce(&guard);
        self.drive_wheel(true, &guard);
    }

    /// Whether the queue is shut down and no item is pending, which is final (rule 4).
    #[inline]
    pub(super) fn is_drained(&self) -> bool {
        self.is_shut() && self.is_level(&Count::GONE, &Count::MADE)
    }

    /// Whether, at some time during the call, nothing was pending or running.
    pub(super) fn is_idle(&self) -> bool {
        self.is_level(&ENDED, &BEGUN)
    }

    #[cold]
    fn is_level(&self, falls: &[Count], rises: &[Count]) -> bool {
        // Pairs with the fence in `count_made`: an add that missed the shutdown flag is counted here.
        fence(SeqCst);
        self.collector.sum(falls) == self.collector.sum(rises)
    }

    /// For a thread that has counted an item as gone, and fenced.
    #[inline(always)]
    pub(super) fn announce(&self, guard: &Guard<'_>) {
        self.announce_drained(guard);
        self.announce_idle();
    }

    #[inline(always)]
    pub(super) fn announce_drained(&self, guard: &Guard<'_>) {
        if self.is_shut() && self.workers.any() && self.is_drained() {
            self.workers.wake_all(guard);
        }
    }

    #[inline(always)]
    pub(super) fn announce_idle(&self) {
        if self.drainers.any() && self.is_idle() {
            self.wake_drainers();
        }
    }

    #[cold]
    fn wake_drainers(&self) {
        self.drainers.wake_all(&self.collector.pin());
    }
}
