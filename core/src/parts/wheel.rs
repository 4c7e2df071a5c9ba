//! A hierarchical timing wheel (Varghese and Lauck, SOSP 1987) with nanosecond ticks, for one thread.
//!
//! An alarm stands at the level of the highest six-bit digit in which its deadline differs from the
//! wheel's time, in the slot of that digit. So the first slot of the lowest level in use holds the
//! earliest alarm. When time reaches a slot, the alarms in it that are not yet due move down.

use super::alarms::{Alarm, NEVER};
use super::ptr::Ptr;
use crate::sync::Cell;

const DIGIT: u32 = 6;
const SLOTS: usize = 1 << DIGIT;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT) as usize;

type Link<T> = Option<Ptr<Alarm<T>>>;

/// The part of an alarm that only the wheel touches.
pub(super) struct Links<T> {
    previous: Cell<Link<T>>,
    next: Cell<Link<T>>,
    /// Level times `SLOTS` plus slot, while the alarm is in the wheel.
    place: Cell<Option<u16>>,
    /// Breaks ties between equal deadlines.
    arrival: Cell<u64>,
}

impl<T> Links<T> {
    pub(super) fn new() -> Self {
        let none = || Cell::new(None);
        Self { previous: none(), next: none(), place: Cell::new(None), arrival: Cell::new(0) }
    }
}

struct Slot<T> {
    first: Link<T>,
    /// No alarm in the slot is earlier.
    earliest: u64,
}

pub(super) struct Wheel<T> {
    time: u64,
    arrivals: u64,
    occupied: [u64; LEVELS],
    /// Empty until the first alarm.
    slots: Vec<Slot<T>>,
}

impl<T> Wheel<T> {
    pub(super) fn new() -> Self {
        Self { time: 0, arrivals: 0, occupied: [0; LEVELS], slots: Vec::new() }
    }

    pub(super) fn insert(&mut self, alarm: Ptr<Alarm<T>>) {
        if self.slots.is_empty() {
            self.slots.resize_with(LEVELS * SLOTS, || Slot { first: None, earliest: NEVER });
        }
        self.arrivals += 1;
        alarm.links.arrival.set(self.arrivals);
        self.link(alarm);
    }

    fn link(&mut self, alarm: Ptr<Alarm<T>>) {
        let when = alarm.deadline.max(self.time);
        let level = ((when ^ self.time) | 1).ilog2() / DIGIT;
        let digit = (when >> (level * DIGIT)) as usize % SLOTS;
        let place = level as usize * SLOTS + digit;
        let slot = &mut self.slots[place];
        alarm.links.place.set(Some(place as u16));
        alarm.links.previous.set(None);
        alarm.links.next.set(slot.first);
        if let Some(first) = slot.first.replace(alarm) {
            first.links.previous.set(Some(alarm));
        }
        slot.earliest = slot.earliest.min(alarm.deadline);
        self.occupied[level as usize] |= 1 << digit;
    }

    /// Takes `alarm` out, if it is in.
    pub(super) fn remove(&mut self, alarm: Ptr<Alarm<T>>) {
        let Some(place) = alarm.links.place.replace(None).map(usize::from) else { return };
        let (previous, next) = (alarm.links.previous.get(), alarm.links.next.get());
        if let Some(next) = next {
            next.links.previous.set(previous);
        }
        match (previous, next) {
            (Some(previous), _) => previous.links.next.set(next),
            (None, Some(_)) => self.slots[place].first = next,
            (None, None) => _ = self.clear(place),
        }
    }

    fn clear(&mut self, place: usize) -> Link<T> {
        self.occupied[place / SLOTS] &= !(1 << (place % SLOTS));
        self.slots[place].earliest = NEVER;
        self.slots[place].first.take()
    }

    fn first_place(&self) -> Option<usize> {
        let level = self.occupied.iter().position(|&slots| slots != 0)?;
        Some(level * SLOTS + self.occupied[level].trailing_zeros() as usize)
    }

    /// No alarm is due before this.
    pub(super) fn earliest(&self) -> u64 {
        self.first_place().map_or(NEVER, |place| self.slots[place].earliest)
    }

    /// Moves time to `now`, and the alarms that are due into the empty `due`, earliest first.
    pub(super) fn expire(&mut self, now: u64, due: &mut Vec<Ptr<Alarm<T>>>) {
        let before = self.time;
        self.time = now.max(before);
        while let Some(place) = self.first_place() {
            let shift = (place / SLOTS) as u32 * DIGIT;
            let start = (before >> shift & !(SLOTS as u64 - 1) | (place % SLOTS) as u64) << shift;
            if start > self.time {
                break;
            }
            let mut next = self.clear(place);
            while let Some(alarm) = next {
                next = alarm.links.next.get();
                alarm.links.place.set(None);
                due.push(alarm);
            }
        }
        due.retain(|&alarm| {
            if alarm.deadline > now {
                self.link(alarm);
            }
            alarm.deadline <= now
        });
        due.sort_unstable_by_key(|alarm| (alarm.deadline, alarm.links.arrival.get()));
    }
}
