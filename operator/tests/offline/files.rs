//! Configurations and recordings as people save them, and the limits on both.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Tape, boxed, check, file, replay, saved_forms, web};

fn read(path: &str) -> String {
    fs::read_to_string(file(path)).unwrap()
}

#[test]
fn a_configuration_means_the_same_however_it_is_saved() {
    let yaml = read("operator/tests/fixtures/everything.yaml");
    let clean = check(&yaml).ok().stdout;
    let crd = read("operator/tests/fixtures/topic-crd.yaml");
    let mut forms = saved_forms(&yaml);
    forms.push((
        "other documents",
        format!("---\n{crd}---\n# nothing\n---\n{yaml}...\n---\n[1, 2]\n").into(),
    ));
    forms.push((
        "a fault in another document",
        format!("kind: A\nx: 1\nx: !odd 2\n---\n{yaml}").into(),
    ));
    forms.push(("comments", yaml.replace('\n', " # note: {[\n").into()));
    forms.push(("a Latin-1 comment", [b"# caf\xe9\n", yaml.as_bytes()].concat()));
    let quoted = yaml
        .replace(": 8\n", ": '8'\n")
        .replace(": 2.5", ": \"2.5\"")
        .replace("Aware: true", "Aware: 'True'");
    forms.push((
        "quoted scalars",
        quoted.replace(": 1000\n", ": 1_000\n").replace("catchUp: true", "catchUp: yes").into(),
    ));
    for (form, bytes) in forms {
        let ran = check(bytes);
        assert_eq!((&*ran.stderr, &ran.stdout), ("", &clean), "{form}");
    }
}

#[test]
fn an_error_keeps_its_line_in_every_encoding() {
    for (form, bytes) in saved_forms(&web("timeout: 1")).into_iter().take(5) {
        assert!(check(bytes).stderr.starts_with("config.yaml:5:7: error"), "{form}");
    }
}

#[test]
fn anchors_and_merge_keys_give_what_writing_it_out_gives() {
    let merged = "\
defaults:
  pods: &pods {apiTypes: {kind: Pod}, namespace: a}
  busy: &busy {namespace: b, operatorBox: {reconciler: {workers: 9}}}
spec:
  crds:
    one: {<<: [*pods, *busy]}
    two: {namespace: c, <<: *pods}
    three: *pods
";
    let written = "\
spec:
  crds:
    one: {apiTypes: {kind: Pod}, namespace: a, operatorBox: {reconciler: {workers: 9}}}
    two: {apiTypes: {kind: Pod}, namespace: c}
    three: {apiTypes: {kind: Pod}, namespace: a}
";
    assert_eq!(check(merged).ok().stdout, check(written).ok().stdout);
    let ran = check(merged.replace("namespace: a", "namspace: a"));
    assert_eq!(ran.stderr.matches("config.yaml:2:").count(), 1, "{}", ran.stderr);
}

#[test]
fn scalars_stay_as_they_were_written() {
    let config = web("labelSelector: {version: 1.10, build: 007, live: on}");
    let labels = |version| json!({"metadata": {"labels": {"version": version, "build": "007", "live": "on"}}});
    let tape = Tape::new().create("a", labels("1.1")).create("b", labels("1.10"));
    assert_eq!(replay(config, tape.text(), "").ok().brief(), ["reconciled b create"]);
}

#[test]
fn a_file_that_is_no_configuration_is_refused_with_the_cause() {
    let cases: [(&[u8], &str); 13] = [
        (b"```yaml\nspec: {}\n```\n", "Markdown fence"),
        ("kind:\u{a0}Katalog\nspec: {}\n".as_bytes(), "no-break spaces"),
        (
            "spec: {crds: {a: {apiTypes: {kind: Pod}, fieldSelector: {a: b\u{a0}}}}}".as_bytes(),
            "no-break space",
        ),
        (
            "spec: {crds: {a: {apiTypes: {kind: Pod}, fieldSelector: {a: “b”}}}}".as_bytes(),
            "straight quotes",
        ),
        (b"", "holds no configuration"),
        (b"kind: ConfigMap\n", "holds no configuration"),
        (b"- a\n", "must be a map"),
        (b"spec:\n  crds: {}\n", "no controllers"),
        (b"spec:\n  crds:\n    - name: a\n", ":2:3: error: `crds` must be a map"),
        (b"spec:\n\tcrds: {}\n", "spaces"),
        (b"spec:\n  crds: {a: [}\n", "config.yaml:2:"),
        (b"spec:\n  crds: {caf\xe9: {apiTypes: {kind: Pod}}}\n", "not valid UTF-8"),
        (b"spec: &a {crds: *a}\n", "config.yaml:1:"),
    ];
    for (bytes, cause) in cases {
        let ran = check(bytes);
        assert_eq!(ran.status, 1, "{cause}");
        ran.says(&["config.yaml", cause]);
    }
}

#[test]
fn a_configuration_past_a_limit_is_refused() {
    let mut bomb = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n".to_owned();
    for level in 1..30 {
        bomb += &format!(
            "x-{level}: &a{level} [{}]\n",
            vec![format!("*a{}", level - 1); 10].join(", ")
        );
    }
    check(bomb).says(&["config.yaml:6:", "aliases", "limit"]);
    let long = format!("x-a: &a {}\nx-b: [{}]", "x".repeat(1 << 20), "*a, ".repeat(40));
    check(long).says(&["aliases", "32 MiB"]);
    let one =
        "{apiTypes: {kind: Pod}, operatorBox: {preReconcile: {enqueueGate: {when: [*r, *r]}}}}";
    let many = |count| {
        let controllers: String = (0..count).map(|number| format!("c{number}: *c, ")).collect();
        format!("x-r: &r {{field: a, regex: b}}\nx-c: &c {one}\nspec: {{crds: {{{controllers}}}}}")
    };
    check(many(501)).says(&["config.yaml:3:", "1002 regular expressions", "limit"]);
    check(many(1001)).says(&["1001 controllers", "limit"]);
    check("- ".repeat(100_000)).says(&["nesting", "limit"]);
    assert_eq!(check("[".repeat(100_000)).status, 1);
    let chain: String =
        (1..200).map(|level| format!("x-{level}: &a{level} [*a{}]\n", level - 1)).collect();
    check(format!("x-0: &a0 x\n{chain}")).says(&["nesting", "128"]);
    check(format!("# {}\n{}", "x".repeat(8 << 20), web(""))).says(&["8 MiB"]);
}

fn tape() -> Tape {
    let awkward = json!({"spec": {"text": "é 😀 \" \\ }]{[ \n", "items": [1.5e3, -2]}});
    Tape::new().create("a", awkward).add("b").spec("a").label("b")
}

fn config() -> String {
    boxed(
        "preReconcile: {sentinels: [generationChanged, labelsChanged], reconcileGate: {eventAware: true}}",
    )
}

const OUTCOMES: [&str; 4] = [
    "reconciled a create #1",
    "reconciled b create #2",
    "reconciled a update #3 +generationChanged",
    "reconciled b update #4 +labelsChanged",
];

#[test]
fn a_recording_means_the_same_however_it_is_saved() {
    let events = tape().events;
    let objects: Vec<_> = events.iter().map(|event| event["object"].clone()).collect();
    let mut untyped = objects.clone();
    for object in &mut untyped {
        object.as_object_mut().unwrap().retain(|name, _| name != "kind" && name != "apiVersion");
    }
    let untyped = Value::from(untyped);
    let each =
        |values: &[Value], form: fn(&Value) -> String| values.iter().map(form).collect::<String>();
    let bookmark =
        r#"{"type":"BOOKMARK","object":{"kind":"Web","metadata":{"resourceVersion":"9"}}}"#;
    let error = r#"{"type":"ERROR","object":{"kind":"Status","code":410,"message":"too old"}}"#;
    let list = json!({"apiVersion": "v1", "items": objects, "kind": "List", "metadata": {}});
    let texts = [
        ("indented", each(&events, |event| format!("{event:#}\n"))),
        ("on one line", each(&events, Value::to_string)),
        (
            "type first",
            each(&events, |e| format!("{{\"type\":{},\"object\":{}}}\n", e["type"], e["object"])),
        ),
        ("bare objects", each(&objects, |object| format!("{object:#}\n"))),
        ("a List", format!("{list:#}")),
        ("a List in an event", json!({"type": "ADDED", "object": list}).to_string()),
        (
            "a typed list",
            format!(r#"{{"kind":"WebList","apiVersion":"shop.example/v1","items":{untyped}}}"#),
        ),
        (
            "a list that names its kind last",
            format!(r#"{{"apiVersion":"shop.example/v1","items":{untyped},"kind":"WebList"}}"#),
        ),
        ("an array", format!("{:#}", Value::from(events.clone()))),
        ("bookmarks and errors", tape().text().replace('\n', &format!("\n{bookmark}\n{error}\n"))),
        ("comments", each(&events, |event| format!("# {{ \"one\n{event} // [two\n"))),
        ("joined files", each(&events, |event| format!("\u{feff}{event}\r\n"))),
    ];
    for (form, text) in texts {
        assert_eq!(replay(config(), &text, "").ok().brief(), OUTCOMES, "{form}");
        for (saved, bytes) in saved_forms(&text) {
            assert_eq!(replay(config(), bytes, "").ok().brief(), OUTCOMES, "{form}, {saved}");
        }
    }
}

#[test]
fn an_object_with_a_type_or_items_of_its_own_is_still_an_object() {
    let config = "spec: {crds: {s: {apiTypes: {kind: Secret}}}}";
    let secret = r#"{"apiVersion":"v1","kind":"Secret","type":"Opaque","items":[1],"metadata":{"name":"s"}}"#;
    assert_eq!(replay(config, secret, "").ok().brief(), ["reconciled s create"]);
}

#[test]
fn a_recording_cut_anywhere_in_its_last_event_gives_the_earlier_outcomes_and_names_the_cut() {
    let config = keyq_operator::Config::read("config", config().as_bytes()).unwrap();
    let events = tape().events;
    for form in [|event: &Value| format!("{event}\n"), |event: &Value| format!("{event:#}\n")] {
        let (before, last) = (form(&events[0]) + &form(&events[1]), form(&events[2]));
        for cut in 1..last.len() - 1 {
            let mut output = Vec::new();
            let recording = [before.as_bytes(), &last.as_bytes()[..cut]].concat();
            let replay = keyq_operator::Replay::new(&config).hold_after(0);
            let error = replay.run("events", &recording[..], &mut output).unwrap_err();
            assert!(error.to_string().contains("cut off"), "{cut}: {error}");
            assert_eq!(error.line(), Some(before.lines().count() + 1));
            assert_eq!(String::from_utf8(output).unwrap().lines().count(), 2);
        }
    }
}

#[test]
fn a_list_that_is_cut_off_gives_its_earlier_items() {
    let events = tape().events;
    let ran = replay(
        config(),
        format!("{{\"items\": [\n{},\n{},\n", events[0]["object"], events[1]["object"]),
        "",
    );
    assert_eq!(
        (ran.status, ran.brief()),
        (1, OUTCOMES[..2].iter().map(|line| line.to_string()).collect())
    );
    ran.says(&["events.json:", "cut off in the list"]);
}

#[test]
fn a_list_that_is_cut_off_in_a_comment_is_placed_on_that_line() {
    for comment in ["# the rest", "// the rest"] {
        let ran = replay(config(), format!("[ {comment}\n{comment}"), "");
        ran.says(&["events.json:2:", "cut off in the list that starts on line 1"]);
    }
}

#[test]
fn a_malformed_event_is_named_by_file_line_and_cause_after_the_earlier_outcomes() {
    let object = |members| {
        format!(r#"{{"type":"ADDED","object":{{"apiVersion":"shop.example/v1",{members}}}}}"#)
    };
    let deep = format!(r#""kind":"Web","spec":{}{}"#, "[".repeat(200), "]".repeat(200));
    let cases: [(Vec<u8>, &str); 15] = [
        (b"Warning: connection lost".into(), "found `Warning: connection lost`"),
        (br#"{"type":"ADDED",,}"#.into(), "not valid JSON"),
        (br#"{"type":"ADDED","object":{"kind":"Web"}"#.into(), "cut off"),
        (br#"{"type":"ADDED","object":"#.into(), "cut off"),
        (br#"{"type":"ADDED","object":{"ki"#.into(), "cut off"),
        (br#"{"type":"MODIFED","object":{}}"#.into(), "did you mean `MODIFIED`?"),
        (br#"{"type":"ADDED"}"#.into(), "no `object`"),
        (br#"{"type":"ADDED","object":[]}"#.into(), "not a JSON object"),
        (br#"{"object":{}}"#.into(), "no `type`"),
        (b"{}".into(), "no `metadata`"),
        (b"{\"type\":\"\xff\"}".into(), "UTF-8"),
        (object(r#""metadata":{"name":"c"}"#).into(), "`kind`"),
        (object(r#""kind":"Web","metadata":{}"#).into(), "name"),
        (object(&deep).into(), "128 levels"),
        (format!("{{\"a\":\"{}\"}}", "x".repeat(33 << 20)).into(), "32 MiB"),
    ];
    let events = tape().events;
    for (line, cause) in cases {
        let (before, after) = (
            format!("{}\n{}\n", events[0], events[1]),
            format!("\n{}\n{}\n", events[2], events[3]),
        );
        let ran = replay(config(), [before.as_bytes(), &line, after.as_bytes()].concat(), "");
        ran.says(&["events.json:3: error", cause]);
        assert_eq!(ran.brief(), OUTCOMES[..2], "{cause}");
        assert_eq!(ran.status, 1);
    }
}

#[test]
fn a_fault_inside_an_indented_event_is_placed_on_its_own_line() {
    let text =
        format!("{:#}\n", tape().events[1]).replace("\"generation\": 1", "\"generation\": one");
    let line = text.lines().position(|line| line.contains(": one")).unwrap() + 1;
    replay(config(), text, "").says(&[&format!("events.json:{line}: error"), "starts on line 1"]);
}

#[test]
fn the_recorded_fixture_still_plays() {
    let config =
        "spec: {crds: {site: {apiTypes: {group: demo.keyq.example, version: v1, kind: Site}}}}";
    assert_eq!(
        replay(config, read("operator/tests/fixtures/sites.json"), "").ok().lines().len(),
        11
    );
}

#[test]
fn an_undecodable_object_is_named_and_fails_the_replay_but_stops_nothing_else() {
    let bad = json!({"metadata": {"generation": "many"}});
    let tape = Tape::new().add("a").create("bad", bad.clone()).add("b");
    let ran = replay(web(""), tape.text(), "");
    ran.says(&["events.json:2: error", "shop/bad", "generation"]);
    assert_eq!(ran.brief(), ["reconciled a create", "reconciled b create"]);
    assert_eq!(ran.status, 1);
    replay(web(""), Tape::new().kind("v1", "Pod").create("bad", bad).text(), "").ok();
}

#[test]
fn an_empty_recording_is_fine_but_is_pointed_out() {
    replay(web(""), "\n", "").ok().says(&["events.json: warning", "no events"]);
}
