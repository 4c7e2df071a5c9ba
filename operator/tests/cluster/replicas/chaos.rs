//! 2,000 objects under steady edits and three sharded replicas, while everything goes wrong.
//!
//! The API server's audit log is the witness of who held which Lease when.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, stream};
use k8s_openapi::jiff::Timestamp;
use keyq_testkit::{unique, wait_until};
use kube::ResourceExt;
use kube::api::{ListParams, Patch, VersionMatch};
use serde_json::{Value, json};

use super::replica::{Fleet, Replica, What, shard_of};
use crate::scrape::metric;

const OBJECTS: u64 = 2000;
const SHARDS: u64 = 12;
const FLAGS: &str = "--shards 12 --lease-duration 9s --workers 8";
const DURATION: Duration = Duration::from_secs(9);

#[tokio::test]
async fn every_object_converges_and_every_start_is_under_a_lease_whatever_goes_wrong() {
    let audit = Audit(std::env::temp_dir().join(unique("keyq-audit")));
    let Some(fleet) = Fleet::own(|| audit.flags()).await else { return };
    let create = async |n| {
        fleet.jobs.put(&format!("job-{n}"), json!({"spec": {"n": 0, "echo": true}})).await
    };
    stream::iter(0..OBJECTS).map(create).buffered(8).count().await;

    let (edits, finished) = (Cell::new(0), Cell::new(false));
    let editor = async {
        while !finished.get() {
            let n = edits.get() + 1;
            let name = format!("job-{}", n * 7 % OBJECTS);
            let patch = Patch::Merge(json!({"spec": {"n": n}}));
            if fleet.jobs.patch(&name, &Default::default(), &patch).await.is_ok() {
                edits.set(n);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let more_edits = async || {
        let goal = edits.get() + 50;
        wait_until("more edits are made", async || edits.get() >= goal).await;
    };
    let chaos = async {
        let a = fleet.replica(FLAGS).await;
        let mut b = fleet.replica(FLAGS).await;
        let c = fleet.replica(FLAGS).await;
        balanced(&fleet, &[&a, &b, &c]).await;

        for replica in [&a, &b, &c, &a, &b, &c] {
            replica.proxy.cut();
            more_edits().await;
        }

        has_worked(&b).await;
        b.signal("KILL");
        b.exit().await;
        let mut d = fleet.replica(FLAGS).await;
        balanced(&fleet, &[&a, &c, &d]).await;

        c.signal("STOP");
        balanced(&fleet, &[&a, &d]).await;
        more_edits().await;
        let resumed = SystemTime::now();
        c.signal("CONT");
        c.says("lost the Lease").await;
        balanced(&fleet, &[&a, &c, &d]).await;

        // This one misses edits, a compaction and a restart, so its watch cannot be resumed.
        a.proxy.stall();
        let missed = fleet.jobs.edit("job-0", json!({"spec": {"missed": true}})).await;
        more_edits().await;
        let old = ListParams::default()
            .limit(1)
            .at(&missed.resource_version().unwrap())
            .matching(VersionMatch::Exact);
        fleet.cluster.restart_api_server().await;
        wait_until("history is compacted", async || {
            matches!(fleet.jobs.list(&old).await, Err(kube::Error::Api(gone)) if gone.code == 410)
        })
        .await;
        balanced(&fleet, &[&c, &d]).await;
        a.proxy.cut();
        balanced(&fleet, &[&a, &c, &d]).await;

        let e = fleet.replica(FLAGS).await;
        balanced(&fleet, &[&a, &c, &d, &e]).await;
        has_worked(&d).await;
        // No edit follows this hand-over, so only the new owners' own catching up can converge.
        d.signal("STOP");
        more_edits().await;
        finished.set(true);
        d.signal("KILL");
        d.exit().await;
        has_worked(&e).await;
        ([a, b, c, d, e], resumed)
    };
    let ((), (replicas, resumed)) = tokio::join!(editor, chaos);

    wait_until("every object's status has caught up", async || {
        tokio::time::sleep(Duration::from_secs(2)).await;
        let jobs = fleet.jobs.list(&Default::default()).await.unwrap();
        assert_eq!(jobs.items.len() as u64, OBJECTS);
        jobs.iter().all(|job| job.data["status"]["n"] == job.data["spec"]["n"])
    })
    .await;
    assert!(metric(&replicas[0].address, "keyq_watch_relists_total").await > 0.0);

    let steps = replicas.each_ref().map(Replica::steps);
    let writes = audit.shard_writes();
    let mut starts = 0;
    for (index, (replica, steps)) in replicas.iter().zip(steps).enumerate() {
        let started: Vec<_> = steps.iter().filter(|step| step.what == What::Started).collect();
        assert!(!started.is_empty(), "replica {index} never worked");
        starts += started.len();
        // A Lease cannot fence: the paused replica may have stopped between its check and its
        // start. It has one thread, so that can be true only of its first start after the pause.
        let excused = started.iter().map(|start| start.at).find(|&at| index == 2 && at >= resumed);
        let unlawful: Vec<_> = started
            .into_iter()
            .filter(|start| Some(start.at) != excused)
            .filter(|start| {
                !held(&writes[&shard_of(&start.key, SHARDS)], &replica.identity, start.at)
            })
            .collect();
        assert!(unlawful.is_empty(), "replica {index}: {unlawful:?}");
    }
    println!("{} edits, {starts} starts", edits.get());
}

/// Holding Leases comes first: work begins only after a list.
async fn has_worked(replica: &Replica) {
    wait_until("the replica has begun to work", async || !replica.steps().is_empty()).await;
}

/// Waits until the shards are spread evenly over exactly these replicas.
async fn balanced(fleet: &Fleet, replicas: &[&Replica]) {
    wait_until(&format!("{} replicas share the shards", replicas.len()), async || {
        let Ok(leases) = fleet.leases.list(&Default::default()).await else { return false };
        let shards = leases.into_iter().filter(|lease| lease.name_any().contains("-shard-"));
        let holders: Vec<_> = shards.flat_map(|lease| lease.spec?.holder_identity).collect();
        let share = |replica: &Replica| holders.iter().filter(|&h| *h == replica.identity).count();
        tokio::time::sleep(Duration::from_millis(500)).await;
        replicas.iter().all(|replica| share(replica) * replicas.len() == SHARDS as usize)
    })
    .await;
}

/// Whether the last write before `at` named this holder, and had not run out.
fn held(writes: &BTreeMap<SystemTime, String>, identity: &str, at: SystemTime) -> bool {
    let last = writes.range(..at).next_back();
    last.is_some_and(|(&written, holder)| holder == identity && at < written + DURATION)
}

struct Audit(PathBuf);

impl Audit {
    fn flags(&self) -> String {
        let rule = json!({
            "level": "Request", "verbs": ["create", "update"],
            "resources": [{"group": "coordination.k8s.io"}],
        });
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        std::fs::create_dir(&self.0).unwrap();
        std::fs::write(self.0.join("policy"), policy.to_string()).unwrap();
        let at = self.0.display();
        format!(
            "--audit-policy-file={at}/policy --audit-log-path={at}/log --etcd-compaction-interval=10s"
        )
    }

    /// For each shard, when the API server received each write that it accepted, and the holder.
    fn shard_writes(&self) -> BTreeMap<u64, BTreeMap<SystemTime, String>> {
        let mut writes = BTreeMap::<_, BTreeMap<_, _>>::new();
        let accepted = HashSet::from([Some(200), Some(201)]);
        let log = std::fs::read_to_string(self.0.join("log")).unwrap();
        let lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events: Vec<_> = lines.map(serde_json::from_str::<Value>).collect();
        // The crash may have cut one line short.
        assert!(events.iter().filter(|event| event.is_err()).count() <= 1);
        for event in events.into_iter().flatten() {
            let name = event["objectRef"]["name"].as_str().unwrap_or_default();
            if let Some(shard) = name.strip_prefix("jobs-shard-")
                && accepted.contains(&event["responseStatus"]["code"].as_u64())
            {
                let at = event["requestReceivedTimestamp"].as_str().unwrap();
                let at = at.parse::<Timestamp>().unwrap().into();
                let holder = event["requestObject"]["spec"]["holderIdentity"].as_str();
                let holder = holder.unwrap_or_default().to_owned();
                writes.entry(shard.parse().unwrap()).or_default().insert(at, holder);
            }
        }
        writes
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
