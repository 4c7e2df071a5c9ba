//! `keyq record`.

use std::io::{self, Write};
use std::path::PathBuf;

use keyq_serve::LogFormat;
use keyq_serve::internal::{install_logs, stop_requested};

use super::run::block_on;
use super::{Failure, load};
use crate::compile;

const EXAMPLES: &str = "\
Example:
  keyq record operator.yaml >events.json    until Ctrl-C
  keyq replay operator.yaml events.json";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The configuration file
    config: PathBuf,
}

pub(super) fn record(arguments: &Arguments) -> Result<(), Failure> {
    let config = load(&arguments.config)?;
    let builders: Vec<_> = config.controllers().map(compile::builder).collect();
    let sources = builders.iter().flat_map(|builder| builder.sources()).cloned().collect();
    let _logs = install_logs(LogFormat::Text);
    let stop = stop_requested()?;
    block_on(async {
        let client = keyq_serve::client().await.map_err(Failure::message)?;
        Ok(crate::record::record(client, sources, stop.cancelled()).await?)
    })?;
    // The lock is kept, so that the process cannot end in the middle of a line.
    let mut output = std::mem::ManuallyDrop::new(io::stdout().lock());
    Ok(output.flush()?)
}
