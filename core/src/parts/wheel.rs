//! A hierarchical timing wheel (Varghese and Lauck, SOSP 1987) with nanosecond ticks, for one thread.
//!
//! An alarm stands at the level of the highest six-bit digit in which its deadline differs from the
//! wheel's time, in the slot of that digit. So the first slot of the lowest level in use holds the
//! earliest alarm. When time reaches a slot, the alarms in it that are not yet due move down.
//!
//! A slot is an array with the deadlines in it, not a linked list, so that moving its alarms down
//! never waits for one cache miss after another.

use super::alarms::{Alarm, NEVER};
use super::ptr::Ptr;
use crate::sync::Cell;

const DIGIT: u32 = 6;
const SLOTS: usize = 1 << DIGIT;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT) as usize;
/// An empty slot keeps this much room.
const KEPT: usize = 16;

/// The part of an alarm that only the wheel touches.
#[derive(Default)]
pub(super) struct Position {
    /// Its slot, as level times `SLOTS` plus digit, and its index there, while it is in the wheel.
    at: Cell<Option<(u16, u32)>>,
    /// Breaks ties between equal deadlines.
    arrival: Cell<u32>,
}

struct Slot<T> {
    alarms: Vec<(u64, Ptr<Alarm<T>>)>,
    /// No alarm in the slot is earlier.
    earliest: u64,
}

pub(super) struct Wheel<T> {
    time: u64,
    arrivals: u32,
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
            self.slots.resize_with(LEVELS * SLOTS, || Slot { alarms: Vec::new(), earliest: NEVER });
        }
        self.arrivals = self.arrivals.wrapping_add(1);
        alarm.position.arrival.set(self.arrivals);
        self.put(alarm.deadline, alarm);
    }

    fn put(&mut self, deadline: u64, alarm: Ptr<Alarm<T>>) {
        let when = deadline.max(self.time);
        let level = ((when ^ self.time) | 1).ilog2() / DIGIT;
        let digit = (when >> (level * DIGIT)) as usize % SLOTS;
        let place = level as usize * SLOTS + digit;
        let slot = &mut self.slots[place];
        alarm.position.at.set(Some((place as u16, slot.alarms.len() as u32)));
        slot.alarms.push((deadline, alarm));
        slot.earliest = slot.earliest.min(deadline);
        self.occupied[level as usize] |= 1 << digit;
    }

    /// Takes `alarm` out, if it is in.
    pub(super) fn remove(&mut self, alarm: Ptr<Alarm<T>>) {
        let Some((place, index)) = alarm.position.at.replace(None) else { return };
        let alarms = &mut self.slots[usize::from(place)].alarms;
        alarms.swap_remove(index as usize);
        if let Some((_, moved)) = alarms.get(index as usize) {
            moved.position.at.set(Some((place, index)));
        }
        if alarms.len() < alarms.capacity() / 4 {
            alarms.shrink_to(KEPT.max(alarms.len() * 2));
        }
        if alarms.is_empty() {
            self.vacate(place.into());
        }
    }

    fn vacate(&mut self, place: usize) {
        self.occupied[place / SLOTS] &= !(1 << (place % SLOTS));
        self.slots[place].earliest = NEVER;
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
            self.vacate(place);
            let mut alarms = std::mem::take(&mut self.slots[place].alarms);
            for (deadline, alarm) in alarms.drain(..) {
                if deadline <= self.time {
                    alarm.position.at.set(None);
                    due.push(alarm);
                } else {
                    self.put(deadline, alarm);
                }
            }
            // Nothing went back into this slot: what is not due differs from the time in a lower digit.
            alarms.shrink_to(KEPT);
            self.slots[place].alarms = alarms;
            // The time lies in this slot, so every other is later.
            if self.time >> shift == start >> shift {
                break;
            }
        }
        let seniority = |alarm: &Alarm<T>| {
            alarm.position.arrival.get().wrapping_sub(self.arrivals).wrapping_sub(1)
        };
        due.sort_unstable_by_key(|alarm| (alarm.deadline, seniority(alarm)));
    }
}
