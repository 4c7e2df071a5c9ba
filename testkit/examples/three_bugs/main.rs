//! Three ordinary bugs in operators, each found by a simulation and shrunk to a few steps.
//!
//! `cargo run -p keyq-testkit --example three_bugs` prints the reports. Each module has one operator,
//! with a switch between the bug and its fix.

mod lost_edit;
mod recreated;
mod repeated;

use keyq_testkit::Finding;

const SEEDS: std::ops::Range<u64> = 0..60;

/// Which version of an operator runs.
#[derive(Clone, Copy)]
enum Version {
    Buggy,
    Fixed,
}

fn findings(version: Version) -> [Option<Finding>; 3] {
    [
        repeated::simulation(version).seeds(SEEDS).find(),
        lost_edit::simulation(version).seeds(SEEDS).find(),
        recreated::simulation(version).seeds(SEEDS).find(),
    ]
}

fn main() {
    for finding in findings(Version::Buggy).into_iter().flatten() {
        println!("{finding}\n\n");
    }
    let left = findings(Version::Fixed).into_iter().flatten().count();
    println!("With the fixes, {left} of the simulations fail.");
}

#[test]
fn each_bug_is_found_and_shrunk_to_a_few_steps() {
    for (finding, symptom) in
        findings(Version::Buggy).into_iter().zip(["charged 2 times", "wants", "has no ConfigMap"])
    {
        let finding = finding.expect(symptom);
        println!("{finding}");
        assert!(
            finding.to_string().contains(symptom)
                && finding.script().unwrap().split(';').count() <= 5
        );
    }
}

#[test]
fn each_fix_passes() {
    if let Some(finding) = findings(Version::Fixed).into_iter().flatten().next() {
        panic!("{finding}");
    }
}
