//! The core's clock on tokio's timer, so that a queue needs no thread and follows paused time in tests.

use std::{
    sync::{Arc, Mutex},
    task::Waker,
    time::Duration,
};

use tokio::{sync::Notify, time::Instant};

use crate::guard::lock;

/// A [`keyq::Clock`] whose alarms ring while [`drive`](Self::drive) runs.
///
/// ```
/// # #[tokio::main(flavor = "current_thread", start_paused = true)] async fn main() {
/// let clock = keyq_kube::clock::TokioClock::new();
/// let queue = keyq::Queue::<String>::builder().clock(clock.clone()).build().unwrap();
/// tokio::spawn(clock.drive());
///
/// queue.add_after("shop/web", std::time::Duration::from_secs(3600));
/// assert_eq!(queue.recv().await.unwrap().key(), "shop/web");
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct TokioClock(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    start: Instant,
    /// The earliest deadline of each queue.
    alarms: Mutex<Vec<(Duration, Waker)>>,
    changed: Notify,
}

/// tokio's timer reaches only so far, so a longer wait is made of several.
const LONGEST_SLEEP: Duration = Duration::from_secs(24 * 60 * 60);

impl TokioClock {
    /// A clock at zero. It needs no runtime yet.
    pub fn new() -> Self {
        Self(Arc::new(Shared {
            start: Instant::now(),
            alarms: Mutex::default(),
            changed: Notify::new(),
        }))
    }

    /// Rings each alarm as it falls due. It never ends.
    pub async fn drive(self) {
        loop {
            let changed = self.0.changed.notified();
            match self.ring() {
                Some(wait) => _ = tokio::time::timeout(wait.min(LONGEST_SLEEP), changed).await,
                None => changed.await,
            }
        }
    }

    /// Rings what is due, and returns the time to the next alarm.
    pub(crate) fn ring(&self) -> Option<Duration> {
        let now = self.0.start.elapsed();
        let due: Vec<_> = lock(&self.0.alarms).extract_if(.., |alarm| alarm.0 <= now).collect();
        // Outside the lock: a queue asks for its next deadline as it is woken.
        due.into_iter().for_each(|(_, waker)| waker.wake());
        let next = lock(&self.0.alarms).iter().map(|alarm| alarm.0).min()?;
        Some(next.saturating_sub(self.0.start.elapsed()))
    }
}

impl Default for TokioClock {
    fn default() -> Self {
        Self::new()
    }
}

impl keyq::Clock for TokioClock {
    fn now(&self) -> Duration {
        self.0.start.elapsed()
    }

    fn wake_at(&self, deadline: Duration, waker: Waker) {
        let mut alarms = lock(&self.0.alarms);
        match alarms.iter_mut().find(|alarm| alarm.1.will_wake(&waker)) {
            Some(alarm) if alarm.0 <= deadline => return,
            Some(alarm) => alarm.0 = deadline,
            None => alarms.push((deadline, waker)),
        }
        drop(alarms);
        self.0.changed.notify_one();
    }
}
