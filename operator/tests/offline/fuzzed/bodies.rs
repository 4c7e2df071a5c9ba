//! What the operator's fuzz targets do with their bytes. Each returns whether the input was accepted.
//!
//! Where an input has two parts, a line of `%%` stands between them.

#[path = "laws.rs"]
mod laws;
#[path = "network.rs"]
pub mod network;

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use keyq_operator::{Config, Replay, probe_expressions};
use serde_json::{Value, json};

const OBJECT: &[u8] = br#"{"apiVersion":"fuzz.example/v1","kind":"Site",
    "metadata":{"name":"a","namespace":"n","uid":"1","generation":3,"labels":{"x.y/z":"on"}},
    "spec":{"replicas":3,"ratio":0.5,"image":"app:1","ports":[{"port":80},{"port":443}],"none":null},
    "status":{"phase":"Running","ready":true}}"#;

fn halves(bytes: &[u8]) -> (&[u8], Option<&[u8]>) {
    match bytes.windows(4).position(|window| window == b"\n%%\n") {
        Some(at) => (&bytes[..=at], Some(&bytes[at + 4..])),
        None => (bytes, None),
    }
}

/// A user's text must not be able to drive the terminal on which it is reported.
fn assert_printable(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "unescaped: {text:?}");
}

fn load(bytes: &[u8]) -> Option<Config> {
    // It would have the loader open whatever file the fuzzer happens to name.
    if bytes.windows(7).any(|window| window == b"crdFile") {
        return None;
    }
    let loaded = Config::read("fuzz.yaml", bytes);
    match &loaded {
        Ok(config) => config.warnings().iter().for_each(|it| assert_printable(&it.to_string())),
        Err(error) => {
            assert!(error.diagnostics().iter().any(|it| it.is_error()), "refused with no error");
            assert_printable(&error.to_string());
        }
    }
    loaded.ok()
}

fn replay(config: &Config) -> Replay<'_> {
    Replay::new(config).now(SystemTime::UNIX_EPOCH + Duration::from_secs(1_782_907_200))
}

/// Checks that each line is an outcome, and that no event ran twice.
fn assert_outcomes(output: &[u8]) {
    let mut ran = HashSet::new();
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        let line: Value = serde_json::from_slice(line).expect("each line is JSON");
        let kinds = ["filtered", "dropped", "coalesced", "gated", "reconciled"];
        assert!(kinds.iter().any(|&kind| line["outcome"] == kind), "{line}");
        let identity =
            (line["resource"].to_string(), line["eventId"].as_u64().expect("an EventID"));
        assert!(identity.1 == 0 || ran.insert(identity), "an event ran twice: {line}");
    }
}

/// A configuration. One that loads also compiles.
pub fn config(bytes: &[u8]) -> bool {
    let Some(config) = load(bytes) else { return false };
    replay(&config).run("events", &b""[..], Vec::new()).expect("it loaded, so it compiles");
    true
}

/// A recording. A fault in it is reported with its line.
pub fn events(bytes: &[u8]) -> bool {
    static CONFIG: LazyLock<Config> = LazyLock::new(|| {
        let yaml = "spec: {crds: {sites: {
            apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites},
            operatorBox: {
              observe: {watch: [{apiVersion: v1, kind: ConfigMap}], events: {any: {type: Warning}}},
              preReconcile: {
                sentinels: [labelsChanged, managedFieldsChanged, deletionStarted,
                  {name: moved, changed: status.phase, capture: true}],
                reconcileGate: {eventAware: true, when: [{field: spec.replicas, min: 1}]}}}}}}";
        Config::read("config", yaml.as_bytes()).unwrap()
    });
    let mut output = Vec::new();
    let played = replay(&CONFIG).run("events", bytes, &mut output);
    assert_outcomes(&output);
    match &played {
        Ok(summary) => assert_printable(&summary.to_string()),
        Err(error) => {
            let lines = 1 + bytes.iter().filter(|&&byte| byte == b'\n').count();
            assert!(error.line().is_some_and(|line| (1..=lines).contains(&line)), "{error}");
            assert_printable(&error.to_string());
        }
    }
    played.is_ok()
}

fn evaluate(yaml: &[u8], object: Option<&[u8]>) -> bool {
    probe_expressions(yaml, object.unwrap_or(OBJECT)).iter().any(Result::is_ok)
}

/// YAML with `notes` and `when`, then perhaps an object.
pub fn conditions(bytes: &[u8]) -> bool {
    let (yaml, object) = halves(bytes);
    laws::of_field_tests(bytes);
    laws::of_conditions(yaml, object.unwrap_or(OBJECT));
    evaluate(yaml, object)
}

/// A template's text, then perhaps an object.
pub fn templates(bytes: &[u8]) -> bool {
    let (text, object) = halves(bytes);
    laws::of_templates(&String::from_utf8_lossy(text), object.unwrap_or(OBJECT));
    evaluate(json!({"templates": [String::from_utf8_lossy(text)]}).to_string().as_bytes(), object)
}

/// A valid recording, with an event for every two bytes: Sites are made, edited and deleted, and
/// ConfigMaps point at them.
fn recording(choices: &[u8]) -> String {
    let (mut lines, mut sites) = (String::new(), [const { Value::Null }; 4]);
    for (version, pair) in choices.chunks_exact(2).take(200).enumerate() {
        let (at, value) = (usize::from(pair[0] % 4), pair[1] % 4);
        let (name, site) = (format!("site-{at}"), &mut sites[at]);
        let mut metadata = json!({"name": name, "namespace": "n", "uid": format!("u{version}")});
        let mut kind = "MODIFIED";
        let mut other = None;
        match pair[0] / 4 % 10 {
            0 => {
                metadata["uid"] = json!(format!("map-{at}"));
                metadata["labels"] = json!({"site": format!("site-{value}")});
                other =
                    Some(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
            }
            // With a live site, this is a new uid for which no delete was seen.
            choice if choice == 1 || site.is_null() => {
                metadata["generation"] = json!(1);
                *site =
                    json!({"apiVersion": "fuzz.example/v1", "kind": "Site", "metadata": metadata});
                kind = "ADDED";
            }
            2 => kind = "DELETED",
            3 => site["metadata"]["deletionTimestamp"] = json!("2026-07-01T00:00:00Z"),
            4 => site["metadata"]["labels"] = json!({"tier": format!("t{value}")}),
            5 => {
                let target = format!("t{value}");
                site["metadata"]["annotations"] =
                    json!({"orkestra.orkspace.io/serve-target": target});
            }
            6 | 7 => site["status"] = json!({"phase": format!("p{value}")}),
            _ => {
                site["metadata"]["generation"] = json!(version + 2);
                site["spec"] = json!({"replicas": value});
            }
        }
        let mut object = other.unwrap_or_else(|| site.clone());
        object["metadata"]["resourceVersion"] = json!((version + 1).to_string());
        lines += &format!("{}\n", json!({"type": kind, "object": object}));
        if kind == "DELETED" {
            *site = Value::Null;
        }
    }
    lines
}

/// An event-aware controller reports each change of a generation once, in order, with both values.
fn assert_every_step_is_seen(recording: &str, hold: Option<u8>) {
    static CONFIG: LazyLock<Config> = LazyLock::new(|| {
        let yaml = "spec: {crds: {sites: {
            apiTypes: {group: fuzz.example, version: v1, kind: Site, plural: sites},
            operatorBox: {preReconcile: {
              sentinels: [{name: step, changed: metadata.generation, capture: true}],
              reconcileGate: {eventAware: true}}}}}}";
        Config::read("config", yaml.as_bytes()).unwrap()
    });
    let (mut generations, mut expected, mut seen) = (HashMap::new(), Vec::new(), Vec::new());
    for line in recording.lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let Value::Object(metadata) = &event["object"]["metadata"] else { unreachable!() };
        let Some(new) = metadata.get("generation").map(Value::to_string) else { continue };
        if let Some(old) =
            generations.insert(metadata["uid"].clone(), new.clone()).filter(|old| *old != new)
        {
            expected.push([format!("n/{}", metadata["name"].as_str().unwrap()), old, new]);
        }
    }
    let (replay, mut output) = (replay(&CONFIG), Vec::new());
    let replay = if let Some(after) = hold { replay.hold_after(after.into()) } else { replay };
    replay.run("events", recording.as_bytes(), &mut output).unwrap();
    for line in output.split_inclusive(|&byte| byte == b'\n') {
        let line: Value = serde_json::from_slice(line).unwrap();
        let fields = [&line["key"], &line["sentinels"]["step.from"], &line["sentinels"]["step.to"]];
        if line["sentinels"]["step"] == "true" {
            seen.push(fields.map(|text| text.as_str().unwrap().to_owned()));
        }
    }
    // Only the steps of one object have an order.
    [&mut seen, &mut expected].into_iter().for_each(|steps| steps.sort_by(|a, b| a[0].cmp(&b[0])));
    assert_eq!(seen, expected, "{recording}");
}

/// A configuration, then the choices for a [`recording`]. It plays to its end, alike each time.
pub fn pipeline(bytes: &[u8]) -> bool {
    let (yaml, choices) = halves(bytes);
    let (Some(config), Some([hold, choices @ ..])) = (load(yaml), choices) else { return false };
    let recording = recording(choices);
    let hold = (hold % 2 == 0).then_some(hold / 2 % 8);
    assert_every_step_is_seen(&recording, hold);
    let play = || {
        let (replay, mut output) = (replay(&config), Vec::new());
        let replay = if let Some(after) = hold { replay.hold_after(after.into()) } else { replay };
        let summary = replay.run("events", recording.as_bytes(), &mut output);
        let summary = summary.unwrap_or_else(|error| panic!("{error}\n{recording}"));
        assert_eq!(summary.events(), recording.lines().count() as u64);
        String::from_utf8(output).expect("the output is text")
    };
    let output = play();
    assert_outcomes(output.as_bytes());
    assert_eq!(output, play(), "two replays differ:\n{recording}");
    true
}
