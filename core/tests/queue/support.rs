use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use keyq::{Builder, ManualClock, Queue};

pub type Q = Queue<String, u32>;

/// Long enough for any machine, for a wait that is expected to end.
pub const PATIENCE: Duration = Duration::from_secs(300);

pub fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

pub fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

/// A queue on a clock that the test drives.
pub fn driven(set: impl FnOnce(Builder<String, u32>) -> Builder<String, u32>) -> (Q, ManualClock) {
    let clock = ManualClock::new();
    (set(Q::builder().clock(clock.clone())).build().unwrap(), clock)
}

/// Finishes all ready work, and describes it as `key`, `key=payload` or `key#event=payload`.
pub fn run(queue: &Q) -> Vec<String> {
    let describe = |work: keyq::Work<String, u32>| {
        let event = Some(work.event_id()).filter(|&id| id != 0).map(|id| format!("#{id}"));
        let payload = work.payload().map(|payload| format!("={payload}"));
        let text =
            format!("{}{}{}", work.key(), event.unwrap_or_default(), payload.unwrap_or_default());
        work.done();
        text
    };
    std::iter::from_fn(|| queue.try_get()).map(describe).collect()
}

/// What was given up so far, as `key=payload`, and the function for `on_give_up` that records it.
pub fn receiver() -> (impl Fn() -> Vec<String>, impl Fn(&String, Option<u32>) + Send + Sync) {
    let log = Arc::new(Mutex::new(Vec::new()));
    let seen = log.clone();
    (
        move || seen.lock().unwrap().clone(),
        move |key, payload| {
            log.lock().unwrap().push(format!("{key}={}", payload.unwrap_or_default()));
        },
    )
}

pub const NOTHING: [&str; 0] = [];

pub fn until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "timed out until {what}");
        std::thread::yield_now();
    }
}

/// A small generator of repeatable numbers.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: u64) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) % sides
    }
}

/// A task that is polled by hand, and counts its wake-ups.
#[derive(Default)]
pub struct Task(AtomicUsize);

impl Wake for Task {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, SeqCst);
    }
}

impl Task {
    pub fn new() -> Arc<Self> {
        Arc::default()
    }

    pub fn wakes(&self) -> usize {
        self.0.load(SeqCst)
    }

    pub fn poll<F: Future + Unpin>(self: &Arc<Self>, future: &mut F) -> Poll<F::Output> {
        std::pin::Pin::new(future).poll(&mut Context::from_waker(&Waker::from(self.clone())))
    }
}

/// Counts the values that it has handed out and that are not dropped yet.
#[derive(Clone, Default)]
pub struct Census(Arc<AtomicIsize>);

impl Census {
    pub fn alive(&self) -> isize {
        self.0.load(SeqCst)
    }

    pub fn make(&self, number: u64) -> Counted {
        self.0.fetch_add(1, SeqCst);
        Counted(number, self.clone())
    }
}

/// A key or payload in a census. The numbers below panic where their names say.
pub struct Counted(pub u64, Census);

pub const BAD_HASH: u64 = u64::MAX;
pub const BAD_EQ: u64 = u64::MAX - 1;
pub const BAD_DROP: u64 = u64::MAX - 2;
pub const BAD_CLONE: u64 = u64::MAX - 3;

impl Clone for Counted {
    fn clone(&self) -> Self {
        assert_ne!(self.0, BAD_CLONE, "planned panic");
        self.1.make(self.0)
    }
}

impl std::hash::Hash for Counted {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        assert_ne!(self.0, BAD_HASH, "planned panic");
        self.0.hash(state);
    }
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        assert_ne!(self.0, BAD_EQ, "planned panic");
        self.0 == other.0
    }
}

impl Eq for Counted {}

impl Drop for Counted {
    fn drop(&mut self) {
        self.1.0.fetch_sub(1, SeqCst);
        assert_ne!(self.0, BAD_DROP, "planned panic");
    }
}
