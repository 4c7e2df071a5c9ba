//! What must hold of any condition and any template, whatever it says.

use keyq_operator::probe_expressions;
use serde_json::{Value, json};

type Results = Vec<Result<String, String>>;

fn probe(source: Value, object: &[u8]) -> Results {
    probe_expressions(source.to_string().as_bytes(), object)
}

/// `negate` inverts a condition's answer, and its neighbours change nothing.
pub fn of_conditions(yaml: &[u8], object: &[u8]) {
    let Ok(Value::Object(file)) = serde_saphyr::from_slice(yaml) else { return };
    let Some(conditions) = file.get("when").and_then(Value::as_array) else { return };
    let ask = |when: Value| {
        let mut file = file.clone();
        file.retain(|key, _| key == "notes");
        file.insert("when".into(), when);
        probe(file.into(), object)
    };
    let together = ask(json!(conditions));
    for (at, condition) in conditions.iter().enumerate().take(8) {
        let [Ok(answer)] = &ask(json!([condition]))[..] else { continue };
        if let Some(Ok(beside_others)) = together.get(at) {
            assert_eq!(answer, beside_others, "{condition} depends on its neighbours");
        }
        if condition.get("negate").is_none_or(Value::is_boolean) {
            let mut inverse = condition.clone();
            inverse["negate"] = json!(condition["negate"] != true);
            assert_eq!(ask(json!([inverse])), [Ok((answer == "false").to_string())], "{inverse}");
        }
    }
}

/// The tests on text and on numbers answer as Rust's own operators do, on values drawn from `bytes`.
pub fn of_field_tests(bytes: &[u8]) {
    let draw = |at: usize| {
        bytes
            .iter()
            .skip(at)
            .step_by(7)
            .fold(0u8, |sum, &byte| sum.wrapping_mul(31).wrapping_add(byte))
    };
    let word = |at| {
        (0..=draw(at) % 3)
            .map(|place| ["a", "b", "é", "\""][usize::from(draw(at) >> (2 + 2 * place) & 3)])
            .collect::<String>()
    };
    let (text, part) = (word(0) + &word(1), word(2));
    let [n, low, span] = [3, 4, 5].map(|at| i32::from(draw(at) % 7));
    let (n, low, high) = (n - 3, low - 3, low - 3 + span);
    let object = json!({"metadata": {"name": "a"}, "spec": {"text": text, "n": n}}).to_string();
    let mut tests = Vec::new();
    for (field, test, opposite, value, holds) in [
        ("text", "equals", "notEquals", json!(part), text == part),
        ("text", "prefix", "notPrefix", json!(part), text.starts_with(&part)),
        ("text", "suffix", "notSuffix", json!(part), text.ends_with(&part)),
        ("text", "contains", "notContains", json!(part), text.contains(&part)),
        ("text", "in", "notIn", json!([part, "ab"]), text == part || text == "ab"),
        ("n", "equals", "notEquals", json!(low), n == low),
        ("n", "greaterThan", "max", json!(low), n > low),
        ("n", "lessThan", "min", json!(low), n < low),
        ("n", "between", "notBetween", json!([low, high]), (low..=high).contains(&n)),
    ] {
        for field in [format!("spec.{field}"), format!("{{{{ .spec.{field} }}}}")] {
            tests.extend(
                [(test, holds), (opposite, !holds)]
                    .map(|(test, holds)| (json!({"field": field, test: value}), holds)),
            );
        }
    }
    let (when, expected): (Vec<_>, Results) =
        tests.into_iter().map(|(test, holds)| (test, Ok(holds.to_string()))).unzip();
    assert_eq!(probe(json!({"when": when}), object.as_bytes()), expected, "on {object}: {when:?}");
}

/// A template prints the same inside a block. Its own text, as an object's
/// field, is printed and never run.
pub fn of_templates(text: &str, object: &[u8]) {
    let render = |template: &str, object: &[u8]| probe(json!({"templates": [template]}), object);
    let field = json!({"metadata": {"name": "a"}, "spec": {"text": text}}).to_string();
    assert_eq!(render("<{{ .spec.text }}>", field.as_bytes()), [Ok(format!("<{text}>"))]);
    let [Ok(quoted)] = &render("{{ toJson .spec.text }}", field.as_bytes())[..] else {
        panic!("toJson failed")
    };
    assert_eq!(serde_json::from_str::<String>(quoted).unwrap(), text);

    let [Ok(printed)] = &render(&format!("<{text}>"), object)[..] else { return };
    assert!(
        text.contains("{{") || *printed == format!("<{text}>"),
        "plain text became {printed:?}"
    );
    let blocks = "{{ if false }}no{{ else }}TEXT{{ end }}{{ with $ }}TEXT{{ else }}no{{ end }}";
    // The blocks may take it past a limit, but they may not change it.
    if let [Ok(twice)] = &render(&blocks.replace("TEXT", &format!("<{text}>")), object)[..] {
        assert_eq!(*twice, printed.repeat(2), "a block changed what it prints");
    }
}
