//! `keyq replay`.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::SystemTime;

use clap::CommandFactory;
use clap::error::ErrorKind;
use keyq_serve::LogFormat;
use keyq_serve::internal::install_logs;

use super::print::{Format, Printer};
use super::progress::Progress;
use super::{Failure, is_stdin, load, tell};
use crate::replay::{Audience, Record};
use crate::text::Escaped;
use crate::{Operator, Replay, Summary};

const EXAMPLES: &str = "\
Examples:
  kubectl get pods --watch --output-watch-events -o json > events.json
  keyq replay operator.yaml events.json
  keyq replay operator.yaml events.json --hold-after 1 --output json
  keyq replay operator.yaml events.json --now 2030-01-05T23:00:00Z
  kubectl get pods --watch --output-watch-events -o json | keyq replay operator.yaml -";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The configuration file
    config: PathBuf,
    /// What `kubectl get KIND --watch --output-watch-events -o json` prints, or - for standard input
    events: PathBuf,
    /// How to print the outcomes
    #[arg(short, long, value_name = "FORMAT", default_value = "table")]
    output: Format,
    /// Stop the clock at this time [default: the start of the replay]
    #[arg(long, value_name = "RFC3339", value_parser = instant)]
    now: Option<SystemTime>,
    /// Let the events after the first N queue up, as behind a busy worker
    #[arg(long, value_name = "N")]
    hold_after: Option<u64>,
}

fn instant(text: &str) -> Result<SystemTime, String> {
    let parsed = text.parse::<jiff::Timestamp>().and_then(SystemTime::try_from);
    parsed.map_err(|_| "expected a date, a time and an offset, as in 2030-01-05T23:00:00Z".into())
}

pub(super) fn replay(operator: &Operator, arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { config, events, output, now, hold_after } = arguments;
    if is_stdin(config) && is_stdin(events) {
        let message = "CONFIG and EVENTS cannot both be standard input";
        super::Arguments::command().error(ErrorKind::ArgumentConflict, message).exit();
    }
    let config = load(config)?;
    let _logs = install_logs(LogFormat::Text);
    let mut replay = Replay::in_program(&config, operator);
    if let Some(now) = now {
        replay = replay.now(*now);
    }
    if let Some(first) = hold_after {
        replay = replay.hold_after(*first);
    }

    let name = if is_stdin(events) { "<stdin>".into() } else { events.to_string_lossy() };
    let (recording, length): (Box<dyn Read>, _) = if is_stdin(events) {
        (Box::new(io::stdin().lock()), None)
    } else {
        let file = File::open(events).map_err(|error| {
            Failure::Message(format!(
                "{}: error: cannot read the recording: {error}",
                Escaped(&name)
            ))
        })?;
        let length = file.metadata().ok().filter(|file| file.is_file()).map(|file| file.len());
        (Box::new(file), length)
    };

    let printer = Printer::new(*output);
    let mut terminal =
        Terminal { printer, progress: Progress::new(length), may_block: length.is_none() };
    let mut summary = Summary::default();
    let played = replay.play(&name, recording, &mut terminal, &mut summary);
    terminal.progress.clear();
    if played.is_ok() && summary.events() == 0 {
        tell(format_args!("{}: warning: the recording holds no events", Escaped(&name)));
    }
    let shown = terminal.printer.finish(&summary);
    match played.map_err(|error| error.into_output()) {
        Ok(()) => Ok(shown?),
        Err(Ok(unwritten)) => Err(unwritten.into()),
        Err(Err(error)) => Err(Failure::Message(error.to_string())),
    }
}

struct Terminal {
    printer: Printer,
    progress: Progress,
    may_block: bool,
}

impl Audience for Terminal {
    fn outcome(&mut self, record: Record) -> io::Result<()> {
        self.progress.make_way();
        self.printer.print(record)
    }

    fn reading(&mut self, bytes: u64) -> io::Result<()> {
        // From a file there is no wait, so the table can collect rows to fit its columns to.
        if self.may_block {
            self.printer.flush()?;
        }
        self.progress.show(bytes);
        Ok(())
    }

    fn note(&mut self, text: &str) {
        self.progress.clear();
        tell(text);
    }
}
