//! Where a queue gets its time, and who wakes it at a deadline.

use std::sync::{Arc, Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

use crate::parts::alarms::NEVER;

/// A source of time that can wake a queue at a deadline.
///
/// The queue calls both methods in the middle of adds and verdicts. Those stay lock-free as far as the
/// clock is, and neither method may call the queue, except through the waker.
pub trait Clock: Send + Sync + 'static {
    /// The time since some fixed start. It never goes back.
    fn now(&self) -> Duration;

    /// Wakes `waker` once [`Self::now`] has reached `deadline`.
    ///
    /// For each queue it is enough to keep the earliest deadline, since the queue asks again after each
    /// wake-up. Waking early is harmless. The wake-up fires the due timers on the waking thread and
    /// may call this method, so hold no lock while waking.
    fn wake_at(&self, deadline: Duration, waker: Waker);
}

/// Nanoseconds, which last for 584 years. A longer time is treated as that.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().min((NEVER - 1).into()) as u64
}

#[inline]
pub(crate) fn deadline(now: u64, delay: Duration) -> u64 {
    now.saturating_add(nanos(delay)).min(NEVER - 1)
}

/// A clock that moves only when told to, for tests. Clones share their time, and it takes a lock.
///
/// ```
/// use std::time::Duration;
///
/// let clock = keyq::ManualClock::new();
/// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build()?;
/// queue.add_after("a", Duration::from_secs(60));
/// assert_eq!(queue.len(), 0);
/// clock.advance(Duration::from_secs(60));
/// assert_eq!(queue.len(), 1);
/// # Ok::<(), keyq::BuildError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ManualClock(Arc<Mutex<Manual>>);

#[derive(Debug, Default)]
struct Manual {
    now: Duration,
    sleepers: Vec<(Duration, Waker)>,
}

impl ManualClock {
    /// A clock that stands at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves the time on, and fires the timers that are then due.
    pub fn advance(&self, by: Duration) {
        self.update(|clock| clock.now = clock.now.saturating_add(by));
    }

    fn update(&self, change: impl FnOnce(&mut Manual)) {
        let due: Vec<_> = {
            let mut clock = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            change(&mut clock);
            let now = clock.now;
            clock.sleepers.extract_if(.., |(deadline, _)| *deadline <= now).collect()
        };
        due.into_iter().for_each(|(_, waker)| waker.wake());
    }
}

impl Clock for ManualClock {
    fn now(&self) -> Duration {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).now
    }

    fn wake_at(&self, deadline: Duration, waker: Waker) {
        self.update(|clock| {
            match clock.sleepers.iter_mut().find(|(_, other)| other.will_wake(&waker)) {
                Some((earliest, _)) => *earliest = deadline.min(*earliest),
                None => clock.sleepers.push((deadline, waker)),
            }
        });
    }
}
