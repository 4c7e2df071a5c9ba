//! `keyq run`.

use std::path::PathBuf;

use keyq_serve::internal::log_panics;
use tokio::runtime::Builder;

use super::live::Live;
use super::print::Format;
use super::{Failure, load};
use crate::reconcile::Mux;
use crate::serve::{Options, Replica};
use crate::{Config, Operator};

const EXAMPLES: &str = "\
Examples:
  keyq run operator.yaml
  keyq run operator.yaml --listen :8080 --lease shop/web --shards 12
  keyq run operator.yaml --output json | jq 'select(.outcome == \"gated\")'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The configuration file
    config: PathBuf,
    /// Print every outcome [default: a table, for controllers that declare no reconciler]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    #[command(flatten)]
    options: Options,
}

pub(super) fn run(operator: &Operator, arguments: &Arguments) -> Result<(), Failure> {
    let config = load(&arguments.config)?;
    let unregistered = Mux::unregistered(&config, operator);
    if !unregistered.is_empty() {
        return Err(Failure::messages(unregistered));
    }
    let printer = Live::start(arguments.output.unwrap_or(Format::Table))?;
    let ran = block_on(operate(operator, &config, arguments, &printer));
    let printed = printer.finish();
    ran.and(printed.map_err(Into::into))
}

async fn operate(
    operator: &Operator,
    config: &Config,
    arguments: &Arguments,
    printer: &Live,
) -> Result<(), Failure> {
    let replica = Replica::connect(arguments.options.clone()).await;
    let mut replica = replica.map_err(Failure::message)?;
    log_panics();
    let client = replica.client();
    let built = operator.build(config, &client).map_err(Failure::message)?;
    for (controller, (mut builder, mux)) in config.controllers().zip(built) {
        if arguments.output.is_some() || !controller.reconciles() {
            builder = builder.observer(printer.observer(controller.secret_captures.clone()));
        }
        replica.add(builder, mux).map_err(Failure::message)?;
    }
    replica.run_until(printer.closed()).await.map_err(Failure::message)
}

pub(super) fn block_on<T>(task: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    // A worker that waits for the reader of its outcome hands its thread's tasks to a new thread.
    // If there were none to be had, the runtime would stop.
    let runtime = Builder::new_multi_thread().max_blocking_threads(1 << 16).enable_all().build()?;
    let result = runtime.block_on(task);
    // Dropping it would wait for any thread that a hook has blocked.
    runtime.shutdown_background();
    result
}
