//! Dividing work among replicas through Kubernetes Leases.
//!
//! Keys hash into shards, and each shard is one Lease. Leader election is the case of one shard,
//! with no roll of replicas. The rules are client-go's, so that the two can share a Lease:
//!
//! 1. Every write names the resourceVersion that it read, so of two rivals one loses.
//! 2. A held Lease is taken only after it has stayed unchanged for its whole duration, measured on
//!    the local monotonic clock from when that version was first seen. Its timestamps come from
//!    another machine's clock, and are never compared with anything.
//! 3. A holder works only for two thirds of the duration after it *sent* its last successful
//!    write. Rivals began to count later than that, and count for longer.
//! 4. A holder gives a Lease back only when its work has ended.

mod coordinator;
mod holdings;
mod marks;
mod plan;
mod sightings;
mod store;
mod tenure;

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

pub(crate) use coordinator::Coordinator;
pub(crate) use holdings::Holdings;
pub(crate) use marks::Marks;
pub(crate) use tenure::Tenant;

/// The name of an object such as a Lease, written `NAMESPACE/NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamespacedName {
    pub(crate) namespace: String,
    pub(crate) name: String,
}

impl NamespacedName {
    /// The part before the slash.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The part after the slash.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for NamespacedName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (namespace, name) = text.split_once('/').ok_or("expected NAMESPACE/NAME")?;
        let is_label = |part: &str| {
            let allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
            !part.is_empty() && part.bytes().all(allowed) && part.trim_matches('-') == part
        };
        if namespace.len() > 63 || !is_label(namespace) {
            return Err(format!("{namespace:?} is not a namespace: use up to 63 of a-z, 0-9, '-'"));
        }
        if name.len() > 253 || !name.split('.').all(is_label) {
            return Err(format!("{name:?} is not a name: use up to 253 of a-z, 0-9, '-', '.'"));
        }
        Ok(Self { namespace: namespace.into(), name: name.into() })
    }
}

impl fmt::Display for NamespacedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// The pace of the protocol. At 15 s these are client-go's usual 15, 10 and 2.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    seconds: i32,
}

impl Pace {
    pub(crate) fn new(duration: Duration) -> Result<Self, String> {
        // client-go reads timestamps to the second, so it may start counting up to a second before
        // the last renewal. The unused third of the duration has to be longer than that.
        match (duration.as_secs(), duration.subsec_nanos()) {
            (seconds @ 4..=3600, 0) => Ok(Self { seconds: seconds as i32 }),
            _ => Err("a Lease lasts a whole number of seconds, from 4s to 1h".into()),
        }
    }

    fn duration(self) -> Duration {
        Duration::from_secs(self.seconds.unsigned_abs().into())
    }

    /// How long a write allows work for.
    fn validity(self) -> Duration {
        self.duration() * 2 / 3
    }

    fn period(self) -> Duration {
        self.duration() * 2 / 15
    }

    /// Short enough to leave time for a second try at a renewal.
    fn request_timeout(self) -> Duration {
        self.duration() / 3
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_name_is_checked_before_it_reaches_a_url_or_a_selector() {
        let name: NamespacedName = "kube-system/a1.shop.example".parse().unwrap();
        assert_eq!(name.to_string(), "kube-system/a1.shop.example");
        for bad in ["shop", "/a", "a/", "a/b/c", "a.b/c", "a/B", "a/b,c=d", "a/-b", "a/b..c"] {
            assert!(bad.parse::<NamespacedName>().is_err(), "{bad}");
        }
    }
}
