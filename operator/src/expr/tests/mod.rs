mod conditions;
mod notes;
mod templates;

use super::probe::{self, probe_expressions};

const OBJECT: &str = r#"{
  "metadata": {"name": "web-1", "namespace": "shop", "labels": {"app.kubernetes.io/name": "store", "blank": ""}},
  "spec": {
    "replicas": 3, "ratio": 0.5, "paused": false, "version": "1.10", "count": "7", "nothing": null,
    "big": 9007199254740993, "zone": "Asia/Tokyo", "tricky": "a\"b\n{{ .spec.replicas }}",
    "ports": [80, 443], "none": [], "env": {"B": "2", "A": "1"},
    "containers": [{"name": "app", "image": "shop/app:2"}, {"name": "log", "image": "log:1"}]
  },
  "status": {"phase": "Running",
    "child": {"_pods": [{"ready": true}, {"ready": true}, {"ready": false, "crashing": true}]}}
}"#;

fn run(source: &str) -> Vec<Result<String, String>> {
    probe_expressions(source.as_bytes(), OBJECT.as_bytes())
}

#[track_caller]
fn one(source: &str) -> Result<String, String> {
    let mut results = run(source);
    assert_eq!(results.len(), 1, "{source} gave {results:?}");
    results.remove(0)
}

/// Loading gives exactly one diagnostic, which mentions `cause`.
#[track_caller]
fn assert_refused(source: &str, cause: &str) {
    let found = probe::compile(source.as_bytes()).expect_err(source);
    assert!(found.len() == 1 && found[0].contains(cause), "{source} gave {found:#?}");
}

#[test]
fn the_examples_in_the_manual_load_and_evaluate() {
    let page = include_str!("../../../../docs/conditions.md");
    let examples: Vec<_> = page.split("```yaml\n").skip(1).collect();
    assert!(examples.len() >= 3);
    for example in examples {
        let results = run(example.split("```").next().unwrap());
        assert!(!results.is_empty() && results.iter().all(Result::is_ok), "{results:?}");
    }
    for name in super::template::functions::names().chain(super::field::OPERATORS) {
        assert!(page.contains(&format!("`{name}")), "the manual lacks {name}");
    }
}
