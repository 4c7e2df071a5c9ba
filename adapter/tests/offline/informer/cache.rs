use std::sync::{Arc, Barrier, Mutex, mpsc};

use keyq_kube::{
    informer::{Cache, Change, Changes, Index},
    object::Object,
};
use serde_json::json;

use super::{log::describe, stand_in};

fn web(name: &str, uid: &str, version: u64) -> Object {
    Object::from_value(&stand_in::web(name, uid, version)).unwrap()
}

fn lines(changes: Changes) -> Vec<String> {
    changes.map(|change| describe(&change)).collect()
}

#[test]
fn only_the_first_complete_list_gives_initial_creates() {
    let mut cache = Cache::new();
    cache.begin_list();
    assert_eq!(lines(cache.listed(web("a", "1", 1))), ["listed a"]);
    cache.begin_list();
    assert_eq!(lines(cache.listed(web("b", "2", 1))), ["listed b"]);
    assert_eq!(lines(cache.end_list()), ["delete a"]);
    cache.begin_list();
    assert_eq!(lines(cache.listed(web("c", "3", 1))), ["create c"]);
}

#[test]
fn a_repeated_event_gives_nothing_but_new_content_under_the_same_version_is_an_update() {
    let mut cache = Cache::new();
    assert_eq!(lines(cache.put(web("a", "1", 1))), ["create a"]);
    assert!(cache.put(web("a", "1", 1)).next().is_none());
    let mut edited = stand_in::web("a", "1", 1);
    edited["spec"] = json!({"n": 2});
    assert_eq!(lines(cache.put(Object::from_value(&edited).unwrap())), ["update a"]);
}

#[test]
fn each_delete_is_announced_while_the_store_still_has_the_object() {
    let mut cache = Cache::new();
    let (store, seen) = (cache.store(), Arc::new(Mutex::new(Vec::new())));
    let log = seen.clone();
    cache.on_leaving(move |last| {
        log.lock().unwrap().push(store.get(last.key()).unwrap().uid() == last.uid())
    });
    for name in ["deleted", "replaced", "vanished"] {
        cache.put(web(name, "1", 1));
    }
    assert_eq!(lines(cache.remove(web("deleted", "1", 2))), ["delete deleted"]);
    cache.begin_list();
    assert_eq!(
        lines(cache.listed(web("replaced", "2", 3))),
        ["delete replaced", "listed replaced"]
    );
    assert_eq!(lines(cache.end_list()), ["delete vanished"]);
    assert_eq!(*seen.lock().unwrap(), [true; 3]);
    assert_eq!(cache.store().bytes(), web("replaced", "2", 3).as_json().len());
}

#[test]
fn indexes_follow_edits_and_deletes_and_survive_a_panic() {
    let labelled = |name: &str, tier: &str| {
        let metadata =
            json!({"name": name, "labels": {"tier": tier}, "ownerReferences": [{"uid": "boss"}]});
        Object::from_value(&json!({"metadata": metadata})).unwrap()
    };
    let mut cache = Cache::new();
    let store = cache.store();
    let names = |index, value| {
        Some(store.by_index(index, value)?.iter().map(Object::name).collect::<Vec<_>>().join(" "))
    };
    cache.put(labelled("b", "web"));
    cache.add_index(Index::label("tier"));
    cache.add_index(Index::owner());
    cache.add_index(Index::new("picky", |object| {
        if object.name() == "a" { panic!("no") } else { vec!["ok".into()] }
    }));
    cache.put(labelled("a", "web"));
    cache.put(labelled("c", "webs"));
    assert_eq!(
        (names("label:tier", "web").unwrap(), names("picky", "ok").unwrap()),
        ("a b".into(), "b c".into())
    );
    cache.put(labelled("a", "db"));
    cache.remove(labelled("b", "another"));
    assert_eq!(
        (names("label:tier", "web").unwrap(), names("label:tier", "db").unwrap()),
        ("".into(), "a".into())
    );
    assert_eq!((names("owner", "boss").unwrap(), names("unknown", "")), ("a c".into(), None));
}

#[test]
fn a_reader_stopped_in_the_middle_of_a_lookup_does_not_hold_up_the_writer() {
    let (mut cache, barrier) = (Cache::new(), Arc::new(Barrier::new(2)));
    let (writer, gate, store) = (std::thread::current().id(), barrier.clone(), cache.store());
    cache.add_index(Index::new("stall", move |object| {
        if std::thread::current().id() != writer && object.generation() == Some(1) {
            gate.wait();
            gate.wait();
        }
        vec![object.name().into()]
    }));
    cache.put(web("a", "1", 1));
    let reader = std::thread::spawn(move || store.by_index("stall", "a").unwrap().len());
    barrier.wait();
    for n in 2..2000 {
        cache.put(web("a", "1", n));
        cache.put(web(&n.to_string(), "1", n));
    }
    barrier.wait();
    assert_eq!((reader.join().unwrap(), cache.store().len()), (1, 1999));
}

#[test]
fn ingest_goes_on_while_workers_scan_100_000_objects_and_no_scan_misses_one() {
    let small = |n: usize, version: u8| {
        Object::parse(
            format!(r#"{{"metadata":{{"name":"{n}","resourceVersion":"{version}"}}}}"#).as_bytes(),
        )
        .unwrap()
    };
    let mut cache = Cache::new();
    (0..100_000).for_each(|n| _ = cache.put(small(n, 1)));
    let (store, (scanned, scans)) = (cache.store(), mpsc::channel());
    let scanner = std::thread::spawn(move || while scanned.send(store.list().len()).is_ok() {});
    let mut lengths = Vec::new();
    for version in 2..=4 {
        lengths.push(scans.recv().unwrap());
        for n in 0..10_000 {
            assert!(matches!(cache.put(small(n, version)).next(), Some(Change::Update { .. })));
        }
    }
    lengths.extend(scans.try_iter().take(100));
    drop(scans);
    scanner.join().unwrap();
    assert!(lengths.iter().all(|&length| length == 100_000), "{lengths:?}");
}
