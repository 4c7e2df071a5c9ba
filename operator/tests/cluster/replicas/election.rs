//! One leader at a time, among keyq replicas and beside client-go.

use std::time::{Duration, SystemTime};

use k8s_openapi::api::coordination::v1::Lease;
use keyq_testkit::wait_until;
use kube::api::Patch;
use serde_json::json;

use super::replica::{Fleet, LEASE, What::*};
use crate::process::Process;
use crate::scrape::{get, metric};

#[tokio::test]
async fn what_changes_while_a_replica_stands_by_is_reconciled_once_it_leads() {
    let Some(fleet) = Fleet::shared().await else { return };
    fleet.jobs.put("x", json!({"spec": {"n": 1}})).await;
    let mut leader = fleet.replica("").await;
    leader.step(Finished, "x", 1).await;
    let standby = fleet.replica("").await;
    // Its cache is warm, and it is ready, or a rolling upgrade could never replace the leader.
    wait_until("it is ready", async || get(&standby.address, "/readyz").await.0 == 200).await;
    assert_eq!(metric(&standby.address, "keyq_cache_objects").await, 1.0);
    assert_eq!(metric(&standby.address, "leader_election_master_status").await, 0.0);
    assert_eq!(metric(&leader.address, "leader_election_master_status").await, 1.0);

    leader.signal("KILL");
    leader.exit().await;
    fleet.jobs.edit("x", json!({"spec": {"n": 2}})).await;
    let last_renewal = SystemTime::from(fleet.lease(LEASE).await.renew_time.unwrap().0);
    let start = standby.step(Started, "x", 2).await;
    assert!(start.at >= last_renewal + Duration::from_secs(15));
    assert_eq!(standby.count(Started, "x"), 1);
    assert_eq!(metric(&standby.address, "keyq_watch_relists_total").await, 0.0);
    assert_eq!(fleet.lease(LEASE).await.lease_transitions, Some(1));
}

#[tokio::test]
async fn work_stops_before_the_lease_runs_out_when_renewals_fail_and_resumes_after() {
    let Some(fleet) = Fleet::shared().await else { return };
    fleet.jobs.put("x", json!({"spec": {"n": 1, "hold": true}})).await;
    let replica = fleet.replica("").await;
    replica.step(Started, "x", 1).await;

    replica.proxy.stall();
    let cancelled = replica.step(Cancelled, "x", 1).await;
    let last_renewal = SystemTime::from(fleet.lease(LEASE).await.renew_time.unwrap().0);
    assert!(cancelled.at < last_renewal + Duration::from_secs(15));
    replica.says("could not be renewed in time").await;
    assert_eq!(replica.count(Started, "x"), 1);

    fleet.jobs.edit("x", json!({"spec": {"n": 2, "hold": false}})).await;
    replica.proxy.cut();
    replica.step(Finished, "x", 2).await;
}

#[tokio::test]
async fn a_leader_rides_out_an_edit_to_its_lease_but_yields_to_a_new_holder() {
    let Some(fleet) = Fleet::shared().await else { return };
    fleet.jobs.put("x", json!({"spec": {"n": 1, "hold": true}})).await;
    let replica = fleet.replica("").await;
    replica.step(Started, "x", 1).await;
    let edit = async |patch| {
        fleet.leases.patch(LEASE, &Default::default(), &Patch::Merge(patch)).await.unwrap()
    };

    let edited = edit(json!({"metadata": {"labels": {"team": "shop"}}})).await;
    let before = edited.spec.unwrap().renew_time;
    wait_until("it renews", async || fleet.lease(LEASE).await.renew_time != before).await;
    assert_eq!(fleet.leases.get(LEASE).await.unwrap().metadata.labels, edited.metadata.labels);
    assert_eq!(replica.count(Cancelled, "x"), 0);

    edit(json!({"spec": {"holderIdentity": "usurper", "leaseDurationSeconds": 3600}})).await;
    replica.step(Cancelled, "x", 1).await;
    replica.says("somebody else took").await;
    assert_eq!(fleet.holder(LEASE).await, "usurper");
}

#[tokio::test]
async fn a_deposed_leader_is_ready_however_many_reconciles_that_cut_off() {
    let Some(fleet) = Fleet::shared().await else { return };
    for n in 0..6 {
        fleet.jobs.put(&format!("job-{n}"), json!({"spec": {"n": 1, "hold": true}})).await;
    }
    let replica = fleet.replica("--workers 6").await;
    wait_until("all are running", async || replica.steps().len() == 6).await;
    let usurp = json!({"spec": {"holderIdentity": "usurper", "leaseDurationSeconds": 3600}});
    fleet.leases.patch(LEASE, &Default::default(), &Patch::Merge(usurp)).await.unwrap();
    let errors =
        async || metric(&replica.address, "controller_runtime_reconcile_errors_total").await;
    wait_until("all are cut off", async || errors().await == 6.0).await;
    wait_until("it is ready", async || get(&replica.address, "/readyz").await.0 == 200).await;
}

/// kube-controller-manager elects its leader with client-go's `leaderelection` package.
fn client_go(fleet: &Fleet) -> Process {
    let kubeconfig = fleet.cluster.kubeconfig();
    let mut command = fleet.cluster.command(kubeconfig.with_file_name("kube-controller-manager"));
    command.arg("--kubeconfig").arg(kubeconfig);
    command.args(["--secure-port=0", "--controllers=ttl", "--leader-elect-resource-name", LEASE]);
    Process::spawn(command.args(["--leader-elect-resource-namespace", &fleet.namespace]))
}

/// Waits out a whole Lease duration and more, in which a rival must not take over.
async fn stays_the_holder(fleet: &Fleet) {
    let first = fleet.lease(LEASE).await;
    let enough = first.renew_time.unwrap().0 + Duration::from_secs(20);
    wait_until("the Lease has been renewed for 20 s", async || {
        let lease = fleet.lease(LEASE).await;
        assert_eq!(lease.holder_identity, first.holder_identity);
        lease.renew_time.unwrap().0 > enough
    })
    .await;
}

#[tokio::test]
async fn client_go_waits_while_keyq_leads_and_takes_the_lease_that_it_releases() {
    let Some(fleet) = Fleet::shared().await else { return };
    let mut replica = fleet.replica("").await;
    replica.says("took the Lease").await;
    let rival = client_go(&fleet);
    rival.says("to acquire leader lease").await;
    stays_the_holder(&fleet).await;
    assert_eq!(fleet.holder(LEASE).await, replica.identity);

    replica.signal("TERM");
    assert!(replica.exit().await.success());
    assert_ne!(fleet.holder(LEASE).await, replica.identity);
    rival.says("uccessfully acquired lease").await;
    assert_eq!(fleet.lease(LEASE).await.lease_transitions, Some(1));
}

#[tokio::test]
async fn keyq_waits_while_client_go_leads_and_takes_over_when_it_dies() {
    let Some(fleet) = Fleet::shared().await else { return };
    fleet.jobs.put("x", json!({"spec": {"n": 1}})).await;
    let rival = client_go(&fleet);
    rival.says("uccessfully acquired lease").await;
    let replica = fleet.replica("").await;
    stays_the_holder(&fleet).await;
    assert_eq!(replica.count(Started, "x"), 0);

    drop(rival);
    replica.step(Finished, "x", 1).await;
    assert_eq!(fleet.holder(LEASE).await, replica.identity);
}

#[tokio::test]
async fn a_lease_written_by_the_first_release_is_honoured_and_then_taken_over() {
    let Some(fleet) = Fleet::shared().await else { return };
    let fixture: Lease = serde_json::from_str(include_str!("../../fixtures/lease.json")).unwrap();
    let name = fixture.metadata.name.clone().unwrap();
    let created = SystemTime::now();
    fleet.leases.create(&Default::default(), &fixture).await.unwrap();

    let replica = fleet.replica("--shards 4").await;
    wait_until("it is taken", async || fleet.holder(&name).await == replica.identity).await;
    let taken = fleet.leases.get(&name).await.unwrap();
    assert_eq!(taken.metadata.labels, fixture.metadata.labels);
    let acquired = SystemTime::from(taken.spec.unwrap().acquire_time.unwrap().0);
    assert!(acquired >= created + Duration::from_secs(15));
}

#[tokio::test]
async fn a_reconciler_that_blocks_every_thread_takes_neither_the_lease_nor_the_health_route() {
    let Some(fleet) = Fleet::shared().await else { return };
    fleet.jobs.put("x", json!({"spec": {"n": 1, "block": true}})).await;
    let replica = fleet.replica("").await;
    replica.step(Started, "x", 1).await;
    for _ in 0..2 {
        let before = fleet.lease(LEASE).await.renew_time;
        wait_until("it renews", async || fleet.lease(LEASE).await.renew_time != before).await;
    }
    assert_eq!(get(&replica.address, "/healthz").await.0, 200);
}
