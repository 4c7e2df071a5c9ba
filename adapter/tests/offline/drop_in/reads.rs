//! Typed reads, and what is kept of related objects.

use keyq_kube::runtime::controller::ReadError;

use super::*;

fn secret(name: &str, version: u64, data: Value) -> Value {
    let mut metadata = web(name, name, version)["metadata"].take();
    metadata["ownerReferences"] = json!([kube::Resource::owner_ref(&map("a", 1), &())]);
    json!({"metadata": metadata, "stringData": data})
}

fn token(secret: Secret) -> String {
    secret.string_data.unwrap().remove("token").unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_kind_that_is_read_is_whole_and_indexed_before_the_first_reconcile() {
    let ((mut server, _, controller), (mut children, client)) = (controller(), StandIn::new());
    let mut controller = controller.owns(Api::<Secret>::all(client), watcher::Config::default());
    let secrets = controller.related::<Secret>([Index::owner()]).unwrap();
    let (maps, kept) = (controller.primaries(), secrets.clone());
    let error = controller.related::<ConfigMap>([]).unwrap_err().to_string();
    assert!(error.contains("an earlier `owns` or `watches` of") && error.contains("ConfigMap"));
    let mut results = start(controller, move |object| {
        let own = maps.get(&ObjectRef::from(&*object)).unwrap();
        let children = secrets.by_index("owner", &object.uid().unwrap()).unwrap();
        let tokens: Vec<_> = children.into_iter().map(token).collect();
        ready(Err(io::Error::other(format!("{} {tokens:?}", own.as_ref() == Some(&*object)))))
    });
    let _watch = server.serve(&[web("a", "1", 1)], "1").await;
    let list = children.list().await;
    assert!(!format!("{:?}", list.request.headers()).contains("PartialObjectMetadata"));
    assert_eq!(within(30, &mut results).await, [""; 0]);
    list.page(&[secret("x", 1, json!({"token": "one"}))], "1", "");
    assert_eq!(within(1, &mut results).await, [r#"a failed: true ["one"]"#]);

    let mut stray = secret("bad", 2, json!(3));
    stray["metadata"]["ownerReferences"] = json!([]);
    let watch = children.watch("1").await.open(200);
    watch.event("ADDED", stray);
    watch.event("ADDED", secret("y", 3, json!({"token": "two"})));
    assert_eq!(within(1, &mut results).await, [r#"a failed: true ["one", "two"]"#]);
    assert!(kept.list().unwrap_err().to_string().contains("shop/bad"));
    assert!(kept.get(&ObjectRef::new("z").within("shop")).unwrap().is_none());
    assert!(matches!(kept.by_index("onwer", "1"), Err(ReadError::NoSuchIndex(_))));
}

#[tokio::test(start_paused = true)]
async fn a_mapper_gets_the_old_version_too_only_if_its_kind_is_read() {
    for (read, expected) in [(false, &["1", "2", "3"][..]), (true, &["1", "1", "2", "3"])] {
        let ((mut server, _, controller), (mut others, client)) = (controller(), StandIn::new());
        let (mapped, seen) = mpsc::unbounded();
        let mapper = move |secret| mapped.unbounded_send(token(secret)).ok().and(None);
        let mut controller =
            controller.watches(Api::all(client), watcher::Config::default(), mapper);
        read.then(|| controller.related::<Secret>([]).unwrap());
        let _results = start(controller, |_| ready(Ok(DONE)));
        let _watch = server.serve(&[], "1").await;
        let version = |n: u64| secret("x", n, json!({"token": n.to_string()}));
        let watch = others.serve(&[version(1)], "1").await;
        watch.event("MODIFIED", version(2));
        watch.event("DELETED", version(3));
        assert_eq!(seen.take_until(sleep(SECOND)).collect::<Vec<_>>().await, expected);
    }
}

#[test]
fn the_bodies_of_watched_objects_are_not_kept() {
    const BODY: usize = 30_000;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .start_paused(true)
        .build()
        .unwrap();
    let mut alive = None;
    let held = allocation_counter::measure(|| {
        alive = Some(runtime.block_on(async {
            let ((mut server, _, controller), (mut others, client)) =
                (controller(), StandIn::new());
            let mapper =
                |secret| (token(secret).len() == BODY).then(|| ObjectRef::from(&map("a", 1)));
            let controller =
                controller.watches(Api::all(client), watcher::Config::default(), mapper);
            let mut results = start(controller, |_| ready(Ok(DONE)));
            let watches =
                (server.serve(&[web("a", "1", 1)], "1").await, others.serve(&[], "1").await);
            within(1, &mut results).await;
            for n in 2..202 {
                watches
                    .1
                    .event("ADDED", secret(&n.to_string(), n, json!({"token": "x".repeat(BODY)})));
                assert_eq!(within(1, &mut results).await, ["a"]);
            }
            (watches, results)
        }));
    });
    assert!((held.bytes_current as usize) < 200 * BODY / 10, "{held:?}");
}

#[tokio::test(start_paused = true)]
async fn a_cache_that_a_request_asks_for_is_fetched_and_the_object_runs_again() {
    let ((mut server, _, controller), (mut others, client)) = (controller(), StandIn::new());
    let controller =
        controller.watches(Api::<Secret>::all(client), watcher::Config::default(), |_| None);
    let mut results = start(controller, |_| {
        let cached =
            current_request().unwrap().watched(0).map(|store| store.get("shop/x").unwrap());
        let token = cached.map(|secret| token(secret.decode().unwrap()));
        ready(Err(io::Error::other(format!("{token:?}"))))
    });
    let listed = [secret("x", 1, json!({"token": "one"}))];
    let _watches = (others.serve(&listed, "1").await, server.serve(&[web("a", "1", 1)], "1").await);
    assert_eq!(within(1, &mut results).await, ["a failed: None"]);
    others.list().await.page(&listed, "1", "");
    assert_eq!(within(1, &mut results).await, [r#"a failed: Some("one")"#]);
}
