use keyq_kube::{
    Builtin, EventMatch, Gate, Intake, KeyFrom, On, PreReconcile, Reference, Request, Sentinel,
    Target, Watch,
    informer::Source,
    object::{Object, Path},
};
use serde_json::{Value, json};

use super::rig::*;

fn maps() -> Watch {
    Watch::new(Source::kind("v1", "ConfigMap"))
}

fn by_label() -> Watch {
    maps().key_from(KeyFrom::Label("web".into()))
}

fn owned_by(owners: &[(&str, &str, &str)]) -> Value {
    let reference = |(version, kind, name): &(_, _, _)| json!({"apiVersion": version, "kind": kind, "name": name});
    json!({"metadata": {"ownerReferences": owners.iter().map(reference).collect::<Vec<_>>()}})
}

fn owned_by_web(name: &str) -> Value {
    owned_by(&[("shop.example/v1", "Web", name)])
}

fn abc(watch: Watch) -> Rig {
    Rig::with(webs().watch(watch), &["c", "a", "b"])
}

#[tokio::test(start_paused = true)]
async fn a_run_that_changes_a_watched_object_and_then_fails_waits_for_its_backoff() {
    for pre in [both(), aware()] {
        let mut rig = Rig::with(webs().pre_reconcile(pre).watch(maps()), &["a"]);
        rig.edit_spec("a");
        let pipeline = rig.pipeline.clone();
        assert!(pipeline.step(|request: &Request| {
            rig.put_other("child", owned_by_web("a"));
            fail(request)
        }));
        assert!(pipeline.key_state("shop/a").backing_off);
        rig.put_other("child", owned_by_web("a"));
        assert!(!pipeline.key_state("shop/a").backing_off);
    }
}

#[test]
fn a_label_names_a_primary_in_the_watched_objects_namespace_and_comes_before_the_owners() {
    let mut rig = abc(by_label());
    rig.put_other("one", owned_by_web("b"));
    assert_eq!(rig.work(), ["reconciled b watch"]);
    let mut both = owned_by_web("b");
    both["metadata"]["labels"] = json!({"web": "a"});
    rig.put_other("two", both);
    assert_eq!(rig.work(), ["reconciled a watch"]);

    rig.put_other("elsewhere/three", label("web", "a"));
    assert_eq!(rig.lines.last_reason(), "no such primary is in the cache");
    assert_eq!(rig.work(), ["filtered elsewhere/a watch"]);
    assert_eq!(rig.put_other("four", json!({})), Intake::Ignored);
    assert_eq!((rig.work().len(), rig.pipeline.counters().ignored), (0, 1));
}

#[test]
fn a_fixed_name_leads_to_one_primary_in_the_given_namespace_or_the_watched_objects() {
    for (namespace, watched) in [(Some("shop".to_owned()), "elsewhere/x"), (None, "x")] {
        let mut rig = abc(maps().key_from(KeyFrom::Name { name: "c".into(), namespace }));
        rig.put_other(watched, owned_by_web("a"));
        assert_eq!(rig.work(), ["reconciled c watch"]);
    }
}

#[test]
fn owners_count_by_group_and_kind_in_any_version() {
    let mut rig = abc(maps());
    let owners = [
        ("shop.example/v2", "Web", "c"),
        ("other.example/v1", "Web", "b"),
        ("shop.example/v1", "Cart", "b"),
        ("shop.example/v1", "Web", "a"),
    ];
    rig.put_other("x", owned_by(&owners));
    assert_eq!(rig.work(), ["reconciled a watch", "reconciled c watch"]);
}

#[test]
fn with_no_way_declared_and_no_owner_every_cached_primary_hears_once_in_key_order() {
    let mut rig = abc(maps());
    for _ in 0..2 {
        rig.put_other("x", json!({}));
        assert_eq!(rig.work(), ["reconciled a watch", "reconciled b watch", "reconciled c watch"]);
    }
}

#[test]
fn a_child_resolves_by_its_owner_only() {
    let mut rig = abc(maps().key_from(KeyFrom::Owner));
    assert_eq!(rig.put_other("x", json!({})), Intake::Ignored);
    rig.put_other("x", owned_by_web("b"));
    assert_eq!(rig.work(), ["reconciled b watch"]);
}

#[test]
fn a_former_owner_hears_too_and_an_unchanged_one_only_once() {
    let mut rig = abc(by_label());
    let steps = [
        (label("web", "b"), &["reconciled b watch"][..]),
        (label("web", "a"), &["reconciled a watch", "reconciled b watch"]),
        (label("other", "x"), &["reconciled a watch"]),
        (json!({"metadata": {"labels": null}}), &["reconciled a watch"]),
    ];
    for (patch, expected) in steps {
        rig.put_other("x", patch);
        assert_eq!(rig.work(), expected);
    }
}

#[test]
fn a_primary_of_cluster_scope_is_found_from_any_namespace() {
    let mut rig = Rig::with(webs().watch(by_label()), &["/a"]);
    rig.put_other("one/x", label("web", "a"));
    rig.put_other("two/x", owned_by_web("a"));
    assert_eq!(rig.work(), ["coalesced a watch", "reconciled a watch"]);
}

#[test]
fn a_mapper_gives_any_keys_and_its_panic_costs_only_that_event() {
    let mapper = |object: &Object, keys: &mut Vec<String>| {
        keys.extend(object.label("for").unwrap().split('.').map(|name| format!("shop/{name}")));
    };
    let mut rig = abc(maps().keys_with(mapper));
    assert_eq!(rig.put_other("bad", json!({})), Intake::Ignored);
    rig.put_other("good", label("for", "c.a.c"));
    assert_eq!(rig.work(), ["reconciled a watch", "reconciled c watch"]);
}

#[test]
fn a_watch_takes_only_its_name_namespace_and_kinds_of_change_and_not_its_first_list() {
    let mut rig = abc(by_label().name("x").namespace("shop").on([On::Update]));
    for key in ["y", "y", "elsewhere/x", "elsewhere/x", "x"] {
        assert_eq!(rig.put_other(key, label("web", "a")), Intake::Ignored, "{key}");
    }
    assert_eq!(rig.put_other("x", json!({})), Intake::Taken);
    assert_eq!(rig.delete_other("x"), Intake::Ignored);

    let mut rig = abc(maps());
    assert_eq!(rig.pipeline.secondary(0, &rig.others.list("x", json!({}))), Intake::Ignored);
}

#[test]
fn a_watchs_own_gate_tests_the_watched_object_and_never_filters_its_deletion() {
    let mut rig = abc(by_label().gate(Gate::new().when(field_is("data.live", "yes"))));
    rig.put_other("x", label("web", "a"));
    assert_eq!(
        rig.lines.last_reason(),
        "the watch's enqueueGate, on ConfigMap shop/x: not met: a condition"
    );
    rig.delete_other("x");
    assert_eq!(rig.work(), ["filtered a watch", "reconciled a watch"]);
    rig.put_other("y", json!({"metadata": {"labels": {"web": "b"}}, "data": {"live": "yes"}}));
    assert_eq!(rig.work(), ["reconciled b watch"]);
}

#[test]
fn the_sentinels_that_its_gate_names_come_from_the_watched_object_and_travel_on() {
    let pre =
        both().sentinel(Sentinel::changed("size", Path::parse("data.size").unwrap()).capture());
    let watch = by_label().gate(Gate::new().sentinels(["annotationsChanged", "size"]));
    let mut rig = Rig::with(webs().pre_reconcile(pre).watch(watch), &["a"]);
    rig.put_other("x", label("web", "a"));
    assert_eq!(rig.work(), ["reconciled a watch"]);
    rig.put_other("x", label("other", "y"));
    assert_eq!(rig.work(), ["filtered a watch"]);
    rig.put_other("x", json!({"data": {"size": "2"}}));
    let expected =
        json!({"annotationsChanged": "false", "size": "true", "size.from": "", "size.to": "2"});
    assert_eq!(json!(rig.requests()[0].sentinels()), expected);
}

#[test]
fn the_primarys_gates_test_travelling_sentinels_and_wave_through_those_that_the_event_lacks() {
    let watch = || by_label().gate(Gate::new().sentinels(["labelsChanged", "annotationsChanged"]));
    let cases: [(&[&str], _); 3] = [
        (&["labelsChanged"], "filtered"),
        (&["generationChanged"], "reconciled"),
        (&["labelsChanged", "generationChanged"], "reconciled"),
    ];
    for (names, expected) in cases {
        let pre = both().enqueue_gate(Gate::new().sentinels(names.iter().copied()));
        let mut rig = Rig::with(webs().pre_reconcile(pre).watch(watch()), &["a"]);
        rig.put_other("x", label("web", "a"));
        rig.work();
        rig.put_other("x", json!({"metadata": {"annotations": {"k": "v"}}}));
        assert_eq!(rig.work(), [format!("{expected} a watch annotationsChanged")]);
    }
}

#[test]
fn a_secondary_event_without_sentinels_is_owed_and_leaves_the_pending_ones() {
    let pre = both().reconcile_gate(Gate::new().sentinels(["generationChanged"]));
    let mut rig = Rig::with(webs().pre_reconcile(pre).watch(by_label()), &["a"]);
    rig.edit_labels("a");
    rig.put_other("x", label("web", "a"));
    assert_eq!(rig.work(), ["coalesced a watch", "reconciled a watch labelsChanged"]);
    rig.put_other("x", json!({}));
    rig.edit_status("a");
    assert_eq!(rig.work(), ["coalesced a update", "reconciled a watch"]);
}

#[test]
fn the_namespace_filter_and_the_enqueue_gate_look_at_the_primary() {
    let pre = PreReconcile::new().enqueue_gate(Gate::new().when(field_is("spec.on", "true")));
    let mut rig =
        Rig::new(webs().pre_reconcile(pre).restricted_namespaces(["closed"]).watch(maps()));
    for (key, on) in [("a", true), ("b", false), ("closed/c", true)] {
        rig.put(key, json!({"spec": {"on": on}}));
    }
    rig.work();
    rig.put_other("closed/x", json!({}));
    assert_eq!(rig.work(), ["filtered closed/c watch", "filtered b watch", "reconciled a watch"]);
}

#[test]
fn the_primarys_box_decides_whether_secondary_events_keep_their_identities() {
    let audited = PreReconcile::new().sentinel(Builtin::UidChanged).event_aware(true);
    let mut rig =
        Rig::new(webs().target("audited", Target::new().pre_reconcile(audited)).watch(maps()));
    rig.put("a", target("audited"));
    rig.create("b");
    rig.work();
    rig.put_other("x", target("audited"));
    rig.put_other("x", json!({}));
    let expected = [
        "coalesced b watch",
        "reconciled a watch #2",
        "reconciled b watch",
        "reconciled a watch #3",
    ];
    assert_eq!(rig.work(), expected);
}

#[test]
fn kubernetes_events_match_on_each_field_in_both_of_their_shapes() {
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "name": "p", "namespace": "shop"});
    let wanted = EventMatch::new()
        .reason("DiskLow")
        .action("Check")
        .event_type("Warning")
        .reporting_controller("disks")
        .reporting_instance("disks-1")
        .regarding(Reference::new().api_version("v1").kind("Pod").name("p").namespace("shop"))
        .related(Reference::new().kind("Node"));
    let watch = Watch::new(Source::kind("events.k8s.io/v1", "Event"))
        .events(wanted)
        .key_from(KeyFrom::Name { name: "a".into(), namespace: None });
    let mut rig = abc(watch);
    for (controller, regarding) in
        [("reportingController", "regarding"), ("reportingComponent", "involvedObject")]
    {
        let event = json!({
            "reason": "DiskLow", "action": "Check", "type": "Warning", "reportingInstance": "disks-1",
            controller: "disks", regarding: pod, "related": {"kind": "Node", "name": "n"},
        });
        rig.put_other(controller, event.clone());
        assert_eq!(rig.work(), ["reconciled a watch"]);
        for field in event.as_object().unwrap().keys() {
            let mut other = event.clone();
            other[field] = json!("something else");
            assert_eq!(
                rig.put_other(&format!("{controller}-{field}"), other),
                Intake::Ignored,
                "{field}"
            );
        }
    }
}
