//! Lock-free alarms: an inbox in front of a timing wheel that one thread at a time **drives**.
//!
//! Setting or cancelling pushes the alarm to the inbox, and usually that is all: the clock will have the
//! wheel driven before the alarm is due. Only if it is the earliest, or the inbox is long, the caller
//! drives the wheel itself, for one round. Whatever is left after that round goes to the clock, so that no
//! caller is kept at the wheel by the others.
//!
//! An alarm has one owner at its end, chosen by a CAS. If it is cancelled first, whoever finds it in the
//! inbox frees it. If it expires first, the cancel fails, and its setter frees it when told.

use std::ptr::NonNull;

use super::epoch::Guard;
use super::ptr::{self, ADDRESS};
use super::slab::{Hint, Slab, SlabBox, SlabKind, Slotted};
use super::wheel::{Position, Timed, Wheel};
use crate::sync::{
    AcqRel, Acquire, AtomicBool, AtomicU8, AtomicU64, AtomicUsize, Cell, Relaxed, Release,
    UnsafeCell, size, store_shared,
};

/// Later than any deadline.
pub(crate) const NEVER: u64 = u64::MAX;

// An alarm's state.
/// On its way to the wheel.
const SENT: u8 = 0;
const IN_WHEEL: u8 = 1;
const EXPIRED: u8 = 2;
/// Cancelled in the wheel, and sent again to be taken out.
const CANCELLED: u8 = 3;
/// Cancelled before it reached the wheel.
const WITHDRAWN: u8 = 4;

// Beside the inbox pointer.
const DRIVEN: u64 = 1;
/// Somebody found the wheel driven, and needs another round.
const REQUESTED: u64 = 2;
/// One alarm in the count above the pointer, which stops at `LONG`.
const ONE: u64 = 1 << 48;
const LONG: usize = size(256, 2);

/// A round reports at most this many expired alarms, unless the alarms are closed.
const ROUND: usize = size(256, 2);

#[repr(align(16))]
struct Alarm<T> {
    deadline: u64,
    owner: NonNull<T>,
    /// Where its owner keeps the handle.
    kept_in: Hint,
    /// The next alarm in the inbox.
    below: Cell<Option<NonNull<Self>>>,
    state: AtomicU8,
    position: Position,
    slot: u8,
}

// SAFETY: `set` stores the slot that it is given, and a queue has one `Alarms`.
unsafe impl<T> Slotted for Alarm<T> {
    const KIND: SlabKind = SlabKind::Alarms;

    fn slot(&self) -> u8 {
        self.slot
    }
}

impl<T> AsRef<Position> for Alarm<T> {
    fn as_ref(&self) -> &Position {
        &self.position
    }
}

/// The setter's side of an alarm, which is not freed while this exists.
#[must_use]
pub(crate) struct Handle<T>(NonNull<Alarm<T>>);

impl<T> Handle<T> {
    fn alarm(&self) -> &Alarm<T> {
        // SAFETY: an alarm is freed only after `cancel`, or by `free_expired`, and both consume the handle.
        unsafe { self.0.as_ref() }
    }

    pub(crate) fn deadline(&self) -> u64 {
        self.alarm().deadline
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.alarm().state.load(Acquire) == EXPIRED
    }
}

/// The news that an alarm has expired. Its handle cannot be given up without it, so the owner is alive.
#[must_use]
pub(crate) struct Expired<T> {
    alarm: NonNull<Alarm<T>>,
    owner: NonNull<T>,
}

impl<T> Expired<T> {
    pub(crate) fn owner(&self) -> NonNull<T> {
        self.owner
    }
}

/// What the thread that drives the wheel needs from the queue. None of it may panic.
pub(crate) trait Host<T> {
    /// Whether every alarm is to expire at once.
    fn closed(&self) -> bool;
    fn now(&self) -> u64;
    /// Asks for `drive(true, ..)` at `deadline`.
    fn wake_at(&self, deadline: u64);
    /// An alarm of `owner` is about to be reported.
    fn prefetch(&self, owner: NonNull<T>);
    fn expired(&self, expired: Expired<T>, now: u64);
}

/// What belongs to the thread that drives.
struct Driven<T> {
    wheel: Wheel<Alarm<T>>,
    /// Expired alarms that are yet to be reported, earliest last.
    due: Vec<Timed<Alarm<T>>>,
}

pub(crate) struct Alarms<T> {
    inbox: AtomicU64,
    /// The deadline that the clock was last asked for.
    asked: AtomicU64,
    /// Withdrawn alarms in the inbox, less the others that the last sifting put back. It may be negative.
    withdrawn: AtomicUsize,
    /// Whether a thread is in the call that leaves the rest of the work to the clock.
    handing_over: AtomicBool,
    driven: UnsafeCell<Driven<T>>,
    slab: Slab<Alarm<T>>,
}

impl<T> Alarms<T> {
    pub(crate) fn new() -> Self {
        Self {
            inbox: AtomicU64::new(0),
            asked: AtomicU64::new(NEVER),
            withdrawn: AtomicUsize::new(0),
            handing_over: AtomicBool::new(false),
            driven: UnsafeCell::new(Driven { wheel: Wheel::new(), due: Vec::new() }),
            slab: Slab::new(),
        }
    }

    /// No alarm is due before this, unless its setter has yet to drive the wheel.
    #[inline]
    pub(crate) fn earliest(&self) -> u64 {
        self.asked.load(Relaxed)
    }

    /// Sets an alarm. It also sets `drive` if the caller must call [`Self::drive`].
    ///
    /// # Safety
    /// `owner` stays alive for as long as the handle does.
    pub(crate) unsafe fn set(
        &self,
        (owner, kept_in): (NonNull<T>, Hint),
        deadline: u64,
        drive: &mut bool,
        guard: &Guard<'_>,
    ) -> Handle<T> {
        let (state, below, position) = (AtomicU8::new(SENT), Cell::new(None), Position::new());
        let make = |slot| Alarm { deadline, owner, kept_in, below, state, position, slot };
        let handle = Handle(self.slab.store(guard, make).into_raw());
        *drive |= self.send(handle.0, &handle.alarm().below);
        // Read after the push. A thread that makes it later empties the inbox once more after that.
        *drive |= deadline < self.earliest();
        handle
    }

    /// Cancels an alarm, or gives its handle back if it has expired. `drive` is as for [`Self::set`].
    pub(crate) fn cancel(
        &self,
        handle: Handle<T>,
        drive: &mut bool,
        guard: &Guard<'_>,
    ) -> Result<(), Handle<T>> {
        let cancel = |state| match state {
            SENT => Some(WITHDRAWN),
            IN_WHEEL => Some(CANCELLED),
            _ => None,
        };
        match handle.alarm().state.fetch_update(AcqRel, Acquire, cancel) {
            // A cancelled alarm is freed only once it has come through the inbox.
            Ok(IN_WHEEL) => *drive |= self.send(handle.0, &handle.alarm().below),
            Ok(_) => *drive |= self.sift_if_due(guard),
            Err(_) => return Err(handle),
        }
        Ok(())
    }

    pub(crate) fn free_expired(&self, handle: Handle<T>, expired: Expired<T>, guard: &Guard<'_>) {
        assert!(handle.0 == expired.alarm);
        // SAFETY: the driver let go of it when it made `expired`, and this consumes the only handle.
        self.slab.free(unsafe { SlabBox::from_raw(handle.0) }, guard);
    }

    /// Pushes the alarms from `top` down to the one whose link is `bottom`. Returns whether the inbox is long.
    fn send(&self, top: NonNull<Alarm<T>>, bottom: &Cell<Option<NonNull<Alarm<T>>>>) -> bool {
        const FULL: u64 = LONG as u64 * ONE;
        let (Ok(before) | Err(before)) = self.inbox.fetch_update(AcqRel, Relaxed, |inbox| {
            bottom.set(ptr::from_word(inbox));
            Some((inbox & !ADDRESS | ptr::to_word(top)) + if inbox < FULL { ONE } else { 0 })
        });
        before >= FULL
    }

    /// Takes the alarms out of the inbox, newest first. The caller then has each to itself, except its state.
    fn take_inbox(&self) -> impl Iterator<Item = NonNull<Alarm<T>>> {
        let mut next = ptr::from_word::<Alarm<T>>(self.inbox.fetch_and(DRIVEN | REQUESTED, AcqRel));
        std::iter::from_fn(move || {
            // SAFETY: that update took the alarms out, and each link is read before its alarm is yielded.
            next.inspect(|alarm| next = unsafe { alarm.as_ref() }.below.get())
        })
    }

    /// Counts a withdrawn alarm, and frees them once they make up half of a long inbox. So the inbox stays
    /// short however slow the driver is. Returns whether alarms went back, which the driver may have missed.
    fn sift_if_due(&self, guard: &Guard<'_>) -> bool {
        if (self.withdrawn.fetch_add(1, Relaxed) as isize) < LONG as isize {
            return false;
        }
        self.withdrawn.swap(0, Relaxed);
        let (mut top, mut bottom, mut kept) = (None, None::<&Alarm<T>>, 0);
        for pointer in self.take_inbox() {
            // SAFETY: only the thread that takes an alarm out of the inbox frees it.
            let alarm = unsafe { pointer.as_ref() };
            if alarm.state.load(Acquire) == WITHDRAWN {
                // SAFETY: `cancel` consumed its handle, and it never reached the wheel.
                self.slab.free(unsafe { SlabBox::from_raw(pointer) }, guard);
            } else {
                bottom.replace(alarm).inspect(|above| above.below.set(Some(pointer)));
                (top, kept) = (top.or(Some(pointer)), kept + 1);
            }
        }
        self.withdrawn.fetch_sub(kept, Relaxed);
        top.zip(bottom).map(|(top, bottom)| self.send(top, &bottom.below)).is_some()
    }

    /// Empties the inbox into the wheel and, with `expire`, reports what is due. If another thread is
    /// driving, that one sees to it.
    pub(crate) fn drive(&self, mut expire: bool, host: &impl Host<T>, guard: &Guard<'_>) {
        let take = |inbox| Some(inbox | if inbox & DRIVEN == 0 { DRIVEN } else { REQUESTED });
        while self.inbox.fetch_update(AcqRel, Acquire, take).is_ok_and(|was| was & DRIVEN == 0) {
            // SAFETY: that update set `DRIVEN`, which only this thread clears.
            let unfinished = self
                .driven
                .with_mut(|driven| self.round(unsafe { &mut *driven }, expire, host, guard));
            let requested = self.inbox.fetch_and(!(DRIVEN | REQUESTED), AcqRel) & REQUESTED != 0;
            if !(unfinished || requested) {
                return;
            }
            // A clock with no thread of its own wakes the queue inside the call. The rounds that follow
            // then run in this loop, since handing over again would only deepen the stack.
            if !self.handing_over.swap(true, AcqRel) {
                store_shared(&self.asked, 0);
                host.wake_at(0);
                self.handing_over.swap(false, Release);
                return;
            }
            expire = true;
        }
    }

    /// Returns whether another round is needed at once.
    fn round(
        &self,
        driven: &mut Driven<T>,
        expire: bool,
        host: &impl Host<T>,
        guard: &Guard<'_>,
    ) -> bool {
        self.absorb(driven, guard);
        let closed = host.closed();
        if !(expire || closed) {
            let earliest = driven.wheel.earliest();
            if earliest < self.asked.load(Relaxed) {
                store_shared(&self.asked, earliest);
                host.wake_at(earliest);
            }
            return false;
        }

        let now = if closed { NEVER } else { host.now() };
        if driven.due.is_empty() {
            Self::expire(driven, now);
        }
        let left = driven.due.len().saturating_sub(if closed { usize::MAX } else { ROUND });
        // SAFETY: an expired alarm is freed only with the `Expired` that is made below, after the last call.
        let alarm_of = |timed: &Timed<Alarm<T>>| unsafe { timed.alarm.as_ref() };
        for alarm in driven.due[left..].iter().rev().map(alarm_of) {
            host.prefetch(alarm.owner);
            alarm.kept_in.prefetch();
            Hint::of(alarm).prefetch();
        }
        for timed in driven.due.drain(left..).rev() {
            host.expired(Expired { alarm: timed.alarm, owner: alarm_of(&timed).owner }, now);
        }
        if left != 0 {
            return true;
        }
        driven.due.shrink_to(ROUND);
        let promised = driven.wheel.earliest();
        store_shared(&self.asked, promised);
        // An alarm that came in meanwhile may count on the wake-up that has just been used.
        self.absorb(driven, guard);
        // Setters count on the promised one from now on, even if its own alarm has just been cancelled.
        let earliest = driven.wheel.earliest().min(promised);
        if earliest != NEVER && !closed {
            store_shared(&self.asked, earliest);
            host.wake_at(earliest);
        }
        closed && earliest != NEVER
    }

    fn expire(Driven { wheel, due }: &mut Driven<T>, now: u64) {
        wheel.expire(now, due);
        due.retain(|timed| {
            // SAFETY: it was in the wheel, and only the driver frees such an alarm before it has expired.
            let state = &unsafe { timed.alarm.as_ref() }.state;
            // A cancelled one comes through the inbox again, and is freed then.
            state.compare_exchange(IN_WHEEL, EXPIRED, AcqRel, Acquire).is_ok()
        });
    }

    fn absorb(&self, driven: &mut Driven<T>, guard: &Guard<'_>) {
        if self.withdrawn.load(Relaxed) != 0 {
            self.withdrawn.swap(0, Relaxed);
        }
        let mut oldest = None;
        for alarm in self.take_inbox() {
            // SAFETY: only the thread that takes an alarm out of the inbox frees it.
            unsafe { alarm.as_ref() }.below.set(oldest.replace(alarm));
        }
        while let Some(pointer) = oldest {
            // SAFETY: as above.
            let alarm = unsafe { pointer.as_ref() };
            // Read now: once it is in the wheel, a cancel may send it again.
            oldest = alarm.below.get();
            if alarm.state.compare_exchange(SENT, IN_WHEEL, AcqRel, Acquire).is_ok() {
                // SAFETY: after that CAS it is freed only below, or once it has expired.
                unsafe { driven.wheel.insert(Timed { deadline: alarm.deadline, alarm: pointer }) };
            } else {
                driven.wheel.remove(&alarm.position);
                // SAFETY: `cancel` consumed its handle, and it has left both the inbox and the wheel.
                self.slab.free(unsafe { SlabBox::from_raw(pointer) }, guard);
            }
        }
    }

    /// Gives up a handle while the queue is dropped.
    ///
    /// # Safety
    /// No thread drives the wheel again, and no [`Expired`] is used again.
    pub(crate) unsafe fn abandon(&self, handle: Handle<T>, guard: &Guard<'_>) {
        if let Err(expired) = self.cancel(handle, &mut false, guard) {
            // SAFETY: the only other pointers to an expired alarm are in `due` or in an `Expired`.
            self.slab.free(unsafe { SlabBox::from_raw(expired.0) }, guard);
        }
    }

    /// Frees every alarm.
    ///
    /// # Safety
    /// Every handle has been given up, and no thread uses `self` again.
    pub(crate) unsafe fn free_all(&self, guard: &Guard<'_>) {
        // SAFETY: nobody else is left to drive. With no handle left, each alarm that is not yet freed is
        // in the inbox, and `absorb` frees those.
        self.driven.with_mut(|driven| unsafe {
            self.absorb(&mut *driven, guard);
            self.slab.free_pages(guard);
        });
    }
}
