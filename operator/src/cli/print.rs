//! Outcomes on standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use keyq_kube::Outcome;
use tokio_util::sync::CancellationToken;

use super::table::Table;
use crate::replay::Record;

/// How long a run that has ended waits for its output to be read.
const LAST_WORDS: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    /// A table, for people
    Table,
    /// One line of JSON for each outcome, and nothing else
    Json,
}

pub(super) struct Printer {
    output: BufWriter<Stdout>,
    table: Option<Table>,
}

impl Printer {
    pub(super) fn new(format: Format) -> Self {
        let colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let table = matches!(format, Format::Table).then(|| Table::new(colour));
        Self { output: BufWriter::with_capacity(64 << 10, io::stdout()), table }
    }

    pub(super) fn print(&mut self, record: Record) -> io::Result<()> {
        match &mut self.table {
            Some(table) => table.push(&record, &mut self.output),
            None => record.write_json(&mut self.output),
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if let Some(table) = &mut self.table {
            table.write(&mut self.output)?;
        }
        self.output.flush()
    }

    /// Ends a table with its summary.
    pub(super) fn finish(mut self, summary: impl Display) -> io::Result<()> {
        self.flush()?;
        if let Some(table) = &self.table {
            writeln!(self.output, "{}{summary}", if table.has_rows() { "\n" } else { "" })?;
        }
        self.output.flush()
    }
}

/// Prints a running operator's outcomes from a thread of its own, so that they go out in batches.
/// A reader that falls far behind holds the operator back; no line is dropped.
pub(super) struct Live {
    /// `None` ends the thread, whoever else still holds a sender.
    records: SyncSender<Option<Record>>,
    closed: CancellationToken,
    thread: JoinHandle<io::Result<()>>,
}

impl Live {
    pub(super) fn start(format: Format) -> io::Result<Self> {
        let (records, receiver) = mpsc::sync_channel(16 << 10);
        let closed = CancellationToken::new();
        let on_exit = closed.clone().drop_guard();
        let thread = thread::Builder::new().name("keyq-print".into()).spawn(move || {
            let _on_exit = on_exit;
            let mut printer = Printer::new(format);
            loop {
                let next = match receiver.try_recv() {
                    Ok(next) => next,
                    Err(_) => printer.flush().map(|()| receiver.recv().unwrap_or_default())?,
                };
                let Some(record) = next else { return printer.flush() };
                printer.print(record)?;
            }
        })?;
        Ok(Self { records, closed, thread })
    }

    pub(super) fn observer(&self) -> impl Fn(&Outcome<'_>) + Send + Sync + use<> {
        let records = self.records.clone();
        move |outcome| drop(records.send(Some(Record::new(outcome))))
    }

    /// Ends when nothing more can be written.
    pub(super) async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Writes what is left, unless the reader has stalled: then the process must still end.
    pub(super) fn finish(self) -> io::Result<()> {
        let (done, result) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            drop(self.records.send(None));
            done.send(self.thread.join())
        })?;
        match result.recv_timeout(LAST_WORDS) {
            Ok(ended) => ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => {
                Err(io::Error::other("some outcomes were not printed: nothing is reading them"))
            }
        }
    }
}
