//! Nothing lost, nothing doubled. Workers only append to a log; it is judged after the clock stops.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use crate::keys::index_of;
use crate::{Flags, Taken};

/// What one worker ran, each entry a key's number and its flags.
pub struct Log(Vec<u32>);

pub fn entry(index: u32, flags: Flags) -> u32 {
    index << 2 | u32::from(flags)
}

impl Log {
    /// Touches its pages now, so that no page fault is timed.
    pub fn with_room(entries: usize) -> Self {
        let mut log = std::hint::black_box(vec![1; entries]);
        log.clear();
        Self(log)
    }

    #[inline]
    pub fn record(&mut self, taken: Taken<'_>) -> u32 {
        let index = index_of(taken.key);
        self.0.push(entry(index, taken.flags));
        index
    }
}

/// How many runs an entry that was offered `n` times may have.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    Exactly,
    OneOrMore,
}

/// Compares the logs with what was offered, and returns the number of items finished.
pub fn verify(
    keys: usize,
    offered: impl Iterator<Item = u32>,
    logs: &[Log],
    rule: Runs,
) -> Result<f64, String> {
    let mut counts = vec![(0u32, 0u32); keys * 4];
    for entry in offered {
        counts[entry as usize].0 += 1;
    }
    for entry in logs.iter().flat_map(|log| &log.0) {
        counts.get_mut(*entry as usize).ok_or("a key ran that nobody added")?.1 += 1;
    }
    for (entry, (offered, ran)) in counts.into_iter().enumerate() {
        let least = if rule == Runs::Exactly { offered } else { offered.min(1) };
        if !(least..=offered).contains(&ran) {
            return Err(format!(
                "key {} was due {least} to {offered} runs, and had {ran}",
                entry >> 2
            ));
        }
    }
    Ok(logs.iter().map(|log| log.0.len() as f64).sum())
}

const SAMPLE: u32 = 64;

#[derive(Default)]
#[repr(align(64))]
struct Witness {
    adds: AtomicU32,
    seen: AtomicU32,
}

/// Counts cannot show that a key's *last* add led to a run. For one key in 64, these can.
///
/// Everything is `Relaxed`: making the write visible to the worker is the queue's job.
pub struct Witnesses {
    keys: Vec<Witness>,
    held: Vec<AtomicBool>,
    overlapped: AtomicBool,
}

impl Witnesses {
    pub fn new(keys: usize) -> Self {
        let sampled = keys / SAMPLE as usize;
        Self {
            keys: (0..sampled).map(|_| Witness::default()).collect(),
            held: (0..sampled).map(|_| AtomicBool::new(false)).collect(),
            overlapped: AtomicBool::new(false),
        }
    }

    #[inline]
    fn slot(index: u32) -> Option<usize> {
        (index % SAMPLE == SAMPLE - 1).then_some((index / SAMPLE) as usize)
    }

    #[inline]
    pub fn before_add(&self, index: u32) {
        if let Some(slot) = Self::slot(index) {
            self.keys[slot].adds.fetch_add(1, Relaxed);
        }
    }

    #[inline]
    pub fn during_run(&self, index: u32) {
        if let Some(slot) = Self::slot(index) {
            if self.held[slot].swap(true, Relaxed) {
                self.overlapped.store(true, Relaxed);
            }
            self.keys[slot].seen.store(self.keys[slot].adds.load(Relaxed), Relaxed);
            self.held[slot].store(false, Relaxed);
        }
    }

    pub fn verify(&self) -> Result<(), String> {
        if self.overlapped.load(Relaxed) {
            return Err("two workers held one key at once".into());
        }
        match self.keys.iter().position(|key| key.adds.load(Relaxed) != key.seen.load(Relaxed)) {
            Some(slot) => Err(format!(
                "no run followed the last add of key {}",
                (slot + 1) * SAMPLE as usize - 1
            )),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn judge(offered: &[u32], ran: &[u32], rule: Runs) -> Result<f64, String> {
        let log = Log(ran.iter().map(|index| entry(*index, 0)).collect());
        verify(3, offered.iter().map(|index| entry(*index, 0)), &[log], rule)
    }

    #[test]
    fn coalescing_passes_only_where_it_is_allowed() {
        assert_eq!(judge(&[0, 0, 1], &[1, 0], Runs::OneOrMore), Ok(2.0));
        assert!(judge(&[0, 0, 1], &[1, 0], Runs::Exactly).is_err());
    }

    #[test]
    fn lost_doubled_and_invented_items_fail() {
        for ran in [&[0][..], &[0, 1, 1], &[0, 1, 2], &[0, 1, 9]] {
            assert!(judge(&[0, 1], ran, Runs::OneOrMore).is_err(), "{ran:?}");
        }
    }

    #[test]
    fn an_add_after_the_last_run_fails() {
        let witnesses = Witnesses::new(64);
        witnesses.before_add(63);
        witnesses.during_run(63);
        assert_eq!(witnesses.verify(), Ok(()));
        witnesses.before_add(63);
        assert!(witnesses.verify().unwrap_err().contains("key 63"));
    }
}
