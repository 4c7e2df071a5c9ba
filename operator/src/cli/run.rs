//! `keyq run`.

use std::path::PathBuf;
use std::time::Duration;

use keyq_kube::informer::Informers;
use keyq_kube::{Action, Request};

use super::print::{Format, Live};
use super::{Failure, load};
use crate::{Config, compile};

const EXAMPLES: &str = "\
Examples:
  keyq run operator.yaml
  keyq run operator.yaml --output json | jq 'select(.outcome == \"gated\")'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The configuration file
    config: PathBuf,
    /// Print every outcome [default: a table, for controllers that declare no reconciler]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let config = load(&arguments.config)?;
    let printer = Live::start(arguments.output.unwrap_or(Format::Table))?;
    let ran = tokio::runtime::Runtime::new()?.block_on(operate(&config, &printer));
    let printed = printer.finish();
    ran.and(printed.map_err(Into::into))
}

async fn operate(config: &Config, printer: &Live) -> Result<(), Failure> {
    let client = kube::Client::try_default().await;
    let client =
        client.map_err(|error| Failure::message(format_args!("no cluster to run on: {error}")))?;
    let informers = Informers::new(client);
    let mut pipelines = Vec::new();
    for controller in config.controllers() {
        let builder =
            compile::builder(controller).reconcile_gone(true).observer(printer.observer());
        pipelines.push(builder.connect(&informers).map_err(Failure::message)?);
    }
    let start = |pipeline: &keyq_kube::Pipeline| {
        let pipeline = pipeline.clone();
        tokio::spawn(async move { pipeline.run(|_: Request| async { Ok(Action::done()) }).await })
    };
    let running: Vec<_> = pipelines.iter().map(start).collect();
    tokio::select! {
        signal = tokio::signal::ctrl_c() => signal?,
        () = printer.closed() => {}
    }
    pipelines.iter().for_each(|pipeline| pipeline.shutdown(Duration::from_secs(30)));
    futures::future::try_join_all(running).await.map(drop).map_err(Failure::message)
}
