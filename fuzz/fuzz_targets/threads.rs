//! Operations on several threads that are interrupted at random, against the model.

#![no_main]

use keyq_checks::history::{Plan, assert_allowed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_allowed(&Plan::from_bytes(bytes));
});
