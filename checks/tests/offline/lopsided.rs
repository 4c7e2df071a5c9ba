use std::process::Command;

/// The exit status, and all that was printed. The script makes a build of its own, which counts steps.
fn lopsided(argument: &str) -> (Option<i32>, String) {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/stress"));
    let output = command.args(["--lopsided", argument]).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn no_cost_grows_with_somebody_elses_backlog() {
    let (status, text) = lopsided("--quick");
    assert!(status == Some(0) && text.contains("ok: no cost grew"), "{text}");
}

#[test]
fn an_unknown_scene_is_bad_usage() {
    let (status, text) = lopsided("timer-chrun");
    assert!(status == Some(2) && text.contains("no scene is called \"timer-chrun\""), "{text}");
}
