//! One outcome, as `replay` and `run` print it.

use std::io::{self, Write};

use keyq_kube::Sentinels;
use keyq_kube::{Outcome, OutcomeKind};
use serde::Serialize;

use crate::secrets::HIDDEN;

/// The fields, their names and their order are the format of `--output json`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub(crate) outcome: OutcomeKind,
    pub(crate) resource: String,
    pub(crate) key: String,
    pub(crate) event_id: u64,
    pub(crate) cause: &'static str,
    pub(crate) sentinels: Sentinels,
    pub(crate) reason: String,
}

impl Record {
    /// The values that the sentinels in `secret` have captured are left out.
    pub(crate) fn new(outcome: &Outcome<'_>, secret: &[String]) -> Self {
        let mut sentinels = outcome.sentinels.clone();
        for end in secret.iter().flat_map(|name| ["from", "to"].map(|end| format!("{name}.{end}")))
        {
            if sentinels.get(&end).is_some_and(|value| !value.is_empty()) {
                sentinels.insert(end, HIDDEN);
            }
        }
        Self {
            outcome: outcome.kind,
            resource: outcome.controller.to_owned(),
            key: outcome.key.to_owned(),
            event_id: outcome.event_id,
            cause: outcome.cause.as_str(),
            sentinels,
            reason: outcome.reason.to_string(),
        }
    }

    pub(crate) fn write_json(&self, output: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *output, self)?;
        output.write_all(b"\n")
    }
}
