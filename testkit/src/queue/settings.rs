//! A user's settings, as near as the model can state them.

use std::time::Duration;

use keyq::Outline;
use keyq_spec::script::{MOST_KEYS, Settings};

/// The queue computes backoffs in floating point, which counts nanoseconds exactly up to 104 days.
const LONGEST: Duration = Duration::from_secs(30 * 86_400);

/// `groups` has the group of each key, if there is a `fair_by`.
pub(super) fn for_model<K>(outline: &Outline<K>, groups: Option<&[u64]>) -> Settings {
    let within = |(short, long): (Duration, Duration)| (short.min(LONGEST), long.min(LONGEST));
    let (first, longest) = within(outline.backoff);
    let whole = |number: f64| number.round().clamp(1.0, 1e9) as u32;
    // The model numbers groups from 0.
    let mut known = Vec::new();
    let group_by_key = groups.map(|groups| {
        let mut by_key = [0; MOST_KEYS];
        for (number, group) in by_key.iter_mut().zip(groups) {
            if !known.contains(group) {
                known.push(*group);
            }
            *number = known.iter().take_while(|known| *known != group).count() as u8;
        }
        by_key
    });
    Settings {
        capacity: outline.capacity,
        threshold: outline.threshold,
        per_key_limit: outline.per_key_limit,
        backoff: Some((first, longest, whole(outline.backoff_multiplier))),
        max_attempts: outline.max_attempts,
        respect_backoff: outline.respect_backoff,
        rate: outline.retry_rate.map(|(per_second, burst)| (whole(per_second), burst)),
        debounce: outline.debounce.map(within),
        lane_share: Some(outline.lane_share),
        idle_entries: Some(outline.idle_entries.min(u32::MAX as usize)),
        timing: outline.timing,
        groups: groups.map(|_| known.len() as u8),
        group_by_key,
        per_group_running: outline.per_group_running,
        ..Settings::default()
    }
}
