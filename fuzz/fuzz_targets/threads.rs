//! Operations on several threads that are interrupted at random, against the model.

#![no_main]

use keyq_checks::history::{Grade, Plan, assert_allowed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if assert_allowed(&Plan::from_bytes(bytes)).1 == Grade::Undecided {
        // scripts/fuzz counts these lines.
        eprintln!("undecided history");
    }
});
