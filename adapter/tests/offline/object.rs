use k8s_openapi::api::core::v1::ConfigMap;
use keyq_kube::object::{Json, Meta, Object, Path};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

const SAMPLE: &str = r#"{"status":{"ok":true,"n":[-0.5e+3,0,12,null,false,{},[]]},"metadata":{"labels":{"a.b/c":"x\n\u00e9\ud83d\ude00é\\"},"managedFields":[{"f:spec":{"k:{\"a\":1}":{}}}],"name":"web","namespace":"shop","generation":7},"kind":"Web","spec":{"list":[{"x":1},{"x":2}]}}"#;

fn parse(text: &str) -> Object {
    Object::parse(text.as_bytes()).unwrap()
}

fn json(text: &str) -> Json<'_> {
    Json::parse(text).unwrap()
}

/// Reads a value through every accessor.
fn rebuild(value: Json<'_>) -> Value {
    use keyq_kube::object::Kind;
    match value.kind() {
        Kind::Object => {
            value.entries().map(|(key, value)| (key.into_owned(), rebuild(value))).collect()
        }
        Kind::Array => value.items().map(rebuild).collect(),
        Kind::String => value.as_str().unwrap().into(),
        _ => value.decode().unwrap(),
    }
}

#[test]
fn the_scanner_agrees_with_serde_json_on_every_one_byte_edit() {
    let (mut accepted, mut refused) = (0, 0);
    for at in 0..SAMPLE.len() {
        for byte in 0..128_u8 {
            let (head, tail) = SAMPLE.as_bytes().split_at(at);
            for edited in [
                [head, &[byte], &tail[1..]].concat(),
                [head, &[byte], tail].concat(),
                [head, &tail[1..]].concat(),
            ] {
                let Ok(text) = str::from_utf8(&edited) else {
                    assert!(Object::parse(&edited).is_err());
                    continue;
                };
                let valid = serde_json::from_str::<IgnoredAny>(text).is_ok();
                assert_eq!(Json::parse(text).is_ok(), valid, "{text}");
                assert_eq!(
                    Object::parse(&edited).err().and_then(|error| error.offset()).is_none(),
                    valid,
                    "{text}"
                );
                *if valid { &mut accepted } else { &mut refused } += 1;
                if let Ok(expected) = serde_json::from_str::<Value>(text) {
                    assert_eq!(rebuild(json(text)), expected, "{text}");
                }
            }
        }
    }
    assert!(accepted > 10_000 && refused > 10_000, "{accepted} {refused}");
}

#[test]
fn every_prefix_of_an_object_is_cut_short_rather_than_malformed() {
    for end in 0..SAMPLE.len() {
        let error = Object::parse(&SAMPLE.as_bytes()[..end]).unwrap_err();
        assert_eq!(error.to_string(), format!("the JSON is cut short after {end} bytes"));
    }
}

#[test]
fn nesting_of_any_depth_is_checked_and_compared_without_overflowing_the_stack() {
    let nested = |leaf| format!("{}{leaf}{}", r#"{"a":["#.repeat(20_000), "]}".repeat(20_000));
    let (one, two) = (nested(1), nested(2));
    assert!(json(&one) != json(&two));
    assert!(Json::parse(&one.replacen("]}]}", "]}}]", 1)).is_err());
    for depth in 60..130 {
        assert!(
            Json::parse(&format!("{}{{\"a\":1}},2{}", "[".repeat(depth), "]".repeat(depth)))
                .is_ok()
        );
        assert!(
            Json::parse(&format!("{{\"a\":{}1{}]", "[".repeat(depth), "]".repeat(depth))).is_err()
        );
    }
}

#[test]
fn metadata_is_found_in_any_order_and_any_layout() {
    let indented =
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(SAMPLE).unwrap()).unwrap();
    for text in [SAMPLE, &indented, &SAMPLE.replace("metadata", r"met\u0061data")] {
        let object = parse(text);
        assert_eq!(
            (object.key(), object.namespace(), object.name()),
            ("shop/web", Some("shop"), "web")
        );
        assert_eq!(
            (object.generation(), &*object.kind(), object.is_deleting()),
            (Some(7), "Web", false)
        );
        assert_eq!(object.label("a.b/c").unwrap(), "x\né😀é\\");
    }
    let role = parse(r#"{"metadata":{"name":"a\u003cb","namespace":"","deletionTimestamp":null}}"#);
    assert_eq!((role.key(), role.namespace(), role.is_deleting()), ("a<b", None, false));
}

#[test]
fn managed_fields_are_cut_from_any_position_and_the_other_fields_stay_in_reach() {
    let members = [r#""name" : "web""#, r#""labels":{"a":"b"}"#];
    for position in 0..=2 {
        for comma in [",", " ,\n "] {
            let mut all = members.to_vec();
            all.insert(position, r#""managedFields": [{"manager":"m"}]"#);
            let whole = parse(&format!(
                r#"{{"kind":"K","metadata":{{ {} }},"spec":{{"n":1}}}}"#,
                all.join(comma)
            ));
            let lean = whole.without_managed_fields();
            let expected =
                json!({"kind":"K","metadata":{"name":"web","labels":{"a":"b"}},"spec":{"n":1}});
            assert_eq!(lean.decode::<Value>().unwrap(), expected);
            assert!(
                whole.meta(Meta::ManagedFields).is_some()
                    && lean.meta(Meta::ManagedFields).is_none()
            );
            assert_eq!((lean.name(), &*lean.label("a").unwrap(), &*lean.kind()), ("web", "b", "K"));
            assert_eq!(lean.get(&"spec.n".parse().unwrap()).unwrap().raw(), "1");
        }
    }
}

#[test]
fn paths_reach_list_items_and_keys_with_dots() {
    let object = parse(SAMPLE);
    let at = |path: &str| {
        let path = Path::parse(path).unwrap();
        assert_eq!(Path::parse(&path.to_string()).unwrap(), path);
        assert_eq!(object.get(&path), object.root().at(&path));
        object.get(&path).map(|value| value.text().into_owned())
    };
    assert_eq!(at("spec.list.1.x").unwrap(), "2");
    assert_eq!(at(".spec.list[0].x").unwrap(), "1");
    assert_eq!(at(r"metadata.labels.a\.b/c").unwrap(), "x\né😀é\\");
    assert_eq!(
        [at("spec.list.2"), at("spec.list.x"), at("kind.x"), at("metadata.uid"), at("data")],
        [const { None }; 5]
    );
    for bad in ["", ".", "a..b", "a.", "a[", "a[x]", "a[0]b", "a\\"] {
        assert!(Path::parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn equality_ignores_key_order_and_spelling_but_not_list_order() {
    assert_eq!(
        json(r#"{"a":1.0,"b":{"x":"é","y":[1,2]}}"#),
        json(r#"{"b": {"y":[1, 2],"x":"\u00e9"},"a":1}"#)
    );
    for (a, b) in [
        ("[1,2]", "[2,1]"),
        ("[1]", "[1,1]"),
        ("1", "\"1\""),
        ("9007199254740993", "9007199254740992"),
        (r#"{"a":1,"b":2}"#, r#"{"b":2}"#),
        (r#"{"a":""}"#, "{}"),
        ("[{}]", "[]"),
        (r#"{"a":{}}"#, "{}"),
    ] {
        assert_ne!(json(a), json(b));
        assert_ne!(json(b), json(a));
    }
}

#[test]
fn errors_name_the_object_and_the_cause() {
    let error =
        Object::parse(br#"{"metadata":{"name":"a","namespace":"b","labels":3}}"#).unwrap_err();
    assert_eq!(
        (error.key(), &*error.to_string()),
        (Some("b/a"), "cannot decode b/a: metadata.labels is not a map")
    );
    assert_eq!(
        Object::parse(b"{\"metadata\":{\"name\":\"a\"},\"x\":\"\xff\"}").unwrap_err().key(),
        Some("a")
    );
    assert_eq!(Object::parse(br#"{"a":1,}"#).unwrap_err().offset(), Some(7));
    assert!(Object::parse(b"[]").unwrap_err().to_string().contains("no metadata.name"));
    let typed = parse(r#"{"metadata":{"name":"a"},"data":3}"#).decode::<ConfigMap>().unwrap_err();
    assert!(typed.to_string().starts_with("cannot decode a: invalid type"), "{typed}");
}
