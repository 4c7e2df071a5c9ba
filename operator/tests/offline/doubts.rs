//! `keyq check` on what is valid and can never work, on Secrets, and on files of great size.

use std::fmt::Write;

use serde_json::json;

use crate::support::{FIRST_LINE, Tape, boxed, check, keyq, replay, web};

/// It loads, with a warning on the first line of the given fields.
#[track_caller]
fn warned(config: &str, parts: &[&str]) {
    let place = format!("config.yaml:{FIRST_LINE}:");
    check(config).ok().says(&[&[&*place, ": warning: "], parts].concat());
}

#[track_caller]
fn quiet(config: &str) {
    assert_eq!(check(config).ok().stderr, "", "{config}");
}

fn of_kind(kind: &str, config: &str) -> String {
    config.replace(
        "{group: shop.example, version: v1, kind: Web, plural: webs}",
        &format!("{{kind: {kind}}}"),
    )
}

/// The template in each kind of place that sees `.children`.
fn everywhere(template: &str) -> [String; 3] {
    let children = "secrets: [{}], deployments: [{image: a}]";
    [
        format!("onReconcile: {{{children}, configMaps: [{{data: {{a: '{template}'}}}}]}}"),
        format!("onReconcile: {{{children}}}, status: {{fields: [{{path: a, value: '{template}'}}]}}"),
        format!("onReconcile: {{{children}, services: [{{port: 1, when: [{{field: '{template}', exists: true}}]}}]}}"),
    ]
    .map(|members| boxed(&members))
}

#[test]
fn a_path_or_a_default_that_can_never_work_is_a_warning_wherever_it_stands() {
    for (template, warning) in [
        ("{{ .metrics.x }}", "`.metrics` is Orkestra's"),
        ("{{ with .external }}{{ .x }}{{ end }}", "`.external` is Orkestra's"),
        ("{{ .Spec.Image }}", "did you mean `spec`?"),
        ("{{ range .spec.all }}{{ $.sepc }}{{ end }}", "did you mean `spec`?"),
        ("{{ $m := .metadata }}{{ $m.lables.a }}", "did you mean `labels`?"),
        ("{{ index . \"metadata\" \"Name\" }}", "did you mean `name`?"),
        ("{{ .children.deploymnet }}", "did you mean `deployment`?"),
        ("{{ .children.deployment.Status.replicas }}", "did you mean `status`?"),
        ("{{ .name }}", "did you mean `metadata.name`?"),
        ("{{ .children.deployment.labels.a }}", "did you mean `metadata.labels`?"),
        ("{{ .metadata.name.first }}", "`.metadata.name` has no fields"),
        ("{{ .metadata.labels.example.com }}", "use `index`"),
        ("{{ .Values.image }}", "`.Values` never has a value"),
        ("{{ .children.job.status }}", "no such child is declared"),
        ("{{ default .spec.n 1 }}", "always gives 1"),
        ("{{ \"a\" | default .spec.n }}", "always gives \"a\""),
    ] {
        everywhere(template).iter().for_each(|config| warned(config, &[warning]));
    }
    for fine in [
        "{{ default 1 .spec.n }}{{ .spec.n | default 1 }}{{ .state }}{{ .data.metrics }}",
        "{{ range .spec.all }}{{ .metrics }}{{ .Spec }}{{ end }}",
        "{{ range .children.deployments }}{{ .status.replicas }}{{ end }}",
        "{{ index .metadata.labels \"example.com/a\" }}{{ .metadata.ownerReferences.0.name }}",
    ] {
        everywhere(fine).iter().for_each(|config| quiet(config));
    }
    let gate = |field| {
        boxed(&format!(
            "preReconcile: {{enqueueGate: {{when: [{{field: {field}, exists: true}}]}}}}"
        ))
    };
    warned(&gate("metrics.depth"), &["Orkestra's"]);
    warned(&of_kind("ConfigMap", &gate("spec.a")), &["a ConfigMap has no such field"]);
    warned(&of_kind("Deployment", &gate("replicas")), &["a Deployment has no such field"]);
    warned(&gate("$.spec.a"), &["`.$` never has a value"]);
    warned(&gate("metadata.labels.app.kubernetes.io/name"), &["write `\\.` in a path"]);
    quiet(&gate(r"metadata.labels.app\.kubernetes\.io/name"));
    let note = "notes: [{name: n, expression: '{{ .Spec }}'}]\n";
    warned(&(gate("'{{ n }}'") + note), &["did you mean `spec`?"]);
}

#[test]
fn a_crds_schema_says_which_paths_there_are() {
    let object = |properties| json!({"type": "object", "properties": properties});
    let spec = object(json!({
        "image": {"type": "string"},
        "ports": {"type": "array", "items": object(json!({"port": {"type": "integer"}}))},
        "env": {"type": "object", "additionalProperties": {"type": "string"}},
        "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
    }));
    let schema = object(
        json!({"spec": spec, "metrics": {"type": "string"}, "status": object(json!({"a": {}}))}),
    );
    let version = json!({"name": "v1", "schema": {"openAPIV3Schema": schema}});
    let spec = json!({"group": "a.example", "names": {"kind": "Web", "plural": "webs"}, "versions": [version]});
    let crd = json!({"kind": "CustomResourceDefinition", "spec": spec}).to_string();
    let said = |path: &str, template: &str| {
        let status = json!({"status": {"fields": [{"path": path, "value": template}]}});
        let config =
            json!({"spec": {"crds": {"web": {"crdFile": "events.json", "operatorBox": status}}}});
        keyq("check config.yaml", config.to_string(), &crd).ok()
    };
    let fine = "{{ .metrics }}{{ .spec.env.A }}{{ .spec.free.a.b }}{{ .spec.ports.0.port }}";
    assert_eq!(said("a", fine).stderr, "");
    said("a", "{{ .spec.imgae }}").says(&["`.spec.imgae` never has a value", "`image`"]);
    said("a", "{{ range .spec.ports }}{{ .prot }}{{ end }}")
        .says(&["`.spec.ports.*.prot`", "`port`"]);
    said("b", "text").says(&["`.status.b` never has a value"]);
}

#[test]
fn a_test_that_is_never_true_is_a_warning() {
    let pre =
        |name, gate| boxed(&format!("preReconcile: {{sentinels: [{name}], enqueueGate: {gate}}}"));
    warned(&pre("uidChanged", "{sentinels: [uidChanged]}"), &["`uidChanged` is never true"]);
    let condition = "{when: [{field: '{{ nameChanged }}', equals: true}]}";
    warned(&pre("nameChanged", condition), &["`nameChanged` is never true"]);
    warned(&pre("{name: a, changed: metadata.uid}", "{sentinels: [a]}"), &["never true"]);
    warned(&pre("{name: a, changed: Spec.a}", "{sentinels: [a]}"), &["did you mean `spec`?"]);
    warned(
        &pre("{name: a, changed: spec.a, to: '{{ .b }}'}", "{sentinels: [a]}"),
        &["no template"],
    );
    let beside_a_watch = |named| {
        boxed(&format!(
            "preReconcile: {{sentinels: [{{name: a, changed: Data.a}}]}}, observe: {{watch: [{{apiVersion: a.example/v1, \
             kind: Other, enqueueGate: {{sentinels: [{named}]}}}}]}}"
        ))
    };
    warned(&beside_a_watch("labelsChanged"), &["`.Data` never has a value"]);
    quiet(&beside_a_watch("a"));
    let on_generation = pre("generationChanged", "{sentinels: [generationChanged]}");
    warned(&of_kind("ConfigMap", &on_generation), &["a ConfigMap has no generation"]);
    quiet(&of_kind("Deployment", &on_generation));

    let event = |members| boxed(&format!("observe: {{events: {{e: {{{members}}}}}}}"));
    warned(&event("regarding: {name: '{{ .metadata.name }}'}"), &["`name` takes no template"]);
    warned(&event("type: warning"), &["Normal or Warning"]);
    warned(&web("fieldSelector: {spec.a: '{{ .b }}'}"), &["takes no template"]);
}

#[test]
fn a_captured_value_that_the_next_run_would_undo_is_a_warning() {
    let with = |members| {
        boxed(&format!(
            "preReconcile: {{sentinels: [{{name: s, changed: spec.a, capture: true}}]}}, {members}"
        ))
    };
    for (members, fate) in [
        ("onCreate: {configMaps: [{name: 'a-{{ s.to }}'}]}", "the next run deletes it"),
        ("onReconcile: {configMaps: [{data: {a: '{{ s.to }}'}}]}", "the next run overwrites"),
        ("onDelete: {configMaps: [{data: {a: '{{ s.to }}'}}]}", "blank in this child"),
        ("status: {fields: [{path: a, value: '{{ s.to }}'}]}", "blanks this field"),
        ("status: {fields: [{path: a, value: '{{ s }}'}]}", "overwrites this field"),
        (
            "observe: {events: {e: {reason: R}}}, status: {fields: [{path: a, value: '{{ .events.e.reason }}'}]}",
            "no observed Event",
        ),
    ] {
        warned(&with(members), &[fate, "`emit.events`"]);
    }
    quiet(&with(
        "status: {fields: [{path: a, value: '{{ s.to }}', when: [{field: '{{ s }}', equals: true}]}]}",
    ));
}

#[test]
fn copying_a_secrets_value_out_is_a_warning_and_testing_it_is_not() {
    for template in [
        "{{ .children.secret.data.a }}",
        "{{ range .children.secrets }}{{ .data }}{{ end }}",
        "{{ $s := index .children.secrets \"a\" }}{{ $s.data.a | toUpper }}",
        "{{ $s := 0 }}{{ $s = .children.secret }}{{ $s.data }}",
        "{{ (or .spec.a .children.secret).data.a }}",
        "{{ toJson .children }}",
        "{{ range .children }}{{ .data }}{{ end }}",
    ] {
        let [child, status, condition] = everywhere(template);
        warned(&child, &["copies a Secret's value"]);
        warned(&status, &["would copy a Secret's value"]);
        quiet(&condition);
    }
    let tests = "{{ len .children.secret.data }}{{ eq .children.secret.data.a \"\" }}{{ .children.secret.metadata.name }}\
        {{ range $key, $_ := .children.secret.data }}{{ $key }}{{ end }}{{ .children.deployment }}\
        {{ range .children }}{{ .metadata.name }}{{ end }}";
    everywhere(tests).iter().for_each(|config| quiet(config));
    let copy = |group, field| {
        of_kind(
            "Secret",
            &boxed(&format!("onReconcile: {{{group}: [{{data: '{{{{ {field} }}}}'}}]}}")),
        )
    };
    warned(&copy("configMaps", ".data"), &["copies a Secret's value"]);
    warned(&copy("configMaps", ".metadata.annotations"), &["copies a Secret's value"]);
    quiet(&copy("configMaps", ".metadata.labels"));
    quiet(&copy("secrets", ".data"));
}

#[test]
fn a_replay_prints_no_captured_value_of_a_secret() {
    let config = boxed("preReconcile: {sentinels: [{name: s, changed: data.a, capture: true}]}");
    for (kind, shown) in [("Secret", "[hidden]"), ("ConfigMap", "bmV3")] {
        let tape = Tape::new().kind("v1", kind).add("a").edit("a", json!({"data": {"a": "bmV3"}}));
        let lines = replay(of_kind(kind, &config), tape.text(), "").ok().lines();
        assert_eq!(lines[1]["sentinels"], json!({"s": "true", "s.from": "", "s.to": shown}));
    }
}

#[test]
fn a_watch_that_was_recorded_without_its_events_gets_one_warning() {
    let tape = Tape::new().add("a").spec("a").delete("a");
    let objects: Vec<_> = tape.events.iter().map(|event| event["object"].clone()).collect();
    let bare: String = objects.iter().map(|object| format!("{object}\n")).collect();
    let ran = replay(web(""), bare, "").ok();
    ran.says(&["events.json:2: warning:", "cannot show a deletion", "--output-watch-events"]);
    assert_eq!(ran.stderr.lines().count(), 1);
    for clean in [tape.text(), json!(objects).to_string(), objects[0].to_string()] {
        assert_eq!(replay(web(""), clean, "").ok().stderr, "");
    }
}

#[test]
fn regexes_have_one_limit_all_together_and_an_equal_one_counts_once() {
    let config = |pattern: &dyn Fn(usize) -> String| {
        let when: Vec<_> =
            (0..1000).map(|n| json!({"field": "spec.a", "regex": pattern(n)})).collect();
        boxed(&format!("preReconcile: {{enqueueGate: {{when: {}}}}}", json!(when)))
    };
    let ran = check(config(&|n| format!(r"\w{{30}}x{n}")));
    ran.says(&["config.yaml:5:", "error", "the limit of 64 MiB"]);
    assert_eq!(ran.stderr.matches(": error: ").count(), 1);
    quiet(&config(&|_| r"\w{30}x".into()));
    quiet(&config(&|n| format!("^[a-z0-9-]+x{n}$")));
}

#[test]
fn many_children_load_and_many_targets_that_inherit_them_are_refused() {
    let mut maps = String::new();
    (0..16_000).for_each(|n| write!(maps, "{{name: m{n}}},").unwrap());
    let children = format!("operatorBox: {{onReconcile: {{configMaps: [{maps}]}}}}");
    quiet(&web(&children));
    let targets: Vec<_> = (0..20).map(|n| format!("t{n}: {{}}")).collect();
    let ran = check(web(&format!("{children}\nserve: {{target: {{{}}}}}", targets.join(", "))));
    ran.says(&["error", "336000 children", "the limit is 200000"]);
}

#[test]
fn orkestras_older_places_and_its_list_of_notes_mean_what_the_newer_ones_do() {
    let described = |config: String| check(config).ok().stdout;
    let older = "workers: 3\nresync: 30s\nqueue: {maxDepth: 9}\noperatorBox: {default: false, constructor: {function: f}}";
    let newer = "reconciler: {workers: 3, resync: 30s, queue: {maxDepth: 9}, default: false, constructor: {function: f}}";
    assert_eq!(described(web(older)), described(boxed(newer)));
    for name in ["workers", "resync", "queue", "default", "constructor"] {
        check(web(older)).says(&[
            "warning",
            &format!("older place for `{name}`"),
            "`operatorBox.reconciler`",
        ]);
    }
    check(web("workers: 1\noperatorBox: {reconciler: {workers: 2}}"))
        .says(&["error", "`workers` is also given"]);

    let gate = boxed("preReconcile: {enqueueGate: {when: [{field: '{{ big }}', equals: true}]}}");
    let config = gate + "notes: [{name: big, expression: '{{ gt (get . \"spec\" \"n\") 1 }}'}]";
    let tape = Tape::new().create("a", json!({"spec": {"n": 2}})).add("b");
    assert_eq!(
        replay(config, tape.text(), "").ok().brief(),
        ["reconciled a create", "filtered b create"]
    );
}
