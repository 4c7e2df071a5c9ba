//! The regular expressions of one file, within one limit on their size all together.

use std::collections::HashMap;

use regex::{Error, Regex, RegexBuilder};

use crate::text::excerpt;

const ALL_TOGETHER: usize = 64 << 20;
/// A pattern counts as the first of these that it fits in. The crate tells no exact size.
const SIZES: [usize; 5] = [16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20];

#[derive(Debug, Default)]
pub(super) struct Regexes {
    compiled: HashMap<String, Result<Regex, String>>,
    bytes: usize,
}

impl Regexes {
    /// Whether the limit has been reported. Nothing more is compiled then.
    pub fn are_over_the_limit(&self) -> bool {
        self.bytes > ALL_TOGETHER
    }

    pub fn compile(&mut self, pattern: &str) -> Result<Regex, String> {
        if let Some(known) = self.compiled.get(pattern) {
            return known.clone();
        }
        let build = |size| RegexBuilder::new(pattern).size_limit(size).nest_limit(64).build();
        let (mut size, mut built) = (SIZES[0], build(SIZES[0]));
        for &larger in &SIZES[1..] {
            if let Err(Error::CompiledTooBig(_)) = built {
                (size, built) = (larger, build(larger));
            }
        }
        self.bytes += size;
        if self.are_over_the_limit() {
            return Err(format!(
                "the file's regular expressions pass the limit of {} MiB here; `\\w` and `\\d` \
                 are large, since they cover all of Unicode, and `[a-z0-9_]` is small",
                ALL_TOGETHER >> 20
            ));
        }
        let built = built.map_err(|error| {
            // The last line is the cause. Those before it draw the pattern.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("bad regex `{}`: {cause}", excerpt(pattern))
        });
        self.compiled.insert(pattern.into(), built.clone());
        built
    }
}
