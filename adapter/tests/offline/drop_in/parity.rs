//! What only a paused clock can show exactly: order, timing and spans. Each scene runs on both runtimes.

use keyq_kube::FairBy;
use tracing::Instrument;

use super::*;

const MILLISECOND: Duration = Duration::from_millis(1);

fn child(name: &str, owner: &str, version: u64) -> Value {
    let mut child = web(name, name, version);
    child["metadata"]["ownerReferences"] = json!([kube::Resource::owner_ref(&map(owner, 1), &())]);
    child
}

/// Collects what a subscriber writes.
#[derive(Clone, Default)]
struct Written(Arc<Mutex<Vec<u8>>>);

impl io::Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The scenes, for whichever `Controller` is in scope. Their `Action` is kube's.
macro_rules! scenes {
    () => {
        use kube::runtime::controller::Action;

        use super::*;

        fn bare() -> (StandIn, Controller<ConfigMap>) {
            let (server, client) = StandIn::new();
            (server, Controller::new(Api::namespaced(client, "shop"), watcher::Config::default()))
        }

        fn owning() -> (StandIn, StandIn, Controller<ConfigMap>) {
            let ((server, controller), (children, client)) = (bare(), StandIn::new());
            (
                server,
                children,
                controller.owns(Api::<Secret>::all(client), watcher::Config::default()),
            )
        }

        fn spawn<F: Future<Output = io::Result<Action>> + Send + 'static>(
            controller: Controller<ConfigMap>,
            mut reconcile: impl FnMut(Arc<ConfigMap>) -> F + Send + 'static,
        ) -> Results {
            let (sender, results) = tokio::sync::mpsc::unbounded_channel();
            let policy = |_, _: &io::Error, _| Action::requeue(2 * SECOND);
            let run = controller.run(move |object, _| reconcile(object), policy, Arc::new(()));
            let run = run.for_each(move |result| ready(_ = sender.send(line(result))));
            tokio::spawn(run.in_current_span());
            results
        }

        #[tokio::test(start_paused = true)]
        async fn an_owned_kind_that_is_absent_or_forbidden_stops_nothing_and_may_come_later() {
            for code in [404, 403] {
                let (mut server, mut children, controller) = owning();
                let mut results = spawn(controller, |_| ready(Ok(DONE)));
                let _watch = server.serve(&[web("a", "1", 1)], "1").await;
                children.list().await.refuse(code);
                let lines = sorted(5, &mut results).await;
                assert_eq!(lines[0], "a");
                let list = loop {
                    let call = children.list().await;
                    if call.request.uri().path().ends_with("secrets") {
                        break call;
                    }
                    call.refuse(404);
                };
                list.page(&[child("x", "a", 1)], "1", "");
                let lines = [lines, within(1, &mut results).await].concat();
                assert!(lines.len() == 3 && lines[1].contains("initial object list"), "{lines:?}");
                assert_eq!(lines[2], "a");
            }
        }

        #[tokio::test(start_paused = true)]
        async fn a_childs_event_waits_behind_the_first_list() {
            let (mut server, mut children, controller) = owning();
            let controller = controller.with_config(Config::default().concurrency(1));
            let mut results =
                spawn(controller, |_| async { Ok((sleep(2 * SECOND).await, DONE).1) });
            let _watch =
                server.serve(&["a", "b", "c", "d"].map(|name| web(name, "1", 1)), "1").await;
            let watch = children.serve(&[], "1").await;
            let first = within(3, &mut results).await.remove(0);
            watch.event("ADDED", child("x", &first, 2));
            let rest = within(10, &mut results).await;
            assert!(rest.len() == 4 && rest[3] == first, "{first}, then {rest:?}");
        }

        #[tokio::test(start_paused = true)]
        async fn a_mapper_is_called_once_for_each_listed_object_and_each_change() {
            let ((mut server, controller), (mut others, client)) = (bare(), StandIn::new());
            let (mapped, seen) = mpsc::unbounded();
            let mapper = move |secret: Secret| {
                mapped
                    .unbounded_send(secret.name_any() + &secret.resource_version()?)
                    .ok()
                    .and(None)
            };
            let controller =
                controller.watches(Api::all(client), watcher::Config::default(), mapper);
            let _results = spawn(controller, |_| ready(Ok(DONE)));
            let _watch = server.serve(&[], "1").await;
            let watch = others.serve(&["x", "y", "z"].map(|name| web(name, "1", 1)), "1").await;
            watch.event("MODIFIED", web("x", "1", 2));
            watch.event("DELETED", web("y", "1", 3));
            let seen: Vec<_> = seen.take_until(sleep(SECOND)).collect().await;
            assert_eq!(seen, ["x1", "y1", "z1", "x2", "y3"]);
        }

        #[tokio::test(start_paused = true)]
        async fn a_debounce_delays_requeues_and_retries_and_an_event_restarts_it() {
            let (mut server, controller) = bare();
            let controller = controller.with_config(Config::default().debounce(500 * MILLISECOND));
            let (began, (ran, runs)) = (Instant::now(), mpsc::unbounded());
            let _results = spawn(controller, move |object| {
                _ = ran.unbounded_send(began.elapsed().as_millis() / 100);
                ready(match object.metadata.generation {
                    Some(1) => Ok(Action::requeue(Duration::ZERO)),
                    Some(2) => Err(io::Error::other("again")),
                    _ => Ok(DONE),
                })
            });
            let watch = server.serve(&[web("a", "1", 1)], "1").await;
            // Each edit comes just before a timer falls due.
            for (tenths, version) in [(18, 2), (71, 3), (74, 4)] {
                tokio::time::sleep_until(began + 100 * tenths * MILLISECOND).await;
                watch.event("MODIFIED", web("a", "1", version));
            }
            let runs: Vec<_> = runs.take_until(sleep(60 * SECOND)).collect().await;
            assert_eq!(runs, [5, 10, 15, 23, 48, 79]);
        }

        #[tokio::test(start_paused = true)]
        async fn an_event_during_a_run_is_debounced_from_its_own_time() {
            for fails in [false, true] {
                let (mut server, controller) = bare();
                let controller = controller.with_config(Config::default().debounce(SECOND));
                let (began, (ran, runs)) = (Instant::now(), mpsc::unbounded());
                let _results = spawn(controller, move |object| {
                    _ = ran.unbounded_send(began.elapsed().as_millis() / 100);
                    let fails = fails && object.metadata.generation == Some(1);
                    async move {
                        sleep(SECOND).await;
                        if fails { Err(io::Error::other("again")) } else { Ok(DONE) }
                    }
                });
                let watch = server.serve(&[web("a", "1", 1)], "1").await;
                sleep(1700 * MILLISECOND).await;
                watch.event("MODIFIED", web("a", "1", 2));
                assert_eq!(runs.take_until(sleep(60 * SECOND)).collect::<Vec<_>>().await, [10, 27]);
            }
        }

        #[tokio::test(start_paused = true)]
        async fn a_run_is_in_kubes_span_with_its_reason_within_the_callers() {
            let written = Written::default();
            let writer = written.clone();
            let subscriber =
                tracing_subscriber::fmt().without_time().with_target(false).with_ansi(false);
            let _logging = tracing::subscriber::set_default(
                subscriber.with_writer(move || writer.clone()).finish(),
            );
            // With one subscriber, tracing asks the thread that first meets a span, which may be another test's.
            let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());

            let (mut server, mut children, controller) = owning();
            let ((one, ones), (all, alls)) = (mpsc::unbounded(), mpsc::unbounded());
            let (other, others) = mpsc::unbounded();
            let a = || ObjectRef::new("a").within("shop");
            let controller = controller.reconcile_on(ones).reconcile_all_on(alls);
            let controller = controller.watches_stream(others, move |_: ConfigMap| Some(a()));
            let mut answers =
                [Ok(Action::requeue(SECOND)), Err(io::Error::other("no"))].into_iter();
            let _results = tracing::info_span!("outer").in_scope(|| {
                spawn(controller, move |_| {
                    let answer = answers.next().unwrap_or(Ok(DONE));
                    async { (tokio::task::yield_now().await, tracing::info!("here"), answer).2 }
                })
            });
            let watch = server.serve(&[web("a", "1", 1)], "1").await;
            let secrets = children.serve(&[], "1").await;
            let steps: [&dyn Fn(); 6] = [
                &|| {},
                &|| secrets.event("ADDED", child("x", "a", 2)),
                &|| watch.event("MODIFIED", web("a", "1", 2)),
                &|| other.unbounded_send(Ok(map("y", 1))).unwrap(),
                &|| all.unbounded_send(()).unwrap(),
                &|| one.unbounded_send(a()).unwrap(),
            ];
            for step in steps {
                step();
                sleep(10 * SECOND).await;
            }
            let written = String::from_utf8(written.0.lock().unwrap().clone()).unwrap();
            let expected = [
                "object updated",
                "reconciler requested retry",
                "error policy requested retry",
                "related object updated: Secret.v1./x.shop",
                "object updated",
                "related object updated: ConfigMap.v1./y.shop",
                "bulk reconcile requested",
                "unknown",
            ];
            let span =
                " INFO outer:reconciling object{object.ref=ConfigMap.v1./a.shop object.reason=";
            assert_eq!(
                written.lines().filter(|line| line.ends_with("here")).collect::<Vec<_>>(),
                expected.map(|reason| format!("{span}{reason}}}: here"))
            );
        }
    };
}

mod on_kube {
    use kube::runtime::Controller;
    scenes!();
}

mod on_keyq {
    scenes!();
}

#[tokio::test(start_paused = true)]
async fn a_change_overtakes_the_first_list_on_request_and_so_does_a_quiet_namespace() {
    let changes_first: fn(_) -> _ = Controller::changes_first;
    for gain in [changes_first, |it: Controller<ConfigMap>| it.fair_by(FairBy::Namespace)] {
        let (mut server, _, controller) = controller();
        let controller = gain(controller.with_config(Config::default().concurrency(1)));
        let mut results = start(controller, |_| async { Ok((sleep(2 * SECOND).await, DONE).1) });
        let watch =
            server.serve(&["a", "b", "c", "d", "e"].map(|name| web(name, "1", 1)), "1").await;
        sleep(SECOND).await;
        let mut late = web("late", "1", 2);
        late["metadata"]["namespace"] = json!("other");
        watch.event("ADDED", late);
        assert!(within(6, &mut results).await.contains(&"late".into()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_its_own_child_asks_for_gives_the_primarys_watch_a_moment() {
    let ((mut server, _, controller), (mut children, client)) = (controller(), StandIn::new());
    let controller = controller.owns(Api::<Secret>::all(client), watcher::Config::default());
    let (ran, runs) = mpsc::unbounded();
    let _results = start(controller, move |object| {
        _ = ran.unbounded_send(object.metadata.generation.unwrap());
        async { Ok((sleep(SECOND).await, DONE).1) }
    });
    let (watch, secrets) =
        (server.serve(&[web("a", "1", 1)], "1").await, children.serve(&[], "1").await);
    sleep(SECOND / 2).await;
    secrets.event("ADDED", child("x", "a", 2));
    sleep(SECOND / 2 + 20 * MILLISECOND).await;
    watch.event("MODIFIED", web("a", "1", 3));
    // The wait ends by itself if the primary does not change.
    sleep(SECOND / 2).await;
    secrets.event("MODIFIED", child("x", "a", 4));
    assert_eq!(runs.take_until(sleep(10 * SECOND)).collect::<Vec<_>>().await, [1, 3, 3]);
}

#[tokio::test(start_paused = true)]
async fn the_update_that_adds_a_finalizer_passes_either_gate() {
    for (side, event_aware) in [Controller::enqueue_gate, Controller::reconcile_gate]
        .into_iter()
        .flat_map(|side| [(side, false), (side, true)])
    {
        let (mut server, _, controller) = controller();
        let controller = controller.sentinel(Builtin::GenerationChanged).event_aware(event_aware);
        let controller = side(controller, Gate::new().sentinels(["generationChanged"]));
        let mut results = start(controller, |_| ready(Ok(DONE)));
        let watch = server.serve(&[web("a", "1", 1)], "1").await;
        assert_eq!(within(1, &mut results).await, ["a"]);
        let steps = [(&["x"][..], 1), (&["x"], 0), (&["x", "y"], 1), (&["y"], 0), (&["z"], 1)];
        for (version, (finalizers, runs)) in (2..).zip(steps) {
            let mut object = web("a", "1", 1);
            object["metadata"]["finalizers"] = json!(finalizers);
            object["metadata"]["resourceVersion"] = json!(version.to_string());
            watch.event("MODIFIED", object);
            assert_eq!(within(1, &mut results).await.len(), runs, "{finalizers:?}");
        }
    }
}
