//! The scenes. Each takes its size, and returns the same figures at any size.

mod backlog;
mod churn;
mod groups;
mod memory;
mod process;
mod producers;
mod receivers;

use std::time::Duration;

use keyq::{Added, Builder, Queue};

use crate::figure::Figure;
use crate::steps::count;

pub struct Scene {
    pub name: &'static str,
    /// The small size, the large one of a quick run, and that of a full run.
    pub sizes: [u64; 3],
    pub play: fn(u64) -> Vec<Figure>,
}

const fn scene(name: &'static str, sizes: [u64; 3], play: fn(u64) -> Vec<Figure>) -> Scene {
    Scene { name, sizes, play }
}

const CALLS: [u64; 3] = [40_000, 320_000, 5_000_000];
const ITEMS: [u64; 3] = [4000, 64_000, 1_000_000];
const PRODUCERS: [u64; 3] = [100, 1600, 10_000];
const RECEIVERS: [u64; 3] = [1000, 16_000, 300_000];

pub const SCENES: &[Scene] = &[
    scene("timer-churn", CALLS, churn::timers),
    scene("timer-churn-on-new-keys", CALLS, churn::timers_of_new_keys),
    scene("retry-churn", CALLS, churn::retries),
    scene("payload-churn", CALLS, churn::payloads),
    scene("removals-with-no-worker", CALLS, churn::removals),
    scene("producers-of-a-stuck-key", PRODUCERS, producers::of_a_stuck_key),
    scene("producers-of-many-keys", PRODUCERS, producers::of_many_keys),
    scene("producers-at-their-keys-limits", PRODUCERS, producers::at_their_keys_limits),
    scene("producers-with-judges", PRODUCERS, producers::with_judges),
    scene("producers-that-loop", [40, 320, 2000], producers::that_loop),
    scene("producers-that-are-overtaken", PRODUCERS, producers::that_are_overtaken),
    scene("cancelled-producers", PRODUCERS, producers::cancelled),
    scene("parked-receivers", RECEIVERS, receivers::parked),
    scene("cancelled-receivers", RECEIVERS, receivers::cancelled),
    scene("events-of-one-key", ITEMS, backlog::events_of_one_key),
    scene("gathered-events", ITEMS, backlog::gathered_events),
    scene("huge-batches", ITEMS, backlog::huge_batches),
    scene("a-group-that-floods", ITEMS, groups::one_that_floods),
    scene("groups-of-one-key", ITEMS, groups::of_one_key_each),
    scene("groups-at-their-caps", ITEMS, groups::at_their_caps),
    scene("lanes-of-a-capped-group", ITEMS, groups::lanes_at_the_cap),
    scene("removals-in-a-capped-group", CALLS, groups::removals_at_the_cap),
    scene("many-timers", ITEMS, backlog::timers),
    scene("keys-in-dump-order", [8000, 256_000, 4_000_000], backlog::in_dump_order),
    scene("large-payloads", [500, 4000, 30_000], memory::large_payloads),
    scene("large-keys", [2000, 20_000, 200_000], memory::large_keys),
    scene("small-queues", [10, 100, 1000], process::small_queues),
    scene("many-kinds", [200, 3200, 20_000], process::kinds),
    scene("many-threads-then-one", [2, 256, 1000], process::threads_then_one),
];

/// How often a call is repeated to find its usual cost.
const SAMPLES: u64 = 1000;
const FAR_OFF: Duration = Duration::from_secs(30);

type Numbers = Queue<u64, u64>;

/// The cache of idle keys is small, so that it is full at either size.
fn builder() -> Builder<u64, u64> {
    Queue::builder().idle_entries(64)
}

fn accepted<P>(added: Added<P>) {
    assert!(added.is_accepted(), "an add was refused");
}

/// The usual steps of a call that is repeated on one key. Several take their turns, from `first` on,
/// because a single one may be unlucky in its hash.
fn repeated(what: &str, first: u64, mut call: impl FnMut(u64)) -> Figure {
    const KEYS: u64 = 32;
    let steps = count(|| (0..KEYS * SAMPLES).for_each(|number| call(first + number / SAMPLES)));
    Figure::steps(what, steps, KEYS * SAMPLES)
}

/// Adds `key` to an empty queue, and runs it.
fn cycle(queue: &Numbers, key: u64) {
    accepted(queue.add(key));
    queue.try_get().expect("a key was just added").done();
}

/// Runs all that is ready, and returns how much that was.
fn work_off<K, P>(queue: &Queue<K, P>) -> u64 {
    std::iter::from_fn(|| queue.try_get()).map(keyq::Work::done).count() as u64
}
