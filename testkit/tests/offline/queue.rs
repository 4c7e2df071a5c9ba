//! `QueueCheck` passes sound types and settings, and names the fault in others.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use keyq::{Builder, Queue};
use keyq_testkit::QueueCheck;

/// A name in which case does not count. One type has every fault, so that the queue is compiled once.
#[derive(Debug)]
struct Name(String, Flaw);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    None,
    HashesItsCase,
    EqualsItsPrefixes,
    EqualsItsNeighbours,
    GrowsWhenCloned,
    /// Its hash changes after the laws were checked.
    Drifts,
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        match self.1 {
            Flaw::EqualsItsPrefixes => self.0.starts_with(&other.0),
            Flaw::EqualsItsNeighbours => self.0.len().abs_diff(other.0.len()) <= 1,
            _ => self.0.eq_ignore_ascii_case(&other.0),
        }
    }
}

impl Eq for Name {}

impl Hash for Name {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        match self.1 {
            Flaw::HashesItsCase => self.0.hash(hasher),
            Flaw::EqualsItsNeighbours => {}
            Flaw::Drifts => CALLS.fetch_add(1, SeqCst).saturating_sub(100).hash(hasher),
            _ => self.0.to_lowercase().hash(hasher),
        }
    }
}

impl Clone for Name {
    fn clone(&self) -> Self {
        Self(self.0.clone() + if self.1 == Flaw::GrowsWhenCloned { "'" } else { "" }, self.1)
    }
}

/// Large and over-aligned, with a part on the heap.
#[derive(Clone, Debug, PartialEq)]
#[repr(align(64))]
struct Parcel([u32; 40], String);

type Settings = fn() -> Builder<Name, Parcel>;

fn check(flaw: Flaw) -> QueueCheck<Name, Parcel> {
    let names = ["a", "ab", "abc", "Shop", "shop", "SHOP", "x/1", "x/2", "y/1", "y/2"];
    QueueCheck::new(names.map(|name| Name(name.into(), flaw)), |n| Parcel([n; 40], n.to_string()))
}

#[test]
fn sound_types_pass_under_any_settings() {
    const HOUR: Duration = Duration::from_secs(3600);
    let all: [Settings; 6] = [
        Queue::builder,
        || Queue::builder().capacity(3).threshold(2).per_key_limit(1).max_attempts(1),
        || Queue::builder().fair_by(|name: &Name| 1000 - name.0.len() as u64).per_group_running(1),
        || {
            Queue::builder()
                .backoff(HOUR, Duration::MAX)
                .backoff_multiplier(1.5)
                .jitter(0.5)
                .retry_rate(0.3, 2)
        },
        || {
            Queue::builder()
                .debounce(HOUR, Duration::MAX)
                .respect_backoff(true)
                .idle_entries(usize::MAX)
        },
        || {
            Queue::builder()
                .retry_policy(|_, attempts| (attempts == 0).then_some(HOUR))
                .retry_rate(7.0, 1)
                .timing(true)
        },
    ];
    for settings in all {
        check(Flaw::None).builder(settings).seeds(0..60).run();
    }
    QueueCheck::new([Name("only".into(), Flaw::None)], |n| Parcel([n; 40], String::new()))
        .seeds(0..20)
        .run();
    [&b""[..], b"\x01", &[255; 300]].into_iter().for_each(|bytes| check(Flaw::None).fuzz(bytes));
}

#[test]
fn each_fault_of_a_key_is_named() {
    for (flaw, words) in [
        (
            Flaw::HashesItsCase,
            r#"Hash disagrees with Eq: Name("Shop", HashesItsCase) and Name("shop""#,
        ),
        (Flaw::EqualsItsPrefixes, "Eq is not symmetric"),
        (Flaw::EqualsItsNeighbours, "Eq is not transitive"),
        (Flaw::GrowsWhenCloned, "Clone disagrees with Eq"),
        (Flaw::Drifts, "the queue disagrees with its model.\n  k0 is Name(\"a\""),
    ] {
        let report = check(flaw).find().expect(words).to_string();
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn each_fault_of_the_settings_is_named() {
    let all: [(Settings, &str); 3] = [
        (|| Queue::builder().capacity(0), "the settings are impossible: capacity"),
        (
            || Queue::builder().fair_by(|name: &Name| name.0.as_bytes()[0].into()),
            "fair_by disagrees with Eq",
        ),
        (
            || Queue::builder().fair_by(|name: &Name| name.0.find('/').unwrap() as u64),
            "fair_by panics on Name(\"a\"",
        ),
    ];
    for (settings, words) in all {
        let report = check(Flaw::None).builder(settings).find().expect(words).to_string();
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn the_soak_notices_a_payload_that_is_not_the_one_sent() {
    // Only the soak compares payloads, and the laws try the numbers below 16.
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let payload =
        |n| Parcel([if n < 16 { n } else { CALLS.fetch_add(1, SeqCst) }; 40], String::new());
    let report = QueueCheck::new([Name("a".into(), Flaw::None)], payload)
        .seeds(0..10)
        .find()
        .unwrap()
        .to_string();
    assert!(report.starts_with("in the soak, Name(\"a\", None) ran with"), "{report}");
}
