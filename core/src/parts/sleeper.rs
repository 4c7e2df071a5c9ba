//! One sleeping task or thread, which any number of threads may try to wake.
//!
//! Waking has three steps: claim the sleeper, call its waker, and only then mark it as awake. A thread
//! that meets a claimed sleeper calls the waker as well. So a thread that stalls after its claim strands
//! nobody.
//!
//! The waker is read only by threads that hold a reference in the state, and the last of them drops it.

use std::task::Waker;

use crate::sync::{AcqRel, Acquire, AtomicU32, Relaxed, UnsafeCell, contain, discard};

/// It has neither been woken nor left.
const ASLEEP: u32 = 1;
/// A wake-up is meant for it.
const CLAIMED: u32 = 2;
/// Its owner is storing another waker, and so is awake. Set only with `ASLEEP` and a single reference.
const REPLACING: u32 = 4;
const REFERENCE: u32 = 8;

#[repr(align(16))]
pub(crate) struct Sleeper {
    state: AtomicU32,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: the waker is written only under `REPLACING` or with the last reference, and `Waker` is `Sync`.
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
    unsafe fn release(&self) -> u32 {
        let release = |state| Some((state & !ASLEEP) - REFERENCE);
        let (Ok(before) | Err(before)) = self.state.fetch_update(AcqRel, Acquire, release);
        if before / REFERENCE == 1 {
            // SAFETY: that was the last reference, and without `ASLEEP` no thread adds one.
            discard(self.waker.with_mut(|waker| unsafe { (*waker).take() }));
        }
        before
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
        let Sleeper { state, waker: stored } = &*self.0;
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

    pub(crate) fn leave(self) -> Roused {
        // SAFETY: `new` counted the owner's reference, and this consumes the owner.
        let before = unsafe { self.0.release() };
        Roused { claimed: before & CLAIMED != 0, ended: before & ASLEEP != 0 }
    }
}
