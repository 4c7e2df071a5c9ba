//! Today's `keyq` takes the flags, fields, configurations and recordings of every release.

use std::collections::HashMap;
use std::net::TcpListener;

use serde_json::Value;

use crate::releases::{Facts, assert_file_holds, assert_kept, folders, read, releases};
use crate::support::{command, keyq, run};

#[test]
fn every_released_command_and_flag_is_taken() {
    // It hangs up on `explain` and `top`.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));

    for release in releases() {
        for line in read(&release.join("commands.txt")).lines() {
            let line = line.replace("ADDRESS", &address);
            let ran = keyq(&line, "", "");
            // Bad usage gives 2. A line that gets as far as its missing input has been understood.
            let input = ["missing.yaml", &address].into_iter().find(|input| line.contains(input));
            assert_eq!(ran.status, i32::from(input.is_some()), "keyq {line}\n{}", ran.stderr);
            input.inspect(|input| ran.says(&[input]));
        }
    }
}

/// What a JSON Schema allows and demands, by the path of each field. How the schema names and
/// shares its blocks makes no difference.
#[derive(Default)]
struct Fields {
    allowed: Facts,
    required: Facts,
}

impl Fields {
    fn of(schema: &str) -> Self {
        let (schema, mut fields) = (serde_json::from_str(schema).unwrap(), Self::default());
        fields.walk(&schema, "", &schema);
        fields
    }

    fn walk(&mut self, root: &Value, path: &str, schema: &Value) {
        let items = |key| schema[key].as_array().into_iter().flatten();
        self.allowed.insert(path.into());
        self.allowed.extend(items("enum").map(|word| format!("{path} may be {word}")));
        let required =
            items("required").map(|name| format!("{path} needs {}", name.as_str().unwrap()));
        self.required.extend(required);
        if schema["description"].as_str().is_some_and(|text| !text.contains("keyq ignores it")) {
            self.allowed.insert(format!("{path} has an effect"));
        }
        if let Some(reference) = schema["$ref"].as_str() {
            self.walk(root, path, root.pointer(&reference[1..]).unwrap());
        }
        // Wherever a list may stand, so may one item.
        let inner = items("allOf").chain(items("anyOf")).chain(schema.get("items"));
        inner.for_each(|inner| self.walk(root, path, inner));
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            self.walk(root, &format!("{path}.{name}"), field);
        }
        if schema["additionalProperties"].is_object() {
            self.walk(root, &format!("{path}.*"), &schema["additionalProperties"]);
        }
    }
}

#[test]
fn every_released_field_is_still_in_its_places_and_no_block_needs_more() {
    let today = Fields::of(&run(command().arg("schema")).ok().stdout);
    for file in releases().iter().map(|release| release.join("schema.json")) {
        let released = Fields::of(&read(&file));
        assert_kept(&file, &released.allowed, &today.allowed);
        for demand in today.required.difference(&released.required) {
            let (block, _) = demand.split_once(" needs ").unwrap();
            assert!(!released.allowed.contains(block), "since {}, {demand}", file.display());
        }
    }
}

#[test]
fn every_released_configuration_loads() {
    for folder in releases().iter().flat_map(|release| folders(&release.join("configs"))) {
        let ran = run(command().arg("check").arg(folder.join("config.yaml")));
        let errors: Vec<_> = ran.stderr.lines().filter(|line| !line.contains("warning:")).collect();
        assert_eq!(ran.status, 0, "{}", errors.join("\n"));
    }
}

/// Outcomes that a release got wrong, and the right ones. A replay ends a deletion as a run does.
const CORRECTED: [(&str, &str, &str); 1] = [(
    "0.1.0/recordings/recorded",
    "web 14: the-namespace/shop delete reconciled",
    "web 14: the-namespace/shop delete filtered",
)];

#[test]
fn every_released_recording_replays_with_the_same_outcomes() {
    for folder in releases().iter().flat_map(|release| folders(&release.join("recordings"))) {
        let arguments = "replay config.yaml events.json --output json --now 2030-01-05T23:00:00Z";
        let outcomes = run(command().args(arguments.split(' ')).current_dir(&folder)).ok().lines();
        let mut today = Facts::from([format!("{} outcomes", outcomes.len())]);
        let mut counts = HashMap::new();
        for line in &outcomes {
            let [controller, key, cause, outcome] =
                ["resource", "key", "cause", "outcome"].map(|field| line[field].as_str().unwrap());
            let n = counts.entry(controller).and_modify(|n| *n += 1).or_insert(1);
            today.insert(format!("{controller} {n:02}: {key} {cause} {outcome}"));
        }
        for (_, wrong, right) in CORRECTED.iter().filter(|(place, ..)| folder.ends_with(place)) {
            assert!(today.remove(*right), "{right}");
            today.insert((*wrong).into());
        }
        assert_file_holds(&folder.join("outcomes.txt"), &today);
    }
}
