//! Notices that another writer keeps undoing keyq's repairs of a child, and slows them down.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::recent::Recent;

/// This many repairs in a row make a fight.
const REPAIRS: u32 = 5;
/// Repairs are in a row unless the child was left alone for this long after a pause.
const CALM: Duration = Duration::from_secs(60);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// By each child's identity, so that a fight over its very existence counts too.
#[derive(Default)]
pub(super) struct Fights(Recent<Writes>);

#[derive(Clone)]
struct Writes {
    manifest: u64,
    repairs: u32,
    last: Instant,
    rival: Option<Arc<str>>,
}

/// A fight in which keyq is pausing.
pub(super) struct Pause {
    pub left: Duration,
    /// The other writer's field manager, if it has left its name.
    pub rival: Option<Arc<str>>,
}

impl Writes {
    fn pause(&self) -> Option<Duration> {
        let doublings = self.repairs.checked_sub(REPAIRS)?.min(16);
        Some(Duration::from_secs(1 << doublings).min(LONGEST_PAUSE))
    }
}

fn hash(manifest: &Json) -> u64 {
    let mut hasher = DefaultHasher::new();
    manifest.hash(&mut hasher);
    hasher.finish()
}

impl Fights {
    /// Notes a write that changed the child. A new manifest is no repair, and ends a fight.
    pub fn wrote(&self, child: &str, manifest: &Json, rival: Option<&str>, now: Instant) {
        let manifest = hash(manifest);
        let repairs = match self.0.get(child).filter(|old| old.manifest == manifest) {
            Some(old) if now < old.last + old.pause().unwrap_or_default() + CALM => old.repairs + 1,
            Some(_) => 1,
            None => 0,
        };
        self.0.set(child, Writes { manifest, repairs, last: now, rival: rival.map(Into::into) });
    }

    pub fn pause(&self, child: &str, manifest: &Json, now: Instant) -> Option<Pause> {
        let writes = self.0.get(child)?;
        let left = (writes.last + writes.pause()?).checked_duration_since(now)?;
        (writes.manifest == hash(manifest)).then_some(Pause { left, rival: writes.rival })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_limit_until_there_is_calm_or_a_new_manifest() {
        let (fights, manifest, mut now) = (Fights::default(), Json::from(1), Instant::now());
        let mut write = |after: u64, manifest: &Json| {
            now += Duration::from_secs(after);
            fights.wrote("a", manifest, None, now);
            fights.pause("a", manifest, now).map_or(0, |pause| pause.left.as_secs())
        };
        let mut pauses = vec![0];
        (0..16).for_each(|at| pauses.push(write(pauses[at], &manifest)));
        assert_eq!(pauses[1..], [0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);
        assert_eq!(write(361, &manifest), 0);
        assert_eq!([0; 4].map(|after| write(after, &manifest)), [0, 0, 0, 1]);
        assert_eq!(write(0, &Json::from(2)), 0);
    }
}
