//! The body is shared with the operator's tests, which run it over the corpus.

#![no_main]

#[allow(dead_code, reason = "each target uses one of the bodies")]
#[path = "../../operator/tests/offline/fuzzed/bodies.rs"]
mod bodies;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    bodies::network::json(bytes);
});
