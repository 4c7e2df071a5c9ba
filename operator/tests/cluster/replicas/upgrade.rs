//! A rolling upgrade and its rollback, in which old and new replicas share Leases.
//!
//! With `KEYQ_RELEASED` set to a `keyq` binary of the last release, that is the old replica.
//! Otherwise, since building one takes minutes, it is a script of the stored format at version 1
//! that shares no code with keyq.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use keyq_testkit::{wait_for, wait_until};
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::replica::{Fleet, Replica, What::Started, shard_of};
use crate::operator::{Scratch, config};
use crate::process::{Process, json_line};

const SHARDS: u64 = 4;

#[tokio::test]
async fn old_and_new_replicas_divide_the_objects_in_an_upgrade_and_in_its_rollback() {
    let Some(fleet) = Fleet::shared().await else { return };
    let names: Vec<_> = (0..24).map(|n| format!("job-{n}")).collect();
    for name in &names {
        fleet.jobs.put(name, json!({"spec": {"n": 0}})).await;
    }
    let keys_in = |shards: &BTreeSet<u64>| -> BTreeSet<_> {
        let keys = names.iter().map(|name| format!("{}/{name}", fleet.namespace));
        keys.filter(|key| shards.contains(&shard_of(key, SHARDS))).collect()
    };
    // Each object is edited once, and exactly the holder of its shard must reconcile that.
    let divide = async |old: &Old, new: &Replica, n: u64| {
        let (olds, news) =
            (holds(&fleet, &old.identity, 2).await, holds(&fleet, &new.identity, 2).await);
        let binary = if let Kind::Binary(process, _) = &old.kind { Some(process) } else { None };
        let before = binary.map(|process| (process, process.out().len()));
        for name in &names {
            fleet.jobs.edit(name, json!({"spec": {"n": n}})).await;
        }
        let started = || {
            let steps = new.steps().into_iter().filter(|step| step.what == Started && step.n == n);
            steps.map(|step| step.key).collect::<BTreeSet<_>>()
        };
        wait_until("the new one has worked", async || started().is_superset(&keys_in(&news))).await;
        if let Some((process, before)) = before {
            let done = || reconciled(process, before);
            wait_until("the old one has worked", async || done().is_superset(&keys_in(&olds)))
                .await;
            assert_eq!(done(), keys_in(&olds));
        }
        assert_eq!(started(), keys_in(&news));
    };

    let old = Old::start(&fleet).await;
    holds(&fleet, &old.identity, 4).await;
    let mut new = fleet.replica("--shards 4").await;
    divide(&old, &new, 1).await;
    old.stop().await;
    holds(&fleet, &new.identity, 4).await;

    let old = Old::start(&fleet).await;
    divide(&old, &new, 2).await;
    new.signal("TERM");
    new.exit().await;
    holds(&fleet, &old.identity, 4).await;
    assert!(!new.log().iter().any(|line| line.contains("lost the Lease")));
    old.stop().await;
}

/// Waits until `identity` holds `count` shards, and gives them.
async fn holds(fleet: &Fleet, identity: &str, count: usize) -> BTreeSet<u64> {
    wait_for(&format!("{identity} holds {count} shards"), async || {
        let mut held = BTreeSet::new();
        for shard in 0..SHARDS {
            if fleet.holder(&format!("jobs-shard-{shard}")).await == identity {
                held.insert(shard);
            }
        }
        (held.len() == count).then_some(held)
    })
    .await
}

/// The keys that a `keyq run` has reconciled, after its first `skipped` lines.
fn reconciled(process: &Process, skipped: usize) -> BTreeSet<String> {
    let lines = process.out().into_iter().skip(skipped).map(|line| json_line::<Value>(&line));
    let lines = lines.filter(|line| line["outcome"] == "reconciled");
    lines.map(|line| line["key"].as_str().unwrap().to_owned()).collect()
}

struct Old {
    identity: String,
    kind: Kind,
}

enum Kind {
    Binary(Process, Scratch),
    Script(CancellationToken, JoinHandle<()>),
}

impl Old {
    async fn start(fleet: &Fleet) -> Self {
        let Some(binary) = std::env::var_os("KEYQ_RELEASED") else {
            let stop = CancellationToken::new();
            let task = tokio::spawn(version_1(fleet.leases.clone(), stop.clone()));
            return Self { identity: SCRIPT.into(), kind: Kind::Script(stop, task) };
        };
        let config = config(&fleet.resource, &fleet.namespace, json!({}));
        let lease = format!("--lease={}/jobs", fleet.namespace);
        let flags = ["run", config.path(), &lease, "--shards=4", "-ojson", "--log-format=json"];
        let process =
            Process::spawn(fleet.cluster.command(binary).args(flags).env_remove("RUST_LOG"));
        let identity = process.field("standing by", "identity").await;
        Self { identity, kind: Kind::Binary(process, config) }
    }

    async fn stop(self) {
        match self.kind {
            Kind::Binary(mut process, _config) => {
                process.signal("TERM");
                assert!(process.exit().await.success());
                assert!(!process.log().iter().any(|line| line.contains("lost the Lease")));
            }
            Kind::Script(stop, task) => {
                stop.cancel();
                task.await.unwrap();
            }
        }
    }
}

const SCRIPT: &str = "jobs-6f7d9c5b8-x2kqp_5d1c0b7e9a3f4426";

/// Keeps its share of the shards by the released rules. It sees another replica only if that one's
/// Leases have the released names and labels, and fails if a shard is taken from it.
async fn version_1(api: Api<Lease>, stop: CancellationToken) {
    const OWN: &str = "jobs-replica-0123456789abcdef";
    let stored: Lease = serde_json::from_str(include_str!("../../fixtures/lease.json")).unwrap();
    let holder = |lease: &Lease| lease.spec.clone().unwrap().holder_identity.unwrap_or_default();
    let mut held = BTreeSet::new();
    loop {
        let stopping = stop.is_cancelled();
        let group = api.list(&ListParams::default().labels("keyq.dev/group=jobs")).await.unwrap();
        let group: BTreeMap<_, _> = group.into_iter().map(|one| (one.name_any(), one)).collect();
        assert!(group.values().all(|lease| lease.labels()["keyq.dev/shards"] == "4"));
        let write = async |name: &str, holder: &str, seconds| {
            let mut lease = group.get(name).unwrap_or(&stored).clone();
            lease.metadata.name = Some(name.into());
            let spec = lease.spec.as_mut().unwrap();
            (spec.holder_identity, spec.lease_duration_seconds) =
                (Some(holder.into()), Some(seconds));
            spec.renew_time = Some(MicroTime(Timestamp::now()));
            match group.contains_key(name) {
                true => api.replace(name, &Default::default(), &lease).await.is_ok(),
                false => api.create(&Default::default(), &lease).await.is_ok(),
            }
        };
        assert!(write(OWN, SCRIPT, 15).await);
        let others = group.keys().filter(|name| name.starts_with("jobs-replica-") && *name != OWN);
        let share = if stopping { 0 } else { SHARDS as usize / (others.count() + 1) };
        for name in (0..SHARDS).map(|shard| format!("jobs-shard-{shard}")) {
            let now = group.get(&name).map(holder).unwrap_or_default();
            if held.contains(&name) {
                assert_eq!(now, SCRIPT, "{name} was taken from a live holder");
                let keeps = held.len() <= share;
                assert!(if keeps {
                    write(&name, SCRIPT, 15).await
                } else {
                    write(&name, "", 1).await
                });
                held.retain(|one| keeps || *one != name);
            } else if now.is_empty() && held.len() < share && write(&name, SCRIPT, 15).await {
                held.insert(name);
            }
        }
        if stopping {
            api.delete(OWN, &Default::default()).await.unwrap();
            return;
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
}
