//! Which objects a controller sees, and how other objects wake it, through `keyq replay`.

use serde_json::{Value, json};

use crate::support::{Tape, boxed, keyq, play, web};

fn watch(members: &str, rest: &str) -> String {
    boxed(&format!("observe: {{watch: [{{apiVersion: v1, kind: ConfigMap, {members}}}]}}, {rest}"))
}

const BY_LABEL: &str = "keyFrom: {label: web}";
const AWARE: &str = "preReconcile: {reconcileGate: {eventAware: true}}";

/// Two primaries, then whatever happens to ConfigMaps.
fn maps() -> Tape {
    Tape::new().add("b").add("a").kind("v1", "ConfigMap")
}

fn for_web(name: &str) -> Value {
    json!({"metadata": {"labels": {"web": name}}})
}

fn owned_by(api_version: &str, name: &str) -> Value {
    json!({"metadata": {"ownerReferences": [{"apiVersion": api_version, "kind": "Web", "name": name, "uid": "uid-1"}]}})
}

#[test]
fn the_namespace_and_selectors_apply_as_on_the_server() {
    let config =
        web("namespace: shop\nlabelSelector: {web: x}\nfieldSelector: {spec.zone: 'a,b=c'}");
    let body =
        |label, zone| json!({"metadata": {"labels": {"web": label}}, "spec": {"zone": zone}});
    let tape = Tape::new()
        .create("other/a", body("x", "a,b=c"))
        .create("b", body("x", "z"))
        .create("c", body("y", "a,b=c"));
    let tape = tape.edit("c", for_web("x")).spec("c").edit("c", for_web("y")).spec("c").delete("c");
    assert_eq!(
        play(&config, &tape, ""),
        ["reconciled c create", "reconciled c update", "reconciled c delete"]
    );
}

#[test]
fn namespace_globs_filter_and_a_restriction_wins() {
    let config = web("allowedNamespaces: ['team-*', shop]\nrestrictedNamespaces: ['*-old']");
    let tape = Tape::new().add("a").add("team-x/a").add("team-old/a").add("other/a");
    assert_eq!(
        play(&config, &tape, ""),
        [
            "reconciled a create",
            "reconciled team-x/a create",
            "filtered team-old/a create",
            "filtered other/a create"
        ]
    );
}

#[test]
fn a_disabled_controller_does_nothing() {
    assert!(play(&web("enabled: false"), &Tape::new().add("a"), "").is_empty());
}

#[test]
fn an_unknown_uid_is_a_create_and_ends_the_old_one() {
    let mut tape = Tape::new().add("a").spec("a").add("a");
    tape.events.remove(0);
    assert_eq!(
        play(&web(""), &tape, ""),
        ["reconciled a create", "coalesced a create", "reconciled a delete", "reconciled a create"]
    );
}

#[test]
fn a_label_names_a_primary_in_the_watched_objects_namespace_and_a_former_one_hears_too() {
    let tape = maps()
        .create("m", for_web("b"))
        .edit("m", for_web("a"))
        .delete("m")
        .create("far/m", for_web("a"));
    assert_eq!(
        play(&watch(BY_LABEL, ""), &tape, "")[2..],
        [
            "reconciled b watch",
            "reconciled a watch",
            "reconciled b watch",
            "reconciled a watch",
            "filtered far/a watch"
        ]
    );
}

#[test]
fn a_fixed_name_wakes_that_primary() {
    let config = watch("keyFrom: {name: b, namespace: shop}", "");
    assert_eq!(
        play(&config, &maps().create("far/m", owned_by("shop.example/v1", "a")), "")[2..],
        ["reconciled b watch"]
    );
}

#[test]
fn owners_of_the_primarys_group_and_kind_come_next() {
    let tape = maps()
        .create("m", owned_by("shop.example/v2", "a"))
        .create("n", owned_by("other.example/v1", "a"))
        .add("o");
    assert_eq!(play(&watch(BY_LABEL, ""), &tape, "")[2..], ["reconciled a watch"]);
    let ran = keyq("replay config.yaml events.json", watch(BY_LABEL, ""), tape.text()).ok();
    assert!(ran.stdout.contains("2 events led to no key"), "{}", ran.stdout);
}

#[test]
fn with_no_key_from_and_no_owner_every_primary_wakes_in_key_order() {
    let tape = maps().add("m").create("n", owned_by("shop.example/v1", "a"));
    assert_eq!(
        play(&watch("", ""), &tape, "")[2..],
        ["reconciled a watch", "reconciled b watch", "reconciled a watch"]
    );
}

#[test]
fn namespace_name_and_on_narrow_a_watch() {
    let config =
        watch("namespace: far, name: m, on: [update], keyFrom: {name: a, namespace: shop}", "");
    let tape = ["m", "far/n", "far/m"]
        .iter()
        .fold(maps(), |tape, key| tape.add(key).label(key).delete(key));
    assert_eq!(play(&config, &tape, "")[2..], ["reconciled a watch"]);
}

#[test]
fn an_entrys_gate_tests_the_watched_object_but_never_its_deletion() {
    let config = watch(
        &format!("{BY_LABEL}, enqueueGate: {{when: [{{field: data.live, equals: 'yes'}}]}}"),
        "",
    );
    let live = |live| json!({"data": {"live": live}});
    let tape =
        maps().create("m", for_web("a")).edit("m", live("yes")).edit("m", live("no")).delete("m");
    assert_eq!(
        play(&config, &tape, "")[2..],
        ["filtered a watch", "reconciled a watch", "filtered a watch", "reconciled a watch"]
    );
}

#[test]
fn sentinels_that_an_entrys_gate_names_come_from_the_watched_object_and_travel_on() {
    let pre = "preReconcile: {sentinels: [labelsChanged, {name: rekeyed, changed: data.key}],
               reconcileGate: {eventAware: true, sentinels: [labelsChanged]}}";
    let config = watch(
        &format!(
            "{BY_LABEL}, enqueueGate: {{sentinels: [labelsChanged, annotationsChanged, rekeyed]}}"
        ),
        pre,
    );
    let tape = maps()
        .create("m", for_web("a"))
        .label("m")
        .status("m")
        .edit("m", json!({"data": {"key": "2"}}));
    assert_eq!(
        play(&config, &tape, "")[2..],
        [
            "reconciled a watch #3",
            "reconciled a watch #4 +labelsChanged",
            "filtered a watch",
            "gated a watch #5 +rekeyed"
        ]
    );
}

#[test]
fn a_secondary_event_passes_the_primarys_sentinel_tests_but_not_its_tests_on_the_object() {
    let pre = "preReconcile: {sentinels: [generationChanged], reconcileGate: {sentinels: [generationChanged]},
               enqueueGate: {sentinels: [generationChanged], when: [{field: metadata.name, equals: a}]}}";
    let tape = maps().create("m", for_web("a")).label("m").create("n", for_web("b"));
    assert_eq!(
        play(&watch(BY_LABEL, pre), &tape, "")[2..],
        ["reconciled a watch", "reconciled a watch", "filtered b watch"]
    );
}

#[test]
fn secondary_events_keep_their_identity_only_when_the_primarys_target_is_event_aware() {
    let config = watch(BY_LABEL, "")
        + &format!("      serve: {{target: {{audit: {{operatorBox: {{{AWARE}}}}}}}}}\n");
    let audited =
        json!({"metadata": {"annotations": {"orkestra.orkspace.io/serve-target": "audit"}}});
    let tape = Tape::new().create("a", audited).add("b").kind("v1", "ConfigMap");
    let tape = tape.create("m", for_web("a")).label("m").create("n", for_web("b")).label("n");
    assert_eq!(
        play(&config, &tape, "--hold-after 2")[2..],
        [
            "coalesced b watch",
            "reconciled a watch #2",
            "reconciled b watch",
            "reconciled a watch #3"
        ]
    );
}

#[test]
fn kubernetes_events_are_matched_on_each_field_in_both_of_their_apis() {
    let config = boxed(
        "observe: {events: {full: {reason: Full, action: Write, type: Warning, reportingController: disk,
         regarding: {kind: Pod, name: p}, related: {kind: Node}, keyFrom: {name: a, namespace: shop}}}}",
    );
    for (api_version, about, reporter) in [
        ("v1", "involvedObject", "reportingComponent"),
        ("events.k8s.io/v1", "regarding", "reportingController"),
    ] {
        let event = json!({
            "reason": "Full", "action": "Write", "type": "Warning", reporter: "disk",
            about: {"kind": "Pod", "name": "p"}, "related": {"kind": "Node"},
        });
        let mut tape = Tape::new().add("a").kind(api_version, "Event").create("e", event.clone());
        for field in [
            "/reason",
            "/action",
            "/type",
            &format!("/{reporter}"),
            &format!("/{about}/name"),
            "/related/kind",
        ] {
            let mut other = event.clone();
            *other.pointer_mut(field).unwrap() = "Other".into();
            tape = tape.create(&field.replace('/', "e"), other);
        }
        assert_eq!(play(&config, &tape, "")[1..], ["reconciled a watch"], "{api_version}");
    }
}

#[test]
fn managed_fields_are_kept_for_an_entrys_gate_that_tests_them() {
    let config =
        watch(&format!("{BY_LABEL}, enqueueGate: {{sentinels: [managedFieldsChanged]}}"), "");
    let tape = maps()
        .create("m", for_web("a"))
        .edit("m", json!({"metadata": {"managedFields": [{"manager": "x"}]}}));
    assert_eq!(play(&config, &tape, "")[3..], ["reconciled a watch +managedFieldsChanged"]);
}

#[test]
fn a_cluster_scoped_primary_is_found_in_each_way_from_a_namespaced_object() {
    let owner = json!([{"apiVersion": "v1", "kind": "Node", "name": "n", "uid": "uid-0"}]);
    let ways = [
        (BY_LABEL, for_web("n")),
        ("keyFrom: {name: n}", json!({})),
        (BY_LABEL, json!({"metadata": {"ownerReferences": owner}})),
        ("", json!({})),
    ];
    for (key_from, body) in ways {
        let config = watch(key_from, "")
            .replace("group: shop.example, version: v1, kind: Web, plural: webs", "kind: Node");
        let tape =
            Tape::new().kind("v1", "Node").add("/n").kind("v1", "ConfigMap").create("m", body);
        assert_eq!(
            play(&config, &tape, ""),
            ["reconciled n create", "reconciled n watch"],
            "{key_from}"
        );
    }
}

#[test]
fn coalesced_work_reports_the_first_cause_that_it_owes() {
    let config = watch(
        BY_LABEL,
        "preReconcile: {sentinels: [generationChanged], reconcileGate: {sentinels: [generationChanged]}}",
    );
    let tape = maps().create("m", for_web("a")).webs().status("a");
    assert_eq!(play(&config, &tape, "--hold-after 2").last().unwrap(), "reconciled a watch");
    assert_eq!(play(&config, &tape, "--hold-after 1").last().unwrap(), "reconciled a create");
}

#[test]
fn a_declared_child_needs_no_entry_and_wakes_only_its_owner() {
    let config = boxed("onReconcile: {configMaps: [{data: {k: v}}]}");
    let tape =
        maps().add("stranger").create("child", owned_by("shop.example/v1", "a")).delete("child");
    assert_eq!(play(&config, &tape, "")[2..], ["reconciled a watch", "reconciled a watch"]);
}

#[test]
fn a_fan_out_into_a_full_queue_that_waits_reaches_every_primary_in_order() {
    let config =
        watch("", "reconciler: {queue: {maxDepth: 1, behaviour: {onLimit: {wait: true}}}}");
    let tape = maps().webs().add("c").kind("v1", "ConfigMap").add("m");
    assert_eq!(
        play(&config, &tape, "")[3..],
        ["reconciled a watch", "reconciled b watch", "reconciled c watch"]
    );
}
