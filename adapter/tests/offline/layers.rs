//! The folders of `src` are its layers, and imports run one way.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// Each layer, with those that it may use.
const LAYERS: [(&str, &[&str]); 6] = [
    ("informer", &[]),
    ("gate", &["informer"]),
    ("queue", &["informer", "gate"]),
    ("enqueue", &["informer", "gate", "queue"]),
    ("reconcile", &["informer", "gate", "queue", "enqueue"]),
    ("pipeline", &["informer", "gate", "queue", "enqueue", "reconcile"]),
];
/// Single files, which any layer may use and which use no layer.
const SHARED: [&str; 5] = ["count", "error", "guard", "ledger", "named"];
/// The core's plain values. Anything else of it is for `queue` alone.
const VALUES: [&str; 7] =
    ["KeyState", "Named", "Priority", "SentinelNames", "Sentinels", "Stats", "Timing"];

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The first segment of each path in `code` that starts with `root`, also within `root{…}`.
fn named_after(root: &str, code: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let word = |text: &str| text.trim_start().chars().take_while(|c| is_word(*c)).collect();
    let mut names: Vec<String> = Vec::new();
    for rest in code.split(root).skip(1) {
        names.push(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// What is out of place in the file at `path`, within `src`.
fn strays(path: &Path, text: &str) -> Vec<String> {
    let code: String = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let layer = Path::new(path.iter().next().unwrap()).file_stem().unwrap().to_str().unwrap();
    let mut found = named_after("keyq::", &code);
    found.retain(|name| layer != "queue" && !VALUES.contains(&&**name));
    // The facade and the crate's root are built on all the rest.
    if !matches!(layer, "runtime" | "lib") {
        let may_use = match LAYERS.iter().find(|(name, _)| *name == layer) {
            Some((_, may_use)) => *may_use,
            None if SHARED.contains(&layer) => &[],
            None => return vec![format!("{layer}, which is no layer")],
        };
        let to_root = "super::".repeat(path.iter().count() - usize::from(path.ends_with("mod.rs")));
        // In a file's own `mod tests`, `super` is the file.
        let outside_tests = code.split("mod tests {").next().unwrap();
        let used =
            named_after("crate::", &code).into_iter().chain(named_after(&to_root, outside_tests));
        found.extend(used.filter(|name| {
            let name = if name == "object" { "informer" } else { name };
            name != layer && !may_use.contains(&name) && !SHARED.contains(&name)
        }));
    }
    found
}

#[test]
fn each_layer_uses_only_those_below_it_and_only_the_queue_uses_the_core() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in files(src.clone()) {
        let path = file.strip_prefix(&src).unwrap();
        let strays = strays(path, &fs::read_to_string(&file).unwrap());
        assert!(strays.is_empty(), "{} uses {strays:?}", path.display());
    }
}

#[test]
fn an_import_that_runs_backwards_is_found_however_it_is_written() {
    for (path, code, stray) in [
        ("queue/job.rs", "use crate::{gate::{Gate, Shut},\n    reconcile::Failure};", "reconcile"),
        ("gate/mod.rs", "fn f(_: crate::Pipeline) {}", "Pipeline"),
        ("informer/mod.rs", "use super::runtime::Controller;", "runtime"),
        ("informer/sink.rs", "use super::super::enqueue::Enqueue;", "enqueue"),
        ("ledger.rs", "use crate::queue::Marks;", "queue"),
        ("reconcile/workers.rs", "use keyq::{Sentinels, Work};", "Work"),
        ("engine/mod.rs", "", "engine, which is no layer"),
    ] {
        assert_eq!(strays(Path::new(path), code), [stray]);
    }
}
