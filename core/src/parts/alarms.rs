//! Lock-free alarms: an inbox in front of a timing wheel that one thread at a time tends.
//!
//! Setting or cancelling pushes the alarm to the inbox, and usually that is all: the clock will have the
//! wheel tended before the alarm is due. Only if it is the earliest, or the inbox is long, the caller
//! tends the wheel itself, or leaves a wish with the thread that is at it.
//!
//! An alarm has one owner at its end, chosen by a CAS. If it is cancelled first, the wheel frees it.
//! If it rings first, the cancel fails, and whoever set it frees it when told of the ringing.

use super::epoch::Guard;
use super::ptr::{ADDRESS, Ptr};
use super::slab::{Slab, SlabKind, Slotted};
use super::wheel::{Position, Wheel};
use crate::sync::{AcqRel, Acquire, AtomicU32, AtomicU64, Cell, Relaxed, UnsafeCell, size};

/// Later than any deadline.
pub(crate) const NEVER: u64 = u64::MAX;

// An alarm's state.
const SENT: u32 = 0;
const LINKED: u32 = 1;
const RUNG: u32 = 2;
const CANCELLED: u32 = 3;

// Beside the inbox pointer.
const TENDED: u64 = 1;
/// Somebody wants the time looked at.
const LOOK: u64 = 2;
/// Somebody wants the inbox emptied.
const AGAIN: u64 = 4;
/// One alarm in the count above the pointer, which stops at `LONG`.
const ONE: u64 = 1 << 48;
const LONG: u64 = size(256, 2) as u64 * ONE;

/// The list of due alarms keeps this much room between rounds.
const KEPT_DUE: usize = 4096;

#[repr(align(16))]
pub(crate) struct Alarm<T> {
    pub(crate) deadline: u64,
    owner: T,
    state: AtomicU32,
    /// The next alarm in the inbox.
    below: Cell<Option<Ptr<Self>>>,
    pub(super) position: Position,
    slot: u8,
}

impl<T> Slotted for Alarm<T> {
    const KIND: SlabKind = SlabKind::Alarms;

    fn slot(&self) -> u8 {
        self.slot
    }
}

/// What the thread that tends the wheel needs from the queue. None of it may panic.
pub(crate) trait Bell<T> {
    /// Whether every alarm is to ring at once.
    fn closed(&self) -> bool;
    fn now(&self) -> u64;
    /// Asks for `tend(true, ..)` at `deadline`.
    fn wake_at(&self, deadline: u64);
    fn ring(&self, owner: T, now: u64);
}

struct Tended<T> {
    wheel: Wheel<T>,
    due: Vec<Ptr<Alarm<T>>>,
}

pub(crate) struct Alarms<T> {
    inbox: AtomicU64,
    /// The deadline that the clock was last asked for. Written by the thread that tends.
    asked: AtomicU64,
    tended: UnsafeCell<Tended<T>>,
    slab: Slab<Alarm<T>>,
}

impl<T> Alarms<T> {
    pub(crate) fn new() -> Self {
        Self {
            inbox: AtomicU64::new(0),
            asked: AtomicU64::new(NEVER),
            tended: UnsafeCell::new(Tended { wheel: Wheel::new(), due: Vec::new() }),
            slab: Slab::new(),
        }
    }

    /// No alarm is due before this, unless its setter still owes a `tend`.
    #[inline]
    pub(crate) fn earliest(&self) -> u64 {
        self.asked.load(Relaxed)
    }

    /// Sets an alarm. It also sets `tend` if the caller owes a call to [`Self::tend`].
    pub(crate) fn set(
        &self,
        owner: T,
        deadline: u64,
        tend: &mut bool,
        guard: &Guard<'_>,
    ) -> Ptr<Alarm<T>> {
        let (state, below, position) = (AtomicU32::new(SENT), Cell::new(None), Position::default());
        let alarm =
            self.slab.store(guard, |slot| Alarm { deadline, owner, state, below, position, slot });
        *tend |= self.send(alarm);
        // Read after the push. A thread that makes it later empties the inbox once more after that.
        *tend |= deadline < self.earliest();
        alarm
    }

    /// Returns true if `alarm` will not ring, and the caller is to forget it. `tend` is as for `set`.
    #[must_use]
    pub(crate) fn cancel(&self, alarm: Ptr<Alarm<T>>, tend: &mut bool) -> bool {
        let cancel = |state| (state != RUNG).then_some(CANCELLED);
        let before = alarm.state.fetch_update(AcqRel, Acquire, cancel);
        if before == Ok(LINKED) {
            *tend |= self.send(alarm);
        }
        before.is_ok()
    }

    /// # Safety
    /// The caller set `alarm`, has been told of its ringing, and keeps no pointer to it.
    pub(crate) unsafe fn free_rung(&self, alarm: Ptr<Alarm<T>>, guard: &Guard<'_>) {
        // SAFETY: the caller's promise.
        unsafe { self.slab.free(alarm, guard) };
    }

    /// Returns whether the inbox is long.
    fn send(&self, alarm: Ptr<Alarm<T>>) -> bool {
        let (Ok(before) | Err(before)) = self.inbox.fetch_update(AcqRel, Relaxed, |inbox| {
            // SAFETY: the pointer is only followed if it was still the top when the CAS succeeded.
            alarm.below.set(unsafe { Ptr::from_bits(inbox) });
            Some((inbox & !ADDRESS | alarm.bits()) + if inbox < LONG { ONE } else { 0 })
        });
        before >= LONG
    }

    /// Empties the inbox into the wheel and, with `look`, rings what is due; or leaves both to the
    /// thread that is at it already.
    pub(crate) fn tend(&self, look: bool, bell: &impl Bell<T>, guard: &Guard<'_>)
    where
        T: Copy,
    {
        let wish = if look { AGAIN | LOOK } else { AGAIN };
        let take = |inbox| Some(if inbox & TENDED == 0 { TENDED } else { inbox | wish });
        let (Ok(mut inbox) | Err(mut inbox)) = self.inbox.fetch_update(AcqRel, Acquire, take);
        if inbox & TENDED != 0 {
            return;
        }
        inbox |= wish;
        loop {
            let before = self.earliest();
            // SAFETY: this thread set `TENDED`.
            self.tended.with_mut(|tended| self.round(unsafe { &mut *tended }, inbox, bell, guard));
            // An alarm that came in during the round may count on the wake-up that has just been used.
            let leave = |inbox| (inbox & AGAIN == 0).then_some(inbox & !TENDED);
            if self.earliest() <= before && self.inbox.fetch_update(AcqRel, Acquire, leave).is_ok()
            {
                return;
            }
            inbox = self.inbox.swap(TENDED, AcqRel);
            // This may be the clock's own thread, which cannot wake itself while wishes keep it here.
            if inbox & AGAIN != 0 && self.earliest() <= bell.now() {
                inbox |= LOOK;
            }
        }
    }

    fn round(&self, tended: &mut Tended<T>, inbox: u64, bell: &impl Bell<T>, guard: &Guard<'_>)
    where
        T: Copy,
    {
        self.absorb(tended, inbox, guard);
        let closed = bell.closed();
        let mut asked = self.asked.load(Relaxed);
        if closed || inbox & LOOK != 0 {
            let now = if closed { NEVER } else { bell.now() };
            tended.wheel.expire(now, &mut tended.due);
            for alarm in tended.due.drain(..) {
                let owner = alarm.owner;
                // A cancelled alarm comes through the inbox again, and is freed then.
                if alarm.state.compare_exchange(LINKED, RUNG, AcqRel, Acquire).is_ok() {
                    bell.ring(owner, now);
                }
            }
            tended.due.shrink_to(KEPT_DUE);
            asked = NEVER;
            self.asked.store(tended.wheel.earliest(), Relaxed);
        }
        let earliest = tended.wheel.earliest();
        if earliest < asked {
            self.asked.store(earliest, Relaxed);
            bell.wake_at(earliest);
        }
    }

    fn absorb(&self, tended: &mut Tended<T>, inbox: u64, guard: &Guard<'_>) {
        // SAFETY: an alarm in the inbox is freed only here.
        let mut next = unsafe { Ptr::<Alarm<T>>::from_bits(inbox) };
        while let Some(alarm) = next {
            // Read now: once it is `LINKED`, a cancel may send it again.
            next = alarm.below.get();
            tended.due.push(alarm);
        }
        for alarm in tended.due.drain(..).rev() {
            if alarm.state.compare_exchange(SENT, LINKED, AcqRel, Acquire).is_ok() {
                tended.wheel.insert(alarm);
            } else {
                tended.wheel.remove(alarm);
                // SAFETY: it is cancelled, so its setter has forgotten it.
                unsafe { self.slab.free(alarm, guard) };
            }
        }
    }

    /// Frees every alarm.
    ///
    /// # Safety
    /// The alarms that have rung are freed, and no thread uses `self` again.
    pub(crate) unsafe fn release(&self, guard: &Guard<'_>) {
        // SAFETY: nobody else is left, and the setters don't free alarms that never rang.
        self.tended.with_mut(|tended| unsafe {
            let tended = &mut *tended;
            self.absorb(tended, self.inbox.load(Acquire), guard);
            tended.wheel.expire(NEVER, &mut tended.due);
            tended.due.drain(..).for_each(|alarm| self.slab.free(alarm, guard));
            self.slab.release(guard);
        });
    }
}
