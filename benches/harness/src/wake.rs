//! From an add to a sleeping worker holding the item.
//!
//! After every other add the producer goes on computing; after the rest it sleeps at once. Async
//! subjects drive a [`Probe`] from their own tasks.

use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use crate::keys::index_of;
use crate::{Outcome, Plan, Subject, quantile};

/// How long the producer sleeps between adds, so that the worker is asleep again.
pub const PAUSE: Duration = Duration::from_millis(1);

const BUSY: Duration = Duration::from_micros(500);

/// The times at which each key was added and received.
pub struct Probe {
    keys: Vec<String>,
    added: Vec<OnceLock<Instant>>,
    received: Vec<OnceLock<Instant>>,
}

impl Probe {
    pub fn new(plan: &Plan) -> Self {
        let times = || vec![OnceLock::new(); plan.keys];
        Self { keys: plan.all_keys(), added: times(), received: times() }
    }

    pub fn rounds(&self) -> usize {
        self.keys.len()
    }

    /// The producer's part of one round. It sleeps for [`PAUSE`] before each.
    pub fn offer(&self, round: usize, add: impl FnOnce(&str)) {
        let began = *self.added[round].get_or_init(Instant::now);
        add(&self.keys[round]);
        while round % 2 == 1 && began.elapsed() < BUSY {
            std::hint::spin_loop();
        }
    }

    /// The worker's part.
    pub fn receive(&self, key: &str) {
        let now = Instant::now();
        assert!(self.received[index_of(key) as usize].set(now).is_ok(), "{key} ran twice");
    }

    pub fn outcome(&self) -> Outcome {
        let mut delays = [Vec::new(), Vec::new()];
        for (round, key) in self.keys.iter().enumerate() {
            let times = self.added[round].get().zip(self.received[round].get());
            let (added, received) = times.ok_or_else(|| format!("{key} never ran"))?;
            delays[round % 2].push((*received - *added).as_nanos() as u64);
        }
        let [idle, busy] = delays.map(|mut delays| quantile(&mut delays, 0.5));
        Ok(vec![("idle-p50-ns", idle), ("busy-p50-ns", busy)])
    }
}

pub(crate) fn on_threads(plan: &Plan, queue: &impl Subject) -> Outcome {
    let probe = Probe::new(plan);
    thread::scope(|scope| {
        scope.spawn(|| queue.work(|taken| probe.receive(taken.key)));
        for round in 0..probe.rounds() {
            thread::sleep(PAUSE);
            probe.offer(round, |key| queue.add(key));
        }
        thread::sleep(PAUSE);
        queue.close();
    });
    probe.outcome()
}
