//! The command line itself: output formats, exit statuses, pipes, and the README's example.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{Tape, boxed, command, file, keyq, replay, run, web};

#[test]
fn the_example_shows_ten_edits_as_one_reconcile_and_as_ten() {
    let example =
        "replay examples/ten-edits/config.yaml examples/ten-edits/events.json --hold-after 1";
    let play = |options: &[&str]| {
        run(command().current_dir(file("")).args(example.split(' ')).args(options)).ok()
    };
    let ran = play(&["--output", "json"]);
    let of = |resource: &str| -> Vec<String> {
        let own = ran
            .lines()
            .into_iter()
            .zip(ran.brief())
            .filter(|(line, _)| line["resource"] == resource);
        own.map(|(_, brief)| brief.replace(" demo/blog", "")).skip(1).collect()
    };
    let coalescing = of("coalescing");
    assert!(
        coalescing[..9].iter().all(|line| line.starts_with("coalesced update")),
        "{coalescing:?}"
    );
    assert_eq!(coalescing[9..], ["reconciled update +phase"]);
    assert_eq!(
        of("event-aware"),
        [
            "reconciled update #2 +phase",
            "reconciled update #3 +generationChanged +scaled",
            "reconciled update #4 +labelsChanged",
            "reconciled update #5 +generationChanged",
            "reconciled update #6 +phase",
            "reconciled update #7 +annotationsChanged",
            "reconciled update #8 +generationChanged +labelsChanged",
            "reconciled update #9 +generationChanged +scaled",
            "reconciled update #10 +generationChanged +scaled",
            "reconciled update #11 +phase",
        ]
    );
    let table = play(&[]);
    assert_eq!(table.stderr, "");
    assert!(table.stdout.contains("phase(Pending→Failed)"), "{}", table.stdout);
    assert!(table.stdout.ends_with("11 events read\n  coalescing: 2 reconciled, 9 coalesced\n  event-aware: 11 reconciled\n"), "{}", table.stdout);
}

#[test]
fn json_output_is_one_line_of_a_fixed_form_for_each_outcome() {
    let config = boxed(
        "preReconcile: {sentinels: [generationChanged], enqueueGate: {sentinels: [generationChanged]},
         reconcileGate: {eventAware: true}}",
    );
    let tape = Tape::new().add("a").spec("a").status("a").kind("v1", "Pod").add("p");
    let ran = keyq("replay config.yaml - --output json", config, tape.text()).ok();
    assert_eq!(
        ran.stdout.lines().nth(1).unwrap(),
        r#"{"outcome":"reconciled","resource":"web","key":"shop/a","eventId":2,"cause":"update","sentinels":{"generationChanged":"true"},"reason":"","eventName":"4d913c6f5ad8d590-update-2"}"#
    );
    let lines = ran.lines();
    assert_eq!(
        (lines.len(), &lines[2]["outcome"], &lines[2]["eventId"]),
        (3, &json!("filtered"), &json!(0))
    );
    assert!(lines[2]["reason"].as_str().unwrap().contains("generationChanged"), "{}", lines[2]);
}

#[test]
fn controllers_go_in_file_order_and_number_their_own_events() {
    let one = |name, gates| {
        format!(
            "    {name}: {{apiTypes: {{kind: Pod}}, operatorBox: {{preReconcile: {{{gates}}}}}}}\n"
        )
    };
    let (aware, shut) = (
        "reconcileGate: {eventAware: true}",
        "enqueueGate: {when: [{field: spec.x, exists: true}]}",
    );
    let config =
        format!("spec:\n  crds:\n{}{}{}", one("z", aware), one("a", shut), one("m", aware));
    let lines =
        replay(config, Tape::new().kind("v1", "Pod").add("p").add("q").text(), "").ok().lines();
    let order: Vec<Value> =
        lines.iter().map(|line| json!([line["resource"], line["eventId"]])).collect();
    assert_eq!(
        Value::from(order),
        json!([["z", 1], ["a", 0], ["m", 1], ["z", 2], ["a", 0], ["m", 2]])
    );
}

#[test]
fn the_summary_counts_what_printed_no_line() {
    let mut tape = Tape::new().add("a").kind("v1", "Pod").add("p").add("q");
    tape.events.push(tape.events[0].clone());
    tape.events.push(json!({"type": "BOOKMARK", "object": {}}));
    tape.events.push(json!({"type": "ERROR", "object": {"kind": "Status", "message": "too old"}}));
    let ran = keyq("replay config.yaml events.json", web(""), tape.text()).ok();
    let expected = "\
OUTCOME     RESOURCE  KEY     EVENT  CAUSE    SENTINELS  REASON
reconciled  web       shop/a  -      create   -

4 events read, 1 bookmark skipped, 1 watch error skipped
  web: 1 reconciled
  2 events not watched (v1 Pod)
  1 event repeated what was already cached
";
    assert_eq!(ran.stdout, expected);
    ran.says(&["events.json:6: warning", "too old"]);
}

#[test]
fn bookmarks_do_not_count_towards_the_hold() {
    let mut tape = Tape::new().add("a").spec("a");
    tape.events.insert(0, json!({"type": "BOOKMARK", "object": {}}));
    assert_eq!(
        replay(web(""), tape.text(), "--hold-after 1").ok().brief(),
        ["reconciled a create", "reconciled a update"]
    );
}

#[test]
fn a_table_shows_users_text_escaped_and_no_colour_off_a_terminal() {
    let config =
        boxed("preReconcile: {sentinels: [{name: note, changed: spec.note, capture: true}]}");
    let tape = Tape::new()
        .add("a\u{1b}[2J")
        .edit("a\u{1b}[2J", json!({"spec": {"note": "one\ntwo\u{202e}"}}));
    let ran = keyq("replay config.yaml events.json", &config, tape.text()).ok();
    assert!(
        ran.stdout.contains(r"shop/a\u{1b}[2J") && ran.stdout.contains(r"one\ntwo\u{202e}"),
        "{}",
        ran.stdout
    );
    let refused = keyq("check config.yaml", web("\"\\e[2J\": 1"), "");
    for text in [ran.stdout, refused.stderr, keyq("check config.yaml", &config, "").stdout] {
        assert!(!text.contains('\u{1b}'), "{text:?}");
    }
    assert_eq!(
        replay(config, tape.text(), "").lines()[1]["sentinels"]["note.to"],
        "one\ntwo\u{202e}"
    );
}

#[test]
fn the_exit_status_tells_bad_input_from_bad_usage() {
    let cases = [
        ("replay config.yaml events.json", 0),
        ("--help", 0),
        ("--version", 0),
        ("check missing.yaml", 1),
        ("check .", 1),
        ("replay config.yaml missing.json", 1),
        ("replay config.yaml config.yaml", 1),
        ("replay events.json events.json", 1),
        ("run events.json", 1),
        ("run config.yaml", 1),
        ("", 2),
        ("rewind", 2),
        ("check", 2),
        ("replay config.yaml", 2),
        ("replay - -", 2),
        ("replay config.yaml events.json --output xml", 2),
        ("replay config.yaml events.json --now noon", 2),
        ("replay config.yaml events.json --now 2030-01-01T10:00:00", 2),
        ("replay config.yaml events.json --hold-after -1", 2),
    ];
    for (arguments, status) in cases {
        let ran = keyq(arguments, web(""), Tape::new().add("a").text());
        assert_eq!(
            (ran.status, ran.stderr.is_empty()),
            (status, status == 0),
            "{arguments}: {ran:?}"
        );
    }
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    for subcommand in ["", "check", "replay", "run", "schema", "completions"] {
        assert!(
            keyq(&format!("{subcommand} --help"), "", "").ok().stdout.contains("Example"),
            "{subcommand}"
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            keyq(&format!("completions {shell}"), "", "").ok().stdout.contains("hold-after"),
            "{shell}"
        );
    }
}

/// A replay of standard input, with all three streams piped.
fn piped(config: &str, format: &str) -> (Child, tempfile::NamedTempFile) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(config.as_bytes()).unwrap();
    let mut command = command();
    command.arg("replay").arg(file.path()).args(["-", "--output", format]);
    (
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
        file,
    )
}

#[test]
fn outcomes_appear_as_events_arrive_and_a_closed_pipe_ends_the_replay_quietly() {
    for format in ["json", "table"] {
        let (mut child, _config) = piped(&web(""), format);
        let mut input = child.stdin.take().unwrap();
        let tape = Tape::new().add("a").add("b");
        writeln!(input, "{}", tape.events[0]).unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        assert!(output.lines().any(|line| line.unwrap().contains("shop/a")));
        // The input stays open, so only the closed output can end it. Another test's child may
        // hold a copy of the pipe for a moment, so keep on until it has.
        let mut events = (1..).map(|step| Tape::new().add(&format!("b{step}")).text());
        while input.write_all(events.next().unwrap().as_bytes()).is_ok() {}
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]), "{format}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn memory_follows_the_live_objects_and_not_the_length_of_the_recording() {
    let config = boxed(
        "preReconcile: {sentinels: [{name: step, changed: spec.step, capture: true}],
         reconcileGate: {eventAware: true, when: [{field: spec.step, exists: true}]}}",
    );
    let (mut child, _config) = piped(&config, "json");
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let lifetime = Tape::new()
        .create("NAME", json!({"data": "x".repeat(4000)}))
        .spec("NAME")
        .delete("NAME")
        .text();
    let mut peak_after = |objects: std::ops::Range<usize>| {
        for number in objects {
            input.write_all(lifetime.replace("NAME", &format!("n{number}")).as_bytes()).unwrap();
            assert_eq!(output.by_ref().take(3).count(), 3);
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<usize>().unwrap()
    };
    // The second stretch is 36 MB long. Keeping one state of each object would take 12 MB.
    let (early, late) = (peak_after(0..500), peak_after(500..3500));
    assert!(late < early + 4000, "{early} kB grew to {late} kB");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_replay_logs_a_condition_that_fails_to_evaluate_with_its_key_and_cause() {
    let config = "spec: {crds: {maps: {apiTypes: {kind: ConfigMap}, operatorBox:
        {preReconcile: {enqueueGate: {when: [{field: data.size, min: 1}]}}}}}}";
    let event = r#"{"apiVersion": "v1", "kind": "ConfigMap", "data": {"size": "large"},
        "metadata": {"name": "a", "namespace": "shop"}}"#;
    let ran = keyq("replay config.yaml events.json --output json", config, event).ok();
    assert_eq!(ran.stdout.lines().count(), 1, "{}", ran.stdout);
    ran.says(&["failed to evaluate", "shop/a", "data.size", "is not a number"]);
}
