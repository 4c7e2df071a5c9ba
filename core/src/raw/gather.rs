//! Taking more of a key's events into the run that is under way (guarantee 29).

use super::entry::Header;
use super::{Core, Running};
use crate::parts::alarms::NEVER;

impl<K, P> Core<K, P> {
    /// It needs the entry's turn and must not wait for that, so it takes none while another thread has it.
    pub(crate) fn gather(&self, work: &mut Running<K, P>, most: usize) -> usize {
        let (now, guard) = (self.stopwatch_now(), self.collector.pin());
        let entry = work.entry(&guard);
        if most == 0 || entry.state().has_no_events() {
            return 0;
        }
        let Some(turn) = self.try_take_turn(entry, &guard) else { return 0 };
        self.visit(turn, |visit| {
            let held_back = visit.turn.rare().is_some_and(|rare| rare.held_until != NEVER);
            let mut gathered = 0;
            while !held_back
                && gathered < most
                && let Some(event) = visit.turn.gather(work)
            {
                visit.count_gone(event.lane, event.has(Header::HAS_SLOT));
                self.time_wait(event, now, &guard);
                gathered += 1;
            }
            gathered
        })
    }
}
