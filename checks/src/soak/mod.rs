//! A long run on many threads that checks the guarantees as it goes.
//!
//! The load comes in rounds. A later add would hide a lost one, so after each round the queue comes to
//! rest and the [`Ledger`] is audited.

mod load;
mod options;
mod worker;

use std::io::Write;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use keyq::Queue;

use self::load::{Key, Load, PAYLOADS, Producer};
pub use self::options::{Options, USAGE};
use crate::heap;
use crate::tally::Tally;
pub use keyq_spec::ledger::Ledger;

/// What a queue at rest may keep, its cache of idle keys included (guarantee 9).
const MOST_AT_REST: i64 = 32_000_000;
/// How many seconds in a row may pass with no operation.
const PATIENCE: u32 = 60;
/// The most offers of a round, over all producers.
const ROUND: u64 = 100_000;

/// Ends the process: after a violation the queue cannot be trusted to let its threads go.
fn violation(problem: String) -> ! {
    eprintln!("VIOLATION: {problem}");
    std::process::exit(1);
}

/// A closed pipe is no reason to stop checking.
fn say(line: String) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn megabytes(bytes: i64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn resident() -> Option<i64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"))?;
    Some(line.split_whitespace().next()?.parse::<i64>().ok()? * 1024)
}

struct Soak {
    load: Load,
    /// Every producer waits here before and after each round.
    gate: Barrier,
    /// Each producer's offers in this round. Zero ends the soak.
    offers: AtomicU64,
    over: AtomicBool,
    audits: AtomicU64,
    /// The heap before the queue was made, and what it held beyond that at the last rest and at most.
    baseline: i64,
    at_rest: AtomicI64,
    most_at_rest: AtomicI64,
}

/// Runs the soak, printing its progress. A violation ends the process with status 1.
pub fn run(options: Options) {
    let Options { threads, keys, seed, .. } = options;
    say(format!("{threads} threads, {keys} keys, seed {seed}"));
    let ledger = Ledger::new(keys, options.producers());
    let capped = options.group_cap.and(options.groups).unwrap_or(0);
    let runs_by_group = (0..capped).map(|_| AtomicUsize::new(0)).collect();
    let baseline = heap::live();
    let mut builder = Queue::builder().backoff(Duration::from_micros(50), Duration::from_millis(1));
    if let Some(slots) = options.capacity {
        builder = builder.capacity(slots);
    }
    if cfg!(keyq_tiny) {
        // With two slots to a segment, the list of a full cache would alone take most of `MOST_AT_REST`.
        builder = builder.idle_entries(10_000);
    }
    if let Some(groups) = options.groups {
        builder = builder.fair_by(move |key: &Key| key.group(groups) as u64);
    }
    if let Some(cap) = options.group_cap {
        builder = builder.per_group_running(cap);
    }
    let queue = builder.build().expect("the settings are possible");
    let soak = Soak {
        load: Load {
            options,
            queue,
            ledger,
            runs_by_group,
            start: Instant::now(),
            operations: Tally::new(),
        },
        gate: Barrier::new(options.producers() + 1),
        offers: AtomicU64::new(0),
        over: AtomicBool::new(false),
        audits: AtomicU64::new(0),
        baseline,
        at_rest: AtomicI64::new(0),
        most_at_rest: AtomicI64::new(0),
    };
    let mut rng = Rng::with_seed(seed);
    thread::scope(|scope| {
        let soak = &soak;
        let watchdog = scope.spawn(|| soak.watch());
        let threads: Vec<_> = (0..threads)
            .map(|number| {
                let rng = rng.fork();
                scope.spawn(move || match number < options.producers() {
                    true => soak.produce(Producer::new(number, rng)),
                    false => worker::work(&soak.load, rng),
                })
            })
            .collect();
        soak.conduct(&mut rng);
        soak.load.queue.shutdown();
        threads.into_iter().for_each(|thread| thread.join().expect("a panic ends the process"));
        soak.over.store(true, Relaxed);
        watchdog.thread().unpark();
    });
    let stats = soak.load.queue.stats();
    say(format!(
        "ok: nothing lost in {} operations and {} audits, {:.0?}; {} items, {} coalesced, {} retries, \
         {} refused; heap at rest at most {}",
        soak.load.operations.sum(),
        soak.audits.load(Relaxed),
        soak.load.start.elapsed(),
        stats.adds,
        stats.coalesced,
        stats.retries,
        stats.refused,
        megabytes(soak.most_at_rest.load(Relaxed)),
    ));
}

impl Soak {
    fn produce(&self, mut producer: Producer) {
        loop {
            self.gate.wait();
            match self.offers.load(Relaxed) {
                0 => return,
                offers => producer.produce(&self.load, offers),
            }
            self.gate.wait();
        }
    }

    fn conduct(&self, rng: &mut Rng) {
        let Load { options, start, operations, .. } = &self.load;
        while options.seconds.is_none_or(|most| start.elapsed().as_secs() < most)
            && options.operations.is_none_or(|most| (operations.sum() as u64) < most)
        {
            // Short rounds catch more losses, and long ones build up a backlog.
            let offers = (ROUND >> rng.u32(..8)).div_ceil(options.producers() as u64);
            self.offers.store(offers, Relaxed);
            self.gate.wait();
            self.gate.wait();
            self.rest();
            self.audit().unwrap_or_else(|problem| violation(problem));
        }
        self.offers.store(0, Relaxed);
        self.gate.wait();
    }

    /// Waits until nothing is pending, running or set, and no thread is still tidying up.
    ///
    /// The counters are only exact at rest, and a timer that is firing is in none of them for an
    /// instant. So this waits for a clean audit: what is truly lost shows as a stall.
    fn rest(&self) {
        let queue = &self.load.queue;
        loop {
            queue.wait_idle(None);
            let before = queue.stats();
            let levels = before.pending + before.running + before.timers + before.backing_off;
            if levels == 0 && self.outstanding().is_ok() && queue.stats() == before {
                return;
            }
            thread::sleep(Duration::from_micros(200));
        }
    }

    fn outstanding(&self) -> Result<(), String> {
        self.load.ledger.audit()?;
        match (PAYLOADS.sum(), self.load.queue.depth()) {
            (0, 0) => Ok(()),
            (0, slots) => Err(format!("guarantee 13: {slots} slots were never freed")),
            (alive, _) => {
                Err(format!("guarantee 16: {alive} more payloads were made than dropped"))
            }
        }
    }

    fn audit(&self) -> Result<(), String> {
        let held = heap::live() - self.baseline;
        self.audits.fetch_add(1, Relaxed);
        self.at_rest.store(held, Relaxed);
        self.most_at_rest.fetch_max(held, Relaxed);
        match held > MOST_AT_REST {
            true => Err(format!("guarantee 9: the queue holds {} at rest", megabytes(held))),
            false => Ok(()),
        }
    }

    /// Prints the progress, and notices a stall. It counts its own naps, not the time, so a machine
    /// that was suspended is no violation.
    fn watch(&self) {
        let Load { queue, operations, start, .. } = &self.load;
        let (mut seen, mut quiet) = ((0, 0), 0);
        loop {
            thread::park_timeout(Duration::from_secs(1));
            if self.over.load(Relaxed) {
                return;
            }
            let now = (operations.sum(), self.audits.load(Relaxed));
            quiet = if now == seen { quiet + 1 } else { 0 };
            seen = now;
            let stats = queue.stats();
            if quiet == PATIENCE {
                let what = match self.outstanding() {
                    Err(problem) if stats.pending + stats.running + stats.timers == 0 => problem,
                    _ => "guarantees 7, 8 and 11: the queue has stalled".into(),
                };
                violation(format!("{what}\nafter {PATIENCE} s with no progress: {stats:?}"));
            }
            say(format!(
                "{:5} s {:9.1} M operations {:7} audits {:7} pending   heap at rest {}{}",
                start.elapsed().as_secs(),
                now.0 as f64 / 1e6,
                now.1,
                stats.pending,
                megabytes(self.at_rest.load(Relaxed)),
                resident().map_or(String::new(), |bytes| format!(", RSS {}", megabytes(bytes))),
            ));
        }
    }
}
