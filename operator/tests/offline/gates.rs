//! Sentinels, gates, owed work and targets, through `keyq replay`.

use serde_json::{Value, json};

use crate::support::{Tape, boxed, keyq, play, replay, web};

fn pre(members: &str) -> String {
    boxed(&format!("preReconcile: {{sentinels: [generationChanged, labelsChanged], {members}}}"))
}

const ACTIVE: &str = "when: [{field: spec.active, equals: true}]";

fn active(active: bool) -> Value {
    json!({"spec": {"active": active}})
}

#[test]
fn only_declared_sentinels_are_computed_and_only_for_updates() {
    let tape = Tape::new().add("a").spec("a").delete("a");
    let sentinels = |config| -> Vec<Value> {
        replay(config, tape.text(), "")
            .ok()
            .lines()
            .iter()
            .map(|line| line["sentinels"].clone())
            .collect()
    };
    let update = json!({"generationChanged": "true", "labelsChanged": "false"});
    assert_eq!(sentinels(pre("")), [json!({}), update, json!({})]);
    assert_eq!(sentinels(web("")), [json!({}), json!({}), json!({})]);
}

#[test]
fn each_built_in_sentinel_follows_its_own_field() {
    let edits = [
        ("annotationsChanged", json!({"annotations": {"a": "b"}})),
        ("creationTimestampChanged", json!({"creationTimestamp": "2030-01-01T00:00:00Z"})),
        ("deletionGracePeriodSecondsChanged", json!({"deletionGracePeriodSeconds": 30})),
        ("finalizersChanged", json!({"finalizers": ["a/b"]})),
        ("generateNameChanged", json!({"generateName": "a-"})),
        ("generationChanged", json!({"generation": 2})),
        ("labelsChanged", json!({"labels": {"a": "b"}})),
        ("managedFieldsChanged", json!({"managedFields": [{"manager": "m"}]})),
        (
            "ownerReferenceChanged",
            json!({"ownerReferences": [{"kind": "K", "name": "o", "uid": "1"}]}),
        ),
        ("deletionStarted", json!({"deletionTimestamp": "2030-01-01T00:00:00Z"})),
    ];
    let names = edits.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let config = boxed(&format!(
        "preReconcile: {{sentinels: [{names}, nameChanged, namespaceChanged, uidChanged]}}"
    ));
    let tape = edits
        .iter()
        .fold(Tape::new().add("a"), |tape, (_, edit)| tape.edit("a", json!({"metadata": edit})));
    let mut expected: Vec<_> =
        edits.iter().map(|(name, _)| format!("reconciled a update +{name}")).collect();
    expected.push("reconciled a update".into());
    assert_eq!(play(&config, &tape.status("a"), "")[1..], expected);

    let config = boxed("preReconcile: {sentinels: [resourceVersionChanged]}");
    assert_eq!(
        play(&config, &Tape::new().add("a").status("a"), "")[1],
        "reconciled a update +resourceVersionChanged"
    );
}

#[test]
fn an_absent_map_equals_an_empty_one_and_key_order_never_counts() {
    let config = boxed("preReconcile: {sentinels: [labelsChanged, finalizersChanged]}");
    let event = |version, members| {
        format!(
            r#"{{"apiVersion":"shop.example/v1","kind":"Web","metadata":{{"name":"a","uid":"1","resourceVersion":"{version}"{members}}}}}"#
        )
    };
    let events = [
        event(1, ""),
        event(2, r#","labels":{},"finalizers":[]"#),
        event(3, r#","labels":{"a":"1","b":"2"}"#),
        event(4, r#","labels":{"b":"2","a":"1"}"#),
    ];
    assert_eq!(
        replay(config, events.join("\n"), "").ok().brief()[1..],
        ["reconciled a update", "reconciled a update +labelsChanged", "reconciled a update"]
    );
}

#[test]
fn a_custom_sentinel_is_narrowed_by_from_and_to_and_captures_only_when_true() {
    let config = boxed(
        "preReconcile: {reconcileGate: {eventAware: true}, sentinels: [
         {name: phase, changed: status.phase, capture: true},
         {name: broke, changed: status.phase, from: Pending, to: Failed},
         {name: scaled, changed: spec.replicas, to: 3}]}",
    );
    let phase = |phase| json!({"status": {"phase": phase}});
    let tape = Tape::new()
        .create("a", phase("Pending"))
        .edit("a", phase("Failed"))
        .edit("a", phase("Running"));
    let tape = tape
        .edit("a", json!({"spec": {"replicas": 2}}))
        .edit("a", json!({"spec": {"replicas": 3}}));
    let lines = replay(config, tape.text(), "--hold-after 0").ok().lines();
    let expected = [
        json!({"phase": "true", "phase.from": "Pending", "phase.to": "Failed", "broke": "true", "scaled": "false"}),
        json!({"phase": "true", "phase.from": "Failed", "phase.to": "Running", "broke": "false", "scaled": "false"}),
        json!({"phase": "false", "broke": "false", "scaled": "false"}),
        json!({"phase": "false", "broke": "false", "scaled": "true"}),
    ];
    assert_eq!(
        lines[1..].iter().map(|line| line["sentinels"].clone()).collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn each_test_on_a_field_passes_and_fails() {
    let body = json!({"spec": {"n": 5, "text": "hello", "list": ["x", "y"], "a.b": "dot"}});
    let tape = Tape::new().create("a", body);
    let cases = [
        ("spec.text, exists: true", "spec.none, exists: true"),
        ("spec.none, notExists: true", "spec.text, notExists: true"),
        ("spec.n, equals: '5'", "spec.n, equals: 6"),
        ("spec.n, notEquals: 6", "spec.n, notEquals: 5"),
        ("spec.text, prefix: he", "spec.text, prefix: lo"),
        ("spec.text, notPrefix: lo", "spec.text, notPrefix: he"),
        ("spec.text, suffix: lo", "spec.text, suffix: he"),
        ("spec.text, notSuffix: he", "spec.text, notSuffix: lo"),
        ("spec.text, contains: ell", "spec.text, contains: z"),
        ("spec.text, notContains: z", "spec.text, notContains: ell"),
        ("spec.text, regex: '^h.*o$'", "spec.text, regex: '^e'"),
        ("spec.n, greaterThan: 4", "spec.n, greaterThan: 5"),
        ("spec.n, lessThan: 10", "spec.n, lessThan: 5"),
        ("spec.n, greaterThanOrEqual: 5", "spec.n, greaterThanOrEqual: 6"),
        ("spec.n, lessThanOrEqual: 5", "spec.n, lessThanOrEqual: 4"),
        ("spec.n, min: 5", "spec.n, min: 6"),
        ("spec.n, max: 5", "spec.n, max: 4"),
        ("spec.n, between: '5,10'", "spec.n, between: '6,10'"),
        ("spec.n, notBetween: '1,4'", "spec.n, notBetween: '1,5'"),
        ("spec.text, in: [hello, bye]", "spec.text, in: 'hell,o'"),
        ("spec.text, notIn: 'a,b'", "spec.text, notIn: [hello]"),
        ("spec.n, operator: gte, value: 5", "spec.n, operator: lt, value: 5"),
        ("spec.text, operator: typeOf, value: string", "spec.n, operator: typeOf, value: string"),
        ("spec.list.1, equals: y", "spec.list.0, equals: y"),
        (r"'spec.a\.b', equals: dot", "spec.a.b, equals: dot"),
        ("spec.none, equals: ''", "spec.none, greaterThan: 0"),
        ("spec.none, lessThan: 1", "spec.none, notEquals: ''"),
        ("spec.n, equals: 6, negate: true", "spec.n, equals: 5, negate: true"),
        (
            "'{{ len .spec.list | printf \"%d!\" }}', equals: 2!",
            "'{{ default 1 .spec.n }}', equals: 1",
        ),
    ];
    for (passes, fails) in cases {
        for (test, outcome) in [(passes, "reconciled a create"), (fails, "filtered a create")] {
            let config = pre(&format!("enqueueGate: {{when: [{{field: {test}}}]}}"));
            assert_eq!(play(&config, &tape, ""), [outcome], "{test}");
        }
    }
}

#[test]
fn clock_tests_read_the_frozen_clock() {
    // 7 January 2030 is a Monday.
    let cases = [
        ("time: {after: '22:00', before: '06:00'}", "07T22:00:00Z", "07T06:00:00Z"),
        ("time: {after: '22:00', before: '06:00'}", "07T05:59:59Z", "07T21:59:59Z"),
        (
            "time: {after: '09:00', before: '17:00'}, timezone: Asia/Tokyo",
            "07T01:00:00Z",
            "07T10:00:00Z",
        ),
        ("time: {after: '09:00', before: '17:00'}", "07T08:00:00-02:00", "07T10:00:00+02:00"),
        ("dayOfWeek: {weekday: true}", "07T00:00:00Z", "06T23:59:59Z"),
        ("dayOfWeek: {weekend: true}", "05T00:00:00Z", "04T12:00:00Z"),
        ("dayOfWeek: {in: [Monday]}", "07T12:00:00Z", "08T12:00:00Z"),
        ("dayOfWeek: {notIn: [Monday]}", "08T12:00:00Z", "07T12:00:00Z"),
        ("cron: '15 2 * * 1', duration: 20m", "07T02:34:00Z", "07T02:35:00Z"),
    ];
    for (test, inside, outside) in cases {
        for (now, outcome) in [(inside, "reconciled a create"), (outside, "gated a create")] {
            let config = pre(&format!("reconcileGate: {{when: [{{{test}}}]}}"));
            assert_eq!(
                play(&config, &Tape::new().add("a"), &format!("--now 2030-01-{now}")),
                [outcome],
                "{test} {now}"
            );
        }
    }
}

#[test]
fn a_gate_needs_a_listed_sentinel_and_all_of_when_and_one_of_or() {
    let config = pre(&format!(
        "enqueueGate: {{sentinels: [generationChanged, labelsChanged], {ACTIVE},
         anyOf: [{{field: spec.tier, equals: gold}}, {{field: spec.tier, equals: silver}}]}}"
    ));
    let tier = |tier| json!({"spec": {"tier": tier, "active": true}});
    let tape = Tape::new().create("a", tier("gold")).label("a").status("a").edit("a", tier("tin"));
    let tape = tape.edit("a", tier("silver")).edit("a", active(false));
    let outcomes: Vec<_> =
        play(&config, &tape, "").iter().map(|line| line.starts_with("reconciled")).collect();
    assert_eq!(outcomes, [true, true, false, false, true, false]);
}

#[test]
fn a_condition_that_cannot_be_evaluated_lets_work_through_unless_it_fails_closed() {
    let gate =
        |policy| pre(&format!("reconcileGate: {{{policy} when: [{{field: spec.size, min: 1}}]}}"));
    let tape = Tape::new().create("a", json!({"spec": {"size": "large"}}));
    assert_eq!(play(&gate(""), &tape, ""), ["reconciled a create"]);
    assert_eq!(play(&gate("failPolicy: closed,"), &tape, ""), ["gated a create"]);
    let ran = keyq("replay config.yaml events.json", gate(""), tape.text()).ok();
    assert!(ran.stdout.contains("1 condition failed to evaluate"), "{}", ran.stdout);
}

#[test]
fn two_edits_never_add_up_to_one_that_passes_a_gate_which_needs_both() {
    let both = "when: [{field: '{{ generationChanged }}', equals: true}, {field: '{{ labelsChanged }}', equals: true}]";
    let tape = Tape::new().add("a").spec("a").label("a");
    assert_eq!(
        play(&pre(&format!("reconcileGate: {{{both}}}")), &tape, "--hold-after 1")[1..],
        ["coalesced a update +labelsChanged", "gated a update +labelsChanged"]
    );
    assert_eq!(
        play(
            &pre(&format!("reconcileGate: {{eventAware: true, {both}}}")),
            &tape,
            "--hold-after 1"
        )[1..],
        ["gated a update #2 +generationChanged", "gated a update #3 +labelsChanged"]
    );
}

#[test]
fn the_enqueue_gate_sees_the_event_and_the_reconcile_gate_the_current_object() {
    let tape = Tape::new().create("a", active(true)).edit("a", active(false));
    assert_eq!(
        play(
            &boxed(&format!("preReconcile: {{enqueueGate: {{{ACTIVE}}}}}")),
            &tape,
            "--hold-after 0"
        ),
        ["filtered a update", "reconciled a create"]
    );
    assert_eq!(
        play(
            &boxed(&format!("preReconcile: {{reconcileGate: {{eventAware: true, {ACTIVE}}}}}")),
            &tape,
            "--hold-after 0"
        ),
        ["gated a create #1", "gated a update #2"]
    );
}

#[test]
fn no_gate_holds_back_a_deletion() {
    let tape = Tape::new().add("a").doom("a").status("a").delete("a").add("b").delete("b");
    for (gate, shut) in [("enqueueGate", "filtered"), ("reconcileGate", "gated")] {
        let config = pre(&format!("{gate}: {{sentinels: [labelsChanged], {ACTIVE}}}"));
        let outcomes: Vec<_> = play(&config, &tape, "")
            .iter()
            .map(|line| line.split(' ').next().unwrap().to_owned())
            .collect();
        assert_eq!(
            outcomes,
            [shut, "reconciled", "reconciled", "reconciled", shut, "reconciled"],
            "{gate}"
        );
    }
}

#[test]
fn a_sentinel_test_counts_as_met_for_a_create_even_negated_or_through_a_note() {
    let note = "notes: {functions: [{name: edited, expression: '{{ generationChanged }}'}]}";
    for test in [
        "sentinels: [generationChanged]",
        "when: [{field: '{{ edited }}', equals: true}]",
        "when: [{field: '{{ generationChanged }}', equals: false, negate: true}]",
    ] {
        for (gate, shut) in
            [("enqueueGate", "filtered a update"), ("reconcileGate", "gated a update")]
        {
            let config = pre(&format!("{gate}: {{{test}}}")) + note;
            assert_eq!(
                play(&config, &Tape::new().add("a").status("a"), ""),
                ["reconciled a create", shut],
                "{test}"
            );
        }
    }
}

#[test]
fn an_update_that_coalesces_into_owed_work_does_not_cancel_the_debt() {
    let config = pre("reconcileGate: {sentinels: [generationChanged]}");
    let tape = Tape::new().add("a").label("a");
    assert_eq!(
        play(&config, &tape, "--hold-after 0"),
        ["coalesced a update +labelsChanged", "reconciled a create +labelsChanged"]
    );
}

#[test]
fn owed_work_that_the_object_shuts_out_leaves_its_debt_to_the_next_event() {
    let ready = json!({"status": {"ready": true}});
    let tape = Tape::new().add("a").status("a").edit("a", ready).status("a");
    let test = "sentinels: [generationChanged], when: [{field: status.ready, equals: true}]";
    for gate in ["enqueueGate: {", "reconcileGate: {", "reconcileGate: {eventAware: true, "] {
        let outcomes = play(&pre(&format!("{gate}{test}}}")), &tape, "");
        let ran: Vec<_> = outcomes.iter().map(|line| line.starts_with("reconciled")).collect();
        assert_eq!(ran, [false, false, true, false], "{gate}: {outcomes:?}");
    }
}

#[test]
fn a_status_update_hides_a_spec_change_unless_either_cure_is_used() {
    let tape = Tape::new().add("a").spec("a").status("a");
    let gate = "reconcileGate: {sentinels: [generationChanged]";
    let after_create = |config: &str| play(config, &tape, "--hold-after 1")[1..].to_vec();
    let hidden = pre(&format!("{gate}}}"));
    assert_eq!(after_create(&hidden), ["coalesced a update", "gated a update"]);
    let ran = keyq("replay config.yaml events.json --hold-after 1", hidden, tape.text()).ok();
    assert!(ran.stdout.contains("1 change hidden"), "{}", ran.stdout);
    assert_eq!(
        after_create(&pre(&format!("{gate}}}, enqueueGate: {{sentinels: [generationChanged]}}"))),
        ["filtered a update", "reconciled a update +generationChanged"]
    );
    assert_eq!(
        after_create(&pre(&format!("{gate}, eventAware: true}}"))),
        ["reconciled a update #2 +generationChanged", "gated a update #3"]
    );
}

#[test]
fn event_awareness_gives_creates_updates_and_deletes_an_id_each_with_no_sentinels_needed() {
    let config = boxed("preReconcile: {reconcileGate: {eventAware: true}}");
    let tape = Tape::new().add("a").spec("a").delete("a").add("a");
    assert_eq!(
        play(&config, &tape, "--hold-after 0"),
        [
            "reconciled a create #1",
            "reconciled a update #2",
            "reconciled a delete #3",
            "reconciled a create #4"
        ]
    );
}

fn aimed(annotations: &[(&str, &str)]) -> Value {
    let annotations = annotations
        .iter()
        .map(|(key, name)| (format!("orkestra.orkspace.io/serve-{key}"), json!(name)));
    json!({"metadata": {"annotations": annotations.collect::<serde_json::Map<_, _>>()}})
}

fn with_targets() -> String {
    web("\
operatorBox: {preReconcile: {sentinels: [labelsChanged], enqueueGate: {sentinels: [labelsChanged]}}}
serve:
  target:
    audit: {operatorBox: {preReconcile: {reconcileGate: {eventAware: true}}}}
    plain: {operatorBox: {reconciler: {timeout: 1m}}}")
}

#[test]
fn the_alias_then_the_target_annotation_picks_a_box_that_replaces_whole_blocks() {
    let cases: [(&[_], _); 6] = [
        (&[], "filtered a update"),
        (&[("target", "audit")], "reconciled a update #2"),
        (&[("alias", "audit"), ("target", "plain")], "reconciled a update #2"),
        (&[("alias", "plain"), ("target", "audit")], "filtered a update"),
        (&[("target", "plain")], "filtered a update"),
        (&[("target", "unknown")], "filtered a update"),
    ];
    for (annotations, outcome) in cases {
        let tape = Tape::new().create("a", aimed(annotations)).spec("a");
        assert_eq!(play(&with_targets(), &tape, "")[1], outcome, "{annotations:?}");
    }
}

#[test]
fn one_object_is_event_aware_while_its_neighbour_coalesces() {
    let tape = Tape::new()
        .create("a", aimed(&[("target", "audit")]))
        .add("b")
        .label("a")
        .label("b")
        .label("a")
        .label("b");
    assert_eq!(
        play(&with_targets(), &tape, "--hold-after 2")[2..],
        [
            "coalesced b update +labelsChanged",
            "reconciled a update #2",
            "reconciled b update +labelsChanged",
            "reconciled a update #3",
        ]
    );
}

#[test]
fn queued_items_keep_their_identity_when_the_target_changes() {
    let tape = Tape::new().create("a", aimed(&[("target", "audit")])).spec("a").spec("a");
    let tape = tape.edit("a", aimed(&[("target", "plain")])).label("a");
    assert_eq!(
        play(&with_targets(), &tape, "--hold-after 1")[1..],
        [
            "filtered a update",
            "reconciled a update #2",
            "reconciled a update #3",
            "reconciled a update +labelsChanged"
        ]
    );
}

#[test]
fn a_captured_number_or_boolean_acts_as_one_and_still_reads_as_its_text() {
    for (from, to, template, expected) in [
        (json!(9), json!(10), "gt n.to n.from", "true"),
        (json!(10), json!(9), "gt n.to n.from", "false"),
        (json!(9.5), json!(10.5), "gt n.to n.from", "true"),
        (json!(null), json!(-1), "lt n.to n.from", "true"),
        (json!(1), json!(0), "not n.to", "true"),
        (json!(true), json!(false), "not n.to", "true"),
        (json!(1), json!("00"), "not n.to", "false"),
        (json!(false), json!(true), "toInt n.to", "1"),
        (json!("1.0"), json!("1.1"), "toJson n.to", r#""1.1""#),
        (json!(2), json!(3), "toJson (toInt n.to)", "3"),
        (json!(2), json!(3), r#"and (eq n.to "3") (eq n.to 3)"#, "true"),
        (json!(false), json!(true), r#"and (eq n.to "true") (eq n.to true)"#, "true"),
        (json!("1.1"), json!("1.10"), "eq n.to n.from", "false"),
        (json!("1.1"), json!("1.1.2"), "gt n.to n.from", "true"),
        (json!(9), json!(10), "len n.to", "2"),
        (json!(9), json!(10), "print n.from n.to", "910"),
        (json!(9), json!(10), r#"printf "%s-%03d" n.from n.to"#, "9-010"),
    ] {
        let config = boxed(&format!(
            "preReconcile: {{sentinels: [{{name: n, changed: spec.n, capture: true}}],
             enqueueGate: {{failPolicy: closed,
                when: [{{field: '<{{{{ {template} }}}}>', equals: '<{expected}>'}}]}}}}"
        ));
        let spec = |n| json!({"spec": {"n": n}});
        let tape = Tape::new().create("a", spec(&from)).edit("a", spec(&to));
        let update = &replay(config, tape.text(), "").ok().lines()[1];
        assert_eq!(update["outcome"], "reconciled", "{from} {to} {template}");
    }
}
