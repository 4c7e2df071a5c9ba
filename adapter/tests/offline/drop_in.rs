//! The drop-in's behaviour, on a paused clock.

use std::{
    cell::Cell,
    io,
    pin::{Pin, pin},
    rc::Rc,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{Stream, StreamExt, channel::mpsc, future::ready, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use keyq_kube::{
    Behaviour, Builtin, Facts, Gate, PreReconcile, Shed,
    informer::Index,
    runtime::{
        Config, Controller, WatchStreamExt, applier,
        controller::{Action, Error, current_request},
        reflector::{self, ObjectRef},
        utils::Backoff,
        watcher,
    },
};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use crate::informer::stand_in::{Open, StandIn, web};

type Outcome = io::Result<Action>;
type Results = tokio::sync::mpsc::UnboundedReceiver<String>;

const SECOND: Duration = Duration::from_secs(1);
const DONE: Action = Action::await_change();

fn controller() -> (StandIn, Client, Controller<ConfigMap>) {
    let (server, client) = StandIn::new();
    (
        server,
        client.clone(),
        Controller::new(Api::namespaced(client, "shop"), watcher::Config::default()),
    )
}

fn map(name: &str, version: u64) -> ConfigMap {
    serde_json::from_value(web(name, "1", version)).unwrap()
}

fn line(
    result: Result<(ObjectRef<ConfigMap>, Action), Error<io::Error, watcher::Error>>,
) -> String {
    match result {
        Ok((object, _)) => object.name,
        Err(Error::ReconcilerFailed(error, object)) => format!("{} failed: {error}", object.name),
        Err(Error::ObjectNotFound(object)) => format!("{} not found", object.name),
        Err(error) => error.to_string(),
    }
}

/// Runs it in a task. The error policy asks for a retry after a minute, unless the error says `final`.
fn start<F>(
    controller: Controller<ConfigMap>,
    mut reconcile: impl FnMut(Arc<ConfigMap>) -> F + Send + 'static,
) -> Results
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let (sender, results) = tokio::sync::mpsc::unbounded_channel();
    let policy = |_, error: &io::Error, _| {
        if error.to_string() == "final" { DONE } else { Action::requeue(60 * SECOND) }
    };
    let run = controller.run(move |object, _| reconcile(object), policy, Arc::new(()));
    tokio::spawn(run.for_each(move |result| ready(_ = sender.send(line(result)))));
    results
}

/// Every result within that many seconds. On a paused clock, that is after everything that can happen has.
async fn within(seconds: u32, results: &mut Results) -> Vec<String> {
    sleep(SECOND * seconds).await;
    std::iter::from_fn(|| results.try_recv().ok()).collect()
}

async fn sorted(seconds: u32, results: &mut Results) -> Vec<String> {
    let mut lines = within(seconds, results).await;
    lines.sort();
    lines
}

/// Answers the lists and watches of two kinds in whatever order they come. Gives the primary's watch first.
async fn serve_both(server: &mut StandIn, primaries: &[Value]) -> (Open, Open) {
    let (mut primary, mut other) = (None, None);
    while primary.is_none() || other.is_none() {
        let call = server.call().await;
        let is_primary = call.request.uri().path().ends_with("/namespaces/shop/configmaps");
        match call.parameter("watch") {
            None => call.page(if is_primary { primaries } else { &[] }, "1", ""),
            Some(_) => *if is_primary { &mut primary } else { &mut other } = Some(call.open(200)),
        }
    }
    primary.zip(other).unwrap()
}

#[tokio::test(start_paused = true)]
async fn concurrency_is_unbounded_unless_it_is_set() {
    for (limit, in_a_second) in [(0, 300), (7, 7)] {
        let (mut server, _, controller) = controller();
        let controller = controller.with_config(Config::default().concurrency(limit));
        let mut results =
            start(controller, |_| async { Ok((sleep(SECOND * 2 / 3).await, DONE).1) });
        let _watch = server
            .serve(&(0..300).map(|n| web(&n.to_string(), "1", 1)).collect::<Vec<_>>(), "1")
            .await;
        assert_eq!(within(1, &mut results).await.len(), in_a_second);
    }
}

#[tokio::test(start_paused = true)]
async fn each_action_replaces_the_timer_and_a_deleted_primary_is_not_reconciled() {
    let (mut server, _, controller) = controller();
    let mut results = start(controller, |object| {
        ready(Ok(match object.metadata.generation {
            Some(1) => Action::requeue(10 * SECOND),
            Some(2) => Action::requeue(50 * SECOND),
            _ => DONE,
        }))
    });
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    assert_eq!(within(11, &mut results).await, ["a", "a"]);
    watch.event("MODIFIED", web("a", "1", 2));
    assert_eq!(within(49, &mut results).await, ["a"]);
    assert_eq!(within(2, &mut results).await, ["a"]);
    watch.event("MODIFIED", web("a", "1", 3));
    assert_eq!(within(100, &mut results).await, ["a"]);
    watch.event("DELETED", web("a", "1", 4));
    assert_eq!(within(100, &mut results).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_error_policy_decides_the_retry_and_any_event_ends_the_wait() {
    let (mut server, _, controller) = controller();
    let mut results = start(controller, |object| {
        ready(match object.metadata.generation {
            Some(1) => Err(io::Error::other("again")),
            Some(2) => Ok(Action::requeue(10 * SECOND)),
            _ => Err(io::Error::other("final")),
        })
    });
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    assert_eq!(within(59, &mut results).await, ["a failed: again"]);
    assert_eq!(within(2, &mut results).await, ["a failed: again"]);
    let mut status_only = web("a", "1", 1);
    status_only["metadata"]["resourceVersion"] = json!("2");
    status_only["status"] = json!({"n": 1});
    watch.event("MODIFIED", status_only);
    assert_eq!(within(1, &mut results).await, ["a failed: again"]);
    watch.event("MODIFIED", web("a", "1", 2));
    assert_eq!(within(1, &mut results).await, ["a"]);
    watch.event("MODIFIED", web("a", "1", 3));
    assert_eq!(within(100, &mut results).await, ["a failed: final"]);
}

#[tokio::test(start_paused = true)]
async fn an_edit_or_a_trigger_during_a_reconcile_that_fails_runs_at_once() {
    let (mut server, _, controller) = controller();
    let (trigger, triggers) = mpsc::unbounded();
    let mut results = start(controller.reconcile_on(triggers), |object| async move {
        sleep(10 * SECOND).await;
        Err(io::Error::other(object.resource_version().unwrap()))
    });
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    sleep(SECOND).await;
    watch.event("MODIFIED", web("a", "1", 2));
    assert_eq!(within(10, &mut results).await, ["a failed: 1"]);
    trigger.unbounded_send(ObjectRef::new("a").within("shop")).unwrap();
    assert_eq!(within(20, &mut results).await, ["a failed: 2", "a failed: 2"]);
    assert_eq!(within(68, &mut results).await, [""; 0]);
    assert_eq!(within(2, &mut results).await, ["a failed: 2"]);
}

#[tokio::test(start_paused = true)]
async fn a_panic_or_a_timeout_fails_one_item_which_is_retried() {
    let (mut server, _, controller) = controller();
    let mut results = start(controller.timeout(5 * SECOND), |object| {
        let troubled =
            |name| object.name_any() == name && current_request().unwrap().attempts() == 0;
        assert!(!troubled("early"), "before the future");
        let (panics, hangs) = (troubled("late"), troubled("slow"));
        async move {
            assert!(!panics, "within the future");
            sleep(if hangs { Duration::MAX } else { Duration::ZERO }).await;
            Ok(DONE)
        }
    });
    let _watch =
        server.serve(&["early", "fine", "late", "slow"].map(|name| web(name, "1", 1)), "1").await;
    assert_eq!(sorted(1, &mut results).await, ["early", "fine", "late"]);
    assert_eq!(within(5, &mut results).await, ["slow"]);
}

#[tokio::test(start_paused = true)]
async fn an_object_that_does_not_decode_is_named_and_reconciled_once_it_is_repaired() {
    let (mut server, _, controller) = controller();
    let store = controller.store();
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let bad = |name, version| json!({"metadata": web(name, "1", version)["metadata"], "data": 3});
    let watch = server.serve(&[web("a", "1", 1), bad("b", 1), web("c", "1", 1)], "1").await;
    let lines = sorted(100, &mut results).await;
    assert!(
        lines.len() == 3 && lines[..2] == ["a", "c"] && lines[2].contains("cannot decode shop/b"),
        "{lines:?}"
    );
    watch.event("MODIFIED", web("b", "1", 2));
    watch.event("MODIFIED", bad("a", 3));
    watch.event("DELETED", bad("c", 4));
    assert_eq!(sorted(1, &mut results).await[0], "b");
    let mut stored: Vec<_> = store.state().iter().map(|object| object.name_any()).collect();
    stored.sort();
    assert_eq!(stored, ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn owns_fetches_metadata_and_no_reconcile_starts_before_its_slow_list() {
    let (mut server, _, controller) = controller();
    let (mut children, client) = StandIn::new();
    let controller = controller.owns(Api::<Secret>::all(client), watcher::Config::default());
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let _watch = server.serve(&[web("a", "1", 1)], "1").await;
    let list = children.list().await;
    assert!(
        list.request.headers()["accept"].to_str().unwrap().contains("PartialObjectMetadataList")
    );
    assert_eq!(within(30, &mut results).await, [""; 0]);
    list.page(&[], "1", "");
    assert_eq!(within(1, &mut results).await, ["a"]);

    let mut child = web("child", "2", 2);
    let owner = |kind, name| json!({"apiVersion": "v1", "kind": kind, "name": name, "uid": "1"});
    child["metadata"]["ownerReferences"] =
        json!([owner("ConfigMap", "a"), owner("ConfigMap", "b"), owner("Pod", "c")]);
    let watch = children.watch("1").await.open(200);
    watch.event("ADDED", child);
    assert_eq!(sorted(1, &mut results).await, ["a", "b not found"]);
}

#[tokio::test(start_paused = true)]
async fn watches_and_the_trigger_streams_each_cause_a_reconcile() {
    let (mut server, client, controller) = controller();
    let ((one, ones), (all, alls), (child, children)) =
        (mpsc::unbounded(), mpsc::unbounded(), mpsc::unbounded());
    let named = |secret: Secret| Some(ObjectRef::new(&secret.name_any()).within("shop"));
    let controller = controller.watches(Api::all(client), watcher::Config::default(), named);
    let controller = controller
        .reconcile_on(ones)
        .reconcile_all_on(alls)
        .owns_shared_stream::<ConfigMap>(children);
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let (_watch, secrets) = serve_both(&mut server, &[web("a", "1", 1), web("b", "2", 1)]).await;
    assert_eq!(sorted(1, &mut results).await, ["a", "b"]);
    secrets.event("ADDED", web("b", "3", 2));
    assert_eq!(within(1, &mut results).await, ["b"]);
    one.unbounded_send(ObjectRef::new("a").within("shop")).unwrap();
    assert_eq!(within(1, &mut results).await, ["a"]);
    all.unbounded_send(()).unwrap();
    assert_eq!(sorted(1, &mut results).await, ["a", "b"]);
    let mut owned = map("child", 1);
    owned.owner_references_mut().extend(kube::Resource::owner_ref(&map("b", 1), &()));
    child.unbounded_send(Arc::new(owned)).unwrap();
    assert_eq!(within(1, &mut results).await, ["b"]);
}

#[tokio::test(start_paused = true)]
async fn under_event_awareness_a_requeue_from_the_error_policy_keeps_the_failed_event() {
    let (mut server, _, controller) = controller();
    let controller =
        controller.sentinel(Builtin::GenerationChanged).sentinel(Builtin::LabelsChanged);
    let controller =
        controller.enqueue_gate(Gate::new().sentinels(["generationChanged", "labelsChanged"]));
    let runs = Arc::new(Mutex::new(Vec::new()));
    let log = runs.clone();
    let mut results = start(controller.event_aware(true), move |_| {
        let log = log.clone();
        async move {
            sleep(SECOND).await;
            let request = current_request().unwrap();
            let relabelled = request.sentinels().flag("labelsChanged");
            log.lock().unwrap().push((request.event_id(), relabelled));
            if relabelled == Some(true) && request.attempts() == 0 {
                Err(io::Error::other("again"))
            } else {
                Ok(DONE)
            }
        }
    });
    let watch = server.serve(&[], "1").await;
    watch.event("ADDED", web("a", "1", 1));
    for (version, generation) in [("2", 1), ("3", 1), ("4", 2)] {
        let mut object = web("a", "1", generation);
        object["metadata"]["labels"] = json!({"a": "b"});
        object["metadata"]["resourceVersion"] = json!(version);
        watch.event("MODIFIED", object);
    }
    assert_eq!(within(100, &mut results).await, ["a", "a failed: again", "a", "a"]);
    assert_eq!(
        *runs.lock().unwrap(),
        [(1, None), (2, Some(true)), (2, Some(true)), (3, Some(false))]
    );
    assert!(current_request().is_none());
}

#[tokio::test(start_paused = true)]
async fn managed_fields_are_kept_unless_declined_and_the_lean_cache_has_its_indexes() {
    for keep in [true, false] {
        let (mut server, _, controller) = controller();
        let controller = if keep { controller } else { controller.without_managed_fields() }
            .index(Index::label("tier"));
        let cache = controller.cache();
        let mut results = start(controller, move |object| {
            let right = object.metadata.managed_fields.is_some() == keep
                && cache.by_index("label:tier", "web").unwrap().len() == 1;
            ready(if right { Ok(DONE) } else { Err(io::Error::other("final")) })
        });
        let metadata =
            json!({"name": "a", "labels": {"tier": "web"}, "managedFields": [{"manager": "m"}]});
        let _watch = server.serve(&[json!({"metadata": metadata})], "1").await;
        assert_eq!(within(1, &mut results).await, ["a"]);
    }
}

#[tokio::test(start_paused = true)]
async fn debounce_waits_for_quiet() {
    let (mut server, _, controller) = controller();
    let mut results =
        start(controller.with_config(Config::default().debounce(5 * SECOND)), |_| ready(Ok(DONE)));
    let watch = server.serve(&[], "1").await;
    for version in 2..20 {
        watch.event("MODIFIED", web("a", "1", version));
        assert_eq!(within(4, &mut results).await, [""; 0]);
    }
    assert_eq!(within(2, &mut results).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_graceful_shutdown_finishes_running_work_and_starts_no_more() {
    let (mut server, _, controller) = controller();
    let controller = controller
        .with_config(Config::default().concurrency(1))
        .graceful_shutdown_on(sleep(5 * SECOND));
    let mut results = start(controller, |_| async { Ok((sleep(10 * SECOND).await, DONE).1) });
    let watch = server.serve(&[web("a", "1", 1), web("b", "2", 1)], "1").await;
    assert_eq!(within(100, &mut results).await, ["a"]);
    assert!(results.is_closed() && watch.is_closed());
}

#[tokio::test(start_paused = true)]
async fn a_reconciler_need_not_be_send_and_dropping_the_results_cancels_it() {
    let (mut server, _, controller) = controller();
    let (calls, held) = (Rc::new(Cell::new(0)), Arc::new(()));
    let reconcile = |_, _| {
        calls.set(calls.get() + 1);
        let held = held.clone();
        async move { Outcome::Ok((sleep(Duration::MAX).await, held, DONE).2) }
    };
    let mut results = Box::pin(controller.run(reconcile, |_, _, _| DONE, Arc::new(())));
    let primaries = [web("a", "1", 1)];
    let (watch, next) =
        tokio::join!(server.serve(&primaries, "1"), timeout(SECOND, results.next()));
    assert!(next.is_err() && calls.get() == 1 && Arc::strong_count(&held) == 2);
    drop(results);
    sleep(SECOND).await;
    assert!(Arc::strong_count(&held) == 1 && watch.is_closed());
}

#[tokio::test(start_paused = true)]
async fn watch_errors_are_results_and_a_backoff_that_runs_out_ends_the_controller() {
    struct Once(Option<Duration>);
    impl Iterator for Once {
        type Item = Duration;
        fn next(&mut self) -> Option<Duration> {
            self.0.take()
        }
    }
    impl Backoff for Once {
        fn reset(&mut self) {}
    }

    let (mut server, _, controller) = controller();
    let mut results =
        start(controller.trigger_backoff(Once(Some(42 * SECOND))), |_| ready(Ok(DONE)));
    server.list().await.refuse(403);
    let refused = Instant::now();
    server.list().await.refuse(403);
    assert_eq!(refused.elapsed().as_secs(), 42);
    let lines = within(1, &mut results).await;
    assert!(
        lines.len() == 2 && lines[0].contains("failed to perform initial object list"),
        "{lines:?}"
    );
    assert!(results.is_closed());
}

type Events = mpsc::UnboundedSender<watcher::Event<ConfigMap>>;

fn reflected()
-> (Events, Pin<Box<impl Stream<Item = watcher::Result<ConfigMap>>>>, reflector::Store<ConfigMap>) {
    let ((events, stream), (reader, writer)) = (mpsc::unbounded(), reflector::store());
    (events, Box::pin(stream.map(Ok).reflect(writer).applied_objects()), reader)
}

#[tokio::test(start_paused = true)]
async fn a_streamed_object_is_reconciled_once_its_store_shows_it_even_in_a_slow_relist() {
    use watcher::Event::*;
    let (events, stream, reader) = reflected();
    let mut results = start(Controller::for_stream(stream, reader), |object| {
        ready(Err(io::Error::other(object.resource_version().unwrap())))
    });
    let send =
        |all: Vec<_>| all.into_iter().for_each(|event| events.unbounded_send(event).unwrap());
    send(vec![Init, InitApply(map("a", 1))]);
    assert_eq!(within(5, &mut results).await, [""; 0]);
    send(vec![InitDone]);
    assert_eq!(within(1, &mut results).await, ["a failed: 1"]);
    send(vec![Apply(map("a", 2))]);
    assert_eq!(within(1, &mut results).await, ["a failed: 2"]);
    send(vec![Init, InitApply(map("a", 3)), InitApply(map("b", 4))]);
    assert_eq!(within(5, &mut results).await, ["b not found"]);
    send(vec![InitDone]);
    assert_eq!(sorted(1, &mut results).await, ["a failed: 3", "b failed: 4"]);
    drop(events);
    assert!(within(1, &mut results).await.is_empty() && results.is_closed());
}

#[tokio::test(start_paused = true)]
async fn either_gate_holds_back_a_streamed_object_until_it_changes() {
    for side in [Controller::enqueue_gate, Controller::reconcile_gate] {
        let (events, stream, reader) = reflected();
        let gate = Gate::new().when(|facts: &Facts| facts.object().generation() == Some(2));
        let mut results =
            start(side(Controller::for_stream(stream, reader), gate), |_| ready(Ok(DONE)));
        events.unbounded_send(watcher::Event::InitApply(map("a", 1))).unwrap();
        events.unbounded_send(watcher::Event::InitDone).unwrap();
        assert_eq!(within(1, &mut results).await, [""; 0]);
        events.unbounded_send(watcher::Event::Apply(map("a", 2))).unwrap();
        assert_eq!(within(1, &mut results).await, ["a"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_full_queue_that_waits_pauses_the_trigger_streams_and_loses_nothing() {
    for own_watch in [true, false] {
        let ((mut server, _, watching), (events, stream, reader)) = (controller(), reflected());
        let (triggers, unread) = mpsc::unbounded();
        let read = Arc::new(Mutex::new(0));
        let count = read.clone();
        let controller = if own_watch { watching } else { Controller::for_stream(stream, reader) }
            .with_config(Config::default().concurrency(1))
            .event_aware(true)
            .behaviour(1, Behaviour::new().on_limit(Shed::wait()))
            .reconcile_on(unread.inspect(move |_| *count.lock().unwrap() += 1));
        let mut results = start(controller, |_| async { Ok((sleep(2 * SECOND).await, DONE).1) });
        let _watch = match own_watch {
            true => Some(server.serve(&[web("a", "1", 1)], "1").await),
            false => None,
        };
        events.unbounded_send(watcher::Event::InitApply(map("a", 1))).ok();
        events.unbounded_send(watcher::Event::InitDone).ok();
        assert_eq!(within(3, &mut results).await, ["a"]);

        (0..50).for_each(|_| triggers.unbounded_send(ObjectRef::new("a").within("shop")).unwrap());
        sleep(SECOND).await;
        assert_eq!(*read.lock().unwrap(), 3, "one runs, one waits and one is held");
        assert_eq!(within(200, &mut results).await, ["a"; 50]);
    }
}

#[tokio::test(start_paused = true)]
async fn two_controllers_share_one_stream() {
    let ((events, stream), (reader, writer)) =
        (mpsc::unbounded(), reflector::store_shared::<ConfigMap>(8));
    let controllers = [(); 2]
        .map(|()| Controller::for_shared_stream(writer.subscribe().unwrap(), reader.clone()));
    let mut both = controllers.map(|controller| start(controller, |_| ready(Ok(DONE))));
    tokio::spawn(stream.map(Ok).reflect_shared(writer).for_each(|_| ready(())));
    for event in [
        watcher::Event::InitApply(map("a", 1)),
        watcher::Event::InitDone,
        watcher::Event::Apply(map("b", 2)),
    ] {
        events.unbounded_send(event).unwrap();
    }
    for results in &mut both {
        assert_eq!(sorted(1, results).await, ["a", "b"]);
    }
}

#[tokio::test(start_paused = true)]
async fn sentinels_and_indexes_on_a_stream_and_unknown_sentinels_are_errors() {
    let streamed = || {
        let (_, stream, reader) = reflected();
        Controller::for_stream(stream, reader)
    };
    for (controller, error) in [
        (
            streamed().sentinel(Builtin::GenerationChanged),
            "a sentinel needs the controller's own watch",
        ),
        (
            streamed().configure(|all| {
                all.pre_reconcile(PreReconcile::new().sentinel(Builtin::UidChanged))
            }),
            "a sentinel needs",
        ),
        (streamed().index(Index::owner()), "an index needs the controller's own watch"),
        (controller().2.enqueue_gate(Gate::new().sentinels(["typo"])), "typo"),
    ] {
        let mut results = start(controller, |_| ready(Ok(DONE)));
        let lines = within(1, &mut results).await;
        assert!(lines.len() == 1 && lines[0].contains(error) && results.is_closed(), "{lines:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_applier_yields_and_obeys_our_actions() {
    let (reader, mut writer) = reflector::store();
    writer.apply_watcher_event(&watcher::Event::InitApply(map("a", 1)));
    writer.apply_watcher_event(&watcher::Event::InitDone);
    let queue =
        stream::iter([io::Result::Ok(ObjectRef::from(&map("a", 1)))]).chain(stream::pending());
    let reconcile = |_, _| ready(Outcome::Ok(Action::requeue(9 * SECOND)));
    let mut results =
        pin!(applier(reconcile, |_, _, _| DONE, Arc::new(()), reader, queue, Config::default()));
    let began = Instant::now();
    for seconds in [0, 9] {
        assert_eq!(results.next().await.unwrap().unwrap().1, Action::requeue(9 * SECOND));
        assert_eq!(began.elapsed().as_secs(), seconds);
    }
}

/// A signal's handler stays for the life of its process, so this test runs itself again in a process of its own.
#[cfg(unix)]
#[tokio::test]
async fn a_first_signal_lets_running_work_finish_and_a_second_stops_at_once() {
    use std::process::Command;

    use keyq_testkit::{PATIENCE, wait_until};

    const ALONE: &str = "KEYQ_TEST_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again.arg("a_first_signal_lets").env(ALONE, "1").output().unwrap();
        let said = String::from_utf8_lossy(&output.stdout);
        return assert!(said.contains("ok. 1 passed"), "{}: {said}", output.status);
    }
    let raise = |signal: &str| {
        let script = format!("kill -s {signal} {}", std::process::id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    };
    for [first, second] in [["TERM", "INT"], ["INT", "TERM"]] {
        let (mut server, _, controller) = controller();
        let ((trigger, triggers), (started, starts)) = (mpsc::unbounded(), mpsc::unbounded());
        let finish = Arc::new(tokio::sync::Notify::new());
        let may_finish = finish.clone();
        let controller = controller.reconcile_on(triggers).shutdown_on_signal();
        let mut results = start(controller, move |object| {
            _ = started.unbounded_send(());
            let may_finish = may_finish.clone();
            async move {
                if object.name_any() == "stuck" {
                    std::future::pending::<()>().await;
                }
                may_finish.notified().await;
                Ok(DONE)
            }
        });
        let _watch = server.serve(&[web("slow", "1", 1), web("stuck", "2", 1)], "1").await;
        assert_eq!(timeout(PATIENCE, starts.take(2).count()).await, Ok(2));

        raise(first);
        wait_until("intake has stopped", async || trigger.is_closed()).await;
        finish.notify_one();
        assert_eq!(timeout(PATIENCE, results.recv()).await, Ok(Some("slow".into())));
        assert!(!results.is_closed());

        raise(second);
        assert_eq!(timeout(PATIENCE, results.recv()).await, Ok(None));
    }
}
