//! What a check found.

use std::fmt;

/// A fault that a check found. It prints as a report for a person to read.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) report: String,
    pub(crate) script: Option<String>,
}

impl Finding {
    /// For a simulation, the shortest script found that shows the fault. Its `replay` takes that.
    pub fn script(&self) -> Option<&str> {
        self.script.as_deref()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Finding {}

#[track_caller]
pub(crate) fn assert_none(finding: Option<Finding>) {
    if let Some(finding) = finding {
        panic!("{finding}");
    }
}
