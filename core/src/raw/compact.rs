//! Taking void tickets out of the lanes when no worker passes them (guarantee 25).
//!
//! A void ticket keeps its entry in memory, and costs the worker that draws it a turn. So once they
//! outnumber the pending items, the `remove` that notices walks the lanes. Each such walk is paid for by the
//! removals since the last. It holds one ticket at a time, so if it stalls it delays that one resource or group.

use super::Core;
use super::entry::{Message, Ticket};
use crate::parts::counters::Count;
use crate::parts::epoch::Guard;
use crate::sync::{MODEL, size, throttle};

/// So many void tickets may stay, beyond one for each pending item.
const VOIDS_KEPT: usize = if MODEL { 2 } else { size(64, 16) };

impl<K, P> Core<K, P> {
    pub(super) fn compact_if_due(&self) {
        let voids = self.collector.level(&[Count::VoidsMade], &[Count::VoidsSpent]);
        if voids <= VOIDS_KEPT {
            return;
        }
        let pending = self.collector.level(&Count::MADE, &Count::GONE);
        if voids > pending + VOIDS_KEPT
            && !self.compact(voids + pending)
            && voids > 4 * (pending + VOIDS_KEPT)
        {
            throttle();
        }
    }

    /// Looks at about `most` tickets. Returns false if it met another thread at that.
    #[cold]
    fn compact(&self, most: usize) -> bool {
        let guard = &self.collector.pin();
        let compacted = self.lanes.compact(most, |from, to| {
            let Some(ticket) = from.pop(guard) else { return false };
            if let Some(valid) = self.spend_if_void(ticket, guard) {
                to.push(valid, guard);
                // A worker may have gone to sleep while the ticket was in neither place.
                self.wake_worker(guard);
            }
            true
        });
        compacted
            && self.groups.as_ref().is_none_or(|groups| self.compact_groups(groups, most, guard))
    }

    /// Returns the ticket unless it looks void. One that is valid after all is handed back by its entry.
    pub(super) fn spend_if_void(
        &self,
        ticket: Ticket<K, P>,
        guard: &Guard<'_>,
    ) -> Option<Ticket<K, P>> {
        if !ticket.looks_void(guard) {
            return Some(ticket);
        }
        self.count_drawn(&ticket);
        self.send(ticket.entry(guard), Message::Ticket(ticket), guard);
        None
    }
}
