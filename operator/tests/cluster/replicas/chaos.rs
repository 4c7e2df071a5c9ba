//! 2,000 objects under steady edits and three sharded replicas, while everything goes wrong.
//!
//! Each replica runs a controller in Rust for the Jobs, and two in YAML that give a Site a Secret
//! once its spec asks for one. No Site ever stops asking, so no Secret may ever be deleted.
//!
//! One kind of Site is sharded, and the other has a leader. Only a standby keeps whole the objects
//! that it does not work on, so only there can a takeover find an owner that is whole but stale.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use futures::{StreamExt, stream};
use k8s_openapi::api::core::v1::Secret;
use keyq_testkit::{Call, refusal, wait_until};
use kube::api::{ListParams, Patch, VersionMatch};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::audit::{Audit, held};
use super::replica::{ELECTED, Fleet, Replica, What, shard_of};
use crate::operator::config;
use crate::scrape::metric;

const OBJECTS: u64 = 2000;
/// Of each kind.
const SITES: usize = 30;
const SHARDS: u64 = 12;
const FLAGS: &str = "--shards 12 --lease-duration 9s --workers 8 --request-timeout 3s";
const DURATION: Duration = Duration::from_secs(9);

#[tokio::test]
async fn every_object_converges_under_a_lease_and_keeps_its_child_whatever_goes_wrong() {
    let audit = Audit::new();
    let Some(fleet) = Fleet::own(|| audit.flags()).await else { return };
    let create = async |n| {
        fleet.jobs.put(&format!("job-{n}"), json!({"spec": {"n": 0, "echo": true}})).await
    };
    stream::iter(0..OBJECTS).map(create).buffered(8).count().await;

    let when = json!([{"field": "spec.tls", "equals": true}]);
    let secret = json!({"name": "{{ .metadata.name }}", "data": {"key": "k"}, "when": when});
    let install = async |group| {
        let kind = fleet.cluster.install_crd("Site").await;
        let sites = fleet.cluster.api(&fleet.namespace, &kind);
        for n in 0..SITES {
            sites.put(&format!("{group}-{n}"), json!({"spec": {"tls": false}})).await;
        }
        let children = json!({"onReconcile": {"secrets": [secret]}});
        (group, sites, config(&kind, &fleet.namespace, children))
    };
    let kinds = [install("sharded").await, install("elected").await];
    let flags = format!("{FLAGS} --config {} --elected {}", kinds[0].2.path(), kinds[1].2.path());
    let secrets = Api::<Secret>::namespaced(fleet.cluster.client(), &fleet.namespace);
    let secrets = async |group: &str| {
        let all = secrets.list(&Default::default()).await.unwrap();
        all.iter().filter(|secret| secret.name_any().starts_with(group)).count()
    };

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
        let mut b = fleet.replica(&flags).await;
        wait_until("b leads", async || !fleet.holder(ELECTED).await.is_empty()).await;
        let first_leader = fleet.holder(ELECTED).await;
        let a = fleet.replica(&flags).await;
        let c = fleet.replica(&flags).await;
        balanced(&fleet, &[&a, &b, &c]).await;

        for replica in [&a, &b, &c, &a, &b, &c] {
            replica.proxy.cut();
            more_edits().await;
        }

        // More of them than it has workers, so it must have given some up.
        let hung = a.proxy.hang(|call| call.is_write() && call.names("status"));
        wait_until("writes hang, and time out", async || hung.hits() > 12).await;
        drop(hung);

        // These two take over from `b` while they see its Secrets, but not the edits that asked for them.
        has_worked(&b).await;
        let of_primaries = |call: &Call| call.is_watch() && !call.names("secrets");
        let lagging = [&a, &c].map(|replica| replica.proxy.hold(of_primaries));
        for (group, sites, _) in &kinds {
            for n in 0..SITES {
                sites.edit(&format!("{group}-{n}"), json!({"spec": {"tls": true}})).await;
            }
            wait_until("b has made Secrets", async || secrets(group).await > 0).await;
        }
        more_edits().await;
        b.signal("KILL");
        b.exit().await;
        balanced(&fleet, &[&a, &c]).await;
        wait_until("another leads", async || fleet.holder(ELECTED).await != first_leader).await;
        more_edits().await;
        drop(lagging);
        let _slow = c.proxy.lag(Duration::from_millis(300), Call::is_watch);
        let mut d = fleet.replica(&flags).await;
        balanced(&fleet, &[&a, &c, &d]).await;

        c.signal("STOP");
        balanced(&fleet, &[&a, &d]).await;
        more_edits().await;
        // It wakes to a backlog of edits, and only its own clock can tell it that its Leases are gone.
        let no_leases = c.proxy.answer(refusal(503, "not now"), |call| call.names("leases"));
        let resumed = SystemTime::now();
        c.signal("CONT");
        more_edits().await;
        drop(no_leases);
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

        let e = fleet.replica(&flags).await;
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
    wait_until("every Site has its Secret", async || secrets("").await == 2 * SITES).await;
    assert!(metric(&replicas[0].address, "keyq_watch_relists_total").await > 0.0);

    let steps = replicas.each_ref().map(Replica::steps);
    let writes = audit.shard_writes();
    let (mut starts, mut unlawful) = (Vec::new(), Vec::new());
    for (index, (replica, steps)) in replicas.iter().zip(steps).enumerate() {
        let started: Vec<_> = steps.iter().filter(|step| step.what == What::Started).collect();
        assert!(!started.is_empty(), "replica {index} never worked");
        // A Lease cannot fence: the paused replica may have stopped between its check and its
        // start. It has one thread, so that can be true only of its first start after the pause.
        let excused = started.iter().map(|start| start.at).find(|&at| index == 2 && at >= resumed);
        for start in started.into_iter().filter(|start| Some(start.at) != excused) {
            let writes = &writes[&shard_of(&start.key, SHARDS)];
            if !held(writes, &replica.identity, start.at, DURATION) {
                unlawful.push((index, start.clone()));
            }
            starts.push(start.clone());
        }
    }
    let deleted = audit.deleted_secrets();
    assert!(
        deleted.is_empty() && unlawful.is_empty(),
        "{} wanted children were deleted, and {} starts had no Lease: {deleted:?}, {unlawful:?}",
        deleted.len(),
        unlawful.len(),
    );
    starts.sort_by_key(|start| start.at);
    let mut seen = HashMap::new();
    for start in &starts {
        let before = seen.insert(&start.key, start.n).unwrap_or(0);
        assert!(before <= start.n, "{start:?} went back in time from {before}");
    }
    println!("{} edits, {} starts", edits.get(), starts.len());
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
