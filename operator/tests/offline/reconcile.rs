//! What the loader makes of the blocks that declare a reconciler.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use keyq_operator::{Config, Replay};
use serde_json::json;

fn config(controller: &str) -> String {
    format!(
        "spec: {{crds: {{web: {{apiTypes: {{group: a.example, version: v1, kind: Web}}, {controller}}}}}}}"
    )
}

fn diagnostics(yaml: &str) -> Vec<String> {
    match Config::read("web.yaml", yaml.as_bytes()) {
        Ok(config) => config.warnings().iter().map(ToString::to_string).collect(),
        Err(error) => error.diagnostics().iter().map(ToString::to_string).collect(),
    }
}

fn keyq(command: &str, yaml: &str) -> Output {
    let mut keyq = Command::new(env!("CARGO_BIN_EXE_keyq"));
    keyq.args([command, "-"])
        .env("KUBECONFIG", "no-such-file")
        .env_remove("KUBERNETES_SERVICE_HOST");
    let mut keyq =
        keyq.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    keyq.stdin.take().unwrap().write_all(yaml.as_bytes()).unwrap();
    keyq.wait_with_output().unwrap()
}

#[test]
fn each_fault_in_a_reconciler_is_named_once() {
    for (blocks, cause) in [
        ("onCreate: {deployment: []}", "did you mean `deployments`?"),
        ("onCreate: {jobs: [{}]}", "under `custom`"),
        ("onCreate: {deployments: [{}]}", "has no `image`"),
        ("onCreate: {deployments: [{image: a, replicas: two}]}", "\"two\" is not a number"),
        ("onCreate: {deployments: [{image: '{{ .a'}]}", "no closing }}"),
        ("onCreate: {deployments: [{image: [a]}]}", "must be text"),
        (
            "onCreate: {deployments: [{image: a, resources: {request: {}}}]}",
            "did you mean `requests`?",
        ),
        ("onCreate: {services: [{}]}", "has no `port`"),
        ("onCreate: {configMaps: [{name: a/b}]}", "is not a name"),
        ("onCreate: {configMaps: [{namespace: A}]}", "is not a namespace"),
        ("onCreate: {configMaps: [{data: text}]}", "not a map"),
        ("onCreate: {configMaps: [{data: {a: {b: c}}}]}", "must be text"),
        ("onCreate: {configMaps: [{data: {'{{ .a }}': b}}]}", "a key cannot be a template"),
        ("onCreate: {configMaps: [{}, {}]}", "has the same name"),
        ("onDelete: {secrets: [{when: [{field: a}]}]}", "has no test"),
        ("onReconcile: {custom: [{kind: Pod}]}", "has no `apiVersion`"),
        ("onReconcile: {custom: [{apiVersion: v1, kind: '{{ .a }}'}]}", "is not a kind"),
        ("onReconcile: {custom: [{apiVersion: v1, kind: Pod, metadata: a}]}", "must be a map"),
        (
            "onReconcile: {custom: [{apiVersion: v1, kind: Pod, metadata: {generateName: a}}]}",
            "steady `name`",
        ),
        ("status: {fields: [{path: a}]}", "has no `value`"),
        ("status: {fields: [{path: a, value: b, type: int}]}", "\"b\" is not a number"),
        ("status: {fields: [{path: a, value: b, type: strng}]}", "did you mean `string`?"),
        (
            "status: {fields: [{path: conditions.0.type, value: b}]}",
            "keyq writes `conditions` itself",
        ),
        (
            "status: {fields: [{path: status.a, value: b}]}",
            "warning: this writes `status.status.a`",
        ),
        (
            "status: {fields: [{path: a, value: '{{ podCount .children.deployment }}'}]}",
            "needs `enrich: [pods]`",
        ),
        ("finalizers: [cleanup]", "like example.com/cleanup"),
        ("reconciler: {default: false}", "needs a `constructor`"),
        ("reconciler: {default: true, constructor: {function: a}}", "contradicts"),
        ("reconciler: {default: false, constructor: {}}", "has no `function`"),
        ("reconciler: {hooks: {runHooksFirst: true}}", "has no `function`"),
        ("reconciler: {hooks: {function: a, args: [1]}}", "must be a map"),
        ("reconciler: {hooks: {function: a}, constructor: {function: b}}", "both"),
    ] {
        let in_target = format!("serve: {{target: {{t: {{operatorBox: {{{blocks}}}}}}}}}");
        let places = [format!("operatorBox: {{{blocks}}}"), in_target];
        for place in &places[..if blocks.starts_with("finalizers") { 1 } else { 2 }] {
            let found = diagnostics(&config(place));
            assert!(found.len() == 1 && found[0].contains(cause), "{place} gave {found:#?}");
        }
    }
    let fleeting = "operatorBox: {preReconcile: {sentinels: [labelsChanged]},
        onCreate: {secrets: [{when: [{field: '{{ labelsChanged }}', equals: true}]}]}}";
    assert!(diagnostics(&config(fleeting))[0].contains("warning: this child is deleted again"));
    assert!(diagnostics(&config("enrich: [pod]"))[0].contains("did you mean `pods`?"));
}

#[test]
fn run_names_all_code_that_nobody_registered_before_it_looks_for_a_cluster() {
    let yaml = config(
        "operatorBox: {reconciler: {hooks: {function: audit}}},
        serve: {target: {t: {operatorBox: {reconciler: {default: false, constructor: {function: own}}}}}}",
    );
    assert!(keyq("check", &yaml).status.success());
    let output = keyq("run", &yaml);
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(error.contains("no hook is registered as `audit` (line 1)"), "{error}");
    assert!(error.contains("no constructor is registered as `own` (line 2)"), "{error}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn check_says_which_model_each_target_has() {
    let yaml = config(
        "operatorBox: {reconciler: {hooks: {function: h}}, onCreate: {secrets: [{}]}}, serve: {target: {
            plain: {operatorBox: {reconciler: {hooks: {}}}},
            own: {operatorBox: {reconciler: {default: false, constructor: {function: c}}}}}}",
    );
    let words = String::from_utf8(keyq("check", &yaml).stdout).unwrap();
    for wanted in [
        "then the hook h",
        "declarative",
        "the constructor c, alone",
        "a watch on the Secret children",
    ] {
        assert!(words.contains(wanted), "{words}");
    }
}

#[test]
fn check_counts_the_watches_on_children() {
    let yaml = config(
        "operatorBox: {watch: [{apiVersion: v1, kind: Secret}], onDelete: {services: [{port: 80}]},
            onReconcile: {secrets: [{name: a}, {name: b}], configMaps: [{}]}}",
    );
    let words = String::from_utf8(keyq("check", &yaml).stdout).unwrap();
    assert!(words.contains("4 watches on the API server"), "{words}");
}

#[test]
fn a_declared_child_wakes_its_owner_and_nobody_else() {
    let config = Config::read(
        "web.yaml",
        config("operatorBox: {onReconcile: {configMaps: [{}]}}").as_bytes(),
    )
    .unwrap();
    let added = |version, kind, name: &str, owners| {
        let metadata = json!({"name": name, "namespace": "n", "uid": name, "resourceVersion": "1", "ownerReferences": owners});
        json!({"type": "ADDED", "object": {"apiVersion": version, "kind": kind, "metadata": metadata}}).to_string()
    };
    let events = [
        added("a.example/v1", "Web", "a", json!([])),
        added("a.example/v1", "Web", "b", json!([])),
        added("v1", "ConfigMap", "stray", json!([])),
        added(
            "v1",
            "ConfigMap",
            "child",
            json!([{"apiVersion": "a.example/v1", "kind": "Web", "name": "b", "uid": "b"}]),
        ),
    ];
    let mut output = Vec::new();
    Replay::new(&config).run("events", events.concat().as_bytes(), &mut output).unwrap();
    let lines = serde_json::Deserializer::from_slice(&output).into_iter::<serde_json::Value>();
    let runs: Vec<_> =
        lines.map(Result::unwrap).map(|line| json!([line["key"], line["cause"]])).collect();
    assert_eq!(runs, [json!(["n/a", "create"]), json!(["n/b", "create"]), json!(["n/b", "watch"])]);
}

#[test]
fn the_examples_in_the_manual_load_without_a_warning() {
    let examples = keyq_testkit::code_blocks("docs/reconcilers.md", "yaml");
    assert!(examples.len() >= 3);
    for example in examples {
        let fields: String = example.lines().map(|line| format!("      {line}\n")).collect();
        let yaml = format!(
            "spec:\n  crds:\n    app:\n      apiTypes: {{group: a.example, version: v1, kind: App}}\n{fields}"
        );
        assert_eq!(diagnostics(&yaml), [""; 0]);
    }
}

#[test]
fn check_names_the_finalizer_that_a_shared_one_calls_for() {
    let words = |second: &str| {
        let yaml = format!(
            "spec: {{finalizers: [a.example/b], crds: {{one: {{apiTypes: {{kind: Pod}},
                namespace: x, labelSelector: {{tier: a}}}}, two: {{{second}}}}}}}"
        );
        String::from_utf8(keyq("check", &yaml).stdout).unwrap()
    };
    for beside in ["", "namespace: x", "labelSelector: {tier: a, zone: b}"] {
        let words = words(&format!("apiTypes: {{kind: Pod}}, {beside}"));
        assert!(words.contains("a.example/b, keyq.dev/cleanup-one"), "{words}");
    }
    for apart in [
        "apiTypes: {kind: Pod}, namespace: y",
        "apiTypes: {kind: Pod}, labelSelector: {tier: b}",
        "apiTypes: {kind: Job}",
        "apiTypes: {kind: Pod}, enabled: false",
        "apiTypes: {kind: Pod}, operatorBox: {finalizers: [a.example/c]}",
    ] {
        let words = words(apart);
        assert!(words.contains("a.example/b") && !words.contains("keyq.dev/"), "{words}");
    }
}

#[test]
fn an_on_delete_child_may_not_have_the_name_of_a_living_one() {
    let found = |living: &str, left: &str| {
        let (living, left) = (format!("{{secrets: [{living}]}}"), format!("{{secrets: [{left}]}}"));
        let together = format!("operatorBox: {{onCreate: {living}, onDelete: {left}}}");
        let apart = format!(
            "operatorBox: {{onReconcile: {living}}},
            serve: {{target: {{t: {{operatorBox: {{onDelete: {left}}}}}}}}}"
        );
        [together, apart].map(|boxes| diagnostics(&config(&format!("namespace: shop, {boxes}"))))
    };
    let sometimes = "{when: [{field: spec.a, exists: true}]}";
    for (living, left) in [
        ("{}", "{}"),
        ("{}", "{name: '{{.metadata.name}}-secret'}"),
        ("{name: a}", "{name: a, namespace: shop}"),
        ("{namespace: '{{ .spec.a }}'}", "{namespace: '{{.spec.a}}'}"),
        (sometimes, "{}"),
        ("{}", sometimes),
    ] {
        for found in found(living, left) {
            let named = |one: &String| one.contains("error: this Secret has the same name as `on");
            assert!(found.len() == 1 && named(&found[0]), "{living} {left} gave {found:#?}");
        }
    }
    for (living, left) in [
        ("{}", "{name: a}"),
        ("{}", "{namespace: archive}"),
        ("{namespace: '{{ .spec.a }}'}", "{namespace: '{{ .spec.b }}'}"),
        (sometimes, "{when: [{field: spec.a, notExists: true}]}"),
    ] {
        assert_eq!(found(living, left), [[""; 0]; 2], "{living} {left}");
    }
}

#[test]
fn a_child_may_not_name_a_restricted_namespace_but_may_one_that_is_not_allowed() {
    let found = |lists: &str| {
        let child = "onDelete: {secrets: [{namespace: kube-system}]}";
        let target = format!("serve: {{target: {{t: {{operatorBox: {{{child}}}}}}}}}");
        [format!("operatorBox: {{{child}}}"), target]
            .map(|place| diagnostics(&config(&format!("{lists}, {place}"))))
    };
    for found in found("restrictedNamespaces: [a, kube-*]") {
        let cause = "error: `restrictedNamespaces` forbids a child in kube-system";
        assert!(found.len() == 1 && found[0].contains(cause), "{found:#?}");
    }
    assert_eq!(found("allowedNamespaces: [shop], restrictedNamespaces: [kube]"), [[""; 0]; 2]);
}

#[test]
fn rbac_takes_a_childs_word_for_its_scope_and_says_when_it_guesses() {
    for block in ["onReconcile", "onDelete"] {
        let rbac = |metadata: &str| {
            let yaml = config(&format!(
                "namespace: shop, operatorBox: {{{block}: {{custom: [
                    {{apiVersion: b.example/v1, kind: Issuer, metadata: {{{metadata}}}}}]}}}}"
            ));
            let ran = crate::support::keyq("rbac config.yaml", yaml, "").ok();
            let mut roles = ran.stdout.split("---").filter(|role| role.contains("issuers"));
            let is_wide = roles.next().unwrap().contains("kind: ClusterRole");
            assert_eq!(roles.next(), None);
            (is_wide, ran)
        };
        let (is_wide, ran) = rbac("namespaced: false");
        assert!(is_wide, "{}", ran.stdout);
        ran.says(&["Issuer is taken to be `issuers`; check that"]);
        let (is_wide, ran) = rbac("");
        assert!(!is_wide, "{}", ran.stdout);
        ran.says(&["Issuer is taken to be `issuers`, and its scope to be a namespace"]);
    }
}

#[test]
fn check_warns_when_a_target_inherits_a_use_of_a_sentinel_that_it_lacks() {
    let found = |base: &str, sentinels: &str, own: &str| {
        diagnostics(&config(&format!(
            "operatorBox: {{preReconcile: {{sentinels: [{{name: p, changed: a, capture: true}}]}}, {base}}},
            serve: {{target: {{t: {{operatorBox: {{preReconcile: {{sentinels: [{sentinels}]}}, {own}}}}}}}}}"
        )))
        .into_iter()
        // That the base itself keeps a captured value is another warning.
        .filter(|warning| !warning.contains("emit.events"))
        .collect::<Vec<_>>()
    };
    for (base, block, replaced) in [
        ("status: {fields: [{path: a, value: '{{ p.to }}'}]}", "status", "status: {fields: []}"),
        ("onCreate: {secrets: [{name: '{{ p.to }}'}]}", "onCreate", "onCreate: {}"),
        (
            "onDelete: {secrets: [{when: [{field: a, equals: '{{ p.to }}'}]}]}",
            "onDelete",
            "reconciler: {default: false, constructor: {function: c}}",
        ),
        (
            "reconciler: {requeue: {after: '{{ p.to }}'}}",
            "requeue",
            "reconciler: {requeue: {after: 1s}}",
        ),
    ] {
        for (sentinels, lack) in
            [("", "does not declare `p`"), ("{name: p, changed: a}", "does not capture `p`")]
        {
            let found = found(base, sentinels, "");
            let cause =
                format!("warning: this `preReconcile` {lack}, which the base's `{block}` uses");
            assert!(found.len() == 1 && found[0].contains(&cause), "{base} gave {found:#?}");
        }
        assert_eq!(found(base, "{name: p, changed: b, capture: true}", ""), [""; 0]);
        assert_eq!(found(base, "", replaced), [""; 0]);
        // A watch's sentinels travel with its events, whatever the target.
        let watch = "watch: [{apiVersion: v1, kind: Pod, enqueueGate: {sentinels: [p]}}]";
        assert_eq!(found(&format!("{base}, {watch}"), "", ""), [""; 0]);
    }
}

#[test]
fn check_warns_of_children_where_there_are_none_to_read() {
    let places = [
        "preReconcile: {enqueueGate: {when: [TEST]}}",
        "preReconcile: {reconcileGate: {or: [TEST]}}",
        "watch: [{apiVersion: v1, kind: Pod, enqueueGate: {when: [TEST]}}]",
        "reconciler: {queue: {maxDepth: 1, behaviour: {onLimit: {when: [TEST]}}}}",
        "reconciler: {requeue: {after: 1s, when: [TEST]}}",
        "reconciler: {requeue: {after: 'FIELD'}}",
    ];
    for (field, warns) in [
        ("children.a", true),
        ("{{ .children.a }}", true),
        ("{{ with .spec }}{{ $.children.a }}{{ end }}", true),
        ("{{ with .spec }}{{ else }}{{ .children.a }}{{ end }}", true),
        ("{{ kids }}", true),
        ("{{ .spec.children }}", false),
        ("{{ with .spec }}{{ .children }}{{ end }}", false),
        ("{{ eq .spec.audience \"children\" }}", false),
    ] {
        for place in places.iter().filter(|place| field.contains("{{") || place.contains("TEST")) {
            let place = place.replace("TEST", "{field: 'FIELD', exists: true}");
            let yaml = config(&format!("operatorBox: {{{}}}", place.replace("FIELD", field)));
            let notes = "notes: {functions: [{name: kids, expression: '{{ .children }}'}]}";
            let found = diagnostics(&format!("{notes}\n{yaml}"));
            assert_eq!(found.len(), usize::from(warns), "{yaml} gave {found:#?}");
            assert!(found.iter().all(|one| one.contains("warning: `.children` has no value here")));
        }
    }
}
