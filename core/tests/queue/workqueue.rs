//! The Kubernetes-shaped queue.

use std::hash::{BuildHasher, RandomState};

use keyq::{Gvk, QueueItem, Resource, SentinelNames, Sentinels, Workqueue};

fn web() -> Gvk {
    Gvk::new("shop.example", "v1", "Web")
}

fn item(key: &str, event_id: u64) -> QueueItem {
    QueueItem { key: key.to_owned(), gvk: web(), event_id }
}

fn facts(generation: bool, labels: bool) -> Sentinels {
    [("generationChanged", generation.to_string()), ("labelsChanged", labels.to_string())].into()
}

#[test]
fn the_six_ways_in_meet_in_one_resource() {
    let (queue, object) = (Workqueue::new(), ("shop", "web"));
    queue.enqueue(&object, web());
    let _ = queue.enqueue_with_sentinels(&object, web(), facts(true, false));
    let _ = queue.enqueue_with_event_sentinels(&object, web(), facts(true, true));
    let _ = queue.enqueue_with_key_sentinels("shop/web", web(), facts(false, true));
    let _ = queue.enqueue_with_key_event_sentinels("shop/web", web(), facts(false, false));
    queue.enqueue_with_key("shop/web", web());
    for (event_id, expected) in
        [(0, facts(false, true)), (1, facts(true, true)), (2, facts(false, false))]
    {
        let work = queue.try_get().unwrap();
        assert_eq!(work.item(), item("shop/web", event_id));
        assert_eq!(work.finish(), Some(expected));
    }
    assert!(queue.is_empty());
}

#[test]
fn the_kind_is_part_of_the_identity() {
    let queue = Workqueue::new();
    for gvk in [web(), web(), Gvk::new("shop.example", "v2", "Web"), Gvk::new("", "v1", "Web")] {
        queue.enqueue(&("", "cluster-wide"), gvk);
    }
    let work = queue.try_get_many(9);
    assert_eq!((work.len(), work[0].key().key()), (3, "cluster-wide"));
    assert_eq!(work[1].key().gvk().to_string(), "shop.example/v2, Kind=Web");
}

#[test]
fn keys_of_every_length_are_kept_whole() {
    let queue = Workqueue::new();
    for len in 0..100 {
        let name = "é".repeat(len / 2) + &"x".repeat(len % 2);
        let key = format!("n/{name}");
        queue.enqueue(&("n", &name), web());
        assert_eq!(queue.enqueue_with_key(&key, web()), keyq::Added::Coalesced);
        assert_eq!(queue.try_get().unwrap().key().key(), key);
        assert_eq!(queue.remove(&keyq::Resource::new(&key, web())), 1);
    }
}

#[test]
fn every_byte_of_a_key_counts_for_equality_and_the_hash() {
    let hasher = RandomState::new();
    for len in 1..70 {
        let plain = Resource::new(&"a".repeat(len), web());
        assert_eq!(plain, plain.clone());
        let changed = (0..len).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(len - at - 1)));
        let others = changed.chain(["a".repeat(len + 1)]).map(|key| Resource::new(&key, web()));
        for other in others.chain([Resource::new(plain.key(), Gvk::new("", "v1", "Other"))]) {
            assert_ne!(plain, other);
            assert_ne!(hasher.hash_one(&plain), hasher.hash_one(&other), "{other:?}");
        }
    }
}

#[test]
fn sentinels_are_the_running_items_or_else_the_pending_ones() {
    let queue = Workqueue::new();
    let _ = queue.enqueue_with_key_sentinels("a", web(), facts(true, false));
    let _ = queue.enqueue_with_key_event_sentinels("a", web(), facts(true, true));
    let work = queue.try_get().unwrap();
    let _ = queue.enqueue_with_key_sentinels("a", web(), facts(false, true));
    assert_eq!(queue.sentinels(&item("a", 0)), Some(facts(true, false)));
    assert_eq!(queue.sentinels(&item("a", 1)), Some(facts(true, true)));
    assert_eq!((queue.sentinels(&item("a", 2)), queue.sentinels(&item("b", 0))), (None, None));
    work.done();
    assert_eq!(queue.sentinels(&item("a", 0)), Some(facts(false, true)));
}

#[test]
fn a_running_item_without_sentinels_does_not_show_the_pending_ones() {
    let queue = Workqueue::new();
    queue.enqueue_with_key("a", web());
    let work = queue.try_get().unwrap();
    let _ = queue.enqueue_with_key_sentinels("a", web(), facts(true, true));
    assert_eq!(queue.sentinels(&work.item()), None);
}

#[test]
fn sentinels_read_as_a_map_however_they_were_built() {
    let names = SentinelNames::new(["labelsChanged", "generationChanged", "labelsChanged"]);
    let mut sentinels = Sentinels::from_bits(names, 0b10);
    assert_eq!(sentinels, facts(true, false));
    assert_ne!(sentinels, facts(true, true));
    let copy = sentinels.clone();
    sentinels.insert("labelsChanged", "maybe");
    sentinels.insert("phase.to", "true");
    assert_eq!((sentinels.flag("labelsChanged"), sentinels.len(), copy.len()), (None, 3, 2));
    sentinels.insert("labelsChanged", "true");
    assert_eq!((sentinels.flag("labelsChanged"), sentinels.get("unknown")), (Some(true), None));
    #[cfg(feature = "serde")]
    assert_eq!(
        serde_json::to_string(&copy).unwrap(),
        r#"{"labelsChanged":"false","generationChanged":"true"}"#
    );
}

#[test]
fn any_number_of_sentinels_fits() {
    let many: Sentinels = (0..100).map(|n| (format!("s{n}"), (n % 3 == 0).to_string())).collect();
    assert_eq!(many.len(), 100);
    assert!((0..100).all(|n| many.flag(&format!("s{n}")) == Some(n % 3 == 0)));
}

#[test]
fn keys_of_every_length_are_told_apart_by_each_byte_in_either_form() {
    let (queue, gvk) = (Workqueue::new(), Gvk::new("", "v1", "Pod"));
    let lengths = if cfg!(miri) { vec![46, 47, 97, 256] } else { (1..=260).collect() };
    for len in lengths {
        // A two-byte character straddles every place at which a key could be split.
        let variant = |at: usize| format!("{}é{}", "a".repeat(at), "a".repeat(len - at - 1));
        let keys: Vec<_> = (0..len).map(variant).collect();
        for (at, key) in keys.iter().enumerate() {
            let resource = keyq::Resource::new(key, gvk);
            let mut forms = [0, 1].map(|step| match (at + step) % 2 {
                0 => queue.enqueue_with_key(key, gvk),
                _ => queue.add(&resource),
            });
            forms.reverse();
            assert!(matches!(forms, [keyq::Added::Coalesced, keyq::Added::Queued { .. }]), "{key}");
        }
        let works = queue.try_get_many(usize::MAX);
        let copies: Vec<_> = works.iter().map(|work| work.key().clone()).collect();
        queue.done_many(works);
        assert!(copies.iter().map(keyq::Resource::key).eq(&keys));
    }
}

#[test]
fn each_of_many_kinds_is_found_again() {
    let kinds = || {
        (0..if cfg!(miri) { 50 } else { 20_000 }).map(|n| Gvk::new("many", "v1", &n.to_string()))
    };
    let first: Vec<_> = kinds().collect();
    assert!(kinds().eq(first.iter().copied()));
    assert!(first.iter().enumerate().all(|(n, gvk)| gvk.kind() == n.to_string()));
}
