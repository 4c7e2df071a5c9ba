//! The API server's audit log, as the witness of who held which Lease when, and of deletions.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use k8s_openapi::jiff::Timestamp;
use keyq_testkit::unique;
use serde_json::{Value, json};

/// Whether the last write before `at` named this holder, and had not run out.
pub fn held(
    writes: &BTreeMap<SystemTime, String>,
    identity: &str,
    at: SystemTime,
    duration: Duration,
) -> bool {
    let last = writes.range(..at).next_back();
    last.is_some_and(|(&written, holder)| holder == identity && at < written + duration)
}

pub struct Audit(PathBuf);

impl Audit {
    pub fn new() -> Self {
        Self(std::env::temp_dir().join(unique("keyq-audit")))
    }

    pub fn flags(&self) -> String {
        let leases = json!({
            "level": "Request", "verbs": ["create", "update"],
            "resources": [{"group": "coordination.k8s.io"}],
        });
        let secrets = json!({
            "level": "Metadata", "verbs": ["delete"], "resources": [{"resources": ["secrets"]}],
        });
        let rules = [leases, secrets];
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules});
        std::fs::create_dir(&self.0).unwrap();
        std::fs::write(self.0.join("policy"), policy.to_string()).unwrap();
        let at = self.0.display();
        format!(
            "--audit-policy-file={at}/policy --audit-log-path={at}/log --etcd-compaction-interval=10s"
        )
    }

    /// For each shard, when the API server received each write that it accepted, and the holder.
    pub fn shard_writes(&self) -> BTreeMap<u64, BTreeMap<SystemTime, String>> {
        let mut writes = BTreeMap::<_, BTreeMap<_, _>>::new();
        for event in self.accepted("leases") {
            let name = event["objectRef"]["name"].as_str().unwrap_or_default();
            if let Some(shard) = name.strip_prefix("jobs-shard-") {
                let at = event["requestReceivedTimestamp"].as_str().unwrap();
                let at = at.parse::<Timestamp>().unwrap().into();
                let holder = event["requestObject"]["spec"]["holderIdentity"].as_str();
                let holder = holder.unwrap_or_default().to_owned();
                writes.entry(shard.parse().unwrap()).or_default().insert(at, holder);
            }
        }
        writes
    }

    pub fn deleted_secrets(&self) -> Vec<Value> {
        self.accepted("secrets").map(|event| event["objectRef"]["name"].clone()).collect()
    }

    fn accepted(&self, resource: &str) -> impl Iterator<Item = Value> {
        let log = std::fs::read_to_string(self.0.join("log")).unwrap();
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events: Vec<_> = lines.map(serde_json::from_str::<Value>).collect();
        // The crash may have cut one line short.
        assert!(events.iter().filter(|event| event.is_err()).count() <= 1);
        events.into_iter().flatten().filter(move |event| {
            event["objectRef"]["resource"] == resource
                && matches!(event["responseStatus"]["code"].as_u64(), Some(200 | 201))
        })
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
