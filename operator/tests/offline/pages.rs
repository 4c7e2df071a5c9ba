//! The examples in the manual's pages on the configuration and the command line.

use keyq_testkit::code_blocks;

use crate::support::{check, command, file, run};

#[test]
fn every_configuration_in_the_reference_loads_without_a_warning() {
    for yaml in code_blocks("docs/configuration.md", "yaml") {
        assert_eq!(check(&yaml).ok().stderr, "", "{yaml}");
    }
}

#[test]
fn the_first_command_in_the_readme_shows_both_ways_to_queue() {
    let line = code_blocks("README.md", "sh").remove(0);
    let arguments = line.strip_prefix("cargo run -q -p keyq-operator -- ").unwrap();
    let shown = run(command().current_dir(file("")).args(arguments.split_whitespace())).ok().stdout;
    assert!(
        shown.ends_with("2 reconciled, 9 coalesced\n  event-aware: 11 reconciled\n"),
        "{shown}"
    );
}

#[test]
fn the_replay_in_the_manual_prints_what_the_page_shows() {
    for session in code_blocks("docs/command-line.md", "console") {
        let (line, shown) = session.split_once('\n').unwrap();
        let arguments = line.strip_prefix("$ keyq ").unwrap().split(' ');
        assert_eq!(run(command().current_dir(file("")).args(arguments)).ok().stdout, shown);
    }
}
