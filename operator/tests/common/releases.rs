//! The folders in `fixtures/releases`, which hold what each release accepted and wrote.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Statements about keyq, one to a line. A later release may add to them, and must keep them all.
pub type Facts = BTreeSet<String>;

pub fn releases() -> Vec<PathBuf> {
    folders(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/releases"))
}

pub fn folders(parent: &Path) -> Vec<PathBuf> {
    let found: Vec<_> = fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!found.is_empty(), "{} is empty", parent.display());
    found
}

pub fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

/// Asserts that each line of `file` is among `today`. It first saves `today` in the same form,
/// under `target/tmp/releases`, to compare with and to start the next release's folder from.
#[track_caller]
pub fn assert_file_holds(file: &Path, today: &Facts) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let copy = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file.strip_prefix(fixtures).unwrap());
    fs::create_dir_all(copy.parent().unwrap()).unwrap();
    fs::write(&copy, today.iter().map(|fact| format!("{fact}\n")).collect::<String>()).unwrap();
    assert_kept(file, &read(file).lines().map(String::from).collect(), today);
}

#[track_caller]
pub fn assert_kept(source: &Path, released: &Facts, today: &Facts) {
    assert!(!released.is_empty(), "{} states nothing", source.display());
    let lost: Vec<_> = released.difference(today).map(String::as_str).collect();
    assert!(lost.is_empty(), "released in {}, and gone:\n{}", source.display(), lost.join("\n"));
}
