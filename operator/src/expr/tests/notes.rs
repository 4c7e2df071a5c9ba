use serde_json::json;

use super::{assert_refused, one};
use crate::expr::probe;

fn with_notes(notes: &[(&str, &str)], template: &str) -> String {
    let notes: Vec<_> =
        notes.iter().map(|(name, e)| json!({"name": name, "expression": e})).collect();
    json!({"notes": {"functions": notes}, "templates": [template]}).to_string()
}

#[test]
fn notes_call_each_other_in_any_order_and_keep_their_type() {
    let notes =
        [("big", "{{ gt size 2 }}"), ("size", "{{ .spec.replicas }}"), ("env", "{{ .spec.env }}")];
    let template = "{{ if big }}{{ add size 1 }}{{ end }} {{ env.A }} {{ range .spec.ports }}{{ size }}{{ end }}";
    assert_eq!(one(&with_notes(&notes, template)).unwrap(), "4 1 33");
}

#[test]
fn a_note_that_prints_false_is_false() {
    let notes = [("paused", "{{ if .spec.paused }}true{{ else }}\n false\n{{ end }}\n")];
    assert_eq!(one(&with_notes(&notes, "{{ not paused }}")).unwrap(), "true");
}

#[test]
fn a_note_has_variables_of_its_own_and_hides_a_function() {
    let notes = [("add", "{{ $a := 2 }}{{ $a }}")];
    assert_eq!(one(&with_notes(&notes, "{{ $a := 1 }}{{ add }}{{ $a }}")).unwrap(), "21");
}

#[test]
fn a_condition_knows_what_it_mentions_through_notes() {
    let source = "
notes: {functions: [{name: a, expression: '{{ or b labelsChanged }}'}, {name: b, expression: '{{ and phase.to weekday }}'}]}
when: [{field: '{{ a }}', equals: true}, {field: metadata.managedFields, equals: '{{ phase }}'}]";
    let (conditions, _) = probe::compile(source.as_bytes()).unwrap();
    assert_eq!(conditions[0].sentinels(), ["labelsChanged", "phase"]);
    assert!(conditions[0].uses_clock());
    assert_eq!(conditions[1].sentinels(), ["phase"]);
    assert!(!conditions[1].uses_clock());
    assert!(conditions[1].reads_managed_fields() && !conditions[0].reads_managed_fields());
}

#[test]
fn a_bad_note_is_reported_once_and_its_callers_are_not() {
    for (notes, cause) in [
        (&[("a", "{{ a }}")][..], "in a circle: a → a"),
        (&[("a", "{{ b }}"), ("b", "{{ not (c) }}"), ("c", "{{ b }}")], "in a circle: b → c → b"),
        (&[("a", "{{ if }}")], "a value is missing"),
        (&[("a", "1"), ("a", "2")], "already a note called `a`"),
        (&[("a", "1"), ("my-note", "2")], "only letters"),
        (&[("a", "1"), ("labelsChanged", "2")], "already has a meaning"),
        (&[("a", "1"), ("unused", "{{ weekdy }}")], "did you mean `weekday`?"),
        (&[("a", "{{ uidChanged }}")], "`uidChanged` is not declared"),
    ] {
        assert_refused(&with_notes(notes, "{{ a }}"), cause);
    }
}

#[test]
fn a_long_chain_of_notes_is_refused_and_a_doubling_one_is_stopped() {
    let chain = |length: usize, body: fn(usize) -> String| {
        let mut notes: Vec<_> = (0..length).map(|n| (format!("n{n}"), body(n + 1))).collect();
        notes.push((format!("n{length}"), "{{ true }}".into()));
        let notes: Vec<_> = notes.iter().map(|(name, body)| (&**name, &**body)).collect();
        super::run(&with_notes(&notes, "{{ n0 }}")).remove(0).unwrap_err()
    };
    assert!(chain(2000, |next| format!("{{{{ n{next} }}}}")).contains("48 deep"));
    assert!(chain(45, |next| format!("{{{{ and n{next} n{next} }}}}")).contains("steps"));
}
