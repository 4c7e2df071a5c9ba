use keyq_kube::Facts;
use keyq_kube::object::Object;

use super::{OBJECT, assert_refused, one, run};
use crate::expr::field::OPERATORS;
use crate::expr::{Input, probe};

#[track_caller]
fn assert_answers(cases: &[(&str, bool)]) {
    for (condition, wanted) in cases {
        assert_eq!(one(&format!("when: {{{condition}}}")), Ok(wanted.to_string()), "{condition}");
        let negated = one(&format!("when: {{{condition}, negate: true}}"));
        assert_eq!(negated, Ok((!wanted).to_string()), "not {condition}");
    }
}

#[track_caller]
fn assert_open(condition: &str, cases: &[(&str, bool)]) {
    for (time, wanted) in cases {
        let now = time.parse::<jiff::Timestamp>().unwrap().try_into().unwrap();
        let source = format!("when: {{{condition}}}");
        let answer = probe::probe_at(source.as_bytes(), OBJECT.as_bytes(), now);
        assert_eq!(answer, [Ok(wanted.to_string())], "{condition} at {time}");
    }
}

#[test]
fn every_operator_holds_and_fails_as_a_key_and_by_name() {
    // The operator, a field, a value for which it holds and one for which it does not.
    let cases = [
        ("exists", "spec.paused", "true", "false"),
        ("notExists", "spec.absent", "true", "false"),
        ("equals", "status.phase", "Running", "running"),
        ("notEquals", "spec.replicas", "4", "3"),
        ("prefix", "metadata.name", "web", "1"),
        ("notPrefix", "metadata.name", "1", "web"),
        ("suffix", "metadata.name", "1", "web"),
        ("notSuffix", "metadata.name", "web", "1"),
        ("contains", "metadata.name", "b-", "x"),
        ("notContains", "metadata.name", "x", "b-"),
        ("regex", "metadata.name", r"'b-\d$'", "^b"),
        ("greaterThan", "spec.replicas", "2.5", "3"),
        ("lessThan", "spec.ratio", "1", "0.5"),
        ("greaterThanOrEqual", "spec.count", "7", "10"),
        ("lessThanOrEqual", "spec.replicas", "'3'", "2"),
        ("min", "spec.replicas", "3", "4"),
        ("max", "spec.replicas", "3", "-1"),
        ("between", "spec.replicas", "'3, 3'", "[4, 10]"),
        ("notBetween", "spec.replicas", "'-5,2'", "'1,3'"),
        ("in", "status.phase", "'Pending, Running'", "[Run, ning]"),
        ("notIn", "spec.replicas", "[]", "[1, 3]"),
        ("gt", "spec.big", "9007199254740992", "9007199254740993"),
        ("lt", "spec.replicas", "10", "3"),
        ("gte", "spec.replicas", "3", "4"),
        ("lte", "spec.replicas", "3", "2"),
        ("typeOf", "spec.count", "string", "number"),
    ];
    assert_eq!(cases.map(|case| case.0), OPERATORS);
    for (at, (operator, path, yes, no)) in cases.into_iter().enumerate() {
        for field in [path.to_owned(), format!("'{{{{ .{path} }}}}'")] {
            for (value, wanted) in [(yes, true), (no, false)] {
                let by_name = format!("field: {field}, operator: {operator}, value: {value}");
                assert_answers(&[(&by_name, wanted)]);
                if at < OPERATORS.len() - 5 {
                    assert_answers(&[(&format!("field: {field}, {operator}: {value}"), wanted)]);
                }
            }
        }
    }
}

#[test]
fn a_missing_field_is_empty_text_or_zero() {
    assert_answers(&[
        ("field: spec.absent.deeper, equals: ''", true),
        ("field: spec.nothing, equals: ''", true),
        ("field: spec.absent, equals: 0", false),
        ("field: spec.absent, equals: false", false),
        ("field: spec.absent, notEquals: Done", true),
        ("field: spec.absent, lessThan: 1", true),
        ("field: spec.absent, between: '0,0'", true),
        ("field: '{{ .spec.absent }}', regex: ^$", true),
        ("field: spec.nothing, operator: exists", false),
        ("field: spec.nothing, operator: notExists", true),
        ("field: metadata.labels.blank, exists: true", true),
        ("field: '{{ .metadata.labels.blank }}', exists: true", false),
    ]);
}

#[test]
fn paths_reach_into_lists_and_keys_with_dots() {
    assert_answers(&[
        ("field: spec.containers.1.name, equals: log", true),
        ("field: 'spec.containers[0].name', equals: app", true),
        ("field: spec.containers.2.name, exists: true", false),
        (r"field: metadata.labels.app\.kubernetes\.io/name, equals: store", true),
    ]);
}

#[test]
fn quoting_a_value_changes_nothing_and_text_is_not_read_as_a_number() {
    assert_answers(&[
        ("field: spec.replicas, equals: '3'", true),
        ("field: spec.replicas, equals: 3.0", true),
        ("field: spec.paused, equals: 'false'", true),
        ("field: spec.paused, equals: False", true),
        ("field: spec.version, equals: 1.10", true),
        ("field: spec.version, equals: 1.1", false),
        ("field: spec.paused, exists: 'true'", true),
    ]);
}

#[test]
fn lists_and_maps_contain_whole_items_and_have_types() {
    assert_answers(&[
        ("field: spec.ports, contains: 443", true),
        ("field: spec.ports, contains: 44", false),
        ("field: spec.env, contains: A", true),
        ("field: spec.env, contains: 1", false),
        ("field: spec.ports, operator: typeOf, value: list", true),
        ("field: spec.ports, operator: typeOf, value: array", true),
        ("field: spec.env, operator: typeOf, value: map", true),
        ("field: spec.paused, operator: typeOf, value: bool", true),
        ("field: spec.ratio, operator: typeOf, value: number", true),
        ("field: spec.absent, operator: typeOf, value: 'null'", true),
    ]);
}

#[test]
fn the_value_may_be_a_template() {
    assert_answers(&[
        ("field: status.phase, equals: '{{ phase.to }}'", true),
        ("field: spec.count, greaterThan: '{{ .spec.replicas }}'", true),
        ("field: spec.count, between: [0, '{{ .spec.replicas }}']", false),
        ("field: spec.ports.0, in: '{{ .spec.ports }}'", true),
        ("field: status.phase, in: '{{ phase.from }}, {{ phase.to }}'", true),
        ("field: status.phase, in: ['{{ phase.from }}']", false),
    ]);
}

#[test]
fn a_numeric_test_on_words_fails_to_evaluate_negated_or_not() {
    for negate in [false, true] {
        let source = format!("when: {{field: status.phase, min: 1, negate: {negate}}}");
        assert_eq!(one(&source), Err("\"Running\" is not a number".into()));
    }
}

#[test]
fn a_time_window_has_its_start_but_not_its_end_and_may_wrap() {
    assert_open(
        "time: {after: '22:00', before: 06:00}",
        &[
            ("2026-07-01T21:59:59Z", false),
            ("2026-07-01T22:00:00Z", true),
            ("2026-07-02T00:00:00Z", true),
            ("2026-07-02T05:59:59.9Z", true),
            ("2026-07-02T06:00:00Z", false),
        ],
    );
    let around_nine =
        |before: bool| [("2026-07-01T08:59:59Z", before), ("2026-07-01T09:00:00Z", !before)];
    assert_open("time: {after: '9:00'}", &around_nine(false));
    assert_open("time: {before: '09:00'}", &around_nine(true));
}

#[test]
fn a_zone_follows_summer_time() {
    let cases = [("2026-01-15T13:30:00Z", false), ("2026-07-15T13:30:00Z", true)];
    assert_open("time: {after: '09:00', before: '17:00'}, timezone: America/New_York", &cases);
    assert_open("time: {after: '09:00', before: '17:00', timezone: America/New_York}", &cases);
    let template = r#"field: '{{ timeInWindow "09:00" "17:00" }}', equals: true"#;
    assert_open(&format!("{template}, timezone: America/New_York"), &cases);
}

#[test]
fn days_are_those_of_the_zone() {
    let friday_night = "2026-07-03T20:00:00Z";
    for (days, wanted) in [
        ("weekday: true", true),
        ("weekday: false", false),
        ("weekend: true", false),
        ("weekend: false", true),
        ("in: [Monday, friday]", true),
        ("in: 'Sat, Sun'", false),
        ("notIn: [Fri]", false),
    ] {
        assert_open(&format!("dayOfWeek: {{{days}}}"), &[(friday_night, wanted)]);
        assert_open(
            &format!("dayOfWeek: {{{days}}}, timezone: Asia/Tokyo"),
            &[(friday_night, !wanted)],
        );
    }
}

#[test]
fn a_cron_window_is_open_for_its_duration_from_each_firing() {
    assert_open(
        "cron: 30 1 * * 3, duration: 45m",
        &[
            ("2026-07-01T01:29:59.5Z", false),
            ("2026-07-01T01:30:00Z", true),
            ("2026-07-01T02:14:59.5Z", true),
            ("2026-07-01T02:15:00Z", false),
            ("2026-07-02T01:40:00Z", false),
        ],
    );
    let weekend = [("2026-07-05T23:00:00Z", true), ("2026-07-06T18:00:00Z", false)];
    assert_open("cron: 0 18 * * FRI, duration: 3d", &weekend);
    let midnight = [("2026-07-01T15:00:59Z", true), ("2026-07-01T15:01:00Z", false)];
    assert_open("cron: '@daily', timezone: Asia/Tokyo", &midnight);
    // New York has no 02:30 on this day; the window opens when the clocks have moved.
    let skipped = [("2026-03-08T06:59:00Z", false), ("2026-03-08T07:10:00Z", true)];
    assert_open("cron: 30 2 * * *, duration: 1h, timezone: America/New_York", &skipped);
}

#[test]
fn a_bad_condition_is_refused_with_its_cause() {
    for (condition, cause) in [
        ("field: a, equals: 1, prefix: b", "two tests in one condition: `equals` and `prefix`"),
        ("field: a, min: 1, operator: lt, value: 3", "two tests"),
        ("field: a, time: {after: '01:00'}", "two tests"),
        ("cron: '@daily', dayOfWeek: {weekday: true}", "two tests"),
        ("dayOfWeek: {weekday: true, in: [Sunday]}", "two tests"),
        ("field: a", "has no test"),
        ("equals: a", "has no `field`"),
        ("field: a, eqals: b", "did you mean `equals`?"),
        ("field: a, operator: gt", "has no `value`"),
        ("field: a, operator: lts, value: 1", "did you mean `lt"),
        ("field: a, equals: 1, value: 1", "`value` goes only with `operator`"),
        ("field: a, equals: 1, timezone: UTC", "does not read the clock"),
        ("field: a, equals: 1, negate: perhaps", "true or false"),
        ("field: a..b, equals: 1", "a key is empty"),
        ("field: a, regex: '(a'", "bad regex `(a`: unclosed group"),
        ("field: a, regex: '(a{999}){999}'", "size limit"),
        ("field: a, min: few", "`few` is not a number"),
        ("field: a, max: NaN", "not a number"),
        ("field: a, between: 1", "two numbers"),
        ("field: a, between: '9,1'", "lower end first"),
        ("field: a, operator: typeOf, value: strng", "did you mean `string`?"),
        ("field: generationChanged, equals: true", "write \"{{ generationChanged }}\""),
        ("field: '{{ uidChanged }}', equals: true", "`uidChanged` is not declared"),
        ("time: {}", "needs `after`"),
        ("time: {after: '25:00'}", "not a time of day"),
        ("time: {after: 9am}", "not a time of day"),
        ("time: {after: '09:00', before: '9:00'}", "never open"),
        ("time: {after: '09:00'}, timezone: Mars/Base", "unknown time zone"),
        ("dayOfWeek: {in: [Munday]}", "did you mean `Monday`?"),
        ("dayOfWeek: {in: []}", "no day"),
        ("cron: '* * *'", "5 fields"),
        ("cron: '61 * * * *'", "bad cron"),
        ("cron: '0 0 30 2 *'", "no date ever matches"),
        ("cron: '@daily', duration: 5", "needs a unit"),
        ("cron: '@daily', duration: 0", "never open"),
    ] {
        assert_refused(&format!("when: {{{condition}}}"), cause);
    }
}

#[test]
fn every_fault_is_found_in_one_pass_with_its_line() {
    let found = run(
        "when:\n- field: '{{ nope }}'\n  regex: '['\n- cron: x\n  duration: y\n  timezone: z\n",
    );
    let lines: Vec<_> = found.iter().map(|f| &f.as_ref().unwrap_err()[..7]).collect();
    assert_eq!(lines, ["probe:2", "probe:3", "probe:4", "probe:5", "probe:6"]);
}

#[test]
fn the_common_forms_allocate_nothing() {
    let source = r#"
notes: {functions: [{name: open, expression: '{{ and weekday (timeInWindow "08:00" "17:00") }}'}]}
when:
  - {field: status.phase, equals: Running}
  - {field: spec.replicas, in: [1, 3]}
  - {field: spec.containers.1.image, prefix: log}
  - {field: spec.absent, between: "0,10"}
  - {field: "{{ generationChanged }}", equals: "true"}
  - {field: "{{ and (not labelsChanged) (gt .spec.replicas 1) }}", equals: true}
  - {field: "{{ or open true }}", equals: true}
"#;
    let (conditions, _) = probe::compile(source.as_bytes()).unwrap();
    let (object, sentinels) = (Object::parse(OBJECT.as_bytes()).unwrap(), probe::sentinels());
    let facts = Facts::new(&object, &sentinels);
    for condition in conditions {
        let count = allocation_counter::measure(|| {
            assert_eq!(condition.evaluate(&Input::new(&facts)), Ok(true));
        });
        assert_eq!(count.count_total, 0, "{condition}");
    }
}

#[test]
fn a_condition_prints_as_words() {
    let source = "when: [{field: a.b, in: [x, y], negate: true}, {field: a, exists: false},
        {dayOfWeek: {weekend: true}, timezone: Asia/Tokyo}, {time: {after: '22:00'}}]";
    let (conditions, _) = probe::compile(source.as_bytes()).unwrap();
    assert_eq!(
        conditions.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "not (a.b in x,y)",
            "a does not exist",
            "it is Saturday or Sunday in Asia/Tokyo",
            "the time is from 22:00 until 24:00",
        ]
    );
}
