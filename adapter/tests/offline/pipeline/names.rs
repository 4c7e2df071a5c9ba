//! The durable names of events. Users store them, so these texts can never change.

use keyq_kube::{
    Action, Pipeline, PreReconcile, Watch,
    informer::{Cache, Source},
    object::Object,
};
use serde_json::json;

fn object(uid: &str, version: &str) -> Object {
    let metadata = json!({"name": "web", "uid": uid, "resourceVersion": version});
    Object::from_value(&json!({"metadata": metadata})).unwrap()
}

/// Of a create, an update, a watched object's change, a trigger and a deletion.
fn names(source: Source, event_aware: bool) -> Vec<String> {
    let (mut cache, mut watched, mut names) = (Cache::new(), Cache::new(), Vec::new());
    let pipeline = Pipeline::builder("web", source)
        .pre_reconcile(PreReconcile::new().event_aware(event_aware))
        .watch(Watch::new(Source::kind("v1", "ConfigMap")))
        .reconcile_gone(true)
        .build(cache.store())
        .unwrap();
    let uid = "6f1c2a3e-8d4b-4c5a-9e7f-0a1b2c3d4e5f";
    for version in ["7", "8"] {
        cache.put(object(uid, version)).for_each(|change| _ = pipeline.primary(&change));
    }
    watched.put(object("other", "9")).for_each(|change| _ = pipeline.secondary(0, &change));
    pipeline.trigger("web");
    cache.remove(object(uid, "10")).for_each(|change| _ = pipeline.primary(&change));
    while pipeline.step(|request| {
        names.push(request.event_name().map_or("none".into(), |name| name.to_string()));
        Ok(Action::done())
    }) {}
    names
}

#[test]
fn an_event_is_named_after_its_object_and_version_alone() {
    let source = || Source::kind("shop.example/v1", "Web");
    let expected = |create, delete| {
        let [create, update, watch, delete] =
            [create, "update-8", "watch-5016330129893567833", delete]
                .map(|end| format!("f31af06fb45c443b-{end}"));
        [create, update, watch, "none".into(), delete]
    };
    assert_eq!(names(source(), true), expected("create", "delete"));
    assert_eq!(names(source().labels("a=b"), true), expected("create-7", "delete-10"));
    assert_eq!(names(source(), false), ["none"]);
}
