//! One outcome, as `replay` and `run` print it.

use std::io::{self, Write};

use keyq_kube::Sentinels;
use keyq_kube::{EventName, Outcome, OutcomeKind};
use serde::Serialize;

use crate::reconcile::Emission;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) event_name: Option<EventName>,
    /// In a replay, the Events that the run would have made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) emits: Vec<Emission>,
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
            event_name: outcome.event_name,
            emits: Vec::new(),
        }
    }

    pub(crate) fn write_json(&self, output: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *output, self)?;
        output.write_all(b"\n")
    }
}
