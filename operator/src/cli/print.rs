//! Outcomes on standard output.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use super::table::Table;
use crate::replay::Record;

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
