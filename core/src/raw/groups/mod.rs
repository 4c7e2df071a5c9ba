//! Fair groups (guarantee 27).
//!
//! A group is to its resources what a resource is to its items. Its ready resources of one lane stand in a
//! [line](lines), and that line has one ticket in the lane. A worker that draws it takes the line's first
//! resource, and puts the group's ticket at the back if more are waiting.
//!
//! Under a cap, the worker first needs one of the group's [permits]. If there is none, it **parks** the
//! group's ticket with them, and the end of one of the group's runs returns it to the front of its lane.

mod add;
#[allow(unsafe_code)]
mod lines;
#[allow(unsafe_code)]
mod permits;

use self::lines::{Back, GroupTicket, Lines};
pub(super) use self::permits::Permit;
use self::permits::Permits;
use super::entry::Ticket;
use super::lanes::Lanes;
use super::{Core, Running};
use crate::api::builder::{GroupOf, Settings};
use crate::parts::epoch::Guard;
use crate::parts::index::Hash;
use crate::sync::contain;

pub(super) struct Groups<K, P> {
    group_of: GroupOf<K>,
    pub(super) lanes: Lanes<GroupTicket<K, P>>,
    pub(super) lines: Lines<K, P>,
    permits: Option<Permits<K, P>>,
}

/// A group's number, and its hash.
#[derive(Clone, Copy)]
struct Group {
    number: u64,
    hash: Hash,
}

impl<K, P> Groups<K, P> {
    pub(super) fn new(settings: &mut Settings<K, P>) -> Option<Box<Self>> {
        Some(Box::new(Self {
            group_of: settings.group_of.take()?,
            lanes: Lanes::new(settings.lane_share),
            lines: Lines::new(),
            permits: settings.per_group_running.map(|cap| Permits::new(cap, settings.lane_share)),
        }))
    }

    pub(super) fn is_capped(&self) -> bool {
        self.permits.is_some()
    }
}

impl<K, P> Core<K, P> {
    #[inline(always)]
    fn group(&self, groups: &Groups<K, P>, key: &K) -> Group {
        let number = contain(|| (groups.group_of)(key)).unwrap_or(0);
        Group { number, hash: Hash((self.hasher.hash_one(number) >> 32) as u32) }
    }

    #[inline(never)]
    pub(super) fn schedule_in_group(
        &self,
        groups: &Groups<K, P>,
        ticket: Ticket<K, P>,
        guard: &Guard<'_>,
    ) {
        let group = self.group(groups, ticket.entry(guard).key());
        self.line_up(groups, groups.lines.back(group, ticket.lane(), guard), ticket, guard);
    }

    #[inline(always)]
    fn line_up<'g>(
        &self,
        groups: &'g Groups<K, P>,
        back: Back<'g>,
        ticket: Ticket<K, P>,
        guard: &'g Guard<'_>,
    ) {
        // A line that was there already has its ticket out, and whoever draws that wakes the next worker.
        if let Some(new) = groups.lines.push(back, ticket, guard) {
            self.send_to_back(groups, new, guard);
        }
    }

    #[inline(always)]
    fn send_to_back(&self, groups: &Groups<K, P>, line: GroupTicket<K, P>, guard: &Guard<'_>) {
        groups.lanes.back(line.lane()).push(line, guard);
        self.wake_worker(guard);
    }

    fn return_to_front(&self, groups: &Groups<K, P>, line: GroupTicket<K, P>, guard: &Guard<'_>) {
        groups.lanes.front(line.lane()).push(line, guard);
        self.wake_worker(guard);
    }

    #[inline(never)]
    pub(super) fn take_from_groups(
        &self,
        groups: &Groups<K, P>,
        guard: &Guard<'_>,
    ) -> Option<Running<K, P>> {
        let mut order = None;
        loop {
            let line = groups.lanes.pop(&mut order, guard)?;
            let (line, mut permit) = match &groups.permits {
                None => (line, None),
                Some(permits) => match permits.acquire_or_park(line, guard) {
                    Some((line, permit)) => (line, Some(permit)),
                    None => continue,
                },
            };
            if let Some(running) = self.take_from_line(groups, line, &mut permit, guard) {
                return Some(running);
            } else if let Some(unused) = permit {
                self.release_permit(unused, guard);
            }
        }
    }

    /// Starts the line's first resource. A void ticket uses up neither the group's place in the lane nor
    /// its `permit`.
    #[inline(always)]
    fn take_from_line(
        &self,
        groups: &Groups<K, P>,
        mut line: GroupTicket<K, P>,
        permit: &mut Option<Permit>,
        guard: &Guard<'_>,
    ) -> Option<Running<K, P>> {
        loop {
            let (ticket, mut rest) = groups.lines.pop(line, guard);
            // The group's ticket goes out again at once, unless the entry has yet to say if this one counts.
            if let Some(rest) = rest.take_if(|_| !ticket.looks_void(guard)) {
                self.send_to_back(groups, rest, guard);
            }
            let running = match permit {
                None => self.start(ticket, guard),
                Some(_) => self.start_in_turn(ticket, permit, guard),
            };
            if running.is_some() {
                rest.into_iter().for_each(|rest| self.send_to_back(groups, rest, guard));
                return running;
            }
            line = rest?;
        }
    }

    #[inline(never)]
    pub(super) fn release_permit(&self, permit: Permit, guard: &Guard<'_>) {
        if let Some(groups) = &self.groups
            && let Some(permits) = &groups.permits
        {
            permits
                .release(permit, guard)
                .for_each(|line| self.return_to_front(groups, line, guard));
        }
    }

    /// Whether the group of `key` has as many runs as it may.
    pub(super) fn is_group_capped(&self, key: &K, guard: &Guard<'_>) -> bool {
        let Some(groups) = &self.groups else { return false };
        groups
            .permits
            .as_ref()
            .is_some_and(|permits| permits.is_at_cap(self.group(groups, key), guard))
    }

    /// Takes the void tickets out of every line. Returns false if it met another thread at that.
    pub(super) fn compact_groups(
        &self,
        groups: &Groups<K, P>,
        most: usize,
        guard: &Guard<'_>,
    ) -> bool {
        let weed = |mut line: GroupTicket<K, P>| {
            let reserved = line.take_permit();
            let line = groups.lines.retain(line, |ticket| self.spend_if_void(ticket, guard), guard);
            match (line, reserved) {
                (None, Some(permit)) => {
                    self.release_permit(permit, guard);
                    None
                }
                (line, reserved) => line.map(|line| line.with_permit(reserved)),
            }
        };
        let compacted = groups.lanes.compact(most, |from, to| {
            let Some(line) = from.pop(guard) else { return false };
            if let Some(line) = weed(line) {
                to.push(line, guard);
                self.wake_worker(guard);
            }
            true
        });
        if compacted && let Some(permits) = &groups.permits {
            permits
                .unpark_all(guard)
                .filter_map(weed)
                .for_each(|line| self.return_to_front(groups, line, guard));
        }
        compacted
    }
}
