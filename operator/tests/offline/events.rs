//! `emit.events`, and the facts of observed Events, in `replay`, `check` and `rbac`.

use keyq_testkit::code_blocks;
use serde_json::{Value, json};

use crate::support::{Tape, boxed, check, command, file, keyq, play, replay, run};

const PHASE: &str = "sentinels: [{name: phase, changed: spec.phase, capture: true}]";
const AWARE: &str = "reconcileGate: {eventAware: true}";

fn steps(phases: &str) -> Tape {
    let mut phases = phases.split(' ').map(|phase| json!({"spec": {"phase": phase}}));
    let tape = Tape::new().create("a", phases.next().unwrap());
    phases.fold(tape, |tape, patch| tape.edit("a", patch))
}

/// Each Event as `REASON: MESSAGE`.
#[track_caller]
fn emitted(config: &str, tape: &Tape, options: &str) -> Vec<String> {
    let lines = replay(config, tape.text(), options).ok().lines();
    let events = lines.iter().filter_map(|line| line["emits"].as_array()).flatten();
    let text = |event: &Value, field| event[field].as_str().unwrap().to_owned();
    events.map(|event| format!("{}: {}", text(event, "reason"), text(event, "message"))).collect()
}

fn alarm(tape: Tape, name: &str, about: Value, rest: Value) -> Tape {
    let mut event = json!({"reason": "Alarm", "note": name, "regarding": {
        "apiVersion": "shop.example/v2", "kind": "Web", "namespace": "shop", "name": "a",
    }});
    event["regarding"].as_object_mut().unwrap().extend(about.as_object().unwrap().clone());
    event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    tape.kind("events.k8s.io/v1", "Event").create(name, event).webs()
}

fn observing(entry: &str, rest: &str) -> String {
    let entry = format!("reason: Alarm, keyFrom: {{regarding: true}}, {entry}");
    boxed(&format!("observe: {{events: {{alarm: {{{entry}}}}}}}, {rest}"))
}

#[test]
fn under_event_awareness_each_step_is_an_event_even_if_its_object_has_gone_since() {
    let emit = "emit: {events: {Moved: {message: '{{ phase.from }}>{{ phase.to }}'}}}";
    let config = boxed(&format!("preReconcile: {{{PHASE}, {AWARE}}}, {emit}"));
    let tape = steps("p q p q r").label("a").delete("a");
    for options in ["", "--hold-after 0"] {
        let expected = ["Moved: p>q", "Moved: q>p", "Moved: p>q", "Moved: q>r"];
        assert_eq!(emitted(&config, &tape, options), expected);
    }
    let table = keyq("replay config.yaml events.json", &config, tape.text()).ok().stdout;
    assert!(table.contains("emits Normal Moved: q>r"), "{table}");
    assert!(table.contains("4 Events would be emitted"), "{table}");
}

#[test]
fn a_coalescing_controller_emits_a_state_when_it_is_news_and_a_change_each_time() {
    let config = boxed(&format!(
        "preReconcile: {{{PHASE}}}, emit: {{events: {{
        InP: {{message: is p, when: [{{field: spec.phase, equals: p}}]}},
        Moved: {{message: moved, or: [{{field: '{{{{ phase }}}}', equals: true}}]}}}}}}"
    ));
    let tape = steps("p").label("a").status("a");
    assert_eq!(emitted(&config, &tape, ""), ["InP: is p"]);
    let expected = ["InP: is p", "Moved: moved", "InP: is p", "Moved: moved"];
    assert_eq!(emitted(&config, &steps("p q p").label("a"), ""), expected);
}

#[test]
fn a_long_text_is_cut_and_a_template_that_fails_costs_only_its_own_event() {
    let config = boxed(
        "emit: {events: {Bad: {message: '{{ len 3 }}'},
        Long: {reason: '{{ .spec.phase }}', message: '{{ .spec.phase }}'}}}",
    );
    let tape = steps(&"é".repeat(2000));
    assert_eq!(emitted(&config, &tape, ""), [format!("{}: {}", "é".repeat(64), "é".repeat(512))]);
    replay(&config, tape.text(), "").ok().says(&["Bad", "cannot be rendered"]);
}

#[test]
fn a_target_has_its_own_events_or_else_those_of_the_base() {
    let config = boxed("emit: {events: {Base: {message: b}}}")
        + "      serve: {target: {own: {operatorBox: {emit: {events: {Own: {message: o}}}}}, same: {}}}";
    let aimed =
        |name| json!({"metadata": {"annotations": {"orkestra.orkspace.io/serve-target": name}}});
    let tape = Tape::new().create("a", aimed("own")).create("b", aimed("same"));
    assert_eq!(emitted(&config, &tape, ""), ["Own: o", "Base: b"]);
}

#[test]
fn a_mistake_in_an_entry_is_a_warning_that_switches_only_that_entry_off() {
    for (entry, complaint) in [
        ("{type: Fatal, message: m}", "cannot be `Fatal`"),
        ("{message: '{{ nothing }}'}", "unknown sentinel"),
        ("{reason: R}", "has no `message`"),
        ("{message: m, when: [{field: a, equal: 1}]}", "unknown field `equal`"),
        ("[1]", "must be a map"),
    ] {
        let config = boxed(&format!("emit: {{events: {{bad: {entry}, Good: {{message: m}}}}}}"));
        check(&config).ok().says(&["warning", complaint, "not emitted"]);
        assert_eq!(emitted(&config, &steps("p"), ""), ["Good: m"]);
    }
    check(boxed("emit: {events: 7}")).ok().says(&["warning", "must be a map"]);
}

#[test]
fn orkestras_on_emits_after_a_success_and_says_that_it_will_not_after_a_failure() {
    let config = |on| boxed(&format!("emit: {{events: {{E: {{message: m, on: {on}}}}}}}"));
    assert_eq!(check(config("[success]")).ok().stderr, "");
    for on in ["[always]", "[success, failure]"] {
        check(config(on)).ok().says(&["warning", "only after a run that succeeds"]);
    }
    for on in ["[success]", "[always]", "[success, failure]"] {
        assert_eq!(emitted(&config(on), &steps("p"), ""), ["E: m"]);
    }
    check(config("[failure]")).ok().says(&["warning", "a run that fails", "not emitted"]);
    assert!(emitted(&config("[failure]"), &steps("p"), "").is_empty());
}

#[test]
fn regarding_wakes_the_primary_that_an_event_is_about_and_no_other() {
    let mut tape = Tape::new().add("a").add("b");
    for (name, about) in [
        ("other-kind", json!({"kind": "Pod"})),
        ("other-group", json!({"apiVersion": "elsewhere.example/v1"})),
        ("earlier-object", json!({"uid": "uid-gone"})),
        ("ours", json!({"uid": "uid-0"})),
    ] {
        tape = alarm(tape, name, about, json!({}));
    }
    let woken = ["reconciled a create", "reconciled b create", "reconciled a watch"];
    assert_eq!(play(&observing("", ""), &tape, ""), woken);
}

#[test]
fn regarding_needs_only_the_events_in_the_controllers_namespace() {
    let config = observing("", "") + "      namespace: shop";
    let roles = keyq("rbac config.yaml", &config, "").ok().stdout;
    assert!(roles.contains("\"events\"") && !roles.contains("ClusterRole"), "{roles}");
    check(observing("regarding: {kind: Pod}", "")).ok().says(&["warning", "about no Web"]);
}

#[test]
fn the_gate_sees_the_event_and_only_what_the_run_reads_travels_and_is_cut_short() {
    let config = observing(
        "enqueueGate: {when: [{field: events.alarm.related.name, equals: db}]}",
        &format!(
            "preReconcile: {{{AWARE}}}, emit: {{events: {{Heard: {{message:
            '{{{{ with .events.alarm }}}}{{{{ .regarding.name }}}} {{{{ len .message }}}}{{{{ end }}}}'}}}}}}"
        ),
    );
    let related =
        |name| json!({"related": {"name": name}, "note": "x".repeat(9000), "action": "A"});
    let tape = alarm(Tape::new().add("a"), "one", json!({}), related("cache"));
    let tape = alarm(tape, "two", json!({}), related("db"));
    assert_eq!(emitted(&config, &tape, ""), ["Heard: a 1024"]);
    let lines = replay(&config, tape.text(), "").ok().lines();
    assert_eq!(lines[1]["outcome"], "filtered");
    let carried: Value = lines[2]["sentinels"][".events"].as_str().unwrap().parse().unwrap();
    let read = json!({"message": "x".repeat(1024), "regarding": {"name": "a"}});
    assert_eq!(carried, json!({"alarm": read}));
}

#[test]
fn the_facts_of_two_events_are_never_merged_and_their_work_stays_owed() {
    let emit = "emit: {events: {Heard: {message: '{{ .events.alarm.message }}/{{ .events.alarm.action }}'}}}";
    let tape = alarm(Tape::new().add("a"), "fire", json!({}), json!({"action": "Page"}));
    let tape = alarm(tape, "flood", json!({}), json!({}));
    let aware = observing("", &format!("preReconcile: {{{AWARE}}}, {emit}"));
    assert_eq!(emitted(&aware, &tape, "--hold-after 1"), ["Heard: fire/Page", "Heard: flood/"]);
    assert_eq!(emitted(&observing("", emit), &tape, "--hold-after 1"), ["Heard: flood/"]);

    let gate = "sentinels: [generationChanged], reconcileGate: {sentinels: [generationChanged]}";
    let gated = observing("", &format!("preReconcile: {{{gate}}}, {emit}"));
    let outcomes = play(&gated, &tape.status("a"), "--hold-after 1");
    assert_eq!(outcomes.last().unwrap(), "reconciled a watch");
}

#[test]
fn check_names_what_is_emitted_and_warns_of_facts_that_never_come_and_of_a_loop() {
    let says =
        |message| format!("emit: {{events: {{E: {{reason: Heard, message: '{message}'}}}}}}");
    let page = check(observing("", &says("{{ .events.alarm.reason }}"))).ok();
    assert_eq!(page.stderr, "");
    assert!(page.stdout.contains("E (Normal)") && page.stdout.contains("that it is about"));
    for (config, doubt) in [
        (observing("", &says("{{ .events.alarn.reason }}")), "did you mean `alarm`"),
        (observing("", &says("{{ .events.alarm.note }}")), "`.events.alarm.note` never has"),
        (observing("", &says("{{ .events.alarm.message }}")).replace("Heard", "Alarm"), "its own"),
        (
            observing("", "onReconcile: {configMaps: [{data: {a: '{{ .events.alarm.reason }}'}}]}"),
            "emit.events",
        ),
    ] {
        check(config).ok().says(&["warning", doubt]);
    }
    let on_secrets =
        "observe: {watch: [{apiVersion: v1, kind: Secret, keyFrom: {regarding: true}}]}";
    check(boxed(on_secrets)).says(&["error", "only under `observe.events`"]);
    check(observing("", "").replace("regarding: true", "regarding: true, name: a"))
        .says(&["error", "beside"]);
}

#[test]
fn rbac_lets_it_create_events_and_takes_the_flag_for_resuming() {
    let config = boxed("emit: {events: {E: {message: m}}}");
    let roles = keyq("rbac config.yaml --lease a/b --resume", &config, "").ok().stdout;
    assert!(roles.contains("resources: [\"events\"]\n    verbs: [create]"), "{roles}");
    assert!(!roles.contains("patch"), "{roles}");
    assert_eq!(roles, keyq("rbac config.yaml --lease a/b", &config, "").ok().stdout);
}

#[test]
fn the_audit_example_records_phases_and_warnings() {
    let tape = Tape::new().kind("demo.keyq.example/v1", "Task").add("a");
    let tape = tape.edit("a", json!({"status": {"phase": "Running"}}));
    let about = json!({"apiVersion": "demo.keyq.example/v1", "kind": "Task"});
    let tape = alarm(tape, "fire", about, json!({"type": "Warning"}));
    let config = std::fs::read_to_string(file("examples/audit/config.yaml")).unwrap();
    let config = config.replace("crd.yaml", file("examples/audit/crd.yaml").to_str().unwrap());
    let record = ["PhaseChanged: none -> Running", "TroubleSeen: Alarm in phase Running"];
    assert_eq!(emitted(&config, &tape, ""), record);
}

#[test]
fn the_examples_load_without_a_warning() {
    for yaml in code_blocks("docs/events.md", "yaml") {
        assert_eq!(check(&yaml).ok().stderr, "", "{yaml}");
    }
    assert_eq!(run(command().arg("check").arg(file("examples/audit/config.yaml"))).ok().stderr, "");
}
