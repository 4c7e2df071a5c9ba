//! A hierarchical timing wheel (Varghese and Lauck, SOSP 1987) with nanosecond ticks, for one thread.
//!
//! An alarm stands at the level of the highest six-bit digit in which its deadline differs from the
//! wheel's time, in the slot of that digit. So the first slot of the lowest level in use holds the
//! earliest alarm. When time reaches a slot, the alarms in it that are not yet due move down.
//!
//! A slot is an array with the deadlines in it, not a linked list. Moving its alarms down only stores to
//! them, and so never waits for one cache miss after another.

use std::ptr::NonNull;

use super::alarms::NEVER;
use crate::sync::{Cell, prefetch};

const DIGIT: u32 = 6;
const SLOTS: usize = 1 << DIGIT;
const LEVELS: usize = u64::BITS.div_ceil(DIGIT) as usize;
/// An empty slot keeps this much room.
const KEPT: usize = 64;
const PREFETCH_AHEAD: usize = 12;
const NOWHERE: u16 = u16::MAX;

/// The part of an alarm that only the wheel touches.
pub(super) struct Position {
    /// Its slot, as level times `SLOTS` plus digit, and its index there.
    place: Cell<u16>,
    index: Cell<u32>,
    /// Breaks ties between equal deadlines.
    arrival: Cell<u32>,
}

impl Position {
    #[inline]
    pub(super) fn new() -> Self {
        Self { place: Cell::new(NOWHERE), index: Cell::new(0), arrival: Cell::new(0) }
    }
}

/// An alarm, with its deadline.
pub(super) struct Timed<A> {
    pub(super) deadline: u64,
    pub(super) alarm: NonNull<A>,
}

struct Slot<A> {
    alarms: Vec<Timed<A>>,
    /// No alarm in the slot is earlier.
    earliest: u64,
}

pub(super) struct Wheel<A> {
    time: u64,
    arrivals: u32,
    occupied: [u64; LEVELS],
    /// A level is empty until its first alarm.
    levels: [Vec<Slot<A>>; LEVELS],
}

impl<A: AsRef<Position>> Timed<A> {
    #[inline(always)]
    fn position(&self) -> &Position {
        // SAFETY: the wheel asks only for alarms that are in it, which `insert` requires to be alive.
        unsafe { self.alarm.as_ref() }.as_ref()
    }
}

impl<A: AsRef<Position>> Wheel<A> {
    pub(super) fn new() -> Self {
        Self { time: 0, arrivals: 0, occupied: [0; LEVELS], levels: Default::default() }
    }

    /// # Safety
    /// The alarm stays alive until [`Self::remove`] or [`Self::expire`] has taken it out.
    pub(super) unsafe fn insert(&mut self, timed: Timed<A>) {
        self.arrivals = self.arrivals.wrapping_add(1);
        timed.position().arrival.set(self.arrivals);
        self.put(timed);
    }

    fn slot(&mut self, place: usize) -> &mut Slot<A> {
        let level = &mut self.levels[place / SLOTS];
        if level.is_empty() {
            level.resize_with(SLOTS, || Slot { alarms: Vec::new(), earliest: NEVER });
        }
        &mut level[place % SLOTS]
    }

    fn put(&mut self, timed: Timed<A>) {
        let when = timed.deadline.max(self.time);
        let level = ((when ^ self.time) | 1).ilog2() / DIGIT;
        let digit = (when >> (level * DIGIT)) as usize % SLOTS;
        let place = level as usize * SLOTS + digit;
        self.occupied[level as usize] |= 1 << digit;
        let slot = self.slot(place);
        timed.position().place.set(place as u16);
        timed.position().index.set(slot.alarms.len() as u32);
        slot.earliest = slot.earliest.min(timed.deadline);
        slot.alarms.push(timed);
    }

    /// Takes the alarm with this position out, if it is in.
    pub(super) fn remove(&mut self, position: &Position) {
        let (place, index) = (position.place.replace(NOWHERE), position.index.get());
        if place == NOWHERE {
            return;
        }
        let alarms = &mut self.slot(place.into()).alarms;
        alarms.swap_remove(index as usize);
        if let Some(moved) = alarms.get(index as usize) {
            moved.position().index.set(index);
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
        self.slot(place).earliest = NEVER;
    }

    fn first_place(&self) -> Option<usize> {
        let level = self.occupied.iter().position(|&slots| slots != 0)?;
        Some(level * SLOTS + self.occupied[level].trailing_zeros() as usize)
    }

    /// No alarm is due before this.
    pub(super) fn earliest(&self) -> u64 {
        self.first_place().map_or(NEVER, |place| self.levels[place / SLOTS][place % SLOTS].earliest)
    }

    /// Moves time to `now`, and the alarms that are due into the empty `due`, earliest last.
    pub(super) fn expire(&mut self, now: u64, due: &mut Vec<Timed<A>>) {
        let before = self.time;
        self.time = now.max(before);
        while let Some(place) = self.first_place() {
            let shift = (place / SLOTS) as u32 * DIGIT;
            let start = (before >> shift & !(SLOTS as u64 - 1) | (place % SLOTS) as u64) << shift;
            if start > self.time {
                break;
            }
            self.vacate(place);
            let mut alarms = std::mem::take(&mut self.slot(place).alarms);
            let mut moving = alarms.drain(..);
            while let Some(timed) = moving.next() {
                if let Some(ahead) = moving.as_slice().get(PREFETCH_AHEAD) {
                    prefetch(std::ptr::from_ref(ahead.position()).addr() as u64);
                }
                if timed.deadline <= self.time {
                    timed.position().place.set(NOWHERE);
                    due.push(timed);
                } else {
                    self.put(timed);
                }
            }
            drop(moving);
            // Nothing went back into this slot: what is not due differs from the time in a lower digit.
            alarms.shrink_to(KEPT);
            self.slot(place).alarms = alarms;
            // The time lies in this slot, so every other is later.
            if self.time >> shift == start >> shift {
                break;
            }
        }
        let age = |timed: &Timed<A>| self.arrivals.wrapping_sub(timed.position().arrival.get());
        due.sort_unstable_by(|a, b| b.deadline.cmp(&a.deadline).then_with(|| age(a).cmp(&age(b))));
    }
}
