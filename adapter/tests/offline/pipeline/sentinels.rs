use keyq_kube::{
    Builtin, PreReconcile, Sentinel,
    object::{Object, Path},
    sentinel::{FieldChange, SentinelSet},
};
use serde_json::{Value, json};

use super::rig::*;

fn object(metadata: &Value) -> Object {
    let mut all = json!({"name": "a"});
    all.as_object_mut().unwrap().extend(metadata.as_object().unwrap().clone());
    Object::from_value(&json!({"metadata": all})).unwrap()
}

fn true_ones(old: &Object, new: &Object) -> Vec<&'static str> {
    Builtin::ALL.iter().filter(|one| one.test(old, new)).map(|one| one.name()).collect()
}

fn phase(name: &str) -> FieldChange {
    Sentinel::changed(name, Path::parse("status.phase").unwrap())
}

#[test]
fn each_of_the_fourteen_built_in_sentinels_follows_its_own_field_and_no_other() {
    let time = "2030-01-01T00:00:00Z";
    let cases = [
        ("generationChanged", json!({"generation": 2})),
        ("labelsChanged", json!({"labels": {"a": ""}})),
        ("annotationsChanged", json!({"annotations": {"a": "b"}})),
        ("finalizersChanged", json!({"finalizers": ["a"]})),
        ("ownerReferenceChanged", json!({"ownerReferences": [{"name": "o"}]})),
        ("managedFieldsChanged", json!({"managedFields": [{"manager": "m"}]})),
        ("nameChanged", json!({"name": "b"})),
        ("namespaceChanged", json!({"namespace": "n"})),
        ("generateNameChanged", json!({"generateName": "a-"})),
        ("uidChanged", json!({"uid": "u"})),
        ("resourceVersionChanged", json!({"resourceVersion": "9"})),
        ("creationTimestampChanged", json!({"creationTimestamp": time})),
        ("deletionGracePeriodSecondsChanged", json!({"deletionGracePeriodSeconds": 0})),
        ("deletionStarted", json!({"deletionTimestamp": time})),
    ];
    assert_eq!(Builtin::ALL.len(), cases.len());
    for (name, metadata) in cases {
        assert_eq!(true_ones(&object(&json!({})), &object(&metadata)), [name]);
        assert_eq!(true_ones(&object(&metadata), &object(&metadata)), NOTHING);
        assert_eq!(Builtin::from_name(name).unwrap().name(), name);
    }
}

#[test]
fn a_newly_owned_field_changes_the_managed_fields_though_it_is_an_empty_map() {
    let owning = |spec| object(&json!({"managedFields": [{"fieldsV1": {"f:spec": spec}}]}));
    assert_eq!(
        true_ones(&owning(json!({})), &owning(json!({"f:new": {}}))),
        ["managedFieldsChanged"]
    );
    assert_eq!(true_ones(&object(&json!({})), &object(&json!({"managedFields": []}))), NOTHING);
}

#[test]
fn deletion_starts_only_when_the_timestamp_appears() {
    let at = |time: &str| object(&json!({"deletionTimestamp": time}));
    assert_eq!(true_ones(&at("2030-01-01T00:00:30Z"), &at("2030-01-01T00:00:00Z")), NOTHING);
    assert_eq!(true_ones(&at("2030-01-01T00:00:30Z"), &object(&json!({}))), NOTHING);
}

#[test]
fn an_absent_map_or_list_equals_an_empty_one_and_the_order_of_keys_never_counts() {
    let empty = json!({"labels": {}, "annotations": null, "finalizers": [], "ownerReferences": []});
    assert_eq!(true_ones(&object(&json!({})), &object(&empty)), NOTHING);
    let one = Object::parse(br#"{"metadata":{"name":"a","labels":{"x":"1","y":"2"}}}"#).unwrap();
    let other =
        Object::parse(br#"{"metadata":{"labels":{"y": "2", "x": "1"},"name":"a"}}"#).unwrap();
    assert_eq!(true_ones(&one, &other), NOTHING);
}

#[test]
fn only_declared_sentinels_are_computed_and_only_for_updates() {
    let mut rig = Rig::new(webs().pre_reconcile(aware()).reconcile_gone(true));
    rig.create("a");
    rig.edit_labels("a");
    rig.delete("a");
    let carried: Vec<_> = rig.requests().iter().map(|request| json!(request.sentinels())).collect();
    let update = json!({"generationChanged": "false", "labelsChanged": "true"});
    assert_eq!(carried, [json!({}), update, json!({})]);
}

#[test]
fn declaring_sentinels_does_not_turn_on_event_awareness_and_the_last_ones_win_unmerged() {
    let mut rig = Rig::with(webs().pre_reconcile(both()), &["a"]);
    rig.edit_spec("a");
    rig.edit_labels("a");
    assert_eq!(
        rig.work(),
        ["coalesced a update labelsChanged", "reconciled a update labelsChanged"]
    );
}

#[test]
fn event_awareness_works_without_sentinels() {
    let mut rig = Rig::new(webs().pre_reconcile(PreReconcile::new().event_aware(true)));
    rig.create("a");
    rig.edit_spec("a");
    rig.edit_spec("a");
    assert_eq!(
        rig.work(),
        ["reconciled a create #1", "reconciled a update #2", "reconciled a update #3"]
    );
}

#[test]
fn from_and_to_narrow_a_custom_sentinel_and_a_missing_field_is_empty_text() {
    let pre = PreReconcile::new()
        .sentinel(phase("any"))
        .sentinel(phase("first").from(""))
        .sentinel(phase("broke").to("Failed"))
        .sentinel(phase("healed").from("Failed").to("Running"));
    let mut rig = Rig::with(webs().pre_reconcile(pre), &["a"]);
    let steps = [
        ("Running", " any first"),
        ("Failed", " any broke"),
        ("Failed", ""),
        ("Running", " any healed"),
    ];
    for (phase, expected) in steps {
        rig.put("a", json!({"status": {"phase": phase}}));
        assert_eq!(rig.work(), [format!("reconciled a update{expected}")]);
    }
}

#[test]
fn an_empty_map_within_a_changed_field_counts_though_an_empty_field_equals_an_absent_one() {
    let changed = Sentinel::from(Sentinel::changed("spec", Path::parse("spec").unwrap()));
    let with = |spec: &Value| {
        Object::from_value(&json!({"metadata": {"name": "a"}, "spec": spec})).unwrap()
    };
    for empty in [json!({}), json!([]), json!(null)] {
        assert!(!changed.test(&object(&json!({})), &with(&empty)), "{empty}");
    }
    for (old, new) in [
        (json!(null), json!(0)),
        (json!(null), json!({"emptyDir": {}})),
        (json!({"emptyDir": {}}), json!({"downwardAPI": {}})),
        (json!([{"port": 80}]), json!([{"port": 80, "podSelector": {}}])),
    ] {
        let (old, new) = (with(&old), with(&new));
        assert!(changed.test(&old, &new) && changed.test(&new, &old), "{}", new.as_json());
    }
}

#[test]
fn captured_values_tell_each_step_though_the_cache_shows_only_the_last() {
    let pre = PreReconcile::new().sentinel(phase("phase").capture()).event_aware(true);
    let mut rig = Rig::new(webs().pre_reconcile(pre));
    for phase in ["Pending", "Failed", "Failed", "Running"] {
        rig.put("a", json!({"status": {"phase": phase}}));
    }
    let requests = rig.requests();
    let step = |from, to| json!({"phase": "true", "phase.from": from, "phase.to": to});
    let carried: Vec<_> = requests[1..].iter().map(|request| json!(request.sentinels())).collect();
    assert_eq!(
        carried,
        [step("Pending", "Failed"), json!({"phase": "false"}), step("Failed", "Running")]
    );
    assert!(requests.iter().all(|request| request.object().as_json().contains("Running")));
}

#[test]
fn a_captured_map_reads_the_same_however_the_input_was_laid_out() {
    let set = SentinelSet::new([phase("p").capture().into()]).unwrap();
    let new = Object::parse(
        b"{\"metadata\":{\"name\":\"a\"},\"status\":{\"phase\":{\n  \"n\": [1, 2]\n}}}",
    );
    let sentinels = set.compute(&object(&json!({})), &new.unwrap());
    assert_eq!(
        (sentinels.get("p.from"), sentinels.get("p.to")),
        (Some(""), Some(r#"{"n":[1,2]}"#))
    );
}

#[test]
fn a_closure_is_a_sentinel_and_one_that_panics_hides_no_change() {
    let pre = PreReconcile::new()
        .sentinel(Sentinel::custom("newer", |old, new| new.generation() > old.generation()))
        .sentinel(Sentinel::custom("broken", |_, _| panic!("a bug")));
    let mut rig = Rig::with(webs().pre_reconcile(pre), &["a"]);
    rig.edit_spec("a");
    assert_eq!(rig.work(), ["reconciled a update newer broken"]);
    rig.edit_status("a");
    assert_eq!(rig.work(), ["reconciled a update broken"]);
}
