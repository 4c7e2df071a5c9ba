//! A clock that a scene moves. Unlike `ManualClock`, it never lets a thread pause while it holds the lock.

use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use crate::steps::unpaused;

#[derive(Default)]
struct Time {
    now: Duration,
    alarm: Option<(Duration, Waker)>,
}

#[derive(Clone, Default)]
pub struct Driven(Arc<Mutex<Time>>);

impl Driven {
    fn with<R>(&self, body: impl FnOnce(&mut Time) -> R) -> R {
        unpaused(|| body(&mut self.0.lock().unwrap()))
    }

    pub fn advance(&self, by: Duration) {
        let due = self.with(|Time { now, alarm }| {
            *now += by;
            alarm.take_if(|(deadline, _)| deadline <= now)
        });
        if let Some((_, waker)) = due {
            waker.wake();
        }
    }
}

impl keyq::Clock for Driven {
    fn now(&self) -> Duration {
        self.with(|time| time.now)
    }

    /// A deadline that has passed already is met by the next `advance`, as by a clock's own thread.
    fn wake_at(&self, deadline: Duration, waker: Waker) {
        self.with(|Time { alarm, .. }| {
            let earliest = alarm.as_ref().map_or(deadline, |(other, _)| deadline.min(*other));
            *alarm = Some((earliest, waker));
        });
    }
}
