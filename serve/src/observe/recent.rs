//! A bounded record of the last outcomes of the keys that were active most recently.
//!
//! It is kept by key, not as one log, so that a noisy object cannot push out the story of a quiet
//! one.

use std::collections::{HashMap, VecDeque};
use std::fmt::{self, Display, Write};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::report::Seen;

const STRIPES: usize = 16;
/// Each stripe has two generations of this many keys.
const GENERATION: usize = 256;
const PER_KEY: usize = 8;
const LONGEST_TEXT: usize = 300;
/// Noise is the number of outcomes, fading by a factor of e in this time.
const FADE: Duration = Duration::from_secs(10);

/// An outcome, as far as it may be shown.
pub(super) struct Note<'a> {
    pub(super) outcome: &'static str,
    pub(super) cause: &'static str,
    pub(super) event_id: u64,
    pub(super) sentinels: &'a dyn Display,
    pub(super) reason: &'a dyn Display,
}

struct Line {
    at: Instant,
    times: u64,
    outcome: &'static str,
    cause: &'static str,
    event_id: u64,
    sentinels: Box<str>,
    reason: Box<str>,
}

#[derive(Default)]
struct Story {
    lines: VecDeque<Line>,
    /// As of the last line.
    noise: f64,
}

impl Story {
    fn noise_at(&self, now: Instant) -> f64 {
        let age = self.lines.back().map_or(Duration::ZERO, |line| now - line.at);
        self.noise * (-age.div_duration_f64(FADE)).exp()
    }
}

#[derive(Default)]
struct Stripe {
    young: HashMap<Box<str>, Story>,
    old: HashMap<Box<str>, Story>,
    /// Reused, so that an outcome that repeats the last one allocates nothing.
    sentinels: Clipped,
    reason: Clipped,
}

#[derive(Default)]
pub(super) struct Recent {
    hasher: RandomState,
    stripes: [Mutex<Stripe>; STRIPES],
}

impl Recent {
    pub(super) fn record(&self, key: &str, note: Note<'_>) {
        let Stripe { young, old, sentinels, reason } = &mut *self.stripe(key);
        let (sentinels, reason) = (sentinels.set(note.sentinels), reason.set(note.reason));
        let story = match young.get_mut(key) {
            Some(story) => story,
            None => {
                let (key, story) =
                    old.remove_entry(key).unwrap_or_else(|| (key.into(), Story::default()));
                if young.len() == GENERATION {
                    std::mem::swap(young, old);
                    young.clear();
                }
                young.entry(key).or_insert(story)
            }
        };
        let (at, Note { outcome, cause, event_id, .. }) = (Instant::now(), note);
        story.noise = story.noise_at(at) + 1.0;
        if let Some(last) = story.lines.back_mut()
            && (last.outcome, last.cause) == (outcome, cause)
            && (&*last.sentinels, &*last.reason) == (sentinels, reason)
        {
            (last.at, last.event_id, last.times) = (at, event_id, last.times + 1);
            return;
        }
        if story.lines.len() == PER_KEY {
            story.lines.pop_front();
        }
        let (sentinels, reason) = (sentinels.into(), reason.into());
        story.lines.push_back(Line { at, times: 1, outcome, cause, event_id, sentinels, reason });
    }

    /// Oldest first.
    pub(super) fn of(&self, key: &str) -> Vec<Seen> {
        let stripe = self.stripe(key);
        let story = stripe.young.get(key).or_else(|| stripe.old.get(key));
        let seen = |line: &Line| Seen {
            seconds_ago: line.at.elapsed().as_secs_f64(),
            times: line.times,
            outcome: line.outcome.into(),
            cause: line.cause.into(),
            event_id: line.event_id,
            sentinels: line.sentinels.to_string(),
            reason: line.reason.to_string(),
        };
        story.into_iter().flat_map(|story| &story.lines).map(seen).collect()
    }

    /// The keys with the most outcomes of late, each with its rate a second.
    pub(super) fn noisiest(&self, count: usize) -> Vec<(String, f64)> {
        let mut keys = Vec::new();
        for stripe in &self.stripes {
            let stripe = stripe.lock().unwrap_or_else(PoisonError::into_inner);
            let now = Instant::now();
            let rates = stripe.young.iter().chain(&stripe.old);
            let rates = rates.map(|(key, story)| (key, story.noise_at(now) / FADE.as_secs_f64()));
            keys.extend(rates.filter(|&(_, rate)| rate >= 0.05).map(|(k, r)| (k.to_string(), r)));
        }
        keys.sort_by(|a, b| b.1.total_cmp(&a.1));
        keys.truncate(count);
        keys
    }

    fn stripe(&self, key: &str) -> MutexGuard<'_, Stripe> {
        let stripe = &self.stripes[self.hasher.hash_one(key) as usize % STRIPES];
        stripe.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Text that stops growing at [`LONGEST_TEXT`] bytes.
#[derive(Default)]
struct Clipped(String);

impl Clipped {
    fn set(&mut self, text: &dyn Display) -> &str {
        self.0.clear();
        if write!(self, "{text}").is_err() {
            self.0.push('…');
        }
        &self.0
    }
}

impl Write for Clipped {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fits = text.floor_char_boundary(LONGEST_TEXT - self.0.len());
        self.0.push_str(&text[..fits]);
        if fits == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(recent: &Recent, key: &str, reason: impl Display) {
        let (outcome, cause) = ("filtered", "update");
        recent.record(key, Note { outcome, cause, event_id: 0, sentinels: &"", reason: &reason });
    }

    #[test]
    fn a_noisy_key_keeps_its_last_outcomes_and_leaves_a_quiet_one_alone() {
        let recent = Recent::default();
        record(&recent, "quiet", "shut");
        (0..50_000).for_each(|n| record(&recent, "noisy", n / 5));
        assert_eq!(recent.of("quiet")[0].reason, "shut");
        let noisy = recent.of("noisy");
        assert_eq!((noisy.len(), noisy[7].reason.as_str(), noisy[7].times), (8, "9999", 5));
    }

    #[test]
    fn endless_new_keys_and_long_reasons_take_bounded_room() {
        let recent = Recent::default();
        for n in 0..50_000 {
            record(&recent, &n.to_string(), "");
            record(&recent, "steady", "");
        }
        assert!(recent.noisiest(usize::MAX).len() <= 2 * STRIPES * GENERATION);
        assert!(recent.of("0").is_empty());
        assert_eq!(recent.of("steady")[0].times, 50_000);
        record(&recent, "long", format_args!("x{}", "é".repeat(1000)));
        assert_eq!(recent.of("long")[0].reason, format!("x{}…", "é".repeat(149)));
    }

    #[tokio::test(start_paused = true)]
    async fn the_noisiest_keys_are_those_that_are_noisy_now() {
        let recent = Recent::default();
        (0..1000).for_each(|_| record(&recent, "was", ""));
        for _ in 0..1000 {
            tokio::time::advance(Duration::from_millis(100)).await;
            record(&recent, "is", "");
        }
        let noisiest = recent.noisiest(5);
        assert_eq!(
            (noisiest.len(), noisiest[0].0.as_str(), noisiest[0].1.round()),
            (1, "is", 10.0)
        );
    }
}
