use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::{sync::watch, time::Instant};

use super::{Store, WatchError};
use crate::guard::lock;

/// One watch's counters at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// Objects in the cache.
    pub objects: usize,
    /// How many of them are only stubs.
    pub stubs: usize,
    /// The size of their JSON.
    pub bytes: usize,
    /// Watch events that carried an object.
    pub events: u64,
    /// Lists completed after the first.
    pub relists: u64,
    /// Requests and streams that failed.
    pub errors: u64,
    /// Objects that were skipped because they could not be read.
    pub undecodable: u64,
    /// The time since the server last sent a page or an event, or accepted a watch. `None` if it never has.
    pub silence: Option<Duration>,
    /// Whether the first list is complete.
    pub synced: bool,
    /// The latest failure, until a list succeeds or a watch opens.
    pub last_error: Option<Arc<WatchError>>,
}

/// Written by the watch's task alone.
pub(super) struct Counters {
    pub events: Counter,
    pub relists: Counter,
    pub errors: Counter,
    pub undecodable: Counter,
    pub synced: watch::Sender<bool>,
    born: Instant,
    /// Microseconds from `born`, plus one; 0 for never.
    spoke: AtomicU64,
    last_error: Mutex<Option<Arc<WatchError>>>,
    /// The latest failure, while the watch keeps failing or is silent.
    pub problem: Mutex<Option<Arc<WatchError>>>,
}

#[derive(Default)]
pub(super) struct Counter(AtomicU64);

impl Counter {
    /// One writer needs no read-modify-write.
    #[inline]
    pub fn bump(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }
}

impl Counters {
    pub fn new() -> Self {
        let [events, relists, errors, undecodable] = Default::default();
        let (synced, born) = (watch::Sender::new(false), Instant::now());
        Self {
            events,
            relists,
            errors,
            undecodable,
            synced,
            born,
            spoke: 0.into(),
            last_error: None.into(),
            problem: None.into(),
        }
    }

    pub fn heard(&self) {
        self.spoke.store(self.born.elapsed().as_micros() as u64 + 1, Relaxed);
    }

    pub fn silence(&self) -> Option<Duration> {
        let spoke = Duration::from_micros(self.spoke.load(Relaxed).checked_sub(1)?);
        Some(self.born.elapsed().saturating_sub(spoke))
    }

    pub fn set_error(&self, error: Option<Arc<WatchError>>) {
        *lock(&self.last_error) = error;
    }

    pub fn read(&self, store: &Store) -> Stats {
        Stats {
            objects: store.len(),
            stubs: store.0.stubs.load(Relaxed),
            bytes: store.bytes(),
            events: self.events.0.load(Relaxed),
            relists: self.relists.0.load(Relaxed),
            errors: self.errors.0.load(Relaxed),
            undecodable: self.undecodable.0.load(Relaxed),
            silence: self.silence(),
            synced: *self.synced.borrow(),
            last_error: lock(&self.last_error).clone(),
        }
    }
}
