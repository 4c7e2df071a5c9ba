//! Each step of a simulation does what it says, and a pipeline keeps its guarantees under all of them.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use keyq_kube::informer::{Informers, Source};
use keyq_kube::reconcile::tracked;
use keyq_kube::{Action, BoxError, Builtin, Failure, Pipeline, PreReconcile, Request, Watch};
use keyq_testkit::{Fault, Simulation, World};
use kube::Client;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, Patch};
use serde_json::{Value, from_value, json};

/// What each run saw.
type Runs = Arc<Mutex<Vec<String>>>;
type Records = Rc<RefCell<Vec<[String; 2]>>>;

#[derive(Clone, Copy, PartialEq)]
enum Job {
    /// Copies the generation into the status.
    Report,
    /// Writes a new status each time.
    Count,
    /// Makes one child with `generateName`, and records it.
    Spawn {
        tracked: bool,
    },
    Scale,
}

fn kind(group: &str, kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind))
}

async fn reconcile(
    client: Client,
    job: Job,
    request: Request,
    runs: Runs,
) -> Result<Action, Failure> {
    let web: Value = request.object().decode()?;
    let (name, metadata) = (request.object().name(), &web["metadata"]);
    runs.lock().unwrap().push(format!("{} {name}{}", request.cause(), metadata["generation"]));
    let webs =
        Api::<DynamicObject>::default_namespaced_with(client.clone(), &kind("kit.example", "Web"));
    let status = match job {
        Job::Report => json!({"seen": metadata["generation"]}),
        Job::Count => json!({"runs": runs.lock().unwrap().len()}),
        Job::Scale => {
            return Ok(webs.get_subresource("scale", name).await.map(|_| Action::done())?);
        }
        Job::Spawn { .. } if web["status"]["child"].is_string() => return Ok(Action::done()),
        Job::Spawn { .. } => {
            let owner = json!({"apiVersion": web["apiVersion"], "kind": "Web", "name": name, "uid": metadata["uid"]});
            let metadata = json!({"generateName": "map-", "ownerReferences": [owner]});
            let child =
                from_value(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}))?;
            let maps =
                Api::<DynamicObject>::default_namespaced_with(client, &kind("", "ConfigMap"));
            json!({"child": maps.create(&Default::default(), &child).await?.metadata.name})
        }
    };
    webs.patch_status(name, &Default::default(), &Patch::Merge(json!({"status": status}))).await?;
    Ok(Action::done())
}

async fn operator(client: Client, runs: Runs, job: Job, event_aware: bool) -> Result<(), BoxError> {
    let pipeline = Pipeline::builder("webs", Source::kind("kit.example/v1", "Web"))
        .pre_reconcile(
            PreReconcile::new()
                .sentinel(Builtin::GenerationChanged)
                .event_aware(event_aware)
                .enqueue_gate(match job {
                    Job::Report => keyq_kube::Gate::new().sentinels(["generationChanged"]),
                    _ => keyq_kube::Gate::new(),
                }),
        )
        .watch(Watch::new(Source::kind("v1", "ConfigMap")))
        .workers(2)
        .connect(&Informers::new(client.clone()))?;
    let client = if job == (Job::Spawn { tracked: true }) { tracked(client) } else { client };
    pipeline.run(move |request| reconcile(client.clone(), job, request, runs.clone())).await;
    Ok(())
}

fn simulation(job: Job, event_aware: bool) -> Simulation<Runs> {
    let operator = move |client, runs| operator(client, runs, job, event_aware);
    Simulation::new(kind("kit.example", "Web"), json!({"spec": {"n": 0}}), operator)
        .edit("one", json!({"spec": {"n": 1}}))
        .edit("two", json!({"spec": {"n": 2}}))
}

/// Adds a check that keeps the runs of each script, and every version that it left.
fn recorded(simulation: Simulation<Runs>) -> (Simulation<Runs>, Records) {
    let all = Rc::<RefCell<Vec<_>>>::default();
    let kept = all.clone();
    let keep = move |world: &World, runs: &Runs| {
        let versions =
            world.history("Web").chain(world.history("ConfigMap")).map(Value::to_string).collect();
        kept.borrow_mut().push([runs.lock().unwrap().join(", "), versions]);
        Ok(())
    };
    (simulation.at_rest(keep), all)
}

fn panic_of(body: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(body)).unwrap_err().downcast::<String>().unwrap()
}

#[test]
fn each_step_has_its_effect_on_an_event_aware_pipeline() {
    for (script, expected) in [
        ("create a; edit a one; edit a one; edit b one", "create a1, update a2"),
        ("create a; lag primary; edit a one; edit a two", "create a1, update a3, update a3"),
        ("create a; lag others; edit a one; edit a two", "create a1, update a2, update a3"),
        ("create a; lag primary; edit a one; edit a two; relist", "create a1, update a3"),
        (
            "create a; lag primary; edit a one; wait 200s; edit a two",
            "create a1, update a3, update a3",
        ),
        ("slow; create a; edit a one; edit a two", "create a1, update a3, update a3"),
        ("slow; create a; edit a one; answer; edit a two", "create a1, update a2, update a3"),
        ("create a; edit a one; recreate a", "create a1, update a2, create a1"),
        ("create a; edit a one; restart; delete a; restart", "create a1, update a2, create a2"),
        ("fail-write 2; create a; edit a one", "create a1, update a2, retry a2"),
    ] {
        let (simulation, all) = recorded(simulation(Job::Report, true));
        simulation.replay(script);
        assert_eq!(all.take()[0][0], expected, "{script}");
    }
}

#[test]
fn a_pipeline_converges_under_every_fault() {
    for event_aware in [false, true] {
        let behind = |web: &&Value| web["status"]["seen"] != web["metadata"]["generation"];
        simulation(Job::Report, event_aware)
            .at_rest(move |world, _| {
                world.all("Web").find(behind).map_or(Ok(()), |web| Err(web.to_string()))
            })
            .seeds(0..60)
            .run();
    }
}

#[test]
fn a_seed_gives_the_same_run_each_time() {
    let (simulation, all) = recorded(simulation(Job::Spawn { tracked: false }, false).seeds(0..40));
    simulation.run();
    let first = all.take();
    simulation.run();
    first.iter().zip(all.take()).for_each(|(first, second)| assert_eq!(*first, second));
    assert!(first.iter().filter(|run| run[1].contains("map-")).count() > 30);
}

#[test]
fn stale_reads_make_a_second_child_unless_the_client_is_tracked() {
    let spawner = |tracked| {
        let faults = [Fault::Deletions, Fault::FailedWrites, Fault::LostReplies, Fault::Restarts];
        faults
            .into_iter()
            .fold(simulation(Job::Spawn { tracked }, false), Simulation::without)
            .always(|world, _| match world.all("ConfigMap").count() > world.all("Web").count() {
                true => Err("a second child".into()),
                false => Ok(()),
            })
    };
    let finding = spawner(false).find().unwrap();
    let script = finding.script().unwrap();
    assert!(script.split(';').count() <= 3, "{finding}");
    assert_eq!(panic_of(|| spawner(false).replay(script)), finding.to_string());
    spawner(true).replay(script);
    spawner(true).replay("lag primary; create a; wait 10s; relist");

    // It makes children for as long as its cache lags, which is not for ever.
    simulation(Job::Spawn { tracked: false }, false).replay("lag primary; create a; restart");

    // Tracking cannot help with a write that got no reply, but a refused one makes nothing.
    spawner(true).replay("fail-write 1; create a");
    let report = panic_of(|| spawner(true).replay("lose-reply 1; create a"));
    assert!(
        report.contains("  create a\n      POST configmaps: done, but the reply is lost\n"),
        "{report}"
    );
}

#[test]
fn what_is_wrong_with_an_operator_or_a_script_is_named() {
    let web = || kind("kit.example", "Web");
    let ends = Simulation::new(web(), json!({}), async |_, _: Runs| Err::<(), _>("no config"));
    let panics = simulation(Job::Report, false)
        .at_rest(|world, _| Ok(_ = world.get("Web", "c").expect("no c")));
    for (simulation, script, words) in [
        (simulation(Job::Count, false), "create a", "never comes to rest"),
        (
            simulation(Job::Scale, false),
            "create a",
            "GET webs/a/scale: the server in memory has no subresource",
        ),
        (ends, "", "the operator ended, with Err(\"no config\")"),
        (panics, "", "a check panicked: no c"),
        (simulation(Job::Report, false), "create a;\n wait 5", "step 2, \"wait 5\", is none of"),
        (simulation(Job::Report, false), "edit a three", "no edit called \"three\""),
    ] {
        let report = panic_of(|| simulation.replay(script));
        assert!(report.contains(words), "{report}");
    }
}

#[test]
fn a_given_object_is_there_from_the_start_and_any_bytes_are_a_script() {
    let secret = json!({"metadata": {"name": "key", "namespace": "vault"}});
    let simulation =
        simulation(Job::Report, false).given(kind("", "Secret"), secret).always(|world, _| {
            world
                .get("Secret", "key")
                .filter(|it| it["metadata"]["namespace"] == "vault")
                .map(drop)
                .ok_or("no key".into())
        });
    [&b""[..], b"\xff", &[255; 99], &[0; 99]].into_iter().for_each(|bytes| simulation.fuzz(bytes));
    let report = panic_of(|| {
        simulation
            .at_rest(|world, _| world.get("Web", "a").map_or(Ok(()), |_| Err("made".into())))
            .fuzz(&[0; 9])
    });
    assert!(report.ends_with(".replay(\"create a\")"), "{report}");
}
