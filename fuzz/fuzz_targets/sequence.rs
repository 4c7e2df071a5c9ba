//! Operations on one thread, against the model.

#![no_main]

use keyq_checks::script::Script;
use keyq_checks::sequence::assert_agrees;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_agrees(&Script::from_bytes(bytes));
});
