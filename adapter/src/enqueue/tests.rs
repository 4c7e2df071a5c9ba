//! The enqueue layer alone: changes in, items out.

use std::sync::Mutex;

use serde_json::json;

use super::{
    target::{PreReconcile, Target},
    *,
};
use crate::{informer::Cache, queue};

/// The items that three versions of one object make, and the events that were filtered.
fn feed(settings: Settings, namespace: &str) -> (usize, usize) {
    let (mut cache, filtered) = (Cache::new(), Arc::new(Mutex::new(0)));
    let (queue, _) = queue::tests::queue(queue::Settings::default(), cache.store());
    let (source, count) = (Source::kind("v1", "Pod"), filtered.clone());
    let checked = settings.check(None).unwrap();
    let enqueue =
        Enqueue::new(source, checked, queue.clone(), move |_, _| *count.lock().unwrap() += 1);
    for version in 0..3 {
        let web = json!({"metadata": {"name": "web", "namespace": namespace}, "spec": version});
        cache
            .put(Object::from_value(&web).unwrap())
            .for_each(|change| _ = enqueue.primary(&change, None));
    }
    (queue.stats().pending, *filtered.lock().unwrap())
}

#[test]
fn the_box_picks_the_identity() {
    for (event_aware, items) in [(false, 1), (true, 3)] {
        let base = Target::new().pre_reconcile(PreReconcile::new().event_aware(event_aware));
        assert_eq!(feed(Settings { base, ..Settings::default() }, "shop"), (items, 0));
    }
}

#[test]
fn what_is_filtered_is_reported_and_never_reaches_the_queue() {
    let mut settings = Settings::default();
    settings.namespaces.restricted.push(wildmatch::WildMatch::new("kube-*"));
    assert_eq!(feed(settings, "kube-system"), (0, 3));
}
