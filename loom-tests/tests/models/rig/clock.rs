//! A clock of whole seconds with no lock and no thread, whose every step the checker sees.

use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::{Arc, OnceLock};
use std::task::Waker;
use std::time::Duration;

use super::checker::AtomicU32;

#[derive(Clone, Default)]
pub struct StepClock(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// The time in the low half. In the high half the earliest deadline, which is later, or zero.
    word: AtomicU32,
    waker: OnceLock<Waker>,
}

impl StepClock {
    pub fn advance(&self, seconds: u32) {
        self.update(|now, deadline| (now + seconds, deadline));
    }

    /// Changes the time and the deadline at once, and wakes the queue if they have met.
    fn update(&self, change: impl Fn(u32, Option<u32>) -> (u32, Option<u32>)) {
        let mut due = false;
        let step = |word: u32| {
            let (now, deadline) = change(word & 0xffff, Some(word >> 16).filter(|&at| at != 0));
            due = deadline.is_some_and(|deadline| deadline <= now);
            Some(now | deadline.filter(|_| !due).unwrap_or(0) << 16)
        };
        self.0.word.fetch_update(AcqRel, Acquire, step).expect("the step always applies");
        if due {
            self.0.waker.get().expect("a deadline comes with a waker").wake_by_ref();
        }
    }
}

impl keyq::Clock for StepClock {
    fn now(&self) -> Duration {
        Duration::from_secs((self.0.word.load(Acquire) & 0xffff).into())
    }

    fn wake_at(&self, deadline: Duration, waker: Waker) {
        self.0.waker.get_or_init(|| waker);
        let new = deadline.as_secs() as u32;
        self.update(|now, old| (now, Some(old.map_or(new, |old| old.min(new)))));
    }
}
