//! Judging, on the local clock alone, whether somebody else's Lease has run out.

use std::collections::HashMap;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use tokio::time::Instant;

use super::store::holder;

struct Sighting {
    /// The Lease as last seen. `None` once it has been deleted.
    lease: Option<Lease>,
    /// When its holder's time is up.
    ends: Instant,
    live: bool,
}

#[derive(Default)]
pub(super) struct Sightings {
    by_name: HashMap<String, Sighting>,
}

impl Sightings {
    /// Takes in all the Leases that exist, from a read that was sent at `asked` and has just been
    /// answered. A Lease that gives no duration is allowed `fallback`.
    pub(super) fn update(&mut self, leases: Vec<Lease>, asked: Instant, fallback: Duration) {
        let mut before = std::mem::take(&mut self.by_name);
        for lease in leases {
            let name = lease.name_any();
            let version = &lease.metadata.resource_version;
            let same = |old: &Lease| old.metadata.resource_version == *version;
            let ends = match before.remove(&name) {
                Some(old) if old.lease.as_ref().is_some_and(same) => old.ends,
                _ => Instant::now() + duration(&lease).unwrap_or(fallback),
            };
            // Against `asked`: a slow answer says nothing about the time that it was under way.
            let live = holder(&lease).is_some() && asked < ends;
            self.by_name.insert(name, Sighting { lease: Some(lease), ends, live });
        }
        // The holder of a deleted Lease works on until it notices, and may have renewed it since
        // the last look.
        for (name, mut old) in before {
            if let Some(lease) = old.lease.take() {
                old.ends = Instant::now() + duration(&lease).unwrap_or(fallback);
            }
            if old.live && asked < old.ends {
                self.by_name.insert(name, old);
            }
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&Lease> {
        self.by_name.get(name)?.lease.as_ref()
    }

    /// Whether `me` may write itself in as the holder.
    pub(super) fn is_free_for(&self, name: &str, me: &str) -> bool {
        self.by_name.get(name).is_none_or(|seen| !seen.live)
            || self.get(name).and_then(holder) == Some(me)
    }

    /// The Leases that exist, each with whether its holder still has time.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Lease, bool)> {
        self.by_name.values().filter_map(|seen| Some((seen.lease.as_ref()?, seen.live)))
    }
}

fn duration(lease: &Lease) -> Option<Duration> {
    let seconds = lease.spec.as_ref()?.lease_duration_seconds?;
    Some(Duration::from_secs(seconds.try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn lease(version: u32, holder: &str, renewed: &str) -> Vec<Lease> {
        let spec =
            json!({"holderIdentity": holder, "leaseDurationSeconds": 10, "renewTime": renewed});
        let metadata = json!({"name": "l", "resourceVersion": version.to_string()});
        vec![from_value(json!({"metadata": metadata, "spec": spec})).unwrap()]
    }

    async fn free_after(seconds: u64, sightings: &mut Sightings, leases: Vec<Lease>) -> bool {
        tokio::time::advance(Duration::from_secs(seconds)).await;
        sightings.update(leases, Instant::now(), Duration::from_secs(60));
        sightings.is_free_for("l", "me")
    }

    const PAST: &str = "2001-01-01T00:00:00.000000Z";
    const FUTURE: &str = "2201-01-01T00:00:00.000000Z";

    #[tokio::test(start_paused = true)]
    async fn a_lease_runs_out_by_the_local_clock_whatever_its_timestamps_say() {
        for renewed in [PAST, FUTURE] {
            let seen = &mut Sightings::default();
            assert!(!free_after(0, seen, lease(1, "other", renewed)).await);
            assert!(!free_after(9, seen, lease(2, "other", renewed)).await);
            assert!(!free_after(9, seen, lease(2, "other", renewed)).await);
            assert!(free_after(1, seen, lease(2, "other", renewed)).await);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_lease_that_is_absent_or_released_or_our_own_is_free_at_once() {
        let seen = &mut Sightings::default();
        assert!(free_after(0, seen, vec![]).await);
        assert!(free_after(0, seen, lease(1, "me", FUTURE)).await);
        assert!(free_after(0, seen, lease(2, "", FUTURE)).await);
    }

    #[tokio::test(start_paused = true)]
    async fn deleting_a_held_lease_does_not_cut_its_holder_short() {
        let seen = &mut Sightings::default();
        assert!(!free_after(0, seen, lease(1, "other", PAST)).await);
        assert!(!free_after(2, seen, vec![]).await);
        assert!(!free_after(9, seen, vec![]).await);
        assert!(free_after(1, seen, vec![]).await);
    }
}
