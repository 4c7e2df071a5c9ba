//! The operators under `examples/`.

use std::fs;

use futures::future::join_all;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Service;
use keyq_testkit::{Cluster, wait_until};
use serde_json::{Value, json};

use super::{KEYQ, World, absent, example, find, present, ready, scratch, until};

const TARGET: &str = "orkestra.orkspace.io/serve-target";

#[tokio::test]
async fn a_declarative_operator_creates_repairs_reports_rests_and_cleans_up() {
    // Its own server, whose audit log shows even the writes that change nothing.
    let folder = scratch();
    let (policy, log) = (folder.join("policy.json"), folder.join("audit.log"));
    let rule = json!({"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]});
    let rules = json!({
        "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseComplete"], "rules": [rule],
    });
    fs::write(&policy, rules.to_string()).unwrap();
    let flags =
        format!("--audit-policy-file={} --audit-log-path={}", policy.display(), log.display());
    let Some(cluster) = Cluster::own(&flags).await else { return };
    let writes = || {
        let lines = fs::read_to_string(&log).unwrap();
        let is_keyqs =
            |line: &&str| line.contains("fieldManager=keyq") || line.contains(r#""verb":"delete""#);
        lines.lines().filter(is_keyqs).count()
    };

    let mut world = World::of_example(cluster, "declarative", "App").await;
    world.start(KEYQ);
    let (deployments, services) = (world.api::<Deployment>(), world.api::<Service>());
    let pod_count = async |world: &World, name: &str, count: i64| {
        until(&world.owners, name, "counts its pods", |app| app["status"]["podCount"] == count)
            .await;
        world.ready(name, "Reconciled").await
    };
    for name in ["plain", "eager"] {
        let (deployment, service) = (&format!("{name}-deployment"), &format!("{name}-service"));
        let app = pod_count(&world, name, 2).await;
        assert_eq!(ready(&app)["status"], "True");
        let (made, served) =
            (present(&deployments, deployment).await, present(&services, service).await);
        assert_eq!(made["metadata"]["ownerReferences"][0]["uid"], app["metadata"]["uid"]);
        assert_eq!(made["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"], name);
        assert_eq!(app["status"]["address"], served["spec"]["clusterIP"]);
        for (key, value) in served["spec"]["selector"].as_object().unwrap() {
            assert_eq!(&made["spec"]["template"]["metadata"]["labels"][key], value);
        }

        deployments.edit(deployment, json!({"spec": {"replicas": 5}})).await;
        until(&deployments, deployment, "is repaired", |d| d["spec"]["replicas"] == 2).await;
        services.edit(service, json!({"spec": {"selector": {"stray": "key"}}})).await;
        until(&services, service, "is repaired", |s| {
            s["spec"]["selector"] == served["spec"]["selector"]
        })
        .await;
        services.remove(service).await;
        let again = until(&services, service, "is back", |s| {
            s["metadata"]["uid"] != served["metadata"]["uid"]
        })
        .await;

        world.owners.edit(name, json!({"spec": {"replicas": 6}})).await;
        until(&deployments, deployment, "has grown", |d| d["status"]["replicas"] == 6).await;
        let later = pod_count(&world, name, 6).await;
        assert_eq!(later["status"]["address"], again["spec"]["clusterIP"]);
        assert_eq!(ready(&later)["lastTransitionTime"], ready(&app)["lastTransitionTime"]);
    }

    // Runs that find nothing to do, each caused by a label that no template reads.
    let mut round = 0;
    let mut nudge = async |world: &World| {
        for name in ["plain", "eager"] {
            let before = world.count("reconciled", name);
            round += 1;
            world
                .owners
                .edit(name, json!({"metadata": {"labels": {"round": round.to_string()}}}))
                .await;
            wait_until("it has run again", async || world.count("reconciled", name) > before).await;
        }
    };
    nudge(&world).await;
    let at_rest = writes();
    assert!(at_rest > 10, "the audit log shows keyq's writes");
    for restart in [false, false, true, false] {
        if restart {
            world.start(KEYQ);
            let listed = |name: &&str| world.count("reconciled", name) > 0;
            wait_until("its first list has run", async || ["plain", "eager"].iter().all(listed))
                .await;
        }
        nudge(&world).await;
    }
    assert_eq!(writes(), at_rest);
    assert!(world.printed().iter().any(|line| line["eventId"].as_u64() > Some(0)));

    for name in ["plain", "eager"] {
        assert_eq!(
            present(&world.owners, name).await["metadata"]["finalizers"].as_array().unwrap().len(),
            1
        );
        world.owners.remove(name).await;
        absent(&world.owners, name).await;
    }
    for name in ["plain", "eager"] {
        absent(&deployments, &format!("{name}-deployment")).await;
        absent(&services, &format!("{name}-service")).await;
    }
    fs::remove_dir_all(folder).unwrap();
}

async fn three_models() -> Option<World> {
    let mut world = World::of_example(Cluster::shared().await?, "three-models", "Greeting").await;
    world.start(example("three_models"));
    Some(world)
}

#[tokio::test]
async fn one_kind_is_served_by_all_three_models_through_targets() {
    let Some(world) = three_models().await else { return };
    let declarative = world.ready("first", "Reconciled").await;
    assert_eq!(declarative["status"]["text"], "Hello, templates");
    assert_eq!(declarative["status"]["length"], Value::Null);

    let hybrid = world.ready("second", "Reconciled").await;
    assert_eq!(
        (&hybrid["status"]["text"], &hybrid["status"]["length"]),
        (&json!("Hello, hook"), &json!(11))
    );

    let by_hand =
        until(&world.owners, "third", "has a status", |third| third["status"].is_object()).await;
    assert_eq!(by_hand["status"], json!({"text": "Ahoy, constructor"}));
    assert_eq!(find(&world.maps(), "third-configmap").await, None);

    world.owners.edit("third", json!({"metadata": {"annotations": {TARGET: "unknown"}}})).await;
    assert_eq!(world.ready("third", "Reconciled").await["status"]["text"], "Hello, constructor");
}

#[tokio::test]
async fn a_hook_that_fails_says_why_in_the_ready_condition_and_an_event() {
    let Some(world) = three_models().await else { return };
    world.owners.edit("second", json!({"spec": {"who": "x".repeat(50)}})).await;
    let cause = "the greeting has 57 bytes, and 40 are allowed";
    assert_eq!(ready(&world.ready("second", "HookFailed").await)["message"], cause);
    assert_eq!(world.events("second").await[0]["message"], cause);
}

#[tokio::test]
async fn a_hook_can_run_before_the_children() {
    let Some(mut world) = World::new().await else { return };
    world.configure(
        "operatorBox: {onReconcile: {configMaps: [{}]},
            reconciler: {hooks: {function: measure, runHooksFirst: true, args: {longest: 9}}}}",
    );
    world.start(example("three_models"));
    world.owners.put("a", json!({})).await;
    let failed = world.ready("a", "HookFailed").await;
    assert!(ready(&failed)["message"].as_str().unwrap().contains("\"a-configmap\" not found"));
    assert_eq!(find(&world.maps(), "a-configmap").await, None);
}

#[tokio::test]
async fn a_constructor_does_not_strand_the_finalizer_that_another_target_added() {
    let Some(mut world) = World::new().await else { return };
    world.configure(
        "operatorBox: {finalizers: [a.example/b]}, serve: {target: {own: {operatorBox:
            {reconciler: {default: false, constructor: {function: greeter, args: {word: Hi}}}}}}}",
    );
    world.start(example("three_models"));
    world.owners.put("a", json!({})).await;
    assert_eq!(
        world.ready("a", "Reconciled").await["metadata"]["finalizers"],
        json!(["a.example/b"])
    );
    world.owners.edit("a", json!({"metadata": {"annotations": {TARGET: "own"}}})).await;
    world.owners.remove("a").await;
    absent(&world.owners, "a").await;
}

#[tokio::test]
async fn a_constructor_that_refuses_its_args_stops_the_program() {
    let Some(world) = World::new().await else { return };
    world
        .configure("operatorBox: {reconciler: {default: false, constructor: {function: greeter}}}");
    let mut command = world.cluster.command(example("three_models"));
    let output = command.arg("run").arg(world.folder.join("config.yaml")).output().unwrap();
    let error = String::from_utf8_lossy(&output.stderr);
    assert!(
        error.contains("the constructor `greeter` (line 1) failed: missing field `word`"),
        "{error}"
    );
    assert_eq!(output.status.code(), Some(1));
}

#[tokio::test]
async fn an_audit_operator_records_a_thousand_quick_changes_once_each_and_in_order() {
    let Some(cluster) = Cluster::shared().await else { return };
    let mut world = World::of_example(cluster, "audit", "Task").await;
    let config = include_str!("../../../../examples/audit/hook.yaml");
    fs::write(world.folder.join("config.yaml"), config).unwrap();
    world.start(example("audit"));
    world.ready("backup", "Reconciled").await;

    // Each Task is created, changed and deleted without a pause for the operator.
    let names: Vec<_> = (0..50).map(|n| format!("task-{n}")).collect();
    let phase = |step: usize| if step == 0 { String::new() } else { format!("step-{step}") };
    join_all(names.iter().map(async |name| {
        world.owners.put(name, json!({})).await;
        for step in 1..=20 {
            world.owners.edit_status(name, json!({"phase": phase(step)})).await;
        }
        world.owners.remove(name).await;
    }))
    .await;

    let deleted = || world.printed().iter().filter(|line| line["deleted"] == true).count();
    wait_until("every deletion is recorded", async || deleted() >= names.len()).await;
    let printed = world.printed();
    for name in &names {
        let task = format!("{}/{name}", world.namespace);
        let changes =
            (0..20).map(|step| json!({"task": task, "from": phase(step), "to": phase(step + 1)}));
        let wanted: Vec<_> = changes.chain([json!({"task": task, "deleted": true})]).collect();
        let recorded: Vec<_> =
            printed.iter().filter(|line| line["task"] == task).cloned().collect();
        assert_eq!(recorded, wanted);
    }
}
