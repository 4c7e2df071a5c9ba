//! What a filling queue does, through `keyq replay` with the worker held.

use serde_json::json;

use crate::support::{Tape, boxed, check, play};

const HELD: &str = "--hold-after 0";

fn queue(depth: usize, behaviour: &str) -> String {
    boxed(&format!("reconciler: {{queue: {{maxDepth: {depth}, behaviour: {{{behaviour}}}}}}}"))
}

fn event_aware(config: String) -> String {
    let pre = "preReconcile: {sentinels: [labelsChanged], reconcileGate: {eventAware: true}}";
    config.replace("operatorBox: {", &format!("operatorBox: {{{pre}, "))
}

/// One new object for each letter.
fn creates(names: &str) -> Tape {
    names.chars().fold(Tape::new(), |tape, name| tape.add(&name.to_string()))
}

fn dropped(outcomes: &[String]) -> String {
    outcomes.iter().filter_map(|line| line.strip_prefix("dropped ")?.chars().next()).collect()
}

#[test]
fn a_depth_alone_drops_nothing_and_neither_does_drop_false() {
    let all = ["reconciled a create", "reconciled b create", "reconciled c create"];
    assert_eq!(play(&boxed("reconciler: {queue: {maxDepth: 1}}"), &creates("abc"), HELD), all);
    assert_eq!(play(&queue(1, "onLimit: {drop: false}"), &creates("abc"), HELD), all);
    assert_eq!(
        play(&queue(2, "onThreshold: {value: 50, drop: false}"), &creates("abc"), HELD),
        all
    );
}

#[test]
fn the_limit_drops_from_max_depth_and_what_was_dropped_catches_up_last() {
    assert_eq!(
        play(&queue(2, "onLimit: {}"), &creates("abc").spec("c"), HELD),
        [
            "dropped c create",
            "dropped c update",
            "reconciled a create",
            "reconciled b create",
            "reconciled c catchUp"
        ]
    );
}

#[test]
fn catching_up_can_be_turned_off() {
    let config = queue(1, "onLimit: {drop: true}, catchUp: false");
    assert_eq!(play(&config, &creates("ab"), HELD), ["dropped b create", "reconciled a create"]);
}

#[test]
fn the_threshold_is_a_percentage_of_the_depth_before_the_add() {
    for (percent, lost) in [(40, "cdef"), (41, "def"), (60, "def"), (1, "bcdef"), (100, "f")] {
        let config = queue(5, &format!("onThreshold: {{value: {percent}}}"));
        assert_eq!(dropped(&play(&config, &creates("abcdef"), HELD)), lost, "{percent}");
    }
}

#[test]
fn a_block_drops_only_when_its_conditions_are_true_and_otherwise_admits_past_the_limit() {
    let cheap = "when: [{field: metadata.name, in: 'b,d,f'}]";
    assert_eq!(
        dropped(&play(&queue(2, &format!("onLimit: {{{cheap}}}")), &creates("abcdef"), HELD)),
        "df"
    );
}

#[test]
fn with_both_blocks_either_one_drops() {
    let named = |names| format!("when: [{{field: metadata.name, in: '{names}'}}]");
    let config = queue(
        4,
        &format!("onThreshold: {{value: 50, {}}}, onLimit: {{{}}}", named("c,g"), named("d,f")),
    );
    assert_eq!(dropped(&play(&config, &creates("abcdefgh"), HELD)), "cfg");
}

#[test]
fn a_queue_that_sheds_outside_office_hours_does_so_and_every_object_converges() {
    let notes = r#"notes: {functions: [{name: open, expression: '{{ and weekday (timeInWindow "09:00" "18:00") }}'}]}"#;
    let config = queue(1, "onLimit: {when: [{field: '{{ open }}', equals: false}]}") + notes;
    for (now, lost) in [
        ("2030-01-07T10:00:00Z", ""),
        ("2030-01-07T18:00:00Z", "bc"),
        ("2030-01-06T10:00:00Z", "bc"),
    ] {
        let outcomes = play(&config, &creates("abc"), &format!("{HELD} --now {now}"));
        assert_eq!(dropped(&outcomes), lost, "{now}");
        assert_eq!(outcomes.iter().filter(|line| line.starts_with("reconciled")).count(), 3);
    }
}

#[test]
fn a_sentinel_test_is_not_met_by_work_that_a_gate_would_wave_through() {
    let config =
        event_aware(queue(1, "onLimit: {when: [{field: '{{ labelsChanged }}', equals: false}]}"));
    let outcomes = play(&config, &creates("ab").label("a").status("b"), HELD);
    let lost: Vec<_> = outcomes.iter().filter(|line| line.starts_with("dropped")).collect();
    assert_eq!(lost, ["dropped b update"]);
}

#[test]
fn joins_and_deletions_are_never_dropped_and_take_no_slot() {
    let tape = creates("abcd").delete("a").doom("b").spec("c").spec("c").spec("d");
    assert_eq!(
        play(&queue(1, "onLimit: {}"), &tape, "--hold-after 4")[4..],
        [
            "coalesced c update",
            "dropped d update",
            "reconciled a delete",
            "reconciled b update",
            "reconciled c update",
            "reconciled d catchUp",
        ]
    );
}

#[test]
fn an_accepted_coalescing_add_takes_over_the_debt_of_a_catch_up() {
    let config = queue(1, "onLimit: {when: [{field: spec.urgent, notExists: true}]}");
    let tape = creates("ab").edit("b", json!({"spec": {"urgent": true}}));
    let outcomes = play(&config, &tape, HELD);
    assert_eq!(outcomes[..2], ["dropped b create", "reconciled a create"]);
    assert!(outcomes.len() == 3 && outcomes[2].starts_with("reconciled b"), "{outcomes:?}");
}

#[test]
fn lost_events_give_one_coalescing_catch_up_that_no_sentinel_test_stops() {
    let config = event_aware(queue(2, "onLimit: {}"))
        .replace("eventAware: true", "eventAware: true, sentinels: [labelsChanged]");
    let tape = creates("a").label("a").label("a").label("a").label("a");
    assert_eq!(
        play(&config, &tape, "--hold-after 1")[1..],
        [
            "dropped a update +labelsChanged",
            "dropped a update +labelsChanged",
            "reconciled a update #2 +labelsChanged",
            "reconciled a update #3 +labelsChanged",
            "reconciled a catchUp",
        ]
    );
}

#[test]
fn a_full_queue_that_waits_ends_the_hold_and_loses_nothing() {
    let config = queue(2, "onLimit: {wait: true}");
    let ran = ["a create", "b create", "c create", "c update", "c update"]
        .map(|rest| format!("reconciled {rest}"));
    assert_eq!(play(&config, &creates("abc").spec("c").spec("c"), HELD), ran);

    let tape = creates("a").status("a").status("a").status("a");
    let outcomes = play(&event_aware(config), &tape, HELD);
    assert_eq!(
        outcomes,
        [
            "reconciled a create #1",
            "reconciled a update #2",
            "reconciled a update #3",
            "reconciled a update #4"
        ]
    );
}

#[test]
fn timers_and_rates_do_not_touch_a_replay() {
    let config = boxed(
        "reconciler: {workers: 9, resync: 1ms, timeout: 1ns, maxPerSecond: 0.001, requeue: {after: 1ns},
         queue: {debounce: {quiet: 1h, max: 1d}}}",
    );
    assert_eq!(
        play(&config, &creates("ab").spec("a"), ""),
        ["reconciled a create", "reconciled b create", "reconciled a update"]
    );
}

#[test]
fn a_deletion_ends_as_it_would_under_keyq_run() {
    for (declared, outcome) in [
        ("", "reconciled a delete #2"),
        ("onCreate: {configMaps: [{data: {a: b}}]}", "filtered a delete #2"),
        // Only the program that registers it knows whether it asks for objects that are gone.
        ("reconciler: {hooks: {function: elsewhere}}", "reconciled a delete #2"),
    ] {
        let config = event_aware(boxed(declared));
        assert_eq!(play(&config, &creates("a").delete("a"), "")[1], outcome, "{declared}");
    }
}

#[test]
fn groups_take_turns_and_one_object_has_a_limit() {
    let team = |name| json!({"metadata": {"labels": {"team": name}}});
    let tape =
        Tape::new().create("a", team("x")).create("b", team("x")).create("other/c", team("y"));
    for fair_by in ["namespace", "{label: team}"] {
        let config = boxed(&format!(
            "reconciler: {{workers: 2, queue: {{fairBy: {fair_by}, maxWorkersPerGroup: 1}}}}"
        ));
        let expected = ["reconciled a create", "reconciled other/c create", "reconciled b create"];
        assert_eq!(play(&config, &tape, HELD), expected);
    }
    let config = event_aware(boxed("reconciler: {queue: {maxPerResource: 1}}"));
    let expected = [
        "dropped a update",
        "reconciled a create #1",
        "reconciled b create #2",
        "reconciled a catchUp",
    ];
    assert_eq!(play(&config, &creates("ab").spec("a"), HELD), expected);
}

#[test]
fn check_explains_fairness_and_its_cost_and_names_what_cannot_work() {
    let checked = |queue: &str| {
        check(event_aware(boxed(&format!("reconciler: {{workers: 4, queue: {{{queue}}}}}"))))
    };
    let page =
        checked("fairBy: {label: team}, maxWorkersPerGroup: 2, maxPerResource: 9").ok().stdout;
    for words in [
        "the label team take turns, with at most 2 workers for each",
        "while it has 9 waiting",
        "up to 9 for each Web",
        "a look-up in the cache",
        "workers stay idle",
    ] {
        assert!(page.contains(words), "{page}");
    }
    for (queue, status, words) in [
        ("fairBy: tenant", 1, "`namespace` or `{label: KEY}`"),
        ("fairBy: [namespace]", 1, "`namespace` or `{label: KEY}`"),
        ("fairBy: {}", 1, "label"),
        ("fairBy: {label: 'a b'}", 1, "label"),
        ("maxPerResource: -1", 1, "maxPerResource"),
        ("maxWorkersPerGroup: 2", 1, "needs `fairBy`"),
        ("fairBy: namespace, maxWorkersPerGroup: 4", 0, "every worker"),
        ("maxDepth: 5, maxPerResource: 5", 0, "every slot"),
    ] {
        let ran = checked(queue);
        assert_eq!(ran.status, status, "{queue}");
        ran.says(&[words]);
    }
}
