//! `keyq check` and `keyq schema`: errors, warnings, and the description.

use serde_json::Value;

use crate::support::{FIRST_LINE, boxed, check, command, file, keyq, run, web};

/// The configuration is refused with one error, on the first line of the given fields.
#[track_caller]
fn refused(config: String, parts: &[&str]) {
    let ran = check(&config);
    assert_eq!((ran.status, &*ran.stdout), (1, ""), "{config}\n{}", ran.stderr);
    ran.says(&[&[&*format!("config.yaml:{FIRST_LINE}:"), ": error: "], parts].concat());
    assert_eq!(ran.stderr.matches(": error: ").count(), 1, "{}", ran.stderr);
}

#[track_caller]
fn warned(config: String, parts: &[&str]) {
    check(config).ok().says(&[&["config.yaml:", ": warning: "], parts].concat());
}

#[track_caller]
fn quiet(config: String) {
    assert_eq!(check(config).ok().stderr, "");
}

fn queue(members: &str) -> String {
    boxed(&format!("reconciler: {{queue: {{{members}}}}}"))
}

fn pre(members: &str) -> String {
    boxed(&format!("preReconcile: {{{members}}}"))
}

fn target(members: &str) -> String {
    web(&format!("serve: {{target: {{t: {{operatorBox: {{{members}}}}}}}}}"))
}

fn watch(members: &str) -> String {
    boxed(&format!("observe: {{watch: [{{apiVersion: v1, kind: ConfigMap, {members}}}]}}"))
}

#[test]
fn behaviour_needs_a_depth() {
    refused(queue("behaviour: {onLimit: {drop: true}}"), &["maxDepth"]);
    refused(queue("maxDepth: 0, behaviour: {onLimit: {}}"), &["maxDepth"]);
}

#[test]
fn value_is_a_percentage_and_belongs_under_the_threshold_only() {
    let behaviour = |members| queue(&format!("maxDepth: 10, behaviour: {{{members}}}"));
    refused(behaviour("onLimit: {value: 50}"), &["`value`", "onThreshold"]);
    refused(behaviour("onThreshold: {drop: true}"), &["no `value`"]);
    refused(behaviour("onThreshold: {value: 0}"), &["from 1 to 100"]);
    refused(behaviour("onThreshold: {value: 101}"), &["from 1 to 100", "101"]);
    refused(behaviour("onThreshold: {value: 5, wait: true}"), &["`wait`", "onLimit"]);
    refused(behaviour("onLimit: {wait: true, drop: true}"), &["both"]);
    quiet(behaviour("onThreshold: {value: 1}"));
    quiet(behaviour("onThreshold: {value: 100}"));
}

#[test]
fn no_enqueue_gate_can_be_event_aware() {
    refused(pre("enqueueGate: {eventAware: true}"), &["eventAware", "reconcileGate"]);
    refused(pre("enqueueGate: {eventAware: false}"), &["eventAware"]);
    refused(watch("enqueueGate: {eventAware: true}"), &["eventAware"]);
    refused(target("preReconcile: {enqueueGate: {eventAware: true}}"), &["eventAware"]);
}

#[test]
fn sentinels_must_be_known_and_declared() {
    refused(pre("sentinels: [generationChange]"), &["unknown sentinel", "`generationChanged`?"]);
    refused(pre("enqueueGate: {sentinels: [labelsChanged]}"), &["labelsChanged", "not declared"]);
    refused(
        pre("sentinels: [{name: scaled, changed: spec.n}], enqueueGate: {sentinels: [scalde]}"),
        &["`scaled`?"],
    );
    refused(pre("sentinels: [{name: uidChanged, changed: spec.n}]"), &["built-in"]);
    refused(pre("sentinels: [{name: a, changed: x}, {name: a, changed: y}]"), &["twice"]);
    refused(pre("sentinels: [{name: a}]"), &["no `changed`"]);
    refused(watch("enqueueGate: {sentinels: [nothing]}"), &["unknown sentinel `nothing`"]);
    let many: Vec<_> = (0..65).map(|n| format!("{{name: s{n}, changed: spec.f{n}}}")).collect();
    refused(pre(&format!("sentinels: [{}]", many.join(", "))), &["64"]);
    quiet(pre(&format!("sentinels: [{}]", many[1..].join(", "))));
}

#[test]
fn a_target_does_not_see_the_sentinels_of_the_block_that_it_replaces() {
    let base = "operatorBox: {preReconcile: {sentinels: [labelsChanged]}}";
    let own = "serve: {target: {t: {operatorBox: {preReconcile: {enqueueGate: {sentinels: [labelsChanged]}}}}}}";
    refused(web(&format!("{own}\n{base}")), &["not declared"]);
}

#[test]
fn key_from_takes_a_label_or_a_name() {
    refused(watch("keyFrom: {label: a, name: b}"), &["keyFrom", "both"]);
    refused(watch("keyFrom: {namespace: a}"), &["keyFrom", "neither"]);
    refused(watch("keyFrom: {}"), &["neither"]);
    refused(boxed("observe: {events: {e: {reason: R, keyFrom: {}}}}"), &["neither"]);
}

#[test]
fn a_watch_may_not_be_given_twice_even_under_both_spellings() {
    let one = "{apiVersion: v1, kind: Secret}";
    refused(boxed(&format!("watch: [{one}, {one}]")), &["duplicate watch"]);
    refused(boxed(&format!("watch: [{one}], observe: {{watch: [{one}]}}")), &["duplicate watch"]);
    quiet(boxed(&format!("watch: [{one}, {{apiVersion: v1, kind: Secret, name: other}}]")));
}

#[test]
fn hooks_and_a_constructor_exclude_each_other() {
    let both = "reconciler: {default: false, hooks: {function: a}, constructor: {function: b}}";
    refused(boxed(both), &["hooks", "constructor"]);
    refused(target(both), &["hooks", "constructor"]);
}

#[test]
fn a_bad_condition_is_found_wherever_conditions_can_stand() {
    let conditions = [
        ("{field: spec.a, equals: x, prefix: y}", "prefix"),
        ("{field: '{{ .spec.a', equals: x}", "template"),
        ("{field: '{{ labelsChanged }}', equals: true, negate: maybe}", "maybe"),
        ("{field: spec.a, regex: '(x'}", "regex"),
        ("{cron: '61 * * * *', duration: 1m}", "cron"),
        ("{cron: '1 * * * *', duration: soon}", "soon"),
        ("{time: {after: '25:00'}}", "25:00"),
        ("{time: {after: '10:00'}, timezone: Mars/Base}", "Mars/Base"),
        ("{field: '{{ nothing }}', equals: x}", "nothing"),
    ];
    for (condition, part) in conditions {
        let when = format!("when: [{condition}]");
        for config in [
            pre(&format!("enqueueGate: {{{when}}}")),
            pre(&format!("reconcileGate: {{or: [{condition}]}}")),
            target(&format!("preReconcile: {{reconcileGate: {{{when}}}}}")),
            watch(&format!("enqueueGate: {{{when}}}")),
            queue(&format!("maxDepth: 1, behaviour: {{onLimit: {{{when}}}}}")),
            queue(&format!("maxDepth: 1, behaviour: {{onThreshold: {{value: 1, {when}}}}}")),
            boxed(&format!("reconciler: {{requeue: {{after: 1s, {when}}}}}")),
        ] {
            let ran = check(&config);
            assert_eq!(ran.status, 1, "{config}");
            ran.says(&[&format!("config.yaml:{FIRST_LINE}:"), "error", part]);
        }
    }
}

#[test]
fn durations_and_numbers_are_checked() {
    refused(boxed("reconciler: {resync: 10}"), &["resync", "10"]);
    refused(boxed("reconciler: {timeout: forever}"), &["timeout", "forever"]);
    refused(boxed("reconciler: {requeue: {after: -5s}}"), &["after"]);
    refused(boxed("reconciler: {workers: -1}"), &["workers", "whole number"]);
    refused(boxed("reconciler: {workers: 1.5}"), &["workers", "1.5"]);
    refused(boxed("reconciler: {maxPerSecond: .nan}"), &["maxPerSecond"]);
    refused(queue("maxDepth: 99999999999999999999"), &["maxDepth"]);
    refused(queue("debounce: {quiet: 2s, max: 1s}"), &["less than `quiet`"]);
    refused(queue("retryBackoff: {initial: 1m, max: 1s}"), &["less than `initial`"]);
    refused(queue("retryBackoff: {multiplier: 0.5}"), &["multiplier"]);
    refused(queue("retryBackoff: {jitter: 10}"), &["jitter", "0 to 1"]);
}

#[test]
fn notes_may_not_call_each_other_in_a_circle() {
    let notes = "notes:\n  functions:\n    - {name: hen, expression: '{{ egg }}'}\n    - {name: egg, expression: '{{ hen }}'}\n";
    let ran = check(web("") + notes);
    assert_eq!(ran.status, 1);
    ran.says(&["config.yaml:", "error", "hen", "egg"]);
}

#[test]
fn a_target_cannot_change_what_all_targets_share() {
    for setting in ["workers: 2", "resync: 1m", "queue: {maxDepth: 1}", "maxPerSecond: 1"] {
        refused(target(&format!("reconciler: {{{setting}}}")), &["not allowed", "base"]);
    }
}

#[test]
fn a_misspelt_or_misplaced_field_gets_a_suggestion() {
    refused(web("namepsace: shop"), &["namepsace", "did you mean `namespace`?"]);
    refused(queue("maxDepth: 1, behavior: {}"), &["did you mean `behaviour`?"]);
    refused(queue("max_depth: 1, behaviour: {onLimit: {}}"), &["did you mean `maxDepth`?"]);
    refused(web("maxDepth: 3"), &["belongs under `operatorBox.reconciler.queue`"]);
    refused(watch("on: [updated]"), &["did you mean `update`?"]);
    refused(watch("colour: red"), &["expected one of: apiVersion, kind"]);
    refused(boxed("reconciler: {}, reconcile: {}"), &["another name"]);
    refused(pre("enqueueGate: {when: [{field: {{ .spec.a }}, equals: x}]}"), &["put quotes"]);
}

#[test]
fn orkestra_fields_warn_when_harmless_and_fail_when_they_would_change_what_runs() {
    warned(web("description: the shop"), &["`description` is ignored"]);
    warned(web("crFiles: [a.yaml]"), &["`crFiles` is ignored"]);
    warned(
        web("").replace("plural:", "location: example.com/api, plural:"),
        &["`location` is ignored"],
    );
    warned(web("") + "gateway: {api: {enabled: true}}", &["`gateway` is ignored"]);
    refused(pre("external: [{name: flags}]"), &["`external` is not supported"]);
    refused(web("dependsOn: [db]"), &["`dependsOn` is not supported"]);
    refused(web("validation: {rules: []}"), &["`validation` is not supported"]);
    refused(web("mutation: {rules: []}"), &["`mutation` is not supported"]);
    refused(boxed("autoscale: {}"), &["`autoscale` is not supported"]);
}

#[test]
fn text_that_would_bend_a_selector_or_a_url_is_refused() {
    refused(web("labelSelector: {app: 'a,tier=gold'}"), &["label's value"]);
    refused(web("labelSelector: {'a!': b}"), &["label's key"]);
    refused(web("labelSelector: app=web"), &["must be a map"]);
    refused(web("namespace: ../secrets"), &["not a namespace"]);
    refused(web("allowedNamespaces: 'a, b'"), &["one pattern"]);
}

#[test]
fn every_error_is_listed_in_one_pass_with_its_line() {
    let ran = check(web("\
namespaec: shop
operatorBox:
  reconciler:
    workers: many
    resync: 5 minutes
  preReconcile:
    sentinels:
      - labelsChanged
      - specChanged
    enqueueGate:
      eventAware: true
dependsOn: [db]
enabled: true
enabled: false"));
    let errors = ran.stderr.lines().filter(|line| line.contains(": error: "));
    let lines: Vec<usize> =
        errors.map(|line| line.split(':').nth(1).unwrap().parse().unwrap()).collect();
    assert_eq!(lines, [5, 8, 9, 13, 15, 16, 18], "{}", ran.stderr);
    assert!(ran.stderr.ends_with("7 errors found\n"));
}

#[test]
fn a_behaviour_that_does_nothing_is_warned_of() {
    for members in ["", "onLimit: null", "catchUp: false"] {
        warned(queue(&format!("maxDepth: 5, behaviour: {{{members}}}")), &["drops nothing"]);
    }
    quiet(queue("maxDepth: 5, behaviour: {onLimit: {}}"));
}

#[test]
fn a_clock_test_without_resync_is_warned_of() {
    let gate = "preReconcile: {reconcileGate: {when: [{dayOfWeek: {weekday: true}}]}}";
    warned(boxed(gate), &["time window", "resync"]);
    warned(target(gate), &["resync"]);
    let note = "notes: {functions: [{name: open, expression: '{{ weekday }}'}]}";
    warned(pre("enqueueGate: {when: [{field: '{{ open }}', equals: true}]}") + note, &["resync"]);
    quiet(boxed(&format!("{gate}, reconciler: {{resync: 5m}}")));
}

#[test]
fn a_sentinel_that_a_later_update_can_hide_is_warned_of_with_both_cures() {
    let gates = |gates| pre(&format!("sentinels: [generationChanged, labelsChanged], {gates}"));
    let test = "when: [{field: '{{ labelsChanged }}', equals: true}]";
    let listed = "sentinels: [generationChanged]";
    warned(gates(format!("reconcileGate: {{{listed}}}")), &["enqueueGate", "eventAware"]);
    warned(gates(format!("reconcileGate: {{{test}}}, enqueueGate: {{{listed}}}")), &["eventAware"]);
    let wider = "enqueueGate: {sentinels: [generationChanged, labelsChanged]}";
    warned(gates(format!("reconcileGate: {{{listed}}}, {wider}")), &["eventAware"]);
    quiet(gates(format!("reconcileGate: {{{listed}, eventAware: true}}")));
    quiet(gates(format!("reconcileGate: {{{listed}, {test}}}, enqueueGate: {{{listed}, {test}}}")));
}

#[test]
fn a_watch_that_can_wake_every_primary_is_a_cost_and_under_event_awareness_a_warning() {
    let broadcast = "watch: [{apiVersion: v1, kind: Secret}]";
    let ran = check(boxed(broadcast)).ok();
    assert!(
        ran.stdout.contains("fans out to every cached Web") && ran.stderr.is_empty(),
        "{ran:?}"
    );
    let aware = "preReconcile: {reconcileGate: {eventAware: true}}";
    warned(boxed(&format!("{broadcast}, {aware}")), &["keyFrom", "every Web", "eventAware"]);
}

#[test]
fn the_kind_can_come_from_a_crd_file_or_a_built_in_name() {
    let ran = run(command().arg("check").arg(file("operator/tests/fixtures/orkestra.yaml"))).ok();
    assert!(ran.stdout.contains("Topic (broker.example/v1)"), "{}", ran.stdout);
    let only = |fields| check(format!("spec: {{crds: {{a: {{{fields}}}}}}}"));
    assert!(only("apiTypes: {kind: Deployment}").ok().stdout.contains("Deployment (apps/v1)"));
    only("apiTypes: {kind: Web, version: v1}").says(&["error", "no `group`"]);
    only("crdFile: gone.yaml").says(&["error", "gone.yaml"]);
    only("crdFile: config.yaml").says(&["error", "no CustomResourceDefinition"]);
    only("namespace: a").says(&["error", "which kind"]);
    warned(
        boxed("watch: [{apiVersion: v1, kind: Deployment}]"),
        &["did you mean Deployment (apps/v1)?"],
    );
}

#[test]
fn check_says_what_each_controller_does_and_costs() {
    let ran = run(command().arg("check").arg(file("operator/tests/fixtures/everything.yaml"))).ok();
    assert_eq!(ran.stderr, "");
    for words in [
        "Backup (storage.example/v1beta2) in all namespaces, with the labels storage.example/managed=true",
        "event-aware: each event gets its own run",
        "8, starting at most 2.5 runs a second",
        "from 75% of 1000, drops new events if",
        "gives up after 20 attempts",
        "wakes team-a/nightly",
        "4 watches on the API server",
        "from a depth of 50, pauses the watch",
        "after 2s, growing 2×",
        "retired: disabled",
        "is valid: 2 controllers",
    ] {
        assert!(ran.stdout.contains(words), "{words:?} is not in:\n{}", ran.stdout);
    }
}

/// Whether each map in `value` has the keys that the schema allows and requires.
fn keys_fit(value: &Value, schema: &Value, root: &Value) -> bool {
    if let Some(reference) = schema["$ref"].as_str() {
        return keys_fit(value, root.pointer(&reference[1..]).unwrap(), root);
    }
    if let Some(choices) = schema["anyOf"].as_array().or(schema["allOf"].as_array()) {
        return choices.iter().any(|choice| keys_fit(value, choice, root));
    }
    let any = |schema: &Value| {
        schema.as_object().is_some_and(|s| s.keys().all(|key| key == "description"))
    };
    match value {
        _ if any(schema) => true,
        Value::Array(items) => {
            schema["items"].is_object()
                && items.iter().all(|item| keys_fit(item, &schema["items"], root))
        }
        Value::Object(members) => {
            let mut required = schema["required"].as_array().into_iter().flatten();
            required.all(|name| members.contains_key(name.as_str().unwrap()))
                && members.iter().all(|(name, member)| {
                    let own =
                        schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
                    own.is_object() && keys_fit(member, own, root)
                })
        }
        _ => true,
    }
}

#[test]
fn the_schema_knows_every_field_of_the_fixtures_and_no_misspelt_one() {
    let schema: Value = serde_json::from_str(&keyq("schema", "", "").ok().stdout).unwrap();
    let fits = |yaml: &str| keys_fit(&serde_saphyr::from_str(yaml).unwrap(), &schema, &schema);
    for name in ["everything", "orkestra", "reconcilers"] {
        let yaml =
            std::fs::read_to_string(file(&format!("operator/tests/fixtures/{name}.yaml"))).unwrap();
        assert!(fits(&yaml), "{name}");
        assert!(
            !fits(&yaml.replace("maxDepth", "maxDeep").replace("runHooksFirst", "first")),
            "{name}"
        );
    }
}

#[test]
fn run_refuses_a_hook_or_constructor_that_nobody_registered_though_check_takes_it() {
    let fixture = file("operator/tests/fixtures/reconcilers.yaml");
    assert_eq!(run(command().arg("check").arg(&fixture)).ok().stderr, "");
    let ran = run(command().arg("run").arg(&fixture));
    assert_eq!(ran.status, 1);
    ran.says(&["error", "warm"]);
    ran.says(&["error", "hosted"]);
}
