//! What the soak's threads have asked for and seen, kept apart from the queue.
//!
//! Every access is `Relaxed`, so that only the queue orders one thread's writes before another's reads.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use crate::tally::Tally;

#[derive(Default)]
struct Account {
    running: AtomicBool,
    /// Set before an add, and cleared by a coalescing run (guarantees 4 and 6).
    owed: AtomicBool,
    /// Set before a timer, and cleared by a run with the timer's mark (guarantee 11).
    timer_owed: AtomicBool,
    /// The failures since the last success.
    attempts: AtomicU32,
}

/// One producer's events of one key.
#[derive(Default)]
struct Stream {
    sent: AtomicU32,
    done: AtomicU32,
}

pub struct Ledger {
    accounts: Vec<Account>,
    streams: Vec<Stream>,
    producers: usize,
    /// The sum of the hashes of the new keys that must still run.
    new_keys: Tally,
}

type Checked = Result<(), String>;

fn hash(key: u64) -> i64 {
    fastrand::Rng::with_seed(key).i64(..)
}

impl Ledger {
    pub fn new(keys: usize, producers: usize) -> Self {
        Self {
            accounts: (0..keys).map(|_| Account::default()).collect(),
            streams: (0..keys * producers).map(|_| Stream::default()).collect(),
            producers,
            new_keys: Tally::new(),
        }
    }

    pub fn will_add(&self, key: usize) {
        self.accounts[key].owed.store(true, Relaxed);
    }

    pub fn will_set_timer(&self, key: usize) {
        self.accounts[key].timer_owed.store(true, Relaxed);
    }

    /// Returns the event's number in its stream.
    pub fn will_send(&self, key: usize, producer: usize) -> u32 {
        let sent = &self.streams[key * self.producers + producer].sent;
        let number = sent.load(Relaxed);
        sent.store(number.wrapping_add(1), Relaxed);
        number
    }

    pub fn new_key_added(&self, key: u64) {
        self.new_keys.add(hash(key));
    }

    /// It ran, or the queue said that it never will.
    pub fn new_key_ended(&self, key: u64) {
        self.new_keys.add(hash(key).wrapping_neg());
    }

    pub fn started(&self, key: usize, attempts: u32, coalescing: bool, by_timer: bool) -> Checked {
        let account = &self.accounts[key];
        if account.running.swap(true, Relaxed) {
            return Err(format!("guarantee 3: key {key} runs twice at once"));
        }
        if coalescing && account.owed.load(Relaxed) {
            account.owed.store(false, Relaxed);
        }
        if by_timer {
            account.timer_owed.store(false, Relaxed);
        }
        match account.attempts.load(Relaxed) {
            failures if failures == attempts => Ok(()),
            failures => {
                Err(format!("guarantee 10: key {key} failed {failures} times, not {attempts}"))
            }
        }
    }

    pub fn saw_event(&self, key: usize, producer: usize, number: u32) -> Checked {
        let done = &self.streams[key * self.producers + producer].done;
        let next = done.load(Relaxed);
        if number != next {
            return Err(format!(
                "guarantees 2 and 3: key {key} got event {number} of producer {producer}, not {next}"
            ));
        }
        done.store(next.wrapping_add(1), Relaxed);
        Ok(())
    }

    /// The number of the event of this stream that must run next.
    pub fn next_event(&self, key: usize, producer: usize) -> u32 {
        self.streams[key * self.producers + producer].done.load(Relaxed)
    }

    /// The last event that was seen of this stream is to run again.
    pub fn will_put_back(&self, key: usize, producer: usize) {
        self.streams[key * self.producers + producer].done.fetch_sub(1, Relaxed);
    }

    /// The run ends as neither a success nor a failure (guarantee 28).
    pub fn will_defer(&self, key: usize) {
        self.accounts[key].running.store(false, Relaxed);
    }

    pub fn will_end(&self, key: usize, succeeds: bool) {
        let Account { attempts, running, .. } = &self.accounts[key];
        attempts.store(if succeeds { 0 } else { attempts.load(Relaxed) + 1 }, Relaxed);
        running.store(false, Relaxed);
    }

    /// Checks that nothing is outstanding, for a queue that says it is at rest.
    pub fn audit(&self) -> Checked {
        let streams = self.streams.chunks(self.producers);
        for (key, (account, streams)) in self.accounts.iter().zip(streams).enumerate() {
            let behind = |stream: &Stream| stream.sent.load(Relaxed) != stream.done.load(Relaxed);
            let lost = if account.owed.load(Relaxed) {
                "guarantees 4 and 6: an add"
            } else if account.timer_owed.load(Relaxed) {
                "guarantee 11: a timer"
            } else if account.attempts.load(Relaxed) != 0 {
                "guarantee 10: a retry"
            } else if streams.iter().any(behind) {
                "guarantee 2: an event"
            } else {
                continue;
            };
            return Err(format!("{lost} of key {key} was lost"));
        }
        match self.new_keys.sum() {
            0 => Ok(()),
            _ => Err("a new key was lost, ran twice, or ran after it was called off".into()),
        }
    }
}
