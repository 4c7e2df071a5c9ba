//! The fuzz targets that need kube, over their corpus and over seeded mutations of it.

mod bodies;

use std::panic::catch_unwind;
use std::path::Path;

/// Overwrites, cuts or copies in a few bytes, once or twice.
fn mutate(input: &[u8], corpus: &[Vec<u8>], rng: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..rng.u8(1..=2) {
        let donor = &corpus[rng.usize(..corpus.len())];
        let (at, from) = (rng.usize(..=bytes.len()), rng.usize(..donor.len()));
        let (cut, new) = match rng.u8(..3) {
            0 => (1, vec![rng.u8(..)]),
            1 => (rng.usize(..12), Vec::new()),
            _ => (rng.usize(..3), donor[from..].iter().take(rng.usize(1..24)).copied().collect()),
        };
        bytes.splice(at..bytes.len().min(at + cut), new);
    }
    bytes
}

fn survives(target: &str, body: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/corpus").join(target);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    // `cargo fuzz` adds its finds there, named by their hashes.
    paths.retain(|path| path.extension().is_some());
    paths.sort();
    let corpus: Vec<_> = paths.iter().map(|path| std::fs::read(path).unwrap()).collect();
    assert!(!corpus.is_empty());
    let mut rng = fastrand::Rng::with_seed(0);
    for (path, input) in paths.iter().zip(&corpus) {
        let is_bad = path.file_name().unwrap().to_string_lossy().starts_with("bad-");
        assert_eq!(body(input), !is_bad, "whether {} is accepted", path.display());
        for _ in 0..600 / corpus.len() {
            let bytes = mutate(input, &corpus, &mut rng);
            assert!(catch_unwind(|| body(&bytes)).is_ok(), "on b\"{}\"", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_mangled_config_is_refused_or_compiles() {
    survives("config", bodies::config);
}

#[test]
fn a_mangled_recording_plays_or_is_refused_with_its_line() {
    survives("events", bodies::events);
}

#[test]
fn a_mangled_condition_is_refused_or_keeps_the_laws() {
    survives("conditions", bodies::conditions);
}

#[test]
fn a_mangled_template_is_refused_or_keeps_the_laws() {
    survives("templates", bodies::templates);
}

#[test]
fn any_config_plays_any_edits_to_the_end_and_alike_each_time() {
    survives("pipeline", bodies::pipeline);
}

#[test]
fn mangled_json_is_read_as_serde_json_reads_it() {
    survives("json", bodies::network::json);
}

#[test]
fn a_mangled_watch_gives_the_same_events_in_any_chunks() {
    survives("watch", bodies::network::watch);
}

#[test]
fn a_watch_can_be_cut_at_any_byte() {
    let stream = include_bytes!("../../../../fuzz/corpus/watch/compact.json");
    for end in 0..=stream.len() {
        // Only an event that lacks just its newline may go either way.
        let decided = bodies::network::watch(&stream[..end]);
        assert_eq!(decided, stream.get(end) != Some(&b'\n'), "after {end} bytes");
    }
}
