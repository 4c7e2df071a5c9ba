//! Controllers whose input is a stream.

use super::*;

pub(super) type Events = mpsc::UnboundedSender<watcher::Event<ConfigMap>>;

pub(super) fn reflected()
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
async fn a_streams_first_list_is_never_shed() {
    let (events, stream, reader) = reflected();
    let controller = Controller::for_stream(stream, reader)
        .behaviour(2, Behaviour::new().on_limit(Shed::drop()).catch_up(false));
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let names = ["a", "b", "c", "d", "e"];
    let listed = names.map(|name| watcher::Event::InitApply(map(name, 1)));
    for event in listed.into_iter().chain([watcher::Event::InitDone]) {
        events.unbounded_send(event).unwrap();
    }
    assert_eq!(sorted(1, &mut results).await, names);
}

#[tokio::test(start_paused = true)]
async fn a_shared_streams_first_list_is_never_shed() {
    let (reader, writer) = reflector::store_shared::<ConfigMap>(8);
    let controller = Controller::for_shared_stream(writer.subscribe().unwrap(), reader)
        .behaviour(2, Behaviour::new().on_limit(Shed::drop()).catch_up(false));
    let mut results = start(controller, |_| ready(Ok(DONE)));
    let names = ["a", "b", "c", "d", "e"];
    let listed = names.map(|name| watcher::Event::InitApply(map(name, 1)));
    let events = stream::iter(listed).chain(stream::iter([watcher::Event::InitDone]));
    let events = events.chain(stream::pending()).map(Ok);
    tokio::spawn(events.reflect_shared(writer).for_each(|_| ready(())));
    assert_eq!(sorted(1, &mut results).await, names);
}

#[tokio::test(start_paused = true)]
async fn listed_children_cause_one_run_of_an_owner_in_a_store_whose_stream_never_yields() {
    for event_aware in [false, true] {
        let ((mut server, client), (reader, mut writer)) = (StandIn::new(), reflector::store());
        let controller = Controller::for_stream(stream::empty(), reader)
            .event_aware(event_aware)
            .owns(Api::<Secret>::all(client), watcher::Config::default());
        let mut results = start(controller, |_| ready(Ok(DONE)));
        assert_eq!(within(1, &mut results).await, [""; 0]);
        writer.apply_watcher_event(&watcher::Event::InitApply(map("a", 1)));
        writer.apply_watcher_event(&watcher::Event::InitDone);
        let child = |name, version| {
            let mut child = web(name, name, version);
            child["metadata"]["ownerReferences"] =
                json!([kube::Resource::owner_ref(&map("a", 1), &())]);
            child
        };
        let watch = server.serve(&[child("x", 1), child("y", 1), child("z", 1)], "1").await;
        assert_eq!(within(1, &mut results).await, ["a"]);
        watch.event("MODIFIED", child("x", 2));
        assert_eq!(within(1, &mut results).await, ["a"]);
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
