//! Where a queue gets its time, and how its clock wakes it.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};
use std::time::Duration;

use super::Core;
use crate::Clock;
use crate::api::clock::nanos;
use crate::parts::timer_thread::{self, Client, REST};
use crate::sync::{Relaxed, contain};

/// A nap is at least this long, so that alarms which are very close together share one.
const SHORTEST_NAP: Duration = Duration::from_micros(25);

pub(super) enum Time {
    /// The monotonic clock, and the process's timer thread. The flag is set while a worker naps.
    System(Arc<Client>, AtomicBool),
    Custom(Box<dyn Clock>, Waker),
}

/// What the clock wakes. It does not keep the queue alive.
struct ClockWaker<K, P>(Weak<Core<K, P>>);

impl<K: Send + Sync + 'static, P: Send + 'static> Wake for ClockWaker<K, P> {
    fn wake(self: Arc<Self>) {
        if let Some(core) = self.0.upgrade() {
            core.drive_wheel(true, &core.collector.pin());
        }
    }
}

impl Time {
    pub(super) fn new<K: Send + Sync + 'static, P: Send + 'static>(
        clock: Option<Box<dyn Clock>>,
        core: Weak<Core<K, P>>,
    ) -> Self {
        let waker = Waker::from(Arc::new(ClockWaker(core)));
        match clock {
            Some(clock) => Self::Custom(clock, waker),
            None => Self::System(Client::new(waker), AtomicBool::new(false)),
        }
    }

    /// The time in nanoseconds. A clock that panics stands still at zero.
    #[inline]
    pub(super) fn now(&self) -> u64 {
        match self {
            Self::System(client, _) => nanos(client.now()),
            Self::Custom(clock, _) => contain(|| clock.now()).map_or(0, nanos),
        }
    }

    /// The wake-up comes only once [`Self::is_served`].
    pub(super) fn wake_at(&self, deadline: u64) {
        match self {
            Self::System(client, _) => client.wake_at(deadline),
            Self::Custom(clock, waker) => {
                contain(|| clock.wake_at(Duration::from_nanos(deadline), waker.clone()));
            }
        }
    }

    /// **Naps**: parks the thread until `deadline` or a wake-up, if the timer thread may rest through that deadline.
    /// Returns whether it did. One thread naps at a time, and only lateness depends on it.
    pub(super) fn nap_until(&self, deadline: u64) -> bool {
        let Self::System(client, napping) = self else { return false };
        let (deadline, now) = (Duration::from_nanos(deadline), client.now());
        let naps = deadline < now + REST && !napping.swap(true, Relaxed);
        if naps {
            std::thread::park_timeout(deadline.saturating_sub(now).max(SHORTEST_NAP));
            napping.store(false, Relaxed);
        }
        naps
    }

    /// Whether something will wake the queue. It tries to start the timer thread if that is missing.
    #[inline]
    pub(super) fn is_served(&self) -> bool {
        matches!(self, Self::Custom(..)) || timer_thread::start()
    }
}

impl Drop for Time {
    fn drop(&mut self) {
        if let Self::System(client, _) = self {
            client.cancel();
        }
    }
}
