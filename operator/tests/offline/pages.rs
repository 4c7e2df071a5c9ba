//! The examples in the manual's pages on the configuration and the command line.

use std::fs;

use crate::support::{check, command, file, run};

fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(file(page)).unwrap();
    let found = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    let found: Vec<_> = found.map(str::to_owned).collect();
    assert!(!found.is_empty(), "{page} has no {language} block");
    found
}

#[test]
fn every_configuration_in_the_reference_loads_without_a_warning() {
    for yaml in blocks("docs/configuration.md", "yaml") {
        assert_eq!(check(&yaml).ok().stderr, "", "{yaml}");
    }
}

#[test]
fn the_replay_in_the_manual_prints_what_the_page_shows() {
    for session in blocks("docs/command-line.md", "console") {
        let (line, shown) = session.split_once('\n').unwrap();
        let arguments = line.strip_prefix("$ keyq ").unwrap().split(' ');
        assert_eq!(run(command().current_dir(file("")).args(arguments)).ok().stdout, shown);
    }
}
