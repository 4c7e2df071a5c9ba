//! One sleeping task or thread, which any number of threads may try to wake.
//!
//! Waking has three steps: claim the sleeper, call its waker, and only then mark it as awake. A thread
//! that meets a claimed sleeper calls the waker as well. So a thread that stalls after its claim strands
//! nobody.
//!
//! The waker is read only by threads that hold a reference in the state, and the last of them drops it.
//! The sleeper is then vacant, and a [`Seat`] uses it again.

use std::task::Waker;

use crate::sync::{
    AcqRel, Acquire, AtomicU32, Relaxed, Release, SeqCst, UnsafeCell, contain, discard,
};

/// It has neither been woken nor left.
const ASLEEP: u32 = 1;
/// A wake-up is meant for it.
const CLAIMED: u32 = 2;
/// Its owner is storing another waker, and so is awake. Set only with `ASLEEP` and a single reference.
const REPLACING: u32 = 4;
/// It has no reference and no waker. No other flag is set with this one.
const VACANT: u32 = 8;
const REFERENCE: u32 = 16;

#[repr(align(16))]
pub(crate) struct Sleeper {
    state: AtomicU32,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: the waker is written only under `REPLACING`, or with the only reference and no `ASLEEP`, and `Waker` is `Sync`.
unsafe impl Sync for Sleeper {}
// A panic in a waker leaves it whole.
impl std::panic::RefUnwindSafe for Sleeper {}

/// What a call did to a sleeper.
#[derive(Clone, Copy, Default)]
pub(crate) struct Roused {
    /// For [`Sleeper::wake`], that this call's wake-up is the one meant for it. For
    /// [`Owner::leave`], that any was.
    pub(super) claimed: bool,
    /// This call is the one that ended its sleep.
    pub(super) ended: bool,
}

impl Sleeper {
    pub(super) fn is_asleep(&self) -> bool {
        self.state.load(Acquire) & ASLEEP != 0
    }

    #[inline(always)]
    pub(crate) fn wake(&self) -> Roused {
        let claim = |state: u32| match state {
            _ if state & ASLEEP == 0 => None,
            _ if state & REPLACING != 0 => Some(state & !ASLEEP | CLAIMED),
            _ => Some((state | CLAIMED) + REFERENCE),
        };
        let Ok(before) = self.state.fetch_update(AcqRel, Relaxed, claim) else {
            return Roused::default();
        };
        let claimed = before & CLAIMED == 0;
        if before & REPLACING != 0 {
            return Roused { claimed, ended: true };
        }
        // SAFETY: `claim` added a reference, which keeps the waker in place.
        self.waker.with(|waker| contain(|| unsafe { &*waker }.as_ref().map(Waker::wake_by_ref)));
        // SAFETY: it is the reference that `claim` added.
        Roused { claimed, ended: unsafe { self.release() } & ASLEEP != 0 }
    }

    /// Ends the sleep and gives up a reference. Returns the state from before.
    ///
    /// # Safety
    /// The caller holds a reference, and does not read the waker again.
    #[inline]
    unsafe fn release(&self) -> u32 {
        let release = |state| Some((state & !ASLEEP) - REFERENCE);
        let (Ok(before) | Err(before)) = self.state.fetch_update(AcqRel, Acquire, release);
        if before / REFERENCE == 1 {
            // SAFETY: that was the last reference, and without `ASLEEP` no thread adds one.
            let waker = self.waker.with_mut(|waker| unsafe { (*waker).take() });
            self.state.swap(VACANT, Release);
            discard(waker);
        }
        before
    }

    /// # Safety
    /// The caller holds the owner's reference, and makes no other such call meanwhile.
    #[inline]
    unsafe fn sleeps_on(&self, waker: &Waker) -> bool {
        let Self { state, waker: stored } = self;
        if state.load(Acquire) & CLAIMED != 0 {
            return false;
        }
        // SAFETY: the owner's reference keeps the waker in place, and only the owner replaces it.
        let old = stored.with(|stored| unsafe { &*stored });
        if old.as_ref().is_some_and(|old| old.will_wake(waker)) {
            return true;
        }
        let (new, unclaimed) = (waker.clone(), ASLEEP | REFERENCE);
        if state.compare_exchange(unclaimed, unclaimed | REPLACING, Acquire, Acquire).is_err() {
            return false;
        }
        // SAFETY: that CAS found no other reference, and under `REPLACING` no thread adds one.
        let old = stored.with_mut(|stored| unsafe { (*stored).replace(new) });
        let before = state.fetch_and(!REPLACING, AcqRel);
        discard(old);
        before & CLAIMED == 0
    }

    /// # Safety
    /// The caller gives up the owner's reference.
    #[inline]
    unsafe fn leave(&self) -> Roused {
        // SAFETY: the caller holds that reference, and is done with the waker.
        let before = unsafe { self.release() };
        Roused { claimed: before & CLAIMED != 0, ended: before & ASLEEP != 0 }
    }
}

/// The sleeper's own side. It holds a reference until it [leaves](Self::leave).
pub(crate) struct Owner(std::sync::Arc<Sleeper>);

impl Owner {
    pub(crate) fn new(waker: &Waker) -> Self {
        let waker = UnsafeCell::new(Some(waker.clone()));
        Self(Sleeper { state: AtomicU32::new(ASLEEP | REFERENCE), waker }.into())
    }

    pub(crate) fn sleeper(&self) -> std::sync::Arc<Sleeper> {
        self.0.clone()
    }

    /// Makes `waker` the one to call. Returns false instead if a wake-up has come.
    pub(crate) fn sleeps_on(&mut self, waker: &Waker) -> bool {
        // SAFETY: `new` counted the owner's reference, and `&mut self` excludes another call.
        unsafe { self.0.sleeps_on(waker) }
    }

    pub(crate) fn leave(self) -> Roused {
        // SAFETY: `new` counted the owner's reference, and this consumes the owner.
        unsafe { self.0.leave() }
    }
}

/// A sleeper that has one owner after another, and so needs no allocation.
///
/// A wake-up that was on its way to one owner may reach the next. That one then counts as the one whom it was
/// meant for, since the first had not been claimed.
pub(super) struct Seat(Sleeper);

/// What [`Owner`] is to a sleeper of its own. It holds the seat's address.
pub(super) struct Seated(usize);

impl Default for Seat {
    fn default() -> Self {
        Self(Sleeper { state: AtomicU32::new(VACANT), waker: UnsafeCell::new(None) })
    }
}

impl Seat {
    /// Takes the seat if it is vacant. It calls `count` before any thread can wake the sleeper, and ends in a
    /// `SeqCst` read-modify-write.
    pub(super) fn take(&self, waker: &Waker, count: impl FnOnce()) -> Option<Seated> {
        let Sleeper { state, waker: stored } = &self.0;
        let waker = (state.load(Relaxed) == VACANT).then(|| waker.clone())?;
        state.compare_exchange(VACANT, REFERENCE, Acquire, Relaxed).ok()?;
        // SAFETY: that CAS made the only reference, and without `ASLEEP` no thread adds one.
        stored.with_mut(|stored| unsafe { *stored = Some(waker) });
        count();
        state.swap(ASLEEP | REFERENCE, SeqCst);
        Some(Seated(std::ptr::from_ref(self).addr()))
    }

    #[inline(always)]
    fn of(&self, seated: &Seated) -> &Sleeper {
        assert!(seated.0 == std::ptr::from_ref(self).addr());
        &self.0
    }

    #[inline(always)]
    pub(super) fn wake(&self) -> Roused {
        self.0.wake()
    }

    #[inline]
    pub(super) fn sleeps_on(&self, seated: &mut Seated, waker: &Waker) -> bool {
        // SAFETY: `take` counted the reference of `seated`, and `&mut` excludes another call.
        unsafe { self.of(seated).sleeps_on(waker) }
    }

    #[inline]
    pub(super) fn leave(&self, seated: Seated) -> Roused {
        // SAFETY: `take` counted the reference of `seated`, and this consumes that.
        unsafe { self.of(&seated).leave() }
    }
}
