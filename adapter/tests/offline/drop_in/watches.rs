//! A controller with watches of its own.

use super::*;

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
async fn the_repair_of_an_object_that_did_not_decode_passes_a_sentinel_gate() {
    let (mut server, _, controller) = controller();
    let gate = Gate::new().sentinels(["generationChanged"]);
    let controller = controller.sentinel(Builtin::GenerationChanged).enqueue_gate(gate);
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let map = |generation: u64, version: u64, data| {
        let mut metadata = web("a", "1", version)["metadata"].take();
        metadata["generation"] = generation.into();
        json!({"metadata": metadata, "data": data})
    };
    let watch = server.serve(&[map(1, 1, json!(3))], "1").await;
    for (generation, version) in [(1, 2), (2, 5)] {
        assert!(within(1, &mut results).await[0].contains("cannot decode shop/a"));
        watch.event("MODIFIED", map(generation, version, json!({})));
        assert_eq!(within(1, &mut results).await, ["a"]);
        watch.event("MODIFIED", map(generation, version + 1, json!({})));
        assert_eq!(within(1, &mut results).await, [""; 0]);
        watch.event("MODIFIED", map(generation + 1, version + 2, json!(3)));
    }
}

#[tokio::test(start_paused = true)]
async fn a_timer_that_would_fall_due_during_a_later_run_causes_no_other() {
    let (mut server, _, controller) = controller();
    let mut results = start(controller, |object| async move {
        if object.metadata.generation == Some(1) {
            return Ok(Action::requeue(10 * SECOND));
        }
        Ok((sleep(5 * SECOND).await, DONE).1)
    });
    let watch = server.serve(&[web("a", "1", 1)], "1").await;
    assert_eq!(within(9, &mut results).await, ["a"]);
    watch.event("MODIFIED", web("a", "1", 2));
    assert_eq!(within(100, &mut results).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_trigger_ahead_of_the_first_list_is_no_error_and_a_configured_namespace_applies() {
    let (mut server, client) = StandIn::new();
    let (triggers, unread) = mpsc::unbounded();
    let controller = Controller::new(Api::all(client), watcher::Config::default())
        .configure(|builder| builder.primary_with(|source| source.namespace("shop")))
        .reconcile_on(unread.map(|name| ObjectRef::new(name).within("shop")));
    let mut results = start(controller, |_| ready(Ok(DONE)));
    triggers.unbounded_send("a").unwrap();
    assert_eq!(within(1, &mut results).await, [""; 0]);
    let list = server.list().await;
    assert_eq!(list.request.uri().path(), "/api/v1/namespaces/shop/configmaps");
    list.page(&[web("a", "1", 1)], "1", "");
    assert_eq!(within(1, &mut results).await, ["a"]);
    triggers.unbounded_send("b").unwrap();
    assert_eq!(within(1, &mut results).await, ["b not found"]);
}

#[tokio::test(start_paused = true)]
async fn owns_fetches_metadata_and_its_slow_list_holds_up_nothing() {
    let (mut server, _, controller) = controller();
    let (mut children, client) = StandIn::new();
    let controller = controller.owns(Api::<Secret>::all(client), watcher::Config::default());
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let _watch = server.serve(&[web("a", "1", 1)], "1").await;
    let list = children.list().await;
    assert!(
        list.request.headers()["accept"].to_str().unwrap().contains("PartialObjectMetadataList")
    );
    assert_eq!(within(30, &mut results).await, ["a"]);
    list.page(&[], "1", "");
    assert_eq!(within(1, &mut results).await, [""; 0]);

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
    owned.owner_references_mut()[0].api_version = "v1beta1".into();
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
